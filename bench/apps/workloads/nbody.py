"""Gravity between all pairs, as in CUDA's samples: a shared tile copies the bodies."""

from typing import Any

from workload import Arrays, Names, Workload, cdiv, uniform

import sarek as sk

B = 256


@sk.kernel
def accelerate(bodies: Any, velocity: Any, n: int, dt: float, softening: float) -> None:
    """A body is x, y, z and its mass. `n` is a multiple of the block's size."""
    tile = sk.shared((B, 4), sk.f32)
    i, t = sk.global_id.x, sk.thread_id.x
    x, y, z = bodies[i, 0], bodies[i, 1], bodies[i, 2]
    ax, ay, az = 0.0, 0.0, 0.0
    for start in range(0, n, B):
        for c in range(4):
            tile[t, c] = bodies[start + t, c]
        sk.barrier()
        for j in range(B):
            dx, dy, dz = tile[j, 0] - x, tile[j, 1] - y, tile[j, 2] - z
            near = sk.rsqrt(dx * dx + dy * dy + dz * dz + softening)
            pull = tile[j, 3] * near * near * near
            ax += dx * pull
            ay += dy * pull
            az += dz * pull
        sk.barrier()
    velocity[i, 0] += dt * ax
    velocity[i, 1] += dt * ay
    velocity[i, 2] += dt * az


@sk.kernel
def drift(bodies: Any, velocity: Any, dt: float) -> None:
    i = sk.global_id.x
    for c in range(3):
        bodies[i, c] += dt * velocity[i, c]


def nbody_host(k: Names, a: Names, s: Names) -> None:
    grid = (cdiv(s.N, B),)
    for _ in range(s.STEPS):
        k.accelerate(grid, (B,), a.bodies, a.velocity, s.N, s.DT, s.SOFTENING)
        k.drift(grid, (B,), a.bodies, a.velocity, s.DT)


def nbody_data(s: Names) -> Arrays:
    bodies = uniform(0, (s.N, 4), -1, 1)
    bodies[:, 3] = uniform(1, s.N, 0.5 / s.N, 1.5 / s.N)
    return dict(bodies=bodies, velocity=uniform(2, (s.N, 3), -0.01, 0.01))


CUDA = """
KERNEL accelerate(const float *__restrict__ bodies, float *__restrict__ velocity,
                  int n, float dt, float softening) {
  __shared__ float4 tile[B];
  const float4 *all = (const float4 *)bodies;
  int i = blockIdx.x * blockDim.x + threadIdx.x, t = threadIdx.x;
  float4 own = all[i];
  float ax = 0.0f, ay = 0.0f, az = 0.0f;
  for (int start = 0; start < n; start += B) {
    tile[t] = all[start + t];
    __syncthreads();
    for (int j = 0; j < B; j++) {
      float dx = tile[j].x - own.x, dy = tile[j].y - own.y, dz = tile[j].z - own.z;
      float near = rsqrtf(dx * dx + dy * dy + dz * dz + softening);
      float pull = tile[j].w * near * near * near;
      ax += dx * pull;
      ay += dy * pull;
      az += dz * pull;
    }
    __syncthreads();
  }
  velocity[3 * i] += dt * ax;
  velocity[3 * i + 1] += dt * ay;
  velocity[3 * i + 2] += dt * az;
}
KERNEL drift(float *__restrict__ bodies, const float *__restrict__ velocity,
             float dt) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int c = 0; c < 3; c++) bodies[4 * i + c] += dt * velocity[3 * i + c];
}
"""

OPENMP = """
void run(float *RS bodies, float *RS velocity) {
  alignas(64) static float x[N], y[N], z[N], mass[N]; // apart, for vector loads
  for (int step = 0; step < STEPS; step++) {
    for (int i = 0; i < N; i++) {
      const float *body = bodies + 4 * i;
      x[i] = body[0], y[i] = body[1], z[i] = body[2], mass[i] = body[3];
    }
#pragma omp parallel for
    for (int i = 0; i < N; i++) {
      float ax = 0, ay = 0, az = 0;
#pragma omp simd reduction(+ : ax, ay, az)
      for (int j = 0; j < N; j++) {
        float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
        float near = 1.0f / std::sqrt(dx * dx + dy * dy + dz * dz + SOFTENING);
        float pull = mass[j] * near * near * near;
        ax += dx * pull, ay += dy * pull, az += dz * pull;
      }
      float *v = velocity + 3 * i;
      v[0] += DT * ax, v[1] += DT * ay, v[2] += DT * az;
      for (int c = 0; c < 3; c++) bodies[4 * i + c] += DT * v[c];
    }
  }
}
"""

WORKLOAD = Workload(
    "nbody",
    [accelerate, drift],
    cuda=CUDA,
    openmp=OPENMP,
    flags="-fno-math-errno",
    data=nbody_data,
    host=nbody_host,
    outputs="bodies velocity",
    constants=dict(B=B, DT=0.02, SOFTENING=0.01),
    small=dict(N=512, STEPS=2),
    cpu=dict(N=4096, STEPS=3),
    gpu=dict(N=65536, STEPS=2),
    grow=("N", 2, B),
)
