//! CUDA's primitives, with CUDA's duties.

use crate::{device, Scalar};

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

/// `__ballot_sync`: the lanes of `mask` in which `condition` holds. `__any_sync` is `!= 0`, and
/// `__all_sync` is `== mask`.
///
/// # Safety
///
/// As for [`sync_warp`].
#[inline(always)]
pub unsafe fn ballot(mask: u32, condition: bool) -> u32 {
    // SAFETY: passed on.
    unsafe { device::ballot(mask, condition.into()) }
}

pub(crate) const DOWN: u32 = 2;

/// PTX's `shfl.sync`, with the modes numbered as in `device.ll`.
#[inline(always)]
pub(crate) unsafe fn exchange<T: Scalar>(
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
    T::from_word(if size_of::<T>() == 4 { low } else { low | half(value.to_word() >> 32) << 32 })
}

macro_rules! shuffles {
    ($($name:ident($operand:ident) $cuda:literal $mode:expr, $limit:literal;)*) => {$(
        #[doc = concat!("`", $cuda, "`.")]
        ///
        /// # Safety
        ///
        /// As for [`sync_warp`], and the lane that is read must be in `mask`.
        #[inline(always)]
        pub unsafe fn $name<T: Scalar>(mask: u32, value: T, $operand: u32) -> T {
            // SAFETY: passed on.
            unsafe { exchange($mode, mask, value, $operand, $limit) }
        }
    )*};
}
shuffles! {
    shuffle(lane) "__shfl_sync" 0, 31;
    shuffle_up(distance) "__shfl_up_sync" 1, 0;
    shuffle_down(distance) "__shfl_down_sync" DOWN, 31;
    shuffle_xor(bits) "__shfl_xor_sync" 3, 31;
}
