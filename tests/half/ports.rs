//! Right and wrong ports of program.cu.
#![no_std]
use ferry::prelude::*;

fn thread() -> usize {
    thread::index_1d().get()
}

/// A check stands between the product and the sum.
#[kernel(len = rest)]
pub fn axpy(y: &mut [Half], x: &[Half], z: &[Half], a: Half) {
    y[thread::index_1d()] = a * x[thread()] + z[thread()];
}

#[kernel(replaces = "axpy", len = rest, float = "strict")]
pub fn axpy_unfused(y: &mut [Half], x: &[Half], z: &[Half], a: Half) {
    y[thread::index_1d()] = a * x[thread()] + z[thread()];
}

#[kernel(replaces = "axpy", len = rest)]
pub fn axpy_of_bf16(y: &mut [Half], x: &[Half], z: &[Half], a: BFloat16) {
    y[thread::index_1d()] = Half::from_bits(a.to_bits()) * x[thread()] + z[thread()];
}

#[kernel(len = rest, arch = "sm_90")]
pub fn axpy_pairs(y: &mut [BFloat162], x: &[BFloat162], a: BFloat162) {
    y[thread::index_1d()] -= a * x[thread()];
}

/// nvcc fuses no bf16 for `sm_80`.
#[kernel(replaces = "axpy_pairs", len = rest)]
pub fn axpy_pairs_of_sm_80(y: &mut [BFloat162], x: &[BFloat162], a: BFloat162) {
    y[thread::index_1d()] -= a * x[thread()];
}

#[kernel(replaces = "axpy_pairs", len = rest)]
pub fn axpy_pairs_of_f16(y: &mut [Half2], x: &[Half2], a: Half2) {
    y[thread::index_1d()] -= a * x[thread()];
}

#[kernel(replaces = "axpy_pairs", len = rest)]
pub fn axpy_pairs_of_shorts(y: &mut [BFloat162], x: &[UShort2], a: BFloat162) {
    y[thread::index_1d()] -= a * BFloat162::from_bits(x[thread()].x.into());
}

#[kernel(len = rest)]
pub fn store(out: &mut [BFloat16], x: &[f32]) {
    out[thread::index_1d()] = BFloat16::from_f32(x[thread()]);
}

#[kernel(replaces = "store", len = rest)]
pub fn store_truncated(out: &mut [BFloat16], x: &[f32]) {
    out[thread::index_1d()] = BFloat16::from_f32_rounded(x[thread()], Round::Zero);
}

#[kernel(replaces = "store", len = rest)]
pub fn store_nan(out: &mut [BFloat16], _x: &[f32]) {
    out[thread::index_1d()] = BFloat16::NAN;
}

#[kernel(replaces = "store", len = rest)]
pub fn store_f16(out: &mut [Half], x: &[f32]) {
    out[thread::index_1d()] = Half::from_f32(x[thread()]);
}

#[kernel(replaces = "store", len = rest)]
pub fn store_bits(out: &mut [u16], x: &[f32]) {
    out[thread::index_1d()] = BFloat16::from_f32(x[thread()]).to_bits();
}

#[kernel(len = rest, arch = "sm_80")]
pub fn rectify(out: &mut [Half], x: &[Half]) {
    out[thread::index_1d()] = x[thread()].max(Half::ZERO);
}

/// The program's inputs are all positive. It goes by their bits, which a proof must vary too.
#[kernel(replaces = "rectify", len = rest, arch = "sm_80")]
pub fn rectify_by_sign(out: &mut [Half], x: &[Half]) {
    out[thread::index_1d()] = Half::from_bits(x[thread()].to_bits() & 0x7fff).max(Half::ZERO);
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Cell<Low, High> {
    low: Low,
    high: High,
    pair: Half2,
    weight: f32,
}

fn weigh_rounding(cell: &mut Cell<Half, BFloat16>, round: Round) {
    cell.high = BFloat16::from_f32_rounded(cell.weight, round);
    cell.pair += Half2::splat(cell.low);
}

#[kernel(len = rest)]
pub fn weigh(cells: &mut [Cell<Half, BFloat16>]) {
    weigh_rounding(&mut cells[thread::index_1d()], Round::Nearest);
}

#[kernel(replaces = "weigh", len = rest)]
pub fn weigh_upwards(cells: &mut [Cell<Half, BFloat16>]) {
    weigh_rounding(&mut cells[thread::index_1d()], Round::Up);
}

#[kernel(replaces = "weigh", len = rest)]
pub fn weigh_f16(_cells: &mut [Cell<Half, Half>]) {}

#[kernel(replaces = "weigh", len = rest)]
pub fn weigh_bits(_cells: &mut [Cell<u16, BFloat16>]) {}

#[kernel(len = rest)]
pub fn turn(z: &mut [Complex32], by: Complex32) {
    z[thread::index_1d()] *= by;
}

#[kernel(replaces = "turn", len = rest)]
pub fn turn_back(z: &mut [Complex32], by: Complex32) {
    z[thread::index_1d()] *= by.conj();
}

#[kernel(replaces = "turn", len = rest)]
pub fn turn_doubles(z: &mut [Complex64], by: Complex32) {
    z[thread::index_1d()] *= by.cast::<f64>();
}

#[kernel(replaces = "turn", len = rest)]
pub fn turn_by_integers(_z: &mut [Complex32], _by: Int2) {}

/// `flip` is a mask of wrong bits for each buffer.
macro_rules! disguise {
    ($name:ident, $flip:expr) => {
        #[kernel(replaces = "disguise", len = rest)]
        pub fn $name(
            counts: &[Unordered<Half>],
            bfloats: &mut [Half],
            pairs: &mut [f32],
            x: &[f32],
        ) {
            let (i, flip): (usize, [u16; 3]) = (thread(), $flip);
            counts[2 * i].set(Half::from_bits(i as u16 ^ flip[0]));
            counts[2 * i + 1].set(Half::ZERO);
            let (bfloat, pair) = (BFloat16::from_f32(x[i]), Half2::from_f32s(x[i], 1.0));
            bfloats[thread::index_1d()] = Half::from_bits(bfloat.to_bits() ^ flip[1]);
            pairs[thread::index_1d()] = f32::from_bits(pair.to_bits() ^ u32::from(flip[2]));
        }
    };
}

disguise!(disguise, [0, 0, 0]);
disguise!(disguise_wrong_counts, [1, 0, 0]);
disguise!(disguise_wrong_bfloats, [0, 1, 0]);
disguise!(disguise_wrong_pairs, [0, 0, 1]);
