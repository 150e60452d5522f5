// RUN: link-crates write-entries keep-lines

// CHECK: %line.{{[0-9]+}}. = fmul double {{.*}} !dbg
use ferry::prelude::*;

#[kernel]
pub unsafe fn double(x: *mut f64) {
    unsafe { *x *= 2.0 };
}
