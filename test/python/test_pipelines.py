"""`sk.pipeline`: what it fuses, what it computes, and what it refuses."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import sarek as sk


@sk.kernel
def square(out, x):
    i = sk.global_id.x
    if i < len(out):
        out[i] = x[i] * x[i]


@sk.kernel
def plus(out, x, k):
    i = sk.global_id.x
    if i < len(out):
        out[i] = x[i] + k


@sk.kernel
def difference(out, x):
    i = sk.global_id.x
    if i < len(out):
        out[i] = x[i + 1] - x[i]


def chain(out, x, k=1):
    t = sk.temp(x.shape, x.dtype)
    square.over(len(x))(t, x)
    plus[-(-len(x) // 64), 64](out, t, k)


def numbers(count):
    return np.arange(count, dtype=np.float32)


def fused(function):
    return sk.pipeline(function, fuse="always")


def launches(pipeline):
    statistics = pipeline.statistics()
    assert statistics.refusals == 0
    return statistics.launches / statistics.calls


def test_a_chain_is_one_launch_without_its_temporary(device):
    x, out = numbers(1000), np.zeros(1000, np.float32)
    with sk.profile() as profile:
        fused(chain)(out, x)
    assert_array_equal(out, x * x + 1)
    assert [launch.name for launch in profile.launches] == ["square+plus"]


def test_dividing_by_the_sum(device):
    @sk.kernel
    def add_up(total, x):
        sk.atomic_add(total, 0, x[sk.global_id.x])

    @sk.kernel
    def divide(out, x, total):
        out[sk.global_id.x] = x[sk.global_id.x] / total[0]

    @fused
    def normalize(out, x):
        total = sk.temp(1, x.dtype).fill(0)
        add_up[3, 1](total, x)
        divide[3, 1](out, x, total)

    x, out = np.float32([1, 1, 2]), np.zeros(3, np.float32)
    normalize(out, x)
    assert out.tolist() == [0.25, 0.25, 0.5]
    assert "'divide' reads temporary 0 at [0]" in normalize.explain(out, x)
    by_map = fused(lambda x: sk.map(lambda v, total: v / total, x, sk.reduce("add", x)))
    assert by_map(x).tolist() == [0.25, 0.25, 0.5]


@pytest.mark.parametrize("is_seen", [False, True])
def test_differences_of_neighbouring_squares(device, is_seen):
    @fused
    def differences(out, squares, x):
        t = squares if is_seen else sk.temp(x.shape, x.dtype)
        square.over(len(x))(t, x)
        difference.over(len(out))(out, t)

    out, squares = np.zeros(600, np.float32), np.zeros(601, np.float32)
    differences(out, squares, numbers(601))
    assert_array_equal(out, 2 * numbers(600) + 1)
    assert_array_equal(squares, numbers(601) ** 2 * is_seen)
    assert launches(differences) == 1 + is_seen


def test_maps_fuse_into_a_reduction(device):
    @fused
    def total(x, y):
        products = sk.map(lambda a, b: a * b, x, y)
        return sk.reduce("add", sk.map(lambda v: v + 1, products))

    x = np.arange(20000, dtype=np.int32).reshape(100, 200)
    assert total(x, x % 3).tolist() == [(x * (x % 3) + 1).sum()]
    assert launches(total) == 2  # the tiles, and then their sums


def test_a_costly_map_fuses_into_a_reduction_but_not_a_stencil(cpu):
    def wave(x):
        return sk.map(lambda v: math.exp(math.sin(v)), x)

    x = numbers(50000)
    total = fused(lambda x: sk.reduce("add", wave(x)))
    assert total(x)[0] == sk.reduce("add", wave(x))
    assert launches(total) == 2
    slopes = fused(lambda out, x: difference.over(len(out))(out, wave(x)))
    assert "costs more than the 8 bytes it saves" in slopes.explain(x[1:].copy(), x)


def test_images_records_variants_and_tables(cpu):
    @sk.record
    class Pair:
        low: sk.f32
        high: sk.i32

    weights = np.float32([3, 5, 7])

    @sk.kernel
    def make(pairs, x):
        j, i = sk.global_id.x, sk.global_id.y
        if i < x.shape[0] and j < x.shape[1]:
            pairs[i, j].low = x[i, j] * weights[j % 3]
            pairs[i, j].high = i - j

    @sk.kernel
    def transpose(out, pairs):
        j, i = sk.global_id.x, sk.global_id.y
        if i < out.shape[0] and j < out.shape[1]:
            pair = pairs[j, i]
            out[i, j] = pair.low + sk.f32(pair.high)

    @fused
    def both(out, x):
        pairs = sk.temp(x.shape, Pair)
        make.over(x.shape[::-1])(pairs, x)
        transpose[(3, 5), (4, 4)](out, pairs)

    x, out = numbers(400).reshape(10, 40)[:, ::2], np.zeros((20, 10), np.float32)
    i, j = np.indices(x.shape)
    for where in ("cpu", "interpreter"):
        with sk.device(where):
            out[:] = 0
            both(out, x)
        assert_array_equal(out.T, x * weights[j % 3] + (i - j))
    assert launches(both) == 1


@sk.kernel
def rows_apart(out, x):
    j, i = sk.global_id.x, sk.global_id.y
    if i < out.shape[0] and j < out.shape[1]:
        out[i, j] = x[i + 1, j] - x[i, j]


def test_a_flat_map_fuses_into_a_stencil_on_rows(device):
    @fused
    def slopes(out, x):
        rows_apart.over(out.shape[::-1])(out, sk.map(lambda v: v * v, x))

    x, out = numbers(70).reshape(7, 10), np.zeros((6, 10), np.float32)
    slopes(out, x)
    assert_array_equal(out, np.diff(x * x, axis=0))
    assert launches(slopes) == 1


def test_reshaped_and_sliced_temporaries(cpu):
    @sk.pipeline
    def total(x, first):
        t = sk.temp((6, 10), x.dtype)
        rows_apart.over((10, 6))(t, x)
        return sk.reduce("add", t[first:])

    x = numbers(70).reshape(7, 10)
    assert [total(x, first)[0] for first in (0, 2)] == [600, 400]
    assert "they take different views of temporary 0" in total.explain(x, 2)


@pytest.mark.parametrize("style", ["while", "in order"])
def test_other_reductions_take_a_map_too(cpu, style):
    @sk.kernel
    def add_up(total, x):
        i, part = sk.global_id.x, 0
        while i < len(x):
            part += x[i]
            i += sk.grid_dim.x * sk.block_dim.x
        sk.atomic_add(total, 0, part)

    @sk.pipeline
    def squares(total, x):
        t = sk.map(lambda v: v * v, x)
        if style == "while":
            add_up[3, 32](total, t)
        else:
            sk.reduce(lambda a, b: a + b, t, out=total)

    total, x = np.zeros(1, np.int32), np.arange(1000, dtype=np.int32)
    squares(total, x)
    assert total[0] == (x * x).sum()
    assert launches(squares) == 1


@pytest.mark.parametrize("narrow", [np.float16, np.int8, np.bool_])
def test_a_temporary_still_rounds_what_it_holds(device, narrow):
    @fused
    def there_and_back(out, x):
        t = sk.temp(x.shape, narrow)
        plus.over(len(x))(t, x, 3)
        square.over(len(x))(out, sk.map(lambda v: sk.f32(v), t))

    x = np.arange(-3, 4093, dtype=np.float32 if narrow is np.float16 else np.int32)
    out = np.zeros(len(x), np.float32)
    there_and_back(out, x)
    assert_array_equal(out, (x + 3).astype(narrow).astype(np.float32) ** 2)
    assert launches(there_and_back) == 1


def test_a_product_and_a_sum_do_not_become_an_fma(device):
    x = np.random.default_rng(0).random(500, np.float32)
    out = np.zeros_like(x)
    fused(chain)(out, x, -0.3)
    assert_array_equal(out, x * x + np.float32(-0.3))


def test_overlaps_are_checked_at_each_call(device):
    pipeline, memory = fused(chain), numbers(301)
    pipeline(np.zeros(300, np.float32), memory[:-1])
    assert "these arguments overlap" in pipeline.explain(memory[1:], memory[:-1])
    pipeline(memory[1:], memory[:-1])
    assert_array_equal(memory, [0, *(numbers(300) ** 2 + 1)])
    assert pipeline.statistics().launches == 1 + 2
    memory = numbers(300)
    pipeline(memory, memory)
    assert_array_equal(memory, numbers(300) ** 2 + 1)
    assert pipeline.statistics().launches == 1 + 2 + 1


def test_other_sizes_and_values_compile_nothing(cpu):
    pipeline = sk.pipeline(chain)
    pipeline(np.zeros(1000, np.float32), numbers(1000), 7)
    before = sk.cache_statistics()
    for count, k in [(1000, 7), (777, 9), (4097, -2)]:
        out = np.zeros(count, np.float32)
        pipeline(out, numbers(count), k)
        assert_array_equal(out, numbers(count) ** 2 + k)
    assert sk.cache_statistics().misses == before.misses
    assert pipeline.statistics().plans == 1
    pipeline(np.zeros(0, np.float32), numbers(0))


def test_unfused_launches_share_memory_and_replay(device, monkeypatch):
    # A replay waits for tuning to end, which only this mode does by counting.
    monkeypatch.setenv("SAREK_TUNE", "eager")

    @sk.kernel
    def gather(out, x, order):
        i = sk.global_id.x
        if i < len(out):
            out[i] = x[order[i]]

    @sk.pipeline
    def shuffle(out, x, order):
        for _ in range(6):
            t = sk.temp(x.shape, x.dtype)
            gather[2, 64](t, x, order)
            x = t
        gather[2, 64](out, x, order)

    order = np.random.default_rng(0).permutation(100).astype(np.int32)
    out, x, on_device = sk.zeros(100), sk.zeros(100), sk.to_device(order)
    assert "6 temporaries take 800 bytes in 2 buffers" in shuffle.explain(
        out, x, on_device
    )
    for call in range(12):
        expected = numbers(100) + call
        x.copy_from(expected)
        shuffle(out, x, on_device)
        for _ in range(7):
            expected = expected[order]
        assert_array_equal(out.numpy(), expected)
    assert shuffle.statistics().replays > 0


def test_a_hundred_launches_are_one(device):
    @fused
    def steps(x):
        for k in range(100):
            x, last = sk.temp(x.shape, x.dtype), x
            plus[4, 64](x, last, float(k))
        return x

    assert_array_equal(steps(numbers(200)), numbers(200) + 4950)
    assert launches(steps) == 1


def test_switching_fusion_off(cpu, monkeypatch):
    out, x = np.zeros(100, np.float32), numbers(100)
    plain = sk.pipeline(fuse=False)(chain)
    monkeypatch.setenv("SAREK_FUSE", "0")
    for pipeline in (plain, sk.pipeline(chain)):
        pipeline(out, x)
        assert launches(pipeline) == 2
        assert pipeline.explain(out, x).startswith("fusion is switched off")
    monkeypatch.setenv("SAREK_FUSE", "no")
    with pytest.raises(sk.LaunchError, match="SAREK_FUSE must be 0 or 1"):
        sk.pipeline(chain)(out, x)


def test_a_fault_costs_no_other_launch_its_stores(device):
    @sk.kernel
    def fussy(out, x):
        assert x[sk.global_id.x] != 3, "three"
        out[sk.global_id.x] = 1

    @fused
    def both(a, b, x):
        fussy[1, 8](a, x)
        plus[1, 8](b, x, 1)

    a, b = np.zeros(8, np.float32), np.zeros(8, np.float32)
    with pytest.raises(sk.KernelError, match="three"):
        both(a, b, numbers(8))
    assert_array_equal(b, numbers(8) + 1)


def test_a_checked_kernel_keeps_its_checks(cpu):
    checked = sk.kernel(checked=True)(square.definition.python)

    @sk.pipeline
    def short(out, x):
        t, u = sk.temp(len(out), x.dtype), sk.temp(len(out), x.dtype)
        checked[1, 16](t, x)
        plus[1, 16](u, t, 1)
        plus[1, 16](out, u, 1)

    out = np.zeros(16, np.float32)
    short(out, numbers(16))
    assert_array_equal(out, numbers(16) ** 2 + 2)
    assert launches(short) == 1
    with pytest.raises(sk.KernelError):
        short(out, numbers(15))


def test_views_copies_and_nested_pipelines(cpu):
    inner = sk.pipeline(chain)

    @sk.pipeline
    def outer(arrays, *, x):
        t = sk.temp((2, 8), x.dtype)
        inner(t[0], x)
        t[1] = 5
        t[0, 1:] = t[0, :-1]
        arrays["out"][::-1] = t.T.reshape(-1)

    out = np.zeros(16, np.float32)
    outer({"out": out}, x=numbers(8))
    first = [1, *(numbers(7) ** 2 + 1)]
    assert_array_equal(out[::-1], np.stack([first, [5] * 8], 1).ravel())


def test_a_bad_launch_starts_none(cpu):
    @sk.pipeline
    def bad(out, x, block):
        plus[1, 8](out, x, 1)
        plus[1, block](out, out, 1)

    out = np.zeros(8, np.float32)
    with pytest.raises(sk.LaunchError, match="plus"):
        bad(out, numbers(8), 2000)
    assert not out.any()
    out.flags.writeable = False
    with pytest.raises(sk.LaunchError, match="'plus', argument 'out'.*read-only"):
        bad(out, numbers(8), 8)


def test_one_array_is_one_object(cpu):
    x, same = numbers(4), sk.pipeline(lambda a, b: a is b)
    assert same(x, x)
    assert not same(x, x.copy())


def test_numpy_may_ask_for_a_shape(cpu):
    @sk.pipeline
    def squares(x):
        out = np.zeros_like(x)
        square.over(np.size(x))(out.ravel(), x.ravel())
        return out

    x = numbers(6).reshape(2, 3)
    assert_array_equal(squares(x), x * x)


def test_misuse(cpu):
    with pytest.raises(sk.LaunchError, match="for use in an @sk.pipeline"):
        sk.temp(4)
    with pytest.raises(sk.LaunchError, match="`fuse` must be"):
        sk.pipeline(chain, fuse="yes")


def test_threads_and_pickles(cpu):
    pipeline = pickle.loads(pickle.dumps(sk.pipeline(chain)))

    def work(k):
        out = np.zeros(500, np.float32)
        with sk.device("cpu"):
            pipeline(out, numbers(500), float(k))
        assert_array_equal(out, numbers(500) ** 2 + k)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(40)))
    assert pipeline.statistics().plans == 1
