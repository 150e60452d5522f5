//! CUDA's primitives, with CUDA's duties.

use crate::scope::Scope;
use crate::{device, grid, pipeline, ptx, DeviceCopy, Scalar, Shuffled};
use core::mem::MaybeUninit;

/// `__shared__ T`: a `*mut T` to shared memory, which is not initialised. Each use in the source is
/// one allocation in each block, however often it runs.
#[doc(hidden)]
#[macro_export]
macro_rules! __shared {
    ($type:ty) => {
        $crate::__private::shared::<$type, _>(|| ())
    };
}
#[doc(inline)]
pub use __shared as shared;

/// `extern __shared__ T[]`: the shared memory whose size the launch gives, aligned to 16 bytes.
#[inline(always)]
pub fn dynamic_shared<T>() -> *mut T {
    const { assert!(align_of::<T>() <= 16, "dynamic shared memory is aligned to 16 bytes") };
    device::dynamic_shared().cast()
}

/// `__cvta_generic_to_shared`: what PTX takes as the address of a place in shared memory.
#[inline(always)]
pub fn shared_address<T>(place: *const T) -> u32 {
    device::shared_address(place.cast())
}

/// `__syncthreads`.
///
/// # Safety
///
/// Every thread of the block that has not exited must reach this same call.
#[inline(always)]
pub unsafe fn sync_threads() {
    // SAFETY: passed on.
    unsafe { device::barrier() }
}

/// `__syncthreads_count`: a barrier that counts the threads in which `condition` holds.
///
/// # Safety
///
/// As for [`sync_threads`].
#[inline(always)]
pub unsafe fn sync_threads_count(condition: bool) -> u32 {
    // SAFETY: passed on.
    unsafe { device::barrier_count(condition.into()) }
}

/// `this_grid().sync()`: a barrier for every thread of the launch. Panics unless the launch is a
/// cooperative one.
///
/// # Safety
///
/// Every thread of the grid must reach this same call.
#[inline(always)]
pub unsafe fn sync_grid() {
    // SAFETY: passed on.
    unsafe { grid::meet(|| sync_threads(), |holds| device::barrier_count(holds.into()) != 0) }
}

/// `this_cluster().sync()`. Needs `sm_90`, as do the next three functions.
///
/// # Safety
///
/// Every thread of the cluster that has not returned must reach a call of this.
#[inline(always)]
pub unsafe fn sync_cluster() {
    // SAFETY: passed on.
    unsafe { device::cluster_barrier() }
}

/// `barrier_arrive`: the first half of [`sync_cluster`], which does not wait.
///
/// # Safety
///
/// As for that. The thread must call [`wait_cluster`] before it arrives again.
#[inline(always)]
pub unsafe fn arrive_cluster() {
    // SAFETY: passed on.
    unsafe { crate::ptx!("barrier.cluster.arrive;") }
}

/// `barrier_wait`: the second half.
///
/// # Safety
///
/// The thread must have called [`arrive_cluster`] since it last waited.
#[inline(always)]
pub unsafe fn wait_cluster() {
    // SAFETY: passed on.
    unsafe { crate::ptx!("barrier.cluster.wait;") }
}

/// `map_shared_rank`: the same place in the shared memory of the cluster's block of that rank.
///
/// # Safety
///
/// `own` must point into shared memory, and the cluster must have such a block. The result may be
/// used only while that block runs, which takes a barrier of the cluster before and after.
#[inline(always)]
pub unsafe fn map_shared<T>(own: *const T, rank: i32) -> *mut T {
    // SAFETY: passed on.
    unsafe { device::cluster_map(own.cast(), rank as u32).cast() }
}

/// `__threadfence_block`, `__threadfence` or `__threadfence_system`, by its [scope](crate::scope).
#[inline(always)]
pub fn fence<S: Scope>() {
    S::fence();
}

/// `__ldg`: a load through the read-only cache, in pieces as wide as the alignment of `T`.
///
/// # Safety
///
/// `from` must point to a valid, aligned `T` in global memory, which nothing writes to during the
/// launch.
#[inline(always)]
pub unsafe fn load_read_only<T: DeviceCopy>(from: *const T) -> T {
    let (mut value, width) = (MaybeUninit::<T>::uninit(), align_of::<T>().min(16));
    // SAFETY: the pieces are aligned, and make up the value.
    unsafe {
        for at in (0..size_of::<T>() / width).map(|piece| piece * width) {
            let to = value.as_mut_ptr().byte_add(at);
            device::load_read_only(to.cast(), from.byte_add(at).cast(), width as u32);
        }
        value.assume_init()
    }
}

/// `cp.async`: starts to copy 4, 8 or 16 bytes. [`pipeline::commit`] and [`pipeline::wait`] finish it.
///
/// # Safety
///
/// `to` must point to that many bytes of shared memory, and `from` of global memory. Both must be
/// aligned to `BYTES`. Until the copy has been waited for, nothing may use `to` or write `from`.
#[inline(always)]
pub unsafe fn copy_async<const BYTES: usize>(to: *mut u8, from: *const u8) {
    // SAFETY: passed on.
    unsafe { pipeline::start::<BYTES, u8>(to, from, None) }
}

/// Like [`copy_async`], but reads only `count` bytes, and sets the rest to zero.
///
/// # Safety
///
/// As for [`copy_async`], with `from` valid for `count` bytes, which is at most `BYTES`.
#[inline(always)]
pub unsafe fn copy_async_prefix<const BYTES: usize>(to: *mut u8, from: *const u8, count: u32) {
    // SAFETY: passed on.
    unsafe { pipeline::start::<BYTES, u8>(to, from, Some(count as usize)) }
}

/// `__activemask`: the lanes that happen to be running with this one.
#[inline(always)]
pub fn active_mask() -> u32 {
    let mask;
    // SAFETY: it only reads the warp's state.
    unsafe { ptx!("activemask.b32 {};", out(reg32) mask) };
    mask
}

/// `__syncwarp`.
///
/// # Safety
///
/// This lane must be in `mask`, and every lane in it that has not exited must make the same call.
#[inline(always)]
pub unsafe fn sync_warp(mask: u32) {
    // SAFETY: passed on.
    unsafe { device::warp_barrier(mask) }
}

/// `__ballot_sync`: the lanes of `mask` in which `condition` holds.
///
/// # Safety
///
/// As for [`sync_warp`].
#[inline(always)]
pub unsafe fn ballot(mask: u32, condition: bool) -> u32 {
    // SAFETY: passed on.
    unsafe { device::ballot(mask, condition.into()) }
}

/// `__any_sync`.
///
/// # Safety
///
/// As for [`sync_warp`].
#[inline(always)]
pub unsafe fn any(mask: u32, condition: bool) -> bool {
    // SAFETY: passed on.
    unsafe { ballot(mask, condition) != 0 }
}

/// `__all_sync`.
///
/// # Safety
///
/// As for [`sync_warp`].
#[inline(always)]
pub unsafe fn all(mask: u32, condition: bool) -> bool {
    // SAFETY: passed on.
    unsafe { !any(mask, !condition) }
}

/// `__match_any_sync`: the lanes of `mask` whose `value` has the same bits as this one's.
///
/// # Safety
///
/// As for [`sync_warp`].
#[inline(always)]
pub unsafe fn match_any<T: Scalar>(mask: u32, value: T) -> u32 {
    let word = value.to_word();
    let lanes;
    // SAFETY: passed on.
    unsafe {
        match size_of::<T>() {
            4 => ptx!("match.any.sync.b32 {}, {}, {};",
                      out(reg32) lanes, in(reg32) word as u32, in(reg32) mask),
            _ => ptx!("match.any.sync.b64 {}, {}, {};",
                      out(reg32) lanes, in(reg64) word, in(reg32) mask),
        }
    }
    lanes
}

pub(crate) const DOWN: u32 = 2;

/// PTX's `shfl.sync`, with the modes numbered as in `device.ll`.
#[inline(always)]
pub(crate) unsafe fn exchange<T: Shuffled>(
    mode: u32,
    mask: u32,
    value: T,
    lane: u32,
    limit: u32,
) -> T {
    // SAFETY: passed on.
    let half =
        |bits: u64| u64::from(unsafe { device::shuffle(mode, mask, bits as u32, lane, limit) });
    let low = half(value.to_word());
    T::from_word(if size_of::<T>() <= 4 { low } else { low | half(value.to_word() >> 32) << 32 })
}

macro_rules! shuffles {
    ($($name:ident $within:ident($operand:ident) $cuda:literal $mode:expr, $limit:literal;)*) => {$(
        #[doc = concat!("`", $cuda, "`.")]
        ///
        /// # Safety
        ///
        /// As for [`sync_warp`], and the lane that is read must be in `mask`.
        #[inline(always)]
        pub unsafe fn $name<T: Shuffled>(mask: u32, value: T, $operand: u32) -> T {
            // SAFETY: passed on.
            unsafe { $within(mask, value, $operand, 32) }
        }

        #[doc = concat!("`", $cuda, "` among groups of `width` lanes.")]
        ///
        /// # Safety
        ///
        #[doc = concat!("As for [`", stringify!($name), "`], and `width` must be a power of two up to 32.")]
        #[inline(always)]
        pub unsafe fn $within<T: Shuffled>(mask: u32, value: T, $operand: u32, width: u32) -> T {
            // SAFETY: passed on.
            unsafe { exchange($mode, mask, value, $operand, (32 - width) << 8 | $limit) }
        }
    )*};
}
shuffles! {
    shuffle shuffle_within(lane) "__shfl_sync" 0, 31;
    shuffle_up shuffle_up_within(distance) "__shfl_up_sync" 1, 0;
    shuffle_down shuffle_down_within(distance) "__shfl_down_sync" DOWN, 31;
    shuffle_xor shuffle_xor_within(bits) "__shfl_xor_sync" 3, 31;
}
