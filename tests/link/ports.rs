//! Ports of app.cu.
use ferry::prelude::*;

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Small {
    count: i32,
    gain: f32,
    bias: f64,
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Pair {
    x: f32,
    y: f32,
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Large {
    terms: [f64; 5],
}

#[kernel]
pub fn mix(
    #[len(rest)] values: &mut [f64],
    small: Small,
    sign: i8,
    pair: Pair,
    large: Large,
    #[variable] offset: &f64,
) {
    values[thread::index_1d()] = f64::from(f32::from(sign) * small.gain + (pair.x - pair.y))
        + small.bias
        + f64::from(small.count)
        + large.terms[4]
        + offset;
}

#[kernel]
pub fn twice(#[len(count)] values: &mut [f64], count: i32) {
    values[thread::index_1d()] *= 2.0;
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Captures {
    values: *mut f64,
    _host: *mut u8,
}

#[kernel(replaces = "bump::{lambda#1}")]
pub fn bump(
    body: Captures,
    #[from(body.values)]
    #[len(rest)]
    values: &mut [f64],
) {
    values[thread::index_1d()] += 100.0;
}

#[kernel(replaces = "twice")]
pub fn misfit(#[len(count)] values: &mut [f32], count: i32) {
    values[thread::index_1d()] *= 2.0;
}
