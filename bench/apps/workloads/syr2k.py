"""PolyBench/GPU's rank-2k update: both operands are walked by rows."""

from typing import Any

from workload import TILE, Names, Workload, tiles, uniform

import sarek as sk


@sk.kernel
def syr2k(alpha: float, beta: float, a: Any, b: Any, c: Any) -> None:
    j, i = sk.global_id.x, sk.global_id.y
    n, m = a.shape
    if i < n and j < n:
        c[i, j] *= beta
        for k in range(m):
            c[i, j] += alpha * a[i, k] * b[j, k] + alpha * b[i, k] * a[j, k]


def syr2k_host(k: Names, a: Names, s: Names) -> None:
    k.syr2k(tiles(s.N, s.N), TILE, s.ALPHA, s.BETA, a.a, a.b, a.c)


CUDA = """
KERNEL syr2k(float alpha, float beta, float *a, float *b, float *c) {
  int j = blockIdx.x * blockDim.x + threadIdx.x,
      i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i < N && j < N) {
    c[i * N + j] *= beta;
    for (int k = 0; k < M; k++)
      c[i * N + j] +=
          alpha * a[i * M + k] * b[j * M + k] + alpha * b[i * M + k] * a[j * M + k];
  }
}
"""

OPENMP = """
void run(const float *RS a, const float *RS b, float *RS c) {
#pragma omp parallel for
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      float sum = 0;
#pragma omp simd reduction(+ : sum)
      for (int k = 0; k < M; k++)
        sum += a[i * M + k] * b[j * M + k] + b[i * M + k] * a[j * M + k];
      c[i * N + j] = BETA * c[i * N + j] + ALPHA * sum;
    }
}
"""

WORKLOAD = Workload(
    "syr2k",
    [syr2k],
    cuda=CUDA,
    openmp=OPENMP,
    data=lambda s: dict(
        a=uniform(0, (s.N, s.M)), b=uniform(1, (s.N, s.M)), c=uniform(2, (s.N, s.N))
    ),
    host=syr2k_host,
    outputs="c",
    constants=dict(ALPHA=1.5, BETA=1.2),
    small=dict(N=70, M=50),
    cpu=dict(N=512, M=512),
    gpu=dict(N=1024, M=512),
    grow=("N M", 3, 64),
)
