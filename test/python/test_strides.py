"""Sizes and strides at the limits of 64 bits."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided
from test_dlpack import Wrapper, double

import sarek as sk

TOO_LARGE = "covers more bytes than 64 bits can count"
#: Shapes, and strides in bytes.
WRAPPING = [
    ((5,), (1 << 62,)),
    ((3,), (-1 << 63,)),
    ((2, 2), (1 << 62, 1 << 62)),
    ((2, 2), (1 << 62, -1 << 62)),
    ((2,), (-1 << 60,)),  # It begins below address zero.
]


def strided(shape, strides):
    return as_strided(np.ones(1, np.float32), shape, strides)


# The arrays stay out of the tests' arguments, which pytest may print.
@pytest.mark.parametrize(("shape", "strides"), WRAPPING)
@pytest.mark.parametrize("kind", [np.asarray, Wrapper])
def test_an_array_that_wraps_is_refused(cpu, kind, shape, strides):
    out = np.zeros(shape, np.float32)
    with pytest.raises(sk.LaunchError, match=f"argument 'x'.*{TOO_LARGE}"):
        double.over(1)(out, kind(strided(shape, strides)))
    with pytest.raises(sk.LaunchError, match=TOO_LARGE):
        sk.map(abs, kind(strided(shape, strides)), out=out)


def test_a_view_that_wraps_is_refused(cpu):
    vector = sk.zeros(8)
    for shape, strides in ((5,), (1 << 62,)), ((1 << 32, 1 << 32), (0, 0)):
        with pytest.raises(sk.LaunchError, match=TOO_LARGE):
            sk.Vector(vector, 0, shape, strides)
    for offset, stride in (1 << 62, 1), (-1 << 63, 1), (7, 1), (0, -1):
        with pytest.raises(sk.LaunchError, match="does not lie inside"):
            sk.Vector(vector, offset, (2,), (stride,))


def test_strides_that_no_index_multiplies_do_not_count(device):
    out = np.zeros(3, np.float32)
    double.over(3)(out[:0], strided((0,), (1 << 62,)))
    double.over(3)(out[:1], strided((1,), (-1 << 63,)))
    assert out.tolist() == [2, 0, 0]
    double.over(3)(out[::-1], strided((3,), (0,)))
    assert out.tolist() == [2, 2, 2]
