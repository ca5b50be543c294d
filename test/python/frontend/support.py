"""What the tests of the language share."""

import inspect
import itertools
import linecache
import math
import re
import textwrap

import numpy as np

import sarek as sk

_files = itertools.count()


def define(source, scope=None, **names):
    """Runs source as a notebook runs a cell, and returns its names."""
    file, text = f"<cell-{next(_files)}>", textwrap.dedent(source)
    linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
    scope = scope or {"__name__": "__main__", "math": math, "np": np, "sk": sk, **names}
    exec(compile(text, file, "exec"), scope)
    return scope


def run(function, *arguments, threads=1, **options):
    """Launches a plain function as a kernel of one block."""
    sk.kernel(function, **options)[1, threads](*arguments)


def evaluate(function, *columns, dtype=np.int64):
    """Each thread calls the function on its row. Gives a row of results for each."""
    width = len(inspect.signature(function).parameters)
    rows = np.rec.fromarrays(columns[:width], aligned=True).view(np.ndarray)
    count = len(as_tuple(function(*rows[0].item())))

    @sk.kernel
    def each(out, rows):
        i = sk.global_id.x
        results = function(*rows[i])
        if isinstance(results, tuple):
            for j, result in enumerate(results):
                out[i, j] = result
        else:
            out[i, 0] = results

    out = np.zeros((len(rows), count), dtype)
    each[len(rows), 1](out, rows)
    return out, rows


def as_tuple(value):
    return value if isinstance(value, tuple) else (value,)


def agrees(function, *columns, dtype=np.int64):
    """The kernel gives what Python gives on Python's own numbers."""
    out, rows = evaluate(function, *columns, dtype=dtype)
    expected = np.array([as_tuple(function(*row.item())) for row in rows], dtype)
    np.testing.assert_array_equal(out, expected)
    if out.dtype.kind == "f":
        is_number = ~np.isnan(expected)
        assert (np.signbit(out) == np.signbit(expected))[is_number].all()


def product(*axes, dtype=np.int32):
    """Columns that hold every combination. `dtype` is one type, or one a column."""
    dtypes = dtype if isinstance(dtype, tuple) else (dtype,) * len(axes)
    columns = zip(*itertools.product(*axes), strict=True)
    return [np.array(c, t) for c, t in zip(columns, dtypes, strict=True)]


def assert_points_at(error, text, message=""):
    """The first line has the message, and its caret stands under `text`."""
    first, line, caret = str(error).splitlines()[:3]
    assert re.match(r".+:\d+:\d+: error: ", first), first
    assert message in first, first
    assert line[caret.index("^") :].startswith(text), str(error)
