// Bad launches get an error that names the cause, and leave the device usable.

#include "Support.h"

namespace sarek::test {
namespace {

constexpr const char *kFill = R"(
sarek.kernel @fill(%out: !ints, %v: i32) {
  %g = sarek.global_id x
  memref.store %v, %out[%g] : !ints
})";

struct LaunchErrorTest : DeviceTest {
  Array<int> makeOutput() { return output<int>(8); }

  void expectUsable(const Array<int> &out) {
    expectEqual(out, Ints(8, kUnwritten));
    launch(kFill, {1, 8}, {out, 3});
    expectEqual(out, Ints(8, 3));
  }
};

SAREK_TEST_F(LaunchErrorTest, LaunchError, WrongArguments) {
  Array<int> out = makeOutput();
  auto refuse = [&](const Arguments &arguments, const Fragments &fragments) {
    for (const std::string &fragment : fragments)
      expectError(kFill, {1, 8}, arguments, {SAREK_ERROR_ARGUMENT}, {fragment});
  };
  refuse({out}, {"fill", "2", "1"});
  refuse({out, 1, 2}, {"2", "3"});
  refuse({out, 1.5F}, {"argument 1", "i32", "f32"});
  refuse({out, int64_t(1)}, {"argument 1", "i32", "i64"});
  refuse({output<float>(8), 1}, {"argument 0", "i32", "f32"});
  refuse({1, 1}, {"argument 0"});
  refuse({out, out}, {"argument 1"});
  refuse({out.as({2, 4}), 1}, {"argument 0"});
  refuse({out.as({4}, {2}), 1}, {"argument 0"});
  refuse({out.as({-1}), 1}, {"argument 0"});
  refuse({out.as({100000}), 1}, {"argument 0"});
  expectUsable(out);
}

SAREK_TEST_F(LaunchErrorTest, LaunchError, WrongShapeStrideOrSign) {
  constexpr const char *kSource = R"(
sarek.kernel @strict(%a: memref<4xi32, strided<[2]>>, %n: i32 {sarek.unsigned}) {
  memref.store %n, %a[%c0] : memref<4xi32, strided<[2]>>
})";
  Array<int> out = makeOutput();
  expectError(kSource, {1, 1}, {out.as({3}, {2}), 1U}, {SAREK_ERROR_ARGUMENT},
              {"argument 0", "3"});
  expectError(kSource, {1, 1}, {out.as({4}), 1U}, {SAREK_ERROR_ARGUMENT},
              {"argument 0", "stride"});
  expectError(kSource, {1, 1}, {out.as({4}, {2}), 1}, {SAREK_ERROR_ARGUMENT},
              {"argument 1", "u32"});
  expectUsable(out);
  launch(kSource, {1, 1}, {out.as({4}, {2}), 9U});
  expectEqual(out, {9, 3, 3, 3, 3, 3, 3, 3});
}

SAREK_TEST_F(LaunchErrorTest, LaunchError, WrongSizes) {
  Array<int> out = makeOutput();
  auto refuse = [&](Size size, SarekErrorCode code, const std::string &text) {
    expectError(kFill, size, {out, 1}, {code}, {text});
  };
  refuse({1, 1025}, SAREK_ERROR_LIMIT, "1024");
  refuse({1, {32, 32, 2}}, SAREK_ERROR_LIMIT, "1024");
  refuse({1, (int64_t(1) << 32) + 8}, SAREK_ERROR_LIMIT, "1024");
  refuse({1 << 28, 8}, SAREK_ERROR_LIMIT, "2147483647");
  refuse({{1, int64_t(1) << 31}, 8}, SAREK_ERROR_LIMIT, "2147483647");
  refuse({-1, 8}, SAREK_ERROR_ARGUMENT, "grid");
  refuse({1, -8}, SAREK_ERROR_ARGUMENT, "block");
  refuse({1, {8, 0, 1}}, SAREK_ERROR_ARGUMENT, "block");
  refuse({1}, SAREK_ERROR_ARGUMENT, "block");
  expectError(R"(
sarek.kernel @fixed() block [64, 1, 1] {
})",
              {1, 32}, {}, {SAREK_ERROR_ARGUMENT}, {"64"});
  expectUsable(out);
}

SAREK_TEST_F(LaunchErrorTest, LaunchError, TooMuchSharedMemory) {
  constexpr const char *kSource = R"(
sarek.kernel @greedy(%out: !ints, %length: i32) {
  %n = arith.index_cast %length : i32 to index
  %tile = sarek.shared(%n) : memref<?xi32, #shared>
  %t = sarek.thread_id x
  memref.store %length, %tile[%t] : memref<?xi32, #shared>
  sarek.barrier
  %v = memref.load %tile[%c0] : memref<?xi32, #shared>
  memref.store %v, %out[%t] : !ints
})";
  Array<int> out = makeOutput();
  expectError(kSource, {1, 8}, {out, ArraySize{1 << 30}}, {SAREK_ERROR_LIMIT},
              {"shared memory"});
  expectError(kSource, {1, 8}, {out, ArraySize{-4}},
              {SAREK_ERROR_ARGUMENT, SAREK_ERROR_COMPILE}, {"shared"});
  expectUsable(out);
}

SAREK_TEST_F(LaunchErrorTest, LaunchError, SharedSizeFromMemory) {
  constexpr const char *kSource = R"(
sarek.kernel @unknown(%out: !ints) {
  %length = memref.load %out[%c0] : !ints
  %n = arith.index_cast %length : i32 to index
  %tile = sarek.shared(%n) : memref<?xi32, #shared>
  memref.store %length, %tile[%c0] : memref<?xi32, #shared>
})";
  expectError(kSource, {1, 1}, {upload(Ints{4})}, {SAREK_ERROR_COMPILE},
              {locate(kSource, "sarek.shared"), "error", "size"});
}

SAREK_TEST_F(LaunchErrorTest, LaunchError, UnknownKernel) {
  expectError(Kernel(kFill).named("fil"), {1, 8}, {makeOutput(), 1},
              {SAREK_ERROR_NOT_FOUND}, {"'fil'", "fill"});
}

SAREK_TEST(LaunchError, MalformedOrUnsupportedCode) {
  for (std::string line :
       {"%v = arith.addi %i1, %missing : i32", "%v = arith.addi %i1, %f1 : i32",
        "%v = sarek.thread_id w", "%v = memref.alloc() : memref<4xi32>",
        "%v = arith.constant 1 : i7",
        "%v = arith.constant dense<1> : tensor<4xi32>"})
    expectError("sarek.kernel @bad() {\n" + line + "\n}", {1, 1}, {},
                {SAREK_ERROR_COMPILE}, {"test0.mlir:2:", "error"});
}

} // namespace
} // namespace sarek::test
