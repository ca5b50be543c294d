"""Devices, streams, events, profiles and the cache."""

import asyncio
import json
import pickle
import threading

import numpy as np
import pytest

import sarek as sk


@sk.kernel
def increment(x):
    x[sk.global_id.x] += 1


def test_devices(device):
    assert device in sk.devices() and sk.device() is sk.device(device.id) is device
    assert device.id.startswith(device.backend) and device.name
    assert device.capabilities.max_threads_per_block >= 256
    assert pickle.loads(pickle.dumps(device)) is device
    with sk.device("cpu"):
        assert sk.device().backend == "cpu"
    assert sk.device() is device


@pytest.mark.parametrize("name", ["tpu", "cpu:7", "cpu\0", "", 0])
def test_unknown_devices(name):
    with pytest.raises(sk.LaunchError, match="device"):
        sk.device(name)


def test_scopes_are_local_to_a_thread():
    default, seen = sk.device(), []

    def work():
        seen.append(sk.device())
        increment[1, 1](np.zeros(1, np.int32))

    with sk.device("interpreter"), sk.profile() as profile:
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
    assert seen == [default] and not profile.launches


def test_scopes_are_local_to_a_task():
    async def work(name, count):
        with sk.device(name), sk.profile() as profile:
            for _ in range(count):
                await asyncio.sleep(0)
                increment[1, 1](np.zeros(1, np.int32))
        return [launch.device for launch in profile.launches]

    async def both():
        return await asyncio.gather(work("cpu", 2), work("interpreter", 3))

    assert asyncio.run(both()) == [["cpu:0"] * 2, ["interpreter:0"] * 3]


def test_streams_and_events(device):
    first, second, x = sk.Stream(), sk.Stream(device), sk.zeros(64, sk.i32)
    start = first.record()
    with first:
        increment[2, 32](x)
        middle = sk.Event().record()
    second.wait(middle)
    increment[2, 32, second](x)
    first.wait(second)
    end = first.record()
    first.synchronize()
    assert end.done and 0 <= start.elapsed_ms(middle) <= start.elapsed_ms(end)
    host = np.zeros(64, np.int32)
    increment[2, 32, second](host)
    assert (x.numpy() == 2).all() and (host == 1).all()
    with pytest.raises(sk.LaunchError):
        sk.Event().elapsed_ms(end)


def test_profiles(device, tmp_path):
    x = np.zeros(8, np.int32)
    with sk.profile() as outer:
        increment[2, 4](x)
        with sk.profile() as inner:
            increment[1, 4](x)
    increment[1, 4](x)
    assert [launch.grid for launch in outer.launches] == [(2, 1, 1), (1, 1, 1)]
    (launch,) = inner.launches
    assert (launch.name, launch.device) == ("increment", device.id) and launch.ms >= 0
    assert bool(inner.transfers) != device.capabilities.shares_host_memory
    assert "increment" in str(outer)
    outer.save_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert sum(event.get("name") == "increment" for event in events) == 2


def test_the_next_process_finds_the_cache(run_python, tmp_path):
    script = """
        import sys
        import numpy as np
        import sarek as sk

        VALUE = int(sys.argv[1])

        @sk.kernel
        def store(x):
            x[0] = VALUE

        x = np.zeros(1, np.int32)
        store[1, 1](x)
        store[1, 1](x)
        counts = store.statistics()
        print(x[0], counts.launches, counts.compiles, sk.cache_statistics().misses > 0)
    """
    cache = str(tmp_path / "cache")
    outputs = [run_python(script, n, SAREK_CACHE_DIR=cache).stdout for n in (4, 4, 5)]
    assert outputs == ["4 2 1 True\n", "4 2 0 False\n", "5 2 1 True\n"]


def test_a_forked_child_can_launch(run_python):
    done = run_python("""
        import multiprocessing
        import numpy as np
        import sarek as sk

        def total(n):
            return int(sk.map(lambda a: a * 2, np.ones(n, np.int32)).sum())

        first = total(100_000)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(first, pool.map(total, [200_000, 300_000]))
    """)
    assert done.stdout == "200000 [400000, 600000]\n"


OTHER_COMPILERS = """
    import sys
    import numpy as np

    def sarek(name):
        import sarek as sk
        with sk.device(name):
            assert sk.map(lambda x: x * 2, np.ones(4, "f4")).sum() == 8

    def numba():
        import numba
        assert numba.njit(lambda x: x * 2)(4) == 8

    def triton():
        import triton
        import triton.language as tl

        @triton.jit
        def one(x):
            tl.store(x, 1.0)

        source = triton.compiler.ASTSource(one, {"x": "*fp32"})
        target = triton.backends.compiler.GPUTarget("cuda", 80, 32)
        assert ".entry one" in triton.compile(source, target=target).asm["ptx"]

    for name in sys.argv[1:]:
        globals()[name]() if name in ("numba", "triton") else sarek(name)
"""


@pytest.mark.parametrize("other", ["numba", "triton", None])
def test_other_llvms_share_the_process(run_python, tmp_path, other):
    names = sorted({device.backend for device in sk.devices()} - {"interpreter"})
    if other:
        names.append(pytest.importorskip(other).__name__)
    for order in names, names[::-1]:
        cache = str(tmp_path / order[0])
        run_python(OTHER_COMPILERS, *order, SAREK_CACHE_DIR=cache, TRITON_HOME=cache)
