"""Warps have 32 threads on every device, live and saved; the last may be partial."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import sarek as sk


@sk.kernel
def count(out):
    t = (sk.thread_id.z * sk.block_dim.y + sk.thread_id.y) * sk.block_dim.x
    out[t + sk.thread_id.x] = sk.warp_reduce(1)


def count_lanes(threads):
    warp = np.arange(threads) // 32
    return np.bincount(warp)[warp]


@pytest.mark.parametrize("block", [(64,), (8,), (100,), (5, 3, 3)])
def test_a_warp_has_32_threads_or_the_rest(device, block):
    out = np.zeros(np.prod(block), np.int32)
    count[1, block](out)
    assert_array_equal(out, count_lanes(len(out)))


def test_two_levels_of_sums(device):
    @sk.kernel
    def total(out, x):
        parts = sk.shared(32, sk.f64)
        part = sk.warp_reduce(x[sk.global_id.x])
        if sk.lane_id == 0:
            parts[sk.warp_id] = part
        sk.barrier()
        if sk.warp_id == 0:
            used = sk.lane_id * sk.warp_size < sk.block_dim.x
            out[sk.block_id.x] = sk.warp_reduce(parts[sk.lane_id] if used else 0.0)

    x, out = np.arange(3 * 200.0), np.zeros(3)
    total[3, 200](out, x)
    assert_array_equal(out, x.reshape(3, 200).sum(1))


def test_a_warp_for_each_row_of_its_own_length(device):
    @sk.kernel
    def scan_rows(x, starts):
        carried = 0
        end = starts[sk.warp_id + 1]
        for first in range(starts[sk.warp_id], end, 32):
            i = first + sk.lane_id
            value = x[i] if i < end else 0
            for step in (1, 2, 4, 8, 16):
                before = sk.shuffle_up(value, step)
                value += before if sk.lane_id >= step else 0
            if i < end:
                x[i] = carried + value
            carried += sk.shuffle(value, 31)

    x, starts = np.arange(300), np.array([0, 100, 100, 107, 300])
    expected = np.concatenate([row.cumsum() for row in np.split(x, starts[1:-1])])
    scan_rows[1, 128](x, starts)
    assert_array_equal(x, expected)


def test_a_saved_kernel_has_the_same_warps(device, tmp_path):
    if device.backend == "interpreter":
        pytest.skip("the interpreter runs no bundles")

    @sk.kernel(block=72)
    def saved(out):
        out[sk.thread_id.x] = sk.warp_reduce(1)

    out = np.zeros(72, np.int32)
    saved.save(tmp_path / "count.sarek", out)
    sk.load(tmp_path / "count.sarek").saved[1, 72](out)
    assert_array_equal(out, count_lanes(72))
