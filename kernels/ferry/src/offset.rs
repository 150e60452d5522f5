//! Pointers into the midst of a slice.

use crate::Integer;
use core::ops::Index;

/// C's `p = a + k`: a slice, seen from one place in it. As with a pointer, an index is any integer
/// and may be negative, and nothing is checked until an element is reached.
///
/// ```
/// # use ferry::prelude::*;
/// let row = Offset::new(&[10, 11, 12, 13], 2);
/// assert_eq!((row[-1], row[1_u32], row.plus(-2)[0]), (11, 13, 10));
/// ```
///
/// ```should_panic
/// # use ferry::prelude::*;
/// let _ = Offset::new(&[10, 11], 1)[1];
/// ```
pub struct Offset<'a, T> {
    slice: &'a [T],
    start: usize,
}

impl<'a, T> Offset<'a, T> {
    /// The place `start` elements into `slice`.
    #[inline(always)]
    pub fn new(slice: &'a [T], start: impl Integer) -> Self {
        Offset { slice, start: start.cast() }
    }

    /// The place `count` elements further on.
    #[inline(always)]
    pub fn plus(&self, count: impl Integer) -> Self {
        Offset { slice: self.slice, start: self.start.wrapping_add(count.cast()) }
    }
}

impl<T, I: Integer> Index<I> for Offset<'_, T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: I) -> &T {
        &self.slice[self.start.wrapping_add(index.cast())]
    }
}
