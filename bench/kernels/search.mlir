// For each key, the first place in a sorted table that holds no less.

sarek.kernel @search(%out: memref<?xi32>, %keys: memref<?xi32>, %table: memref<?xi32>,
                     %n: i32, %size: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %i = sarek.global_id x : i32
  %outside = arith.cmpi sge, %i, %n : i32
  scf.if %outside {
    sarek.return
  }

  %at_key = arith.index_cast %i : i32 to index
  %key = memref.load %keys[%at_key] : memref<?xi32>
  %found:2 = scf.while (%low = %zero, %high = %size) : (i32, i32) -> (i32, i32) {
    %more = arith.cmpi slt, %low, %high : i32
    scf.condition(%more) %low, %high : i32, i32
  } do {
  ^bb0(%low: i32, %high: i32):
    %both = arith.addi %low, %high : i32
    %middle = arith.divsi %both, %two : i32
    %at_entry = arith.index_cast %middle : i32 to index
    %entry = memref.load %table[%at_entry] : memref<?xi32>
    %less = arith.cmpi slt, %entry, %key : i32
    %next:2 = scf.if %less -> (i32, i32) {
      %above = arith.addi %middle, %one : i32
      scf.yield %above, %high : i32, i32
    } else {
      scf.yield %low, %middle : i32, i32
    }
    scf.yield %next#0, %next#1 : i32, i32
  }
  %at = arith.index_cast %i : i32 to index
  memref.store %found#0, %out[%at] : memref<?xi32>
}
