"""Compiles in the background, and what `statistics` tells of them."""

import numpy as np
import pytest

import sarek as sk

#: Enough threads to be specialized at the second launch.
LARGE = 1 << 18


def make_add(number):
    @sk.kernel
    def add(x):
        x[sk.global_id.x] += number

    return add


def test_statistics_give_the_plan_of_the_latest_launch(cpu, monkeypatch):
    add = make_add(101)
    assert add.statistics() == (0, 0, 0, 0, 0, None, False)
    monkeypatch.setenv("SAREK_PLAN", "scalar")
    add[1, 8](np.zeros(8, np.int32))
    monkeypatch.setenv("SAREK_PLAN", "vectors=2")
    add[1, 8](np.zeros(8, np.int64))
    assert add.statistics()[-2:] == ("vectors=2", True)
    add[1, 8](np.zeros(8, np.int32))
    assert (add.statistics().launches, add.statistics().plan) == (3, "scalar")


def test_a_profile_has_the_compiles_that_it_started(cpu, monkeypatch):
    monkeypatch.setenv("SAREK_TUNE", "off")
    add, x = make_add(102), np.zeros(LARGE, np.int32)
    add.over(LARGE)(x)
    with sk.profile() as profile:
        add.over(LARGE)(x)
        assert not add.statistics().settled
    assert sk.wait_for_compiles() and sk.wait_for_compiles(0)
    assert [one.name for one in profile.compiles] == ["compile add"]
    add.over(LARGE)(x)
    assert add.statistics().settled and add.statistics().variants == 2
    assert (x == 3 * 102).all()


def test_a_fused_kernel_is_specialized(run_python, tmp_path):
    done = run_python(
        """
        import sarek as sk

        @sk.kernel
        def add(x, step):
            x[sk.global_id.x] += step

        @sk.pipeline
        def twice(x):
            add.over(len(x))(x, 1)
            add.over(len(x))(x, 2)

        x = sk.zeros(1 << 18, sk.i32)
        for _ in range(4):
            twice(x)
            sk.wait_for_compiles()
        assert twice.statistics().launches == 4 and (x.numpy() == 12).all()
        """,
        SAREK_DEBUG="kernel",
        SAREK_CACHE_DIR=tmp_path / "cache",
    )
    assert "grid (1024, 1, 1)" in done.stderr and "not specialized" not in done.stderr


COMPILING = """
import ctypes, math, multiprocessing, os, signal, sys, time
import numpy as np, sarek as sk

@sk.kernel
def wave(out, n: sk.Const[int]):
    i = sk.global_id.x
    out[i] = n + math.sin(out[i]) * math.exp(out[i])

def launch(n):
    wave.over(1 << 18)(out := np.zeros(1 << 18, np.float32), n)
    return bool((out == n).all())

def start_compiles(*numbers):
    assert all(map(launch, 2 * numbers))
"""


@pytest.mark.parametrize("device", ["cpu", "opencl", "vulkan", "cuda"], indirect=True)
@pytest.mark.parametrize("delay", [0, 0.01, 0.04])
def test_an_exit_during_compiles(run_python, tmp_path, device, delay):
    """The slow handler gives the threads time to meet destroyed objects."""
    done = run_python(
        "import ctypes; libc = ctypes.CDLL(None)\n"
        "libc.__cxa_atexit(libc.usleep, ctypes.c_void_p(300_000), None)\n"
        f"{COMPILING}start_compiles(1, 2, 3); time.sleep({delay}); sys.exit(7)",
        check=False,
        SAREK_DEVICE=device.id,
        SAREK_CACHE_DIR=tmp_path / "cache",
        POCL_CACHE_DIR=tmp_path / "pocl",
    )
    assert done.returncode == 7, done.stderr


@pytest.mark.parametrize("device", ["cpu", "opencl", "vulkan"], indirect=True)
def test_workers_that_are_forked_during_compiles(run_python, tmp_path, device):
    done = run_python(
        COMPILING
        + """
def work(n):
    signal.alarm(100)
    with sk.device("cpu"):
        start_compiles(n)
        return sk.wait_for_compiles() and launch(n) and wave.statistics().settled

start_compiles(1, 2, 3)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(work, [1, 3, 4]), sk.wait_for_compiles(), launch(3))
""",
        SAREK_DEVICE=device.id,
        SAREK_TUNE="off",
        SAREK_CACHE_DIR=tmp_path / "cache",
        PYTHONWARNINGS="ignore",
    )
    assert done.stdout == "[True, True, True] True True\n"


def test_a_signal_ends_the_wait_for_compiles(run_python, tmp_path):
    done = run_python(
        COMPILING
        + """
signal.signal(signal.SIGALRM, signal.default_int_handler)
start_compiles(*range(8))
try:
    signal.setitimer(signal.ITIMER_REAL, 0.001)
    sk.wait_for_compiles()
    time.sleep(100)
except KeyboardInterrupt:
    print(launch(0), sk.wait_for_compiles(), launch(7))
""",
        SAREK_CACHE_DIR=tmp_path / "cache",
    )
    assert done.stdout == "True True True\n"


def test_a_small_kernel_keeps_little_memory(run_python, tmp_path):
    done = run_python(
        """
        import resource, numpy as np, sarek as sk

        @sk.kernel
        def store(x, value: sk.Const[int]):
            x[0] = value

        for value in range(100):
            store[1, 1](np.zeros(1), value)
            if value in (19, 99):
                pages = int(open("/proc/self/statm").read().split()[1])
                print(pages * resource.getpagesize())
        """,
        SAREK_CACHE_DIR=tmp_path / "cache",
    )
    before, after = map(int, done.stdout.split())
    assert (after - before) / 80 < 200 << 10


@pytest.mark.parametrize("device", ["opencl"], indirect=True)
def test_a_loop_does_not_multiply_the_barriers_of_a_scan(device):
    @sk.kernel
    def repeat(x):
        value = x[sk.thread_id.x]
        for _ in range(32):
            value = sk.block_scan(value) & 7
        x[sk.thread_id.x] = value

    x = np.arange(256, dtype=np.int32)
    expected = x.copy()
    for _ in range(32):
        expected = expected.cumsum() & 7
    if device.capabilities.is_cpu:
        assert repeat[1, 256].show("native", x).count("barrier(") < 50
    repeat[1, 256](x)
    assert (x == expected).all()
