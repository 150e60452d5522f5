//! The arguments of a launch. Mild ones let a kernel reach its end, and wild ones make it panic.

use crate::generate::signature::{Kind, Signature, Sizes, THREADS};
use crate::generate::types::{Data, Leaf, Scalar};
use crate::random::Random;

pub struct Launch {
    pub grid: [usize; 2],
    pub block: [usize; 2],
    pub sizes: Sizes,
    /// The bytes of each value, with null for its pointers.
    pub values: Vec<Vec<u8>>,
    pub buffers: Vec<Contents>,
}

pub enum Contents {
    Bytes(Vec<u8>),
    SameAs(usize),
    Null,
}

#[derive(Clone, Copy)]
enum Mood {
    /// A valid index and divisor.
    Mild,
    Zero,
    /// On either side of a length.
    Near,
    Edge,
    Any,
}

fn mood(random: &mut Random, wildness: usize) -> Mood {
    match random.percent(wildness) {
        true => random.pick(&[Mood::Zero, Mood::Near, Mood::Near, Mood::Edge, Mood::Any]),
        false => Mood::Mild,
    }
}

fn number(random: &mut Random, scalar: Scalar, mood: Mood, sizes: Sizes) -> u128 {
    let fraction = if scalar.is_integer() { 0.0 } else { random.below(100) as f64 / 100.0 };
    match mood {
        Mood::Mild => scalar.encode(random.pick(&[1.0, 1.0, 2.0, 3.0]) + fraction),
        Mood::Zero => 0,
        Mood::Near => {
            let length = random.pick(&[0, sizes.n, sizes.n, sizes.m, 2 * sizes.n, 16]);
            scalar.encode(length as f64 + random.between(0, 3) as f64 - 2.0)
        }
        Mood::Edge => scalar.edge(random),
        Mood::Any => u128::from(random.bits()) << 64 | u128::from(random.bits()),
    }
}

pub fn put(bytes: &mut [u8], leaf: &Leaf, bits: u128) {
    let size = leaf.scalar.size();
    bytes[leaf.offset..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
}

pub fn get(bytes: &[u8], leaf: &Leaf) -> u128 {
    let (size, mut wide) = (leaf.scalar.size(), [0; 16]);
    wide[..size].copy_from_slice(&bytes[leaf.offset..][..size]);
    u128::from_le_bytes(wide)
}

fn fill(data: &Data, count: usize, mut bits: impl FnMut(Scalar) -> u128) -> Vec<u8> {
    let (leaves, size) = (data.leaves(), data.size());
    let mut bytes = vec![0; count * size];
    for element in bytes.chunks_mut(size) {
        for leaf in leaves.iter().filter(|leaf| leaf.points_to.is_none()) {
            put(element, leaf, bits(leaf.scalar));
        }
    }
    bytes
}

impl Launch {
    /// Launch `stream` of a kernel. Cuts do not change it.
    pub fn random(signature: &Signature, seed: u64, stream: u64) -> Self {
        let random = &mut Random::new(seed, stream);
        let wildness = [0, 15, 30, 30, 60, 90][stream as usize % 6];
        let mut size = |low, high| match random.percent(wildness / 3) {
            true => random.below(3),
            false => random.between(low, high),
        };
        let sizes = Sizes { n: size(7, 20), m: size(7, 20), nx: size(4, 7), ny: size(4, 6) };
        // In two dimensions, a thread's number is x + 8 y.
        let (grid, block) = match (signature.block, signature.dimensions) {
            (Some(block), 1) => ([random.between(1, 3), 1], block),
            (Some(block), _) => ([random.between(1, 2), random.between(1, 2)], block),
            (None, 1) if random.percent(5) => ([1, 1], [random.between(33, THREADS), 1]),
            (None, 1) => ([random.between(1, 3), 1], [random.between(1, 4), 1]),
            (None, _) => ([random.between(1, 2), random.between(1, 2)], [random.between(1, 4), 2]),
        };
        let mut launch = Launch { grid, block, sizes, values: vec![], buffers: vec![] };
        for value in &signature.values {
            launch.values.push(fill(&value.data, 1, |scalar| {
                match (value.name.as_str(), mood(random, wildness)) {
                    ("n", _) => sizes.n as u128,
                    ("m", _) => sizes.m as u128,
                    ("nx", _) => sizes.nx as u128,
                    ("ny", _) => sizes.ny as u128,
                    ("w0" | "w1", Mood::Mild) => 1,
                    ("w0" | "w1", _) => scalar.encode(random.below(6) as f64 - 1.0),
                    (_, mood) => number(random, scalar, mood, sizes),
                }
            }));
        }
        for (at, buffer) in signature.buffers.iter().enumerate() {
            let (odd, share) = (mood(random, wildness), random.pick(&[10, 100]));
            launch.buffers.push(match buffer.alias {
                Some(other) if random.percent(60) => Contents::SameAs(other),
                _ if buffer.kind == Kind::Optional && random.percent(30) => Contents::Null,
                _ => {
                    Contents::Bytes(fill(&buffer.element, launch.length(signature, at), |scalar| {
                        let mood = if random.percent(share) { odd } else { Mood::Mild };
                        number(random, scalar, mood, sizes)
                    }))
                }
            });
        }
        launch
    }

    /// Of a buffer, in elements.
    pub fn length(&self, signature: &Signature, buffer: usize) -> usize {
        signature.buffers[buffer].extents.iter().map(|extent| extent.1(self.sizes)).product()
    }

    /// Where each buffer is, once `allocate` has placed those that have bytes of their own.
    pub fn place(&self, mut allocate: impl FnMut(&[u8]) -> u64) -> Vec<u64> {
        /// An empty buffer is aligned and not null, and nothing is there.
        const DANGLING: u64 = 16;
        let mut addresses = vec![];
        for contents in &self.buffers {
            addresses.push(match contents {
                Contents::Bytes(bytes) if bytes.is_empty() => DANGLING,
                Contents::Bytes(bytes) => allocate(bytes),
                Contents::SameAs(other) => addresses[*other],
                Contents::Null => 0,
            });
        }
        addresses
    }

    /// The bytes of a value, with its pointers set.
    pub fn value(&self, signature: &Signature, at: usize, addresses: &[u64]) -> Vec<u8> {
        let mut bytes = self.values[at].clone();
        for leaf in signature.values[at].data.leaves() {
            if let Some(buffer) = leaf.points_to {
                put(&mut bytes, &leaf, addresses[buffer].into());
            }
        }
        bytes
    }

    pub fn describe(&self, signature: &Signature) -> String {
        let list = |data: &Data, bytes: &[u8]| {
            let numbers: Vec<_> =
                data.leaves().into_iter().filter(|leaf| leaf.points_to.is_none()).collect();
            let elements = bytes.chunks(data.size()).flat_map(|element| {
                numbers.iter().map(|leaf| leaf.scalar.literal(get(element, leaf)))
            });
            elements.collect::<Vec<_>>().join(" ")
        };
        let mut text = format!("  grid {:?}, block {:?}\n", self.grid, self.block);
        for (value, bytes) in signature.values.iter().zip(&self.values) {
            if !matches!(value.data, Data::Pointer { .. }) {
                text += &format!("  {}: {}\n", value.name, list(&value.data, bytes));
            }
        }
        for (buffer, contents) in signature.buffers.iter().zip(&self.buffers) {
            let shown = match contents {
                Contents::Bytes(bytes) => list(&buffer.element, bytes),
                Contents::SameAs(other) => format!("at {}", signature.buffers[*other].name),
                Contents::Null => "null".into(),
            };
            text += &format!("  {}: {shown}\n", buffer.name);
        }
        text
    }
}
