//! Ports of the kernels in dependent.cu, for several architectures in one file.
use ferry::prelude::*;

#[inline(always)]
fn times(x: &mut ViewMut<f32>, factor: f32) {
    if let Some(own) = x.get_mut(thread::index_1d()) {
        *own *= factor;
    }
}

#[kernel]
fn scale(#[len(n)] x: &mut [f32], factor: f32, n: i32) {
    times(&mut x, factor);
}

#[kernel(replaces = "scale", arch = "sm_80")]
fn scale_on_ampere(#[len(n)] x: &mut [f32], factor: f32, n: i32) {
    times(&mut x, factor);
}

#[kernel(replaces = "scale")]
fn scale_wrongly(#[len(n)] x: &mut [f32], factor: f32, n: i32) {
    times(&mut x, factor + 1.0);
}

#[kernel(replaces = "scale")]
fn scale_and_trigger(#[len(n)] x: &mut [f32], factor: f32, n: i32) {
    grid::launch_dependents();
    times(&mut x, factor);
}

#[kernel]
fn produce(#[len(n)] y: &mut [f32], #[len(n)] x: &[f32], n: i32, pauses: i32) {
    grid::launch_dependents();
    (0..pauses).for_each(|_| thread::sleep(100_000));
    let i = thread::index_1d();
    if i < y.len() {
        y[i] = x[i] + 1.0;
    }
}

#[kernel]
fn consume(#[len(n)] x: &mut [f32], #[len(n)] y: &[f32], n: i32) {
    let i = thread::index_1d();
    grid::wait_for_dependencies();
    if i < x.len() {
        x[i] = y[y.len() - 1 - i.get()] * 0.5;
    }
}

#[kernel(replaces = "consume")]
fn consume_unaware(#[len(n)] x: &mut [f32], #[len(n)] y: &[f32], n: i32) {
    let i = thread::index_1d();
    if i < x.len() {
        x[i] = y[y.len() - 1 - i.get()] * 0.5;
    }
}

#[kernel(replaces = "consume")]
fn consume_too_soon(#[len(n)] x: &mut [f32], #[len(n)] y: &[f32], n: i32) {
    let i = thread::index_1d();
    let value = y[y.len() - 1 - i.get()];
    grid::wait_for_dependencies();
    x[i] = value * 0.5;
}
