//! Floats of 16 bits, alone and in pairs, with the bits of `cuda_fp16.h` and `cuda_bf16.h`.
//!
//! Each operation rounds to nearest and keeps subnormals, whatever the float policy. As in C++, the
//! instructions depend on the architecture that a kernel is built for.
//!
//! ```
//! use ferry::prelude::*;
//!
//! #[kernel]
//! pub fn axpy(#[len(n)] y: &mut [Half2], #[len(n)] x: &[Half2], a: f32, n: i32) {
//!     let i = thread::index_1d();
//!     if i < y.len() {
//!         y[i] = Half2::splat(Half::from_f32(a)).mul_add(x[i], y[i]);
//!     }
//! }
//! ```

use crate::device::architecture;
use crate::sealed::Sealed;
use crate::types::{Member, Type};
use crate::{DeviceCopy, Shuffled};
use core::ops::{Deref, DerefMut};

/// The result of some PTX that only computes. The comment keeps `-ftz` away from it.
macro_rules! compute {
    ([$($piece:literal)*] -> $class:ident $type:ty; $($from:ident $operand:expr),*) => {{
        let result: $type;
        // SAFETY: the instruction only computes.
        unsafe {
            crate::ptx!(
                concat!($($piece,)* " // as written"),
                out($class) result,
                $(in($from) $operand,)*
                options(pure, nomem)
            )
        };
        result
    }};
}

/// One instruction on `f32`.
macro_rules! single {
    ($opcode:literal $a:expr) => {
        compute!([$opcode ".f32 {}, {};"] -> reg32 f32; reg32 $a)
    };
    ($opcode:literal $a:expr, $b:expr) => {
        compute!([$opcode ".f32 {}, {}, {};"] -> reg32 f32; reg32 $a, reg32 $b)
    };
    ($opcode:literal $a:expr, $b:expr, $c:expr) => {
        compute!([$opcode ".f32 {}, {}, {}, {};"] -> reg32 f32; reg32 $a, reg32 $b, reg32 $c)
    };
}

/// Calls `$each!` with the PTX type, the register class and the bits of each of those types.
macro_rules! for_types {
    ($each:ident: $($name:ident)*) => {$(for_types!(@ $each $name);)*};
    (@ $each:ident Half) => { $each!(Half ".f16" reg16 u16); };
    (@ $each:ident Half2) => { $each!(Half2 ".f16x2" reg32 u32); };
    (@ $each:ident BFloat16) => { $each!(BFloat16 ".bf16" reg16 u16); };
    (@ $each:ident BFloat162) => { $each!(BFloat162 ".bf16x2" reg32 u32); };
}

mod arithmetic;
mod atomic;
mod compare;
mod convert;
mod math;

pub use compare::Relation;

const SIGN: u16 = 0x8000;

/// Whether a kernel can use the f16 instructions that came with an architecture.
#[inline(always)]
fn f16_has(since: u32) -> bool {
    architecture(70) >= since
}

/// Likewise for bf16, which has none before `sm_80`. So that is the default.
#[inline(always)]
fn bf16_has(since: u32) -> bool {
    architecture(80) >= since
}

macro_rules! common {
    ($name:ident $suffix:literal $class:ident $bits:ident) => {
        impl $name {
            /// The value that has those bits. In a pair, `x` has the lower.
            #[inline(always)]
            pub const fn from_bits(bits: $bits) -> Self {
                Self { bits }
            }

            /// Its bits.
            #[inline(always)]
            pub const fn to_bits(self) -> $bits {
                self.bits
            }
        }

        impl Sealed for $name {}

        impl Shuffled for $name {
            #[inline(always)]
            fn to_word(self) -> u64 {
                self.bits.into()
            }

            #[inline(always)]
            fn from_word(word: u64) -> Self {
                Self::from_bits(word as $bits)
            }
        }
    };
}
for_types!(common: Half Half2 BFloat16 BFloat162);

macro_rules! number {
    ($name:ident $cuda:literal $stored:literal $fraction:literal) => {
        #[doc = concat!("`", $cuda, "`.")]
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name {
            bits: u16,
        }

        // SAFETY: any bits are a number.
        unsafe impl DeviceCopy for $name {
            const TYPE: Type = Type::Number($stored, 2);
        }

        #[allow(missing_docs)]
        impl $name {
            pub const ZERO: Self = Self::from_bits(0);
            pub const ONE: Self = Self::from_bits(0x3fff >> $fraction << $fraction);
            pub const INFINITY: Self = Self::from_bits(0x7fff >> $fraction << $fraction);
            pub const NEG_INFINITY: Self = Self::from_bits(Self::INFINITY.bits | SIGN);
            /// The one NaN that a GPU's operations give.
            pub const NAN: Self = Self::from_bits(0x7fff);
            pub const MAX: Self = Self::from_bits(Self::INFINITY.bits - 1);
            pub const MIN: Self = Self::from_bits(Self::MAX.bits | SIGN);
            /// The least normal number.
            pub const MIN_POSITIVE: Self = Self::from_bits(1 << $fraction);
            /// The distance from 1 to the next number.
            pub const EPSILON: Self = Self::from_bits(Self::ONE.bits - ($fraction << $fraction));

            /// So that code for pairs serves one number too.
            #[inline(always)]
            const fn splat(only: Self) -> Self {
                only
            }

            #[inline(always)]
            fn zip(self, other: Self, each: impl Fn(Self, Self) -> Self) -> Self {
                each(self, other)
            }

            #[inline(always)]
            fn zip3(self, b: Self, c: Self, each: impl Fn(Self, Self, Self) -> Self) -> Self {
                each(self, b, c)
            }

            #[inline(always)]
            fn map(self, each: impl Fn(Self) -> Self) -> Self {
                each(self)
            }
        }
    };
}
number!(Half "__half" "f16" 10);
number!(BFloat16 "__nv_bfloat16" "bf16" 7);

/// The two numbers of a pair, which has them as its fields.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Parts<T> {
    pub x: T,
    pub y: T,
}

macro_rules! pair {
    ($name:ident $cuda:literal $part:ident) => {
        #[doc = concat!("`", $cuda, "`, with the fields `x` and `y`. Operations work on each.")]
        // Two fields would be two registers, to be packed for each instruction.
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name {
            bits: u32,
        }

        // SAFETY: any bits are two numbers, in that order.
        unsafe impl DeviceCopy for $name {
            const TYPE: Type = Type::Struct(
                stringify!($name),
                4,
                4,
                &[Member("x", 0, $part::TYPE), Member("y", 2, $part::TYPE)],
            );
        }

        impl Deref for $name {
            type Target = Parts<$part>;

            #[inline(always)]
            fn deref(&self) -> &Parts<$part> {
                // SAFETY: the parts have the same size, need less alignment, and take any bits.
                unsafe { &*(&raw const self.bits).cast() }
            }
        }

        impl DerefMut for $name {
            #[inline(always)]
            fn deref_mut(&mut self) -> &mut Parts<$part> {
                // SAFETY: likewise.
                unsafe { &mut *(&raw mut self.bits).cast() }
            }
        }

        #[allow(missing_docs)]
        impl $name {
            pub const ZERO: Self = Self::splat($part::ZERO);
            pub const ONE: Self = Self::splat($part::ONE);

            /// The pair of those two.
            #[inline(always)]
            pub const fn new(x: $part, y: $part) -> Self {
                Self::from_bits(x.bits as u32 | (y.bits as u32) << 16)
            }

            /// The same number twice.
            #[inline(always)]
            pub const fn splat(both: $part) -> Self {
                Self::new(both, both)
            }

            /// `__lowhigh2highlow`.
            #[inline(always)]
            pub fn swap(self) -> Self {
                Self::new(self.y, self.x)
            }

            #[inline(always)]
            fn zip(self, other: Self, each: impl Fn($part, $part) -> $part) -> Self {
                Self::new(each(self.x, other.x), each(self.y, other.y))
            }

            #[inline(always)]
            fn zip3(self, b: Self, c: Self, each: impl Fn($part, $part, $part) -> $part) -> Self {
                Self::new(each(self.x, b.x, c.x), each(self.y, b.y, c.y))
            }

            #[inline(always)]
            fn map(self, each: impl Fn($part) -> $part) -> Self {
                Self::new(each(self.x), each(self.y))
            }
        }
    };
}
pair!(Half2 "__half2" Half);
pair!(BFloat162 "__nv_bfloat162" BFloat16);
