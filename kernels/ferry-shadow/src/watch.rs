//! What a twin calls. These are written as kernels, and `bridge/ptx/rewrite/twin.c` copies them into
//! each twin as functions. So they take only words, and must not panic.

use crate::Marks;
use ferry::prelude::*;

const STRAY_SLOTS: u64 = 4096;
const PAGE_BITS: u32 = 12;
/// Where a stray keeps the kind of its store, above the address.
const KIND_SHIFT: u32 = 60;
/// The thread goes on after a stray store.
const GOES_ON: u64 = 1 << 16;
/// Many threads may store to one place, and would queue to mark it again.
const ATOMIC: u64 = 1 << 17;

/// Memory that may be written: from `start` to before `end`, with its first bit in the mask.
#[repr(C)]
struct Span {
    start: u64,
    end: u64,
    bit: u64,
}

/// `ferry_watch`, which `bridge/preload/shadow/memory/workspace.h` describes.
#[repr(C)]
struct Watch {
    spans: *const Span,
    span_count: u64,
    mask: *mut u8,
    log: *mut u8,
    log_capacity: u64,
    log_length: Atomic<u64>,
    strayed: Atomic<u64>,
    sought: u64,
    writer: Atomic<u64>,
    strays: [Atomic<u64>; STRAY_SLOTS as usize],
}

fn end_thread() {
    // SAFETY: a twin's threads hold nothing that has to be given back.
    unsafe { ptx!("exit;") };
}

fn flat_thread() -> u64 {
    let flat = |[x, y, z]: [i32; 3], [width, height, _]: [i32; 3]| {
        x as u64 + width as u64 * (y as u64 + height as u64 * z as u64)
    };
    flat(block::index(), grid::size()) << 10 | flat(block::thread().get(), block::size())
}

/// Marks the bytes of a store. One that is misaligned, or lies in no span, is noted, and its thread
/// ends before it.
///
/// `store` has its size in the first byte, and its kind in the second. Flags follow.
///
/// # Safety
///
/// `watch` must be a `Watch` whose spans are in order.
#[kernel]
pub unsafe fn ferry_shadow_mark(watch: u64, address: u64, store: u64) {
    // SAFETY: the caller's.
    let watch = unsafe { &*(watch as *const Watch) };
    let size = store & 0xff;
    if watch.sought.wrapping_sub(address) < size {
        watch.writer.store(flat_thread() + 1);
    }
    let mut stray = address;
    let aligned = address & (size - 1) == 0;
    let (mut low, mut high) = (0, if aligned { watch.span_count as usize } else { 0 });
    while low < high {
        let middle = (low + high) / 2;
        // SAFETY: that is below the count.
        let span = unsafe { &*watch.spans.add(middle) };
        if address < span.start {
            high = middle;
        } else if address >= span.end {
            low = middle + 1;
        } else if size <= span.end - address {
            let marks = Marks { mask: watch.mask, first: span.bit, sparse: 0 };
            // SAFETY: the store is in the span, and aligned.
            let (word, bits) =
                unsafe { marks.word(address - span.start, ((1u64 << size) - 1) as u32) };
            if store & ATOMIC == 0 || word.load() & bits != bits {
                word.fetch_or(bits);
            }
            return;
        } else {
            stray = span.end;
            break;
        }
    }
    // Strays that meet in a slot are not lost: the twin runs again until it finds none.
    let slot = (stray >> PAGE_BITS) % STRAY_SLOTS;
    watch.strays[slot as usize].store(stray << 4 >> 4 | (store >> 8 & 0xf) << KIND_SHIFT);
    watch.strayed.store(1);
    if store & GOES_ON == 0 {
        raw::fence::<scope::Device>();
        end_thread();
    }
}

/// Ends the thread if any has strayed.
///
/// # Safety
///
/// `watch` must be a `Watch`.
#[kernel]
pub unsafe fn ferry_shadow_check(watch: u64) {
    // SAFETY: the caller's.
    if unsafe { &*(watch as *const Watch) }.strayed.load() != 0 {
        end_thread();
    }
}

/// A byte of any space. The compiler would take a kernel's parameter for a global address.
unsafe fn byte_at(address: u64) -> u8 {
    let byte: u32;
    // SAFETY: the caller's.
    unsafe { ptx!("ld.u8 {}, [{}];", out(reg32) byte, in(reg64) address) };
    byte as u8
}

unsafe fn put_string(mut address: u64, put: &mut impl FnMut(u8)) {
    loop {
        // SAFETY: the caller's.
        let byte = if address == 0 { 0 } else { unsafe { byte_at(address) } };
        put(byte);
        address += 1;
        if byte == 0 {
            return;
        }
    }
}

/// Gives `put` the format, and then each value that it takes: 4 or 8 bytes, and after the address
/// of a string, the string. `bridge/base/device_printf.c` reads formats in the same way.
unsafe fn serialise(format: u64, mut values: u64, mut put: impl FnMut(u8)) {
    // SAFETY: the caller's, as for printf.
    unsafe {
        put_string(format, &mut put);
        let (mut inside, mut long) = (false, false);
        for letter in (format..u64::MAX).map(|at| byte_at(at)).take_while(|&letter| letter != 0) {
            if !inside {
                (inside, long) = (letter == b'%', false);
                continue;
            }
            long |= matches!(letter, b'l' | b'z' | b'j' | b't');
            inside = matches!(letter, b'0'..=b'9' | b'#' | b'-' | b' ' | b'+' | b'.' | b'*')
                || matches!(letter, b'h' | b'l' | b'z' | b'j' | b't');
            let size: u64 = match letter {
                b'd' | b'i' | b'o' | b'u' | b'x' | b'X' if long => 8,
                b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'c' | b'*' => 4,
                b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'a' | b'A' | b'p' | b's' => 8,
                _ => continue,
            };
            values = (values + size - 1) & size.wrapping_neg();
            let mut word = 0;
            for byte in 0..size {
                word |= u64::from(byte_at(values + byte)) << (8 * byte);
                put(byte_at(values + byte));
            }
            values += size;
            if letter == b's' {
                put_string(word, &mut put);
            }
        }
    }
}

/// Adds a call of printf to the log: its length and its thread as words, and then its bytes.
///
/// # Safety
///
/// `watch` must be a `Watch`, and the rest is as for `vprintf`.
#[kernel]
pub unsafe fn ferry_shadow_print(watch: u64, format: u64, values: u64) {
    if format == 0 {
        return;
    }
    let thread = flat_thread();
    // SAFETY: the caller's. Nothing is written beyond the part of the log that this call took.
    unsafe {
        let watch = &*(watch as *const Watch);
        let mut length = 16u64;
        serialise(format, values, |_| length += 1);
        length = (length + 7) & !7;
        let start = watch.log_length.fetch_add(length);
        if start + length <= watch.log_capacity {
            let entry = watch.log.add(start as usize);
            *entry.cast::<[u64; 2]>() = [length, thread];
            let mut at = 16;
            serialise(format, values, |byte| {
                if at < length {
                    *entry.add(at as usize) = byte;
                }
                at += 1;
            });
        }
    }
}
