"""Measures what Python costs: a warm launch, a first call, and the import.

On CUDA, CuPy's RawKernel launches the same kernel in the same run. With --waits, it
measures instead what compiles cost a program: the longest launch after a kernel's
first, the first call of one more kernel, and the memory that such a kernel keeps.
"""

import argparse
import json
import math
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

LAUNCHES, ROUNDS = 2000, 15
SIZE = 32
#: For --waits: the launches of the steady loop, their elements, and the new kernels.
STEADY_LAUNCHES, STEADY_SIZE, KERNELS = 2000, 1 << 20, 200

CUDA_SOURCE = """
extern "C" __global__ void saxpy(float *y, const float *x, float a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}"""


def make_kernel() -> Any:
    import sarek as sk

    @sk.kernel
    def saxpy(y: Any, x: Any, a: float, n: int) -> None:
        i = sk.global_id.x
        if i < n:
            y[i] += a * x[i]

    return saxpy


#: Makes LAUNCHES launches, and waits for them.
Batch = Callable[[], None]


def sarek_batch(kernel: Any, y: Any, x: Any) -> Batch:
    import sarek as sk

    def batch() -> None:
        for _ in range(LAUNCHES):
            kernel[1, SIZE](y, x, 2.0, SIZE)
        sk.synchronize()

    return batch


def cuda_batches(kernel: Any) -> dict[str, Batch]:
    batches = {}
    try:
        import cupy

        raw = cupy.RawKernel(CUDA_SOURCE, "saxpy")
        y, x = cupy.zeros(SIZE, "f4"), cupy.ones(SIZE, "f4")
        a, n = np.float32(2), np.int32(SIZE)

        def batch() -> None:
            for _ in range(LAUNCHES):
                raw((1,), (SIZE,), (y, x, a, n))
            cupy.cuda.Device().synchronize()

        batches["launch, CuPy arrays"] = sarek_batch(kernel, y, x)
        batches["launch by CuPy's RawKernel"] = batch
        import torch

        pair = torch.zeros(SIZE, device="cuda"), torch.ones(SIZE, device="cuda")
        batches["launch, PyTorch tensors"] = sarek_batch(kernel, *pair)
    except ImportError as error:
        print(f"left out: {error}", file=sys.stderr)
    return batches


def measure_launches(name: str) -> dict[str, float]:
    """The median µs of a launch. The contenders take turns, to share any noise."""
    import sarek as sk

    kernel, x = make_kernel(), np.ones(SIZE, np.float32)
    with sk.device(name) as device:
        y = sk.zeros(SIZE, sk.f32)
        batches = {"launch, vectors": sarek_batch(kernel, y, sk.to_device(x))}
        if device.backend == "cpu":
            batches["launch, NumPy arrays"] = sarek_batch(kernel, x.copy(), x)
        if device.backend == "cuda":
            batches |= cuda_batches(kernel)
        times: dict[str, list[float]] = {label: [] for label in batches}
        for _ in range(1 + ROUNDS):
            for label, batch in batches.items():
                start = time.perf_counter()
                batch()
                times[label].append((time.perf_counter() - start) / LAUNCHES * 1e6)
        if not (y.numpy() == 2 * LAUNCHES * (1 + ROUNDS)).all():
            sys.exit("the kernel's result is wrong")
    return {f"{label} (µs)": statistics.median(t[1:]) for label, t in times.items()}


def time_start(name: str) -> None:
    """Runs in a new process, which has imported NumPy only."""
    start = time.perf_counter()
    import sarek as sk

    imported = time.perf_counter()
    with sk.device(name):
        # The driver starts with the first allocation.
        sk.zeros(1).numpy()
        opened = time.perf_counter()
        y = np.ones(SIZE, np.float32)
        make_kernel()[1, SIZE](y, y.copy(), 2.0, SIZE)
        called = time.perf_counter()
    if not (y == 3).all():
        sys.exit("the kernel's result is wrong")
    print(json.dumps([imported - start, opened - imported, called - opened]))


def measure_starts(name: str, processes: int) -> dict[str, float]:
    def start(cache: str) -> list[float]:
        command = [sys.executable, __file__, f"--device={name}", "--child"]
        env = os.environ | {
            "SAREK_CACHE_DIR": cache,
            "CUDA_CACHE_PATH": f"{cache}/cuda",
        }
        done = subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE)
        return [seconds * 1e3 for seconds in json.loads(done.stdout)]

    cold, cached = [], []
    for _ in range(processes):
        with tempfile.TemporaryDirectory() as cache:
            cold.append(start(cache))
            cached.append(start(cache))
    return {
        "import, beyond NumPy (ms)": statistics.median(row[0] for row in cold),
        "opening the device (ms)": statistics.median(row[1] for row in cold),
        "first call, empty cache (ms)": statistics.median(row[2] for row in cold),
        "first call, from the cache (ms)": statistics.median(row[2] for row in cached),
    }


def measure_steady_loop() -> dict[str, float]:
    import sarek as sk

    @sk.kernel
    def relax(y: Any, x: Any) -> None:
        i = sk.global_id.x
        if i < len(y):
            y[i] = math.sin(x[i]) * math.exp(x[i])

    x = sk.to_device(np.ones(STEADY_SIZE, np.float32))
    y, times = x.copy(), []
    for _ in range(STEADY_LAUNCHES):
        start = time.perf_counter()
        relax.over(STEADY_SIZE)(y, x)
        sk.synchronize()
        times.append((time.perf_counter() - start) * 1e3)
    if not np.allclose(y.numpy(), math.sin(1) * math.e):
        sys.exit("the kernel's result is wrong")
    return {
        "first launch (ms)": times[0],
        "median launch (ms)": statistics.median(times),
        "longest later launch (ms)": max(times[1:]),
    }


def measure_new_kernels() -> dict[str, float]:
    import sarek as sk

    @sk.kernel
    def scale(y: Any, factor: sk.Const[int]) -> None:
        i = sk.global_id.x
        if i < len(y):
            y[i] *= factor

    times, sizes = [], []
    for factor in range(2, 2 + KERNELS):
        y, start = np.ones(SIZE, np.int32), time.perf_counter()
        scale[1, SIZE](y, factor)
        times.append((time.perf_counter() - start) * 1e3)
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        sizes.append(pages * resource.getpagesize() / 1024)
        if not (y == factor).all():
            sys.exit("the kernel's result is wrong")
    half = KERNELS // 2
    return {
        "median first call (ms)": statistics.median(times),
        "memory for each kernel (KiB)": (sizes[-1] - sizes[-1 - half]) / half,
    }


def measure_waits(name: str) -> dict[str, float]:
    import sarek as sk

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        os.environ["SAREK_CACHE_DIR"] = cache
        with sk.device(name):
            return measure_new_kernels() | measure_steady_loop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", help="by default the best one")
    parser.add_argument("--json", type=Path, help="writes the figures there too")
    parser.add_argument("--starts", type=int, default=5, help="cold starts to time")
    parser.add_argument("--waits", action="store_true", help="times waits for compiles")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        return time_start(options.device)
    import sarek as sk

    try:
        device = sk.device(options.device)
    except sk.Error as error:
        sys.exit(f"launch.py: error: {error}")
    if options.waits:
        figures = measure_waits(device.id)
    else:
        figures = measure_launches(device.id)
        figures |= measure_starts(device.id, options.starts)
    print(f"Python {sys.version.split()[0]} on {device.id} ({device.name})")
    for label, figure in figures.items():
        print(f"  {label:<36}{figure:8.2f}")
    if options.json:
        options.json.write_text(json.dumps({"device": device.name, **figures}))


if __name__ == "__main__":
    main()
