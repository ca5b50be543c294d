"""Kernels in the shapes that the optimizer rearranges give NumPy's values, under
any plan. Their numbers are small integers, so every sum is exact in any order."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_array_equal

import sarek as sk

EAGER_LAUNCHES = 7


def make(*shape, dtype=np.float32, below=8):
    return np.random.default_rng(shape).integers(below, size=shape).astype(dtype)


def cover(shape, block):
    """A launch with a thread for each element. The last axis is x."""
    return tuple(
        -(-n // size) for n, size in zip(shape[::-1], block, strict=True)
    ), block


def under(*plans):
    """Runs a test under each of these plans, and under eager tuning."""
    return pytest.mark.parametrize("plan", [*plans, "eager"])


@pytest.fixture
def check(device, plan, monkeypatch):
    """Launches a function on a copy of `start`, which must become `expected`.
    `cpu_tries` is a part of a plan that the CPU's tuner must come up with."""
    is_eager, follows_plans = plan == "eager", device.backend != "interpreter"
    monkeypatch.setenv("SAREK_TUNE" if is_eager else "SAREK_PLAN", plan)

    def launch(function, geometry, expected, start, *arguments, cpu_tries=""):
        kernel, tried = sk.kernel(function), []
        for _ in range(EAGER_LAUNCHES if is_eager and follows_plans else 1):
            out = start.copy(order="K")
            kernel[geometry](out, *arguments)
            tried.append(kernel.statistics().plan)
            assert_array_equal(out, expected, f"under {tried[-1]}")
        if follows_plans and not is_eager:
            assert tried == [plan]
        elif device.backend == "cpu":
            assert any(cpu_tries in each for each in tried), tried

    return launch


def convolve(out, image, weights):
    filters, height, width = out.shape
    i = sk.global_id.x
    if i >= filters * height * width:
        return
    f, y, x = i // (width * height), i // width % height, i % width
    total = 0.0
    for c in range(image.shape[0]):
        for dy in range(3):
            for dx in range(3):
                row, column = y + dy - 1, x + dx - 1
                if 0 <= row < height and 0 <= column < width:
                    total += image[c, row, column] * weights[f, c, dy, dx]
    out[f, y, x] = total


@under("plain", "regroup=16x2+blocks=1x2", "regroup=32x4+neighbours=1x2+vectors=2")
def test_a_convolution_over_flat_ids(check):
    image, weights = make(3, 7, 37), make(5, 3, 3, 3)
    windows = sliding_window_view(np.pad(image, [(0,), (1,), (1,)]), (3, 3), (1, 2))
    expected = np.einsum("cyxij,fcij->fyx", windows, weights)
    geometry = cover([expected.size], (96,))
    check(
        convolve,
        geometry,
        expected,
        np.ones_like(expected),
        image,
        weights,
        cpu_tries="regroup",
    )


def blur_clamped(out, image):
    x, y = sk.global_id.x, sk.global_id.y
    height, width, _ = image.shape
    if x < width and y < height:
        for c in range(3):
            total = 0
            for d in range(-1, 2):
                total += sk.i32(image[y, min(max(x + d, 0), width - 1), c])
                total += sk.i32(image[min(max(y + d, 0), height - 1), x, c])
            out[y, x, c] = sk.u8(total // 6)


def blur_periodic(out, image):
    x, y = sk.global_id.x, sk.global_id.y
    height, width, _ = image.shape
    if x < width and y < height:
        for c in range(3):
            total = 0
            for d in range(-1, 2):
                total += sk.i32(image[y, (x + d + width) % width, c])
                total += sk.i32(image[(y + d) % height, x, c])
            out[y, x, c] = sk.u8(total // 6)


@under("regroup=16x4")
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("blur", "border"), [(blur_clamped, "edge"), (blur_periodic, "wrap")]
)
def test_a_stencil_on_rgb_bytes(check, blur, border, order):
    image = np.asarray(make(35, 101, 3, dtype=np.uint8, below=256), order=order)
    wide = np.pad(image.astype(np.int32), [(1,), (1,), (0,)], border)
    total = sliding_window_view(wide[1:-1], 3, 1).sum(-1)
    total += sliding_window_view(wide[:, 1:-1], 3, 0).sum(-1)
    check(blur, cover((35, 101), (16, 4)), total // 6, np.ones_like(image), image)


def multiply(c, a, b):
    j, i = sk.global_id.x, sk.global_id.y
    if i < c.shape[0] and j < c.shape[1]:
        for k in range(a.shape[1]):
            c[i, j] += a[i, k] * b[k, j]


@under("tile=8", "regroup=16x4+tile=16+blocks=2x2", "unroll=8+vectors=1")
@pytest.mark.parametrize("order", "CF")
def test_a_product_with_its_sum_in_memory(check, order):
    c, a, b = make(21, 45), make(21, 37), np.asarray(make(37, 45), order=order)
    check(multiply, cover(c.shape, (16, 8)), c + a @ b, c, a, b, cpu_tries="regroup")


def correlate(out, data):
    p = sk.global_id.x
    if p < data.shape[1]:
        for q in range(p, data.shape[1]):
            out[p, q] = 0.0
            for k in range(data.shape[0]):
                out[p, q] += data[k, p] * data[k, q]


@under("jam=4", "regroup=8+jam=2")
def test_a_triangular_nest(check):
    data = make(19, 83)
    start = np.full((83, 83), -1, np.float32)
    expected = np.triu(data.T @ data) + np.tril(start, -1)
    check(correlate, cover([83], (16,)), expected, start, data, cpu_tries="jam")


def find_nearest(out, points, centres):
    i = sk.global_id.x
    if i < points.shape[0]:
        least = 1e9
        for j in range(centres.shape[0]):
            distance = 0.0
            for d in range(points.shape[1]):
                step = points[i, d] - centres[j, d]
                distance += step * step
            least = min(least, distance)
        out[i] = least


@under("jam=2")
def test_a_row_that_is_read_again_and_again(check):
    points, centres = make(75, 13), make(11, 13)
    expected = ((points[:, None] - centres) ** 2).sum(-1).min(-1)
    check(find_nearest, cover([75], (32,)), expected, make(75), points, centres)


def count(counts, keys):
    i = sk.global_id.x
    if i < keys.shape[0]:
        sk.atomic_add(counts, keys[i], 1)


@under("gather=4", "gather=2+blocks=2")
def test_a_histogram(check):
    keys, start = make(1391, dtype=np.uint8, below=100), make(100, dtype=np.int32)
    expected = start + np.bincount(keys, minlength=100)
    check(count, cover(keys.shape, (64,)), expected, start, keys, cpu_tries="gather")


def centre_rows(out, x):
    row, lane = sk.global_id.x // 32, sk.global_id.x % 32
    if row < x.shape[0]:
        part = 0.0
        for j in range(lane, x.shape[1], 32):
            part += x[row, j]
        total = sk.warp_reduce(part)
        for j in range(lane, x.shape[1], 32):
            out[row, j] = x[row, j] - total


@under("regroup=16+vectors=2")
def test_a_warp_for_each_row(check):
    x = make(11, 75)
    check(centre_rows, (3, 128), x - x.sum(1, keepdims=True), np.ones_like(x), x)


def sweep(tiles):
    """Adds to each cell the greater of those above it and to its left."""
    tile = sk.shared((9, 9), sk.i32)
    block, t = sk.block_id.x, sk.thread_id.x
    tile[0, t + 1] = tile[t + 1, 0] = 0
    for y in range(8):
        tile[y + 1, t + 1] = tiles[block, y, t]
    sk.barrier()
    for diagonal in range(15):
        y = diagonal - t
        if 0 <= y < 8:
            tile[y + 1, t + 1] += max(tile[y, t + 1], tile[y + 1, t])
        sk.barrier()
    for y in range(8):
        tiles[block, y, t] = tile[y + 1, t + 1]


@under("serial")
def test_small_blocks_that_sweep_diagonals(check):
    tiles = make(21, 8, 8, dtype=np.int32)
    best = np.pad(tiles, [(0, 0), (1, 0), (1, 0)])
    for y, x in np.ndindex(8, 8):
        best[:, y + 1, x + 1] += np.maximum(best[:, y, x + 1], best[:, y + 1, x])
    check(sweep, (21, 8), best[:, 1:, 1:], tiles, cpu_tries="serial")


def count_in_blocks(out, keys):
    counts = sk.shared(8, sk.i32)
    counts[sk.thread_id.x] = 0
    sk.barrier()
    sk.atomic_add(counts, keys[sk.block_id.x, sk.thread_id.x], 1)
    sk.barrier()
    out[sk.block_id.x, sk.thread_id.x] = counts[sk.thread_id.x]


@under("serial")
def test_small_blocks_with_shared_atomics(check):
    keys = make(21, 8, dtype=np.int32)
    expected = [np.bincount(row, minlength=8) for row in keys]
    check(count_in_blocks, (21, 8), expected, np.ones_like(keys), keys)


def swap_small(pairs, keys):
    i = sk.global_id.x
    value = keys[i]
    if value < 4:
        old = pairs[0, i]
        pairs[0, i] = value + 100
        value = old
    pairs[1, i] = value


@under("vectors=1")
def test_a_swap_under_a_branch(check):
    """LLVM can move a masked load to the select that uses it, past a store."""
    pairs, keys = make(2, 128, dtype=np.int32), make(128, dtype=np.int32)
    expected = np.where(keys < 4, [keys + 100, pairs[0]], [pairs[0], keys])
    check(swap_small, (2, 64), expected, pairs, keys)


def add_by_columns(out, values):
    i = sk.global_id.x
    if i < out.size:
        y, x = i % out.shape[0], i // out.shape[0]
        out[y, x] += values[y, x]


@under("regroup=64+blocks=1x8+vectors=1")
@pytest.mark.parametrize("fields", [3, 5, 7])
def test_records_that_fill_no_whole_vector(check, fields):
    start, values = make(1001, fields), make(1001, fields, below=5)
    check(add_by_columns, cover([start.size], (256,)), start + values, start, values)
