//! Complex numbers, with the bits of `cuda::std::complex`, and those of `cuComplex.h`.
//!
//! ```
//! use ferry::complex::Complex;
//!
//! let i = Complex::new(0.0_f64, 1.0);
//! assert_eq!(i * i + 3.0, Complex::from(2.0));
//! assert_eq!((i * 3.0 + 4.0).abs(), 5.0);
//! ```

mod cu;
mod functions;
mod plain;

pub use cu::CuComplex;

use crate::types::{Member, Type};
use crate::{DeviceCopy, Real};
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

/// `cuda::std::complex<T>`. It has the layout of `cuComplex` and `thrust::complex` too.
///
/// `*` and `/` keep infinities, as Annex G of the C standard asks. [`CuComplex`] has the plainer
/// formulas of the other two libraries.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Complex<T: Real> {
    /// The real part.
    pub re: T,
    /// The imaginary part.
    pub im: T,
    alignment: [T::Pair; 0],
}

/// `cuda::std::complex<float>`.
pub type Complex32 = Complex<f32>;
/// `cuda::std::complex<double>`.
pub type Complex64 = Complex<f64>;

// SAFETY: it is two floats, with no padding.
unsafe impl<T: Real> DeviceCopy for Complex<T> {
    const TYPE: Type = Type::Struct(
        "Complex",
        size_of::<Self>(),
        align_of::<Self>(),
        &[Member("re", 0, T::TYPE), Member("im", size_of::<T>(), T::TYPE)],
    );

    #[inline(always)]
    unsafe fn load_unordered(from: *const Self, align: usize) -> Self {
        // SAFETY: passed on.
        let [re, im] = unsafe { <[T; 2]>::load_unordered(from.cast(), align) };
        Self::new(re, im)
    }

    #[inline(always)]
    unsafe fn store_unordered(to: *mut Self, value: Self, align: usize) {
        // SAFETY: passed on.
        unsafe { <[T; 2]>::store_unordered(to.cast(), [value.re, value.im], align) }
    }
}

impl<T: Real> Complex<T> {
    /// `re + i * im`.
    #[inline(always)]
    pub const fn new(re: T, im: T) -> Self {
        Complex { re, im, alignment: [] }
    }

    /// `conj`.
    #[inline(always)]
    pub fn conj(self) -> Self {
        Self::new(self.re, -self.im)
    }

    /// The nearest in another precision.
    #[inline(always)]
    pub fn cast<U: Real + crate::Number>(self) -> Complex<U>
    where
        T: crate::Number,
    {
        Complex::new(self.re.cast(), self.im.cast())
    }
}

impl<T: Real> From<T> for Complex<T> {
    #[inline(always)]
    fn from(re: T) -> Self {
        Self::new(re, T::default())
    }
}

impl<T: Real> PartialEq for Complex<T> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.re == other.re && self.im == other.im
    }
}

impl<T: Real> Neg for Complex<T> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::new(-self.re, -self.im)
    }
}

/// Each row has the operation on two complex numbers, and then with a real one on the right and on
/// the left.
macro_rules! operators {
    (($z:ident, $w:ident, $x:ident): $($trait:ident $method:ident $assign:ident $update:ident
       => $complex:expr, $right:expr, $left:expr;)*) => {$(
        operators!(@ $trait $method $assign $update $z $w Complex<T> => $complex);
        operators!(@ $trait $method $assign $update $z $x T => $right);
        operators!(@left $trait $method $z $x $left => f32 f64);
    )*};
    (@ $trait:ident $method:ident $assign:ident $update:ident $z:ident $other:ident $type:ty
       => $value:expr) => {
        impl<T: Real> $trait<$type> for Complex<T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $other: $type) -> Self {
                let $z = self;
                $value
            }
        }

        impl<T: Real> $assign<$type> for Complex<T> {
            #[inline(always)]
            fn $update(&mut self, other: $type) {
                *self = self.$method(other);
            }
        }
    };
    (@left $trait:ident $method:ident $z:ident $x:ident $value:expr => $($real:ident)*) => {$(
        impl $trait<Complex<$real>> for $real {
            type Output = Complex<$real>;

            #[inline(always)]
            fn $method(self, $z: Complex<$real>) -> Complex<$real> {
                let $x = self;
                $value
            }
        }
    )*};
}

operators! { (z, w, x):
    Add add AddAssign add_assign => z.cu_add(w), Self::new(z.re + x, z.im), z + x;
    Sub sub SubAssign sub_assign => z.cu_sub(w), Self::new(z.re - x, z.im), -z + x;
    Mul mul MulAssign mul_assign => z.plain().product(w.plain()).aligned(), Self::new(z.re * x, z.im * x), z * x;
    Div div DivAssign div_assign => z.plain().quotient(w.plain()).aligned(), Self::new(z.re / x, z.im / x), Complex::from(x) / z;
}
