!v = memref<?xf32>

sarek.kernel @double(%out: !v, %x: !v) {
  %i = sarek.global_id x
  %a = memref.load %x[%i] : !v
  %b = arith.addf %a, %a : f32
  memref.store %b, %out[%i] : !v
}

sarek.pipeline @quadruple(%out: !v, %x: !v) {
  %zero = arith.constant 0 : index
  %size = arith.constant 64 : index
  %n = memref.dim %x, %zero : !v
  %blocks = arith.divui %n, %size : index
  %t = sarek.temp(%n) : !v
  sarek.launch @double grid [%blocks] block [64] (%t, %x) : !v, !v
  sarek.launch @double grid [%blocks] block [64] (%out, %t) : !v, !v
}
