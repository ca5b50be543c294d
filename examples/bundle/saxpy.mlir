// y = a * x + y
sarek.kernel @saxpy(%y: memref<?xf32>, %x: memref<?xf32>, %a: f32) {
  %c0 = arith.constant 0 : index
  %i = sarek.global_id x
  %n = memref.dim %y, %c0 : memref<?xf32>
  %inside = arith.cmpi slt, %i, %n : index
  scf.if %inside {
    %xi = memref.load %x[%i] : memref<?xf32>
    %yi = memref.load %y[%i] : memref<?xf32>
    %product = arith.mulf %a, %xi : f32
    %sum = arith.addf %product, %yi : f32
    memref.store %sum, %y[%i] : memref<?xf32>
  }
}
