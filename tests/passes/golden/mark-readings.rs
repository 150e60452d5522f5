// RUN: link-crates write-entries internalize mark-assignments flatten mark-readings
// Loads have one number within a statement, and another after a `let` or an assignment.
use ferry::prelude::*;

fn square(x: f64) -> f64 {
    let product = x * x;
    product + 0.5
}

// CHECK-LABEL: define ptx_kernel void @ferry.entry.statements(
// CHECK: call double @ferry.reading.f64({{.*}}, i64 [[#FIRST:]])
// CHECK: call double @ferry.reading.f64({{.*}}, i64 [[#FIRST]])
// CHECK: call double @ferry.reading.f64({{.*}}, i64 [[#FIRST + 1]])
// CHECK: call double @ferry.reading.f64({{.*}}, i64 [[#FIRST + 1]])
// CHECK: call double @ferry.reading.f64({{.*}}, i64 [[#FIRST + 2]])
// CHECK: call double @ferry.reading.f64({{.*}}, i64 [[#FIRST + 3]])
// CHECK-NOT: call {{.*}}fence
// CHECK: ret void
#[kernel]
pub unsafe fn statements(out: *mut f64, a: *const f64, b: *const f64) {
    let first = *a * *b;
    let mut sum = square(*a) + first * *b;
    sum += *a;
    sum *= *b;
    *out = sum;
}
