#![forbid(unsafe_code)]

use ferry::prelude::*;

#[kernel(
    instance(library_f32 = <f32>, replaces = "library<float>"),
    instance(library_f64 = <f64>, replaces = "library<double>")
)]
pub fn library<T: Real>(
    #[len(100, 10)]
    #[view(out.components(0))]
    out: &mut [T],
    #[len(11)] input: &[T],
) {
    let t = thread::index_1d();
    let (x, y, real) = (input[t], input[t.get() + 1], |n: i32| T::of(n.into()));
    let vector = [x, y, real(2)];
    let ((sine, cosine), (sine_pi, cosine_pi)) = (x.sin_cos(), x.sincospi());
    let ((fraction, exponent), (left, quotient)) = (x.frexp(), x.remquo(y));
    let (fractional, integral) = x.modf();
    let classes = |z: T| {
        let all = [z.is_nan(), z.is_infinite(), z.is_finite(), !z.is_nan() && z.is_sign_negative()];
        real(all.into_iter().fold(0, |bits, bit| 2 * bits + i32::from(bit)))
    };
    #[rustfmt::skip]
    let all = [
        x.abs(), x.min(y), x.max(y), x.copysign(y), x.mul_add(y, x), x.fdim(y),
        x.remainder(y), x.nextafter(y), x % y, x / y,
        x.floor(), x.ceil(), x.trunc(), x.round(), x.round_ties_even(),
        x.sqrt(), x.rsqrt(), x.cbrt(), x.rcbrt(), x.hypot(y),
        x.rhypot(y), x.norm3d(y, x), x.rnorm3d(y, x), x.norm4d(y, x, y),
        x.rnorm4d(y, x, y), x.powf(y), x.exp(), x.exp2(), x.exp10(), x.exp_m1(),
        x.ln(), x.log2(), x.log10(), x.ln_1p(), x.logb(),
        x.sin(), x.cos(), x.tan(), x.sinpi(), x.cospi(),
        x.asin(), x.acos(), x.atan(), x.atan2(y), x.sinh(),
        x.cosh(), x.tanh(), x.asinh(), x.acosh(), x.atanh(),
        x.erf(), x.erfc(), x.erfcx(), x.erfinv(), x.erfcinv(),
        x.normcdf(), x.normcdfinv(), x.tgamma(), x.lgamma(), x.j0(),
        x.j1(), x.y0(), (x + real(2)).y1(), x.cyl_bessel_i0(), x.cyl_bessel_i1(),
        x.jn(3), x.yn(3), x.ldexp(5), real(x.ilogb()), x.powi(t.get() as i32 - 4),
        sine, cosine, sine_pi, cosine_pi, T::norm(vector),
        T::rnorm(vector), fraction, real(exponent), left, real(quotient),
        fractional, integral, classes(x), classes(x / real(0)), classes(x.acosh().abs()),
    ];
    for (i, value) in all.into_iter().enumerate() {
        out[(t, i)] = if value.is_nan() { real(-77) } else { value };
    }
}

fn modes<T>(operation: impl Fn(Round) -> T) -> [T; 4] {
    [Round::Nearest, Round::Zero, Round::Up, Round::Down].map(operation)
}

fn arithmetic<T: Rounded>(x: T, y: T, big: i64) -> [[T; 4]; 9] {
    [
        modes(|round| x.add_rounded(y, round)),
        modes(|round| x.sub_rounded(y, round)),
        modes(|round| x.mul_rounded(y, round)),
        modes(|round| x.div_rounded(y, round)),
        modes(|round| x.mul_add_rounded(y, x, round)),
        modes(|round| x.recip_rounded(round)),
        modes(|round| x.abs().sqrt_rounded(round)),
        modes(|round| T::from_i64(-big, round)),
        modes(|round| T::from_u64(big as u64, round)),
    ]
}

fn conversions<T: Rounded>(x: T) -> [[i64; 4]; 4] {
    [
        modes(|round| x.to_i32(round).into()),
        modes(|round| x.to_u32(round).into()),
        modes(|round| x.to_i64(round)),
        modes(|round| x.to_u64(round) as i64),
    ]
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Singles([[f32; 4]; 9], [f32; 4]);

#[kernel]
pub fn rounding(
    #[len(10)] singles: &mut [Singles],
    #[len(10)] doubles: &mut [[[f64; 4]; 9]],
    #[len(10)] wholes: &mut [[[[i64; 4]; 4]; 2]],
    #[len(11)] input: &[f64],
) {
    let t = thread::index_1d();
    let (x, y, big) = (input[t], input[t.get() + 1], 0x7123_4567_89ab_cdef - t.get() as i64);
    singles[t] = Singles(arithmetic(x as f32, y as f32, big), modes(|round| x.to_f32(round)));
    doubles[t] = arithmetic(x, y, big);
    wholes[t] = [conversions(x as f32), conversions(x)];
}

#[kernel]
pub fn approximate(#[len(10)] out: &mut [[f32; 15]], #[len(11)] input: &[f32]) {
    use fast::*;
    let t = thread::index_1d();
    let (x, y) = (input[t].abs(), input[t.get() + 1]);
    #[rustfmt::skip]
    let all = [
        sin(x), cos(x), tan(x), exp(x), exp10(x),
        ln(x), log2(x), log10(x), powf(x, y), divide(x, y), saturate(y),
        sin_cos(y).0, sin_cos(y).1, rsqrt_nearest(x), from_half(to_half(y)),
    ];
    out[t] = all;
}
