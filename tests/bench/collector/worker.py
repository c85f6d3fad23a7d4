"""worker.py SOCKET MODE LAUNCH_LIBRARY: the timed side of overhead.py.

It imports PyTorch once and forks a fresh process for each round.
"""

import ctypes
import os
import sys
import time
from multiprocessing.connection import Client
from pathlib import Path

import torch
from torch import nn


def training(model, loss):
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)

    def step():
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()

    return step


def lstm():
    cells = nn.ModuleList(nn.LSTMCell(650, 650, device="cuda") for _ in range(2))
    inputs = torch.randn(35, 32, 650, device="cuda")

    def loss():
        states, outputs = [None, None], []
        for value in inputs:
            for layer, cell in enumerate(cells):
                states[layer] = cell(value, states[layer])
                value = states[layer][0]
            outputs.append(value)
        return torch.stack(outputs).square().mean()

    return training(cells, loss)


def transformer():
    options = {"device": "cuda", "dtype": torch.bfloat16}
    model = nn.Sequential(
        *(nn.TransformerEncoderLayer(2048, 16, 8192, 0.0, batch_first=True, **options) for _ in range(4))
    )
    inputs = torch.randn(16, 1024, 2048, **options)
    return training(model, lambda: model(inputs).float().square().mean())


def seconds_each(action, repeats):
    action()
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(repeats):
        action()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / repeats


def pin_working_threads():
    """Gives every tracer's job the same two cores, which removes much of the noise between processes."""
    cores = sorted(os.sched_getaffinity(0))
    for task in Path("/proc/self/task").iterdir():
        if (task / "comm").read_text().startswith("pt_autograd"):
            os.sched_setaffinity(int(task.name), {cores[len(cores) // 2]})
    os.sched_setaffinity(0, {cores[len(cores) // 4]})


def serve_round(address, mode, library):
    torch.manual_seed(0)  # A GPU's power, and so its clock, depends on the values that it multiplies.
    launch = ctypes.CDLL(library).launch_empty_kernels
    lstm_step, transformer_step = lstm(), transformer()
    timers = {
        "lstm": lambda: seconds_each(lstm_step, 2),
        "empty": lambda: seconds_each(lambda: launch(ctypes.c_long(2500)), 3) / 2500,
        "transformer": lambda: seconds_each(transformer_step, 2),
    }
    if mode == "torch.profiler":
        torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]).start()
    for timer in timers.values():
        timer()
    pin_working_threads()
    with Client(address) as coordinator, open("/proc/self/maps") as maps:
        coordinator.send((mode, maps.read()))
        while workload := coordinator.recv():
            coordinator.send(timers[workload]())


def main():
    torch.optim.SGD([torch.zeros(1, requires_grad=True)])  # Imports what the optimizer needs, once.
    with Client(sys.argv[1]) as coordinator:
        while coordinator.recv():
            if (child := os.fork()) == 0:
                serve_round(*sys.argv[1:])
                os._exit(0)
            os.waitpid(child, 0)


if __name__ == "__main__":
    main()
