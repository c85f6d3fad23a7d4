"""worker.py SOCKET MODULE BUILD MODE WORKLOAD...: the timed side of overhead.py, for one round."""

import ctypes
import importlib
import os
import sys
from collections.abc import Callable
from multiprocessing.connection import Client
from pathlib import Path


def pin_working_threads():
    """Gives every tracer's job the same two cores, which removes much of the noise between processes."""
    cores = sorted(os.sched_getaffinity(0))
    for task in Path("/proc/self/task").iterdir():
        if (task / "comm").read_text().startswith("pt_autograd"):
            os.sched_setaffinity(int(task.name), {cores[len(cores) // 2]})
    os.sched_setaffinity(0, {cores[len(cores) // 4]})


def serve_round(address: str, build: str, mode: str, timers: dict[str, Callable[[], float]]) -> None:
    for timer in timers.values():
        timer()
    if mode == "bare CUPTI after a window":
        ctypes.CDLL(f"{build}/lib/libbare_cupti.so").pass_window()
    pin_working_threads()
    with Client(address) as coordinator, open("/proc/self/maps") as maps:
        coordinator.send((mode, maps.read()))
        while workload := coordinator.recv():
            coordinator.send(timers[workload]())


def main() -> None:
    address, module, build, mode, *wanted = sys.argv[1:]
    timers = importlib.import_module(module).timers(build, mode)
    serve_round(address, build, mode, {name: timers[name] for name in wanted})
    os._exit(0)  # Tearing PyTorch down takes seconds.


if __name__ == "__main__":
    main()
