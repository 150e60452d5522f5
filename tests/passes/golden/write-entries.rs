// RUN: link-crates write-entries
// Only a buffer that no other thread or pointer writes is noalias.
use ferry::prelude::*;

// CHECK-LABEL: define ptx_kernel void @ferry.entry.buffers(
// CHECK-SAME: ptr noalias nonnull align 4 %p0, ptr noalias align 8 %p1, ptr nonnull align 4 %p2,
// CHECK-SAME: ptr noalias readonly byval([16 x i8]) align 8 %p3, i32 %p4, ptr noalias %p5, ptr %p6)
#[kernel]
pub fn buffers(
    #[len(n)] _written: &mut [f32],
    #[len(n)] _optional: Option<&[f64]>,
    #[len(n)] _atomics: &[Atomic<u32>],
    _slice: &[f32],
    n: i32,
    #[variable] _constant: &f32,
    #[variable] _counter: &Atomic<u32>,
) {
}

// CHECK-LABEL: define ptx_kernel void @ferry.entry.in_place(
// CHECK-SAME: ptr nonnull align 4 %p0, ptr nonnull align 4 %p1)
#[kernel]
pub fn in_place(
    #[len(1)] _to: &mut [f32],
    #[len(1)]
    #[in_place(_to)]
    _from: &[f32],
) {
}

// CHECK-LABEL: define ptx_kernel void @ferry.entry.raw(
// CHECK-SAME: ptr nonnull align 4 %p0, ptr %p1, ptr noalias %p2)
#[kernel]
pub unsafe fn raw(
    #[len(1)] _written: &mut [f32],
    _plain: *mut f32,
    #[restrict] _promised: *mut f32,
) {
}
