"""An untiled matrix product, with its sums in memory, as in PolyBench/GPU."""

from typing import Any

from workload import (
    TILE,
    Workload,
    tiles,
    uniform,
)

import sarek as sk


@sk.kernel
def gemm(alpha: float, beta: float, a: Any, b: Any, c: Any) -> None:
    j, i = sk.global_id.x, sk.global_id.y
    if i < c.shape[0] and j < c.shape[1]:
        c[i, j] *= beta
        for k in range(a.shape[1]):
            c[i, j] += alpha * a[i, k] * b[k, j]


CUDA = """
KERNEL gemm(float alpha, float beta, float *a, float *b, float *c) {
  int j = blockIdx.x * blockDim.x + threadIdx.x,
      i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i < N && j < N) {
    c[i * N + j] *= beta;
    for (int k = 0; k < N; k++) c[i * N + j] += alpha * a[i * N + k] * b[k * N + j];
  }
}
"""

OPENMP = """
void run(const float *RS a, const float *RS b, float *RS c) {
#pragma omp parallel for
  for (int i = 0; i < N; i++) {
    for (int j = 0; j < N; j++) c[i * N + j] *= BETA;
    for (int k = 0; k < N; k++) {
      float s = ALPHA * a[i * N + k];
#pragma omp simd
      for (int j = 0; j < N; j++) c[i * N + j] += s * b[k * N + j];
    }
  }
}
"""

WORKLOAD = Workload(
    "gemm",
    [gemm],
    cuda=CUDA,
    openmp=OPENMP,
    data=lambda s: {n: uniform(i, (s.N, s.N)) for i, n in enumerate("abc")},
    host=lambda k, a, s: k.gemm(tiles(s.N, s.N), TILE, s.ALPHA, s.BETA, a.a, a.b, a.c),
    outputs="c",
    constants=dict(ALPHA=1.5, BETA=1.2),
    small=dict(N=100),
    cpu=dict(N=768),
    gpu=dict(N=2048),
    grow=("N", 3, 64),
)
