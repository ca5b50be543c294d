// The squared distance of each point to its nearest centre.

sarek.kernel @kmeans(%out: memref<?xf32>, %points: memref<?xf32>, %centres: memref<?xf32>,
                     %n: i32, %dims: i32, %k: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %nothing = arith.constant 0.0 : f32
  %infinity = arith.constant 0x7F800000 : f32
  %i = sarek.global_id x : i32
  %outside = arith.cmpi sge, %i, %n : i32
  scf.if %outside {
    sarek.return
  }

  %nearest = scf.for %c = %zero to %k step %one iter_args(%best = %infinity) -> f32 : i32 {
    %distance = scf.for %d = %zero to %dims step %one iter_args(%sum = %nothing) -> f32 : i32 {
      %feature = arith.muli %d, %n : i32
      %i_point = arith.addi %feature, %i : i32
      %start = arith.muli %c, %dims : i32
      %i_centre = arith.addi %start, %d : i32
      %at_point = arith.index_cast %i_point : i32 to index
      %point = memref.load %points[%at_point] : memref<?xf32>
      %at_centre = arith.index_cast %i_centre : i32 to index
      %centre = memref.load %centres[%at_centre] : memref<?xf32>
      %delta = arith.subf %point, %centre : f32
      %more = math.fma %delta, %delta, %sum : f32
      scf.yield %more : f32
    }
    %better = arith.minnumf %best, %distance : f32
    scf.yield %better : f32
  }
  %at_out = arith.index_cast %i : i32 to index
  memref.store %nearest, %out[%at_out] : memref<?xf32>
}
