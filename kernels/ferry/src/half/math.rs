//! The maths functions. Most round one of the GPU's approximations of `f32`. The constants are those
//! that give the bits of CUDA's headers, for every input.

use super::{bf16_has, BFloat16, BFloat162, Half, Half2, Relation, SIGN};
use crate::device::architecture;
use crate::{Real, Round};
use core::f32::consts::{FRAC_2_PI, FRAC_PI_2, LN_2, LOG10_2, LOG2_10, LOG2_E};

macro_rules! functions {
    ($name:ident($x:ident): $($method:ident $cuda:literal $value:expr;)*) => {
        impl $name {$(
            #[doc = concat!("`h", $cuda, "`, or `h2", $cuda, "` of a pair.")]
            #[inline(always)]
            pub fn $method(self) -> Self {
                let $x = self;
                $value
            }
        )*}
    };
}

macro_rules! whole_numbers {
    ($name:ident $type:literal $class:ident $bits:ident) => {
        functions! { $name(x):
            floor "floor" x.map(|x| x.whole(Round::Down));
            ceil "ceil" x.map(|x| x.whole(Round::Up));
            trunc "trunc" x.map(|x| x.whole(Round::Zero));
            round_ties_even "rint" x.map(|x| x.whole(Round::Nearest));
        }
    };
}
for_types!(whole_numbers: Half Half2 BFloat16 BFloat162);

/// The sine of `x` plus some right angles.
#[inline(always)]
fn sine(x: f32, right_angles: u32) -> f32 {
    const TO_WHOLE: f32 = 12_582_912.0;
    let shifted = Real::mul_add(x, FRAC_2_PI, TO_WHOLE);
    let quadrant = shifted.to_bits().wrapping_add(right_angles);
    let turns = single!("sub.rn" shifted, TO_WHOLE);
    let rough = Real::mul_add(turns, -FRAC_PI_2.next_down(), x);
    let x = Real::mul_add(turns, -7.549_789_4e-8, rough);
    let square = x * x;
    let [a, b, c, d, factor, term] = if quadrant & 1 == 0 {
        [-1.951_529_6e-4, 8.332_161e-3, -1.666_665_5e-1, 0.0, x, x]
    } else {
        [2.443_315_7e-5, -1.388_731_6e-3, 4.166_664_6e-2, -0.5, square, 1.0]
    };
    let series = Real::mul_add(Real::mul_add(Real::mul_add(a, square, b), square, c), square, d);
    let value = Real::mul_add(series, factor, term);
    if quadrant & 2 == 0 {
        value
    } else {
        -value
    }
}

#[inline(always)]
fn power(exponent: f32, scale: f32) -> f32 {
    let scaled = single!("fma.rn" exponent, scale, -0.0_f32);
    single!("ex2.approx.ftz" scaled)
}

/// Adds a step to the result wherever `key` is one of the few that the approximation misrounds.
macro_rules! mended {
    ($value:expr, $key:expr, $($at:literal $step:literal),*) => {{
        let (mut value, key) = ($value, $key);
        let constant = |bits| Self::splat(Half::from_bits(bits));
        $(value = key.test(Relation::Equal, constant($at)).mul_add(constant($step), value);)*
        value
    }};
}

macro_rules! f16 {
    ($name:ident $type:literal $class:ident $bits:ident) => {
        functions! { $name(x):
            sqrt "sqrt" x.by_f32(|x| single!("sqrt.approx.ftz" x));
            rsqrt "rsqrt" x.by_f32(|x| single!("rsqrt.approx.ftz" x));
            recip "rcp" x.by_f32(|x| single!("rcp.approx.ftz" x));
            exp "exp" mended!(x.by_f32(|x| power(x, LOG2_E)), x,
                0x1f79 0x9400, 0x25cf 0x9400, 0xc13b 0x0400, 0xc1ef 0x0200);
            exp2 "exp2" x.by_f32(|x| {
                let rough = single!("ex2.approx.ftz" x);
                single!("fma.rn" rough, f32::EPSILON / 2.0, rough)
            });
            exp10 "exp10" mended!(x.by_f32(|x| power(x, LOG2_10)), x,
                0x34de 0x9800, 0x9766 0x9000, 0x9972 0x1000, 0xa5c4 0x1000, 0xbf0a 0x8100);
            ln "log" mended!(x.by_f32(|x| single!("lg2.approx.ftz" x) * LN_2), x,
                0x160d 0x9c00, 0x3bfe 0x8010, 0x3c0b 0x8080, 0x6051 0x1c00);
            log2 "log2" {
                let rough = x.by_f32(|x| single!("lg2.approx.ftz" x));
                let better = mended!(rough, rough, 0xa2e2 0x8080);
                mended!(better, better, 0xbf46 0x9400)
            };
            log10 "log10" mended!(x.by_f32(|x| single!("lg2.approx.ftz" x) * LOG10_2), x,
                0x338f 0x1000, 0x33f8 0x9000, 0x57e1 0x9800, 0x719d 0x9c00);
            sin "sin" {
                let rough = x.by_f32(|x| sine(x, 0));
                let size = mended!(rough.abs(), x.abs(), 0x32b3 0x0800, 0x5cb0 0x9000);
                Self::from_bits(size.bits | rough.bits & Self::splat(Half::from_bits(SIGN)).bits)
            };
            cos "cos" mended!(x.by_f32(|x| sine(x, 1)), x.abs(), 0x2b7c 0x1000);
            tanh "tanh" x.by_f32(Real::tanh);
            tanh_approx "tanh_approx" if architecture(75) >= 75 {
                Self::from_bits(compute!(["tanh.approx" $type " {}, {};"] -> $class $bits; $class x.bits))
            } else {
                x.tanh()
            };
        }
    };
}
for_types!(f16: Half Half2);

macro_rules! bf16 {
    ($name:ident $type:literal $class:ident $bits:ident) => {
        functions! { $name(x):
            sqrt "sqrt" x.by_f32(|x| single!("sqrt.approx" x));
            rsqrt "rsqrt" x.by_f32(|x| single!("rsqrt.approx" x));
            recip "rcp" x.by_f32(|x| single!("rcp.approx" x));
            exp "exp" x.by_f32(|x| single!("ex2.approx" x * LOG2_E.next_up()));
            exp2 "exp2" x.by_f32(|x| single!("ex2.approx" x));
            exp10 "exp10" x.by_f32(|x| single!("ex2.approx" x * LOG2_10))
                .zip(x, |value, x| if x.bits == 0xbc95 { BFloat16::from_bits(0x3f75) } else { value });
            ln "log" x.by_f32(|x| single!("lg2.approx" x) * LN_2);
            log2 "log2" x.by_f32(|x| single!("lg2.approx" x));
            log10 "log10" x.by_f32(|x| single!("lg2.approx" x) * LOG10_2);
            // A subnormal is its own sine, even where the float policy would flush it.
            sin "sin" x.by_f32(|x| if x == 0.0 { x } else { Real::sin(x) });
            cos "cos" x.by_f32(Real::cos);
            tanh "tanh" if bf16_has(75) {
                x.by_f32(|x| single!("tanh.approx" x))
            } else {
                x.by_f32(|x| if x == 0.0 { x } else { Real::tanh(x) })
            };
            tanh_approx "tanh_approx" if bf16_has(90) {
                Self::from_bits(compute!(["tanh.approx" $type " {}, {};"] -> $class $bits; $class x.bits))
            } else {
                x.tanh()
            };
        }
    };
}
for_types!(bf16: BFloat16 BFloat162);
