"""A matrix product that is tuned by hand for a GPU."""

from typing import Any

from workload import (
    Workload,
    uniform,
    zeros,
)

import sarek as sk


@sk.kernel(block=256)
def sgemm(a: Any, b: Any, c: Any, n: int) -> None:
    """Double-buffered tiles of 128 x 128 x 8, with 8 x 8 results a thread.

    Loops of 4 stand for CUDA's float4.
    """
    sa, sb = sk.shared((2, 8, 132), sk.f32), sk.shared((2, 8, 128), sk.f32)
    acc, ra, rb = sk.local((8, 8), sk.f32), sk.local(8, sk.f32), sk.local(8, sk.f32)
    na, nb = sk.local(4, sk.f32), sk.local(4, sk.f32)
    t, x0, y0 = sk.thread_id.x, sk.block_id.x * 128, sk.block_id.y * 128
    tx, ty = t % 16 * 4, t // 16 * 4
    ay, ak, bk, bx = t // 2, t % 2 * 4, t // 32, t % 32 * 4
    for i in sk.unroll(range(8)):
        for j in sk.unroll(range(8)):
            acc[i, j] = 0.0
    for v in sk.unroll(range(4)):
        na[v] = a[y0 + ay, ak + v]
        nb[v] = b[bk, x0 + bx + v]
    side = 0
    for k0 in range(0, n, 8):
        for v in sk.unroll(range(4)):
            sa[side, ak + v, ay] = na[v]
        for v in sk.unroll(range(4)):
            sb[side, bk, bx + v] = nb[v]
        sk.barrier()
        if k0 + 8 < n:
            for v in sk.unroll(range(4)):
                na[v] = a[y0 + ay, k0 + 8 + ak + v]
                nb[v] = b[k0 + 8 + bk, x0 + bx + v]
        for k in sk.unroll(range(8)):
            for v in sk.unroll(range(4)):
                ra[v], ra[v + 4] = sa[side, k, ty + v], sa[side, k, ty + 64 + v]
                rb[v], rb[v + 4] = sb[side, k, tx + v], sb[side, k, tx + 64 + v]
            for i in sk.unroll(range(8)):
                for j in sk.unroll(range(8)):
                    acc[i, j] += ra[i] * rb[j]
        side ^= 1
    for i in sk.unroll(range(8)):
        for h in sk.unroll(range(2)):
            for v in sk.unroll(range(4)):
                c[y0 + ty + i // 4 * 64 + i % 4, x0 + tx + h * 64 + v] = acc[
                    i, h * 4 + v
                ]


CUDA = """
#define LOAD4(x) (*reinterpret_cast<const float4 *>(&(x)))
#define STORE4(x) (*reinterpret_cast<float4 *>(&(x)))
#define SPREAD(to, at, from) \\
  {                          \\
    float4 v = LOAD4(from);  \\
    to[at] = v.x;            \\
    to[at + 1] = v.y;        \\
    to[at + 2] = v.z;        \\
    to[at + 3] = v.w;        \\
  }
KERNEL __launch_bounds__(256, 2)
    sgemm(const float *__restrict__ a, const float *__restrict__ b,
          float *__restrict__ c, int n) {
  __shared__ __align__(16) float sa[2][8][132];
  __shared__ __align__(16) float sb[2][8][128];
  float acc[8][8] = {}, ra[8], rb[8];
  int t = threadIdx.x, x0 = blockIdx.x * 128, y0 = blockIdx.y * 128;
  int tx = t % 16 * 4, ty = t / 16 * 4;
  int ay = t / 2, ak = t % 2 * 4, bk = t / 32, bx = t % 32 * 4;
  float4 na = LOAD4(a[(y0 + ay) * n + ak]), nb = LOAD4(b[bk * n + x0 + bx]);
  int side = 0;
  for (int k0 = 0; k0 < n; k0 += 8) {
    sa[side][ak][ay] = na.x;
    sa[side][ak + 1][ay] = na.y;
    sa[side][ak + 2][ay] = na.z;
    sa[side][ak + 3][ay] = na.w;
    STORE4(sb[side][bk][bx]) = nb;
    __syncthreads();
    if (k0 + 8 < n) {
      na = LOAD4(a[(y0 + ay) * n + k0 + 8 + ak]);
      nb = LOAD4(b[(k0 + 8 + bk) * n + x0 + bx]);
    }
#pragma unroll
    for (int k = 0; k < 8; k++) {
      SPREAD(ra, 0, sa[side][k][ty])
      SPREAD(ra, 4, sa[side][k][ty + 64])
      SPREAD(rb, 0, sb[side][k][tx])
      SPREAD(rb, 4, sb[side][k][tx + 64])
#pragma unroll
              for (int i = 0; i < 8; i++)
#pragma unroll
                  for (int j = 0; j < 8; j++) acc[i][j] += ra[i] * rb[j];
    }
    side ^= 1;
  }
#pragma unroll
  for (int i = 0; i < 8; i++)
#pragma unroll
    for (int h = 0; h < 2; h++)
      STORE4(c[(y0 + ty + i / 4 * 64 + i % 4) * n + x0 + tx + h * 64]) =
          make_float4(acc[i][h * 4], acc[i][h * 4 + 1], acc[i][h * 4 + 2],
                      acc[i][h * 4 + 3]);
}
"""

OPENMP = """
#ifdef __AVX512F__
constexpr int LANES = 16, ROWS = 8;
#else
constexpr int LANES = 8, ROWS = 4;
#endif
typedef float vec __attribute__((vector_size(4 * LANES), aligned(4)));
void run(const float *RS a, const float *RS b, float *RS c) {
#pragma omp parallel for
  for (int x = 0; x < N; x += 2 * LANES) {
    alignas(64) vec panel[N][2]; // a packed strip of b
    for (int k = 0; k < N; k++)
      for (int h = 0; h < 2; h++)
        panel[k][h] = *(const vec *)(b + k * N + x + h * LANES);
    for (int y = 0; y < N; y += ROWS) {
      vec acc[ROWS][2] = {};
      for (int k = 0; k < N; k++)
        for (int i = 0; i < ROWS; i++)
          for (int h = 0; h < 2; h++) acc[i][h] += a[(y + i) * N + k] * panel[k][h];
      for (int i = 0; i < ROWS; i++)
        for (int h = 0; h < 2; h++)
          *(vec *)(c + (y + i) * N + x + h * LANES) = acc[i][h];
    }
  }
}
"""

WORKLOAD = Workload(
    "sgemm",
    [sgemm],
    cuda=CUDA,
    openmp=OPENMP,
    data=lambda s: dict(
        a=uniform(0, (s.N, s.N), -1, 1),
        b=uniform(1, (s.N, s.N), -1, 1),
        c=zeros(s.N, s.N),
    ),
    host=lambda k, a, s: k.sgemm((s.N // 128, s.N // 128), (256,), a.a, a.b, a.c, s.N),
    outputs="c",
    small=dict(N=256),
    cpu=dict(N=1024),
    gpu=dict(N=4096),
    grow=("N", 3, 128),
)
