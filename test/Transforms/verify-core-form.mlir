// RUN: sarek-opt %s --split-input-file --sarek-verify-core-form --verify-diagnostics

// expected-error @+1 {{argument 0 has type 'memref<?x?xf32>', which core form does not allow}}
sarek.kernel @rank(%a: memref<?x?xf32>) {
}

// -----

// expected-error @+1 {{argument 0 needs a 'sarek.slot' in core form}}
sarek.kernel @slot(%n: i32) {
}

// -----

sarek.kernel @early_exit(%c: i1 {sarek.slot = #sarek.slot<scalar, 0, 0>}) {
  scf.if %c {
    // expected-error @+1 {{is not part of core form}}
    sarek.return
  }
}

// -----

// EXAMPLE: --sarek-verify-core-form
sarek.kernel @chosen_buffer(%c: i1 {sarek.slot = #sarek.slot<scalar, 0, 0>}) {
  %a = sarek.local : memref<4xf32>
  // expected-error @+1 {{has a result of type 'memref<4xf32>', which core form does not allow here}}
  %b = arith.select %c, %a, %a : memref<4xf32>
}
// END EXAMPLE
