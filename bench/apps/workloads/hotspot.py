"""Heat on a chip, as in Rodinia: halos and clamped indices in shared tiles."""

from typing import Any

from workload import (
    Names,
    Workload,
    cdiv,
    uniform,
    zeros,
)

import sarek as sk

B = 16


@sk.kernel
def hotspot(
    steps: int,
    power: Any,
    src: Any,
    dst: Any,
    n: int,
    cap: float,
    gx: float,
    gy: float,
    gz: float,
    ambient: float,
) -> None:
    """A pyramid: `steps` time steps on a tile whose valid part shrinks with each."""
    heat, watts, fresh = (
        sk.shared((B, B), sk.f32),
        sk.shared((B, B), sk.f32),
        sk.shared((B, B), sk.f32),
    )
    tx, ty = sk.thread_id.x, sk.thread_id.y
    x0 = (B - 2 * steps) * sk.block_id.x - steps
    y0 = (B - 2 * steps) * sk.block_id.y - steps
    x, y = x0 + tx, y0 + ty
    inside = 0 <= x < n and 0 <= y < n
    if inside:
        heat[ty, tx] = src[y, x]
        watts[ty, tx] = power[y, x]
    sk.barrier()
    north, south = max(ty - 1, max(-y0, 0)), min(ty + 1, min(n - 1 - y0, B - 1))
    west, east = max(tx - 1, max(-x0, 0)), min(tx + 1, min(n - 1 - x0, B - 1))
    computed = False
    for i in range(steps):
        computed = False
        if i < tx < B - 1 - i and i < ty < B - 1 - i and inside:
            computed = True
            t = heat[ty, tx]
            fresh[ty, tx] = t + cap * (
                watts[ty, tx]
                + (heat[south, tx] + heat[north, tx] - 2.0 * t) * gy
                + (heat[ty, east] + heat[ty, west] - 2.0 * t) * gx
                + (ambient - t) * gz
            )
        sk.barrier()
        if i == steps - 1:
            break
        if computed:
            heat[ty, tx] = fresh[ty, tx]
        sk.barrier()
    if computed:
        dst[y, x] = fresh[ty, tx]


def hotspot_host(k: Names, a: Names, s: Names) -> None:
    src, dst, side = a.temp, a.other, cdiv(s.N, B - 4)
    for _ in range(
        s.STEPS // 2
    ):  # STEPS is a multiple of 4, so the result ends in `temp`
        k.hotspot(
            (side, side),
            (B, B),
            2,
            a.power,
            src,
            dst,
            s.N,
            s.CAP,
            s.GX,
            s.GY,
            s.GZ,
            s.AMBIENT,
        )
        src, dst = dst, src


CUDA = """
KERNEL hotspot(int steps, float *power, float *src, float *dst, int n, float cap,
               float gx, float gy, float gz, float ambient) {
  __shared__ float heat[B][B], watts[B][B], fresh[B][B];
  int tx = threadIdx.x, ty = threadIdx.y;
  int x0 = (B - 2 * steps) * (int)blockIdx.x - steps,
      y0 = (B - 2 * steps) * (int)blockIdx.y - steps;
  int x = x0 + tx, y = y0 + ty;
  bool inside = 0 <= x && x < n && 0 <= y && y < n;
  if (inside) {
    heat[ty][tx] = src[y * n + x];
    watts[ty][tx] = power[y * n + x];
  }
  __syncthreads();
  int north = max(ty - 1, max(-y0, 0)), south = min(ty + 1, min(n - 1 - y0, B - 1));
  int west = max(tx - 1, max(-x0, 0)), east = min(tx + 1, min(n - 1 - x0, B - 1));
  bool computed = false;
  for (int i = 0; i < steps; i++) {
    computed = false;
    if (i < tx && tx < B - 1 - i && i < ty && ty < B - 1 - i && inside) {
      computed = true;
      float t = heat[ty][tx];
      fresh[ty][tx] =
          t + cap * (watts[ty][tx] +
                     (heat[south][tx] + heat[north][tx] - 2.0f * t) * gy +
                     (heat[ty][east] + heat[ty][west] - 2.0f * t) * gx +
                     (ambient - t) * gz);
    }
    __syncthreads();
    if (i == steps - 1) break;
    if (computed) heat[ty][tx] = fresh[ty][tx];
    __syncthreads();
  }
  if (computed) dst[y * n + x] = fresh[ty][tx];
}
"""

OPENMP = """
static inline float cell(float t, float watts, float north, float south, float west,
                         float east) {
  return t + CAP * (watts + (south + north - 2.0f * t) * GY +
                    (east + west - 2.0f * t) * GX + (AMBIENT - t) * GZ);
}
void run(const float *power, float *temp, float *other) {
  for (int step = 0; step < STEPS; step++, std::swap(temp, other)) {
#pragma omp parallel for
    for (int y = 0; y < N; y++) {
      const float *t = temp + y * N, *up = y ? t - N : t,
                  *down = y < N - 1 ? t + N : t, *p = power + y * N;
      float *out = other + y * N;
      out[0] = cell(t[0], p[0], up[0], down[0], t[0], t[1]);
#pragma omp simd
      for (int x = 1; x < N - 1; x++)
        out[x] = cell(t[x], p[x], up[x], down[x], t[x - 1], t[x + 1]);
      out[N - 1] =
          cell(t[N - 1], p[N - 1], up[N - 1], down[N - 1], t[N - 2], t[N - 1]);
    }
  }
}
"""

WORKLOAD = Workload(
    "hotspot",
    [hotspot],
    cuda=CUDA,
    openmp=OPENMP,
    data=lambda s: dict(
        temp=uniform(0, (s.N, s.N), 320, 340),
        power=uniform(1, (s.N, s.N)),
        other=zeros(s.N, s.N),
    ),
    host=hotspot_host,
    outputs="temp",
    tolerance=1e-5,
    constants=dict(B=B, CAP=0.35, GX=0.1, GY=0.12, GZ=0.002, AMBIENT=80.0),
    small=dict(N=70, STEPS=8),
    cpu=dict(N=1024, STEPS=40),
    gpu=dict(N=2048, STEPS=200),
    grow=("N", 2, 64),
)
