// What a launch refuses, and in which words.

#include "sarek-runtime/Checks.h"
#include "MockBackend.h"

namespace sarek::test {

using abi::kDynamic;
using Extents = std::vector<int64_t>;

namespace {
/// A kernel that takes a matrix of f32, and a buffer that holds 24 of them.
class Checks : public testing::Test {
protected:
  SarekError *check() {
    SarekSignature *parsed = nullptr;
    EXPECT_TRUE(
        succeeds(sarekSignatureParse(abi::toJson(kernel).c_str(), &parsed)));
    SarekError *error =
        sarekCheckLaunch(parsed, getMockDevice(), &size, &argument, 1);
    sarekSignatureFree(parsed);
    return error;
  }

  SarekError *checkArray(Extents newShape, Extents newStrides = {},
                         size_t offset = 0) {
    shape = std::move(newShape);
    strides = std::move(newStrides);
    argument.rank = static_cast<int32_t>(shape.size());
    argument.shape = shape.data();
    argument.strides = strides.empty() ? nullptr : strides.data();
    argument.offset = offset;
    return check();
  }

  SarekError *checkSize(SarekLaunchSize newSize) {
    size = newSize;
    return check();
  }

  static testing::AssertionResult refused(SarekError *error,
                                          std::string_view part) {
    return fails(error, SAREK_ERROR_ARGUMENT, part);
  }

  abi::Signature kernel{
      .name = "k",
      .parameters = {{getAbiType("f32"), true, {kDynamic, kDynamic}}}};
  abi::Parameter &parameter = kernel.parameters[0];
  Buffer buffer = makeBuffer(getMockDevice(), 24 * sizeof(float));
  Extents shape{4, 6};
  Extents strides;
  SarekArgument argument{.type = getType("f32"),
                         .buffer = buffer.get(),
                         .rank = 2,
                         .shape = shape.data()};
  SarekLaunchSize size = kOneThread;
};
} // namespace

TEST_F(Checks, Count) {
  EXPECT_TRUE(succeeds(check()));
  kernel.parameters.push_back({getAbiType("i32")});
  EXPECT_TRUE(refused(check(), "kernel 'k': expected 2 arguments, found 1"));
}

TEST_F(Checks, KindAndType) {
  argument.type = getType("f64");
  EXPECT_TRUE(refused(check(), "kernel 'k', argument 0: expected an array of "
                               "f32, found an array of f64"));
  argument = {.type = getType("f32")};
  EXPECT_TRUE(refused(check(), "found a value of type f32"));
  parameter = {getAbiType("f32")};
  EXPECT_TRUE(refused(check(), "expected a value, found a NULL pointer"));
  argument.type = nullptr;
  EXPECT_TRUE(refused(check(), "found a NULL type"));
}

TEST_F(Checks, Device) {
  Buffer elsewhere = makeBuffer(getMockDevice("mock:1"), 96);
  argument.buffer = elsewhere.get();
  EXPECT_TRUE(refused(check(), "a buffer on mock:0, found one on mock:1"));
}

TEST_F(Checks, Shape) {
  EXPECT_TRUE(refused(checkArray({24}), "an array of rank 2, found rank 1"));
  EXPECT_TRUE(refused(checkArray({0, -1}), "at least 0, found -1 on axis 1"));
  parameter.shape[1] = 3;
  EXPECT_TRUE(refused(checkArray({4, 6}), "shape [?, 3], found [4, 6]"));
  EXPECT_TRUE(succeeds(checkArray({8, 3})));
}

TEST_F(Checks, DenseLayout) {
  EXPECT_TRUE(succeeds(checkArray({4, 6}, {6, 1})));
  EXPECT_TRUE(succeeds(checkArray({1, 6}, {-77, 1})));
  EXPECT_TRUE(succeeds(checkArray({0, 6}, {5, 5}, 1000)));
  EXPECT_TRUE(refused(checkArray({4, 6}, {1, 4}),
                      "expected a dense, row-major array, found shape [4, 6] "
                      "with strides [1, 4]"));
}

TEST_F(Checks, StaticStrides) {
  parameter.strides = {{kDynamic, 2}};
  EXPECT_TRUE(succeeds(checkArray({4, 3}, {6, 2})));
  EXPECT_TRUE(succeeds(checkArray({4, 1})));
  EXPECT_TRUE(refused(checkArray({4, 3}),
                      "expected strides [?, 2], found the dense shape [4, 3]"));
}

TEST_F(Checks, ArrayLiesInItsBuffer) {
  parameter.strides = {{kDynamic, kDynamic}};
  EXPECT_TRUE(succeeds(checkArray({4, 6}, {-6, -1}, 92)));
  EXPECT_TRUE(succeeds(checkArray({int64_t{1} << 62, 24}, {0, 1})));
  EXPECT_TRUE(refused(checkArray({5, 5}), "inside its buffer of 96 bytes"));
  EXPECT_TRUE(refused(checkArray({4, 6}, {}, 4), "covers bytes 4 to 99"));
  EXPECT_TRUE(refused(checkArray({4, 6}, {-6, 1}, 68), "covers bytes -4 to"));
  EXPECT_TRUE(refused(checkArray({1, 1}, {}, 2), "a multiple of 4"));
}

TEST_F(Checks, ExtentsDoNotWrap) {
  constexpr int64_t kHuge = int64_t{1} << 62;
  parameter.strides = {{kDynamic, kDynamic}};
  EXPECT_TRUE(refused(checkArray({4, kHuge}), "64 bits"));
  EXPECT_TRUE(refused(checkArray({2, 2}, {kHuge, 1}), "64 bits"));
  EXPECT_TRUE(refused(checkArray({2, 2}, {kHuge / 4, kHuge / 4}), "64 bits"));
  EXPECT_TRUE(refused(checkArray({1, 1}, {}, SIZE_MAX - 3), "64 bits"));
}

TEST_F(Checks, Block) {
  EXPECT_TRUE(refused(checkSize({{1, 1, 1}}), "must give a block size"));
  EXPECT_TRUE(refused(checkSize({{1, 1, 1}, {8, 0, 1}}), "found (8, 0, 1)"));
  EXPECT_TRUE(fails(checkSize({{1, 1, 1}, {13, 5, 1}}), SAREK_ERROR_LIMIT,
                    "(13, 5, 1) is too large; mock:0 allows 64 threads"));
  EXPECT_TRUE(fails(checkSize({{1, 1, 1}, {4, int64_t{1} << 62, 1}}),
                    SAREK_ERROR_LIMIT, "allows 64 threads"));
  EXPECT_TRUE(fails(checkSize({{1, 1, 1}, {1, 1, 3}}), SAREK_ERROR_LIMIT,
                    "allows 2 threads on axis z"));
}

TEST_F(Checks, FixedBlock) {
  kernel.block = {8, 2, 1};
  EXPECT_TRUE(refused(check(), "its fixed block (8, 2, 1), found (1, 1, 1)"));
  EXPECT_TRUE(succeeds(checkSize({{1, 1, 1}})));
  EXPECT_EQ(Extents(size.block, size.block + 3), Extents({8, 2, 1}));
}

TEST_F(Checks, Grid) {
  EXPECT_TRUE(refused(checkSize({{0, -1, 1}, {1, 1, 1}}), "found (0, -1, 1)"));
  EXPECT_TRUE(fails(checkSize({{1, 5, 1}, {1, 1, 1}}), SAREK_ERROR_LIMIT,
                    "kernel 'k': the grid has 5 blocks on axis y, but mock:0 "
                    "allows 4"));
  kernel.splittable = true;
  EXPECT_TRUE(succeeds(checkSize({{INT32_MAX, 1, 1}, {1, 1, 1}})));
  EXPECT_TRUE(fails(checkSize({{1, 1 << 30, 1}, {1, 2, 1}}), SAREK_ERROR_LIMIT,
                    "too many on axis y"));
  EXPECT_TRUE(fails(checkSize({{INT64_MAX, 1, 1}, {64, 1, 1}}),
                    SAREK_ERROR_LIMIT, "too many on axis x"));
}

TEST_F(Checks, SharedMemory) {
  kernel.sharedBytes = 1024;
  EXPECT_TRUE(succeeds(check()));
  kernel.sharedBytes = 1025;
  EXPECT_TRUE(fails(check(), SAREK_ERROR_LIMIT,
                    "needs 1025 bytes of shared memory, but mock:0 has 1024"));
}

} // namespace sarek::test
