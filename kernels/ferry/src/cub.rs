//! Some of CUB's collectives, in CUB's order, for ports that must have the same bits.

use crate::{block, reinterpret_mut, shared, warp, DeviceCopy, Integer, Scalar};

#[inline(always)]
fn fold<T: DeviceCopy>(mut value: T, lanes: i32, combine: impl Fn(T, T) -> T) -> T {
    const { assert!(align_of::<T>() >= 4, "a reduction moves words of 32 bits") };
    for distance in [1, 2, 4, 8, 16] {
        let mut other = [value];
        for word in reinterpret_mut::<u32>(&mut other) {
            *word = warp::ALL.shuffle_down(*word, distance);
        }
        if warp::lane() + distance < lanes {
            value = combine(value, other[0]);
        }
    }
    value
}

/// `cub::WarpReduce`: gives lane 0 the combination of all 32 lanes' values.
#[inline(always)]
pub fn warp_reduce<T: DeviceCopy>(value: T, combine: impl Fn(T, T) -> T) -> T {
    fold(value, warp::SIZE, combine)
}

/// `cub::BlockReduce` by its default algorithm: gives the first thread the combination of the values
/// of the first `threads`. All of the block's threads must call it. `T` may have no padding.
#[inline(always)]
pub fn block_reduce<T: DeviceCopy>(threads: i32, value: T, combine: impl Fn(T, T) -> T) -> T {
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

/// `cub::BlockScan::ExclusiveSum`: the sum of the values of the threads of lower rank, and that of
/// all. All of the block's threads must call it.
#[inline(always)]
pub fn exclusive_sum<T: Scalar + Integer>(value: T) -> (T, T) {
    let add = |a: T, b: T| T::from_word(a.to_word().wrapping_add(b.to_word()));
    let (rank, totals) = (block::thread().rank(), shared!([T; 32]));
    let previous = warp::ALL.shuffle_up(value, 1);
    let mut before = if warp::lane() > 0 { previous } else { T::default() };
    for distance in [1, 2, 4, 8, 16] {
        let other = warp::ALL.shuffle_up(before, distance);
        if warp::lane() >= distance {
            before = add(before, other);
        }
    }
    if warp::lane() == warp::SIZE - 1 || rank == block::threads() - 1 {
        totals[(rank / warp::SIZE) as usize].set(add(before, value));
    }
    block::barrier();
    let sum_below =
        |end: i32| totals[..end as usize].iter().map(|total| total.get()).fold(T::default(), add);
    let sums = (
        add(before, sum_below(rank / warp::SIZE)),
        sum_below((block::threads() - 1) / warp::SIZE + 1),
    );
    block::barrier();
    sums
}

/// `InclusiveSum`: likewise, with the thread's own value.
#[inline(always)]
pub fn inclusive_sum<T: Scalar + Integer>(value: T) -> (T, T) {
    let (before, total) = exclusive_sum(value);
    (T::from_word(before.to_word().wrapping_add(value.to_word())), total)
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
