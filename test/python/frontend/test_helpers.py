"""Helpers: generics, arguments, closures and recursion."""

import functools
import math
from typing import NamedTuple

import numpy as np
import pytest
from support import agrees, define, product, run

import sarek as sk


@sk.func
def gcd(a, b):
    return a if b == 0 else gcd(b, a % b)


@sk.func
def twice(x):
    return x + x


def test_one_helper_serves_several_types(device):
    def use(ints, reals, u, h):
        ints[0], ints[1], ints[2] = (
            twice(u),
            twice(ints[0]),
            gcd(sk.u32(2**32 - 1), 255),
        )
        reals[0], reals[1] = twice(reals[0]), twice(h)

    ints, reals = np.int64([2**40, 0, 0]), np.float64([0.1, 0])
    run(use, ints, reals, np.uint8(200), 0.1)
    assert ints.tolist() == [144, 2**41, 255]
    assert reals.tolist() == [0.2, 0.2]


class Pair(NamedTuple):
    low: int
    high: int = 9


def test_arguments_bind_as_in_python(device):
    def mix(a, /, b=10, *rest, c, d=-1):
        return a + 2 * b + 3 * c + 5 * d + 7 * sum(rest) + len(rest)

    partly = functools.partial(mix, 4, c=1)

    def calls(x):
        pair = Pair(x)
        spread = mix(*pair, *pair, c=pair.high), partly(x)
        return mix(x, c=1), mix(1, c=x, b=2), mix(1, 2, x, 4, d=x, c=0), *spread

    agrees(calls, *product([3, -8]))


def test_a_named_tuple_argument_keeps_its_names(device):
    def use(out, pair):
        out[0], out[1] = pair.low * pair.high, pair[1]

    out = np.zeros(2)
    run(use, out, Pair(0.1))
    assert out.tolist() == [0.1 * 9, 9]


def test_annotations_convert(device):
    @sk.func
    def narrow(x: sk.u8, y: float, n: sk.Const[int]) -> sk.i16:
        return x + int(y / 2) + len(sk.local(n, sk.i32))

    def use(out, x):
        out[0] = narrow(x, x, 3)

    out = np.zeros(1, np.int32)
    run(use, out, 301)
    assert out[0] == 45 + 150 + 3


def test_functions_inside_kernels(device):
    def apply(f, x):
        return f(f(x))

    def nested(a, b):
        def add(x, scale=b):
            return x + a * scale

        def add_twice(x):
            return add(add(x))

        def make(n):
            return lambda x: x * n + b

        alias, triple = add, make(3)
        before = add(1)
        a += 10
        for _ in range(2):
            b += apply(add_twice, 0)
        return (
            before,
            add(1),
            alias(1, 2),
            b,
            apply(triple, a),
            apply(lambda x: x - b, a),
        )

    agrees(nested, *product([1, 2], [0, 5]))


@sk.func
def is_even(n):
    return True if n == 0 else is_odd(n - 1)


@sk.func
def is_odd(n):
    return n != 0 and is_even(n - 1)


@sk.func(max_depth=12)
def fib(n):
    if n > 1:
        return fib(n - 1) + fib(n - 2)
    return n


@sk.func(max_depth=12)
def extremes(n):
    if n == 0:
        return 0, 1
    low, high = extremes(n - 1)
    return low - n, high * 2


def test_recursion(device):
    def recurse(n):
        def count(k, total=0):
            return total if k == 0 else count(k - 1, total + n)

        return gcd(n, 12), is_even(n), fib(n), fib(6), *extremes(n), count(100)

    agrees(recurse, *product(range(10)))


def test_recursion_with_one_return(device):
    @sk.func(max_depth=5)
    def nodes(n):
        total = 1
        if n > 0:
            for child in range(2):
                below = nodes(n - 1)
                total += below + child
        return total

    agrees(lambda n: nodes(n), *product([0, 4]))


def test_recursion_widens_its_parameters(device):
    def add_up(x, i, total):
        return total if i == len(x) else add_up(x, i + 1, total + x[i])

    def fill(x, i):
        if i < len(x):
            x[i] = i
            fill(x, i + 1)

    def use(out, x):
        out[0] = add_up(x, 0, 0)
        fill(x, 0)

    out, x = np.zeros(1), np.array([0.1, 0.2, 1e-12])
    run(use, out, x)
    assert (out[0], x.tolist()) == (0.1 + 0.2 + 1e-12, [0, 1, 2])


def test_recursion_on_views_and_through_barriers(device):
    @sk.func(max_depth=3)
    def total(a):
        half = len(a) // 2
        return total(a[:half]) + total(a[half:]) if half else a[0]

    def fold(part, stride):
        sk.barrier()
        if stride == 0:
            return part[0]
        if sk.thread_id.x < stride:
            part[sk.thread_id.x] += part[sk.thread_id.x + stride]
        return fold(part, stride // 2)

    def use(out, x):
        part, t = sk.shared(4, x.dtype), sk.thread_id.x
        part[t] = total(x) + t
        out[t] = fold(part, 2)

    out = np.zeros(4, np.int32)
    run(use, out, np.int32([1, 2, 4, 8]), threads=4)
    assert out.tolist() == [66] * 4


def test_max_depth_counts_every_frame(device):
    @sk.func(max_depth=3)
    def depth(n):
        return 0 if n == 0 else 1 + depth(n - 1)

    @sk.kernel
    def use(out, n: sk.Const[int]):
        out[0] = depth(n)

    out = np.zeros(1, np.int32)
    use[1, 1](out, 2)
    assert out[0] == 2
    with pytest.raises(sk.KernelError, match="max_depth of 3"):
        use[1, 1](out, 3)


def test_recursion_on_constants_unfolds(device):
    def power(x, n: sk.Const[int]):
        return 1 if n == 0 else x * power(x, n - 1)

    agrees(lambda x: power(x, 5), *product([2, -3]))


def test_functions_and_types_as_arguments(device):
    @sk.kernel
    def apply(out, f, dtype, mode: sk.Const[str] = "up"):
        out[0] = dtype(f(out[0])) + (1 if mode == "up" else -1)

    out = np.float32([6.25])
    apply[1, 1](out, math.sqrt, sk.i32)
    apply[1, 1](out, twice, np.float32)
    apply[1, 1](out, lambda x: x / 4, sk.f32, "down")
    assert out[0] == 0.75


def test_own_intrinsic(device):
    @sk.func(intrinsic="uniform", native={"cuda": "sad.s32 $0, $1, $2, $3;"})
    def distance(a: sk.i32, b: sk.i32, c: sk.i32) -> sk.i32:
        return abs(a - b) + c

    agrees(lambda a, b: distance(a, b, 5), *product([-3, 8], [2]))


def test_postponed_and_quoted_annotations(cpu):
    make = define("""
    from __future__ import annotations

    def make(T):
        @sk.record
        class Box:
            value: T

        @sk.func
        def wrap(x: T) -> "Box":
            return Box(x)

        @sk.kernel
        def store(out: sk.Array[sk.i64, 1], x: Later, n: sk.Const[int]):
            y: T = x + n
            out[0] = wrap(y).value

        return store

    early = make(sk.u8)
    Later = sk.i16
    """)
    out = np.zeros(1, np.int64)
    make["early"][1, 1](out, 300, 1)
    assert out[0] == 45
    with pytest.raises(sk.LaunchError, match=r"'out' .* must be Array\[i64, 1\]"):
        make["early"][1, 1](np.zeros(1), 300, 1)
    with pytest.raises(sk.LaunchError, match="'x' .* must be i16, not float"):
        make["early"][1, 1](out, 1.5, 1)


def test_lambdas_on_one_line_are_told_apart(cpu):
    first, second, make = (
        (lambda x: x + 1),
        (lambda x: x * 5),
        (lambda n: lambda x: x - n),
    )
    third = make(2)
    agrees(lambda x: (first(x), second(x), third(x), make(x)(1)), *product([3]))


def test_names_stay_text(device):
    scope = define('''
    def größe(返す, table):
        """A docstring with \\\\ and "quotes"."""
        assert 返す >= 0, 'a "quoted" \\\\ message\\n'
        return 返す + table

    def table(loc, index):
        return größe(loc, (1, 2)[index & 1])
    ''')
    agrees(scope["table"], *product([1], [0, 1]))
