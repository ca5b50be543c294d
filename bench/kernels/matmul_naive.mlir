// The product of two square matrices, with one thread an element.

sarek.kernel @matmul_naive(%c: memref<?xf32>, %a: memref<?xf32>,
                           %b: memref<?xf32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %nothing = arith.constant 0.0 : f32
  %x = sarek.global_id x : i32
  %y = sarek.global_id y : i32

  %x_outside = arith.cmpi sge, %x, %n : i32
  %y_outside = arith.cmpi sge, %y, %n : i32
  %outside = arith.ori %x_outside, %y_outside : i1
  scf.if %outside {
    sarek.return
  }

  %total = scf.for %k = %zero to %n step %one
      iter_args(%sum = %nothing) -> f32 : i32 {
    %a_row = arith.muli %y, %n : i32
    %a_index = arith.addi %a_row, %k : i32
    %a_at = arith.index_cast %a_index : i32 to index
    %a_value = memref.load %a[%a_at] : memref<?xf32>
    %b_row = arith.muli %k, %n : i32
    %b_index = arith.addi %b_row, %x : i32
    %b_at = arith.index_cast %b_index : i32 to index
    %b_value = memref.load %b[%b_at] : memref<?xf32>
    %next = math.fma %a_value, %b_value, %sum : f32
    scf.yield %next : f32
  }

  %row = arith.muli %y, %n : i32
  %index = arith.addi %row, %x : i32
  %at = arith.index_cast %index : i32 to index
  memref.store %total, %c[%at] : memref<?xf32>
}
