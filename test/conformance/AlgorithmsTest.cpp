// The usual shapes of kernels that cooperate through shared memory.

#include "Support.h"

namespace sarek::test {
namespace {

SAREK_TEST(Algorithms, TreeReduction) {
  constexpr const char *kSource = R"(
!tile = memref<256xf32, #shared>
sarek.kernel @reduce(%sums: !floats, %in: !floats) {
  %part = sarek.shared : !tile
  %t = sarek.thread_id x
  %g = sarek.global_id x
  %n = memref.dim %in, %c0 : !floats
  sarek.superstep {
    %inside = arith.cmpi ult, %g, %n : index
    %v = scf.if %inside -> f32 {
      %w = memref.load %in[%g] : !floats
      scf.yield %w : f32
    } else {
      scf.yield %f0 : f32
    }
    memref.store %v, %part[%t] : !tile
  }
  %size = sarek.block_dim x
  sarek.loop (%width = %size) : (index) -> () {
    %half = arith.shrui %width, %c1 : index
    %done = arith.cmpi eq, %half, %c0 : index
    scf.if %done {
      sarek.break
    }
    %active = arith.cmpi ult, %t, %half : index
    scf.if %active {
      %u = arith.addi %t, %half : index
      %a = memref.load %part[%t] : !tile
      %b = memref.load %part[%u] : !tile
      %sum = arith.addf %a, %b : f32
      memref.store %sum, %part[%t] : !tile
    }
    sarek.barrier
    sarek.continue %half : index
  }
  %first = arith.cmpi eq, %t, %c0 : index
  scf.if %first {
    %block = sarek.block_id x
    %total = memref.load %part[%c0] : !tile
    memref.store %total, %sums[%block] : !floats
  }
})";
  for (int block : {4, 256}) {
    Floats in = randomFloats(3 * block - 3);
    Array<float> sums = output<float>(3);
    launch(kSource, {3, block}, {sums, upload(in)});
    in.resize(3 * block);
    expectEqual(sums, tabulate(3, [&](int b) {
                  float *part = &in[b * block];
                  for (int half = block / 2; half > 0; half /= 2)
                    for (int t = 0; t < half; ++t)
                      part[t] += part[t + half];
                  return part[0];
                }));
  }
}

SAREK_TEST(Algorithms, Scan) {
  constexpr const char *kSource = R"(
!tile = memref<128xi32, #shared>
sarek.kernel @scan(%data: !ints) {
  %part = sarek.shared : !tile
  %t = sarek.thread_id x
  %g = sarek.global_id x
  %size = sarek.block_dim x
  sarek.superstep {
    %v = memref.load %data[%g] : !ints
    memref.store %v, %part[%t] : !tile
  }
  %end = scf.while (%d = %c1) : (index) -> index {
    %more = arith.cmpi ult, %d, %size : index
    scf.condition(%more) %d : index
  } do {
  ^body(%d: index):
    %before = sarek.superstep -> i32 {
      %active = arith.cmpi uge, %t, %d : index
      %v = scf.if %active -> i32 {
        %u = arith.subi %t, %d : index
        %w = memref.load %part[%u] : !tile
        scf.yield %w : i32
      } else {
        scf.yield %i0 : i32
      }
      sarek.yield %v : i32
    }
    sarek.superstep {
      %own = memref.load %part[%t] : !tile
      %sum = arith.addi %own, %before : i32
      memref.store %sum, %part[%t] : !tile
    }
    %next = arith.shli %d, %c1 : index
    scf.yield %next : index
  }
  %r = memref.load %part[%t] : !tile
  memref.store %r, %data[%g] : !ints
})";
  for (int block : {100, 128}) {
    Ints values = randomInts(3 * block);
    Array<int> data = upload(values);
    launch(kSource, {3, block}, {data});
    for (auto at = values.begin(); at != values.end(); at += block)
      std::partial_sum(at, at + block, at);
    expectEqual(data, values);
  }
}

SAREK_TEST(Algorithms, BitonicSort) {
  constexpr const char *kSource = R"(
!tile = memref<128xi32, #shared>
sarek.kernel @sort(%data: !ints, %levels: index) {
  %keys = sarek.shared : !tile
  %t = sarek.thread_id x
  %g = sarek.global_id x
  sarek.superstep {
    %v = memref.load %data[%g] : !ints
    memref.store %v, %keys[%t] : !tile
  }
  scf.for %level = %c0 to %levels step %c1 {
    %run = arith.shli %c2, %level : index
    %passes = arith.addi %level, %c1 : index
    scf.for %pass = %c0 to %passes step %c1 {
      %shift = arith.subi %level, %pass : index
      %distance = arith.shli %c1, %shift : index
      %peer = arith.xori %t, %distance : index
      %leads = arith.cmpi ugt, %peer, %t : index
      scf.if %leads {
        %a = memref.load %keys[%t] : !tile
        %b = memref.load %keys[%peer] : !tile
        %side = arith.andi %t, %run : index
        %rising = arith.cmpi eq, %side, %c0 : index
        %greater = arith.cmpi sgt, %a, %b : i32
        %swap = arith.cmpi eq, %rising, %greater : i1
        scf.if %swap {
          memref.store %b, %keys[%t] : !tile
          memref.store %a, %keys[%peer] : !tile
        }
      }
      sarek.barrier
    }
  }
  %r = memref.load %keys[%t] : !tile
  memref.store %r, %data[%g] : !ints
})";
  for (int64_t levels : {2, 7}) {
    int block = 1 << levels;
    Ints values = randomInts(2 * block);
    Array<int> data = upload(values);
    launch(kSource, {2, block}, {data, levels});
    for (auto at = values.begin(); at != values.end(); at += block)
      std::sort(at, at + block);
    expectEqual(data, values);
  }
}

SAREK_TEST(Algorithms, Histogram) {
  constexpr const char *kSource = R"(
!bins = memref<256xi32, #shared>
sarek.kernel @histogram(%bins: !ints, %in: memref<?xi8>) {
  %own = sarek.shared : !bins
  %t = sarek.thread_id x
  %g = sarek.global_id x
  %size = sarek.block_dim x
  %blocks = sarek.grid_dim x
  %all = arith.muli %size, %blocks : index
  %n = memref.dim %in, %c0 : memref<?xi8>
  sarek.superstep {
    scf.for %i = %t to %c256 step %size {
      memref.store %i0, %own[%i] : !bins
    }
  }
  sarek.superstep {
    scf.for %i = %g to %n step %all {
      %byte = memref.load %in[%i] : memref<?xi8>
      %bin = arith.index_castui %byte : i8 to index
      %old = sarek.atomic add %own[%bin], %i1 : !bins
    }
  }
  scf.for %i = %t to %c256 step %size {
    %count = memref.load %own[%i] : !bins
    %old = sarek.atomic add %bins[%i], %count : !ints
  }
})";
  auto in = convert<int8_t>(randomInts(5003, -20, 9));
  Ints expected(256);
  for (uint8_t byte : in)
    ++expected[byte];
  Array<int> bins = upload(Ints(256));
  launch(kSource, {7, 100}, {bins, upload(in)});
  expectEqual(bins, expected);
}

/// Defines `@at`, which gives zero outside the matrix.
constexpr const char *kPaddedLoad = R"(
!matrix = memref<?x?xf32>
func.func @inside(%m: !matrix, %row: index, %column: index) -> i1 {
  %rows = memref.dim %m, %c0 : !matrix
  %columns = memref.dim %m, %c1 : !matrix
  %inRows = arith.cmpi ult, %row, %rows : index
  %inColumns = arith.cmpi ult, %column, %columns : index
  %inside = arith.andi %inRows, %inColumns : i1
  return %inside : i1
}
func.func @at(%m: !matrix, %row: index, %column: index) -> f32 {
  %inside = call @inside(%m, %row, %column) : (!matrix, index, index) -> i1
  %v = scf.if %inside -> f32 {
    %w = memref.load %m[%row, %column] : !matrix
    scf.yield %w : f32
  } else {
    scf.yield %f0 : f32
  }
  return %v : f32
}
func.func @put(%v: f32, %m: !matrix, %row: index, %column: index) {
  %inside = call @inside(%m, %row, %column) : (!matrix, index, index) -> i1
  scf.if %inside {
    memref.store %v, %m[%row, %column] : !matrix
  }
  return
})";

SAREK_TEST(Algorithms, TiledMatrixProduct) {
  std::string source = kPaddedLoad + std::string(R"(
!tile = memref<$Nx$Nxf32, #shared>
sarek.kernel @product(%out: !matrix, %a: !matrix, %b: !matrix) {
  %left = sarek.shared : !tile
  %right = sarek.shared : !tile
  %tx = sarek.thread_id x
  %ty = sarek.thread_id y
  %column = sarek.global_id x
  %row = sarek.global_id y
  %depth = memref.dim %a, %c1 : !matrix
  %sum = scf.for %k = %c0 to %depth step %c$N iter_args(%s = %f0) -> f32 {
    sarek.superstep {
      %kx = arith.addi %k, %tx : index
      %ky = arith.addi %k, %ty : index
      %u = func.call @at(%a, %row, %kx) : (!matrix, index, index) -> f32
      %v = func.call @at(%b, %ky, %column) : (!matrix, index, index) -> f32
      memref.store %u, %left[%ty, %tx] : !tile
      memref.store %v, %right[%ty, %tx] : !tile
    }
    %t = scf.for %j = %c0 to %c$N step %c1 iter_args(%p = %s) -> f32 {
      %u = memref.load %left[%ty, %j] : !tile
      %v = memref.load %right[%j, %tx] : !tile
      %uv = arith.mulf %u, %v : f32
      %q = arith.addf %p, %uv : f32
      scf.yield %q : f32
    }
    sarek.barrier
    scf.yield %t : f32
  }
  func.call @put(%sum, %out, %row, %column) : (f32, !matrix, index, index) -> ()
})");
  constexpr int kRows = 19, kDepth = 37, kColumns = 21;
  Floats a = randomFloats(kRows * kDepth),
         b = randomFloats(kDepth * kColumns, 2);
  for (int tile : {5, 16}) {
    Array<float> out = output<float>(kRows * kColumns);
    launch(substitute(source, {{"N", std::to_string(tile)}}),
           cover({kColumns, kRows}, {tile, tile}),
           {out.as({kRows, kColumns}), upload(a).as({kRows, kDepth}),
            upload(b).as({kDepth, kColumns})});
    expectEqual(out, tabulate(kRows * kColumns, [&](int i) {
                  float sum = 0;
                  for (int k = 0; k < kDepth; ++k)
                    sum += a[i / kColumns * kDepth + k] *
                           b[k * kColumns + i % kColumns];
                  return sum;
                }));
  }
}

SAREK_TEST(Algorithms, TransposeWithSeveralRowsForEachThread) {
  std::string source = kPaddedLoad + std::string(R"(
!tile = memref<32x33xf32, #shared>
sarek.kernel @transpose(%out: !matrix, %in: !matrix) block [32, 8, 1] {
  %tile = sarek.shared : !tile
  %tx = sarek.thread_id x
  %ty = sarek.thread_id y
  %bx = sarek.block_id x
  %by = sarek.block_id y
  %left = arith.muli %bx, %c32 : index
  %top = arith.muli %by, %c32 : index
  scf.for %j = %ty to %c32 step %c8 {
    %row = arith.addi %top, %j : index
    %column = arith.addi %left, %tx : index
    %v = func.call @at(%in, %row, %column) : (!matrix, index, index) -> f32
    memref.store %v, %tile[%j, %tx] : !tile
  }
  sarek.barrier
  scf.for %j = %ty to %c32 step %c8 {
    %row = arith.addi %left, %j : index
    %column = arith.addi %top, %tx : index
    %v = memref.load %tile[%tx, %j] : !tile
    func.call @put(%v, %out, %row, %column) : (f32, !matrix, index, index) -> ()
  }
})");
  Floats in = randomFloats(45 * 70);
  Array<float> out = output<float>(in.size());
  launch(source, {{3, 2}}, {out.as({70, 45}), upload(in).as({45, 70})});
  expectEqual(
      out, tabulate(45 * 70, [&](int i) { return in[i % 45 * 70 + i / 45]; }));
}

SAREK_TEST(Algorithms, Stencil) {
  std::string source = kPaddedLoad + std::string(R"(
sarek.kernel @stencil(%out: !matrix, %in: !matrix) {
  %x = sarek.global_id x
  %y = sarek.global_id y
  %sum = scf.for %dy = %c-1 to %c2 step %c1 iter_args(%s = %f0) -> f32 {
    %t = scf.for %dx = %c-1 to %c2 step %c1 iter_args(%p = %s) -> f32 {
      %row = arith.addi %y, %dy : index
      %column = arith.addi %x, %dx : index
      %v = func.call @at(%in, %row, %column) : (!matrix, index, index) -> f32
      %q = arith.addf %p, %v : f32
      scf.yield %q : f32
    }
    scf.yield %t : f32
  }
  func.call @put(%sum, %out, %y, %x) : (f32, !matrix, index, index) -> ()
})");
  constexpr int kRows = 19, kColumns = 70;
  Floats in = randomFloats(kRows * kColumns);
  Floats expected = tabulate(kRows * kColumns, [&](int i) {
    float sum = 0;
    for (int k = 0; k < 9; ++k) {
      int row = i / kColumns + k / 3 - 1, column = i % kColumns + k % 3 - 1;
      if (row >= 0 && row < kRows && column >= 0 && column < kColumns)
        sum += in[row * kColumns + column];
    }
    return sum;
  });
  for (Dim block : {Dim(32, 4), Dim(7, 3)}) {
    Array<float> out = output<float>(in.size());
    launch(source, cover({kColumns, kRows}, block),
           {out.as({kRows, kColumns}), upload(in).as({kRows, kColumns})});
    expectEqual(out, expected);
  }
}

} // namespace
} // namespace sarek::test
