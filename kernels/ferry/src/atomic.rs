//! Elements that many threads update.

use crate::scope::{Device, Operation, Scope, System};
use crate::types::Kind;
use crate::{ptx, Element, Integer, Scalar};
use core::cell::UnsafeCell;
use core::marker::PhantomData;

/// A number that any thread can update. C++ passes a plain `T *` for a `&[Atomic<T>]`.
///
/// As with `atomicAdd` and its kin, operations are relaxed, and atomic across the device unless `S`
/// is another [scope](crate::scope). Those that change the value return the one before.
#[repr(transparent)]
pub struct Atomic<T: Scalar, S: Scope = Device>(UnsafeCell<T>, PhantomData<S>);

// SAFETY: every access through a shared reference is atomic, and only unsafe code can make one
// whose scope is narrower than the launch.
unsafe impl<T: Scalar, S: Scope> Sync for Atomic<T, S> {}

macro_rules! elements {
    ($($scope:ident)*) => {$(
        // SAFETY: it has the layout of `T`, and says that it is written.
        unsafe impl<T: Scalar> Element for Atomic<T, $scope> {
            type Plain = T;
            const WRITTEN: bool = true;
        }

        // SAFETY: likewise. C++ passes a pointer to vectors, such as `double3 *`.
        unsafe impl<T: Scalar, const N: usize> Element for [Atomic<T, $scope>; N] {
            type Plain = [T; N];
            const WRITTEN: bool = true;
        }
    )*};
}
elements!(Device System);

impl<T: Scalar> Atomic<T> {
    /// One that holds `value`.
    #[inline(always)]
    pub const fn new(value: T) -> Self {
        Atomic(UnsafeCell::new(value), PhantomData)
    }

    /// The same number, for operations that are also atomic with the host's and other devices'.
    #[inline(always)]
    pub fn system(&self) -> &Atomic<T, System> {
        // SAFETY: the wider scope takes in all that this one does.
        unsafe { Atomic::from_ptr(self.0.get()) }
    }

    /// The same memory as numbers of another type of that size, as in `atomicMax((int *)p, bits)`.
    #[inline(always)]
    pub fn cast<U: Scalar>(atomics: &[Atomic<U>]) -> &[Self] {
        const { assert!(size_of::<T>() == size_of::<U>(), "atomics are cast only within a size") };
        // SAFETY: scalars of one size have one alignment and take any bits, and all accesses stay
        // atomic ones of that size.
        unsafe { core::slice::from_raw_parts(atomics.as_ptr().cast(), atomics.len()) }
    }
}

impl<T: Scalar, S: Scope> Atomic<T, S> {
    /// The atomic at `place`.
    ///
    /// # Safety
    ///
    /// `place` must be aligned and in global or shared memory, and for all of `'a` every access to it
    /// that is not ordered by a barrier must be atomic, and made from within the scope.
    #[inline(always)]
    pub const unsafe fn from_ptr<'a>(place: *mut T) -> &'a Self {
        // SAFETY: passed on.
        unsafe { &*place.cast() }
    }

    #[inline(always)]
    fn apply(&self, operation: Operation, value: T, expected: T) -> T {
        let (value, expected) = (value.to_word(), expected.to_word());
        // SAFETY: the place holds a `T`.
        T::from_word(unsafe { S::apply::<T>(operation, self.0.get().cast(), value, expected) })
    }

    /// Stores `value` for as long as it `beats` what is there. Floats have no such instruction.
    #[inline(always)]
    fn improve(&self, value: T, beats: impl Fn(&T, &T) -> bool) -> T {
        let mut seen = self.load();
        while beats(&value, &seen) {
            match self.compare_exchange(seen, value) {
                Ok(_) => break,
                Err(other) => seen = other,
            }
        }
        seen
    }

    /// The value.
    #[inline(always)]
    pub fn load(&self) -> T {
        self.apply(Operation::Load, T::default(), T::default())
    }

    /// Sets the value.
    #[inline(always)]
    pub fn store(&self, value: T) {
        self.apply(Operation::Store, value, value);
    }

    /// `atomicExch`.
    #[inline(always)]
    pub fn swap(&self, value: T) -> T {
        self.apply(Operation::Swap, value, value)
    }

    /// `atomicCAS`: stores `value` if the bits of `expected` are there, and is then `Ok`.
    #[inline(always)]
    pub fn compare_exchange(&self, expected: T, value: T) -> Result<T, T> {
        let found = self.apply(Operation::CompareAndSwap, value, expected);
        if found.to_word() == expected.to_word() {
            Ok(found)
        } else {
            Err(found)
        }
    }

    /// `atomicAdd`.
    #[inline(always)]
    pub fn fetch_add(&self, value: T) -> T {
        match T::KIND {
            Kind::Float => self.apply(Operation::AddFloat, value, value),
            _ => self.apply(Operation::Add, value, value),
        }
    }

    /// `atomicMin`. A NaN is never stored, and never replaced.
    #[inline(always)]
    pub fn fetch_min(&self, value: T) -> T {
        match T::KIND {
            Kind::Signed => self.apply(Operation::MinSigned, value, value),
            Kind::Unsigned => self.apply(Operation::MinUnsigned, value, value),
            Kind::Float => self.improve(value, T::lt),
        }
    }

    /// `atomicMax`. A NaN is never stored, and never replaced.
    #[inline(always)]
    pub fn fetch_max(&self, value: T) -> T {
        match T::KIND {
            Kind::Signed => self.apply(Operation::MaxSigned, value, value),
            Kind::Unsigned => self.apply(Operation::MaxUnsigned, value, value),
            Kind::Float => self.improve(value, T::gt),
        }
    }
}

impl<T: Scalar + Integer, S: Scope> Atomic<T, S> {
    /// `atomicSub`.
    #[inline(always)]
    pub fn fetch_sub(&self, value: T) -> T {
        self.fetch_add(T::from_word(value.to_word().wrapping_neg()))
    }

    /// `atomicAnd`.
    #[inline(always)]
    pub fn fetch_and(&self, value: T) -> T {
        self.apply(Operation::And, value, value)
    }

    /// `atomicOr`.
    #[inline(always)]
    pub fn fetch_or(&self, value: T) -> T {
        self.apply(Operation::Or, value, value)
    }

    /// `atomicXor`.
    #[inline(always)]
    pub fn fetch_xor(&self, value: T) -> T {
        self.apply(Operation::Xor, value, value)
    }
}

macro_rules! counters {
    ($($name:ident $cuda:literal $instruction:literal;)*) => {$(
        #[doc = $cuda]
        #[inline(always)]
        pub fn $name(&self, limit: u32) -> u32 {
            let before;
            // SAFETY: the place holds a `u32`.
            unsafe {
                ptx!($instruction, out(reg32) before, in(reg64) self.0.get(), in(reg32) limit);
            }
            before
        }
    )*};
}

impl Atomic<u32> {
    counters! {
        fetch_inc "`atomicInc`: adds 1, or from `limit` up goes to 0." "atom.inc.u32 {}, [{}], {};";
        fetch_dec "`atomicDec`: takes 1 off, or from 0 and from above `limit` goes to `limit`."
            "atom.dec.u32 {}, [{}], {};";
    }
}
