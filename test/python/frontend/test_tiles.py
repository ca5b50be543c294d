"""Tiles give what NumPy gives, and their elements what single numbers would."""

import math
import operator
import pickle

import numpy as np
import pytest
from support import run

import sarek as sk
from sarek import tile

SHAPE = (5, 7)
TABLE = np.arange(12, dtype=np.float32).reshape(3, 4)
equal = np.testing.assert_array_equal


def draw(shape, dtype=np.float32, low=-4, high=5, seed=0):
    return np.random.default_rng(seed).integers(low, high, shape).astype(dtype)


@sk.kernel(block=64)
def product(c, a, b, size: sk.Const[int]):
    i, j = sk.block_id.y * size, sk.block_id.x * size
    total = tile.full((size, size), 0, c.dtype)
    for k in range(0, a.shape[1], 16):
        total += tile.load(a, (i, k), (size, 16)) @ tile.load(b, (k, j), (16, size))
    tile.store(c, (i, j), total)


@pytest.mark.parametrize(
    "left, right, total",
    [("f2", "f2", "f4"), ("f4", "f4", "f4"), ("f8", "f8", "f8"), ("u1", "i1", "i4")],
)
def test_product_with_ragged_edges(device, left, right, total):
    a, b = draw((21, 37), left, 0, 200), draw((19, 37), right, -100, 100).T
    c = np.zeros((21, 19), total)
    product[(2, 2), 64](c, a, b, 16)
    equal(c, a.astype("f8") @ b.astype("f8"))


def test_views_origins_and_fills(device):
    def kernel(out, x, bias):
        tile.store(out[0], (0, 0), tile.load(x[1].T, (-1, -2), (4, 6), fill=9))
        tile.store(out[1], (0, 0), tile.load(x[0, ::-1, 1::2], (0, 0), (4, 6)))
        tile.store(out[2], (-1, 3), tile.load(TABLE, (0, 0), (3, 4)))
        row = tile.load(bias[None, :], (0, 1), (1, 6))
        tile.store(out[3], (0, 0), row + tile.load(bias[:, None], (0, 0), (4, 1)))

    x, bias = draw((2, 4, 12)), draw(7, seed=1)
    out = np.full((4, 4, 6), -7, np.float32)
    run(kernel, out, x, bias, threads=(3, 2))
    equal(out[0], np.pad(x[1].T, ((1, 0), (2, 0)), constant_values=9)[:4])
    equal(out[1], x[0, ::-1, 1::2])
    equal(out[2], np.pad(TABLE[1:, :3], ((0, 2), (3, 0)), constant_values=-7))
    equal(out[3], bias[None, 1:] + bias[:4, None])


def test_new_axes(device):
    def kernel(out, x):
        out[0] = x[None][0, 1, 2]
        out[1] = x[:, None, ::-1][1, 0, 0]
        out[2] = x[..., None, None][0, 2, 0, 0]
        out[3] = x[1, None, 1][0]
        out[4] = x[None, 1:, None].shape == (1, 1, 1, 3)

    x, out = np.arange(6).reshape(2, 3), np.zeros(5, np.int64)
    run(kernel, out, x)
    equal(out, [5, 5, 2, 4, 1])


def on_floats(x, y, n, i, s):
    first = x * y + x, s * x - 1, 1 - x * s * s, s * s + x, x * y - y * x, -x / y
    weak = math.exp(x) * y, i * 0.1 + x, i / 3, math.sqrt(abs(x)) + 0.1, n * s
    named = np.tanh(x), sk.rsqrt(y * y), sk.fma(x, y, s), math.hypot(x, y, 1), x**3
    chosen = min(x, y, 0.5), max((x, s)), np.maximum(x, 0), np.clip(x, -0.5, y)
    masks = np.where(x < y, x, -1e30), np.where((i > 2) & (x > 0), 0.1, s), np.sign(x)
    casts = sk.f16(x), sk.i8(x * 100), math.floor(x * 9), sk.bitcast(x, sk.u32)
    table = x * (0.1, 0.2)[int(s > 1)]
    return *first, *weak, *named, *chosen, *masks, *casts, *divmod(x, y), table


def on_integers(x, y, n, i, s):
    byte, word = sk.u8(n), sk.u32(n)
    first = n * n, n + i, n // 7, n % (i + 1), n >> 3, -n, ~n, i << i, sk.popcount(n)
    unsigned = byte + 200, byte // 3, word > 5, word >> 30, max(word, 7), sk.f32(word)
    masks = np.where(n > 0, 1, 0) * 300, (n > 0) + (i > 3), np.isnan(n), i < 100
    return *first, *unsigned, *masks, np.where(n > 0, byte, n), operator.xor(n, i)


@pytest.mark.parametrize(
    "function, dtype", [(on_floats, "f4"), (on_floats, "f8"), (on_integers, "f8")]
)
def test_elements_have_the_bits_of_numbers(device, function, dtype):
    def kernel(tiles, numbers, x, y, n, s):
        row, column = sk.thread_id.y, sk.thread_id.x
        own = x[row, column], y[row, 0], n[0, column], column
        for at, result in enumerate(function(*own, s)):
            numbers[at, row, column] = result
        whole = (
            tile.load(x, (0, 0), SHAPE),
            tile.load(y, (0, 0), (SHAPE[0], 1)),
            tile.load(n, (0, 0), (1, SHAPE[1])),
            tile.iota((1, SHAPE[1]), -1),
        )
        for at, result in enumerate(function(*whole, s)):
            tile.store(tiles[at], (0, 0), np.where(whole[0] < 99, result, result))

    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, *SHAPE)).astype(np.float32)
    tiles, numbers = np.zeros((2, 32, *SHAPE), dtype)
    n = draw(SHAPE, np.int32, -(2**31), 2**31)
    run(kernel, tiles, numbers, x, y, n, 1.1, threads=SHAPE[::-1])
    assert numbers[:20].any(axis=(1, 2)).sum() >= 19
    equal(tiles, numbers)


def test_attributes_and_types(cpu):
    def kernel(out, x, scale):
        t, index = tile.load(x, (0, 0), (2, 3)), tile.iota((2, 3), 0)
        half = t.astype(sk.f16)
        out[0] = t.T.shape == (3, 2) and t.ndim == 2
        out[1] = (t * scale).dtype == sk.f32 and (half * scale).dtype == sk.f16
        out[2] = index.dtype == sk.i64 and (index + t).dtype == sk.f32
        out[3] = tile.iota((2, 3), 1, dtype=sk.i32).dtype == sk.i32
        out[4] = (half @ half.T).dtype == sk.f32 and (~(t > 0)).dtype == sk.bool
        out[5] = tile.reduce(sk.u8(t), "add", 0).dtype == sk.i64
        out[6] = np.where(t > 0, half, 0.1).dtype == sk.f16

    out = np.zeros(7, bool)
    run(kernel, out, TABLE.copy(), 0.1)
    assert out.all(), out


def test_reductions(device):
    def kernel(out, x, n):
        t, byte = tile.load(x, (0, 0), SHAPE), tile.load(n, (0, 0), SHAPE)
        results = (
            tile.reduce(t, "max", 1),
            tile.reduce(t, np.maximum, -1),
            tile.reduce(t, min, 0).T,
            tile.reduce(byte, np.add, 1),
            tile.reduce(byte, max, 1),
            tile.reduce(byte, operator.xor, -2).T,
            tile.reduce(~(byte > 99), "sum", 1),
            tile.reduce(byte > 99, "max", 1),
            tile.reduce(tile.iota(SHAPE, 1) * 0.5 + 1, "mul", 1),
        )
        for at, result in enumerate(results):
            tile.store(out, (0, at), result)

    x, n, out = draw(SHAPE), draw(SHAPE, np.uint8, 0, 256), np.zeros((5, 9))
    x[1, 2] = np.nan
    run(kernel, out, x, n, threads=12)
    expected = (
        *(np.nanmax(x, 1), x.max(1), np.nanmin(x, 0)[:5]),
        *(n.sum(1), n.max(1), np.bitwise_xor.reduce(n, 0)[:5]),
        *((n <= 99).sum(1), (n > 99).max(1), [np.prod(np.arange(7) * 0.5 + 1)] * 5),
    )
    equal(out, np.transpose(expected))


def step(pair, count):
    if count % 2:
        return pair[1], pair[0] + 1
    return pair[0] * 2, pair[1]


def walk(a, b, count):
    def shifted(t):
        return t + b

    pair = a, b
    for k in range(count):
        pair = step(pair, k)
        if k == 4:
            break
    while count > 3:
        a, count = shifted(a), count - 2
    return (pair[0] if count == 3 else pair[1]) - a


def test_tiles_pass_through_control_flow(device):
    @sk.kernel
    def kernel(out, x, y):
        a, b = tile.load(x, (0, 0), SHAPE), tile.load(y, (0, 0), SHAPE)
        tile.store(out[sk.block_id.x], (0, 0), walk(a, b, sk.block_id.x))

    # The tiles of f16 become f32 where they meet the others.
    x, y, out = draw(SHAPE, np.float16), draw(SHAPE, seed=1), np.zeros((8, *SHAPE))
    kernel[8, 32](out, x, y)
    equal(out, [walk(x, y, count) for count in range(8)])


def test_tiles_mix_with_thread_code(device):
    def kernel(out, x):
        staged, i = sk.shared((4, 4), sk.f32), sk.thread_id.x
        t = tile.load(x, (0, 0), (4, 4))
        tile.store(staged, (0, 0), tile.matmul(t, t.T, total=1))
        staged[i // 4, i % 4] += i
        bias = tile.load(x, (0, 0), (1, 4))
        tile.store(out, (0, 0), tile.matmul(tile.load(staged, (0, 0), (4, 4)), t, bias))

    x, out = draw((4, 4)), np.zeros((4, 4), np.float32)
    run(kernel, out, x, threads=16)
    equal(out, (x @ x.T + 1 + np.arange(16).reshape(4, 4)) @ x + x[0])


def test_a_kernel_is_pickled_and_saved(cpu, tmp_path):
    @sk.kernel(block=8)
    def square(out: sk.Array[sk.f32, 2], x: sk.Array[sk.f32, 2]):
        t = sk.tile.load(x, (0, 0), (4, 4))
        tile.store(out, (0, 0), t @ t)

    x = draw((4, 4))
    square.save(tmp_path / "square.sarek", x, x)
    saved = sk.load(tmp_path / "square.sarek").square
    for kernel in (pickle.loads(pickle.dumps(square)), saved):
        out = np.zeros_like(x)
        kernel[1, 8](out, x)
        equal(out, x @ x)


@pytest.mark.parametrize("depth", [8192, 1000])
def test_a_very_long_sum(device, depth):
    @sk.kernel
    def long(c, a, b, depth: sk.Const[int]):
        row = tile.load(a, (0, -3), (1, depth), 2)
        tile.store(c, (0, 0), row @ tile.load(b, (0, 0), (depth, 8), 1))

    a, b, c = draw((1, depth)), draw((depth - 5, 8), seed=1), np.zeros((1, 8), "f4")
    long[1, 128](c, a, b, depth)
    row = np.pad(a[:, :-3], ((0, 0), (3, 0)), constant_values=2)
    equal(c, row @ np.pad(b, ((0, 5), (0, 0)), constant_values=1))


def test_a_huge_unsigned_origin_lies_past_the_array(device):
    @sk.kernel
    def move(out, x, origins):
        tile.store(out, (0, 0), tile.load(x, (origins[0], 0), SHAPE, 9))
        tile.store(x, (origins[0], 0), tile.full(SHAPE, 7, sk.f32))

    out, x = draw(SHAPE), draw(SHAPE)
    move[1, 32](out, x, np.array([2**64 - 1], np.uint64))
    equal(out, np.full(SHAPE, 9))
    equal(x, draw(SHAPE))
