"""Ctrl-C, no memory, a full disk and failed compiles leave data and device usable."""

import os
import signal
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import sarek as sk

#: With this many blocks, `crawl` would take days.
ENDLESS = 2**31 - 1


@sk.kernel
def add_one(x):
    i = sk.global_id.x
    if i < len(x):
        x[i] += 1


@sk.kernel(checked=True)
def crawl(started, x):
    started[0] = 1
    value = x[0]
    for i in range(100_000):
        value = value * value ^ i
    if value == 12345:
        x[1] = value


def once_started(started, action):
    """Calls `action` in another thread when the kernel is running."""

    def watch():
        while started[0] == 0:
            time.sleep(0.001)
        action()

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    return thread


def press_ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)


@pytest.fixture
def handler():
    """A background job starts with SIGINT ignored."""
    former = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, former)


def assert_usable():
    x = np.arange(1000, dtype=np.int32)
    add_one.over(1000)(x)
    assert (x == np.arange(1, 1001)).all()


def launch(started, x):
    crawl[ENDLESS, 1](started, x)


def launch_on_a_stream(started, x):
    crawl[ENDLESS, 1, sk.Stream()](started, x)


@sk.pipeline
def launch_in_a_pipeline(started, x):
    crawl[ENDLESS, 1](started, x)
    add_one.over(len(x))(x)


@pytest.mark.parametrize("start", [launch, launch_on_a_stream, launch_in_a_pipeline])
def test_ctrl_c_stops_a_launch(cpu, handler, start):
    started, x = np.zeros(1, np.int32), sk.zeros(2, sk.i32).fill(3)
    once_started(started, press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        start(started, x)
    assert x[0] == 3
    assert_usable()


def test_ctrl_c_stops_a_wait(cpu, handler):
    started, x = sk.zeros(1, sk.i32), sk.zeros(2, sk.i32)
    with sk.Stream():
        crawl[ENDLESS, 1](started, x)
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.3, press_ctrl_c).start()
            sk.synchronize()
        assert_usable()


def test_a_programs_own_handler_lets_the_launch_end(cpu, handler):
    @sk.kernel
    def count(state):
        state[0] = 1
        while sk.atomic_add(state, 1, 0) == 0:
            pass
        sk.atomic_add(state, 2, 1)

    def press_and_release():
        press_ctrl_c()
        time.sleep(0.2)
        state[1] = 1

    state, calls = np.zeros(3, np.int32), []
    signal.signal(signal.SIGINT, lambda *_: calls.append(int(state[2])))
    once_started(state, press_and_release)
    count[1000, 1](state)
    assert calls == [1000]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_during_a_launch_does_not_deadlock(cpu):
    def fork():
        if (child := os.fork()) == 0:
            os._exit(0)
        statuses.append(os.waitpid(child, 0)[1])

    started, statuses = np.zeros(1, np.int32), []
    thread = once_started(started, fork)
    crawl[8000, 1](started, np.full(2, 3, np.int32))
    thread.join()
    assert statuses == [0]


def test_ctrl_c_leaves_no_output_of_sarek_run(cpu, handler, tmp_path):
    ints = np.zeros(2, np.int32)
    (tmp_path / "crawl.mlir").write_text(crawl.show("mlir", ints, ints))
    (tmp_path / "old.npy").write_text("old")
    tool = Path(sk._native.__file__).parents[2] / "bin/sarek-run"
    if not tool.exists():
        pytest.skip("sarek-run is not beside this build")
    options = ["--device=cpu", f"--grid={ENDLESS}", "--block=1", *["--arg=zeros:2"] * 2]
    with subprocess.Popen(
        [tool, "crawl.mlir", *options, "--out=0=old.npy", "--out=1=new.npy"],
        cwd=tmp_path,
        env=os.environ | {"SAREK_DEBUG": "execute"},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        assert "launch" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    assert sorted(os.listdir(tmp_path)) == ["crawl.mlir", "old.npy"]
    assert (tmp_path / "old.npy").read_text() == "old"


def test_a_vector_that_does_not_fit(device):
    kept = sk.to_device(np.arange(4, dtype=np.int32))
    with pytest.raises(sk.LaunchError, match=r"allocate|memory|too large"):
        sk.zeros(1 << 50, sk.u8)
    add_one.over(4)(kept)
    assert kept.numpy().tolist() == [1, 2, 3, 4]


def test_a_failed_compile(device):
    @sk.kernel
    def hoard(x):
        part = sk.shared(1 << 20, sk.i32)
        part[x[0]] = 1
        sk.barrier()
        x[0] = part[x[1]]

    x, vector = np.arange(4, dtype=np.int32), sk.to_device(np.arange(4, dtype=np.int32))
    for array in x, vector, x:
        with pytest.raises(sk.LaunchError, match="shared"):
            hoard[1, 1](array)
        add_one.over(4)(array)
    assert x.tolist() == [2, 3, 4, 5] and vector.numpy().tolist() == [1, 2, 3, 4]


PRELUDE = """
    import contextlib, os, resource, time
    import numpy as np
    import sarek as sk

    def make(step):
        @sk.kernel
        def add(x):
            x[sk.global_id.x] += step
        return add

    @contextlib.contextmanager
    def room_of(mebibytes):
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (mebibytes << 20), -1))
        yield
        resource.setrlimit(resource.RLIMIT_AS, (-1, -1))

    x = np.zeros(64, np.int32)
"""


def test_a_compile_past_the_op_budget(run_python):
    run_python(
        PRELUDE
        + """
    def power(p):
        return ((p**p) ** p) ** p

    def twice(inner):
        def both(p):
            return inner(inner(p))
        return both

    many = power
    for _ in range(13):
        many = twice(many)

    @sk.kernel
    def powers(y):
        y[sk.global_id.x] = many(y[sk.global_id.x])

    make(1)[1, 64](x)
    y = np.full(64, 2.0)
    with room_of(1500):
        try:
            powers[1, 64](y)
        except sk.CompileError as error:
            assert "past the limit of 4000000 ops" in str(error), error
            assert "return ((p**p)" in str(error), error
        else:
            raise AssertionError("the kernel was compiled")
        make(2)[1, 64](x)
    assert (y == 2).all() and (x == 3).all()
    """
    )


@pytest.mark.parametrize("room", [2, 20, 150, 300, 700])
def test_a_launch_without_memory_for_its_threads(run_python, room):
    run_python(
        PRELUDE
        + f"""
    add, x = make(1), np.zeros(1 << 16, np.int32)
    add[256, 256].compile(x)
    with room_of({room}):
        add[256, 256](x)
        time.sleep(0.1)
    add[256, 256](x)
    assert (x == 2).all()
    """,
        SAREK_THREADS="16",
    )


@pytest.mark.parametrize("spare", [0, 1, 6])
def test_a_launch_under_a_limit_on_threads(run_python, spare):
    run_python(
        PRELUDE
        + f"""
    add, x = make(1), np.zeros(1 << 16, np.int32)
    add[256, 256].compile(x)
    if os.getuid() == 0:
        os.setuid(60000)
    running = len(os.listdir("/proc/self/task"))
    resource.setrlimit(resource.RLIMIT_NPROC, (running + {spare},) * 2)
    add[256, 256](x)
    time.sleep(0.1)
    assert (x == 1).all()
    """,
        SAREK_THREADS="16",
    )


def test_a_full_disk(run_python, tmp_path):
    run_python(
        PRELUDE
        + """
    for name in "k.sarek", "trace.json":
        with open(name, "w") as file:
            file.write("old")
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    add = make(5)
    with sk.profile() as profile:
        add[1, 64](x)
    assert (x == 5).all() and sk.cache_statistics().errors > 0
    for name, save in ("k.sarek", add.save), ("trace.json", profile.save_trace):
        try:
            save(name)
        except (OSError, sk.Error) as error:
            assert name in str(error) and "too large" in str(error)
        assert open(name).read() == "old"
    assert sorted(os.listdir()) == ["cache", "k.sarek", "script.py", "trace.json"]
    """,
        SAREK_CACHE_DIR=str(tmp_path / "cache"),
    )
