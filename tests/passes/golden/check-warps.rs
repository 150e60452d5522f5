// RUN: link-crates write-entries internalize link-core internalize flatten lower-panics check-warps
// What is known to be the same in a warp. tests/kernels/refused/tensors.rs has what is not.
// CHECK-NOT: call {{.*}} @ferry.warp_together
use ferry::prelude::*;

fn multiply() {
    mma::m8n8k4([1.0], [1.0], [0.0; 2]);
}

#[kernel]
fn by_rows(#[len(64)] counts: &[i32], n: i32) {
    let [x, y, z] = block::thread().get();
    let warp = (block::index()[0] * block::size()[0] + x) / 32;
    if x < 64 && x >> 5 != y && x & -32 != z && warp < n {
        for _ in 0..counts[warp as usize] {
            multiply();
        }
    }
}

#[kernel(block = (16, 4))]
fn by_rank(#[len(1)] flags: &[Unordered<i32>], n: i32) {
    let [x, y, _] = block::thread().get();
    if block::thread().rank() / 32 < n && (16 * y + x) / 32 > 0 {
        multiply();
    }
    if warp::ALL.shuffle(flags[0].get(), 0) == 0 || warp::ALL.any(x == n) {
        multiply();
    }
}
