// The sizes and data of the kernels of peers.h.

#include "Builder.h"

namespace sarek::bench {

static void triad(Builder &launch) {
  int n = launch.choose(1000, 1 << 24, 1 << 26);
  launch.line(n).floats(n).floats(n).floats(n).number(3.0F).number(n);
}

static void particles(Builder &launch) {
  int n = launch.choose(1000, 1 << 22, 3 << 22);
  launch.line(n).records("Particle{x:f32,y:f32,vx:f32,vy:f32,mass:f32}", 5, n);
  launch.number(0.01F).number(n).inPlace();
}

static void stencil(Builder &launch) {
  int n = launch.choose(50, 4096, 8192);
  launch.square(n).floats(n * n).floats(n * n).number(n).number(n);
}

static void convolve(Builder &launch) {
  int n = launch.choose(50, 2048, 8192), radius = 3, side = 2 * radius + 1;
  launch.square(n).floats(n * n).floats(n * n).floats(side * side);
  launch.number(n).number(n).number(radius);
  launch.operations(1.0 * n * n * side * side);
}

static void transpose(Builder &launch) {
  int n = launch.choose(50, 4096, 8192);
  launch.square(n).floats(n * n).floats(n * n).number(n);
}

static void reduce(Builder &launch) {
  int n = launch.choose(1000, 1 << 24, 1 << 26);
  launch.line(n).floats((n + kBlock - 1) / kBlock).floats(n).number(n);
}

static void scan(Builder &launch) {
  int n = launch.choose(1000, 1 << 24, 1 << 26);
  launch.line(n).keys(n).keys(n).number(n);
}

static void bitonic(Builder &launch) {
  int n = launch.choose(1024, 1 << 22, 1 << 26);
  // 36 rounds give each key a minimum or a maximum.
  launch.line(n).keys(n).keys(n).operations(36.0 * n);
}

static void histogram(Builder &launch) {
  int n = launch.choose(5000, 1 << 24, 1 << 26);
  launch.blocks(launch.choose(3, 64, 1024)).keys(kBlock).keys(n).number(n);
}

static void softmax(Builder &launch) {
  int rows = launch.choose(3, 4096, 32768);
  int cols = launch.choose(700, 2048, 2048);
  launch.blocks(rows).floats(rows * cols).floats(rows * cols).number(cols);
}

static void matmul(Builder &launch) {
  int n = launch.choose(48, 512, 4096);
  launch.square(n).floats(n * n).floats(n * n).floats(n * n).number(n);
  launch.operations(1.0 * n * n * n);
}

static void mandelbrot(Builder &launch) {
  int n = launch.choose(70, 1024, 8192), limit = 256;
  launch.square(n).keys(n * n).number(n).number(n).number(limit);
  // A pixel takes 47 steps on average, of 7 instructions.
  launch.operations(47.0 * 7 * n * n);
  launch.workload.mayDiffer = 0.001;
}

static void nbody(Builder &launch) {
  const char *body = "Body{x:f32,y:f32,z:f32,mass:f32}";
  int n = launch.choose(300, 8192, 1 << 17);
  launch.line(n).records(body, 4, n).records(body, 4, n).number(n);
  launch.operations(14.0 * n * n);
}

static void blackScholes(Builder &launch) {
  int n = launch.choose(1000, 1 << 22, 1 << 26);
  launch.line(n).floats(n).floats(n).floats(n).floats(n);
  launch.number(0.02F).number(0.3F).number(n).operations(50.0 * n);
}

static void spmv(Builder &launch) {
  constexpr Word kFewest = 4, kMost = 28;
  int rows = launch.choose(1000, 1 << 19, 1 << 21);
  std::vector<Word> starts{0};
  for (int row = 0; row < rows; ++row)
    starts.push_back(starts.back() + kFewest +
                     getRandom(row) % (kMost - kFewest + 1));
  int entries = static_cast<int>(starts.back());
  std::vector<Word> cols(entries);
  for (int entry = 0; entry < entries; ++entry)
    cols[entry] = getRandom(rows + entry) % rows;
  launch.line(rows).floats(rows).integers(std::move(starts));
  launch.integers(std::move(cols)).floats(entries).floats(rows).number(rows);
}

static constexpr Kernel kKernels[] = {{"triad", triad},
                                      {"particles", particles},
                                      {"stencil", stencil},
                                      {"convolve", convolve},
                                      {"transpose", transpose},
                                      {"reduce", reduce},
                                      {"scan", scan},
                                      {"bitonic", bitonic},
                                      {"histogram", histogram},
                                      {"softmax", softmax},
                                      {"matmul_naive", matmul},
                                      {"matmul_tiled", matmul},
                                      {"mandelbrot", mandelbrot},
                                      {"nbody", nbody},
                                      {"black_scholes", blackScholes},
                                      {"spmv", spmv}};

std::span<const Kernel> getYardstick() { return kKernels; }

} // namespace sarek::bench
