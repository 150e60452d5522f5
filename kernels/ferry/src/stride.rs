//! Loops of C that Rust's ranges lack.

use crate::Integer;
use core::ops::{Add, Range};

/// C's `for (i = start; i < end; i += step)`.
///
/// `step_by` checks its step, and divides by it or tests each sum for overflow. This does none of
/// that, so it compiles to the loop that nvcc makes.
///
/// ```
/// use ferry::prelude::*;
///
/// assert!((3..12).stride(4).eq([3, 7, 11]));
/// assert_eq!((5..5).stride(4).next(), None);
/// ```
pub trait Stride<T> {
    /// The start, and each further `step` that is below the end.
    fn stride(self, step: T) -> impl Iterator<Item = T>;
}

impl<T: Copy + PartialOrd + Add<Output = T>> Stride<T> for Range<T> {
    #[inline(always)]
    fn stride(self, step: T) -> impl Iterator<Item = T> {
        let Range { start: mut next, end } = self;
        core::iter::from_fn(move || {
            let value = next;
            next = value + step;
            (value < end).then_some(value)
        })
    }
}

/// C's `for (i = start; i > 0; i /= 2)`, the loop of a reduction.
///
/// ```
/// assert!(ferry::halving(12).eq([12, 6, 3, 1]));
/// assert_eq!(ferry::halving(-4).next(), None);
/// ```
#[inline(always)]
pub fn halving<T: Integer>(start: T) -> impl Iterator<Item = T> {
    let mut next = start;
    core::iter::from_fn(move || {
        let value = next;
        next = value >> 1;
        (value > T::cast_from(0)).then_some(value)
    })
}
