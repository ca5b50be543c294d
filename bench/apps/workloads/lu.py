"""LU factors without pivoting, and the inverse of L, on arrays in Fortran order."""

from typing import Any

import numpy as np
from workload import LINE, TILE, Arrays, Names, Workload, cdiv, lines, tiles, uniform

import sarek as sk


@sk.kernel
def lu_scale(a: Any, k: int) -> None:
    i = k + 1 + sk.global_id.x
    if i < len(a):
        a[i, k] /= a[k, k]


@sk.kernel
def lu_update(a: Any, k: int) -> None:
    i, j = k + 1 + sk.global_id.x, k + 1 + sk.global_id.y
    if i < len(a) and j < len(a):
        a[i, j] -= a[i, k] * a[k, j]


@sk.kernel
def lu_invert(inverse: Any, a: Any) -> None:
    """Forward substitution, with a thread for each column. L's diagonal is 1."""
    j = sk.global_id.x
    if j < len(a):
        inverse[j, j] = 1.0
        for i in range(j + 1, len(a)):
            total = 0.0
            for k in range(j, i):
                total -= a[i, k] * inverse[k, j]
            inverse[i, j] = total


def lu_host(k: Names, a: Names, s: Names) -> None:
    matrix = a.a.T
    for pivot in range(s.N - 1):
        rest = s.N - 1 - pivot
        k.lu_scale(lines(rest), LINE, matrix, pivot)
        k.lu_update(tiles(rest, rest), TILE, matrix, pivot)
    k.lu_invert((cdiv(s.N, 64),), (64,), a.inverse.T, matrix)


def lu_data(s: Names) -> Arrays:
    """The transposes of the matrices. A heavy diagonal makes pivoting needless."""
    a = uniform(0, (s.N, s.N), -1, 1)
    np.fill_diagonal(a, 2 * s.N**0.5)
    return dict(a=a, inverse=np.zeros_like(a))


CUDA = """
KERNEL lu_scale(float *a, int k) {
  int i = k + 1 + blockIdx.x * blockDim.x + threadIdx.x;
  if (i < N) a[i + k * N] /= a[k + k * N];
}
KERNEL lu_update(float *a, int k) {
  int i = k + 1 + blockIdx.x * blockDim.x + threadIdx.x,
      j = k + 1 + blockIdx.y * blockDim.y + threadIdx.y;
  if (i < N && j < N) a[i + j * N] -= a[i + k * N] * a[k + j * N];
}
KERNEL lu_invert(float *__restrict__ inverse, const float *__restrict__ a) {
  int j = blockIdx.x * blockDim.x + threadIdx.x;
  if (j < N) {
    inverse[j + j * N] = 1.0f;
    for (int i = j + 1; i < N; i++) {
      float total = 0.0f;
      for (int k = j; k < i; k++) total -= a[i + k * N] * inverse[k + j * N];
      inverse[i + j * N] = total;
    }
  }
}
"""

OPENMP = """
static inline void subtract(float *RS y, const float *RS x, float factor, int first) {
#pragma omp simd
  for (int i = first; i < N; i++) y[i] -= x[i] * factor;
}
void run(float *a, float *inverse) {
#pragma omp parallel firstprivate(a, inverse)
  {
    for (int k = 0; k < N - 1; k++) {
      float *column = a + k * N;
#pragma omp single
      {
        float pivot = column[k];
        for (int i = k + 1; i < N; i++) column[i] /= pivot;
      }
#pragma omp for
      for (int j = k + 1; j < N; j++) subtract(a + j * N, column, a[k + j * N], k + 1);
    }
#pragma omp for schedule(dynamic, 4)
    for (int j = 0; j < N; j++) {
      float *x = inverse + j * N;
      x[j] = 1;
      std::fill(x + j + 1, x + N, 0.0f);
      for (int k = j; k < N - 1; k++) subtract(x, a + k * N, x[k], k + 1);
    }
  }
}
"""

WORKLOAD = Workload(
    "lu",
    [lu_scale, lu_update, lu_invert],
    cuda=CUDA,
    openmp=OPENMP,
    data=lu_data,
    host=lu_host,
    outputs="a inverse",
    small=dict(N=70),
    cpu=dict(N=600),
    gpu=dict(N=400),
    grow=("N", 3, 8),
)
