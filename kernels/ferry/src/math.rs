//! The maths library: libdevice on the GPU, and the C library on the host.

use crate::Scalar;
use core::iter::Sum;
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, Sub, SubAssign};

/// Calls a C maths function by its name, on `f64` or (with the suffix) on `f32`.
macro_rules! call {
    ($library:ident $name:ident $suffix:literal ($($argument:ident: $type:ty),*) -> $result:ty) => {{
        #[cfg(target_arch = "nvptx64")]
        unsafe extern "C" {
            #[link_name = concat!("__nv_", stringify!($name), $suffix)]
            safe fn function($($argument: $type),*) -> $result;
        }
        #[cfg(not(target_arch = "nvptx64"))]
        on_host!($library $name $suffix function($($type),*) -> $result);
        function($($argument),*)
    }};
}

#[cfg(not(target_arch = "nvptx64"))]
macro_rules! on_host {
    (libm $name:ident $suffix:literal $function:ident($($type:ty),*) -> $result:ty) => {
        #[link(name = "m")]
        unsafe extern "C" {
            #[link_name = concat!(stringify!($name), $suffix)]
            safe fn $function($(_: $type),*) -> $result;
        }
    };
    (gpu $name:ident $suffix:literal $function:ident($($type:ty),*) -> $result:ty) => {
        fn $function($(_: $type),*) -> $result {
            crate::__private::needs_gpu()
        }
    };
}

const fn dimensions(count: usize) -> i32 {
    assert!(0 < count && count <= i32::MAX as usize, "a vector has at least one element");
    count as i32
}

macro_rules! real {
    ($($library:ident $method:ident($($argument:ident),*) = $name:ident;)*) => {
        /// `f32` or `f64`, with the functions of CUDA's maths library as methods. Each has the name
        /// that `std` gives it, or else CUDA's, and gives the same bits as the C++ function.
        pub trait Real:
            Scalar + Sum + Neg<Output = Self> + Rem<Output = Self>
            + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
            + AddAssign + SubAssign + MulAssign + DivAssign
        {
            $(
                #[doc = concat!("CUDA's `", stringify!($name), "`.")]
                fn $method(self $(, $argument: Self)*) -> Self;
            )*
            /// What has the alignment of a complex number.
            #[doc(hidden)]
            type Pair: Copy + core::fmt::Debug + Default + 'static;
            /// `self as i32`.
            #[doc(hidden)]
            fn to_whole(self) -> i32;
            /// The nearest value to `value`, for constants in generic code.
            fn of(value: f64) -> Self;
            /// CUDA's `powi`.
            fn powi(self, exponent: i32) -> Self;
            /// CUDA's `ldexp` and `scalbn`.
            fn ldexp(self, exponent: i32) -> Self;
            /// CUDA's `ilogb`.
            fn ilogb(self) -> i32;
            /// CUDA's `jn`.
            fn jn(self, order: i32) -> Self;
            /// CUDA's `yn`.
            fn yn(self, order: i32) -> Self;
            /// CUDA's `frexp`: the fraction and the exponent.
            fn frexp(self) -> (Self, i32);
            /// CUDA's `remquo`: the remainder, and the low bits of the quotient.
            fn remquo(self, divisor: Self) -> (Self, i32);
            /// CUDA's `modf`: the part after the point, and the part before it.
            fn modf(self) -> (Self, Self);
            /// CUDA's `norm`: the length of a vector.
            fn norm<const N: usize>(vector: [Self; N]) -> Self;
            /// CUDA's `rnorm`.
            fn rnorm<const N: usize>(vector: [Self; N]) -> Self;
            /// CUDA's `sincos`.
            fn sin_cos(self) -> (Self, Self);
            /// CUDA's `sincospi`.
            fn sincospi(self) -> (Self, Self);

            /// CUDA's `isnan`.
            #[inline(always)]
            fn is_nan(self) -> bool {
                self.partial_cmp(&self).is_none()
            }

            /// CUDA's `isinf`.
            #[inline(always)]
            fn is_infinite(self) -> bool {
                self.abs() == Self::of(f64::INFINITY)
            }

            /// CUDA's `isfinite`.
            #[inline(always)]
            fn is_finite(self) -> bool {
                self.abs() < Self::of(f64::INFINITY)
            }

            /// CUDA's `signbit`.
            #[inline(always)]
            fn is_sign_negative(self) -> bool {
                self.to_word() >> (8 * size_of::<Self>() - 1) != 0
            }

            /// The logarithm to any base.
            #[inline(always)]
            fn log(self, base: Self) -> Self {
                self.ln() / base.ln()
            }

            /// The part after the point.
            #[inline(always)]
            fn fract(self) -> Self {
                self - self.trunc()
            }

            /// The remainder that is not negative.
            #[inline(always)]
            fn rem_euclid(self, divisor: Self) -> Self {
                let remainder = self % divisor;
                if remainder < Self::default() { remainder + divisor.abs() } else { remainder }
            }
        }

        real!(@for f32 Float2 "f" $($library $method($($argument),*) = $name;)*);
        real!(@for f64 Double2 "" $($library $method($($argument),*) = $name;)*);
    };
    (@for $real:ident $pair:ident $suffix:literal $($library:ident $method:ident($($argument:ident),*) = $name:ident;)*) => {
        impl Real for $real {
            $(
                #[inline(always)]
                fn $method(self $(, $argument: Self)*) -> Self {
                    let x = self;
                    call!($library $name $suffix (x: $real $(, $argument: $real)*) -> $real)
                }
            )*

            type Pair = crate::vector::$pair;

            #[inline(always)]
            fn to_whole(self) -> i32 {
                self as i32
            }

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as $real
            }

            #[inline(always)]
            fn powi(self, exponent: i32) -> Self {
                if cfg!(not(target_arch = "nvptx64")) {
                    return Real::powf(self, exponent as $real);
                }
                let x = self;
                call!(gpu powi $suffix (x: $real, exponent: i32) -> $real)
            }

            #[inline(always)]
            fn ldexp(self, exponent: i32) -> Self {
                let x = self;
                call!(libm ldexp $suffix (x: $real, exponent: i32) -> $real)
            }

            #[inline(always)]
            fn ilogb(self) -> i32 {
                let x = self;
                call!(libm ilogb $suffix (x: $real) -> i32)
            }

            #[inline(always)]
            fn jn(self, order: i32) -> Self {
                let x = self;
                call!(libm jn $suffix (order: i32, x: $real) -> $real)
            }

            #[inline(always)]
            fn yn(self, order: i32) -> Self {
                let x = self;
                call!(libm yn $suffix (order: i32, x: $real) -> $real)
            }

            #[inline(always)]
            fn frexp(self) -> (Self, i32) {
                let mut exponent = 0;
                let (x, out) = (self, &mut exponent);
                (call!(libm frexp $suffix (x: $real, out: &mut i32) -> $real), exponent)
            }

            #[inline(always)]
            fn remquo(self, divisor: Self) -> (Self, i32) {
                let mut quotient = 0;
                let (x, out) = (self, &mut quotient);
                (call!(libm remquo $suffix (x: $real, divisor: $real, out: &mut i32) -> $real), quotient)
            }

            #[inline(always)]
            fn norm<const N: usize>(vector: [Self; N]) -> Self {
                let (count, first) = (const { dimensions(N) }, vector.as_ptr());
                call!(gpu norm $suffix (count: i32, first: *const $real) -> $real)
            }

            #[inline(always)]
            fn rnorm<const N: usize>(vector: [Self; N]) -> Self {
                let (count, first) = (const { dimensions(N) }, vector.as_ptr());
                call!(gpu rnorm $suffix (count: i32, first: *const $real) -> $real)
            }

            #[inline(always)]
            fn modf(self) -> (Self, Self) {
                let mut whole = 0.0;
                let (x, out) = (self, &mut whole);
                (call!(libm modf $suffix (x: $real, out: &mut $real) -> $real), whole)
            }

            #[inline(always)]
            fn sin_cos(self) -> (Self, Self) {
                let mut both = (0.0, 0.0);
                let (x, sin, cos) = (self, &mut both.0, &mut both.1);
                call!(libm sincos $suffix (x: $real, sin: &mut $real, cos: &mut $real) -> ());
                both
            }

            #[inline(always)]
            fn sincospi(self) -> (Self, Self) {
                let mut both = (0.0, 0.0);
                let (x, sin, cos) = (self, &mut both.0, &mut both.1);
                call!(gpu sincospi $suffix (x: $real, sin: &mut $real, cos: &mut $real) -> ());
                both
            }
        }
    };
}

real! {
    libm abs() = fabs;
    libm min(other) = fmin;
    libm max(other) = fmax;
    libm copysign(sign) = copysign;
    libm mul_add(factor, addend) = fma;
    libm fdim(other) = fdim;
    libm remainder(divisor) = remainder;
    libm nextafter(towards) = nextafter;

    libm floor() = floor;
    libm ceil() = ceil;
    libm trunc() = trunc;
    libm round() = round;
    libm round_ties_even() = rint;

    libm sqrt() = sqrt;
    gpu rsqrt() = rsqrt;
    libm cbrt() = cbrt;
    gpu rcbrt() = rcbrt;
    libm hypot(y) = hypot;
    gpu rhypot(y) = rhypot;
    gpu norm3d(y, z) = norm3d;
    gpu rnorm3d(y, z) = rnorm3d;
    gpu norm4d(y, z, w) = norm4d;
    gpu rnorm4d(y, z, w) = rnorm4d;

    libm powf(exponent) = pow;
    libm exp() = exp;
    libm exp2() = exp2;
    libm exp10() = exp10;
    libm exp_m1() = expm1;
    libm ln() = log;
    libm log2() = log2;
    libm log10() = log10;
    libm ln_1p() = log1p;
    libm logb() = logb;

    libm sin() = sin;
    libm cos() = cos;
    libm tan() = tan;
    gpu sinpi() = sinpi;
    gpu cospi() = cospi;
    libm asin() = asin;
    libm acos() = acos;
    libm atan() = atan;
    libm atan2(other) = atan2;
    libm sinh() = sinh;
    libm cosh() = cosh;
    libm tanh() = tanh;
    libm asinh() = asinh;
    libm acosh() = acosh;
    libm atanh() = atanh;

    libm erf() = erf;
    libm erfc() = erfc;
    gpu erfcx() = erfcx;
    gpu erfinv() = erfinv;
    gpu erfcinv() = erfcinv;
    gpu normcdf() = normcdf;
    gpu normcdfinv() = normcdfinv;
    libm tgamma() = tgamma;
    libm lgamma() = lgamma;
    libm j0() = j0;
    libm j1() = j1;
    libm y0() = y0;
    libm y1() = y1;
    gpu cyl_bessel_i0() = cyl_bessel_i0;
    gpu cyl_bessel_i1() = cyl_bessel_i1;
}
