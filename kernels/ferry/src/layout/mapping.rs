//! The mappings from threads to the elements that they own.

use super::{for_each, Axes, Axis, Layout};
use crate::block::{self, Leader};
use crate::sealed::Sealed;
use crate::thread::{Index1d, IndexNd};
use crate::{device, Integer};
use core::convert::Infallible;

/// A rule that gives each element of a written buffer to at most one thread.
pub trait Mapping: Sealed {
    /// The most threads along each axis for which that holds, or 0 for any number.
    #[doc(hidden)]
    const MAX_THREADS: [i64; 3];

    /// Works out what depends on the thread, before the first access.
    #[doc(hidden)]
    #[inline(always)]
    fn prepare(&mut self) {}
}

/// The mapping can be indexed by `K`, which proves that this thread owns the element.
///
/// # Safety
///
/// Only this crate implements it. An offset lies in the buffer, and no other thread's key gives it.
#[diagnostic::on_unimplemented(
    message = "`{K}` does not prove that this thread owns the element",
    label = "this buffer is written, so it takes only the thread's own index",
    note = "its mapping is `{Self}`",
    note = "#[len(n)] goes with thread::index_1d(), #[len(nx, ny)] with index_2d(), and so on; #[view] declares other mappings"
)]
pub unsafe trait Owns<K>: Mapping {
    #[doc(hidden)]
    fn has(&self, key: K) -> bool;
    /// The element's offset. Panics unless the mapping has it.
    #[doc(hidden)]
    fn locate(&self, key: K) -> isize;
}

// With a second kind of key, the compiler gives the message above and not "mismatched types".
// SAFETY: there is no such key.
#[doc(hidden)]
#[diagnostic::do_not_recommend]
unsafe impl<M: Mapping> Owns<Infallible> for M {
    fn has(&self, key: Infallible) -> bool {
        match key {}
    }

    fn locate(&self, key: Infallible) -> isize {
        match key {}
    }
}

const ALONG_X: [i64; 3] = [0, 1, 1];

/// Thread `i` owns element `i`. It is the mapping of a plain `&mut [T]`.
pub struct Linear {
    pub(crate) length: usize,
}

impl Sealed for Linear {}

impl Mapping for Linear {
    const MAX_THREADS: [i64; 3] = ALONG_X;
}

// SAFETY: an index is one thread's, and is checked against the length.
unsafe impl Owns<Index1d> for Linear {
    #[inline(always)]
    fn has(&self, index: Index1d) -> bool {
        index.get() < self.length
    }

    #[inline(always)]
    fn locate(&self, index: Index1d) -> isize {
        if !self.has(index) {
            device::out_of_bounds(index.get() as i64, self.length as i64);
        }
        index.get() as isize
    }
}

impl Mapping for Layout<1> {
    const MAX_THREADS: [i64; 3] = ALONG_X;
}

// SAFETY: an index is one thread's, and each place in the box has its own element.
unsafe impl Owns<Index1d> for Layout<1> {
    #[inline(always)]
    fn has(&self, index: Index1d) -> bool {
        self.0.contains([index.get().wide()])
    }

    #[inline(always)]
    fn locate(&self, index: Index1d) -> isize {
        self.0.locate([index.get().wide()])
    }
}

impl Mapping for Layout<2> {
    const MAX_THREADS: [i64; 3] = [i32::MAX as i64, 0, 1];
}

impl Mapping for Layout<3> {
    const MAX_THREADS: [i64; 3] = [i32::MAX as i64, 0, 0];
}

/// The coordinates of an index, in a kernel whose threads along x are limited as above.
#[inline(always)]
fn limited<const N: usize>(index: IndexNd<N>) -> [i64; N] {
    // SAFETY: this is reached only through a view, so the launch is within the view's limit.
    unsafe { core::hint::assert_unchecked(index.get()[0] >= 0) };
    index.get().map(i64::from)
}

macro_rules! boxes {
    ($($rank:literal)*) => {$(
        // SAFETY: within the limits above, no two threads have the same coordinates.
        unsafe impl Owns<IndexNd<$rank>> for Layout<$rank> {
            #[inline(always)]
            fn has(&self, index: IndexNd<$rank>) -> bool {
                self.0.contains(limited(index))
            }

            #[inline(always)]
            fn locate(&self, index: IndexNd<$rank>) -> isize {
                self.0.locate(limited(index))
            }
        }
    )*};
}
boxes!(2 3);

/// The result of [`Layout::flat`].
pub struct Flat<const N: usize> {
    pub(super) axes: Axes<N>,
    length: usize,
}

impl<const N: usize> Flat<N> {
    #[inline(always)]
    pub(super) const fn new(axes: Axes<N>) -> Self {
        let mut length = 1;
        for_each!(d < N => {
            length *= axes.axes[d].size() as usize;
            assert!(length <= i32::MAX as usize, "a flat view has over 2^31 - 1 elements");
        });
        Flat { axes, length }
    }

    #[inline(always)]
    pub(crate) fn coordinates(&self, index: Index1d) -> [i32; N] {
        if !self.has(index) {
            device::out_of_bounds(index.get() as i64, self.length as i64);
        }
        let mut place = index.unflatten(self.axes.size());
        for_each!(d < N => { place[d] += self.axes.axes[d].start });
        place
    }
}

impl<const N: usize> Sealed for Flat<N> {}

impl<const N: usize> Mapping for Flat<N> {
    const MAX_THREADS: [i64; 3] = ALONG_X;
}

// SAFETY: different indices below the length unflatten to different places in the box.
unsafe impl<const N: usize> Owns<Index1d> for Flat<N> {
    #[inline(always)]
    fn has(&self, index: Index1d) -> bool {
        index.get() < self.length
    }

    #[inline(always)]
    fn locate(&self, index: Index1d) -> isize {
        self.axes.offset(self.coordinates(index).map(i64::from))
    }
}

/// The result of [`Layout::per_block`].
pub struct PerBlock<const N: usize>(pub(super) Axes<N>);

impl<const N: usize> PerBlock<N> {
    /// The box with three axes, so that blocks beyond its own own nothing.
    #[inline(always)]
    fn padded(&self) -> Axes<3> {
        const { assert!(N <= 3, "a grid has three axes") };
        let mut padded = Axes::dense([1; 3]);
        padded.origin = self.0.origin;
        for_each!(d < N => { padded.axes[d] = self.0.axes[d] });
        padded
    }
}

impl<const N: usize> Sealed for PerBlock<N> {}

impl<const N: usize> Mapping for PerBlock<N> {
    const MAX_THREADS: [i64; 3] = [0; 3];
}

// SAFETY: a block has one leader, and each block has its own place.
unsafe impl<const N: usize> Owns<Leader> for PerBlock<N> {
    #[inline(always)]
    fn has(&self, _: Leader) -> bool {
        self.padded().contains(block::index().map(i64::from))
    }

    #[inline(always)]
    fn locate(&self, _: Leader) -> isize {
        self.padded().locate(block::index().map(i64::from))
    }
}

/// The result of `Layout::components`: the owner of a cell owns all of its components.
pub struct Components<M> {
    pub(crate) cells: M,
    pub(crate) components: Axis,
}

impl<const N: usize> Components<Layout<N>> {
    /// As [`Layout::flat`], for the cells.
    #[inline(always)]
    pub const fn flat(self) -> Components<Flat<N>> {
        Components { cells: self.cells.flat(), components: self.components }
    }

    /// As [`Layout::per_block`], for the cells.
    #[inline(always)]
    pub const fn per_block(self) -> Components<PerBlock<N>> {
        Components { cells: self.cells.per_block(), components: self.components }
    }
}

impl<M> Sealed for Components<M> {}

impl<M: Mapping> Mapping for Components<M> {
    const MAX_THREADS: [i64; 3] = M::MAX_THREADS;
}

// SAFETY: the cells and the components are different axes of one box.
unsafe impl<K, I: Integer, M: Owns<K>> Owns<(K, I)> for Components<M> {
    #[inline(always)]
    fn has(&self, (cell, component): (K, I)) -> bool {
        self.cells.has(cell) & self.components.contains(component.wide())
    }

    #[inline(always)]
    fn locate(&self, (cell, component): (K, I)) -> isize {
        let cell = self.cells.locate(cell);
        self.components.check(component.wide());
        cell.wrapping_add(self.components.offset(component.wide() as i32))
    }
}
