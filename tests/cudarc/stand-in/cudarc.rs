//! Stands in for the part of cudarc that the launchers and their tests use, since the tests download
//! nothing. It has cudarc's signatures, and calls the real driver API. Every buffer tracks its
//! readers and writers with events, as cudarc's do once a context has several streams.
#![allow(clippy::missing_safety_doc, clippy::len_without_is_empty)]

pub mod driver {
    pub use crate::safe::*;
    pub use crate::{result, result::DriverError, sys};
}

#[doc(hidden)]
pub mod result;
mod safe;
#[doc(hidden)]
pub mod sys;
