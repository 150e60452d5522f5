//! The ports of kernels.cu.
use ferry::prelude::*;

#[kernel]
pub fn add(#[len(n)] u: &mut [f64], amount: f64, n: i32) {
    let i = thread::index_1d();
    if i < u.len() {
        // A negative amount stands for a bug that only some inputs reach.
        u[i] += amount.abs();
    }
}

#[kernel]
pub fn repeat(#[len(n)] u: &mut [f64], times: i32, n: i32) {
    let i = thread::index_1d();
    if i < u.len() {
        for _ in 0..times {
            u[i] += 1.0;
        }
    }
}
