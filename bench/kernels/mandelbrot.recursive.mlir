// mandelbrot.mlir with a tail call in place of its loop.

sarek.func @orbit(%x: f32, %y: f32, %count: i32, %cx: f32, %cy: f32, %limit: i32) -> i32 {
  %one = arith.constant 1 : i32
  %two = arith.constant 2.0 : f32
  %escape = arith.constant 4.0 : f32
  %in_time = arith.cmpi slt, %count, %limit : i32
  %yy = arith.mulf %y, %y : f32
  %norm = math.fma %x, %x, %yy : f32
  %near = arith.cmpf ole, %norm, %escape : f32
  %more = arith.andi %in_time, %near : i1
  %steps = scf.if %more -> i32 {
    %minus_yy = arith.negf %yy : f32
    %real = math.fma %x, %x, %minus_yy : f32
    %next_x = arith.addf %real, %cx : f32
    %twice_x = arith.mulf %two, %x : f32
    %next_y = math.fma %twice_x, %y, %cy : f32
    %next_count = arith.addi %count, %one : i32
    %rest = sarek.call @orbit(%next_x, %next_y, %next_count, %cx, %cy, %limit)
        : (f32, f32, i32, f32, f32, i32) -> i32
    scf.yield %rest : i32
  } else {
    scf.yield %count : i32
  }
  sarek.return %steps : i32
}

sarek.kernel @mandelbrot(%out: memref<?xi32>, %w: i32, %h: i32, %limit: i32) {
  %zero = arith.constant 0 : i32
  %origin = arith.constant 0.0 : f32
  %span = arith.constant 3.0 : f32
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

  %steps = sarek.call @orbit(%origin, %origin, %zero, %cx, %cy, %limit)
      : (f32, f32, i32, f32, f32, i32) -> i32

  %row = arith.muli %py, %w : i32
  %index = arith.addi %row, %px : i32
  %at = arith.index_cast %index : i32 to index
  memref.store %steps, %out[%at] : memref<?xi32>
}
