// The conversions for the CPU, one pass at a time.

// DEFINE: %{core} = sarek-opt %s --sarek-lower-to-core --sarek-specialize
// DEFINE: %{split} = %{core} --sarek-split-at-barriers --canonicalize
// RUN: %{split} --convert-sarek-to-vector=isa=avx512 | FileCheck %s --check-prefix=VECTOR
// RUN: %{split} --convert-sarek-to-vector=isa=none | FileCheck %s --check-prefix=SCALAR --implicit-check-not='vector<'
// RUN: %{split} --convert-sarek-to-vector=isa=avx512 --convert-sarek-to-cpu-llvm \
// RUN:   | FileCheck %s --check-prefix=LLVM --implicit-check-not=sarek.
// RUN: not %{split} --convert-sarek-to-vector=isa=mmx 2>&1 | FileCheck %s --check-prefix=ISA
// RUN: not %{core} --convert-sarek-to-vector 2>&1 | FileCheck %s --check-prefix=UNSPLIT

// VECTOR: func.func {{.*}}@sarek_scale.blocks
// VECTOR: %[[OLD:.*]] = sarek.load {{.*}} -> vector<16xf32>
// VECTOR: %[[NEW:.*]] = arith.mulf %[[OLD]], %{{.*}} : vector<16xf32>
// VECTOR: sarek.store %[[NEW]]

// SCALAR: arith.mulf {{.*}} : f32

// LLVM-DAG: llvm.func @sarek_scale(%{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr)
// LLVM-DAG: llvm.load {{.*}} -> vector<16xf32>
// LLVM-DAG: llvm.fmul {{.*}} : vector<16xf32>

// ISA: error: {{.*}}mmx
// UNSPLIT: error: run --sarek-split-at-barriers before this pass

// EXAMPLE: --sarek-lower-to-core --sarek-specialize --sarek-split-at-barriers --canonicalize --convert-sarek-to-vector=isa=avx512
// EXAMPLE-LINES: func\.func|scf\.for|vector<|widen|}$
// EXAMPLE: --sarek-lower-to-core --sarek-specialize --sarek-split-at-barriers --canonicalize --convert-sarek-to-vector=isa=avx512 --convert-sarek-to-cpu-llvm
// EXAMPLE-LINES: llvm\.func|llvm\.call|llvm\.(load|fmul|store) .*vector|^}
sarek.kernel @scale(%a: memref<16xf32>, %factor: f32) block [16, 1, 1] {
  %t = sarek.thread_id x
  %old = memref.load %a[%t] : memref<16xf32>
  %new = arith.mulf %old, %factor : f32
  memref.store %new, %a[%t] : memref<16xf32>
}
// END EXAMPLE
