//! Ports of the kernels in clusters.cu, and wrong ones.
use ferry::prelude::*;

const THREADS: usize = 64;

/// The sum of each block, in the first element of its tile.
#[inline(always)]
fn block_sums(x: &[f32], n: i32) -> Tile<f32, THREADS, 1, 1, cluster::Reading> {
    let own = block::thread();
    let mut partial = Tile::<f32, THREADS>::new();
    partial[own] = thread::grid_stride(n).fold(0.0, |sum, i| sum + x[i]);
    for half in halving(THREADS as i32 / 2) {
        let reading = block::sync(partial);
        let other = (own.rank() < half).then(|| reading[own.rank() + half]);
        partial = block::sync(reading);
        if let Some(other) = other {
            partial[own] += other;
        }
    }
    cluster::sync(partial)
}

#[inline(always)]
fn sum(sums: &[Unordered<f32>], x: &[f32], n: i32, rank_at: impl Fn(i32) -> i32) {
    let partial = block_sums(x, n);
    if cluster::thread_rank() == 0 {
        let ranks = (0..cluster::blocks()).map(rank_at);
        let total = ranks.fold(0.0, |total, rank| total + partial.of_block(rank)[0]);
        sums[cluster::index()[0] as usize].set(total);
    }
    cluster::barrier();
}

/// It has no cluster size of its own, and so gets the original's.
#[kernel]
fn cluster_sum(#[len(rest)] sums: &[Unordered<f32>], #[len(n)] x: &[f32], n: i32) {
    sum(sums, x, n, |rank| rank);
}

#[kernel(replaces = "cluster_sum", cluster = 4)]
fn sum_backwards(#[len(rest)] sums: &[Unordered<f32>], #[len(n)] x: &[f32], n: i32) {
    sum(sums, x, n, |rank| 3 - rank);
}

#[kernel(replaces = "cluster_sum")]
fn sum_past_the_end(#[len(rest)] sums: &[Unordered<f32>], #[len(n)] x: &[f32], n: i32) {
    sum(sums, x, n, |rank| rank + 1);
}

#[kernel(replaces = "cluster_sum", cluster = 2)]
fn sum_in_pairs(#[len(rest)] sums: &[Unordered<f32>], #[len(n)] x: &[f32], n: i32) {
    sum(sums, x, n, |rank| rank);
}

/// It writes the original's elements, and in clusters also one that the original leaves.
#[kernel(replaces = "cluster_sum")]
fn sum_and_spoil(#[len(rest)] sums: &[Unordered<f32>], #[len(n)] x: &[f32], n: i32) {
    sum(sums, x, n, |rank| rank);
    if cluster::rank() == 3 {
        sums[8].set(-1.0);
    }
}

#[kernel]
fn histogram(#[len(rest)] bins: &[Atomic<i32>], each: i32, #[len(n)] x: &[i32], n: i32) {
    let counts = &block::dynamic_shared::<i32>()[..each as usize];
    let own = || (block::thread().rank() as usize..counts.len()).step_by(block::threads() as usize);
    own().for_each(|i| counts[i].set(0));
    cluster::barrier();
    for i in thread::grid_stride(n) {
        let bin = x[i] % (each * cluster::size()[0]);
        cluster::map(counts, bin / each)[(bin % each) as usize].atomic().fetch_add(1);
    }
    cluster::barrier();
    for i in own() {
        bins[(cluster::rank() * each) as usize + i].fetch_add(counts[i].get());
    }
}

#[kernel]
fn pass_on(#[len(n)] x: &mut [f32], n: i32) {
    let (i, own) = (thread::index_1d(), block::thread().rank());
    let tile = shared!([f32; THREADS]);
    cluster::barrier();
    cluster::map(tile, (cluster::rank() + 1) % cluster::blocks())[own].set(x[i]);
    cluster::barrier();
    x[i] = tile[own].get();
}

#[kernel(replaces = "pass_on", cluster = 2)]
fn pass_in_pairs(#[len(n)] _x: &mut [f32], n: i32) {}

#[kernel(replaces = "pass_on")]
fn pass_back(#[len(n)] x: &mut [f32], n: i32) {
    let (i, own) = (thread::index_1d(), block::thread());
    let mut tile = Tile::<f32, THREADS>::new();
    tile[own] = x[i];
    x[i] = cluster::sync(tile).of_block((cluster::rank() + 1) % cluster::blocks())[own.rank()];
    cluster::barrier();
}

/// All of one block's threads panic, and its neighbour then writes to it.
#[kernel(replaces = "pass_on")]
fn pass_to_a_panic(#[len(n)] x: &mut [f32], n: i32) {
    let tile = shared!([f32; THREADS]);
    assert!(block::index()[0] != 1, "not this block");
    cluster::barrier();
    let next = cluster::map(tile, (cluster::rank() + 1) % cluster::blocks());
    next[block::thread().rank()].set(x[thread::index_1d()]);
    cluster::barrier();
}

/// The second barrier is the block's alone, so nothing orders the store and the load.
#[kernel(replaces = "pass_on")]
unsafe fn pass_racing(#[len(n)] x: &mut [f32], n: i32) {
    let (i, own) = (thread::index_1d(), block::thread().rank() as usize);
    let tile = raw::shared!([f32; THREADS]).cast::<f32>();
    raw::sync_cluster();
    *raw::map_shared(tile, (cluster::rank() + 1) % cluster::blocks()).add(own) = x[i];
    raw::sync_threads();
    x[i] = *tile.add(own);
    raw::sync_cluster();
}

/// A block can end while another still reads its tile.
#[kernel(replaces = "pass_on")]
unsafe fn pass_too_late(#[len(n)] x: &mut [f32], n: i32) {
    let (i, own) = (thread::index_1d(), block::thread().rank() as usize);
    let (tile, blocks) = (raw::shared!([f32; THREADS]).cast::<f32>(), cluster::blocks());
    *tile.add(own) = x[i];
    raw::sync_cluster();
    x[i] = *raw::map_shared(tile, (cluster::rank() + blocks - 1) % blocks).add(own);
}

#[kernel(cluster = (2, 2))]
fn locate(#[len(rest)] places: &[Unordered<u32>]) {
    let ([i, j, _], [count, ..]) = (cluster::index(), cluster::count());
    let threads = cluster::reduce(cluster::thread_rank() + 1, Ord::max);
    let within = cluster::thread_rank() + 1000 * cluster::block_index()[1];
    let place = within + 10_000 * i + 100_000 * count + 1_000_000 * threads + j * count + i;
    places[grid::thread_rank() as usize].set(place as u32);
}

macro_rules! mix {
    ($x:ident, $steps:ident, $far:expr) => {
        let i = thread::index_1d();
        let mut x = $x;
        for _ in 0..$steps {
            let reading = grid::sync(x);
            let mean = (reading.all()[i.get()] + reading.all()[$far(i.get())]) / 2.0;
            x = grid::sync(reading);
            x[i] = mean;
        }
    };
}

#[kernel]
fn mix(#[len(n)] x: &mut [f32], n: i32, steps: i32) {
    mix!(x, steps, |i| (i + 129) % n as usize);
}

#[kernel(replaces = "mix")]
fn mix_too_near(#[len(n)] x: &mut [f32], n: i32, steps: i32) {
    mix!(x, steps, |i| (i + 128) % n as usize);
}

/// The last blocks panic, and never come to the barrier at which the others wait.
#[kernel(replaces = "mix")]
fn mix_past_the_end(#[len(n)] x: &mut [f32], n: i32, steps: i32) {
    mix!(x, steps, |i| i + 129);
}
