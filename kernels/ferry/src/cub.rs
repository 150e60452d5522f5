//! Some of CUB's collectives, in CUB's order, for ports that must have the same bits.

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

/// The `value` of the thread that is one rank lower or higher, if the block has that thread.
#[inline(always)]
fn from_neighbour<T: Scalar>(value: T, direction: i32) -> Option<T> {
    let (rank, edges) = (block::thread().rank(), shared!([T; 32]));
    let is_inside = |lane| (0..warp::SIZE).contains(&lane);
    let within = warp::ALL.shuffle(value, warp::lane() + direction);
    if !is_inside(warp::lane() - direction) {
        edges[(rank / warp::SIZE) as usize].set(value);
    }
    block::barrier();
    let found = (0..block::threads()).contains(&(rank + direction)).then(|| {
        match is_inside(warp::lane() + direction) {
            true => within,
            false => edges[(rank / warp::SIZE + direction) as usize].get(),
        }
    });
    block::barrier();
    found
}

/// `cub::BlockAdjacentDifference::SubtractLeft`: combines each of the block's items with the one
/// before. The first stays as it is. All of the block's threads must call it.
#[inline(always)]
pub fn subtract_left<T: Scalar, const N: usize>(
    items: [T; N],
    subtract: impl Fn(T, T) -> T,
) -> [T; N] {
    let outer = from_neighbour(items[N - 1], -1);
    core::array::from_fn(|k| {
        let before = if k > 0 { Some(items[k - 1]) } else { outer };
        before.map_or(items[k], |before| subtract(items[k], before))
    })
}

/// `SubtractRight`: likewise with the one after.
#[inline(always)]
pub fn subtract_right<T: Scalar, const N: usize>(
    items: [T; N],
    subtract: impl Fn(T, T) -> T,
) -> [T; N] {
    let outer = from_neighbour(items[0], 1);
    core::array::from_fn(|k| {
        let after = items.get(k + 1).copied().or(outer);
        after.map_or(items[k], |after| subtract(items[k], after))
    })
}
