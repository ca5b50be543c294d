"""Errors name the user's line, with a caret, and show nothing of the compiler."""

import sys
import textwrap
import traceback

import numpy as np
import pytest
from support import assert_points_at, define, run

import sarek as sk

PRELUDE = """
TABLE = np.arange(3)

@sk.record
class P:
    x: sk.f32

    def grow(self):
        self.x += 1

@sk.variant
class V:
    a: sk.i32
    b: None

@sk.kernel
def other(x):
    pass

def maybe(n):
    if n:
        return 1

def forever(n):
    return 1 + forever(n)

def deep(n):
    return 0 if n == 0 else 1 + deep(n - 1)

def scratch():
    return sk.local(2, sk.i32)[1:]

def unfold(n: sk.Const[int]):
    return unfold(n + 1)
"""

#: A kernel's body, the text under the caret, and a part of the message.
CASES = [
    ("try:\n    pass\nfinally:\n    pass", "try", "'try' is not supported"),
    ("y = [1, 2]", "[1", "a list is not supported"),
    ("y = sum(v for v in x)", "(v for", "a generator expression"),
    ("y = {1: 2}", "{", "a dict is not"),
    ("raise ValueError", "raise", "'raise'"),
    ("import os", "import", "'import'"),
    ("return\nyield", "yield", "'yield'"),
    ("global TABLE", "global", "'global'"),
    ("del n", "del", "'del'"),
    ("with open('f'):\n    pass", "open", "'open' cannot be called"),
    ("x[0] = np.sum(x)", "np.sum", "'numpy.sum' cannot be called"),
    ("other(x)", "other", "'other' cannot be called"),
    ("other[1, n](x)", "other", "cannot launch a kernel"),
    ("sk.reduce('add', x)", "sk.reduce", "'reduce' cannot be called"),
    ("x[sk.global_id] = 0", "x[", "without its .x"),
    ("y = round(n / 3, 2)", "round", "number of digits"),
    ("sk.barrier", "sk.barrier", "does not call it"),
    ("x[0] = 'é' + missing", "missing", "name 'missing' is not defined"),
    ("if n:\n    y = 1\nx[0] = y", "y", "'y' may be unassigned"),
    ("for i in range(n):\n    pass\nx[0] = i + 1", "i + 1", "'i' may be unassigned"),
    ("y += 1", "y", "'y' may be unassigned"),
    ("y = None\nif n:\n    y = 1\nx[0] = y", "y", "on one path"),
    (
        "y = None\nfor i in range(n):\n    x[0] = y is None\n    y = 1",
        "y is",
        "trip to trip",
    ),
    ("f = abs if n else math.sin", "abs if", "chosen at run time"),
    ("y = x\nif n: y = 1\nprint(y)", "y)", "on one path and int on another"),
    ("x[-(2**63)] = 0", "x[-", "is outside any array"),
    ("x[0] = sk.local(4, sk.i32)[4]", "sk.local", "outside an axis of size 4"),
    ("x[n / 2] = 0", "x[n", "must be an integer, not float"),
    ("x[0, 0] = 0", "x[0, 0]", "rank 1 cannot take 2 indices"),
    ("x[1:] = 0", "x[1:]", "a slice cannot be assigned"),
    ("x += 1", "x", "a whole array"),
    ("x[0] = n / 2", "x[0]", "without a cast"),
    ("x[0] = u + n", "u + n", "mixing u32 and i64 needs a cast"),
    ("k = 0\nwhile k < n:\n    k -= 1\nx[0] = u // k", "u // k", "needs a cast"),
    ("x[0] = 2**31", "x[0]", "2147483648 does not fit in i32"),
    ("x[0] = u + -1", "u + -1", "-1 does not fit in u32"),
    ("y = sk.f32(n) * 1e39", "sk.f32", "does not fit in f32"),
    ("x[0] = 1 // 0", "1 //", "by zero"),
    ("x[0] = ~(n > 0)", "~", "'~' does not apply to bool"),
    ("x[0] = n & 1.5", "n &", "'&' does not apply"),
    ("if x:\n    pass", "x:", "neither true nor false"),
    ("for i in range(0, n, 0):\n    pass", "range", "cannot be zero"),
    ("for i in range(1.5):\n    pass", "range", "takes integers"),
    ("for i in n:\n    pass", "n:", "cannot go through i64"),
    ("a, b = 1, 2, 3", "a, b", "3 values cannot be unpacked into 2"),
    ("t = 1, 2\nt[0] = 3", "t[0]", "can be assigned"),
    ("return n", "return", "cannot return a value"),
    ("x[0] = maybe(n)", "def maybe", "may reach its end"),
    ("y = 1\ny = 2\nx[0] = maybe(n)", "def maybe", "may reach its end"),
    ("x[0] = maybe(n, 1)", "maybe", "too many positional"),
    ("x[0] = forever(n)", "return 1 +", "never returns"),
    ("x[0] = deep(n)", "deep(n - 1)", "not a tail call"),
    ("unfold(0)", "unfold(n + 1)", "nested more than"),
    ("scratch()", "return sk.local", "ends with the function"),
    ("a = x\nwhile n:\n    b = a\n    a = sk.local(2, sk.i32)", "while", "to the next"),
    ("TABLE[0] = 1", "TABLE", "cannot be written"),
    ("x[0] = P(1).y", "P(1).y", "P has no attribute 'y'"),
    ("P(1).grow()", "self.x", "only a copy"),
    ("p = P()", "P()", "needs a value for its field 'x'"),
    ("match V.b():\n    case V.b:\n        pass", "V.b:", "with parentheses"),
    ("match V.b():\n    case P(y):\n        pass", "P(y)", "not a case of V"),
    ("x[0] = sk.thread_id.w", "sk.thread_id", "no 'w'"),
    ("y = sk.local(n, sk.f32)", "sk.local", "known at compile time"),
    ("y = sk.shared(x[0], sk.f32)\ny[0] = 1", "sk.shared", "size"),
    ("y = sk.shared(sk.thread_id.x, sk.f32)\ny[0] = 1", "sk.shared", "size"),
    ("y = sk.shared(4, 'text')", "sk.shared", "not understood"),
    ("sk.atomic_add(x[0], 0, 1)", "sk.atomic", "works on an array"),
    ("sk.atomic_or(sk.local(1, sk.f32), 0, 1)", "sk.atomic", "needs integers"),
    ("x[0] = sk.block_reduce(n, 'mean')", "sk.block", "op must be"),
    ("x[0] = sk.bitcast(u, sk.f64)", "sk.bitcast", "one width"),
    ("print(x)", "print", "cannot show"),
    ("with sk.superstep():\n    return", "return", "cannot leave a superstep"),
    ("while n:\n    with sk.superstep():\n        break", "break", "cannot leave"),
    ("if sk.thread_id.x:\n    sk.barrier()", "sk.barrier", "every thread"),
]


@pytest.mark.parametrize("body, text, message", CASES)
def test_refused(cpu, body, text, message):
    source = f"{PRELUDE}\n@sk.kernel\ndef k(x, n, u):\n{textwrap.indent(body, '    ')}"
    with pytest.raises(sk.CompileError) as caught:
        define(source)["k"][1, 2](np.zeros(4, np.int32), 3, np.uint32(1))
    assert_points_at(caught.value, text, message)
    assert "%" not in str(caught.value)
    assert len(traceback.extract_tb(caught.tb)) <= 5
    assert caught.value.__cause__ is None


def test_an_error_in_a_helper_names_its_callers(cpu):
    def inner(v):
        return v.missing

    def outer(x):
        x[0] = 1 + inner(x[0])

    with pytest.raises(sk.CompileError) as caught:
        run(outer, np.zeros(1))
    line = inner.__code__.co_firstlineno
    assert str(caught.value).splitlines() == [
        f"{__file__}:{line + 1}:16: error: f64 has no attribute 'missing'",
        "    return v.missing",
        "           ^",
        f"{__file__}:{line + 4}:20: note: called from here",
        "    x[0] = 1 + inner(x[0])",
        "               ^",
    ]


def test_convergence_errors_trace_their_cause(device):
    def guarded(x):
        i = sk.global_id.x
        if i >= len(x):
            return
        sk.barrier()

    with pytest.raises(sk.CompileError) as caught:
        run(guarded, np.zeros(1))
    assert_points_at(caught.value, "sk.barrier()", "every thread")
    assert "global_id.x" in str(caught.value)
    assert "    i = sk.global_id.x\n        ^" in str(caught.value)


def test_a_varying_continue_keeps_the_loop_uniform(device):
    def rounds(x, n):
        t = sk.thread_id.x
        for k in range(0, n, 2):
            sk.barrier()
            if t == k:
                continue
            x[t] += 1

    x = np.zeros(4, np.int32)
    run(rounds, x, 5, threads=4)
    assert x.tolist() == [2, 3, 2, 3]


@sk.kernel
def faulty(x, which, zero):
    assert which != 0, "the first"
    assert which != 1
    if which == 2:
        x[1] = x[len(x)]
    if which == 3:
        x[0] = 5 % zero
    for i in range(0, 3, zero):
        x[i] = 0


@pytest.mark.parametrize(
    "which, text, message",
    [
        (0, "assert", "assertion failed: the first"),
        (1, "assert", "assertion failed: which != 1"),
        (2, "x[len(x)]", "index 4 is outside"),
        (3, "5 % zero", "division by zero"),
        (4, "range(", "step of a range is zero"),
    ],
)
def test_faults_point_at_their_line(device, which, text, message):
    with pytest.raises(sk.KernelError) as caught:
        faulty[1, 1](np.zeros(4, np.int32), which, 0)
    assert_points_at(caught.value, text, message)


def test_missing_source_says_what_to_do(cpu):
    scope = {}
    exec("def lost(x):\n    x[0] = 1", scope)
    with pytest.raises(
        sk.CompileError, match="'lost' cannot be found; define it in a file"
    ):
        run(scope["lost"], np.zeros(1))


def test_long_and_deep_code(cpu):
    terms = " + ".join(f"n * {k}" for k in range(400))
    cases = "".join(f"    elif n == {k}:\n        y = {k * k}\n" for k in range(60))
    source = (
        f"def k(x, n):\n    if n < 0:\n        y = 0\n{cases}    else:\n        y = 1\n"
    )
    x = np.zeros(2, np.int32)
    run(define(f"{source}    x[0], x[1] = y, {terms}")["k"], x, 59)
    assert x.tolist() == [59 * 59, 59 * sum(range(400))]
    with pytest.raises(sk.CompileError, match="nested too deeply"):
        run(define(f"def k(x):\n    x[0] = {'-' * 2000}x[0]")["k"], x)


def test_a_chain_of_branches_has_a_limit_of_its_own(cpu):
    def chain(arms):
        cases = "".join(f"    elif n == {k}: x[0] = {k}\n" for k in range(1, arms))
        return define(f"def k(x, n):\n    if n == 0: x[0] = 0\n{cases}")["k"]

    def from_below(frames, *arguments):
        return from_below(frames - 1, *arguments) if frames else run(*arguments)

    x, limit = np.zeros(1, np.int32), sys.getrecursionlimit()
    from_below(600, chain(235), x, 234)
    assert x[0] == 234 and sys.getrecursionlimit() == limit
    with pytest.raises(sk.CompileError, match=r":2[34]\d:\d+: .* more than 240 deep"):
        run(chain(300), x, 0)


def test_the_limits_of_the_compiler_show_the_line(cpu):
    x = np.zeros(1, np.int32)
    exits = "".join(f"    if x[0] == {k}: return\n" for k in range(1100))
    with pytest.raises(sk.CompileError, match=r":102\d:\d+: .* more than 1024 deep"):
        run(define(f"def k(x):\n{exits}")["k"], x)

    unrolled = "def k(x):\n    for i in sk.unroll(range(1025)): x[0] += i\n"
    with pytest.raises(sk.CompileError, match=r":2:\d+: .* up to 1024"):
        run(define(unrolled)["k"], x)

    large = np.zeros(1, [("v", "i4", 16385)])
    with pytest.raises(sk.CompileError, match=r":2:12: .* 65540 bytes.* 65536"):
        run(define("def k(x, large):\n    x[0] = large[0].v[0]\n")["k"], x, large)
