//! All of a view's elements, whichever threads own them.

use super::{Flat, Layout, Linear, Mapping, Owned, OwnedBy, PerBlock};
use crate::Field;

/// A mapping whose elements can be read as one slice or field, after [`grid::sync`](crate::grid::sync).
pub trait Whole: Mapping {
    /// A `&[T]` for a plain `&mut [T]`, and else a [`Field`] with the view's coordinates.
    type All<'a, T: 'a>;

    /// The offset of its first element.
    #[doc(hidden)]
    fn start(&self) -> isize;

    /// # Safety
    ///
    /// No thread may write the view's elements for all of `'a`.
    #[doc(hidden)]
    unsafe fn all<'a, T>(&self, buffer: *const T) -> Self::All<'a, T>;
}

impl Whole for Linear {
    type All<'a, T: 'a> = &'a [T];

    #[inline(always)]
    fn start(&self) -> isize {
        0
    }

    #[inline(always)]
    unsafe fn all<'a, T>(&self, buffer: *const T) -> &'a [T] {
        // SAFETY: passed on.
        unsafe { core::slice::from_raw_parts(buffer, self.length) }
    }
}

macro_rules! fields {
    ($($mapping:ident . $axes:tt: $rank:tt),*) => {$(
        impl<const N: usize> Whole for $mapping<N>
        where
            Self: Mapping,
        {
            type All<'a, T: 'a> = Field<'a, T, $rank>;

            #[inline(always)]
            fn start(&self) -> isize {
                self.$axes.offset(self.$axes.axes.map(|axis| axis.start.into()))
            }

            #[inline(always)]
            unsafe fn all<'a, T>(&self, buffer: *const T) -> Self::All<'a, T> {
                // SAFETY: passed on. No other view has an element of this one's halo.
                unsafe { Field::from_raw(buffer, self.$axes) }
            }
        }
    )*};
}
fields!(Layout.0: N, PerBlock.0: N, Flat.axes: N, OwnedBy.axes: N, Owned.line: 1);
