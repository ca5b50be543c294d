// The source of version1.sarek. Never make that file anew: it shows that a later
// runtime still runs what the first compiler wrote.

sarek.kernel @scale<T: number>(%x: memref<?x!sarek.var<T>>, %factor: !sarek.var<T>) {
  %i = sarek.global_id x
  %old = memref.load %x[%i] : memref<?x!sarek.var<T>>
  %new = sarek.binary mul %old, %factor : !sarek.var<T>
  memref.store %new, %x[%i] : memref<?x!sarek.var<T>>
}

sarek.kernel @reverse(%x: memref<?xi32>) block [8, 1, 1] {
  %tile = sarek.shared : memref<8xi32, #gpu.address_space<workgroup>>
  %t = sarek.thread_id x
  %g = sarek.global_id x
  sarek.superstep {
    %v = memref.load %x[%g] : memref<?xi32>
    memref.store %v, %tile[%t] : memref<8xi32, #gpu.address_space<workgroup>>
  }
  %last = arith.constant 7 : index
  %other = arith.subi %last, %t : index
  %w = memref.load %tile[%other] : memref<8xi32, #gpu.address_space<workgroup>>
  memref.store %w, %x[%g] : memref<?xi32>
}
