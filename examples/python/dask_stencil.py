"""Diffuses heat over a dask.array. Each worker runs the kernel on its own device.

Give a scheduler's address to use a cluster; without one, workers start here.
"""

import sys
from typing import Any

import dask.array as da
import numpy as np
from distributed import Client

import sarek as sk

#: The steps between two exchanges of borders, which are as wide as that.
STEPS = 4


@sk.func
def at(field: Any, row: int, column: int) -> Any:
    """The nearest cell inside the field."""
    rows, columns = field.shape
    return field[min(max(row, 0), rows - 1), min(max(column, 0), columns - 1)]


@sk.kernel
def diffuse(new: Any, old: Any) -> None:
    j, i = sk.global_id.x, sk.global_id.y
    if i < old.shape[0] and j < old.shape[1]:
        vertical = at(old, i - 1, j) + at(old, i + 1, j)
        horizontal = at(old, i, j - 1) + at(old, i, j + 1)
        new[i, j] = 0.2 * (old[i, j] + vertical + horizontal)


def advance(chunk: Any) -> Any:
    """The chunk stays on the device for all its steps."""
    old, new = sk.to_device(chunk), sk.empty(chunk.shape, chunk.dtype)
    for _ in range(STEPS):
        diffuse.over(chunk.shape[::-1])(new, old)
        old, new = new, old
    return old.numpy()


def simulate(field: Any, rounds: int) -> Any:
    for _ in range(rounds):
        field = field.map_overlap(advance, STEPS, "none", meta=field._meta)
    return field


def main() -> None:
    start = np.random.default_rng(0).random((1024, 1024), np.float32)
    with Client(*sys.argv[1:2]):
        result = simulate(da.from_array(start, chunks=256), rounds=2).compute()
    same = np.array_equal(result, advance(advance(start)))
    print(f"spread {start.std():.4f} -> {result.std():.4f}; as one process: {same}")


if __name__ == "__main__":
    main()
