"""PolyBench/GPU's covariance, whose inner loop starts at the thread's id."""

from typing import Any

from workload import (
    LINE,
    TILE,
    Names,
    Workload,
    lines,
    tiles,
    uniform,
    zeros,
)

import sarek as sk


@sk.kernel
def cov_mean(mean: Any, data: Any) -> None:
    j = sk.global_id.x
    n, m = data.shape
    if j < m:
        mean[j] = 0.0
        for i in range(n):
            mean[j] += data[i, j]
        mean[j] /= n


@sk.kernel
def cov_centre(mean: Any, data: Any) -> None:
    j, i = sk.global_id.x, sk.global_id.y
    if i < data.shape[0] and j < data.shape[1]:
        data[i, j] -= mean[j]


@sk.kernel
def cov_products(cov: Any, data: Any) -> None:
    p = sk.global_id.x
    n, m = data.shape
    if p < m:
        for q in range(p, m):
            cov[p, q] = 0.0
            for i in range(n):
                cov[p, q] += data[i, p] * data[i, q]
            cov[q, p] = cov[p, q]


def covariance_host(k: Names, a: Names, s: Names) -> None:
    k.cov_mean(lines(s.M), LINE, a.mean, a.data)
    k.cov_centre(tiles(s.M, s.N), TILE, a.mean, a.data)
    k.cov_products(lines(s.M), LINE, a.cov, a.data)


CUDA = """
KERNEL cov_mean(float *mean, float *data) {
  int j = blockIdx.x * blockDim.x + threadIdx.x;
  if (j < M) {
    mean[j] = 0.0f;
    for (int i = 0; i < N; i++) mean[j] += data[i * M + j];
    mean[j] /= (float)N;
  }
}
KERNEL cov_centre(float *mean, float *data) {
  int j = blockIdx.x * blockDim.x + threadIdx.x,
      i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i < N && j < M) data[i * M + j] -= mean[j];
}
KERNEL cov_products(float *cov, float *data) {
  int p = blockIdx.x * blockDim.x + threadIdx.x;
  if (p < M)
    for (int q = p; q < M; q++) {
      cov[p * M + q] = 0.0f;
      for (int i = 0; i < N; i++)
        cov[p * M + q] += data[i * M + p] * data[i * M + q];
      cov[q * M + p] = cov[p * M + q];
    }
}
"""

OPENMP = """
void run(float *RS data, float *RS mean, float *RS cov) {
  std::fill(mean, mean + M, 0.0f);
#pragma omp parallel for reduction(+ : mean[ : M])
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++) mean[j] += data[i * M + j];
  for (int j = 0; j < M; j++) mean[j] /= N;
#pragma omp parallel for
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++) data[i * M + j] -= mean[j];
#pragma omp parallel for schedule(dynamic, 4)
  for (int p = 0; p < M; p++) {
    for (int q = p; q < M; q++) cov[p * M + q] = 0;
    for (int i = 0; i < N; i++) {
      float d = data[i * M + p];
#pragma omp simd
      for (int q = p; q < M; q++) cov[p * M + q] += d * data[i * M + q];
    }
    for (int q = p + 1; q < M; q++) cov[q * M + p] = cov[p * M + q];
  }
}
"""

WORKLOAD = Workload(
    "covariance",
    [cov_mean, cov_centre, cov_products],
    cuda=CUDA,
    openmp=OPENMP,
    data=lambda s: dict(
        data=uniform(0, (s.N, s.M)), mean=zeros(s.M), cov=zeros(s.M, s.M)
    ),
    host=covariance_host,
    outputs="cov mean",
    resets="data",
    tolerance=1e-3,
    small=dict(M=70, N=90),
    cpu=dict(M=640, N=640),
    gpu=dict(M=512, N=128),
    grow=("M N", 3, 64),
)
