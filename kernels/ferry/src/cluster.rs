//! The cluster of blocks that this one belongs to. All of this needs `sm_90`.
//!
//! The blocks of a cluster run at the same time, and can reach each other's shared memory. Without
//! a cluster size, from `#[kernel(cluster = 4)]` or the launch, each block is a cluster of one.
//!
//! ```
//! # use ferry::prelude::*;
//! /// Each block hands its values to the next.
//! #[kernel(block = 256, cluster = 4)]
//! pub fn pass_on(#[len(n)] x: &mut [f32], n: i32) {
//!     let (i, own) = (thread::index_1d(), block::thread());
//!     let mut tile = Tile::<f32, 256>::new();
//!     tile[own] = x[i];
//!     let tile = cluster::sync(tile);
//!     x[i] = tile.of_block((cluster::rank() + 3) % 4)[own.rank()];
//!     cluster::barrier(); // no block ends while another reads its tile
//! }
//! ```
//!
//! `ferry build` refuses a kernel unless it can prove two things. All of a cluster's threads reach
//! each [`sync`], [`barrier`] and [`reduce`] together. And one of these comes before each access to
//! another block's memory, and one after it, so that the block is running.

use crate::sealed::Sealed;
use crate::tile::phases_of_tuples;
use crate::{block, device, raw, DeviceCopy, Field, Shuffled, Tile, Unordered, Writing};

/// `block_rank()`: this block's position in its cluster, with x fastest.
#[inline(always)]
pub fn rank() -> i32 {
    device::cluster_rank() as i32
}

/// `num_blocks()`: the number of blocks in the cluster.
#[inline(always)]
pub fn blocks() -> i32 {
    device::cluster_size_all() as i32
}

/// `dim_blocks()`: the number of its blocks along x, y and z.
#[inline(always)]
pub fn size() -> [i32; 3] {
    [
        device::cluster_size_x() as i32,
        device::cluster_size_y() as i32,
        device::cluster_size_z() as i32,
    ]
}

/// `block_index()`: this block's place in its cluster, x first.
#[inline(always)]
pub fn block_index() -> [i32; 3] {
    [
        device::cluster_block_x() as i32,
        device::cluster_block_y() as i32,
        device::cluster_block_z() as i32,
    ]
}

/// `this_grid().cluster_index()`: the cluster's place in the grid, x first.
#[inline(always)]
pub fn index() -> [i32; 3] {
    [
        device::cluster_index_x() as i32,
        device::cluster_index_y() as i32,
        device::cluster_index_z() as i32,
    ]
}

/// `this_grid().dim_clusters()`: the number of clusters along x, y and z.
#[inline(always)]
pub fn count() -> [i32; 3] {
    [
        device::cluster_count_x() as i32,
        device::cluster_count_y() as i32,
        device::cluster_count_z() as i32,
    ]
}

/// `num_threads()`: the number of threads in the cluster.
#[inline(always)]
pub fn threads() -> i32 {
    blocks() * block::threads()
}

/// `thread_rank()`: this thread's position in the cluster, block by block.
#[inline(always)]
pub fn thread_rank() -> i32 {
    rank() * block::threads() + block::thread().rank()
}

/// `this_cluster().sync()`: waits for all of the cluster's threads, and orders their accesses to
/// [`Unordered`] memory.
#[inline(always)]
pub fn barrier() {
    device::require_whole_cluster(core::ptr::null());
    // SAFETY: the whole cluster is here.
    unsafe { raw::sync_cluster() }
}

/// A [`barrier`] that lets the whole cluster read a [`Tile`] that was being written, or that gives
/// it back to its writers. It also takes a pair or a triple of tiles.
#[inline(always)]
pub fn sync<P: Phase>(tiles: P) -> P::Next {
    // SAFETY: the tiles are not used before the barrier.
    let next = unsafe { tiles.advance() };
    barrier();
    next
}

/// The phase of a [`Tile`] in which every thread of the cluster can read every element.
///
/// ```compile_fail,E0277
/// # use ferry::prelude::*;
/// let tile = cluster::sync(Tile::<f32, 256>::new());
/// let tile = block::sync(tile); // other blocks may still be reading
/// ```
///
/// ```compile_fail,E0599
/// # use ferry::prelude::*;
/// let tile = block::sync(Tile::<f32, 256>::new());
/// let first = tile.of_block(0)[0]; // block 0 may still be writing
/// ```
pub enum Reading {}

impl<T, const X: usize, const Y: usize, const Z: usize> Tile<T, X, Y, Z, Reading> {
    /// The tile of the block of that [`rank`]. Panics unless the cluster has such a block.
    #[inline(always)]
    pub fn of_block<const N: usize>(&self, rank: i32) -> Field<'_, T, N> {
        let first = device::cluster_map_tile(self.first.cast(), checked(rank));
        // SAFETY: no thread writes until the next barrier, which this borrow cannot outlive.
        unsafe { Field::from_raw(first.cast(), Self::axes()) }
    }

    /// This block's tile.
    #[inline(always)]
    pub fn field<const N: usize>(&self) -> Field<'_, T, N> {
        // SAFETY: likewise.
        unsafe { Field::from_raw(self.first, Self::axes()) }
    }
}

#[inline(always)]
fn checked(rank: i32) -> u32 {
    assert!((rank as u32) < blocks() as u32, "the cluster has no block of that rank");
    rank as u32
}

/// What [`sync`] takes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot pass a barrier of the cluster",
    note = "it takes a tile that is being written, or one that an earlier cluster::sync gave"
)]
pub trait Phase: Sealed {
    /// The same, in the other phase.
    type Next;

    /// # Safety
    ///
    /// The cluster must pass a barrier before the result is used.
    #[doc(hidden)]
    unsafe fn advance(self) -> Self::Next;
}

macro_rules! phases {
    ($($from:ident => $to:ident),*) => {$(
        impl<T, const X: usize, const Y: usize, const Z: usize> Phase for Tile<T, X, Y, Z, $from> {
            type Next = Tile<T, X, Y, Z, $to>;

            #[inline(always)]
            unsafe fn advance(self) -> Self::Next {
                // Blocks that passed different tiles would disagree about their phases.
                device::require_whole_cluster(self.first.cast());
                Tile { first: self.first, phase: core::marker::PhantomData }
            }
        }
    )*};
}
phases!(Writing => Reading, Reading => Writing);
phases_of_tuples!(Phase: (A 0, B 1) (A 0, B 1, C 2));

/// What [`map`] takes: an [`Unordered`] value, or a slice of them.
pub trait Shared: Sealed {
    /// # Safety
    ///
    /// `place` must give the address of as much memory, of the same kind.
    #[doc(hidden)]
    unsafe fn moved(&self, place: impl FnOnce(*mut u8) -> *mut u8) -> &Self;
}

impl<T: DeviceCopy> Sealed for Unordered<T> {}
impl<T: DeviceCopy> Sealed for [Unordered<T>] {}

impl<T: DeviceCopy> Shared for Unordered<T> {
    #[inline(always)]
    unsafe fn moved(&self, place: impl FnOnce(*mut u8) -> *mut u8) -> &Self {
        // SAFETY: passed on.
        unsafe { &*place(self.address().cast()).cast() }
    }
}

impl<T: DeviceCopy> Shared for [Unordered<T>] {
    #[inline(always)]
    unsafe fn moved(&self, place: impl FnOnce(*mut u8) -> *mut u8) -> &Self {
        // SAFETY: passed on.
        unsafe { Unordered::from_raw(place(self.as_ptr().cast_mut().cast()).cast(), self.len()) }
    }
}

/// `map_shared_rank`: the same memory in the block of that [`rank`], to read, write or update
/// atomically. Panics unless the cluster has such a block.
///
/// The memory must be all or part of a [`shared!`](crate::shared) or of
/// [`block::dynamic_shared`]. `ferry build` refuses any other.
#[inline(always)]
pub fn map<S: Shared + ?Sized>(own: &S, rank: i32) -> &S {
    // SAFETY: every block has that memory, and reaches it only as `Unordered`.
    unsafe { own.moved(|place| device::cluster_map_shared(place, checked(rank))) }
}

/// Combines the `value` of all of the cluster's threads, and gives each the result. The order is
/// fixed: as in [`block::reduce`] within each block, and then by rank from the first block on.
#[inline(always)]
pub fn reduce<T: Shuffled>(value: T, combine: impl Fn(T, T) -> T) -> T {
    let own = block::reduce(value, &combine);
    let slot = raw::shared!(T);
    // SAFETY: the slot has one writer, and a barrier lies on both sides of the reads.
    unsafe {
        if block::leader().is_some() {
            *slot = own;
        }
        barrier();
        let of_block = |rank| *raw::map_shared(slot, rank);
        let total = (1..blocks()).map(of_block).fold(of_block(0), &combine);
        barrier();
        total
    }
}
