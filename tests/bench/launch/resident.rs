//! The port that resident.cu is run with.
use ferry::prelude::*;

#[kernel]
pub fn accumulate(#[len(n)] a: &mut [f64], #[len(n)] b: &[f64], s: f64, times: i32, n: i32) {
    let i = thread::index_1d();
    if i < a.len() {
        for _ in 0..times {
            a[i] += s * b[i];
        }
    }
}
