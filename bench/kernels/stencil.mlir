// The mean of each inner pixel and its four neighbours.

sarek.kernel @stencil(%out: memref<?xf32>, %in: memref<?xf32>, %w: i32, %h: i32) {
  %one = arith.constant 1 : i32
  %fifth = arith.constant 0.2 : f32
  %x = sarek.global_id x : i32
  %y = sarek.global_id y : i32

  %x_end = arith.subi %w, %one : i32
  %y_end = arith.subi %h, %one : i32
  %x_low = arith.cmpi slt, %x, %one : i32
  %y_low = arith.cmpi slt, %y, %one : i32
  %x_high = arith.cmpi sge, %x, %x_end : i32
  %y_high = arith.cmpi sge, %y, %y_end : i32
  %low = arith.ori %x_low, %y_low : i1
  %low_or_right = arith.ori %low, %x_high : i1
  %outside = arith.ori %low_or_right, %y_high : i1
  scf.if %outside {
    sarek.return
  }

  %row = arith.muli %y, %w : i32
  %i = arith.addi %row, %x : i32
  %west = arith.subi %i, %one : i32
  %east = arith.addi %i, %one : i32
  %north = arith.subi %i, %w : i32
  %south = arith.addi %i, %w : i32
  %at = arith.index_cast %i : i32 to index
  %at_west = arith.index_cast %west : i32 to index
  %at_east = arith.index_cast %east : i32 to index
  %at_north = arith.index_cast %north : i32 to index
  %at_south = arith.index_cast %south : i32 to index
  %v = memref.load %in[%at] : memref<?xf32>
  %v_west = memref.load %in[%at_west] : memref<?xf32>
  %v_east = memref.load %in[%at_east] : memref<?xf32>
  %v_north = memref.load %in[%at_north] : memref<?xf32>
  %v_south = memref.load %in[%at_south] : memref<?xf32>
  %sum2 = arith.addf %v, %v_west : f32
  %sum3 = arith.addf %sum2, %v_east : f32
  %sum4 = arith.addf %sum3, %v_north : f32
  %sum5 = arith.addf %sum4, %v_south : f32
  %mean = arith.mulf %fifth, %sum5 : f32
  memref.store %mean, %out[%at] : memref<?xf32>
}
