//! `atomicAdd`.

use super::{bf16_has, BFloat16, BFloat162, Half, Half2};
use crate::{ptx, Unordered};

/// What one `atom` instruction finds in an `Unordered`.
macro_rules! atom {
    ([$($piece:literal)*] $class:ident $bits:ident $place:expr $(, $operand:expr)*) => {{
        let found: $bits;
        // SAFETY: the place has that size and alignment, and every other access to it is atomic.
        unsafe {
            ptx!(concat!($($piece),*), out($class) found, in(reg64) $place.address()
                 $(, in($class) $operand)*)
        };
        found
    }};
}

macro_rules! fetch_add {
    ($($name:ident $type:literal $word:literal $class:ident $bits:ident if $is_native:expr;)*) => {$(
        impl Unordered<$name> {
            /// `atomicAdd`, which gives the value before. In a pair, each number is atomic alone.
            #[inline(always)]
            pub fn fetch_add(&self, value: $name) -> $name {
                if $is_native {
                    return $name::from_bits(
                        atom!(["atom.add.noftz" $type " {}, [{}], {};"] $class $bits self, value.bits),
                    );
                }
                let mut seen = self.get();
                loop {
                    let sum = seen.add_rn(value).bits;
                    let found =
                        atom!(["atom.cas" $word " {}, [{}], {}, {};"] $class $bits self, seen.bits, sum);
                    if found == seen.bits {
                        return seen;
                    }
                    seen = $name::from_bits(found);
                }
            }
        }
    )*};
}

fetch_add! {
    Half ".f16" ".b16" reg16 u16 if true;
    Half2 ".f16x2" ".b32" reg32 u32 if true;
    BFloat16 ".bf16" ".b16" reg16 u16 if bf16_has(90);
    BFloat162 ".bf16x2" ".b32" reg32 u32 if bf16_has(90);
}
