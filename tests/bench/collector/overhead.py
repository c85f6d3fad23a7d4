"""What tracing adds to three workloads, beside bare CUPTI, Nsight Systems and torch.profiler. Needs a GPU.

Each round starts a fresh process for each tracer. Forks of one parent would share any bias of its own,
and no interval would show it. The processes start, and take short turns, in random order, so that all
meet the same noise. A round gives one median for each; the intervals come from resampling rounds. It ends
with the collector's targets, each with a pass or a miss.

Nsight Systems traces CUDA only, without sampling, and torch.profiler the GPU only. A second untraced process
is the control: on the transformer, about 0.4% cannot be told from nothing.

"One second in a hundred" is too slow to take turns, so it is put together from three measured parts: 1% of
the cost in a window, 99% of that between windows, and one opening and closing per 100 s. The last is taken as
all that a job with ten very short windows a second loses, which overstates it.
"""

import argparse
import os
import random
import signal
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Listener
from pathlib import Path

TURNS = {"lstm": 10, "empty": 5, "transformer": 14}
IN_WINDOW, BETWEEN, SWITCHING = "in a window", "between windows", "ten windows a second"
SWITCHING_PERIOD_SECONDS = 0.1

Rounds = list[dict[tuple[str, str], float]]


def tracers(arguments, scratch):
    """For each mode: what goes before the command, and a library that must then be loaded."""

    def cudiff(mode: str, *variables: str) -> dict[str, tuple[list[str], str]]:
        preload = [f"LD_PRELOAD={arguments.build}/lib/libcudiff.so", f"CUDIFF_OUTPUT={scratch}/{mode}"]
        return {mode: (["env", *preload, *variables], "libcudiff_tracer")}

    nsys = [arguments.nsys, "profile", "-t", "cuda", "-s", "none", "--cpuctxsw=none", "-o", f"{scratch}/nsys"]
    modes = {
        "untraced": ([], "libcuda.so"),
        "untraced again": ([], "libcuda.so"),  # Shows what the method makes of no difference.
        "bare CUPTI": (
            ["env", f"CUDA_INJECTION64_PATH={arguments.build}/lib/libbare_cupti.so"],
            "libbare_cupti",
        ),
        "bare CUPTI after a window": ([], "libbare_cupti"),
        **cudiff("cudiff"),
        **cudiff("without stacks", "CUDIFF_STACKS=0"),
        **cudiff("before a capture", "CUDIFF_ON_DEMAND=1"),
        **cudiff(IN_WINDOW, "CUDIFF_ON_DEMAND=1"),
        **cudiff(BETWEEN, "CUDIFF_ON_DEMAND=1"),
        **cudiff(SWITCHING, "CUDIFF_DURATION=1ms", f"CUDIFF_EVERY={SWITCHING_PERIOD_SECONDS}"),
        "nsys": (nsys, "libToolsInjection"),
        "torch.profiler": ([], "libcupti"),
    }
    for mode in {*arguments.without, *(["nsys", "torch.profiler"] if arguments.doubles else [])}:
        del modes[mode]
    for variable in arguments.also_with:
        modes |= cudiff(variable.replace("/", "_"), variable)
    return modes


def open_windows(
    children: dict[str, Connection], arguments: argparse.Namespace, scratch: str
) -> list[subprocess.Popen[bytes]]:
    """Attaches to the running jobs as a user would. Returns the capture that goes on, if any."""
    command = [arguments.build / "bin/cudiff", "capture", "--quiet", "--duration", "1h"]
    captures = {
        mode: subprocess.Popen([*command, f"{scratch}/{mode}"], stdout=subprocess.DEVNULL)
        for mode in (IN_WINDOW, BETWEEN)
        if mode in children
    }
    for mode, capture in captures.items():
        while not any(Path(scratch, mode).glob("*.window-*")):
            assert capture.poll() is None, f"{mode}: the capture failed"
            time.sleep(0.02)
        for workload in 2 * arguments.workloads:  # CUPTI prepares each kernel at its first traced launch.
            children[mode].send(workload)
            children[mode].recv()
    if BETWEEN in captures:
        captures[BETWEEN].send_signal(signal.SIGINT)
        assert captures.pop(BETWEEN).wait() == 0
    return list(captures.values())


def check_and_remove_recordings(scratch: str) -> None:
    """A window that is cheap because it records no launches must not pass."""
    for file in Path(scratch, IN_WINDOW).glob("*.sqlite"):
        query = (
            "SELECT count(*), count(DISTINCT iif(correlation IN (SELECT correlation FROM api_events), "
            "correlation, NULL)) FROM kernel_events"
        )
        kernels, with_call = sqlite3.connect(file).execute(query).fetchone()
        assert kernels > 0 and with_call >= 0.99 * kernels, (
            f"{with_call} of {kernels} kernels have their call"
        )
    for file in Path(scratch).glob("*/*.sqlite"):
        file.unlink()


@contextmanager
def running(commands: dict[str, list[str]], log: Path) -> Iterator[dict[str, subprocess.Popen[bytes]]]:
    with log.open("w") as output:
        processes = {
            mode: subprocess.Popen(commands[mode], stdout=output, stderr=output, start_new_session=True)
            for mode in random.sample(list(commands), len(commands))
        }
    try:
        yield processes
    except (AssertionError, EOFError, SystemExit):
        print(log.read_text()[-2000:], file=sys.stderr)
        raise
    finally:
        for process in processes.values():
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def run_round(listener, workers, modes, arguments, scratch):
    children = {}
    for _ in modes:
        child = listener.accept()
        mode, maps = child.recv()
        assert modes[mode][1] in maps, f"{mode} is not tracing"
        children[mode] = child
    captures = open_windows(children, arguments, scratch)
    medians = {}
    for workload in arguments.workloads:
        times = {mode: [] for mode in modes}
        for _ in range(TURNS[workload]):
            for mode in random.sample(list(modes), len(modes)):
                children[mode].send(workload)
                times[mode].append(children[mode].recv())
        medians |= {(workload, mode): statistics.median(times[mode]) for mode in modes}
        if SWITCHING in modes:  # A median would hide the turns that a window falls into.
            medians[workload, SWITCHING] = statistics.fmean(times[SWITCHING])
    for child in children.values():
        child.send(None)
    for mode, worker in workers.items():
        # Nsight Systems would go on to write a report, which is of no use here.
        assert mode == "nsys" or worker.wait() == 0, f"{mode}: the job failed"
    assert all(capture.wait() == 0 for capture in captures)
    check_and_remove_recordings(scratch)
    return medians


def interval(rounds: Rounds, figure: Callable[[Rounds], float]) -> tuple[float, float]:
    generator = random.Random(0)  # A target is judged by the very interval that is printed.
    resampled = sorted(figure(generator.choices(rounds, k=len(rounds))) for _ in range(2000))
    return resampled[50], resampled[-51]


def with_interval(rounds: Rounds, figure: Callable[[Rounds], float], form: str) -> str:
    low, high = interval(rounds, figure)
    return f"{figure(rounds):{form}} ({low:{form}} to {high:{form}})"


def mean(rounds: Rounds, workload: str, mode: str) -> float:
    return statistics.fmean(medians[workload, mode] for medians in rounds)


def added(workload: str, mode: str) -> Callable[[Rounds], float]:
    return lambda rounds: mean(rounds, workload, mode) / mean(rounds, workload, "untraced") - 1


def ratio(workload: str, mode: str, peer: str) -> Callable[[Rounds], float]:
    return lambda rounds: added(workload, mode)(rounds) / added(workload, peer)(rounds)


def one_in_a_hundred(workload: str) -> Callable[[Rounds], float]:
    shares = {IN_WINDOW: 0.01, BETWEEN: 0.99, SWITCHING: SWITCHING_PERIOD_SECONDS / 100}
    return lambda rounds: sum(share * added(workload, mode)(rounds) for mode, share in shares.items())


def report(rounds: Rounds, workload: str, modes: list[str]) -> None:
    untraced = mean(rounds, workload, "untraced")
    print(f"{workload}: untraced {untraced * 1e6:.2f} us; {len(rounds)} rounds, 95% intervals")
    for mode in modes[1:]:
        print(f"  {mode:28}", with_interval(rounds, added(workload, mode), "+.2%"))
    if "nsys" in modes:
        print(
            f"  {'cudiff adds / nsys adds':28}",
            with_interval(rounds, ratio(workload, "cudiff", "nsys"), ".2f"),
        )


def report_targets(rounds: Rounds) -> None:
    """A limit of None asks for nothing measurable: an interval that reaches down to zero."""
    targets = [
        ("lstm, one second in a hundred", one_in_a_hundred("lstm"), 0.02, "+.2%"),
        ("transformer, one second in a hundred", one_in_a_hundred("transformer"), None, "+.2%"),
        ("lstm, before the first capture", added("lstm", "before a capture"), None, "+.2%"),
        ("transformer, before the first capture", added("transformer", "before a capture"), None, "+.2%"),
        ("lstm, a window adds / a whole job adds", ratio("lstm", IN_WINDOW, "cudiff"), 1.15, ".2f"),
        (
            "lstm, without stacks adds / bare CUPTI adds",
            ratio("lstm", "without stacks", "bare CUPTI"),
            1.25,
            ".2f",
        ),
    ]
    print("targets:")
    for name, figure, limit, form in targets:
        try:
            passed = interval(rounds, figure)[0] <= 0 if limit is None else figure(rounds) <= limit
        except KeyError:
            print(f"  not run  {name}")
            continue
        goal = "nothing measurable" if limit is None else f"at most {limit:{form}}"
        print(f"  {'pass' if passed else 'MISS':8} {name}: {with_interval(rounds, figure, form)}; {goal}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=lambda path: Path(path).resolve(), default="build")
    parser.add_argument("--doubles", action="store_true", help="try this script without a GPU")
    parser.add_argument("--nsys", default="nsys")
    parser.add_argument("--minutes", type=float, default=8, help="start no round after this long")
    parser.add_argument("--workloads", nargs="+", choices=TURNS, default=list(TURNS))
    parser.add_argument(
        "--without", nargs="+", default=[], metavar="TRACER", help="such as nsys or torch.profiler"
    )
    parser.add_argument(
        "--also-with",
        nargs="+",
        default=[],
        metavar="NAME=VALUE",
        help="time cudiff with each of these variables too; LD_PRELOAD=PATH tries another build",
    )
    arguments = parser.parse_args()
    deadline = time.monotonic() + 60 * arguments.minutes
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        Listener(f"{scratch}/socket", backlog=32) as listener,
    ):
        modes = tracers(arguments, scratch)
        worker = [sys.executable, "-W", "ignore", Path(__file__).with_name("worker.py"), listener.address]
        worker += ["double_workloads" if arguments.doubles else "torch_workloads", arguments.build]
        commands = {
            mode: [*prefix, *worker, mode, *arguments.workloads] for mode, (prefix, _) in modes.items()
        }
        signal.signal(signal.SIGALRM, lambda *_: sys.exit("a worker hangs"))
        rounds = []
        while len(rounds) < 2 or time.monotonic() < deadline:
            signal.alarm(180)
            with running(commands, Path(scratch, "log")) as workers:
                rounds.append(run_round(listener, workers, modes, arguments, scratch))
        signal.alarm(0)
    if arguments.doubles:
        print("Synthetic: these times are those of the test doubles.")
    for workload in arguments.workloads:
        report(rounds, workload, list(modes))
    report_targets(rounds)


if __name__ == "__main__":
    main()
