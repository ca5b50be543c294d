// A module declares what it uses, and what the target lacks is refused by name.

// RUN: sarek-opt --split-input-file --sarek-lower-to-spirv=block=64 %s | FileCheck %s
// RUN: sarek-opt --split-input-file --verify-diagnostics %s -o /dev/null \
// RUN:   --sarek-lower-to-spirv='block=64 arch=vulkan1.2+int64+int8+subgroup=32'

// Narrow floats keep their 16 bits.
// CHECK: [Shader, PhysicalStorageBufferAddresses, Int64, Int16, StorageBuffer16BitAccess
// CHECK: spirv.Store "PhysicalStorageBuffer" {{.*}} ["Aligned", 2] : i16
// CHECK: spirv.Store "PhysicalStorageBuffer" {{.*}} ["Aligned", 2] : i16
// expected-error @+1 {{16-bit values need the feature 'int16' (shaderInt16), which the target lacks}}
sarek.kernel @halves(%a: memref<f16>, %b: memref<bf16>, %x: f16, %y: bf16) {
  memref.store %x, %a[] : memref<f16>
  memref.store %y, %b[] : memref<bf16>
  sarek.return
}

// -----

// CHECK: [Shader, PhysicalStorageBufferAddresses, Int64, Int8, StorageBuffer8BitAccess]
sarek.kernel @bytes(%a: memref<i8>, %x: i8) {
  // expected-error @+1 {{8-bit values in buffers need the feature 'storage8'}}
  memref.store %x, %a[] : memref<i8>
  sarek.return
}

// -----

// CHECK: [Shader, PhysicalStorageBufferAddresses, Int64, Float64
// expected-error @+1 {{f64 values need the feature 'float64'}}
sarek.kernel @doubles(%a: memref<f64>, %x: f64) {
  memref.store %x, %a[] : memref<f64>
  sarek.return
}

// -----

// CHECK: [Shader, PhysicalStorageBufferAddresses, Int64, Int64Atomics]
sarek.kernel @wide_atomic(%a: memref<?xi64>, %x: i64) {
  %i = sarek.thread_id x
  // expected-error @+1 {{64-bit atomics need the feature 'int64_atomics'}}
  %old = sarek.atomic add %a[%i], %x : memref<?xi64>
  sarek.return
}
