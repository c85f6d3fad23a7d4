"""Records each model into FOLDER/MODEL/CHANGE/run-N:  cudiff record -o FOLDER -- python record.py [MODEL...]

The frameworks are imported once, and each run is a forked process. Runs take turns, and a first one that is
not kept fills the compilers' caches.
"""

import os
import sys
import tempfile
import traceback

CHANGES = {
    "resnet": ["no_workers", "unpinned"],
    "transformer": ["eager_attention", "checkpointing"],
    "generation": ["cudnn_attention", "fp32", "empty_cache", "longer"],
    "compiled": ["fusion_lost"],
    "flax": ["no_tf32"],
}
RUNS = 2


def start(model, change, folder):
    import jobs

    if (child := os.fork()) != 0:
        return child
    os.environ |= {"CUDIFF_OUTPUT": folder, "CUDIFF_RUN_ID": f"{model}-{os.getpid()}"}
    try:
        getattr(jobs, model)(change)
    except Exception:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def main():
    folder, models = os.environ["CUDIFF_OUTPUT"], sys.argv[1:] or list(CHANGES)
    scratch = tempfile.mkdtemp()
    os.environ |= {
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
        "JAX_COMPILATION_CACHE_DIR": f"{tempfile.gettempdir()}/cudiff-jax-cache",
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
        "PYTORCH_NVML_BASED_CUDA_CHECK": "1",  # Or an import would start CUDA, which cannot be forked.
    }
    for module in (
        "torchvision",
        "transformers.models.llama.modeling_llama",
        "torch._inductor.compile_fx",
        "flax.linen",
        "optax",
    ):
        __import__(module)
    cached = [
        (model, change)
        for model, change in (("compiled", "base"), ("flax", "base"), ("flax", "no_tf32"))
        if model in models
    ]
    statuses = [
        os.waitpid(child, 0)[1] for child in [start(model, change, scratch) for model, change in cached]
    ]
    for model in models:
        for run in range(1, RUNS + 1):
            for change in ["base", *CHANGES[model], "again"]:
                statuses.append(
                    os.waitpid(start(model, change, f"{folder}/{model}/{change}/run-{run}"), 0)[1]
                )
    sys.exit(any(statuses))


if __name__ == "__main__":
    main()
