// a = b + s * c.

sarek.kernel @triad(%a: memref<?xf32>, %b: memref<?xf32>, %c: memref<?xf32>,
                    %s: f32, %n: i32) {
  %i = sarek.global_id x : i32
  %inside = arith.cmpi slt, %i, %n : i32
  scf.if %inside {
    %at = arith.index_cast %i : i32 to index
    %bi = memref.load %b[%at] : memref<?xf32>
    %ci = memref.load %c[%at] : memref<?xf32>
    %ai = math.fma %s, %ci, %bi : f32
    memref.store %ai, %a[%at] : memref<?xf32>
  }
}
