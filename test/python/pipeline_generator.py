"""Random pipelines that are free of races and read nothing undefined.

A program is a list of steps over numbered arrays. The first arrays are arguments,
some of which are the same array or overlap; the rest are temporaries.
"""

import random
from dataclasses import dataclass, field

import numpy as np

import sarek as sk

ROWS, COLUMNS = 9, 13
N = ROWS * COLUMNS


@sk.kernel
def scale(n, out, x, k):
    i = sk.global_id.x
    if i < n:
        out[i] = x[i] * k + 0.25


@sk.kernel
def early_return(n, out, x, k):
    i = sk.block_id.x * sk.block_dim.x + sk.thread_id.x
    if i >= n:
        return
    if x[i] < k:
        out[i] = -x[i]
        return
    out[i] = x[i] + sk.f32(i)


@sk.kernel
def strided(n, out, x, k):
    for i in range(sk.global_id.x, n, sk.grid_dim.x * sk.block_dim.x):
        out[i] = x[i] - k


@sk.kernel
def by_place(n, out, x, k):
    i = sk.global_id.x
    if i < n:
        out[i] = x[i] + sk.f32(sk.thread_id.x * 3 - sk.block_id.x + sk.grid_dim.x)


@sk.kernel
def costly(n, out, x, k):
    i = sk.global_id.x
    if i < n:
        v, trips = abs(x[i]), 0
        while v > 0.5 and trips < 9:
            v, trips = v / 3, trips + 1
        out[i] = v + sk.f32(trips)


@sk.kernel
def accumulate(n, out, x, k):
    i = sk.global_id.x
    if i < n:
        first = x[i]
        out[i] = k
        for _ in range(i % 3):
            out[i] += first


@sk.kernel
def combine(n, out, x, y):
    i = sk.global_id.x
    if i < n:
        out[i] = x[i] * 0.5 - y[i]


@sk.kernel
def split(n, low, high, x, k):
    i = sk.global_id.x
    if i < n:
        v = x[i]
        low[i] = min(v, k)
        high[i] = max(v, k)


@sk.kernel
def where(n, out, x, k):
    i = sk.global_id.x
    if i < n and x[i] > k:
        out[i] = x[i] * 2


@sk.kernel
def prefix(n, out, x, count):
    i = sk.global_id.x
    if i < count:
        out[i] = x[i] + 1


@sk.kernel
def pairs(n, out, x, k):
    i = sk.global_id.x
    if 2 * i < n:
        out[2 * i] = x[2 * i] + k
    if 2 * i + 1 < n:
        out[2 * i + 1] = x[2 * i + 1] - k


@sk.kernel
def flat(n, out, x, k, width, height):
    column, row = sk.global_id.x, sk.global_id.y
    if column < width and row < height:
        out[row * width + column] = x[row * width + column] + k * sk.f32(row)


@sk.kernel
def image(n, out, x, k):
    column, row = sk.global_id.x, sk.global_id.y
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = x[row, column] * k + sk.f32(column)


@sk.kernel
def upwind(n, out, x, k):
    column, row = sk.global_id.x, sk.global_id.y
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = x[row, column] - (x[row - 1, column] if row > 0 else k)


@sk.kernel
def clamped(n, out, x, k):
    i = sk.global_id.x
    if i < n:
        out[i] = x[max(i - 1, 0)] - x[min(i + 1, n - 1)]


@sk.kernel
def interior(n, out, x, k):
    i = sk.global_id.x
    if 0 < i < n - 1:
        out[i] = x[i - 1] + k * x[i] + x[i + 1]


@sk.kernel
def push(n, out, x, k):
    i = sk.global_id.x
    if i + 2 < n:
        out[i + 2] = x[i] * k


@sk.kernel
def mirror(n, out, x, k):
    i = sk.global_id.x
    if i < n:
        out[n - 1 - i] = x[i] + k


@sk.kernel
def rotate(n, out, x, k):
    i = sk.global_id.x
    if i < n:
        out[i] = x[(i + 5) % n]


@sk.kernel
def broadcast(n, out, x, y):
    i = sk.global_id.x
    if i < n:
        out[i] = x[i] - y[3]


@sk.kernel
def gather(n, out, x, order):
    i = sk.global_id.x
    if i < n:
        out[i] = x[order[i]]


@sk.kernel
def scatter(n, out, x, order):
    i = sk.global_id.x
    if i < n:
        out[order[i]] = x[i]


@sk.kernel
def tally(n, out, x, order):
    i = sk.global_id.x
    if i < n:
        sk.atomic_max(out, order[i] % 7, x[i])


@sk.kernel
def sums(n, out, x, k):
    part = sk.shared(32, x.dtype)
    t, i = sk.thread_id.x, sk.global_id.x
    part[t] = x[i] if i < n else 0
    stride = sk.block_dim.x // 2
    while stride > 0:
        sk.barrier()
        if t < stride:
            part[t] += part[t + stride]
        stride //= 2
    if t == 0:
        out[sk.block_id.x] = part[0]


@sk.kernel
def centre(n, out, x, k):
    i = sk.global_id.x
    v = x[i] if i < n else 0
    total = sk.block_reduce(v)
    if i < n:
        out[i] = v - total * 0.03125


@sk.kernel
def tiled(n, out, x, k):
    tile = sk.shared(33, x.dtype)
    t, i = sk.thread_id.x, sk.global_id.x
    tile[t + 1] = x[i] if i < n else 0
    if t == 0:
        tile[0] = x[i - 1] if 0 < i <= n else k
    sk.barrier()
    if i < n:
        out[i] = tile[t + 1] - tile[t]


# Those that may work in place; and those that leave some elements as they were.
MAPS = [scale, scale, early_return, strided, by_place, costly, accumulate, combine]
MAPS += [combine, split, where, prefix, pairs, flat, image, centre]
OTHERS = [clamped, interior, push, mirror, rotate, broadcast, gather, scatter, tally]
OTHERS += [sums, tiled, upwind]
PARTIAL = [where, prefix, interior, push, tally, sums]


@dataclass
class Program:
    #: For each argument, a row of the memory and an offset into it.
    places: list[tuple[int, int]]
    #: The length of each temporary. Only the first N elements are used.
    temps: list[int] = field(default_factory=list)
    #: A kernel, its grid, its block and its arguments; a list names an array.
    steps: list[tuple] = field(default_factory=list)

    def overlap(self, a, b):
        count = len(self.places)
        return a == b or (max(a, b) < count and self.places[a][0] == self.places[b][0])

    def same(self, a, b):
        return a == b or (self.overlap(a, b) and self.places[a] == self.places[b])

    def __call__(self, order, *arguments):
        arrays = [*arguments, *(sk.temp(length, sk.f32) for length in self.temps)]
        for kernel, grid, block, values in self.steps:
            values = [arrays[v[0]] if isinstance(v, list) else v for v in values]
            if kernel in (image, upwind):
                values[:2] = [array[:N].reshape(ROWS, COLUMNS) for array in values[:2]]
            kernel[grid, block](N, *(order if v is None else v for v in values))

    def __str__(self):
        lines = [f"{k.__name__}[{g}, {b}]{tuple(v)}" for k, g, b, v in self.steps]
        return "\n".join(
            [f"arguments at {self.places}, temporaries {self.temps}", *lines]
        )

    def run(self, pipeline, seed):
        """Returns all the memory that the arguments lie in."""
        numbers = np.random.default_rng(seed)
        memory = numbers.normal(size=(len(self.places), N + 8)).astype(np.float32)
        order = numbers.permutation(N).astype(np.int32)
        pipeline(order, *(memory[row, at : at + N] for row, at in self.places))
        return memory


def choose_size(choose, kernel, is_partial):
    if kernel in (flat, image, upwind):
        block = choose.choice([(8, 4), (16, 2)])
        return (-(-COLUMNS // block[0]), -(-ROWS // block[1])), block
    block = 32 if kernel in (sums, tiled) else choose.choice([32, 32, 64, 24])
    grid = -(-N // block) + choose.choice([0, 0, 0, 1])
    if kernel is strided:
        return choose.randint(1, 3), block
    return (choose.randrange(grid) if is_partial else grid), block


def generate(seed):
    choose = random.Random(seed)
    places = [(row, 0) for row in range(choose.randint(2, 4))]
    if choose.random() < 0.25:
        places.append((choose.randrange(len(places)), choose.choice([0, 1, 5])))
    program = Program(places)
    count, length = len(places), choose.randint(2, 7)
    latest = 0
    while len(program.steps) < length:
        kernel = choose.choice(MAPS if choose.random() < 0.65 else OTHERS)
        defined = count + len(program.temps)
        x = latest if choose.random() < 0.7 else choose.randrange(defined)
        y = choose.randrange(defined)
        is_last = len(program.steps) == length - 1
        is_fresh = kernel not in PARTIAL and not is_last and choose.random() < 0.65
        out = defined if is_fresh else choose.randrange(count if is_last else defined)
        outputs = [out, choose.randrange(defined)] if kernel is split else [out]
        inputs = [x, y] if kernel in (combine, broadcast) else [x]
        if (kernel is split and program.overlap(*outputs)) or any(
            program.overlap(a, b) and not (kernel in MAPS and program.same(a, b))
            for a in outputs
            for b in inputs
        ):
            continue
        k = round(choose.uniform(-1, 1), 2)
        rest = [k, COLUMNS, ROWS] if kernel is flat else [k][len(inputs) - 1 :]
        if kernel is prefix:
            rest = [choose.choice([N, 50, 0])]
        if kernel in (gather, scatter, tally):
            rest = [None]
        size = choose_size(choose, kernel, not is_fresh and choose.random() < 0.2)
        arrays = [[array] for array in outputs + inputs]
        program.steps.append((kernel, *size, arrays + rest))
        program.temps += [N + choose.choice([0, 0, 0, 3, 40])] * is_fresh
        latest = out
    return program
