//! A port of separate.cu. It inlines what nvcc cannot.

use ferry::prelude::*;

fn wave(x: f64) -> f64 {
    (x * x + x.sin()) * x
}

#[kernel]
pub fn ripple(#[len(64)] x: &mut [f64]) {
    let i = thread::index_1d();
    let shifted = (x[i] + 1.0).sin();
    x[i] = wave(x[i]) - shifted;
}
