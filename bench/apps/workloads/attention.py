"""Attention with a running softmax: a thread reads its query again for every key."""

import math
from typing import Any

from workload import Arrays, Names, Workload, cdiv, uniform, zeros

import sarek as sk

D = 64


@sk.kernel
def attention(out: Any, q: Any, k: Any, v: Any, n: int, scale: float) -> None:
    """A thread for each query of each head."""
    i, head = sk.global_id.x, sk.block_id.y
    if i >= n:
        return
    mix = sk.local(D, sk.f32)
    for d in range(D):
        mix[d] = 0.0
    top, total = -1e30, 0.0
    for j in range(n):
        score = 0.0
        for d in range(D):
            score += q[head, i, d] * k[head, j, d]
        score *= scale
        new_top = max(top, score)
        fade, weight = math.exp(top - new_top), math.exp(score - new_top)
        total = total * fade + weight
        for d in range(D):
            mix[d] = mix[d] * fade + weight * v[head, j, d]
        top = new_top
    for d in range(D):
        out[head, i, d] = mix[d] / total


def attention_host(k: Names, a: Names, s: Names) -> None:
    k.attention((cdiv(s.N, 128), s.HEADS), (128,), a.out, a.q, a.k, a.v, s.N, s.SCALE)


def attention_data(s: Names) -> Arrays:
    shape = (s.HEADS, s.N, D)
    inputs = {name: uniform(seed, shape, -2, 2) for seed, name in enumerate("qkv")}
    return dict(inputs, out=zeros(*shape))


CUDA = """
KERNEL attention(float *__restrict__ out, const float *__restrict__ q,
                 const float *__restrict__ k, const float *__restrict__ v, int n,
                 float scale) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, head = blockIdx.y;
  if (i >= n) return;
  q += (head * n + i) * D, out += (head * n + i) * D;
  k += head * n * D, v += head * n * D;
  float mix[D];
  for (int d = 0; d < D; d++) mix[d] = 0.0f;
  float top = -1e30f, total = 0.0f;
  for (int j = 0; j < n; j++) {
    float score = 0.0f;
    for (int d = 0; d < D; d++) score += q[d] * k[j * D + d];
    score *= scale;
    float new_top = fmaxf(top, score);
    float fade = expf(top - new_top), weight = expf(score - new_top);
    total = total * fade + weight;
    for (int d = 0; d < D; d++) mix[d] = mix[d] * fade + weight * v[j * D + d];
    top = new_top;
  }
  for (int d = 0; d < D; d++) out[d] = mix[d] / total;
}
"""

OPENMP = """
#pragma omp declare simd notinbranch // glibc has it for vectors
extern "C" float expf(float) noexcept;

void run(float *RS out, const float *RS q, const float *RS k, const float *RS v) {
#pragma omp parallel for collapse(2)
  for (int head = 0; head < HEADS; head++)
    for (int i = 0; i < N; i++) {
      const float *query = q + (head * N + i) * D, *keys = k + head * N * D,
                  *values = v + head * N * D;
      float scores[N], mix[D] = {}, top = -1e30f, total = 0;
      for (int j = 0; j < N; j++) {
        float score = 0;
#pragma omp simd reduction(+ : score)
        for (int d = 0; d < D; d++) score += query[d] * keys[j * D + d];
        scores[j] = score * SCALE;
        top = std::max(top, scores[j]);
      }
#pragma omp simd reduction(+ : total)
      for (int j = 0; j < N; j++) total += scores[j] = expf(scores[j] - top);
      for (int j = 0; j < N; j++)
#pragma omp simd
        for (int d = 0; d < D; d++) mix[d] += scores[j] * values[j * D + d];
      for (int d = 0; d < D; d++) out[(head * N + i) * D + d] = mix[d] / total;
    }
}
"""

WORKLOAD = Workload(
    "attention",
    [attention],
    cuda=CUDA,
    openmp=OPENMP,
    flags="-fno-math-errno",
    data=attention_data,
    host=attention_host,
    outputs="out",
    constants=dict(D=D, SCALE=D**-0.5),
    small=dict(HEADS=2, N=50),
    cpu=dict(HEADS=8, N=512),
    gpu=dict(HEADS=96, N=1024),
    grow=("HEADS", 1, 1),
)
