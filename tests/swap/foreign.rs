//! A port of bump that knows nothing of ferry, for rustc's own PTX back end.
#![no_std]
#![feature(abi_ptx, stdarch_nvptx)]

use core::arch::nvptx::{_block_dim_x, _block_idx_x, _thread_idx_x};

/// # Safety
///
/// Both buffers must hold `n` elements.
#[no_mangle]
pub unsafe extern "ptx-kernel" fn bump(out: *mut f32, input: *const f32, n: i32) {
    let i = (_block_idx_x() * _block_dim_x() + _thread_idx_x()) as usize;
    if i < n as usize {
        *out.add(i) += 100.0 * *input.add(i);
    }
}
