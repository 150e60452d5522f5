//! Ports of program.cu's kernels. Those named `wrong_*` have a planted fault.
use ferry::prelude::*;

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Field {
    old: *const f64,
    next: *mut f64,
    n: i32,
}

fn blend(weights: &[f64], old: &[f64], i: usize, step: i32) -> f64 {
    weights[0] * old[i - 1] + weights[1] * old[i] + weights[2] * old[i + 1] + f64::from(step)
}

#[kernel]
pub fn relax(
    field: Field,
    #[from(field.old)]
    #[len(field.n)]
    old: &[f64],
    #[from(field.next)]
    #[len(field.n)]
    next: &mut [f64],
    step: i32,
    #[variable] weights: &[f64],
) {
    let i = thread::index_1d();
    if i > 0 && i < field.n - 1 {
        next[i] = blend(weights, old, i.get(), step);
    }
}

/// Goes wrong in one cell, once the host has raised the first weight for the fourth step.
#[kernel(replaces = "relax")]
pub fn wrong_late(
    field: Field,
    #[from(field.old)]
    #[len(field.n)]
    old: &[f64],
    #[from(field.next)]
    #[len(field.n)]
    next: &mut [f64],
    step: i32,
    #[variable] weights: &[f64],
) {
    let i = thread::index_1d();
    if i > 0 && i < field.n - 1 {
        let slip = i.get() == 17 && weights[0] >= 0.25;
        next[i] = blend(weights, old, i.get(), step + i32::from(slip));
    }
}

#[kernel(replaces = "relax")]
pub fn wrong_bounds(
    field: Field,
    #[from(field.old)]
    #[len(field.n)]
    old: &[f64],
    #[from(field.next)]
    #[len(field.n)]
    next: &mut [f64],
    step: i32,
    #[variable] weights: &[f64],
) {
    let i = thread::index_1d();
    if i > 0 && i < field.n {
        next[i] = blend(weights, old, i.get(), step);
    }
}

#[kernel]
pub unsafe fn scale_rows(rows: *const *mut f32, count: i32, factor: f32) {
    for row in 0..count as usize {
        *(*rows.add(row)).add(thread::index_1d().get()) *= factor;
    }
}

#[kernel(replaces = "scale_rows")]
pub unsafe fn wrong_rows(rows: *const *mut f32, count: i32, factor: f32) {
    for row in 1..count as usize {
        *(*rows.add(row)).add(thread::index_1d().get()) *= factor;
    }
}

#[kernel(replaces = "scale_rows")]
pub unsafe fn wrong_type(_rows: *const *mut f32, _count: i32, _factor: f64) {}

#[kernel]
pub fn add_up(#[len(rest)] values: &[i32], #[variable] totals: &[Atomic<i32>]) {
    totals[block::index()[0] as usize].fetch_add(values[thread::index_1d()]);
}

/// Right only if the totals start from zero, as they do in the first launch.
#[kernel(replaces = "add_up")]
pub fn wrong_start(#[len(rest)] values: &[i32], #[variable] totals: &mut [i32]) {
    let i = thread::index_1d();
    if i < totals.len() {
        totals[i] = values[64 * i.get()..][..64].iter().sum();
    }
}

#[kernel]
pub unsafe fn count_down(begin: *mut i32, end: *mut i32) {
    let at = begin.wrapping_add(thread::index_1d().get());
    if at < end {
        *at = end.offset_from(at) as i32;
    }
}

/// Gives the right values, but two threads write each.
#[kernel(replaces = "count_down")]
pub unsafe fn wrong_race(begin: *mut i32, end: *mut i32) {
    let at = begin.add(thread::index_1d().get() % 128);
    *at = end.offset_from(at) as i32;
    at.write_volatile(at.read_volatile());
}
