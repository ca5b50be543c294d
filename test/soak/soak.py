"""Launches and compiles for a long time, and fails if the process grows.

Each phase runs twice. The first run fills the caches and the pools, and lets
the heap settle; the second is measured. All values are checked.
"""

import argparse
import ctypes
import gc
import os
import resource
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

import sarek as sk
from sarek import specializations

SIZE = 256
#: The launches in one turn of `launch`.
TURN = 100


class Usage(NamedTuple):
    resident_kib: int
    mappings: int
    descriptors: int
    threads: int


#: What allocators and drivers take as they settle. Three bytes for each of a
#: million launches are more, as are 3 KiB for each of a thousand compiles.
SLACK = Usage(resident_kib=2048, mappings=16, descriptors=0, threads=0)


def measure():
    """Empties the caches that are bounded, but too large to fill first."""
    sk.synchronize()
    sk.wait_for_compiles()
    sk.clear_cache()
    specializations._load.cache_clear()
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return Usage(
        pages * resource.getpagesize() >> 10,
        Path("/proc/self/maps").read_text().count("\n"),
        len(os.listdir("/proc/self/fd")),
        len(os.listdir("/proc/self/task")),
    )


@sk.kernel
def add(x, step):
    i = sk.global_id.x
    if i < len(x):
        x[i] += step


@sk.kernel(checked=True)
def increment(x):
    x[sk.global_id.x] += 1


@sk.pipeline
def add_twice(x):
    add.over(SIZE)(x, 1)
    add.over(SIZE)(x, 1)


def expect(error, launch, *arguments):
    try:
        launch(*arguments)
    except error:
        return
    sys.exit(f"a launch did not raise {error.__name__}")


def launch(count):
    """Vectors, views, host arrays, streams, events, profiles, faults and refusals."""
    for turn in range(-(-count // TURN)):
        length = SIZE - turn % 7
        vector, host = sk.zeros(SIZE, sk.i32), np.zeros(length, np.int32)
        for _ in range(TURN - 30):
            add[4, 64](vector, 1)
        for step in range(10):
            add.over(length)(host, step)
        with sk.Stream() as stream, sk.profile():
            for _ in range(10):
                increment[4, 64](vector)
            stream.record().synchronize()
        for _ in range(3):
            add_twice(vector)
        add.over(SIZE)(vector[::2], 1)
        add.over(SIZE)(vector[1::2], 1)
        add.over(length)(np.from_dlpack(sk.to_device(host), device="cpu"), 1)
        expect(sk.KernelError, increment[1, 64], np.zeros(63, np.int32))
        expect(sk.LaunchError, add[1, 1 << 20], vector, 1)
        if (vector != TURN - 13).any() or (host != 45).any():
            sys.exit(f"turn {turn} gave wrong values")


def make_kernel(number):
    @sk.kernel
    def reverse(x):
        tile = sk.shared(64, sk.i32)
        t = sk.thread_id.x
        tile[t] = x[t] * number
        sk.barrier()
        x[t] = tile[63 - t]

    return reverse


def compile_anew(count, numbers=iter(range(2, 1 << 24))):  # noqa: B008
    """No kernel is like an earlier one, so no cache has it."""
    for _ in range(count):
        number = next(numbers)
        kernel, x = make_kernel(number), np.arange(64, dtype=np.int32)
        kernel[1, 64](x)
        if (x != np.arange(64)[::-1] * number).any():
            sys.exit(f"kernel {number} gave wrong values")
        if kernel.statistics().compiles == 0:
            sys.exit(f"kernel {number} was not compiled")


def soak(name, phase, count):
    """Returns whether the process has kept its size."""
    phase(count)
    before, start = measure(), time.monotonic()
    phase(count)
    after = measure()
    print(f"{count} {name} on {sk.device().id} in {time.monotonic() - start:.0f} s")
    is_flat = True
    for field, old, new, slack in zip(Usage._fields, before, after, SLACK, strict=True):
        is_flat &= new - old <= slack
        print(f"  {field:<13}{old:>8} ->{new:>8}{'  GREW' * (new - old > slack)}")
    return is_flat


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--launches", type=int, default=1_000_000)
    parser.add_argument("--compiles", type=int, default=1000)
    options = parser.parse_args()
    phases = [
        ("launches", launch, options.launches),
        ("compiles", compile_anew, options.compiles),
    ]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SAREK_CACHE_DIR"] = folder
        with sk.device(options.device):
            results = [soak(*phase) for phase in phases if phase[2] > 0]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
