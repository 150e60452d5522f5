//! Comparisons.

use super::{bf16_has, BFloat16, BFloat162, Half, Half2, SIGN};
use core::cmp::Ordering;

/// What a comparison asks. It should be a constant where it is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// `__heq`.
    Equal,
    /// `__hne`.
    NotEqual,
    /// `__hlt`.
    Less,
    /// `__hle`.
    LessEqual,
    /// `__hgt`.
    Greater,
    /// `__hge`.
    GreaterEqual,
    /// `__hequ`.
    EqualOrNan,
    /// `__hneu`.
    NotEqualOrNan,
    /// `__hltu`.
    LessOrNan,
    /// `__hleu`.
    LessEqualOrNan,
    /// `__hgtu`.
    GreaterOrNan,
    /// `__hgeu`.
    GreaterEqualOrNan,
    /// Either is NaN.
    Nan,
}

/// Computes with the name of a relation between two pieces of PTX.
macro_rules! with_relation {
    ($relation:ident [$before:literal] [$($after:literal)*] $($rest:tt)*) => {
        match $relation {
            Relation::Equal => compute!([$before "eq" $($after)*] $($rest)*),
            Relation::NotEqual => compute!([$before "ne" $($after)*] $($rest)*),
            Relation::Less => compute!([$before "lt" $($after)*] $($rest)*),
            Relation::LessEqual => compute!([$before "le" $($after)*] $($rest)*),
            Relation::Greater => compute!([$before "gt" $($after)*] $($rest)*),
            Relation::GreaterEqual => compute!([$before "ge" $($after)*] $($rest)*),
            Relation::EqualOrNan => compute!([$before "equ" $($after)*] $($rest)*),
            Relation::NotEqualOrNan => compute!([$before "neu" $($after)*] $($rest)*),
            Relation::LessOrNan => compute!([$before "ltu" $($after)*] $($rest)*),
            Relation::LessEqualOrNan => compute!([$before "leu" $($after)*] $($rest)*),
            Relation::GreaterOrNan => compute!([$before "gtu" $($after)*] $($rest)*),
            Relation::GreaterEqualOrNan => compute!([$before "geu" $($after)*] $($rest)*),
            Relation::Nan => compute!([$before "nan" $($after)*] $($rest)*),
        }
    };
}
macro_rules! holds {
    ($relation:ident $type:literal $class:ident $a:expr, $b:expr) => {
        with_relation!($relation ["{{ .reg .pred %holds; setp."]
            [$type " %holds, {1}, {2}; selp.u16 {0}, 1, 0, %holds; }}"]
            -> reg16 u16; $class $a, $class $b) != 0
    };
}

macro_rules! numbers {
    ($($name:ident $type:literal if $is_native:expr;)*) => {$(
        impl $name {
            /// Whether `self` has that relation to `other`.
            #[inline(always)]
            pub fn is(self, relation: Relation, other: Self) -> bool {
                if $is_native {
                    holds!(relation $type reg16 self.bits, other.bits)
                } else {
                    holds!(relation ".f32" reg32 self.to_f32(), other.to_f32())
                }
            }

            /// `__hisnan`.
            #[inline(always)]
            pub fn is_nan(self) -> bool {
                self.is(Relation::Nan, self)
            }

            /// Whether it is either infinity.
            #[inline(always)]
            pub fn is_infinite(self) -> bool {
                self.bits & !SIGN == Self::INFINITY.bits
            }

            /// Whether it is neither infinite nor NaN.
            #[inline(always)]
            pub fn is_finite(self) -> bool {
                self.bits & !SIGN < Self::INFINITY.bits
            }

            /// `__hisinf`: 1 or -1 for an infinity of that sign, and else 0.
            #[inline(always)]
            pub fn infinity_sign(self) -> i32 {
                i32::from(self.bits == Self::INFINITY.bits)
                    - i32::from(self.bits == Self::NEG_INFINITY.bits)
            }
        }

        impl PartialEq for $name {
            numbers!(@ eq Equal);
        }

        impl PartialOrd for $name {
            #[inline(always)]
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                match (self.le(other), self.ge(other)) {
                    (false, false) => None,
                    (at_most, at_least) => Some(at_least.cmp(&at_most)),
                }
            }

            numbers!(@ lt Less le LessEqual gt Greater ge GreaterEqual);
        }
    )*};
    (@ $($method:ident $relation:ident)*) => {$(
        #[inline(always)]
        fn $method(&self, other: &Self) -> bool {
            self.is(Relation::$relation, *other)
        }
    )*};
}

numbers! {
    Half ".f16" if true;
    BFloat16 ".bf16" if bf16_has(90);
}

macro_rules! pairs {
    ($($name:ident $type:literal if $is_native:expr;)*) => {$(
        impl $name {
            /// `__hlt2_mask` and its kin: all ones in each half that has the relation.
            #[inline(always)]
            pub fn mask(self, relation: Relation, other: Self) -> u32 {
                if $is_native {
                    return with_relation!(relation ["set."] [".u32" $type " {}, {}, {};"]
                        -> reg32 u32; reg32 self.bits, reg32 other.bits);
                }
                let (x, y) = (self.x.is(relation, other.x), self.y.is(relation, other.y));
                (u32::from(x) | u32::from(y) << 16) * 0xffff
            }

            /// `__hlt2` and its kin: 1 in each half that has the relation, and else 0.
            #[inline(always)]
            pub fn test(self, relation: Relation, other: Self) -> Self {
                Self::from_bits(if $is_native {
                    with_relation!(relation ["set."] [$type $type " {}, {}, {};"]
                        -> reg32 u32; reg32 self.bits, reg32 other.bits)
                } else {
                    self.mask(relation, other) & Self::ONE.bits
                })
            }

            /// `__hblt2` and its kin, and C++'s operators: whether both halves have the relation.
            #[inline(always)]
            pub fn both(self, relation: Relation, other: Self) -> bool {
                self.mask(relation, other) == u32::MAX
            }

            /// `__hisnan2`.
            #[inline(always)]
            pub fn test_nan(self) -> Self {
                self.test(Relation::Nan, self)
            }
        }

        /// `!=` holds if either half differs. In C++, both must.
        impl PartialEq for $name {
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                self.both(Relation::Equal, *other)
            }
        }
    )*};
}

pairs! {
    Half2 ".f16x2" if true;
    BFloat162 ".bf16x2" if bf16_has(90);
}

impl Half {
    /// As for a pair.
    #[inline(always)]
    pub(super) fn test(self, relation: Relation, other: Self) -> Self {
        Self::from_bits(with_relation!(relation ["set."] [".f16.f16 {}, {}, {};"]
            -> reg16 u16; reg16 self.bits, reg16 other.bits))
    }
}
