"""Branches, loops and evaluation order, against Python's own evaluation."""

import numpy as np
import pytest
from support import agrees, product, run

import sarek as sk

LOW, HIGH = -(2**31), 2**31 - 1


def test_short_circuits_guard_their_accesses(device):
    @sk.kernel(checked=True)
    def scan(out, v, zero):
        n, j = len(v), 0
        while j < n and v[j] > 0:
            j += 1
        out[0] = j
        out[1] = j >= n or v[j] > 0
        out[2] = v[j] if j < n else -1
        out[3] = 0 <= j < n < v[j]
        out[4] = zero and 1 // zero

    out = np.zeros(5, np.int32)
    scan[1, 1](out, np.ones(3, np.int32), 0)
    assert out.tolist() == [3, 1, -1, 0, 0]


def test_and_or_give_their_operands(device):
    def choose(a, b):
        values = (
            a and b,
            a or b,
            a or b or 7,
            not a,
            a and b or -1,
            1 if a or 0.5 * b else 2,
        )
        searches = (
            a in (1, 2, b),
            a not in [0, 3],
            b in range(1, a),
            a in range(0, 9, 2),
        )
        return *values, *searches, a < b <= 2 != a, (a, b) < (2, 1), (a, b) == (b, a)

    agrees(choose, *product(range(4), range(4)))


def test_evaluation_order(device):
    def order(log, out):
        def note(value):
            log[0] += 1
            log[log[0]] = value
            return value

        out[note(1)] = note(2) * note(3) + note(4)
        out[note(5)] += note(6)
        out[note(0)], out[note(2)] = note(7), note(8)
        out[3] = note(1) < note(2) < note(0) < note(9)
        i, out[i] = 4, 9
        a = out[6] = (b := note(3)) + b
        out[7] = (lambda x, y: x - y)(y=note(a), x=note(1))

    got, expected = np.zeros((2, 2, 20), np.int32)
    run(order, *got)
    order(*expected)
    np.testing.assert_array_equal(got, expected)


def walk(start, stop, step):
    i, trips, total = 99, 0, 0
    for i in range(start, stop, step):
        trips += 1
        total ^= i
    j = 99
    for j in range(start, stop, step):
        if j == 2:
            continue
        if j == -3:
            break
    k = 99
    for k in reversed(range(start, stop, step)):  # noqa: B007
        total = total // 2 + 1
    return i, j, k, trips, total, len(range(start, stop, step))


def test_ranges_of_any_step(device):
    ends = [-5, 0, 1, 6]
    agrees(walk, *product(ends, ends, [-3, -1, 1, 2, 7]))
    far = [LOW, LOW + 1, HIGH - 1, HIGH]
    agrees(walk, *product(far, far, [-HIGH, -(2**30), 2**30, HIGH]))


@pytest.mark.parametrize("dtype", ["u1", "u4", "i8", "u8"])
def test_ranges_of_other_types(device, dtype):
    def span(a, b):
        up = down = a
        for up in range(a, b, 3):  # noqa: B007
            pass
        for down in range(b, a, -2):  # noqa: B007
            pass
        return up, down

    top = int(np.iinfo(dtype).max)
    pairs = [(0, 9), (9, 0), (top - 8, top), (top // 2 - 3, top // 2 + 4)]
    agrees(span, *np.array(pairs, dtype).T, dtype=np.uint64)


def test_loop_variables(device):
    def last(n):
        for i in range(4):
            square = i * i
        for j in range(10, 0, -3):
            if j < n:
                break
        trips = 0
        for k in range(n):
            k += 5
            n -= 1
            trips += k
        for _ in range(0):
            trips = -1
        return i, square, j, n, trips

    agrees(last, *product([0, 1, 3, 8]))


def test_early_exits_and_else(device):
    def search(n):
        for d in range(2, n):
            if n % d == 0:
                factor = d
                break
        else:
            factor = -1
        steps, m = 0, n
        while m > 1:
            steps += 1
            if m % 2 == 0:
                m //= 2
                continue
            if steps > 6:
                break
            m = 3 * m + 1
        else:
            steps += 100
        for a in range(1, 6):
            for b in range(a):
                if a * b == n:
                    break
            else:
                continue
            break
        while True:
            rest = n % 7
            if (n := n + 3) > 20:
                return factor, steps, a, rest
            elif rest == 0:
                return factor, steps, 0, 0

    agrees(search, *product(range(16)))


def test_loops_over_sequences(device):
    def loops(out, x, rows):
        for v in x:
            out[0] += v
        for i, (a, b) in enumerate(zip(x, reversed(x[1:]), strict=False), 1):
            out[1] += i * a - b
        for row in rows:
            for v in row:
                out[2] = out[2] * 2 + v
        for dx, dy in ((0, 1), (-1, 2)):
            out[3] += dx * x[dy]
        for w in (3, 5, 7, 9):
            if w > x[3]:
                break
            out[4] += w
        for f in (abs, lambda v: v * v):
            out[5] += f(-x[2])
        for k in sk.unroll(range(3)):
            out[6] += (4, 5, 6)[k]
        for k in sk.unroll(range(len(x)), 2):
            out[7] += k

    got, expected = np.zeros((2, 8), np.int32)
    x, rows = np.int32([1, 2, 4, 8, 16]), np.arange(6, dtype=np.int32).reshape(2, 3)
    run(loops, got, x, rows)
    loops(expected, x, rows)
    np.testing.assert_array_equal(got, expected)


def test_a_guard_excuses_an_index_that_is_known_to_be_negative(device):
    def guarded(a):
        total = 0
        for k in (-1, 0, 2):
            if 0 <= k < 2:
                total += (a, 5)[k] + (1 << k) + sum((a, 2**k))
        return total

    agrees(guarded, *product([3]))


def test_tuples(device):
    def shuffle(a, b):
        pair = a, b
        for _ in range(3):
            pair = pair[1], pair[0] + pair[1]
        first, *middle, (c, d) = 1, a, b, pair
        a, b = b, a
        both = pair + (a,) * 2
        picks = both[a - 4], (10, 20, 30)[b % 3], ((1, 2), (3, 4))[a & 1][1]
        return (
            first,
            *middle,
            c,
            d,
            both[-1],
            len(both[1:]),
            sum(both),
            any(pair),
            *picks,
        )

    agrees(shuffle, *product(range(4), range(3)))


def test_match_on_numbers_and_tuples(device):
    def classify(a, b):
        match a, b:
            case 0, 0:
                kind = 1
            case (0, other) | (other, 0):
                kind = 10 + other
            case (1 | 2) as small, _ if b > small:
                kind = 20
            case _:
                kind = 30
        match a:
            case 3:
                return -kind
        return kind

    agrees(classify, *product(range(4), range(4)))


def test_constant_conditions_drop_their_other_branch(device):
    @sk.kernel
    def halve(x, extra=None):
        if x.dtype == np.float32:
            x[0] /= 2
        else:
            x[0] >>= 1
        if extra is not None and x.ndim == 1:
            x[0] += extra[0]

    real, whole = np.float32([5]), np.int32([5])
    halve[1, 1](real)
    halve[1, 1](whole, np.int32([10]))
    assert (real[0], whole[0]) == (2.5, 12)


def test_print(device, capfd):
    @sk.record
    class Point:
        x: sk.f32
        n: sk.u8

    def show(x, i, u):
        print("100%", x, i, u, i < 0, x * 10, (i, 2.5), Point(x, 200), sep="|")
        print(f"{x:.3f} {i:5d} {i:<4}|{u:x} {i=} é {3:03}", end="!\n")

    run(show, np.float32(0.1), -7, np.uint32(2**32 - 1))
    sk.synchronize()
    assert capfd.readouterr().out == (
        "100%|0.1|-7|4294967295|True|1.0|(-7, 2.5)|Point(x=0.1, n=200)\n"
        "0.100    -7 -7  |ffffffff i=-7 é 003!\n"
    )


def test_floats_print_as_in_python(cpu, capfd):
    def show(values):
        for value in values:
            print(value)

    values = [0.0, -0.0, 1e-5, 1e-4, 1 / 3, 1e15, 1e16, 5e-324, 1.7976931348623157e308]
    values += [float("nan"), -float("inf")]
    run(show, np.array(values))
    sk.synchronize()
    assert capfd.readouterr().out.split() == [repr(value) for value in values]
