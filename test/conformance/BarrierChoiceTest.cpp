// Branches and loops around barriers, with next to nothing between them.

#include "Support.h"

namespace sarek::test {
namespace {

/// `%x0` to `%x7` are a thread's inputs, and `%p0` to `%p7` say which are over
/// 1. `%chosen` holds in every other block.
constexpr const char *kChoices = R"(
!tile = memref<64xi32, #shared>
sarek.kernel @choices(%out: !ints, %in: memref<?x8xi32>, %rounds: i32) {
  %tile = sarek.shared : !tile
  %t = sarek.thread_id x
  %other = arith.xori %t, %c1 : index
  %g = sarek.global_id x
  %block = sarek.block_id x : i32
  %chosen = arith.trunci %block : i32 to i1
  $INPUTS
  memref.store %i0, %out[%g] : !ints
  memref.store %i0, %tile[%t] : !tile
  sarek.barrier
  $BODY
})";

/// Writes the neighbour's cell where `%p0` holds, and adds up the own one where
/// `%p1` does.
constexpr const char *kPassOn = R"(
  scf.if %p0 {
    memref.store %i100, %tile[%other] : !tile
  } else {
    sarek.atomic add %out[%g], %i7 : !ints
  }
  sarek.barrier
  scf.if %p1 {
    %got = memref.load %tile[%t] : !tile
    sarek.atomic add %out[%g], %got : !ints
  }
  sarek.barrier)";

/// One copy of `text` for each input, with its number for `$K`.
std::string forEachInput(const std::string &text) {
  std::string copies;
  for (int k = 0; k < 8; ++k)
    copies += substitute(text, {{"K", std::to_string(k)}});
  return copies;
}

struct ChoiceTest : DeviceTest {
  static constexpr int kBlock = 64, kRounds = 3;

  struct Thread {
    const int *x, *neighbour;
    int block;
    bool chosen = block % 2 != 0;

    int passOn() const {
      return (x[0] > 1 ? 0 : 7) + (x[1] > 1 && neighbour[0] > 1 ? 100 : 0);
    }
  };

  void expectSums(const std::string &body, int (*reference)(Thread)) {
    constexpr int kCount = 4 * kBlock;
    std::string inputs = forEachInput(R"(
  %x$K = memref.load %in[%g, %c$K] : memref<?x8xi32>
  %p$K = arith.cmpi sgt, %x$K, %i1 : i32)");
    Ints in = randomInts(8 * kCount, 0, 3);
    Array<int> out = output<int>(kCount);
    launch(substitute(kChoices,
                      {{"INPUTS", inputs}, {"BODY", body}, {"PASS", kPassOn}}),
           {4, kBlock}, {out, upload(in).as({kCount, 8}), kRounds});
    expectEqual(out, tabulate(kCount, [&](size_t g) {
                  return reference(
                      {&in[8 * g], &in[8 * (g ^ 1)], int(g / kBlock)});
                }));
  }
};

SAREK_TEST_F(ChoiceTest, BarrierChoice, ArmStartsWithABranchOfThreads) {
  expectSums(R"(
  %late = arith.cmpi sgt, %block, %i1 : i32
  scf.if %chosen {
    $PASS
    scf.if %late { $PASS $PASS }
  })",
             [](Thread t) { return t.chosen ? t.block * t.passOn() : 0; });
}

SAREK_TEST_F(ChoiceTest, BarrierChoice, LoopStartsWithABranchOfThreads) {
  expectSums(R"(
  %last = scf.while (%left = %rounds) : (i32) -> i32 {
    %more = arith.cmpi sgt, %left, %i0 : i32
    scf.condition(%more) %left : i32
  } do {
  ^body(%left: i32):
    $PASS
    $PASS
    %less = arith.subi %left, %i1 : i32
    scf.yield %less : i32
  })",
             [](Thread t) { return kRounds * 2 * t.passOn(); });
}

SAREK_TEST_F(ChoiceTest, BarrierChoice, OnlyTheOtherArmHasBarriers) {
  expectSums(R"(
  scf.if %chosen {
    scf.if %p2 {
      %old = memref.load %out[%g] : !ints
      %new = arith.addi %old, %x3 : i32
      memref.store %new, %out[%g] : !ints
    }
  } else {
    sarek.barrier
  })",
             [](Thread t) { return t.chosen && t.x[2] > 1 ? t.x[3] : 0; });
}

SAREK_TEST_F(ChoiceTest, BarrierChoice, BothArmsStartAndEndAlike) {
  expectSums(R"(
  scf.if %chosen {
    $PASS
  } else {
    $PASS
    $PASS
  })",
             [](Thread t) { return (t.chosen ? 1 : 2) * t.passOn(); });
}

SAREK_TEST_F(ChoiceTest, BarrierChoice, EightConditionsLiveAcross) {
  expectSums("$PASS" + forEachInput(R"(
  scf.if %p$K {
    sarek.atomic add %out[%g], %i1$K : !ints
  })"),
             [](Thread t) {
               int sum = t.passOn();
               for (int k = 0; k < 8; ++k)
                 sum += t.x[k] > 1 ? 10 + k : 0;
               return sum;
             });
}

// A driver tests these bounds once, before the outer loop.
SAREK_TEST_F(ChoiceTest, BarrierChoice, EightLoopBoundsLiveAcross) {
  expectSums("scf.for %round = %i0 to %rounds step %i1 : i32 {" +
                 forEachInput(R"(
    scf.for %i = %i0 to %x$K step %i1 : i32 {
      sarek.atomic add %out[%g], %i1 : !ints
    }
    sarek.barrier
    memref.store %round, %tile[%other] : !tile
    sarek.barrier
    %seen$K = memref.load %tile[%t] : !tile
    sarek.atomic add %out[%g], %seen$K : !ints)") +
                 "}",
             [](Thread t) {
               return kRounds * std::accumulate(t.x, t.x + 8, 0) +
                      8 * (kRounds * (kRounds - 1) / 2);
             });
}

// There are 2^24 paths through these barriers.
SAREK_TEST_F(ChoiceTest, BarrierChoice, ManyInARow) {
  expectSums(forEachInput(R"(
  %above$K = arith.cmpi sgt, %rounds, %i$K : i32
  scf.if %above$K { $PASS }
  scf.if %chosen { $PASS }
  scf.for %i = %i$K to %block step %i2 : i32 { $PASS })"),
             [](Thread t) {
               int passes = kRounds + 8 * t.chosen;
               for (int k = 0; k < t.block; ++k)
                 passes += (t.block - k + 1) / 2;
               return passes * t.passOn();
             });
}

} // namespace
} // namespace sarek::test
