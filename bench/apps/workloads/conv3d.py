"""A convolution in three dimensions, with a short launch for each plane."""

from typing import Any

from workload import (
    TILE,
    Names,
    Workload,
    tiles,
    uniform,
    zeros,
)

import sarek as sk


@sk.kernel
def conv3d(a: Any, b: Any, i: int) -> None:
    k, j = sk.global_id.x, sk.global_id.y
    if 0 < j < a.shape[1] - 1 and 0 < k < a.shape[2] - 1:
        b[i, j, k] = (
            0.2 * a[i - 1, j - 1, k - 1]
            + 0.4 * a[i + 1, j - 1, k - 1]
            - 0.3 * a[i, j - 1, k]
            + 0.6 * a[i, j, k]
            - 0.9 * a[i, j + 1, k]
            + 0.5 * a[i - 1, j - 1, k + 1]
            + 0.7 * a[i + 1, j - 1, k + 1]
            - 0.8 * a[i - 1, j, k + 1]
            + 0.1 * a[i + 1, j, k + 1]
            + 0.25 * a[i - 1, j + 1, k + 1]
            + 0.35 * a[i + 1, j + 1, k + 1]
        )


def conv3d_host(k: Names, a: Names, s: Names) -> None:
    grid = tiles(s.N, s.N)
    for i in range(1, s.N - 1):
        k.conv3d(grid, TILE, a.a, a.b, i)


CONV3D = """
#define A(i, j, k) a[((i) * N + (j)) * N + (k)]
#define TAPS                                                           \\
  (0.2f * A(i - 1, j - 1, k - 1) + 0.4f * A(i + 1, j - 1, k - 1) -     \\
   0.3f * A(i, j - 1, k) + 0.6f * A(i, j, k) - 0.9f * A(i, j + 1, k) + \\
   0.5f * A(i - 1, j - 1, k + 1) + 0.7f * A(i + 1, j - 1, k + 1) -     \\
   0.8f * A(i - 1, j, k + 1) + 0.1f * A(i + 1, j, k + 1) +             \\
   0.25f * A(i - 1, j + 1, k + 1) + 0.35f * A(i + 1, j + 1, k + 1))
"""
CUDA = """
KERNEL conv3d(float *a, float *b, int i) {
  int k = blockIdx.x * blockDim.x + threadIdx.x,
      j = blockIdx.y * blockDim.y + threadIdx.y;
  if (0 < j && j < N - 1 && 0 < k && k < N - 1) b[(i * N + j) * N + k] = TAPS;
}
"""

OPENMP = """
void run(const float *RS a, float *RS b) {
#pragma omp parallel for
  for (int i = 1; i < N - 1; i++)
    for (int j = 1; j < N - 1; j++)
#pragma omp simd
      for (int k = 1; k < N - 1; k++) b[(i * N + j) * N + k] = TAPS;
}
"""

WORKLOAD = Workload(
    "conv3d",
    [conv3d],
    cuda=CONV3D + CUDA,
    openmp=CONV3D + OPENMP,
    data=lambda s: dict(a=uniform(0, (s.N, s.N, s.N)), b=zeros(s.N, s.N, s.N)),
    host=conv3d_host,
    outputs="b",
    small=dict(N=36),
    cpu=dict(N=256),
    gpu=dict(N=384),
    grow=("N", 3, 32),
)
