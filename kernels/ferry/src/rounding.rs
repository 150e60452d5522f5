//! Arithmetic and conversions with a chosen rounding.

use crate::Real;

/// A rounding mode of IEEE 754. It should be a constant where it is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Round {
    /// To the nearest value, and ties to even: `_rn`.
    Nearest,
    /// Towards zero: `_rz`.
    Zero,
    /// Towards positive infinity: `_ru`.
    Up,
    /// Towards negative infinity: `_rd`.
    Down,
}

macro_rules! rounded {
    ($round:ident, $name:ident $signature:tt -> $result:ty) => {
        match $round {
            Round::Nearest => call!(gpu $name "_rn" $signature -> $result),
            Round::Zero => call!(gpu $name "_rz" $signature -> $result),
            Round::Up => call!(gpu $name "_ru" $signature -> $result),
            Round::Down => call!(gpu $name "_rd" $signature -> $result),
        }
    };
}

macro_rules! operations {
    (
        $($method:ident($($argument:ident),*) = $single:ident $double:ident;)*
        @conversions
        $($to:ident $integer:ident = $to32:ident $to64:ident;)*
    ) => {
        /// CUDA's rounding intrinsics, such as `__dadd_rz`. They are never fused, and work only on a
        /// device.
        pub trait Rounded: Real {
            $(
                #[doc = concat!("`__", stringify!($single), "_r*` and `__", stringify!($double), "_r*`.")]
                fn $method(self, $($argument: Self,)* round: Round) -> Self;
            )*
            $(
                #[doc = concat!("`__", stringify!($to32), "_r*` and `__", stringify!($to64), "_r*`.")]
                fn $to(self, round: Round) -> $integer;
            )*
            /// `__ll2float_r*` and `__ll2double_r*`.
            fn from_i64(value: i64, round: Round) -> Self;
            /// `__ull2float_r*` and `__ull2double_r*`.
            fn from_u64(value: u64, round: Round) -> Self;
            /// `__double2float_r*`.
            fn to_f32(self, round: Round) -> f32;
        }

        operations!(@for f32 ll2float ull2float $($method($($argument),*) $single)*; $($to $integer $to32)*);
        operations!(@for f64 ll2double ull2double $($method($($argument),*) $double)*; $($to $integer $to64)*);
    };
    (
        @for $real:ident $signed:ident $unsigned:ident $($method:ident($($argument:ident),*) $name:ident)*;
        $($to:ident $integer:ident $conversion:ident)*
    ) => {
        impl Rounded for $real {
            $(
                #[inline(always)]
                fn $method(self, $($argument: Self,)* round: Round) -> Self {
                    let x = self;
                    rounded!(round, $name(x: $real $(, $argument: $real)*) -> $real)
                }
            )*
            $(
                #[inline(always)]
                fn $to(self, round: Round) -> $integer {
                    let x = self;
                    rounded!(round, $conversion(x: $real) -> $integer)
                }
            )*

            #[inline(always)]
            fn from_i64(value: i64, round: Round) -> Self {
                rounded!(round, $signed(value: i64) -> $real)
            }

            #[inline(always)]
            fn from_u64(value: u64, round: Round) -> Self {
                rounded!(round, $unsigned(value: u64) -> $real)
            }

            #[inline(always)]
            fn to_f32(self, round: Round) -> f32 {
                let x = f64::from(self);
                rounded!(round, double2float(x: f64) -> f32)
            }
        }
    };
}

operations! {
    add_rounded(other) = fadd dadd;
    sub_rounded(other) = fsub dsub;
    mul_rounded(other) = fmul dmul;
    div_rounded(other) = fdiv ddiv;
    mul_add_rounded(factor, addend) = fmaf fma;
    recip_rounded() = frcp drcp;
    sqrt_rounded() = fsqrt dsqrt;
    @conversions
    to_i32 i32 = float2int double2int;
    to_u32 u32 = float2uint double2uint;
    to_i64 i64 = float2ll double2ll;
    to_u64 u64 = float2ull double2ull;
}
