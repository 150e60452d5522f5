//! Ports of kernels.cuh that add 100 where C++ adds 1, and ports that must be refused.
use ferry::prelude::*;

#[kernel]
pub fn bump(#[len(n)] out: &mut [f32], #[len(n)] input: &[f32], n: i32) {
    let i = thread::index_1d();
    if i < out.len() {
        out[i] += 100.0 * input[i];
    }
}

#[kernel]
pub fn plain(#[len(n)] out: &mut [f32], #[len(n)] input: &[f32], n: i32) {
    let i = thread::index_1d();
    if i < out.len() {
        out[i] += 100.0 * input[i];
    }
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Grid {
    tag: i8,
    spacing: f64,
    n: i32,
}

#[kernel]
pub fn hidden(#[len(grid.n)] out: &mut [f32], grid: Grid) {
    let i = thread::index_1d();
    if i < out.len() {
        out[i] += (200.0 * grid.spacing * f64::from(grid.tag)) as f32;
    }
}

#[kernel(replaces = "hydro::flux<float, 2>")]
pub fn flux_y(#[len(n)] out: &mut [f32], n: i32) {
    let i = thread::index_1d();
    if i < out.len() {
        out[i] += 100.0;
    }
}

#[kernel]
pub fn flux(#[len(n)] _out: &mut [f32], n: i32) {}

#[kernel]
pub fn bumps(#[len(n)] _out: &mut [f32], #[len(n)] _input: &[f32], n: i32) {}

#[kernel(replaces = "bump")]
pub fn panics(#[len(n)] out: &mut [f32], #[len(n)] input: &[f32], n: i32) {
    let i = thread::index_1d();
    if i < out.len() {
        out[i] = input[i.get() + 1];
    }
}

#[kernel(replaces = "bump")]
pub fn wrong_element(#[len(n)] _out: &mut [f32], #[len(n)] _input: &[f64], n: i32) {}

#[kernel(replaces = "bump")]
pub unsafe fn wrong_scalar(_out: *mut f32, _input: *const f32, _n: f32) {}

#[kernel(replaces = "bump")]
pub fn writes_const(#[len(n)] _out: &mut [f32], #[len(n)] _input: &mut [f32], n: i32) {}

#[kernel(replaces = "bump")]
pub fn too_few(#[len(n)] _out: &mut [f32], n: i32) {}

#[kernel(replaces = "plain")]
pub fn too_wide(#[len(n)] _out: &mut [f32], #[len(n)] _input: &[f32], n: i64) {}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct SmallGrid {
    spacing: f64,
    n: i32,
}

#[kernel(replaces = "hidden")]
pub fn wrong_struct(#[len(grid.n)] _out: &mut [f32], grid: SmallGrid) {}

#[kernel(replaces = "bump")]
pub fn bump_rest(#[len(rest)] out: &mut [f32], #[len(n)] input: &[f32], n: i32) {
    let i = thread::index_1d();
    if i < out.len() && i < n {
        out[i] += 100.0 * input[i];
    }
}

#[kernel]
pub fn sized(#[len(n)] out: &mut [f32], #[len(n)] input: &[f32], n: i32) {
    let i = thread::index_1d();
    if i < out.len() {
        out[i] += 100.0 * input[i];
    }
}
