// One thread for each pixel: how soon its point escapes the Mandelbrot set, as
// a smooth count of steps, or -1 if it stays.

sarek.kernel @mandelbrot(%image: memref<?x?xf32>, %left: f32, %top: f32,
                         %pixel: f32, %limit: i32) block [32, 8, 1] {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %column = sarek.global_id x
  %row = sarek.global_id y
  %height = memref.dim %image, %c0 : memref<?x?xf32>
  %width = memref.dim %image, %c1 : memref<?x?xf32>
  %beside = arith.cmpi sge, %column, %width : index
  %below = arith.cmpi sge, %row, %height : index
  %outside = arith.ori %beside, %below : i1
  scf.if %outside {
    sarek.return
  }

  %across = sarek.cast %column : index to f32
  %down = sarek.cast %row : index to f32
  %cx = math.fma %across, %pixel, %left : f32
  %cy = math.fma %down, %pixel, %top : f32

  %first = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zero = arith.constant 0.0 : f32
  // Far past the 2 * 2 that proves an escape, so that the count is smooth.
  %bound = arith.constant 256.0 : f32
  %steps, %reach = sarek.loop (%step = %first, %x = %zero, %y = %zero)
      : (i32, f32, f32) -> (i32, f32) {
    %xx = arith.mulf %x, %x : f32
    %yy = arith.mulf %y, %y : f32
    %norm = arith.addf %xx, %yy : f32
    %escaped = arith.cmpf ogt, %norm, %bound : f32
    %tired = arith.cmpi sge, %step, %limit : i32
    %done = arith.ori %escaped, %tired : i1
    scf.if %done {
      sarek.break %step, %norm : i32, f32
    }
    %real = arith.subf %xx, %yy : f32
    %twice = arith.addf %x, %x : f32
    %nextX = arith.addf %real, %cx : f32
    %nextY = math.fma %twice, %y, %cy : f32
    %next = arith.addi %step, %one : i32
    sarek.continue %next, %nextX, %nextY : i32, f32, f32
  }

  // Each step squares the distance, so log2(log(distance)) says by what part
  // of a step the point overshot.
  %perDoubling = arith.constant -1.44269504 : f32
  %shift = arith.constant 4.0 : f32
  %stays = arith.constant -1.0 : f32
  %whole = arith.sitofp %steps : i32 to f32
  %shifted = arith.addf %whole, %shift : f32
  %once = math.log %reach : f32
  %again = math.log %once : f32
  %smooth = math.fma %again, %perDoubling, %shifted : f32
  %leaves = arith.cmpf ogt, %reach, %bound : f32
  %value = arith.select %leaves, %smooth, %stays : f32
  memref.store %value, %image[%row, %column] : memref<?x?xf32>
  sarek.return
}
