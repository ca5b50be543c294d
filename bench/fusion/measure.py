"""Times pipelines fused and unfused, on arrays far larger than any cache.

Where PyTorch is installed, `torch.compile` runs the same chains beside them.
"""

import argparse
import importlib.util
import json
import math
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import sarek as sk

#: The elements at each end of a result that are compared.
CHECKED = 1 << 22


@sk.kernel
def affine(out: Any, x: Any, a: Any, b: Any) -> None:
    i = sk.global_id.x
    if i < len(out):
        out[i] = x[i] * a + b


@sk.kernel
def square(out: Any, x: Any) -> None:
    i = sk.global_id.x
    if i < len(out):
        out[i] = x[i] * x[i]


@sk.kernel
def clip(out: Any, x: Any) -> None:
    i = sk.global_id.x
    if i < len(out):
        out[i] = min(x[i], 4.0)


@sk.kernel
def all_four(out: Any, x: Any, a: Any, b: Any, c: Any, d: Any) -> None:
    i = sk.global_id.x
    if i < len(out):
        v = x[i] * a + b
        out[i] = min(v * v, 4.0) * c + d


@sk.kernel
def add(out: Any, x: Any, y: Any) -> None:
    i = sk.global_id.x
    if i < len(out):
        out[i] = x[i] + y[i]


@sk.kernel
def wave(out: Any, x: Any) -> None:
    i = sk.global_id.x
    if i < len(out):
        out[i] = math.exp(math.sin(x[i]))


@sk.kernel
def blur(out: Any, x: Any, radius: sk.Const[int]) -> None:
    i = sk.global_id.x
    if radius <= i < len(x) - radius:
        total = x[i - radius]
        for k in range(1 - radius, radius + 1):
            total += x[i + k]
        out[i] = total


def launch(kernel: Any, out: Any, *arguments: Any) -> Any:
    kernel[-(-len(out) // 256), 256](out, *arguments)
    return out


def like(x: Any) -> Any:
    return sk.temp(x.shape, x.dtype)


def four_maps(out: Any, other: Any, x: Any) -> None:
    t = launch(affine, like(x), x, 1.5, 0.5)
    t = launch(clip, like(x), launch(square, like(x), t))
    launch(affine, out, t, 0.25, -1.0)


def diamond(out: Any, other: Any, x: Any) -> None:
    t = launch(affine, like(x), x, 1.5, 0.5)
    launch(add, out, launch(square, like(x), t), launch(clip, like(x), t))


def map_reduce(out: Any, other: Any, x: Any) -> None:
    sk.reduce("add", launch(square, like(x), x), out=out[:1])


def map_stencil(out: Any, other: Any, x: Any) -> None:
    launch(blur, out, launch(square, like(x), x), 1)


def side_by_side(out: Any, other: Any, x: Any) -> None:
    launch(square, out, x)
    launch(clip, other, x)


def costly_stencil(out: Any, other: Any, x: Any) -> None:
    launch(blur, out, launch(wave, like(x), x), 4)


def _sum_windows(t: Any, radius: int) -> Any:
    return sum(t[k : len(t) - 2 * radius + k] for k in range(2 * radius + 1))


class Case(NamedTuple):
    name: str
    pipeline: Callable[[Any, Any, Any], None]
    #: The same on tensors, and the part of `out` that it gives.
    torch: Callable[[Any], Any]
    part: slice = slice(None)
    #: The least that fusion must gain.
    goal: float = 0.95


CASES = [
    Case(
        "four maps",
        four_maps,
        lambda x: ((x * 1.5 + 0.5) ** 2).clamp(max=4) * 0.25 - 1,
        goal=3,
    ),
    Case("diamond", diamond, lambda x: (t := x * 1.5 + 0.5) ** 2 + t.clamp(max=4)),
    Case("map, reduce", map_reduce, lambda x: (x * x).sum()[None], slice(1), 1.6),
    Case(
        "map, stencil", map_stencil, lambda x: _sum_windows(x * x, 1), slice(1, -1), 1.6
    ),
    Case("side by side", side_by_side, lambda x: (x * x, x.clamp(max=4))),
    Case(
        "costly map, wide stencil",
        costly_stencil,
        lambda x: _sum_windows(x.sin().exp(), 4),
        slice(4, -4),
    ),
]


def race(
    contenders: dict[str, Callable[[], Any]],
    wait: Callable[[], None],
    rounds: int,
    calls: int,
) -> dict[str, float]:
    """The median milliseconds of a call. Contenders take turns, to share any drift."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for call in contenders.values():
        # Until the engine has specialized and tuned each kernel.
        for _ in range(24 if rounds > 1 else 1):
            call()
            wait()
    for _ in range(rounds):
        for name, call in contenders.items():
            start = time.perf_counter()
            for _ in range(calls):
                call()
            wait()
            times[name].append((time.perf_counter() - start) * 1e3 / calls)
    return {name: statistics.median(found) for name, found in times.items()}


class Bench:
    def __init__(self, device: sk.Device, quick: bool, use_torch: bool) -> None:
        is_gpu = not device.capabilities.is_cpu
        self.count = 1 << 14 if quick else 1 << 28 if is_gpu else 1 << 26
        while self.count * 4 * 10 > device.capabilities.total_global_mem:
            self.count //= 2
        self.rounds, self.calls = (1, 1) if quick else (9, 10 if is_gpu else 1)
        self.values = np.resize(
            np.random.default_rng(0).random(99991, np.float32), self.count
        )
        self.arrays = (
            sk.zeros(self.count),
            sk.zeros(self.count),
            sk.to_device(self.values),
        )
        self.torch: Any = None
        if use_torch and device.backend in ("cpu", "cuda"):
            self.torch = importlib.import_module("torch")
            self.tensor = self.torch.from_numpy(self.values).to(device.backend)

    def wait(self) -> None:
        sk.synchronize()
        if self.torch and self.tensor.is_cuda:
            self.torch.cuda.synchronize()

    def read(self, call: Callable[[], Any]) -> Any:
        """Both ends of the result."""
        out = self.arrays[0].fill(0)
        call()
        return np.concatenate([out[:CHECKED].numpy(), out[-CHECKED:].numpy()])

    def compile_with_torch(self, case: Case, expected: Any) -> Callable[[], None]:
        """It too writes to arrays that exist, and so is timed without allocating."""
        outputs = [self.torch.zeros_like(self.tensor)[case.part] for _ in range(2)]

        def store(first: Any, second: Any, x: Any) -> None:
            results = case.torch(x)
            if isinstance(results, tuple):
                second.copy_(results[1])
                results = results[0]
            first.copy_(results)

        self.torch.compiler.reset()
        compiled = self.torch.compile(store, dynamic=False)
        compiled(*outputs, self.tensor)
        some = slice(min(CHECKED, self.count) // 2)
        np.testing.assert_allclose(
            outputs[0][some].cpu(), expected[case.part][some], rtol=1e-3, atol=1e-5
        )
        return lambda: compiled(*outputs, self.tensor)

    def measure(self, case: Case) -> dict[str, Any]:
        fused, unfused = (sk.pipeline(case.pipeline, fuse=on) for on in (True, False))
        contenders = {
            "unfused": lambda: unfused(*self.arrays),
            "fused": lambda: fused(*self.arrays),
        }
        if case.pipeline is four_maps:
            out, _, x = self.arrays
            contenders["one kernel"] = lambda: launch(
                all_four, out, x, 1.5, 0.5, 0.25, -1.0
            )
        expected = self.read(contenders["unfused"])
        for name in list(contenders)[1:]:
            if not np.array_equal(self.read(contenders[name]), expected):
                sys.exit(f"{case.name}: {name} differs from unfused")
        if self.torch:
            contenders["torch.compile"] = self.compile_with_torch(case, expected)
        times = race(contenders, self.wait, self.rounds, self.calls)
        counts = [
            p.statistics().launches // p.statistics().calls for p in (unfused, fused)
        ]
        return {"name": case.name, "goal": case.goal, "launches": counts, "ms": times}

    def measure_replay(self) -> dict[str, float]:
        """Small launches that cannot be fused, where only their overhead counts."""
        a, b = sk.zeros(1024), sk.zeros(1024)

        def steps(a: Any, b: Any) -> None:
            for _ in range(16):
                blur[4, 256](b, a, 1)
                blur[4, 256](a, b, 1)

        pipeline = sk.pipeline(steps)
        contenders = {
            "one by one": lambda: steps(a, b),
            "pipeline": lambda: pipeline(a, b),
        }
        return race(contenders, self.wait, self.rounds, 20 * self.calls)

    def time_fusion(self) -> float:
        """The seconds that fusing a chain of 100 launches takes."""

        def chain(out: Any, x: Any) -> None:
            for k in range(99):
                x = launch(affine, like(x), x, 1.0, float(k))
            launch(square, out, x)

        arrays = sk.zeros(1024), sk.zeros(1024)
        sk.pipeline(chain, fuse=False).explain(*arrays)
        start = time.perf_counter()
        if "makes 1 launch:" not in sk.pipeline(chain).explain(*arrays):
            sys.exit("the chain of 100 launches was not fused")
        return time.perf_counter() - start


def print_row(row: dict[str, Any], judges: bool) -> None:
    times = row["ms"]
    gain = times["unfused"] / times["fused"]
    missed = gain < row["goal"] or times["fused"] > 1.1 * times.get(
        "one kernel", math.inf
    )
    others = [times.get(name) for name in ("one kernel", "torch.compile")]
    print(
        f"{row['name']:26}{row['launches'][0]:4} ->{row['launches'][1]:2}"
        f"{times['unfused']:10.3f}{times['fused']:10.3f}{gain:7.2f}x"
        + "".join(f"{ms:15.3f}" if ms else f"{'-':>15}" for ms in others)
        + ("  misses its goal" if missed and judges else ""),
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", action="append", help="default: cpu and cuda")
    parser.add_argument(
        "--case", action="append", help="only those with this in their name"
    )
    parser.add_argument(
        "--quick", action="store_true", help="small sizes, to check results"
    )
    parser.add_argument(
        "--no-torch", action="store_true", help="leave out torch.compile"
    )
    parser.add_argument("--json", help="write the results to this file too")
    options = parser.parse_args()
    # So that no contender is timed while its kernels are being tuned.
    os.environ.setdefault("SAREK_TUNE", "eager")
    use_torch = not options.no_torch and importlib.util.find_spec("torch") is not None
    names = options.device or [
        d.id for d in sk.devices() if d.backend in ("cpu", "cuda")
    ]
    results = []
    for name in names:
        with sk.device(name) as device:
            bench = Bench(device, options.quick, use_torch)
            print(f"{device.id} ({device.name}), {bench.count} f32, in ms")
            print(
                f"{'':26}{'launches':>9}{'unfused':>10}{'fused':>10}{'gain':>8}"
                f"{'one kernel':>15}{'torch.compile':>15}"
            )
            rows = []
            for case in CASES:
                if any(text in case.name for text in options.case or [""]):
                    rows.append(bench.measure(case))
                    print_row(rows[-1], judges=not options.quick)
            replay, seconds = bench.measure_replay(), bench.time_fusion()
            print(
                f"32 small launches: {replay['one by one']:.3f} ms one by one, "
                f"{replay['pipeline']:.3f} ms as a pipeline\n"
                f"fusing 100 launches: {seconds:.3f} s\n"
            )
            about = {"device": device.id, "hardware": device.name, "count": bench.count}
            results.append(
                {**about, "cases": rows, "replay": replay, "fusing": seconds}
            )
    if options.json:
        with open(options.json, "w", encoding="utf-8") as file:
            json.dump(results, file, indent=2)


if __name__ == "__main__":
    try:
        main()
    except sk.Error as error:
        sys.exit(f"error: {error}")
