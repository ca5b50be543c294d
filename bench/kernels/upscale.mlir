// Doubles an image of w x w pixels, by the mean of the nearest ones.

sarek.kernel @upscale(%out: memref<?xf32>, %in: memref<?xf32>, %w: i32) {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %quarter = arith.constant 0.25 : f32
  %x = sarek.global_id x : i32
  %y = sarek.global_id y : i32
  %side = arith.muli %two, %w : i32
  %past_x = arith.cmpi sge, %x, %side : i32
  %past_y = arith.cmpi sge, %y, %side : i32
  %outside = arith.ori %past_x, %past_y : i1
  scf.if %outside {
    sarek.return
  }

  %last = arith.subi %w, %one : i32
  %left = arith.divsi %x, %two : i32
  %next_x = arith.addi %x, %one : i32
  %half_x = arith.divsi %next_x, %two : i32
  %right = arith.minsi %half_x, %last : i32
  %upper = arith.divsi %y, %two : i32
  %top = arith.muli %upper, %w : i32
  %next_y = arith.addi %y, %one : i32
  %half_y = arith.divsi %next_y, %two : i32
  %lower = arith.minsi %half_y, %last : i32
  %bottom = arith.muli %lower, %w : i32
  %i_a = arith.addi %top, %left : i32
  %i_b = arith.addi %top, %right : i32
  %i_c = arith.addi %bottom, %left : i32
  %i_d = arith.addi %bottom, %right : i32
  %at_a = arith.index_cast %i_a : i32 to index
  %a = memref.load %in[%at_a] : memref<?xf32>
  %at_b = arith.index_cast %i_b : i32 to index
  %b = memref.load %in[%at_b] : memref<?xf32>
  %at_c = arith.index_cast %i_c : i32 to index
  %c = memref.load %in[%at_c] : memref<?xf32>
  %at_d = arith.index_cast %i_d : i32 to index
  %d = memref.load %in[%at_d] : memref<?xf32>
  %sum2 = arith.addf %a, %b : f32
  %sum3 = arith.addf %sum2, %c : f32
  %sum4 = arith.addf %sum3, %d : f32
  %mean = arith.mulf %quarter, %sum4 : f32
  %start = arith.muli %y, %side : i32
  %i = arith.addi %start, %x : i32
  %at_out = arith.index_cast %i : i32 to index
  memref.store %mean, %out[%at_out] : memref<?xf32>
}
