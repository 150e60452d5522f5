//! The port that overhead.cu is run with: three buffers to check at each launch.
use ferry::prelude::*;

#[kernel]
pub fn triad(#[len(n)] a: &mut [f64], #[len(n)] b: &[f64], #[len(n)] c: &[f64], s: f64, n: i32) {
    let i = thread::index_1d();
    if i < a.len() {
        a[i] = b[i] + s * c[i];
    }
}
