// Kernels of upstream's gpu dialect, which the engine takes as they are.

#include "Support.h"

namespace sarek::test {
namespace {

struct ImportTest : DeviceTest {
  static constexpr int kBlock = 64, kCount = 2 * kBlock, kWarp = 32;

  /// `body` computes the i32 `%r` from `%x`, which is `%in[%g]`. `%t` is the
  /// thread, `%tile` a workgroup attribution and `%own` a private one.
  void expectResults(const std::string &body,
                     const std::function<int(int g)> &reference,
                     const std::string &helpers = "") {
    constexpr const char *kSource = R"(
!tile = memref<64xi32, 3>
!own = memref<4xi32, #gpu.address_space<private>>
gpu.module @kernels {
$HELPERS
gpu.func @map(%out: memref<?xi32, 1>, %in: !ints)
    workgroup(%tile: memref<64xi32, 3>) private(%own: !own) kernel {
  %t = gpu.thread_id x
  %block = gpu.block_id x
  %size = gpu.block_dim x
  %g = affine.apply affine_map<(b, t)[s] -> (b * s + t)>(%block, %t)[%size]
  %x = memref.load %in[%g] : !ints
  $BODY
  memref.store %r, %out[%g] : memref<?xi32, 1>
  gpu.return
}
})";
    Array<int> out = output<int>(kCount);
    launch(substitute(kSource, {{"BODY", body}, {"HELPERS", helpers}}),
           {2, kBlock}, {out, upload(in)});
    expectEqual(out, tabulate(kCount, reference));
  }

  /// Of the `size` inputs that start at a multiple of that and hold `g`.
  int sumAround(int g, int size) const {
    auto first = in.begin() + g / size * size;
    return std::reduce(first, first + size);
  }

  const Ints in = randomInts(kCount, 0, 99);
};

SAREK_TEST_F(ImportTest, Import, EveryKindOfMemory) {
  expectResults(
      R"(
  %raw = gpu.dynamic_shared_memory : memref<?xi8, #shared>
  %low = memref.view %raw[%c0][] : memref<?xi8, #shared> to memref<64xi32, #shared>
  %high = memref.view %raw[%c256][] : memref<?xi8, #shared> to memref<64xi32, #shared>
  %global = memref.get_global @common : !tile
  %heap = memref.alloc() : memref<64xi32, #shared>
  affine.store %x, %tile[symbol(%t)] : !tile
  memref.store %i100, %low[%t] : memref<64xi32, #shared>
  memref.store %i2000, %high[%t] : memref<64xi32, #shared>
  memref.store %i30000, %global[%t] : !tile
  memref.store %i400000, %heap[%t] : memref<64xi32, #shared>
  %table = memref.get_global @primes : memref<4xi32>
  memref.copy %table, %own : memref<4xi32> to !own
  gpu.barrier
  %u = index.sub %c63, %t
  %again = memref.view %raw[%c0][] : memref<?xi8, #shared> to memref<64xi32, #shared>
  %same = memref.get_global @common : !tile
  %a = memref.load %tile[%u] : !tile
  %b = memref.load %again[%u] : memref<64xi32, #shared>
  %c = memref.load %high[%u] : memref<64xi32, #shared>
  %d = memref.load %same[%u] : !tile
  %e = memref.load %heap[%u] : memref<64xi32, #shared>
  %f = affine.load %own[symbol(%t) mod 4] : !own
  memref.dealloc %heap : memref<64xi32, #shared>
  %all = vector.from_elements %a, %b, %c, %d, %e, %f : vector<6xi32>
  %r = vector.reduction <add>, %all : vector<6xi32> into i32)",
      [&](int g) { return in[g ^ 63] + 432100 + Ints{2, 3, 5, 7}[g % 4]; }, R"(
memref.global "private" @common : !tile
memref.global constant @primes : memref<4xi32> = dense<[2, 3, 5, 7]>)");
}

// The loop's trips vary, and the barriers' loop is uniform.
SAREK_TEST_F(ImportTest, Import, BranchesBetweenBlocks) {
  expectResults(
      R"(
  cf.br ^round(%i0, %x : i32, i32)
^round(%k: i32, %v: i32):
  %more = arith.cmpi slt, %k, %i3 : i32
  cf.cond_br %more, ^pass, ^done
^pass:
  memref.store %v, %tile[%t] : !tile
  gpu.barrier
  %u = affine.apply affine_map<(t) -> ((t + 1) mod 64)>(%t)
  %w = memref.load %tile[%u] : !tile
  gpu.barrier
  %next = arith.addi %k, %i1 : i32
  %odd = arith.trunci %w : i32 to i1
  cf.cond_br %odd, ^bump, ^join(%w : i32)
^bump:
  %even = arith.addi %w, %i1 : i32
  cf.br ^join(%even : i32)
^join(%kept: i32):
  cf.br ^round(%next, %kept : i32, i32)
^done:
  %skip = arith.cmpi eq, %v, %i10 : i32
  cf.cond_br %skip, ^leave, ^count
^leave:
  gpu.return
^count:
  %r = func.call @halvings(%v) : (i32) -> i32)",
      [&](int g) {
        int v = (in[g / kBlock * kBlock + (g + 3) % kBlock] + 1) / 2 * 2;
        return v == 10 ? kUnwritten
                       : static_cast<int>(std::bit_width(unsigned(v)));
      },
      R"(
func.func @halvings(%x: i32) -> i32 {
  cf.br ^test(%x, %i0 : i32, i32)
^test(%v: i32, %n: i32):
  cf.switch %v : i32, [default: ^halve, 0: ^end]
^halve:
  %h = arith.shrui %v, %i1 : i32
  %m = arith.addi %n, %i1 : i32
  cf.br ^test(%h, %m : i32, i32)
^end:
  return %n : i32
})");
}

SAREK_TEST_F(ImportTest, Import, AffineAndParallelLoops) {
  expectResults(
      R"(
  %row, %column = affine.delinearize_index %g into (16, 8) : index, index
  %a = affine.for %i = 0 to %column step 2 iter_args(%s = %x) -> i32 {
    %n = affine.if affine_set<(i) : (i - 3 >= 0)>(%i) -> i32 {
      affine.yield %i10 : i32
    } else {
      affine.yield %i1 : i32
    }
    %sum = arith.addi %s, %n : i32
    affine.yield %sum : i32
  }
  %r = scf.parallel (%i, %j) = (%c0, %c0) to (%row, %c2) step (%c1, %c1) init (%a) -> i32 {
    scf.reduce(%i1000 : i32) {
    ^bb0(%p: i32, %q: i32):
      %sum = arith.addi %p, %q : i32
      scf.reduce.return %sum : i32
    }
  })",
      [&](int g) {
        int sum = in[g] + g / 8 * 2000;
        for (int i = 0; i < g % 8; i += 2)
          sum += i >= 3 ? 10 : 1;
        return sum;
      });
}

SAREK_TEST_F(ImportTest, Import, Reductions) {
  expectResults(
      R"(
  %a = gpu.all_reduce add %x uniform {} : (i32) -> i32
  %b = gpu.all_reduce %x uniform {
  ^bb0(%p: i32, %q: i32):
    %sum = arith.addi %p, %q : i32
    %one = arith.constant 1 : i32
    %more = arith.addi %sum, %one : i32
    gpu.yield %more : i32
  } : (i32) -> i32
  %pair = vector.from_elements %x, %i1 : vector<2xi32>
  %sums = gpu.subgroup_reduce add %pair : (vector<2xi32>) -> vector<2xi32>
  %c, %lanes = vector.to_elements %sums : vector<2xi32>
  %first = arith.cmpi eq, %t, %c0 : index
  %nan = arith.constant 0x7FC00000 : f32
  %f = arith.select %first, %nan, %f1 : f32
  %most = gpu.subgroup_reduce maximumf %f : (f32) -> f32
  %spread = math.isnan %most : f32
  %d = arith.extui %spread : i1 to i32
  %warps = gpu.num_subgroups : index
  %e = index.casts %warps : index to i32
  %all = vector.from_elements %a, %b, %c, %lanes, %d, %e : vector<6xi32>
  %weights = arith.constant dense<[1, 2, 3, 5, 7, 11]> : vector<6xi32>
  %terms = arith.muli %all, %weights : vector<6xi32>
  %r = vector.reduction <add>, %terms : vector<6xi32> into i32)",
      [&](int g) {
        return 3 * sumAround(g, kBlock) + 2 * 63 + 3 * sumAround(g, kWarp) +
               5 * kWarp + 7 * (g % kBlock < kWarp) + 11 * (kBlock / kWarp);
      });
}

SAREK_TEST_F(ImportTest, Import, Shuffles) {
  expectResults(R"(
  %lanes = gpu.subgroup_size : index
  %width = arith.index_cast %lanes : index to i32
  %down, %hasNext = gpu.shuffle down %x, %i1, %width : i32
  %up, %hasLast = gpu.shuffle up %x, %i1, %width : i32
  %b, %always = gpu.shuffle xor %x, %i1, %width : i32
  %a = arith.select %hasNext, %down, %i-1 : i32
  %c = arith.select %hasLast, %up, %i-2 : i32
  %d = gpu.subgroup_broadcast %x, first_active_lane : i32
  %e = gpu.subgroup_reduce add %x cluster(size = 4) : (i32) -> i32
  %f, %valid = gpu.rotate %x, 1, 32 : i32
  %all = vector.from_elements %a, %b, %c, %d, %e, %f : vector<6xi32>
  %weights = arith.constant dense<[1, 3, 9, 27, 81, 243]> : vector<6xi32>
  %terms = arith.muli %all, %weights : vector<6xi32>
  %r = vector.reduction <add>, %terms : vector<6xi32> into i32)",
                [&](int g) {
                  int lane = g % kWarp, first = g - lane;
                  return (lane + 1 < kWarp ? in[g + 1] : -1) + 3 * in[g ^ 1] +
                         9 * (lane >= 1 ? in[g - 1] : -2) + 27 * in[first] +
                         81 * sumAround(g, 4) +
                         243 * in[first + (lane + 1) % kWarp];
                });
  expectError(R"(
gpu.module @kernels {
gpu.func @wide(%out: !ints, %n: i32) kernel {
  %v, %valid = gpu.shuffle xor %n, %n, %i128 : i32
  memref.store %v, %out[%c0] : !ints
  gpu.return
}
})",
              {1, kBlock}, {output<int>(1), 64}, {SAREK_ERROR_FAULT},
              {"test0.mlir:4:", "more lanes than the device's warps"});
}

SAREK_TEST_F(ImportTest, Import, SubgroupOpsInAPartialWarp) {
  constexpr const char *kSource = R"(
gpu.module @kernels {
gpu.func @partial(%out: memref<?x5xi32>) kernel {
  %t = gpu.thread_id x
  %v = arith.index_cast %t : index to i32
  %sum = gpu.subgroup_reduce add %v : (i32) -> i32
  %f = arith.sitofp %v : i32 to f32
  %greatest = gpu.subgroup_reduce maximumf %f : (f32) -> f32
  %most = arith.fptosi %greatest : f32 to i32
  %four = gpu.subgroup_reduce add %v cluster(size = 4) : (i32) -> i32
  %apart = gpu.subgroup_reduce add %v cluster(size = 4, stride = 2) : (i32) -> i32
  %down, %valid = gpu.shuffle down %v, %i1, %i32 : i32
  %next = arith.select %valid, %down, %i-1 : i32
  memref.store %sum, %out[%t, %c0] : memref<?x5xi32>
  memref.store %most, %out[%t, %c1] : memref<?x5xi32>
  memref.store %four, %out[%t, %c2] : memref<?x5xi32>
  memref.store %apart, %out[%t, %c3] : memref<?x5xi32>
  memref.store %next, %out[%t, %c4] : memref<?x5xi32>
  gpu.return
}
})";
  for (int threads : {8, 43}) {
    // Of the threads whose numbers differ from `t` only in the bits of `mask`.
    auto sum = [&](int t, int mask) {
      int total = 0;
      for (int other = 0; other < threads; ++other)
        total += (other | mask) == (t | mask) ? other : 0;
      return total;
    };
    Ints expected;
    for (int t = 0; t < threads; ++t) {
      int last = std::min(t | 31, threads - 1);
      expected.insert(expected.end(), {sum(t, 31), last, sum(t, 3), sum(t, 6),
                                       t < last ? t + 1 : -1});
    }
    Array<int> out = output<int>(expected.size());
    launch(kSource, {1, threads}, {out.as({threads, 5})});
    expectEqual(out, expected);
  }
}

SAREK_TEST_F(ImportTest, Import, AtomicsAndPrints) {
  expectResults(
      R"(
  memref.store %i1, %tile[%t] : !tile
  gpu.barrier
  %low = arith.cmpi ult, %t, %c5 : index
  scf.if %low {
    %a = memref.atomic_rmw muli %i3, %tile[%c0] : (i32, !tile) -> i32
    %b = memref.generic_atomic_rmw %tile[%c1] : !tile {
    ^bb0(%old: i32):
      %twice = arith.addi %old, %old : i32
      %new = arith.addi %twice, %i1 : i32
      memref.atomic_yield %new : i32
    }
    %c = memref.atomic_rmw addi %i10, %tile[%c2] : (i32, !tile) -> i32
  }
  gpu.barrier
  %speaks = arith.cmpi eq, %g, %c70 : index
  cf.assert %true, "holds"
  scf.if %speaks {
    gpu.printf "hello %lld, %5.1lf%%\n", %g, %f2.5 : index, f32
  }
  %r = memref.load %tile[%t] : !tile)",
      [](int g) { return g % kBlock < 3 ? Ints{243, 63, 51}[g % kBlock] : 1; });
  if (hasResults())
    EXPECT_EQ(getPrinted(), "hello 70,   2.5%\n");
}

SAREK_TEST_F(ImportTest, Import, VectorsInMemory) {
  expectResults(
      R"(
  %rows = memref.expand_shape %in [[0, 1]] output_shape [%c16, 8] : !ints into memref<?x8xi32>
  %row, %column = affine.delinearize_index %g into (16, 8) : index, index
  %mask = vector.create_mask %c3, %c2 : vector<3x2xi1>
  %patch = vector.transfer_read %rows[%row, %column], %i-7, %mask
      {permutation_map = affine_map<(i, j) -> (j, i)>} : memref<?x8xi32>, vector<2x3xi32>
  %weights = arith.constant dense<[1, 10, 100]> : vector<3xi32>
  %zeros = arith.constant dense<0> : vector<2xi32>
  %dots = vector.contract {
      indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      %patch, %weights, %zeros : vector<2x3xi32>, vector<3xi32> into vector<2xi32>
  %steps = vector.step : vector<2xindex>
  %some = vector.constant_mask [1] : vector<2xi1>
  %picked = vector.gather %rows[%row, %column] [%steps], %some, %dots
      : memref<?x8xi32>, vector<2xindex>, vector<2xi1>, vector<2xi32> into vector<2xi32>
  vector.store %dots, %own[%c0] : !own, vector<2xi32>
  vector.transfer_write %picked, %own[%c2] : vector<2xi32>, !own
  vector.maskedstore %own[%c3], %some, %zeros : !own, vector<2xi1>, vector<2xi32>
  %four = vector.load %own[%c0] : !own, vector<4xi32>
  %which = arith.remui %t, %c4 : index
  %r = vector.extract %four[%which] : i32 from vector<4xi32>)",
      [&](int g) {
        auto at = [&](int i, int j) {
          return g / 8 + i < 16 && g % 8 + j < 8 ? in[g + 8 * i + j] : -7;
        };
        auto dot = [&](int j) {
          return at(0, j) + 10 * at(1, j) + 100 * at(2, j);
        };
        return Ints{dot(0), dot(1), in[g], 0}[g % 4];
      });
}

SAREK_TEST_F(ImportTest, Import, VectorsThroughLoopsAndCalls) {
  expectResults(
      R"(
  %start = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %at = arith.remui %t, %c3 : index
  %set = vector.insert %x, %start[1, %at] : i32 into vector<2x3xi32>
  %end = scf.for %i = %c0 to %at step %c1 iter_args(%m = %set) -> vector<2x3xi32> {
    %n = func.call @stir(%m) : (vector<2x3xi32>) -> vector<2x3xi32>
    scf.yield %n : vector<2x3xi32>
  }
  %left = vector.extract_strided_slice %end {offsets = [0, 1], sizes = [2, 2], strides = [1, 1]}
      : vector<2x3xi32> to vector<2x2xi32>
  %ones = vector.broadcast %i1 : i32 to vector<2xi32>
  %columns = vector.multi_reduction <add>, %left, %ones [0] : vector<2x2xi32> to vector<2xi32>
  %top = vector.extract %end[0] : vector<3xi32> from vector<2x3xi32>
  %outer = vector.outerproduct %columns, %top : vector<2xi32>, vector<3xi32>
  %patched = vector.insert_strided_slice %ones, %outer {offsets = [1, 1], strides = [1]}
      : vector<2xi32> into vector<2x3xi32>
  %r = vector.multi_reduction <add>, %patched, %i0 [0, 1] : vector<2x3xi32> to i32)",
      [&](int g) {
        Ints m = {1, 2, 3, 4, 5, 6};
        int at = g % kBlock % 3;
        m[3 + at] = in[g];
        for (int i = 0; i < at; ++i)
          m = {m[5], m[3], m[1], m[4], m[2], m[0]};
        return (1 + m[1] + m[4]) * (m[0] + m[1] + m[2]) +
               (1 + m[2] + m[5]) * m[0] + 2;
      },
      R"(
gpu.func @unused() {
  gpu.return
}
func.func @stir(%m: vector<2x3xi32>) -> vector<2x3xi32> {
  %turned = vector.transpose %m, [1, 0] : vector<2x3xi32> to vector<3x2xi32>
  %flat = vector.shape_cast %turned : vector<3x2xi32> to vector<6xi32>
  %mixed = vector.shuffle %flat, %flat [11, 1, 2, 3, 4, 0] : vector<6xi32>, vector<6xi32>
  %n = vector.shape_cast %mixed : vector<6xi32> to vector<2x3xi32>
  return %n : vector<2x3xi32>
})");
}

SAREK_TEST_F(ImportTest, Import, ConvergenceIsChecked) {
  expectError(R"(
gpu.module @kernels {
gpu.func @early() kernel {
  %t = gpu.thread_id x
  %outside = arith.cmpi uge, %t, %c5 : index
  cf.cond_br %outside, ^leave, ^stay
^leave:
  gpu.return
^stay:
  gpu.barrier
  gpu.return
}
})",
              {1, kBlock}, {}, {SAREK_ERROR_COMPILE},
              {"test0.mlir:10:", "barrier may not be reached", "thread_id.x"});
}

} // namespace
} // namespace sarek::test
