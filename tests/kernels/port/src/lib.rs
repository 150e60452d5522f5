//! Each module ports the C++ header of its name.
#![no_std]

pub mod blocks;
pub mod buffers;
pub mod faults;
pub mod maths;
pub mod primitives;
pub mod unordered;
pub mod views;
