//! Ports of app.cu, plugin.cu and separate.cu. Those whose results differ add 100.
use ferry::prelude::*;

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Tuning {
    gain: f32,
    bias: f32,
    on: Bool,
    edge: i16,
    weights: [f64; 3],
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Swapped {
    bias: f32,
    gain: f32,
    on: Bool,
    edge: i16,
    weights: [f64; 3],
}

#[kernel]
pub fn tune(#[len(count)] values: &mut [f64], t: Tuning, count: i32, #[variable] offset: &f64) {
    let i = thread::index_1d();
    if i < count && t.on.get() {
        values[i] = values[i] * f64::from(t.gain) + f64::from(t.bias) + offset;
    }
}

#[kernel(replaces = "tune")]
pub fn swapped(#[len(count)] values: &mut [f64], t: Swapped, count: i32) {
    let i = thread::index_1d();
    if i < count {
        values[i] = values[i] * f64::from(t.gain) + f64::from(t.bias);
    }
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct View {
    data: *mut f64,
    size: u64,
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Blend {
    out: View,
    a: View,
    b: View,
    _host: *mut u8,
}

#[kernel(replaces = "blend::{lambda(int)#1}")]
pub fn blend(
    count: i32,
    body: Blend,
    #[from(body.out.data)]
    #[len(count)]
    out: &mut [f64],
    #[from(body.a.data)]
    #[len(count)]
    a: &[f64],
    #[from(body.b.data)]
    #[len(count)]
    b: &[f64],
) {
    let i = thread::index_1d();
    if i < count {
        out[i] = a[i] + 2.0 * b[i];
    }
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Shift {
    out: View,
    by: f64,
}

#[kernel(replaces = "shift::{lambda#1}")]
pub fn shift(
    count: i32,
    body: Shift,
    #[from(body.out.data)]
    #[len(count)]
    out: &mut [f64],
) {
    let i = thread::index_1d();
    if i < count {
        out[i] += body.by + 100.0;
    }
}

/// Keeps 48 doubles alive, which takes more registers than a block of 1,024 threads can have.
#[kernel(replaces = "light")]
pub fn heavy(#[len(rest)] values: &mut [f64], rounds: i32) {
    let i = thread::index_1d();
    let mut state: [f64; 48] = core::array::from_fn(|k| values[i] + k as f64);
    for _ in 0..rounds {
        let before = state;
        state = core::array::from_fn(|k| before[k].max(before[(k + 1) % 48]) + 1.0);
    }
    values[i] = state.iter().sum();
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Span {
    first: i32,
    count: i32,
}

#[kernel]
pub fn tick(#[len(span.count)] values: &mut [f64], span: Span) {
    values[thread::index_1d()] += 100.0;
}

#[kernel]
pub fn alone(#[len(32)] values: &mut [f64], #[variable] step_size: &f64) {
    values[thread::index_1d()] += 100.0 * step_size;
}

#[kernel]
pub fn child(#[len(32)] values: &mut [f64]) {
    values[thread::index_1d()] += 100.0;
}
