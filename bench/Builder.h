// Puts together the launch of a kernel, with random data.

#ifndef SAREK_BENCH_BUILDER_H
#define SAREK_BENCH_BUILDER_H

#include "Workloads.h"

namespace sarek::bench {

constexpr int kBlock = 256;
constexpr int kTile = 16;

/// SplitMix64's output for a counter.
Word getRandom(uint64_t counter);

/// Results start as random data too, so that a missing store shows.
class Builder {
public:
  explicit Builder(Workload &workload) : workload(workload) {}

  int choose(int quick, int cpu, int gpu) const;

  Builder &blocks(int count);
  Builder &line(int threads);
  Builder &tiles(int width, int height, int depth = 1);
  Builder &square(int side) { return tiles(side, side); }

  /// From 0.5 to 1.5.
  Builder &records(const char *type, size_t floatsInEach, int length);
  Builder &floats(int length) { return records("f32", 1, length); }
  Builder &doubles(int length);
  /// Below 2^20, so that a block's sum does not overflow.
  Builder &keys(int length);
  Builder &integers(std::vector<Word> words);
  Builder &number(int value);
  Builder &number(float value);

  /// The f32 or i32 instructions that the algorithm cannot do without.
  Builder &operations(double count);
  /// Its result is an input too.
  Builder &inPlace();

  Workload &workload;

private:
  Builder &add(Argument argument);
};

struct Kernel {
  const char *name;
  void (*describe)(Builder &);
};

/// Those of peers.h, and of others.h.
std::span<const Kernel> getYardstick();
std::span<const Kernel> getOthers();

} // namespace sarek::bench

#endif // SAREK_BENCH_BUILDER_H
