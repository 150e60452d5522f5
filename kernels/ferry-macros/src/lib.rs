//! The macros of the `ferry` crate. Use them through it.

mod derive;
mod entry;
mod expression;
mod kernel;
mod options;
mod owned;
mod parameter;
mod record;
mod tokens;

use proc_macro::TokenStream;

/// Makes a function a GPU kernel.
///
/// | Option | Meaning |
/// |---|---|
/// | `replaces = "ns::name<T>"` | the C++ kernel, where its name alone does not say |
/// | `float = "contract"`, `"strict"` or `"fast"` | this kernel's float policy |
/// | `block = (x, y, z)` | the one block shape that it runs with |
/// | `launch_bounds = (threads, blocks)` | as `__launch_bounds__` |
/// | `len = rest` | `#[len(rest)]` for each slice that has no length |
/// | `instance(name = <A, B>, options...)` | one kernel made from a generic function |
///
/// | On a parameter | Meaning |
/// |---|---|
/// | `#[len(n)]`, `#[len(nx, ny, nz)]` | a slice is passed as a bare pointer, with these extents |
/// | `#[len(rest)]` | it reaches to the end of its allocation, or to the next buffer |
/// | `#[view(expression)]` | reshapes the buffer's `Layout` |
/// | `#[owned(X + n * Y)]` | short for a view by `Layout::owned`; it may end in `len = n` |
/// | `#[in_place(other)]` | this read-only buffer may be the written buffer `other` |
/// | `#[from(value.field)]` | the buffer is not passed: its pointer is inside another parameter |
/// | `#[restrict]` | a raw pointer is `__restrict__` |
///
/// Below it, `#[variables(ns::{a, b}: f64)]` adds the parameters `#[variable("ns::a")] a: &f64` and
/// so on.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    kernel::expand(options, item).unwrap_or_else(tokens::Error::into_tokens)
}

/// Lets a `#[repr(C)]` struct of plain data be passed to a kernel, and records its layout.
#[proc_macro_derive(DeviceCopy)]
pub fn device_copy(item: TokenStream) -> TokenStream {
    derive::expand(item).unwrap_or_else(tokens::Error::into_tokens)
}
