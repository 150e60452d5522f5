//! Texture objects.

use crate::sealed::Sealed;
use crate::types::Type;
use crate::vector::{Float2, Float4, Int2, Int4, UInt2, UInt4};
use crate::{ptx, DeviceCopy};
use core::marker::PhantomData;

/// A `cudaTextureObject_t` whose fetches give a `T`.
///
/// A fetch writes nothing, the GPU keeps it within the texture, and any bits are a texel. So it is
/// safe, but nothing checks the object. One that is not live, has other dimensions or texels, or
/// whose memory the launch writes, gives arbitrary numbers or ends the launch with a fault.
#[repr(transparent)]
#[derive(Clone, Copy, Debug)]
pub struct Texture<T: Texel>(u64, PhantomData<T>);

// SAFETY: it is a number.
unsafe impl<T: Texel> DeviceCopy for Texture<T> {
    const TYPE: Type = u64::TYPE;
}

/// What a texture can give: `f32`, `i32`, `u32`, or a vector of two or four of them.
pub trait Texel: DeviceCopy + Sealed {
    #[doc(hidden)]
    const LETTER: char;
}

macro_rules! texels {
    ($($letter:literal $scalar:ident $two:ident $four:ident)*) => {$(
        impl Sealed for $two {}
        impl Sealed for $four {}
        texels!(@each $letter $scalar $two $four);
    )*};
    (@each $letter:literal $($texel:ident)*) => {$(
        impl Texel for $texel {
            const LETTER: char = $letter;
        }
    )*};
}
texels!('f' f32 Float2 Float4 's' i32 Int2 Int4 'u' u32 UInt2 UInt4);

macro_rules! fetches {
    ($($name:ident($($at:ident: $type:ty),*) $cuda:literal $shape:literal $index:literal $list:literal;)*) => {$(
        #[doc = concat!("`", $cuda, "`.")]
        #[inline(always)]
        pub fn $name(self, $($at: $type),*) -> T {
            let (r, g, b, a): (u32, u32, u32, u32);
            macro_rules! tex {
                ($result:literal) => {
                    ptx!(concat!("tex.", $shape, ".v4.", $result, ".", $index,
                                 " {{{0}, {1}, {2}, {3}}}, [{4}, {{", $list, "}}];"),
                         out(reg32) r, out(reg32) g, out(reg32) b, out(reg32) a, in(reg64) self.0,
                         $(in(reg32) $at,)* options(nomem))
                };
            }
            // SAFETY: it only sets the four channels, and as it is not `pure`, the compiler assumes
            // nothing of them. A texel is the first one, two or four.
            unsafe {
                match T::LETTER {
                    'f' => tex!("f32"),
                    's' => tex!("s32"),
                    _ => tex!("u32"),
                }
                core::mem::transmute_copy(&[r, g, b, a])
            }
        }
    )*};
}

impl<T: Texel> Texture<T> {
    /// The texture of a `cudaTextureObject_t` that came as a number.
    #[inline(always)]
    pub fn from_handle(handle: u64) -> Self {
        Texture(handle, PhantomData)
    }

    fetches! {
        fetch(index: i32) "tex1Dfetch" "1d" "s32" "{5}";
        sample_1d(x: f32) "tex1D" "1d" "f32" "{5}";
        sample_2d(x: f32, y: f32) "tex2D" "2d" "f32" "{5}, {6}";
        sample_3d(x: f32, y: f32, z: f32) "tex3D" "3d" "f32" "{5}, {6}, {7}, {7}";
        sample_1d_layer(x: f32, layer: i32) "tex1DLayered" "a1d" "f32" "{6}, {5}";
        sample_2d_layer(x: f32, y: f32, layer: i32) "tex2DLayered" "a2d" "f32" "{7}, {5}, {6}, {6}";
    }
}
