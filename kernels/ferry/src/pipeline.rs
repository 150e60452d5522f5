//! Asynchronous copies from a buffer to shared memory. They need `sm_80`.
//!
//! [`stages`] keeps several copies of some tiles, and fills the next ones while the block reads one.
//! It places the waits and barriers itself. [`copy`], [`commit`] and [`wait`] are CUDA's
//! `__pipeline_*` functions, for [`Unordered`] shared memory. With [`split`], some threads make such
//! copies for the others.
//!
//! A copy moves 4, 8 or 16 bytes, and panics unless both places are aligned to that. Its source must
//! be a buffer that the kernel only reads. `ferry build` refuses a kernel in which it cannot prove so.

mod split;
mod stages;

pub use split::{split, Split};
pub use stages::{stages, Stage, Stages, Tiles};

use crate::{device, ptx, DeviceCopy, Integer, Stride, Unordered};

/// `__pipeline_memcpy_async`: starts to copy the first `N` elements of `from` to `to`. Panics if
/// either has fewer. Memory from [`shared!`](crate::shared) that is copied to starts at a multiple of
/// 16 bytes.
///
/// Until this thread has [waited](wait) for the copy, a load from `to` gives arbitrary numbers. Other
/// threads need a [barrier](crate::block::barrier) after that wait.
///
/// ```
/// # use ferry::prelude::*;
/// #[kernel(block = 64)]
/// pub fn reverse(#[len(64)] out: &mut [f32], #[len(64)] values: &[f32]) {
///     let staged = shared!([f32; 64]);
///     let k = block::thread().rank() as usize;
///     pipeline::copy::<1, _>(&staged[k..], &values[k..]);
///     pipeline::commit();
///     pipeline::wait::<0>();
///     block::barrier();
///     out[thread::index_1d()] = staged[63 - k].get();
/// }
/// ```
#[inline(always)]
pub fn copy<const N: usize, T: DeviceCopy>(to: &[Unordered<T>], from: &[T]) {
    copy_at::<N, T>(to, 0, from, 0);
}

/// The same as a [`copy`] of `&from[from_at..]` to `&to[to_at..]`, with fewer checks.
#[inline(always)]
pub fn copy_at<const N: usize, T: DeviceCopy>(
    to: &[Unordered<T>],
    to_at: usize,
    from: &[T],
    from_at: usize,
) {
    let to = target::<N, T>(piece::<N, _>(to, to_at));
    let from = source::<N, T>(piece::<N, T>(from, from_at));
    // SAFETY: both are checked, and threads may reach `Unordered` memory in any order.
    unsafe { start::<N, T>(to, from, None) }
}

/// Like [`copy_at`], but takes only `count` elements of `from`, and sets the rest of the `N` to zero.
/// Panics unless `count` is from 0 to `N`. If it is 0, `from_at` may be anything.
#[inline(always)]
pub fn copy_prefix<const N: usize, T: DeviceCopy>(
    to: &[Unordered<T>],
    to_at: usize,
    from: &[T],
    from_at: usize,
    count: impl Integer,
) {
    let count = count.wide() as usize;
    assert!(count <= N, "an asynchronous copy reads more than it writes");
    let from = &from[from_at.min(from.len())..][..count];
    let (to, from) = (target::<N, T>(piece::<N, _>(to, to_at)), source::<N, T>(from));
    // SAFETY: as above.
    unsafe { start::<N, T>(to, from, Some(count)) }
}

/// `memcpy_async` by a group: each of so many `threads` calls this with its own `rank`. Between
/// them they copy `count` elements, in pieces of `N`, or of 16 bytes where the addresses and the
/// count allow that. Panics unless `count` is whole pieces, and both
/// slices have so many elements.
#[inline(always)]
pub fn copy_all<const N: usize, T: DeviceCopy>(
    to: &[Unordered<T>],
    from: &[T],
    count: impl Integer,
    rank: impl Integer,
    threads: impl Integer,
) {
    let count = count.wide() as usize;
    assert!(count.is_multiple_of(N), "a copy is not a whole number of pieces");
    let (to, from) = (target::<N, T>(&to[..count]), source::<N, T>(&from[..count]));
    let (bytes, rank, threads) =
        (count * size_of::<T>(), rank.wide() as u32, threads.wide() as u32);
    let (to_bytes, from_bytes) = (to.cast::<u8>(), from.cast::<u8>());
    // SAFETY: as for `copy_at`.
    unsafe {
        if bytes.is_multiple_of(16)
            & is_aligned::<16, u8>(to_bytes)
            & is_aligned::<16, u8>(from_bytes)
        {
            start_each::<16, u8>(to_bytes, from_bytes, bytes / 16, rank, threads);
        } else {
            start_each::<N, T>(to, from, count / N, rank, threads);
        }
    }
}

/// # Safety
///
/// As for [`start`], for each of the `pieces`.
#[inline(always)]
unsafe fn start_each<const N: usize, T>(
    to: *mut T,
    from: *const T,
    pieces: usize,
    rank: u32,
    threads: u32,
) {
    // Shared memory is small, so the count fits.
    for at in (rank..pieces as u32).stride(threads).map(|piece| piece as usize * N) {
        // SAFETY: passed on.
        unsafe { start::<N, T>(to.add(at), from.add(at), None) }
    }
}

/// `__pipeline_commit`: makes a group of the copies that this thread has started since the last.
#[inline(always)]
pub fn commit() {
    // SAFETY: one more group only makes a later wait cover more.
    unsafe { ptx!("cp.async.commit_group;") }
}

/// `__pipeline_wait_prior`: waits for all of this thread's groups but the latest `PENDING`.
#[inline(always)]
pub fn wait<const PENDING: u32>() {
    // SAFETY: it only waits.
    unsafe { ptx!("cp.async.wait_group {};", const PENDING) }
}

/// The same, for a count that need not be constant. As in CUDA, one above 8 counts as 8.
#[inline(always)]
pub fn wait_prior(pending: impl Integer) {
    match pending.wide() {
        0 => wait::<0>(),
        1 => wait::<1>(),
        2 => wait::<2>(),
        3 => wait::<3>(),
        4 => wait::<4>(),
        5 => wait::<5>(),
        6 => wait::<6>(),
        7 => wait::<7>(),
        _ => wait::<8>(),
    }
}

/// `&elements[at..][..N]`, with one check whose limit does not change.
#[inline(always)]
fn piece<const N: usize, T>(elements: &[T], at: usize) -> &[T] {
    let starts = elements.len().saturating_sub(N - 1);
    if at >= starts {
        device::out_of_bounds(at as i64, starts as i64);
    }
    // SAFETY: the last of them is inside.
    unsafe { core::slice::from_raw_parts(elements.as_ptr().add(at), N) }
}

#[inline(always)]
fn is_aligned<const N: usize, T>(place: *const T) -> bool {
    align_of::<T>() >= size_of::<[T; N]>()
        || (device::misalignment(place.cast()) as usize).is_multiple_of(size_of::<[T; N]>())
}

#[inline(always)]
fn target<const N: usize, T: DeviceCopy>(to: &[Unordered<T>]) -> *mut T {
    let first = to.as_ptr().cast::<T>();
    device::copy_target(first.cast());
    assert!(is_aligned::<N, T>(first), "the target of an asynchronous copy is not aligned");
    first.cast_mut()
}

/// An empty source is not read, so it may lie anywhere.
#[inline(always)]
fn source<const N: usize, T>(from: &[T]) -> *const T {
    device::copy_source(from.as_ptr().cast());
    let aligned = from.is_empty() | is_aligned::<N, T>(from.as_ptr());
    assert!(aligned, "the source of an asynchronous copy is not aligned");
    from.as_ptr()
}

/// # Safety
///
/// As for [`raw::copy_async_prefix`](crate::raw::copy_async_prefix), for `N` elements of which `count` are read.
#[inline(always)]
pub(crate) unsafe fn start<const N: usize, T>(to: *mut T, from: *const T, count: Option<usize>) {
    const {
        assert!(matches!(size_of::<[T; N]>(), 4 | 8 | 16), "a copy moves 4, 8 or 16 bytes");
    }
    let to = device::shared_address(to.cast());
    macro_rules! cp {
        ($cache:literal) => {
            match count {
                None => ptx!(concat!("cp.async.", $cache, ".shared.global [{}], [{}], {};"),
                             in(reg32) to, in(reg64) from, const size_of::<[T; N]>()),
                Some(count) => ptx!(concat!("cp.async.", $cache, ".shared.global [{}], [{}], {}, {};"),
                                    in(reg32) to, in(reg64) from, const size_of::<[T; N]>(),
                                    in(reg32) (count * size_of::<T>()) as u32),
            }
        };
    }
    // The two differ only on the device.
    #[allow(clippy::if_same_then_else)]
    // SAFETY: passed on. As in CUDA's headers, the widest copies go round the L1 cache.
    unsafe {
        if const { size_of::<[T; N]>() == 16 } {
            cp!("cg")
        } else {
            cp!("ca")
        }
    }
}
