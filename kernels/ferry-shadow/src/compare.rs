//! Holding one kernel's results against another's.

use crate::number::Number;
use crate::{nonzero_bytes, rounds, Marks, EACH, LOW_BITS};
use ferry::prelude::*;

/// A pair of finite floats passes if it meets any one of these, given `by_value`.
#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Limits {
    absolute: f64,
    relative: f64,
    /// A smaller float, but for zero, may be an integer, and counts as one.
    least: f64,
    ulp: u64,
    by_value: u64,
    /// Padding lies this many bytes after the last byte of a field. For anything else it is 0.
    padding: u64,
    /// If not 0, these elements are known to be of that struct, and not other data behind its array.
    bounded: u64,
    /// If not 0, any NaN equals any NaN.
    nans_alike: u64,
}

/// `ferry_piece_tally`, as words. Those before `FIRST` are sums, and the rest are maxima, for which
/// the bits of a float that is not negative do as well as its value.
struct Tally([u64; LARGEST + 1]);

const UNEQUAL: usize = 0;
const FAILED: usize = 1;
const WILD: usize = 2;
const NEW_NANS: usize = 3;
const SHARED_NANS: usize = 4;
const WRITTEN: usize = 5;
const CHANGED: usize = 6;
const NOT_FINITE: usize = 7;
const UNMARKED: usize = 8;
const PADDING: usize = 9;
const ULPS: usize = 10;
const FIRST: usize = 18;
const WORST: usize = 19;
const WORST_ULP: usize = 20;
const WORST_ABSOLUTE: usize = 21;
const WORST_RELATIVE: usize = 22;
const LARGEST: usize = 23;

const ULP_BOUNDS: [u64; 7] = [1, 2, 4, 16, 256, 65536, 1 << 32];
/// These stand for missing data, and say nothing of a field's size. The first is NetCDF's.
const FILL_VALUES: [f64; 3] = [9.969_209_968_386_869e36, f32::MAX as f64, f64::MAX];
const INDEX_BITS: u32 = 40;

fn ulps_apart<T: Number>(a: T, b: T) -> u64 {
    let (from, to) = (a.bits() & !T::SIGN, b.bits() & !T::SIGN);
    if (a.bits() ^ b.bits()) & T::SIGN == 0 {
        from.abs_diff(to)
    } else {
        from + to
    }
}

/// A NaN as arithmetic makes it. Any other may be a negative integer that is kept among floats.
fn is_plain_nan<T: Number>(x: T) -> bool {
    x.value().is_nan() && (x.bits() & (T::QUIET - 1) == 0 || x.bits() == T::SIGN.wrapping_sub(1))
}

impl Tally {
    fn raise(&mut self, word: usize, value: u64) {
        self.0[word] = self.0[word].max(value);
    }

    /// Returns whether two finite floats pass, and their distance.
    fn add_finite<T: Number>(&mut self, a: T, b: T, limits: Limits) -> (bool, f64) {
        let (size, ulps) = (a.value().abs(), ulps_apart(a, b));
        let (error, scale) = ((a.value() - b.value()).abs(), size.max(b.value().abs()));
        let bucket = ULP_BOUNDS.iter().filter(|&&bound| ulps > bound).count();
        for candidate in 0..=ULP_BOUNDS.len() {
            self.0[ULPS + candidate] += u64::from(candidate == bucket);
        }
        self.raise(WORST_ULP, ulps);
        self.raise(WORST_ABSOLUTE, error.to_bits());
        self.raise(
            WORST_RELATIVE,
            if error == 0.0 { 0 } else { (error / scale).min(2.0).to_bits() },
        );
        if !FILL_VALUES.contains(&size) {
            self.raise(LARGEST, size.to_bits());
        }
        let close = error <= limits.absolute || ulps <= limits.ulp;
        (close || (error.is_finite() && error <= limits.relative * scale), error)
    }

    fn add<T: Number>(&mut self, index: u64, a: T, b: T, limits: Limits) {
        let (a_is_nan, b_is_nan) = (a.value().is_nan(), b.value().is_nan());
        self.0[SHARED_NANS] += u64::from(a_is_nan && b_is_nan);
        self.0[NOT_FINITE] += u64::from(!a.value().is_finite() && !b.value().is_finite());
        if a.bits() == b.bits() || (a_is_nan && b_is_nan && limits.nans_alike != 0) {
            return;
        }
        self.0[UNEQUAL] += 1;
        self.0[NEW_NANS] += u64::from(b_is_nan && !a_is_nan);
        let is_float = |x: f64| x.is_finite() && (x == 0.0 || x.abs() >= limits.least);
        let finite = T::SIGN != 0 && is_float(a.value()) && is_float(b.value());
        let (close, error) = if finite {
            self.add_finite(a, b, limits)
        } else {
            (is_plain_nan(a) && is_plain_nan(b), f64::INFINITY)
        };
        if !close || limits.by_value == 0 {
            self.0[FAILED] += 1;
            self.0[WILD] += u64::from(!finite);
            self.raise(FIRST, !index);
            self.raise(WORST, error.to_bits() >> INDEX_BITS << INDEX_BITS | index);
        }
    }
}

/// Sets `*found` if any number at `a` is not finite, or differs from the one at `b`. Nearly all
/// launches match, and this is all that they need.
///
/// # Safety
///
/// Each must have `count` aligned numbers, `stride` bytes apart.
#[kernel(
    float = "strict",
    instance(ferry_shadow_screen_u8 = <u8>),
    instance(ferry_shadow_screen_u16 = <u16>),
    instance(ferry_shadow_screen_u32 = <u32>),
    instance(ferry_shadow_screen_u64 = <u64>),
    instance(ferry_shadow_screen_f16 = <Half>),
    instance(ferry_shadow_screen_bf16 = <BFloat16>),
    instance(ferry_shadow_screen_f32 = <f32>),
    instance(ferry_shadow_screen_f64 = <f64>)
)]
pub unsafe fn screen<T: Number>(
    a: *const u8,
    b: *const u8,
    count: u64,
    stride: u64,
    found: *mut u64,
) {
    let pair = |index: u64| {
        let offset = (index.min(count - 1) * stride) as usize;
        // SAFETY: the index is below `count`.
        unsafe { (*a.add(offset).cast::<T>(), *b.add(offset).cast::<T>()) }
    };
    let suspect = rounds(count).any(|(first, width)| {
        let pairs: [(T, T); EACH] = core::array::from_fn(|n| pair(first + n as u64 * width));
        pairs
            .iter()
            .fold(false, |any, (a, b)| any | (a.bits() != b.bits()) | !a.value().is_finite())
    });
    if suspect {
        // SAFETY: it is only written atomically.
        unsafe { Atomic::<u64>::from_ptr(found) }.store(1);
    }
}

/// Holds the numbers at `b` against those at `a`, the program's memory. A byte that is not marked,
/// and that `b` has as it was `before`, is left out: something else may be writing it.
///
/// # Safety
///
/// All three must have `count` aligned numbers, `stride` bytes apart, which `marks` covers, and
/// `total` must be a `Tally`.
#[allow(clippy::too_many_arguments)]
#[kernel(
    float = "strict",
    instance(ferry_shadow_compare_u8 = <u8>),
    instance(ferry_shadow_compare_u16 = <u16>),
    instance(ferry_shadow_compare_u32 = <u32>),
    instance(ferry_shadow_compare_u64 = <u64>),
    instance(ferry_shadow_compare_f16 = <Half>),
    instance(ferry_shadow_compare_bf16 = <BFloat16>),
    instance(ferry_shadow_compare_f32 = <f32>),
    instance(ferry_shadow_compare_f64 = <f64>)
)]
pub unsafe fn compare<T: Number>(
    a: *const u8,
    b: *const u8,
    before: *const u8,
    marks: Marks,
    count: u64,
    stride: u64,
    limits: Limits,
    total: *mut u64,
) {
    let mut own = Tally([0; LARGEST + 1]);
    let add = |index: u64, marked: u64| {
        let offset = index * stride;
        // SAFETY: the index is below `count`.
        let read = |side: *const u8| unsafe { *side.add(offset as usize).cast::<T>() }.bits();
        let (a, b, was) = (read(a), read(b), read(before));
        let counted = marked | nonzero_bytes(b ^ was);
        own.0[UNMARKED] += u64::from((a ^ was) & !counted != 0);
        let a = a & counted | was & !counted;
        // SAFETY: the field is part of the same element.
        let has_field = || unsafe { marks.of::<u8>(offset.wrapping_sub(limits.padding)) } != 0;
        let unused = limits.bounded != 0 || a == was || b == was;
        if counted != 0 && limits.padding != 0 && unused && has_field() {
            own.0[PADDING] += u64::from(a != b);
        } else if counted != 0 {
            own.0[WRITTEN] += 1;
            own.0[CHANGED] += u64::from(a != was);
            own.add(index, T::with_bits(a), T::with_bits(b), limits);
        }
    };
    // SAFETY: the caller's.
    unsafe { marks.visit::<T>(count, stride, add) };
    for (word, value) in own.0.into_iter().enumerate() {
        // SAFETY: all threads of a warp come here, and skip the same words.
        if !unsafe { raw::any(u32::MAX, value != 0) } {
            continue;
        }
        let combine = |x: u64, y: u64| if word < FIRST { x + y } else { x.max(y) };
        // SAFETY: likewise.
        let exchange = |value, bits| unsafe { raw::shuffle_xor(u32::MAX, value, bits) };
        let value =
            [16, 8, 4, 2, 1].into_iter().fold(value, |x, bits| combine(x, exchange(x, bits)));
        // SAFETY: the word is inside the tally, which is only updated atomically.
        let total: &Atomic<u64> = unsafe { Atomic::from_ptr(total.add(word)) };
        if warp::lane() == 0 {
            let _ = if word < FIRST { total.fetch_add(value) } else { total.fetch_max(value) };
        }
    }
}

/// Changes each marked number at `now` that differs from the one at `before`.
///
/// # Safety
///
/// Each must have `count` aligned numbers, `stride` bytes apart, which `marks` covers.
#[kernel(
    instance(ferry_shadow_perturb_u8 = <u8>),
    instance(ferry_shadow_perturb_u16 = <u16>),
    instance(ferry_shadow_perturb_u32 = <u32>),
    instance(ferry_shadow_perturb_u64 = <u64>),
    instance(ferry_shadow_perturb_f16 = <Half>),
    instance(ferry_shadow_perturb_bf16 = <BFloat16>),
    instance(ferry_shadow_perturb_f32 = <f32>),
    instance(ferry_shadow_perturb_f64 = <f64>)
)]
pub unsafe fn perturb<T: Number>(
    now: *mut u8,
    before: *const u8,
    marks: Marks,
    count: u64,
    stride: u64,
) {
    let perturb = |index: u64, marked: u64| {
        let offset = (index * stride) as usize;
        // SAFETY: the index is below `count`, and no other thread has it.
        let (now, before) =
            unsafe { (&mut *now.add(offset).cast::<T>(), *before.add(offset).cast::<T>()) };
        let changed = nonzero_bytes(now.bits() ^ before.bits()) & marked;
        if changed != 0 {
            *now = now.perturbed(changed);
        }
    };
    // SAFETY: the caller's.
    unsafe { marks.visit::<T>(count, stride, perturb) };
}

/// Gives each marked number at `now` another value, which varies with its index. With `gently`, an
/// integer changes only in its lowest bits, and a `bool` stays one.
///
/// # Safety
///
/// It must have `count` aligned numbers, `stride` bytes apart, which `marks` covers.
#[kernel(
    float = "strict",
    instance(ferry_shadow_poison_u8 = <u8>),
    instance(ferry_shadow_poison_u16 = <u16>),
    instance(ferry_shadow_poison_u32 = <u32>),
    instance(ferry_shadow_poison_u64 = <u64>),
    instance(ferry_shadow_poison_f16 = <Half>),
    instance(ferry_shadow_poison_bf16 = <BFloat16>),
    instance(ferry_shadow_poison_f32 = <f32>),
    instance(ferry_shadow_poison_f64 = <f64>)
)]
pub unsafe fn poison<T: Number>(
    now: *mut u8,
    marks: Marks,
    count: u64,
    stride: u64,
    seed: u64,
    gently: u64,
) {
    let poison = |index: u64, marked: u64| {
        if marked == 0 {
            return;
        }
        // SAFETY: the index is below `count`, and no other thread has it.
        let place = unsafe { now.add((index * stride) as usize) };
        // SAFETY: likewise.
        let old = unsafe { *place.cast::<T>() };
        let chance = (scramble(scramble(index ^ seed << INDEX_BITS)) >> 32) as u32;
        let whole = marked.count_ones() as usize == 8 * size_of::<T>();
        let new = if T::SIGN != 0 && whole {
            old.poisoned(chance).bits()
        } else {
            let lowest = marked & marked.wrapping_neg();
            let flips = if size_of::<T>() == 1 { 1 } else { u64::from(1 + chance % 3) };
            let others = if gently == 0 { marked & LOW_BITS } else { 0 };
            old.bits() ^ ((lowest * flips) | others)
        };
        for byte in (0..size_of::<T>()).filter(|byte| marked >> (8 * byte) & 1 != 0) {
            // SAFETY: it is a byte of that number.
            unsafe { *place.add(byte) = (new >> (8 * byte)) as u8 };
        }
    };
    // SAFETY: the caller's.
    unsafe { marks.visit::<T>(count, stride, poison) };
}

fn scramble(x: u64) -> u64 {
    (x ^ x >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Adds to `*sum` a number that changes with any of the numbers at `from`.
///
/// # Safety
///
/// There must be `count` aligned numbers.
#[kernel(instance(ferry_shadow_checksum_u8 = <u8>), instance(ferry_shadow_checksum_u64 = <u64>))]
pub unsafe fn checksum<T: Number>(from: *const u8, count: u64, sum: *mut u64) {
    let own = thread::grid_stride(count).fold(0u64, |own, index| {
        // SAFETY: the index is below `count`.
        let place = unsafe { from.cast::<T>().add(index.get()) };
        // SAFETY: likewise.
        own.wrapping_add(scramble(scramble(scramble(place as u64) ^ unsafe { *place }.bits())))
    });
    // SAFETY: all threads come here.
    let exchange = |value, bits| unsafe { raw::shuffle_xor(u32::MAX, value, bits) };
    let all = [16, 8, 4, 2, 1].into_iter().fold(own, |x, bits| x.wrapping_add(exchange(x, bits)));
    if warp::lane() == 0 {
        // SAFETY: it is only updated atomically.
        unsafe { Atomic::<u64>::from_ptr(sum) }.fetch_add(all);
    }
}
