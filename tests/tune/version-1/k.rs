#![no_std]
use ferry::prelude::*;

#[kernel]
pub fn axpy(#[len(n)] y: &mut [f32], #[len(n)] x: &[f32], a: f32, n: i32) {
    let i = thread::index_1d();
    if i < n {
        y[i] = x[i].mul_add(a, y[i]);
    }
}
