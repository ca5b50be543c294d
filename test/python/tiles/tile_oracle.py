"""Runs a generated kernel's source as plain Python, on NumPy and block by block."""

import functools
import itertools
from types import SimpleNamespace

import intervals
import numpy as np
from intervals import FLOATS, INTEGERS, Numbers, constant


def _overlap(array, origin, shape):
    """Where a tile and an array meet: the array's slices, and the tile's."""
    outer, inner = [], []
    for extent, start, size in zip(array.shape, origin, shape, strict=True):
        first = max(start, 0)
        last = max(min(start + size, extent), first)
        outer.append(slice(first, last))
        inner.append(slice(first - start, last - start))
    return tuple(outer), tuple(inner)


def _full(shape, value, type):
    return constant(value, type).move(lambda x: np.full(shape, x))


def _load(array, origin, shape, fill=0):
    tile = _full(shape, fill, array.type)
    outer, inner = _overlap(array, origin, shape)
    tile[inner] = array[outer]
    return tile


def _store(array, origin, tile):
    outer, inner = _overlap(array, origin, tile.shape)
    array[outer] = tile[inner]


def _iota(shape, axis):
    return Numbers("i64", np.indices(shape)[axis])


def _make_names():
    """Stand-ins for all that a generated kernel uses."""
    tile = SimpleNamespace(load=_load, store=_store, full=_full, iota=_iota)
    tile.matmul, tile.reduce = intervals.matmul, intervals.reduce
    sk = SimpleNamespace(**{type: type for type in [*FLOATS, *INTEGERS, "bool"]})
    sk.shared = lambda shape, type: _full(shape, 0, type)
    sk.assume_uniform = lambda value: value
    numpy = SimpleNamespace(where=intervals.where, exp=Numbers.exp)
    numpy.minimum = functools.partial(intervals.extreme, np.minimum)
    numpy.maximum = functools.partial(intervals.extreme, np.maximum)
    # The threads' work is done at once, with an array of indices.
    return {"sk": sk, "tile": tile, "np": numpy, "own": lambda n: [np.arange(n)]}


def predict(source, grid, arguments):
    """Leaves the kernel's results in its arguments, or raises Unpredictable."""
    names = _make_names()
    exec(source, names)
    with np.errstate(over="ignore"):
        for x, y in itertools.product(*map(range, grid)):
            names["sk"].block_id = SimpleNamespace(x=x, y=y)
            names["kernel"](*arguments)
