//! Ports of kernels.cuh. One that has its kernel's name is right; the others are not.
#![allow(clippy::redundant_closure_call)] // the macros take formulas as closures
use ferry::prelude::*;

/// Ports of `accumulate`, each with a last word on the value that it stores.
macro_rules! accumulate {
    ($($name:ident: $value:expr;)*) => {$(
        #[kernel(replaces = "accumulate")]
        pub fn $name(#[len(n)] out: &mut [f64], #[len(n)] input: &[f64], step: i32, n: i32) {
            let i = thread::index_1d();
            if i < n {
                let value: fn(f64, usize, i32) -> f64 = $value;
                out[i] = value(out[i] + (input[i] + f64::from(step)), i.get(), step);
            }
        }
    )*};
}

accumulate! {
    accumulate: |right, _, _| right;
    late: |right, i, step| if step == 7 && i >= 500 { right + 0.5 } else { right };
    three_ulps: |right, i, _| f64::from_bits(right.to_bits() + if i < 2 { 3 } else { 0 });
    not_a_number: |right, i, _| if i == 9 { f64::NAN } else { right };
    panicking: |right, i, step| right + [0.0; 999][i * usize::from(step == 3)];
}

#[kernel]
pub fn split(
    #[len(n)] low: &mut [f64],
    #[len(n)] high: &mut [f64],
    #[len(n)] input: &[f64],
    n: i32,
) {
    let i = thread::index_1d();
    if i < n {
        (low[i], high[i]) = (input[i] - 1.0, input[i] + 1.0);
    }
}

#[kernel(replaces = "split")]
pub fn omitted(#[len(n)] low: &mut [f64], #[len(0)] high: &[f64], #[len(n)] input: &[f64], n: i32) {
    let i = thread::index_1d();
    if i < n && high.is_empty() {
        low[i] = input[i] - 1.0;
    }
}

#[kernel(replaces = "split")]
pub fn short(
    #[len(n)] low: &mut [f64],
    #[len(n - 1)] high: &mut [f64],
    #[len(n)] input: &[f64],
    n: i32,
) {
    let i = thread::index_1d();
    if i < n {
        low[i] = input[i] - 1.0;
    }
    if i < high.len() {
        high[i] = input[i] + 1.0;
    }
}

#[kernel(replaces = "split")]
pub fn scribbling(
    #[len(n)] low: &mut [f64],
    #[len(n)] high: &mut [f64],
    #[len(n)] input: &mut [f64],
    n: i32,
) {
    let i = thread::index_1d();
    if i < n {
        (low[i], high[i]) = (input[i] - 1.0, input[i] + 1.0);
        input[i] = 1.0;
    }
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Cells {
    n: i32,
    rho: *mut f32,
    kind: *mut i32,
}

#[kernel(instance(settle = <0>), instance(unsettled = <1>, replaces = "settle"))]
pub fn settle_off_by<const ERROR: i32>(
    cells: Cells,
    #[from(cells.rho)]
    #[len(cells.n)]
    rho: &mut [f32],
    #[from(cells.kind)]
    #[len(cells.n)]
    kind: &mut [i32],
) {
    let i = thread::index_1d();
    if i < cells.n {
        rho[i] = i.get() as f32;
        kind[i] = -(i.get() as i32) - if i.get() == 17 { ERROR } else { 0 };
    }
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Atom {
    x: f64,
    charge: f32,
    kind: i32,
}

/// Takes an atom's kind for a float, and leaves it zero.
#[kernel(replaces = "place")]
pub fn mistyped(#[len(n)] atoms: &mut [Mistyped], n: i32) {
    let i = thread::index_1d();
    if i < n {
        atoms[i] = Mistyped { x: 0.5 * i.get() as f64, charge: 0.25 * i.get() as f32, kind: 0.0 };
    }
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Mistyped {
    x: f64,
    charge: f32,
    kind: f32,
}

/// Leaves out the integers behind the floats.
#[kernel(replaces = "label")]
pub fn unlabelled(#[len(n)] x: &mut [f64], n: i32) {
    let i = thread::index_1d();
    if i < n {
        x[i] += 1.0;
    }
}

#[kernel(instance(place = <0>), instance(misplaced = <1>, replaces = "place"))]
pub fn place_off_by<const ERROR: usize>(#[len(n)] atoms: &mut [Atom], n: i32) {
    let i = thread::index_1d();
    let at = i.get();
    if i < n {
        let charge = 0.25 * (at + ERROR * usize::from(at >= 4)) as f32;
        atoms[i] = Atom { x: 0.5 * at as f64, charge, kind: (at % 3) as i32 };
    }
}

/// # Safety
///
/// `rows` must point to two buffers of `n` values.
#[kernel(instance(spread = <2>), instance(lopsided = <3>, replaces = "spread"))]
pub unsafe fn spread_by<const SECOND: i32>(rows: *mut *mut f64, n: i32) {
    let i = thread::index_1d();
    if i < n {
        // SAFETY: the index is below `n`, and no other thread has it.
        unsafe {
            *(*rows).add(i.get()) += 1.0;
            *(*rows.add(1)).add(i.get()) += f64::from(SECOND);
        }
    }
}

#[kernel]
pub fn count(#[variable] tally: &Atomic<i32>) {
    tally.fetch_add(1);
}

#[kernel(replaces = "count")]
pub fn uncounted() {}

#[kernel(replaces = "touch")]
pub fn untouched(_: i32) {}

#[kernel(replaces = "divide", float = "fast")]
pub fn approximate(#[len(n)] out: &mut [f32], #[len(n)] a: &[f32], #[len(n)] b: &[f32], n: i32) {
    let i = thread::index_1d();
    if i < n {
        out[i] = a[i].sqrt() / b[i];
    }
}

#[kernel(replaces = "shrink", float = "fast")]
pub fn flushing(#[len(n)] out: &mut [f32], #[len(n)] a: &[f32], n: i32) {
    let i = thread::index_1d();
    if i < n {
        out[i] = a[i] * 1e-37 * 1e-4;
    }
}

macro_rules! blend {
    ($($name:ident, $float:literal: $value:expr;)*) => {$(
        #[kernel(replaces = "blend", float = $float)]
        pub fn $name(#[len(n)] out: &mut [f64], #[len(n)] input: &[f64], n: i32) {
            let i = thread::index_1d();
            if i < n {
                let value: fn(f64) -> f64 = $value;
                out[i] = value(input[i]);
            }
        }
    )*};
}

blend! {
    unfused, "strict": |x| x * x + 0.1;
    unfused_and_wrong, "strict": |x| x * x + 0.100_000_000_000_001;
    narrow, "contract": |x| f64::from((x * x) as f32) + 0.1;
}

#[kernel(instance(total = <0>), instance(overstated = <1>, replaces = "total"))]
pub fn total_off_by<const BILLIONTHS: i32>(sum: &Atomic<f64>, #[len(n)] input: &[f64], n: i32) {
    let i = thread::index_1d();
    if i < n {
        sum.fetch_add(input[n as usize - 1 - i.get()] * (1.0 + 1e-9 * f64::from(BILLIONTHS)));
    }
}

/// Right but for the order, as another GPU might have it.
#[kernel(replaces = "queue")]
pub fn reversed(#[len(n + 1)] order: &[Atomic<i32>], length: &Atomic<i32>, n: i32) {
    let i = thread::index_1d();
    if i < n {
        order[length.fetch_add(1) as usize].store(n - 1 - i.get() as i32);
    }
}
