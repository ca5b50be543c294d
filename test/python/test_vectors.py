"""Vectors, against NumPy arrays that get the same operations."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import sarek as sk


@sk.kernel
def increment(x):
    j, i = sk.global_id.x, sk.global_id.y
    if i < x.shape[0] and j < x.shape[1]:
        x[i, j] += 1


@sk.record
class Point:
    tag: sk.u8
    x: sk.f32


INDICES = [np.s_[:], np.s_[1:4], np.s_[::-2, 1::3], np.s_[None, -1], np.s_[..., 2:3]]
INDICES += [np.s_[2:2], np.s_[::-1, ::-1]]


def test_views(device):
    host = np.arange(42, dtype=np.int32).reshape(6, 7)
    vector = sk.to_device(host)
    assert (vector.shape, vector.dtype, vector.device) == ((6, 7), np.int32, device)
    for number, index in enumerate(INDICES):
        view, expected = vector[index], host[index]
        increment.over(view.shape[::-1])(view)
        expected += 1
        np.testing.assert_array_equal(view.numpy(), expected, strict=True)
        np.testing.assert_array_equal(view.T.reshape(-1), expected.T.reshape(-1))
        if number % 2:
            view.fill(-number)
            expected.fill(-number)
        else:
            view.copy_from(expected * 2)
            expected *= 2
        np.testing.assert_array_equal(vector, host)


def test_elements_and_copies(device):
    vector = sk.to_device(np.arange(8, dtype=np.int16))
    vector[-1] = 70
    assert (vector[2], vector[7], len(vector)) == (2, 70, 8)
    vector[1:] = vector[:-1]
    assert list(vector) == [0, 0, 1, 2, 3, 4, 5, 6]
    assert (vector == 0).sum() == 2 and (vector != vector.copy()).sum() == 0
    vector[::-1] = vector
    copy = vector.copy()
    vector[:3] = [1, 1, 1]
    assert list(copy) == [6, 5, 4, 3, 2, 1, 0, 0]
    assert list(pickle.loads(pickle.dumps(vector[::2]))) == [1, 1, 2, 0]


def test_records_and_other_types(device):
    points = sk.zeros(3, Point)
    points[1:].fill(Point(4, 0.5))
    assert points.numpy().tolist() == [(0, 0), (4, 0.5), (4, 0.5)]
    packed = np.array([(1, 2.0)], [("tag", "u1"), ("x", ">f4")])
    assert sk.to_device(packed).numpy().tolist() == [(1, 2)]
    assert sk.zeros((), bool).fill(True).numpy() == np.True_
    assert sk.zeros((2, 0), np.complex64).numpy().shape == (2, 0)


def test_variants(device):
    @sk.variant
    class Shape:
        square: sk.f32
        nothing: None

    values = [Shape.square(2), Shape.nothing(), Shape.square(3)]
    vector = sk.to_device(sk.encode(values, Shape)[::-1])
    vector[::2] = vector[::-2]
    vector[1] = Shape.square(5)
    values[1] = Shape.square(5)
    assert sk.decode(vector.numpy(), Shape) == values


def test_vectors_follow_their_launches(device):
    vector = sk.zeros((2, 2), sk.i32, "cpu")
    increment[1, (2, 2)](vector)
    assert vector.device is device
    with sk.device("interpreter"):
        increment[1, (2, 2)](vector[:1])
    increment[1, (2, 2)](vector)
    assert vector.numpy().tolist() == [[3, 3], [2, 2]]


def test_a_launch_outside_any_with_goes_to_the_vector():
    vector = sk.zeros((1, 1), sk.i32, "interpreter")
    with sk.profile() as profile:
        increment[1, 1](vector)
    assert [launch.device for launch in profile.launches] == ["interpreter:0"]


def test_mistakes(cpu):
    vector = sk.zeros(4, sk.u8)
    for mistake, message in [
        (lambda: sk.empty(-1), "negative"),
        (lambda: sk.empty(2.5), "made of integers"),
        (lambda: sk.empty((2**40, 2**40)), "too large"),
        (lambda: sk.empty(2**50, sk.u8), "allocate|memory"),
        (lambda: sk.empty(1, str), "no type"),
        (lambda: sk.to_device({}), "no type"),
        (lambda: vector.fill(256), "does not fit"),
        (lambda: vector.fill(0.5), "integer"),
        (lambda: vector.copy_from(np.zeros(3, np.uint8)), r"shape \(3,\)"),
        (lambda: vector.copy_from(np.zeros(4)), "float64 to a vector of u8"),
        (lambda: vector.copy_from([1, 2, 3, 256]), "256"),
        (lambda: vector.copy_from(np.arange(-1, 3)), "-1"),
    ]:
        with pytest.raises(sk.LaunchError, match=message):
            mistake()
    for index in 4, (0, 0), [0, 1], True, np.ones(4, bool):
        with pytest.raises(IndexError):
            vector[index]
    assert not vector.numpy().any()


def test_reshape_is_a_view_where_numpys_is(device):
    host = np.arange(48, dtype=np.int32).reshape(4, 3, 4)
    vector = sk.to_device(host)
    for reshape in [
        lambda x: x[:, :1, 0].reshape(-1, 1),
        lambda x: x[::-1, :, ::2].reshape(4, 6),
        lambda x: x[:, :, :2].reshape(12, 2),
        lambda x: x[:, :, :2].reshape(4, 6),
        lambda x: x.T[0, 0].reshape(2, 2),
        lambda x: x[:, 0, 0].ravel()[None],
    ]:
        view, expected = reshape(vector), reshape(host)
        increment.over(view.shape[::-1])(view)
        expected += 1
        np.testing.assert_array_equal(view, expected)
        np.testing.assert_array_equal(vector, host)


@pytest.mark.parametrize("is_exported", [False, True])
def test_threads_store_to_their_own_columns(device, is_exported):
    vector = sk.zeros((2000, 4), sk.i32, "cpu" if is_exported else device)
    shared = np.from_dlpack(vector) if is_exported else vector

    def own(column):
        with device:
            view = (vector if column else shared)[:, column : column + 1]
            for value in range(0, 60, 2):
                if column % 2:
                    view.fill(value)
                else:
                    view[:] = np.full((2000, 1), value, np.int32)
                if column == 3:
                    increment.over((1, 2000))(view)
                assert (np.asarray(view) == value + (column == 3)).all()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(own, range(4)))
    assert (vector == [58, 58, 58, 59]).all()


def test_stores_broadcast(device):
    vector, host = sk.zeros((3, 4), sk.i32), np.zeros((3, 4), np.int32)
    for x in vector, host:
        x[:] = (1, 2, 3, 4)
        x[1:, ::2] = [[5], [6]]
        x[0] = x[None, 2, ::-1]
        x[:, 1] = np.array(9)
    np.testing.assert_array_equal(vector, host)


def test_a_store_to_an_elements_field_is_not_lost(cpu):
    points = sk.zeros(3, Point)
    for point in points[0], next(iter(points)):
        with pytest.raises(ValueError, match="read-only"):
            point["x"] = 1
