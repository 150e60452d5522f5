//! A kernel's parameters: values, and buffers in each way that ferry can pass one.

use super::types::{Data, Scalar, STORED, WIDE};
use crate::random::Random;

/// A launch has no more threads than this, and each owns `OWNED` elements of a raw buffer.
pub const THREADS: usize = 48;
pub const OWNED: usize = 3;

/// The values of the parameters that give lengths.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub n: usize,
    pub m: usize,
    pub nx: usize,
    pub ny: usize,
}

/// Its text in `#[len]`, and its value.
#[derive(Clone, Copy)]
pub struct Extent(pub &'static str, pub fn(Sizes) -> usize);

const N: Extent = Extent("n", |sizes| sizes.n);
const M: Extent = Extent("m", |sizes| sizes.m);
const NX: Extent = Extent("nx", |sizes| sizes.nx);
const NY: Extent = Extent("ny", |sizes| sizes.ny);
const ONE: Extent = Extent("1", |_| 1);
const THREE: Extent = Extent("3", |_| 3);
const LENGTHS: &[Extent] = &[
    N,
    N,
    N,
    M,
    M,
    Extent("n + 1", |sizes| sizes.n + 1),
    Extent("2 * n", |sizes| 2 * sizes.n),
    Extent("16", |_| 16),
];

/// What a buffer is in the body.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Slice,
    Optional,
    Single,
    Field {
        rank: usize,
    },
    /// All threads apply one operation that commutes, so their order does not show.
    Atomic {
        method: &'static str,
    },
    View {
        components: bool,
    },
    InPlace {
        written: bool,
    },
    /// A pointer through which any thread reads any element.
    Shared,
    /// A pointer through which a thread reaches only its own elements.
    Owned {
        written: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Length {
    Declared,
    Rest,
    Passed,
}

#[derive(Clone, PartialEq)]
pub enum Home {
    Parameter,
    /// Its pointer is this value, or this field of one.
    Value(String),
    Variable,
}

#[derive(Clone)]
pub struct Buffer {
    pub name: String,
    pub kind: Kind,
    pub element: Data,
    pub extents: Vec<Extent>,
    pub length: Length,
    pub home: Home,
    /// The method calls of its `#[view]`.
    pub view: String,
    /// An earlier buffer whose address it has in some launches.
    pub alias: Option<usize>,
}

impl Buffer {
    pub fn is_raw(&self) -> bool {
        matches!(self.kind, Kind::Shared | Kind::Owned { .. })
    }

    pub fn is_written(&self) -> bool {
        match self.kind {
            Kind::InPlace { written } | Kind::Owned { written } => written,
            kind => matches!(kind, Kind::Atomic { .. } | Kind::View { .. }),
        }
    }
}

#[derive(Clone)]
pub struct Value {
    pub name: String,
    pub data: Data,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Parameter {
    Value(usize),
    Buffer(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Track {
    Safe,
    Mixed,
    Raw,
}

#[derive(Clone)]
pub struct Signature {
    pub track: Track,
    /// Whether its inputs are plain tables, for a body of look-ups.
    pub is_gather: bool,
    /// Of the launch: 1 or 2.
    pub dimensions: usize,
    /// The few types that most of the kernel uses, so that values meet without casts.
    pub palette: Vec<Scalar>,
    /// The one block shape that it takes, if it declares one.
    pub block: Option<[usize; 2]>,
    pub values: Vec<Value>,
    /// The first takes the kernel's result.
    pub buffers: Vec<Buffer>,
    pub parameters: Vec<Parameter>,
}

impl Signature {
    pub fn random(random: &mut Random) -> Self {
        let mut palette: Vec<_> = (0..random.between(1, 3)).map(|_| random.pick(STORED)).collect();
        if random.percent(15) {
            palette.push(Scalar::Float(random.pick(&[32, 64])));
        }
        if random.percent(4) {
            palette.push(random.pick(WIDE));
        }
        let is_gather = random.percent(30);
        if is_gather {
            palette[0] = Scalar::Unsigned(random.pick(&[8, 16, 32, 32]));
        }
        let dimensions = random.pick(&[1, 1, 1, 2]);
        let block = [random.pick(&[1, 3, 4]), random.between(1, dimensions)];
        let mut signature = Signature {
            track: random.pick(&[Track::Safe, Track::Safe, Track::Mixed, Track::Raw]),
            is_gather,
            dimensions,
            palette,
            block: random.percent(15).then_some(block),
            values: vec![],
            buffers: vec![],
            parameters: vec![],
        };
        signature.add_output(random);
        for _ in 0..random.between(1, if is_gather { 2 } else { 3 }) {
            signature.add_input(random);
        }
        if random.percent(35) {
            signature.add_output(random);
        }
        if signature.track != Track::Raw && random.percent(25) {
            signature.add_atomic(random);
        }
        signature.add_values(random);
        signature.give_homes(random);
        signature
    }

    pub fn has_floats(&self) -> bool {
        self.palette.iter().any(|scalar| !scalar.is_integer())
    }

    pub fn name(&self, parameter: Parameter) -> &str {
        match parameter {
            Parameter::Value(at) => &self.values[at].name,
            Parameter::Buffer(at) => &self.buffers[at].name,
        }
    }

    fn field(&self, random: &mut Random) -> Data {
        let other = random.pick(STORED);
        let scalar = if random.percent(70) { random.pick(&self.palette) } else { other };
        match random.percent(85) {
            true => Data::Number(scalar),
            false => Data::Array(scalar, random.between(2, 5)),
        }
    }

    fn element(&self, random: &mut Random) -> Data {
        if random.percent(88) {
            return self.field(random);
        }
        let fields = (0..random.between(2, 4)).map(|_| self.field(random)).collect();
        Data::Struct(format!("Element{}", self.buffers.len()), fields)
    }

    fn add(&mut self, kind: Kind, element: Data, extents: &[Extent], view: String) {
        self.buffers.push(Buffer {
            name: format!("b{}", self.buffers.len()),
            kind,
            element,
            extents: extents.to_vec(),
            length: Length::Declared,
            home: Home::Parameter,
            view,
            alias: None,
        });
    }

    /// Adds a buffer that is like the last, and may be the same memory.
    fn add_alias(&mut self, kind: Kind) {
        let last = self.buffers.len() - 1;
        let name = format!("b{}", last + 1);
        self.buffers.push(Buffer { name, kind, alias: Some(last), ..self.buffers[last].clone() });
    }

    fn wants_raw(&self, random: &mut Random) -> bool {
        self.track == Track::Raw || self.track == Track::Mixed && random.percent(40)
    }

    fn add_output(&mut self, random: &mut Random) {
        let wide = self.buffers.is_empty() && random.percent(50);
        let element = if wide { Data::Number(Scalar::Unsigned(64)) } else { self.element(random) };
        if self.wants_raw(random) {
            let extent = Extent("", |_| THREADS * OWNED);
            self.add(Kind::Owned { written: true }, element, &[extent], String::new());
            if random.percent(40) {
                self.add_alias(Kind::Owned { written: random.percent(50) });
            }
            return;
        }
        let plain: &[Extent] = if self.dimensions == 1 { &[N] } else { &[NX, NY] };
        let strided = ".strided(w0, [nx - 2, 2], [w1, nx])";
        let shapes: &[(&[Extent], usize, &str, &str)] = match self.dimensions {
            1 => &[
                (&[N], 1, "", ""),
                (&[NX, NY], 2, "", ".flat()"),
                (&[N, THREE], 2, "", ".at(1, w0)"),
                (&[N, THREE], 2, "", ".components(1)"),
                (&[THREE, NX, NY], 3, "", ".components(0).flat()"),
                (&[LENGTHS[6]], 2, strided, ".flat()"),
            ],
            _ => &[
                (&[NX, NY], 2, "", ""),
                (&[NX, THREE, NY], 3, "", ".at(1, w1)"),
                (&[NX, NY, THREE], 3, "", ".components(2)"),
                (&[LENGTHS[6]], 2, strided, ""),
            ],
        };
        if random.percent(30) {
            let (extents, rank, first, last) = random.pick(shapes);
            let view = format!("{first}{}{last}", reshapings(random, rank));
            self.add(
                Kind::View { components: last.contains("components") },
                element,
                extents,
                view,
            );
        } else if random.percent(10) {
            self.add(Kind::InPlace { written: true }, element, plain, String::new());
            self.add_alias(Kind::InPlace { written: false });
        } else {
            self.add(Kind::View { components: false }, element, plain, String::new());
        }
    }

    fn add_input(&mut self, random: &mut Random) {
        let (element, length) = (self.element(random), random.pick(LENGTHS));
        if self.is_gather && random.percent(85) {
            let element = Data::Number(random.pick(&self.palette));
            self.add(Kind::Slice, element, &[length], String::new());
        } else if random.percent(15) {
            self.add(Kind::Single, element, &[ONE], String::new());
        } else if self.wants_raw(random) && random.percent(70) {
            self.add(Kind::Shared, element, &[length], String::new());
        } else if random.percent(20) {
            let extents = random.pick(&[&[NX, NY][..], &[NX, NY], &[N, THREE], &[NX, NY, THREE]]);
            let rank = extents.len();
            self.add(Kind::Field { rank }, element, extents, reshapings(random, rank));
        } else {
            let optional = self.track != Track::Raw && random.percent(8);
            let kind = if optional { Kind::Optional } else { Kind::Slice };
            self.add(kind, element, &[length], String::new());
        }
    }

    fn add_atomic(&mut self, random: &mut Random) {
        let method = random.pick(&["add", "add", "sub", "min", "max", "and", "or", "xor"]);
        let bits = random.pick(&[32, 64]);
        let element = Data::Number(random.pick(&[Scalar::Signed(bits), Scalar::Unsigned(bits)]));
        self.add(Kind::Atomic { method }, element, &[random.pick(LENGTHS)], String::new());
    }

    fn add_values(&mut self, random: &mut Random) {
        let mut add = |name: &str, scalar| {
            self.values.push(Value { name: name.into(), data: Data::Number(scalar) })
        };
        add("n", Scalar::Signed(32));
        add("m", random.pick(STORED));
        for name in ["nx", "ny", "w0", "w1"] {
            let uses = |buffer: &Buffer| {
                buffer.view.contains(name) || buffer.extents.iter().any(|extent| extent.0 == name)
            };
            if self.buffers.iter().any(uses) {
                add(name, Scalar::Signed(32));
            }
        }
        for number in 0..random.between(1, 3) {
            let data = self.field(random);
            self.values.push(Value { name: format!("x{number}"), data });
        }
    }

    /// Makes each buffer a parameter, a variable or a field of the struct `s`, and orders them all.
    fn give_homes(&mut self, random: &mut Random) {
        let share_in_struct = random.pick(&[0, 0, 50, 90, 90]);
        let mut fields = vec![];
        for (at, buffer) in self.buffers.iter_mut().enumerate() {
            let access = if buffer.is_written() { "mut" } else { "const" };
            let spelling = format!("*{access} {}", buffer.element);
            let pointer = Data::Pointer { buffer: at, spelling };
            let is_plain = !matches!(buffer.kind, Kind::InPlace { .. } | Kind::Optional);
            if is_plain && !buffer.is_raw() && (self.track == Track::Raw || random.percent(15)) {
                buffer.home = Home::Variable;
            } else if is_plain && random.percent(share_in_struct) {
                fields.push(pointer);
            } else if buffer.is_raw() {
                buffer.home = Home::Value(buffer.name.clone());
                self.values.push(Value { name: buffer.name.clone(), data: pointer });
            } else if buffer.kind != Kind::Single
                && is_plain
                && buffer.extents.len() == 1
                && buffer.view.is_empty()
            {
                let usual = Length::Declared;
                buffer.length = random.pick(&[usual, usual, usual, Length::Rest, Length::Passed]);
            }
        }
        if share_in_struct > 0 {
            fields.extend((0..random.between(1, 2)).map(|_| self.field(random)));
            random.shuffle(&mut fields);
            let data = Data::Struct("State".into(), fields);
            for leaf in data.leaves() {
                if let Some(at) = leaf.points_to {
                    self.buffers[at].home = Home::Value(format!("s{}", leaf.path));
                }
            }
            self.values.push(Value { name: "s".into(), data });
        }
        let typed = (0..self.buffers.len()).filter(|&at| !self.buffers[at].is_raw());
        self.parameters = typed.map(Parameter::Buffer).collect();
        self.parameters.extend((0..self.values.len()).rev().map(Parameter::Value));
        if random.percent(60) {
            random.shuffle(&mut self.parameters);
        }
    }
}

/// Up to two calls that keep a layout's rank.
fn reshapings(random: &mut Random, rank: usize) -> String {
    let list = |random: &mut Random, items: &[&str]| {
        format!("[{}]", (0..rank).map(|_| random.pick(items)).collect::<Vec<_>>().join(", "))
    };
    let reshaping = |random: &mut Random| match random.below(6) {
        0 | 1 => format!(".interior({})", list(random, &["0", "1", "1", "w0"])),
        2 => format!(".shift({})", list(random, &["0", "0", "1", "-1", "w0", "-w1"])),
        3 => format!(
            ".window({}, {})",
            list(random, &["0", "1", "w0"]),
            list(random, &["2", "w1 + 1"])
        ),
        4 => {
            let (axis, part) = (random.below(rank), random.below(2));
            format!(".split_at({axis}, {}).{part}", ["w1 + 2", "w1 - 1"][part])
        }
        _ => {
            let mut order: Vec<usize> = (0..rank).collect();
            random.shuffle(&mut order);
            format!(".permute({order:?})")
        }
    };
    (0..random.pick(&[0, 1, 1, 2])).map(|_| reshaping(random)).collect()
}
