"""Recording only part of a long job."""

import os
import subprocess
import time
from pathlib import Path

from harness import (
    COLLECTOR,
    CUDIFF,
    Recording,
    job,
    messages,
    only_recording,
    preload,
    recordings_with_kernels,
    run,
)

GRAPH_KERNELS = "SELECT count(*) FROM kernels WHERE graph IS NOT NULL"


def test_graph_captured_before_the_delay_ends_has_no_shapes_and_a_warning(tmp_path):
    preload(job("torch_job", "graph", 14), tmp_path, CUDIFF_DELAY=14, CUDIFF_DURATION="500ms")
    recording = only_recording(tmp_path)
    assert recording.value("SELECT min(start_ns) FROM kernels") > 14e9
    assert recording.value(GRAPH_KERNELS) > 0
    assert recording.gemm_shapes() == set()
    assert "captured before the delay" in recording.value("SELECT text FROM notes")


def test_periodic_windows_keep_the_shapes_of_a_graph(tmp_path):
    preload(job("torch_job", "graph", 4), tmp_path, CUDIFF_DURATION="100ms", CUDIFF_EVERY="400ms")
    windows = [each for each in recordings_with_kernels(tmp_path) if each.value(GRAPH_KERNELS) > 0]
    assert len(windows) >= 8
    for window in windows:
        assert window.is_whole(), window.meta
        assert window.gemm_kernels_without_shape() == []
        assert window.rows("SELECT * FROM pragma_foreign_key_check") == []
        assert window.rows("SELECT text FROM notes WHERE text LIKE '%lacks%'") == []
        # A launch that is under way as the window opens or closes may lack its call.
        assert window.launches_without_call() <= 2


def test_windows_that_close_during_launches_spoil_no_later_one(tmp_path):
    preload(job("torch_job", "launches", 8), tmp_path, CUDIFF_DURATION="20ms", CUDIFF_EVERY="100ms")
    windows = recordings_with_kernels(tmp_path)
    assert len(windows) >= 50
    assert max(window.launches_without_call() for window in windows) <= 2


def test_capture_attaches_to_a_running_job_twice(tmp_path: Path) -> None:
    variables = {"LD_PRELOAD": str(COLLECTOR), "CUDIFF_OUTPUT": str(tmp_path), "CUDIFF_ON_DEMAND": "1"}
    with subprocess.Popen(job("torch_job", "busy", "0.2", "100"), env=os.environ | variables) as process:
        try:
            while process.poll() is None and not any(tmp_path.glob(".cudiff/listeners/*")):
                time.sleep(0.1)
            time.sleep(3)  # Its context exists by then, which is what defeats singly enabled calls.
            for _ in range(2):
                window = Recording(run([CUDIFF, "capture", tmp_path, "--duration", "500ms"]).stdout.strip())
                assert window.is_whole(), window.meta
                assert window.value("SELECT count(*) FROM kernel_contexts WHERE line IS NOT NULL") > 500
                assert window.value("SELECT count(*) FROM synchronizations") > 500
                assert window.launches_without_call() <= 2
        finally:
            process.kill()


def test_callbacks_give_the_calls_that_cuptis_records_do(tmp_path: Path) -> None:
    seen = {}
    for timing in ("records", "callbacks"):
        preload(
            job("torch_job", "profiler_api"),
            tmp_path / timing,
            CUDIFF_PROFILER_API=1,
            CUDIFF_API_TIMING=timing,
        )
        recording = only_recording(tmp_path / timing)
        assert recording.launches_without_call() == 0, timing
        assert recording.gemm_kernels_without_shape() == [], timing
        seen[timing] = recording.rows(
            "SELECT name, count(*), count(stack), sum(result != 0) FROM api_calls "
            "WHERE name NOT LIKE '%Profiler%' GROUP BY 1"
        )
    assert seen["callbacks"] == seen["records"] != []


def test_job_chooses_the_windows(tmp_path):
    preload(job("torch_job", "profiler_api"), tmp_path, CUDIFF_PROFILER_API=1)
    recording = only_recording(tmp_path)
    assert recording.value("SELECT count(*) FROM windows") == 2
    assert recording.value("SELECT count(*) FROM ranges WHERE name = 'step'") == 12
    assert recording.is_whole()


def test_size_limit(tmp_path):
    (message,) = messages(preload(job("torch_job", "busy", 0.005, 6), tmp_path, CUDIFF_MAX_SIZE="600kB"))
    assert "size limit" in message
    assert 200_000 < next(tmp_path.glob("*.sqlite")).stat().st_size <= 600_000


def test_calls_are_recorded_in_every_window_and_not_between(tmp_path):
    preload(job("torch_job", "profiler_api"), tmp_path, CUDIFF_PROFILER_API=1)
    recording = only_recording(tmp_path)
    (first,), (second,) = recording.rows(
        "SELECT count(*) FROM api_calls, windows "
        "WHERE name LIKE '%Launch%' AND start_ns BETWEEN start AND end GROUP BY id"
    )
    assert first == second > 0
    assert first + second == recording.value("SELECT count(*) FROM api_calls WHERE name LIKE '%Launch%'")
