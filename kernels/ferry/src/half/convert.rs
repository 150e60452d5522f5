//! Conversions.

use super::{bf16_has, f16_has, BFloat16, BFloat162, Half, Half2};
use crate::vector::Float2;
use crate::Round;

/// A `cvt` in a chosen rounding. `$whole` is "i" if it rounds to an integer.
macro_rules! convert {
    ($round:expr, $whole:literal $to:literal $from:literal $($rest:tt)*) => {
        match $round {
            Round::Nearest => compute!(["cvt.rn" $whole $to $from " {}, {};"] $($rest)*),
            Round::Zero => compute!(["cvt.rz" $whole $to $from " {}, {};"] $($rest)*),
            Round::Up => compute!(["cvt.rp" $whole $to $from " {}, {};"] $($rest)*),
            Round::Down => compute!(["cvt.rm" $whole $to $from " {}, {};"] $($rest)*),
        }
    };
}

impl Half {
    /// `__float2half_rz` and its kin.
    #[inline(always)]
    pub fn from_f32_rounded(x: f32, round: Round) -> Self {
        Self::from_bits(convert!(round, "" ".f16" ".f32" -> reg16 u16; reg32 x))
    }

    /// The nearest.
    #[inline(always)]
    pub fn from_f64(x: f64) -> Self {
        Self::from_bits(compute!(["cvt.rn.f16.f64 {}, {};"] -> reg16 u16; reg64 x))
    }

    /// The same number.
    #[inline(always)]
    pub fn to_f32(self) -> f32 {
        compute!(["cvt.f32.f16 {}, {};"] -> reg32 f32; reg16 self.bits)
    }

    #[inline(always)]
    pub(super) fn whole(self, round: Round) -> Self {
        Self::from_bits(convert!(round, "i" ".f16" ".f16" -> reg16 u16; reg16 self.bits))
    }
}

impl BFloat16 {
    /// `__float2bfloat16_rz` and its kin.
    #[inline(always)]
    pub fn from_f32_rounded(x: f32, round: Round) -> Self {
        if bf16_has(if matches!(round, Round::Nearest | Round::Zero) { 80 } else { 90 }) {
            return Self::from_bits(convert!(round, "" ".bf16" ".f32" -> reg16 u16; reg32 x));
        }
        let bits = x.to_bits();
        let carry = match round {
            Round::Nearest => 0x7fff + (bits >> 16 & 1),
            Round::Zero => 0,
            Round::Up => 0xffff * (!bits >> 31),
            Round::Down => 0xffff * (bits >> 31),
        };
        let is_nan = bits << 1 > f32::INFINITY.to_bits() << 1;
        Self::from_bits(if is_nan { Self::NAN.bits } else { ((bits + carry) >> 16) as u16 })
    }

    /// The nearest to a number that was rounded down and up. Where those differ, the odd one is no
    /// tie, and lies on the same side of each tie as the number.
    #[inline(always)]
    pub(super) fn between(down: f32, up: f32) -> Self {
        Self::from_f32(if down.to_bits() & 1 == 1 { down } else { up })
    }

    /// The nearest.
    #[inline(always)]
    pub fn from_f64(x: f64) -> Self {
        if bf16_has(90) {
            return Self::from_bits(compute!(["cvt.rn.bf16.f64 {}, {};"] -> reg16 u16; reg64 x));
        }
        Self::between(
            compute!(["cvt.rm.f32.f64 {}, {};"] -> reg32 f32; reg64 x),
            compute!(["cvt.rp.f32.f64 {}, {};"] -> reg32 f32; reg64 x),
        )
    }

    /// The same number.
    #[inline(always)]
    pub fn to_f32(self) -> f32 {
        if bf16_has(90) {
            return compute!(["cvt.f32.bf16 {}, {};"] -> reg32 f32; reg16 self.bits);
        }
        compute!(["mov.b32 {}, {{0, {}}};"] -> reg32 f32; reg16 self.bits)
    }

    #[inline(always)]
    pub(super) fn whole(self, round: Round) -> Self {
        if bf16_has(90) {
            return Self::from_bits(
                convert!(round, "i" ".bf16" ".bf16" -> reg16 u16; reg16 self.bits),
            );
        }
        let whole = convert!(round, "i" ".f32" ".f32" -> reg32 f32; reg32 self.to_f32());
        Self::from_f32_rounded(whole, Round::Zero)
    }
}

macro_rules! from_integers {
    ($($from:ident $integer:ident $type:literal $class:ident;)*) => {
        impl Half {$(
            /// `__int2half_rz` and its kin.
            #[inline(always)]
            pub fn $from(value: $integer, round: Round) -> Self {
                Self::from_bits(convert!(round, "" ".f16" $type -> reg16 u16; $class value))
            }
        )*}

        impl BFloat16 {$(
            /// `__int2bfloat16_rz` and its kin.
            #[inline(always)]
            pub fn $from(value: $integer, round: Round) -> Self {
                if bf16_has(90) {
                    return Self::from_bits(convert!(round, "" ".bf16" $type -> reg16 u16; $class value));
                }
                if round == Round::Nearest {
                    return Self::between(
                        compute!(["cvt.rm.f32" $type " {}, {};"] -> reg32 f32; $class value),
                        compute!(["cvt.rp.f32" $type " {}, {};"] -> reg32 f32; $class value),
                    );
                }
                Self::from_f32_rounded(convert!(round, "" ".f32" $type -> reg32 f32; $class value), round)
            }
        )*}
    };
}

from_integers! {
    from_i32 i32 ".s32" reg32;
    from_u32 u32 ".u32" reg32;
    from_i64 i64 ".s64" reg64;
    from_u64 u64 ".u64" reg64;
}

macro_rules! to_integers {
    ($($to:ident $integer:ident $type:literal $class:ident $register:ident;)*) => {
        impl Half {$(
            /// `__half2int_rz` and its kin. It stops at the integer's limits.
            #[inline(always)]
            pub fn $to(self, round: Round) -> $integer {
                let whole: $register =
                    convert!(round, "i" $type ".f16" -> $class $register; reg16 self.bits);
                whole as $integer
            }
        )*}

        impl BFloat16 {$(
            /// `__bfloat162int_rz` and its kin. It stops at the integer's limits.
            #[inline(always)]
            pub fn $to(self, round: Round) -> $integer {
                let whole: $register =
                    convert!(round, "i" $type ".f32" -> $class $register; reg32 self.to_f32());
                whole as $integer
            }
        )*}
    };
}

to_integers! {
    to_i8 i8 ".s8" reg16 u16;
    to_u8 u8 ".u8" reg16 u16;
    to_i16 i16 ".s16" reg16 u16;
    to_u16 u16 ".u16" reg16 u16;
    to_i32 i32 ".s32" reg32 u32;
    to_u32 u32 ".u32" reg32 u32;
    to_i64 i64 ".s64" reg64 u64;
    to_u64 u64 ".u64" reg64 u64;
}

macro_rules! floats {
    ($($name:ident $pair:ident $type:literal if $has_pairs:expr, $widen:expr;)*) => {$(
        impl $name {
            /// The nearest.
            #[inline(always)]
            pub fn from_f32(x: f32) -> Self {
                Self::from_f32_rounded(x, Round::Nearest)
            }

            /// `from_f32`, for code that has a value and not the name of its type.
            #[inline(always)]
            pub(super) fn nearest(self, x: f32) -> Self {
                Self::from_f32(x)
            }

            #[inline(always)]
            pub(super) fn by_f32(self, function: impl Fn(f32) -> f32) -> Self {
                Self::from_f32(function(self.to_f32()))
            }
        }

        impl From<$name> for f32 {
            #[inline(always)]
            fn from(value: $name) -> f32 {
                value.to_f32()
            }
        }

        impl $pair {
            /// `__floats2half2_rn`: the nearest pair.
            #[inline(always)]
            pub fn from_f32s(x: f32, y: f32) -> Self {
                if $has_pairs {
                    Self::from_bits(
                        compute!(["cvt.rn" $type ".f32 {}, {}, {};"] -> reg32 u32; reg32 y, reg32 x),
                    )
                } else {
                    Self::new($name::from_f32(x), $name::from_f32(y))
                }
            }

            /// The nearest pair.
            #[inline(always)]
            pub fn from_float2(pair: Float2) -> Self {
                Self::from_f32s(pair.x, pair.y)
            }

            /// The same numbers.
            #[inline(always)]
            pub fn to_float2(self) -> Float2 {
                let (x, y) = $widen(self);
                Float2 { x, y }
            }

            #[inline(always)]
            pub(super) fn by_f32(self, function: impl Fn(f32) -> f32) -> Self {
                let (x, y) = $widen(self);
                Self::from_f32s(function(x), function(y))
            }
        }
    )*};
}

floats! {
    Half Half2 ".f16x2" if f16_has(80), |pair: Half2| (pair.x.to_f32(), pair.y.to_f32());
    BFloat16 BFloat162 ".bf16x2" if bf16_has(80), |pair: BFloat162| (
        compute!(["shl.b32 {}, {}, 16;"] -> reg32 f32; reg32 pair.bits),
        compute!(["and.b32 {}, {}, 0xffff0000;"] -> reg32 f32; reg32 pair.bits),
    );
}
