//! The device API of ferry's GPU kernels.
//!
//! ```
//! use ferry::prelude::*;
//!
//! #[kernel]
//! pub fn triad(#[len(n)] a: &mut [f64], #[len(n)] b: &[f64], #[len(n)] c: &[f64], s: f64, n: i32) {
//!     let i = thread::index_1d();
//!     if i < a.len() {
//!         a[i] = b[i] + s * c[i];
//!     }
//! }
//! ```
//!
//! `ferry build` compiles kernels to PTX. On the host they are only type-checked, and whatever
//! needs a GPU panics.
#![no_std]
#![warn(missing_docs, unsafe_op_in_unsafe_fn, clippy::undocumented_unsafe_blocks)]

// The derive macro names this crate.
extern crate self as ferry;

#[macro_use]
mod device;
#[macro_use]
mod math;

mod atomic;
pub mod block;
pub mod cluster;
pub mod complex;
pub mod cub;
pub mod fast;
mod field;
pub mod grid;
pub mod half;
#[allow(missing_docs)]
mod launch;
pub mod layout;
mod number;
mod offset;
pub mod packed;
pub mod pipeline;
#[allow(missing_docs)]
mod print;
mod ptx;
pub mod raw;
#[allow(missing_docs)]
mod record;
mod rounding;
pub mod scope;
mod stride;
mod tensor;
mod texture;
pub mod thread;
mod tile;
mod types;
mod unordered;
pub mod vector;
mod view;
pub mod warp;

pub use atomic::Atomic;
pub use ferry_macros::{cxx, device, kernel, DeviceCopy};
pub use field::{Around, Coordinates, Field};
pub use layout::{Layout, Owned, Owner};
pub use math::Real;
pub use number::Number;
pub use offset::Offset;
pub use rounding::{Round, Rounded};
pub use stride::{halving, Stride};
pub use tensor::{mma, wmma};
pub use texture::{Texel, Texture};
pub use tile::{Phase, Reading, Tile, Writing};
pub use types::{
    reinterpret, reinterpret_mut, Aligned, Bool, DeviceCopy, Element, Integer, Pointee, Scalar,
    Shuffled,
};
pub use unordered::Unordered;
pub use view::{InPlace, ViewMut};

/// All that most kernels need.
pub mod prelude {
    pub use crate::complex::{Complex32, Complex64, CuComplex as _};
    pub use crate::half::{BFloat16, BFloat162, Half, Half2, Relation};
    pub use crate::vector::*;
    pub use crate::Stride as _;
    pub use crate::{block, cluster, cub, fast, grid, packed, pipeline, raw, scope, thread, warp};
    pub use crate::{halving, reinterpret, reinterpret_mut};
    pub use crate::{kernel, member, printf, ptx, shared, unroll};
    pub use crate::{mma, wmma};
    pub use crate::{
        Aligned, Atomic, Bool, DeviceCopy, Field, Layout, Offset, Owned, Owner, Real, Round,
        Rounded, Texture, Tile, Unordered, ViewMut,
    };
    pub use ferry_macros::{cxx, device};
}

/// What the macros expand to. It is no part of the API.
#[doc(hidden)]
pub mod __private {
    #[cfg(target_arch = "nvptx64")]
    pub use crate::device::call_cxx;
    pub use crate::launch::*;
    pub use crate::print::*;
    pub use crate::record::*;
    pub use crate::types::{Member, Type};
}

mod sealed {
    pub trait Sealed {}
}
