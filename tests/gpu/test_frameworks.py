"""Jobs print the same with the collector as without, and every cuBLAS kernel has the right shape."""

import shutil
import sys

import pytest
from harness import LSTM, job, messages, only_recording, preload, recordings_with_kernels, run

# (m, n, k, batch, transposes), column-major. The network is 96 -> 160 -> 48 with 72 samples.
NETWORK = {
    (160, 72, 96, 1, "tn"),
    (48, 72, 160, 1, "tn"),
    (160, 72, 48, 1, "nn"),
    (160, 48, 72, 1, "nt"),
    (96, 160, 72, 1, "nt"),
}
PRODUCTS = {(56, 24, 40, 1, "nn"), (56, 24, 40, 5, "nn")}
TORCHRUN = [
    sys.executable,
    "-m",
    "torch.distributed.run",
    "--standalone",
    "--local-addr=127.0.0.1",
    "--nproc-per-node=2",
]

JOBS = {
    "eager": (job("torch_job", "eager"), NETWORK | PRODUCTS, 1),
    "compiled": (job("torch_job", "compiled"), NETWORK, 1),
    "graph": (job("torch_job", "graph"), NETWORK, 1),
    "loader": (job("torch_job", "loader"), NETWORK, 1),
    "torchrun": (TORCHRUN + job("torch_job", "distributed")[1:], NETWORK, 2),
    "_exit": (job("torch_job", "ending", "_exit"), NETWORK, 1),
    "exec": (job("torch_job", "ending", "exec"), NETWORK, 1),
    "jax": (job("jax_job"), {(160, 72, 96, 1, "nn"), (96, 72, 160, 1, "nn")}, 1),
    "cupy": (job("cupy_job"), PRODUCTS, 1),
}


@pytest.mark.parametrize("name", JOBS)
def test_job_is_unchanged_and_its_gemms_have_shapes(tmp_path, name):
    command, shapes, processes = JOBS[name]
    traced = preload(command, tmp_path, GLOO_SOCKET_IFNAME="lo")
    assert traced.stdout == run(command, GLOO_SOCKET_IFNAME="lo").stdout != ""
    assert messages(traced) == []
    recordings = recordings_with_kernels(tmp_path)
    assert len(recordings) == processes
    assert len({recording.meta["run_id"] for recording in recordings}) == 1
    assert len({recording.meta.get("rank") for recording in recordings}) == processes
    for recording in recordings:
        assert recording.is_whole()
        assert recording.gemm_shapes() == shapes
        assert recording.gemm_kernels_without_shape() == []


@pytest.mark.skipif(not shutil.which("mpirun"), reason="needs mpirun")
def test_ranks_of_mpirun_are_one_run(tmp_path):
    allowed = {"OMPI_ALLOW_RUN_AS_ROOT": 1, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1}
    assert messages(preload(["mpirun", "-n", 2, *LSTM], tmp_path, **allowed)) == []
    recordings = recordings_with_kernels(tmp_path)
    assert sorted(int(recording.meta["rank"]) for recording in recordings) == [0, 1]
    assert len({recording.meta["run_id"] for recording in recordings}) == 1
    assert all(recording.is_whole() for recording in recordings)


def test_static_cudart_program_is_unchanged_and_described(tmp_path):
    assert preload(LSTM, tmp_path).stdout == run(LSTM).stdout != ""
    recording = only_recording(tmp_path)
    assert {tuple(sorted(shape[:3])) for shape in recording.gemm_shapes()} == {
        (32, 650, 2600),
        (650, 1120, 2600),
    }
    assert recording.gemm_kernels_without_shape() == []
    libraries = dict(recording.rows("SELECT name, version FROM libraries"))
    assert all("." in libraries[name] for name in ("driver", "cublas", "cupti"))
    assert recording.value("SELECT min(pcie_width, multiprocessors) FROM devices") > 0
    assert recording.value("SELECT min(sm_clock_mhz) FROM device_samples") > 0
    assert recording.value("SELECT sum(bytes > 0) FROM allocations") > 0
    assert recording.value("SELECT count(*) FROM overheads WHERE kind = 'module loading'") > 0
