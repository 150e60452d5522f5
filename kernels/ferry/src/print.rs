//! `printf`, with a format that is checked against its arguments at compile time.

use crate::device;
use crate::sealed::Sealed;
use core::ffi::CStr;

/// CUDA's `printf`. The format is C's, and `ferry build` refuses one that does not fit the arguments.
///
/// | Conversion | Argument |
/// |---|---|
/// | `%d`, `%u`, `%x`, `%c` | an integer of up to 32 bits, or a `bool` |
/// | `%ld`, `%llu`, `%lx` | a 64-bit integer, `usize` or `isize` |
/// | `%f`, `%e`, `%g`, `%a` | `f32` or `f64` |
/// | `%s` | a literal such as `c"text"` |
/// | `%p` | a raw pointer |
///
/// ```no_run
/// # use ferry::prelude::*;
/// printf!("cell %d has %.3g\n", 7, 0.5);
/// ```
#[macro_export]
macro_rules! printf {
    ($format:literal $(, $argument:expr)* $(,)?) => {
        $crate::__private::print::<{ $crate::__private::Kinds::of($format).0 }, _>(
            const { $crate::__private::Format::new(::core::concat!($format, "\0")) },
            $crate::__arguments!($($argument),*),
        )
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __arguments {
    () => { () };
    ($first:expr $(, $rest:expr)*) => { ($first, $crate::__arguments!($($rest),*)) };
}

const INT: u128 = 1;
const LONG: u128 = 2;
const DOUBLE: u128 = 3;
const POINTER: u128 = 4;
const STRING: u128 = 5;
/// The most that CUDA prints.
const MOST: usize = 32;

/// The kinds of a list of arguments, three bits each, with the first lowest.
pub struct Kinds(pub u128);

impl Kinds {
    pub const fn of(format: &str) -> Kinds {
        let (mut kinds, mut count) = (0, 0);
        let (mut rest, mut inside, mut long) = (format.as_bytes(), false, false);
        while let [byte, ref tail @ ..] = *rest {
            rest = tail;
            if !inside || byte == b'%' {
                (inside, long) = (!inside && byte == b'%', false);
                continue;
            }
            let kind = match byte {
                b'0'..=b'9' | b'.' | b'-' | b'+' | b' ' | b'#' | b'h' => continue,
                b'l' => {
                    long = true;
                    continue;
                }
                b'd' | b'i' | b'u' | b'o' | b'x' | b'X' if long => LONG,
                b'd' | b'i' | b'u' | b'o' | b'x' | b'X' | b'c' => INT,
                b'f' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => DOUBLE,
                b's' if !long => STRING,
                b'p' => POINTER,
                _ => panic!("printf! does not know one of this format's conversions"),
            };
            assert!(count < MOST, "printf! takes at most 32 arguments");
            kinds |= kind << (3 * count);
            (inside, count) = (false, count + 1);
        }
        assert!(!inside, "the format ends inside a conversion");
        Kinds(kinds)
    }
}

/// A C string whose conversions have these kinds.
pub struct Format<const KINDS: u128>(&'static str);

impl<const KINDS: u128> Format<KINDS> {
    pub const fn new(text: &'static str) -> Self {
        assert!(matches!(text.as_bytes(), [.., 0]) && Kinds::of(text).0 == KINDS);
        Format(text)
    }
}

#[diagnostic::on_unimplemented(message = "printf! cannot print `{Self}`")]
pub trait Printable: Sealed {
    const KIND: u128;
    fn word(self) -> u64;
}

macro_rules! printable {
    ($($kind:ident $word:expr => $($type:ty),*;)*) => {$($(
        impl Printable for $type {
            const KIND: u128 = $kind;
            #[inline(always)]
            fn word(self) -> u64 {
                let word: fn($type) -> u64 = $word;
                word(self)
            }
        }
    )*)*};
}
printable! {
    INT |value| value as u64 => bool, i8, i16, i32, u8, u16, u32;
    LONG |value| value as u64 => i64, isize, usize;
    LONG |value| value => u64;
    DOUBLE |value| f64::from(value).to_bits() => f32;
    DOUBLE f64::to_bits => f64;
    STRING |text| text.as_ptr() as u64 => &'static CStr;
}

impl Sealed for bool {}
impl Sealed for &'static CStr {}

macro_rules! pointers {
    ($($access:tt)*) => {$(
        impl<T> Sealed for *$access T {}
        impl<T> Printable for *$access T {
            const KIND: u128 = POINTER;
            #[inline(always)]
            fn word(self) -> u64 {
                self as u64
            }
        }
    )*};
}
pointers!(const mut);

/// A list, as `(first, (second, ()))`.
pub trait Arguments: Sealed {
    const KINDS: u128;
    /// Room for them all.
    type Room;
    /// # Safety
    ///
    /// From `at`, `buffer` must have eight bytes for each.
    unsafe fn pack(self, buffer: *mut u8, at: usize);
}

impl Sealed for () {}

impl Arguments for () {
    const KINDS: u128 = 0;
    type Room = ();
    #[inline(always)]
    unsafe fn pack(self, _: *mut u8, _: usize) {}
}

impl<First: Printable, Rest: Arguments> Arguments for (First, Rest) {
    const KINDS: u128 = First::KIND | Rest::KINDS << 3;
    type Room = (u64, Rest::Room);

    #[inline(always)]
    unsafe fn pack(self, buffer: *mut u8, at: usize) {
        let size = if First::KIND == INT { 4 } else { 8 };
        let at = at.next_multiple_of(size);
        // SAFETY: an argument and its padding end within its own eight bytes.
        unsafe {
            match size {
                4 => buffer.add(at).cast::<u32>().write(self.0.word() as u32),
                _ => buffer.add(at).cast::<u64>().write(self.0.word()),
            }
            self.1.pack(buffer, at + size);
        }
    }
}

#[inline(always)]
pub fn print<const KINDS: u128, A: Arguments>(format: Format<KINDS>, arguments: A) {
    const { assert!(KINDS == A::KINDS, "the arguments of printf! do not fit its format") };
    let mut room = core::mem::MaybeUninit::<A::Room>::uninit();
    // SAFETY: there is room, and the format asks for just these arguments.
    unsafe {
        arguments.pack(room.as_mut_ptr().cast(), 0);
        device::print(format.0.as_ptr(), room.as_ptr().cast());
    }
}
