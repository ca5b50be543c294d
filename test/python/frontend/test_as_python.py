"""Ordinary Python on mixed numbers: a kernel gives what the function itself gives."""

import cmath
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import assert_points_at, run

import sarek as sk

INTEGERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]
TOLERANCES = {"f8": 1e-13, "c16": 1e-13, "f4": 1e-6, "c8": 1e-6}


def as_python(body, dtype, *arguments, size=1):
    got, expected = np.zeros((2, size), dtype)
    body(expected, *arguments)
    run(body, got, *arguments)
    if dtype in TOLERANCES:
        assert_allclose(got, expected, rtol=TOLERANCES[dtype])
    else:
        assert_array_equal(got, expected)


def computes_in_f64(body, *arguments):
    """Whether the code for a GPU has f64, once the host has done its share."""
    return "double" in sk.kernel(body).show("opencl", *arguments)


class TestCasts:
    def test_int_of_a_byte(self, device):
        def body(out, x):
            out[0] = abs(int(x[0]) - int(x[1]))
            out[1] = int(x[0]) << 8 | int(x[1])
            out[2] = int(x[1]) << 24
            out[3] = round(x[1]) + math.floor(x[1]) + math.ceil(x[1])

        as_python(body, "i8", np.uint8([3, 200]), size=4)

    @pytest.mark.parametrize("dtype", INTEGERS)
    def test_int_does_not_wrap(self, device, dtype):
        def body(out, x):
            out[0] = int(x[0]) + int(x[1])
            out[1] = int(x[0]) - int(x[1]) < 0
            out[2] = int(x[0]) * int(x[1])
            out[3] = math.lcm(x[0] * 5, x[1]) + math.factorial(x[0] * 5)

        top = min(np.iinfo(dtype).max, 2**32)
        as_python(body, "i8", np.array([3, top], dtype), size=4)

    def test_int_of_a_u64_can_become_negative_beside_a_narrow_integer(self, device):
        def body(out, wide, narrow):
            out[0] = int(wide[0]) - narrow[0] < 0
            out[1] = narrow[1] - int(wide[0]) < 0

        out = np.zeros(2, np.bool_)
        run(body, out, np.array([5], np.uint64), np.array([7, 3], np.uint8))
        assert out.tolist() == [True, True]

    def test_int_of_a_u64_can_become_negative(self, device):
        def body(out, x, seed):
            out[0], out[1], out[2] = -int(x[0]), ~int(x[0]), (int(x[0]) - 9) // 2
            out[3], out[4] = int(x[1]) % 1000, (seed - 1) % 1000

        as_python(body, "f8", np.uint64([4, 2**64 - 1]), 2**64 - 1, size=5)

    def test_an_int_that_is_annotated_as_unsigned_wraps(self, device):
        def body(out, n: sk.u64):
            m: sk.u64 = 5
            out[0], out[1] = n & -n, (m - n) >> 60

        out = np.zeros(2, np.uint64)
        run(body, out, 12)
        assert out.tolist() == [4, 15]

    def test_a_sobel_filter(self, device):
        def sobel(out, image, y, x):
            gx = gy = 0
            for k, weight in zip((-1, 0, 1), (1, 2, 1), strict=True):
                gx += weight * (int(image[y + k, x + 1]) - int(image[y + k, x - 1]))
                gy += weight * (int(image[y + 1, x + k]) - int(image[y - 1, x + k]))
            out[y, x] = min(255, int(math.sqrt(gx * gx + gy * gy) * 0.3))

        image = np.random.default_rng(0).integers(0, 256, (10, 18), np.uint8)
        got, expected = np.zeros((2, *image.shape), np.uint8)
        for y, x in np.ndindex(8, 16):
            sobel(expected, image, y + 1, x + 1)
        run(
            lambda out, image: sobel(
                out, image, sk.thread_id.y + 1, sk.thread_id.x + 1
            ),
            got,
            image,
            threads=(16, 8),
        )
        assert_array_equal(got, expected)

    def test_float_of_a_single(self, device):
        def body(out, x):
            out[0] = float(x[0]) * float(x[1])
            out[1] = math.sqrt(x[0]) + math.degrees(x[1])
            out[2] = float(x[0]) > 0.1

        as_python(body, "f8", np.float32([0.1, 0.7]), size=3)

    def test_pythons_classes_as_dtypes_and_negated_exponents(self, device):
        def body(out, k):
            kept = sk.local(1, float)
            kept[0] = 0.1
            out[0], out[1], out[2] = kept[0], np.finfo(float).eps, 10**-k

        out = np.zeros(3)
        run(body, out, 3)
        assert_allclose(out, [0.1, 2.0**-52, 1e-3], rtol=1e-15)

    def test_numpy_rounds_no_integer(self, device):
        def body(out, x):
            out[0], out[1], out[2] = np.floor(x[0]), np.ceil(x[0]), np.round(x[0])

        out = np.zeros(3, np.int64)
        run(body, out, np.int64([2**53 + 1]))
        assert (out == 2**53 + 1).all()

    def test_a_range_of_unsigned_bounds(self, device):
        def body(out, x):
            for k in range(x[0], x[1]):
                out[k] = k - 1

        as_python(body, "i8", np.uint32([0, 2]), size=2)


class TestVariables:
    def test_a_name_used_again(self, device):
        def body(out, ids, x):
            v = ids[0]
            out[0] = v % 10
            v = x[0]
            out[1] = v
            v = ids
            out[2] = v[0] // 7

        as_python(body, "f8", np.int32([123456789]), np.float32([0.5]), size=3)

    def test_a_later_line_changes_no_earlier_one(self, device):
        def body(out, x, wide):
            v = x[0]
            out[0] = ~v
            v = wide[0]
            v: sk.i8 = 5
            n = 16777217
            out[1] = n // 2 * 2 + 1
            n = n / x[0]
            out[2] = v + int(n)

        as_python(body, "i8", np.uint8([200]), np.int64([1]), size=3)

    def test_each_trip_over_a_tuple_has_its_own_types(self, device):
        def body(out, ids, x):
            for k, v in enumerate((ids[0], x[0])):
                w = v
                if x[0] > 0:
                    w = v + v
                out[k] = int(w)

        as_python(body, "i8", np.int64([2**60 + 1]), np.float32([0.5]), size=2)

    @pytest.mark.parametrize("flag", [0, 1])
    def test_paths_meet_in_a_type_that_holds_both(self, device, flag):
        def body(out, ids, x, small, flags):
            u, v, w = ids[0], 0.1, small[0]
            if flags[0]:
                u, v, w = x[0], x[0], -1
            out[0], out[1], out[2] = u, v, w
            out[3] = max(x[0] * flags[0], 0.1)

        arrays = np.int32([123456789]), np.float32([0.5]), np.uint8([200])
        as_python(body, "f8", *arrays, np.uint8([flag]), size=4)

    def test_a_divisor_may_be_zero_where_no_thread_divides(self, device):
        def body(out, flags):
            count = 0
            for k in (0, 1):
                if flags[k]:
                    out[k] = 6 / count + 6 // count
                count += 2

        as_python(body, "f4", np.uint8([0, 1]), size=2)

    def test_a_loop_keeps_a_large_first_value(self, device):
        def body(out, x):
            v = 16777217
            for k in range(2):
                out[k] = v % 2
                v = x[k]

        as_python(body, "f4", np.float32([0.5, 0]), size=2)

    def test_literals_become_the_unsigned_type_that_they_meet(self, device):
        def body(out, x):
            h = 7 if x[0] > 5 else 2166136261
            if x[1] > 5:
                h = 3
            for k in range(2):
                h = (h ^ x[k]) >> 1 ^ k
            out[0] = ~h

        as_python(body, "i8", np.uint32([1, 2]))


class TestFloats:
    def test_float_that_no_use_decides(self, device):
        def body(out, a, b, x):
            out[0] = int(a)
            out[1] = b > 0
            out[2] = int((x[0] + 1) * 0.29)
            t = 0.0
            while t < 1:
                t += 0.1
                out[3] += 1

        as_python(body, "i8", 8388608.7, 1e-60, np.uint8([99]), size=4)

    @pytest.mark.parametrize("real", [np.float32, np.float64])
    def test_a_loop_over_floats_counts_rounded_steps(self, device, real):
        def body(out):
            for k, (step, limit) in enumerate(((0.7, 7), (0.1, 0.8), (0.01, 0.1))):
                t = real(0)
                while t < limit:
                    t += step
                    out[k] += 1

        as_python(body, "i4", size=3)

    def test_wide_integers_with_a_float(self, device):
        def body(out, stamps, start, width, single):
            out[0] = (stamps[0] - start) / width
            out[1] = stamps[0] > start + 40
            out[2] = (int(stamps[0]) - start) * single[0]
            out[3] = (float(stamps[0]) - start) * single[0]
            out[4] = stamps[0] - single[0]
            out[5] = stamps[0] / 10 - 1.7e8
            out[6] = math.sqrt(stamps[0]) - math.sqrt(start)

        stamps, single = np.int64([1700000031]), np.float32([1.7e9])
        as_python(body, "f4", stamps, 1.7e9, 10.0, single, size=7)

    def test_a_choice_of_integers_keeps_its_digits(self, device):
        def body(out, flags, single):
            made = float(16777217 if flags[0] else 0)
            beside_f32 = (16777217 if flags[0] else 0) if flags[1] else single[0]
            beside_float = (16777217 if flags[0] else 0) if flags[1] else 0.5
            out[0], out[1], out[2] = made, beside_f32, beside_float

        as_python(body, "f8", np.int32([1, 1]), np.float32([0.1]), size=3)

    def test_a_choice_of_small_integers_needs_no_f64(self, cpu):
        def body(out):
            step = float(1 if out[0] > 0 else -1)
            out[0] = step * out[0] if step > 0.5 else step

        assert not computes_in_f64(body, np.zeros(1, np.float32))

    def test_arithmetic_among_arguments(self, device):
        def span(a, b):
            return b - a if b > a else a - b

        def body(out, x, first, last, pair):
            out[0] = x[0] * (last - first)
            out[1] = x[0] * span(last, first)
            middle = (pair[0] + last) / 2
            out[2] = x[0] + (middle - first) * len(out)

        arguments = np.float32([2]), 1.7e9, 1.7e9 + 30, (1.7e9 + 2, 1)
        as_python(body, "f4", *arguments, size=3)
        assert not computes_in_f64(body, np.zeros(3, "f4"), *arguments)

    def test_an_argument_that_is_only_rounded_is_passed_as_f32(self, cpu):
        def body(x, scale, pair):
            x[0] = max(x[0] * scale, pair[0]) + pair[1]

        code = sk.kernel(body).show("mlir", np.ones(1, "f4"), 0.1, (0.2, 1))
        assert "f64" not in code.replace(__file__, "")

    def test_what_is_computed_from_an_f64_is_not_rounded_first(self, device):
        def body(out, start, step):
            t = start * 1.0
            for k in range(4):
                p = (start + k) * step
                out[k] = p - math.floor(p)
                out[4 + k] = (start + k) * step - int((start + k) * step)
                if t < start + 9:
                    out[8 + k] = t - start
                t += 1

        as_python(body, "f4", 30_000_001, 0.7, size=12)

    def test_floats_in_a_tuple(self, device):
        def body(out, x, dt):
            weights = (dt / 2, dt / 6, dt / 3)
            for j in range(3):
                out[0] += weights[j] * x[0]

        as_python(body, "f8", np.ones(1), 0.1)

    @pytest.mark.parametrize("limit", [2.5, 2.0, -1e300, math.inf, math.nan])
    def test_integers_against_a_float_argument(self, device, limit):
        def body(out, x, limit):
            for k in range(len(x)):
                v = x[k]
                out[k] = int(v < limit) + 2 * int(v <= limit) + 4 * int(v == limit)
                out[k] += (
                    8 * int(v > limit) + 16 * int(limit <= v) + 32 * int(v != limit)
                )

        x = np.int32([-(2**31), 2, 3, 2**31 - 1])
        as_python(body, "i4", x, limit, size=4)
        assert not computes_in_f64(body, x, x, limit)

    def test_f32_kernels_stay_f32(self, cpu):
        steps = np.int32([-1, 1])

        def body(out, x, pixels, counts, dt, n):
            i = sk.global_id.x
            total, best = 0.0, 1e30
            for k in range(n):
                if x[k] > dt:
                    total += math.exp(-x[k]) * (k + 0.5) / n
                best = min(best, math.sqrt(x[k]))
            sign = 1.0 if total > 0.1 else -1.0
            if best < 0.25 and sign > 0 and pixels[i] > dt:
                out[i] = sk.block_dim.x * dt + pixels[i] / 255 * sign + i * dt
            out[i] += counts[i] * x[i] + 3.0 * steps[i & 1] * total + int(best)

        single, pixels = np.ones(4, np.float32), np.ones(4, np.uint8)
        assert not computes_in_f64(body, single, single, pixels, steps, 0.1, 4)

    def test_difference_of_equal_products(self, device):
        def body(out, x):
            a, b = x[0], x[1]
            square = a * a
            out[0] = math.sqrt(a * a - b * b)
            out[1], out[2], out[3] = -a * a + b * b, square - b * b, a**2 - b * b
            square -= b * b
            out[4] = square

        as_python(body, "f8", np.array([0.1, 0.1]), size=5)

    def test_pythons_own_floats_are_not_contracted(self, device):
        def body(out, x):
            for k in range(len(x)):
                out[k] = int(0.299 * x[k] + 0.587 * x[k] + 0.114 * x[k])

        as_python(body, "i4", np.arange(256, dtype=np.uint8), size=256)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_shifts_by_the_width_or_more(device, dtype):
    def body(out, x, counts, n):
        for k in range(len(counts)):
            out[4 * k], out[4 * k + 1] = x[0] << counts[k], x[0] >> counts[k]
            out[4 * k + 2], out[4 * k + 3] = x[0] << n + k, x[0] >> n + k
        out[20], out[21] = x[0] << 64, x[0] >> 100

    bits = np.iinfo(dtype).bits
    x = np.array([0xA5 << bits - 8 | 1], "u8").astype(dtype)
    counts = np.array([1, bits - 1, bits, bits + 1, 255]).astype(dtype)
    as_python(body, "u8" if dtype == "u8" else "i8", x, counts, bits - 2, size=22)


class TestComplex:
    def test_complex_from_doubles(self, device):
        def body(out, x):
            out[0] = abs(complex(x[0], 0.0))
            out[1] = (x[0] * 1j).imag
            out[2] = cmath.phase(cmath.exp(complex(0, x[0])))

        as_python(body, "f8", np.array([0.1]), size=3)

    @pytest.mark.parametrize("dtype", ["c8", "c16"])
    def test_pythons_complex_numbers_take_the_width_of_their_use(self, device, dtype):
        def body(out, z, c: complex):
            w = 0j
            for k in range(3):
                w = w * w + c / (k + 1)
            out[0], out[1] = w, z[0] * c + 0.1j
            out[2] = z[0].conjugate() / (c.real - c.imag)

        z = np.array([0.1 + 0.7j], dtype)
        as_python(body, dtype, z, 0.3 - 0.2j, size=3)
        assert computes_in_f64(body, z, z, 1j) == (dtype == "c16")


class TestSums:
    @pytest.mark.parametrize("dtype", INTEGERS)
    def test_sums_of_a_block_and_a_warp_widen(self, device, dtype):
        def total(out, x):
            t = sk.thread_id.x
            out[0, t] = sk.block_reduce(x[t])
            out[1, t] = sk.block_scan(x[t])
            out[2, t] = sk.warp_reduce(x[t])
            out[3, t] = sk.block_reduce(x[t] if t < 1 else 2 - x[t] % 2, "mul")

        x = np.full(64, min(np.iinfo(dtype).max, 2**40 - 1), dtype)
        x[:8] -= 1
        out = np.zeros((4, 64), np.int64)
        run(total, out, x, threads=64)
        by_warp = x.reshape(2, 32).sum(1).repeat(32)
        product = np.prod([x[0], *(2 - x[1:] % 2)])
        assert (out[0] == x.sum()).all() and (out[1] == x.cumsum()).all()
        assert (out[2] == by_warp).all() and (out[3] == product).all()

    def test_a_sum_that_is_stored_in_32_bits_is_made_in_32(self, device):
        def before(out, x):
            t = sk.thread_id.x
            out[t] = sk.block_scan(x[t]) - x[t] + 3 * sk.warp_reduce(x[t])

        x, out = np.full(32, 2**30 + 1, np.int32), np.zeros(32, np.int32)
        run(before, out, x, threads=32)
        assert_array_equal(out, (x.cumsum() - x + 3 * x.sum()).astype(np.int32))
        code = sk.kernel(before)[1, 32].show("opencl", out, x)
        assert "local uint" in code and "local ulong" not in code

    def test_halves_are_summed_in_f32(self, device):
        def total(out, x):
            out[0] = sk.block_reduce(x[sk.thread_id.x])

        x, out = np.float16([60000, 60000, -60000, -59968] * 16), np.zeros(1, "f2")
        run(total, out, x, threads=64)
        assert out[0] == x.sum() == 512

    def test_python_floats_keep_the_width_of_their_use(self, device):
        def total(out):
            out[0] = sk.block_reduce(sk.thread_id.x * 0.1)

        out = np.zeros(1)
        run(total, out, threads=4)
        assert_allclose(out, [0.6], rtol=1e-15)
        assert not computes_in_f64(total, np.zeros(1, np.float32))


@sk.record
class Particle:
    x: sk.f32
    v: sk.f32


def change_only(ps: sk.Array[Particle], out):
    p = ps[0]
    p.x = 1


def change_in_a_loop(ps: sk.Array[Particle], out):
    p = ps[0]
    for _ in range(len(out)):
        p.x += p.v
        p.v -= p.x


def read_another_field(ps: sk.Array[Particle], out):
    p = ps[0]
    p.x, out[0] = 1, 2
    out[1] = p.v


def change_each(ps: sk.Array[Particle], out):
    for p in ps:
        p.x += 1


@pytest.mark.parametrize(
    "body", [change_only, change_in_a_loop, read_another_field, change_each]
)
def test_a_change_to_a_copy_must_be_read(cpu, body):
    with pytest.raises(sk.CompileError) as error:
        run(body, np.zeros(1, Particle.dtype), np.zeros(2))
    assert_points_at(error.value, "p.x", "'p' is a copy")


def test_a_copy_that_is_read_may_change(cpu):
    def body(ps: sk.Array[Particle], out):
        p, total = ps[0], Particle(0, 0)
        for _ in range(2):
            p.x += p.v
            p.v += 1
            total.x += 1
            total.v += 1
        out[0], out[1] = p.x, total.v

    out = np.zeros(2)
    run(body, np.zeros(1, Particle.dtype), out)
    assert out.tolist() == [1, 2]
