"""A 5 x 5 filter in fixed point, on interleaved RGB bytes with clamped edges."""

from typing import Any

import numpy as np
from workload import Arrays, Names, Workload, cdiv, i32, uniform

import sarek as sk

RADIUS = 2


@sk.kernel
def blur(out: Any, image: Any, weights: Any, height: int, width: int) -> None:
    """A thread for each pixel. The weights add up to 256."""
    x, y = sk.global_id.x, sk.global_id.y
    if x >= width or y >= height:
        return
    red, green, blue = 0, 0, 0
    for dy in range(-RADIUS, RADIUS + 1):
        for dx in range(-RADIUS, RADIUS + 1):
            iy = min(max(y + dy, 0), height - 1)
            ix = min(max(x + dx, 0), width - 1)
            weight = weights[dy + RADIUS, dx + RADIUS]
            red += weight * image[iy, ix, 0]
            green += weight * image[iy, ix, 1]
            blue += weight * image[iy, ix, 2]
    out[y, x, 0] = (red + 128) >> 8
    out[y, x, 1] = (green + 128) >> 8
    out[y, x, 2] = (blue + 128) >> 8


def blur_host(k: Names, a: Names, s: Names) -> None:
    src, dst, grid = a.image, a.other, (cdiv(s.W, 16), cdiv(s.H, 16))
    for _ in range(s.PASSES):  # even, so the result ends in `image`
        k.blur(grid, (16, 16), dst, src, a.weights, s.H, s.W)
        src, dst = dst, src


def blur_data(s: Names) -> Arrays:
    image = uniform(0, (s.H, s.W, 3), 0, 255).astype(np.uint8)
    y, x = np.ogrid[-RADIUS : RADIUS + 1, -RADIUS : RADIUS + 1]
    bell = np.exp(-(x * x + x * y + 2 * y * y) / 6)  # slanted, so not separable
    weights = (256 * bell / bell.sum()).astype(i32)
    weights[RADIUS, RADIUS] += 256 - weights.sum()
    return dict(image=image, other=np.zeros_like(image), weights=weights)


CUDA = """
KERNEL blur(unsigned char *__restrict__ out, const unsigned char *__restrict__ image,
            const int *__restrict__ weights, int height, int width) {
  int x = blockIdx.x * blockDim.x + threadIdx.x,
      y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  int red = 0, green = 0, blue = 0;
  for (int dy = -RADIUS; dy <= RADIUS; dy++)
    for (int dx = -RADIUS; dx <= RADIUS; dx++) {
      int iy = min(max(y + dy, 0), height - 1);
      int ix = min(max(x + dx, 0), width - 1);
      int weight = weights[(dy + RADIUS) * (2 * RADIUS + 1) + dx + RADIUS];
      const unsigned char *pixel = image + (iy * width + ix) * 3;
      red += weight * pixel[0];
      green += weight * pixel[1];
      blue += weight * pixel[2];
    }
  out += (y * width + x) * 3;
  out[0] = (red + 128) >> 8;
  out[1] = (green + 128) >> 8;
  out[2] = (blue + 128) >> 8;
}
"""

OPENMP = """
constexpr int SIDE = 2 * RADIUS + 1;
static void filter_row(uint8_t *RS out, const uint8_t *RS image,
                       const int *RS weights, int y) {
  const uint8_t *rows[SIDE];
  for (int r = 0; r < SIDE; r++)
    rows[r] = image + std::clamp(y + r - RADIUS, 0, H - 1) * W * 3;
  // Away from the edges the channels need no telling apart: a row is a run of bytes.
#pragma omp simd
  for (int i = 3 * RADIUS; i < 3 * (W - RADIUS); i++) {
    int total = 128;
#pragma GCC unroll 5
    for (int r = 0; r < SIDE; r++)
#pragma GCC unroll 5
      for (int s = 0; s < SIDE; s++)
        total += weights[r * SIDE + s] * rows[r][i + 3 * (s - RADIUS)];
    out[i] = total >> 8;
  }
  for (int edge = 0; edge < 2 * RADIUS; edge++)
    for (int c = 0; c < 3; c++) {
      int x = edge < RADIUS ? edge : W - 2 * RADIUS + edge, total = 128;
      for (int r = 0; r < SIDE; r++)
        for (int s = 0; s < SIDE; s++)
          total += weights[r * SIDE + s] *
                   rows[r][3 * std::clamp(x + s - RADIUS, 0, W - 1) + c];
      out[3 * x + c] = total >> 8;
    }
}
void run(unsigned char *image, unsigned char *other, const int *weights) {
  for (int pass = 0; pass < PASSES; pass++, std::swap(image, other)) {
#pragma omp parallel for
    for (int y = 0; y < H; y++) filter_row(other + y * W * 3, image, weights, y);
  }
}
"""

WORKLOAD = Workload(
    "blur",
    [blur],
    cuda=CUDA,
    openmp=OPENMP,
    data=blur_data,
    host=blur_host,
    outputs="image",
    constants=dict(RADIUS=RADIUS),
    small=dict(W=75, H=37, PASSES=2),
    cpu=dict(W=1920, H=1080, PASSES=4),
    gpu=dict(W=3840, H=2160, PASSES=24),
    grow=("W H", 2, 8),
)
