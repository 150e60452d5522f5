//! The formulas of `cuComplex.h`.

use super::Complex;
use crate::vector::{Double2, Float2};
use crate::Real;

/// The functions of `cuComplex.h`, for [`Complex`] and for `cuComplex` itself, which is [`Float2`] or
/// [`Double2`]. `thrust::complex` multiplies and divides in the same way.
pub trait CuComplex: Copy + From<Complex<Self::Part>> + Into<Complex<Self::Part>> {
    /// `f32` or `f64`.
    type Part: Real;

    /// `cuCadd`.
    #[inline(always)]
    fn cu_add(self, other: Self) -> Self {
        let (z, w): (Complex<_>, Complex<_>) = (self.into(), other.into());
        Complex::new(z.re + w.re, z.im + w.im).into()
    }

    /// `cuCsub`.
    #[inline(always)]
    fn cu_sub(self, other: Self) -> Self {
        let (z, w): (Complex<_>, Complex<_>) = (self.into(), other.into());
        Complex::new(z.re - w.re, z.im - w.im).into()
    }

    /// `cuCmul`: four products and two sums.
    #[inline(always)]
    fn cu_mul(self, other: Self) -> Self {
        let (z, w): (Complex<_>, Complex<_>) = (self.into(), other.into());
        Complex::new(z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re).into()
    }

    /// `cuCfma`.
    #[inline(always)]
    fn cu_mul_add(self, factor: Self, term: Self) -> Self {
        let (z, w, sum): (Complex<_>, Complex<_>, Complex<_>) =
            (self.into(), factor.into(), term.into());
        let (re, im) = (z.re * w.re + sum.re, z.re * w.im + sum.im);
        Complex::new(-(z.im * w.im) + re, z.im * w.re + im).into()
    }

    /// `cuCdiv`, which first scales both numbers.
    #[inline(always)]
    fn cu_div(self, divisor: Self) -> Self {
        let (z, w): (Complex<_>, Complex<_>) = (self.into(), divisor.into());
        let one = Self::Part::of(1.0);
        let scale = one / (w.re.abs() + w.im.abs());
        let (z, w) = (z * scale, w * scale);
        let inverse = one / (w.re * w.re + w.im * w.im);
        (z.plain().times_conjugate(w.plain()).aligned() * inverse).into()
    }

    /// `cuConj`.
    #[inline(always)]
    fn cu_conj(self) -> Self {
        self.into().conj().into()
    }

    /// `cuCabs`.
    #[inline(always)]
    fn cu_abs(self) -> Self::Part {
        let z = self.into().plain().map(Real::abs);
        let (larger, smaller) = if z.re > z.im { (z.re, z.im) } else { (z.im, z.re) };
        let ratio = smaller / larger;
        let size = larger * (Self::Part::of(1.0) + ratio * ratio).sqrt();
        if larger == Self::Part::of(0.0) || z.is_infinite() {
            larger + smaller
        } else {
            size
        }
    }
}

impl<T: Real> CuComplex for Complex<T> {
    type Part = T;
}

macro_rules! vectors {
    ($($vector:ident $part:ident)*) => {$(
        impl From<$vector> for Complex<$part> {
            #[inline(always)]
            fn from(z: $vector) -> Self {
                Self::new(z.x, z.y)
            }
        }

        impl From<Complex<$part>> for $vector {
            #[inline(always)]
            fn from(z: Complex<$part>) -> Self {
                Self { x: z.re, y: z.im }
            }
        }

        impl CuComplex for $vector {
            type Part = $part;
        }
    )*};
}
vectors!(Float2 f32 Double2 f64);
