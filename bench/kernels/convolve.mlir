// A two-dimensional filter of radius r.

sarek.kernel @convolve(%out: memref<?xf32>, %in: memref<?xf32>,
                       %taps: memref<?xf32>, %w: i32, %h: i32, %r: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %nothing = arith.constant 0.0 : f32
  %x = sarek.global_id x : i32
  %y = sarek.global_id y : i32

  %x_end = arith.subi %w, %r : i32
  %y_end = arith.subi %h, %r : i32
  %x_low = arith.cmpi slt, %x, %r : i32
  %y_low = arith.cmpi slt, %y, %r : i32
  %x_high = arith.cmpi sge, %x, %x_end : i32
  %y_high = arith.cmpi sge, %y, %y_end : i32
  %low = arith.ori %x_low, %y_low : i1
  %low_or_right = arith.ori %low, %x_high : i1
  %outside = arith.ori %low_or_right, %y_high : i1
  scf.if %outside {
    sarek.return
  }

  %begin = arith.subi %zero, %r : i32
  %end = arith.addi %r, %one : i32
  %total = scf.for %j = %begin to %end step %one
      iter_args(%above = %nothing) -> f32 : i32 {
    %through = scf.for %i = %begin to %end step %one
        iter_args(%sum = %above) -> f32 : i32 {
      %in_y = arith.addi %y, %j : i32
      %in_row = arith.muli %in_y, %w : i32
      %in_middle = arith.addi %in_row, %x : i32
      %in_index = arith.addi %in_middle, %i : i32
      %in_at = arith.index_cast %in_index : i32 to index
      %v = memref.load %in[%in_at] : memref<?xf32>

      %tap_y = arith.addi %j, %r : i32
      %diameter = arith.muli %two, %r : i32
      %side = arith.addi %diameter, %one : i32
      %tap_row = arith.muli %tap_y, %side : i32
      %tap_shifted = arith.addi %tap_row, %i : i32
      %tap_index = arith.addi %tap_shifted, %r : i32
      %tap_at = arith.index_cast %tap_index : i32 to index
      %tap = memref.load %taps[%tap_at] : memref<?xf32>

      %next = math.fma %v, %tap, %sum : f32
      scf.yield %next : f32
    }
    scf.yield %through : f32
  }

  %row = arith.muli %y, %w : i32
  %index = arith.addi %row, %x : i32
  %at = arith.index_cast %index : i32 to index
  memref.store %total, %out[%at] : memref<?xf32>
}
