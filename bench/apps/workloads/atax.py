"""A transposed product of a product, as in PolyBench/GPU: a thread walks a row."""

from typing import Any

from workload import (
    LINE,
    Names,
    Workload,
    lines,
    uniform,
    zeros,
)

import sarek as sk


@sk.kernel
def atax_rows(a: Any, x: Any, tmp: Any) -> None:
    i = sk.global_id.x
    if i < a.shape[0]:
        tmp[i] = 0.0
        for j in range(a.shape[1]):
            tmp[i] += a[i, j] * x[j]


@sk.kernel
def atax_columns(a: Any, y: Any, tmp: Any) -> None:
    j = sk.global_id.x
    if j < a.shape[1]:
        y[j] = 0.0
        for i in range(a.shape[0]):
            y[j] += a[i, j] * tmp[i]


def atax_host(k: Names, a: Names, s: Names) -> None:
    for _ in range(s.REPEATS):
        k.atax_rows(lines(s.N), LINE, a.a, a.x, a.tmp)
        k.atax_columns(lines(s.N), LINE, a.a, a.y, a.tmp)


CUDA = """
KERNEL atax_rows(float *a, float *x, float *tmp) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < N) {
    tmp[i] = 0.0f;
    for (int j = 0; j < N; j++) tmp[i] += a[i * N + j] * x[j];
  }
}
KERNEL atax_columns(float *a, float *y, float *tmp) {
  int j = blockIdx.x * blockDim.x + threadIdx.x;
  if (j < N) {
    y[j] = 0.0f;
    for (int i = 0; i < N; i++) y[j] += a[i * N + j] * tmp[i];
  }
}
"""

OPENMP = """
void run(const float *RS a, const float *RS x, float *RS y, float *RS tmp) {
  for (int r = 0; r < REPEATS; r++) {
#pragma omp parallel for
    for (int i = 0; i < N; i++) {
      float sum = 0;
#pragma omp simd reduction(+ : sum)
      for (int j = 0; j < N; j++) sum += a[i * N + j] * x[j];
      tmp[i] = sum;
    }
    std::fill(y, y + N, 0.0f);
#pragma omp parallel for reduction(+ : y[ : N])
    for (int i = 0; i < N; i++) {
#pragma omp simd
      for (int j = 0; j < N; j++) y[j] += a[i * N + j] * tmp[i];
    }
  }
}
"""

WORKLOAD = Workload(
    "atax",
    [atax_rows, atax_columns],
    cuda=CUDA,
    openmp=OPENMP,
    data=lambda s: dict(
        a=uniform(0, (s.N, s.N)), x=uniform(1, s.N), y=zeros(s.N), tmp=zeros(s.N)
    ),
    host=atax_host,
    outputs="y tmp",
    small=dict(N=300, REPEATS=1),
    cpu=dict(N=4096, REPEATS=3),
    gpu=dict(N=4096, REPEATS=4),
    grow=("N", 2, 256),
)
