// block_reduce and block_scan, whose order is fixed.

#include "Groups.h"

namespace sarek::test {
namespace {

template <typename T>
void reduce(std::span<T> values, T (*combine)(T, T)) {
  for (size_t d = 512; d > 0; d /= 2)
    for (size_t t = 0; t < d && t + d < values.size(); ++t)
      values[t] = combine(values[t], values[t + d]);
  std::ranges::fill(values, T(values[0]));
}

template <typename T>
void scan(std::span<T> values, T (*combine)(T, T)) {
  for (size_t d = 1; d < values.size(); d *= 2)
    for (size_t t = values.size() - 1; t >= d; --t)
      values[t] = combine(values[t - d], values[t]);
}

struct CollectiveTest : GroupTest {
  template <typename T>
  void expectCombiners(const std::vector<Combiner<T>> &combiners, Dim block,
                       const std::vector<T> &in) {
    std::vector<GroupOp<T>> ops;
    for (const Combiner<T> &combiner : combiners)
      for (auto [op, apply] :
           {std::pair("reduce ", &reduce<T>), {"scan ", scan<T>}})
        ops.push_back(
            {"%r = sarek.block_" + (op + combiner.name) + " %v : $T",
             std::bind(apply, std::placeholders::_1, combiner.combine)});
    expectInGroups(ops, block.count(), block, in);
  }

  template <typename T>
  void expectAll(Dim block) {
    expectCombiners(getCombiners<T>(), block, getFactors<T>(2 * block.count()));
  }
};

SAREK_TEST_F(CollectiveTest, Collective, FloatSumsInBlocksOfAnyShape) {
  for (Dim block : std::vector<Dim>{1, 3, 33, 100, 1024, {5, 3, 2}, {16, 16}})
    expectCombiners<float>({getCombiners<float>()[0]}, block,
                           randomFloats(2 * block.count()));
}

SAREK_TEST_F(CollectiveTest, Collective, Integers) {
  expectAll<int32_t>(7);
  std::vector<Combiner<int8_t>> bytes = getCombiners<int8_t>();
  expectCombiners<int8_t>({bytes[0], bytes[2]}, 33, getFactors<int8_t>(66));
  std::vector<Combiner<int64_t>> longs = getCombiners<int64_t>();
  expectCombiners<int64_t>({longs[1], longs[5]}, 64, getFactors<int64_t>(128));
}

SAREK_TEST_F(CollectiveTest, Collective, Floats) {
  expectAll<double>(17);
  expectCombiners<Half>({getCombiners<Half>()[0]}, 33, getFactors<Half>(66));
}

// Padding a block with a supposed identity would show here.
SAREK_TEST_F(CollectiveTest, Collective, NansAndZeros) {
  expectCombiners<float>(getCombiners<float>(), 3,
                         {NAN, NAN, NAN, -0.0, -0.0, -0.0, 0, -0.0, 0, NAN, 2,
                          -1, INFINITY, NAN, INFINITY});
}

SAREK_TEST_F(CollectiveTest, Collective, Bools) {
  std::vector<GroupOp<int>> ops;
  for (const Combiner<int> &combiner : getCombiners<int>())
    if (combiner.name == "and" || combiner.name == "or" ||
        combiner.name == "xor")
      ops.push_back(
          {substitute(R"(%bit = arith.trunci %v : i32 to i1
                                   %all = sarek.block_reduce $OP %bit : i1
                                   %r = arith.extui %all : i1 to i32)",
                      {{"OP", combiner.name}}),
           [=](std::span<int> bits) { reduce(bits, combiner.combine); }});
  expectInGroups(ops, 3, 3, {0, 0, 0, 1, 1, 1, 0, 0, 1, 1, 0, 1});
}

SAREK_TEST_F(CollectiveTest, Collective, InALoopAndAsABarrier) {
  expectInGroups<int>({{R"(
    %tile = sarek.shared : memref<100xi32, #shared>
    %peer = arith.subi %c99, %own : index
    %r = scf.for %i = %c0 to %blocks step %c1 iter_args(%a = %v) -> i32 {
      memref.store %a, %tile[%own] : memref<100xi32, #shared>
      %most = sarek.block_reduce max %a : i32
      %mirrored = memref.load %tile[%peer] : memref<100xi32, #shared>
      %sum = sarek.block_scan add %mirrored : i32
      %b = arith.subi %sum, %most : i32
      scf.yield %b : i32
    })",
                        [](std::span<int> values) {
                          for (int i = 0; i < 3; ++i) {
                            int most = std::ranges::max(values);
                            std::ranges::reverse(values);
                            std::partial_sum(values.begin(), values.end(),
                                             values.begin());
                            for (int &value : values)
                              value -= most;
                          }
                        }}},
                      100, 100, randomInts(300, -9, 9));
}

} // namespace
} // namespace sarek::test
