"""What a workload is, and helpers for its launches and its data."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import sarek as sk

f32, i32 = np.float32, np.int32
Arrays = Mapping[str, NDArray[Any]]
#: Kernels, arrays or sizes, as attributes.
Names = SimpleNamespace

#: The usual blocks in two dimensions and in one.
TILE, LINE = (32, 8), (256,)


@dataclass
class Workload:
    name: str
    kernels: Sequence[sk.Kernel]
    #: Has a `KERNEL` with the name and the parameters of each of `kernels`.
    cuda: str
    #: Defines `run`, whose pointer parameters are named after arrays of `data`.
    openmp: str
    #: Makes the arrays for some sizes.
    data: Callable[[Names], Arrays]
    #: The host loop of both Sarek and CUDA C. It takes the kernels, arrays and sizes.
    host: Callable[[Names, Names, Names], None]
    #: The arrays that are compared. They and `resets` are restored before each run.
    outputs: str
    small: Mapping[str, int]
    cpu: Mapping[str, int]
    gpu: Mapping[str, int]
    #: For --scale: the sizes that grow, the work's power of them, and their multiple.
    grow: tuple[str, int, int]
    resets: str = ""
    #: More options for g++, where `openmp` needs them to be vectorized.
    flags: str = ""
    #: Allows |sarek - peer| <= tolerance * (|peer| + mean |peer|). Integers are exact.
    tolerance: float = 1e-4
    constants: Mapping[str, float] = field(default_factory=dict)

    def sizes(self, preset: str, scale: float) -> Names:
        sizes = dict(getattr(self, preset))
        names, power, multiple = self.grow
        for name in names.split() if scale != 1 else ():
            grown = sizes[name] * scale ** (1 / power)
            sizes[name] = max(1, round(grown / multiple)) * multiple
        return Names(**sizes, **self.constants)


def cdiv(a: int, b: int) -> int:
    return (a + b - 1) // b


def tiles(width: int, height: int) -> tuple[int, int]:
    return cdiv(width, TILE[0]), cdiv(height, TILE[1])


def lines(count: int) -> tuple[int]:
    return (cdiv(count, LINE[0]),)


def uniform(
    seed: int, shape: int | tuple[int, ...], low: float = 0.0, high: float = 1.0
) -> NDArray[np.float32]:
    """Random numbers. Large arrays repeat with a prime period, to save time."""
    size = math.prod(shape) if isinstance(shape, tuple) else shape
    values = np.random.default_rng(seed).uniform(low, high, min(size, 1_000_003))
    return np.resize(values.astype(f32), shape)


def zeros(*shape: int, dtype: Any = f32) -> NDArray[Any]:
    return np.zeros(shape, dtype)
