#!/usr/bin/env python3
"""Times cudiff on large inputs, beside its peers. docs/performance.md quotes what it prints.

The inputs are real traces repeated to size, with later times and fresh ids each time: Holistic Trace
Analysis's own trace_diff pair and sampled ranks, an Nsight Systems export of an MLP's training, and a
recording, which is compared with itself. Kineto events are counted over all phases, flows included.

Each row is the run with the median wall time, among runs that are interleaved with the peer or the other
size. TraceDiff, with its defaults, the ranks and the long pair run once. Memory is the peak resident size.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from repeat_traces import repeat_as_ranks, repeat_database, repeat_kineto

HTA_PROGRAM = "import sys, hta.trace_diff as diff; print(diff.TraceDiff.compare_traces(*sys.argv[1:]))"
REPEATS = 7
NSYS_REPORTS = "cuda_gpu_kern_sum,cuda_api_sum,cuda_gpu_mem_time_sum"


@dataclass
class Cost:
    wall: float
    cpu: float
    memory: int


def run_once(label: str, command: list[object]) -> Cost:
    """Memory is the peak resident size of the largest process."""
    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        # For cudiff, 1 is a verdict.
        if child.returncode not in ((0, 1) if label.startswith("cudiff") else (0,)):
            errors.seek(0)
            sys.exit(f"{label} exited with {child.returncode}:\n{errors.read()[-2000:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def measure(commands: dict[str, list[object]], repeats: int = REPEATS) -> list[Cost]:
    """For each labelled command, the run of median wall time. They take turns, and so meet the same noise."""
    rounds = [[run_once(label, command) for label, command in commands.items()] for _ in range(repeats)]
    medians = [sorted(costs, key=lambda run: run.wall)[repeats // 2] for costs in zip(*rounds, strict=True)]
    for label, cost in zip(commands, medians, strict=True):
        print(f"{label:64} {cost.wall:7.2f} s {cost.cpu:7.2f} s CPU {cost.memory / 1e6:7.0f} MB", flush=True)
    return medians


class Benchmark:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.misses = 0

    def make(
        self, repeat: Callable[[Path, Path, int], int], source: Path, name: str, size: int
    ) -> tuple[Path, int]:
        """Makes an input, or finds it from an earlier run. Returns it and its number of events."""
        target, note = self.arguments.work / name, self.arguments.work / (name.replace("/", "-") + ".events")
        if not note.exists():
            # A child's peak memory starts from its parent's, so this process has to stay small.
            with ProcessPoolExecutor(1) as worker:
                note.write_text(str(worker.submit(repeat, source, target, size).result()))
        return target, int(note.read_text())

    def cudiff(self, label: str, *words: object) -> dict[str, list[object]]:
        return {f"cudiff {words[0]}, {label}": [self.arguments.cudiff, *words]}

    def export(self) -> tuple[Path, int]:
        source = self.arguments.traces / "nsys-sqlite/mlp_nvtx_pinned.sqlite"
        return self.make(repeat_database, source, "export.sqlite", 4 * 10**6)

    def nsys_stats(self) -> dict[str, list[object]]:
        if not self.arguments.nsys:
            return {}
        command = [self.arguments.nsys, "stats", "--report", NSYS_REPORTS, self.export()[0]]
        return {"nsys stats, three reports": command}

    def check(self, what: str, value: float, least: float = 0, most: float = float("inf")) -> None:
        met = least <= value <= most
        self.misses += not met
        target = f"at least {least:g}" if least else f"at most {most:g}"
        print(f"  {what}: {value:.3g} (target {target}: {'met' if met else 'MISSED'})", flush=True)

    def check_growth(self, small: Cost, large: Cost, factor: float) -> None:
        self.check("time, for 10 times the events", large.wall / small.wall * 10 / factor, most=11)
        self.check("CPU time, for 10 times the events", large.cpu / small.cpu * 10 / factor, most=11)
        self.check("memory, for 10 times the events", large.memory / small.memory * 10 / factor, most=11)

    def kineto(self) -> None:
        files = [
            self.make(
                repeat_kineto,
                self.arguments.traces / f"kineto/hta_diff_{side}.json.gz",
                f"{side}/t.json.gz",
                10**6,
            )
            for side in ("control", "test")
        ]
        label = f"Kineto files of {files[0][1]:,} and {files[1][1]:,} events"
        folders = [path.parent for path, _ in files]
        (ours,) = measure(self.cudiff(label, "compare", *folders))
        if not self.arguments.hta_python:
            return print("  not compared: no --hta-python")
        command = [self.arguments.hta_python, "-c", HTA_PROGRAM, *folders]
        (peer,) = measure({"Holistic Trace Analysis, TraceDiff": command}, repeats=1)
        self.check("times as fast", peer.wall / ours.wall, least=30)
        self.check("share of its memory", ours.memory / peer.memory, most=0.2)

    def nsys(self) -> None:
        path, rows = self.export()
        ours, *peer = measure(self.cudiff(f"export of {rows:,} rows", "summary", path) | self.nsys_stats())
        if not peer:
            return print("  not compared: no --nsys")
        self.check("times as fast", peer[0].wall / ours.wall, least=5)

    def recordings(self) -> None:
        commands, counts = {}, []
        for size in (10**6, 10**7):
            path, events = self.make(
                repeat_database, self.arguments.recording, f"recording-{size}.sqlite", size
            )
            commands |= self.cudiff(f"two recordings of {events:,} events", "compare", path, path)
            counts.append(2 * events)
        small, large, *peer = measure(commands | self.nsys_stats())
        self.check_growth(small, large, counts[1] / counts[0])
        self.check("bytes an event", large.memory / counts[1], most=48)
        if not peer:
            return print("  not compared: no --nsys")
        peer_rate = self.export()[1] / peer[0].wall
        self.check("times the events a second of nsys stats", counts[1] / large.wall / peer_rate, least=5)

    def long(self) -> None:
        size = self.arguments.long_events
        path, events = self.make(repeat_database, self.arguments.recording, f"recording-{size}.sqlite", size)
        pair = self.cudiff(f"two recordings of {events:,} events", "compare", path, path)
        (both,) = measure(pair, repeats=1)
        self.check("memory in GB", both.memory / 1e9, most=1.5)
        cores = sorted(os.sched_getaffinity(0))[:16]
        commands = {
            f"cudiff summary, one of them on {count} of the cores": [
                *("taskset", "--cpu-list", ",".join(map(str, cores[:count]))),
                *(self.arguments.cudiff, "summary", path),
            ]
            for count in (1, len(cores))
        }
        one, many = measure(commands, repeats=3)
        if len(cores) < 16:
            return print(f"  {one.wall / many.wall:.3g} times as fast; the target is for 16 cores")
        self.check("times as fast on 16 cores", one.wall / many.wall, least=5)

    def huge(self) -> None:
        source = self.arguments.traces / "kineto/hta_diff_control.json.gz"
        commands, counts = {}, []
        for size in (16 * 10**5, 16 * 10**6):
            path, events = self.make(repeat_kineto, source, f"kineto-{size}.json", size)
            label = f"Kineto file of {path.stat().st_size / 1e9:.1f} GB, {events:,} events"
            commands |= self.cudiff(label, "summary", path)
            counts.append(events)
        small, large = measure(commands)
        self.check_growth(small, large, counts[1] / counts[0])
        self.check("size of the file in GB", path.stat().st_size / 1e9, least=5)
        self.check("memory as a share of the file", large.memory / path.stat().st_size, most=0.2)

    def ranks(self) -> None:
        folders = [
            self.make(
                repeat_as_ranks,
                self.arguments.traces / f"kineto/hta_sampled_rank{n}.json.gz",
                f"ranks{n}",
                1024,
            )[0]
            for n in (0, 1)
        ]
        (cost,) = measure(self.cudiff("1,024 ranks a side", "compare", *folders), repeats=1)
        self.check("memory in GB", cost.memory / 1e9, most=1)


def main() -> int:
    cases = ["kineto", "nsys", "recordings", "long", "huge", "ranks"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cudiff", type=Path, default="build/bin/cudiff", help="an optimised build")
    parser.add_argument("--traces", type=Path, default="../shared/traces", help="the public traces")
    parser.add_argument("--recording", type=Path, required=True, help="an uncompressed recording to repeat")
    parser.add_argument(
        "--work", type=Path, required=True, help="a folder for 10 GB of inputs, which are reused"
    )
    parser.add_argument("--long-events", type=int, default=10**8, help="in the recording of the case `long`")
    parser.add_argument("--hta-python", help="a Python that has HolisticTraceAnalysis")
    parser.add_argument("--nsys", help="the nsys program")
    parser.add_argument("--cases", nargs="+", choices=cases, default=cases)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    benchmark = Benchmark(arguments)
    for case in arguments.cases:
        getattr(benchmark, case)()
    return 1 if benchmark.misses else 0


if __name__ == "__main__":
    sys.exit(main())
