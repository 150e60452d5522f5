//! The functions of `<cuda/std/complex>`. Each has the special cases of Annex G of the C standard,
//! and then the formula that gives that library's bits.

use super::plain::Plain;
use super::Complex;
use crate::Real;
use core::f64::consts::PI;

#[inline(always)]
fn nan<T: Real>() -> T {
    T::of(f64::NAN)
}

#[inline(always)]
fn is_zero<T: Real>(x: T) -> bool {
    x == T::of(0.0)
}

/// `size`, with the sign of `x`.
#[inline(always)]
fn signed<T: Real>(size: f64, x: T) -> T {
    T::of(size).copysign(x)
}

/// That many halves of a turn.
#[inline(always)]
fn angle<T: Real>(halves: f64) -> T {
    T::of(PI) * T::of(halves)
}

impl<T: Real> Plain<T> {
    #[inline(always)]
    fn abs(self) -> T {
        self.re.hypot(self.im)
    }

    #[inline(always)]
    fn arg(self) -> T {
        self.im.atan2(self.re)
    }

    #[inline(always)]
    fn norm_sqr(self) -> T {
        if self.is_infinite() {
            return T::of(f64::INFINITY);
        }
        self.re * self.re + self.im * self.im
    }

    #[inline(always)]
    fn proj(self) -> Self {
        if self.is_infinite() {
            return Self::new(T::of(f64::INFINITY), signed(0.0, self.im));
        }
        self
    }

    #[inline(always)]
    fn from_polar(radius: T, angle: T) -> Self {
        if radius.is_nan() || radius.is_sign_negative() {
            return Self::new(nan(), nan());
        }
        if !angle.is_finite() {
            let im = if angle.is_nan() { angle } else { nan() };
            return Self::new(if radius.is_infinite() { radius } else { im }, im);
        }
        Self::new(radius * angle.cos(), radius * angle.sin()).map(|x| {
            if x.is_nan() {
                T::of(0.0)
            } else {
                x
            }
        })
    }

    #[inline(always)]
    fn ln(self) -> Self {
        Self::new(self.abs().ln(), self.arg())
    }

    #[inline(always)]
    fn log10(self) -> Self {
        self.ln().map(|x| x / T::of(10.0).ln())
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        let Self { re, im } = self;
        if im.is_infinite() {
            Self::new(T::of(f64::INFINITY), im)
        } else if re.is_infinite() && re > T::of(0.0) {
            Self::new(re, if im.is_nan() { im } else { signed(0.0, im) })
        } else if re.is_infinite() {
            Self::new(if im.is_nan() { im } else { T::of(0.0) }, re.copysign(im))
        } else {
            Self::from_polar(self.abs().sqrt(), self.arg() / T::of(2.0))
        }
    }

    #[inline(always)]
    fn exp(self) -> Self {
        let Self { re, mut im } = self;
        if is_zero(im) {
            return Self::new(re.exp(), signed(0.0, im));
        }
        if re.is_infinite() && !im.is_finite() {
            if re > T::of(0.0) {
                return Self::new(re, if im.is_nan() { im } else { nan() });
            }
            im = T::of(1.0);
        }
        let size = re.exp();
        Self::new(size * im.cos(), size * im.sin())
    }

    #[inline(always)]
    fn powc(self, exponent: Self) -> Self {
        exponent.product(self.ln()).exp()
    }

    #[inline(always)]
    fn sinh(self) -> Self {
        let Self { re, im } = self;
        if (re.is_infinite() || is_zero(re)) && !im.is_finite() {
            Self::new(re, nan())
        } else if is_zero(im) && !re.is_finite() {
            self
        } else {
            Self::new(re.sinh() * im.cos(), re.cosh() * im.sin())
        }
    }

    #[inline(always)]
    fn cosh(self) -> Self {
        let Self { re, im } = self;
        if re.is_infinite() && !im.is_finite() {
            Self::new(re.abs(), nan())
        } else if is_zero(re) && !im.is_finite() {
            Self::new(nan(), re)
        } else if is_zero(re) && is_zero(im) {
            Self::new(T::of(1.0), im)
        } else if is_zero(im) && !re.is_finite() {
            Self::new(re.abs(), im)
        } else {
            Self::new(re.cosh() * im.cos(), re.sinh() * im.sin())
        }
    }

    #[inline(always)]
    fn tanh(self) -> Self {
        let (zero, twice) = (T::of(0.0), self.map(|x| T::of(2.0) * x));
        if self.re.is_infinite() {
            let im = if self.im.is_finite() { signed(0.0, twice.im.sin()) } else { zero };
            return Self::new(signed(1.0, self.re), im);
        }
        if self.re.is_nan() && is_zero(self.im) {
            return self;
        }
        let divisor = twice.re.cosh() + twice.im.cos();
        let dividend = twice.re.sinh();
        if dividend.is_infinite() && divisor.is_infinite() {
            return Self::new(signed(1.0, dividend), if twice.im > zero { zero } else { -zero });
        }
        Self::new(dividend / divisor, twice.im.sin() / divisor)
    }

    /// `ln(z + sqrt(z * z + term))`.
    #[inline(always)]
    fn area(self, term: f64) -> Self {
        let Self { re, im } = self;
        let root = Self::new((re - im) * (re + im) + T::of(term), T::of(2.0) * re * im).sqrt();
        Self::new(re + root.re, im + root.im).ln()
    }

    #[inline(always)]
    fn with_signs_of(self, other: Self) -> Self {
        Self::new(self.re.copysign(other.re), self.im.copysign(other.im))
    }

    #[inline(always)]
    fn asinh(self) -> Self {
        let Self { re, im } = self;
        if re.is_infinite() && im.is_nan() || re.is_nan() && is_zero(im) {
            self
        } else if re.is_infinite() {
            Self::new(re, angle::<T>(if im.is_infinite() { 0.25 } else { 0.0 }).copysign(im))
        } else if re.is_nan() {
            Self::new(if im.is_infinite() { im } else { re }, re)
        } else if im.is_infinite() {
            Self::new(im, angle(0.5)).with_signs_of(self)
        } else {
            self.area(1.0).with_signs_of(self)
        }
    }

    /// The size of the angle of an infinite number, neither of whose parts is NaN.
    #[inline(always)]
    fn angle_at_infinity(self) -> T {
        match (self.re.is_infinite(), self.re < T::of(0.0), self.im.is_infinite()) {
            (false, ..) => angle(0.5),
            (true, true, true) => angle(0.75),
            (true, false, true) => angle(0.25),
            (true, true, false) => angle(1.0),
            (true, false, false) => angle(0.0),
        }
    }

    #[inline(always)]
    fn acosh(self) -> Self {
        let (Self { re, im }, infinity) = (self, T::of(f64::INFINITY));
        if re.is_nan() {
            Self::new(if im.is_infinite() { infinity } else { re }, re)
        } else if self.is_infinite() {
            Self::new(
                infinity,
                if im.is_nan() { im } else { self.angle_at_infinity().copysign(im) },
            )
        } else {
            self.area(-1.0).with_signs_of(Self::new(infinity, im))
        }
    }

    #[inline(always)]
    fn acos(self) -> Self {
        let Self { re, im } = self;
        if re.is_nan() {
            Self::new(re, if im.is_infinite() { -im } else { re })
        } else if re.is_infinite() && im.is_nan() {
            Self::new(im, re)
        } else if self.is_infinite() {
            Self::new(self.angle_at_infinity(), -signed(f64::INFINITY, im))
        } else if is_zero(re) && (is_zero(im) || im.is_nan()) {
            Self::new(angle(0.5), -im)
        } else {
            let size = self.area(-1.0).map(Real::abs);
            Self::new(size.im, if im.is_sign_negative() { size.re } else { -size.re })
        }
    }

    #[inline(always)]
    fn atanh(self) -> Self {
        let (Self { re, im }, one) = (self, T::of(1.0));
        if im.is_nan() {
            Self::new(if re.is_infinite() || is_zero(re) { signed(0.0, re) } else { im }, im)
        } else if self.is_infinite() {
            Self::new(T::of(0.0), angle(0.5)).with_signs_of(self)
        } else if re.is_nan() {
            Self::new(re, re)
        } else if re.abs() == one && is_zero(im) {
            Self::new(T::of(f64::INFINITY), im).with_signs_of(self)
        } else {
            let ratio = Self::new(re + one, im).quotient(Self::new(-re + one, -im));
            ratio.ln().map(|x| x / T::of(2.0)).with_signs_of(self)
        }
    }

    #[inline(always)]
    fn times_i(self) -> Self {
        Self::new(-self.im, self.re)
    }

    #[inline(always)]
    fn over_i(self) -> Self {
        Self::new(self.im, -self.re)
    }

    #[inline(always)]
    fn sin(self) -> Self {
        self.times_i().sinh().over_i()
    }

    #[inline(always)]
    fn cos(self) -> Self {
        self.times_i().cosh()
    }

    #[inline(always)]
    fn tan(self) -> Self {
        self.times_i().tanh().over_i()
    }

    #[inline(always)]
    fn asin(self) -> Self {
        self.times_i().asinh().over_i()
    }

    #[inline(always)]
    fn atan(self) -> Self {
        self.times_i().atanh().over_i()
    }
}

macro_rules! functions {
    ($($method:ident $cuda:literal)*) => {$(
        #[doc = concat!("`", $cuda, "`.")]
        #[inline(always)]
        pub fn $method(self) -> Self {
            self.plain().$method().aligned()
        }
    )*};
}

impl<T: Real> Complex<T> {
    /// `abs`.
    #[inline(always)]
    pub fn abs(self) -> T {
        self.plain().abs()
    }

    /// `arg`.
    #[inline(always)]
    pub fn arg(self) -> T {
        self.plain().arg()
    }

    /// `norm`: the square of `abs`.
    #[inline(always)]
    pub fn norm_sqr(self) -> T {
        self.plain().norm_sqr()
    }

    /// `polar`.
    #[inline(always)]
    pub fn from_polar(radius: T, angle: T) -> Self {
        Plain::from_polar(radius, angle).aligned()
    }

    /// `pow`.
    #[inline(always)]
    pub fn powc(self, exponent: Self) -> Self {
        self.plain().powc(exponent.plain()).aligned()
    }

    functions! {
        proj "proj" sqrt "sqrt" exp "exp" ln "log" log10 "log10"
        sin "sin" cos "cos" tan "tan" asin "asin" acos "acos" atan "atan"
        sinh "sinh" cosh "cosh" tanh "tanh" asinh "asinh" acosh "acosh" atanh "atanh"
    }
}
