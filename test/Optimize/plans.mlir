// The parts of a plan, and their limits.

// RUN: sarek-opt %s --split-input-file --verify-diagnostics --sarek-lower-to-core --sarek-coarsen

// A plan is printed in one order, and without factors of one.
// expected-remark @+1 {{'regroup=1024+gather=1024+jam=16+tile=1024+unroll=1024+blocks=2+serial'}}
sarek.kernel @greatest() block [64, 1, 1] attributes {sarek.remarks,
    sarek.plan = "serial+blocks=2x1+unroll=1024+tile=1024+jam=16+gather=1024+regroup=1024x1"} {
}

// -----

// expected-error @+1 {{'jam=32' is not part of a plan; join with '+' any of scalar, serial, stream, blocks=XxY, threads=XxY, neighbours=XxY, vectors=N and jam=N, with powers of two up to 16, regroup=XxY, gather=N, tile=N, unroll=N and band=N, up to 1024, and stages=N, up to 16}}
sarek.kernel @large_factor() attributes {sarek.plan = "tile=8+jam=32"} {
}

// -----

// expected-error @+1 {{'tile=2048' is not part of a plan}}
sarek.kernel @large_size() attributes {sarek.plan = "tile=2048"} {
}

// -----

// expected-error @+1 {{'regroup=24x2' is not part of a plan}}
sarek.kernel @no_power_of_two() attributes {sarek.plan = "regroup=24x2"} {
}

// -----

// expected-error @+1 {{'regroup=0' is not part of a plan}}
sarek.kernel @zero() attributes {sarek.plan = "regroup=0"} {
}

// -----

// expected-error @+1 {{'gather=2x2' is not part of a plan}}
sarek.kernel @too_many_axes() attributes {sarek.plan = "gather=2x2"} {
}

// -----

// expected-error @+1 {{'unroll' is not part of a plan}}
sarek.kernel @no_number() attributes {sarek.plan = "unroll"} {
}

// -----

// expected-error @+1 {{'serial=2' is not part of a plan}}
sarek.kernel @needless_number() attributes {sarek.plan = "serial=2"} {
}
