// Kernels that find a device's limits: a copy, and nothing but arithmetic.

sarek.kernel @copy(%out: memref<?xf32>, %in: memref<?xf32>) {
  %i = sarek.global_id x : i32
  %at_v = arith.index_cast %i : i32 to index
  %v = memref.load %in[%at_v] : memref<?xf32>
  %at_out = arith.index_cast %i : i32 to index
  memref.store %v, %out[%at_out] : memref<?xf32>
}

sarek.kernel @multiply_add(%out: memref<?xf32>, %in: memref<?xf32>, %trips: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %half = arith.constant 0.5 : f32
  %i = sarek.global_id x : i32
  %at_v = arith.index_cast %i : i32 to index
  %v = memref.load %in[%at_v] : memref<?xf32>
  %last = scf.for %j = %zero to %trips step %one iter_args(%sum = %v) -> f32 : i32 {
    %next = math.fma %sum, %half, %half : f32
    scf.yield %next : f32
  } {sarek.unroll = 32}
  %at_out = arith.index_cast %i : i32 to index
  memref.store %last, %out[%at_out] : memref<?xf32>
}
