//! The types in a kernel, and their layout in memory.

use crate::random::Random;
use std::fmt;

#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    Signed(u32),
    Unsigned(u32),
    Float(u32),
    Usize,
    Bool,
}
use Scalar::{Float, Signed, Unsigned, Usize};

/// The numbers that memory holds. The common ones stand twice.
pub const STORED: &[Scalar] = &[
    Signed(8),
    Signed(16),
    Signed(32),
    Signed(32),
    Signed(64),
    Unsigned(8),
    Unsigned(16),
    Unsigned(32),
    Unsigned(32),
    Unsigned(64),
    Usize,
];

pub const WIDE: &[Scalar] = &[Signed(128), Unsigned(128)];

impl Scalar {
    pub fn bits(self) -> u32 {
        match self {
            Signed(bits) | Unsigned(bits) | Float(bits) => bits,
            Usize => 64,
            Scalar::Bool => 8,
        }
    }

    pub fn size(self) -> usize {
        self.bits() as usize / 8
    }

    pub fn is_integer(self) -> bool {
        !matches!(self, Float(_) | Scalar::Bool)
    }

    /// The bits of the nearest value to `number`, or for an integer its low bits.
    pub fn encode(self, number: f64) -> u128 {
        match self {
            Float(32) => (number as f32).to_bits().into(),
            Float(_) => number.to_bits().into(),
            _ => number as i128 as u128,
        }
    }

    /// The bits of a value at which arithmetic or a cast changes its behaviour.
    pub fn edge(self, random: &mut Random) -> u128 {
        if let Float(_) = self {
            let limit = 2f64.powi(random.pick(&[7, 8, 15, 16, 24, 31, 32, 53, 63, 64, 127]));
            let size = random.pick(&[0.0, 0.5, 1e-40, limit, limit - 1.0, f64::INFINITY, f64::NAN]);
            return self.encode(if random.percent(50) { size } else { -size });
        }
        let any = random.below(self.bits() as usize) as u32;
        let power = 1u128 << random.pick(&[0, 0, any, any, self.bits() - 1, self.bits() - 1]);
        random.pick(&[power, power - 1, power.wrapping_neg(), power + 1])
    }

    /// Rust for the value that has these low bits. Every NaN has the same text.
    pub fn literal(self, bits: u128) -> String {
        let unused = 128 - self.bits();
        let text = match self {
            Signed(_) => format!("{}{self}", (bits << unused) as i128 >> unused),
            Unsigned(_) | Usize => format!("{}{self}", bits << unused >> unused),
            Float(32) => format!("{:?}{self}", f32::from_bits(bits as u32)),
            Float(_) => format!("{:?}{self}", f64::from_bits(bits as u64)),
            Scalar::Bool => (bits & 1 == 1).to_string(),
        };
        let text = text
            .replace(&format!("inf{self}"), &format!("{self}::INFINITY"))
            .replace(&format!("NaN{self}"), &format!("{self}::NAN"));
        if text.starts_with('-') {
            format!("({text})")
        } else {
            text
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Signed(bits) => write!(out, "i{bits}"),
            Unsigned(bits) => write!(out, "u{bits}"),
            Float(bits) => write!(out, "f{bits}"),
            Usize => write!(out, "usize"),
            Scalar::Bool => write!(out, "bool"),
        }
    }
}

/// The type of a parameter or of a buffer's element.
#[derive(Clone, PartialEq)]
pub enum Data {
    Number(Scalar),
    Array(Scalar, usize),
    /// It is `#[repr(C)]`, and its fields are `f0`, `f1` and so on.
    Struct(String, Vec<Data>),
    Pointer {
        buffer: usize,
        spelling: String,
    },
}

/// A number or pointer within a [`Data`].
pub struct Leaf {
    pub path: String,
    pub offset: usize,
    pub scalar: Scalar,
    pub points_to: Option<usize>,
}

impl Data {
    pub fn align(&self) -> usize {
        self.leaves().iter().map(|leaf| leaf.scalar.size()).max().unwrap_or(1)
    }

    pub fn size(&self) -> usize {
        let end = self.leaves().last().map_or(0, |leaf| leaf.offset + leaf.scalar.size());
        end.next_multiple_of(self.align())
    }

    pub fn leaves(&self) -> Vec<Leaf> {
        let leaf = |path, offset, scalar, points_to| Leaf { path, offset, scalar, points_to };
        match self {
            Data::Number(scalar) => vec![leaf(String::new(), 0, *scalar, None)],
            Data::Pointer { buffer, .. } => vec![leaf(String::new(), 0, Usize, Some(*buffer))],
            Data::Array(scalar, count) => (0..*count)
                .map(|at| leaf(format!("[{at}]"), at * scalar.size(), *scalar, None))
                .collect(),
            Data::Struct(_, fields) => {
                let (mut all, mut end) = (Vec::new(), 0usize);
                for (number, field) in fields.iter().enumerate() {
                    let start = end.next_multiple_of(field.align());
                    all.extend(field.leaves().into_iter().map(|inner| Leaf {
                        path: format!(".f{number}{}", inner.path),
                        offset: start + inner.offset,
                        ..inner
                    }));
                    end = start + field.size();
                }
                all
            }
        }
    }

    /// A way to one of its numbers, such as `.f1[INDEX % 3]`, or `None` if it leads to a pointer.
    pub fn path(&self, random: &mut Random, index: &str) -> Option<(String, Scalar)> {
        match self {
            Data::Number(scalar) => Some((String::new(), *scalar)),
            Data::Pointer { .. } => None,
            Data::Array(scalar, count) => {
                let (wrapped, fixed) = (format!("[{index} % {count}]"), random.below(*count));
                let ways = [wrapped.clone(), wrapped, format!("[{index}]"), format!("[{fixed}]")];
                Some((random.pick(&ways), *scalar))
            }
            Data::Struct(_, fields) => {
                let number = random.below(fields.len());
                let (rest, scalar) = fields[number].path(random, index)?;
                Some((format!(".f{number}{rest}"), scalar))
            }
        }
    }
}

impl fmt::Display for Data {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Data::Number(scalar) => write!(out, "{scalar}"),
            Data::Array(scalar, count) => write!(out, "[{scalar}; {count}]"),
            Data::Struct(name, _) | Data::Pointer { spelling: name, .. } => write!(out, "{name}"),
        }
    }
}
