"""Whatever goes wrong, the job goes on and the recording tells the truth."""

import signal

import pytest
from harness import COLLECTOR, LSTM, NSYS, Recording, job, messages, only_recording, preload, run, totals


@pytest.mark.parametrize(
    ("kernel_ms", "fatal"),
    [
        (0.005, signal.SIGKILL),
        (1, signal.SIGKILL),
        (50, signal.SIGKILL),
        (1, signal.SIGTERM),
        (1, signal.SIGSEGV),
    ],
)
def test_fatal_signal_loses_under_a_second(tmp_path, kernel_ms, fatal):
    died_ns = int(preload(job("torch_job", "busy", kernel_ms, 4, int(fatal)), tmp_path, -fatal).stdout)
    assert totals(tmp_path)[0] > 0
    recording = only_recording(tmp_path)
    last_ns = recording.meta["wall_clock_ns"] + recording.value(
        "SELECT max(start + duration) FROM kernel_events"
    )
    print(f"{kernel_ms} ms kernels: lost {(died_ns - last_ns) / 1e9:.2f} s")
    assert recording.meta["complete"] == 0
    assert died_ns - last_ns < 1e9


def test_hung_kernel_holds_back_only_its_own_buffer(tmp_path):
    preload(job("torch_job", "hang"), tmp_path, -signal.SIGKILL)
    fills = only_recording(tmp_path).value("SELECT count(*) FROM kernels WHERE name LIKE '%Fill%'")
    print(f"{fills} of 20 kernels before the hung one")
    assert fills >= 10


def test_device_reset_loses_nothing(tmp_path):
    assert messages(preload(job("reset_job"), tmp_path)) == []
    recording = Recording(next(tmp_path.glob("*.sqlite")))
    assert recording.is_whole()
    assert recording.value("SELECT count(*) FROM memset_events WHERE bytes = 4096") == 20


def test_full_disk(tmp_path):
    limited = ["prlimit", "--fsize=400000", *job("torch_job", "busy", 0.005, 3)]
    (message,) = messages(preload(limited, tmp_path))
    assert "cannot write" in message
    assert Recording(next(tmp_path.glob("*.sqlite"))).value("PRAGMA integrity_check") == "ok"


def test_unwritable_folder():
    (message,) = messages(preload(LSTM, "/proc/none"))
    assert "cannot write to /proc/none" in message


def test_missing_cupti(tmp_path):
    (message,) = messages(preload(LSTM, tmp_path, CUDIFF_CUPTI=tmp_path / "libcupti.so"))
    assert "no usable libcupti" in message


@pytest.mark.parametrize("script", [("torch_job", "own_profiler"), ("jax_job",)], ids=["torch", "jax"])
def test_job_starts_its_own_profiler(tmp_path, script):
    traced = preload(job(*script, tmp_path / "with"), tmp_path)
    assert traced.stdout == run(job(*script, tmp_path / "without")).stdout
    assert "gemm" in traced.stdout or "nvjet" in traced.stdout
    (message,) = messages(traced)
    assert "stepped aside" in message
    kept = only_recording(tmp_path)
    assert kept.is_whole()
    assert kept.rows("SELECT correlation FROM kernels EXCEPT SELECT correlation FROM api_calls") == []


@pytest.mark.skipif(not NSYS, reason="needs nsys")
@pytest.mark.parametrize("outermost", ["cudiff", "nsys"])
def test_job_runs_under_nsys(tmp_path, outermost):
    def nsys(name):
        return [NSYS, "profile", "-t", "cuda,nvtx", "-s", "none", "--export", "sqlite", "-o", tmp_path / name]

    run(nsys("without") + LSTM)
    if outermost == "cudiff":
        done = preload(nsys("with") + LSTM, tmp_path / "ours")
    else:
        done = run(
            [*nsys("with"), "sh", "-c", 'LD_PRELOAD="$0:$LD_PRELOAD" exec "$@"', COLLECTOR, *LSTM],
            CUDIFF_OUTPUT=tmp_path / "ours",
        )
    assert "cudiff: stepped aside" in done.stdout + done.stderr
    assert totals(tmp_path / "with.sqlite") == totals(tmp_path / "without.sqlite")
