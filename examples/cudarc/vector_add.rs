use ferry::prelude::*;

#[kernel]
pub fn vector_add(a: &[f32], b: &[f32], c: &mut [f32]) {
    let idx = thread::index_1d();
    if idx < c.len() {
        c[idx] = a[idx] + b[idx];
    }
}
