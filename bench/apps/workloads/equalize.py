"""Histogram equalization of a grey image: every thread adds to one of 256 counts."""

from typing import Any

import numpy as np
from workload import LINE, Arrays, Names, Workload, i32, lines, uniform, zeros

import sarek as sk


@sk.kernel
def count_levels(counts: Any, image: Any, n: int) -> None:
    i = sk.global_id.x
    if i < n:
        sk.atomic_add(counts, image[i], 1)


@sk.kernel
def rank_levels(table: Any, counts: Any, n: int) -> None:
    """One block, with a thread for each level."""
    level = sk.thread_id.x
    darker = 0
    for other in range(level):
        darker += counts[other]
    table[level] = darker // (n // 256 + 1)


@sk.kernel
def map_levels(out: Any, image: Any, table: Any, n: int) -> None:
    i = sk.global_id.x
    if i < n:
        out[i] = table[image[i]]


def equalize_host(k: Names, a: Names, s: Names) -> None:
    for _ in range(s.REPEATS):
        a.counts.fill(0)
        k.count_levels(lines(s.N), LINE, a.counts, a.image, s.N)
        k.rank_levels((1,), (256,), a.table, a.counts, s.N)
        k.map_levels(lines(s.N), LINE, a.out, a.image, a.table, s.N)


def equalize_data(s: Names) -> Arrays:
    image = (uniform(0, s.N, 0, 160) + uniform(1, s.N, 0, 95)).astype(np.uint8)
    return dict(
        image=image,
        out=np.zeros_like(image),
        counts=zeros(256, dtype=i32),
        table=zeros(256, dtype=np.uint8),
    )


CUDA = """
KERNEL count_levels(int *counts, const unsigned char *__restrict__ image, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&counts[image[i]], 1);
}
KERNEL rank_levels(unsigned char *__restrict__ table, const int *__restrict__ counts,
                   int n) {
  int level = threadIdx.x, darker = 0;
  for (int other = 0; other < level; other++) darker += counts[other];
  table[level] = darker / (n / 256 + 1);
}
KERNEL map_levels(unsigned char *__restrict__ out,
                  const unsigned char *__restrict__ image,
                  const unsigned char *__restrict__ table, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = table[image[i]];
}
"""

OPENMP = """
void run(unsigned char *RS out, const unsigned char *RS image, int *RS counts,
         unsigned char *RS table) {
  for (int r = 0; r < REPEATS; r++) {
    std::fill_n(counts, 256, 0);
#pragma omp parallel for reduction(+ : counts[ : 256])
    for (int i = 0; i < N; i++) counts[image[i]]++;
    for (int level = 0, darker = 0; level < 256; darker += counts[level++])
      table[level] = darker / (N / 256 + 1);
#pragma omp parallel for firstprivate(out, image, table)
    for (int i = 0; i < N; i++) out[i] = table[image[i]];
  }
}
"""

WORKLOAD = Workload(
    "equalize",
    [count_levels, rank_levels, map_levels],
    cuda=CUDA,
    openmp=OPENMP,
    data=equalize_data,
    host=equalize_host,
    outputs="out counts",
    small=dict(N=5000, REPEATS=1),
    cpu=dict(N=3840 * 2160, REPEATS=2),
    gpu=dict(N=3840 * 2160, REPEATS=3),
    grow=("N", 1, 1000),
)
