//! What generic code can do with any number.

use crate::sealed::Sealed;
use crate::DeviceCopy;
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Sub, SubAssign};

macro_rules! numbers {
    ($($type:ident $from:ident)*) => {
        /// An [`Integer`](crate::Integer) or a float.
        ///
        /// ```
        /// fn mean<T: ferry::Number>(a: T, b: T) -> f32 {
        ///     ((a + b) / T::cast_from(2)).cast::<f32>()
        /// }
        /// assert_eq!((mean(1_u8, 2), mean(1.0, 2.0)), (1.0, 1.5));
        /// ```
        pub trait Number:
            DeviceCopy + Sealed + PartialOrd
            + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
            + AddAssign + SubAssign + MulAssign + DivAssign
        {
            /// `self as U`.
            fn cast<U: Number>(self) -> U;

            /// `value as Self`.
            #[inline(always)]
            fn cast_from(value: impl Number) -> Self {
                value.cast()
            }

            $(
                #[doc(hidden)]
                fn $from(value: $type) -> Self;
            )*
        }
        numbers!(@each [$($type $from)*] $($type $from)*);
    };
    (@each $all:tt $($type:ident $from:ident)*) => {$(numbers!(@one $type $from $all);)*};
    (@one $own:ident $from_own:ident [$($type:ident $from:ident)*]) => {
        impl Number for $own {
            #[inline(always)]
            fn cast<U: Number>(self) -> U {
                U::$from_own(self)
            }

            $(
                #[inline(always)]
                fn $from(value: $type) -> Self {
                    value as $own
                }
            )*
        }
    };
}

numbers! {
    i8 from_i8 i16 from_i16 i32 from_i32 i64 from_i64 isize from_isize f32 from_f32
    u8 from_u8 u16 from_u16 u32 from_u32 u64 from_u64 usize from_usize f64 from_f64
}
