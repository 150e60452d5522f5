//! `nvcuda::wmma`: small matrices that the lanes of a warp hold between them, and multiply on the
//! tensor cores.
//!
//! ```
//! # use ferry::prelude::*;
//! use wmma::{Accumulator, ColMajor, RowMajor, A, B};
//!
//! /// Each warp takes one tile of 16 by 16.
//! #[kernel(block = 32, len = rest)]
//! pub fn product(c: &[Unordered<f32>], a: &[Half], b: &[Half], n: usize) {
//!     let [column, row, _] = block::index().map(|tile| 16 * tile as usize);
//!     let mut sum = Accumulator::<16, 16, 16, f32>::filled(0.0);
//!     for k in (0..n).step_by(16) {
//!         let left = A::<16, 16, 16, Half, RowMajor>::load(&a[row * n + k..], n);
//!         let right = B::<16, 16, 16, Half, ColMajor>::load(&b[column * n + k..], n);
//!         sum = left.mul_add(right, sum);
//!     }
//!     sum.store(&c[row * n + column..], n, RowMajor);
//! }
//! ```
//!
//! All of a warp's lanes must load, multiply and store together, and `ferry build` refuses a kernel
//! in which it cannot prove that they do. A load or a store panics unless:
//!
//! - the whole matrix lies in the slice or the field, which is in a buffer or in shared memory;
//! - it starts at a multiple of 32 bytes;
//! - the stride is a multiple of 16 bytes, covers a row, and is below 2<sup>26</sup> elements;
//! - all lanes name the same matrix.

mod instructions;

use super::{require_whole_warp, window, Place};
use crate::sealed::Sealed;
use crate::types::Type;
use crate::{device, ptx, raw, DeviceCopy, Element, Field, Integer, Unordered};
use core::marker::PhantomData;
pub use instructions::{Holds, Multiplies, Sums};

/// The elements of a row lie side by side.
#[derive(Clone, Copy, Debug)]
pub struct RowMajor;

/// Those of a column do.
#[derive(Clone, Copy, Debug)]
pub struct ColMajor;

/// [`RowMajor`] or [`ColMajor`].
pub trait Order: Copy + Sealed + 'static {
    #[doc(hidden)]
    const BY_ROWS: bool;
}

impl Sealed for RowMajor {}
impl Sealed for ColMajor {}

impl Order for RowMajor {
    const BY_ROWS: bool = true;
}

impl Order for ColMajor {
    const BY_ROWS: bool = false;
}

/// `precision::tf32`: an `f32` of which a product uses only the first 10 bits after the point.
pub enum Tf32 {}

/// `__float_to_tf32`: rounds to nearest, with ties away from zero.
#[inline(always)]
pub fn to_tf32(value: f32) -> f32 {
    let bits;
    // SAFETY: the instruction only computes.
    unsafe {
        ptx!("cvt.rna.tf32.f32 {}, {};", out(reg32) bits, in(reg32) value, options(pure, nomem));
    }
    f32::from_bits(bits)
}

/// The places of a fragment in `a * b + c`.
pub mod role {
    /// `matrix_a`.
    pub enum A {}
    /// `matrix_b`.
    pub enum B {}
    /// `accumulator`.
    pub enum C {}
}

/// One lane's part of a matrix, in a product of `M` by `K` and `K` by `N`. Name it as an [`A`], a
/// [`B`] or an [`Accumulator`].
#[repr(C, align(8))]
pub struct Fragment<R, const M: usize, const N: usize, const K: usize, T: Holds<R, M, N, K>, L> {
    /// This lane's elements. CUDA does not say which those are, so treat all alike.
    pub x: T::Elements,
    order: PhantomData<L>,
}

/// `fragment<matrix_a, M, N, K, T, L>`.
pub type A<const M: usize, const N: usize, const K: usize, T, L> = Fragment<role::A, M, N, K, T, L>;

/// `fragment<matrix_b, M, N, K, T, L>`.
pub type B<const M: usize, const N: usize, const K: usize, T, L> = Fragment<role::B, M, N, K, T, L>;

/// `fragment<accumulator, M, N, K, T>`.
pub type Accumulator<const M: usize, const N: usize, const K: usize, T> =
    Fragment<role::C, M, N, K, T, ()>;

impl<R, const M: usize, const N: usize, const K: usize, T: Holds<R, M, N, K>, L> Clone
    for Fragment<R, M, N, K, T, L>
{
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<R, const M: usize, const N: usize, const K: usize, T: Holds<R, M, N, K>, L> Copy
    for Fragment<R, M, N, K, T, L>
{
}

impl<R, const M: usize, const N: usize, const K: usize, T: Holds<R, M, N, K>, L> Default
    for Fragment<R, M, N, K, T, L>
{
    #[inline(always)]
    fn default() -> Self {
        Self::new(Default::default())
    }
}

// SAFETY: it has the layout of its elements, or cannot be used as plain data.
unsafe impl<R: 'static, const M: usize, const N: usize, const K: usize, T, L: 'static> DeviceCopy
    for Fragment<R, M, N, K, T, L>
where
    T: Holds<R, M, N, K>,
{
    const TYPE: Type = {
        assert!(size_of::<Self>() == size_of::<T::Elements>(), "this fragment has padding");
        T::Elements::TYPE
    };
}

impl<R, const M: usize, const N: usize, const K: usize, T: Holds<R, M, N, K>, L>
    Fragment<R, M, N, K, T, L>
{
    #[inline(always)]
    fn new(x: T::Elements) -> Self {
        Fragment { x, order: PhantomData }
    }

    /// `fill_fragment`.
    #[inline(always)]
    pub fn filled(value: T::Stored) -> Self {
        Self::new(T::repeat(value))
    }

    /// The length of a row or a column that lies side by side, and the number of those.
    #[inline(always)]
    fn size<O: Order>() -> [i32; 2] {
        let [rows, columns] = T::SIZE;
        if O::BY_ROWS {
            [columns, rows]
        } else {
            [rows, columns]
        }
    }

    /// Makes all checks but that of the bounds.
    #[inline(always)]
    fn checked<O: Order>(first: *const T::Stored, stride: i64) -> (Place, u32) {
        require_whole_warp();
        let in_range = (i64::from(Self::size::<O>()[0])..1 << 26).contains(&stride);
        assert!(in_range, "a matrix's stride is less than a row, or too great");
        let (place, stride) = (Place::of(first), stride as u32);
        let is_aligned = (stride * size_of::<T::Stored>() as u32).is_multiple_of(16);
        assert!(is_aligned, "a matrix's stride is no multiple of 16 bytes");
        assert!(device::misalignment(first.cast()) == 0, "a matrix is not aligned to 32 bytes");
        // SAFETY: the whole warp is here.
        let agree = device::is_warp_uniform(first.cast(), stride)
            || unsafe { all_agree(first.addr() as u64) & all_agree(stride.into()) };
        assert!(agree, "the lanes of a warp name different matrices");
        (place, stride)
    }

    #[inline(always)]
    fn in_slice<O: Order, E>(elements: &[E], stride: impl Integer) -> (Place, u32) {
        let (place, stride) = Self::checked::<O>(elements.as_ptr().cast(), stride.wide());
        let [width, count] = Self::size::<O>();
        let last = ((count as u32 - 1) * stride + width as u32 - 1) as usize;
        if last >= elements.len() {
            device::out_of_bounds(last as i64, elements.len() as i64);
        }
        (place, stride)
    }

    #[inline(always)]
    fn from_slice<O: Order>(
        from: &[impl Element<Plain = T::Stored>],
        stride: impl Integer,
    ) -> Self {
        let (place, stride) = Self::in_slice::<O, _>(from, stride);
        // SAFETY: all has been checked.
        Self::new(unsafe { T::load(place, stride, O::BY_ROWS) })
    }

    #[inline(always)]
    fn from_field<O: Order>(from: Field<'_, T::Stored, 2>, corner: [i32; 2]) -> Self {
        let (first, stride) = window(from, corner, Self::size::<O>());
        let (place, stride) = Self::checked::<O>(first, stride.into());
        // SAFETY: all has been checked.
        Self::new(unsafe { T::load(place, stride, O::BY_ROWS) })
    }
}

/// # Safety
///
/// The whole warp must call it together.
#[inline(always)]
unsafe fn all_agree(value: u64) -> bool {
    // SAFETY: passed on.
    unsafe { raw::match_any(u32::MAX, value) == u32::MAX }
}

impl<R, const M: usize, const N: usize, const K: usize, T: Holds<R, M, N, K>, L: Order>
    Fragment<R, M, N, K, T, L>
{
    /// `load_matrix_sync`, from the start of a slice of plain or [`Unordered`] elements.
    #[inline(always)]
    pub fn load(from: &[impl Element<Plain = T::Stored>], stride: impl Integer) -> Self {
        Self::from_slice::<L>(from, stride)
    }

    /// Likewise from a field, such as that of a [tile](crate::Tile::field). Its x runs along a row
    /// for [`RowMajor`], and along a column for [`ColMajor`].
    #[inline(always)]
    pub fn load_at(from: Field<'_, T::Stored, 2>, corner: [i32; 2]) -> Self {
        Self::from_field::<L>(from, corner)
    }

    /// Likewise from a pointer.
    ///
    /// # Safety
    ///
    /// The whole warp must call it together, for one matrix that CUDA allows and that may be read.
    #[inline(always)]
    pub unsafe fn load_raw(from: *const T::Stored, stride: u32) -> Self {
        // SAFETY: passed on.
        Self::new(unsafe { T::load(Place::of(from), stride, L::BY_ROWS) })
    }
}

impl<const M: usize, const N: usize, const K: usize, T: Sums<M, N, K>> Accumulator<M, N, K, T> {
    /// `load_matrix_sync`, from the start of a slice of plain or [`Unordered`] elements.
    #[inline(always)]
    pub fn load<O: Order>(
        from: &[impl Element<Plain = T::Stored>],
        stride: impl Integer,
        _: O,
    ) -> Self {
        Self::from_slice::<O>(from, stride)
    }

    /// Likewise from a field, whose x runs along a row for [`RowMajor`].
    #[inline(always)]
    pub fn load_at<O: Order>(from: Field<'_, T::Stored, 2>, corner: [i32; 2], _: O) -> Self {
        Self::from_field::<O>(from, corner)
    }

    /// Likewise from a pointer.
    ///
    /// # Safety
    ///
    /// The whole warp must call it together, for one matrix that CUDA allows and that may be read.
    #[inline(always)]
    pub unsafe fn load_raw<O: Order>(from: *const T::Stored, stride: u32, _: O) -> Self {
        // SAFETY: passed on.
        Self::new(unsafe { T::load(Place::of(from), stride, O::BY_ROWS) })
    }

    /// `store_matrix_sync`, to the start of a slice. Any lane may write any element, so those are
    /// [`Unordered`].
    #[inline(always)]
    pub fn store<O: Order>(self, to: &[Unordered<T::Stored>], stride: impl Integer, _: O) {
        let (place, stride) = Self::in_slice::<O, _>(to, stride);
        // SAFETY: all has been checked, and no reference to these elements exists.
        unsafe { T::store(place, self.x, stride, O::BY_ROWS) }
    }

    /// Likewise to a pointer.
    ///
    /// # Safety
    ///
    /// The whole warp must call it together, for one matrix that CUDA allows and that may be
    /// written.
    #[inline(always)]
    pub unsafe fn store_raw<O: Order>(self, to: *mut T::Stored, stride: u32, _: O) {
        // SAFETY: passed on.
        unsafe { T::store(Place::of(to), self.x, stride, O::BY_ROWS) }
    }
}

impl<const M: usize, const N: usize, const K: usize, T, L: Order> A<M, N, K, T, L>
where
    T: Holds<role::A, M, N, K>,
{
    /// `mma_sync`: `self * b + c`.
    #[inline(always)]
    pub fn mul_add<S: Sums<M, N, K>, O: Order>(
        self,
        b: B<M, N, K, T, O>,
        c: Accumulator<M, N, K, S>,
    ) -> Accumulator<M, N, K, S>
    where
        T: Multiplies<M, N, K, S>,
    {
        require_whole_warp();
        // SAFETY: the whole warp is here.
        unsafe { self.mul_add_raw(b, c) }
    }

    /// The same, with no proof.
    ///
    /// # Safety
    ///
    /// The whole warp must call it together.
    #[inline(always)]
    pub unsafe fn mul_add_raw<S: Sums<M, N, K>, O: Order>(
        self,
        b: B<M, N, K, T, O>,
        c: Accumulator<M, N, K, S>,
    ) -> Accumulator<M, N, K, S>
    where
        T: Multiplies<M, N, K, S>,
    {
        // SAFETY: passed on.
        Fragment::new(unsafe { T::multiply(self.x, b.x, c.x, [L::BY_ROWS, O::BY_ROWS]) })
    }
}
