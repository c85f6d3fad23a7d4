"""Runs real jobs with and without the collector, and reads what it recorded."""

import glob
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("CUDIFF_BUILD_DIR", HERE.parent.parent / "build")).resolve()
CUDIFF = BUILD / "bin/cudiff"
COLLECTOR = BUILD / "lib/libcudiff.so"
LSTM = [BUILD / "bin/scenario-lstm", "good"]
NSIGHT_COMPUTE_FOLDERS = "/opt/nvidia/nsight-compute/*/host/target-linux-x64"
NSYS = shutil.which("nsys") or next(iter(glob.glob(f"{NSIGHT_COMPUTE_FOLDERS}/nsys")), None)


def job(name, *arguments):
    return [sys.executable, HERE / "jobs" / f"{name}.py", *arguments]


def run(command, status=0, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        list(map(str, command)), env=environment, capture_output=True, text=True, timeout=150
    )
    assert done.returncode == status, done.stderr[-1500:]
    return done


def preload(command, folder, status=0, **variables):
    return run(command, status, LD_PRELOAD=COLLECTOR, CUDIFF_OUTPUT=folder, **variables)


def messages(done):
    return [line for line in done.stderr.splitlines() if line.startswith("cudiff: ")]


def totals(path):
    summary = json.loads(run([CUDIFF, "summary", path, "--format", "json"]).stdout)["totals"]
    return summary["kernel_count"], summary["memcpy_count"], summary["memcpy_bytes"]


class Recording:
    def __init__(self, path):
        self.database = sqlite3.connect(path)
        self.meta = dict(self.rows("SELECT key, value FROM meta"))

    def rows(self, query):
        return self.database.execute(query).fetchall()

    def value(self, query):
        return self.rows(query)[0][0]

    def is_whole(self):
        return [self.meta[key] for key in ("complete", "dropped_records", "untimed_records")] == [1, 0, 0]

    def launches_without_call(self):
        """Counts too those that share a call, but for a graph's."""
        return self.value(
            "SELECT (SELECT count(*) FROM "
            "(SELECT correlation FROM kernels EXCEPT SELECT correlation FROM api_calls)) + "
            "(SELECT count(*) - count(DISTINCT correlation) FROM kernels WHERE graph IS NULL)"
        )

    def gemm_shapes(self):
        return set(self.rows("SELECT m, n, k, batch, transpose_a || transpose_b FROM gemm_kernels"))

    def gemm_kernels_without_shape(self):
        return self.rows(
            "SELECT DISTINCT name FROM kernels WHERE (name LIKE '%gemm%' OR name LIKE '%nvjet%' "
            "OR name LIKE '%splitK%') AND start_ns NOT IN (SELECT start_ns FROM gemm_kernels)"
        )


def recordings_with_kernels(folder):
    everything = [Recording(path) for path in sorted(Path(folder).glob("*.sqlite"))]
    return [recording for recording in everything if recording.value("SELECT count(*) FROM kernels")]


def only_recording(folder):
    (recording,) = recordings_with_kernels(folder)
    return recording
