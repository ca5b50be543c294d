// Tail calls, which need no declared depth.

#include "Support.h"

namespace sarek::test {
namespace {

SAREK_TEST_F(MapTest, TailCall, GenericGcd) {
  expectMap(
      R"(
    %negated = arith.subi %i0, %id : i32
    %a = sarek.call @gcd(%id, %x) : (i32, i32) -> i32
    %b = sarek.call @gcd<ui32>(%negated, %x) : (i32, i32) -> i32
    %scaled = arith.muli %a, %i1000 : i32
    %r = arith.addi %scaled, %b : i32)",
      [](int x, int id) -> int {
        return 1000 * std::gcd(id, x) + std::gcd(0U - id, unsigned(x));
      },
      R"(
!T = !sarek.var<T>
sarek.func @gcd<T: integer>(%a: !T, %b: !T) -> !T {
  %zero = sarek.literal 0 as !T
  %done = sarek.compare eq %b, %zero : !T
  %r = scf.if %done -> !T {
    scf.yield %a : !T
  } else {
    %rest = sarek.binary rem %a, %b : !T
    %v = sarek.call @gcd(%b, %rest) : (!T, !T) -> !T
    scf.yield %v : !T
  }
  sarek.return %r : !T
})");
}

SAREK_TEST_F(MapTest, TailCall, MutualCallsWithDifferentArguments) {
  expectMap(
      "%r = sarek.call @ping(%x, %id) : (i32, i32) -> i32",
      [](int x, int id) { return x % 2 ? -(id + x / 2) : id + x / 2; }, R"(
sarek.func @ping(%n: i32, %sum: i32) -> i32 {
  %done = arith.cmpi eq, %n, %i0 : i32
  scf.if %done {
    sarek.return %sum : i32
  }
  %m = arith.subi %n, %i1 : i32
  %real = arith.sitofp %sum : i32 to f64
  %r = sarek.call @pong(%real, %true, %m) : (f64, i1, i32) -> i32
  sarek.return %r : i32
}
sarek.func @pong(%real: f64, %counts: i1, %n: i32) -> i32 {
  %sum = arith.fptosi %real : f64 to i32
  %done = arith.cmpi eq, %n, %i0 : i32
  scf.if %done {
    %negated = arith.subi %i0, %sum : i32
    sarek.return %negated : i32
  }
  %m = arith.subi %n, %i1 : i32
  %one = arith.extui %counts : i1 to i32
  %more = arith.addi %sum, %one : i32
  %r = sarek.call @ping(%m, %more) : (i32, i32) -> i32
  sarek.return %r : i32
})");
}

SAREK_TEST_F(MapTest, TailCall, UnderMatchesSwitchesAndLoops) {
  expectMap(
      R"(
    %start = sarek.wrap down(%x) : !Step
    %r = sarek.call @walk(%start, %id) : (!Step, i32) -> i32)",
      [](int x, int sum) {
        for (; x % 4 != 0; x = x % 4 == 1 ? x / 2 : x - 1)
          sum += x % 4 == 1 ? 0 : x % 4 * 100;
        return sum;
      },
      R"(
!Step = !sarek.variant<Step, down: i32, stop>
sarek.func @walk(%step: !Step, %sum: i32) -> i32 {
  %r = sarek.match %step : !Step -> i32
  case down(%n) {
    %rest = arith.andi %n, %i3 : i32
    scf.for %i = %i2 to %i4 step %i1 : i32 {
      %hit = arith.cmpi eq, %i, %rest : i32
      scf.if %hit {
        %m = arith.subi %n, %i1 : i32
        %next = sarek.wrap down(%m) : !Step
        %bonus = arith.muli %i, %i100 : i32
        %more = arith.addi %sum, %bonus : i32
        %v = sarek.call @walk(%next, %more) : (!Step, i32) -> i32
        sarek.return %v : i32
      }
    }
    %key = arith.index_cast %rest : i32 to index
    %v = scf.index_switch %key -> i32
    case 1 {
      %half = arith.shrui %n, %i1 : i32
      %next = sarek.wrap down(%half) : !Step
      %w = sarek.call @walk(%next, %sum) : (!Step, i32) -> i32
      scf.yield %w : i32
    }
    default {
      %next = sarek.wrap stop : !Step
      %w = sarek.call @walk(%next, %sum) : (!Step, i32) -> i32
      scf.yield %w : i32
    }
    sarek.yield %v : i32
  }
  case stop {
    sarek.yield %sum : i32
  }
  sarek.return %r : i32
})");
}

SAREK_TEST(TailCall, DepthIsUnlimited) {
  constexpr const char *kSource = R"(
func.func @rotate(%n: i32, %a: i32, %b: i32, %c: i32) -> (i32, i32) {
  %done = arith.cmpi eq, %n, %i0 : i32
  %p, %q = scf.if %done -> (i32, i32) {
    scf.yield %a, %b : i32, i32
  } else {
    %m = arith.subi %n, %i1 : i32
    %p, %q = func.call @rotate(%m, %b, %c, %a) : (i32, i32, i32, i32) -> (i32, i32)
    scf.yield %p, %q : i32, i32
  }
  return %p, %q : i32, i32
}
sarek.kernel @deep(%out: memref<?x2xi32>) {
  %t = sarek.thread_id x
  %id = sarek.thread_id x : i32
  %n = arith.addi %id, %i300000 : i32
  %p, %q = func.call @rotate(%n, %i1, %i2, %i3) : (i32, i32, i32, i32) -> (i32, i32)
  memref.store %p, %out[%t, %c0] : memref<?x2xi32>
  memref.store %q, %out[%t, %c1] : memref<?x2xi32>
})";
  Array<int> out = output<int>(6);
  launch(kSource, {1, 3}, {out.as({3, 2})});
  expectEqual(out, {1, 2, 2, 3, 3, 1});
}

SAREK_TEST(TailCall, Mandelbrot) {
  constexpr const char *kSource = R"(
sarek.func @escape(%cx: f32, %cy: f32, %x: f32, %y: f32, %n: i32) -> i32 {
  %xx = arith.mulf %x, %x : f32
  %yy = arith.mulf %y, %y : f32
  %norm = arith.addf %xx, %yy : f32
  %escaped = arith.cmpf ogt, %norm, %f4 : f32
  %spent = arith.cmpi eq, %n, %i64 : i32
  %done = arith.ori %escaped, %spent : i1
  scf.if %done {
    sarek.return %n : i32
  }
  %real = arith.subf %xx, %yy : f32
  %nextX = arith.addf %real, %cx : f32
  %twice = arith.addf %x, %x : f32
  %nextY = math.fma %twice, %y, %cy : f32
  %m = arith.addi %n, %i1 : i32
  %r = sarek.call @escape(%cx, %cy, %nextX, %nextY, %m)
      : (f32, f32, f32, f32, i32) -> i32
  sarek.return %r : i32
}
sarek.kernel @mandelbrot(%out: memref<?x?xi32>) {
  %column = sarek.global_id x
  %row = sarek.global_id y
  %x = sarek.cast %column : index to f32
  %y = sarek.cast %row : index to f32
  %cx = math.fma %x, %f0.0625, %f-2 : f32
  %cy = math.fma %y, %f0.125, %f-1 : f32
  %n = sarek.call @escape(%cx, %cy, %f0, %f0, %i0) : (f32, f32, f32, f32, i32) -> i32
  memref.store %n, %out[%row, %column] : memref<?x?xi32>
})";
  Array<int> out = output<int>(40 * 18);
  launch(kSource, {{2, 6}, {20, 3}}, {out.as({18, 40})});
  expectEqual(out, tabulate(40 * 18, [](int i) {
                int row = i / 40, n = 0;
                float cx = i % 40 * 0.0625F - 2, cy = row * 0.125F - 1;
                for (float x = 0, y = 0; n < 64 && x * x + y * y <= 4; ++n)
                  y = std::fma(2 * std::exchange(x, x * x - y * y + cx), y, cy);
                return n;
              }));
}

SAREK_TEST(TailCall, TreeReductionWithASuperstep) {
  constexpr const char *kSource = R"(
!tile = memref<?xi32, #shared>
sarek.func @fold(%part: !tile, %n: index) {
  %more = arith.cmpi ugt, %n, %c1 : index
  scf.if %more {
    %kept = arith.ceildivui %n, %c2 : index
    sarek.superstep {
      %t = sarek.thread_id x
      %u = arith.addi %t, %kept : index
      %active = arith.cmpi ult, %u, %n : index
      scf.if %active {
        %a = memref.load %part[%t] : !tile
        %b = memref.load %part[%u] : !tile
        %sum = arith.addi %a, %b : i32
        memref.store %sum, %part[%t] : !tile
      }
    }
    sarek.call @fold(%part, %kept) : (!tile, index) -> ()
  }
}
sarek.kernel @reduce(%sums: !ints, %in: !ints) {
  %size = sarek.block_dim x
  %part = sarek.shared(%size) : !tile
  %t = sarek.thread_id x
  %g = sarek.global_id x
  %block = sarek.block_id x
  sarek.superstep {
    %v = memref.load %in[%g] : !ints
    memref.store %v, %part[%t] : !tile
  }
  sarek.call @fold(%part, %size) : (!tile, index) -> ()
  %total = memref.load %part[%c0] : !tile
  memref.store %total, %sums[%block] : !ints
})";
  for (int block : {100, 256}) {
    Ints in = randomInts(3 * block);
    Array<int> sums = output<int>(3);
    launch(kSource, {3, block}, {sums, upload(in)});
    expectEqual(sums, tabulate(3, [&](int b) {
                  return std::reduce(&in[b * block], &in[b * block] + block);
                }));
  }
}

SAREK_TEST(TailCall, BuffersTradePlacesBetweenMutualSupersteps) {
  constexpr const char *kSource = R"(
!tile = memref<33xi32, #shared>
sarek.func @test(%from: !tile, %to: !tile, %d: index) -> !tile {
  %done = arith.cmpi uge, %d, %c33 : index
  scf.if %done {
    sarek.return %from : !tile
  }
  %r = sarek.call @step(%d, %from, %to) : (index, !tile, !tile) -> !tile
  sarek.return %r : !tile
}
sarek.func @step(%d: index, %from: !tile, %to: !tile) -> !tile {
  sarek.superstep {
    %t = sarek.thread_id x
    %own = memref.load %from[%t] : !tile
    memref.store %own, %to[%t] : !tile
    %active = arith.cmpi uge, %t, %d : index
    scf.if %active {
      %u = arith.subi %t, %d : index
      %before = memref.load %from[%u] : !tile
      %sum = arith.addi %own, %before : i32
      memref.store %sum, %to[%t] : !tile
    }
  }
  %next = arith.addi %d, %d : index
  %r = sarek.call @test(%to, %from, %next) : (!tile, !tile, index) -> !tile
  sarek.return %r : !tile
}
sarek.kernel @scan(%data: !ints) block [33, 1, 1] {
  %a = sarek.shared : !tile
  %b = sarek.shared : !tile
  %t = sarek.thread_id x
  sarek.superstep {
    %v = memref.load %data[%t] : !ints
    memref.store %v, %a[%t] : !tile
  }
  %sums = sarek.call @test(%a, %b, %c1) : (!tile, !tile, index) -> !tile
  %r = memref.load %sums[%t] : !tile
  memref.store %r, %data[%t] : !ints
})";
  Ints values = randomInts(33);
  Array<int> data = upload(values);
  launch(kSource, {1}, {data});
  std::partial_sum(values.begin(), values.end(), values.begin());
  expectEqual(data, values);
}

SAREK_TEST(TailCall, VaryingDepthAroundABarrierIsRefused) {
  constexpr const char *kSource = R"(
sarek.func @spin(%n: i32) {
  sarek.barrier
  %more = arith.cmpi sgt, %n, %i0 : i32
  scf.if %more {
    %m = arith.subi %n, %i1 : i32
    sarek.call @spin(%m) : (i32) -> ()
  }
}
sarek.kernel @k() {
  %t = sarek.thread_id x : i32
  sarek.call @spin(%t) : (i32) -> ()
})";
  expectError(kSource, {1, 4}, {}, {SAREK_ERROR_COMPILE},
              {locate(kSource, "sarek.barrier"), "error", "barrier"});
}

// Each call fills a new pair from the last one: (a, b) becomes (b, a + b).
SAREK_TEST(TailCall, ThatPassesItsOwnArrayNeedsAFrame) {
  constexpr const char *kSource = R"(
!pair = memref<4x2xi32$SPACE>
sarek.func @make() -> memref<4x2xi32, #shared> {
  %new = sarek.shared : memref<4x2xi32, #shared>
  sarek.return %new : memref<4x2xi32, #shared>
}
sarek.func @step(%old: !pair, %n: i32) -> i32 $DEPTH {
  %t = sarek.thread_id x
  %done = arith.cmpi eq, %n, %i0 : i32
  scf.if %done {
    %r = memref.load %old[%t, %c0] : !pair
    sarek.return %r : i32
  }
  %new = $MAKE !pair
  %b = memref.load %old[%t, %c1] : !pair
  memref.store %b, %new[%t, %c0] : !pair
  %a = memref.load %old[%t, %c0] : !pair
  %sum = arith.addi %a, %b : i32
  memref.store %sum, %new[%t, %c1] : !pair
  %m = arith.subi %n, %i1 : i32
  %r = sarek.call @$NEXT(%new, %m) : (!pair, i32) -> i32
  sarek.return %r : i32
}
sarek.func @relay(%pair: !pair, %n: i32) -> i32 {
  %r = sarek.call @step(%pair, %n) : (!pair, i32) -> i32
  sarek.return %r : i32
}
sarek.kernel @fibonacci(%out: !ints) {
  %t = sarek.thread_id x
  %id = sarek.thread_id x : i32
  %n = arith.addi %id, %i5 : i32
  %first = $MAKE !pair
  memref.store %i0, %first[%t, %c0] : !pair
  memref.store %i1, %first[%t, %c1] : !pair
  %r = sarek.call @step(%first, %n) : (!pair, i32) -> i32
  memref.store %r, %out[%t] : !ints
})";
  for (auto [make, space, next] :
       {std::array{"sarek.local :", "", "step"},
        {"memref.alloca() :", "", "relay"},
        {"sarek.shared :", ", #shared", "step"},
        {"sarek.call @make() : () ->", ", #shared", "relay"}}) {
    std::string source =
        substitute(kSource, {{"MAKE", make}, {"SPACE", space}, {"NEXT", next}});
    Array<int> out = output<int>(4);
    expectError(substitute(source, {{"DEPTH", ""}}), {1, 4}, {out},
                {SAREK_ERROR_COMPILE},
                {"is not a tail call", "it passes this array on"});
    launch(substitute(source, {{"DEPTH", "max_depth 9"}}), {1, 4}, {out});
    expectEqual(out, {5, 8, 13, 21});
  }
}

} // namespace
} // namespace sarek::test
