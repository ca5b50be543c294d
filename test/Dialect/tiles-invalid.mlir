// RUN: sarek-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{a tile has two sizes, as in '<64x32xf32>'}}
sarek.func private @f(!sarek.tile<4xf32>)

// -----

// expected-error @+1 {{a tile cannot be 4 x 0; it has from 1 to 262144 elements}}
sarek.func private @f(!sarek.tile<4x0xf32>)

// -----

// expected-error @+1 {{a tile cannot be 513 x 512}}
sarek.func private @f(!sarek.tile<513x512xf32>)

// -----

// expected-error @+1 {{a tile cannot hold 'index'; it holds i1, or integers or floats of up to 64 bits}}
sarek.func private @f(!sarek.tile<4x4xindex>)

// -----

// expected-error @+1 {{a tile cannot hold 'complex<f32>'}}
sarek.func private @f(!sarek.tile<4x4xcomplex<f32>>)

// -----

// expected-error @+1 {{a member must be a number, an aggregate or a type variable}}
sarek.func private @f(!sarek.tuple<!sarek.tile<2x3xf32>>)

// -----

// expected-error @+1 {{invalid memref element type}}
sarek.func private @f(memref<4x!sarek.tile<2x3xf32>>)

// -----

// expected-error @+1 {{argument 0 has type '!sarek.tile<2x3xf32>', but must be a number, an aggregate or a ranked memref}}
sarek.kernel @k(%t: !sarek.tile<2x3xf32>) {
}

// -----

sarek.func @f(%a: memref<?x?xf16>, %i: index) {
  // expected-error @+1 {{needs a tile of the array's type 'f16', not of 'f32'}}
  %t = sarek.tile_load %a[%i, %i] : memref<?x?xf16> -> !sarek.tile<2x3xf32>
}

// -----

sarek.func @f(%a: memref<?xf32>, %i: index) {
  // expected-error @+1 {{operand #0 must be 2D memref}}
  %t = sarek.tile_load %a[%i, %i] : memref<?xf32> -> !sarek.tile<2x3xf32>
}

// -----

sarek.func @f(%a: memref<?x?xf32>, %i: index) {
  // expected-error @+1 {{needs a fill value of type 'f32'}}
  %t = "sarek.tile_load"(%a, %i, %i, %i) : (memref<?x?xf32>, index, index, index) -> !sarek.tile<2x3xf32>
}

// -----

sarek.func @f(%t: !sarek.tile<2x3xf32>, %a: memref<?x?xi32>, %i: index) {
  // expected-error @+1 {{needs a tile of the array's type 'i32', not of 'f32'}}
  sarek.tile_store %t, %a[%i, %i] : !sarek.tile<2x3xf32> -> memref<?x?xi32>
}

// -----

sarek.func @f(%a: memref<?xf16>, %n: i64, %ok: i1, %x: f32) {
  // expected-error @+1 {{needs a tile of the array's type 'f16', not of 'f32'}}
  %t = sarek.tile_read %a[%n] size [%n, %n] stride [%n, %n] at [%n, %n] if %ok
      fill %x : memref<?xf16>, f32 -> !sarek.tile<2x3xf32>
}

// -----

sarek.func @f(%a: memref<?xf32>, %n: i64, %ok: i1) {
  // expected-error @+1 {{needs a fill value of type 'f32'}}
  %t = sarek.tile_read %a[%n] size [%n, %n] stride [%n, %n] at [%n, %n] if %ok
      fill %n : memref<?xf32>, i64 -> !sarek.tile<2x3xf32>
}

// -----

sarek.func @f(%t: !sarek.tile<2x3xf32>, %a: memref<?xf16>, %n: i64, %ok: i1) {
  // expected-error @+1 {{needs a tile of the array's type 'f16', not of 'f32'}}
  sarek.tile_write %t, %a[%n] size [%n, %n] stride [%n, %n] at [%n, %n] if %ok
      : !sarek.tile<2x3xf32> -> memref<?xf16>
}

// -----

sarek.func @f(%x: f16) {
  // expected-error @+1 {{the value is an element of the result}}
  %t = "sarek.tile_full"(%x) : (f16) -> !sarek.tile<2x3xf32>
}

// -----

sarek.func @f() {
  // expected-error @+1 {{gives integers of 32 or 64 bits, not 'f32'}}
  %t = sarek.tile_iota 0 : !sarek.tile<2x3xf32>
}

// -----

sarek.func @f() {
  // expected-error @+1 {{needs the axis 0 or 1}}
  %t = sarek.tile_iota 2 : !sarek.tile<2x3xi32>
}

// -----

sarek.func @f(%t: !sarek.tile<2x3xf32>, %x: f32) {
  // expected-error @+1 {{needs one argument of its region for each input}}
  %u = sarek.tile_map(%t) : (!sarek.tile<2x3xf32>) -> !sarek.tile<2x3xf32> {
    sarek.yield %x : f32
  }
}

// -----

sarek.func @f(%t: !sarek.tile<2x3xf32>, %x: f32) {
  // expected-error @+1 {{needs an argument of type 'f32' for '!sarek.tile<2x3xf32>'}}
  %u = sarek.tile_map(%t) : (!sarek.tile<2x3xf32>) -> !sarek.tile<2x3xf32> {
  ^bb0(%e: f16):
    sarek.yield %x : f32
  }
}

// -----

sarek.func @f(%t: !sarek.tile<2x3xf32>) {
  // expected-error @+1 {{cannot broadcast '!sarek.tile<2x3xf32>' to '!sarek.tile<4x3xf32>'; each size must be the result's, or 1}}
  %u = sarek.tile_map(%t) : (!sarek.tile<2x3xf32>) -> !sarek.tile<4x3xf32> {
  ^bb0(%e: f32):
    sarek.yield %e : f32
  }
}

// -----

sarek.func @f(%x: i32) {
  %u = sarek.tile_map() : () -> !sarek.tile<2x3xf32> {
    // expected-error @+1 {{the tile's elements are}}
    sarek.yield %x : i32
  }
}

// -----

sarek.func @f(%t: !sarek.tile<2x3xf32>) {
  // expected-error @+1 {{gives '!sarek.tile<3x2xf32>', not '!sarek.tile<2x3xf32>'}}
  %u = sarek.tile_transpose %t : !sarek.tile<2x3xf32> -> !sarek.tile<2x3xf32>
}

// -----

sarek.func @f(%a: !sarek.tile<2x3xf32>, %b: !sarek.tile<2x3xf32>, %c: !sarek.tile<2x3xf32>) {
  // expected-error @+1 {{needs tiles of the shapes M x K, K x N and M x N}}
  %d = sarek.tile_matmul %a, %b, %c : !sarek.tile<2x3xf32>, !sarek.tile<2x3xf32> -> !sarek.tile<2x3xf32>
}

// -----

sarek.func @f(%a: !sarek.tile<2x3xf32>, %b: !sarek.tile<3x4xf32>, %c: !sarek.tile<2x3xf32>) {
  // expected-error @+1 {{needs tiles of the shapes M x K, K x N and M x N}}
  %d = sarek.tile_matmul %a, %b, %c : !sarek.tile<2x3xf32>, !sarek.tile<3x4xf32> -> !sarek.tile<2x3xf32>
}

// -----

sarek.func @f(%a: !sarek.tile<2x2xf16>, %b: !sarek.tile<2x2xbf16>, %c: !sarek.tile<2x2xf32>) {
  // expected-error @+1 {{cannot multiply 'f16' by 'bf16'; both must be f16, bf16, f32, f64 or integers of 8 bits}}
  %d = sarek.tile_matmul %a, %b, %c : !sarek.tile<2x2xf16>, !sarek.tile<2x2xbf16> -> !sarek.tile<2x2xf32>
}

// -----

sarek.func @f(%a: !sarek.tile<2x2xi32>, %b: !sarek.tile<2x2xi32>, %c: !sarek.tile<2x2xi32>) {
  // expected-error @+1 {{cannot multiply 'i32' by 'i32'}}
  %d = sarek.tile_matmul %a, %b, %c : !sarek.tile<2x2xi32>, !sarek.tile<2x2xi32> -> !sarek.tile<2x2xi32>
}

// -----

sarek.func @f(%a: !sarek.tile<2x2xf16>, %b: !sarek.tile<2x2xf16>, %c: !sarek.tile<2x2xf16>) {
  // expected-error @+1 {{sums products of 'f16' in 'f32', not in 'f16'}}
  %d = sarek.tile_matmul %a, %b, %c : !sarek.tile<2x2xf16>, !sarek.tile<2x2xf16> -> !sarek.tile<2x2xf16>
}

// -----

sarek.func @f(%t: !sarek.tile<2x3xf32>) {
  // expected-error @+1 {{needs the axis 0 or 1}}
  %u = sarek.tile_reduce add %t axis 2 : !sarek.tile<2x3xf32> -> !sarek.tile<2x1xf32>
}

// -----

sarek.func @f(%t: !sarek.tile<2x3xf32>) {
  // expected-error @+1 {{gives '!sarek.tile<1x3xf32>', not '!sarek.tile<2x1xf32>'}}
  %u = sarek.tile_reduce add %t axis 0 : !sarek.tile<2x3xf32> -> !sarek.tile<2x1xf32>
}

// -----

sarek.func @f(%t: !sarek.tile<2x3xf32>) {
  // expected-error @+1 {{cannot apply 'xor' to 'f32'}}
  %u = sarek.tile_reduce xor %t axis 1 : !sarek.tile<2x3xf32> -> !sarek.tile<2x1xf32>
}

// -----

sarek.func @f(%t: !sarek.tile<2x3xf32>) {
  // expected-error @+1 {{cannot print '!sarek.tile<2x3xf32>' with '%f'}}
  sarek.printf "%f", %t : !sarek.tile<2x3xf32>
}

// -----

sarek.func @f(%t: !sarek.tile<2x3xf32>, %lane: i32) {
  // expected-error @+1 {{needs a number, not '!sarek.tile<2x3xf32>'}}
  %u = sarek.shuffle idx %t, %lane : !sarek.tile<2x3xf32>
}

// -----

sarek.func @f(%t: !sarek.tile<2x3xf32>) {
  // expected-error @+1 {{cannot apply 'add' to '!sarek.tile<2x3xf32>'}}
  %u = sarek.block_reduce add %t : !sarek.tile<2x3xf32>
}

// -----

sarek.func @f(%t: !sarek.tile<2x3xf32>) {
  // expected-error @+1 {{cannot apply 'add' to '!sarek.tile<2x3xf32>'}}
  %u = sarek.warp_reduce add %t : !sarek.tile<2x3xf32>
}

// -----

sarek.func @f(%x: f32) {
  // expected-error @+1 {{takes 16 numbers, and gives 4}}
  %d = sarek.warp_matmul %x, %x, %x : (f32, f32, f32) -> f32
}

// -----

sarek.func @f(%a: f16, %c: f16) {
  // expected-error @+1 {{needs numbers that are all f32, f64 or i32, or else factors of f16 and a total of f32}}
  %d:4 = sarek.warp_matmul %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %c, %c, %c, %c
      : (f16, f16, f16, f16, f16, f16, f16, f16, f16, f16, f16, f16, f16, f16, f16, f16) -> (f16, f16, f16, f16)
}

// -----

sarek.func @f(%a: bf16, %c: f32) {
  // expected-error @+1 {{needs numbers that are all f32, f64 or i32}}
  %d:4 = sarek.warp_matmul %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %c, %c, %c, %c
      : (bf16, bf16, bf16, bf16, bf16, bf16, bf16, bf16, bf16, bf16, bf16, bf16, f32, f32, f32, f32) -> (f32, f32, f32, f32)
}

// -----

sarek.func @f(%a: f32, %c: f32) {
  // expected-error @+1 {{needs numbers that are all f32, f64 or i32}}
  %d:4 = sarek.warp_matmul %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %a, %c, %c, %c, %c
      : (f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32) -> (f64, f64, f64, f64)
}
