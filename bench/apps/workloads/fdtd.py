"""PolyBench/GPU's electromagnetic field in two dimensions: three launches a step."""

from typing import Any

from workload import TILE, Arrays, Names, Workload, tiles, uniform

import sarek as sk


@sk.kernel
def fdtd_ey(source: Any, ey: Any, hz: Any, t: int) -> None:
    j, i = sk.global_id.x, sk.global_id.y
    if i < ey.shape[0] and j < ey.shape[1]:
        if i == 0:
            ey[i, j] = source[t]
        else:
            ey[i, j] -= 0.5 * (hz[i, j] - hz[i - 1, j])


@sk.kernel
def fdtd_ex(ex: Any, hz: Any) -> None:
    j, i = sk.global_id.x, sk.global_id.y
    if i < ex.shape[0] and 0 < j < ex.shape[1]:
        ex[i, j] -= 0.5 * (hz[i, j] - hz[i, j - 1])


@sk.kernel
def fdtd_hz(ex: Any, ey: Any, hz: Any) -> None:
    j, i = sk.global_id.x, sk.global_id.y
    if i < hz.shape[0] - 1 and j < hz.shape[1] - 1:
        hz[i, j] -= 0.7 * (ex[i, j + 1] - ex[i, j] + ey[i + 1, j] - ey[i, j])


def fdtd_host(k: Names, a: Names, s: Names) -> None:
    grid = tiles(s.NY, s.NX)
    for t in range(s.STEPS):
        k.fdtd_ey(grid, TILE, a.source, a.ey, a.hz, t)
        k.fdtd_ex(grid, TILE, a.ex, a.hz)
        k.fdtd_hz(grid, TILE, a.ex, a.ey, a.hz)


def fdtd_data(s: Names) -> Arrays:
    names = enumerate(("ex", "ey", "hz"))
    fields = {name: uniform(seed, (s.NX, s.NY), -1, 1) for seed, name in names}
    return dict(fields, source=uniform(3, s.STEPS, -1, 1))


CUDA = """
KERNEL fdtd_ey(float *source, float *ey, float *hz, int t) {
  int j = blockIdx.x * blockDim.x + threadIdx.x,
      i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i < NX && j < NY) {
    if (i == 0)
      ey[i * NY + j] = source[t];
    else
      ey[i * NY + j] -= 0.5f * (hz[i * NY + j] - hz[(i - 1) * NY + j]);
  }
}
KERNEL fdtd_ex(float *ex, float *hz) {
  int j = blockIdx.x * blockDim.x + threadIdx.x,
      i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i < NX && 0 < j && j < NY)
    ex[i * NY + j] -= 0.5f * (hz[i * NY + j] - hz[i * NY + j - 1]);
}
KERNEL fdtd_hz(float *ex, float *ey, float *hz) {
  int j = blockIdx.x * blockDim.x + threadIdx.x,
      i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i < NX - 1 && j < NY - 1)
    hz[i * NY + j] -= 0.7f * (ex[i * NY + j + 1] - ex[i * NY + j] +
                              ey[(i + 1) * NY + j] - ey[i * NY + j]);
}
"""

OPENMP = """
void run(const float *RS source, float *RS ex, float *RS ey, float *RS hz) {
#pragma omp parallel firstprivate(ex, ey, hz)
  for (int t = 0; t < STEPS; t++) {
#pragma omp for
    for (int i = 0; i < NX; i++) {
      if (i == 0) {
        std::fill_n(ey, NY, source[t]);
      } else {
#pragma omp simd
        for (int j = 0; j < NY; j++)
          ey[i * NY + j] -= 0.5f * (hz[i * NY + j] - hz[(i - 1) * NY + j]);
      }
#pragma omp simd
      for (int j = 1; j < NY; j++)
        ex[i * NY + j] -= 0.5f * (hz[i * NY + j] - hz[i * NY + j - 1]);
    }
#pragma omp for
    for (int i = 0; i < NX - 1; i++)
#pragma omp simd
      for (int j = 0; j < NY - 1; j++)
        hz[i * NY + j] -= 0.7f * (ex[i * NY + j + 1] - ex[i * NY + j] +
                                  ey[(i + 1) * NY + j] - ey[i * NY + j]);
  }
}
"""

WORKLOAD = Workload(
    "fdtd",
    [fdtd_ey, fdtd_ex, fdtd_hz],
    cuda=CUDA,
    openmp=OPENMP,
    data=fdtd_data,
    host=fdtd_host,
    outputs="ex ey hz",
    small=dict(NX=45, NY=70, STEPS=5),
    cpu=dict(NX=400, NY=600, STEPS=100),
    gpu=dict(NX=1000, NY=1200, STEPS=300),
    grow=("NX NY", 2, 8),
)
