//! The types that can cross from the host to a kernel.

use crate::sealed::Sealed;
use crate::unordered::{load_pieces, store_pieces, Piece};
use crate::Number;
use core::ffi::c_void;
use core::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign};
use core::ops::{Not, Rem, RemAssign, Shl, ShlAssign, Shr, ShrAssign};

/// A layout, as the manifest records it.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Type {
    Bool,
    Number(&'static str, usize),
    Pointer(&'static str, &'static Type),
    Array(usize, &'static Type),
    Struct(&'static str, usize, usize, &'static [Member]),
    Opaque(&'static str, usize, usize),
}

/// A struct's field: its name, offset and type.
pub struct Member(pub &'static str, pub usize, pub Type);

impl Type {
    pub(crate) const fn size(&self) -> usize {
        match *self {
            Type::Bool => 1,
            Type::Pointer(..) => 8,
            Type::Array(count, element) => count * element.size(),
            Type::Number(_, size) | Type::Struct(_, size, ..) | Type::Opaque(_, size, _) => size,
        }
    }

    /// Whether it has no padding.
    pub(crate) const fn is_dense(&self) -> bool {
        match *self {
            Type::Array(_, element) => element.is_dense(),
            Type::Struct(_, size, _, mut members) => {
                let mut used = 0;
                while let [Member(_, _, first), rest @ ..] = members {
                    used += if first.is_dense() { first.size() } else { 0 };
                    members = rest;
                }
                used == size
            }
            _ => true,
        }
    }

    /// Whether any bits make a valid value.
    const fn takes_any_bits(&self) -> bool {
        match *self {
            Type::Bool => false,
            Type::Array(_, element) => element.takes_any_bits(),
            Type::Struct(_, _, _, mut members) => {
                while let [Member(_, _, first), rest @ ..] = members {
                    if !first.takes_any_bits() {
                        return false;
                    }
                    members = rest;
                }
                true
            }
            _ => true,
        }
    }
}

/// Plain data that C++ can pass to a kernel: numbers, `bool`, raw pointers, and arrays and
/// `#[repr(C)]` structs of them. Derive it; its items are not for users to write.
///
/// # Safety
///
/// The type must hold no reference, cell or thread index, must be valid for whatever a C++ value of
/// the recorded layout holds, and must have that layout.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to a kernel",
    label = "not plain data",
    note = "a kernel takes numbers, raw pointers, arrays, and #[repr(C)] structs with #[derive(Clone, Copy, DeviceCopy)]",
    note = "a buffer of those is written out as `&[T]` or `&mut [T]`, not through an alias"
)]
pub unsafe trait DeviceCopy: Copy + 'static {
    #[doc(hidden)]
    const TYPE: Type;
    /// As the target of a struct's pointer. It leaves out fields, so that a struct can point to
    /// itself.
    #[doc(hidden)]
    const OUTLINE: Type = Self::TYPE;
    #[doc(hidden)]
    const AS_PARAMETER: Type = Self::TYPE;

    /// Makes each `bool` valid, since C++ can pass one that it never set.
    ///
    /// # Safety
    ///
    /// The value's bytes must be writable. They need not be aligned.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn settle(_: *mut Self) {}

    /// Loads each number of the value in one relaxed access, and no padding.
    ///
    /// # Safety
    ///
    /// The place must hold a `Self`, and be aligned to the lesser of `align` and the type's own
    /// alignment, which differ in a packed struct.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn load_unordered(from: *const Self, align: usize) -> Self {
        // SAFETY: passed on.
        unsafe { load_pieces(from, align) }
    }

    /// Likewise stores them.
    ///
    /// # Safety
    ///
    /// As for a load.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn store_unordered(to: *mut Self, value: Self, align: usize) {
        // SAFETY: passed on. A type with padding has its own form of this.
        unsafe { store_pieces(to, value, align) }
    }
}

/// What a raw pointer among a kernel's parameters can point to: plain data, or `c_void`.
///
/// # Safety
///
/// Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "a pointer to `{Self}` cannot be passed to a kernel",
    note = "point to a type that is DeviceCopy, or to core::ffi::c_void"
)]
pub unsafe trait Pointee: 'static {
    #[doc(hidden)]
    const WHOLE: Type;
    #[doc(hidden)]
    const BRIEF: Type;
}

// SAFETY: these are its own layouts.
unsafe impl<T: DeviceCopy> Pointee for T {
    const WHOLE: Type = T::TYPE;
    const BRIEF: Type = T::OUTLINE;
}

// SAFETY: it has no layout.
unsafe impl Pointee for c_void {
    const WHOLE: Type = Type::Opaque("void", 0, 1);
    const BRIEF: Type = Self::WHOLE;
}

/// What a buffer or a [`Tile`](crate::Tile) can hold: plain data, an [`Atomic`](crate::Atomic), or an
/// [`Unordered`](crate::Unordered).
///
/// # Safety
///
/// Only this crate implements it. `WRITTEN` says whether a shared reference can change the value.
#[diagnostic::on_unimplemented(
    message = "a kernel's buffer cannot hold `{Self}`",
    note = "it can hold plain data (DeviceCopy), or ferry::Atomic or ferry::Unordered where threads share an element"
)]
pub unsafe trait Element: 'static {
    /// What C++ sees.
    #[doc(hidden)]
    type Plain: DeviceCopy;
    #[doc(hidden)]
    const STORED: Type = {
        let any_bits = Self::Plain::TYPE.takes_any_bits();
        assert!(any_bits, "memory can hold a byte that is no `bool`: use ferry::Bool");
        assert!(size_of::<Self::Plain>() > 0, "an element takes at least one byte");
        Self::Plain::TYPE
    };
    #[doc(hidden)]
    const WRITTEN: bool;
    #[doc(hidden)]
    const UNORDERED: bool = false;
}

// SAFETY: plain data holds no cell.
unsafe impl<T: DeviceCopy> Element for T {
    type Plain = T;
    const WRITTEN: bool = false;
}

// SAFETY: the elements are plain data, and arrays are laid out as in C++.
unsafe impl<T: DeviceCopy, const N: usize> DeviceCopy for [T; N] {
    const TYPE: Type = Type::Array(N, &T::TYPE);
    const OUTLINE: Type = Type::Array(N, &T::OUTLINE);

    #[inline(always)]
    unsafe fn settle(array: *mut Self) {
        if const { !T::TYPE.takes_any_bits() } {
            // SAFETY: each element is inside the array.
            (0..N).for_each(|i| unsafe { T::settle(array.cast::<T>().add(i)) });
        }
    }

    #[inline(always)]
    unsafe fn load_unordered(from: *const Self, align: usize) -> Self {
        // SAFETY: each element is inside the array.
        core::array::from_fn(|i| unsafe { T::load_unordered(from.cast::<T>().add(i), align) })
    }

    #[inline(always)]
    unsafe fn store_unordered(to: *mut Self, value: Self, align: usize) {
        // SAFETY: each element is inside the array.
        (0..N).for_each(|i| unsafe { T::store_unordered(to.cast::<T>().add(i), value[i], align) });
    }
}

// SAFETY: it is one byte, as in C++. A parameter is settled, and no buffer can hold one.
unsafe impl DeviceCopy for bool {
    const TYPE: Type = Type::Bool;

    #[inline(always)]
    unsafe fn settle(at: *mut Self) {
        // SAFETY: the byte is there, and is not read as a `bool`.
        unsafe { *at = *at.cast::<u8>() != 0 }
    }
}

/// C++'s `bool`, in a buffer or a tile. Unlike Rust's, it is valid whatever its byte holds.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Bool(u8);

impl Bool {
    /// Whether the byte is not zero.
    #[inline(always)]
    pub fn get(self) -> bool {
        self.0 != 0
    }
}

impl From<bool> for Bool {
    #[inline(always)]
    fn from(value: bool) -> Self {
        Bool(value.into())
    }
}

// SAFETY: it is one byte, and any will do.
unsafe impl DeviceCopy for Bool {
    const TYPE: Type = Type::Number("bool", 1);
}

macro_rules! pointers {
    ($($access:tt)*) => {$(
        // SAFETY: any address is a valid raw pointer, and only unsafe code can follow it.
        unsafe impl<T: Pointee> DeviceCopy for *$access T {
            const TYPE: Type = Type::Pointer(concat!("*", stringify!($access)), &T::BRIEF);
            const AS_PARAMETER: Type = Type::Pointer(concat!("*", stringify!($access)), &T::WHOLE);
        }
    )*};
}
pointers!(const mut);

macro_rules! numbers {
    ($($type:ident $stored:literal $(as $piece:ident)?),*) => {$(
        impl Sealed for $type {}
        // SAFETY: any bits are a number.
        unsafe impl DeviceCopy for $type {
            const TYPE: Type = Type::Number($stored, size_of::<$type>());
            $(
                #[inline(always)]
                unsafe fn load_unordered(from: *const Self, align: usize) -> Self {
                    // SAFETY: passed on.
                    unsafe {
                        if align < size_of::<Self>() {
                            return load_pieces(from, align);
                        }
                        $piece::load(from.cast()) as Self
                    }
                }

                #[inline(always)]
                unsafe fn store_unordered(to: *mut Self, value: Self, align: usize) {
                    // SAFETY: passed on.
                    unsafe {
                        if align < size_of::<Self>() {
                            return store_pieces(to, value, align);
                        }
                        $piece::store(to.cast(), value as $piece)
                    }
                }
            )?
        }
    )*};
}
numbers!(i8 "i8", i16 "i16", i32 "i32" as u32, i64 "i64" as u64, isize "i64", f32 "f32" as f32);
numbers!(u8 "u8", u16 "u16", u32 "u32" as u32, u64 "u64" as u64, usize "u64", f64 "f64" as f64);
numbers!(i128 "i128", u128 "u128");

/// The start and number of the values of `U` that fit in `values`.
#[inline(always)]
pub(crate) fn cast_slice<U: DeviceCopy, T: DeviceCopy>(values: *const [T]) -> (*const U, usize) {
    const {
        let _ = <U as Element>::STORED;
        assert!(T::TYPE.is_dense(), "a type with padding cannot be cast");
    }
    let first = values.cast::<U>();
    let is_aligned = align_of::<U>() <= align_of::<T>() || first.is_aligned();
    assert!(is_aligned, "the memory is not aligned for the type that it is cast to");
    (first, values.len() * size_of::<T>() / size_of::<U>())
}

/// `reinterpret_cast`: as many values of `U` as fit in the same memory. Panics unless it is aligned
/// for them. The type that is cast from must have no padding.
#[inline(always)]
pub fn reinterpret<U: DeviceCopy>(values: &[impl DeviceCopy]) -> &[U] {
    let (first, length) = cast_slice::<U, _>(values);
    // SAFETY: the values are aligned and within the slice, and any bytes are a valid `U`.
    unsafe { core::slice::from_raw_parts(first, length) }
}

/// As [`reinterpret`], for writing. Neither type may have padding.
#[inline(always)]
pub fn reinterpret_mut<U: DeviceCopy>(values: &mut [impl DeviceCopy]) -> &mut [U] {
    let (first, length) = cast_slice_mut::<U, _>(values);
    // SAFETY: the values are aligned and within the slice, and any bytes are valid for both types.
    unsafe { core::slice::from_raw_parts_mut(first, length) }
}

/// As `cast_slice`, if what is written as `U` is also a valid `T`.
#[inline(always)]
pub(crate) fn cast_slice_mut<U: DeviceCopy, T: DeviceCopy>(values: *mut [T]) -> (*mut U, usize) {
    const {
        let _ = <T as Element>::STORED;
        assert!(U::TYPE.is_dense(), "a type with padding cannot be cast");
    }
    let (first, length) = cast_slice::<U, T>(values);
    (first.cast_mut(), length)
}

/// A value that is aligned for any vector, so that it can be [reinterpreted](reinterpret) as one.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Default)]
pub struct Aligned<T>(pub T);

/// A primitive integer of up to 64 bits. Lengths and coordinates can be of any of them.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer")]
pub trait Integer:
    Number
    + Ord
    + Not<Output = Self>
    + Rem<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<i32, Output = Self>
    + Shr<i32, Output = Self>
    + RemAssign
    + BitAndAssign
    + BitOrAssign
    + BitXorAssign
    + ShlAssign<i32>
    + ShrAssign<i32>
{
    /// The value, or `i64::MAX` if it is greater.
    #[doc(hidden)]
    fn wide(self) -> i64;
}

macro_rules! integers {
    ($($type:ident)*) => {$(
        impl Integer for $type {
            #[inline(always)]
            fn wide(self) -> i64 {
                i64::try_from(self).unwrap_or(i64::MAX)
            }
        }
    )*};
}
integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

/// A number of 32 or 64 bits: what an [`Atomic`](crate::Atomic) holds.
pub trait Scalar: Shuffled + PartialOrd {
    #[doc(hidden)]
    const KIND: Kind;
}

/// What shuffles and reductions work on: a [`Scalar`], a float of 16 bits, or a pair of those.
pub trait Shuffled: DeviceCopy + Default + Sealed {
    #[doc(hidden)]
    fn to_word(self) -> u64;
    #[doc(hidden)]
    fn from_word(word: u64) -> Self;
}

#[derive(Clone, Copy)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
}

macro_rules! scalars {
    ($($type:ident $kind:ident $bits:ident),*) => {$(
        impl Scalar for $type {
            const KIND: Kind = Kind::$kind;
        }

        impl Shuffled for $type {
            #[inline(always)]
            fn to_word(self) -> u64 {
                $bits::from_ne_bytes(self.to_ne_bytes()).into()
            }
            #[inline(always)]
            fn from_word(word: u64) -> Self {
                Self::from_ne_bytes((word as $bits).to_ne_bytes())
            }
        }
    )*};
}
scalars!(i32 Signed u32, u32 Unsigned u32, f32 Float u32);
scalars!(i64 Signed u64, u64 Unsigned u64, f64 Float u64, usize Unsigned u64);
