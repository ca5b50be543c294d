"""A process's threads, its forks and its exit."""

import pytest

FAULTY = """
import atexit, multiprocessing, os, sys
import sarek as sk

@sk.kernel
def check(x):
    assert x[0] > 0, "not positive"

def fault():
    check[1, 1](sk.zeros(1))

if __name__ == "__main__":
    {}
"""


@pytest.mark.parametrize(
    "ending, status",
    [
        ("fault()", 1),
        ("fault(); sys.exit(0)", 1),
        ("fault(); sys.exit(3)", 3),
        ("fault(); sk.device('interpreter').__enter__()", 1),
        (
            "sys.exit(os.wait()[1] >> 8) if os.fork() else fault()",
            1,
        ),
    ],
)
def test_a_fault_at_exit_fails_the_process(run_python, ending, status):
    done = run_python(FAULTY.format(ending), check=False)
    assert done.returncode == status and done.stderr.count("KernelError") == 1


def test_a_fault_at_exit_on_each_device(run_python, tmp_path, device):
    ending = "log = open('log', 'w'); log.write('kept'); fault()"
    trace = tmp_path / "trace.json"
    done = run_python(
        FAULTY.format(ending), check=False, SAREK_DEVICE=device.id, SAREK_TRACE=trace
    )
    assert done.returncode == 1 and "not positive" in done.stderr
    assert (tmp_path / "log").read_text() == "kept" and "check" in trace.read_text()


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_fault_fails_a_worker(run_python, method):
    ending = f"""for work in fault, print:
        worker = multiprocessing.get_context('{method}').Process(target=work)
        worker.start(), worker.join(), print(worker.exitcode, flush=True)"""
    done = run_python(FAULTY.format(ending))
    assert done.stdout.split() == ["1", "0"] and done.stderr.count("KernelError") == 1


def test_a_child_leaves_its_parents_fault_alone(run_python):
    ending = "fault(); os.fork() and print(os.wait()[1])"
    done = run_python(FAULTY.format(ending), check=False)
    assert (done.stdout, done.returncode, done.stderr.count("KernelError")) == (
        "0\n",
        1,
        1,
    )


def test_first_launches_from_many_threads(run_python):
    kernels = "\n".join(
        f"def k{n}(out): out[0] = {'(1 + ' * n}0{')' * n}" for n in range(1, 9)
    )
    done = run_python(
        f"""
import gc, sys, time
from concurrent.futures import ThreadPoolExecutor
import numpy as np, sarek as sk
{kernels}

def launch(n):
    sk.kernel(globals()[f"k{{n}}"])[1, 1](out := np.zeros(1, int))
    return int(out[0])

import sarek.frontend.kernels.kernel
# Each collection within ast.parse lets the other threads run.
gc.collect(), gc.freeze(), gc.set_threshold(10, 10**6)

def pause(*_):
    if sys._getframe(1).f_code.co_name == "parse":
        time.sleep(0.001)

gc.callbacks.append(pause)
print(list(ThreadPoolExecutor(8).map(launch, range(1, 9))))
""",
        SAREK_DEVICE="interpreter",
    )
    assert done.stdout == "[1, 2, 3, 4, 5, 6, 7, 8]\n"


COMPILING = """
import math, os, signal, threading, time
import numpy as np, sarek as sk

@sk.kernel
def wave(out, n: sk.Const[int]):
    out[0] = n + math.sin(out[0]) * math.exp(out[0])

def launch(n):
    wave[1, 1](out := np.zeros(1), n)
    assert out[0] == n == sk.map(lambda a: a, out)[0]

def compile_for_ever():
    global current
    while True:
        launch(current)
        current += 1

current = 0
threading.Thread(target=compile_for_ever, daemon=True).start()
"""


def test_a_child_forked_during_a_compile(run_python):
    """The early forks come while the thread imports and translates."""
    done = run_python(
        COMPILING
        + """
for round in range(12):
    time.sleep(0.003 * round)
    if os.fork() == 0:
        signal.alarm(60)
        launch(current), launch(-1)
        os._exit(0)
for round in range(12):
    print(os.wait()[1])
""",
        PYTHONWARNINGS="ignore",
    )
    assert done.stdout == "0\n" * 12


def test_a_child_forked_during_a_pipeline(run_python):
    done = run_python(
        """
        import os, signal, threading, time
        import sarek as sk

        @sk.kernel
        def put(x, value):
            x[0] = value

        @sk.pipeline
        def twice(x, value):
            put[1, 1](x, 0)
            put[1, 1](x, value)

        def repeat():
            while True:
                twice(x, 1)

        twice(x := sk.zeros(1), 1)
        threading.Thread(target=repeat, daemon=True).start()
        for _ in range(10):
            time.sleep(0.002)
            if os.fork() == 0:
                signal.alarm(20)
                twice(x, 2)
                os._exit(int(x[0]))
            print(os.wait()[1] >> 8)
        """,
        PYTHONWARNINGS="ignore",
    )
    assert done.stdout == "2\n" * 10


SLOW_EXIT = """
import ctypes
libc = ctypes.CDLL(None)
libc.__cxa_atexit(libc.usleep, ctypes.c_void_p(300_000), None)
"""


@pytest.mark.parametrize("device", ["cpu", "opencl", "vulkan"], indirect=True)
def test_an_exit_during_a_compile(run_python, tmp_path, device):
    """The slow handler gives the thread time to meet LLVM's destroyed objects."""
    ending = """
while current < 1: time.sleep(0.001)
time.sleep(0.01)
raise SystemExit(7)
"""
    done = run_python(
        SLOW_EXIT + COMPILING + ending,
        check=False,
        SAREK_DEVICE=device.id,
        SAREK_CACHE_DIR=tmp_path / "cache",
    )
    assert done.returncode == 7, done.stderr


def test_an_exit_during_a_kernel_that_never_ends(run_python):
    done = run_python("""
        import threading, numpy as np, sarek as sk

        @sk.kernel
        def spin(flags):
            while sk.atomic_add(flags, 1, 0) == 0:
                sk.atomic_max(flags, 0, 1)

        flags = np.zeros(2, np.int32)
        threading.Thread(target=spin[1, 1], args=[flags], daemon=True).start()
        while not flags[0]:
            pass
        print("leaving")
    """)
    assert done.stdout == "leaving\n"
