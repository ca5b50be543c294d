"""Sizes, values, keywords, faults and prints of a launch; and what it remembers."""

import gc
import re
import threading
import traceback
import weakref

import numpy as np
import pytest

import sarek as sk


@sk.kernel
def store(out, value):
    out[0] = value


@sk.kernel
def sizes(out):
    if sk.global_id.x == 0 and sk.global_id.y == 0 and sk.global_id.z == 0:
        out[0], out[1], out[2] = sk.grid_dim.x, sk.grid_dim.y, sk.grid_dim.z
        out[3], out[4], out[5] = sk.block_dim.x, sk.block_dim.y, sk.block_dim.z


@sk.kernel(checked=True)
def read_at(out, x, index):
    out[0] = 1
    out[1] = x[index]


def get_sizes(launch):
    out = np.zeros(6, np.int32)
    launch(out)
    return tuple(out[:3]), tuple(out[3:])


def test_sizes(device):
    assert get_sizes(sizes[np.int64(3), 2]) == ((3, 1, 1), (2, 1, 1))
    assert get_sizes(sizes[[3, 2], (2, 1, 4)]) == ((3, 2, 1), (2, 1, 4))
    assert get_sizes(sizes[(4, 0), 2]) == ((0, 0, 0), (0, 0, 0))


@pytest.mark.parametrize(
    "threads",
    [(1, 1, 1), (1000, 1, 1), (70, 9, 1), (3, 200, 1), (1, 1, 70), (40, 3, 5)],
)
def test_over_covers_the_threads(cpu, threads):
    grid, block = get_sizes(sizes.over(threads))
    assert np.prod(block) == 256
    assert grid == tuple(-(-n // size) for n, size in zip(threads, block, strict=True))


def test_a_fixed_block(cpu):
    fixed = sk.kernel(sizes.definition.python, block=(8, 2))
    assert get_sizes(fixed[3]) == ((3, 1, 1), (8, 2, 1))
    assert get_sizes(fixed.over((17, 3))) == ((3, 2, 1), (8, 2, 1))
    with pytest.raises(sk.LaunchError, match="block"):
        get_sizes(fixed[3, 16])


@pytest.mark.parametrize(
    "size",
    [(1.5, 2), (-1, 2), (1, "a"), (True, 2), ((), 2), ((1, 1, 1, 1), 2), (2**70, 1)]
    + [(1, 0), (1, 4096), (2**31, 2), (1, 2, 3), 4, None, slice(2)],
    ids=repr,
)
def test_bad_sizes(cpu, size):
    with pytest.raises(sk.LaunchError, match="grid|block"):
        get_sizes(sizes[size])


def test_a_kernel_needs_a_size():
    with pytest.raises(sk.LaunchError, match=r"sizes\[grid, block\]"):
        sizes(np.zeros(6, np.int32))


def test_values_keep_their_bits(device):
    values = [(-(2**31), "i8"), (2**31, "i8"), (-(2**63), "i8"), (2**64 - 1, "u8")]
    values += [(True, "?"), (np.False_, "?"), (np.int8(-3), "i8"), (np.uint16(9), "u8")]
    values += [(0.1, "f4"), (np.float32(-0.0), "f4"), (1 - 2j, "c8")]
    if device.capabilities.supports_fp64:
        values += [(0.1, "f8"), (np.float64(1e300), "f8")]
    for value, dtype in values:
        out = np.ones(1, dtype)
        store[1, 1](out, value)
        assert out.tobytes() == np.array(value, dtype).tobytes(), value


def test_annotated_values_must_fit(cpu):
    @sk.kernel
    def narrow(out, small: sk.u8, signed: sk.i16, real: sk.f32, half: sk.f16):
        out[0], out[1], out[2], out[3] = small, signed, real, half

    out = np.zeros(4)
    narrow[1, 1](out, 255, -32768, 3, 0.5)
    assert out.tolist() == [255, -32768, 3, 0.5]
    for name, arguments in [
        ("small", (256, 0, 0, 0)),
        ("small", (-1, 0, 0, 0)),
        ("small", (1.5, 0, 0, 0)),
        ("signed", (0, 32768, 0, 0)),
        ("signed", (0, -32769, 0, 0)),
        ("signed", (0, 2**80, 0, 0)),
        ("real", (0, 0, 1e39, 0)),
        ("half", (0, 0, 0, 1e5)),
    ]:
        with pytest.raises(sk.LaunchError, match=f"'{name}'"):
            narrow[1, 1](out, *arguments)


def test_keywords_and_defaults(cpu):
    @sk.kernel
    def digits(out, a, b=2, *, c=3):
        out[0] = a * 100 + b * 10 + c

    out = np.zeros(1, np.int32)
    for arguments, keywords, expected in [
        ((out, 1), {}, 123),
        ((out, 1, 5), {"c": 6}, 156),
        ((), {"b": 8, "a": 7, "out": out}, 783),
    ]:
        digits[1, 1](*arguments, **keywords)
        assert out[0] == expected
    for arguments, keywords in ((out,), {}), ((out, 1, 2, 3), {}), ((out, 1), {"d": 1}):
        with pytest.raises(sk.LaunchError, match=r"digits\(out, a, b, c\)"):
            digits[1, 1](*arguments, **keywords)


def test_constants_that_compare_equal_are_told_apart(cpu):
    @sk.kernel
    def invert(out, value: sk.Const[float], function):
        out[0] = function(1 / sk.f32(value))

    def scaled(factor):
        return lambda x: x * factor

    out = np.zeros(1, np.float32)
    for value, factor in (0.0, 1), (-0.0, 1), (2.0, 1), (2.0, 3), (2.0, 1):
        invert[1, 1](out, value, scaled(factor))
        with np.errstate(divide="ignore"):
            assert out[0] == 1 / np.float32(value) * factor
    assert invert.statistics().variants == 4


def test_a_changed_closure_value_is_seen(cpu):
    @sk.kernel
    def constant(out):
        out[0] = value  # noqa: B023

    out = np.zeros(1, np.float32)
    for value in 1, 2.5, 0.0, -0.0, 1:
        constant[1, 1](out)
        assert out.tobytes() == np.float32(value).tobytes()


def test_a_fault_shows_its_line_and_the_device_goes_on(device):
    out, x = np.zeros(2, np.int32), np.arange(4, dtype=np.int32)
    with pytest.raises(sk.KernelError) as raised:
        read_at[1, 1](out, x, 4)
    assert re.search(
        r"test_launches.py:\d+:\d+: .*\n    out\[1\] = x\[index\]\n +\^",
        str(raised.value),
    )
    assert out[0] == 1
    read_at[1, 1](out, x, 3)
    assert out[1] == 3


def test_a_fault_on_vectors_waits_for_a_synchronization(device):
    out, x = sk.zeros(2, sk.i32), sk.zeros(4, sk.i32)
    for wait in sk.synchronize, device.synchronize, out.numpy:
        read_at[1, 1](out, x, 9)
        with pytest.raises(sk.KernelError, match="9"):
            wait()
        wait()


def test_compile_errors_hide_the_compiler(cpu):
    @sk.kernel
    def unknown(out):
        out[0] = nowhere  # noqa: F821

    @sk.kernel
    def divergent(out):
        if sk.thread_id.x < 3:
            sk.barrier()

    @sk.kernel
    def variadic(*arrays):
        pass

    for kernel, line in [
        (unknown, "out[0] = nowhere"),
        (divergent, "sk.barrier()"),
        (variadic, "@sk.kernel"),
    ]:
        with pytest.raises(sk.CompileError) as raised:
            kernel[1, 8](np.zeros(1))
        shown = "".join(traceback.format_exception(raised.value))
        assert re.findall(r'File "(.*)"', shown) == [__file__]
        assert f"    {line}" in str(raised.value) and "^" in str(raised.value)


def test_prints_go_to_sys_stdout(device, capsys):
    @sk.kernel
    def greet(x):
        print("größe", x[0])

    greet[1, 1](np.array([5], np.int32))
    assert capsys.readouterr().out == "größe 5\n"


def test_nothing_is_lost_at_exit(run_python):
    done = run_python(
        """
        import threading
        import sarek as sk

        @sk.kernel
        def last(x, n):
            print("last words")
            assert n > 0, "no elements"

        @sk.kernel
        def idle(x):
            x[0] += 1

        def spin(x):
            while True:
                idle[1, 1](x)

        x = sk.zeros(1)
        idle[1, 1](x)
        threading.Thread(target=spin, args=[x], daemon=True).start()
        last[1, 1](sk.zeros(1), 0)
    """,
        check=False,
    )
    assert done.returncode == 1 and done.stdout == "last words\n"
    assert "sarek.KernelError" in done.stderr and "no elements" in done.stderr


def test_other_threads_run_during_a_launch(cpu):
    @sk.kernel
    def wait_for(flags):
        sk.atomic_store(flags, 0, 1)
        for _ in range(2**31 - 1):
            if sk.atomic_load(flags, 1) == 1:
                flags[2] = 1
                return

    flags = np.zeros(3, np.int32)

    def answer():
        while flags[0] == 0:
            pass
        flags[1] = 1

    wait_for[1, 1].compile(flags)
    thread = threading.Thread(target=answer, daemon=True)
    thread.start()
    wait_for[1, 1](flags)
    assert flags[2] == 1


def test_threads_share_a_kernel(device):
    shared = sk.kernel(store.definition.python)
    results = np.zeros((4, 20, 1), np.int32)

    def work(rows):
        with device:
            for value, row in enumerate(rows):
                shared[1, 1](row, value)

    threads = [threading.Thread(target=work, args=[rows]) for rows in results]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (results[..., 0] == np.arange(20)).all()


def test_kernels_and_arguments_are_freed(cpu):
    def make():
        holder = type("Holder", (), {"value": 3})()

        @sk.kernel
        def cyclic(out):
            out[0] = holder.value

        out = np.zeros(1, np.int32)
        holder.launch = cyclic[1, 1]
        holder.launch(out)
        return weakref.ref(cyclic), weakref.ref(out)

    kernel, out = make()
    gc.collect()
    assert kernel() is None and out() is None
