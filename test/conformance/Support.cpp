// Pseudo-random data, and the kernel around the body of a map.

#include "Support.h"

#include <random>

namespace sarek::test {

Ints randomInts(int count, int low, int high, int seed) {
  std::mt19937 engine(seed);
  return tabulate(count, [&](int) {
    return static_cast<int>(low + engine() % (int64_t(high) - low + 1));
  });
}

Floats randomFloats(int count, int seed) {
  Ints digits = randomInts(count, -(1 << 23), 1 << 23, seed);
  return tabulate(count, [&](int i) {
    return std::ldexp(static_cast<float>(digits[i]), i * 5 % 7 - 25);
  });
}

static constexpr const char *kMap = R"($HELPERS
sarek.kernel @map(%out: !ints, %in: !ints, %count: i32, %five: i32) {
  %g = sarek.global_id x
  %id = sarek.global_id x : i32
  %inside = arith.cmpi slt, %id, %count : i32
  scf.if %inside {
    %x = memref.load %in[%g] : !ints
    $BODY
    memref.store %r, %out[%g] : !ints
  }
})";

void MapTest::expectMap(const std::string &body,
                        const std::function<int(int, int)> &reference,
                        const std::string &helpers) {
  constexpr int kCount = 437;
  Ints in = randomInts(kCount, 0, 99);
  std::fill_n(in.begin(), 64, 6);
  std::fill_n(in.begin() + 100, 64, 27);
  std::iota(in.begin() + 300, in.begin() + 400, 0);
  // Blocks of whole SIMD vectors and of partial ones take different paths.
  for (int block : {100, 64}) {
    Array<int> out = output<int>(kCount);
    launch(substitute(kMap, {{"BODY", body}, {"HELPERS", helpers}}),
           cover(kCount, block), {out, upload(in), kCount, 5});
    expectEqual(out,
                tabulate(kCount, [&](int i) { return reference(in[i], i); }),
                [&](size_t i) {
                  return "thread " + std::to_string(i) +
                         " with x = " + std::to_string(in[i]);
                });
  }
}

} // namespace sarek::test
