"""Times the yardstick kernels in Python against their ports in MLIR.

Both run on the same vectors, in turns, and must give the same bits.
"""

import argparse
import json
import os
import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yardstick

import sarek as sk

PORTS = Path(__file__).parents[1] / "kernels"
BLOCK, SIDE = 256, 16
#: More than the engine takes to specialize and tune a kernel.
SETTLING_LAUNCHES = 12


class Workload(NamedTuple):
    grid: Any
    block: Any
    #: The first holds the result.
    arguments: list[Any]


class Data:
    """Makes the launches of bench/README.md, at one of its scales."""

    def __init__(self, scale: int) -> None:
        self.scale = scale
        self.random = np.random.default_rng(0)
        self._floats = np.empty(0, np.float32)

    def size(self, *quick_cpu_gpu: int) -> int:
        return quick_cpu_gpu[self.scale]

    def floats(self, count: int) -> Any:
        """Each array is another window of one pool, which is slow to fill."""
        if len(self._floats) < count + 64:
            self._floats = self.random.random(count + 64, np.float32) + np.float32(0.5)
        return self._floats[self.random.integers(64) :][:count]

    def keys(self, count: int) -> Any:
        return self.floats(count).view(np.int32) & 0xFFFF

    def records(self, record: Any, count: int) -> Any:
        return self.floats(count * len(record.dtype)).view(record.dtype)

    def workload(self, name: str) -> Workload:
        size, floats, keys = self.size, self.floats, self.keys

        def line(n: int, *arguments: Any) -> Workload:
            return Workload(-(-n // BLOCK), BLOCK, list(arguments))

        def square(n: int, *arguments: Any) -> Workload:
            return Workload((-(-n // SIDE),) * 2, (SIDE, SIDE), list(arguments))

        n, side = size(1000, 1 << 24, 1 << 26), size(50, 4096, 8192)
        match name:
            case "triad":
                return line(n, floats(n), floats(n), floats(n), 3.0, n)
            case "particles":
                n = size(1000, 1 << 22, 3 << 22)
                return line(n, self.records(yardstick.Particle, n), 0.01, n)
            case "stencil":
                return square(side, floats(side**2), floats(side**2), side, side)
            case "convolve":
                n = size(50, 2048, 8192)
                return square(n, floats(n * n), floats(n * n), floats(49), n, n, 3)
            case "transpose":
                return square(side, floats(side**2), floats(side**2), side)
            case "reduce":
                return line(n, floats(-(-n // BLOCK)), floats(n), n)
            case "scan":
                return line(n, keys(n), keys(n), n)
            case "bitonic":
                n = size(1024, 1 << 22, 1 << 26)
                return line(n, keys(n), keys(n))
            case "histogram":
                return Workload(size(3, 64, 1024), BLOCK, [keys(BLOCK), keys(n), n])
            case "softmax":
                rows, cols = size(3, 4096, 32768), size(700, 2048, 2048)
                arrays = floats(rows * cols), floats(rows * cols)
                return Workload(rows, BLOCK, [*arrays, cols])
            case "matmul_naive" | "matmul_tiled":
                n = size(48, 512, 4096)
                return square(n, floats(n * n), floats(n * n), floats(n * n), n)
            case "mandelbrot":
                n = size(70, 1024, 8192)
                return square(n, keys(n * n), n, n, 256)
            case "nbody":
                n = size(300, 8192, 1 << 17)
                return line(n, *(self.records(yardstick.Body, n) for _ in "ab"), n)
            case "black_scholes":
                n = size(1000, 1 << 22, 1 << 26)
                return line(n, *(floats(n) for _ in range(4)), 0.02, 0.3, n)
        n = size(1000, 1 << 19, 1 << 21)
        starts = np.append(0, self.random.integers(4, 29, n).cumsum()).astype(np.int32)
        cols = self.random.integers(0, n, starts[-1], np.int32)
        return line(n, floats(n), starts, cols, floats(len(cols)), floats(n), n)


def list_kernels() -> list[str]:
    return [n for n, value in vars(yardstick).items() if isinstance(value, sk.Kernel)]


def compare(
    name: str, workload: Workload, rounds: int, pick: Callable[[list[float]], float]
) -> dict[str, Any]:
    kernels = getattr(yardstick, name), sk.load(PORTS / f"{name}.mlir")[name]
    given = workload.arguments
    arguments = [sk.to_device(a) if isinstance(a, np.ndarray) else a for a in given]
    launches = [kernel[workload.grid, workload.block] for kernel in kernels]
    results = []
    for launch in launches:
        for _ in range(SETTLING_LAUNCHES):
            launch(*arguments)
            sk.synchronize()
        arguments[0].copy_from(given[0])
        launch(*arguments)
        results.append(arguments[0].numpy().view(np.int32))
    times: list[list[float]] = [[], []]
    for turn in range(rounds):
        for which in (turn % 2, 1 - turn % 2):
            # The launch before it hides the latency of the one that counts.
            with sk.profile() as profile:
                launches[which](*arguments)
                launches[which](*arguments)
            times[which].append(profile.launches[-1].ms)
    python, mlir = map(pick, times)
    is_same = bool(np.array_equal(results[0], results[1]))
    return {"name": name, "python_ms": python, "mlir_ms": mlir, "same_bits": is_same}


def measure(device: Any, names: list[str], options: Any) -> list[dict[str, Any]]:
    is_cpu = device.capabilities.is_cpu
    data = Data(0 if options.quick else 1 if is_cpu else 2)
    pick = min if is_cpu else statistics.median
    print(f"Python against MLIR on {device.id}, {device.name}")
    print(f"{'kernel':15}{'Python, ms':>12}{'MLIR, ms':>12}{'ratio':>8}")
    rows = []
    for name in names:
        with device:
            row = compare(name, data.workload(name), options.rounds, pick)
        row["ratio"] = row["python_ms"] / row["mlir_ms"]
        figures = "{python_ms:12.3f}{mlir_ms:12.3f}{ratio:8.2f}".format(**row)
        print(f"{name:15}{figures}", "" if row["same_bits"] else "RESULTS DIFFER")
        rows.append(row)
    worst = max(rows, key=lambda row: row["ratio"])
    mean = statistics.geometric_mean(row["ratio"] for row in rows)
    print(f"geometric mean {mean:.2f}; worst {worst['name']}, {worst['ratio']:.2f}\n")
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", action="append", help="default: the CPU and CUDA")
    parser.add_argument("--kernel", default="", help="parts of names, with commas")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--quick", action="store_true", help="small sizes")
    parser.add_argument("--json", type=Path)
    options = parser.parse_args()
    parts = options.kernel.split(",")
    names = [name for name in list_kernels() if any(part in name for part in parts)]
    if not names or options.rounds < 1:
        parser.error("no kernel matches, or there are no rounds")
    # Tuning must owe nothing to an earlier run.
    os.environ.setdefault("SAREK_TUNE", "eager")
    os.environ["SAREK_CACHE_SIZE"] = "0"
    usual = [d for d in sk.devices() if d.backend in ("cpu", "cuda")]
    try:
        devices = [sk.device(name) for name in options.device or ()] or usual
    except sk.Error as error:
        parser.error(str(error))
    results = {device.id: measure(device, names, options) for device in devices}
    if options.json:
        options.json.write_text(json.dumps(results, indent=2) + "\n")
    return 0 if all(row["same_bits"] for r in results.values() for row in r) else 1


if __name__ == "__main__":
    sys.exit(main())
