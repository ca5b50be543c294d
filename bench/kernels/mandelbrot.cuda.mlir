// mandelbrot.mlir as nvcc contracts it: x * x and y * y serve two sums each, and
// it fuses neither. The other rounding changes the counts of over 0.1% of pixels.

sarek.kernel @mandelbrot(%out: memref<?xi32>, %w: i32, %h: i32, %limit: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %origin = arith.constant 0.0 : f32
  %two = arith.constant 2.0 : f32
  %span = arith.constant 3.0 : f32
  %escape = arith.constant 4.0 : f32
  %left = arith.constant -2.0 : f32
  %top = arith.constant -1.5 : f32
  %px = sarek.global_id x : i32
  %py = sarek.global_id y : i32

  %x_outside = arith.cmpi sge, %px, %w : i32
  %y_outside = arith.cmpi sge, %py, %h : i32
  %outside = arith.ori %x_outside, %y_outside : i1
  scf.if %outside {
    sarek.return
  }

  %px_float = arith.sitofp %px : i32 to f32
  %w_float = arith.sitofp %w : i32 to f32
  %x_scaled = arith.mulf %span, %px_float : f32
  %x_offset = arith.divf %x_scaled, %w_float : f32
  %cx = arith.addf %left, %x_offset : f32
  %py_float = arith.sitofp %py : i32 to f32
  %h_float = arith.sitofp %h : i32 to f32
  %y_scaled = arith.mulf %span, %py_float : f32
  %y_offset = arith.divf %y_scaled, %h_float : f32
  %cy = arith.addf %top, %y_offset : f32

  %last_x, %last_y, %steps = scf.while (%x = %origin, %y = %origin, %count = %zero)
      : (f32, f32, i32) -> (f32, f32, i32) {
    %in_time = arith.cmpi slt, %count, %limit : i32
    %xx = arith.mulf %x, %x : f32
    %yy = arith.mulf %y, %y : f32
    %norm = arith.addf %xx, %yy : f32
    %near = arith.cmpf ole, %norm, %escape : f32
    %more = arith.andi %in_time, %near : i1
    scf.condition(%more) %x, %y, %count : f32, f32, i32
  } do {
  ^bb0(%x: f32, %y: f32, %count: i32):
    %xx = arith.mulf %x, %x : f32
    %yy = arith.mulf %y, %y : f32
    %real = arith.subf %xx, %yy : f32
    %next_x = arith.addf %real, %cx : f32
    %twice_x = arith.mulf %two, %x : f32
    %next_y = math.fma %twice_x, %y, %cy : f32
    %next_count = arith.addi %count, %one : i32
    scf.yield %next_x, %next_y, %next_count : f32, f32, i32
  }

  %row = arith.muli %py, %w : i32
  %index = arith.addi %row, %px : i32
  %at = arith.index_cast %index : i32 to index
  memref.store %steps, %out[%at] : memref<?xi32>
}
