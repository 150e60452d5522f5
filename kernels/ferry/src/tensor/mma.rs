//! PTX's `mma.sync` and `ldmatrix`. Unlike those of [`wmma`](super::wmma), each element has a known
//! lane and register, which PTX's manual gives under "Matrix Fragments".
//!
//! ```
//! # use ferry::prelude::*;
//! /// A product of 16 by 16 and 16 by 8. `b` is stored by columns.
//! #[kernel(block = 32)]
//! pub fn product(#[len(32)] c: &mut [[f32; 4]], #[len(16, 16)] a: &[Half], #[len(16, 8)] b: &[Half]) {
//!     let (mut left, mut right) = (Tile::<Half, 16, 16>::new(), Tile::<Half, 16, 8>::new());
//!     left.fill(|[x, y]| a[[x, y]]);
//!     right.fill(|[x, y]| b[[x, y]]);
//!     let (left, right) = block::sync((left, right));
//!     let lane = warp::lane();
//!     let a = mma::Pairs::<Half, 4>::load_at(left.field(), [lane / 16 * 8, lane % 16]);
//!     let b = mma::Pairs::<Half, 2>::load_at(right.field(), [lane & 8, lane % 8]);
//!     c[thread::index_1d()] = mma::m16n8k16(a, b, [0.0; 4]);
//! }
//! ```
//!
//! All of a warp's lanes must load and multiply together, and `ferry build` refuses a kernel in which
//! it cannot prove that they do.
//!
//! | Factors | Sums | Shapes |
//! |---|---|---|
//! | `Pairs<Half, _>` | `[f32; 4]` or `Pairs<Half, 2>` | [`m16n8k8`], [`m16n8k16`] |
//! | `Pairs<BFloat16, _>` | `[f32; 4]` | [`m16n8k8`], [`m16n8k16`] |
//! | `[f32; _]`, taken as tf32 | `[f32; 4]` | [`m16n8k4`], [`m16n8k8`] |
//! | `[f64; _]` | `[f64; 2]` | [`m8n8k4`] |
//! | `[f64; _]`, on `sm_90` | `[f64; 4]` | [`m16n8k4`], [`m16n8k8`], [`m16n8k16`] |

use super::{require_whole_warp, window, Listed, Place};
use crate::half::{BFloat16, BFloat162, Half, Half2};
use crate::{device, ptx, DeviceCopy, Element, Field};
use core::marker::PhantomData;
use core::mem::transmute_copy;

pub use super::wmma::to_tf32;

/// The bytes of one row of a matrix that `ldmatrix` loads.
const ROW: usize = 16;

/// [`Half`] or [`BFloat16`].
pub trait Narrow: DeviceCopy + Listed {
    /// [`Half2`] or [`BFloat162`].
    type Pair: Copy;
}

impl Narrow for Half {
    type Pair = Half2;
}

impl Narrow for BFloat16 {
    type Pair = BFloat162;
}

/// One lane's part of a matrix of 16-bit floats: `R` registers, with two in each.
#[repr(transparent)]
#[derive(Clone, Copy, Debug)]
pub struct Pairs<T, const R: usize>([u32; R], PhantomData<T>);

impl<T: Narrow, const R: usize> Default for Pairs<T, R> {
    #[inline(always)]
    fn default() -> Self {
        Self::from_bits([0; R])
    }
}

impl<T: Narrow, const R: usize> Pairs<T, R> {
    /// The registers with those bits.
    #[inline(always)]
    pub const fn from_bits(bits: [u32; R]) -> Self {
        Pairs(bits, PhantomData)
    }

    /// Their bits.
    #[inline(always)]
    pub const fn to_bits(self) -> [u32; R] {
        self.0
    }

    /// The registers with those numbers.
    #[inline(always)]
    pub fn new(pairs: [T::Pair; R]) -> Self {
        // SAFETY: a pair is one word.
        Self::from_bits(unsafe { transmute_copy(&pairs) })
    }

    /// Their numbers.
    #[inline(always)]
    pub fn get(self) -> [T::Pair; R] {
        // SAFETY: any word is a pair.
        unsafe { transmute_copy(&self.0) }
    }

    /// [`load`], from a slice of these numbers.
    #[inline(always)]
    pub fn load(row: &[impl Element<Plain = T>]) -> Self {
        Self::from_bits(load(row))
    }

    /// [`load_transposed`], likewise.
    #[inline(always)]
    pub fn load_transposed(row: &[impl Element<Plain = T>]) -> Self {
        Self::from_bits(load_transposed(row))
    }

    /// [`load`], with this lane's row at `place` in the field of a [tile](crate::Tile::field).
    #[inline(always)]
    pub fn load_at(from: Field<'_, T, 2>, place: [i32; 2]) -> Self {
        Self::load(row_at(from, place))
    }

    /// [`load_transposed`], likewise.
    #[inline(always)]
    pub fn load_transposed_at(from: Field<'_, T, 2>, place: [i32; 2]) -> Self {
        Self::load_transposed(row_at(from, place))
    }
}

impl<T: Narrow> Pairs<T, 4> {
    /// The first two registers and the last two, for one load that serves two products.
    #[inline(always)]
    pub fn split(self) -> [Pairs<T, 2>; 2] {
        let [a, b, c, d] = self.0;
        [Pairs::from_bits([a, b]), Pairs::from_bits([c, d])]
    }
}

#[inline(always)]
fn row_at<T: Narrow>(from: Field<'_, T, 2>, place: [i32; 2]) -> &[T] {
    let length = ROW / size_of::<T>();
    // SAFETY: the window is inside the field, and contiguous.
    unsafe { core::slice::from_raw_parts(window(from, place, [length as i32, 1]).0, length) }
}

/// The address of a row that `ldmatrix` may load.
#[inline(always)]
fn checked<E: Element, const R: usize>(row: &[E]) -> u32 {
    const {
        assert!(matches!(R, 1 | 2 | 4), "ldmatrix loads 1, 2 or 4 matrices");
        assert!(<E::Plain as DeviceCopy>::TYPE.is_dense(), "a matrix's elements have padding");
    }
    require_whole_warp();
    let last = (ROW - 1) / size_of::<E>();
    if last >= row.len() {
        device::out_of_bounds(last as i64, row.len() as i64);
    }
    let is_aligned = device::misalignment(row.as_ptr().cast()).is_multiple_of(ROW as u32);
    assert!(is_aligned, "a row of a matrix is not aligned to 16 bytes");
    match Place::of(row.as_ptr()) {
        Place::Shared(address) => address,
        Place::Global(_) => panic!("ldmatrix loads only from shared memory"),
    }
}

macro_rules! loads {
    ($($(#[$doc:meta])* $name:ident $modifier:literal;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name<const R: usize>(row: &[impl Element]) -> [u32; R] {
            let (address, mut x) = (checked::<_, R>(row), [0u32; 4]);
            // SAFETY: the whole warp is here, and each lane has a row. `R` is at most 4.
            unsafe {
                match R {
                    1 => loads!(@ ".x1" $modifier x address [0]),
                    2 => loads!(@ ".x2" $modifier x address [0 1]),
                    _ => loads!(@ ".x4" $modifier x address [0 1 2 3]),
                }
                transmute_copy(&x)
            }
        }
    )*};
    (@ $count:literal $modifier:literal $x:ident $address:ident [$($i:literal)*]) => {
        ptx!(concat!("ldmatrix.sync.aligned.m8n8", $count, $modifier, ".shared.b16 ", list!($($i)*), ", [{}];"),
             $(out(reg32) $x[$i],)* in(reg32) $address, options(readonly))
    };
}

loads! {
    /// `ldmatrix`: loads `R` matrices of 8 rows, where `R` is 1, 2 or 4. Lanes 0 to 7 give the rows of
    /// the first, and so on. A row is the first 16 bytes of `row`. Panics unless every lane has one,
    /// which is in shared memory and aligned to 16 bytes.
    load "";
    /// `ldmatrix.trans`: as [`load`], but transposes each matrix of 8 by 8 numbers of 16 bits.
    load_transposed ".trans";
}

/// One lane's part of the left factor, in a product of that shape that is summed in `C`.
#[diagnostic::on_unimplemented(
    message = "m{M}n8k{K} cannot multiply `{Self}` and sum in `{C}`",
    note = "the documentation of ferry::mma has a table of the shapes and their types"
)]
pub trait Multiplies<const M: usize, const K: usize, C>: Listed {
    /// Its part of the right factor.
    type B;

    /// # Safety
    ///
    /// The whole warp must call it together.
    #[doc(hidden)]
    unsafe fn multiply(self, b: Self::B, c: C) -> C;
}

impl<T, const R: usize> Listed for Pairs<T, R> {}
impl<T, const R: usize> Listed for [T; R] {}

macro_rules! products {
    ($($m:literal $k:literal $types:literal $class:ident: $left:ty [$($a:literal)*],
       $right:ty [$($b:literal)*], $sum:ty [$($c:literal)*];)*) => {$(
        impl Multiplies<$m, $k, $sum> for $left {
            type B = $right;

            #[inline(always)]
            unsafe fn multiply(self, b: $right, c: $sum) -> $sum {
                let (mut a, mut b, mut c, mut d) = (self, b, c, c);
                let (a, b, c, to) = (a.registers(), b.registers(), c.registers(), d.registers());
                // SAFETY: passed on.
                unsafe {
                    ptx!(concat!("mma.sync.aligned.m", $m, "n8k", $k, ".row.col", $types, " ",
                                 list!($($c)*), ", ", list!($($a)*), ", ", list!($($b)*), ", ",
                                 list!($($c)*), ";"),
                         $(out($class) to[$c],)* $(in($class) a[$a],)* $(in($class) b[$b],)*
                         $(in($class) c[$c],)* options(nomem));
                }
                d
            }
        }
    )*};
}

trait Registers<W, const R: usize> {
    fn registers(&mut self) -> &mut [W; R];
}

impl<W, const R: usize> Registers<W, R> for [W; R] {
    #[inline(always)]
    fn registers(&mut self) -> &mut [W; R] {
        self
    }
}

impl<T, const R: usize> Registers<u32, R> for Pairs<T, R> {
    #[inline(always)]
    fn registers(&mut self) -> &mut [u32; R] {
        &mut self.0
    }
}

products! {
    16 8 ".f16.f16.f16.f16" reg32: Pairs<Half, 2> [0 1], Pairs<Half, 1> [0], Pairs<Half, 2> [0 1];
    16 16 ".f16.f16.f16.f16" reg32: Pairs<Half, 4> [0 1 2 3], Pairs<Half, 2> [0 1], Pairs<Half, 2> [0 1];
    16 8 ".f32.f16.f16.f32" reg32: Pairs<Half, 2> [0 1], Pairs<Half, 1> [0], [f32; 4] [0 1 2 3];
    16 16 ".f32.f16.f16.f32" reg32: Pairs<Half, 4> [0 1 2 3], Pairs<Half, 2> [0 1], [f32; 4] [0 1 2 3];
    16 8 ".f32.bf16.bf16.f32" reg32: Pairs<BFloat16, 2> [0 1], Pairs<BFloat16, 1> [0], [f32; 4] [0 1 2 3];
    16 16 ".f32.bf16.bf16.f32" reg32: Pairs<BFloat16, 4> [0 1 2 3], Pairs<BFloat16, 2> [0 1], [f32; 4] [0 1 2 3];
    16 4 ".f32.tf32.tf32.f32" reg32: [f32; 2] [0 1], [f32; 1] [0], [f32; 4] [0 1 2 3];
    16 8 ".f32.tf32.tf32.f32" reg32: [f32; 4] [0 1 2 3], [f32; 2] [0 1], [f32; 4] [0 1 2 3];
    8 4 ".f64.f64.f64.f64" reg64: [f64; 1] [0], [f64; 1] [0], [f64; 2] [0 1];
    16 4 ".f64.f64.f64.f64" reg64: [f64; 2] [0 1], [f64; 1] [0], [f64; 4] [0 1 2 3];
    16 8 ".f64.f64.f64.f64" reg64: [f64; 4] [0 1 2 3], [f64; 2] [0 1], [f64; 4] [0 1 2 3];
    16 16 ".f64.f64.f64.f64" reg64: [f64; 8] [0 1 2 3 4 5 6 7], [f64; 4] [0 1 2 3], [f64; 4] [0 1 2 3];
}

macro_rules! shapes {
    ($($name:ident $m:literal $k:literal)*) => {$(
        #[doc = concat!("`mma.sync.aligned.", stringify!($name), ".row.col`: `a * b + c`.")]
        #[inline(always)]
        pub fn $name<A: Multiplies<$m, $k, C>, C>(a: A, b: A::B, c: C) -> C {
            require_whole_warp();
            // SAFETY: the whole warp is here.
            unsafe { a.multiply(b, c) }
        }
    )*};
}
shapes!(m8n8k4 8 4 m16n8k4 16 4 m16n8k8 16 8 m16n8k16 16 16);
