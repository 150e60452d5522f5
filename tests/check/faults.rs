//! Raw ports of kernels in faults.cu, with the same planted faults.
use ferry::prelude::*;

const THREADS: usize = 64;

/// The thread's index in its block, and in the grid.
fn place() -> (usize, usize) {
    let t = block::thread().rank() as usize;
    (t, block::index()[0] as usize * THREADS + t)
}

macro_rules! tile {
    ($length:expr) => {
        raw::shared!([i32; $length]).cast::<i32>()
    };
}

#[kernel]
pub unsafe fn write_past_the_end(_data: *mut i32, fresh: *mut i32, wrong: i32) {
    *fresh.add(place().1 + wrong as usize) = 1; // write_past_the_end
}

#[kernel]
pub unsafe fn read_before_the_start(data: *mut i32, fresh: *mut i32, wrong: i32) {
    let (_, i) = place();
    *fresh.add(i) = *data.wrapping_add(i).wrapping_sub(wrong as usize); // read_before_the_start
}

#[kernel]
pub unsafe fn shared_overrun(_data: *mut i32, fresh: *mut i32, wrong: i32) {
    let ((t, i), first) = (place(), tile!(THREADS));
    *first.add(t + wrong as usize) = t as i32; // shared_overrun
    raw::sync_threads();
    *fresh.add(i) = *first.add(1 + t / 2);
}

#[kernel]
pub unsafe fn misaligned_vector(data: *mut i32, fresh: *mut i32, wrong: i32) {
    let (t, i) = place();
    let pair = data.add(t / 2 * 2 + wrong as usize).cast::<u64>().read(); // misaligned_vector
    *fresh.add(i) = (pair % 1000) as i32;
}

#[kernel]
pub unsafe fn use_after_free(data: *mut i32, fresh: *mut i32, _wrong: i32) {
    let (_, i) = place();
    *fresh.add(i) = *data.add(i); // use_after_free
}

#[kernel]
pub unsafe fn sum_never_zeroed(data: *mut i32, fresh: *mut i32, wrong: i32) {
    let sum: &Atomic<i32> = Atomic::from_ptr(if wrong == 1 { fresh } else { data });
    sum.fetch_add(1); // sum_never_zeroed
}

#[kernel]
pub unsafe fn halo_never_filled(data: *mut i32, fresh: *mut i32, wrong: i32) {
    let ((t, i), tile) = (place(), tile!(THREADS + 1));
    *tile.add(t) = *data.add(i);
    if t == 0 && wrong == 0 {
        *tile.add(THREADS) = 0;
    }
    raw::sync_threads();
    *fresh.add(i) = *tile.add(t + 1); // halo_never_filled
}

#[kernel]
pub unsafe fn missing_barrier(data: *mut i32, fresh: *mut i32, wrong: i32) {
    let ((t, i), tile) = (place(), tile!(THREADS));
    *tile.add(t) = 0;
    raw::sync_threads();
    *tile.add(t) = *data.add(i); // missing_barrier
    if wrong == 0 {
        raw::sync_threads();
    }
    *fresh.add(i) = *tile.add(t ^ 32); // missing_barrier
}

#[kernel]
pub unsafe fn assumed_lockstep(data: *mut i32, fresh: *mut i32, wrong: i32) {
    let ((t, i), tile) = (place(), tile!(THREADS));
    *tile.add(t) = *data.add(i); // assumed_lockstep
    if wrong == 0 {
        raw::sync_warp(u32::MAX);
    }
    *fresh.add(i) = *tile.add(t ^ 1); // assumed_lockstep
}

#[kernel]
pub unsafe fn stencil_in_place(data: *mut i32, fresh: *mut i32, wrong: i32) {
    let ((_, i), next) = (place(), if wrong == 1 { data } else { fresh });
    let other = *data.add(i ^ THREADS); // stencil_in_place
    *next.add(i) = other + 1; // stencil_in_place
}

#[kernel]
pub unsafe fn block_index_forgotten(_data: *mut i32, fresh: *mut i32, wrong: i32) {
    let (t, i) = place();
    *fresh.add(if wrong == 1 { t } else { i }) = i as i32; // block_index_forgotten
}

#[kernel]
pub unsafe fn barrier_in_a_branch(_data: *mut i32, fresh: *mut i32, wrong: i32) {
    let (t, i) = place();
    if t < THREADS - 16 * wrong as usize {
        raw::sync_threads(); // barrier_in_a_branch
    }
    *fresh.add(i) = 1; // barrier_in_a_branch
}

#[kernel]
pub unsafe fn mask_leaves_a_lane_out(_data: *mut i32, fresh: *mut i32, wrong: i32) {
    let (t, i) = place();
    *fresh.add(i) = raw::ballot(u32::MAX >> wrong, t % 2 == 1) as i32; // mask_leaves_a_lane_out
}
