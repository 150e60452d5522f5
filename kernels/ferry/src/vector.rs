//! CUDA's vector types, with CUDA's sizes and alignments. An aligned one is loaded and stored with
//! one instruction.

use crate::DeviceCopy;

macro_rules! vector {
    ($name:ident $cuda:literal $scalar:ident $align:literal $count:literal $($field:ident)*) => {
        #[doc = concat!("`", $cuda, $count, "`.")]
        #[repr(C, align($align))]
        #[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy)]
        #[allow(missing_docs)]
        pub struct $name {
            $(pub $field: $scalar,)*
        }

        impl From<[$scalar; $count]> for $name {
            #[inline(always)]
            fn from([$($field),*]: [$scalar; $count]) -> Self {
                $name { $($field),* }
            }
        }

        impl From<$name> for [$scalar; $count] {
            #[inline(always)]
            fn from(vector: $name) -> Self {
                [$(vector.$field),*]
            }
        }
    };
}

macro_rules! vectors {
    ($($cuda:literal $scalar:ident: $two:ident $a:literal $three:ident $b:literal $four:ident $c:literal;)*) => {$(
        vector!($two $cuda $scalar $a 2 x y);
        vector!($three $cuda $scalar $b 3 x y z);
        vector!($four $cuda $scalar $c 4 x y z w);
    )*};
}

vectors! {
    "char" i8: Char2 2 Char3 1 Char4 4;
    "uchar" u8: UChar2 2 UChar3 1 UChar4 4;
    "short" i16: Short2 4 Short3 2 Short4 8;
    "ushort" u16: UShort2 4 UShort3 2 UShort4 8;
    "int" i32: Int2 8 Int3 4 Int4 16;
    "uint" u32: UInt2 8 UInt3 4 UInt4 16;
    "long" i64: Long2 16 Long3 8 Long4 16;
    "ulong" u64: ULong2 16 ULong3 8 ULong4 16;
    "float" f32: Float2 8 Float3 4 Float4 16;
    "double" f64: Double2 16 Double3 8 Double4 16;
}
