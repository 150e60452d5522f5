//! Ports of app.cu. The tests find lines by their comments.
use ferry::prelude::*;

fn product(value: f64, by: f64) -> f64 {
    value * by + 100.0 // inner
}

#[kernel]
pub fn scale(#[len(count)] values: &mut [f64], by: f64, count: i32) {
    let i = thread::index_1d();
    if i < count {
        values[i] = product(values[i], by); // outer
    }
}

/// # Safety
/// None: it writes one element too far.
#[kernel]
pub unsafe fn poke(values: *mut f64, at: i32) {
    unsafe { *values.offset(at as isize + 1) = 1.0 }; // overrun
}
