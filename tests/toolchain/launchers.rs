//! Kernels for launchers.c, one for each way to pass a parameter.
use ferry::prelude::*;

#[kernel]
pub fn vector_add(a: &[f32], b: &[f32], c: &mut [f32]) {
    let idx = thread::index_1d();
    if idx < a.len() {
        c[idx] = a[idx] + b[idx];
    }
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Plate {
    pub class: u8,
    pub slope: [f64; 2],
    pub nx: i32,
    pub ny: i32,
}

#[kernel]
pub fn ramp(#[len(plate.nx, plate.ny)] out: &mut [f32], plate: Plate) {
    let cell = thread::index_2d();
    if out.contains(cell) {
        let [i, j] = cell.get().map(f64::from);
        out[cell] = (f64::from(plate.class) + plate.slope[0] * i + plate.slope[1] * j) as f32;
    }
}

#[kernel(block = 64)]
pub fn look_up(
    #[len(int)] out: &mut [f32],
    #[len(rest)] table: &[f32],
    #[len(int)] extra: Option<&[f32]>,
    weights: [f32; 2],
    int: i32,
) {
    let i = thread::index_1d();
    if i < int {
        let last = table[table.len() - 1];
        out[i] = weights[0] * last + extra.map_or(0.0, |extra| weights[1] * extra[i]);
    }
}

#[kernel]
pub fn count(total: &Atomic<f32>) {
    total.fetch_add(1.0);
}
