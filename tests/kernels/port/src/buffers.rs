use ferry::prelude::*;

#[kernel]
pub fn vector_add(a: &[f32], b: &[f32], c: &mut [f32]) {
    let idx = thread::index_1d();
    if idx < a.len() {
        c[idx] = a[idx] + b[idx];
    }
}

#[kernel(
    instance(axpy_f32 = <f32, 1>, replaces = "axpy<float, 1>"),
    instance(axpy_f64 = <f64, 2>, replaces = "axpy<double, 2>")
)]
pub fn axpy<T: Real, const POWER: i32>(#[len(n)] y: &mut [T], #[len(n)] x: &[T], a: T, n: usize) {
    for i in thread::grid_stride(n) {
        y[i] += if POWER == 2 { a * a } else { a } * x[i];
    }
}

#[kernel]
pub fn gather(
    #[len(n)] out: &mut [f64],
    #[len(rest)] table: &[f64],
    #[len(n)] from: &[i32],
    n: i32,
) {
    let i = thread::index_1d();
    assert_eq!(table.len(), 20);
    if let Some(out) = out.get_mut(i) {
        *out = table[from[i] as usize];
    }
}

#[kernel]
pub fn scatter(
    #[len(bins)] sums: &[Atomic<f64>],
    peak: &Atomic<f64>,
    #[len(bins)] lowest: &[Atomic<i32>],
    seen: &Atomic<u64>,
    #[len(n)] x: &[f64],
    #[len(n)] to: &[i32],
    n: i32,
    bins: i32,
) {
    let i = thread::index_1d();
    if i < n {
        let bin = to[i] as usize;
        sums[bin].fetch_add(x[i]);
        peak.fetch_max(x[i]);
        lowest[bin].fetch_min(x[i] as i32 - 500);
        seen.fetch_or(1 << (bin * 5));
    }
}

#[kernel]
pub fn push(#[len(n)] force: &[[Atomic<f64>; 3]], #[len(n)] to: &[i32], n: i32) {
    let i = thread::index_1d();
    if i < n {
        let [x, _, z] = &force[to[i] as usize];
        x.fetch_add(i.get() as f64);
        z.fetch_add(-1.0);
    }
}

#[kernel]
pub fn optional(
    #[len(n)] out: &mut [f32],
    #[len(n)] copy: Option<&mut [f32]>,
    #[len(n)] bias: Option<&[f32]>,
    #[len(n)] x: &[f32],
    n: i32,
) {
    let i = thread::index_1d();
    if i < n {
        out[i] = x[i] + bias.map_or(0.0, |bias| bias[i]);
        if let Some(mut copy) = copy {
            copy[i] = x[i];
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct State {
    heated: bool,
    cells: [i32; 2],
    pressure: *mut f64,
    fields: [*const f64; 2],
    gamma: f64,
}

#[kernel]
pub fn pressure(
    state: State,
    #[from(state.pressure)]
    #[len(state.cells[0], state.cells[1])]
    pressure: &mut [f64],
    #[from(state.fields[0])]
    #[len(state.cells[0], state.cells[1])]
    density: &[f64],
    #[from(state.fields[1])]
    #[len(state.cells[0], state.cells[1])]
    energy: &[f64],
) {
    let cell = thread::index_2d();
    if pressure.contains(cell) {
        let energy = energy[cell] + f64::from(u8::from(state.heated));
        pressure[cell] = gas::Ideal { gamma: state.gamma }.pressure(density[cell], energy);
    }
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Unset {
    flag: bool,
}

/// The compiler drops the bounds check, so a byte other than 0 or 1 would leave the array.
#[kernel]
pub fn unset_bool(#[len(1)] out: &mut [i32], unset: Unset) {
    out[thread::index_1d()] = [10, 20][usize::from(unset.flag)];
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Inner {
    n: i32,
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Extent {
    inner: Inner,
    n: i32,
}

#[repr(transparent)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Wrapper {
    inner: Extent,
}

/// The manifest leaves the wrapper out, and there `inner.n` would be another field.
#[kernel]
pub fn wrapped_length(#[len(extent.inner.n)] out: &mut [i32], extent: Wrapper) {
    let i = thread::index_1d();
    if i < out.len() {
        out[i] = i.get() as i32;
    }
}

#[kernel]
pub fn negate_mask(#[len(n)] mask: &mut [Bool], n: i32) {
    let i = thread::index_1d();
    if i < n {
        mask[i] = (!mask[i].get()).into();
    }
}

#[kernel]
pub fn scale(
    #[len(n)] to: &mut [f64],
    #[len(n)]
    #[in_place(to)]
    from: &[f64],
    scale: f64,
    n: i32,
) {
    let i = thread::index_1d();
    if to.contains(i) {
        to.write(i, scale * from.read(i));
    }
}

#[kernel]
pub fn repair(#[len(n)] u: &mut [f32], #[len(n)] broken: &[i32], n: i32) {
    let i = thread::index_1d();
    if i < n && broken[i] != 0 {
        // SAFETY: the first cell is never broken, and nor are two in a row.
        u[i] = unsafe { *u.as_mut_ptr().add(i.get() - 1) };
    }
}

/// The first thread leaves a value, which the second changes.
fn relay(u: &mut ViewMut<i32>) -> i32 {
    let (first, rank) = (u.as_mut_ptr(), block::thread().rank());
    // SAFETY: there is one block, and a barrier lies between any two accesses.
    unsafe {
        if rank == 0 {
            *first = 1;
        }
        raw::sync_threads();
        if rank == 1 {
            *first += 10;
        }
        raw::sync_threads();
        *first
    }
}

/// Its `unsafe` is out of the macro's sight, and the compiler must still not keep `u` to one thread.
#[kernel]
pub fn unsafe_helper(#[len(1)] u: &mut [i32], #[len(2)] out: &mut [i32]) {
    out[thread::index_1d()] = relay(&mut u);
}
