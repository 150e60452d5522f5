//! The numbers that memory is compared as.

/// The bits of a number, and what they mean if it is a float.
pub trait Number: Copy {
    /// The sign bit of a float; 0 for any other number.
    const SIGN: u64;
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
