"""A convolutional layer, whose flat index is taken apart by `//` and `%`."""

from typing import Any

from workload import (
    Workload,
    cdiv,
    uniform,
    zeros,
)

import sarek as sk


@sk.kernel
def conv2d(
    out: Any,
    image: Any,
    weights: Any,
    bias: Any,
    batch: int,
    filters: int,
    channels: int,
    height: int,
    width: int,
) -> None:
    """3 x 3, padded by 1, with bias and ReLU. A thread for each output."""
    index = sk.global_id.x
    if index >= batch * filters * height * width:
        return
    x, y = index % width, index // width % height
    f, n = index // (width * height) % filters, index // (width * height * filters)
    total = bias[f]
    for c in range(channels):
        for r in range(3):
            for s in range(3):
                iy, ix = y + r - 1, x + s - 1
                if 0 <= iy < height and 0 <= ix < width:
                    total += image[n, c, iy, ix] * weights[f, c, r, s]
    out[n, f, y, x] = max(total, 0.0)


CUDA = """
KERNEL conv2d(float *__restrict__ out, const float *__restrict__ image,
              const float *__restrict__ weights, const float *__restrict__ bias,
              int batch, int filters, int channels, int height, int width) {
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= batch * filters * height * width) return;
  int x = index % width, y = index / width % height;
  int f = index / (width * height) % filters,
      n = index / (width * height * filters);
  float total = bias[f];
  for (int c = 0; c < channels; c++)
    for (int r = 0; r < 3; r++)
      for (int s = 0; s < 3; s++) {
        int iy = y + r - 1, ix = x + s - 1;
        if (0 <= iy && iy < height && 0 <= ix && ix < width)
          total += image[((n * channels + c) * height + iy) * width + ix] *
                   weights[((f * channels + c) * 3 + r) * 3 + s];
      }
  out[index] = fmaxf(total, 0.0f);
}
"""

OPENMP = """
void run(float *RS out, const float *RS image, const float *RS weights,
         const float *RS bias) {
  constexpr int P = W + 2; // pads once, so that the inner loop has no tests
  static std::vector<float> storage(BATCH * C * (H + 2) * P);
  float *padded = storage.data();
#pragma omp parallel for
  for (int plane = 0; plane < BATCH * C; plane++)
    for (int y = 0; y < H; y++)
      std::copy_n(image + (plane * H + y) * W, W,
                  padded + (plane * (H + 2) + y + 1) * P + 1);
#pragma omp parallel for collapse(2)
  for (int n = 0; n < BATCH; n++)
    for (int f = 0; f < K; f++) {
      float *o = out + (n * K + f) * H * W;
      std::fill_n(o, H * W, bias[f]);
      for (int c = 0; c < C; c++) {
        const float *in = padded + (n * C + c) * (H + 2) * P;
        float w[9];
        std::copy_n(weights + (f * C + c) * 9, 9, w);
        for (int y = 0; y < H; y++)
#pragma omp simd
          for (int x = 0; x < W; x++) {
            float total = o[y * W + x];
            for (int r = 0; r < 3; r++)
              for (int s = 0; s < 3; s++)
                total += in[(y + r) * P + x + s] * w[r * 3 + s];
            o[y * W + x] = total;
          }
      }
      for (int i = 0; i < H * W; i++) o[i] = std::max(o[i], 0.0f);
    }
}
"""

WORKLOAD = Workload(
    "conv2d",
    [conv2d],
    cuda=CUDA,
    openmp=OPENMP,
    data=lambda s: dict(
        out=zeros(s.BATCH, s.K, s.H, s.W),
        image=uniform(0, (s.BATCH, s.C, s.H, s.W), -1, 1),
        weights=uniform(1, (s.K, s.C, 3, 3), -0.1, 0.1),
        bias=uniform(2, s.K, -0.5, 0.5),
    ),
    host=lambda k, a, s: k.conv2d(
        (cdiv(s.BATCH * s.K * s.H * s.W, 256),),
        (256,),
        a.out,
        a.image,
        a.weights,
        a.bias,
        s.BATCH,
        s.K,
        s.C,
        s.H,
        s.W,
    ),
    outputs="out",
    small=dict(BATCH=2, K=6, C=5, H=13, W=14),
    cpu=dict(BATCH=2, K=64, C=64, H=56, W=56),
    gpu=dict(BATCH=64, K=64, C=64, H=56, W=56),
    grow=("BATCH", 1, 1),
)
