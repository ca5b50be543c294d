"""Python's integers have 64 bits, and meet NumPy's numbers as they do in NumPy.

SAREK_TEST_SEEDS sets the number of random kernels on each device.
"""

import math
import os
import random

import numpy as np
import pytest
from support import agrees, define, product, run

import sarek as sk
from sarek.frontend import result_type, types

SEEDS = os.environ.get("SAREK_TEST_SEEDS")
HIGH = 2**31 - 1


def as_python(body, *arguments, size=1):
    got, expected = np.zeros((2, size), np.int64)
    with np.errstate(over="ignore"):
        body(expected, *arguments)
    run(body, got, *arguments)
    assert got.tolist() == expected.tolist()


def test_every_source_of_an_int_has_64_bits(device):
    def body(out, x, pair, flag):
        big = 2**31
        out[0], out[1], out[2] = len(x) * big, x.shape[0] * big, x.size * big
        out[3], out[4] = pair[0] * pair[1], (flag + flag) * HIGH
        out[5] = int(x[0]) * round(x[1]) * math.floor(x[0]) * math.ceil(x[1])
        out[6] = math.frexp(x[0])[1] * HIGH
        for at, _ in enumerate(x, HIGH):
            out[7] += at * at
        count = 1
        while count < 2**40:
            count *= 3
        out[8], out[9] = count, (3, 70_000)[flag + 0] * 70_000

    as_python(body, np.float32([3000.5, -7000.5]), (HIGH, -HIGH), True, size=10)


def test_counts_of_bits_and_of_threads_have_64_bits(device):
    def body(out, n, u):
        out[0], out[1] = sk.popcount(u) << 40, sk.block_reduce(n > 0) << 40
        out[2], out[3] = sk.clz(n), sk.popcount(-n)
        out[4] = sk.shuffle(n << 40, 0) + sk.lane_id + (sk.grid_dim.x << 32)

    out = np.zeros(5, np.int64)
    run(body, out, 1, np.uint8(7))
    assert out.tolist() == [3 << 40, 1 << 40, 63, 64, (1 << 40) + (1 << 32)]


def test_an_i32_wraps_with_an_int_that_fits(device):
    def body(out, x, n):
        v = x[0]
        out[0], out[1], out[2] = v * n, v * (n + n), (n * n + v) * 3 // 7
        out[3], out[4] = -(v ^ n * n) << 3, abs(n * n - v) ** 2
        total = n * n
        for k in range(n, n + 4):
            total = total * 31 + x[1] * (k * k)
        out[5], out[6] = total, (v + n * n).dtype.itemsize

    as_python(body, np.int32([HIGH - 5, 77777]), 1000, size=7)


def test_an_int_that_does_not_fit_in_an_i32_keeps_its_bits(device):
    """NumPy raises here."""

    def body(out, x, n, wide):
        out[0], out[1] = n * n + x[0], (n * n - x[0]) * 2 // 3
        out[2], out[3], out[4] = x[0] % (n * n), x[0] * wide, max(x[0], n * n)

    got, expected = np.zeros((2, 5), np.int64)
    body(expected, [-7], 100_000, 2**40)
    run(body, got, np.int32([-7]), 100_000, 2**40)
    assert got.tolist() == expected.tolist()


def test_an_annotation_fixes_the_width(device):
    def body(out, x, wide: sk.i64, narrow: sk.i32):
        total: sk.i64 = 0
        for v in x:
            total += v
        first: sk.i64 = x[0]
        out[0], out[1], out[2] = total, first * 4, (wide + 1) * x[0]
        out[3], out[4] = narrow * narrow, int(narrow) * narrow

    out = np.zeros(5, np.int64)
    run(body, out, np.int32([HIGH, HIGH]), 3, 2**16)
    assert out.tolist() == [2 * HIGH, 4 * HIGH, 4 * HIGH, 0, 2**32]


@pytest.mark.parametrize(
    "body, given, expected",
    [
        ("x * i", "f32", "f32"),
        ("x + i * i", "f16", "f16"),
        ("x * i", "i32", "i32"),
        ("x + i % 7 - (i > 3)", "i32", "i32"),
        ("x + 2 * i", "u32", "u32"),
        ("x * i * i", "u64", "u64"),
        ("x + i", "u8", "i64"),
        ("sk.shuffle(i, 0) + x", "u32", "u32"),
        ("sk.bitcast(i, x.dtype)", "f32", "f32"),
        ("sk.bitcast(0xFF800000, x.dtype)", "f32", "f32"),
        ("sk.mul_hi(x, i * i)", "i32", "i32"),
    ],
)
def test_type_with_an_id(body, given, expected):
    function = define(f"def f(x):\n    i = sk.global_id.x\n    return {body}")["f"]
    assert result_type(function, [types.SCALARS[given]]).name == expected


@pytest.mark.parametrize("n, dtype", [(3, "i4"), (100_000, "i4"), (2**30, "i8")])
def test_map_keeps_i32_if_the_ints_fit(cpu, n, dtype):
    x = np.int32([1, -5])
    made = sk.map(lambda a, n: a + 2 * n, x, n)
    assert (made.dtype, made.tolist()) == (dtype, [1 + 2 * n, 2 * n - 5])


def test_a_parameter_is_an_i32_if_its_argument_fits():
    @sk.kernel
    def square(out, n):
        out[0] = n * n

    for n, spelled in [(HIGH, "i32"), (HIGH + 1, "i64")]:
        assert f": {spelled}) {{" in square.show("mlir", np.zeros(1, np.int64), n)


def test_ints_bring_no_f64():
    @sk.kernel
    def mix(out, x, n, limit):
        i, count = sk.global_id.x, 0
        while count < limit and x[i] > i * n:
            count += 1
        out[i] = x[i] * (i * n) + count / n + int(x[i]) + (i * i < limit)

    x = np.zeros(4, np.float32)
    assert "double" not in mix.show("opencl", x, x, 3, 2.5)


def test_comparisons_with_a_float_argument_are_exact(device):
    def body(out, x, limit):
        for at, element in enumerate(x):
            n = int(element)
            signs = n < limit, n <= limit, n == limit, n >= limit, n > limit, n != limit
            for sign in signs:
                out[at] = 2 * out[at] + sign

    kernel = sk.kernel(body)
    x = np.int64([-(2**63), -3, 2, 2**53 + 1, 2**63 - 1])
    for limit in (-math.inf, -(2.0**63), -2.5, 2.0, 2.0**53, 2.0**63, math.nan):
        got, expected = np.zeros((2, 5), np.int64)
        body(expected, x, limit)
        kernel[1, 1](got, x, limit)
        assert got.tolist() == expected.tolist(), limit


def test_wide_integers_divide_as_in_python(device):
    values = [-(2**63) + 1, -(2**40) - 1, -7, -1, 1, 7, 2**32, 2**63 - 1]
    agrees(lambda a, b: divmod(int(a), int(b)), *product(values, values, dtype="i8"))


@pytest.mark.parametrize("wide", [0, 2**31 - 128, 2**31, -(2**31), 2**40, -(2**62)])
def test_conversions_where_one_thread_passes_32_bits(device, wide):
    """Without AVX-512, threads whose values all fit in 32 bits take a shorter way."""

    @sk.kernel
    def convert(ints, floats, x, n):
        i = sk.global_id.x
        if i != 70:
            ints[i], floats[i] = int(x[i]), sk.f32(n[i])

    n = np.arange(256) * 65537 - 2**22
    n[[70, 200]] = wide - 1
    x = n.astype(np.float32)
    ints, floats = np.zeros(256, np.int64), np.zeros(256, np.float32)
    convert[2, 128](ints, floats, x, n)
    x[70] = 0
    assert ints.tolist() == x.astype(np.int64).tolist()
    assert floats.tolist() == x.tolist()


def test_ranges_past_32_bits(device):
    def body(out, n, step):
        for k in range(n * n, n * n + 3):
            out[0] += k
        for k in range(n * n, 0, -n * n // 3):
            out[1] += k
        for at, k in enumerate(reversed(range(-n * n, n * n, step * n))):
            out[2] += at * k
        out[3] = len(range(-HIGH, HIGH)) + len(range(n * n, 0, -1))

    as_python(body, 100_000, 30_000, size=4)


LEAVES = "i i k n m x[i] i-3 n&15 int(x[i]>0) 7 -3 65537"
SYMBOLS = "+ + - - * * // % & | ^"


def write_expression(rng, depth):
    """Each operation is inside `«...»`, where Python's run looks at its value."""
    if depth == 0:
        return f"({rng.choice(LEAVES.split())})"
    a, b = (write_expression(rng, rng.randrange(depth)) for _ in range(2))
    plain = [f"{a} {symbol} {b}" for symbol in SYMBOLS.split()]
    others = [f"-{a}", f"~{a}", f"abs({a})", f"int({a})", f"({a}) ** 2"]
    others += [f"{a} << ({b} & 15)", f"{a} >> ({b} & 63)", f"min(int({a}), int({b}))"]
    return f"«{rng.choice(plain + others)}»"


def check_range(value):
    if not -(2**63) <= value < 2**63:
        raise OverflowError
    return value


def test_random_expressions(device):
    """The ranges that the translation tracks decide which ops it emits."""
    first = 1000 * sk.devices().index(device)
    count = int(SEEDS or (12 if device.backend == "interpreter" else 2))
    for seed in range(first, first + count):
        rng = random.Random(seed)
        numbers = [-HIGH, -70_000, -9, -1, 1, 6, 40_000, HIGH]
        x, (n, m) = np.int32(rng.choices(numbers, k=8)), rng.choices(numbers, k=2)
        lines, expected = [], []
        while len(lines) < 16:
            text = write_expression(rng, 4)
            watched = compile(text.replace("«", "see(").replace("»", ")"), "", "eval")
            scope = {"x": x, "n": n, "m": m, "see": check_range}
            try:
                with np.errstate(over="ignore", divide="raise"):
                    rows = [
                        [int(eval(watched, scope, {"i": i, "k": k})) for k in (2, -1)]
                        for i in range(8)
                    ]
            except ArithmeticError:
                continue
            plain = text.replace("«", "(").replace("»", ")")
            lines.append(f"        out[{len(lines)}, i, (2 - k) // 3] = {plain}")
            expected.append(rows)
        head = "def f(out, x, n, m):\n    i = sk.global_id.x\n"
        source = head + "    for k in range(2, -2, -3):\n" + "\n".join(lines)
        out = np.zeros((16, 8, 2), np.int64)
        run(define(source)["f"], out, x, n, m, threads=8)
        for line, got, rows in zip(lines, out.tolist(), expected, strict=True):
            assert got == rows, f"seed {seed}: {line}"
