//! The block of threads that this one belongs to.
//!
//! All of a block's threads must call [`sync`], [`count`], [`reduce`] and [`scan`] together.
//! `ferry build` refuses a kernel in which it cannot prove that they do. A [`barrier`] can stand
//! anywhere.

use crate::thread::ThisThread;
use crate::{device, ptx, raw, warp, DeviceCopy, Phase, Shuffled, Unordered};
use core::marker::PhantomData;

/// A thread's place in its block. It owns the element of a [`Tile`](crate::Tile) that is there.
#[derive(Clone, Copy, Debug)]
pub struct Thread([i32; 3], ThisThread);

impl Thread {
    /// `threadIdx`, x first.
    #[inline(always)]
    pub fn get(self) -> [i32; 3] {
        self.0
    }

    /// Its position among all of the block's threads, with x fastest.
    #[inline(always)]
    pub fn rank(self) -> i32 {
        let ([x, y, z], [width, height, _]) = (self.0, size());
        (z * height + y) * width + x
    }
}

/// Held by one thread of each block. It owns the block's element of a
/// [`per_block`](crate::Layout::per_block) view.
#[derive(Clone, Copy, Debug)]
pub struct Leader(ThisThread);

/// This thread's place in the block.
#[inline(always)]
pub fn thread() -> Thread {
    let place = [device::thread_x() as i32, device::thread_y() as i32, device::thread_z() as i32];
    Thread(place, PhantomData)
}

/// `Some` in the block's first thread.
#[inline(always)]
pub fn leader() -> Option<Leader> {
    let [x, y, z] = thread().0;
    (x | y | z == 0).then_some(Leader(PhantomData))
}

/// `blockIdx`, x first.
#[inline(always)]
pub fn index() -> [i32; 3] {
    [device::block_x() as i32, device::block_y() as i32, device::block_z() as i32]
}

/// `blockDim`: the number of threads along x, y and z.
#[inline(always)]
pub fn size() -> [i32; 3] {
    [device::block_size_x() as i32, device::block_size_y() as i32, device::block_size_z() as i32]
}

/// The number of threads in the block.
#[inline(always)]
pub fn threads() -> i32 {
    let [x, y, z] = size();
    x * y * z
}

/// A barrier, which moves a [`Tile`](crate::Tile), or a tuple of them, from writing to reading or
/// back.
#[inline(always)]
pub fn sync<P: Phase>(tiles: P) -> P::Next {
    device::require_whole_block();
    // SAFETY: the whole block is here, and the tiles are not used before the barrier.
    unsafe {
        let next = tiles.advance();
        raw::sync_threads();
        next
    }
}

/// `__syncthreads`: waits until each of the block's threads is at some call of this or has returned,
/// and orders their accesses to [`Unordered`] memory.
#[inline(always)]
pub fn barrier() {
    device::unaligned_barrier();
}

/// `__syncthreads_count`: like [`barrier`], among the calls of this and the next two functions. It
/// counts the threads in which `condition` holds.
#[inline(always)]
pub fn barrier_count(condition: bool) -> i32 {
    let count;
    // SAFETY: this form is defined wherever it stands, and nothing else uses barrier 2.
    unsafe {
        ptx!("{{ .reg .pred %holds; setp.ne.u32 %holds, {1}, 0; barrier.red.popc.u32 {0}, 2, %holds; }}",
             out(reg32) count, in(reg32) u32::from(condition));
    }
    count
}

/// `__syncthreads_or`.
#[inline(always)]
pub fn barrier_any(condition: bool) -> bool {
    barrier_count(condition) != 0
}

/// `__syncthreads_and`.
#[inline(always)]
pub fn barrier_all(condition: bool) -> bool {
    !barrier_any(!condition)
}

/// `extern __shared__ T[]`: as many elements as fit in the shared memory that the launch asks for.
/// Every call gives the same memory; part it with subslices and [`Unordered::cast`].
#[inline(always)]
pub fn dynamic_shared<'a, T: DeviceCopy>() -> &'a [Unordered<T>] {
    device::unordered_shared();
    let length = device::dynamic_shared_size() as usize / size_of::<T>();
    // SAFETY: the launch gave that many bytes, and safe code has no other way to them.
    unsafe { Unordered::from_raw(raw::dynamic_shared(), length) }
}

/// The number of the block's threads in which `condition` holds.
#[inline(always)]
pub fn count(condition: bool) -> i32 {
    device::require_whole_block();
    // SAFETY: the whole block is here.
    unsafe { device::barrier_count(condition.into()) as i32 }
}

/// Combines the `value` of all threads, and gives each the result. The order is fixed: as in
/// [`warp::reduce`] within each warp, and then likewise over the warps' results.
#[inline(always)]
pub fn reduce<T: Shuffled>(value: T, combine: impl Fn(T, T) -> T) -> T {
    device::require_whole_block();
    let (rank, warps) = (thread().rank(), (threads() + warp::SIZE - 1) / warp::SIZE);
    let slots = raw::shared!([T; 33]).cast::<T>();
    // SAFETY: the whole block is here. Each slot has one writer, and a barrier lies between a write
    // and any read of it, also from one call to the next.
    unsafe {
        let partial = warp::fold(value, warp::lanes(), &combine);
        if rank % warp::SIZE == 0 {
            *slots.add((rank / warp::SIZE) as usize) = partial;
        }
        raw::sync_threads();
        if rank < warp::SIZE {
            let partial = if rank < warps { *slots.add(rank as usize) } else { partial };
            let total = warp::fold(partial, warps, &combine);
            if rank == 0 {
                *slots.add(32) = total;
            }
        }
        raw::sync_threads();
        *slots.add(32)
    }
}

/// Combines the `value` of all threads up to and including this one, in order of
/// [rank](Thread::rank).
#[inline(always)]
pub fn scan<T: Shuffled>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let within = warp::scan(value, &combine);
    let own = (thread().rank() / warp::SIZE) as usize;
    let totals = raw::shared!([T; 32]).cast::<T>();
    // SAFETY: the whole block is here, as `warp::scan` required. Each slot has one writer, and a
    // barrier lies on both sides of the reads.
    unsafe {
        if warp::lane() == warp::lanes() - 1 {
            *totals.add(own) = within;
        }
        raw::sync_threads();
        let before = (0..own).map(|warp| *totals.add(warp)).reduce(&combine);
        raw::sync_threads();
        before.map_or(within, |before| combine(before, within))
    }
}
