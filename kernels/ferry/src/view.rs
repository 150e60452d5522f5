//! Written buffers.

use crate::layout::{Components, Flat, Layout, Linear, Mapping, Owns};
use crate::thread::Index1d;
use crate::types::cast_slice_mut;
use crate::{DeviceCopy, Integer};
use core::marker::PhantomData;
use core::ops::{Index, IndexMut};

/// What a `&mut [T]` parameter is inside a kernel: a view in which a thread reaches only the
/// elements that the mapping `M` gives it. Indexing outside the view panics.
pub struct ViewMut<'a, T, M = Linear> {
    pub(crate) buffer: *mut T,
    pub(crate) mapping: M,
    borrow: PhantomData<&'a mut T>,
}

impl<T, M: Mapping> ViewMut<'_, T, M> {
    /// # Safety
    ///
    /// The mapping must lie within the buffer and be the same in all threads, the launch must be
    /// within its limits, and nothing else may touch its elements.
    #[inline(always)]
    pub(crate) unsafe fn new(buffer: *mut T, mut mapping: M) -> Self {
        mapping.prepare();
        ViewMut { buffer, mapping, borrow: PhantomData }
    }
}

impl<T, M> ViewMut<'_, T, M> {
    /// Whether the view has an element at `index`.
    #[inline(always)]
    pub fn contains<K>(&self, index: K) -> bool
    where
        M: Owns<K>,
    {
        self.mapping.has(index)
    }

    /// The element at `index`, if there is one.
    #[inline(always)]
    pub fn get_mut<K: Copy>(&mut self, index: K) -> Option<&mut T>
    where
        M: Owns<K>,
    {
        self.contains(index).then(|| &mut self[index])
    }

    /// The start of the whole buffer, for unsafe code. A kernel that can reach a call of this is
    /// mixed, wherever its `unsafe` stands.
    #[inline(always)]
    pub fn as_mut_ptr(&mut self) -> *mut T {
        crate::device::exposed();
        self.buffer
    }
}

impl<T: DeviceCopy, M: Owns<i64>> ViewMut<'_, T, M> {
    /// The elements from `first` on as one `U`, like `*(float4 *)&a[first]`. Panics unless they are
    /// all this thread's, and aligned for it. Neither type may have padding.
    #[inline(always)]
    pub fn wide<U: DeviceCopy>(&mut self, first: impl Integer) -> &mut U {
        const {
            let left_over = size_of::<U>() % size_of::<T>();
            assert!(left_over == 0, "it must cover whole elements");
        }
        let (first, count) = (first.wide(), size_of::<U>() / size_of::<T>());
        let start = self.mapping.locate(first);
        for k in 1..count {
            let adjoins = self.mapping.locate(first + k as i64) == start + k as isize;
            assert!(adjoins, "the elements are not side by side");
        }
        // SAFETY: the elements are in the buffer, and no other thread can reach them.
        unsafe {
            let elements = core::ptr::slice_from_raw_parts_mut(self.buffer.offset(start), count);
            &mut *cast_slice_mut::<U, T>(elements).0
        }
    }
}

impl<T> ViewMut<'_, T> {
    /// The number of elements.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.mapping.length
    }

    /// Whether there are none.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<T, const N: usize> ViewMut<'_, T, Layout<N>> {
    /// The number of elements along each axis.
    #[inline(always)]
    pub fn size(&self) -> [i32; N] {
        self.mapping.size()
    }
}

impl<T, const N: usize> ViewMut<'_, T, Flat<N>> {
    /// Where `index` lies in the box that was flattened.
    #[inline(always)]
    pub fn coordinates(&self, index: Index1d) -> [i32; N] {
        self.mapping.coordinates(index)
    }
}

impl<T, const N: usize> ViewMut<'_, T, Components<Flat<N>>> {
    /// Where `index` lies in the box of cells that was flattened.
    #[inline(always)]
    pub fn coordinates(&self, index: Index1d) -> [i32; N] {
        self.mapping.cells.coordinates(index)
    }
}

impl<T, K, M: Owns<K>> Index<K> for ViewMut<'_, T, M> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: K) -> &T {
        // SAFETY: the element is in the buffer, and no other thread can reach it.
        unsafe { &*self.buffer.offset(self.mapping.locate(index)) }
    }
}

impl<T, K, M: Owns<K>> IndexMut<K> for ViewMut<'_, T, M> {
    #[inline(always)]
    fn index_mut(&mut self, index: K) -> &mut T {
        // SAFETY: the element is in the buffer, and no other thread can reach it.
        unsafe { &mut *self.buffer.offset(self.mapping.locate(index)) }
    }
}

/// Either buffer of an `#[in_place]` pair. The two may be one, so a thread reaches only its own
/// elements of each, and only by value.
pub struct InPlace<'a, T, M, const WRITTEN: bool>(pub(crate) ViewMut<'a, T, M>);

impl<T: Copy, M, const WRITTEN: bool> InPlace<'_, T, M, WRITTEN> {
    /// Whether the view has an element at `index`.
    #[inline(always)]
    pub fn contains<K>(&self, index: K) -> bool
    where
        M: Owns<K>,
    {
        self.0.contains(index)
    }

    /// The element at `index`.
    #[inline(always)]
    pub fn read<K>(&self, index: K) -> T
    where
        M: Owns<K>,
    {
        self.0[index]
    }
}

impl<T: Copy, M> InPlace<'_, T, M, true> {
    /// Sets the element at `index`.
    #[inline(always)]
    pub fn write<K>(&mut self, index: K, value: T)
    where
        M: Owns<K>,
    {
        self.0[index] = value;
    }
}
