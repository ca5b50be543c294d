// One step of heat flow in a cube.

sarek.kernel @heat3d(%out: memref<?xf32>, %in: memref<?xf32>, %n: i32) {
  %one = arith.constant 1 : i32
  %eighth = arith.constant 0.125 : f32
  %x = sarek.global_id x : i32
  %y = sarek.global_id y : i32
  %z = sarek.global_id z : i32

  %end = arith.subi %n, %one : i32
  %x_low = arith.cmpi slt, %x, %one : i32
  %y_low = arith.cmpi slt, %y, %one : i32
  %z_low = arith.cmpi slt, %z, %one : i32
  %x_high = arith.cmpi sge, %x, %end : i32
  %y_high = arith.cmpi sge, %y, %end : i32
  %z_high = arith.cmpi sge, %z, %end : i32
  %outside2 = arith.ori %x_low, %y_low : i1
  %outside3 = arith.ori %outside2, %z_low : i1
  %outside4 = arith.ori %outside3, %x_high : i1
  %outside5 = arith.ori %outside4, %y_high : i1
  %outside = arith.ori %outside5, %z_high : i1
  scf.if %outside {
    sarek.return
  }

  %plane = arith.muli %n, %n : i32
  %rows_below = arith.muli %z, %n : i32
  %row = arith.addi %rows_below, %y : i32
  %start = arith.muli %row, %n : i32
  %i = arith.addi %start, %x : i32
  %i_west = arith.subi %i, %one : i32
  %i_east = arith.addi %i, %one : i32
  %i_north = arith.subi %i, %n : i32
  %i_south = arith.addi %i, %n : i32
  %i_below = arith.subi %i, %plane : i32
  %i_above = arith.addi %i, %plane : i32
  %at_west = arith.index_cast %i_west : i32 to index
  %west = memref.load %in[%at_west] : memref<?xf32>
  %at_east = arith.index_cast %i_east : i32 to index
  %east = memref.load %in[%at_east] : memref<?xf32>
  %at_north = arith.index_cast %i_north : i32 to index
  %north = memref.load %in[%at_north] : memref<?xf32>
  %at_south = arith.index_cast %i_south : i32 to index
  %south = memref.load %in[%at_south] : memref<?xf32>
  %at_below = arith.index_cast %i_below : i32 to index
  %below = memref.load %in[%at_below] : memref<?xf32>
  %at_above = arith.index_cast %i_above : i32 to index
  %above = memref.load %in[%at_above] : memref<?xf32>
  %sum2 = arith.addf %west, %east : f32
  %sum3 = arith.addf %sum2, %north : f32
  %sum4 = arith.addf %sum3, %south : f32
  %sum5 = arith.addf %sum4, %below : f32
  %around = arith.addf %sum5, %above : f32
  %at_own = arith.index_cast %i : i32 to index
  %own = memref.load %in[%at_own] : memref<?xf32>
  %sum7 = arith.addf %around, %own : f32
  %sum8 = arith.addf %sum7, %own : f32
  %mean = arith.mulf %eighth, %sum8 : f32
  %at_out = arith.index_cast %i : i32 to index
  memref.store %mean, %out[%at_out] : memref<?xf32>
}
