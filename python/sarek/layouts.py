"""Which indices and shapes give a view of an array, by NumPy's rules."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np


def check_index(index: Any) -> tuple[Any, ...]:
    """Refuses an index for which NumPy would give a copy, and not a view."""
    checked: list[Any] = []
    for item in index if isinstance(index, tuple) else (index,):
        if item is None or item is ... or isinstance(item, slice):
            checked.append(item)
        elif isinstance(item, int | np.integer) and not isinstance(item, bool):
            checked.append(int(item))
        elif hasattr(type(item), "__sarek_number__"):
            checked.append(operator.index(item))
        else:
            raise IndexError(
                f"a vector takes integers and slices, not {type(item).__name__}; "
                "index its .numpy() instead"
            )
    return tuple(checked)


def read_shape(old: Sequence[int], arguments: tuple[Any, ...]) -> tuple[int, ...]:
    """The shape that `reshape` is asked for, or NumPy's error."""
    if arguments == (-1,):
        return (math.prod(old),)
    return tuple(np.broadcast_to(np.uint8(0), old).reshape(*arguments).shape)


def find_strides(
    shape: Sequence[int], strides: Sequence[int], wanted: Sequence[int]
) -> list[int] | None:
    """The strides that show the same elements in the shape `wanted`, if any do."""
    if 0 in shape:
        return [0] * len(wanted)
    # A run is some axes that step through memory as one axis would.
    runs: list[tuple[int, int]] = []
    for size, stride in zip(shape, strides, strict=True):
        if size == 1:
            continue
        if runs and runs[-1][1] == size * stride:
            size *= runs.pop()[0]
        runs.append((size, stride))
    found, left, step = [], 1, 0
    for size in reversed(wanted):
        if left == 1 and size != 1:
            left, step = runs.pop()
        if left % size:
            return None
        found.append(step)
        left, step = left // size, step * size
    return found[::-1]


def fit_shape(shape: tuple[int, ...], goal: tuple[int, ...]) -> tuple[int, ...] | None:
    """`shape` without the leading ones that a store drops, if it then broadcasts."""
    while len(shape) > len(goal) and shape[0] == 1:
        shape = shape[1:]
    pairs = zip(reversed(shape), reversed(goal), strict=False)
    fits = len(shape) <= len(goal) and all(own in (1, size) for own, size in pairs)
    return shape if fits else None
