// sarek.loop, and break, continue and return at any depth.

#include "Support.h"

namespace sarek::test {
namespace {

SAREK_TEST_F(MapTest, Exits, BreakGivesEachThreadItsOwnCounter) {
  expectMap(R"(
    %r = sarek.loop (%i = %i0) : (i32) -> i32 {
      %square = arith.muli %i, %i : i32
      %done = arith.cmpi sge, %square, %x : i32
      scf.if %done {
        sarek.break %i : i32
      }
      %next = arith.addi %i, %i1 : i32
      sarek.continue %next : i32
    })",
            [](int x, int) { return int(std::ceil(std::sqrt(x))); });
}

SAREK_TEST_F(MapTest, Exits, ContinueSkipsTheRestOfATrip) {
  expectMap(R"(
    memref.store %i0, %out[%g] : !ints
    %skipped = sarek.loop (%i = %i1, %n = %i0) : (i32, i32) -> i32 {
      %done = arith.cmpi sgt, %i, %i12 : i32
      scf.if %done {
        sarek.break %n : i32
      }
      %next = arith.addi %i, %i1 : i32
      %rest = arith.remui %x, %i : i32
      %skip = arith.cmpi ne, %rest, %i0 : i32
      scf.if %skip {
        %m = arith.addi %n, %i1000 : i32
        sarek.continue %next, %m : i32, i32
      }
      %old = memref.load %out[%g] : !ints
      %new = arith.addi %old, %i : i32
      memref.store %new, %out[%g] : !ints
      sarek.continue %next, %n : i32, i32
    }
    %sum = memref.load %out[%g] : !ints
    %r = arith.addi %sum, %skipped : i32)",
            [](int x, int) {
              int sum = 0;
              for (int i = 1; i <= 12; ++i)
                sum += x % i == 0 ? i : 1000;
              return sum;
            });
}

SAREK_TEST_F(MapTest, Exits, ContinuesThatStepDifferently) {
  expectMap(R"(
    %r = sarek.loop (%i = %i0) : (i32) -> i32 {
      %done = arith.cmpi sge, %i, %i7 : i32
      scf.if %done {
        sarek.break %i : i32
      }
      %shifted = arith.shrui %x, %i : i32
      %bit = arith.trunci %shifted : i32 to i1
      scf.if %bit {
        %far = arith.addi %i, %i3 : i32
        sarek.continue %far : i32
      } else {
        %near = arith.addi %i, %i1 : i32
        sarek.continue %near : i32
      }
    })",
            [](int x, int) {
              int i = 0;
              while (i < 7)
                i += x >> i & 1 ? 3 : 1;
              return i;
            });
}

SAREK_TEST_F(MapTest, Exits, CarriedValuesAreAssignedAtOnce) {
  expectMap(R"(
    %r = sarek.loop (%n = %x, %a = %id, %b = %five, %c = %i-1)
        : (i32, i32, i32, i32) -> i32 {
      %done = arith.cmpi eq, %n, %i0 : i32
      scf.if %done {
        sarek.break %a : i32
      }
      %m = arith.subi %n, %i1 : i32
      sarek.continue %m, %b, %c, %a : i32, i32, i32, i32
    })",
            [](int x, int id) { return std::array{id, 5, -1}[x % 3]; });
}

SAREK_TEST_F(MapTest, Exits, AllExitsInNestedLoops) {
  expectMap(R"(
    %r = sarek.loop (%i = %i0, %s = %i0) : (i32, i32) -> i32 {
      %next = arith.addi %i, %i1 : i32
      %t = sarek.loop (%j = %i0, %u = %s) : (i32, i32) -> i32 {
        %k = arith.addi %j, %i1 : i32
        %key = arith.addi %u, %x : i32
        %rest = arith.remui %key, %i13 : i32
        %low = arith.cmpi ult, %rest, %i4 : i32
        scf.if %low {
          %late = arith.cmpi sgt, %j, %i2 : i32
          scf.if %late {
            %zero = arith.cmpi eq, %rest, %i0 : i32
            scf.if %zero {
              %negated = arith.subi %i0, %u : i32
              memref.store %negated, %out[%g] : !ints
              sarek.return
            }
            sarek.break %u : i32
          }
          sarek.continue %k, %u : i32, i32
        }
        %full = arith.cmpi sge, %j, %five : i32
        scf.if %full {
          sarek.break %key : i32
        }
        %v = arith.addi %u, %next : i32
        sarek.continue %k, %v : i32, i32
      }
      %done = arith.cmpi eq, %i, %i3 : i32
      scf.if %done {
        sarek.break %t : i32
      }
      %w = arith.addi %t, %i2 : i32
      sarek.continue %next, %w : i32, i32
    })",
            [](int x, int) {
              for (int i = 0, s = 0;; ++i, s += 2) {
                for (int j = 0;; ++j) {
                  int rest = (s + x) % 13;
                  if (rest == 0 && j > 2)
                    return -s;
                  if (rest < 4 && j > 2)
                    break;
                  if (rest < 4)
                    continue;
                  s += j >= 5 ? x : i + 1;
                  if (j >= 5)
                    break;
                }
                if (i == 3)
                  return s;
              }
            });
}

SAREK_TEST_F(MapTest, Exits, ReturnFromScfLoops) {
  expectMap(R"(
    %r = scf.for %i = %i2 to %five step %i1 iter_args(%s = %i0) -> i32 : i32 {
      %end = scf.while (%j = %i) : (i32) -> i32 {
        %hit = arith.cmpi eq, %j, %x : i32
        scf.if %hit {
          memref.store %s, %out[%g] : !ints
          sarek.return
        }
        %more = arith.cmpi slt, %j, %i40 : i32
        scf.condition(%more) %j : i32
      } do {
      ^body(%j: i32):
        %k = arith.addi %j, %i : i32
        %other = arith.addi %k, %i50 : i32
        %hit = arith.cmpi eq, %other, %x : i32
        scf.if %hit {
          sarek.return
        }
        scf.yield %k : i32
      }
      %t = arith.addi %s, %end : i32
      scf.yield %t : i32
    })",
            [](int x, int) {
              int sum = 0;
              for (int i = 2; i < 5; ++i) {
                int j = i;
                for (; j != x && j < 40; j += i)
                  if (j + i + 50 == x)
                    return kUnwritten;
                if (j == x)
                  return sum;
                sum += j;
              }
              return sum;
            });
}

SAREK_TEST_F(MapTest, Exits, FromBranchesWithResults) {
  expectMap(R"(
    %r = sarek.loop (%v = %x) : (i32) -> i32 {
      %rest = arith.remui %v, %i5 : i32
      %key = arith.index_cast %rest : i32 to index
      %nothing = sarek.undef : i32
      %w = scf.index_switch %key -> i32
      case 0 {
        sarek.break %v : i32
        scf.yield %nothing : i32
      }
      case 1 {
        %up = arith.addi %v, %i102 : i32
        sarek.continue %up : i32
        scf.yield %nothing : i32
      }
      case 2 {
        %big = arith.cmpi sgt, %v, %i50 : i32
        %u = scf.if %big -> i32 {
          sarek.return
          scf.yield %nothing : i32
        } else {
          scf.yield %i1001 : i32
        }
        scf.yield %u : i32
      }
      default {
        scf.yield %v : i32
      }
      %next = arith.addi %w, %i1 : i32
      sarek.continue %next : i32
    })",
            [](int v, int) {
              while (v % 5 != 0) {
                if (v % 5 == 2 && v > 50)
                  return kUnwritten;
                v = v % 5 == 1 ? v + 102 : v % 5 == 2 ? 1002 : v + 1;
              }
              return v;
            });
}

SAREK_TEST_F(MapTest, Exits, LoopThatCarriesNothing) {
  expectMap(R"(
    memref.store %x, %out[%g] : !ints
    sarek.loop {
      %old = memref.load %out[%g] : !ints
      %done = arith.cmpi slt, %old, %i0 : i32
      scf.if %done {
        sarek.break
        memref.store %i999, %out[%g] : !ints
      }
      %new = arith.subi %old, %i7 : i32
      memref.store %new, %out[%g] : !ints
    }
    %r = memref.load %out[%g] : !ints)",
            [](int x, int) { return x % 7 - 7; });
}

SAREK_TEST(Exits, ReturnAsAGuard) {
  constexpr const char *kSource = R"(
sarek.kernel @guarded(%out: !ints, %n: index) {
  %g = sarek.global_id x
  %outside = arith.cmpi uge, %g, %n : index
  scf.if %outside {
    sarek.return
  }
  memref.store %i1, %out[%g] : !ints
  sarek.loop {
    %old = memref.load %out[%g] : !ints
    %id = sarek.global_id x : i32
    %done = arith.cmpi sgt, %old, %id : i32
    scf.if %done {
      sarek.return
    }
    %new = arith.addi %old, %old : i32
    memref.store %new, %out[%g] : !ints
  }
  memref.store %i-1, %out[%g] : !ints
})";
  for (int block : {7, 64}) {
    Array<int> out = output<int>(150);
    launch(kSource, {200 / block, block}, {out, int64_t(150)});
    expectEqual(out, tabulate(150, [](unsigned i) {
                  return int(std::bit_ceil(i + 1));
                }));
  }
}

} // namespace
} // namespace sarek::test
