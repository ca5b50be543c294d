"""Functions of `math` and `cmath` that the dialect lacks, written as helpers."""

import math
from typing import Any

import numpy as np

from ...language import clz, func, i64, mul_hi, u64


@func
def isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    x, y = float(a), float(b)
    allowed = max(rel_tol * max(abs(x), abs(y)), abs_tol)
    return x == y or (math.isfinite(x) and math.isfinite(y) and abs(x - y) <= allowed)


@func
def prod(items: Any, *, start: Any = 1) -> Any:
    for item in items:
        start *= item
    return start


@func
def dist(p: Any, q: Any) -> Any:
    length = 0.0
    for a, b in zip(p, q, strict=True):
        length = math.hypot(length, float(a) - float(b))
    return length


@func
def phase(z: Any) -> Any:
    return math.atan2(z.imag, z.real)


@func
def round_ratio(a: Any, b: Any, mode: str) -> Any:
    whole, rest = divmod(a, b)
    if mode == "rint":
        below, above = abs(rest), abs(b - rest)
        return whole + (
            rest != 0 and (below > above or below == above and whole & 1 == 1)
        )
    return whole + (rest != 0 and (mode == "ceil" or mode == "trunc" and whole < 0))


@func
def sign(x: Any) -> Any:
    return np.where(x == x, x.dtype((x > 0) - (x < 0)), x)


@func
def clip(x: Any, low: Any, high: Any) -> Any:
    return np.minimum(np.maximum(x, low), high)


@func
def pow(base: Any, exponent: Any, modulus: Any) -> Any:
    assert exponent >= 0 and 0 < modulus <= 2**32, "pow() is out of its range"
    m = u64(modulus)
    result, square = 1 % m, u64(base) % m if base >= 0 else u64(i64(base) % i64(m))
    while exponent > 0:
        result = result * square % m if exponent & 1 else result
        square = square * square % m
        exponent >>= 1
    return i64(result)


@func
def _multiply(a: Any, b: Any) -> Any:
    """The product of two counts, which Python's integers would never wrap."""
    x, y = u64(a), u64(b)
    assert mul_hi(x, y) == 0 and i64(x * y) >= 0, "the result does not fit in i64"
    return i64(x * y)


@func
def perm(n: Any, k: Any) -> Any:
    assert n >= 0 and k >= 0, "a count is negative"
    if k > n:
        return 0
    product = 1
    for taken in range(k):
        product = _multiply(product, n - taken)
    return product


@func
def factorial(n: Any) -> Any:
    return perm(n, n)


@func
def comb(n: Any, k: Any) -> Any:
    assert n >= 0 and k >= 0, "a count is negative"
    if k > n:
        return 0
    count = 1
    for taken in range(min(k, n - k)):
        # Dividing first keeps each step within the result's range.
        shared = gcd(count, taken + 1)
        count = _multiply(count // shared, (n - taken) // ((taken + 1) // shared))
    return count


@func
def gcd(a: Any, b: Any) -> Any:
    return abs(a) if b == 0 else gcd(b, a % b)


@func
def lcm(a: Any, b: Any) -> Any:
    return _multiply(abs(a // gcd(a, b)), abs(b)) if a != 0 else a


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
