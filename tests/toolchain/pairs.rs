//! The ports of pairs.cu. This is built with --float fast.
use ferry::prelude::*;

#[path = "../kernels/port/src/maths.rs"]
pub mod maths;

#[kernel]
pub fn quotients(#[len(64)] out: &mut [[f32; 22]], #[len(73)] input: &[f32]) {
    let t = thread::index_1d();
    let v = &input[t.get()..t.get() + 10];
    let out = &mut out[t];
    let inverse = 1.0 / v[0];
    out[0] = 1.0 - v[1] * inverse;
    out[1] = -(v[1] / v[2]);
    out[2] = v[2] / v[3] + v[4];
    out[3] = v[5] - v[3] / v[4];
    out[4] = v[4] / v[5] - v[0] * v[1];
    out[5] = v[1] * v[2] - v[5] / v[6];
    out[6] = v[6] / v[7] + v[2] * v[3];
    out[7] = v[7] / v[8] + v[8] / v[9];
    out[8] = v[0] / 3.0 - v[3] * v[4];
    out[9] = v[1] / 4.0 + v[4] * v[5];
    out[10] = -1.0 / v[2] + v[3];
    out[11] = 1.0 / v[3].abs().sqrt();
    out[12] = v[0] / v[4].abs().sqrt() + v[1];
    out[13] = (f64::from(v[2]) / f64::from(v[5])) as f32;
    out[14] = (1.0 / f64::from(v[6])) as f32;
    out[15] = v[7].tan() + v[8];
    out[16] = v[8].tanh();
    out[17] = v[9].div_rounded(v[0], Round::Nearest);
    out[18] = v[9] * 1e-30 * 1e-12;
    out[19] = (1..4).fold(0.0, |series, k| series + v[k] * (1.0 / (2 * k + 1) as f32));
    out[20] = v[0] * v[9] - v[1] * 3.0_f32.ln();
    out[21] = v[2] * 1.7_f32.powf(0.3_f32.sin()) / 0.6_f32.exp();
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Wide {
    unsigned_64: u128,
    unsigned_32: u128,
    signed_64: i128,
    signed_32: i128,
    from_unsigned: f64,
    from_signed: f64,
    single_unsigned: f32,
    single_signed: f32,
    rounded: i64,
}

#[kernel]
pub fn casts(
    #[len(168)] out: &mut [Wide],
    #[len(168)] whole: &[u128],
    #[len(168)] real: &[f64],
    offset: i128,
) {
    let t = thread::index_1d();
    let (n, x) = (whole[t].wrapping_add_signed(offset), real[t]);
    out[t] = Wide {
        unsigned_64: x as u128,
        unsigned_32: x as f32 as u128,
        signed_64: x as i128,
        signed_32: x as f32 as i128,
        from_unsigned: n as f64,
        from_signed: n as i128 as f64,
        single_unsigned: n as f32,
        single_signed: n as i128 as f32,
        rounded: x.round().to_i64(Round::Zero),
    };
}

#[repr(C, align(64))]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Aligned {
    x: f64,
    n: i32,
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Table {
    values: [u32; 8000],
}

#[kernel]
pub fn large(#[len(rest)] out: &mut [f64], sign: i8, aligned: Aligned, table: Table, n: i32) {
    let sum = aligned.n + (table.values[7999] - table.values[3]) as i32 + n;
    out[thread::index_1d()] = f64::from(i32::from(sign) * sum) * aligned.x;
}
