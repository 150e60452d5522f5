//! CUDA's intrinsics that only `f32` has, most of them fast and approximate. They work only on a
//! device.

macro_rules! fast {
    ($($name:ident($($argument:ident),*) = $function:ident $cuda:literal;)*) => {$(
        #[doc = concat!("`", $cuda, "`.")]
        #[inline(always)]
        pub fn $name($($argument: f32),*) -> f32 {
            call!(gpu $function "f" ($($argument: f32),*) -> f32)
        }
    )*};
}

fast! {
    sin(x) = fast_sin "__sinf";
    cos(x) = fast_cos "__cosf";
    tan(x) = fast_tan "__tanf";
    exp(x) = fast_exp "__expf";
    exp10(x) = fast_exp10 "__exp10f";
    ln(x) = fast_log "__logf";
    log2(x) = fast_log2 "__log2f";
    log10(x) = fast_log10 "__log10f";
    powf(x, exponent) = fast_pow "__powf";
    divide(x, divisor) = fast_fdivide "__fdividef";
    saturate(x) = saturate "__saturatef";
}

/// `__sincosf`.
#[inline(always)]
pub fn sin_cos(x: f32) -> (f32, f32) {
    (sin(x), cos(x))
}

/// `__frsqrt_rn`.
#[inline(always)]
pub fn rsqrt_nearest(x: f32) -> f32 {
    call!(gpu frsqrt "_rn" (x: f32) -> f32)
}

/// `__float2half_rn`: the bits of the nearest `__half`.
#[inline(always)]
pub fn to_half(x: f32) -> u16 {
    call!(gpu float2half "_rn" (x: f32) -> u16)
}

/// `__half2float`, of the bits of a `__half`.
#[inline(always)]
pub fn from_half(bits: u16) -> f32 {
    call!(gpu half2float "" (bits: u16) -> f32)
}
