//! The formulas work on a pair of floats with no alignment. rustc passes a `Complex` as one integer,
//! which would stay one wherever two branches meet.

use super::Complex;
use crate::Real;

#[derive(Clone, Copy)]
pub(super) struct Plain<T> {
    pub re: T,
    pub im: T,
}

/// `copysign`, where the sign may be a NaN's. LLVM would move a later negation to that NaN, and a
/// GPU's negation drops its sign.
#[inline(always)]
fn with_sign<T: Real>(size: T, sign: T) -> T {
    #[allow(unused_mut)]
    let mut bits = size.copysign(sign).to_word();
    #[cfg(target_arch = "nvptx64")]
    // SAFETY: the instruction changes nothing.
    unsafe {
        crate::ptx!("mov.b64 {0}, {0};", inout(reg64) bits, options(pure, nomem));
    }
    T::from_word(bits)
}

impl<T: Real> Complex<T> {
    #[inline(always)]
    pub(super) fn plain(self) -> Plain<T> {
        Plain::new(self.re, self.im)
    }
}

impl<T: Real> Plain<T> {
    #[inline(always)]
    pub(super) fn new(re: T, im: T) -> Self {
        Plain { re, im }
    }

    #[inline(always)]
    pub(super) fn aligned(self) -> Complex<T> {
        Complex::new(self.re, self.im)
    }

    /// `self * other`, where each sum has an exact product. It is then the same fused or not.
    #[inline(always)]
    fn exact_product(self, other: Self) -> Self {
        let re = self.re.mul_add(other.re, -(self.im * other.im));
        Self::new(re, self.re.mul_add(other.im, self.im * other.re))
    }

    #[inline(always)]
    fn conj(self) -> Self {
        Self::new(self.re, -self.im)
    }

    #[inline(always)]
    pub(super) fn is_infinite(self) -> bool {
        self.re.is_infinite() || self.im.is_infinite()
    }

    #[inline(always)]
    pub(super) fn is_finite(self) -> bool {
        self.re.is_finite() && self.im.is_finite()
    }

    #[inline(always)]
    pub(super) fn map(self, each: impl Fn(T) -> T) -> Self {
        Self::new(each(self.re), each(self.im))
    }

    /// For an infinite number, a finite one that points the same way.
    #[inline(always)]
    pub(super) fn direction(self) -> Self {
        self.map(|x| with_sign(T::of(if x.is_infinite() { 1.0 } else { 0.0 }), x))
    }

    #[inline(always)]
    pub(super) fn without_nans(self) -> Self {
        self.map(|x| if x.is_nan() { with_sign(T::of(0.0), x) } else { x })
    }

    /// `self * other.conj()`, by the plain formula.
    #[inline(always)]
    pub(super) fn times_conjugate(self, other: Self) -> Self {
        Self::new(self.re * other.re + self.im * other.im, self.im * other.re - self.re * other.im)
    }

    #[inline(always)]
    pub(super) fn product(self, other: Self) -> Self {
        let (z, w) = (self, other);
        let (ac, bd, ad, bc) = (z.re * w.re, z.im * w.im, z.re * w.im, z.im * w.re);
        let plain = Self::new(ac - bd, ad + bc);
        if !(plain.re.is_nan() && plain.im.is_nan()) {
            return plain;
        }
        let overflowed =
            ac.is_infinite() || bd.is_infinite() || ad.is_infinite() || bc.is_infinite();
        if !(z.is_infinite() || w.is_infinite() || overflowed) {
            return plain;
        }
        let finite = |z: Self| if z.is_infinite() { z.direction() } else { z.without_nans() };
        finite(z).exact_product(finite(w)).map(|x| T::of(f64::INFINITY) * x)
    }

    #[inline(always)]
    pub(super) fn quotient(self, divisor: Self) -> Self {
        let (z, mut w, mut scale) = (self, divisor, 0);
        let exponent = w.re.abs().max(w.im.abs()).logb();
        if exponent.is_finite() {
            scale = -exponent.to_whole();
            w = w.map(|x| x.ldexp(scale));
        }
        let square = w.re * w.re + w.im * w.im;
        let plain = z.times_conjugate(w).map(|x| (x / square).ldexp(scale));
        let (zero, infinity) = (T::of(0.0), T::of(f64::INFINITY));
        if !(plain.re.is_nan() && plain.im.is_nan()) {
            plain
        } else if square == zero && !(z.re.is_nan() && z.im.is_nan()) {
            z.map(|x| infinity.copysign(w.re) * x)
        } else if z.is_infinite() && w.is_finite() {
            z.direction().exact_product(w.conj()).map(|x| infinity * x)
        } else if exponent == infinity && z.is_finite() {
            z.exact_product(w.direction().conj()).map(|x| zero * x)
        } else {
            plain
        }
    }
}
