//! Elements that any thread may read and write.

use crate::types::cast_slice;
use crate::{device, Atomic, DeviceCopy, Element, Integer, Scalar};
use core::cell::UnsafeCell;
use core::mem::MaybeUninit;
use core::ops::{self, Deref, Index};

/// A value that any thread may read and write, as a `Cell` is within one thread. C++ passes a plain
/// `T *` for a `&[Unordered<T>]`, and [`shared!`](crate::shared) makes one in shared memory.
///
/// Each number in the value is loaded or stored in one relaxed access, so there is no data race.
/// But only a [barrier](crate::block::barrier) orders the accesses of two threads. Without one, a
/// load may or may not see a store, and a struct may get its fields from different stores.
///
/// ```
/// # use ferry::prelude::*;
/// #[kernel]
/// pub fn scatter(#[len(n)] out: &[Unordered<f64>], #[len(n)] to: &[u32], n: i32) {
///     for i in thread::grid_stride(n) {
///         out[to[i] as usize].set(i.get() as f64);
///     }
/// }
/// ```
#[repr(transparent)]
pub struct Unordered<T: DeviceCopy>(UnsafeCell<T>);

// SAFETY: it has the layout of `T`, and says that it is written.
unsafe impl<T: DeviceCopy> Element for Unordered<T> {
    type Plain = T;
    const WRITTEN: bool = true;
    const UNORDERED: bool = true;
}

impl<T: DeviceCopy> Unordered<T> {
    /// # Safety
    ///
    /// The elements must be aligned, and for all of `'a` be reached only as `Unordered` or `Atomic`.
    #[inline(always)]
    pub(crate) unsafe fn from_raw<'a>(first: *mut T, length: usize) -> &'a [Self] {
        // Any bytes must be a valid `T`, since a cast can store any.
        const {
            let _ = <T as Element>::STORED;
        }
        // SAFETY: passed on.
        unsafe { core::slice::from_raw_parts(first.cast(), length) }
    }

    /// A value of the thread's own, for a function that takes an `Unordered`.
    #[inline(always)]
    pub fn from_mut(value: &mut T) -> &Self {
        &Self::from_mut_slice(core::slice::from_mut(value))[0]
    }

    /// Likewise for a slice. It works on the host too, for tests of such functions.
    #[inline(always)]
    pub fn from_mut_slice(values: &mut [T]) -> &[Self] {
        // SAFETY: the result holds the only borrow.
        unsafe { Self::from_raw(values.as_mut_ptr(), values.len()) }
    }

    /// The value. A loop may load it only once, so wait for a flag with [`atomic`](Self::atomic).
    #[inline(always)]
    pub fn get(&self) -> T {
        // SAFETY: the place holds a `T`, and is aligned for one.
        unsafe { T::load_unordered(self.0.get(), align_of::<T>()) }
    }

    /// Sets the value.
    #[inline(always)]
    pub fn set(&self, value: T) {
        // SAFETY: the place holds a `T`, and is aligned for one.
        unsafe { T::store_unordered(self.0.get(), value, align_of::<T>()) }
    }

    /// A load and then a store, like `+=` in C++. What another thread stores in between is lost.
    #[inline(always)]
    pub fn update(&self, change: impl FnOnce(T) -> T) {
        self.set(change(self.get()));
    }

    /// The part of the value that `pick` names; see [`member!`](crate::member).
    #[doc(hidden)]
    #[inline(always)]
    pub fn member<U: DeviceCopy>(&self, pick: impl FnOnce(&T) -> &U) -> &Unordered<U> {
        const { assert!(size_of::<U>() <= size_of::<T>() && align_of::<U>() <= align_of::<T>()) };
        // SAFETY: any bytes are a valid `T`.
        let model: T = unsafe { MaybeUninit::zeroed().assume_init() };
        let part: *const U = pick(&model);
        let offset = part.addr().wrapping_sub((&raw const model).addr());
        assert!(offset <= size_of::<T>() - size_of::<U>(), "a member lies outside its struct");
        // SAFETY: every `T` has a `U` at that offset, as the model does.
        unsafe { &Unordered::from_raw(self.0.get().byte_add(offset).cast(), 1)[0] }
    }

    /// The address, for this crate's atomic instructions.
    #[inline(always)]
    pub(crate) fn address(&self) -> *mut T {
        self.0.get()
    }

    /// The address, for unsafe code. A kernel that can reach a call of this is mixed.
    #[inline(always)]
    pub fn as_ptr(&self) -> *mut T {
        device::exposed();
        self.0.get()
    }
}

impl Unordered<u8> {
    /// `reinterpret_cast`: as many values of `U` as fit in the same memory. Panics unless it is
    /// aligned for them. The type that is cast from must have no padding.
    #[inline(always)]
    pub fn cast<U: DeviceCopy>(cells: &[Unordered<impl DeviceCopy>]) -> &[Unordered<U>] {
        #[inline(always)]
        fn plain<T: DeviceCopy>(cells: &[Unordered<T>]) -> *const [T] {
            core::ptr::slice_from_raw_parts(cells.as_ptr().cast(), cells.len())
        }
        let (first, length) = cast_slice::<U, _>(plain(cells));
        // SAFETY: the values are aligned and within the slice, all of whose bytes are set.
        unsafe { Unordered::from_raw(first.cast_mut(), length) }
    }
}

impl<T: Scalar> Unordered<T> {
    /// The same number, for `atomicAdd` and its kin, and for what is `volatile` in C++.
    #[inline(always)]
    pub fn atomic(&self) -> &Atomic<T> {
        // SAFETY: every other access to it is atomic too.
        unsafe { Atomic::from_ptr(self.0.get()) }
    }
}

impl<T: DeviceCopy, const N: usize> Deref for Unordered<[T; N]> {
    type Target = [Unordered<T>];

    #[inline(always)]
    fn deref(&self) -> &[Unordered<T>] {
        // SAFETY: these are the array's own elements.
        unsafe { Unordered::from_raw(self.0.get().cast(), N) }
    }
}

/// An array takes any integer, as in C++.
impl<T: DeviceCopy, const N: usize, I: Integer> Index<I> for Unordered<[T; N]> {
    type Output = Unordered<T>;

    #[inline(always)]
    fn index(&self, index: I) -> &Unordered<T> {
        &(**self)[index.cast::<usize>()]
    }
}

macro_rules! ranges {
    ($($range:ty),*) => {$(
        impl<T: DeviceCopy, const N: usize> Index<$range> for Unordered<[T; N]> {
            type Output = [Unordered<T>];

            #[inline(always)]
            fn index(&self, range: $range) -> &[Unordered<T>] {
                &(**self)[range]
            }
        }
    )*};
}
ranges!(ops::Range<usize>, ops::RangeFrom<usize>, ops::RangeTo<usize>, ops::RangeFull);
ranges!(ops::RangeInclusive<usize>, ops::RangeToInclusive<usize>);

/// A field of an [`Unordered`] struct, as an `Unordered` of its own.
///
/// ```
/// # use ferry::prelude::*;
/// let mut velocity = Float2 { x: 1.0, y: 2.0 };
/// let cell = Unordered::from_mut(&mut velocity);
/// member!(cell, y).update(|y| -y);
/// assert_eq!(velocity, Float2 { x: 1.0, y: -2.0 });
/// ```
#[macro_export]
macro_rules! member {
    ($cell:expr, $($path:tt)+) => {
        $cell.member(|whole| &whole.$($path)+)
    };
}

/// `__shared__ T`: an [`&Unordered<T>`](Unordered) in the block's shared memory, which holds
/// whatever was there before. Each use in the source is one allocation, however often it runs.
#[macro_export]
macro_rules! shared {
    ($type:ty) => {
        $crate::__private::unordered_shared::<$type, _>(|| ())
    };
}

/// Loads any value as integers of the width that its alignment allows.
#[inline(always)]
pub(crate) unsafe fn load_pieces<T>(from: *const T, align: usize) -> T {
    let (mut value, width) = (MaybeUninit::<T>::uninit(), align.min(align_of::<T>()).min(8));
    // SAFETY: the pieces are aligned, and make up the value.
    unsafe {
        for at in (0..size_of::<T>() / width).map(|piece| piece * width) {
            let (to, from) = (value.as_mut_ptr().byte_add(at), from.byte_add(at));
            match width {
                1 => *to.cast() = u8::load(from.cast()),
                2 => *to.cast() = u16::load(from.cast()),
                4 => *to.cast() = u32::load(from.cast()),
                _ => *to.cast() = u64::load(from.cast()),
            }
        }
        value.assume_init()
    }
}

/// Likewise stores one, which must have no padding.
#[inline(always)]
pub(crate) unsafe fn store_pieces<T>(to: *mut T, value: T, align: usize) {
    let width = align.min(align_of::<T>()).min(8);
    // SAFETY: the pieces are aligned, and make up the value.
    unsafe {
        for at in (0..size_of::<T>() / width).map(|piece| piece * width) {
            let (to, from) = (to.byte_add(at), (&raw const value).byte_add(at));
            match width {
                1 => u8::store(to.cast(), *from.cast()),
                2 => u16::store(to.cast(), *from.cast()),
                4 => u32::store(to.cast(), *from.cast()),
                _ => u64::store(to.cast(), *from.cast()),
            }
        }
    }
}

/// What one relaxed access moves. Both functions need a valid, aligned place.
pub(crate) trait Piece: Copy {
    unsafe fn load(from: *const Self) -> Self;
    unsafe fn store(to: *mut Self, value: Self);
}

macro_rules! pieces {
    ($($type:ident)*) => {$(
        #[cfg(target_arch = "nvptx64")]
        const _: () = {
            // Markers, which `ferry build` turns into LLVM's `unordered` loads and stores.
            unsafe extern "C" {
                #[link_name = concat!("ferry.load_unordered.", stringify!($type))]
                fn load(from: *const $type) -> $type;
                #[link_name = concat!("ferry.store_unordered.", stringify!($type))]
                fn store(to: *mut $type, value: $type);
            }

            impl Piece for $type {
                #[inline(always)]
                unsafe fn load(from: *const Self) -> Self {
                    // SAFETY: passed on.
                    unsafe { load(from) }
                }

                #[inline(always)]
                unsafe fn store(to: *mut Self, value: Self) {
                    // SAFETY: passed on.
                    unsafe { store(to, value) }
                }
            }
        };

        // An `Unordered` is not `Sync`, so on the host only one thread has it.
        #[cfg(not(target_arch = "nvptx64"))]
        impl Piece for $type {
            unsafe fn load(from: *const Self) -> Self {
                // SAFETY: passed on.
                unsafe { *from }
            }

            unsafe fn store(to: *mut Self, value: Self) {
                // SAFETY: passed on.
                unsafe { *to = value }
            }
        }
    )*};
}
pieces!(u8 u16 u32 u64 f32 f64);
