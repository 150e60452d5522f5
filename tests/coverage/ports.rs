//! The ports of program.cu. Tests find lines by their comments.
use ferry::prelude::*;

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Cell {
    owner: i32,
    mass: f32,
    energy: f64,
}

#[kernel]
pub fn limit(#[len(n)] x: &mut [f64], n: i32, gain: f64, _last: i32) {
    let i = thread::index_1d();
    if x.contains(i) {
        let mut value = gain * x[i];
        assert!(n > 0);
        // <b>the sign</b>
        if value < 0.0 {
            value = -0.5 * value + 1.0; // the negative arm
        }
        x[i] = value;
    }
}

#[kernel(replaces = "limit")]
pub fn limit_floored(#[len(n)] x: &mut [f64], n: i32, gain: f64, _last: i32) {
    let i = thread::index_1d();
    if x.contains(i) {
        let value = gain * x[i];
        let floored = if value < 1e-9 { 99.0 } else { value };
        let mut capped = floored;
        if capped > 1e9 {
            capped = gain;
        }
        x[i] = capped;
    }
}

#[kernel(replaces = "limit")]
pub fn limit_forgotten(#[len(n)] x: &mut [f64], n: i32, gain: f64, _last: i32) {
    let i = thread::index_1d();
    if x.contains(i) {
        x[i] *= gain;
    }
}

#[kernel(replaces = "limit")]
pub fn limit_asserted(#[len(n)] x: &mut [f64], n: i32, gain: f64, _last: i32) {
    let i = thread::index_1d();
    if x.contains(i) {
        x[i] *= gain;
        assert!(x[i] >= 0.0, "a negative value");
    }
}

#[kernel(replaces = "limit")]
pub fn limit_by_literal(#[len(n)] x: &mut [f64], n: i32, _gain: f64, _last: i32) {
    let i = thread::index_1d();
    if x.contains(i) {
        let value = 1.5 * x[i];
        x[i] = if value < 0.0 { -0.5 * value + 1.0 } else { value };
    }
}

#[kernel(replaces = "limit")]
pub fn limit_one_ulp(#[len(n)] x: &mut [f64], n: i32, gain: f64, _last: i32) {
    let i = thread::index_1d();
    if x.contains(i) {
        let value = gain * x[i];
        x[i] = if value < 0.0 { (-0.5 * value + 0.5) + 0.5 } else { value };
    }
}

#[kernel(replaces = "limit")]
pub fn limit_negative_zero(#[len(n)] x: &mut [f64], n: i32, gain: f64, _last: i32) {
    let i = thread::index_1d();
    if x.contains(i) {
        let value = gain * x[i];
        let value = if value < 0.0 { -0.5 * value + 1.0 } else { value };
        x[i] = if value == 0.0 { -0.0 } else { value };
    }
}

#[kernel(replaces = "limit")]
pub fn limit_other_nan(#[len(n)] x: &mut [f64], n: i32, gain: f64, _last: i32) {
    let i = thread::index_1d();
    if x.contains(i) {
        let value = gain * x[i];
        let bits = if value < 0.0 { -0.5 * value + 1.0 } else { value }.to_bits();
        x[i] = f64::from_bits(bits ^ u64::from(value.is_nan()));
    }
}

#[kernel(replaces = "limit")]
pub fn limit_endless(#[len(n)] x: &mut [f64], n: i32, gain: f64, _last: i32) {
    let i = thread::index_1d();
    if x.contains(i) {
        x[i] *= gain;
        while x[i] < 0.0 {
            x[i] *= 2.0;
        }
    }
}

#[kernel]
pub fn finish(#[len(n)] x: &mut [f64], n: i32, gain: f64, last: i32) {
    let i = thread::index_1d();
    if x.contains(i) {
        x[i] = if last != 0 { x[i] * gain } else { x[i] + 1.0 };
    }
}

#[kernel]
pub fn floor_at(#[len(n)] x: &mut [f64], n: i32, gain: f64, _last: i32) {
    let i = thread::index_1d();
    if x.contains(i) {
        x[i] = if x[i] == 0.7312 { 0.0 } else { x[i].max(gain) };
    }
}

#[kernel(replaces = "floor_at")]
pub fn floor_without_case(#[len(n)] x: &mut [f64], n: i32, gain: f64, _last: i32) {
    let i = thread::index_1d();
    if x.contains(i) {
        x[i] = x[i].max(gain);
    }
}

#[kernel(replaces = "floor_at")]
pub fn floor_keeping_nan(#[len(n)] x: &mut [f64], n: i32, gain: f64, _last: i32) {
    let i = thread::index_1d();
    if x.contains(i) && !x[i].is_nan() {
        x[i] = if x[i] == 0.7312 { 0.0 } else { x[i].max(gain) };
    }
}

#[kernel]
pub fn truncate_ratio(#[len(n)] x: &mut [f64], n: i32, gain: f64, _last: i32) {
    let i = thread::index_1d();
    if x.contains(i) {
        x[i] = f64::from((gain * x[i] / x[i]) as i32);
    }
}

#[kernel(replaces = "truncate_ratio")]
pub fn floor_ratio(#[len(n)] x: &mut [f64], n: i32, gain: f64, _last: i32) {
    let i = thread::index_1d();
    if x.contains(i) {
        x[i] = f64::from((gain * x[i] / x[i]).floor() as i32);
    }
}

#[kernel]
pub fn normalise(#[len(n)] x: &mut [f64], n: i32, _gain: f64, _last: i32) {
    let i = thread::index_1d();
    if x.contains(i) {
        while x[i] < 1.0 {
            x[i] *= 2.0;
        }
    }
}

#[kernel]
pub fn look_up(#[len(n)] x: &mut [f64], n: i32, #[len(n)] table: &[f64]) {
    let i = thread::index_1d();
    if x.contains(i) {
        x[i] = table[x[i] as i32 as usize];
    }
}

#[kernel]
pub fn gather(#[len(n)] x: &mut [f64], n: i32, #[len(n)] cells: &[Cell]) {
    let i = thread::index_1d();
    if x.contains(i) {
        x[i] = cells[cells[i].owner as usize].energy * f64::from(cells[i].mass);
    }
}

#[kernel]
pub fn look_far(#[len(n)] x: &mut [f64], n: i32, #[len(n)] table: &[f64]) {
    let i = thread::index_1d();
    if x.contains(i) {
        x[i] += table[usize::from(x[i] < 1.0) << 40];
    }
}
