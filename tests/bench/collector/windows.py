"""Whether a job that replays a CUDA graph survives many windows, in level memory. Needs a GPU and PyTorch.

It reads and removes each window as it is closed, ten a second, and exits with 1 on a miss.
"""

import argparse
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

GRAPH_JOB = Path(__file__).resolve().parents[2] / "gpu/jobs/torch_job.py"
MOST_GROWTH_MB = 10  # From the second tenth of the windows to the last.
PATIENCE_SECONDS = 60

FACTS = """SELECT
  (SELECT count(*) FROM kernels WHERE graph IS NOT NULL),
  (SELECT count(*) FROM kernels WHERE (name LIKE '%gemm%' OR name LIKE '%nvjet%')
     AND start_ns NOT IN (SELECT start_ns FROM gemm_kernels)),
  (SELECT count(*) FROM (SELECT correlation FROM kernels EXCEPT SELECT correlation FROM api_calls))
    + (SELECT count(*) - count(DISTINCT correlation) FROM api_calls),
  (SELECT sum(value) FROM meta WHERE key LIKE '%_records')
    + (SELECT count(*) FROM notes WHERE text LIKE '%lacks%'),
  (SELECT max(memory_used_bytes) / 1e6 FROM device_samples),
  (SELECT value FROM meta WHERE key = 'complete')"""


class Window(NamedTuple):
    graph_kernels: int
    without_shape: int
    without_call: int
    lost: int
    gpu_mb: float | None
    complete: int
    file_mb: float
    resident_mb: float

    def is_faulty(self) -> bool:
        # A launch that is under way as the window opens or closes may lack its call.
        return not self.complete or self.without_shape > 0 or self.lost > 0 or self.without_call > 2


def read_window(file: Path, pid: int) -> Window:
    status = Path(f"/proc/{pid}/status").read_text()
    with closing(sqlite3.connect(file)) as database:
        facts = database.execute(FACTS).fetchone()
    return Window(*facts, file.stat().st_size / 1e6, int(status.split("VmRSS:")[1].split()[0]) / 1e3)


def follow(job: subprocess.Popen[bytes], folder: Path, count: int) -> list[Window]:
    """From the first window in which the graph runs."""
    windows: list[Window] = []
    last_progress = time.monotonic()
    while len(windows) < count and job.poll() is None and time.monotonic() < last_progress + PATIENCE_SECONDS:
        for file in sorted(folder.glob("*.window-*.sqlite"))[:-1]:  # The newest may be open.
            window = read_window(file, job.pid)
            file.unlink()
            if windows or window.graph_kernels > 0:
                windows.append(window)
                last_progress = time.monotonic()
        time.sleep(0.1)
    return windows[:count]


def is_level(windows: list[Window], field: str) -> bool:
    values = [value for window in windows if (value := getattr(window, field)) is not None]
    if len(values) < len(windows) / 2:
        print(f"{field}: not measured")
        return False
    size = len(values) // 10
    tenths = [statistics.median(values[size * tenth : size * (tenth + 1)]) for tenth in range(10)]
    print(f"{field}, by tenths:", *(f"{value:.2f}" for value in tenths))
    return tenths[-1] - tenths[1] <= (0.1 * tenths[1] if field == "file_mb" else MOST_GROWTH_MB)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=lambda path: Path(path).resolve(), default="build")
    parser.add_argument("--windows", type=int, default=1000, help="at least 20")
    parser.add_argument("--doubles", action="store_true", help="try this script without a GPU")
    arguments = parser.parse_args()
    command = [sys.executable, GRAPH_JOB, "graph", "1e6"]
    variables = {
        "LD_PRELOAD": f"{arguments.build}/lib/libcudiff.so",
        "CUDIFF_DURATION": "30ms",
        "CUDIFF_EVERY": "100ms",
    }
    if arguments.doubles:
        print("Synthetic: this job runs on the test doubles.")
        steps = [
            "load:libnvidia-ml.so.1",
            "init",
            "capture",
            "cublas13:sgemm",
            "instantiate",
            "replay_until:",
        ]
        command = [arguments.build / "tests/double/job", *steps]
        variables["CUDIFF_CUPTI"] = f"{arguments.build}/tests/double/libcupti.so.13"
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | variables | {"CUDIFF_OUTPUT": folder}
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as job:
            try:
                windows = follow(job, Path(folder), arguments.windows)
                status = job.poll()
            finally:
                job.kill()
    if status is not None or len(windows) < max(arguments.windows, 20):
        sys.exit(f"MISS: only {len(windows)} windows; the job's exit status is {status}")
    faulty = [window for window in windows if window.is_faulty()]
    empty = sum(window.graph_kernels == 0 for window in windows)
    kernels = sum(window.graph_kernels for window in windows)
    print(
        f"{len(windows)} windows with {kernels:,} graph kernels; {empty} empty, {len(faulty)} faulty",
        *faulty[:3],
    )
    level = [is_level(windows, field) for field in ("resident_mb", "gpu_mb", "file_mb")]
    passed = all(level) and not faulty and empty <= len(windows) // 100
    print("pass" if passed else "MISS")
    sys.exit(not passed)


if __name__ == "__main__":
    main()
