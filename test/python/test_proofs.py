"""Which indices a launch proves, and the faults that fused pipelines keep."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import sarek as sk

N = 96


@pytest.fixture(autouse=True)
def default_settings(monkeypatch):
    monkeypatch.delenv("SAREK_CHECK", raising=False)


def reverse(out, x, n):
    i = sk.global_id.x
    if i < n:
        out[i] = x[n - 1 - i] + x[-1 - i]


def periodic(out, x, n):
    i = sk.global_id.x
    if i < n:
        out[i] = x[(i - 1) % n] + x[(i + 1) % len(x)]


def clamped(out, x, n):
    i = sk.block_id.x * sk.block_dim.x + sk.thread_id.x
    if i >= n:
        return
    out[i] = x[max(i - 1, 0)] + x[i + 1 if i + 1 < n else i]


def rows(out, x, n):
    i, width = sk.global_id.x, n // 8
    if i < n:
        row = i // width
        out[i] = x[(i - row * width) * 8 + row]


def triples(out, x, n):
    i = sk.global_id.x * 3
    if i < n:
        out[i + 2] = x[i] + x[i + 1]


def strided(out, x, n):
    for i in range(sk.global_id.x, n, sk.grid_dim.x * sk.block_dim.x):
        out[i] = x[i]


def search(out, x, n):
    low, high = 0, n
    while low < high:
        middle = (low + high) // 2
        if x[middle] < sk.global_id.x:
            low = middle + 1
        else:
            high = middle
    if sk.global_id.x < n:
        out[sk.global_id.x] = low


def leaves_early(out, x, n):
    for k in range(n):
        if x[k] > sk.global_id.x:
            break
        if k == sk.global_id.x:
            out[k] = 1


def falling(out, x, n):
    if sk.global_id.x == 0:
        for k in range(n - 1, 0, -1):
            out[k] = x[k - 1]


def counts_on(out, x, n):
    if sk.global_id.x == 0:
        at = 0
        for k in range(n):
            if x[k] % 3 == 0:
                out[at] = x[k]
                at += 1


def flagged(out, x, n):
    i, found = sk.global_id.x, False
    inside = i < n
    for k in range(n):
        if inside and x[k] <= i:
            found = True
    if found:
        out[i] = x[i]


PROVED = [
    flagged,
    reverse,
    periodic,
    clamped,
    rows,
    triples,
    strided,
    search,
    leaves_early,
    falling,
    counts_on,
]


@pytest.mark.parametrize("body", PROVED)
def test_usual_indices_need_no_checks(device, body):
    x, out = np.arange(N, dtype=np.int32), np.zeros(N, np.int32)
    expected = out.copy()
    launch = sk.kernel(body)[2, 64]
    with sk.device("interpreter"):
        launch(expected, x, N)
    launch(out, x, N)
    assert_array_equal(out, expected)
    assert "check" not in launch.show("remarks", out, x, N).replace(__file__, "")


@pytest.mark.parametrize("body", [b for b in PROVED if b not in (search, leaves_early)])
def test_the_proof_of_one_launch_does_not_serve_a_shorter_array(device, body):
    x, out = np.zeros(N, np.int32), np.zeros(N, np.int32)
    launch = sk.kernel(body)[2, 64]
    launch(out, x, N)
    with pytest.raises(sk.KernelError, match=f"index {N - 1} is outside"):
        launch(out[:-1], x, N)
    launch(out, x, N)


@sk.kernel
def double(out, x, n):
    i = sk.global_id.x
    if i < n:
        out[i] = 2 * x[i]


@sk.kernel
def shifted(out, x, k):
    i = sk.global_id.x
    if i < len(out):
        out[i] = x[i + k]


@sk.kernel
def gather(out, x, at):
    i = sk.global_id.x
    if i < len(out):
        out[i] = x[at[i]]


@sk.kernel
def stretch(out, x, k):
    i = sk.global_id.x
    if i < len(out):
        out[i] = x[i // 2 + k]


@sk.kernel
def divide(out, x, y):
    i = sk.global_id.x
    if i < len(out):
        out[i] = x[i] // y[i]


def fuse(first, second, size=N):
    """A pipeline of two kernels, each with an argument of its own."""

    @sk.pipeline(fuse="always")
    def both(out, x, a, b):
        t = sk.temp(size, x.dtype)
        first[2, 64](t, x, a)
        second[2, 64](out, t, b)

    return both


def run_fused(pipeline, x, a, b):
    out = np.zeros(N, np.int32)
    with sk.profile() as profile:
        pipeline(out, x, a, b)
    assert len(profile.launches) == 1
    return out


X, ORDER = (
    np.arange(1, N + 1, dtype=np.int32),
    np.arange(N, dtype=np.int32)[::-1].copy(),
)


def spoil(array, value):
    array = array.copy()
    array[70] = value
    return array


class TestFusedPipelines:
    def test_a_producer_that_overruns_its_temporary(self, device):
        both, longer = fuse(double, double), np.arange(N + 1, dtype=np.int32)
        assert_array_equal(run_fused(both, longer, N, N), 4 * longer[:N])
        with pytest.raises(sk.KernelError, match=f"index {N} is outside"):
            both(np.zeros(N, np.int32), longer, N + 1, N)

    def test_a_producer_that_overruns_its_input(self, device):
        both = fuse(shifted, double)
        assert_array_equal(run_fused(both, X, 0, N), 2 * X)
        with pytest.raises(sk.KernelError, match=f"index {N} is outside"):
            both(np.zeros(N, np.int32), X, 1, N)

    def test_an_overrun_for_an_element_that_nothing_reads(self, device):
        with pytest.raises(sk.KernelError, match=f"index {N} is outside"):
            fuse(shifted, double)(np.zeros(N, np.int32), X, 1, N - 1)

    def test_a_consumer_that_overruns_the_temporary(self, device):
        both = fuse(double, shifted)
        assert_array_equal(run_fused(both, X, N, 0), 2 * X)
        with pytest.raises(sk.KernelError, match=f"index {N} is outside"):
            both(np.zeros(N, np.int32), X, N, 1)

    @pytest.mark.parametrize("kernels", [(double, shifted), (shifted, double)])
    def test_negative_indices_count_from_the_end(self, device, kernels):
        out = np.zeros(N, np.int32)
        fuse(*kernels)(out, X, *(N if k is double else -1 for k in kernels))
        assert_array_equal(out, np.roll(2 * X, 1))

    def test_a_gather_into_a_temporary(self, device):
        both = fuse(gather, double)
        assert_array_equal(run_fused(both, X, ORDER - N, N), 2 * X[ORDER])
        with pytest.raises(sk.KernelError, match="index 500 is outside"):
            both(np.zeros(N, np.int32), X, spoil(ORDER, 500), N)

    def test_a_subscript_that_the_host_cannot_bound(self, device):
        both = fuse(double, stretch)
        assert_array_equal(run_fused(both, X, N, 48), np.repeat(2 * X[48:], 2))
        with pytest.raises(sk.KernelError, match=f"index {N} is outside"):
            both(np.zeros(N, np.int32), X, N, 49)

    def test_a_division_in_the_producer(self, device):
        both = fuse(divide, double)
        assert_array_equal(run_fused(both, 3 * X, X, N), 6)
        with pytest.raises(sk.KernelError, match="division by zero"):
            both(np.zeros(N, np.int32), X, spoil(X, 0), N)
