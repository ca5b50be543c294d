// Intrinsics that a module declares.

#include "Support.h"

namespace sarek::test {
namespace {

SAREK_TEST_F(MapTest, Intrinsic, NativeAndPortableBodiesAgree) {
  expectMap(
      R"(
    %odd = arith.trunci %x : i32 to i1
    %r = scf.if %odd -> i32 {
      %long = arith.extsi %id : i32 to i64
      %low, %real = sarek.call @mix(%x, %long, %f0.5) : (i32, i64, f32) -> (i32, f32)
      %whole = arith.fptosi %real : f32 to i32
      %sum = arith.addi %low, %whole : i32
      scf.yield %sum : i32
    } else {
      scf.yield %i0 : i32
    })",
      [](int x, int id) { return x % 2 ? id + x / 2 : 0; }, R"(
sarek.func @mix(%a: i32, %b: i64, %c: f32) -> (i32, f32) intrinsic uniform
    native {cuda = "{ .reg .f32 t; cvt.rn.f32.s32 t, $2; mul.rn.f32 $1, t, $4; cvt.u32.u64 $0, $3; }",
            opencl = "float t = (int)$2; $1 = t * $4; $0 = $3;"} {
  %low = arith.trunci %b : i64 to i32
  %real = arith.sitofp %a : i32 to f32
  %product = arith.mulf %real, %c : f32
  sarek.return %low, %product : i32, f32
})");
}

SAREK_TEST_F(MapTest, Intrinsic, OnlyItsOwnBackEndUsesANativeBody) {
  const std::string &device = getTarget().device;
  int step = device == "cuda" ? 2 : device == "opencl" ? 3 : 1;
  expectMap(
      "%r = sarek.call @which(%x) : (i32) -> i32",
      [=](int x, int) { return x + step; }, R"(
sarek.func @which(%x: i32) -> i32 intrinsic uniform
    native {cuda = "add.s32 $0, $1, 2;", opencl = "$0 = $1 + 3;"} {
  %y = arith.addi %x, %i1 : i32
  sarek.return %y : i32
})");
}

constexpr const char *kClasses = R"(
sarek.func @first() -> i32 intrinsic uniform {
  %id = sarek.global_id x : i32
  %t = sarek.thread_id x : i32
  %base = arith.subi %id, %t : i32
  sarek.return %base : i32
}
sarek.func @noise() -> i32 intrinsic divergent {
  sarek.return %i1 : i32
}
sarek.func @wait() intrinsic synchronizing
    native {cuda = "bar.sync 0;", opencl = "barrier(CLK_GLOBAL_MEM_FENCE);"} {
  sarek.barrier
}
sarek.kernel @k(%data: !ints) block [33, 1, 1] {
  %t = sarek.thread_id x
  %v = sarek.call @$SOURCE() : () -> i32
  %go = arith.cmpi sge, %v, %i0 : i32
  scf.if %go {
    %u = arith.subi %c32, %t : index
    %w = memref.load %data[%u] : !ints
    $WAIT
    memref.store %w, %data[%t] : !ints
  }
})";

constexpr const char *kWaitCall = "sarek.call @wait() : () -> ()";

SAREK_TEST(Intrinsic, UniformResultMayGuardSynchronization) {
  for (const char *wait : {"sarek.barrier", kWaitCall}) {
    Ints values = randomInts(33);
    Array<int> data = upload(values);
    launch(substitute(kClasses, {{"SOURCE", "first"}, {"WAIT", wait}}), {1},
           {data});
    std::ranges::reverse(values);
    expectEqual(data, values);
  }
}

SAREK_TEST(Intrinsic, DivergentResultMayNotGuardSynchronization) {
  for (const char *wait : {"sarek.barrier", kWaitCall})
    expectError(substitute(kClasses, {{"SOURCE", "noise"}, {"WAIT", wait}}),
                {1}, {upload(Ints(33))}, {SAREK_ERROR_COMPILE},
                {"error", "every thread", "note", "noise"});
}

} // namespace
} // namespace sarek::test
