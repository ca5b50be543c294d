"""Operators, promotion and casts, against Python and NumPy."""

import cmath
import itertools
import math

import numpy as np
import pytest
from support import agrees, define, evaluate, product, run

import sarek as sk
from sarek.frontend import PY_FLOAT, result_type, types

NAN, INF = math.nan, math.inf
LOW, HIGH = -(2**31), 2**31 - 1


def test_integers_divide_as_in_python(device):
    def divide(a, b):
        return (
            a // b,
            a % b,
            a // 2,
            a % 4,
            a // 3,
            a % 3,
            a // -2,
            a % -2,
            *divmod(a, 7),
        )

    agrees(
        divide,
        *product([LOW + 1, -8, -7, -1, 0, 7, HIGH], [LOW, -2, -1, 1, 2, 5, HIGH]),
    )
    agrees(
        lambda a, b: (a // b, a % b, a // 8, a >> 3),
        *product([0, 7, 2**32 - 1], [1, 3, 2**31 + 1], dtype=np.uint32),
    )


def test_constants_fold_as_in_python(device):
    agrees(
        lambda a: (-7 // 2, -7 % 2, 7 % -2, (1 << 70) >> 68, 2**3**2, a), *product([1])
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_floats_divide_as_in_numpy(device, dtype):
    a, b = product(
        [-7.5, -2, -0.0, 0, 1, 1e9], [-INF, -2, 0.1, 0.3, 2, INF], dtype=dtype
    )
    out, _ = evaluate(lambda a, b: (a // b, a % b), a, b, dtype=dtype)
    expected = np.stack([a // b, a % b], axis=1)
    np.testing.assert_array_equal(out, expected)
    np.testing.assert_array_equal(np.signbit(out), np.signbit(expected))


def test_bits_powers_and_bools(device):
    def compute(a, b):
        bits = a & b, a | b, a ^ b, ~a, a << (b & 7), a >> (b & 7)
        powers = a**2, a**0, a**5, a ** (b & 3)
        counts = (a > 0) + (b > 0), (a > 0) - (a < 0), -(a > b), (a > 0) & (b > 0)
        return *bits, *powers, *counts, abs(a), min(a, b, 3), max((a, b)), +a

    agrees(compute, *product([-9, -1, 0, 1, 13], [-6, 0, 3]))


@pytest.mark.parametrize(
    "dtypes", [("i1", "i1"), ("u1", "i1"), ("u2", "u1"), ("i8", "i2"), ("u8", "u4")]
)
def test_integers_of_other_widths_compute_as_in_numpy(device, dtypes):
    def compute(a, b):
        exact = a // b, a % b, a // 64, a % 64, a % 3, (a & 15) // b, (a >> 1) % b
        return *exact, a + b, a - b, a * b, -a, ~a, abs(a), a**3, a ^ b, max(a, b)

    def samples(info):
        edges = info.min + 1, -7, -1, 1, 5, info.max // 2 + 1, info.max
        return [edge for edge in edges if edge >= info.min]

    columns = product(*(samples(np.iinfo(t)) for t in dtypes), dtype=dtypes)
    out, _ = evaluate(compute, *columns)
    with np.errstate(over="ignore"):
        rows = [compute(a, b) for a, b in zip(*columns, strict=True)]
    assert out.tolist() == [[n.astype(np.int64) for n in row] for row in rows]


def test_powers_of_floats(device):
    agrees(
        lambda x, n: (x**0.5, x**2.0, x**0.0, n**2.0, (n * n) ** 0.5, n**-1),
        *product([-INF, -0.0, 6.25, INF], [-4], dtype=("f4", "i4")),
        dtype="f4",
    )


def test_integers_wrap(device):
    @sk.kernel
    def wrap(out, small, big):
        out[0], out[1], out[2] = small + 200, big + 1, -small
        out[3], out[4] = sk.i8(big), big << 101 % small

    out = np.zeros(5, np.int64)
    wrap[1, 1](out, np.uint8(100), np.int32(HIGH))
    assert out.tolist() == [44, LOW, 156, -1, -2]


def compare(a, b):
    return a < b, a <= b, a == b, a != b, a > b, b <= a


@pytest.mark.parametrize(
    "first, second",
    [("i4", "u4"), ("u8", "i8"), ("i4", "f4"), ("f8", "i8"), ("u8", "f4"), ("?", "i1")],
)
def test_comparisons_are_exact(device, first, second):
    def samples(name):
        edges = [
            sign * 2**n + d
            for n in (0, 24, 31, 32, 53, 63, 64)
            for d in (-1, 0, 1)
            for sign in (1, -1)
        ]
        if name[0] == "f":
            return sorted(set(np.array(edges, name).tolist())) + [0.5, NAN, INF]
        low, high = (0, 1) if name == "?" else (np.iinfo(name).min, np.iinfo(name).max)
        return [edge for edge in edges if low <= edge <= high]

    agrees(compare, *product(samples(first), samples(second), dtype=(first, second)))


def test_comparisons_with_literals_are_exact(device):
    def check(u, i, x):
        whole = (
            u < 300,
            u > -1,
            u == 256,
            i < 2.5,
            i >= -2.5,
            i == 2.0,
            i != 2.5,
            i < NAN,
        )
        return *whole, x < 16777217, x >= 16777217, x == 16777217, x < 1e300, i < 2**40

    columns = [0, 255], [-3, -2, 2, 3], [16777216, 16777218, INF]
    agrees(check, *product(*columns, dtype=("u1", "i4", "f4")))


def test_min_and_max_ignore_nan(device):
    a, b = np.float32([NAN, 1, NAN, 0.0, -0.0]), np.float32([2, NAN, NAN, -0.0, 0.0])
    out, _ = evaluate(
        lambda a, b: (min(a, b), max(a, b), min(NAN, 3.0), max(a, NAN)),
        a,
        b,
        dtype="f4",
    )
    np.testing.assert_array_equal(
        out[:3], [[2, 2, 3, NAN], [1, 1, 3, 1], [NAN, NAN, 3, NAN]]
    )
    assert np.signbit(out[3:, :2]).tolist() == [[True, False]] * 2


def test_promotion_is_numpys():
    real = [t for t in types.SCALARS.values() if t.kind in "iufc" and t is not sk.bf16]
    for a, b in itertools.product(real, real):
        kinds = {a.kind, b.kind}
        if kinds == {"i", "u"} and (a if a.kind == "u" else b).bits >= 32:
            with pytest.raises(sk.CompileError, match="needs a cast"):
                result_type(lambda x, y: x + y, [a, b])
            continue
        expected = np.result_type(a, b)
        assert result_type(lambda x, y: x + y, [a, b]).dtype == expected


@pytest.mark.parametrize(
    "body, given, expected",
    [
        ("return x * 0.3", "f16", "f16"),
        ("return x + 1", "u8", "u8"),
        ("return x + 1", "bool", "i64"),
        ("return x * 0.5", "i64", "f64"),
        ("return x / 2", "i64", "f64"),
        ("return x ** -1", "i32", "f64"),
        ("return x * 1j", "f32", "c64"),
        ("return x * sk.f16(1)", "bf16", "f32"),
        ("return x if x else 0", "f16", "f16"),
        ("return x + (1 if x else 2)", "u32", "u32"),
        ("return x << sk.thread_id.x", "u32", "u32"),
        ("return math.floor(x)", "f64", "i64"),
        ("return math.sqrt(x)", "i32", "f64"),
        ("return math.sqrt(x)", "f32", "f32"),
        ("return np.sqrt(x)", "i16", "f32"),
        ("return x / 255 * sk.f32(2)", "u8", "f64"),
        ("return int(x)", "u8", "i64"),
        ("return float(x)", "f32", "f64"),
        ("return complex(x, x)", "f32", "c64"),
        ("return x * 1j", "f64", "c128"),
        ("s = 0.0; s += x; return s", "f64", "f64"),
        ("s = 0.0; s += x; return s", "f16", "f32"),
        ("s = 0.0; s += x; return s", "i64", "f64"),
        ("s = 0; s += x; return s", "u8", "i64"),
        ("s = 0\n    for _ in range(9): s += x\n    return s", "f16", "f32"),
        ("h = 2166136261; h = (h ^ x) * 16777619; return h", "u32", "u32"),
        (
            "h = 0\n    for _ in range(9): h = (h & sk.u8(1)) + x\n    return h",
            "u64",
            "u64",
        ),
        ("k = 3; return x * k", "i8", "i64"),
        ("k = 3; return x * k", "f16", "f16"),
        ("m = x\n    if x: m = 0.0\n    return m", "f16", "f16"),
        ("m = x; y = m + 100; m = sk.i16(1); return y", "i8", "i8"),
        ("m = x\n    if x: m = sk.i32(1)\n    return m", "u32", "i64"),
        ("s: sk.f64 = 0; s += x; return s", "f32", "f64"),
        ("s: x.dtype = 0; s += 1; return s", "u8", "u8"),
    ],
)
def test_inferred_type(body, given, expected):
    function = define(f"def f(x):\n    {body}")["f"]
    assert result_type(function, [types.SCALARS[given]]).name == expected


def test_python_numbers_yield_to_elements():
    assert result_type(lambda a: a * 2, [PY_FLOAT]) is sk.f64
    assert result_type(lambda a, x: a * x, [PY_FLOAT, sk.f32]) is sk.f32
    kinds = [types.PY_INTS["i32"], sk.u8]
    assert result_type(lambda n, x: n * x, kinds, [2]) is sk.u8
    assert result_type(lambda n, x: n * x, kinds, [1000]) is sk.i64
    assert result_type(lambda n, x: n * n + x, kinds, [100]) is sk.i64
    assert result_type(lambda n, x: n * x * 1000, kinds, [2]) is sk.i64


@sk.kernel(fma=False)
def weak(out, x, h, n):
    third = 1 / n
    t = 0.0
    for _ in range(n):
        t += h
    out[0], out[1], out[2] = x[0] * 0.3, x[0] * h, x[0] * (1 / n)
    out[3], out[4], out[5] = x[0] * third, t, math.sqrt(n) * x[0]


@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_literals_arguments_and_quotients_take_the_type_of_their_use(device, real):
    out, x = np.zeros(6, real), np.array([1.7], real)
    weak[1, 1](out, x, 0.1, 3)
    h, third = real(0.1), real(1) / real(3)
    expected = [x[0] * 0.3, x[0] * h, x[0] * third, x[0] * third, h + h + h]
    assert out.tolist() == [*expected, np.sqrt(real(3)) * x[0]]
    assert ("double" in weak.show("opencl", out, x, 0.1, 3)) == (real is np.float64)


def test_products_under_sums_become_fma(device):
    def sums(out, a, c):
        s, t = -c, c
        s += a * a
        t -= a * a
        p = a * a
        out[0], out[1], out[2], out[3] = a * a - c, c - a * a, s, t
        out[4], out[5], out[6] = a * a - a * a, p - c, -c + a * a

    a = np.float32(1 + 2**-12)
    out, lost = np.zeros(7, np.float32), 2.0**-24
    run(sums, out, a, a * a)
    assert (out / lost).tolist() == [1, -1, 1, -1, 0, 0, 1]
    run(sums, out, a, a * a, fma=False)
    assert not out.any()


def test_casts(device):
    x = np.float32([NAN, -INF, -2.7, 2.7, 300, 3e9])

    @sk.kernel
    def casts(out, x):
        i = sk.global_id.x
        v = x[i]
        out[i, 0], out[i, 1], out[i, 2] = sk.i32(v), sk.u8(v), np.int64(v)
        out[i, 3], out[i, 4] = sk.bool(v), out.dtype.type(-2.7)

    out = np.zeros((6, 5), np.int64)
    casts[1, 6](out, x)
    for column, cast in enumerate([sk.i32, sk.u8, sk.i64]):
        assert out[:, column].tolist() == [cast(v) for v in x]
    assert out[:, 0].tolist() == [0, LOW, -2, 2, 300, HIGH]
    assert out[:, 3:].tolist() == [[1, -2]] * 6


def test_rounding_gives_pythons_integers(device):
    def round_all(out, x):
        for i, v in enumerate(x):
            out[i, 0], out[i, 1], out[i, 2] = math.floor(v), math.ceil(v), math.trunc(v)
            out[i, 3], out[i, 4] = int(v), round(v)

    x = np.float32([-2.5, -0.5, 0.5, 1.25, 3.5, 3e9])
    for dtype in (np.int64, np.float32):
        got, expected = np.zeros((2, 6, 5), dtype)
        run(round_all, got, x)
        round_all(expected, x.tolist())
        assert got.tobytes() == expected.tobytes()


@pytest.mark.parametrize("dtypes", [("i4", "i1"), ("i8", "i4"), ("u4", "i4")])
def test_rounding_a_quotient_of_integers_is_exact(device, dtypes):
    def round_all(a, b):
        return (
            math.floor(a / b),
            math.ceil(a / b),
            int(a / b),
            round(a / b),
            math.ceil(a / 256),
        )

    tops = [
        0,
        5,
        7,
        2**24 + 1,
        HIGH,
        {"i4": -7, "i8": -(10**12), "u4": 2**32 - 1}[dtypes[0]],
    ]
    agrees(round_all, *product(tops, [-128, -2, 1, 2, 7], dtype=dtypes))


def test_half_floats(device):
    x = np.float16([0.1, 1000, -3.3])
    out, _ = evaluate(lambda x: (x * 0.3, x // 0.7, abs(x)), x, dtype=np.float16)
    np.testing.assert_array_equal(out, np.stack([x * 0.3, x // 0.7, abs(x)], axis=1))


def test_complex_numbers(device):
    def compute(z, x):
        w = complex(x, 2)
        return (
            z * w + 1j,
            z - x,
            -z / 2,
            z.conjugate() ** 2,
            abs(z),
            z.imag,
            z == 3 + 4j,
        )

    agrees(compute, *product([3 + 4j, -2j], [1.5], dtype=("c8", "f4")), dtype="c8")


UNARY = "sin cos tan asin acos atan sinh cosh tanh asinh atanh exp exp2 expm1 log log2"
UNARY += " log10 log1p sqrt cbrt erf erfc fabs degrees radians"


@pytest.mark.parametrize("dtype, tolerance", [("f4", 3e-6), ("f8", 1e-14)])
def test_math_module(device, dtype, tolerance):
    calls = ", ".join(f"math.{name}(x)" for name in UNARY.split())
    source = f"""
    def f(x):
        y = 9 * x + 1
        pairs = math.atan2(x, y), math.hypot(x, y, 2), math.pow(y, x), math.fmod(y, x)
        parts = *math.frexp(y), *math.modf(y), math.ldexp(x, 3), math.copysign(x, -1)
        tests = math.isnan(x), math.isinf(x), math.isfinite(x), math.log(y, 3), x**-3
        other = sk.rsqrt(x), sk.exp10(x), np.arcsin(x), np.floor(y), y**x, math.pi * x
        return {calls}, *pairs, *parts, *tests, *other, math.acosh(y), math.erfc(y - x)
    """
    f, x = define(source)["f"], np.array([1 / 64, 0.25, 0.5, 0.8125], dtype)
    out, _ = evaluate(f, x, dtype=dtype)
    np.testing.assert_allclose(out, [f(float(v)) for v in x], rtol=tolerance)


@pytest.mark.parametrize("dtype, tolerance", [("f4", 5e-6), ("f8", 2e-14)])
def test_special_functions(cpu, dtype, tolerance):
    def special(x):
        hyperbolic = math.asinh(x * 1e9), math.acosh(abs(x) + 1), math.atanh(x / 32)
        return math.gamma(x), math.erfc(x / 4), math.lgamma(x), *hyperbolic

    x = np.random.default_rng(0).uniform(-20, 30, 400).astype(dtype)
    x[:4] = 1, 2, 5, 2**-10
    out, _ = evaluate(special, x, dtype=dtype)
    expected = np.array([special(float(v)) for v in x])
    # Near its zeros, lgamma's error is absolute.
    scale = np.maximum(abs(expected), [0, 0, 1, 0, 0.1, 0])
    assert (abs(out - expected) <= tolerance * scale).all()


def test_more_of_math(device):
    def more(x, y):
        tests = math.isclose(x, y), math.isclose(x, y, abs_tol=0.5), np.maximum(x, NAN)
        steps = math.remainder(x, y), math.nextafter(x + 0.25, y)
        return *tests, *steps, math.prod((x, y, 2)), math.dist((x, 4.0), (x - 3, 0))

    agrees(more, *product([-5, -3, 0, 1.5, 2, 7], [-2, 2], dtype="f8"), dtype="f8")
    turn = np.float32([0.5, -2])
    out, _ = evaluate(
        lambda a: (cmath.exp(1 + a * 1j), cmath.phase(a * 1j)), turn, dtype="c8"
    )
    np.testing.assert_allclose(
        out.T, [np.exp(1 + turn * 1j), np.angle(turn * 1j)], 1e-6
    )


def test_modular_powers_and_numpys_names(device):
    def compute(a, b):
        signs = (
            np.sign(a),
            int(np.sign(a * 0.5)),
            np.clip(a, -2, 3),
            int(np.round(b / 2)),
        )
        return pow(a, b, 7), pow(a, b, HIGH), pow(a, b, 1), pow(b, 2), *signs

    agrees(compute, *product([LOW + 1, -5, 0, 3], [0, 5, 1003]), dtype="f8")


def test_bf16(device):
    x = np.float32([1 + 2**-8, 1 + 3 * 2**-8, 1e38])
    out = np.zeros(3, np.float32)

    def round_all(out, x):
        for i, v in enumerate(x):
            out[i] = sk.bf16(v) * 0.5

    run(round_all, out, x)
    assert out.tolist() == [0.5, 0.5 + 2**-7, 150 * 2.0**118]


def test_floats_in_a_tuple_argument_take_the_type_of_their_use(device):
    def scale(wide, narrow, factors):
        first, (count, second) = factors
        wide[0], narrow[0] = first * count, second

    wide, narrow = np.zeros(1), np.zeros(1, np.float32)
    run(scale, wide, narrow, (0.1, (3, 0.2)))
    assert (wide[0], narrow[0]) == (0.1 * 3, np.float32(0.2))


def test_integer_math(device):
    def counts(n, k):
        return math.comb(n, k), math.comb(n, n // 2), math.perm(9, k), math.factorial(k)

    def compute(a, b):
        return (
            math.gcd(a, b),
            math.lcm(b, a & 63),
            math.isqrt(a),
            *counts(a % 34, b % 9),
        )

    agrees(compute, *product([0, 1, 2, 15, 16, 46340**2 - 1, HIGH], [0, -12, 35]))
