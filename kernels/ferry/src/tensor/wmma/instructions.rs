//! The shapes and types that there are, and their instructions.
// One macro serves all types, though some need no cast, and others have a function for it.
#![allow(unnecessary_transmutes, clippy::useless_transmute, clippy::missing_transmute_annotations)]

use super::{role, Place, Tf32};
use crate::half::{BFloat16, Half};
use crate::tensor::Listed;
use crate::{ptx, DeviceCopy};
use core::mem::transmute;

/// A type that a fragment of that role and shape can have.
#[diagnostic::on_unimplemented(
    message = "there is no such fragment of `{Self}` with the shape {M}, {N}, {K}",
    note = "Half, BFloat16, i8 and u8 have 16, 16, 16 and 32, 8, 16 and 8, 32, 16; Tf32 has 16, 16, 8; f64 has 8, 8, 4"
)]
pub trait Holds<R, const M: usize, const N: usize, const K: usize>: Listed + 'static {
    /// An element in memory, which for [`Tf32`] is an `f32`.
    type Stored: DeviceCopy;
    /// The array of one lane's elements.
    type Elements: DeviceCopy + Default;
    /// The matrix's rows and columns.
    #[doc(hidden)]
    const SIZE: [i32; 2];
    #[doc(hidden)]
    fn repeat(value: Self::Stored) -> Self::Elements;

    /// # Safety
    ///
    /// As for `load_raw`.
    #[doc(hidden)]
    unsafe fn load(from: Place, stride: u32, by_rows: bool) -> Self::Elements;
}

/// A type that an accumulator of that shape can have.
pub trait Sums<const M: usize, const N: usize, const K: usize>: Holds<role::C, M, N, K> {
    /// # Safety
    ///
    /// As for `store_raw`.
    #[doc(hidden)]
    unsafe fn store(to: Place, x: Self::Elements, stride: u32, by_rows: bool);
}

/// A type whose products of that shape can be summed in `S`.
#[diagnostic::on_unimplemented(message = "products of `{Self}` cannot be summed in `{S}`")]
pub trait Multiplies<const M: usize, const N: usize, const K: usize, S: Sums<M, N, K>>:
    Holds<role::A, M, N, K> + Holds<role::B, M, N, K>
{
    /// # Safety
    ///
    /// The whole warp must call it together.
    #[doc(hidden)]
    unsafe fn multiply(
        a: <Self as Holds<role::A, M, N, K>>::Elements,
        b: <Self as Holds<role::B, M, N, K>>::Elements,
        c: S::Elements,
        by_rows: [bool; 2],
    ) -> S::Elements;
}

/// The array of so many registers.
macro_rules! words {
    ($word:ident $($i:literal)*) => { [$word; [$($i),*].len()] };
}

/// Calls `$instruction!` with the modifiers and the operand for that place and order.
macro_rules! at {
    ($place:ident, $by_rows:ident, $instruction:ident) => {
        match ($place, $by_rows) {
            (Place::Global(first), true) => $instruction!(".row", ".global", reg64 first),
            (Place::Global(first), false) => $instruction!(".col", ".global", reg64 first),
            (Place::Shared(first), true) => $instruction!(".row", ".shared", reg32 first),
            (Place::Shared(first), false) => $instruction!(".col", ".shared", reg32 first),
        }
    };
}

macro_rules! holds {
    ($role:ident $letter:literal $size:expr, $m:literal $n:literal $k:literal,
     $type:ident $stored:ident $name:literal $word:ident $class:ident [$($i:literal)*]) => {
        impl Holds<role::$role, $m, $n, $k> for $type {
            type Stored = $stored;
            type Elements = [$stored; size_of::<words!($word $($i)*)>() / size_of::<$stored>()];
            const SIZE: [i32; 2] = $size;

            #[inline(always)]
            fn repeat(value: $stored) -> Self::Elements {
                // SAFETY: each side is plain numbers. Whole words keep pairs in their registers.
                unsafe {
                    let word: $word = transmute([value; size_of::<$word>() / size_of::<$stored>()]);
                    transmute::<words!($word $($i)*), Self::Elements>([word; _])
                }
            }

            #[inline(always)]
            unsafe fn load(from: Place, stride: u32, by_rows: bool) -> Self::Elements {
                let mut x: words!($word $($i)*) = [0 as $word; _];
                macro_rules! load {
                    ($order:literal, $space:literal, $width:ident $first:ident) => {
                        ptx!(concat!("wmma.load.", $letter, ".sync.aligned", $order, ".m", $m, "n", $n,
                                     "k", $k, $space, $name, " ", list!($($i)*), ", [{}], {};"),
                             $(out($class) x[$i],)* in($width) $first, in(reg32) stride,
                             options(readonly))
                    };
                }
                // SAFETY: passed on.
                unsafe {
                    at!(from, by_rows, load);
                    transmute::<words!($word $($i)*), Self::Elements>(x)
                }
            }
        }
    };
}

macro_rules! accumulators {
    ($($m:literal $n:literal $k:literal, $type:ident $name:literal $word:ident $class:ident [$($i:literal)*];)*) => {$(
        holds!(C "c" [$m, $n], $m $n $k, $type $type $name $word $class [$($i)*]);

        impl Sums<$m, $n, $k> for $type {
            #[inline(always)]
            unsafe fn store(to: Place, x: Self::Elements, stride: u32, by_rows: bool) {
                // SAFETY: each side is plain numbers.
                let x = unsafe { transmute::<Self::Elements, words!($word $($i)*)>(x) };
                macro_rules! store {
                    ($order:literal, $space:literal, $width:ident $first:ident) => {
                        ptx!(concat!("wmma.store.d.sync.aligned", $order, ".m", $m, "n", $n, "k", $k,
                                     $space, $name, " [{}], ", list!($($i)*), ", {};"),
                             in($width) $first, $(in($class) x[$i],)* in(reg32) stride)
                    };
                }
                // SAFETY: passed on.
                unsafe { at!(to, by_rows, store) }
            }
        }
    )*};
}

accumulators! {
    16 16 16, Half ".f16" u32 reg32 [0 1 2 3];
    32 8 16, Half ".f16" u32 reg32 [0 1 2 3];
    8 32 16, Half ".f16" u32 reg32 [0 1 2 3];
    16 16 16, f32 ".f32" f32 reg32 [0 1 2 3 4 5 6 7];
    32 8 16, f32 ".f32" f32 reg32 [0 1 2 3 4 5 6 7];
    8 32 16, f32 ".f32" f32 reg32 [0 1 2 3 4 5 6 7];
    16 16 8, f32 ".f32" f32 reg32 [0 1 2 3 4 5 6 7];
    16 16 16, i32 ".s32" i32 reg32 [0 1 2 3 4 5 6 7];
    32 8 16, i32 ".s32" i32 reg32 [0 1 2 3 4 5 6 7];
    8 32 16, i32 ".s32" i32 reg32 [0 1 2 3 4 5 6 7];
    8 8 4, f64 ".f64" f64 reg64 [0 1];
}

macro_rules! multiplies {
    ($m:literal $n:literal $k:literal, $type:ident $word:ident $class:ident [$($a:literal)*] [$($b:literal)*],
     $sum:ident $types:literal $sum_word:ident [$($c:literal)*]) => {
        impl Multiplies<$m, $n, $k, $sum> for $type {
            #[inline(always)]
            unsafe fn multiply(
                a: <Self as Holds<role::A, $m, $n, $k>>::Elements,
                b: <Self as Holds<role::B, $m, $n, $k>>::Elements,
                c: <$sum as Holds<role::C, $m, $n, $k>>::Elements,
                by_rows: [bool; 2],
            ) -> <$sum as Holds<role::C, $m, $n, $k>>::Elements {
                // SAFETY: passed on. Each side of a cast is plain numbers.
                unsafe {
                    let a: words!($word $($a)*) = transmute(a);
                    let b: words!($word $($b)*) = transmute(b);
                    let c: words!($sum_word $($c)*) = transmute(c);
                    let mut d = c;
                    macro_rules! multiply {
                        ($orders:literal) => {
                            ptx!(concat!("wmma.mma.sync.aligned", $orders, ".m", $m, "n", $n, "k", $k,
                                         $types, " ", list!($($c)*), ", ", list!($($a)*), ", ",
                                         list!($($b)*), ", ", list!($($c)*), ";"),
                                 $(out($class) d[$c],)* $(in($class) a[$a],)* $(in($class) b[$b],)*
                                 $(in($class) c[$c],)* options(nomem))
                        };
                    }
                    match by_rows {
                        [true, true] => multiply!(".row.row"),
                        [true, false] => multiply!(".row.col"),
                        [false, true] => multiply!(".col.row"),
                        [false, false] => multiply!(".col.col"),
                    }
                    transmute(d)
                }
            }
        }
    };
}

/// A row has the registers of A and of B, and then each type of sum, with its registers.
macro_rules! factors {
    ($($m:literal $n:literal $k:literal, $type:ident $stored:ident $name:literal $word:ident $class:ident
       $a:tt $b:tt $(, $sum:ident $types:literal $sum_word:ident $c:tt)*;)*) => {$(
        holds!(A "a" [$m, $k], $m $n $k, $type $stored $name $word $class $a);
        holds!(B "b" [$k, $n], $m $n $k, $type $stored $name $word $class $b);
        $(multiplies!($m $n $k, $type $word $class $a $b, $sum $types $sum_word $c);)*
    )*};
}

factors! {
    16 16 16, Half Half ".f16" u32 reg32 [0 1 2 3 4 5 6 7] [0 1 2 3 4 5 6 7],
        Half ".f16.f16" u32 [0 1 2 3], f32 ".f32.f32" f32 [0 1 2 3 4 5 6 7];
    32 8 16, Half Half ".f16" u32 reg32 [0 1 2 3 4 5 6 7] [0 1 2 3 4 5 6 7],
        Half ".f16.f16" u32 [0 1 2 3], f32 ".f32.f32" f32 [0 1 2 3 4 5 6 7];
    8 32 16, Half Half ".f16" u32 reg32 [0 1 2 3 4 5 6 7] [0 1 2 3 4 5 6 7],
        Half ".f16.f16" u32 [0 1 2 3], f32 ".f32.f32" f32 [0 1 2 3 4 5 6 7];
    16 16 16, BFloat16 BFloat16 ".bf16" u32 reg32 [0 1 2 3] [0 1 2 3],
        f32 ".f32.bf16.bf16.f32" f32 [0 1 2 3 4 5 6 7];
    32 8 16, BFloat16 BFloat16 ".bf16" u32 reg32 [0 1 2 3 4 5 6 7] [0 1],
        f32 ".f32.bf16.bf16.f32" f32 [0 1 2 3 4 5 6 7];
    8 32 16, BFloat16 BFloat16 ".bf16" u32 reg32 [0 1] [0 1 2 3 4 5 6 7],
        f32 ".f32.bf16.bf16.f32" f32 [0 1 2 3 4 5 6 7];
    16 16 8, Tf32 f32 ".tf32" u32 reg32 [0 1 2 3] [0 1 2 3],
        f32 ".f32.tf32.tf32.f32" f32 [0 1 2 3 4 5 6 7];
    16 16 16, i8 i8 ".s8" u32 reg32 [0 1] [0 1], i32 ".s32.s8.s8.s32" i32 [0 1 2 3 4 5 6 7];
    32 8 16, i8 i8 ".s8" u32 reg32 [0 1 2 3] [0], i32 ".s32.s8.s8.s32" i32 [0 1 2 3 4 5 6 7];
    8 32 16, i8 i8 ".s8" u32 reg32 [0] [0 1 2 3], i32 ".s32.s8.s8.s32" i32 [0 1 2 3 4 5 6 7];
    16 16 16, u8 u8 ".u8" u32 reg32 [0 1] [0 1], i32 ".s32.u8.u8.s32" i32 [0 1 2 3 4 5 6 7];
    32 8 16, u8 u8 ".u8" u32 reg32 [0 1 2 3] [0], i32 ".s32.u8.u8.s32" i32 [0 1 2 3 4 5 6 7];
    8 32 16, u8 u8 ".u8" u32 reg32 [0] [0 1 2 3], i32 ".s32.u8.u8.s32" i32 [0 1 2 3 4 5 6 7];
    8 8 4, f64 f64 ".f64" f64 reg64 [0] [0], f64 ".f64.f64.f64.f64" f64 [0 1];
}
