// A whole program in upstream's dialects. Its sizes are not known to the passes.

#all = affine_map<(i, j) -> (i, j)>
!matrix = memref<?x?xf32, strided<[?, ?], offset: ?>>

func.func private @printF32(f32)
func.func private @printNewline()

// c = -(a * b + k)
func.func @affine_map(%a: !matrix, %b: !matrix, %c: !matrix, %k: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %c, %c0 : !matrix
  %columns = memref.dim %c, %c1 : !matrix
  %t = memref.alloc(%rows, %columns) : memref<?x?xf32>
  linalg.fill ins(%k : f32) outs(%t : memref<?x?xf32>)
  linalg.matmul ins(%a, %b : !matrix, !matrix) outs(%t : memref<?x?xf32>)
  linalg.negf ins(%t : memref<?x?xf32>) outs(%c : !matrix)
  memref.dealloc %t : memref<?x?xf32>
  return
}

memref.global constant @left : memref<2x3xf32> = dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %half = arith.constant 0.5 : f32
  %left = memref.get_global @left : memref<2x3xf32>
  // One array holds the right factor, and in its last two columns the result.
  %both = memref.alloc() : memref<3x4xf32>
  scf.for %i = %c0 to %c3 step %c1 {
    scf.for %j = %c0 to %c4 step %c1 {
      %n = affine.apply affine_map<(i, j) -> (4 * i + j)>(%i, %j)
      %m = arith.index_cast %n : index to i32
      %v = arith.sitofp %m : i32 to f32
      memref.store %v, %both[%i, %j] : memref<3x4xf32>
    }
  }
  %right = memref.subview %both[0, 0] [3, 2] [1, 1] : memref<3x4xf32> to memref<3x2xf32, strided<[4, 1]>>
  %result = memref.subview %both[1, 2] [2, 2] [1, 1] : memref<3x4xf32> to memref<2x2xf32, strided<[4, 1], offset: 6>>
  %a = memref.cast %left : memref<2x3xf32> to !matrix
  %b = memref.cast %right : memref<3x2xf32, strided<[4, 1]>> to !matrix
  %c = memref.cast %result : memref<2x2xf32, strided<[4, 1], offset: 6>> to !matrix
  call @affine_map(%a, %b, %c, %half) : (!matrix, !matrix, !matrix, f32) -> ()
  scf.for %i = %c0 to %c3 step %c1 {
    scf.for %j = %c0 to %c4 step %c1 {
      %v = memref.load %both[%i, %j] : memref<3x4xf32>
      func.call @printF32(%v) : (f32) -> ()
      func.call @printNewline() : () -> ()
    }
  }
  return
}
