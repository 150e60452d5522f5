//! The macros of the `ferry` crate. Use them through it.

mod derive;
mod entry;
mod expression;
mod external;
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

/// Declares `__device__` functions of C++, on an `unsafe extern "C++"` block. `ferry build` has nvcc
/// compile them, checks their signatures, and inlines them.
///
/// | Option | Meaning |
/// |---|---|
/// | `include = "eos.cuh"` | a file to include, from this file's folder or the toolkit; may be repeated |
/// | `flag = "-DDOUBLE"` | a flag for nvcc; may be repeated |
/// | `arch = "sm_90"` | the GPU that nvcc compiles for, which sets `__CUDA_ARCH__` |
/// | `source = "..."` | further C++, such as a wrapper of a method |
///
/// On a function, `#[link_name = "ns::f<2>(float, State *)"]` gives its name in C++. Only an overload
/// needs the parameters.
#[proc_macro_attribute]
pub fn cxx(options: TokenStream, item: TokenStream) -> TokenStream {
    external::import(options, item).unwrap_or_else(tokens::Error::into_tokens)
}

/// Lets C++ kernels call a function, through the header that `ferry build --device-header` writes.
#[proc_macro_attribute]
pub fn device(options: TokenStream, item: TokenStream) -> TokenStream {
    external::export(options, item).unwrap_or_else(tokens::Error::into_tokens)
}
