"""Functions of the `math` module that the dialect lacks, written as helpers."""

import math
from typing import Any

from ..language import clz, fma, func

#: Past this, x * x + 1 is x * x in every float type.
_LARGE = 2.0**28


@func
def asinh(x: Any) -> Any:
    a = abs(x)
    if a > _LARGE:
        return math.copysign(math.log(a) + math.log(2), x)
    return math.copysign(math.log1p(a + a * a / (1 + math.sqrt(1 + a * a))), x)


@func
def acosh(x: Any) -> Any:
    if x > _LARGE:
        return math.log(x) + math.log(2)
    t = x - 1
    return math.log1p(t + math.sqrt(t * (t + 2))) if t >= 0 else math.nan


@func
def atanh(x: Any) -> Any:
    a = abs(x)
    return math.copysign(0.5 * math.log1p(2 * a / (1 - a)), x)


@func
def erfc(x: Any) -> Any:
    if not x > 0.75:
        return 1 - math.erf(x)
    if x > 28:
        return 0.0
    # Laplace's continued fraction, two steps at a time and from its far end.
    square = x * x
    tail = 0.0
    for n in range(int((40 if x.dtype.itemsize == 4 else 200) / square) + 8, 0, -1):
        tail = n * (n - 0.5) / (square + (2 * n + 0.5) - tail)
    bell = math.exp(-square) * (1 - fma(x, x, -square))
    return bell * (x / math.sqrt(math.pi) / (square + 0.5 - tail))


@func
def gcd(a: Any, b: Any) -> Any:
    return abs(a) if b == 0 else gcd(b, a % b)


@func
def lcm(a: Any, b: Any) -> Any:
    return abs(a // gcd(a, b) * b) if a != 0 else a


@func
def isqrt(n: Any) -> Any:
    assert n >= 0, "isqrt() of a negative number"
    if n < 2:
        return n
    # Newton's steps fall to the root from any start above it.
    root = n.dtype(1) << (8 * n.dtype.itemsize + 1 - clz(n)) // 2
    while (lower := (root + n // root) // 2) < root:
        root = lower
    return root
