"""An index gives the element that NumPy would, or a fault that touches nothing else."""

import pickle
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sarek as sk

on_compiled = pytest.mark.parametrize(
    "device", ["cpu", "opencl", "vulkan", "cuda"], indirect=True
)


@pytest.fixture(autouse=True)
def default_settings(monkeypatch):
    monkeypatch.delenv("SAREK_CHECK", raising=False)


def as_python(body, dtype, *arguments, size=1):
    """One thread of the kernel gives what the function gives."""
    got, expected = np.zeros((2, size), dtype)
    body(expected, *arguments)
    sk.kernel(body)[1, 1](got, *arguments)
    if got.dtype.kind == "f":
        assert_allclose(got, expected, rtol=1e-13)
    else:
        assert_array_equal(got, expected)


def outside(index, size, axis=0):
    message = f"index {index} is outside axis {axis} of size {size},"
    return pytest.raises(sk.KernelError, match=message)


@sk.kernel
def fill(x):
    x[sk.global_id.x] = 7


def pick(out, x, k):
    out[0] = x[k]


def assert_usable():
    x = np.zeros(64, np.int32)
    fill[2, 32](x)
    assert (x == 7).all()


class TestWideIndices:
    def test_python_ints_have_64_bits(self, device):
        def body(out, n, k):
            out[0] = n * n
            out[1] = 1 << k
            out[2] = len(out) * n * n // 7 % 1_000_000_007

        as_python(body, "i8", 100_000, 40, size=3)

    def test_loop_variable_squared(self, device):
        def body(out, n):
            for k in range(n - 2000, n):
                out[0] += 1 / (k + 1) ** 2

        as_python(body, "f8", 100_000)

    def test_products_of_ids(self, device):
        @sk.kernel
        def cubes(out):
            i = sk.global_id.x
            out[i] = i * i * i * sk.block_dim.x

        out = np.zeros(2048, np.int64)
        cubes[16, 128](out)
        assert_array_equal(out, np.arange(2048) ** 3 * 128)

    def test_flat_index_past_32_bits(self, cpu):
        @sk.kernel
        def mark(a, y, w):
            a[y * w + 5] = 1
            a[-y * w] = 2

        a = np.zeros(2**32 + 2**20, np.uint8)
        mark[1, 1](a, 65536, 65536)
        assert (a[5], a[2**32 + 5], a[2**20], a[0]) == (0, 1, 2, 0)

    def test_a_wide_index_does_not_wrap_into_the_array(self, device):
        @sk.kernel
        def mark(a, y, w):
            a[y * w + 1] = 1

        a = np.zeros(4, np.int32)
        with outside(2**32 + 1, 4):
            mark[1, 1](a, 65536, 65536)
        assert not a.any()


def test_i32_indices_that_wrap_into_the_array(device):
    module = sk.Module("""
sarek.kernel @wraps(%out: memref<?xi32>, %base: memref<i32>) {
  %k = memref.load %base[] : memref<i32>
  %high = arith.constant 0x7ffffffc : i32
  %low = arith.constant 0x8000001c : i32
  %first = arith.addi %k, %high : i32
  %second = arith.addi %k, %low : i32
  %i = arith.index_cast %first : i32 to index
  %j = arith.index_cast %second : i32 to index
  memref.store %first, %out[%i] : memref<?xi32>
  memref.store %second, %out[%j] : memref<?xi32>
}""")
    out = np.zeros(64, np.int32)
    module.wraps[1, 1](out, np.array(-0x7FFFFFF7, np.int32))
    assert out[out != 0].tolist() == out.nonzero()[0].tolist() == [5, 37]


@sk.record
class Track:
    points: sk.FixedArray[sk.i32, 2, 3]
    ends: tuple[sk.i32, sk.i32]


SQUARES = np.int32([0, 1, 4, 9])


class TestNegativeIndices:
    def test_loads(self, device):
        def body(out, table, column):
            out[0], out[1] = table[1, column], table[-1, -3]
            out[2], out[3] = table[column, 0], table.T[column, column - 1]

        as_python(body, "f8", np.arange(6.0).reshape(2, 3), -1, size=4)

    def test_stores(self, device):
        def body(out, k):
            out[-1], out[k] = 1, 2
            out[k - 1] += 3
            out[-len(out)] = 4

        as_python(body, "i4", -2, size=5)

    @pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "i8"])
    def test_indices_from_an_array(self, device, dtype):
        @sk.kernel
        def gather(out, x, at):
            out[sk.global_id.x] = x[at[sk.global_id.x]]

        x, at = np.arange(300, dtype="i4"), np.array([-128, -1, 0, 127], dtype)
        out = np.zeros(4, "i4")
        gather[1, 4](out, x, at)
        assert_array_equal(out, x[at])

    def test_the_first_thread_reads_the_last_element(self, device):
        @sk.kernel
        def roll(out, x):
            i = sk.global_id.x
            if i < len(out):
                out[i] = x[i - 1]

        x, out = np.arange(1000, dtype="f4"), np.zeros(1000, "f4")
        roll.over(1000)(out, x)
        assert_array_equal(out, np.roll(x, 1))

    def test_a_loop_that_crosses_zero(self, device):
        def body(out, x, n):
            for k in range(-n, n):
                out[0] = out[0] * 3 + x[k]
            for k in range(n - 1, -n - 1, -2):
                out[1] = out[1] * 3 + x[k]

        as_python(body, "i8", np.arange(5), 5, size=2)

    def test_views(self, device):
        def body(out, cube, k):
            out[0], out[1] = cube[-1][k][0], cube[:, k][k, -1]
            out[2], out[3] = cube[0, 1, 1:3][k], cube[k, ::-1][k, k]
            out[1:][k] = len(cube[..., k])

        as_python(body, "i8", np.arange(24).reshape(2, 3, 4), -2, size=6)

    def test_atomics(self, device):
        @sk.kernel
        def count(bins, k):
            sk.atomic_add(bins, (-1, sk.thread_id.x % 3 - 3), 1)
            sk.atomic_max(bins[0], k, sk.thread_id.x)

        bins = np.zeros((2, 3), np.int32)
        count[1, 8](bins, -2)
        assert bins.tolist() == [[0, 7, 0], [3, 3, 2]]

    def test_shared_and_local_arrays(self, device):
        @sk.kernel
        def rotate(out):
            t = sk.thread_id.x
            fixed, sized = sk.shared(8, sk.i32), sk.shared(sk.block_dim.x, sk.i32)
            own = sk.local(2, sk.i32)
            fixed[t], sized[t - 8] = t, 10 * t
            own[-1], own[-2] = t, -t
            sk.barrier()
            out[t] = (
                fixed[t - 1] + fixed[-1] + sized[-1 - t] + sized[-2] + own[-(t & 1)]
            )

        out, t = np.zeros(8, np.int32), np.arange(8)
        rotate[1, 8](out)
        expected = t[t - 1] + 7 + 10 * t[::-1] + 60 + np.where(t & 1, t, -t)
        assert_array_equal(out, expected)

    def test_tables_and_tuples(self, device):
        def body(out, x, k):
            out[0], out[1] = SQUARES[k], SQUARES[-1]
            out[2], out[3] = (5, 6, 7)[k], (x[0], x[1], k)[k]
            out[4] = ((1, 2), (3, 4))[k][k + 1]

        as_python(body, "i8", np.int32([8, 9]), -2, size=5)

    def test_fixed_arrays(self, device):
        @sk.kernel
        def edit(tracks: sk.Array[Track], k):
            tracks[-1].points[k][-1] = tracks[0].points[-1, k]
            copy = tracks[0]
            copy.points[k, k] = copy.points[-2][-3] + 10
            tracks[0] = copy
            tracks[k].ends[-1] = 9

        tracks = sk.encode([Track(((1, 2, 3), (4, 5, 6)), (0, 0))] * 2, Track)
        edit[1, 1](tracks, -2)
        assert sk.decode(tracks, Track) == [
            Track(((1, 11, 3), (4, 5, 6)), (0, 9)),
            Track(((1, 2, 5), (4, 5, 6)), (0, 0)),
        ]

    def test_they_need_no_checks(self, device):
        out = np.zeros(1, np.int32)
        sk.kernel(pick, checked=False)[1, 1](out, SQUARES, -2)
        assert out[0] == 4

    def test_a_constant_outside_a_known_size_is_an_error(self, cpu):
        @sk.kernel
        def before(out):
            out[0] = SQUARES[-5]

        with pytest.raises(sk.CompileError, match="-5 is outside an axis of size 4"):
            before[1, 1](np.zeros(1, np.int32))


def bad_load(out, x, k):
    out[0] = x[k]


def bad_store(out, x, k):
    x[k] = 1


def bad_atomic(out, x, k):
    sk.atomic_add(x, k, 1)


def bad_slice(out, x, k):
    x[:4][k] = 1


def bad_shared(out, x, k):
    part = sk.shared(4, sk.i32)
    part[0] = 0
    part[k] = 1
    out[0] = part[0]


def bad_local(out, x, k):
    own = sk.local(4, sk.i32)
    own[0] = 0
    own[k] = 1
    out[0] = own[0]


def bad_table(out, x, k):
    out[0] = SQUARES[k]


def bad_tuple(out, x, k):
    out[0] = (x[0], x[1], 5, k)[k]


def bad_constant_tuple(out, x, k):
    out[0] = (5, 6, 7, 8)[k]


ACCESSES = [body for name, body in list(globals().items()) if name.startswith("bad_")]


class TestFaults:
    @pytest.mark.parametrize("body", ACCESSES)
    def test_every_kind_of_access(self, device, body):
        kernel, memory = sk.kernel(body), np.zeros(16, np.int32)
        for index in (4, -5, 2**31 - 1, -(2**31)):
            with outside(index, 4):
                kernel[1, 1](memory[:1], memory[6:10], index)
        assert not memory.any()
        assert_usable()

    def test_the_message(self, device):
        with pytest.raises(sk.KernelError) as caught:
            fill[2, 4](np.zeros(7, np.int32))
        first, line, caret = str(caught.value).splitlines()[:3]
        assert line[caret.index("^") :] == "x[sk.global_id.x] = 7"
        number = fill.definition.python.__code__.co_firstlineno + 2
        assert re.fullmatch(
            rf".*test_indices\.py:{number}:5: error: index 7 is outside axis 0 of size "
            r"7, in kernel 'fill', block \(1, 0, 0\), thread \(3, 0, 0\)",
            first,
        )

    def test_threads_past_the_end(self, device):
        table = np.zeros((30, 10), np.int32)
        with pytest.raises(sk.KernelError):
            fill.over(10)(table[0])
        assert not table[1:].any()

    def test_memory_beside_a_view_of_a_vector(self, device):
        table = sk.zeros((8, 10), sk.i32)
        with pytest.raises(sk.KernelError):
            fill[1, 32](table[1:5, 3])
            sk.synchronize()
        expected = np.zeros((8, 10), np.int32)
        expected[1:5, 3] = 7
        assert not table.numpy()[expected == 0].any()

    @pytest.mark.parametrize("row, column, axis", [(0, 3, 1), (1, -4, 1), (-3, 0, 0)])
    def test_each_axis_has_its_own_bounds(self, device, row, column, axis):
        @sk.kernel
        def mark(table, row, column):
            table[row, column] = 1

        table = np.zeros((2, 3), np.int32)
        with outside((row, column)[axis], table.shape[axis], axis):
            mark[1, 1](table, row, column)
        assert not table.any()

    @pytest.mark.parametrize("row", [2, -3])
    def test_a_row_outside_its_array(self, device, row):
        @sk.kernel
        def mark(table, row):
            table[row][0] = 1

        memory = np.zeros((6, 3), np.int32)
        with outside(row, 2):
            mark[1, 1](memory[3:5], row)
        assert not memory.any()

    def test_a_fixed_array(self, device):
        @sk.kernel
        def mark(tracks: sk.Array[Track], k):
            tracks[0].points[0][k] = 1

        tracks = np.zeros(2, Track.dtype)
        for index in (3, -4):
            with pytest.raises(sk.KernelError, match=f"index {index} is outside"):
                mark[1, 1](tracks, index)
        assert not tracks.view(np.int32).any()

    def test_an_empty_array(self, device):
        @sk.kernel
        def last(out, x):
            out[0] = x[-1]

        with outside(-1, 0):
            last[1, 1](np.zeros(1, np.int32), np.zeros(0, np.int32))

    @pytest.mark.parametrize(
        "index", [np.uint32(2**32 - 1), np.uint64(2**64 - 1), 2**64 - 1, 2**63]
    )
    def test_an_unsigned_index_never_counts_from_the_end(self, device, index):
        for body in (bad_load, bad_constant_tuple):
            with pytest.raises(sk.KernelError, match="is outside"):
                sk.kernel(body)[1, 1](np.zeros(1, np.int32), SQUARES, index)

    @pytest.mark.parametrize("dtype", ["i1", "i4", "u4", "i8"])
    @pytest.mark.parametrize("function", [lambda a, b: a // b, lambda a, b: a % b])
    def test_division_by_zero(self, device, function, dtype):
        a, b = np.array([[5, 5], [1, 0]], dtype)
        with pytest.raises(sk.KernelError, match="division by zero"):
            sk.map(function, a, b)
        assert_array_equal(sk.map(function, a, b + 2), function(a, b + 2))

    def test_division_by_an_argument_or_an_id(self, device):
        @sk.kernel
        def divide(out, n):
            i = sk.global_id.x
            out[i] = i // n + 12 % (i - 5)

        out = np.zeros(8, np.int32)
        divide[1, 5](out, 2)
        assert out[:5].tolist() == [i // 2 + 12 % (i - 5) for i in range(5)]
        for threads, n in [(5, 0), (8, 2)]:
            with pytest.raises(sk.KernelError, match="division by zero"):
                divide[1, threads](out, n)

    def test_a_guard_prevents_the_fault(self, device):
        def body(out, x, k, zero):
            out[0] = x[k] if k < len(x) else -1
            out[1] = zero != 0 and 5 // zero > 1
            for at in range(zero):
                out[2] += x[k] // zero + at

        as_python(body, "i4", SQUARES, 9, 0, size=3)

    def test_the_faulting_thread_stops_and_the_others_go_on(self, device):
        if device.backend == "interpreter":
            pytest.skip("the interpreter ends a block at the barrier after a fault")

        @sk.kernel
        def gather(out, x, at):
            t = sk.thread_id.x
            out[0, t] = 1
            value = x[at[t]]
            out[1, t] = 1 + value
            sk.barrier()
            sk.atomic_add(out, (2, t), 1)

        out, at = sk.zeros((3, 4), sk.i32), np.int32([1, 2, 99, 3])
        with outside(99, 4):
            gather[1, 4](out, SQUARES, at)
        assert out.numpy().tolist() == [[1, 1, 1, 1], [2, 5, 0, 10], [1, 1, 0, 1]]

    def test_a_loop_whose_exit_hangs_on_a_bad_load(self, device):
        @sk.kernel
        def find(out, x, wanted):
            at = 0
            while x[at] != wanted:
                at += 1
            out[0] = at

        @sk.kernel
        def chase(out, links):
            at = 0
            while links[at] != -1:
                at = links[at]
            out[0] = at

        out = np.full(1, -1, np.int32)
        with outside(4, 4):
            find[1, 1](out, SQUARES, 5)
        with outside(7, 3):
            chase[1, 1](out, np.int32([2, -1, 7]))
        assert out[0] == -1
        assert_usable()

    def test_the_same_bad_index_on_both_sides_of_a_barrier(self, device):
        """The threads that have not faulted must not see what lies past the end."""

        @sk.kernel
        def twice(out, x, at):
            t, seen = sk.thread_id.x, sk.shared(4, sk.i32)
            k = at[t]
            out[0, t] = x[k]
            sk.barrier()
            seen[t] = x[k]
            sk.barrier()
            out[1, t] = seen[3]

        memory, out = sk.to_device(np.int32([1, 2, 3, 99])), sk.zeros((2, 4), sk.i32)
        with outside(3, 3):
            twice[1, 4](out, memory[:3], np.uint32([0, 1, 2, 3]))
        assert 99 not in out.numpy()

    def test_a_fault_does_not_end_the_loops_of_a_later_launch(self, device):
        @sk.kernel
        def count(out, limits, at):
            limit, trips = sk.shared(1, sk.i32), 0
            limit[0] = limits[at[0]]
            sk.barrier()
            while trips < sk.assume_uniform(limit[0]):
                trips += 1
                sk.barrier()
            out[0] = trips

        out, limits, bad, good = (sk.to_device(np.int32([n])) for n in (0, 5000, 7, 0))
        with outside(7, 1):
            count[1, 2](out, limits, bad)
            count[1, 2](out, limits, good)
            sk.synchronize()
        assert out[0] == 5000

    @on_compiled
    def test_an_index_that_nothing_has_written(self, device):
        """The check and the access must see one value, whichever it is."""

        @sk.kernel
        def mark(x, k):
            own, part = sk.local(4, sk.i32), sk.shared(4, sk.i32)
            x[own[k & 3] if k < 4 else part[k & 3]] = 1

        for k in range(8):
            memory = sk.zeros(64, sk.i32)
            try:
                mark[1, 1](memory[30:34], k)
                sk.synchronize()
                writes = 1
            except sk.KernelError:
                writes = 0
            assert memory.numpy().sum() == memory.numpy()[30:34].sum() == writes

    def test_each_launch_is_judged_by_its_own_sizes(self, device):
        for size in (64, 63, 64, 1, 65):
            x = np.zeros(size, np.int32)
            if size < 64:
                with pytest.raises(sk.KernelError):
                    fill[2, 32](x)
            else:
                fill[2, 32](x)
                assert x.sum() == 7 * 64


@pytest.mark.parametrize("size", [0, 1, 255, 257, 2049, 8193])
def test_sareks_own_kernels_stay_inside(device, size):
    x = np.arange(size, dtype=np.int32)
    assert_array_equal(sk.map(lambda a: a + 1, x), x + 1)
    assert_array_equal(
        sk.map(lambda a, b: a + b, x[:, None], x[:3]), x[:, None] + x[:3]
    )
    assert sk.reduce("add", x) == sk.reduce(lambda a, b: a + b, x, 0) == x.sum()
    assert_array_equal(sk.scan("add", x), np.cumsum(x))
    assert_array_equal(sk.scan("add", x, exclusive=True), np.cumsum(x) - x)


def is_checked(kernel):
    """Reads one past the end of a view, where memory is the test's own."""
    memory = np.arange(8, dtype=np.int32)
    try:
        kernel[1, 1](memory[:1], memory[2:6], 4)
    except sk.KernelError:
        return True
    assert memory[0] == 6
    return False


def make_module(checked):
    text = sk.kernel(pick).show("mlir", SQUARES.copy(), SQUARES, 0)
    return sk.Module(text, checked=checked)


def make_kernel(checked):
    return sk.kernel(pick, checked=checked)


class TestSettings:
    @pytest.mark.parametrize("make", [make_kernel, make_module])
    @pytest.mark.parametrize(
        "variable, expected",
        [(None, [True, False, True]), ("0", [False, False, True]), ("1", [True] * 3)],
    )
    def test_who_decides(self, cpu, monkeypatch, make, variable, expected):
        if variable:
            monkeypatch.setenv("SAREK_CHECK", variable)
        made = [make(checked) for checked in (None, False, True)]
        assert list(map(is_checked, made)) == expected
        assert list(map(is_checked, pickle.loads(pickle.dumps(made)))) == expected

    def test_only_what_depends_on_data_keeps_a_check(self):
        def gather(out, x, k):
            out[0] = x[x[k]]

        arguments = SQUARES.copy(), SQUARES, 0
        assert "keeps its check" not in sk.kernel(pick).show("remarks", *arguments)
        assert sk.kernel(gather).show("remarks", *arguments).count("its check") == 1

    def test_a_pickle_of_the_first_release_is_checked(self, cpu):
        """Its `False` was the default, and not a choice."""
        assert is_checked(sk.Kernel(make_kernel(None).definition, False))
        text = make_module(None).text.encode()
        assert is_checked(sk.modules._restore(text, "<module>", False, None, 0))

    @on_compiled
    def test_a_saved_kernel(self, device, tmp_path):
        path, out = tmp_path / "pick.sarek", np.zeros(1, np.int32)
        make_kernel(None).save(path, out, SQUARES, 0, arch=device.backend)
        saved = sk.load(path).pick
        saved[1, 1](out, SQUARES, -1)
        assert out[0] == 9
        with outside(-5, 4):
            saved[1, 1](out, SQUARES, -5)
        assert is_checked(saved)

    def test_a_saved_kernel_that_opts_out(self, cpu, tmp_path):
        path = tmp_path / "pick.sarek"
        make_kernel(False).save(path, SQUARES.copy(), SQUARES, 0, arch="cpu")
        assert not is_checked(sk.load(path).pick)
