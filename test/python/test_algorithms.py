"""`sk.map`, `sk.reduce` and `sk.scan`, against NumPy and Python's own folds."""

import functools
import itertools
import operator
import re

import numpy as np
import pytest

import sarek as sk

RANDOM = np.random.default_rng(6)
PRIME = 10007


def compose(first, second):
    """Composes maps x -> a x + b, each packed in one integer. It does not commute."""
    a, b, c, d = first >> 16, first & 0xFFFF, second >> 16, second & 0xFFFF
    return a * c % PRIME << 16 | (b * c + d) % PRIME


def make_maps(count):
    a, b = RANDOM.integers(1, PRIME, (2, count), np.int32)
    return a << 16 | b


def test_map_broadcasts(device):
    for shapes in [
        ((1000,), (1000,)),
        ((5, 70), (5, 70)),
        ((5, 1), (70,)),
        ((2, 3, 1, 5), (3, 4, 1)),
        ((), ()),
        ((0, 3), (3,)),
    ]:
        x, y = (np.array(RANDOM.integers(-99, 99, s), np.int32) for s in shapes)
        result = sk.map(lambda a, b, c: a * c - b, x, y, 3)
        np.testing.assert_array_equal(result, np.asarray(x * 3 - y), strict=True)


def test_map_results(device):
    x = np.arange(6, dtype=np.int32)
    halves = sk.map(lambda a: a / 2, sk.to_device(x))
    assert isinstance(halves, sk.Vector) and halves.device is device
    np.testing.assert_array_equal(halves.numpy(), x / 2, strict=True)
    assert sk.map(lambda a: (a, a > 4), x[4:]).tolist() == [(4, False), (5, True)]
    cast = sk.map(lambda a: a / 2, x, dtype=np.uint8)
    np.testing.assert_array_equal(cast, np.uint8(x // 2), strict=True)
    for values in x.copy(), sk.to_device(x):
        sk.map(lambda a: a + 10, values[:-1], out=values[1:])
        assert list(values) == [0, 10, 11, 12, 13, 14]


def test_map_follows_a_changed_closure(cpu):
    def scale(a):
        return a * factor

    x = np.arange(3, dtype=np.int32)
    for factor, dtype in (2, np.int32), (0.5, np.float64), (3, np.int32):
        result = sk.map(scale, x)
        assert result.dtype == dtype and result.tolist() == [0, factor, 2 * factor]


def test_reduce(device):
    for count in 1, 255, 257, 8192, 8193, 20_000:
        x = make_maps(count)
        assert sk.reduce(compose, x) == functools.reduce(compose, x.tolist())
        assert sk.reduce(operator.add, x, dtype=sk.i64) == x.sum()
    assert sk.reduce(compose, x, 3 << 16) == functools.reduce(
        compose, x.tolist(), 3 << 16
    )
    assert sk.reduce(max, sk.to_device(x.reshape(100, -1)).T) == x.max()


def test_float_sums_have_the_same_bits_everywhere(device):
    x = RANDOM.standard_normal(30_000, np.float32)
    with sk.device("interpreter"):
        expected = sk.reduce("add", x)
    assert sk.reduce("add", x) == expected == pytest.approx(x.sum(dtype="f8"), abs=1e-3)


def test_scan(device):
    for count in 1, 8, 9, 2047, 2048, 2049, 5000:
        x = make_maps(count)
        assert sk.scan(compose, x).tolist() == list(
            itertools.accumulate(x.tolist(), compose)
        )
    vector = sk.to_device(x)
    assert sk.scan(compose, vector, 5, exclusive=True, out=vector) is vector
    assert list(vector) == list(
        itertools.accumulate(x[:-1].tolist(), compose, initial=5)
    )


@pytest.mark.parametrize("device", ["cpu", "cuda"], indirect=True)
def test_three_levels(device):
    x = RANDOM.integers(0, 256, 2048 * 2048 + 77, np.uint8)
    np.testing.assert_array_equal(sk.scan("add", x, dtype=sk.i64), np.cumsum(x))
    ones = np.broadcast_to(np.uint8(1), 8192 * 8192 + 5)
    assert sk.reduce("add", ones, dtype=sk.i32) == len(ones)


def test_bools_count_and_narrow_sums_do_not_wrap(cpu):
    mask = np.arange(600) % 2 == 0
    for add in "add", lambda a, b: a + b:
        assert sk.reduce(add, mask) == 300
    np.testing.assert_array_equal(sk.scan(operator.add, mask), np.cumsum(mask))
    assert sk.reduce(lambda a, b: a or b, mask) is np.True_
    assert sk.reduce("add", np.full(600, 200, np.uint8)) == 120_000


def test_records(device):
    @sk.record
    class Best:
        value: sk.f32
        index: sk.i32

    x = np.float32(RANDOM.integers(0, 50, 9000))
    pairs = sk.map(lambda v, i: Best(v, i), x, np.arange(len(x), dtype=np.int32))
    best = sk.reduce(lambda a, b: b if b.value > a.value else a, pairs)
    assert (best["value"], best["index"]) == (x.max(), x.argmax())


def test_empty_arrays_and_mistakes(cpu):
    nothing, x = np.empty(0, np.int32), np.ones(4, np.int32)
    assert sk.reduce("mul", nothing) == 1 and sk.reduce(min, nothing, 9) == 9
    assert sk.scan("add", nothing).shape == (0,)
    assert sk.scan("add", x, exclusive=True).tolist() == [0, 1, 2, 3]
    for mistake, message in [
        (lambda: sk.reduce(min, nothing), "needs `initial`"),
        (lambda: sk.scan(min, x, exclusive=True), "needs `initial`"),
        (lambda: sk.reduce("sum", x), "one of add, mul"),
        (lambda: sk.reduce(x, "add"), "expected an array"),
        (lambda: sk.reduce("add", x, 0.5), "`initial` must be of type i64"),
        (lambda: sk.reduce("add", x, out=x), "one element"),
        (lambda: sk.scan("add", x, out=x[1:]), r"shape \(4,\)"),
        (lambda: sk.map(x, abs), "a function first"),
        (lambda: sk.map(abs, 3), "needs an array"),
        (lambda: sk.map(abs, [1]), "np.asarray"),
        (lambda: sk.map(min, x, x[1:]), "do not broadcast"),
        (lambda: sk.map(abs, x, out=x[:1]), "do not broadcast"),
    ]:
        with pytest.raises(sk.LaunchError, match=message):
            mistake()
    for mistake, message in [
        (lambda: sk.map(lambda a: a + nowhere, x), "nowhere"),  # noqa: F821
        (lambda: sk.map(lambda a, b: a, x), "missing a required argument"),
        (lambda: sk.map(lambda a: a / 2, x, out=x), "without a cast"),
        (lambda: sk.reduce(lambda a, b: a / b, x), "without a cast"),
    ]:
        with pytest.raises(sk.CompileError, match=message) as raised:
            mistake()
        files = re.findall(r"^(\S.*?):\d+:\d+: ", str(raised.value), re.MULTILINE)
        assert set(files) == {__file__} and len(raised.traceback) == 3


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
def test_sums_and_products_have_numpys_types(cpu, dtype):
    x = RANDOM.integers(0, 2**32, 3000).astype(dtype)
    same = functools.partial(np.testing.assert_array_equal, strict=True)
    same(sk.reduce("add", x), x.sum())
    same(sk.scan(np.add, x), x.cumsum())
    same(sk.reduce("mul", x[:40] | x.dtype.type(1)), (x[:40] | x.dtype.type(1)).prod())
    same(sk.reduce("add", x, dtype=dtype), x.sum(dtype=dtype))
    same(sk.reduce("max", x), x.max())
    same(sk.reduce("and", x[:0]), np.bitwise_and.reduce(x[:0]))


def test_sums_widen(device):
    x = np.arange(9000, dtype=np.int32) + 2**30
    assert sk.reduce("add", x) == x.sum()
    np.testing.assert_array_equal(sk.scan("add", x), x.cumsum(), strict=True)
    assert sk.reduce("add", np.full(9000, 255, np.uint8)).dtype == np.uint64


def test_halves_are_summed_in_f32(device):
    x = np.full(9000, 1 + 2**-10, np.float16)
    x[0], x[-1] = 60000, -60000
    exact = x.cumsum(dtype=np.float64)
    total = sk.reduce("add", x)
    assert total.dtype == np.float16 and total == np.float16(exact[-1])
    running = sk.scan("add", x[1:-1], 3, exclusive=True)
    expected = np.float16(3 + np.arange(8998) * (1 + 2**-10))
    np.testing.assert_array_equal(running, expected, strict=True)
    ones, out = sk.empty(9000, sk.bf16).fill(1), sk.empty(9000, sk.bf16)
    sk.scan("add", ones, 0, out=out)
    rounded = sk.map(lambda a: sk.f32(sk.bf16(a)), np.arange(1, 9001, dtype=np.float32))
    np.testing.assert_array_equal(sk.map(lambda a: sk.f32(a), out), rounded)


@pytest.mark.parametrize("name, ufunc", [("min", np.minimum), ("max", np.maximum)])
def test_extremes_show_a_nan(device, name, ufunc):
    for position in 0, 300, 7999:
        x = RANDOM.standard_normal(8000, np.float32)
        assert sk.reduce(name, x) == ufunc.reduce(x)
        x[position] = np.nan
        assert np.isnan(sk.reduce(name, x))
    x[1000] = np.nan
    np.testing.assert_array_equal(sk.scan(name, x[:2000]), ufunc.accumulate(x[:2000]))


def test_a_nan_passes_through_every_level(cpu):
    x = np.ones(20_000, np.float16)
    assert np.isnan(sk.reduce(min, x, np.nan))
    x[9000] = np.nan
    assert np.isnan(sk.reduce(max, x)) and sk.reduce(np.fmax, x) == 1
    np.testing.assert_array_equal(sk.scan(np.minimum, x), np.minimum.accumulate(x))


@pytest.mark.parametrize("dtype", ["u1", "i2", "i4", "i8", "f2", "f4", "f8", "c8"])
def test_map_has_numpys_types(dtype):
    x = np.array([[1, 2, 50]], dtype)
    others = [
        3,
        0.5,
        2j,
        np.int16(3),
        np.float32(2),
        np.array(3),
        np.array([[2.0], [4]]),
    ]
    with sk.device("interpreter"):
        for other, function in itertools.product(
            others, [operator.mul, operator.truediv]
        ):
            got, expected = sk.map(function, x, other), function(x, other)
            assert (got.dtype, got.shape) == (expected.dtype, expected.shape), other
            np.testing.assert_allclose(
                got, expected, rtol=1e-3 if dtype == "f2" else 1e-6
            )


def test_map_widens_for_an_int_that_does_not_fit(cpu):
    x = np.uint8([1, 2])
    cases = (3, np.uint8), (1000, np.int64), (-1, np.int64), (4, np.uint8)
    for k, dtype in *cases, (2**40, np.int64), (2**63 + 5, np.uint64):
        np.testing.assert_array_equal(
            sk.map(operator.add, x, k), x.astype(dtype) + k, strict=True
        )


def test_complex128(device):
    x = np.arange(3000) * (1 + 2**-30) * (1 - 2j)
    vector = sk.to_device(x)
    vector[::2] = x[::2] = 0.1j
    np.testing.assert_array_equal(sk.map(lambda a: a + a, vector), x + x, strict=True)
    assert sk.reduce("add", vector, 1j) == pytest.approx(x.sum() + 1j, rel=1e-14)
    np.testing.assert_allclose(sk.scan("add", x), x.cumsum(), rtol=1e-12)
    np.testing.assert_array_equal(np.from_dlpack(vector, device="cpu"), x, strict=True)
