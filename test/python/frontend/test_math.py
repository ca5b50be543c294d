"""The `math` and `cmath` modules on edge values, against Python's own."""

import cmath
import itertools
import math

import numpy as np
import pytest
from support import agrees, define, evaluate, product

import sarek as sk

NAN, INF = math.nan, math.inf
SIZES = [0.0, 1e-300, 1e-9, 0.5, 1.0, 1 + 2**-30, 2.0, 2.5, 10.0, 709.9, 1.7e308, INF]
EDGES = [*SIZES, *(-size for size in SIZES), NAN]

UNARY = """sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 expm1
    log log2 log10 log1p sqrt cbrt erf erfc gamma fabs degrees radians hypot"""
BINARY = "atan2 copysign fmod remainder nextafter hypot pow log isclose"


def compare(calls, *axes, dtype="f8"):
    """Each call is an expression in x, or in x and y, whose values `axes` gives."""
    rows = list(itertools.product(*axes))
    lines = "".join(f"\n    out[{k}, i] = {call}" for k, call in enumerate(calls))
    source = f"""import cmath
def each(out, xs, ys):
    i = sk.global_id.x
    x, y = xs[i], ys[i]{lines}
"""
    xs, ys = (np.array([row[axis] for row in rows]) for axis in (0, -1))
    out = np.zeros((len(calls), len(rows)), dtype)
    sk.kernel(define(source)["each"])[len(rows), 1](out, xs, ys)
    for call, results in zip(calls, out, strict=True):
        for row, result in zip(rows, results, strict=True):
            names = {"math": math, "cmath": cmath, "x": row[0], "y": row[-1]}
            try:
                expected = eval(call, names)
            except (ArithmeticError, ValueError):
                continue
            assert is_near(result, expected), f"{call} of {row} is {result}"


def is_near(found, wanted):
    """A device may flush denormals, and beside a NaN a zero may have any sign."""
    for a, b in (found.real, wanted.real), (found.imag, wanted.imag):
        if math.isnan(a) or math.isnan(b):
            if math.isnan(a) != math.isnan(b):
                return False
        elif not 0 < abs(b) < 2**-1022:
            has_sign = cmath.isnan(wanted) or np.signbit(a) == np.signbit(b)
            if not (has_sign and math.isclose(a, b, rel_tol=1e-15)):
                return False
    return True


def test_functions_of_one_float(cpu):
    calls = [f"math.{name}(x)" for name in UNARY.split()]
    calls += [f"math.{name}(x)[{k}]" for name in ("frexp", "modf") for k in (0, 1)]
    compare(calls, EDGES)


def test_lgamma_keeps_its_digits_near_its_roots(device):
    """Python's own loses them, so the reference is Taylor's series."""
    steps = np.array([2**-30, -(2**-30), 2**-51])
    squares = math.pi**2 / 12 * steps**2
    near_one = -np.euler_gamma * steps + squares
    near_two = (1 - np.euler_gamma) * steps + squares - steps**2 / 2
    out = sk.map(lambda x: math.lgamma(x), np.concatenate([1 + steps, 2 + steps]))
    np.testing.assert_allclose(out, [*near_one, *near_two], rtol=1e-15)


def test_functions_of_two_floats(cpu):
    calls = [f"math.{name}(x, y)" for name in BINARY.split()]
    calls += ["math.hypot(x, y, x)", "math.dist((x, 1), (y, 2))"]
    calls += ["math.isclose(x, y, rel_tol=2.0)", "math.isclose(x, y, abs_tol=0.5)"]
    compare(calls, EDGES, EDGES)


def test_ldexp(device):
    exponents = [0, 1, -1, 1023, -1074, 2000, -2000, 2**40, -(2**40)]
    compare(["math.ldexp(x, y)"], EDGES, exponents)


def test_complex_functions(device):
    calls = ["cmath.exp(complex(x, y))", "cmath.rect(x, y)", "cmath.exp(x)"]
    calls += ["cmath.phase(complex(x, y))", "abs(complex(x, y))"]
    compare(calls, EDGES, EDGES, dtype="c16")


def test_complex_exp_of_f32_overflows_only_with_its_parts(device):
    z = np.complex64([88.9 + 0.8j, 200, -INF + 1j, 1 + 2j])
    out = sk.map(lambda z: np.complex64(cmath.exp(z)), z)
    with np.errstate(over="ignore"):
        np.testing.assert_allclose(out, np.exp(z), rtol=5e-7)


@pytest.mark.parametrize("dtype", ["c8", "c16"])
def test_complex_division_has_numpys_range(cpu, dtype):
    limits = np.finfo(dtype)
    sizes = [0, limits.smallest_subnormal, limits.tiny, 1, -3, limits.max / 2, INF]
    numbers = [complex(*parts) for parts in itertools.product(sizes, sizes)]
    a, b = product(numbers, numbers, dtype=dtype)
    out = sk.map(lambda a, b: a / b, a, b)
    with np.errstate(all="ignore"):
        expected = a / b
    # NumPy multiplies by a reciprocal, which overflows for the smallest divisors.
    known = np.isfinite(expected) | (b == 0)
    tolerance = {"rtol": 4 * limits.eps, "atol": 4 * limits.smallest_subnormal}
    for part in np.real, np.imag:
        np.testing.assert_allclose(part(out[known]), part(expected[known]), **tolerance)


def test_twiddle_factors_need_no_f64():
    @sk.kernel
    def twiddle(out):
        k = sk.global_id.x
        out[k] = cmath.exp(-2j * math.pi / len(out) * k) + cmath.rect(2, 0.1 * k)

    assert "double" not in twiddle.show("opencl", np.zeros(8, np.complex64))


def test_whole_results_are_exact(device):
    """Programs count digits and bits by truncating these."""

    def whole(n):
        logs = math.log10(10.0**n), math.log2(2.0**n)
        return *logs, math.pow(10, n), math.gamma(n + 1), math.hypot(3 * n, 4 * n)

    agrees(whole, np.arange(23.0), dtype="f8")


def test_logarithms_of_powers_of_the_base_are_whole(device):
    exponents = np.arange(64.0)
    logs = sk.map(lambda x: math.log(x, 2), 2**exponents)
    np.testing.assert_array_equal(logs, exponents)
    logs = sk.map(lambda x, base: math.log(x, base), 8**exponents, 8)
    np.testing.assert_array_equal(logs, exponents)
    logs = sk.map(lambda x: math.log(x, 10), np.array([10.0**n for n in range(23)]))
    np.testing.assert_array_equal(logs, exponents[:23])


@pytest.mark.parametrize("dtype", ["u1", "i1", "u4", "i8"])
def test_integers_do_not_wrap(device, dtype):
    def measure(a, b):
        near = math.isclose(a, b, abs_tol=2), math.isclose(a, b, rel_tol=0.5)
        return *near, math.dist((a,), (b,)), math.hypot(a), math.fabs(a)

    limits = np.iinfo(dtype)
    values = [limits.min, 1, 2, 100, limits.max]
    agrees(measure, *product(values, values, dtype=dtype), dtype="f8")


@pytest.mark.parametrize(
    "function, fitting, excessive",
    [
        (lambda n, _: math.factorial(n), (20, 0), (21, 0)),
        (lambda n, k: math.perm(n, k), (30, 31), (30, 15)),
        (lambda n, k: math.comb(n, k), (66, 33), (67, 33)),
        (lambda a, b: math.lcm(a, b), (-(2**31), 2**32 - 1), (2**32, 2**31 + 1)),
    ],
)
def test_counts_that_outgrow_i64_are_faults(cpu, function, fitting, excessive):
    agrees(function, *np.int64([fitting]).T)
    with pytest.raises(sk.KernelError, match="does not fit in i64"):
        evaluate(function, *np.int64([excessive]).T)
        sk.synchronize()
