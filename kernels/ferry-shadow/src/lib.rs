//! The kernels of `--shadow` and `--canary`. `bridge/swap/shadow/bench.c` launches them.
#![no_std]

use ferry::prelude::*;

/// The values that a thread has in flight.
const EACH: usize = 4;

/// The bits of a number, and what they mean if it is a float.
pub trait Number: Copy {
    /// The sign bit of a float; 0 for any other number.
    const SIGN: u64;
    fn bits(self) -> u64;
    fn value(self) -> f64;
    fn perturbed(self) -> Self;
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Number for $type {
            const SIGN: u64 = 0;
            fn bits(self) -> u64 { self.into() }
            fn value(self) -> f64 { 0.0 }
            fn perturbed(self) -> Self { self ^ 1 }
        }
    )*};
}
integers!(u8, u16, u32, u64);

macro_rules! floats {
    ($($type:ty),*) => {$(
        impl Number for $type {
            const SIGN: u64 = (-0.0 as $type).to_bits() as u64;
            fn bits(self) -> u64 { self.to_bits().into() }
            fn value(self) -> f64 { self.into() }
            fn perturbed(self) -> Self {
                if self == 0.0 { 1.0 / 1024.0 } else { self * (1.0 + 1.0 / 1024.0) }
            }
        }
    )*};
}
floats!(f32, f64);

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
}

/// `ferry_piece_tally`, as words. Those before `FIRST` are sums, and the rest are maxima, for which
/// the bits of a float that is not negative do as well as its value.
struct Tally([u64; 19]);

const UNEQUAL: usize = 0;
const FAILED: usize = 1;
const WILD: usize = 2;
const NEW_NANS: usize = 3;
const SHARED_NANS: usize = 4;
const ULPS: usize = 5;
const FIRST: usize = 13;
const WORST: usize = 14;
const WORST_ULP: usize = 15;
const WORST_ABSOLUTE: usize = 16;
const WORST_RELATIVE: usize = 17;
const LARGEST: usize = 18;

const ULP_BOUNDS: [u64; 7] = [1, 2, 4, 16, 256, 65536, 1 << 32];
const INDEX_BITS: u32 = 40;

fn ulps_apart<T: Number>(a: T, b: T) -> u64 {
    let (from, to) = (a.bits() & !T::SIGN, b.bits() & !T::SIGN);
    if (a.bits() ^ b.bits()) & T::SIGN == 0 {
        from.abs_diff(to)
    } else {
        from + to
    }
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
        self.raise(LARGEST, size.to_bits());
        let close = error <= limits.absolute || ulps <= limits.ulp;
        (close || (error.is_finite() && error <= limits.relative * scale), error)
    }

    fn add<T: Number>(&mut self, index: u64, a: T, b: T, limits: Limits) {
        let (a_is_nan, b_is_nan) = (a.value().is_nan(), b.value().is_nan());
        self.0[SHARED_NANS] += u64::from(a_is_nan && b_is_nan);
        if a.bits() == b.bits() {
            return;
        }
        self.0[UNEQUAL] += 1;
        self.0[NEW_NANS] += u64::from(b_is_nan && !a_is_nan);
        let is_float = |x: f64| x.is_finite() && (x == 0.0 || x.abs() >= limits.least);
        let finite = T::SIGN != 0 && is_float(a.value()) && is_float(b.value());
        let (close, error) = if finite {
            self.add_finite(a, b, limits)
        } else {
            (a_is_nan && b_is_nan, f64::INFINITY)
        };
        if !close || limits.by_value == 0 {
            self.0[FAILED] += 1;
            self.0[WILD] += u64::from(!finite);
            self.raise(FIRST, !index);
            self.raise(WORST, error.to_bits() >> INDEX_BITS << INDEX_BITS | index);
        }
    }
}

/// The first of this thread's indices in each round, and the distance between them.
fn rounds(count: u64) -> impl Iterator<Item = (u64, u64)> {
    let width = block::size()[0] as u64;
    let first = block::index()[0] as u64 * width * EACH as u64 + block::thread().get()[0] as u64;
    let step = grid::size()[0] as u64 * width * EACH as u64;
    core::iter::successors(Some(first), move |index| Some(index + step))
        .take_while(move |&index| index < count)
        .map(move |index| (index, width))
}

/// Holds the numbers at `b` against those at `a`.
///
/// # Safety
///
/// Each must have `count` aligned numbers, `stride` bytes apart, and `total` must be a `Tally`.
#[kernel(
    float = "strict",
    instance(ferry_shadow_compare_u8 = <u8>),
    instance(ferry_shadow_compare_u16 = <u16>),
    instance(ferry_shadow_compare_u32 = <u32>),
    instance(ferry_shadow_compare_u64 = <u64>),
    instance(ferry_shadow_compare_f32 = <f32>),
    instance(ferry_shadow_compare_f64 = <f64>)
)]
pub unsafe fn compare<T: Number>(
    a: *const u8,
    b: *const u8,
    count: u64,
    stride: u64,
    limits: Limits,
    total: *mut u64,
) {
    let pair = |index: u64| {
        let offset = (index.min(count - 1) * stride) as usize;
        // SAFETY: the index is below `count`.
        unsafe { (*a.add(offset).cast::<T>(), *b.add(offset).cast::<T>()) }
    };
    // Nearly all launches match, so a first pass with few registers only looks for anything else.
    let suspect = rounds(count).any(|(first, width)| {
        let pairs: [(T, T); EACH] = core::array::from_fn(|n| pair(first + n as u64 * width));
        pairs.iter().fold(false, |any, (a, b)| any | (a.bits() != b.bits()) | a.value().is_nan())
    });
    if warp::ballot(suspect) == 0 {
        return;
    }
    let mut own = Tally([0; 19]);
    for (first, width) in rounds(count) {
        for index in (0..EACH as u64).map(|n| first + n * width).filter(|&index| index < count) {
            let (a, b) = pair(index);
            own.add(index, a, b, limits);
        }
    }
    for (word, value) in own.0.into_iter().enumerate() {
        let combine = |x: u64, y: u64| if word < FIRST { x + y } else { x.max(y) };
        // SAFETY: the ballot brought the whole warp here.
        let exchange = |value, bits| unsafe { raw::shuffle_xor(u32::MAX, value, bits) };
        let value =
            [16, 8, 4, 2, 1].into_iter().fold(value, |x, bits| combine(x, exchange(x, bits)));
        // SAFETY: the word is inside the tally, which is only updated atomically.
        let total: &Atomic<u64> = unsafe { Atomic::from_ptr(total.add(word)) };
        if warp::lane() == 0 && value != 0 {
            let _ = if word < FIRST { total.fetch_add(value) } else { total.fetch_max(value) };
        }
    }
}

/// Changes each number at `now` that differs from the one at `before`.
///
/// # Safety
///
/// Each must have `count` aligned numbers, `stride` bytes apart.
#[kernel(
    instance(ferry_shadow_perturb_u8 = <u8>),
    instance(ferry_shadow_perturb_u16 = <u16>),
    instance(ferry_shadow_perturb_u32 = <u32>),
    instance(ferry_shadow_perturb_u64 = <u64>),
    instance(ferry_shadow_perturb_f32 = <f32>),
    instance(ferry_shadow_perturb_f64 = <f64>)
)]
pub unsafe fn perturb<T: Number>(now: *mut u8, before: *const u8, count: u64, stride: u64) {
    for offset in thread::grid_stride(count).map(|index| index.get() * stride as usize) {
        // SAFETY: the index is below `count`, and no other thread has it.
        let (now, before) =
            unsafe { (&mut *now.add(offset).cast::<T>(), *before.add(offset).cast::<T>()) };
        if now.bits() != before.bits() {
            *now = now.perturbed();
        }
    }
}

/// Copies `count` blocks of 16 bytes to two places.
///
/// # Safety
///
/// All three must be aligned to 16 bytes, and must not overlap.
#[kernel]
pub unsafe fn ferry_shadow_duplicate(from: *const u8, first: *mut u8, second: *mut u8, count: u64) {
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
