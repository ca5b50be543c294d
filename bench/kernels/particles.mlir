// Moves each particle along its velocity.

!Particle = !sarek.record<Particle, x: f32, y: f32, vx: f32, vy: f32, mass: f32>

sarek.kernel @particles(%ps: memref<?x!Particle>, %dt: f32, %n: i32) {
  %i = sarek.global_id x : i32
  %outside = arith.cmpi sge, %i, %n : i32
  scf.if %outside {
    sarek.return
  }
  %at = arith.index_cast %i : i32 to index
  %p = memref.load %ps[%at] : memref<?x!Particle>

  %x = sarek.get %p["x"] : !Particle
  %vx = sarek.get %p["vx"] : !Particle
  %new_x = math.fma %vx, %dt, %x : f32
  %half_moved = sarek.set %new_x, %p["x"] : !Particle

  %y = sarek.get %half_moved["y"] : !Particle
  %vy = sarek.get %half_moved["vy"] : !Particle
  %new_y = math.fma %vy, %dt, %y : f32
  %moved = sarek.set %new_y, %half_moved["y"] : !Particle

  memref.store %moved, %ps[%at] : memref<?x!Particle>
}
