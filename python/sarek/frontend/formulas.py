"""Functions of `math` and `cmath` that the dialect lacks, written as helpers."""

import math
from typing import Any

import numpy as np

from ..language import bitcast, clz, fma, func, i64, u64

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
def _stirling(z: Any) -> Any:
    """What Stirling's formula leaves of log(gamma(z)), for z of 10 or more."""
    w = 1 / (z * z)
    series = 1 / 1188 + w * (-691 / 360360 + w / 156)
    return (1 / 12 + w * (-1 / 360 + w * (1 / 1260 + w * (-1 / 1680 + w * series)))) / z


@func
def _sin_pi(x: Any) -> Any:
    whole = math.floor(math.fmod(x, 2) + 0.5)
    return math.sin(math.pi * (math.fmod(x, 2) - whole)) * (-1 if whole & 1 else 1)


@func
def _positive_gamma(x: Any) -> Any:
    product = x.dtype(1)
    if x <= 23 and x % 1 == 0:
        for k in range(2, int(x)):
            product *= k
        return product
    if x > 200:
        return math.inf
    while x < 10:
        product *= x
        x += 1
    # In halves, or the power would overflow before the result does.
    half = x ** (x / 2 - 0.25)
    scale = math.sqrt(2 * math.pi) * math.exp(_stirling(x)) * math.exp(-x)
    return math.inf if math.isinf(half) else half * scale * half / product


@func
def gamma(x: Any) -> Any:
    if x > 0:
        return _positive_gamma(x)
    if x % 1 == 0:
        return 1 / x if x == 0 else math.nan
    return math.pi / (_sin_pi(x) * -x) / _positive_gamma(-x)


@func
def lgamma(x: Any) -> Any:
    if math.isinf(x) or (x <= 0 and x % 1 == 0):
        return math.inf
    a = abs(x)
    if a < 1e-20:
        return -math.log(a)
    if a < 10:
        result = math.log(_positive_gamma(a))
    else:
        result = (a - 0.5) * (math.log(a) - 1) + (math.log(2 * math.pi) - 1) / 2
        result += _stirling(a)
    return result if x > 0 else math.log(math.pi / abs(a * _sin_pi(x))) - result


@func
def remainder(x: Any, y: Any) -> Any:
    size = abs(y)
    rest = math.fmod(abs(x), size)
    other = size - rest
    is_odd = math.fmod(abs(x), 2 * size) >= size
    nearest = -other if other < rest or (other == rest and is_odd) else rest
    return math.copysign(1, x) * nearest


@func
def nextafter(x: Any, y: Any, integer: Any) -> Any:
    if not (x < y or x > y):
        return y if x == x else x
    if x == 0:
        return math.copysign(bitcast(integer(1), x.dtype), y)
    return bitcast(bitcast(x, integer) + (1 if (x < y) == (x > 0) else -1), x.dtype)


@func
def isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    allowed = max(rel_tol * max(abs(a), abs(b)), abs_tol)
    return a == b or (math.isfinite(a - b) and abs(a - b) <= allowed)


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
def rect(r: Any, phi: Any) -> Any:
    return complex(r * math.cos(phi), r * math.sin(phi))


@func
def exp(z: Any) -> Any:
    return rect(math.exp(z.real), z.imag)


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
    return x.dtype((x > 0) - (x < 0)) if x == x else x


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
def perm(n: Any, k: Any) -> Any:
    assert n >= 0 and k >= 0, "a count is negative"
    product = 1
    for taken in range(k):
        product *= n - taken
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
        count = count // shared * ((n - taken) // ((taken + 1) // shared))
    return count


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
