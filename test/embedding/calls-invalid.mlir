// RUN: sarek-opt %s --split-input-file --verify-diagnostics --sarek-lower-host

sarek.pipeline @p() {}
sarek.kernel @k() {
  // expected-error @+1 {{'p' is a pipeline, which only a 'func.func' of the host can call}}
  sarek.call @p() : () -> ()
}

// -----

// expected-error @+1 {{pipeline 'p' gets no function: upstream's dialects cannot pass '!sarek.tuple<f32>'}}
sarek.pipeline @p(%x: !sarek.tuple<f32>) {}
func.func @host(%x: !sarek.tuple<f32>) {
  sarek.call @p(%x) : (!sarek.tuple<f32>) -> ()
  return
}

// -----

// expected-remark @+1 {{pipeline 'p' gets no function}}
sarek.pipeline @p(%x: !sarek.tuple<f32>) {}

// -----

sarek.kernel @k() block [2, 1, 1] {
  // expected-note @+1 {{the condition depends on 'thread_id.x'}}
  %t = sarek.thread_id x : i32
  %odd = arith.trunci %t : i32 to i1
  // expected-note @+1 {{}}
  scf.if %odd {
    // expected-error @+1 {{barrier may not be reached by every thread}}
    sarek.barrier
  }
}
sarek.pipeline @p() {
  sarek.launch @k grid [1] ()
}
