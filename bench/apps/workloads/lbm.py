"""A D3Q19 lattice Boltzmann fluid, which reads and writes many streams."""

import itertools
from typing import Any

import numpy as np
from workload import (
    Arrays,
    Names,
    Workload,
    cdiv,
    f32,
    i32,
    uniform,
)

import sarek as sk

VELOCITIES = [
    c for c in itertools.product((0, 1, -1), repeat=3) if sum(map(abs, c)) < 3
]
CX, CY, CZ = np.array(VELOCITIES, i32).T.copy()
BACK = np.array([VELOCITIES.index((-x, -y, -z)) for x, y, z in VELOCITIES], i32)
WEIGHT = np.array([(1 / 3, 1 / 18, 1 / 36)[sum(map(abs, c))] for c in VELOCITIES], f32)


@sk.kernel
def lbm(src: Any, dst: Any, solid: Any, omega: float) -> None:
    """Pulls, then collides (BGK) or bounces back. The outermost cells are fixed."""
    x, y, z = sk.global_id.x, sk.block_id.y + 1, sk.block_id.z + 1
    if x < 1 or x >= solid.shape[2] - 1:
        return
    f = sk.local(19, sk.f32)
    for q in sk.unroll(range(19)):
        f[q] = src[q, z - CZ[q], y - CY[q], x - CX[q]]
    if solid[z, y, x]:
        for q in sk.unroll(range(19)):
            dst[q, z, y, x] = f[BACK[q]]
        return
    rho, ux, uy, uz = 0.0, 0.0, 0.0, 0.0
    for q in sk.unroll(range(19)):
        rho += f[q]
        ux += CX[q] * f[q]
        uy += CY[q] * f[q]
        uz += CZ[q] * f[q]
    ux /= rho
    uy /= rho
    uz /= rho
    base = 1.0 - 1.5 * (ux * ux + uy * uy + uz * uz)
    for q in sk.unroll(range(19)):
        cu = CX[q] * ux + CY[q] * uy + CZ[q] * uz
        dst[q, z, y, x] = f[q] + omega * (
            WEIGHT[q] * rho * (base + cu * (3.0 + 4.5 * cu)) - f[q]
        )


def lbm_host(k: Names, a: Names, s: Names) -> None:
    src, dst, grid = a.cells, a.other, (cdiv(s.NX, 128), s.NY - 2, s.NZ - 2)
    for _ in range(s.STEPS):  # even, so the result ends in `cells`
        k.lbm(grid, (128,), src, dst, a.solid, s.OMEGA)
        src, dst = dst, src


def lbm_data(s: Names) -> Arrays:
    shape = (s.NZ, s.NY, s.NX)
    cells = uniform(0, (19, *shape), 0.9, 1.1)
    cells *= (WEIGHT * (1 + 0.15 * CX)).astype(f32)[:, None, None, None]
    z, y, x = np.ogrid[: s.NZ, : s.NY, : s.NX]
    ball = (z - s.NZ // 2) ** 2 + (y - s.NY // 2) ** 2 + (x - s.NX // 3) ** 2 < (
        min(shape) // 4
    ) ** 2
    return dict(cells=cells, other=cells.copy(), solid=ball.astype(np.uint8))


def declare(name: str, table: Any) -> str:
    kind, suffix = ("float", "f") if table.dtype == f32 else ("int", "")
    numbers = ", ".join(f"{number!r}{suffix}" for number in table.tolist())
    return f"constexpr {kind} {name}[19] = {{{numbers}}};"


TABLES = {"CX": CX, "CY": CY, "CZ": CZ, "BACK": BACK, "WEIGHT": WEIGHT}
LATTICE = f"""
#define TABLES {" ".join(declare(*table) for table in TABLES.items())}
constexpr int CELLS = NX * NY * NZ;
"""
CUDA = """
KERNEL lbm(const float *__restrict__ src, float *__restrict__ dst,
           const unsigned char *__restrict__ solid, float omega) {
  TABLES
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y + 1,
      z = blockIdx.z + 1;
  if (x < 1 || x >= NX - 1) return;
  int at = (z * NY + y) * NX + x;
  float f[19];
#pragma unroll
  for (int q = 0; q < 19; q++)
    f[q] = src[q * CELLS + at - (CZ[q] * NY + CY[q]) * NX - CX[q]];
  if (solid[at]) {
#pragma unroll
    for (int q = 0; q < 19; q++) dst[q * CELLS + at] = f[BACK[q]];
    return;
  }
  float rho = 0.0f, ux = 0.0f, uy = 0.0f, uz = 0.0f;
#pragma unroll
  for (int q = 0; q < 19; q++) {
    rho += f[q];
    ux += CX[q] * f[q];
    uy += CY[q] * f[q];
    uz += CZ[q] * f[q];
  }
  ux /= rho;
  uy /= rho;
  uz /= rho;
  float base = 1.0f - 1.5f * (ux * ux + uy * uy + uz * uz);
#pragma unroll
  for (int q = 0; q < 19; q++) {
    float cu = CX[q] * ux + CY[q] * uy + CZ[q] * uz;
    dst[q * CELLS + at] =
        f[q] + omega * (WEIGHT[q] * rho * (base + cu * (3.0f + 4.5f * cu)) - f[q]);
  }
}
"""

OPENMP = """
TABLES
static inline __attribute__((always_inline)) void cell(const float *src, float *dst,
                                                       bool wall, int at) {
  float f[19], rho = 0, ux = 0, uy = 0, uz = 0;
#pragma GCC unroll 19
  for (int q = 0; q < 19; q++) {
    f[q] = src[q * CELLS + at - (CZ[q] * NY + CY[q]) * NX - CX[q]];
    rho += f[q], ux += CX[q] * f[q], uy += CY[q] * f[q], uz += CZ[q] * f[q];
  }
  ux /= rho, uy /= rho, uz /= rho;
  float base = 1.0f - 1.5f * (ux * ux + uy * uy + uz * uz);
#pragma GCC unroll 19
  for (int q = 0; q < 19; q++) {
    float cu = CX[q] * ux + CY[q] * uy + CZ[q] * uz;
    dst[q * CELLS + at] =
        wall ? f[BACK[q]]
             : f[q] + OMEGA * (WEIGHT[q] * rho * (base + cu * (3.0f + 4.5f * cu)) -
                               f[q]);
  }
}
void run(float *cells, float *other, const unsigned char *solid) {
  for (int step = 0; step < STEPS; step++, std::swap(cells, other)) {
#pragma omp parallel for collapse(2) firstprivate(cells, other, solid)
    for (int z = 1; z < NZ - 1; z++)
      for (int y = 1; y < NY - 1; y++) {
        int row = (z * NY + y) * NX;
#pragma GCC ivdep // all cells as fluid, which vectorizes; then the few walls again
        for (int x = 1; x < NX - 1; x++) cell(cells, other, false, row + x);
        for (int x = 1; x < NX - 1; x++)
          if (solid[row + x]) cell(cells, other, true, row + x);
      }
  }
}
"""

WORKLOAD = Workload(
    "lbm",
    [lbm],
    cuda=LATTICE + CUDA,
    openmp=LATTICE + OPENMP,
    data=lbm_data,
    host=lbm_host,
    outputs="cells",
    resets="other",
    constants=dict(OMEGA=1.2),
    small=dict(NX=40, NY=12, NZ=10, STEPS=4),
    cpu=dict(NX=128, NY=61, NZ=51, STEPS=6),
    gpu=dict(NX=128, NY=121, NZ=151, STEPS=40),
    grow=("NZ", 1, 1),
)
