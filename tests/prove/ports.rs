//! The ports of program.cu. Each wrong one matches on the launch as it is captured.
use ferry::prelude::*;

#[kernel]
pub fn pressure(#[len(n)] x: &mut [f64], #[len(n)] density: &[f64], n: i32, gamma: f64) {
    let i = thread::index_1d();
    if i < n {
        x[i] = density[i].powf(gamma) + x[i].ln() * (-density[i]).exp();
    }
}

#[kernel]
pub fn raise_to(#[len(n)] x: &mut [f64], n: i32, #[variable] lowest: &f64) {
    let i = thread::index_1d();
    if i < n {
        x[i] = if *lowest > x[i] { *lowest } else { x[i] };
    }
}

#[kernel(replaces = "raise_to")]
pub fn raise_by_half(#[len(n)] x: &mut [f64], n: i32, #[variable] lowest: &f64) {
    let i = thread::index_1d();
    if i < n && x[i] < *lowest {
        x[i] = 0.5 * *lowest;
    }
}

#[kernel(replaces = "raise_to")]
pub fn raise_nan_too(#[len(n)] x: &mut [f64], n: i32, #[variable] lowest: &f64) {
    let i = thread::index_1d();
    if i < n && (x[i] < *lowest || x[i].is_nan()) {
        x[i] = *lowest;
    }
}

#[kernel(replaces = "raise_to")]
pub fn raise_to_literal(#[len(n)] x: &mut [f64], n: i32) {
    let i = thread::index_1d();
    if i < n && x[i] < 0.25 {
        x[i] = 0.25;
    }
}

#[kernel(replaces = "raise_to")]
pub fn raise_asserted(#[len(n)] x: &mut [f64], n: i32, #[variable] lowest: &f64) {
    let i = thread::index_1d();
    if i < n {
        assert!(x[i] != 1234.5, "an unlucky value");
        x[i] = if x[i] < *lowest { *lowest } else { x[i] };
    }
}

#[kernel]
pub fn gather(#[len(n)] x: &mut [f64], #[len(n)] from: &[f64], #[len(n)] index: &[i32], n: i32) {
    let i = thread::index_1d();
    if i < n {
        x[i] = from[index[i] as usize];
    }
}

#[kernel(replaces = "gather")]
pub fn gather_own(
    #[len(n)] x: &mut [f64],
    #[len(n)] from: &[f64],
    #[len(n)] _index: &[i32],
    n: i32,
) {
    let i = thread::index_1d();
    if i < n {
        x[i] = from[i];
    }
}

#[kernel]
pub fn look_up(#[len(n)] x: &mut [f64], #[len(n)] table: &[f64], n: i32) {
    let i = thread::index_1d();
    if i < n {
        x[i] = table[x[i] as usize]; // the look-up
    }
}

/// A right port, whose atomics come in another order.
#[kernel]
pub fn add_up(#[len(1)] sum: &[Atomic<f64>], #[len(n)] x: &[f64], n: i32) {
    let i = thread::index_1d();
    if i < n {
        sum[0].fetch_add(-x[n as usize - 1 - i.get()]);
        sum[0].fetch_add(x[i]);
    }
}
