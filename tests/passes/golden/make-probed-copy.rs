// RUN: link-crates write-entries internalize link-core internalize flatten lower-panics lower-markers make-probed-copy
use ferry::prelude::*;

// Each way of the `if` has a probe. The assertion and the bounds checks have none.
#[kernel]
pub fn floor(out: &mut [f64], x: &[f64]) {
    let i = thread::index_1d();
    assert!(x[0] != 2.0);
    // CHECK-DAG: ; probe 0: [[@LINE+3]] {{.*}}make-probed-copy.rs
    // CHECK-DAG: ; probe 1: [[@LINE+2]] {{.*}}make-probed-copy.rs
    // CHECK-NOT: ; probe 2
    out[i] = if x[i] < 0.0 { 0.0 } else { x[i] };
}

// CHECK: .entry floor
// CHECK-DAG: ferry.probe 0;
// CHECK-DAG: ferry.probe 1;

// The ports themselves get none.
// CHECK: ; ModuleID
// CHECK-NOT: ferry.probe
