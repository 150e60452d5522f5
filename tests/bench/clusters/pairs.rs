//! The Rust side of pairs.cu.
use ferry::prelude::*;

const THREADS: i32 = 256;
const CLUSTER: i32 = 8;
const WARPS: usize = THREADS as usize / 32;

#[kernel(block = THREADS, cluster = CLUSTER)]
fn row_sums(
    #[len(rows)] sums: &[Unordered<f32>],
    #[len(columns, rows)] x: &[f32],
    rows: i32,
    columns: i32,
) {
    let partial = shared!([f32; WARPS]);
    let (row, own) = (cluster::index()[0], block::thread().rank());
    let mut sum = 0.0;
    for i in (cluster::thread_rank()..columns).stride(CLUSTER * THREADS) {
        sum += x[[i, row]];
    }
    for offset in halving(16) {
        sum += warp::ALL.shuffle_down(sum, offset);
    }
    if own % 32 == 0 {
        partial[own / 32].set(sum);
    }
    cluster::barrier();
    if cluster::thread_rank() < CLUSTER {
        let mut total = cluster::map(partial, own).iter().fold(0.0, |total, x| total + x.get());
        for offset in halving(CLUSTER / 2) {
            total += warp::group(0xff).shuffle_down(total, offset);
        }
        if own == 0 {
            sums[row as usize].set(total);
        }
    }
    cluster::barrier();
}
