"""Strided max pooling and a depthwise convolution, on flat arrays and flat indices."""

from typing import Any

from workload import LINE, Arrays, Names, Workload, lines, uniform, zeros

import sarek as sk


@sk.kernel
def max_pool(out: Any, image: Any, count: int, height: int, width: int) -> None:
    """3 x 3 with stride 2, padded by 1, as in Caffe. A thread for each output."""
    index = sk.global_id.x
    if index >= count:
        return
    out_height, out_width = height // 2, width // 2
    x, y = index % out_width, index // out_width % out_height
    plane = index // out_width // out_height
    best = -1e30
    for iy in range(max(2 * y - 1, 0), min(2 * y + 2, height)):
        for ix in range(max(2 * x - 1, 0), min(2 * x + 2, width)):
            best = max(best, image[(plane * height + iy) * width + ix])
    out[index] = best


@sk.kernel
def depthwise(
    out: Any,
    image: Any,
    weights: Any,
    count: int,
    channels: int,
    height: int,
    width: int,
) -> None:
    """3 x 3, padded by 1, with ReLU6. A thread for each output."""
    index = sk.global_id.x
    if index >= count:
        return
    rest, x = divmod(index, width)
    plane, y = divmod(rest, height)
    c = plane % channels
    total = 0.0
    for r in range(3):
        for s in range(3):
            iy, ix = y + r - 1, x + s - 1
            if 0 <= iy < height and 0 <= ix < width:
                pixel = image[(plane * height + iy) * width + ix]
                total += pixel * weights[c * 9 + r * 3 + s]
    out[index] = min(max(total, 0.0), 6.0)


def pooling_host(k: Names, a: Names, s: Names) -> None:
    count = s.BATCH * s.C * s.H * s.W
    for _ in range(s.REPEATS):
        k.max_pool(lines(count), LINE, a.pooled, a.image, count, 2 * s.H, 2 * s.W)
        k.depthwise(
            lines(count), LINE, a.out, a.pooled, a.weights, count, s.C, s.H, s.W
        )


def pooling_data(s: Names) -> Arrays:
    """`H` and `W` are the sizes after pooling."""
    count = s.BATCH * s.C * s.H * s.W
    return dict(
        image=uniform(0, 4 * count, -4, 4),
        weights=uniform(1, s.C * 9, -0.4, 0.6),
        pooled=zeros(count),
        out=zeros(count),
    )


CUDA = """
KERNEL max_pool(float *__restrict__ out, const float *__restrict__ image, int count,
                int height, int width) {
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) return;
  int out_height = height / 2, out_width = width / 2;
  int x = index % out_width, y = index / out_width % out_height;
  int plane = index / out_width / out_height;
  float best = -1e30f;
  for (int iy = max(2 * y - 1, 0); iy < min(2 * y + 2, height); iy++)
    for (int ix = max(2 * x - 1, 0); ix < min(2 * x + 2, width); ix++)
      best = fmaxf(best, image[(plane * height + iy) * width + ix]);
  out[index] = best;
}
KERNEL depthwise(float *__restrict__ out, const float *__restrict__ image,
                 const float *__restrict__ weights, int count, int channels,
                 int height, int width) {
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) return;
  int rest = index / width, x = index % width;
  int plane = rest / height, y = rest % height;
  int c = plane % channels;
  float total = 0.0f;
  for (int r = 0; r < 3; r++)
    for (int s = 0; s < 3; s++) {
      int iy = y + r - 1, ix = x + s - 1;
      if (0 <= iy && iy < height && 0 <= ix && ix < width) {
        float pixel = image[(plane * height + iy) * width + ix];
        total += pixel * weights[c * 9 + r * 3 + s];
      }
    }
  out[index] = fminf(fmaxf(total, 0.0f), 6.0f);
}
"""

OPENMP = """
static inline float larger(float a, float b) { return a > b ? a : b; }
static void max_pool(float *RS out, const float *RS image) {
  for (int y = 0; y < H; y++) {
    const float *row = image + 2 * y * 2 * W, *up = y ? row - 2 * W : row,
                *down = row + 2 * W;
    float tall[2 * W + 1] = {-1e30f}; // the maxima of columns, after a padding
#pragma omp simd
    for (int x = 0; x < 2 * W; x++)
      tall[x + 1] = larger(larger(up[x], row[x]), down[x]);
#pragma omp simd
    for (int x = 0; x < W; x++)
      out[y * W + x] = larger(larger(tall[2 * x], tall[2 * x + 1]), tall[2 * x + 2]);
  }
}
static void depthwise(float *RS out, const float *RS image, const float *RS w) {
  float padded[H + 2][W + 2] = {};
  for (int y = 0; y < H; y++) std::copy_n(image + y * W, W, &padded[y + 1][1]);
  for (int y = 0; y < H; y++)
#pragma omp simd
    for (int x = 0; x < W; x++) {
      float total = 0;
      for (int r = 0; r < 3; r++)
        for (int s = 0; s < 3; s++) total += padded[y + r][x + s] * w[r * 3 + s];
      out[y * W + x] = std::min(larger(total, 0.0f), 6.0f);
    }
}
void run(float *out, float *pooled, const float *image, const float *weights) {
  for (int r = 0; r < REPEATS; r++) {
#pragma omp parallel for
    for (int plane = 0; plane < BATCH * C; plane++)
      max_pool(pooled + plane * H * W, image + plane * 4 * H * W);
#pragma omp parallel for
    for (int plane = 0; plane < BATCH * C; plane++)
      depthwise(out + plane * H * W, pooled + plane * H * W, weights + plane % C * 9);
  }
}
"""

WORKLOAD = Workload(
    "pooling",
    [max_pool, depthwise],
    cuda=CUDA,
    openmp=OPENMP,
    data=pooling_data,
    host=pooling_host,
    outputs="out pooled",
    small=dict(BATCH=2, C=5, H=9, W=11, REPEATS=1),
    cpu=dict(BATCH=4, C=64, H=56, W=56, REPEATS=10),
    gpu=dict(BATCH=32, C=64, H=56, W=56, REPEATS=40),
    grow=("BATCH", 1, 1),
)
