"""`out` may overlap an input, whichever libraries the two come from."""

import array

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal
from test_dlpack import Wrapper

import sarek as sk

#: Several blocks and tiles, so that a missed overlap shows.
COUNT = 5000


def same(value):
    return value


def numbers():
    return np.arange(COUNT, dtype=np.int64)


def list_aliases():
    """Pairs of functions that give slices of one memory, as two kinds of array."""
    vector = sk.to_device(numbers(), "cpu")
    shared = np.from_dlpack(vector)
    yield vector.__getitem__, shared.__getitem__
    yield shared.__getitem__, vector.__getitem__
    yield lambda index: Wrapper(shared[index]), vector.__getitem__
    vector = sk.to_device(numbers())
    yield vector.__getitem__, vector.__getitem__
    buffer = array.array("q", range(COUNT))
    yield memoryview(buffer).__getitem__, np.asarray(buffer).__getitem__
    yield np.asarray(buffer).__getitem__, memoryview(buffer).__getitem__
    host = numbers()
    yield lambda index: Wrapper(host[index]), host.__getitem__
    odd = np.zeros(8 * COUNT + 1, np.uint8)[1:].view(np.int64)
    yield odd.__getitem__, odd.__getitem__


@pytest.mark.parametrize(
    "index", [np.s_[1:], np.s_[:0:-1]], ids=["shifted", "reversed"]
)
def test_every_kind_of_array(device, index):
    for source, target in list_aliases():
        for operation, expected in [
            (lambda x, out: sk.map(same, x, out=out), numbers()[:-1]),
            (lambda x, out: sk.scan("add", x, out=out), numbers()[:-1].cumsum()),
        ]:
            sk.map(same, numbers(), out=target(np.s_[:]))
            operation(source(np.s_[:-1]), target(index))
            assert_array_equal(np.asarray(target(index)), expected)


def test_a_copy_from_an_export(device):
    vector = sk.to_device(numbers(), "cpu")
    shared, expected = np.from_dlpack(vector), numbers()
    for to, source in (np.s_[1:], np.s_[:-1]), (np.s_[::2], np.s_[: COUNT // 2]):
        for wrap in same, Wrapper:
            vector[to] = wrap(shared[source])
            expected[to] = expected[source].copy()
            assert_array_equal(vector, expected)


def test_the_same_address_is_not_enough(device):
    x = numbers()
    sk.map(lambda a, first: a - first + 1, x[::-1], x[::-1][:1], out=x[::-1])
    assert_array_equal(x, numbers() - COUNT + 2)
    x = np.arange(COUNT, dtype=np.int32)
    wide = as_strided(x.view(np.int64), (COUNT // 2,), (8,))
    sk.map(same, x[: COUNT // 2], out=wide)
    assert_array_equal(wide, np.arange(COUNT // 2))
    x = numbers()
    sk.reduce("add", x, out=x[7:8])
    assert x[7] == numbers().sum()


def test_in_place_work_copies_nothing(cpu):
    vector = sk.to_device(numbers())
    with sk.profile() as profile:
        sk.map(lambda a: a + 1, np.from_dlpack(vector), out=vector)
        sk.map(same, vector[:10], out=vector[10:20])
    assert len(profile.launches) == 2


def test_out_must_not_repeat_its_elements(cpu):
    x = numbers()
    with pytest.raises(sk.LaunchError, match="elements of `out` are the same memory"):
        sk.map(lambda a: a + 1, x, out=as_strided(x, x.shape, (0,)))


def test_arrays_that_cannot_be_reshaped(cpu):
    table = np.arange(12, dtype=np.int64).reshape(3, 4)
    for x in memoryview(table), Wrapper(table), table.view(np.matrix):
        assert sk.reduce("add", x) == 66
        assert_array_equal(sk.scan("add", x), table.cumsum())
        assert_array_equal(sk.map(same, x), table)
    out = np.zeros((1, 1), np.int64)
    sk.reduce("add", table, out=Wrapper(out))
    assert out[0, 0] == 66


@pytest.mark.parametrize("device", ["cpu", "cuda"], indirect=True)
@pytest.mark.parametrize("decorate", [same, sk.pipeline])
def test_pytorch(device, decorate, torch):
    def make():
        return torch.arange(300 * 300, device=device.backend).reshape(300, 300)

    t = make()
    decorate(lambda t: sk.map(same, t.T, out=t))(t)
    assert torch.equal(t, make().T)
    t = make().reshape(-1)
    decorate(lambda t: sk.scan("add", t[:-1], out=t[1:]))(t)
    assert torch.equal(t[1:], make().reshape(-1)[:-1].cumsum(0))
    vector = sk.to_device(make())
    t = torch.from_dlpack(vector)
    decorate(lambda vector, t: vector.copy_from(t.T))(vector, t)
    assert torch.equal(t, make().T)
    vector[:, 1] = 7
    assert (t[:, 1] == 7).all() and torch.equal(t[:, 2:], make().T[:, 2:])
