//! Kernels for host.rs: each way to pass a parameter, and names that could harm generated code.
#![allow(nonstandard_style)]
use ferry::prelude::*;

#[kernel]
pub fn vector_add(a: &[f32], b: &[f32], c: &mut [f32]) {
    let idx = thread::index_1d();
    if idx < c.len() {
        c[idx] = a[idx] + b[idx];
    }
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Plate {
    pub raised: bool,
    pub slope: [f64; 2],
    pub nx: i32,
    pub ny: i16,
}

#[kernel]
pub fn ramp(#[len(plate.nx, plate.ny)] out: &mut [f32], plate: Plate) {
    let cell = thread::index_2d();
    if out.contains(cell) {
        let [i, j] = cell.get().map(f64::from);
        let base = if plate.raised { 100.0 } else { 0.0 };
        out[cell] = (base + plate.slope[0] * i + plate.slope[1] * j) as f32;
    }
}

#[kernel(block = 64)]
pub fn look_up(
    #[len(n)] out: &mut [f32],
    #[len(rest)] table: &[f32],
    #[len(2 * n)] extra: Option<&[f32]>,
    #[len(n)] seen: Option<&mut [Bool]>,
    weights: [f32; 2],
    n: i32,
) {
    let i = thread::index_1d();
    if i < n {
        let last = table[table.len() - 1];
        out[i] = weights[0] * last + extra.map_or(0.0, |extra| weights[1] * extra[i]);
        if let Some(mut seen) = seen {
            seen[i] = true.into();
        }
    }
}

#[kernel]
pub fn scale(
    #[len(n)] to: &mut [f64],
    #[len(n)]
    #[in_place(to)]
    from: &[f64],
    n: usize,
) {
    let i = thread::index_1d();
    if to.contains(i) {
        to.write(i, 2.0 * from.read(i));
    }
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Gas {
    cells: i32,
    pressure: *mut f64,
    energy: *const f64,
}

#[kernel]
pub fn pressure(
    gas: Gas,
    #[from(gas.pressure)]
    #[len(gas.cells)]
    pressure: &mut [f64],
    #[from(gas.energy)] energy: &[f64],
    #[variable("hydro::gamma")] gamma: &f64,
    #[variable] floors: &[f64],
) {
    let i = thread::index_1d();
    if i < gas.cells {
        pressure[i] = (gamma - 1.0) * energy[i] + floors[floors.len() - 1] * energy.len() as f64;
    }
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C, packed)]
pub struct Error<T: DeviceCopy> {
    pub r#type: Bool,
    pub value: T,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Kernels(pub Error<u16>, pub Float2);

/// A comment's "text" */ stays out of the launchers.
#[kernel]
pub fn r#match(r#in: &[Kernels], stream: &mut [Error<f32>], config: u8, memory: i64, λ: f32) {
    let i = thread::index_1d();
    if i < r#in.len() {
        let Kernels(error, pair) = r#in[i];
        assert!(config != 0, "\"); \\ \n \u{202e} é */");
        let sum = f32::from(error.value) + pair.y + f32::from(config) + memory as f32;
        stream[i] = Error { r#type: error.r#type, value: λ * sum };
    }
}

#[kernel]
pub fn load(total: &Atomic<u32>) {
    total.fetch_add(1);
}

#[kernel(launch_bounds = 32)]
pub fn load_on(bytes: &Atomic<u32>) {
    let shared = block::dynamic_shared::<u8>();
    bytes.fetch_add(shared.len() as u32);
}

/// # Safety
///
/// `to` must have an element for each thread.
#[kernel]
pub unsafe fn poke(to: *mut i32, value: i32) {
    // SAFETY: passed on.
    unsafe { *to.add(thread::index_1d().get() as usize) = value }
}

/// It is of the safe track, but a helper could follow those pointers.
#[kernel]
pub fn count_cells(gas: Gas, total: &Atomic<i32>) {
    total.fetch_add(gas.cells);
}

/// Each block takes the values of the other one of its cluster.
#[kernel(block = 32, cluster = 2)]
pub fn trade(x: &mut [f32]) {
    let (i, own) = (thread::index_1d(), block::thread());
    let mut tile = Tile::<f32, 32>::new();
    tile[own] = if i < x.len() { x[i] } else { -1.0 };
    let tile = cluster::sync(tile);
    let value = tile.of_block(1 - cluster::rank())[own.rank()];
    cluster::barrier();
    if i < x.len() {
        x[i] = value;
    }
}

#[kernel(block = 32)]
pub fn reverse(#[len(n)] x: &mut [f32], n: i32) {
    let i = thread::index_1d();
    let before = grid::sync(x);
    let mirrored = before.all()[n as usize - 1 - i.get()];
    let mut x = grid::sync(before);
    x[i] = mirrored;
}

#[kernel]
pub fn count_up(total: &Atomic<f32>, steps: i32) {
    let end = total.fetch_add(1.0) + steps as f32;
    while total.fetch_add(1.0) + 1.0 < end {}
}

#[kernel]
pub fn narrow(out: &mut [BFloat16], pairs: &[Half2], factor: Half) {
    let i = thread::index_1d();
    if i < out.len() {
        out[i] = BFloat16::from_f32(((pairs[i].x - pairs[i].y) * factor).to_f32());
    }
}
