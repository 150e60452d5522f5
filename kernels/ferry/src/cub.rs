//! Reductions in the order of CUB's, for ports that must have the same bits.

use crate::{block, shared, warp, Scalar};

#[inline(always)]
fn fold<T: Scalar>(mut value: T, lanes: i32, combine: impl Fn(T, T) -> T) -> T {
    for distance in [1, 2, 4, 8, 16] {
        let other = warp::ALL.shuffle_down(value, distance);
        if warp::lane() + distance < lanes {
            value = combine(value, other);
        }
    }
    value
}

/// `cub::WarpReduce`: gives lane 0 the combination of all 32 lanes' values.
#[inline(always)]
pub fn warp_reduce<T: Scalar>(value: T, combine: impl Fn(T, T) -> T) -> T {
    fold(value, warp::SIZE, combine)
}

/// `cub::BlockReduce` by its default algorithm: gives the first thread the combination of the values
/// of the first `threads`. All of the block's threads must call it.
#[inline(always)]
pub fn block_reduce<T: Scalar>(threads: i32, value: T, combine: impl Fn(T, T) -> T) -> T {
    let (rank, totals) = (block::thread().rank(), shared!([T; 32]));
    let threads = threads.max(1);
    let mut total = fold(value, warp::SIZE.min(threads - (rank & -warp::SIZE)), &combine);
    if warp::lane() == 0 {
        totals[(rank / warp::SIZE) as usize].set(total);
    }
    block::barrier();
    if rank == 0 {
        for other in &totals[1..(threads as usize).div_ceil(warp::SIZE as usize)] {
            total = combine(total, other.get());
        }
    }
    block::barrier();
    total
}
