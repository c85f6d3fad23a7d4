"""Resets the device after each ten memsets, as programs modelled on the CUDA samples do when they end."""

import ctypes
import ctypes.util

cudart = ctypes.CDLL(ctypes.util.find_library("cudart") or "/usr/local/cuda/lib64/libcudart.so")
for _ in range(2):
    memory = ctypes.c_void_p()
    assert cudart.cudaMalloc(ctypes.byref(memory), ctypes.c_size_t(4096)) == 0
    for _ in range(10):
        assert cudart.cudaMemset(memory, 1, ctypes.c_size_t(4096)) == 0
    assert cudart.cudaDeviceReset() == 0
