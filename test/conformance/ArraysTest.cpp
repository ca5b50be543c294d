// Shared and local arrays.

#include "Support.h"

namespace sarek::test {
namespace {

// All threads keep the same numbers, but a block that ends within a vector of
// lanes gives each lane its own.
SAREK_TEST(Arrays, LoopBoundsFromALocalArray) {
  constexpr const char *kSource = R"(
sarek.kernel @sum(%out: !ints, %written: index, %read: index) {
  %bounds = sarek.local : memref<4xi32>
  scf.for %i = %c0 to %c4 step %c1 {
    memref.store %i2, %bounds[%i] : memref<4xi32>
  }
  memref.store %i9, %bounds[%written] : memref<4xi32>
  %begin = memref.load %bounds[%c0] : memref<4xi32>
  %end = memref.load %bounds[%read] : memref<4xi32>
  %id = sarek.global_id x : i32
  %sum = scf.for %i = %begin to %end step %i1 iter_args(%s = %id) -> i32 : i32 {
    %next = arith.addi %s, %i : i32
    scf.yield %next : i32
  }
  %g = sarek.global_id x
  memref.store %sum, %out[%g] : !ints
})";
  for (int threads : {3, 33, 64}) {
    Array<int> out = output<int>(2 * threads);
    launch(kSource, {2, threads}, {out, int64_t(3), int64_t(3)});
    expectEqual(out, tabulate(2 * threads, [](int id) { return id + 35; }));
  }
}

SAREK_TEST(Arrays, SharedArraysOfMixedWidthsDoNotOverlap) {
  constexpr const char *kSource = R"(
sarek.kernel @mixed(%out: !longs) block [33, 1, 1] {
  %bytes = sarek.shared : memref<33xi8, #shared>
  %longs = sarek.shared : memref<33xi64, #shared>
  %bits = sarek.shared : memref<33xi1, #shared>
  %shorts = sarek.shared : memref<3x11xi16, #shared>
  %t = sarek.thread_id x
  %g = sarek.global_id x
  %row = arith.divui %t, %c11 : index
  %column = arith.remui %t, %c11 : index
  sarek.superstep {
    %long = arith.index_cast %g : index to i64
    %byte = arith.trunci %long : i64 to i8
    %short = arith.trunci %long : i64 to i16
    %bit = arith.trunci %long : i64 to i1
    %high = arith.shli %long, %l32 : i64
    memref.store %byte, %bytes[%t] : memref<33xi8, #shared>
    memref.store %high, %longs[%t] : memref<33xi64, #shared>
    memref.store %bit, %bits[%t] : memref<33xi1, #shared>
    memref.store %short, %shorts[%row, %column] : memref<3x11xi16, #shared>
  }
  %u = arith.subi %c32, %t : index
  %otherRow = arith.subi %c2, %row : index
  %otherColumn = arith.subi %c10, %column : index
  %byte = memref.load %bytes[%u] : memref<33xi8, #shared>
  %high = memref.load %longs[%u] : memref<33xi64, #shared>
  %bit = memref.load %bits[%u] : memref<33xi1, #shared>
  %short = memref.load %shorts[%otherRow, %otherColumn] : memref<3x11xi16, #shared>
  %a = arith.extui %byte : i8 to i64
  %b = arith.extui %short : i16 to i64
  %ab = arith.muli %a, %b : i64
  %sum = arith.addi %ab, %high : i64
  %r = arith.select %bit, %sum, %ab : i64
  memref.store %r, %out[%g] : !longs
})";
  Array<int64_t> out = output<int64_t>(33 * 40);
  launch(kSource, {40}, {out});
  expectEqual(out, tabulate(33 * 40, [](int g) {
                int64_t peer = g - g % 33 + 32 - g % 33;
                return peer % 256 * peer + peer % 2 * (peer << 32);
              }));
}

/// Fills an array of `%n` elements, and sums a thread's share from its far end.
constexpr const char *kFillAndSum = R"(
!tile = memref<$SIZExi32, #shared>
sarek.kernel @fill(%out: !ints, %length: i32) {
  %t = sarek.thread_id x
  %g = sarek.global_id x
  %threads = sarek.block_dim x
  %block = sarek.block_id x : i32
  $ARRAY
  %n = memref.dim %tile, %c0 : !tile
  sarek.superstep {
    scf.for %i = %t to %n step %threads {
      %position = arith.index_cast %i : index to i32
      %v = arith.addi %position, %block : i32
      memref.store %v, %tile[%i] : !tile
    }
  }
  %last = arith.subi %n, %c1 : index
  %sum = scf.for %i = %t to %n step %threads iter_args(%s = %i0) -> i32 {
    %j = arith.subi %last, %i : index
    %v = memref.load %tile[%j] : !tile
    %u = arith.addi %s, %v : i32
    scf.yield %u : i32
  }
  memref.store %sum, %out[%g] : !ints
})";

struct SharedSizeTest : DeviceTest {
  void expectLength(const std::string &size, const std::string &array,
                    int block, int length) {
    Array<int> out = output<int>(3 * block);
    launch(substitute(kFillAndSum, {{"SIZE", size}, {"ARRAY", array}}),
           {3, block}, {out, ArraySize{length}});
    expectEqual(out, tabulate(3 * block, [&](int g) {
                  int sum = 0;
                  for (int i = g % block; i < length; i += block)
                    sum += length - 1 - i + g / block;
                  return sum;
                }));
  }
};

SAREK_TEST_F(SharedSizeTest, Arrays, SharedArrayOf48Kilobytes) {
  expectLength("12288", "%tile = sarek.shared : !tile", 100, 12288);
}

SAREK_TEST_F(SharedSizeTest, Arrays, SharedArrayUpToTheDevicesLimit) {
  const SarekDevice *device = getDevice();
  int64_t bytes = std::min<int64_t>(
      device ? sarekDeviceInfo(device)->shared_mem_per_block : 48 << 10,
      256 << 10);
  int length = static_cast<int>(bytes / 4);
  expectLength(std::to_string(length), "%tile = sarek.shared : !tile", 100,
               length);
}

SAREK_TEST_F(SharedSizeTest, Arrays, SharedArraySizedByTheBlock) {
  for (int block : {7, 128})
    expectLength("?", R"(
  %twice = arith.muli %threads, %c2 : index
  %size = arith.addi %twice, %c1 : index
  %tile = sarek.shared(%size) : !tile)",
                 block, 2 * block + 1);
}

SAREK_TEST_F(SharedSizeTest, Arrays, SharedArraySizedByAnArgument) {
  for (int length : {5, 3000, 1})
    expectLength("?", R"(
  %size = arith.index_cast %length : i32 to index
  %tile = sarek.shared(%size) : !tile)",
                 33, length);
}

SAREK_TEST(Arrays, SharedOpInALoopIsOneArray) {
  constexpr const char *kSource = R"(
sarek.kernel @again(%out: !ints, %trips: i32) {
  %t = sarek.thread_id x
  %g = sarek.global_id x
  %id = sarek.global_id x : i32
  scf.for %i = %i0 to %trips step %i1 : i32 {
    %tile = sarek.shared : memref<20xi32, #shared>
    %first = arith.cmpi eq, %i, %i0 : i32
    %old = scf.if %first -> i32 {
      scf.yield %i0 : i32
    } else {
      %v = memref.load %tile[%t] : memref<20xi32, #shared>
      scf.yield %v : i32
    }
    %new = arith.addi %old, %id : i32
    memref.store %new, %tile[%t] : memref<20xi32, #shared>
    memref.store %new, %out[%g] : !ints
  } {sarek.unroll = 2}
})";
  Array<int> out = output<int>(60);
  launch(kSource, {3, 20}, {out, 5});
  expectEqual(out, tabulate(60, [](int i) { return 5 * i; }));
}

SAREK_TEST(Arrays, EachCallHasASharedArrayOfItsOwn) {
  constexpr const char *kSource = R"(
sarek.func @mirror(%v: i32) -> i32 {
  %tile = sarek.shared : memref<100xi32, #shared>
  %t = sarek.thread_id x
  sarek.superstep {
    memref.store %v, %tile[%t] : memref<100xi32, #shared>
  }
  %u = arith.subi %c99, %t : index
  %w = memref.load %tile[%u] : memref<100xi32, #shared>
  sarek.return %w : i32
}
sarek.kernel @twice(%out: !ints) block [100, 1, 1] {
  %g = sarek.global_id x
  %id = sarek.global_id x : i32
  %a = sarek.call @mirror(%id) : (i32) -> i32
  %b = arith.muli %a, %i3 : i32
  %c = sarek.call @mirror(%b) : (i32) -> i32
  memref.store %c, %out[%g] : !ints
})";
  Array<int> out = output<int>(200);
  launch(kSource, {2}, {out});
  expectEqual(out, tabulate(200, [](int i) { return 3 * i; }));
}

SAREK_TEST_F(MapTest, Arrays, LocalArrayAtVaryingIndices) {
  expectMap(R"(
    %counts = sarek.local : memref<3x4xi32>
    scf.for %i = %c0 to %c3 step %c1 {
      scf.for %j = %c0 to %c4 step %c1 {
        memref.store %id, %counts[%i, %j] : memref<3x4xi32>
      }
    }
    %n = arith.index_cast %x : i32 to index
    scf.for %k = %c0 to %n step %c7 {
      %key = arith.addi %k, %g : index
      %i = arith.remui %key, %c3 : index
      %j = arith.remui %key, %c4 : index
      %old = memref.load %counts[%i, %j] : memref<3x4xi32>
      %new = arith.addi %old, %x : i32
      memref.store %new, %counts[%i, %j] : memref<3x4xi32>
    }
    %row = arith.remui %n, %c3 : index
    %r = memref.load %counts[%row, %c2] : memref<3x4xi32>)",
            [](int x, int id) {
              int sum = id;
              for (int k = 0; k < x; k += 7)
                sum += (k + id) % 3 == x % 3 && (k + id) % 4 == 2 ? x : 0;
              return sum;
            });
}

SAREK_TEST_F(MapTest, Arrays, UniformStoreToALocalArrayUnderABranch) {
  expectMap(R"(
    %cell = sarek.local : memref<i32>
    %pair = memref.alloca() : memref<2xi8>
    %one = arith.constant 1 : i8
    %two = arith.constant 2 : i8
    memref.store %i10, %cell[] : memref<i32>
    memref.store %one, %pair[%c0] : memref<2xi8>
    memref.store %one, %pair[%c1] : memref<2xi8>
    %odd = arith.trunci %x : i32 to i1
    %slot = arith.index_castui %odd : i1 to index
    memref.store %two, %pair[%slot] : memref<2xi8>
    %small = arith.cmpi slt, %x, %i30 : i32
    scf.if %small {
      memref.store %five, %cell[] : memref<i32>
    }
    %a = memref.load %cell[] : memref<i32>
    %byte = memref.load %pair[%c1] : memref<2xi8>
    %b = arith.extsi %byte : i8 to i32
    %ab = arith.muli %a, %i10 : i32
    %r = arith.addi %ab, %b : i32)",
            [](int x, int) { return (x < 30 ? 50 : 100) + 1 + x % 2; });
}

SAREK_TEST_F(MapTest, Arrays, LocalArrayInALoop) {
  expectMap(R"(
    %n = arith.remui %x, %i6 : i32
    %r = scf.for %i = %i0 to %n step %i1 iter_args(%s = %id) -> i32 : i32 {
      %pair = sarek.local : memref<2xi32>
      memref.store %s, %pair[%c0] : memref<2xi32>
      memref.store %x, %pair[%c1] : memref<2xi32>
      %odd = arith.trunci %s : i32 to i1
      %slot = arith.index_castui %odd : i1 to index
      %v = memref.load %pair[%slot] : memref<2xi32>
      %t = arith.addi %v, %i : i32
      scf.yield %t : i32
    })",
            [](int x, int s) {
              for (int i = 0; i < x % 6; ++i)
                s = (s % 2 ? x : s) + i;
              return s;
            });
}

constexpr const char *kLocalAcrossBarrier = R"(
!own = memref<$SIZExi64>
sarek.kernel @keep(%out: !longs, %picks: !ints) {
  %own = sarek.local : !own
  %x = sarek.global_id x
  %y = sarek.thread_id y
  %rows = sarek.block_dim y
  %start = arith.muli %x, %rows : index
  %g = arith.addi %start, %y : index
  %pick = memref.load %picks[%g] : !ints
  %picked = arith.index_cast %pick : i32 to index
  scf.for %i = %c0 to %c$SIZE step %c$STEP {
    %product = arith.muli %i, %g : index
    %v = arith.index_cast %product : index to i64
    memref.store %v, %own[%i] : !own
  }
  sarek.barrier
  %at = arith.muli %picked, %c$STEP : index
  %r = memref.load %own[%at] : !own
  memref.store %r, %out[%g] : !longs
})";

struct LocalTest : DeviceTest {
  void expectKept(int size, int step, Dim block) {
    int count = 2 * block.count();
    Ints picks = randomInts(count, 0, (size - 1) / step);
    Array<int64_t> out = output<int64_t>(count);
    launch(substitute(kLocalAcrossBarrier, {{"SIZE", std::to_string(size)},
                                            {"STEP", std::to_string(step)}}),
           {2, block}, {out, upload(picks)});
    expectEqual(
        out, tabulate(count, [&](int64_t g) { return picks[g] * step * g; }));
  }
};

SAREK_TEST_F(LocalTest, Arrays, LocalArrayLivesAcrossABarrier) {
  expectKept(5, 1, 33);
  expectKept(5, 1, {5, 3});
}

// Together the block's arrays are larger than the stack of a worker thread.
SAREK_TEST_F(LocalTest, Arrays, LargeLocalArray) { expectKept(4096, 455, 512); }

} // namespace
} // namespace sarek::test
