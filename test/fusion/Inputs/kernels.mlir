// Kernels for the tests, which put this file before their own pipelines.

!v = memref<?xf32>
!m = memref<?x?xf32>
!tile = memref<64xf32, #gpu.address_space<workgroup>>

sarek.func private @inside(%i: index, %a: !v) -> i1 {
  %zero = arith.constant 0 : index
  %n = memref.dim %a, %zero : !v
  %inside = arith.cmpi slt, %i, %n : index
  sarek.return %inside : i1
}

sarek.kernel @square(%out: !v, %x: !v) {
  %i = sarek.global_id x
  %inside = sarek.call @inside(%i, %out) : (index, !v) -> i1
  scf.if %inside {
    %a = memref.load %x[%i] : !v
    %b = arith.mulf %a, %a : f32
    memref.store %b, %out[%i] : !v
  }
}

// Spells out its id, and returns early.
sarek.kernel @shift(%out: !v, %x: !v, %by: f32) {
  %zero = arith.constant 0 : index
  %block = sarek.block_id x
  %size = sarek.block_dim x
  %thread = sarek.thread_id x
  %first = arith.muli %block, %size : index
  %i = arith.addi %first, %thread : index
  %n = memref.dim %out, %zero : !v
  %outside = arith.cmpi sge, %i, %n : index
  scf.if %outside {
    sarek.return
  }
  %a = memref.load %x[%i] : !v
  %b = arith.addf %a, %by : f32
  memref.store %b, %out[%i] : !v
}

sarek.kernel @add(%out: !v, %x: !v, %y: !v) {
  %i = sarek.global_id x
  %inside = sarek.call @inside(%i, %out) : (index, !v) -> i1
  scf.if %inside {
    %a = memref.load %x[%i] : !v
    %b = memref.load %y[%i] : !v
    %c = arith.addf %a, %b : f32
    memref.store %c, %out[%i] : !v
  }
}

sarek.kernel @costly(%out: !v, %x: !v) {
  %i = sarek.global_id x
  %inside = sarek.call @inside(%i, %out) : (index, !v) -> i1
  scf.if %inside {
    %a = memref.load %x[%i] : !v
    %b = math.sin %a : f32
    %c = math.exp %b : f32
    memref.store %c, %out[%i] : !v
  }
}

sarek.kernel @difference(%out: !v, %x: !v) {
  %one = arith.constant 1 : index
  %i = sarek.global_id x
  %next = arith.addi %i, %one : index
  %inside = sarek.call @inside(%next, %x) : (index, !v) -> i1
  scf.if %inside {
    %a = memref.load %x[%i] : !v
    %b = memref.load %x[%next] : !v
    %c = arith.subf %b, %a : f32
    memref.store %c, %out[%i] : !v
  }
}

sarek.kernel @gather(%out: !v, %x: !v, %from: memref<?xindex>) {
  %i = sarek.global_id x
  %j = memref.load %from[%i] : memref<?xindex>
  %a = memref.load %x[%j] : !v
  memref.store %a, %out[%i] : !v
}

sarek.kernel @sums(%out: !v, %x: !v) block [64, 1, 1] {
  %i = sarek.global_id x
  %inside = sarek.call @inside(%i, %x) : (index, !v) -> i1
  %a = scf.if %inside -> f32 {
    %a = memref.load %x[%i] : !v
    scf.yield %a : f32
  } else {
    %none = arith.constant 0.0 : f32
    scf.yield %none : f32
  }
  %sum = sarek.block_reduce add %a : f32
  %block = sarek.block_id x
  memref.store %sum, %out[%block] : !v
}

sarek.kernel @divide(%out: !v, %x: !v, %by: !v) {
  %zero = arith.constant 0 : index
  %i = sarek.global_id x
  %inside = sarek.call @inside(%i, %out) : (index, !v) -> i1
  scf.if %inside {
    %a = memref.load %x[%i] : !v
    %b = memref.load %by[%zero] : !v
    %c = arith.divf %a, %b : f32
    memref.store %c, %out[%i] : !v
  }
}
