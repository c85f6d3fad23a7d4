"""Whether busy jobs survive the opening and closing of windows. Needs a GPU and PyTorch.

Usage:  cudiff record -o FOLDER -- python switching.py [SECONDS]

Fifteen forked jobs share the GPU and train small models, in up to 40 windows a second each. A race between a
window and a launch shows as a crash, or as calls that share one correlation. It exits with 1 on either.
"""

import multiprocessing
import os
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import torch
from torch import nn

JOBS = 15
SCHEDULES = [("10ms", "25ms"), ("10ms", "25ms"), ("70ms", "120ms")]
SHARED_CORRELATIONS = """SELECT (SELECT count(*) - count(DISTINCT correlation) FROM api_events)
  + (SELECT count(*) - count(DISTINCT correlation) FROM kernel_events WHERE graph_node IS NULL)"""


def train(number: int, folder: Path, end: float) -> None:
    duration, every = SCHEDULES[number % len(SCHEDULES)]
    os.environ |= {"CUDIFF_OUTPUT": str(folder), "CUDIFF_DURATION": duration, "CUDIFF_EVERY": every}
    width = 2048 if number < JOBS // 3 else 512
    layers = [module for _ in range(4) for module in (nn.Linear(width, width), nn.GELU())]
    model = nn.Sequential(nn.Linear(256, width), *layers).cuda()
    optimizer = torch.optim.SGD(model.parameters(), 1e-6)
    batch, values = torch.randn(1024, 256).pin_memory(), torch.ones(8, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        values.add_(1).mul_(0.5)
    while time.monotonic() < end:
        for _ in range(8):
            loss = model(batch.cuda(non_blocking=True)).square().mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            for _ in range(10 * (number % 2)):
                graph.replay()
        loss.item()


def shared_correlations(window: Path) -> int:
    with closing(sqlite3.connect(window)) as database:
        return database.execute(SHARED_CORRELATIONS).fetchone()[0]


def main(scratch: Path, seconds: float) -> bool:
    torch.set_num_threads(1)
    torch.backends.cuda.matmul.allow_tf32 = True
    torch.optim.SGD([torch.zeros(1, requires_grad=True)])  # Imports what it needs, before any fork.
    end, fork = time.monotonic() + seconds, multiprocessing.get_context("fork")
    jobs = [fork.Process(target=train, args=(number, scratch / str(number), end)) for number in range(JOBS)]
    for job in jobs:
        job.start()
    for job in jobs:
        job.join(max(end + 10 - time.monotonic(), 0))
        job.kill()
    windows = [sorted(folder.glob("*.sqlite")) for folder in scratch.iterdir()]
    failed = sum(job.exitcode != 0 for job in jobs)
    # A thread's correlation stays stuck, so the last windows show it.
    stuck = sum(any(map(shared_correlations, each[-20:-1])) for each in windows)
    count = sum(map(len, windows))
    print(f"{count:,} windows; of {JOBS} jobs, {failed} failed and {stuck} lost correlations")
    return len(windows) == JOBS and failed + stuck == 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch), float(sys.argv[1]) if sys.argv[1:] else 60))
