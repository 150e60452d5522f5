//! The device code of `--shadow` and `--canary`. `bridge/preload/shadow` launches it.
//!
//! A mask has one bit for each byte that a launch can write, which is set where it did. Bit numbers
//! agree with addresses modulo 256, so an aligned number's bits lie in one byte of the mask.
#![no_std]

mod compare;
mod copy;
mod number;
mod watch;

use ferry::prelude::*;

/// The values that a thread has in flight.
const EACH: usize = 4;

/// The first of this thread's indices in each round, and the distance between them.
fn rounds(count: u64) -> impl Iterator<Item = (u64, u64)> {
    let width = block::size()[0] as u64;
    let first = block::index()[0] as u64 * width * EACH as u64 + block::thread().get()[0] as u64;
    let step = grid::size()[0] as u64 * width * EACH as u64;
    core::iter::successors(Some(first), move |index| Some(index + step))
        .take_while(move |&index| index < count)
        .map(move |index| (index, width))
}

/// Where the bits for some memory begin in a mask.
#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Marks {
    mask: *mut u8,
    first: u64,
    /// If not 0, few bytes are marked, and no others are to be looked at.
    sparse: u64,
}

/// The numbers whose marks a thread looks at in one go, where few are marked.
const GROUP: u64 = 32;

/// Bit n of byte n.
const DIAGONAL: u64 = 0x8040_2010_0804_0201;
const LOW_BITS: u64 = 0x0101_0101_0101_0101;

/// 0xff in each byte that is not zero.
fn nonzero_bytes(word: u64) -> u64 {
    let seven = LOW_BITS * 0x7f;
    ((word | ((word & seven) + seven)) >> 7 & LOW_BITS) * 0xff
}

impl Marks {
    /// 0xff for each byte of the `T` at `offset` that is marked.
    ///
    /// # Safety
    ///
    /// The mask must have those bits.
    unsafe fn of<T>(self, offset: u64) -> u64 {
        let bit = self.first.wrapping_add(offset);
        // SAFETY: the caller's.
        let bits = u64::from(unsafe { *self.mask.add(bit as usize / 8) } >> (bit % 8));
        nonzero_bytes((bits & ((1 << size_of::<T>()) - 1)).wrapping_mul(LOW_BITS) & DIAGONAL)
    }

    /// Calls `visit` with the index and the marked bytes of each of this thread's share of `count`
    /// numbers, which lie `stride` bytes apart.
    ///
    /// # Safety
    ///
    /// The mask must have their bits.
    #[inline(always)]
    unsafe fn visit<T>(self, count: u64, stride: u64, mut visit: impl FnMut(u64, u64)) {
        let group = if self.sparse == 0 { 1 } else { GROUP };
        let groups = if self.sparse == 0 { count } else { count.div_ceil(GROUP) };
        for start in thread::grid_stride(groups).map(|index| index.get() as u64 * group) {
            let end = count.min(start + group);
            let word_of = |index: u64| ((self.first + index * stride) / 64) as usize;
            // SAFETY: the caller's. The mask is aligned, and has whole words.
            let word = |at: usize| unsafe { *self.mask.cast::<u64>().add(at) };
            if self.sparse != 0
                && (word_of(start)..word_of(end - 1) + 1).fold(0, |any, at| any | word(at)) == 0
            {
                continue;
            }
            for index in start..end {
                // SAFETY: the caller's.
                let marked = unsafe { self.of::<T>(index * stride) };
                if marked != 0 || self.sparse == 0 {
                    visit(index, marked);
                }
            }
        }
    }

    /// The word of the mask for up to 32 bytes from `offset` on, and `bits` in their place there.
    ///
    /// # Safety
    ///
    /// The mask must have those bits, in one aligned word.
    unsafe fn word<'a>(self, offset: u64, bits: u32) -> (&'a Atomic<u32>, u32) {
        let bit = self.first + offset;
        // SAFETY: the caller's.
        let word = unsafe { Atomic::from_ptr(self.mask.cast::<u32>().add(bit as usize / 32)) };
        (word, bits << (bit % 32))
    }
}
