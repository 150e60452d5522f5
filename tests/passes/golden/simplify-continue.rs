// RUN: link-crates write-entries internalize link-core internalize flatten lower-panics link-device simplify
// A loop with `continue` stays one loop, so its sum has one phi before the load.
// CHECK-LABEL: define ptx_kernel void @ferry.entry.skip(
// CHECK: uitofp
// CHECK: phi double
// CHECK-NOT: phi double
// CHECK: load i32
use ferry::prelude::*;

#[kernel]
pub fn skip(#[len(n)] out: &mut [f64], #[len(48)] list: &[i32], n: i32) {
    let i = thread::index_1d();
    if i < n {
        let mut sum = 0.0;
        for &j in list {
            if j <= n {
                continue;
            }
            let x = f64::from(j) / f64::from(n);
            if x < 2.5 {
                sum += 1.0 / x;
            }
        }
        out[i] = sum;
    }
}
