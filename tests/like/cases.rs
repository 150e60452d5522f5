//! Word-for-word ports of cases.cu.

use ferry::prelude::*;

fn flux(d: f64, v: f64, p: f64, e: f64, g: f64) -> f64 {
    let c = (g * p / d).sqrt();
    let s = v * v * 0.5 + e * d;
    (s + p * c) * v - d * c * e + p.powf(g) * (-v * v).exp()
}

#[kernel]
pub fn fluxes(#[len(n)] o: &mut [f64], #[len(n)] x: &[f64], n: i32) {
    let i = thread::index_1d();
    if i < n {
        o[i] = x[i] + flux(x[i] + 1.0, x[n as usize - 1 - i.get()], x[i] * 3.0, x[i] * x[i], 1.4);
    }
}

#[kernel]
pub fn damp(#[len(n)] o: &mut [f64], #[len(n)] x: &[f64], alarm: &Atomic<i32>, n: i32) {
    let i = thread::index_1d();
    if i < n {
        let (a, b, z) = (x[i], x[n as usize - 1 - i.get()], o[i]);
        let keep = 1.0 - a * b;
        if z < -100.0 {
            alarm.store(i.get() as i32);
        }
        o[i] = keep * z;
    }
}

#[kernel]
pub fn twice(#[len(n)] o: &mut [f64], #[len(n)] x: &[f64], n: i32) {
    let i = thread::index_1d();
    if i < n {
        let (a, b) = (x[i], x[n as usize - 1 - i.get()]);
        let (aa, bb) = (a * a, b * b);
        let ratio = aa / bb / (aa + bb);
        let (a, b) = (a.max(1e-16), b.max(1e-16));
        o[i] = ratio + (a * a + b * b).sqrt();
    }
}

#[kernel]
pub fn bessel(#[len(n)] o: &mut [f64], #[len(n)] x: &[f64], n: i32) {
    let i = thread::index_1d();
    if i < n {
        o[i] = x[i].y1();
    }
}

#[kernel]
pub fn sweep(
    #[len(n, steps)]
    #[view(o.components(1))]
    o: &mut [f32],
    #[len(rest)] a: &[f32],
    n: i32,
    steps: i32,
    #[variable("c")] c: &[f32],
) {
    let t = thread::index_1d();
    for z in 0..steps {
        let at = (z * n) as usize + t.get();
        let current = a[at];
        block::count(true);
        let mut v = c[0] * current;
        for j in 1..=4 {
            v += c[j] * (a[at + j] + a[at + 2 * j]);
        }
        o[(t, z)] = v;
    }
}
