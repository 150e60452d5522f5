// RUN: link-crates write-entries internalize link-core internalize flatten lower-panics link-device simplify forward-copies
// CHECK-LABEL: define ptx_kernel void @ferry.entry.changed(
// CHECK: alloca [512 x i8]
// CHECK-LABEL: define ptx_kernel void @ferry.entry.copied(
// CHECK-NOT: alloca
// CHECK-LABEL: define ptx_kernel void @ferry.entry.iterated(
// CHECK-NOT: alloca
// CHECK-LABEL: define ptx_kernel void @ferry.entry.overwritten(
// CHECK: alloca [512 x i8]
// CHECK-LABEL: define ptx_kernel void @ferry.entry.row(
// CHECK-NOT: alloca
// CHECK: ret void
use ferry::prelude::*;

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Table {
    count: usize,
    weights: [usize; 64],
}

#[kernel]
pub fn changed(#[len(n)] a: &mut [usize], t: Table, n: i32) {
    let (i, mut weights) = (thread::index_1d(), t.weights);
    weights[3] = 7;
    a[i] = weights[a[i]];
}

#[kernel]
pub fn copied(#[len(n)] a: &mut [usize], t: Table, n: i32) {
    let (i, weights) = (thread::index_1d(), t.weights);
    a[i] = weights[a[i]];
}

#[kernel]
pub fn iterated(#[len(n)] a: &mut [usize], t: Table, n: i32) {
    let i = thread::index_1d();
    for (k, weight) in t.weights.into_iter().enumerate().skip(t.count) {
        a[i] = a[i] * k + weight;
    }
}

/// The source changes after it is copied.
#[kernel]
pub fn overwritten(#[len(n)] a: &mut [[usize; 64]], k: usize, n: i32) {
    let i = thread::index_1d();
    let before = a[i];
    a[i][k] = 0;
    a[i][1] = before[n as usize];
}

#[kernel]
pub fn row(#[len(n)] a: &mut [usize], #[len(n)] rows: &[[usize; 64]], n: i32) {
    let i = thread::index_1d();
    let row = rows[i];
    a[i] = row[a[i]];
}
