"""Ctrl-C stops a block on the CPU that never ends.

Each case runs in a process of its own, which an alarm ends if the block goes on.
"""

import pytest

SCRIPT = """
import contextlib, os, signal, sys, threading, time
import numpy as np
import sarek as sk

BLOCKS = 64


@sk.kernel
def spin(state):
    # The block whose id is in state[0] never ends. The others count themselves.
    while sk.block_id.x == sk.atomic_add(state, 0, 0):
        pass
    sk.atomic_add(state, 1, 1)


@sk.kernel
def search(state):
    # The loop writes nothing, and nothing uses its result.
    at = 0
    while sk.block_id.x == state[0] and state[at] != 5:
        at = (at + 1) % len(state)
    state[1] = 1


def without_effects(state):
    search[1, 1](state)


def one_block(state):
    spin[1, 1](state)


def many_blocks(state):
    spin[BLOCKS, 1](state)


def on_a_stream(state):
    with sk.Stream() as stream:
        spin[BLOCKS, 1](state)
        stream.synchronize()


def before_an_event(state):
    with sk.Stream() as stream:
        spin[1, 1](state)
        try:
            stream.record().synchronize()
        except KeyboardInterrupt:
            with contextlib.suppress(sk.Error):
                stream.synchronize()
            raise


def before_another_stream(state):
    with sk.Stream() as stream:
        spin[1, 1](state)
    with sk.Stream() as other:
        other.wait(stream.record())
        other.synchronize()


@sk.pipeline
def in_a_pipeline(state):
    spin[1, 1](state)
    spin[BLOCKS, 1](state)


def from_a_bundle(state):
    if not os.path.exists("spin.sarek"):
        spin.specialize(state)
        spin.save("spin.sarek", arch="cpu")
    sk.load("spin.sarek").spin[BLOCKS, 1](state)


def interrupt(start, block):
    def press_ctrl_c():
        pressed.append(time.monotonic())
        os.kill(os.getpid(), signal.SIGINT)

    def run_to_the_end():
        state = sk.to_device(np.int32([-1, 0]))
        start(state)
        return state[1]

    signal.alarm(60)
    count, pressed = run_to_the_end(), []
    for _ in range(2):
        state = sk.to_device(np.int32([block, 0]))
        threading.Timer(0.3, press_ctrl_c).start()
        try:
            start(state)
            sys.exit("the kernel has ended by itself")
        except KeyboardInterrupt:
            print(time.monotonic() - pressed[-1], flush=True)
        assert run_to_the_end() == count


signal.signal(signal.SIGINT, signal.default_int_handler)
start, block = globals()[sys.argv[1]], int(sys.argv[2])
interrupt(start, block)
if "fork" in sys.argv:
    if os.fork() == 0:
        interrupt(start, block)
        os._exit(0)
    assert os.wait()[1] == 0
"""


@pytest.mark.parametrize(
    "case",
    [
        "one_block 0",
        "without_effects 0",
        "many_blocks 0",
        "many_blocks 32",
        "many_blocks 32 fork",
        "on_a_stream 32",
        "before_an_event 0",
        "before_another_stream 0",
        "in_a_pipeline 0",
        "in_a_pipeline 32",
        "from_a_bundle 32",
    ],
)
def test_ctrl_c_stops_an_endless_kernel(run_python, case):
    delays = run_python(SCRIPT, *case.split(), SAREK_THREADS="4").stdout.split()
    # It takes a few tenths of a second, and more on a busy machine.
    assert max(map(float, delays)) < 5
