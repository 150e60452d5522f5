//! Moving bytes between the program's memory and its copies.

use crate::number::Number;
use crate::{nonzero_bytes, rounds, Marks, DIAGONAL, EACH, LOW_BITS};
use ferry::prelude::*;

/// Copies `count` blocks of 16 bytes to two places.
///
/// # Safety
///
/// All three must be aligned to 16 bytes, and must not overlap.
#[kernel]
pub unsafe fn ferry_shadow_duplicate_u128(
    from: *const u8,
    first: *mut u8,
    second: *mut u8,
    count: u64,
) {
    for (start, width) in rounds(count) {
        let at = |n: usize| (start + n as u64 * width).min(count - 1) as usize;
        // SAFETY: each index is below `count`. Only one thread writes it.
        unsafe {
            let blocks: [u128; EACH] = core::array::from_fn(|n| *from.cast::<u128>().add(at(n)));
            for (n, block) in
                blocks.into_iter().enumerate().filter(|&(n, _)| start + n as u64 * width < count)
            {
                *first.cast::<u128>().add(at(n)) = block;
                *second.cast::<u128>().add(at(n)) = block;
            }
        }
    }
}

/// Copies what the driver cannot, such as the device's heap.
///
/// # Safety
///
/// Each must have `count` aligned numbers, and they must not overlap.
#[kernel(instance(ferry_shadow_copy_u8 = <u8>), instance(ferry_shadow_copy_u64 = <u64>))]
pub unsafe fn copy<T: Number>(from: *const u8, to: *mut u8, count: u64) {
    for index in thread::grid_stride(count).map(|index| index.get()) {
        // SAFETY: the index is below `count`, and no other thread has it.
        unsafe { *to.cast::<T>().add(index) = *from.cast::<T>().add(index) };
    }
}

/// What `settle` works on. Either of `save` and `restore` may be null.
#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Sides {
    live: *mut u8,
    before: *const u8,
    save: *mut u8,
    restore: *const u8,
}

/// Gives `save` the marked bytes of `live`, with the rest as they were `before`. Then gives those
/// of `live` that are marked and differ from `restore` that value, and writes no other.
///
/// A byte that has changed and is not marked sets `*unmarked`. If that is null, it is marked first.
///
/// # Safety
///
/// Each side must have `count` aligned numbers, which `marks` covers.
#[kernel(instance(ferry_shadow_settle_u8 = <u8>), instance(ferry_shadow_settle_u64 = <u64>))]
pub unsafe fn settle<T: Number>(sides: Sides, marks: Marks, count: u64, unmarked: *mut u64) {
    let settle = |index: u64, mut marked: u64| {
        let offset = index as usize * size_of::<T>();
        // SAFETY: the index is below `count`, and no other thread has it.
        unsafe {
            let read = |side: *const u8| (*side.add(offset).cast::<T>()).bits();
            let (now, was) = (read(sides.live), read(sides.before));
            let others = nonzero_bytes(now ^ was) & !marked;
            if others != 0 && unmarked.is_null() {
                let bytes = ((others & DIAGONAL).wrapping_mul(LOW_BITS) >> 56) as u32;
                let (word, bits) = marks.word(offset as u64, bytes);
                word.fetch_or(bits);
                marked |= others;
            } else if others != 0 {
                Atomic::<u64>::from_ptr(unmarked).store(1);
            }
            if !sides.save.is_null() {
                *sides.save.add(offset).cast::<T>() = T::with_bits(now & marked | was & !marked);
            }
            let wanted = if sides.restore.is_null() { now } else { read(sides.restore) };
            let wrong = nonzero_bytes(now ^ wanted) & marked;
            if wrong != 0 && marked.count_ones() as usize == 8 * size_of::<T>() {
                *sides.live.add(offset).cast::<T>() = T::with_bits(wanted);
            } else if wrong != 0 {
                for byte in (0..size_of::<T>()).filter(|byte| wrong >> (8 * byte) & 1 != 0) {
                    *sides.live.add(offset + byte) = (wanted >> (8 * byte)) as u8;
                }
            }
        }
    };
    // SAFETY: the caller's.
    unsafe { marks.visit::<T>(count, size_of::<T>() as u64, settle) };
}
