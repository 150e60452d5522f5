//! Turns a launch's parameters into views. Everything unsafe here rests on the checks that the
//! kernel's manifest asks of the bridge.
#![allow(clippy::missing_safety_doc)]

use crate::layout::{Layout, Linear, Mapping, ReadOnly};
use crate::record::thread_limit;
use crate::sealed::Sealed;
use crate::{DeviceCopy, Element, Field, InPlace, Integer, Unordered, ViewMut};
use core::any::TypeId;
use core::hint::assert_unchecked;
use core::mem::{transmute_copy, ManuallyDrop, MaybeUninit};

pub use core::primitive::{i64, u8, usize};

/// A slice without `#[len]`, as it is passed.
#[repr(C)]
pub struct Slice<T> {
    pub pointer: *mut T,
    pub length: i64,
}

/// A local of each kernel. Its views borrow it, so no reference outlives the launch.
pub struct Launch;

/// Reads a parameter that is passed by value.
#[inline(always)]
pub unsafe fn value<T: DeviceCopy>(at: *const u8) -> T {
    // SAFETY: the bytes have the layout of `T`, and are a valid `T` once they are settled.
    unsafe {
        let mut value = at.cast::<MaybeUninit<T>>().read();
        T::settle(value.as_mut_ptr());
        value.assume_init()
    }
}

/// A buffer that has passed the launch checks. Only a kernel's entry makes one.
pub struct Checked<T, S> {
    pointer: *mut T,
    shape: S,
}

impl<T, S> Checked<T, S> {
    #[inline(always)]
    pub unsafe fn new(pointer: *mut T, shape: S) -> Self {
        Checked { pointer, shape }
    }

    #[inline(always)]
    pub fn into_parts(self) -> (*mut T, S) {
        (self.pointer, self.shape)
    }
}

#[inline(always)]
pub unsafe fn linear(length: i64) -> Linear {
    // SAFETY: the bridge refuses a negative length.
    unsafe { assert_unchecked(length >= 0) };
    Linear { length: length as usize }
}

/// The manifest's conditions keep each extent, and each product but that of all, within an `i32`.
#[inline(always)]
pub unsafe fn dense<const N: usize>(extents: [i64; N]) -> Layout<N> {
    // SAFETY: passed on.
    unsafe { Layout::dense(extents) }
}

/// The length of a `#[len(rest)]` buffer, as an extent.
#[inline(always)]
pub fn capped(length: i64) -> i64 {
    length.min(i32::MAX.into())
}

/// What the field of a `#[from]` buffer of `T` may point to. `UNTYPED` keeps the two cases apart.
#[diagnostic::on_unimplemented(
    message = "this field points to `{Self}`, and the buffer holds `{T}`"
)]
pub trait FieldTarget<T, const UNTYPED: bool> {}

impl<T> FieldTarget<T, false> for T {}
impl<T> FieldTarget<T, true> for core::ffi::c_void {}

/// The pointer of a `#[from]` buffer.
#[inline(always)]
pub fn inner<T: Element, const UNTYPED: bool>(
    field: *const impl FieldTarget<T::Plain, UNTYPED>,
) -> *mut T {
    if cfg!(target_arch = "nvptx64") {
        return crate::device::inner_buffer(field.cast()).cast();
    }
    field.cast_mut().cast()
}

/// Refuses a `*const`.
#[inline(always)]
pub fn mutable<T>(field: *mut T) -> *const T {
    field
}

#[inline(always)]
pub fn operand(value: impl Integer) -> i64 {
    value.wide()
}

#[inline(always)]
pub unsafe fn evaluate(left: i64, operator: char, right: i64) -> i64 {
    // SAFETY: the bridge has done the same sum in checked arithmetic.
    unsafe {
        match operator {
            '+' => left.unchecked_add(right),
            '-' => left.unchecked_sub(right),
            '*' => left.unchecked_mul(right),
            _ => left.checked_div(right).unwrap_unchecked(),
        }
    }
}

/// What `#[view]` can give for a read-only buffer.
#[diagnostic::on_unimplemented(
    message = "the view of a read-only buffer must be a Layout, not `{Self}`"
)]
pub trait Readable: Sealed {
    type View<'a, T: 'a>;
    unsafe fn bind<'a, T: Element>(self, pointer: *mut T, _: &'a Launch) -> Self::View<'a, T>;
}

impl Readable for Linear {
    type View<'a, T: 'a> = &'a [T];
    #[inline(always)]
    unsafe fn bind<T: Element>(self, pointer: *mut T, _: &Launch) -> &[T] {
        // SAFETY: the buffer is aligned and this long, and only its own atomics write to it.
        unsafe { core::slice::from_raw_parts(pointer, self.length) }
    }
}

impl<const N: usize> Readable for Layout<N> {
    type View<'a, T: 'a> = Field<'a, T, N>;
    #[inline(always)]
    unsafe fn bind<'a, T: Element>(self, pointer: *mut T, _: &'a Launch) -> Field<'a, T, N> {
        // SAFETY: a layout stays within the buffer that it was made for.
        unsafe { Field::from_raw(pointer, self.0) }
    }
}

/// What `#[view]` can give for a written buffer.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not give each element to one thread",
    note = "a view has at most three axes for threads; take another out with `components` or `at`"
)]
pub trait Writable: Sealed {
    const THREADS: [i64; 3];
    type View<'a, T: 'a>;
    unsafe fn bind<'a, T: Element>(self, pointer: *mut T, _: &'a Launch) -> Self::View<'a, T>;
}

impl<M: Mapping> Writable for M {
    const THREADS: [i64; 3] = M::MAX_THREADS;
    type View<'a, T: 'a> = ViewMut<'a, T, M>;
    #[inline(always)]
    unsafe fn bind<'a, T: Element>(self, pointer: *mut T, _: &'a Launch) -> ViewMut<'a, T, M> {
        // SAFETY: every thread has this same mapping, and the launch is within its limits.
        unsafe { ViewMut::new(pointer, self) }
    }
}

impl<const N: usize> Writable for ReadOnly<N> {
    const THREADS: [i64; 3] = [0; 3];
    type View<'a, T: 'a> = Field<'a, T, N>;
    #[inline(always)]
    unsafe fn bind<'a, T: Element>(self, pointer: *mut T, launch: &'a Launch) -> Field<'a, T, N> {
        // SAFETY: layouts cannot be copied, so no written view has these elements.
        unsafe { Readable::bind(self.0, pointer, launch) }
    }
}

impl<A: Writable, B: Writable> Writable for (A, B) {
    const THREADS: [i64; 3] = {
        let both = &[A::THREADS, B::THREADS];
        [thread_limit(both, 0), thread_limit(both, 1), thread_limit(both, 2)]
    };
    type View<'a, T: 'a> = (A::View<'a, T>, B::View<'a, T>);
    #[inline(always)]
    unsafe fn bind<'a, T: Element>(self, pointer: *mut T, launch: &'a Launch) -> Self::View<'a, T> {
        // SAFETY: two layouts of one buffer come only from splitting it.
        unsafe { (self.0.bind(pointer, launch), self.1.bind(pointer, launch)) }
    }
}

#[inline(always)]
pub unsafe fn in_place<'a, T, M: Mapping, const WRITTEN: bool>(
    mapping: M,
    pointer: *mut T,
    _: &'a Launch,
) -> InPlace<'a, T, M, WRITTEN> {
    // SAFETY: as for a written view; the two buffers of a pair have the same mapping.
    InPlace(unsafe { ViewMut::new(pointer, mapping) })
}

/// Gives the result of a `#[view]` the type that a copy of its expression has. The two differ only
/// if the kernel's body steers the inference, and the launch was then checked for another mapping.
#[inline(always)]
pub fn reveal<Hidden: 'static, S, M: 'static>(value: Hidden, _: impl FnOnce(S) -> M) -> M {
    assert!(TypeId::of::<Hidden>() == TypeId::of::<M>(), "the type of a view depends on its use");
    // SAFETY: the two types are one, and the value is not dropped twice.
    unsafe { transmute_copy(&ManuallyDrop::new(value)) }
}

/// The thread limits of the mapping that a function would return.
pub const fn threads_of<M: Writable>(_: fn() -> M) -> [i64; 3] {
    M::THREADS
}

/// Stands for a value where only its type matters.
pub fn unused<T>() -> T {
    unreachable!()
}

#[track_caller]
pub fn needs_gpu() -> ! {
    panic!("this works only in a kernel that ferry build has compiled")
}

/// The shared memory of one `shared!` in the source. `Site` is a type that only it has. What has
/// room for a vector is aligned for one, so that it can be cast.
#[inline(never)]
pub fn shared<T, Site>(_: Site) -> *mut T {
    let align = const {
        let widest = if size_of::<T>() < 16 { size_of::<T>().next_power_of_two() } else { 16 };
        if widest > align_of::<T>() {
            widest
        } else {
            align_of::<T>()
        }
    };
    crate::device::shared(const { size_of::<T>() }, align).cast()
}

/// The same for the safe `shared!`.
#[inline(always)]
pub fn unordered_shared<'a, T: DeviceCopy, Site>(_: Site) -> &'a Unordered<T> {
    crate::device::unordered_shared();
    // SAFETY: the closure's type is this function's own, so nothing else reaches the memory.
    unsafe { &Unordered::from_raw(shared::<T, _>(|| ()), 1)[0] }
}

#[inline(always)]
pub fn unroll(count: u32) {
    if cfg!(target_arch = "nvptx64") {
        crate::device::unroll(count);
    }
}

/// Stands for inline PTX on the host, where it must need `unsafe` too.
#[track_caller]
pub unsafe fn assembly() {
    needs_gpu()
}
