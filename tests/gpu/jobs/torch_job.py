"""torch_job.py NAME [ARGUMENT...]: small PyTorch jobs with known GEMM shapes and repeatable output."""

import ctypes
import json
import os
import sys
import time

import torch
from torch import nn


def training_step(model, optimizer, batch):
    with torch.cuda.nvtx.range("step"):
        loss = model(batch).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return loss


def network():
    model = nn.Sequential(nn.Linear(96, 160), nn.GELU(), nn.Linear(160, 48, bias=False)).cuda()
    return model, torch.optim.SGD(model.parameters(), lr=0.1)


def train(model, optimizer, batches=None):
    for batch in torch.randn(6, 72, 96) if batches is None else batches:
        print(training_step(model, optimizer, batch.cuda(non_blocking=True)).item())


def eager():
    train(*network())
    for dtype in (torch.float64, torch.float16, torch.bfloat16, torch.complex64):
        a, b = (torch.randn(5, *size, dtype=dtype, device="cuda") for size in ((24, 40), (40, 56)))
        print(torch.mm(a[0], b[0]).sum().item(), torch.bmm(a, b).sum().item())


def compiled():
    model, optimizer = network()
    train(torch.compile(model), optimizer)


def graph(seconds="0"):
    model, optimizer = network()
    batch = torch.randn(72, 96).cuda()
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        training_step(model, optimizer, batch)
    torch.cuda.synchronize()
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        loss = training_step(model, optimizer, batch)
    for _ in range(5):
        captured.replay()
        print(loss.item())
    end = time.monotonic() + float(seconds)
    while time.monotonic() < end:
        captured.replay()
        torch.cuda.synchronize()
        time.sleep(0.002)


def loader():
    model, optimizer = network()
    batches = torch.utils.data.DataLoader(
        torch.randn(72 * 6, 96), batch_size=72, num_workers=2, pin_memory=True
    )
    for _ in range(2):
        train(model, optimizer, batches)


def distributed():
    torch.distributed.init_process_group("gloo")
    model, optimizer = network()
    model = nn.parallel.DistributedDataParallel(model)
    losses = [training_step(model, optimizer, batch.cuda()).item() for batch in torch.randn(6, 72, 96)]
    if torch.distributed.get_rank() == 0:
        print(losses)
    torch.distributed.destroy_process_group()


def ending(how):
    train(*network())
    sys.stdout.flush()
    if how == "_exit":
        os._exit(0)
    os.execvp("true", ["true"])


def own_profiler(trace):
    model, optimizer = network()
    train(model, optimizer)
    with torch.profiler.profile() as profiler:
        train(model, optimizer)
        torch.cuda.synchronize()
    profiler.export_chrome_trace(trace)
    with open(trace) as file:
        events = json.load(file)["traceEvents"]
    print(sorted(event["name"] for event in events if event.get("cat") == "kernel"))
    print(sum(event.get("cat") == "cuda_runtime" for event in events))


def profiler_api():
    model, optimizer = network()
    for _ in range(2):
        train(model, optimizer)
        torch.cuda.profiler.start()
        train(model, optimizer)
        torch.cuda.profiler.stop()


def busy(kernel_ms, seconds, signal="0"):
    """Keeps kernels queued at all times, then prints the time and dies of the signal, if any."""
    torch.zeros(1).cuda()
    cycles_per_ms = 1_700_000
    queued = [torch.cuda.Event() for _ in range(4)]
    end = time.monotonic() + float(seconds)
    while time.monotonic() < end:
        for event in queued:
            event.synchronize()
            torch.cuda._sleep(int(float(kernel_ms) * cycles_per_ms))
            event.record()
    if int(signal):
        print(time.time_ns(), flush=True)
        ctypes.CDLL(None)["raise"](int(signal))
    torch.cuda.synchronize()


def launches(seconds):
    """Spends much of its time in the driver's launch call."""
    end = time.monotonic() + float(seconds)
    while time.monotonic() < end:
        torch.cuda._sleep(1)
    torch.cuda.synchronize()


def hang():
    """Ten fills, a pause, ten more and a kernel that outlasts the process."""
    values = torch.empty(8, device="cuda")
    torch.cuda._sleep(1)
    for pause in (1, 0):
        for _ in range(10):
            values.fill_(1)
        time.sleep(pause)
    torch.cuda._sleep(8_000_000_000)
    time.sleep(1.5)
    os.kill(os.getpid(), 9)


if __name__ == "__main__":
    torch.manual_seed(0)
    globals()[sys.argv[1]](*sys.argv[2:])
