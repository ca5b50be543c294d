// Upstream's `gpu.subgroup_mma_*` ops, in blocks of several warps.

#include "Combiners.h"
#include "Matrix.h"

namespace sarek::test {
namespace {

/// The element type of a `!gpu.mma_matrix`.
template <typename T>
std::string matrixElement() {
  if constexpr (sizeof(T) == 1)
    return std::is_signed_v<T> ? "si8" : "ui8";
  else
    return typeName<T>();
}

struct ImportMatrixTest : MatrixTest {
  /// Warp `w` multiplies `m` rows of the left matrix, in `w + 1` steps of `k`.
  /// So the warps leave the loop at different times.
  template <typename A, typename Sum, typename B = A>
  void expectProduct(int m, int n, int k, bool transposed = false,
                     int warps = 3) {
    constexpr const char *kSource = R"(
!a = !gpu.mma_matrix<$M x $K x $A, "AOp">
!b = !gpu.mma_matrix<$K x $N x $B, "BOp">
!c = !gpu.mma_matrix<$M x $N x $S, "COp">
!factors = memref<?x?x$FACTOR>
!sums = memref<?x?x$S>
gpu.module @kernels {
gpu.func @product(%c: !sums, %a: !factors, %b: !factors) kernel {
  %warp = gpu.subgroup_id : index
  %i = arith.muli %warp, %c$M : index
  %last = arith.muli %warp, %c$K : index
  %depth = arith.addi %last, %c1 : index
  %start = gpu.subgroup_mma_load_matrix %c[%i, %c0] {leadDimension = $N : index} : !sums -> !c
  %end = scf.for %k = %c0 to %depth step %c$K iter_args(%total = %start) -> (!c) {
    $STEP
    scf.yield %next : !c
  }
  gpu.subgroup_mma_store_matrix %end, %c[%i, %c0] {leadDimension = $N : index} : !c, !sums
  gpu.return
}
})";
    constexpr const char *kPlain = R"(
    %p = gpu.subgroup_mma_load_matrix %a[%i, %k] {leadDimension = $DEPTH : index} : !factors -> !a
    %q = gpu.subgroup_mma_load_matrix %b[%k, %c0] {leadDimension = $N : index} : !factors -> !b
    %next = gpu.subgroup_mma_compute %p, %q, %total : !a, !b -> !c)";
    constexpr const char *kTransposed = R"(
    %p = gpu.subgroup_mma_load_matrix %a[%k, %i] {leadDimension = $ROWS : index, transpose} : !factors -> !a
    %q = gpu.subgroup_mma_load_matrix %b[%c0, %k] {leadDimension = $DEPTH : index, transpose} : !factors -> !b
    %next = gpu.subgroup_mma_compute %p, %q, %total {a_transpose, b_transpose} : !a, !b -> !c)";
    SCOPED_TRACE(matrixElement<A>() + " by " + matrixElement<B>() + " into " +
                 matrixElement<Sum>());
    int rows = warps * m, depth = warps * k, most = kIsFloat<A> ? 4 : 255;
    auto a = Matrix<A>::random(rows, depth, -most, most, 1);
    auto b = Matrix<B>::random(depth, n, -most, most, 2);
    auto start = Matrix<Sum>::random(rows, n, -99, 99, 3);
    Array<Sum> c = upload(start);
    launch(substitute(kSource, {{"STEP", transposed ? kTransposed : kPlain},
                                {"M", std::to_string(m)},
                                {"N", std::to_string(n)},
                                {"K", std::to_string(k)},
                                {"ROWS", std::to_string(rows)},
                                {"DEPTH", std::to_string(depth)},
                                {"A", matrixElement<A>()},
                                {"B", matrixElement<B>()},
                                {"S", matrixElement<Sum>()},
                                {"FACTOR", valueType<A>()}}),
           {1, 32 * warps},
           {c, upload(transposed ? a.transposed() : a),
            upload(transposed ? b.transposed() : b)});
    Matrix<A> used(rows, depth, [&](int i, int j) {
      return j / k <= i / m ? a(i, j) : A(0);
    });
    expectMatrix(c, multiplyAdd(used, b, start));
  }
};

SAREK_TEST_F(ImportMatrixTest, ImportMatrix, ProductsOfHalves) {
  expectProduct<Half, float>(16, 16, 16);
  expectProduct<Half, Half>(32, 8, 16, /*transposed=*/true);
}

SAREK_TEST_F(ImportMatrixTest, ImportMatrix, ProductsOfOtherTypes) {
  expectProduct<float, float>(16, 16, 8, /*transposed=*/true);
  expectProduct<int8_t, int, uint8_t>(8, 32, 16);
  // So many warps pass their factors in two turns where warps are emulated.
  expectProduct<double, double>(8, 8, 4, /*transposed=*/false, /*warps=*/6);
}

// In f16, the sum 2048 + 1 + 1 + ... would never grow.
SAREK_TEST_F(MatrixTest, ImportMatrix, TotalOfHalvesIsRoundedOnce) {
  constexpr const char *kSource = R"(
!a = !gpu.mma_matrix<16x16xf16, "AOp">
!b = !gpu.mma_matrix<16x8xf16, "BOp">
!c = !gpu.mma_matrix<16x8xf16, "COp">
gpu.module @kernels {
gpu.func @sum(%out: memref<16x8xf16>, %one: f16, %start: f16) kernel {
  %a = gpu.subgroup_mma_constant_matrix %one : !a
  %b = gpu.subgroup_mma_constant_matrix %one : !b
  %c = gpu.subgroup_mma_constant_matrix %start : !c
  %d = gpu.subgroup_mma_compute %a, %b, %c : !a, !b -> !c
  gpu.subgroup_mma_store_matrix %d, %out[%c0, %c0] {leadDimension = 8 : index} : !c, memref<16x8xf16>
  gpu.return
}
})";
  Array<Half> out = outputMatrix<Half>(16, 8);
  launch(kSource, {1, 32}, {out, Half(1), Half(2048)});
  expectMatrix(out, Matrix<Half>::random(16, 8, 2064, 2064));
}

SAREK_TEST_F(MatrixTest, ImportMatrix, ElementwiseOps) {
  constexpr const char *kSource = R"(
!c = !gpu.mma_matrix<8x8x$T, "COp">
!m = memref<?x?x$T>
gpu.module @kernels {
gpu.func @apply(%out: !m, %in: !m) kernel {
  %x = gpu.subgroup_mma_load_matrix %in[%c0, %c0] {leadDimension = 8 : index} : !m -> !c
  %y = gpu.subgroup_mma_load_matrix %in[%c8, %c0] {leadDimension = 8 : index} : !m -> !c
  $BODY
  gpu.return
}
})";
  constexpr const char *kStep = R"(
  %r$ROW = gpu.subgroup_mma_elementwise $OP -> !c
  gpu.subgroup_mma_store_matrix %r$ROW, %out[%c$ROW, %c0] {leadDimension = 8 : index} : !c, !m)";
  auto check = [&]<typename T>(const std::vector<Combiner<T>> &ops) {
    auto in = Matrix<T>::random(16, 8, -999, 999);
    int rows = 8 * static_cast<int>(ops.size());
    std::string body;
    for (int row = 0; row < rows; row += 8) {
      std::string op = ops[row / 8].name;
      op += op.starts_with("negate") ? " %x : (!c)" : " %x, %y : (!c, !c)";
      body += substitute(kStep, {{"ROW", std::to_string(row)}, {"OP", op}});
    }
    Array<T> out = outputMatrix<T>(rows, 8);
    launch(substitute(kSource, {{"BODY", body}, {"T", typeName<T>()}}), {1, 32},
           {out, upload(in)});
    expectMatrix(out, {rows, 8, [&](int i, int j) {
                         return ops[i / 8].combine(in(i % 8, j),
                                                   in(i % 8 + 8, j));
                       }});
  };
  check(std::vector<Combiner<int>>{
      {"addi", [](int x, int y) { return x + y; }},
      {"subi", [](int x, int y) { return x - y; }},
      {"muli", [](int x, int y) { return x * y; }},
      {"divs", [](int x, int y) { return x / y; }},
      {"divu", [](int x, int y) -> int { return unsigned(x) / unsigned(y); }},
      {"negates", [](int x, int) { return -x; }}});
  check(std::vector<Combiner<float>>{
      {"addf", [](float x, float y) { return x + y; }},
      {"mulf", [](float x, float y) { return x * y; }},
      {"divf", [](float x, float y) { return x / y; }},
      {"minf", [](float x, float y) { return std::min(x, y); }}});
}

// A lane has only one element of a factor whose sums have 4 terms.
SAREK_TEST_F(MatrixTest, ImportMatrix, NarrowFactors) {
  constexpr const char *kSource = R"(
!a = !gpu.mma_matrix<8x4xf32, "AOp">
!b = !gpu.mma_matrix<4x8xf32, "BOp">
!c = !gpu.mma_matrix<8x8xf32, "COp">
gpu.module @kernels {
gpu.func @narrow(%out: memref<8x8xf32>, %in: memref<8x4xf32>) kernel {
  %m = gpu.subgroup_mma_load_matrix %in[%c0, %c0] {leadDimension = 4 : index} : memref<8x4xf32> -> !a
  %x = gpu.subgroup_mma_extract_thread_local %m[%c0] : !a -> f32
  %y = arith.addf %x, %f1 : f32
  %a = gpu.subgroup_mma_insert_thread_local %y, %m[%c0] : f32, !a -> !a
  %b = gpu.subgroup_mma_load_matrix %in[%c0, %c0] {leadDimension = 4 : index, transpose} : memref<8x4xf32> -> !b
  %zeros = gpu.subgroup_mma_constant_matrix %f0 : !c
  %c = gpu.subgroup_mma_compute %a, %b, %zeros {b_transpose} : !a, !b -> !c
  gpu.subgroup_mma_store_matrix %c, %out[%c0, %c0] {leadDimension = 8 : index} : !c, memref<8x8xf32>
  gpu.return
}
})";
  auto in = Matrix<float>::random(8, 4, 0, 99);
  Matrix<float> larger(8, 4, [&](int i, int j) { return in(i, j) + 1; });
  Array<float> out = outputMatrix<float>(8, 8);
  launch(kSource, {1, 32}, {out, upload(in)});
  expectMatrix(out, multiplyAdd(larger, in.transposed(),
                                Matrix<float>::random(8, 8, 0, 0)));
}

SAREK_TEST_F(MatrixTest, ImportMatrix, ConstantBytesHaveASign) {
  constexpr const char *kSource = R"(
!a = !gpu.mma_matrix<8x8xui8, "AOp">
!b = !gpu.mma_matrix<8x8xsi8, "BOp">
!c = !gpu.mma_matrix<8x8xi32, "COp">
gpu.module @kernels {
gpu.func @bytes(%out: memref<8x8xi32>, %byte: i8) kernel {
  %unsigned = builtin.unrealized_conversion_cast %byte : i8 to ui8
  %signed = builtin.unrealized_conversion_cast %byte : i8 to si8
  %a = gpu.subgroup_mma_constant_matrix %unsigned : !a
  %b = gpu.subgroup_mma_constant_matrix %signed : !b
  %zeros = gpu.subgroup_mma_constant_matrix %i0 : !c
  %c = gpu.subgroup_mma_compute %a, %b, %zeros : !a, !b -> !c
  gpu.subgroup_mma_store_matrix %c, %out[%c0, %c0] {leadDimension = 8 : index} : !c, memref<8x8xi32>
  gpu.return
}
})";
  Array<int> out = outputMatrix<int>(8, 8);
  launch(kSource, {1, 32}, {out, int8_t(-56)});
  expectEqual(out.read(0, 64), Ints(64, 8 * 200 * -56));
}

SAREK_TEST_F(MatrixTest, ImportMatrix, ElementsAndMemory) {
  constexpr const char *kSource = R"(
!h = !gpu.mma_matrix<16x16xf16, "COp">
!c = !gpu.mma_matrix<16x16xf32, "COp">
!part = memref<32x16xf16, strided<[20, 1], offset: 2>>
gpu.module @kernels {
func.func @triple(%m: !c) -> !c {
  %r = scf.for %slot = %c0 to %c8 step %c1 iter_args(%now = %m) -> (!c) {
    %x = gpu.subgroup_mma_extract_thread_local %now[%slot] : !c -> f32
    %y = arith.mulf %x, %f3 : f32
    %next = gpu.subgroup_mma_insert_thread_local %y, %now[%slot] : f32, !c -> !c
    scf.yield %next : !c
  }
  return %r : !c
}
gpu.func @elements(%out: memref<32x16xf32>, %in: memref<32x20xf16>, %bias: !floats)
    workgroup(%stage: memref<512xf32, 3>) kernel {
  %warp = gpu.subgroup_id : index
  %row = arith.muli %warp, %c16 : index
  %part = memref.subview %in[0, 2] [32, 16] [1, 1] : memref<32x20xf16> to !part
  %x = gpu.subgroup_mma_load_matrix %part[%warp, %c0] {leadDimension = 40 : index} : !part -> !h
  %wide = gpu.subgroup_mma_elementwise extf %x : (!h) -> !c
  %b = gpu.subgroup_mma_load_matrix %bias[%c1] {leadDimension = 0 : index} : !floats -> !c
  %gap = gpu.subgroup_mma_elementwise subf %wide, %b : (!c, !c) -> !c
  %floor = gpu.subgroup_mma_constant_matrix %f1 : !c
  %high = gpu.subgroup_mma_elementwise maxf %gap, %floor : (!c, !c) -> !c
  %first = arith.cmpi eq, %warp, %c0 : index
  %y = scf.if %first -> (!c) {
    %tripled = func.call @triple(%high) : (!c) -> !c
    scf.yield %tripled : !c
  } else {
    %negated = gpu.subgroup_mma_elementwise negatef %high : (!c) -> !c
    scf.yield %negated : !c
  }
  %at = arith.muli %warp, %c256 : index
  gpu.subgroup_mma_store_matrix %y, %stage[%at] {leadDimension = 16 : index, transpose} : !c, memref<512xf32, 3>
  %z = gpu.subgroup_mma_load_matrix %stage[%at] {leadDimension = 16 : index} : memref<512xf32, 3> -> !c
  gpu.subgroup_mma_store_matrix %z, %out[%row, %c0] {leadDimension = 16 : index} : !c, memref<32x16xf32>
  gpu.return
}
})";
  auto in = Matrix<Half>::random(32, 20, -99, 99);
  auto bias = convert<float>(randomInts(17, -50, 50));
  Array<float> out = outputMatrix<float>(32, 16);
  launch(kSource, {1, 64}, {out, upload(in), upload(bias)});
  expectMatrix(out, {32, 16, [&](int i, int j) {
                       int warp = i / 16, column = i % 16;
                       double gap =
                           in(warp + 2 * j, 2 + column) - bias[1 + column];
                       return std::max(gap, 1.0) * (warp == 0 ? 3 : -1);
                     }});
  expectError(kSource, {1, 40}, {out, upload(in), upload(bias)},
              {SAREK_ERROR_FAULT}, {"a matrix needs a block of whole warps"});
}

} // namespace
} // namespace sarek::test
