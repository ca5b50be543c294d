// Uses all that depends on the kind of device.
sarek.kernel @warps(%out: memref<?xi64>, %x: memref<?xf32>, %y: memref<?xf64>, %n: i32) {
  %i = sarek.global_id x
  %v = memref.load %x[%i] : memref<?xf32>
  %power = math.exp %v : f32
  %root = math.rsqrt %v : f32
  %least = arith.minnumf %power, %root : f32
  %next = sarek.shuffle down %least, %n : f32
  sarek.warp_barrier
  %grows = arith.cmpf ogt, %next, %v : f32
  %lanes = sarek.ballot %grows
  sarek.fence device
  memref.store %lanes, %out[%i] : memref<?xi64>
  %w = memref.load %y[%i] : memref<?xf64>
  %wide = arith.extf %next : f32 to f64
  %most = arith.maxnumf %w, %wide : f64
  memref.store %most, %y[%i] : memref<?xf64>
}
