"""A pipeline's reads, writes and changes on the host are its function's own."""

import asyncio
import collections
import contextvars
import ctypes
import dataclasses
import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import sarek as sk


@sk.kernel
def add(out, x):
    i = sk.global_id.x
    if i < len(out):
        out[i] += x[i]


def twice(value):
    return value * 2


def ones(count=8):
    return np.ones(count, np.float32)


def count_launches(function, *arguments):
    with sk.profile() as profile:
        sk.pipeline(function)(*arguments)
    return len(profile.launches)


@pytest.mark.parametrize("make", [np.float32, lambda x: sk.to_device(np.float32(x))])
def test_lists_and_dictionaries_that_it_changes(device, make):
    @sk.pipeline
    def step(pair, state):
        add[1, 1](pair[1], pair[0])
        pair[0], pair[1] = pair[1], pair[0]
        state["calls"] += 1
        state["history"].append(sk.map(twice, pair[0]))

    pair = [make([1]), make([0])]
    state = {"calls": 0, "history": [], "array": make([0])}
    for _ in range(5):
        step(pair, state)
    assert [one[0] for one in pair] == [8, 5] and state["calls"] == 5
    assert [one[0] for one in state["history"]] == [2, 4, 6, 10, 16]
    assert {type(one) for one in state["history"]} == {type(pair[0])}


def test_arrays_that_it_keeps_are_real(cpu):
    @dataclasses.dataclass(slots=True)
    class Slotted:
        value: object = None

    class Plain:
        pass

    slotted, plain, queue, cell = Slotted(), Plain(), collections.deque(), None

    @sk.pipeline
    def keep(x):
        nonlocal cell
        cell = t = sk.map(twice, x)
        slotted.value, plain.value = x, (t[::2], 1)
        queue.append(t)
        return {"both": [t, x]}

    x = ones()
    t, given = keep(x)["both"]
    assert type(t) is np.ndarray and (t == 2).all()
    assert cell is t is queue[0] and slotted.value is x is given
    assert type(plain.value[0]) is np.ndarray and np.shares_memory(plain.value[0], t)


def test_it_writes_a_large_host_array_between_launches(device):
    @sk.pipeline
    def marks(out):
        x = np.zeros(len(out), np.float32)
        for k in (5, 7):
            x[k] = 1
            add.over(len(out))(out, x)
            x[k] = 0

    out = np.zeros(10_000, np.float32)
    marks(out)
    assert out.nonzero()[0].tolist() == [5, 7]


def test_it_reads_what_it_launched_on(device):
    @sk.pipeline
    def total(out):
        t = np.zeros(8, np.float32)
        add.over(8)(t, ones())
        out.fill(float(t.sum()))

    out = np.zeros(1, np.float32)
    total(out)
    assert out[0] == 8


USES = [
    lambda x: x[0],
    lambda x: x[[1, 2]].tolist(),
    lambda x: x[x > 4].tolist(),
    lambda x: (2 - x * x).tolist(),
    lambda x: x.__iadd__(1) is x,
    lambda x: np.add(x, 1, out=x) is x,
    lambda x: np.concatenate([x, x]).tolist(),
    lambda x: (x.sum(), x.astype(int).tolist(), x.flags.writeable, x.strides),
    lambda x: (list(x), 4 in x, f"{x}", repr(x), isinstance(x, np.ndarray)),
    lambda x: pickle.loads(pickle.dumps(x)).tolist(),
    lambda x: x.reshape(2, 2, order="F").tolist(),
    lambda x: x.__setitem__([0, 3], 0.5),
    lambda x: x.__setitem__(slice(2), [7, 8]),
    lambda x: x.sort(),
    lambda x: sk.to_device(x).numpy().tolist(),
    lambda x: sk.reduce("add", x) > 3,
    lambda x: sk.scan("add", x, sk.reduce("max", x)).tolist(),
]


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("is_temporary", [False, True])
def test_any_use_of_an_array(cpu, use, is_temporary):
    def function(x):
        t = sk.map(twice, x, out=None if is_temporary else x)
        seen = use(t)
        return seen, sk.map(twice, t).tolist()

    x = np.float32([4, 1, 3, 2])
    assert sk.pipeline(function)(x.copy()) == function(x.copy())


def test_a_total_is_a_number_to_the_host(device):
    @sk.kernel
    def divide(x, total):
        x[sk.global_id.x] /= total

    def function(x, counts):
        count = sk.reduce("add", counts)
        divide[1, 4](x, sk.reduce("add", x))
        x[count] = count
        return f"{count:02} {[*range(count)]} {count + 1} {count in {3}} {x.numpy()}"

    x, counts = sk.to_device(np.float32([1, 1, 2, 4])), np.int32([1, 2])
    assert sk.pipeline(function)(x.copy(), counts) == function(x, counts)


def test_a_view_that_numpy_has_taken(cpu):
    def function(x):
        t = sk.map(twice, x)
        views = np.asarray(x), t.view()
        seen = []
        for view, array in zip(views, (x, t), strict=True):
            add[1, 8](array, array)
            seen.append(float(view[0]))
        return seen

    assert sk.pipeline(function)(ones()) == function(ones()) == [2, 4]


def test_an_export_of_the_vector_that_an_argument_shares(cpu):
    @sk.pipeline
    def double(x, vector):
        view = np.from_dlpack(vector)
        add[1, 8](x, x)
        return view[0]

    vector = sk.to_device(ones())
    assert double(np.from_dlpack(vector), vector) == 2


SHARED = ones()
POINTER = SHARED.ctypes.data_as(ctypes.POINTER(ctypes.c_float))


class Holder:
    def peek(self):
        return SHARED[0]


@pytest.mark.parametrize(
    "peek",
    [
        lambda: SHARED[0],
        Holder().peek,
        lambda: globals()["SHARED"][0],
        SHARED[:1].item,
        lambda: POINTER[0],
    ],
)
def test_an_argument_that_it_also_captures(cpu, peek):
    @sk.pipeline
    def double(x):
        add[1, 8](x, x)
        return peek()

    SHARED[:] = 1
    assert double(SHARED[::-1]) == 2


def test_a_kernel_that_captures_what_a_launch_writes(cpu):
    table = ones()

    @sk.kernel
    def look_up(out):
        out[0] = table[3]

    @sk.pipeline
    def both(out, x):
        add[1, 8](x, x)
        look_up[1, 1](out)

    out = ones(1)
    both(out, table)
    assert out[0] == 2


def test_arrays_that_kernels_get_as_copies(cpu):
    @sk.pipeline
    def double(x):
        add[1, 8](x, x.copy())
        add[1, 4](x[:4], ones())
        add[1, 8](x[::-1], ones())

    x = np.ones(8, ">f4")
    double(x)
    assert x.tolist() == [4] * 4 + [3] * 4


def test_an_exception_follows_the_launches_before_it(device):
    @sk.pipeline
    def fails(x):
        add[1, 8](x, x)
        raise KeyError("late")

    x = ones()
    with pytest.raises(KeyError, match="late"):
        fails(x)
    assert (x == 2).all()


def test_a_caught_error_cannot_hide_lost_launches(cpu):
    @sk.pipeline
    def careless(x):
        add[1, 8](x, x)
        try:
            add[1, 2000](x, x)
            return x[0]
        except sk.Error:
            return None

    with pytest.raises(sk.LaunchError, match="add"):
        careless(ones())


def test_devices_streams_and_profiles_inside(device):
    stream = sk.Stream()

    @sk.pipeline
    def tour(v):
        add[1, 8](v, v)
        with sk.device("interpreter"), sk.profile() as profile:
            add[1, 8](v, v)
        add[1, 8, stream](v, v)
        add[1, 8](v, v)
        return [launch.device for launch in profile.launches]

    v = sk.to_device(ones())
    assert tour(v) == ["interpreter:0"]
    assert (v == 16).all()


def test_threads_that_it_starts(cpu):
    @sk.pipeline
    def spread(v, x):
        add[1, 8](v, v)
        add[1, 8](x, x)
        with ThreadPoolExecutor(1) as pool:
            seen = pool.submit(v.numpy).result()[0]
            add[1, 8](x, v)
            pool.submit(sk.map, twice, x, out=x).result()
        return seen

    x = ones()
    assert spread(sk.to_device(ones()), x) == 2 and (x == 8).all()


def test_a_task_that_outlives_the_call(cpu):
    async def later(x):
        add[1, 8](x, x)

    context, x = sk.pipeline(contextvars.copy_context)(), ones()
    context.run(asyncio.run, later(x))
    assert (x == 2).all()


def test_captured_arrays_fuse_while_it_only_launches(cpu):
    x, out = ones(1000), ones(1000)

    class Model:
        def __init__(self):
            self.u, self.v, self.steps = ones(1000), ones(1000), 3

        def advance(self):
            sk.map(twice, sk.map(twice, self.u), out=self.v)
            self.u, self.v = self.v, self.u

        def run(self):
            for _ in range(self.steps):
                self.advance()

    def chain():
        made = np.linspace(0, 1, 1000, dtype=np.float32)
        t = sk.map(twice, x)
        add.over(len(x))(t, made)
        sk.map(twice, t, out=out)

    def then_reads():
        chain()
        return out[-1]

    assert count_launches(chain) == 1 and out[-1] == 6
    assert sk.pipeline(then_reads)() == 6
    assert "an array of this launch that Sarek cannot watch" in (
        sk.pipeline(then_reads).explain()
    )
    model = Model()
    assert count_launches(model.run) == 1
    assert (model.u == 64).all() and (model.v == 16).all()


def test_other_work_on_the_host_splits_nothing(cpu):
    notes, other = [], ones()

    def chain(out, x):
        t = sk.map(twice, x)
        notes.append(f"{other.sum()} {t.shape} {x[0]}")
        sk.map(twice, t, out=out)

    assert count_launches(chain, ones(), ones()) == 1
    assert count_launches(chain, sk.zeros(8), sk.to_device(ones())) == 1


def test_a_call_keeps_no_array_alive(cpu):
    @sk.pipeline
    def busy(x):
        t = sk.map(twice, x)
        add[1, 8](x, t * np.sum([t, x]))
        return t[::2]

    busy(ones())
    gc.disable()
    try:
        x = ones()
        watched = weakref.ref(x), weakref.ref(busy(x))
        del x
        assert [one() for one in watched] == [None, None]
    finally:
        gc.enable()


def test_explain_runs_nothing(cpu):
    @sk.pipeline
    def reads(x):
        x.fill(3)
        return x[0]

    for x in ones(), sk.to_device(ones()):
        with pytest.raises(sk.LaunchError, match=r"effects.py:\d+:1: .*runs nothing"):
            reads.explain(x)
        assert x[0] == 1


@pytest.mark.parametrize("device", ["cpu", "cuda"], indirect=True)
def test_pytorch(device, torch):
    def function(x, state):
        t = torch.zeros(x.shape, dtype=x.dtype, device=x.device)
        add[1, 8](t, x)
        t *= 3
        add[1, 8](x, t)
        x += 1
        add[1, 8](state[0], x)
        state.append(torch.cat([x, t]).sum().item())
        x[1:] = x[0] * 2
        return x.reshape(2, 4).T.reshape(-1).tolist()

    results = []
    for one in function, sk.pipeline(function):
        x = torch.arange(8.0, device=device.backend)
        state = [torch.ones_like(x)]
        results.append((one(x, state), x.tolist(), state[0].tolist(), state[1]))
    assert results[0] == results[1]

    def chain(x):
        t = sk.temp(x.shape, x.dtype)
        t[:] = x
        sk.map(twice, t, out=x)

    assert count_launches(chain, x) == 1
    assert_array_equal(x.cpu(), np.multiply(results[0][1], 2))


@pytest.mark.parametrize("count", [0, 5000])
def test_an_argument_is_the_array_that_was_passed(cpu, count):
    # The search for other ways to an argument gives up among many objects.
    a, b, crowd = ones(), ones(), [[[]] for _ in range(count)]
    names = {id(a): "a"}

    @sk.pipeline
    def step(source, others):
        add.over(8)(b if source is a else a, source)

    step(a, crowd)
    assert (a[0], b[0]) == (1, 2)
    assert sk.pipeline(lambda x: names[id(x)])(a) == "a"


def test_holders_that_hide_an_array(cpu):
    x = ones()
    flat, variable = x.flat, contextvars.ContextVar("x", default=x)
    foreign = np.ctypeslib.as_ctypes(x)
    readers = lambda: flat[0], lambda: variable.get()[0], lambda: foreign[0]

    @sk.pipeline
    def read_after(x, read):
        add.over(8)(x, ones())
        return read()

    assert [read_after(x, read) for read in readers] == [2, 3, 4]
    assert sk.pipeline(lambda x, other: other[0])(x, foreign) == 4
