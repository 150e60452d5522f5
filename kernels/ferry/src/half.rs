//! Floats of 16 bits, alone and in pairs.
//!
//! Each operation rounds to nearest and keeps subnormals, whatever the float policy.

use crate::vector::Float2;
use crate::{ptx, DeviceCopy, Unordered};
use core::cmp::Ordering;
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

const SIGN: u16 = 0x8000;
/// The one NaN that a GPU's operations give.
const NAN: u16 = 0x7fff;

/// The result of one PTX instruction.
macro_rules! compute {
    ($template:literal -> $class:ident $type:ty; $($from:ident $operand:expr),*) => {{
        let result: $type;
        // SAFETY: the instruction only computes.
        unsafe { ptx!($template, out($class) result, $(in($from) $operand,)* options(pure, nomem)) };
        result
    }};
}

macro_rules! operators {
    ($name:ident: $($trait:ident $method:ident($a:ident, $b:ident) => $value:expr;)*) => {$(
        impl $trait for $name {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let ($a, $b) = (self, other);
                $value
            }
        }
    )*};
}

macro_rules! assignments {
    ($name:ident) => {
        assignments!($name AddAssign add_assign add SubAssign sub_assign sub);
        assignments!($name MulAssign mul_assign mul DivAssign div_assign div);
    };
    ($name:ident $($trait:ident $method:ident $operator:ident)*) => {$(
        impl $trait for $name {
            #[inline(always)]
            fn $method(&mut self, other: Self) {
                *self = self.$operator(other);
            }
        }
    )*};
}

/// What does not depend on the format.
macro_rules! single {
    ($name:ident $cuda:literal $infinity:literal) => {
        #[doc = concat!("`", $cuda, "`.")]
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default, DeviceCopy)]
        pub struct $name {
            bits: u16,
        }

        impl $name {
            /// The number that has those bits.
            #[inline(always)]
            pub const fn from_bits(bits: u16) -> Self {
                Self { bits }
            }

            /// Its bits.
            #[inline(always)]
            pub const fn to_bits(self) -> u16 {
                self.bits
            }

            /// `__hisnan`.
            #[inline(always)]
            pub fn is_nan(self) -> bool {
                self.bits & !SIGN > $infinity
            }

            #[inline(always)]
            fn with_bits_or_nan(self, bits: u16) -> Self {
                Self::from_bits(if self.is_nan() { NAN } else { bits })
            }

            /// `__habs`.
            #[inline(always)]
            pub fn abs(self) -> Self {
                self.with_bits_or_nan(self.bits & !SIGN)
            }

            /// An integer in the order of the numbers, with -0 just below +0.
            #[inline(always)]
            fn rank(self) -> i32 {
                let magnitude = i32::from(self.bits & !SIGN);
                if self.bits & SIGN == 0 {
                    magnitude
                } else {
                    !magnitude
                }
            }

            #[inline(always)]
            fn extreme(self, other: Self, wanted: Ordering) -> Self {
                let wins = other.is_nan() || self.rank().cmp(&other.rank()) == wanted;
                if wins && !self.is_nan() {
                    self
                } else {
                    other.with_bits_or_nan(other.bits)
                }
            }

            /// `__hmin`, which passes over a NaN.
            #[inline(always)]
            pub fn min(self, other: Self) -> Self {
                self.extreme(other, Ordering::Less)
            }

            /// `__hmax`, likewise.
            #[inline(always)]
            pub fn max(self, other: Self) -> Self {
                self.extreme(other, Ordering::Greater)
            }
        }

        impl PartialOrd for $name {
            #[inline(always)]
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                let are_zeros = (self.bits | other.bits) & !SIGN == 0;
                let order =
                    if are_zeros { Ordering::Equal } else { self.rank().cmp(&other.rank()) };
                (!self.is_nan() && !other.is_nan()).then_some(order)
            }
        }

        impl PartialEq for $name {
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                self.partial_cmp(other) == Some(Ordering::Equal)
            }
        }

        impl Neg for $name {
            type Output = Self;
            #[inline(always)]
            fn neg(self) -> Self {
                self.with_bits_or_nan(self.bits ^ SIGN)
            }
        }

        // CUDA mends an approximate f32 quotient until it is the nearest. An f32 division here
        // would be made approximate by `ferry build --like`, and not mended.
        operators! { $name:
            Div div(a, b) => {
                let wide = |x: f32| compute!("cvt.f64.f32 {}, {};" -> reg64 f64; reg32 x);
                let quotient = Self::from_f64(wide(a.to_f32()) / wide(b.to_f32()));
                quotient.with_bits_or_nan(quotient.bits)
            };
        }
        assignments!($name);
    };
}

macro_rules! pair {
    ($name:ident $cuda:literal $single:ident) => {
        #[doc = concat!("`", $cuda, "`. Operations work on `x` and `y` apart.")]
        #[repr(C, align(4))]
        #[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy)]
        #[allow(missing_docs)]
        pub struct $name {
            pub x: $single,
            pub y: $single,
        }

        impl $name {
            /// The pair of those two.
            #[inline(always)]
            pub const fn new(x: $single, y: $single) -> Self {
                Self { x, y }
            }

            /// The same number twice.
            #[inline(always)]
            pub const fn splat(both: $single) -> Self {
                Self::new(both, both)
            }

            /// The pair that has those bits; `x` has the lower.
            #[inline(always)]
            pub const fn from_bits(bits: u32) -> Self {
                Self::new($single::from_bits(bits as u16), $single::from_bits((bits >> 16) as u16))
            }

            /// Its bits.
            #[inline(always)]
            pub const fn to_bits(self) -> u32 {
                self.x.bits as u32 | (self.y.bits as u32) << 16
            }

            /// The nearest pair.
            #[inline(always)]
            pub fn from_float2(pair: Float2) -> Self {
                Self::new($single::from_f32(pair.x), $single::from_f32(pair.y))
            }

            /// The same numbers.
            #[inline(always)]
            pub fn to_float2(self) -> Float2 {
                Float2 { x: self.x.to_f32(), y: self.y.to_f32() }
            }

            /// `__habs2`.
            #[inline(always)]
            pub fn abs(self) -> Self {
                Self::new(self.x.abs(), self.y.abs())
            }

            /// `__hmin2`.
            #[inline(always)]
            pub fn min(self, other: Self) -> Self {
                Self::new(self.x.min(other.x), self.y.min(other.y))
            }

            /// `__hmax2`.
            #[inline(always)]
            pub fn max(self, other: Self) -> Self {
                Self::new(self.x.max(other.x), self.y.max(other.y))
            }
        }

        impl Neg for $name {
            type Output = Self;
            #[inline(always)]
            fn neg(self) -> Self {
                Self::new(-self.x, -self.y)
            }
        }

        operators! { $name: Div div(a, b) => Self::new(a.x / b.x, a.y / b.y); }
        assignments!($name);
    };
}

single!(Half "__half" 0x7c00);
single!(BFloat16 "__nv_bfloat16" 0x7f80);
pair!(Half2 "__half2" Half);
pair!(BFloat162 "__nv_bfloat162" BFloat16);

/// These are the instructions that C++ has, so ptxas fuses the same products into sums.
macro_rules! native {
    ($name:ident $class:ident $bits:ident $add:literal $sub:literal $mul:literal $fma:literal) => {
        operators! { $name:
            Add add(a, b) => native!(@ $add $class $bits a b);
            Sub sub(a, b) => native!(@ $sub $class $bits a b);
            Mul mul(a, b) => native!(@ $mul $class $bits a b);
        }

        impl $name {
            /// `self * factor + term`, rounded once.
            #[inline(always)]
            pub fn mul_add(self, factor: Self, term: Self) -> Self {
                native!(@ $fma $class $bits self factor term)
            }
        }
    };
    (@ $template:literal $class:ident $bits:ident $($operand:ident)*) => {
        Self::from_bits(compute!($template -> $class $bits; $($class $operand.to_bits()),*))
    };
}

native!(Half reg16 u16 "add.f16 {}, {}, {};" "sub.f16 {}, {}, {};" "mul.f16 {}, {}, {};"
        "fma.rn.f16 {}, {}, {}, {};");
native!(Half2 reg32 u32 "add.f16x2 {}, {}, {};" "sub.f16x2 {}, {}, {};" "mul.f16x2 {}, {}, {};"
        "fma.rn.f16x2 {}, {}, {}, {};");

impl Half {
    /// The nearest.
    #[inline(always)]
    pub fn from_f32(x: f32) -> Self {
        Self::from_bits(compute!("cvt.rn.f16.f32 {}, {};" -> reg16 u16; reg32 x))
    }

    /// The nearest.
    #[inline(always)]
    pub fn from_f64(x: f64) -> Self {
        Self::from_bits(compute!("cvt.rn.f16.f64 {}, {};" -> reg16 u16; reg64 x))
    }

    /// The same number.
    #[inline(always)]
    pub fn to_f32(self) -> f32 {
        compute!("cvt.f32.f16 {}, {};" -> reg32 f32; reg16 self.bits)
    }
}

// Kernel files are for GPUs with no instructions for this format, so it goes by way of f32. That
// has so many more digits that rounding twice does no harm.
impl BFloat16 {
    /// The nearest.
    #[inline(always)]
    pub fn from_f32(x: f32) -> Self {
        let bits = x.to_bits();
        let nearest = bits.wrapping_add(0x7fff + (bits >> 16 & 1)) >> 16;
        Self::from_bits(if x.is_nan() { NAN } else { nearest as u16 })
    }

    /// The nearest to a number that was rounded down and up. Where those differ, the odd one is no
    /// tie, and lies on the same side of each tie as the number.
    #[inline(always)]
    fn between(down: f32, up: f32) -> Self {
        Self::from_f32(if down.to_bits() & 1 == 1 { down } else { up })
    }

    /// The nearest.
    #[inline(always)]
    pub fn from_f64(x: f64) -> Self {
        Self::between(
            compute!("cvt.rm.f32.f64 {}, {};" -> reg32 f32; reg64 x),
            compute!("cvt.rp.f32.f64 {}, {};" -> reg32 f32; reg64 x),
        )
    }

    /// The same number.
    #[inline(always)]
    pub fn to_f32(self) -> f32 {
        f32::from_bits(u32::from(self.bits) << 16)
    }

    /// `self * factor + term`, rounded once.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        let (a, b, c) = (self.to_f32(), factor.to_f32(), term.to_f32());
        Self::between(
            compute!("fma.rm.f32 {}, {}, {}, {};" -> reg32 f32; reg32 a, reg32 b, reg32 c),
            compute!("fma.rp.f32 {}, {}, {}, {};" -> reg32 f32; reg32 a, reg32 b, reg32 c),
        )
    }
}

macro_rules! by_f32 {
    ($template:literal $a:ident $b:ident) => {
        Self::from_f32(compute!($template -> reg32 f32; reg32 $a.to_f32(), reg32 $b.to_f32()))
    };
}

operators! { BFloat16:
    Add add(a, b) => by_f32!("add.rn.f32 {}, {}, {};" a b);
    Sub sub(a, b) => by_f32!("sub.rn.f32 {}, {}, {};" a b);
    Mul mul(a, b) => by_f32!("mul.rn.f32 {}, {}, {};" a b);
}

operators! { BFloat162:
    Add add(a, b) => Self::new(a.x + b.x, a.y + b.y);
    Sub sub(a, b) => Self::new(a.x - b.x, a.y - b.y);
    Mul mul(a, b) => Self::new(a.x * b.x, a.y * b.y);
}

impl BFloat162 {
    /// `self * factor + term`, rounded once.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        Self::new(self.x.mul_add(factor.x, term.x), self.y.mul_add(factor.y, term.y))
    }
}

/// `$step` makes the sum at `$place`, and gives the bits that were there.
macro_rules! atomic_add {
    ($($name:ident($place:ident, $value:ident) => $step:expr;)*) => {$(
        impl Unordered<$name> {
            /// `atomicAdd`, which gives the value before. In a pair, each number is atomic alone.
            #[inline(always)]
            pub fn fetch_add(&self, $value: $name) -> $name {
                let $place = self;
                $name::from_bits($step)
            }
        }
    )*};
}

/// What one `atom` instruction finds in an `Unordered`.
macro_rules! atom {
    ($template:literal $class:ident $bits:ident $place:ident $(, $operand:expr)*) => {{
        let found: $bits;
        // SAFETY: the place has that size and alignment, and every other access to it is atomic.
        unsafe { ptx!($template, out($class) found, in(reg64) $place.address() $(, in($class) $operand)*) };
        found
    }};
}

/// Likewise for a format with no instruction: it swaps in the sum until no other thread is first.
macro_rules! swap_sum {
    ($template:literal $class:ident $bits:ident $name:ident $place:ident $value:ident) => {{
        let mut seen = $place.get().to_bits();
        loop {
            let sum = ($name::from_bits(seen) + $value).to_bits();
            let found = atom!($template $class $bits $place, seen, sum);
            if found == seen {
                break found;
            }
            seen = found;
        }
    }};
}

atomic_add! {
    Half(at, value) => atom!("atom.add.noftz.f16 {}, [{}], {};" reg16 u16 at, value.to_bits());
    Half2(at, value) => atom!("atom.add.noftz.f16x2 {}, [{}], {};" reg32 u32 at, value.to_bits());
    BFloat16(at, value) => swap_sum!("atom.cas.b16 {}, [{}], {}, {};" reg16 u16 BFloat16 at value);
    BFloat162(at, value) => swap_sum!("atom.cas.b32 {}, [{}], {}, {};" reg32 u32 BFloat162 at value);
}
