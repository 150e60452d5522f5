// RUN: link-crates write-entries internalize link-core internalize flatten lower-panics link-device simplify read-parameters-in-place
// CHECK-LABEL: define ptx_kernel void @ferry.entry.changed(
// CHECK: alloca
// CHECK-LABEL: define ptx_kernel void @ferry.entry.flag_first(
// CHECK-NOT: alloca
// CHECK-LABEL: define ptx_kernel void @ferry.entry.read(
// CHECK-NOT: alloca
// CHECK: ret void
use ferry::prelude::*;

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Table {
    weights: [i32; 32],
    negate: bool,
}

#[kernel]
pub fn changed(#[len(n)] a: &mut [i32], t: Table, n: i32) {
    let (i, mut t) = (thread::index_1d(), t);
    t.weights[n as usize] = 7;
    a[i] = t.weights[a[i] as usize] * if t.negate { -1 } else { 1 };
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct FlagFirst {
    negate: bool,
    weights: [i32; 32],
}

/// No load can reach the bool, so LLVM leaves a copy that lacks it.
#[kernel]
pub fn flag_first(#[len(n)] a: &mut [i32], t: FlagFirst, n: i32) {
    let i = thread::index_1d();
    a[i] = t.weights[a[i] as usize] * if t.negate { -1 } else { 1 };
}

#[kernel]
pub fn read(#[len(n)] a: &mut [i32], t: Table, n: i32) {
    let i = thread::index_1d();
    a[i] = t.weights[a[i] as usize] * if t.negate { -1 } else { 1 };
}
