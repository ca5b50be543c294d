// A sparse matrix in compressed rows times a vector, with one thread a row.

sarek.kernel @spmv(%y: memref<?xf32>, %starts: memref<?xi32>,
                   %cols: memref<?xi32>, %vals: memref<?xf32>,
                   %x: memref<?xf32>, %rows: i32) {
  %one = arith.constant 1 : i32
  %nothing = arith.constant 0.0 : f32
  %row = sarek.global_id x : i32
  %outside = arith.cmpi sge, %row, %rows : i32
  scf.if %outside {
    sarek.return
  }

  %next_row = arith.addi %row, %one : i32
  %at_row = arith.index_cast %row : i32 to index
  %at_next_row = arith.index_cast %next_row : i32 to index
  %begin = memref.load %starts[%at_row] : memref<?xi32>
  %end = memref.load %starts[%at_next_row] : memref<?xi32>
  %total = scf.for %j = %begin to %end step %one
      iter_args(%sum = %nothing) -> f32 : i32 {
    %at_j = arith.index_cast %j : i32 to index
    %entry = memref.load %vals[%at_j] : memref<?xf32>
    %col = memref.load %cols[%at_j] : memref<?xi32>
    %at_col = arith.index_cast %col : i32 to index
    %factor = memref.load %x[%at_col] : memref<?xf32>
    %next = math.fma %entry, %factor, %sum : f32
    scf.yield %next : f32
  }
  memref.store %total, %y[%at_row] : memref<?xf32>
}
