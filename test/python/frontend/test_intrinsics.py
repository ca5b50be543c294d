"""Arrays and their views, and each of Sarek's own functions."""

import numpy as np
import pytest
from support import run

import sarek as sk


def test_ids(device):
    @sk.kernel
    def ids(out):
        at = out[sk.global_id.z, sk.global_id.y, sk.global_id.x]
        for k, id in enumerate((sk.thread_id, sk.block_id, sk.block_dim, sk.grid_dim)):
            at[k, 0], at[k, 1], at[k, 2] = id.x, id.y, id.z

    grid, block = np.array([3, 1, 2]), np.array([2, 4, 1])
    out = np.zeros((2, 4, 6, 4, 3), np.int32)
    ids[(3, 1, 2), (2, 4)](out)
    for z, y, x in np.ndindex(2, 4, 6):
        assert (
            out[z, y, x] == [(x, y, z) % block, (x, y, z) // block, block, grid]
        ).all()


def test_views_are_numpys(device):
    def digest(line):
        total = len(line)
        for v in line:
            total = (total * 7 + v) % 10007
        return total

    def look(out, a, low, high):
        line = a[1]
        out[0], out[1], out[2] = (
            digest(line[low:high]),
            digest(line[low::2]),
            digest(a[:, 2]),
        )
        out[3], out[4] = digest(line[high:low:-1]), digest(a.T[3][::-2])
        out[5], out[6] = a[1:, low:].size, digest(a[..., 1][:-1])
        out[7] = a.shape[-1] * 10 + a.ndim
        a[2][1:][0] += 1

    kernel = sk.kernel(look)
    for low, high in [(0, 5), (1, 3), (3, 1), (-2, 99), (-99, -1), (5, 5)]:
        got, expected = np.zeros((2, 8), np.int32)
        a, b = np.arange(30, dtype=np.int32).reshape(2, 3, 5)[[0, 0]]
        kernel[1, 1](got, a, low, high)
        look(expected, b, low, high)
        assert (got.tolist(), a.tolist()) == (expected.tolist(), b.tolist())


def test_arrays_can_be_swapped(device):
    def scan(x):
        source, target = sk.shared(8, x.dtype), sk.shared(8, x.dtype)
        t = sk.thread_id.x
        source[t] = x[t]
        for k in range(3):
            sk.barrier()
            target[t] = source[t] + (source[t - (1 << k)] if t >= 1 << k else 0)
            source, target = target, source
        x[t] = source[t]

    def pick(a, b):
        (a if sk.thread_id.x else b)[0] = 7 + sk.thread_id.x

    x = np.arange(8, dtype=np.int32)
    run(scan, x, threads=8)
    assert x.tolist() == np.arange(8).cumsum().tolist()
    run(pick, x[1:], x[::2], threads=2)
    assert x[:2].tolist() == [7, 8]


PRIMES, MASK = np.uint16([[2, 3], [5, 60013]]), np.array([True, False, True])


def test_local_arrays_and_tables(device):
    def use(out, n: sk.Const[int]):
        t = sk.thread_id.x
        own = sk.local((n, 2), sk.i32)
        for i in range(n):
            own[i, 0], own[i, 1] = PRIMES[i, t], MASK[i + t]
        out[t] = own[t, 0] + own[1 - t, 1]

    out = np.zeros(2, np.int32)
    run(use, out, 2, threads=2)
    assert out.tolist() == [2, 60013]


def test_supersteps_and_shared_arrays_sized_at_launch(device):
    @sk.kernel
    def reverse(x, copies):
        tile = sk.shared((copies, sk.block_dim.x), x.dtype)
        t = sk.thread_id.x
        with sk.superstep():
            mine = x[t]
            for k in range(copies):
                if k < copies - 1:
                    continue
                tile[k, t] = mine
        x[t] = tile[copies - 1, tile.shape[1] - 1 - t] - mine

    for threads, copies in [(8, 1), (32, 3)]:
        x = np.arange(threads, dtype=np.float32)
        expected = x[::-1] - x
        reverse[1, threads](x, copies)
        np.testing.assert_array_equal(x, expected)


def test_atomics(device):
    def update(ints, high, real, tickets):
        t = sk.thread_id.x
        count = sk.shared(1, sk.i32)
        with sk.superstep():
            sk.atomic_store(count, 0, 0)
        tickets[sk.atomic_add(count, 0, 1)] = t
        sk.atomic_sub(ints, (0, 0), t)
        sk.atomic_min(ints, (0, 1), -t)
        sk.atomic_max(ints[0], 2, t)
        sk.atomic_and(ints, (0, 3), ~(1 << t))
        sk.atomic_or(ints, (1, 0), 1 << t)
        sk.atomic_xor(ints, (1, 1), t + 1)
        sk.atomic_add(ints, (1, 3), sk.atomic_exch(ints, (1, 2), 5))
        sk.atomic_max(high, 0, sk.u32(t) << 29)
        sk.fence()
        old = sk.atomic_load(real, 0)
        while (seen := sk.atomic_cas(real, 0, old, old * 2)) != old:
            old = seen
        sk.fence("block")
        sk.atomic_add(real, 1, 0.5)

    ints, high = np.int32([[0, 0, 0, -1], [0] * 4]), np.zeros(1, np.uint32)
    real, tickets = np.float32([1, 0]), np.zeros(8, np.int32)
    run(update, ints, high, real, tickets, threads=8)
    assert ints.tolist() == [[-28, -7, 7, -256], [255, 8, 5, 35]]
    assert (high[0], real.tolist(), sorted(tickets)) == (7 << 29, [256, 4], [*range(8)])


def test_block_collectives(device):
    def combine(out, x, trips):
        t = sk.thread_id.x
        v = x[t]
        out[0, t], out[1, t] = sk.block_reduce(v), sk.block_reduce(v, max)
        out[2, t], out[3, t] = sk.block_scan(v, "xor"), sk.block_scan(v > 5)
        for _ in range(sk.assume_uniform(trips[t])):
            out[4, t] += sk.block_reduce(v, op="min")

    x, out = np.uint32([9, 2**31, 3, 7, 4]), np.zeros((5, 5), np.uint32)
    run(combine, out, x, np.full(5, 2), threads=5)
    scans = np.bitwise_xor.accumulate(x), (x > 5).cumsum()
    np.testing.assert_array_equal(out, np.broadcast_arrays(x.sum(), 2**31, *scans, 6))


def test_warps(device):
    def exchange(out):
        t, lane = sk.thread_id.x, sk.lane_id
        step = 1
        row = out[t]
        row[0], row[1], row[2] = sk.warp_size, lane, sk.warp_id
        row[3], row[4] = sk.shuffle((t, 2 * t), 0)
        row[5], row[6] = sk.shuffle_up(t, step), sk.shuffle_down(t, step)
        row[7], row[8] = sk.shuffle_xor(t, step), sk.warp_reduce(t)
        row[9], row[10] = sk.vote_any(t == 0), sk.vote_all(t)
        sk.warp_barrier()
        row[11] = sk.popcount(sk.ballot(t % 2))

    out, t = np.zeros((64, 12), np.int64), np.arange(64)
    run(exchange, out, threads=64)
    size, lane, step = 32, t % 32, 1
    first = t - lane
    moves = (
        np.maximum(t - step, first),
        np.minimum(t + step, first + size - 1),
        t ^ step,
    )
    sums = [
        t.reshape(-1, size).sum(1).repeat(size),
        (t % 2).reshape(-1, size).sum(1).repeat(size),
    ]
    expected = (
        size,
        lane,
        t // size,
        first,
        2 * first,
        *moves,
        sums[0],
        first == 0,
        first > 0,
    )
    np.testing.assert_array_equal(out.T, np.broadcast_arrays(*expected, sums[1]))


def test_bits(device):
    def bits(out, u, i, x):
        out[0], out[1], out[2] = sk.popcount(u), sk.clz(u), sk.ctz(u)
        out[3], out[4] = sk.mul_hi(u, u), sk.mul_hi(i, 2**62)
        out[5], out[6] = sk.bitcast(x, sk.u32), sk.bitcast(i, sk.u32)
        out[7] = int(sk.fma(x, x, 5))

    out = np.zeros(8, np.int64)
    run(bits, out, np.uint32(0x70000100), -8, np.float32(-2))
    assert out.tolist() == [4, 1, 8, 0x70000100**2 >> 32, -2, 0xC0000000, 2**32 - 8, 9]


@pytest.mark.parametrize("real, low", [("f8", "u4"), ("f4", "u2"), ("f2", "u1")])
def test_the_low_bits_of_a_float_are_stored_as_they_are(device, real, low):
    """NVIDIA's assembler converts the float instead, unless the PTX masks it."""
    whole = np.dtype(f"u{real[1]}")

    @sk.kernel
    def store(out, x):
        i = sk.global_id.x
        out[3 * i] = sk.bitcast(x[i] * 3, whole)

    out, x = np.zeros(1, low), np.array([2.7], real)
    store[1, 1](out, x)
    assert (x * 3).tobytes().startswith(out.tobytes())
    assert "low1; and.b" in store[1, 1].show("ptx", out, x)


def test_kernel_options(cpu):
    def exponential(x):
        x[sk.thread_id.x] = np.exp(x[0])

    kernel = sk.kernel(exponential, block=(1, 1), warp_size=32, fast_math=True)
    x = np.ones(1, np.float32)
    kernel[1, 1](x)
    assert x[0] == pytest.approx(np.e, rel=1e-5)
    assert "fastmath<afn>" in kernel.show("mlir", x)
    with pytest.raises(sk.Error, match="block"):
        kernel[1, 2](x)


def test_intrinsics_refuse_the_host():
    with pytest.raises(sk.Error, match="only inside a kernel"):
        sk.barrier()
    with pytest.raises(sk.Error, match="only inside a kernel"):
        print(sk.global_id.x)


def test_sizes_past_i32_are_i64(cpu):
    def measure(out, a):
        out[0], out[1], out[2] = len(a) + 1, a.shape[1], a.size

    for shape in [(2**31, 2), (2**16, 2**16)]:
        out = np.zeros(3, np.int64)
        run(measure, out, np.broadcast_to(np.uint8(0), shape))
        assert out.tolist() == [shape[0] + 1, shape[1], 2**32]
