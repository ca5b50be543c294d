"""Breadth-first search, as in Rodinia: most threads are idle."""

from typing import Any

import numpy as np
from workload import Arrays, Names, Workload, cdiv, i32, zeros

import sarek as sk


@sk.kernel
def bfs_expand(
    nodes: Any, edges: Any, frontier: Any, reached: Any, visited: Any, cost: Any, n: int
) -> None:
    v = sk.global_id.x
    if v < n and frontier[v]:
        frontier[v] = 0
        for e in range(nodes[v, 0], nodes[v, 0] + nodes[v, 1]):
            w = edges[e]
            if not visited[w]:
                cost[w] = cost[v] + 1
                reached[w] = 1


@sk.kernel
def bfs_advance(frontier: Any, reached: Any, visited: Any, more: Any, n: int) -> None:
    v = sk.global_id.x
    if v < n and reached[v]:
        frontier[v] = 1
        visited[v] = 1
        more[0] = 1
        reached[v] = 0


def bfs_host(k: Names, a: Names, s: Names) -> None:
    grid = (cdiv(s.N, 512),)
    while True:
        a.more.fill(0)
        k.bfs_expand(
            grid,
            (512,),
            a.nodes,
            a.edges,
            a.frontier,
            a.reached,
            a.visited,
            a.cost,
            s.N,
        )
        k.bfs_advance(grid, (512,), a.frontier, a.reached, a.visited, a.more, s.N)
        if not k.read(a.more)[0]:
            break


def bfs_data(s: Names) -> Arrays:
    random = np.random.default_rng(0)
    degree = random.integers(2, 11, s.N, i32)
    nodes = np.stack([np.cumsum(degree, dtype=i32) - degree, degree], 1)
    start, cost = zeros(s.N, dtype=np.uint8), np.full(s.N, -1, i32)
    start[0], cost[0] = 1, 0
    return dict(
        nodes=nodes,
        edges=random.integers(0, s.N, int(degree.sum()), i32),
        frontier=start,
        visited=start.copy(),
        reached=np.zeros_like(start),
        cost=cost,
        more=zeros(1, dtype=i32),
    )


CUDA = """
KERNEL bfs_expand(int *nodes, int *edges, unsigned char *frontier,
                  unsigned char *reached, unsigned char *visited, int *cost,
                  int n) {
  int v = blockIdx.x * blockDim.x + threadIdx.x;
  if (v < n && frontier[v]) {
    frontier[v] = 0;
    for (int e = nodes[2 * v], end = nodes[2 * v] + nodes[2 * v + 1]; e < end;
         e++) {
      int w = edges[e];
      if (!visited[w]) {
        cost[w] = cost[v] + 1;
        reached[w] = 1;
      }
    }
  }
}
KERNEL bfs_advance(unsigned char *frontier, unsigned char *reached,
                   unsigned char *visited, int *more, int n) {
  int v = blockIdx.x * blockDim.x + threadIdx.x;
  if (v < n && reached[v]) {
    frontier[v] = 1;
    visited[v] = 1;
    more[0] = 1;
    reached[v] = 0;
  }
}
"""

OPENMP = """
void run(const int *RS nodes, const int *RS edges, unsigned char *RS frontier,
         unsigned char *RS reached, unsigned char *RS visited, int *RS cost) {
  for (int more = 1; more;) {
    more = 0;
#pragma omp parallel for
    for (int v = 0; v < N; v++)
      if (frontier[v]) {
        frontier[v] = 0;
        for (int e = nodes[2 * v], end = e + nodes[2 * v + 1]; e < end; e++) {
          int w = edges[e];
          if (!visited[w]) cost[w] = cost[v] + 1, reached[w] = 1;
        }
      }
#pragma omp parallel for reduction(| : more)
    for (int v = 0; v < N; v++)
      if (reached[v]) frontier[v] = visited[v] = 1, reached[v] = 0, more = 1;
  }
}
"""

WORKLOAD = Workload(
    "bfs",
    [bfs_expand, bfs_advance],
    cuda=CUDA,
    openmp=OPENMP,
    data=bfs_data,
    host=bfs_host,
    outputs="cost",
    resets="frontier reached visited",
    small=dict(N=3000),
    cpu=dict(N=1_000_000),
    gpu=dict(N=8_000_000),
    grow=("N", 1, 1000),
)
