//! Dot products of the small integers that are packed into a word, lowest first.

use crate::sealed::Sealed;
use crate::{Integer, Scalar};

/// `i32`, whose parts are signed, or `u32`, whose parts are not.
pub trait Word: Integer + Scalar + Sealed {
    #[doc(hidden)]
    const IS_SIGNED: bool;
}

impl Word for i32 {
    const IS_SIGNED: bool = true;
}

impl Word for u32 {
    const IS_SIGNED: bool = false;
}

/// The parts of `bits` bits each, for the host.
fn part<T: Word>(word: T, bits: u32, index: u32) -> u32 {
    let top = (word.to_word() as u32) << (32 - bits * (index + 1));
    if T::IS_SIGNED {
        (top as i32 >> (32 - bits)) as u32
    } else {
        top >> (32 - bits)
    }
}

macro_rules! dot_product {
    ($(#[$doc:meta])* $name:ident, $opcode:literal, $bits:literal, $first_byte:literal) => {
        $(#[$doc])*
        #[inline(always)]
        pub fn $name<T: Word>(a: T, b: T, c: T) -> T {
            let mut sum = c.to_word() as u32;
            if cfg!(target_arch = "nvptx64") {
                let (a, b) = (a.to_word() as u32, b.to_word() as u32);
                // SAFETY: these compute a number, and do nothing else.
                unsafe {
                    if T::IS_SIGNED {
                        crate::ptx!(concat!($opcode, ".s32.s32 {0}, {1}, {2}, {0};"),
                                    inout(reg32) sum, in(reg32) a, in(reg32) b, options(pure, nomem));
                    } else {
                        crate::ptx!(concat!($opcode, ".u32.u32 {0}, {1}, {2}, {0};"),
                                    inout(reg32) sum, in(reg32) a, in(reg32) b, options(pure, nomem));
                    }
                }
            } else {
                for k in 0..32 / $bits {
                    let product = part(a, $bits, k).wrapping_mul(part(b, 8, $first_byte + k));
                    sum = sum.wrapping_add(product);
                }
            }
            T::from_word(sum.into())
        }
    };
}

dot_product! {
    /// `__dp4a`: `c` plus the dot product of the four bytes of `a` and those of `b`. It wraps round.
    ///
    /// ```
    /// use ferry::packed::dp4a;
    /// assert_eq!(dp4a(0x01ff_0302_u32, 0x0101_0504, 10), 10 + 2 * 4 + 3 * 5 + 255 + 1);
    /// assert_eq!(dp4a(0x01ff_0302_i32, 0x0101_0504, 10), 10 + 2 * 4 + 3 * 5 - 1 + 1);
    /// ```
    dp4a, "dp4a", 8, 0
}

dot_product! {
    /// `__dp2a_lo`: likewise for the two halves of `a` and the lower two bytes of `b`.
    dp2a_lo, "dp2a.lo", 16, 0
}

dot_product! {
    /// `__dp2a_hi`: likewise with the upper two bytes of `b`.
    ///
    /// ```
    /// assert_eq!(ferry::packed::dp2a_hi(0x0003_ffff_i32, 0x0702_0000, 0), -2 + 3 * 7);
    /// ```
    dp2a_hi, "dp2a.hi", 16, 2
}
