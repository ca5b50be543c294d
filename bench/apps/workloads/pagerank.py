"""PageRank by products with a sparse matrix in CSR form, with a warp for each row."""

from typing import Any

import numpy as np
from workload import LINE, Arrays, Names, Workload, i32, lines, uniform, zeros

import sarek as sk


@sk.kernel
def pagerank(
    out: Any, rank: Any, starts: Any, columns: Any, values: Any, n: int, damping: float
) -> None:
    row, lane = sk.global_id.x // 32, sk.global_id.x % 32
    if row < n:
        total = 0.0
        for e in range(starts[row] + lane, starts[row + 1], 32):
            total += values[e] * rank[columns[e]]
        for offset in (16, 8, 4, 2, 1):
            total += sk.shuffle_down(total, offset)
        if lane == 0:
            out[row] = 1.0 - damping + damping * total


def pagerank_host(k: Names, a: Names, s: Names) -> None:
    src, dst, grid = a.rank, a.other, lines(32 * s.N)
    for _ in range(s.STEPS):  # even, so the result ends in `rank`
        k.pagerank(grid, LINE, dst, src, a.starts, a.columns, a.values, s.N, s.DAMPING)
        src, dst = dst, src


def pagerank_data(s: Names) -> Arrays:
    """Rows have 8 to 120 entries, which add up to 1 on average."""
    random = np.random.default_rng(0)
    starts = zeros(s.N + 1, dtype=i32)
    starts[1:] = random.integers(8, 121, s.N).cumsum()
    entries = int(starts[-1])
    return dict(
        starts=starts,
        columns=random.integers(0, s.N, entries, i32),
        values=uniform(1, entries, 0, 2 / 64),
        rank=uniform(2, s.N, 0.5, 1.5),
        other=zeros(s.N),
    )


CUDA = """
KERNEL pagerank(float *__restrict__ out, const float *__restrict__ rank,
                const int *__restrict__ starts, const int *__restrict__ columns,
                const float *__restrict__ values, int n, float damping) {
  int id = blockIdx.x * blockDim.x + threadIdx.x, row = id / 32, lane = id % 32;
  if (row < n) {
    float total = 0.0f;
    for (int e = starts[row] + lane, end = starts[row + 1]; e < end; e += 32)
      total += values[e] * rank[columns[e]];
#pragma unroll
    for (int offset = 16; offset > 0; offset >>= 1)
      total += __shfl_down_sync(0xffffffffu, total, offset);
    if (lane == 0) out[row] = 1.0f - damping + damping * total;
  }
}
"""

OPENMP = """
void run(float *rank, float *other, const int *RS starts, const int *RS columns,
         const float *RS values) {
  for (int step = 0; step < STEPS; step++, std::swap(rank, other)) {
#pragma omp parallel for firstprivate(rank, other)
    for (int row = 0; row < N; row++) {
      float total = 0;
#pragma omp simd reduction(+ : total)
      for (int e = starts[row]; e < starts[row + 1]; e++)
        total += values[e] * rank[columns[e]];
      other[row] = 1.0f - DAMPING + DAMPING * total;
    }
  }
}
"""

WORKLOAD = Workload(
    "pagerank",
    [pagerank],
    cuda=CUDA,
    openmp=OPENMP,
    data=pagerank_data,
    host=pagerank_host,
    outputs="rank",
    constants=dict(DAMPING=0.85),
    small=dict(N=301, STEPS=2),
    cpu=dict(N=50_000, STEPS=8),
    gpu=dict(N=300_000, STEPS=40),
    grow=("N", 1, 1000),
)
