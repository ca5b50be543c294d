// A remark names each part of a plan that does not fit the kernel.

// RUN: sarek-opt %s --sarek-serialize-blocks --sarek-jam-loops --sarek-tile-loops \
// RUN:   --sarek-gather-atomics --verify-diagnostics -o /dev/null

// expected-remark @+4 {{'serial' is not followed: the block is too large}}
// expected-remark @+3 {{'jam' is not followed: no outer loop}}
// expected-remark @+2 {{'tile' is not followed: no loop}}
// expected-remark @+1 {{'gather' is not followed: no small array}}
sarek.kernel @idle() block [64, 1, 1] attributes {
    sarek.grid = array<i32: 4, 1, 1>, sarek.plan = "gather=2+jam=2+tile=8+serial", sarek.remarks} {
  sarek.return
}
