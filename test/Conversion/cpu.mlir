// RUN: sarek-opt %s --sarek-lower-to-vector='isa=avx512' | FileCheck %s
// RUN: sarek-opt %s --sarek-lower-to-vector='isa=avx2' | FileCheck %s --check-prefix=AVX2
// RUN: sarek-opt %s --sarek-lower-to-vector='isa=avx512 remarks' 2>&1 >/dev/null | FileCheck %s --check-prefix=WHY
// RUN: sarek-translate --sarek-to-assembly --arch=aarch64 --kernel=scale %s | FileCheck %s --check-prefix=NEON

// One copy is for when all lanes are active; the factor stays a scalar.
// CHECK-LABEL: @sarek_scale.blocks
// CHECK: vector.reduction <and>
// CHECK: sarek.load %{{[^ ]*}} : i64] : memref<?xf32> -> vector<16xf32>
// CHECK: } else {
// CHECK: sarek.load %{{[^ ]*}} : i64] if({{.*}}) : memref<?xf32> -> vector<16xf32>
// AVX2-LABEL: @sarek_scale.blocks
// AVX2: arith.mulf {{.*}} : vector<8xf32>
// NEON: fmul v{{[0-9]+}}.4s
// WHY: threads run as 4 x 16 lanes along x
sarek.kernel @scale(%a: memref<?xf32>, %factor: f32, %n: index) block [64, 1, 1] {
  %i = sarek.global_id x
  %inside = arith.cmpi slt, %i, %n : index
  scf.if %inside {
    %v = memref.load %a[%i] : memref<?xf32>
    %w = arith.mulf %v, %factor : f32
    memref.store %w, %a[%i] : memref<?xf32>
  }
}

// CHECK-LABEL: @sarek_chase.blocks
// CHECK-NOT: vector<
// WHY: threads run one by one, as SIMD would not pay
sarek.kernel @chase(%links: memref<?xindex>, %out: memref<?xindex>) block [64, 1, 1] {
  %i = sarek.global_id x
  %a = memref.load %links[%i] : memref<?xindex>
  %b = memref.load %links[%a] : memref<?xindex>
  %c = memref.load %links[%b] : memref<?xindex>
  %d = memref.load %links[%c] : memref<?xindex>
  memref.store %d, %out[%c] : memref<?xindex>
}

// CHECK-LABEL: @sarek_butterfly.blocks
// CHECK: sarek.load %{{[^ ]*}} : i64] : memref<?xf32> -> vector<16xf32>
// CHECK: llvm.x86.avx512.permvar
sarek.kernel @butterfly(%out: memref<?xf32>, %in: memref<?xf32>, %key: index) block [64, 1, 1] {
  %t = sarek.thread_id x
  %other = arith.xori %t, %key : index
  %v = memref.load %in[%other] : memref<?xf32>
  memref.store %v, %out[%t] : memref<?xf32>
}

// Eight rows share each load of a column.
// CHECK-LABEL: @sarek_rows.blocks
// CHECK: sarek.load {{.*}} -> vector<16xf32>
// CHECK-NOT: sarek.load {{.*}} -> vector
// CHECK-COUNT-8: math.fma {{.*}} : vector<16xf32>
// WHY: threads run as 8 x 16 lanes along y
sarek.kernel @rows(%c: memref<16x16xf32>, %a: memref<16x?xf32>, %b: memref<?x16xf32>, %n: index) block [16, 16, 1] {
  %x = sarek.thread_id x
  %y = sarek.thread_id y
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %start = arith.constant 0.0 : f32
  %sum = scf.for %k = %zero to %n step %one iter_args(%so_far = %start) -> f32 {
    %left = memref.load %a[%y, %k] : memref<16x?xf32>
    %right = memref.load %b[%k, %x] : memref<?x16xf32>
    %next = math.fma %left, %right, %so_far : f32
    scf.yield %next : f32
  }
  memref.store %sum, %c[%y, %x] : memref<16x16xf32>
}
