// A sparse matrix, with as many entries in each row, times a dense one.

sarek.kernel @spmm(%y: memref<?xf32>, %cols: memref<?xi32>, %vals: memref<?xf32>,
                   %x: memref<?xf32>, %rows: i32, %entries: i32, %width: i32) {
  %one = arith.constant 1 : i32
  %nothing = arith.constant 0.0 : f32
  %col = sarek.global_id x : i32
  %row = sarek.global_id y : i32
  %past_cols = arith.cmpi sge, %col, %width : i32
  %past_rows = arith.cmpi sge, %row, %rows : i32
  %outside = arith.ori %past_cols, %past_rows : i1
  scf.if %outside {
    sarek.return
  }

  %begin = arith.muli %row, %entries : i32
  %next_row = arith.addi %row, %one : i32
  %end = arith.muli %next_row, %entries : i32
  %total = scf.for %j = %begin to %end step %one iter_args(%sum = %nothing) -> f32 : i32 {
    %at_value = arith.index_cast %j : i32 to index
    %value = memref.load %vals[%at_value] : memref<?xf32>
    %at_source = arith.index_cast %j : i32 to index
    %source = memref.load %cols[%at_source] : memref<?xi32>
    %start = arith.muli %source, %width : i32
    %i_factor = arith.addi %start, %col : i32
    %at_factor = arith.index_cast %i_factor : i32 to index
    %factor = memref.load %x[%at_factor] : memref<?xf32>
    %more = math.fma %value, %factor, %sum : f32
    scf.yield %more : f32
  }
  %own = arith.muli %row, %width : i32
  %i = arith.addi %own, %col : i32
  %at_y = arith.index_cast %i : i32 to index
  memref.store %total, %y[%at_y] : memref<?xf32>
}
