//! Stands in for the part of cudarc that the launchers and their tests use, since the tests download
//! nothing. It has cudarc's signatures, and calls the real driver API. Every buffer tracks its
//! readers and writers with events, as cudarc's do once a context has several streams.
#![allow(clippy::missing_safety_doc, clippy::len_without_is_empty)]

// The tests also take this crate for `half`.
macro_rules! halves {
    ($($name:ident)*) => {$(
        #[allow(non_camel_case_types)]
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct $name(u16);

        impl $name {
            pub fn from_bits(bits: u16) -> Self {
                $name(bits)
            }
        }
    )*};
}
halves!(f16 bf16);

pub mod driver {
    pub use crate::safe::*;
    pub use crate::{result, result::DriverError, sys};
}

#[doc(hidden)]
pub mod result;
mod safe;
#[doc(hidden)]
pub mod sys;
