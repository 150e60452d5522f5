//! The numbers that memory is compared as.

use ferry::half::{BFloat16, Half};

/// The bits of a number, and what they mean if it is a float.
pub trait Number: Copy {
    /// The sign bit of a float; 0 for any other number.
    const SIGN: u64;
    /// The bit that makes a NaN quiet.
    const QUIET: u64 = 1;
    fn bits(self) -> u64;
    fn with_bits(bits: u64) -> Self;
    fn value(self) -> f64;
    /// Another number, near to this one. An integer changes only in one of these bytes.
    fn perturbed(self, bytes: u64) -> Self;
    /// For a float, another of its sign that is far from it, and of a size that formulas can take.
    fn poisoned(self, _chance: u32) -> Self {
        self
    }
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Number for $type {
            const SIGN: u64 = 0;
            fn bits(self) -> u64 { self.into() }
            fn with_bits(bits: u64) -> Self { bits as $type }
            fn value(self) -> f64 { 0.0 }
            fn perturbed(self, bytes: u64) -> Self { self ^ (bytes & bytes.wrapping_neg()) as $type }
        }
    )*};
}
integers!(u8, u16, u32, u64);

macro_rules! floats {
    ($($type:ty: $bits:ty),*) => {$(
        impl Number for $type {
            const SIGN: u64 = (-0.0 as $type).to_bits() as u64;
            const QUIET: u64 = 1 << (<$type>::MANTISSA_DIGITS - 2);
            fn bits(self) -> u64 { self.to_bits().into() }
            fn with_bits(bits: u64) -> Self { Self::from_bits(bits as $bits) }
            fn value(self) -> f64 { self.into() }
            fn perturbed(self, _: u64) -> Self {
                if self == 0.0 { 1.0 / 1024.0 } else { self * (1.0 + 1.0 / 1024.0) }
            }
            fn poisoned(self, chance: u32) -> Self {
                let least = if (0.125..0.625).contains(&self.abs()) { 0.75 } else { 0.25 };
                (least + chance as $type / (1u64 << 34) as $type).copysign(self)
            }
        }
    )*};
}
floats!(f32: u32, f64: u64);

/// A bf16 goes by its bits, so that these kernels need no newer GPU.
macro_rules! halves {
    ($($type:ident $quiet:literal: $widen:expr, $narrow:expr;)*) => {$(
        impl Number for $type {
            const SIGN: u64 = 0x8000;
            const QUIET: u64 = $quiet;
            fn bits(self) -> u64 { self.to_bits().into() }
            fn with_bits(bits: u64) -> Self { Self::from_bits(bits as u16) }
            fn value(self) -> f64 { $widen(self).into() }
            fn perturbed(self, _: u64) -> Self {
                let x = $widen(self);
                let near = $narrow(if x == 0.0 { 1.0 / 64.0 } else { x * (1.0 + 1.0 / 64.0) });
                if near.bits() == self.bits() { Self::with_bits(self.bits() ^ 1) } else { near }
            }
            fn poisoned(self, chance: u32) -> Self { $narrow($widen(self).poisoned(chance)) }
        }
    )*};
}
halves! {
    Half 0x200: Half::to_f32, Half::from_f32;
    BFloat16 0x40: bfloat_to_f32, bfloat_towards_zero;
}

fn bfloat_to_f32(x: BFloat16) -> f32 {
    f32::from_bits(u32::from(x.to_bits()) << 16)
}

fn bfloat_towards_zero(x: f32) -> BFloat16 {
    BFloat16::from_bits((x.to_bits() >> 16) as u16)
}
