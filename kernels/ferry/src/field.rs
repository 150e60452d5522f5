//! Read-only buffers with a shape.

use crate::layout::{for_each, Axes};
use crate::sealed::Sealed;
use crate::thread::{Index1d, IndexNd};
use crate::{device, Integer};
use core::marker::PhantomData;
use core::ops::Index;

/// A place in a field, x first: an array of integers, a thread's index, or for one axis an integer.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a place in a field")]
pub trait Coordinates: Copy + Sealed {
    #[doc(hidden)]
    type Wide;
    #[doc(hidden)]
    fn widen(self) -> Self::Wide;
}

impl<I: Integer, const N: usize> Sealed for [I; N] {}
impl<const N: usize> Sealed for IndexNd<N> {}
impl Sealed for Index1d {}

impl<I: Integer, const N: usize> Coordinates for [I; N] {
    type Wide = [i64; N];
    #[inline(always)]
    fn widen(self) -> [i64; N] {
        // Not `map`: ferry build unrolls this loop once, and that one at each use.
        let mut wide = [0; N];
        for_each!(d < N => { wide[d] = self[d].wide() });
        wide
    }
}

impl<const N: usize> Coordinates for IndexNd<N> {
    type Wide = [i64; N];
    #[inline(always)]
    fn widen(self) -> [i64; N] {
        self.get().widen()
    }
}

impl<I: Integer> Coordinates for I {
    type Wide = [i64; 1];
    #[inline(always)]
    fn widen(self) -> [i64; 1] {
        [self.wide()]
    }
}

impl Coordinates for Index1d {
    type Wide = [i64; 1];
    #[inline(always)]
    fn widen(self) -> [i64; 1] {
        self.get().widen()
    }
}

/// What a `&[T]` parameter is inside a kernel if it has several extents or a `#[view]`: a box of `N`
/// dimensions that any thread can read. Indexing checks each coordinate, and panics outside.
pub struct Field<'a, T, const N: usize> {
    buffer: *const T,
    axes: Axes<N>,
    borrow: PhantomData<&'a T>,
}

impl<T, const N: usize> Clone for Field<'_, T, N> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const N: usize> Copy for Field<'_, T, N> {}

impl<'a, T, const N: usize> Field<'a, T, N> {
    /// The start of `elements` as a box of this `size`, with x fastest. It works on the host too,
    /// for tests of functions that take a field. Panics if the box does not fit.
    #[inline(always)]
    pub fn new(elements: &'a [T], size: [i32; N]) -> Self {
        let mut count = 1u64;
        for_each!(d < N => {
            assert!(size[d] >= 0 && count <= i32::MAX as u64, "a field's size is out of range");
            count *= size[d] as u64;
        });
        assert!(count <= elements.len() as u64, "a field is larger than its slice");
        // SAFETY: the box is within the slice, and its strides fit.
        unsafe { Field::from_raw(elements.as_ptr(), Axes::dense(size)) }
    }

    /// # Safety
    ///
    /// The box and its halo must be valid for shared references, for all of `'a`.
    #[inline(always)]
    pub(crate) unsafe fn from_raw(buffer: *const T, axes: Axes<N>) -> Self {
        Field { buffer, axes, borrow: PhantomData }
    }

    /// The start of the buffer, and where the box lies in it.
    #[inline(always)]
    pub(crate) fn into_raw(self) -> (*const T, Axes<N>) {
        (self.buffer, self.axes)
    }

    #[inline(always)]
    pub(crate) fn element(&self, place: impl Coordinates<Wide = [i64; N]>) -> &'a T {
        // SAFETY: the place is inside the box.
        unsafe { &*self.buffer.offset(self.axes.locate(place.widen())) }
    }

    /// The number of elements along each axis.
    #[inline(always)]
    pub fn size(&self) -> [i32; N] {
        self.axes.size()
    }

    /// Whether there is an element at `place`.
    #[inline(always)]
    pub fn contains(&self, place: impl Coordinates<Wide = [i64; N]>) -> bool {
        self.axes.contains(place.widen())
    }

    /// The element at `place`, if there is one.
    #[inline(always)]
    pub fn get(&self, place: impl Coordinates<Wide = [i64; N]>) -> Option<&'a T> {
        // SAFETY: the place is inside the box.
        self.contains(place)
            .then(|| unsafe { &*self.buffer.offset(self.axes.offset(place.widen())) })
    }

    /// As [`Layout::interior`](crate::Layout::interior).
    #[inline(always)]
    pub fn interior(self, margin: [i32; N]) -> Self {
        Field { axes: self.axes.interior(margin), ..self }
    }

    /// As [`Layout::window`](crate::Layout::window). It is checked once, so a loop over its size
    /// has no more checks.
    #[inline(always)]
    pub fn window(self, corner: [i32; N], size: [i32; N]) -> Self {
        Field { axes: self.axes.window(corner, size), ..self }
    }

    /// The neighbourhood of `place`, as far as the halo reaches. Only `place` is checked at run
    /// time, if the halo and the offsets are constants.
    #[inline(always)]
    pub fn around(&self, place: impl Coordinates<Wide = [i64; N]>) -> Around<'a, T, N> {
        // SAFETY: the place is inside the box.
        let centre = unsafe { self.buffer.offset(self.axes.locate(place.widen())) };
        Around(Field { buffer: centre, ..*self })
    }
}

macro_rules! lower_ranks {
    ($($rank:literal => $lower:literal),*) => {$(
        impl<'a, T> Field<'a, T, $rank> {
            /// The section at one `coordinate` of `axis`.
            #[inline(always)]
            pub fn at(self, axis: usize, coordinate: i32) -> Field<'a, T, $lower> {
                Field { buffer: self.buffer, axes: self.axes.at(axis, coordinate), borrow: PhantomData }
            }
        }
    )*};
}
lower_ranks!(2 => 1, 3 => 2, 4 => 3);

impl<T, C: Coordinates<Wide = [i64; N]>, const N: usize> Index<C> for Field<'_, T, N> {
    type Output = T;

    #[inline(always)]
    fn index(&self, place: C) -> &T {
        self.element(place)
    }
}

/// The result of [`Field::around`]. It is indexed by offsets from its centre, such as `[-1, 0, 0]`.
pub struct Around<'a, T, const N: usize>(Field<'a, T, N>);

impl<T, const N: usize> Index<[i32; N]> for Around<'_, T, N> {
    type Output = T;

    #[inline(always)]
    fn index(&self, step: [i32; N]) -> &T {
        let mut offset = 0;
        for_each!(d < N => {
            let axis = self.0.axes.axes[d];
            if step[d] < -axis.halo || step[d] > axis.halo {
                device::out_of_bounds(step[d].into(), i64::from(axis.halo) + 1);
            }
            offset += axis.offset(step[d]);
        });
        // SAFETY: the centre is inside the box, and the step is within the halo.
        unsafe { &*self.0.buffer.offset(offset) }
    }
}
