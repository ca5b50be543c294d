"""`sk.tile`: matrices of a constant shape that a whole block holds.

Every thread of the block must reach these functions with the same arguments.
Operators, casts, math functions and `np.where` work on tiles element by element.
"""

from typing import Any

from .language import _outside

__all__ = ["full", "iota", "load", "matmul", "reduce", "store"]


def load(array: Any, origin: Any, shape: Any, fill: Any = 0) -> Any:
    """The tile of a 2-D array that starts at `origin`, with `fill` past the edges.

    A negative origin lies before the array, and does not count from its end.
    """
    raise _outside("tile.load")


def store(array: Any, origin: Any, t: Any) -> None:
    """Writes the elements of a tile that lie inside a 2-D array, in its type."""
    raise _outside("tile.store")


def full(shape: Any, value: Any, dtype: Any) -> Any:
    """A tile whose elements are all one number."""
    raise _outside("tile.full")


def iota(shape: Any, axis: int, dtype: Any = None) -> Any:
    """Each element's index on an axis. Without a `dtype` it is an int, as an id is."""
    raise _outside("tile.iota")


def matmul(a: Any, b: Any, total: Any = None) -> Any:
    """`total + a @ b`, summed in f32 for floats of up to 32 bits, else f64 or i32."""
    raise _outside("tile.matmul")


def reduce(t: Any, op: Any, axis: int) -> Any:
    """Combines along an axis, which keeps the size 1. `op` is as in `block_reduce`."""
    raise _outside("tile.reduce")
