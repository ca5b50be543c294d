"""Gray-Scott reaction and diffusion: a stencil whose edges wrap round by `%`."""

from typing import Any

from workload import TILE, Names, Workload, tiles, uniform, zeros

import sarek as sk


@sk.kernel
def grayscott(
    u: Any, v: Any, next_u: Any, next_v: Any, feed: float, kill: float
) -> None:
    x, y = sk.global_id.x, sk.global_id.y
    height, width = u.shape
    if x >= width or y >= height:
        return
    west, east = (x - 1 + width) % width, (x + 1) % width
    north, south = (y - 1 + height) % height, (y + 1) % height
    a, b = u[y, x], v[y, x]
    spread_a = u[y, west] + u[y, east] + u[north, x] + u[south, x] - 4.0 * a
    spread_b = v[y, west] + v[y, east] + v[north, x] + v[south, x] - 4.0 * b
    reaction = a * b * b
    next_u[y, x] = a + 0.16 * spread_a - reaction + feed * (1.0 - a)
    next_v[y, x] = b + 0.08 * spread_b + reaction - (feed + kill) * b


def grayscott_host(k: Names, a: Names, s: Names) -> None:
    now, later, grid = (a.u, a.v), (a.next_u, a.next_v), tiles(s.W, s.H)
    for _ in range(s.STEPS):  # even, so the results end in `u` and `v`
        k.grayscott(grid, TILE, *now, *later, s.FEED, s.KILL)
        now, later = later, now


CUDA = """
KERNEL grayscott(const float *__restrict__ u, const float *__restrict__ v,
                 float *__restrict__ next_u, float *__restrict__ next_v,
                 float feed, float kill) {
  int x = blockIdx.x * blockDim.x + threadIdx.x,
      y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= W || y >= H) return;
  int west = (x - 1 + W) % W, east = (x + 1) % W;
  int north = (y - 1 + H) % H, south = (y + 1) % H;
  float a = u[y * W + x], b = v[y * W + x];
  float spread_a = u[y * W + west] + u[y * W + east] + u[north * W + x] +
                   u[south * W + x] - 4.0f * a;
  float spread_b = v[y * W + west] + v[y * W + east] + v[north * W + x] +
                   v[south * W + x] - 4.0f * b;
  float reaction = a * b * b;
  next_u[y * W + x] = a + 0.16f * spread_a - reaction + feed * (1.0f - a);
  next_v[y * W + x] = b + 0.08f * spread_b + reaction - (feed + kill) * b;
}
"""

OPENMP = """
static void advance(const float *RS u, const float *RS v, float *RS next_u,
                    float *RS next_v, int y) {
  int row = y * W, north = (y - 1 + H) % H * W, south = (y + 1) % H * W;
  auto cell = [=](int x, int west, int east) {
    float a = u[row + x], b = v[row + x], reaction = a * b * b;
    float spread_a =
        u[row + west] + u[row + east] + u[north + x] + u[south + x] - 4.0f * a;
    float spread_b =
        v[row + west] + v[row + east] + v[north + x] + v[south + x] - 4.0f * b;
    next_u[row + x] = a + 0.16f * spread_a - reaction + FEED * (1.0f - a);
    next_v[row + x] = b + 0.08f * spread_b + reaction - (FEED + KILL) * b;
  };
  cell(0, W - 1, 1);
#pragma omp simd
  for (int x = 1; x < W - 1; x++) cell(x, x - 1, x + 1);
  cell(W - 1, W - 2, 0);
}
void run(float *u, float *v, float *next_u, float *next_v) {
  for (int step = 0; step < STEPS; step++) {
#pragma omp parallel for
    for (int y = 0; y < H; y++) advance(u, v, next_u, next_v, y);
    std::swap(u, next_u), std::swap(v, next_v);
  }
}
"""

WORKLOAD = Workload(
    "grayscott",
    [grayscott],
    cuda=CUDA,
    openmp=OPENMP,
    data=lambda s: dict(
        u=uniform(0, (s.H, s.W), 0.4, 1),
        v=uniform(1, (s.H, s.W), 0, 0.4),
        next_u=zeros(s.H, s.W),
        next_v=zeros(s.H, s.W),
    ),
    host=grayscott_host,
    outputs="u v",
    constants=dict(FEED=0.06, KILL=0.055),
    small=dict(W=70, H=45, STEPS=6),
    cpu=dict(W=1000, H=800, STEPS=30),
    gpu=dict(W=4000, H=2400, STEPS=80),
    grow=("W H", 2, 8),
)
