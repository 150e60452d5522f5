//! Some of CUB's collectives, in CUB's order, for ports that must have the same bits.

use crate::{block, device, reinterpret_mut, shared, warp, DeviceCopy, Integer, Scalar};

/// Runs a collective that writes `storage`, has a barrier, and then reads it. The build puts
/// another barrier first if threads may still be reading what an earlier call left there.
#[inline(always)]
fn with_storage<S, R>(storage: &S, collective: impl FnOnce() -> R) -> R {
    device::claim(core::ptr::from_ref(storage).cast());
    let result = collective();
    device::release(core::ptr::from_ref(storage).cast());
    result
}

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
    with_storage(totals, || {
        if warp::lane() == 0 {
            totals[(rank / warp::SIZE) as usize].set(total);
        }
        block::barrier();
        if rank == 0 {
            for other in &totals[1..(threads as usize).div_ceil(warp::SIZE as usize)] {
                total = combine(total, other.get());
            }
        }
        total
    })
}

#[inline(always)]
fn add<T: Scalar + Integer>(a: T, b: T) -> T {
    T::from_word(a.to_word().wrapping_add(b.to_word()))
}

/// `cub::BlockScan::ExclusiveSum`: the sum of the values of the threads of lower rank, and that of
/// all. All of the block's threads must call it.
#[inline(always)]
pub fn exclusive_sum<T: Scalar + Integer>(value: T) -> (T, T) {
    let (rank, totals) = (block::thread().rank(), shared!([T; 32]));
    let mut so_far = value;
    for distance in [1, 2, 4, 8, 16] {
        let other = warp::ALL.shuffle_up(so_far, distance);
        if warp::lane() >= distance {
            so_far = add(so_far, other);
        }
    }
    let mut before = T::from_word(so_far.to_word().wrapping_sub(value.to_word()));
    with_storage(totals, || {
        if warp::lane() == warp::SIZE - 1 || rank == block::threads() - 1 {
            totals[(rank / warp::SIZE) as usize].set(so_far);
        }
        block::barrier();
        let mut total = T::default();
        for other in 0..=(block::threads() - 1) / warp::SIZE {
            if other == rank / warp::SIZE {
                before = add(before, total);
            }
            total = add(total, totals[other as usize].get());
        }
        (before, total)
    })
}

/// `InclusiveSum`: likewise, with the thread's own value.
#[inline(always)]
pub fn inclusive_sum<T: Scalar + Integer>(value: T) -> (T, T) {
    let (before, total) = exclusive_sum(value);
    (add(before, value), total)
}

/// [`exclusive_sum`] of several consecutive items in each thread.
#[inline(always)]
pub fn exclusive_sums<T: Scalar + Integer, const N: usize>(mut items: [T; N]) -> ([T; N], T) {
    let (mut before, total) = exclusive_sum(items.into_iter().fold(T::default(), add));
    for item in &mut items {
        (*item, before) = (before, add(before, *item));
    }
    (items, total)
}

/// [`inclusive_sum`] of several consecutive items in each thread.
#[inline(always)]
pub fn inclusive_sums<T: Scalar + Integer, const N: usize>(items: [T; N]) -> ([T; N], T) {
    let (before, total) = exclusive_sums(items);
    (core::array::from_fn(|k| add(before[k], items[k])), total)
}

/// The `value` of the thread that is one rank lower or higher, if the block has that thread.
#[inline(always)]
fn from_neighbour<T: Scalar>(value: T, direction: i32) -> Option<T> {
    let (rank, edges) = (block::thread().rank(), shared!([T; 32]));
    let is_inside = |lane| (0..warp::SIZE).contains(&lane);
    let within = warp::ALL.shuffle(value, warp::lane() + direction);
    with_storage(edges, || {
        if !is_inside(warp::lane() - direction) {
            edges[(rank / warp::SIZE) as usize].set(value);
        }
        block::barrier();
        (0..block::threads()).contains(&(rank + direction)).then(|| {
            match is_inside(warp::lane() + direction) {
                true => within,
                false => edges[(rank / warp::SIZE + direction) as usize].get(),
            }
        })
    })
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

/// Moves a tile's items between the threads. Runs of `width` threads hold them in stripes on one
/// side, and each thread has consecutive ones on the other.
#[inline(always)]
fn exchange<const THREADS: usize, T: DeviceCopy, const N: usize>(
    items: [T; N],
    width: usize,
    to_blocked: bool,
) -> [T; N] {
    const BANKS: usize = 32;
    let (rank, tile) = (block::thread().rank() as usize, shared!([[T; N]; THREADS]));
    let cell = |k: usize, is_striped: bool| {
        let mut at = match is_striped {
            true => rank / width * width * N + rank % width + width * k,
            false => rank * N + k,
        };
        // Consecutive items of an even number would put a warp's lanes in the same few banks.
        if N.is_multiple_of(2) && THREADS.is_multiple_of(BANKS) {
            at ^= at / BANKS % BANKS;
        }
        &tile[at / N][at % N]
    };
    with_storage(tile, || {
        for (k, item) in items.into_iter().enumerate() {
            crate::unroll!();
            cell(k, to_blocked).set(item);
        }
        block::barrier();
        core::array::from_fn(|k| cell(k, !to_blocked).get())
    })
}

/// `cub::BlockExchange::StripedToBlocked`, for a block of `THREADS`, which must all call it. Item
/// `k` of thread `t` is at `t + THREADS * k` in the tile before, and at `t * N + k` afterwards.
#[inline(always)]
pub fn striped_to_blocked<const THREADS: usize, T: DeviceCopy, const N: usize>(
    items: [T; N],
) -> [T; N] {
    exchange::<THREADS, T, N>(items, THREADS, true)
}

/// `BlockedToStriped`: the other way round.
#[inline(always)]
pub fn blocked_to_striped<const THREADS: usize, T: DeviceCopy, const N: usize>(
    items: [T; N],
) -> [T; N] {
    exchange::<THREADS, T, N>(items, THREADS, false)
}

/// `WarpStripedToBlocked`: as [`striped_to_blocked`], for each warp's part of the tile.
#[inline(always)]
pub fn warp_striped_to_blocked<const THREADS: usize, T: DeviceCopy, const N: usize>(
    items: [T; N],
) -> [T; N] {
    exchange::<THREADS, T, N>(items, THREADS.min(warp::SIZE as usize), true)
}

/// `BlockedToWarpStriped`: the other way round.
#[inline(always)]
pub fn blocked_to_warp_striped<const THREADS: usize, T: DeviceCopy, const N: usize>(
    items: [T; N],
) -> [T; N] {
    exchange::<THREADS, T, N>(items, THREADS.min(warp::SIZE as usize), false)
}
