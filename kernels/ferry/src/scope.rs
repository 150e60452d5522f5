//! How far an atomic operation or a fence reaches.

use crate::sealed::Sealed;
use crate::{device, ptx, Scalar};

/// In the order of the switches in `device.ll`.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Operation {
    Load,
    Store,
    Swap,
    CompareAndSwap,
    Add,
    AddFloat,
    MinSigned,
    MinUnsigned,
    MaxSigned,
    MaxUnsigned,
    And,
    Or,
    Xor,
}

/// The threads among which an [`Atomic`](crate::Atomic) is atomic, or a [fence](crate::raw::fence) orders memory.
pub trait Scope: Sealed + 'static {
    /// # Safety
    ///
    /// `place` must be valid for an atomic operation on a `T`.
    #[doc(hidden)]
    unsafe fn apply<T: Scalar>(
        operation: Operation,
        place: *mut u8,
        value: u64,
        expected: u64,
    ) -> u64;
    #[doc(hidden)]
    fn fence();
}

/// One block, as in `atomicAdd_block`.
pub enum Block {}

/// One GPU, as in `atomicAdd`.
pub enum Device {}

/// All GPUs and the host, as in `atomicAdd_system`.
pub enum System {}

impl Sealed for Device {}

impl Scope for Device {
    #[inline(always)]
    unsafe fn apply<T: Scalar>(
        operation: Operation,
        place: *mut u8,
        value: u64,
        expected: u64,
    ) -> u64 {
        // SAFETY: passed on.
        unsafe {
            match size_of::<T>() {
                4 => {
                    device::atomic_32(operation as u32, place, value as u32, expected as u32).into()
                }
                _ => device::atomic_64(operation as u32, place, value, expected),
            }
        }
    }

    #[inline(always)]
    fn fence() {
        // SAFETY: a fence only orders.
        unsafe { ptx!("membar.gl;") }
    }
}

/// One operation as inline PTX, since LLVM drops the scope of most.
macro_rules! scoped {
    ($scope:literal $bits:literal $word:ident $class:ident, $operation:ident, $place:ident, $value:ident, $expected:ident) => {{
        let (value, expected, mut before) = ($value as $word, $expected as $word, 0 as $word);
        macro_rules! atom {
            ($name:literal) => {
                ptx!(concat!("atom.relaxed.", $scope, $name, $bits, " {}, [{}], {};"),
                     out($class) before, in(reg64) $place, in($class) value)
            };
        }
        match $operation {
            Operation::Load => ptx!(concat!("ld.relaxed.", $scope, ".b", $bits, " {}, [{}];"),
                                    out($class) before, in(reg64) $place),
            Operation::Store => ptx!(concat!("st.relaxed.", $scope, ".b", $bits, " [{}], {};"),
                                     in(reg64) $place, in($class) value),
            Operation::CompareAndSwap => ptx!(
                concat!("atom.relaxed.", $scope, ".cas.b", $bits, " {}, [{}], {}, {};"),
                out($class) before, in(reg64) $place, in($class) expected, in($class) value),
            Operation::Swap => atom!(".exch.b"),
            Operation::Add => atom!(".add.u"),
            Operation::AddFloat => atom!(".add.f"),
            Operation::MinSigned => atom!(".min.s"),
            Operation::MinUnsigned => atom!(".min.u"),
            Operation::MaxSigned => atom!(".max.s"),
            Operation::MaxUnsigned => atom!(".max.u"),
            Operation::And => atom!(".and.b"),
            Operation::Or => atom!(".or.b"),
            Operation::Xor => atom!(".xor.b"),
        }
        u64::from(before)
    }};
}

macro_rules! scopes {
    ($($name:ident $scope:literal)*) => {$(
        impl Sealed for $name {}

        impl Scope for $name {
            #[inline(always)]
            unsafe fn apply<T: Scalar>(operation: Operation, place: *mut u8, value: u64, expected: u64) -> u64 {
                // SAFETY: passed on.
                unsafe {
                    match size_of::<T>() {
                        4 => scoped!($scope "32" u32 reg32, operation, place, value, expected),
                        _ => scoped!($scope "64" u64 reg64, operation, place, value, expected),
                    }
                }
            }

            #[inline(always)]
            fn fence() {
                // SAFETY: a fence only orders.
                unsafe { ptx!(concat!("membar.", $scope, ";")) }
            }
        }
    )*};
}
scopes!(Block "cta" System "sys");
