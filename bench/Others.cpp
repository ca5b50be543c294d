// The sizes and data of the kernels of others.h.

#include "Builder.h"

#include <algorithm>

namespace sarek::bench {

static void heat3d(Builder &launch) {
  int n = launch.choose(20, 256, 400);
  launch.tiles(n, n, n).floats(n * n * n).floats(n * n * n).number(n);
}

static void pathfinder(Builder &launch) {
  int cols = launch.choose(768, 1 << 17, 1 << 20),
      rows = launch.choose(9, 100, 100);
  launch.line(cols).keys(cols).keys(rows * cols).number(cols).number(rows);
}

static void kmeans(Builder &launch) {
  int n = launch.choose(300, 500000, 8000000), dims = 8,
      k = launch.choose(5, 40, 40);
  launch.line(n).floats(n).floats(n * dims).floats(k * dims);
  launch.number(n).number(dims).number(k).operations(2.0 * n * dims * k);
}

static void murmur(Builder &launch) {
  int n = launch.choose(1000, 1 << 21, 1 << 23), words = 8;
  launch.line(n).keys(n).keys(n * words).number(n).number(words);
  launch.operations(6.0 * n * words);
}

/// A row's entries lie near the diagonal, as those of a mesh do.
static void spmm(Builder &launch) {
  constexpr int kEntries = 12, kWidth = 64, kBand = 2000;
  int rows = launch.choose(40, 100000, 600000);
  std::vector<Word> cols(static_cast<size_t>(rows) * kEntries);
  for (size_t entry = 0; entry < cols.size(); ++entry)
    cols[entry] = (entry / kEntries + getRandom(entry) % kBand) % rows;
  launch.tiles(kWidth, rows).floats(rows * kWidth).integers(std::move(cols));
  launch.floats(rows * kEntries).floats(rows * kWidth);
  launch.number(rows).number(kEntries).number(kWidth);
}

static void horner(Builder &launch) {
  int n = launch.choose(1000, 1 << 22, 1 << 25), count = 24;
  launch.line(n).doubles(n).doubles(n).doubles(count).number(n).number(count);
  // An f64 instruction takes at least as long as two of f32.
  launch.operations(2.0 * n * count);
}

static void upscale(Builder &launch) {
  int w = launch.choose(25, 1920, 3840);
  launch.square(2 * w).floats(4 * w * w).floats(w * w).number(w);
}

static void search(Builder &launch) {
  int n = launch.choose(1000, 1 << 20, 1 << 24),
      size = launch.choose(100, 5000, 5000);
  std::vector<Word> table(size);
  for (int i = 0; i < size; ++i)
    table[i] = getRandom(n + i) >> 12;
  std::ranges::sort(table);
  launch.line(n)
      .keys(n)
      .keys(n)
      .integers(std::move(table))
      .number(n)
      .number(size);
  launch.operations(12.0 * 6 * n);
}

static constexpr Kernel kKernels[] = {
    {"heat3d", heat3d},   {"pathfinder", pathfinder},
    {"kmeans", kmeans},   {"murmur", murmur},
    {"spmm", spmm},       {"horner", horner},
    {"upscale", upscale}, {"search", search}};

std::span<const Kernel> getOthers() { return kKernels; }

} // namespace sarek::bench
