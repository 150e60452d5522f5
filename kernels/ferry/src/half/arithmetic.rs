//! Sums, products, quotients and extremes. A sum or a product that names no rounding may be fused;
//! `ferry build` decides that, as it does for `f32`.

use super::{bf16_has, f16_has, BFloat16, BFloat162, Half, Half2, SIGN};
use crate::Real;
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

/// One instruction on values of `Self`.
macro_rules! native {
    ($opcode:literal $suffix:literal $class:ident $bits:ident: $($operand:expr),*) => {
        native!(@ $opcode $suffix $class $bits [" {}"] [] $($operand,)*)
    };
    (@ $opcode:literal $suffix:literal $class:ident $bits:ident [$($place:literal)*]
       [$($done:expr,)*] $next:expr, $($rest:expr,)*) => {
        native!(@ $opcode $suffix $class $bits [$($place)* ", {}"] [$($done,)* $next,] $($rest,)*)
    };
    (@ $opcode:literal $suffix:literal $class:ident $bits:ident [$($place:literal)*]
       [$($done:expr,)*]) => {
        Self::from_bits(
            compute!([$opcode $suffix $($place)* ";"] -> $class $bits; $($class $done.bits),*),
        )
    };
}

macro_rules! operators {
    ($name:ident: $($trait:ident $method:ident $assign:ident $update:ident($a:ident, $b:ident)
                    => $value:expr;)*) => {$(
        impl $trait for $name {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (self, other);
                $value
            }
        }

        impl $assign for $name {
            #[inline(always)]
            fn $update(&mut self, other: Self) {
                *self = self.$method(other);
            }
        }
    )*};
}

/// Each row is the body of the method of that name. This gives all four types the same methods.
macro_rules! methods {
    ($name:ident($a:ident, $b:ident, $c:ident): add $add:expr; sub $sub:expr; mul $mul:expr;
     neg $neg:expr; abs $abs:expr; mul_add $mul_add:expr; mul_add_sat $mul_add_sat:expr;
     mul_add_relu $mul_add_relu:expr; $($method:ident $value:expr;)*) => {
        operators! { $name:
            Add add AddAssign add_assign($a, $b) => $add;
            Sub sub SubAssign sub_assign($a, $b) => $sub;
            Mul mul MulAssign mul_assign($a, $b) => $mul;
            Div div DivAssign div_assign($a, $b) => $a.quotient($b);
        }

        impl Neg for $name {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                let $a = self;
                $neg
            }
        }

        impl $name {
            /// `__habs`.
            #[inline(always)]
            pub fn abs(self) -> Self {
                let $a = self;
                $abs
            }

            /// `__hfma`: `self * factor + term`, rounded once.
            #[inline(always)]
            pub fn mul_add(self, factor: Self, term: Self) -> Self {
                let ($a, $b, $c) = (self, factor, term);
                $mul_add
            }

            /// `__hfma_sat`: that, held between 0 and 1. A NaN becomes 0.
            #[inline(always)]
            pub fn mul_add_sat(self, factor: Self, term: Self) -> Self {
                let ($a, $b, $c) = (self, factor, term);
                $mul_add_sat
            }

            /// `__hfma_relu`: that, or 0 if it is negative.
            #[inline(always)]
            pub fn mul_add_relu(self, factor: Self, term: Self) -> Self {
                let ($a, $b, $c) = (self, factor, term);
                $mul_add_relu
            }

            $(
                #[doc = concat!("`__h", stringify!($method), "`.")]
                #[inline(always)]
                pub fn $method(self, other: Self) -> Self {
                    let ($a, $b) = (self, other);
                    $value
                }
            )*
        }
    };
}

/// The extremes of an architecture that has no instruction for them.
macro_rules! by_f32 {
    ($opcode:literal $a:ident $b:ident) => {
        $a.zip($b, |a, b| a.nearest(single!($opcode a.to_f32(), b.to_f32())))
    };
}

macro_rules! or_nan {
    ($a:ident $b:ident |$x:ident, $y:ident| $value:expr) => {
        $a.zip($b, |$x, $y| if $x.is_nan() || $y.is_nan() { $x.nearest(f32::NAN) } else { $value })
    };
}

macro_rules! f16 {
    ($name:ident $type:literal $class:ident $bits:ident) => {
        methods! { $name(a, b, c):
            add native!("add" $type $class $bits: a, b);
            sub native!("sub" $type $class $bits: a, b);
            mul native!("mul" $type $class $bits: a, b);
            neg native!("neg" $type $class $bits: a);
            abs native!("abs" $type $class $bits: a);
            mul_add native!("fma.rn" $type $class $bits: a, b, c);
            mul_add_sat native!("fma.rn.sat" $type $class $bits: a, b, c);
            mul_add_relu if f16_has(80) {
                native!("fma.rn.relu" $type $class $bits: a, b, c)
            } else {
                a.zip3(b, c, Half::mul_add).max_nan(Self::ZERO)
            };
            add_rn native!("add.rn" $type $class $bits: a, b);
            sub_rn native!("sub.rn" $type $class $bits: a, b);
            mul_rn native!("mul.rn" $type $class $bits: a, b);
            add_sat native!("add.sat" $type $class $bits: a, b);
            sub_sat native!("sub.sat" $type $class $bits: a, b);
            mul_sat native!("mul.sat" $type $class $bits: a, b);
            min if f16_has(80) { native!("min" $type $class $bits: a, b) } else { by_f32!("min" a b) };
            max if f16_has(80) { native!("max" $type $class $bits: a, b) } else { by_f32!("max" a b) };
            min_nan if f16_has(80) {
                native!("min.NaN" $type $class $bits: a, b)
            } else {
                or_nan!(a b |x, y| x.min(y))
            };
            max_nan if f16_has(80) {
                native!("max.NaN" $type $class $bits: a, b)
            } else {
                or_nan!(a b |x, y| x.max(y))
            };
        }
    };
}
for_types!(f16: Half Half2);

/// The instruction, from an architecture on; and before that, something else.
macro_rules! since {
    ($since:literal $opcode:literal $type:literal $class:ident $bits:ident: $($operand:expr),*;
     $otherwise:expr) => {
        if bf16_has($since) { native!($opcode $type $class $bits: $($operand),*) } else { $otherwise }
    };
}

// Before sm_90 a sum or a product is an fma, and so is never fused with another.
macro_rules! bf16 {
    ($name:ident $type:literal $class:ident $bits:ident) => {
        methods! { $name(a, b, c):
            add since!(90 "add" $type $class $bits: a, b; a.add_rn(b));
            sub since!(90 "sub" $type $class $bits: a, b; a.sub_rn(b));
            mul since!(90 "mul" $type $class $bits: a, b; a.mul_rn(b));
            neg since!(80 "neg" $type $class $bits: a; a.map(|x| x.with_bits(x.bits ^ SIGN)));
            abs since!(80 "abs" $type $class $bits: a; a.map(|x| x.with_bits(x.bits & !SIGN)));
            mul_add since!(80 "fma.rn" $type $class $bits: a, b, c; a.zip3(b, c, BFloat16::fused));
            mul_add_sat a.mul_add(b, c).saturated();
            mul_add_relu since!(80 "fma.rn.relu" $type $class $bits: a, b, c;
                a.mul_add(b, c).zip(Self::ZERO, |x, zero| if x.is_nan() { x } else { x.max(zero) }));
            add_rn since!(90 "add.rn" $type $class $bits: a, b; a.sum(Self::ONE, b));
            sub_rn since!(90 "sub.rn" $type $class $bits: a, b; b.sum(Self::MINUS_ONE, a));
            mul_rn since!(90 "mul.rn" $type $class $bits: a, b; a.sum(b, Self::MINUS_ZERO));
            add_sat a.sum(Self::ONE, b).saturated();
            sub_sat b.sum(Self::MINUS_ONE, a).saturated();
            mul_sat a.sum(b, Self::MINUS_ZERO).saturated();
            min since!(80 "min" $type $class $bits: a, b; by_f32!("min" a b));
            max since!(80 "max" $type $class $bits: a, b; by_f32!("max" a b));
            min_nan since!(80 "min.NaN" $type $class $bits: a, b;
                or_nan!(a b |x, y| if x <= y { x } else { y }));
            max_nan since!(80 "max.NaN" $type $class $bits: a, b;
                or_nan!(a b |x, y| if x >= y { x } else { y }));
        }

        impl $name {
            const MINUS_ONE: Self = Self::splat(BFloat16::from_bits(BFloat16::ONE.bits | SIGN));
            const MINUS_ZERO: Self = Self::splat(BFloat16::from_bits(SIGN));

            /// An fma that only adds or only multiplies. An `f32` has so many more digits that
            /// rounding twice does no harm then.
            #[inline(always)]
            fn sum(self, factor: Self, term: Self) -> Self {
                if bf16_has(80) {
                    return self.mul_add(factor, term);
                }
                self.zip3(factor, term, |a, b, c| {
                    a.nearest(single!("fma.rn" a.to_f32(), b.to_f32(), c.to_f32()))
                })
            }

            #[inline(always)]
            fn saturated(self) -> Self {
                self.max(Self::ZERO).min(Self::ONE)
            }
        }
    };
}
for_types!(bf16: BFloat16 BFloat162);

impl Half {
    /// An approximate quotient rounds to the right number, unless it is tiny. Then it is refined.
    #[inline(always)]
    fn quotient(self, divisor: Self) -> Self {
        let (a, b) = (self.to_f32(), divisor.to_f32());
        let inverse = single!("rcp.approx.ftz" b);
        let rough = inverse * a;
        let quotient = Self::from_f32(rough);
        if quotient.abs() < Self::from_bits(0x8f) && Self::ZERO < quotient.abs() {
            return Self::from_f32(Real::mul_add(inverse, Real::mul_add(-b, rough, a), rough));
        }
        quotient
    }
}

impl Half2 {
    #[inline(always)]
    fn quotient(self, divisor: Self) -> Self {
        self.zip(divisor, Half::quotient)
    }
}

/// It is near enough for bf16. The instruction takes no divisor from 2^126 on.
#[inline(always)]
fn rough_quotient(a: f32, b: f32) -> f32 {
    let is_huge = Real::abs(b) >= f32::from_bits(0x7e80_0000);
    let rough = single!("div.approx" a, if is_huge { b * 0.25 } else { b });
    if is_huge {
        single!("fma.rn" rough, 0.25_f32, -0.0_f32)
    } else {
        rough
    }
}

impl BFloat162 {
    #[inline(always)]
    fn quotient(self, divisor: Self) -> Self {
        let (a, b) = (self.to_float2(), divisor.to_float2());
        Self::from_f32s(rough_quotient(a.x, b.x), rough_quotient(a.y, b.y))
    }
}

impl BFloat16 {
    #[inline(always)]
    fn quotient(self, divisor: Self) -> Self {
        Self::from_f32(rough_quotient(self.to_f32(), divisor.to_f32()))
    }

    #[inline(always)]
    fn fused(self, factor: Self, term: Self) -> Self {
        let (a, b, c) = (self.to_f32(), factor.to_f32(), term.to_f32());
        let (down, up) = (single!("fma.rm" a, b, c), single!("fma.rp" a, b, c));
        Self::between(down, up)
    }

    #[inline(always)]
    fn with_bits(self, bits: u16) -> Self {
        if self.is_nan() {
            Self::NAN
        } else {
            Self::from_bits(bits)
        }
    }
}

macro_rules! complex {
    ($name:ident $type:literal $class:ident $bits:ident) => {
        impl $name {
            /// `__hcmadd`: `self * factor + term`, for complex numbers whose real part is `x`.
            #[inline(always)]
            pub fn complex_mul_add(self, factor: Self, term: Self) -> Self {
                let real = (-self.y).mul_add(factor.y, self.x.mul_add(factor.x, term.x));
                Self::new(real, self.y.mul_add(factor.x, self.x.mul_add(factor.y, term.y)))
            }
        }
    };
}
for_types!(complex: Half2 BFloat162);
