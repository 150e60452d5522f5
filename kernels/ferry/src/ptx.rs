//! Telling the compiler what to emit.

/// `#pragma unroll`, for the loop that it stands in. `unroll!(4)` asks for four copies of the body,
/// `unroll!(1)` for one, and `unroll!()` for all.
///
/// ```
/// # use ferry::prelude::*;
/// let mut sum = 0;
/// for k in 0..100 {
///     unroll!(4);
///     sum += k;
/// }
/// assert_eq!(sum, 4950);
///
/// fn total<const N: usize>(items: [i32; N]) -> i32 {
///     let mut sum = 0;
///     for item in items {
///         unroll!(N as u32);
///         sum += item;
///     }
///     sum
/// }
/// assert_eq!(total([1, 2, 3]), 6);
/// ```
#[macro_export]
macro_rules! unroll {
    () => {
        $crate::unroll!(0)
    };
    ($count:expr) => {
        $crate::__private::unroll(const { $count })
    };
}

/// Inline PTX, with the syntax of [`core::arch::asm!`] and the register classes `reg16`, `reg32` and
/// `reg64`. On the host the operands are only type-checked.
///
/// ```no_run
/// # use ferry::prelude::*;
/// let cycles: u64;
/// unsafe { ptx!("mov.u64 {}, %clock64;", out(reg64) cycles) };
/// ```
#[macro_export]
macro_rules! ptx {
    ($($operands:tt)*) => {{
        #[cfg(target_arch = "nvptx64")]
        ::core::arch::asm!($($operands)*);
        #[cfg(not(target_arch = "nvptx64"))]
        {
            $crate::__private::assembly();
            $crate::__operands!($($operands)*);
        }
    }};
}

/// Reads each input of a `ptx!` and sets each output.
#[doc(hidden)]
#[macro_export]
macro_rules! __operands {
    ($(options $options:tt $(,)?)?) => {};
    ($name:ident = $($rest:tt)*) => {
        $crate::__operands!($($rest)*)
    };
    ($template:literal $(, $($rest:tt)*)?) => {
        $crate::__operands!($($($rest)*)?)
    };
    (in($class:ident) $value:expr $(, $($rest:tt)*)?) => {
        let _ = $value;
        $crate::__operands!($($($rest)*)?)
    };
    (const $value:expr $(, $($rest:tt)*)?) => {
        $crate::__operands!(in(reg64) $value, $($($rest)*)?)
    };
    (inout($class:ident) $value:expr => $place:expr $(, $($rest:tt)*)?) => {
        $crate::__operands!(in($class) $value, out($class) $place, $($($rest)*)?)
    };
    (inout($class:ident) $place:expr $(, $($rest:tt)*)?) => {
        $crate::__operands!(in($class) $place, out($class) $place, $($($rest)*)?)
    };
    (out($class:ident) _ $(, $($rest:tt)*)?) => {
        $crate::__operands!($($($rest)*)?)
    };
    ($(out)? $(lateout)? ($class:ident) $place:expr $(, $($rest:tt)*)?) => {
        $place = $crate::__private::unused();
        $crate::__operands!($($($rest)*)?)
    };
    ($template:ident ! $pieces:tt $(, $($rest:tt)*)?) => {
        $crate::__operands!($($($rest)*)?)
    };
}
