// A polynomial in f64.

sarek.kernel @horner(%out: memref<?xf64>, %in: memref<?xf64>, %terms: memref<?xf64>,
                     %n: i32, %count: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %nothing = arith.constant 0.0 : f64
  %i = sarek.global_id x : i32
  %outside = arith.cmpi sge, %i, %n : i32
  scf.if %outside {
    sarek.return
  }

  %at_x = arith.index_cast %i : i32 to index
  %x = memref.load %in[%at_x] : memref<?xf64>
  %total = scf.for %j = %zero to %count step %one iter_args(%sum = %nothing) -> f64 : i32 {
    %at_term = arith.index_cast %j : i32 to index
    %term = memref.load %terms[%at_term] : memref<?xf64>
    %more = math.fma %sum, %x, %term : f64
    scf.yield %more : f64
  }
  %at_out = arith.index_cast %i : i32 to index
  memref.store %total, %out[%at_out] : memref<?xf64>
}
