// The pull of all bodies on each.

!Body = !sarek.record<Body, x: f32, y: f32, z: f32, mass: f32>

sarek.kernel @nbody(%acc: memref<?x!Body>, %bodies: memref<?x!Body>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %nothing = arith.constant 0.0 : f32
  %softening = arith.constant 0.01 : f32
  %i = sarek.global_id x : i32
  %outside = arith.cmpi sge, %i, %n : i32
  scf.if %outside {
    sarek.return
  }
  %at = arith.index_cast %i : i32 to index
  %me = memref.load %bodies[%at] : memref<?x!Body>
  %still = sarek.pack %nothing, %nothing, %nothing, %nothing : !Body

  %total = scf.for %j = %zero to %n step %one
      iter_args(%a = %still) -> !Body : i32 {
    %at_j = arith.index_cast %j : i32 to index
    %other = memref.load %bodies[%at_j] : memref<?x!Body>

    %other_x = sarek.get %other["x"] : !Body
    %other_y = sarek.get %other["y"] : !Body
    %other_z = sarek.get %other["z"] : !Body
    %my_x = sarek.get %me["x"] : !Body
    %my_y = sarek.get %me["y"] : !Body
    %my_z = sarek.get %me["z"] : !Body
    %dx = arith.subf %other_x, %my_x : f32
    %dy = arith.subf %other_y, %my_y : f32
    %dz = arith.subf %other_z, %my_z : f32

    %yy = arith.mulf %dy, %dy : f32
    %xx_yy = math.fma %dx, %dx, %yy : f32
    %square = math.fma %dz, %dz, %xx_yy : f32
    %softened = arith.addf %square, %softening : f32
    %inv = math.rsqrt %softened : f32

    %mass = sarek.get %other["mass"] : !Body
    %once = arith.mulf %mass, %inv : f32
    %twice = arith.mulf %once, %inv : f32
    %pull = arith.mulf %twice, %inv : f32

    %ax = sarek.get %a["x"] : !Body
    %new_x = math.fma %dx, %pull, %ax : f32
    %with_x = sarek.set %new_x, %a["x"] : !Body
    %ay = sarek.get %with_x["y"] : !Body
    %new_y = math.fma %dy, %pull, %ay : f32
    %with_y = sarek.set %new_y, %with_x["y"] : !Body
    %az = sarek.get %with_y["z"] : !Body
    %new_z = math.fma %dz, %pull, %az : f32
    %with_z = sarek.set %new_z, %with_y["z"] : !Body
    scf.yield %with_z : !Body
  }
  memref.store %total, %acc[%at] : memref<?x!Body>
}
