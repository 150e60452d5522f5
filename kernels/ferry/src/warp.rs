//! Exchanges among the threads of a warp. The last warp of a block can be a partial one.
//!
//! All of a *block's* threads must call [`shuffle`], [`ballot`], [`reduce`] and [`scan`] together,
//! and `ferry build` refuses a kernel in which it cannot prove that they do. The methods of a
//! [`Group`] can stand anywhere.

mod group;

pub use group::{active, group, partition, Group, Word, ALL};

use crate::{block, device, raw, Shuffled};

/// The number of threads in a full warp.
pub const SIZE: i32 = 32;

/// This thread's place in its warp.
#[inline(always)]
pub fn lane() -> i32 {
    block::thread().rank() & (SIZE - 1)
}

/// The number of threads in this warp.
#[inline(always)]
pub(crate) fn lanes() -> i32 {
    if block::threads() % SIZE == 0 {
        return SIZE;
    }
    SIZE.min(block::threads() - (block::thread().rank() & -SIZE))
}

#[inline(always)]
fn mask() -> u32 {
    u32::MAX >> (SIZE - lanes())
}

/// The `value` of another lane. Panics if the warp has no such lane.
#[inline(always)]
pub fn shuffle<T: Shuffled>(value: T, lane: i32) -> T {
    device::require_whole_block();
    if !(0..lanes()).contains(&lane) {
        device::out_of_bounds(lane.into(), lanes().into());
    }
    // SAFETY: the whole warp is here, and has that lane.
    unsafe { raw::shuffle(mask(), value, lane as u32) }
}

/// The lanes in which `condition` holds, one bit each.
#[inline(always)]
pub fn ballot(condition: bool) -> u32 {
    device::require_whole_block();
    // SAFETY: the whole warp is here.
    unsafe { raw::ballot(mask(), condition) }
}

/// Gives lane 0 the combination of the first `count` lanes' values.
///
/// # Safety
///
/// The whole warp must call it together.
#[inline(always)]
pub(crate) unsafe fn fold<T: Shuffled>(mut value: T, count: i32, combine: impl Fn(T, T) -> T) -> T {
    for distance in [16, 8, 4, 2, 1] {
        // SAFETY: the whole warp is here, and the limit keeps the source inside it.
        let other =
            unsafe { raw::exchange(raw::DOWN, mask(), value, distance, lanes() as u32 - 1) };
        if count == SIZE || lane() + (distance as i32) < count {
            value = combine(value, other);
        }
    }
    value
}

/// Combines the `value` of all lanes, and gives each the result. The order is that of the usual
/// loop over `__shfl_down_sync`, with distances of 16, 8, 4, 2 and 1. As there, `combine` is also
/// called for results that are not used, with any of the values.
#[inline(always)]
pub fn reduce<T: Shuffled>(value: T, combine: impl Fn(T, T) -> T) -> T {
    device::require_whole_block();
    // SAFETY: the whole warp is here.
    unsafe { raw::shuffle(mask(), fold(value, lanes(), combine), 0) }
}

/// Combines the `value` of all lanes up to and including this one.
#[inline(always)]
pub fn scan<T: Shuffled>(mut value: T, combine: impl Fn(T, T) -> T) -> T {
    device::require_whole_block();
    for distance in [1, 2, 4, 8, 16] {
        // SAFETY: the whole warp is here.
        let other = unsafe { raw::shuffle_up(mask(), value, distance) };
        if lane() >= distance as i32 {
            value = combine(other, value);
        }
    }
    value
}
