// What cannot be taken is named, at its place.
// RUN: sarek-opt %s --split-input-file --verify-diagnostics --convert-gpu-to-sarek

gpu.module @m {
  gpu.func @k() kernel {
    // expected-error @+1 {{'gpu.cluster_id' cannot be used in a kernel}}
    %c = gpu.cluster_id x
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%v: vector<4xi32>) kernel {
    // expected-error @+1 {{'vector.bitcast' cannot be used in a kernel}}
    %w = vector.bitcast %v : vector<4xi32> to vector<2xi64>
    gpu.return
  }
}

// -----

gpu.module @m {
  gpu.func @k(%x: f32) kernel {
    // expected-error @+1 {{up to 1024, which 'vector<[4]xf32>' does not}}
    %v = vector.broadcast %x : f32 to vector<[4]xf32>
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @+1 {{an argument cannot hold 'vector<3xf32>', whose layout depends on the target}}
  gpu.func @k(%a: memref<?xvector<3xf32>>) kernel {
    gpu.return
  }
}

// -----

gpu.module @m {
  // expected-error @+1 {{'llvm.func' cannot be taken from a 'gpu.module'}}
  llvm.func @__nv_sinf(f32) -> f32
}

// -----

gpu.module @m {
  func.func private @missing()
  gpu.func @k() kernel {
    // expected-error @+1 {{function 'missing' is declared, but no module defines it}}
    func.call @missing() : () -> ()
    gpu.return
  }
}

// -----

!raw = memref<?xi8, #gpu.address_space<workgroup>>
gpu.module @m {
  gpu.func @k() kernel {
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %raw = gpu.dynamic_shared_memory : !raw
    // expected-note @+1 {{the other view is here}}
    %a = memref.view %raw[%c0][] : !raw to memref<4xf32, #gpu.address_space<workgroup>>
    // expected-error @+1 {{views of dynamic shared memory must be the same, or not overlap}}
    %b = memref.view %raw[%c8][] : !raw to memref<4xi32, #gpu.address_space<workgroup>>
    gpu.return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    gpu.func @k() kernel {
      gpu.return
    }
  }
  func.func @f(%n: index) {
    // expected-error @+1 {{'gpu.launch_func' cannot be taken with clusters of blocks}}
    gpu.launch_func @m::@k clusters in (%n, %n, %n) blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
}

// -----

func.func @f() -> !gpu.async.token {
  %token = gpu.wait async
  // expected-error @+1 {{'func.return' cannot be taken in a function that launches kernels, or with a token of theirs}}
  return %token : !gpu.async.token
}

// -----

func.func @waits_inside() {
  %c1 = arith.constant 1 : index
  %token = gpu.wait async
  // expected-error @below {{a launch cannot pass a token}}
  gpu.launch blocks(%i, %j, %k) in (%a = %c1, %b = %c1, %c = %c1)
             threads(%p, %q, %r) in (%d = %c1, %e = %c1, %f = %c1) {
    gpu.wait [%token]
    gpu.terminator
  }
  return
}
