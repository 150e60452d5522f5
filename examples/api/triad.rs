use ferry::prelude::*;

/// a = b + s · c
#[kernel]
pub fn triad(#[len(n)] a: &mut [f64], #[len(n)] b: &[f64], #[len(n)] c: &[f64], s: f64, n: i32) {
    let i = thread::index_1d();
    if i < a.len() {
        a[i] = b[i] + s * c[i];
    }
}
