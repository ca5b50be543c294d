"""The peers in Triton: a product and flash attention, each in several configurations.

The benchmark picks the fastest, as `triton.autotune` would. It then launches the
compiled kernel directly, which spares short launches the autotuner's time on the host.
"""

import functools
import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import triton
import triton.language as tl
from candidates import Candidate, Operands
from cases import Case
from triton.tools.tensor_descriptor import TensorDescriptor

#: M, N, K, warps and stages.
PRODUCTS = [
    (128, 256, 64, 8, 3),
    (128, 256, 64, 8, 4),
    (128, 128, 64, 4, 4),
    (128, 128, 32, 8, 3),
    (64, 128, 64, 4, 4),
    (64, 64, 64, 4, 4),
    (16, 32, 256, 4, 4),
]
#: Queries, keys, warps, stages, and whether descriptors (TMA) load the keys and values.
ATTENTIONS = [
    (128, 128, 8, 3, True),
    (128, 64, 8, 3, True),
    (64, 64, 4, 2, True),
    (128, 128, 8, 3, False),
    (128, 64, 8, 3, False),
    (64, 64, 4, 3, False),
]


# fmt: off
@triton.jit
def product(c, a, b, bias, m, n, k, TRANSPOSED: tl.constexpr, UNIT: tl.constexpr,
            M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    # Triton sees only whether a size is a multiple of 16. This tells it of smaller
    # factors, so that a size such as 1000 gets wide, asynchronous loads too.
    n, k = n // UNIT * UNIT, k // UNIT * UNIT
    batch = tl.program_id(1)
    c, a, b = c + batch * m * n, a + batch * m * k, b + batch * k * n

    # Blocks go down groups of eight rows of tiles, so that they share operands in L2.
    group_size = 8 * tl.cdiv(n, N)
    first, place = tl.program_id(0) // group_size * 8, tl.program_id(0) % group_size
    height = tl.minimum(tl.cdiv(m, M) - first, 8)
    rows = ((first + place % height) * M + tl.arange(0, M))[:, None]
    columns = (place // height * N + tl.arange(0, N))[None, :]

    steps = tl.arange(0, K)
    a += rows * k + steps[None, :]
    if TRANSPOSED:
        b += columns * k + steps[:, None]
    else:
        b += steps[:, None] * n + columns
    total = tl.zeros((M, N), tl.float32)
    for start in range(0, k, K):
        left = tl.load(a, (rows < m) & (steps[None, :] < k - start), 0.0)
        right = tl.load(b, (steps[:, None] < k - start) & (columns < n), 0.0)
        total = tl.dot(left, right, total)
        a += K
        b += K if TRANSPOSED else K * n
    if bias is not None:
        total += tl.load(bias + columns, columns < n, 0.0).to(tl.float32)
        total = tl.maximum(total, 0.0)
    result = total.to(c.dtype.element_ty)
    tl.store(c + rows * n + columns, result, (rows < m) & (columns < n))


@triton.jit
def load_rows(x, head, start, length, MASKED: tl.constexpr, TMA: tl.constexpr,
              N: tl.constexpr, D: tl.constexpr):
    if TMA:
        tile = x.load([head, start, 0]).reshape(N, D)
    else:
        rows = start + tl.arange(0, N)[:, None]
        places = x + (head * length + rows) * D + tl.arange(0, D)[None, :]
        tile = tl.load(places, rows < length, 0.0) if MASKED else tl.load(places)
    return tile


@triton.jit
def attend(total, top, weight, queries, k, v, head, length, last, low, high, scale,
           MASKED: tl.constexpr, TMA: tl.constexpr, N: tl.constexpr, D: tl.constexpr):
    for j in range(low, high, N):
        keys = load_rows(k, head, j, length, MASKED, TMA, N, D)
        scores = tl.dot(queries, keys.T)
        if MASKED:
            is_seen = j + tl.arange(0, N)[None, :] <= last
            scores = tl.where(is_seen, scores, float("-inf"))
        new_top = tl.maximum(top, tl.max(scores, 1) * scale)
        p = tl.math.exp2(scores * scale - new_top[:, None])
        fade = tl.math.exp2(top - new_top)
        sums = tl.sum(p, 1)
        total *= fade[:, None]
        values = load_rows(v, head, j, length, MASKED, TMA, N, D)
        total = tl.dot(p.to(values.dtype), values, total)
        weight, top = weight * fade + sums, new_top
    return total, top, weight


@triton.jit
def attention(o, q, k, v, length, scale, CAUSAL: tl.constexpr, RAGGED: tl.constexpr,
              TMA: tl.constexpr, M: tl.constexpr, N: tl.constexpr, D: tl.constexpr):
    head, i = tl.program_id(1), (tl.num_programs(0) - 1 - tl.program_id(0)) * M
    rows = i + tl.arange(0, M)[:, None]
    queries = load_rows(q, head, i, length, RAGGED, False, M, D)
    total = tl.zeros((M, D), tl.float32)
    top, weight = tl.full((M,), float("-inf"), tl.float32), tl.zeros((M,), tl.float32)

    # The keys before `middle` need no mask. M is a multiple of N.
    if CAUSAL:
        middle, end, last = i, tl.minimum(i + M, length), rows
    else:
        middle, end, last = length // N * N, length, length - 1
    total, top, weight = attend(total, top, weight, queries, k, v, head, length, last,
                                0, middle, scale, False, TMA, N, D)
    if CAUSAL or RAGGED:
        total, top, weight = attend(total, top, weight, queries, k, v, head, length,
                                    last, middle, end, scale, True, TMA, N, D)
    places = o + (head * length + rows) * D + tl.arange(0, D)[None, :]
    tl.store(places, (total / weight[:, None]).to(o.dtype.element_ty), rows < length)
# fmt: on


class Launch(NamedTuple):
    label: str
    kernel: Any
    grid: tuple[int, int, int]
    #: The first is the result.
    arguments: tuple[Any, ...]
    warps: int
    stages: int

    def compile(self) -> Any:
        return self.kernel.warmup(
            *self.arguments,
            grid=self.grid,
            num_warps=self.warps,
            num_stages=self.stages,
        )

    def bind(self) -> Callable[[], Any]:
        """The first call loads the kernel, and raises if the device refuses it."""
        load = functools.cache(lambda: self.compile()[self.grid])
        arguments = self.arguments

        def launch() -> Any:
            load()(*arguments)
            return arguments[0]

        return launch


def list_products(case: Case, operands: Operands) -> Iterator[Launch]:
    batch, m, n, k = (1, *case.sizes)[-4:]
    a, b, bias = (*operands.inputs, None)[:3]
    common = a, b, bias, m, n, k, case.is_transposed, math.gcd(n, k, 16)
    for *tile, warps, stages in PRODUCTS:
        grid = math.ceil(m / tile[0]) * math.ceil(n / tile[1]), batch, 1
        arguments = operands.make_output(), *common, *tile
        yield Launch("x".join(map(str, tile)), product, grid, arguments, warps, stages)


def list_attentions(case: Case, operands: Operands) -> Iterator[Launch]:
    batch, heads, length, size = case.sizes
    scale = math.log2(math.e) / math.sqrt(size)
    for rows, keys, warps, stages, uses_tma in ATTENTIONS:
        q, k, v = (one.view(-1, length, size) for one in operands.inputs)
        if uses_tma:
            k, v = (TensorDescriptor.from_tensor(x, [1, keys, size]) for x in (k, v))
        constants = case.is_causal, length % rows != 0, uses_tma, rows, keys, size
        arguments = operands.make_output(), q, k, v, length, scale, *constants
        grid = math.ceil(length / rows), batch * heads, 1
        label = f"{rows}x{keys}" + (" TMA" if uses_tma else "")
        yield Launch(label, attention, grid, arguments, warps, stages)


def list_candidates(
    case: Case, operands: Operands, synchronize: Callable[[], None]
) -> list[Candidate]:
    list_launches = list_attentions if case.kind == "attention" else list_products
    launches = list(list_launches(case, operands))
    with (
        ThreadPoolExecutor() as pool,
        triton.AsyncCompileMode(pool, ignore_errors=True),
    ):
        for one in launches:
            one.compile()
    return [
        Candidate(
            "Triton",
            one.bind(),
            synchronize,
            f"{one.label}/{32 * one.warps}, {one.stages} stages",
        )
        for one in launches
    ]
