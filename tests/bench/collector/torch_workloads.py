"""What overhead.py times on a GPU."""

import ctypes
import functools
import time
from collections.abc import Callable

import torch
from torch import nn


def training(model, loss):
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)

    def step():
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()

    return step


@functools.cache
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


@functools.cache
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


def timers(build: str, mode: str) -> dict[str, Callable[[], float]]:
    torch.manual_seed(0)  # A GPU's power, and so its clock, depends on the values that it multiplies.
    launch = ctypes.CDLL(f"{build}/lib/libempty_launches.so").launch_empty_kernels
    if mode == "torch.profiler":
        torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]).start()
    return {
        "lstm": lambda: seconds_each(lstm(), 2),
        "empty": lambda: seconds_each(lambda: launch(ctypes.c_long(2500)), 3) / 2500,
        "transformer": lambda: seconds_each(transformer(), 2),
    }
