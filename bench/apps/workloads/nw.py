"""Needleman-Wunsch alignment, as in Rodinia: small blocks and many launches."""

from typing import Any

import numpy as np
from workload import Arrays, Names, Workload, i32, zeros

import sarek as sk

B = 16


@sk.kernel
def nw_diagonal(
    similar: Any, score: Any, cols: int, penalty: int, first_x: int, first_y: int
) -> None:
    """One anti-diagonal of tiles; 16 threads sweep each tile's own anti-diagonals."""
    tile, ref = sk.shared((B + 1, B + 1), sk.i32), sk.shared((B, B), sk.i32)
    t = sk.thread_id.x
    x0, y0 = (first_x + sk.block_id.x) * B, (first_y - sk.block_id.x) * B
    if t == 0:
        tile[0, 0] = score[y0, x0]
    for row in range(B):
        ref[row, t] = similar[y0 + row + 1, x0 + t + 1]
    tile[t + 1, 0] = score[y0 + t + 1, x0]
    tile[0, t + 1] = score[y0, x0 + t + 1]
    sk.barrier()
    for m in range(B):
        if t <= m:
            x, y = t + 1, m - t + 1
            tile[y, x] = max(
                tile[y - 1, x - 1] + ref[y - 1, x - 1],
                max(tile[y, x - 1] - penalty, tile[y - 1, x] - penalty),
            )
        sk.barrier()
    for m in range(B - 2, -1, -1):
        if t <= m:
            x, y = t + B - m, B - t
            tile[y, x] = max(
                tile[y - 1, x - 1] + ref[y - 1, x - 1],
                max(tile[y, x - 1] - penalty, tile[y - 1, x] - penalty),
            )
        sk.barrier()
    for row in range(B):
        score[y0 + row + 1, x0 + t + 1] = tile[row + 1, t + 1]


def nw_host(k: Names, a: Names, s: Names) -> None:
    side = s.N // B
    for count in range(1, side + 1):
        k.nw_diagonal(
            (count,), (B,), a.similar, a.score, s.N + 1, s.PENALTY, 0, count - 1
        )
    for count in range(side - 1, 0, -1):
        k.nw_diagonal(
            (count,),
            (B,),
            a.similar,
            a.score,
            s.N + 1,
            s.PENALTY,
            side - count,
            side - 1,
        )


def nw_data(s: Names) -> Arrays:
    random = np.random.default_rng(0)
    table = random.integers(-4, 4, (20, 20), i32) + 7 * np.eye(20, dtype=i32)
    one, two = random.integers(0, 20, (2, s.N + 1))
    score = zeros(s.N + 1, s.N + 1, dtype=i32)
    score[0] = score[:, 0] = -s.PENALTY * np.arange(s.N + 1)
    return dict(similar=np.ascontiguousarray(table[:, two])[one], score=score)


CUDA = """
KERNEL nw_diagonal(int *similar, int *score, int cols, int penalty, int first_x,
                   int first_y) {
  __shared__ int tile[B + 1][B + 1], ref[B][B];
  int t = threadIdx.x, x0 = (first_x + blockIdx.x) * B,
      y0 = (first_y - blockIdx.x) * B;
  if (t == 0) tile[0][0] = score[y0 * cols + x0];
  for (int row = 0; row < B; row++)
    ref[row][t] = similar[(y0 + row + 1) * cols + x0 + t + 1];
  tile[t + 1][0] = score[(y0 + t + 1) * cols + x0];
  tile[0][t + 1] = score[y0 * cols + x0 + t + 1];
  __syncthreads();
  for (int m = 0; m < B; m++) {
    if (t <= m) {
      int x = t + 1, y = m - t + 1;
      tile[y][x] = max(tile[y - 1][x - 1] + ref[y - 1][x - 1],
                       max(tile[y][x - 1] - penalty, tile[y - 1][x] - penalty));
    }
    __syncthreads();
  }
  for (int m = B - 2; m >= 0; m--) {
    if (t <= m) {
      int x = t + B - m, y = B - t;
      tile[y][x] = max(tile[y - 1][x - 1] + ref[y - 1][x - 1],
                       max(tile[y][x - 1] - penalty, tile[y - 1][x] - penalty));
    }
    __syncthreads();
  }
  for (int row = 0; row < B; row++)
    score[(y0 + row + 1) * cols + x0 + t + 1] = tile[row + 1][t + 1];
}
"""

OPENMP = """
void run(const int *RS similar, int *RS score) {
  constexpr int T = 128, SIDE = (N + T - 1) / T, COLS = N + 1;
  for (int d = 0; d < 2 * SIDE - 1; d++) {
#pragma omp parallel for
    for (int bx = std::max(0, d - SIDE + 1); bx <= std::min(d, SIDE - 1); bx++) {
      int x0 = bx * T, y0 = (d - bx) * T, x1 = std::min(x0 + T, N),
          y1 = std::min(y0 + T, N);
      for (int y = y0 + 1; y <= y1; y++) {
        int *row = score + y * COLS, left = row[x0];
        for (int x = x0 + 1; x <= x1; x++)
          row[x] = left =
              std::max(std::max(row[x - COLS - 1] + similar[y * COLS + x],
                                row[x - COLS] - PENALTY),
                       left - PENALTY);
      }
    }
  }
}
"""

WORKLOAD = Workload(
    "nw",
    [nw_diagonal],
    cuda=CUDA,
    openmp=OPENMP,
    data=nw_data,
    host=nw_host,
    outputs="score",
    constants=dict(B=B, PENALTY=10),
    small=dict(N=160),
    cpu=dict(N=4096),
    gpu=dict(N=8192),
    grow=("N", 2, 128),
)
