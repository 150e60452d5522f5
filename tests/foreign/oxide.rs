//! Ports of program.cu in the kernel ABI of cuda-oxide, for rustc's own PTX back end. A slice or a
//! `DisjointSlice` is a pointer and a length, and a row width follows those. A struct or a closure is
//! one array of bytes. An instance of a generic kernel has a hash in its name, and a panic traps.
#![no_std]
#![feature(abi_ptx, stdarch_nvptx)]
#![allow(clippy::missing_safety_doc, clippy::too_many_arguments, improper_ctypes_definitions)]

use core::arch::nvptx as gpu;
use core::slice::{from_raw_parts, from_raw_parts_mut};

#[inline(always)]
unsafe fn column() -> usize {
    (gpu::_block_idx_x() * gpu::_block_dim_x() + gpu::_thread_idx_x()) as usize
}

#[inline(always)]
unsafe fn row() -> usize {
    (gpu::_block_idx_y() * gpu::_block_dim_y() + gpu::_thread_idx_y()) as usize
}

/// `slice[i]`, of the slice that these two parameters are.
#[inline(always)]
unsafe fn at<T: Copy>(pointer: *const T, len: usize, i: usize) -> T {
    *from_raw_parts(pointer, len).get(i).unwrap_or_else(|| gpu::trap())
}

/// `DisjointSlice::get_mut`.
#[inline(always)]
unsafe fn own<'a, T>(pointer: *mut T, len: usize, i: usize) -> Option<&'a mut T> {
    from_raw_parts_mut(pointer, len).get_mut(i)
}

/// `fn(a: &[f32], b: &[f32], c: DisjointSlice<f32>)`, which reads `b` at `$index`.
macro_rules! vecadd {
    ($name:ident, $index:expr) => {
        #[no_mangle]
        pub unsafe extern "ptx-kernel" fn $name(
            a: *const f32,
            a_len: usize,
            b: *const f32,
            b_len: usize,
            c: *mut f32,
            c_len: usize,
        ) {
            let i = column();
            if let Some(c) = own(c, c_len, i) {
                *c = at(a, a_len, i) + at(b, b_len, $index(i));
            }
        }
    };
}

vecadd!(vecadd, |i| i);
vecadd!(vecadd_wrong, |i| if i == 77 { 78 } else { i });
vecadd!(vecadd_past, |i| i + 1);

/// `fn scale<T>(factor: T, x: DisjointSlice<T>)`.
macro_rules! scale {
    ($name:ident, $float:ty) => {
        #[no_mangle]
        #[allow(non_snake_case)]
        pub unsafe extern "ptx-kernel" fn $name(factor: $float, x: *mut $float, x_len: usize) {
            if let Some(x) = own(x, x_len, column()) {
                *x *= factor;
            }
        }
    };
}

scale!(scale_TID_5d1f0c7a9be24436a1c08e7f3b92d6e4, f32);
scale!(scale_TID_c3a87e10f46b4d2995e7710ad84bf052, f64);

#[repr(C)]
pub struct Grid {
    nx: i32,
    ny: i32,
    weight: f32,
}

/// `fn(input: &[f32], out: DisjointSlice<f32, Runtime2DIndex>, g: Grid)`.
#[no_mangle]
pub unsafe extern "ptx-kernel" fn smooth(
    input: *const f32,
    input_len: usize,
    out: *mut f32,
    out_len: usize,
    width: u32,
    g: Grid,
) {
    let i = row() * width as usize + column();
    if column() > 0 && column() < g.nx as usize && row() < g.ny as usize {
        if let Some(out) = own(out, out_len, i) {
            *out = (at(input, input_len, i - 1) + at(input, input_len, i)) * g.weight;
        }
    }
}

/// What a closure has captured.
#[repr(C)]
pub struct Captures {
    backwards: bool,
    v: *const f64,
    v_len: usize,
    dt: f64,
}

/// `fn map<F>(f: F, x: DisjointSlice<f64>)`.
#[export_name = "map_TID_09b6e2d4417c4f0e8a3d55c1e6f7a820"]
pub unsafe extern "ptx-kernel" fn map(f: Captures, x: *mut f64, x_len: usize) {
    if let Some(x) = own(x, x_len, column()) {
        let v = at(f.v, f.v_len, column());
        *x = if f.backwards { *x - v } else { *x + v } * f.dt;
    }
}

/// `fn(v: DisjointSlice<f32>, u: &[f32])`, under a name as rustc mangles it.
#[export_name = "_ZN7kernels8subtract17h3f2a9c41d07be655E"]
pub unsafe extern "ptx-kernel" fn subtract(v: *mut f32, v_len: usize, u: *const f32, u_len: usize) {
    if let Some(v) = own(v, v_len, column()) {
        *v -= at(u, u_len, column());
    }
}

/// `fn(index: &[i32], table: &[f32], bias: Option<&[f32]>, out: DisjointSlice<f32>)`.
#[no_mangle]
pub unsafe extern "ptx-kernel" fn gather(
    index: *const i32,
    index_len: usize,
    table: *const f32,
    table_len: usize,
    bias: Option<&[f32]>,
    out: *mut f32,
    out_len: usize,
) {
    let i = column();
    if let Some(out) = own(out, out_len, i) {
        let value = at(table, table_len, at(index, index_len, i) as usize);
        *out = bias.map_or(value, |bias| value + at(bias.as_ptr(), bias.len(), i));
    }
}
