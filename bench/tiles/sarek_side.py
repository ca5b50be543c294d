"""Launches the kernels of examples/python, with each of several shapes of tiles."""

import contextlib
import functools
import math
import runpy
import shutil
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from candidates import Candidate, Operands
from cases import Case

import sarek as sk

EXAMPLES = Path(__file__).parents[2] / "examples/python"


def load_kernel(case: Case, folder: str) -> Any:
    """A copy of the example has no history, like a program with only this workload."""
    is_attention = case.kind == "attention"
    source = EXAMPLES / ("flash_attention.py" if is_attention else "fused_product.py")
    names = runpy.run_path(str(shutil.copy(source, folder)))
    return names["attention" if is_attention else "product"]


class Example(Candidate):
    def __init__(
        self,
        kernel: Any,
        case: Case,
        shape: str,
        device: sk.Device,
        vectors: list[sk.Vector],
        adopt: Callable[[sk.Vector], Any],
    ) -> None:
        """The first vector is the result, and `adopt` makes a peer's array of one."""
        sizes, threads = shape.split("/")
        tile = tuple(map(int, sizes.split("x")))
        self.device, self.out, self.adopt = device, vectors[0], adopt
        self.kernel = kernel
        self.arguments: tuple[Any, ...]
        if case.kind == "attention":
            batch, heads, length, size = case.sizes
            grid = math.ceil(length / tile[0]), heads, batch
            self.arguments = *vectors, case.is_causal, (*tile[:2], size)
        else:
            batch, m, n, _ = (1, *case.sizes)[-4:]
            grid = math.ceil(n / tile[1]), math.ceil(m / tile[0]), batch
            bias = vectors[3] if case.kind == "fused" else None
            self.arguments = *vectors[:3], bias, tile
        self.sized = self.kernel[grid, int(threads)]
        launch = functools.partial(self.sized, *self.arguments)
        super().__init__("Sarek", launch, device.synchronize, shape, lambda: device)

    def compile(self) -> None:
        # The first launch will meet the same error, and report it.
        with self.device, contextlib.suppress(sk.Error):
            self.sized.compile(*self.arguments)

    def compute(self) -> Any:
        with self.device:
            self.out.fill(0)
            self.launch()
            result = self.out.copy()
            self.synchronize()
        return self.adopt(result)

    def settle(self, limit_s: float) -> str:
        end = time.perf_counter() + limit_s
        while True:
            self.measure(0)
            found = self.kernel.statistics()
            if found.settled:
                return str(found.plan)
            if (left := end - time.perf_counter()) <= 0:
                return f"{found.plan}, not settled"
            sk.wait_for_compiles(left)


def list_candidates(
    case: Case,
    operands: Operands,
    device: sk.Device,
    shapes: list[str],
    adopt: Callable[[sk.Vector], Any],
) -> list[Candidate]:
    def upload(array: Any) -> sk.Vector:
        if case.is_transposed and array is operands.inputs[1]:
            return sk.to_device(array.T, device).T
        return sk.to_device(array, device)

    vectors = [upload(one) for one in (operands.make_output(), *operands.inputs)]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        kernel = load_kernel(case, folder)
        examples = [
            Example(kernel, case, one, device, vectors, adopt) for one in shapes
        ]
        list(pool.map(Example.compile, examples))
    return list(examples)
