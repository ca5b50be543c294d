"""The CPU skips the work past a view's edges, which must not change a result."""

import numpy as np
import pytest

import sarek as sk

pytestmark = pytest.mark.usefixtures("cpu")


def whole_numbers(*shape):
    return np.random.default_rng(0).integers(-3, 4, shape).astype(np.float32)


def test_a_carried_tile_keeps_the_rows_that_a_later_trip_writes():
    @sk.kernel
    def rising(out, a):
        factor = sk.tile.load(a, (0, 0), (32, 32))
        total = sk.tile.full((32, 32), 0, sk.f32)
        for trip in range(out.shape[0]):
            total = sk.tile.matmul(factor, factor, total)
            sk.tile.store(out[trip], (30 - 10 * trip, 0), total)

    a, out = whole_numbers(32, 32), np.zeros((4, 32, 32), np.float32)
    rising[1, 32](out, a)
    for trip, first in enumerate([30, 20, 10, 0]):
        expected = (trip + 1) * a @ a
        np.testing.assert_array_equal(out[trip, first:], expected[: 32 - first])


def test_rows_that_are_not_written_still_count_in_a_reduction():
    @sk.kernel
    def sums(corner, columns, a):
        factor = sk.tile.load(a, (0, 0), (32, 32))
        square = factor @ factor
        sk.tile.store(corner, (0, 0), square)
        sk.tile.store(columns, (0, 0), sk.tile.reduce(square, "add", 0))

    a = whole_numbers(32, 32)
    corner, columns = np.zeros((2, 2), np.float32), np.zeros((1, 32), np.float32)
    sums[1, 32](corner, columns, a)
    np.testing.assert_array_equal(corner, (a @ a)[:2, :2])
    np.testing.assert_array_equal(columns[0], (a @ a).sum(0))


@sk.kernel
def product(out, a, b):
    left, right = sk.tile.load(a, (0, 0), (4, 32)), sk.tile.load(b, (0, 0), (32, 4))
    total = sk.tile.matmul(left, right, sk.tile.load(out, (0, 0), (4, 4)))
    sk.tile.store(out, (0, 0), total)


def test_the_fill_of_one_factor_times_infinity_is_nan():
    a, b = np.ones((4, 4), np.float32), np.ones((20, 4), np.float32)
    b[19] = np.inf
    out = np.zeros((4, 4), np.float32)
    product[1, 32](out, a, b)
    assert np.isnan(out).all()


def test_the_fill_adds_a_positive_zero():
    a, out = np.full((2, 4, 4), -0.0, np.float32)
    product[1, 32](out, a, np.ones((4, 4), np.float32))
    assert not np.signbit(out).any()
