"""Reduces a dask.array to a record, with one operation within and across chunks.

Give a scheduler's address to use a cluster; without one, workers start here.
"""

import sys
from typing import Any

import dask.array as da
import numpy as np
from distributed import Client

import sarek as sk


@sk.record
class Summary:
    low: sk.i32
    high: sk.i32
    total: sk.i64


@sk.func
def single(x: Any) -> Any:
    return Summary(x, x, x)


@sk.func
def merge(a: Any, b: Any) -> Any:
    return Summary(min(a.low, b.low), max(a.high, b.high), a.total + b.total)


def combine(summaries: Any, **_: Any) -> Any:
    return np.array([sk.reduce(merge, summaries, commutative=True)])


def summarize_chunk(chunk: Any, **_: Any) -> Any:
    return combine(sk.map(single, sk.to_device(chunk)))


def summarize(x: Any) -> Any:
    """An array of one Summary, for an array with one axis."""
    dtype = np.dtype(Summary)
    meta = np.empty(0, dtype)
    return da.reduction(
        x, summarize_chunk, combine, keepdims=True, dtype=dtype, meta=meta
    )


def main() -> None:
    x = da.random.default_rng(0).integers(-1000, 1000, 2**24, np.int32, chunks=2**20)
    with Client(*sys.argv[1:2]):
        (summary,) = sk.decode(summarize(x).compute(), Summary)
        print(f"{summary}; Dask's own sum: {x.sum().compute()}")


if __name__ == "__main__":
    main()
