// DEFINE: %{prepare} = sarek-opt %s --sarek-lower-to-core
// RUN: %{prepare} --sarek-select-intrinsics=backend=cuda | FileCheck %s --check-prefix=NATIVE
// RUN: %{prepare} --sarek-select-intrinsics=backend=vulkan | FileCheck %s --check-prefix=PORTABLE
// RUN: %{prepare} --sarek-select-intrinsics | FileCheck %s --check-prefix=PORTABLE

// NATIVE: sarek.native {{.*}} {cuda = "shl.b32 $0, $1, 1;"}
// NATIVE-NOT: arith.addi

// PORTABLE-NOT: sarek.native
// PORTABLE: %[[SUM:.*]] = arith.addi %arg1, %arg1
// PORTABLE-NEXT: sarek.store %[[SUM]]

// EXAMPLE: --sarek-lower-to-core --sarek-select-intrinsics=backend=cuda
sarek.func private @twice(%x: i32) -> i32 intrinsic uniform
    native {cuda = "shl.b32 $0, $1, 1;", opencl = "$0 = $1 << 1;"} {
  %sum = arith.addi %x, %x : i32
  sarek.return %sum : i32
}
sarek.kernel @double(%out: memref<i32>, %x: i32) {
  %y = sarek.call @twice(%x) : (i32) -> i32
  memref.store %y, %out[] : memref<i32>
}
// END EXAMPLE
