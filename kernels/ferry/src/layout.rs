//! How a buffer's elements are arranged, and which thread owns which.
//!
//! Inside `#[view(...)]` a buffer's name stands for its [`Layout`], and the expression reshapes that.
//! It is compiled as a `const fn` of the by-value parameters, so it cannot depend on the thread.

mod axes;
mod mapping;
mod owners;
mod steps;
mod whole;

pub(crate) use axes::{for_each, Axes, Axis};
pub use mapping::{Components, Flat, Linear, Mapping, Owns, PerBlock};
pub use owners::{OwnedBy, Owner};
pub use steps::{Owned, Step};
pub use whole::Whole;

use crate::sealed::Sealed;
use core::hint::assert_unchecked;

/// A box of `N` dimensions within one buffer. As the view of a written buffer, it gives each thread
/// the element at the thread's own coordinates.
///
/// Only a kernel's entry makes one, and it cannot be copied, so no two layouts share an element. A
/// method whose arguments do not fit the box panics.
pub struct Layout<const N: usize>(pub(crate) Axes<N>);

/// Part of a written buffer that every thread can read, and none can write.
pub struct ReadOnly<const N: usize>(pub(crate) Layout<N>);

impl<const N: usize> Sealed for Layout<N> {}
impl<const N: usize> Sealed for ReadOnly<N> {}

impl<const N: usize> Layout<N> {
    /// # Safety
    ///
    /// Each extent, and the product of any but the last, must be an `i32` that is not negative.
    #[inline(always)]
    pub(crate) unsafe fn dense(extents: [i64; N]) -> Self {
        let dense = Axes::dense(extents.map(|extent| extent as i32));
        for_each!(d < N => {
            // SAFETY: passed on.
            unsafe {
                assert_unchecked(dense.axes[d].end >= 0);
                assert_unchecked(dense.axes[d].stride >= 0);
            }
        });
        Layout(dense)
    }

    /// The number of elements along each axis.
    #[inline(always)]
    pub const fn size(&self) -> [i32; N] {
        self.0.size()
    }

    /// Leaves out `margin` elements at both ends of each axis. Coordinates stay as they are. In a
    /// read-only field the margin becomes a halo, which [`around`](crate::Field::around) can reach.
    #[inline(always)]
    pub const fn interior(self, margin: [i32; N]) -> Self {
        Layout(self.0.interior(margin))
    }

    /// Moves the coordinates, so that `p` means the element that was at `p + by`.
    #[inline(always)]
    pub const fn shift(self, by: [i32; N]) -> Self {
        Layout(self.0.shift(by))
    }

    /// The box of this `size` at `corner`, with coordinates that start from zero there.
    #[inline(always)]
    pub const fn window(self, corner: [i32; N], size: [i32; N]) -> Self {
        Layout(self.0.window(corner, size))
    }

    /// Reorders the axes: the new axis `d` is the old axis `order[d]`.
    #[inline(always)]
    pub const fn permute(self, order: [usize; N]) -> Self {
        Layout(self.0.permute(order))
    }

    /// The parts below `coordinate`, and from it on, along `axis`. Coordinates stay as they are. A
    /// written buffer's view can be a pair, and the parameter is then a pair of views.
    #[inline(always)]
    pub const fn split_at(self, axis: usize, coordinate: i32) -> (Self, Self) {
        let (low, high) = self.0.split_at(axis, coordinate);
        (Layout(low), Layout(high))
    }

    /// Makes this part of a written buffer a read-only [`Field`](crate::Field).
    #[inline(always)]
    pub const fn read_only(self) -> ReadOnly<N> {
        ReadOnly(self)
    }

    /// Gives the box's elements, with x fastest, to the threads of a 1-D launch.
    #[inline(always)]
    pub const fn flat(self) -> Flat<N> {
        Flat::new(self.0)
    }

    /// Gives each block's [leader](crate::block::leader) the element at the block's coordinates.
    #[inline(always)]
    pub const fn per_block(self) -> PerBlock<N> {
        PerBlock(self.0)
    }

    /// Names who owns the places along each axis. The view then takes plain coordinates, and panics
    /// at another thread's. Of threads that differ only in what no axis names, the first owns.
    ///
    /// The places go round: with 256 threads in a block, `ThreadX` gives thread 3 the coordinates
    /// 3, 259, 515 and so on.
    #[inline(always)]
    pub const fn owned_by(self, owners: [Owner; N]) -> OwnedBy<N> {
        OwnedBy { axes: self.0, owners }
    }
}

impl Layout<1> {
    /// Names the owners of a flat index, which is `first` plus one term for each of `steps`, finest
    /// first: `j + i * n` is `owned(0, [Owner::X.step(1), Owner::Y.step(n)])`. A thread has all that
    /// lies within the finest step. The view takes the flat index, and panics at another thread's.
    #[inline(always)]
    pub const fn owned<const N: usize>(self, first: i32, steps: [Step; N]) -> Owned<N> {
        Owned::new(self.0, first, steps)
    }

    /// The box whose element `p` is at `first + Σ p[d] * stride[d]`. Panics unless each axis steps
    /// over all that the axes with smaller strides span.
    #[inline(always)]
    pub const fn strided<const M: usize>(
        self,
        first: i32,
        size: [i32; M],
        stride: [i32; M],
    ) -> Layout<M> {
        Layout(self.0.strided(first, size, stride))
    }
}

macro_rules! lower_ranks {
    ($($rank:literal => $lower:literal),*) => {$(
        impl Layout<$rank> {
            /// The section at one `coordinate` of `axis`.
            #[inline(always)]
            pub const fn at(self, axis: usize, coordinate: i32) -> Layout<$lower> {
                Layout(self.0.at(axis, coordinate))
            }

            /// Gives each thread all the elements along `axis`, to index as `view[(index, c)]`.
            #[inline(always)]
            pub const fn components(self, axis: usize) -> Components<Layout<$lower>> {
                let (cells, components) = self.0.remove(axis);
                Components { cells: Layout(cells), components }
            }
        }
    )*};
}
lower_ranks!(2 => 1, 3 => 2, 4 => 3);

#[cfg(test)]
mod tests;
