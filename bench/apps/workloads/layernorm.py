"""Layer normalization, with a warp for each row."""

from typing import Any

from workload import (
    Names,
    Workload,
    cdiv,
    uniform,
    zeros,
)

import sarek as sk


@sk.func
def warp_sum(v: float) -> float:
    for offset in (16, 8, 4, 2, 1):
        v += sk.shuffle_xor(v, offset)
    return v


@sk.kernel
def layernorm(out: Any, x: Any, gain: Any, bias: Any, rows: int, width: int) -> None:
    """A warp for each row."""
    lane, row = (
        sk.thread_id.x % 32,
        sk.block_id.x * (sk.block_dim.x // 32) + sk.thread_id.x // 32,
    )
    if row >= rows:
        return
    total = 0.0
    for c in range(lane, width, 32):
        total += x[row, c]
    mean = warp_sum(total) / width
    total = 0.0
    for c in range(lane, width, 32):
        d = x[row, c] - mean
        total += d * d
    scale = sk.rsqrt(warp_sum(total) / width + 1e-5)
    for c in range(lane, width, 32):
        out[row, c] = (x[row, c] - mean) * scale * gain[c] + bias[c]


def layernorm_host(k: Names, a: Names, s: Names) -> None:
    for _ in range(s.REPEATS):
        k.layernorm(
            (cdiv(s.ROWS, 8),), (256,), a.out, a.x, a.gain, a.bias, s.ROWS, s.WIDTH
        )


CUDA = """
__device__ inline float warp_sum(float v) {
#pragma unroll
  for (int offset = 16; offset > 0; offset >>= 1)
    v += __shfl_xor_sync(0xffffffffu, v, offset);
  return v;
}
KERNEL layernorm(float *__restrict__ out, const float *__restrict__ x,
                 const float *__restrict__ gain, const float *__restrict__ bias,
                 int rows, int width) {
  int lane = threadIdx.x % 32,
      row = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32;
  if (row >= rows) return;
  x += row * width, out += row * width;
  float total = 0.0f;
  for (int c = lane; c < width; c += 32) total += x[c];
  float mean = warp_sum(total) / width;
  total = 0.0f;
  for (int c = lane; c < width; c += 32) {
    float d = x[c] - mean;
    total += d * d;
  }
  float scale = rsqrtf(warp_sum(total) / width + 1e-5f);
  for (int c = lane; c < width; c += 32)
    out[c] = (x[c] - mean) * scale * gain[c] + bias[c];
}
"""

OPENMP = """
void run(float *RS out, const float *RS x, const float *RS gain,
         const float *RS bias) {
  for (int r = 0; r < REPEATS; r++) {
#pragma omp parallel for
    for (int row = 0; row < ROWS; row++) {
      const float *in = x + row * WIDTH;
      float total = 0, squares = 0;
#pragma omp simd reduction(+ : total)
      for (int c = 0; c < WIDTH; c++) total += in[c];
      float mean = total / WIDTH;
#pragma omp simd reduction(+ : squares)
      for (int c = 0; c < WIDTH; c++) squares += (in[c] - mean) * (in[c] - mean);
      float scale = 1.0f / std::sqrt(squares / WIDTH + 1e-5f);
#pragma omp simd
      for (int c = 0; c < WIDTH; c++)
        out[row * WIDTH + c] = (in[c] - mean) * scale * gain[c] + bias[c];
    }
  }
}
"""

WORKLOAD = Workload(
    "layernorm",
    [layernorm],
    cuda=CUDA,
    openmp=OPENMP,
    data=lambda s: dict(
        out=zeros(s.ROWS, s.WIDTH),
        x=uniform(0, (s.ROWS, s.WIDTH), -1, 2),
        gain=uniform(1, s.WIDTH, 0.5, 1.5),
        bias=uniform(2, s.WIDTH, -1, 1),
    ),
    host=layernorm_host,
    outputs="out",
    constants=dict(WIDTH=768),
    small=dict(ROWS=61, REPEATS=1),
    cpu=dict(ROWS=8192, REPEATS=6),
    gpu=dict(ROWS=32768, REPEATS=50),
    grow=("ROWS", 1, 8),
)
