"""NumPy arrays as arguments: every layout, on every device."""

import array

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided, sliding_window_view

import sarek as sk


@sk.kernel
def add(out, x):
    j, i = sk.global_id.x, sk.global_id.y
    if i < out.shape[0] and j < out.shape[1]:
        out[i, j] += x[i, j]


@sk.kernel
def write_then_read(seen, a, b):
    a[1] = 7
    seen[0] = b[0]


@sk.kernel
def step(particles):
    i = sk.global_id.x
    particles[i].position += particles[i].flags


def launch_add(out, x):
    add.over(out.shape[::-1])(out, x)


VIEWS = [
    lambda a: a[:4, :6],
    lambda a: a[:6, :4].T,
    lambda a: a[7::-2, 11::-2],
    lambda a: a[3::5, 1::4][:4, :6],
    lambda a: a.reshape(-1)[5:29].reshape(4, 6),
    lambda a: a.reshape(-1)[28:4:-1].reshape(6, 4).T,
]


def test_any_strides_and_nothing_else_changes(device):
    for view_out, view_in in zip(VIEWS, VIEWS[::-1], strict=True):
        whole = np.arange(24 * 24, dtype=np.float32).reshape(24, 24)
        x, expected = view_in(whole * 1000), whole.copy()
        view_out(expected)[...] += x
        launch_add(view_out(whole), x)
        np.testing.assert_array_equal(whole, expected)


def test_repeated_elements(device):
    row = np.arange(9, dtype=np.float32)
    for x in np.broadcast_to(row[:6], (4, 6)), sliding_window_view(row, 6):
        out = np.zeros((4, 6), np.float32)
        launch_add(out, x)
        np.testing.assert_array_equal(out, x)


def test_ranks_zero_and_five_and_empty_arrays(device):
    @sk.kernel
    def pick(out, x, nothing):
        out[()] = x[1, 0, 2, 1, 3] + len(nothing)

    x = np.arange(720, dtype=np.int32).reshape(6, 5, 4, 3, 2).transpose(4, 3, 2, 1, 0)
    out = np.zeros((), np.int32)
    pick[1, 1](out, x, np.empty(0, np.int8))
    assert out == x[1, 0, 2, 1, 3]
    launch_add(np.empty((0, 6), np.float32), np.empty((0, 6), np.float32))


def test_overlap_is_kept(device):
    seen = np.zeros(1, np.int32)
    for make in [
        lambda m: (m[:4], m[1:]),
        lambda m: (m[::2], m[2:]),
        lambda m: (m[::-1], m[38::-7]),
        lambda m: (m[::10], m[10::10]),
    ]:
        memory = np.zeros(40, np.int32)
        write_then_read[1, 1](seen, *make(memory))
        assert seen[0] == 7 and memory.sum() == 7
        seen[0] = 0


def test_overlap_of_two_types_and_within_one_array(device):
    seen, memory = np.zeros(1, np.int32), np.zeros(8, np.int32)
    write_then_read[1, 1](seen, memory.view(np.uint8)[3:], memory[1:])
    assert seen[0] == 7 and memory[1] == 7

    @sk.kernel
    def through_one(seen, a):
        a[0, 1] = 5
        seen[0] = a[1, 0]

    memory = np.zeros(200, np.int32)
    through_one[1, 1](seen, as_strided(memory, (2, 2), (200, 200)))
    assert seen[0] == 5 and memory[50] == 5 and memory.sum() == 5


def test_only_written_arrays_come_back(device):
    if device.capabilities.shares_host_memory:
        pytest.skip("the device works in place")
    out, matrix = np.zeros((64, 1), np.float32), np.ones((64, 500), np.float32)
    before = device.memory_statistics()
    launch_add(out, matrix[:, 3:4])
    after = device.memory_statistics()
    assert after.bytes_to_device - before.bytes_to_device == 2 * out.nbytes
    assert after.bytes_from_device - before.bytes_from_device == out.nbytes
    assert (out == 1).all()


def test_the_cpu_copies_nothing(cpu):
    out = np.zeros((4, 6), np.float32)
    with sk.profile() as profile:
        launch_add(out[::-1], np.ones((6, 4), np.float32).T)
    assert (out == 1).all() and len(profile.launches) == 1 and not profile.transfers


def test_read_only(device):
    frozen, out = np.ones((4, 6), np.float32), np.zeros((4, 6), np.float32)
    frozen.flags.writeable = False
    launch_add(out, frozen)
    with pytest.raises(sk.LaunchError, match="'add', argument 'out'.*read-only"):
        launch_add(frozen, out)
    assert (out == 1).all() and (frozen == 1).all()


FIELDS = [("flags", "u1"), ("position", "f4"), ("spare", "i2", (3,))]


@pytest.mark.parametrize(
    "dtype",
    [np.dtype(FIELDS, align=True), np.dtype(FIELDS), np.dtype(FIELDS).newbyteorder()],
    ids=["aligned", "packed", "swapped"],
)
def test_structured(device, dtype):
    particles = np.zeros(10, dtype)
    particles["flags"], particles["spare"] = np.arange(10), -3
    step[1, 5](particles[::2])
    assert particles["position"].tolist() == [0, 0, 2, 0, 4, 0, 6, 0, 8, 0]
    assert (particles["spare"] == -3).all()


def test_fields_and_unaligned_arrays(device):
    for align in True, False:
        rows = np.zeros(
            (4, 6), np.dtype([("k", "u1"), ("a", "f4"), ("b", "f4")], align)
        )
        rows["k"], rows["b"] = 9, 2
        launch_add(rows["a"], rows["b"])
        assert (rows["a"] == 2).all() and (rows["k"] == 9).all()
    odd = np.zeros(33, np.uint8)[1:].view(np.int32)
    seen = np.zeros(1, np.int32)
    write_then_read[1, 1](seen, odd[:4], odd[4:])
    assert odd.tolist() == [0, 7, 0, 0, 0, 0, 0, 0]
    with pytest.raises(sk.LaunchError, match="argument 'b': it overlaps"):
        write_then_read[1, 1](seen, odd, odd[1:])


def test_buffers_and_subclasses(cpu, tmp_path):
    seen, a = np.zeros(1, np.int32), array.array("i", [0, 0])
    write_then_read[1, 1](seen, a, b"\x05")
    assert a[1] == 7 and seen[0] == 5
    mapped = np.memmap(tmp_path / "data", np.int32, "w+", shape=2)
    write_then_read[1, 1](seen, mapped, bytearray([6]))
    assert np.fromfile(tmp_path / "data", np.int32)[1] == 7 and seen[0] == 6


@pytest.mark.parametrize(
    "value, message",
    [
        ([1, 2], "type list; convert it with np.asarray"),
        ({}, "type dict"),
        (np.array(["a"]), "no type for the dtype <U1"),
        (np.zeros(2, object), "no type for the dtype object"),
        (np.zeros(2, np.clongdouble), "no type for the dtype complex256"),
        (np.zeros(2, "M8[s]"), "no type for the dtype datetime64"),
        (np.zeros(2, []), "no type for the dtype"),
        (np.ma.masked_array([1, 2], [0, 1]), "would ignore the mask"),
    ],
)
def test_refused(cpu, value, message):
    with pytest.raises(sk.LaunchError, match=f"argument 'b': .*{message}"):
        write_then_read[1, 1](np.zeros(1, np.int32), np.zeros(2, np.int32), value)


@pytest.mark.parametrize("device", ["cpu", "cuda"], indirect=True)
def test_the_far_end_of_a_long_array(device):
    @sk.kernel
    def mark(out, x):
        x[len(x) - 1] += 1
        out[0] = len(x)

    out = np.zeros(1, np.int64)
    # Pages that nothing touches take no memory.
    for count, dtype in (2**31 + 5, np.uint8), (2**29 + 5, np.int32):
        x = np.zeros(count, dtype)
        x[-1] = 41
        mark[1, 1](out, x)
        assert out[0] == count and x[-2:].tolist() == [0, 42]
