//! Right and wrong ports of idle.cu. All agree with it on zeros.
#![allow(clippy::missing_safety_doc)]

use ferry::prelude::*;

#[kernel]
pub fn clear(#[len(n)] u: &mut [f32], n: i32) {
    let i = thread::index_1d();
    if i < n {
        u[i] = 0.0;
    }
}

#[kernel(replaces = "clear")]
pub fn clear_nothing(#[len(_n)] _u: &mut [f32], _n: i32) {}

#[kernel(replaces = "clear")]
pub fn clear_less(#[len(n)] u: &mut [f32], n: i32) {
    let i = thread::index_1d();
    if i < n - 1 {
        u[i] = 0.0;
    }
}

#[kernel(replaces = "clear")]
pub fn clear_more(#[len(n + 1)] u: &mut [f32], n: i32) {
    let i = thread::index_1d();
    if i < n + 1 {
        u[i] = 0.0;
    }
}

#[kernel]
pub fn twice(#[len(n)] u: &mut [f32], n: i32) {
    let i = thread::index_1d();
    if i < n {
        u[i] = if u[i] > 1e9 { 0.0 } else { 2.0 * u[i] };
    }
}

#[kernel(replaces = "twice")]
pub fn thrice(#[len(n)] u: &mut [f32], n: i32) {
    let i = thread::index_1d();
    if i < n {
        u[i] *= 3.0;
    }
}

#[kernel]
pub fn start(#[len(n)] u: &mut [f32], #[len(n)] age: &mut [i32], n: i32) {
    let i = thread::index_1d();
    if i < n {
        u[i] = 1.0;
        age[i] = 0;
    }
}

#[kernel(replaces = "start")]
pub fn start_ageless(#[len(n)] u: &mut [f32], #[len(n)] _age: &mut [i32], n: i32) {
    let i = thread::index_1d();
    if i < n {
        u[i] = 1.0;
    }
}

#[kernel]
pub fn wall(#[len(n)] u: &mut [f32], n: i32) {
    let i = thread::index_1d();
    if i < n {
        u[i] = if i < 2 { 0.0 } else { 1.0 };
    }
}

#[kernel(replaces = "wall")]
pub fn wall_left_out(#[len(n)] u: &mut [f32], n: i32) {
    let i = thread::index_1d();
    if i >= 2 && i < n {
        u[i] = 1.0;
    }
}

#[kernel]
pub fn scatter(#[len(n)] u: &[Unordered<f32>], #[len(n)] to: &[i32], n: i32) {
    let i = thread::index_1d().get();
    if i < n as usize {
        u[i + to[i] as usize].set(0.0);
    }
}

#[kernel]
pub unsafe fn reset(u: *mut f32, to: *mut i32, n: i32) {
    let i = thread::index_1d().get();
    if i < n as usize {
        // SAFETY: as in the C++.
        unsafe {
            *u.add(i + ((*to.add(i) as usize) << 28)) = 0.0;
            *to.add(i) = 0;
        }
    }
}

#[kernel(replaces = "await")]
pub fn wait(flag: &Atomic<i32>) {
    while flag.load() != 0 {}
    flag.store(0);
}

#[kernel]
pub fn add(#[len(n)] u: &mut [f32], #[len(n)] f: &[f32], n: i32) {
    let i = thread::index_1d();
    if i < n {
        u[i] += f[i];
    }
}

#[kernel(replaces = "add")]
pub fn subtract(#[len(n)] u: &mut [f32], #[len(n)] f: &[f32], n: i32) {
    let i = thread::index_1d();
    if i < n {
        u[i] -= f[i];
    }
}

#[kernel]
pub fn clamp(#[len(n)] u: &mut [f32], n: i32) {
    let i = thread::index_1d();
    if i < n && u[i] < 0.0 {
        u[i] = 0.0;
    }
}

#[kernel(replaces = "heat")]
pub fn heat_air(#[len(32)] u: &mut [f32]) {
    u[thread::index_1d()] = 1.5;
}

#[kernel]
pub fn weigh(#[len(32)] u: &mut [f32]) {
    let i = thread::index_1d();
    u[i] = if i.get() & 1 == 0 { 0.25 } else { 0.75 };
}

#[kernel(replaces = "copy_row")]
pub unsafe fn copy_first(u: *mut f32, rows: *mut *mut f32) {
    // SAFETY: there is a row, and an element for each thread.
    unsafe { *u.add(thread::index_1d().get()) = **rows };
}

#[kernel]
pub fn outsider(#[len(32)] u: &mut [i32]) {
    u[thread::index_1d()] = 17;
}
