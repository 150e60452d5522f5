//! What a kernel's body is made of.
//!
//! In a rule's text, `@` is the type that is wanted, and `$name` is a hole that `Body::hole` fills.
//! `#v` and `#l` are a new local and a new label.

use super::body::Body;
use super::tree::Node;
use super::types::Scalar;

pub enum Form {
    Text(&'static str),
    /// It depends on what is in scope, and gives `None` if that does not suit it.
    Code(fn(&mut Body, Scalar) -> Option<Node>),
    /// A statement that declares `#v`, of the wanted type.
    Let(&'static str),
    /// A statement in whose block `#v` has this type. A loop also has the label `#l`.
    Bind(Scalar, &'static str),
}
use Form::{Bind, Code, Let, Text};

/// How often it is taken, and what it gives.
pub type Rule = (usize, Form);

/// The rules that depend on what a kernel is about.
pub struct Theme {
    pub integer: &'static [Rule],
    pub index: &'static [Rule],
    pub statement: &'static [Rule],
}

pub const GENERAL: Theme = Theme { integer: INTEGER, index: INDEX, statement: STATEMENT };

/// Look-ups and little else. The checks of neighbouring loads are then merged and moved, and loops
/// are short enough to be unrolled.
pub const GATHERS: Theme = Theme {
    integer: &[
        (8, Text("$load")),
        (3, Text("($load + $load)")),
        (2, Text("($load * $same)")),
        (2, Text("($same / $load)")),
    ],
    index: &[
        (2, Text("$atom")),
        (4, Text("($atom + $atom)")),
        (4, Code(Body::part_of_last_index)),
        (6, Text("$load")),
        (4, Text("($load + $atom)")),
        (1, Text("($index % $length)")),
    ],
    statement: &[
        (16, Let("let #v = $same;\n")),
        (2, Let("let mut #v = $leaf;\n")),
        (2, Code(Body::declare_index)),
        (4, Code(Body::assign)),
        (2, Code(Body::store)),
        (2, Code(Body::update_atomic)),
        (1, Code(Body::leave_loop)),
        (1, Text("if $index < $length {\n$block}\n")),
        (2, Bind(Scalar::Usize, "#l: for #v in 0..$length.min(20) {\n$block}\n")),
        (1, Bind(Scalar::Signed(32), "#l: for #v in $leaf.max(0)..n {\n$block}\n")),
    ],
};

const INTEGER: &[Rule] = &[
    (24, Code(Body::load)),
    (6, Code(Body::repeat)),
    (2, Code(Body::load_either)),
    (3, Code(Body::load_by_method)),
    (8, Text("($same + $same)")),
    (5, Text("($same - $same)")),
    (6, Text("($same * $same)")),
    (2, Text("($same & $same)")),
    (2, Text("($same | $same)")),
    (3, Text("($same ^ $same)")),
    (1, Text("(!$same)")),
    (2, Text("($same << $integer)")),
    (3, Text("($same >> $integer)")),
    (5, Text("($same / $divisor)")),
    (5, Text("($same % $divisor)")),
    (1, Text("$same.wrapping_div($divisor)")),
    (1, Text("$same.wrapping_rem($divisor)")),
    (1, Text("$same.div_euclid($divisor)")),
    (1, Text("$same.rem_euclid($divisor)")),
    (1, Text("$same.checked_div($same).unwrap_or($same)")),
    (1, Text("$same.checked_rem($same).unwrap_or($same)")),
    (1, Text("$same.checked_add($same).unwrap()")),
    (1, Text("$same.checked_mul($same).unwrap_or($same)")),
    (1, Text("$same.saturating_add($same)")),
    (1, Text("$same.saturating_sub($same)")),
    (1, Text("$same.saturating_mul($same)")),
    (1, Text("$same.wrapping_neg()")),
    (1, Text("$same.wrapping_pow($u32 % 4)")),
    (2, Text("$same.min($same)")),
    (2, Text("$same.max($same)")),
    (1, Text("($same.abs_diff($same) as @)")),
    (1, Text("$same.rotate_left($u32)")),
    (1, Text("$same.swap_bytes()")),
    (1, Text("$same.reverse_bits()")),
    (1, Text("($integer.count_ones() as @)")),
    (1, Text("($integer.leading_zeros() as @)")),
    (1, Text("($integer.trailing_zeros() as @)")),
    (1, Text("(($same as i128 * $same as i128 >> @::BITS) as @)")),
    (1, Text("@::try_from($integer).unwrap_or($same)")),
    (10, Text("($number as @)")),
    (1, Text("($bool as @)")),
    (4, Text("(if $bool { $same } else { $same })")),
    (1, Text("(match $index { 0 => $same, 1 | 4 => $same, 2 => $leaf, _ => $leaf })")),
    (1, Text("[$leaf, $leaf, $leaf, $same][$index]")),
    (1, Text("call($same, $divisor, |a, b| a / b)")),
];

/// Operations that IEEE 754 defines to the bit.
pub const FLOAT: &[Rule] = &[
    (10, Code(Body::load)),
    (2, Code(Body::repeat)),
    (3, Text("($same + $same)")),
    (2, Text("($same - $same)")),
    (3, Text("($same * $same)")),
    (2, Text("($same / $same)")),
    (1, Text("(-$same)")),
    (1, Text("$same.abs()")),
    (6, Text("($number as @)")),
    (2, Text("(if $bool { $same } else { $same })")),
];

/// Here `$same` is a number of any one type.
pub const CONDITION: &[Rule] = &[
    (5, Text("($same < $same)")),
    (2, Text("($same >= $same)")),
    (2, Text("($same == $same)")),
    (3, Text("($same != $leaf)")),
    (3, Text("($integer & 1 == 0)")),
    (4, Text("($index < $length)")),
    (1, Text("($atom + 1 < $length)")),
    (1, Text("($bool && $bool)")),
    (1, Text("($bool || $bool)")),
    (1, Text("($bool & $bool)")),
    (1, Text("(!$bool)")),
];

pub const DIVISOR: &[Rule] =
    &[(6, Text("$leaf")), (3, Text("$same")), (2, Text("($same | 1)")), (2, Text("$constant"))];

/// Indices are built from few atoms, so that one check often implies another, or nearly does.
const INDEX: &[Rule] = &[
    (12, Text("$atom")),
    (3, Code(Body::repeat)),
    (12, Code(Body::part_of_last_index)),
    (14, Code(Body::load)),
    (12, Text("($atom + $atom)")),
    (4, Text("($atom + $index)")),
    (1, Text("($atom - 1)")),
    (1, Text("($atom * 2 + $atom)")),
    (2, Text("($integer as usize)")),
    (3, Text("($integer as usize % 4)")),
    (2, Text("($integer as usize & 7)")),
    (4, Text("($index % $length)")),
    (1, Text("($index / $divisor)")),
    (1, Text("(match $leaf { 0 => $atom, d => $index / d })")),
    (1, Text("$index.min($length - 1)")),
    (1, Text("$index.max($atom)")),
];

const STATEMENT: &[Rule] = &[
    (14, Let("let #v = $same;\n")),
    (10, Let("let #v = $load;\n")),
    (6, Let("let mut #v = $same;\n")),
    (5, Code(Body::declare_index)),
    (2, Code(Body::declare_array)),
    (3, Code(Body::declare_slice)),
    (8, Code(Body::assign)),
    (12, Code(Body::store)),
    (2, Code(Body::store_by_method)),
    (6, Code(Body::update_atomic)),
    (10, Code(Body::leave_loop)),
    (1, Text("if $bool && $bool {\nreturn;\n}\n")),
    (1, Text("assert!($bool || $bool);\n")),
    (4, Text("if $bool {\n$block}\n")),
    (2, Text("if $bool {\n$block} else {\n$block}\n")),
    (1, Bind(Scalar::Usize, "if let Some(#v) = $index.checked_div($leaf) {\n$block}\n")),
    (1, Bind(Scalar::Usize, "if let Some(#v) = $index.checked_sub($atom) {\n$block}\n")),
    (2, Bind(Scalar::Usize, "#l: for #v in 0..$length.min(20) {\n$block}\n")),
    (1, Bind(Scalar::Usize, "#l: for #v in $atom..$index.min(9) {\n$block}\n")),
    (1, Bind(Scalar::Usize, "#l: for #v in 0..3usize {\n$block}\n")),
    (1, Bind(Scalar::Signed(32), "#l: for #v in 0..$i32.min(11) {\n$unroll$block}\n")),
    (1, Bind(Scalar::Signed(32), "#l: for #v in (-1..=$i32 % 4).rev() {\n$block}\n")),
    (1, Bind(Scalar::Unsigned(32), "#l: for #v in (0..$u32 % 12).step_by(2) {\n$block}\n")),
    (1, Bind(Scalar::Unsigned(8), WHILE)),
];

/// Its counter wraps.
const WHILE: &str = "let mut #v = 253u8;\n#l: while #v != 4 && $bool {\n#v += 1;\n$block}\n";

/// Functions that stay calls, so that checks and loads also occur outside the kernel's entry.
pub const HELPERS: &str = "\
#[inline(never)]
fn call<T>(a: T, b: T, function: impl Fn(T, T) -> T) -> T { function(a, b) }
#[inline(never)]
fn fetch<T: Copy>(from: &[T], index: usize) -> T { from[index] }
";
