// RUN: sarek-opt --split-input-file --verify-diagnostics %s

sarek.pipeline @p(%x: memref<f32>) {
  // expected-error @+2 {{'memref.load' cannot be used in a pipeline}}
  // expected-note @+1 {{only kernels read and write}}
  %v = memref.load %x[] : memref<f32>
}

// -----

sarek.pipeline @p() {
  // expected-error @+2 {{'memref.alloc' cannot be used in a pipeline}}
  // expected-note @+1 {{use 'sarek.temp'}}
  %t = memref.alloc() : memref<4xf32>
}

// -----

sarek.pipeline @p(%stop: i1) {
  scf.if %stop {
    // expected-error @+1 {{a pipeline can only return at its end}}
    sarek.return
  }
}

// -----

sarek.pipeline @p(%a: f16) {
  // expected-error @+1 {{a pipeline computes in f32 and f64}}
  %b = arith.addf %a, %a : f16
}

// -----

// expected-error @+1 {{a pipeline has no results}}
sarek.pipeline @p() -> i32 {
}

// -----

// expected-error @+1 {{a pipeline has no type parameters}}
sarek.pipeline @p<T>() {
}

// -----

sarek.pipeline @p() {
  // expected-error @+1 {{expected 1 sizes for 'memref<?xf32>', but got 0}}
  %t = sarek.temp : memref<?xf32>
}

// -----

sarek.pipeline @p() {
  // expected-error @+1 {{a temporary holds signless numbers or aggregates}}
  %t = sarek.temp : memref<4xf32, strided<[2]>>
}

// -----

sarek.kernel @k() {
  // expected-error @+1 {{'sarek.launch' can only be used in a 'sarek.pipeline'}}
  sarek.launch @k grid [1] block [1] ()
}

// -----

sarek.pipeline @p() {
  // expected-error @+1 {{there is no kernel named 'p'}}
  sarek.launch @p grid [1] block [1] ()
}

// -----

sarek.kernel @k() {}
sarek.pipeline @p() {
  // expected-error @+1 {{kernel 'k' fixes no block, so the launch must give one}}
  sarek.launch @k grid [1] ()
}

// -----

sarek.kernel @k() block [8, 8, 1] {}
sarek.pipeline @p() {
  // expected-error @+1 {{kernel 'k' fixes its block at [8, 8, 1]}}
  sarek.launch @k grid [1] block [64] ()
}

// -----

sarek.kernel @k() {}
sarek.pipeline @p() {
  // expected-error @+1 {{the grid needs one, two or three sizes}}
  sarek.launch @k grid [1, 1, 1, 1] block [1] ()
}

// -----

sarek.kernel @k() {}
sarek.pipeline @p() {
  // expected-error @+1 {{the block cannot have the size 0}}
  sarek.launch @k grid [1] block [0] ()
}

// -----

// expected-note @+1 {{the kernel is declared here}}
sarek.kernel @k(%x: memref<4xf32>) {}
sarek.pipeline @p(%x: memref<?xf32>) {
  // expected-error @+1 {{argument 0 has type 'memref<?xf32>', but 'memref<4xf32>' is expected}}
  sarek.launch @k grid [1] block [1] (%x) : memref<?xf32>
}

// -----

// expected-note @+1 {{the kernel is declared here}}
sarek.kernel @k(%x: f32) {}
sarek.pipeline @p() {
  // expected-error @+1 {{in the launch of 'k': expected 1 arguments, but got 0}}
  sarek.launch @k grid [1] block [1] ()
}
