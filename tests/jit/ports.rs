//! Ports of the kernel in separate.cu.
use ferry::prelude::*;

#[kernel(replaces = "step")]
pub fn right(#[len(n)] a: &mut [f64], n: i32, #[variable("offset")] offset: &f64) {
    let i = thread::index_1d();
    if i < n {
        a[i] = (a[i] + 1.0) * 3.0 + *offset + *offset;
    }
}

#[kernel(replaces = "step")]
pub fn wrong(#[len(n)] a: &mut [f64], n: i32, #[variable("offset")] offset: &f64) {
    let i = thread::index_1d();
    if i < n {
        a[i] = (a[i] + 1.0) * 3.0 + *offset;
    }
}
