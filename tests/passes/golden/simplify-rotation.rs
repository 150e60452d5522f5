// RUN: link-crates write-entries internalize link-core internalize flatten lower-panics link-device simplify unroll-local straighten-checks simplify-again hoist-checks
// The checks of an inner loop that is unrolled are hoisted from the loop round it.
// CHECK-LABEL: define ptx_kernel void @ferry.entry.norms(
// CHECK: call void @ferry.inspector
use ferry::prelude::*;

#[kernel]
pub fn norms(#[owned(X + nx * Any)] out: &mut [f64], #[len(rest)] a: &[f64], nx: i32, nz: i32) {
    let i = thread::index_1d().get() as i32;
    let mut sums = [0.0; 5];
    if i >= nx {
        return;
    }
    for k in 1..nz - 1 {
        for m in 0..5 {
            let x = a[(m + i * 5 + k * 5 * nx) as usize];
            sums[m as usize] += x * x;
        }
    }
    for m in 0..5 {
        out[i + nx * m] = sums[m as usize];
    }
}
