"""Each misuse of a tile is an error at its place, which says what can work."""

import numpy as np
import pytest
from support import assert_points_at, define, run

import sarek as sk

KERNEL = """
TABLE = np.zeros((4, 4), np.float32)

@sk.record
class Point:
    x: sk.f32

def kernel(x, v, n):
    t = sk.tile.load(x, (0, 0), (4, 8))
    {}
"""
#: A statement, the text under the caret, a part of the message, and one of its note.
CASES = [
    (
        "u = t + t.T",
        "t + t.T",
        "shapes (4, 8) and (8, 4) do not match",
        "one of them 1",
    ),
    ("u = t @ t", "t @ t", "(4, 8) and (4, 8) have no product", "(M, K) and (K, N)"),
    ("u = t @ 2", "t @ 2", "must be a tile, not int", "sk.tile.load"),
    ("u = t @ sk.f16(t).T", "t @", "of f32 and a tile of f16", ".astype"),
    ("u = sk.i32(t) @ sk.i32(t).T", "sk.i32(t) @", "no product", "each i8 or u8"),
    ("sk.tile.matmul(t, t.T, t)", "sk.tile", "its total has (4, 8)", ""),
    ("sk.tile.matmul(t, t.T, sk.f64(1))", "sk.tile", "is summed in f32", "full"),
    ("sk.tile.full((1024, 512), 0, sk.f32)", "sk.tile", "1 to 262144", "smaller"),
    ("sk.tile.full((0, 4), 0, sk.f32)", "sk.tile", "cannot have the shape (0, 4)", ""),
    ("sk.tile.iota((0, 4), 0)", "sk.tile", "cannot have the shape (0, 4)", ""),
    ("sk.tile.iota((999, 1), 0) + sk.tile.iota((1, 999), 1)", "sk.", "262144", ""),
    ("sk.tile.full((n, 4), 0, sk.f32)", "sk.tile", "at compile time", "sk.Const[int]"),
    ("sk.tile.full(4, 0, sk.f32)", "sk.tile", "a tuple of two integers", "(1, n)"),
    ("sk.tile.full((4, 4), 0, Point)", "sk.tile", "bools, integers or floats", ""),
    ("u = t * 1j", "t * 1j", "bools, integers or floats, not c64", ""),
    ("sk.tile.load(v, (0, 0), (4, 4))", "sk.tile", "arrays of rank 2", "x[None, :]"),
    ("sk.tile.load(x[None], (0, 0), (4, 4))", "sk.tile", "arrays of rank 2", "x[b]"),
    ("sk.tile.load(x, 0, (4, 4))", "sk.tile", "the origin of a tile is a tuple", ""),
    ("sk.tile.load(x, (0, 0.5), (4, 4))", "sk.tile", "must be an integer", ""),
    ("sk.tile.load(x, (0, 0))", "sk.tile", "missing a required argument", ""),
    ("sk.tile.store(sk.local((4, 8), sk.f32), (0, 0), t)", "sk.", "local", "shared"),
    ("sk.tile.store(TABLE, (0, 0), t)", "sk.tile", "cannot be written", ""),
    ("sk.tile.store(x, (0, 0), 1.0)", "sk.tile", "must be a tile", "sk.tile.full"),
    ("sk.tile.store(sk.shared((4, 8), sk.i8), (0, 0), t)", "sk.", "without a cast", ""),
    ("sk.tile.reduce(t, 'add', 2)", "sk.tile", "0, 1, -1 and -2", ""),
    ("sk.tile.reduce(t, 'mean', 0)", "sk.tile", 'op must be "add"', ""),
    ("sk.tile.reduce(t, 'xor', 0)", "sk.tile", "apply to a tile of 4 x 8 f32", ""),
    ("if t > 0: pass", "t > 0", "neither true nor false", "np.where"),
    ("u = 0 < t < 1", "0 < t", "neither true nor false", "&, | and ~"),
    ("u = t[0, 0]", "t[0, 0]", "cannot be indexed", "sk.tile.store"),
    ("sk.tile.reduce(t, 'add', 1)[:, None]", "sk.", "be indexed", "keeps its axis"),
    ("sk.tile.dot(t, t)", "sk.tile", "no attribute 'dot'", "matmul"),
    ("t[0, 0] = 1", "t[0, 0]", "cannot be indexed", "sk.tile.store"),
    ("x[0, 0] = t", "x[0, 0]", "not a tile of 4 x 8 f32", "sk.tile.store"),
    ("x[:4, :8] = t", "x[:4", "cannot be assigned at once", "sk.tile.store"),
    ("p = Point(t)", "Point(t)", "field 'x' of Point", "sk.tile.store"),
    ("return t", "return", "a kernel cannot return a value", "array"),
    ("print(t)", "print", "cannot show a tile of 4 x 8", "sk.tile.store"),
    ("u = t.sum(0)", "t.sum", "has no attribute 'sum'", "sk.tile.reduce"),
    ("u = max(t)", "max(t)", "expected a tuple", "sk.tile.reduce"),
    ("u = np.sum(t)", "np.sum", "cannot be called", "sk.tile's functions"),
    ("u = math.gcd(int(t), 2)", "math.gcd", "does not take tiles", "np.where"),
    ("u = t * 2 + x", "t * 2", "apply to a tile of 4 x 8 f32 and Array[f32, 2]", ""),
    ("u = sk.shuffle(t, 0)", "sk.shuffle", "that a thread can hold", ""),
    ("u = t if n else t.T", "t if", "on one path and a tile of 8 x 4 f32", ""),
    ("u = t if n else 0", "t if", "a tile of 4 x 8 f32 on one path and int", ""),
    ("for _ in range(n): t = (t).T", "t).T", "changes its type from trip to trip", ""),
]


def refuse(statement):
    kernel = define(KERNEL.format(statement))["kernel"]
    with pytest.raises(sk.CompileError) as raised:
        run(kernel, np.zeros((4, 8), np.float32), np.zeros(8), 1, threads=32)
    return raised.value


@pytest.mark.parametrize("statement, text, message, note", CASES)
def test_misuse(cpu, statement, text, message, note):
    error = refuse(statement)
    assert_points_at(error, text, message)
    assert note in "".join(str(error).splitlines()[3:])


@pytest.mark.parametrize(
    "statement, text",
    [
        ("if sk.thread_id.x: sk.tile.store(x, (0, 0), t)", "sk.tile.store"),
        ("sk.tile.store(x, (sk.thread_id.x, 0), t)", "sk.tile.store"),
        ("sk.tile.store(x, (0, 0), t + sk.thread_id.x)", "t + sk"),
    ],
)
def test_threads_must_agree(cpu, statement, text):
    assert_points_at(refuse(statement), text, "thread")


def test_outside_a_kernel():
    with pytest.raises(sk.Error, match="sk.tile.full has a meaning only inside"):
        sk.tile.full((4, 4), 0, sk.f32)
