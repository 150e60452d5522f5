//! The rules that read and write buffers. None of them lets two threads race, and a raw access is
//! always in bounds.

use super::body::Body;
use super::signature::{Buffer, Home, Kind, Track, OWNED, THREADS};
use super::tree::{Node, Sort};
use super::types::{Data, Scalar};

/// Rust for a number in memory, with holes.
struct Place {
    text: String,
    scalar: Scalar,
    is_raw: bool,
}

fn pointer(buffer: &Buffer) -> &str {
    match &buffer.home {
        Home::Value(place) => place,
        _ => &buffer.name,
    }
}

fn expression(is_raw: bool, text: String) -> String {
    match is_raw {
        true => format!("(unsafe {{ {text} }})"),
        false => text,
    }
}

fn statement(is_raw: bool, text: &str) -> String {
    match is_raw {
        true => format!("unsafe {{ {} }}\n", text.trim_end()),
        false => text.into(),
    }
}

impl Body {
    fn buffer(&mut self, fits: impl Fn(&Buffer) -> bool) -> Option<Buffer> {
        self.random.any(self.signature.buffers.iter().filter(|buffer| fits(buffer))).cloned()
    }

    fn coordinates(&mut self, rank: usize, choices: &[&str]) -> String {
        let list: Vec<_> = (0..rank).map(|_| self.random.pick(choices)).collect();
        format!("[{}]", list.join(", "))
    }

    fn field_place(&mut self, rank: usize) -> String {
        if rank == self.signature.dimensions && self.random.percent(30) {
            return "i".into();
        }
        self.coordinates(rank, &["$index as i32", "$atom as i32 % 3", "$i32 % 3", "1"])
    }

    /// One of its elements. `index` is the hole for a `usize`.
    fn element(&mut self, buffer: &Buffer, index: &str) -> Option<String> {
        let (name, pointer) = (&buffer.name, pointer(buffer));
        Some(match buffer.kind {
            Kind::Single => format!("(*{name})"),
            Kind::Field { rank } => format!("{name}[{}]", self.field_place(rank)),
            Kind::View { components: false } => format!("{name}[i]"),
            Kind::View { components: true } if self.random.percent(70) => {
                format!("{name}[(i, {index} % 3)]")
            }
            Kind::View { components: true } => format!("{name}[(i, {index})]"),
            Kind::Shared => {
                format!("(*{pointer}.add({index} % ({}) as usize))", buffer.extents[0].0)
            }
            Kind::Owned { .. } if self.style.is_multiple_of(2) => {
                format!("(*{pointer}.add(t * {OWNED} + {index} % {OWNED}))")
            }
            Kind::Owned { .. } => {
                format!(
                    "(*{pointer}.offset(t as isize + {THREADS} * ({index} % {OWNED}) as isize))"
                )
            }
            _ => return None,
        })
    }

    fn place_in(&mut self, buffer: &Buffer, index: &str) -> Option<Place> {
        let element = self.element(buffer, index)?;
        let (path, scalar) = buffer.element.path(&mut self.random, index)?;
        Some(Place { text: element + &path, scalar, is_raw: buffer.is_raw() })
    }

    fn readable(&mut self) -> Option<Place> {
        let others = if self.signature.is_gather { 8 } else { 30 };
        if self.scope.slices.is_empty() || self.random.percent(others) {
            let buffer = self.buffer(|buffer| buffer.kind != Kind::Slice)?;
            return self.place_in(&buffer, "$index");
        }
        let (name, element) = self.random.pick(&self.scope.slices);
        let (path, scalar) = element.path(&mut self.random, "$index")?;
        Some(Place { text: format!("{name}[$index]{path}"), scalar, is_raw: false })
    }

    pub fn load(&mut self, wanted: Scalar) -> Option<Node> {
        let Place { text, scalar, is_raw } = self.readable()?;
        Some(self.fill(Sort::Value(scalar), scalar, &expression(is_raw, text)).cast(wanted))
    }

    /// One load through a pointer that may be into either of two buffers.
    pub fn load_either(&mut self, wanted: Scalar) -> Option<Node> {
        let (first, second) = (self.readable()?, self.readable()?);
        if first.scalar != second.scalar {
            return None;
        }
        let text = format!("(*if $bool {{ &{} }} else {{ &{} }})", first.text, second.text);
        let text = expression(first.is_raw || second.is_raw, text);
        Some(self.fill(Sort::Value(first.scalar), first.scalar, &text).cast(wanted))
    }

    /// Reads in one of the ways that are not plain indexing.
    pub fn load_by_method(&mut self, wanted: Scalar) -> Option<Node> {
        let buffer = self.buffer(|_| true)?;
        let name = &buffer.name;
        let (path, scalar) = buffer.element.path(&mut self.random, "$atom")?;
        let unchecked = self.signature.track != Track::Safe;
        let text = match (buffer.kind, self.random.below(4)) {
            (Kind::Slice, 0) => format!("{name}.get($index).map_or($leaf, |e| (*e){path})"),
            (Kind::Slice, 1) => format!("fetch({name}, $index){path}"),
            (Kind::Slice, 2) if unchecked => {
                expression(true, format!("(*{name}.get_unchecked($index % {name}.len())){path}"))
            }
            (Kind::Slice, _) => {
                format!("{name}[..$index].iter().fold($leaf, |sum, e| sum + sum + (*e){path})")
            }
            (Kind::Optional, _) => format!("{name}.map_or($leaf, |e| e[$index]{path})"),
            (Kind::InPlace { .. }, _) => format!("{name}.read(i){path}"),
            (Kind::Field { rank }, 0) => {
                format!("{name}.get({}).map_or($leaf, |e| (*e){path})", self.field_place(rank))
            }
            (Kind::Field { rank }, 1) => {
                let step = self.coordinates(rank, &["0", "0", "1", "-1", "$i32 % 2"]);
                format!("{name}.around({})[{step}]{path}", self.field_place(rank))
            }
            (Kind::Field { rank }, 2) => {
                let corner = self.coordinates(rank, &["1", "$i32 % 3"]);
                let size = self.coordinates(rank, &["2", "$index as i32"]);
                let place = self.coordinates(rank, &["0", "$atom as i32 % 2"]);
                format!("{name}.window({corner}, {size})[{place}]{path}")
            }
            (Kind::Field { rank }, _) => {
                let place = self.coordinates(rank - 1, &["1", "$index as i32"]);
                format!("{name}.at($atom % {rank}, $i32 % 3)[{place}]{path}")
            }
            (Kind::Shared, _) => {
                let element = self.element(&buffer, "$index")?;
                expression(true, format!("raw::load_read_only(&raw const {element}{path})"))
            }
            _ => return None,
        };
        Some(self.fill(Sort::Value(scalar), scalar, &text).cast(wanted))
    }

    pub fn declare_slice(&mut self, scalar: Scalar) -> Option<Node> {
        let (whole, element) = self.random.any(self.scope.slices.iter())?.clone();
        let like = self.scope.slices.iter().filter(|slice| slice.1 == element);
        let other = self.random.any(like)?.0.clone();
        let value = self.random.pick(&[
            format!("&{whole}[$atom..]"),
            format!("&{whole}[..$length]"),
            format!("&{whole}[$atom..$index + 6]"),
            format!("if $bool {{ {whole} }} else {{ {other} }}"),
        ]);
        let name = self.new_name();
        let node = self.fill(Sort::Statement, scalar, &format!("let {name} = {value};\n"));
        self.scope.slices.push((name, element));
        Some(node)
    }

    /// The index of a written place has only atoms, since it may not borrow the view.
    pub fn store(&mut self, _: Scalar) -> Option<Node> {
        let buffer = self.buffer(Buffer::is_written)?;
        let Place { text, scalar, is_raw } = self.place_in(&buffer, "$atom")?;
        let text = format!("{text} {} $same;\n", self.random.pick(&["=", "+=", "+=", "-="]));
        Some(self.fill(Sort::Statement, scalar, &statement(is_raw, &text)))
    }

    pub fn store_by_method(&mut self, _: Scalar) -> Option<Node> {
        let buffer = self.buffer(Buffer::is_written)?;
        let (name, (path, scalar)) =
            (&buffer.name, buffer.element.path(&mut self.random, "$atom")?);
        let is_linear = buffer.view.is_empty() && self.signature.dimensions == 1;
        let store = match buffer.kind {
            Kind::View { .. } if is_linear && self.signature.track == Track::Mixed => format!(
                "if {name}.contains(i) {{ unsafe {{ (*{name}.as_mut_ptr().add(i.get())){path} += value }} }}"
            ),
            Kind::View { components: false } => {
                format!("if let Some(e) = {name}.get_mut(i) {{ (*e){path} += value }}")
            }
            Kind::InPlace { .. } => {
                format!("let mut e = {name}.read(i); e{path} = value; {name}.write(i, e);")
            }
            _ => return None,
        };
        Some(self.fill(Sort::Statement, scalar, &format!("let value = $same;\n{store}\n")))
    }

    pub fn update_atomic(&mut self, _: Scalar) -> Option<Node> {
        let buffer = self.buffer(|buffer| matches!(buffer.kind, Kind::Atomic { .. }))?;
        let (Kind::Atomic { method }, Data::Number(scalar)) = (buffer.kind, buffer.element) else {
            return None;
        };
        let text = format!("{}[$index].fetch_{method}($same);\n", buffer.name);
        Some(self.fill(Sort::Statement, scalar, &text))
    }

    /// Adds `value` to this thread's element of the first buffer.
    pub fn store_result(&mut self, value: Node) -> Node {
        let output = self.signature.buffers[0].clone();
        let (name, fixed) = (&output.name, format!("{}usize", self.random.below(2)));
        let element = self.element(&output, &fixed);
        let mut node = self.accumulate(element.as_deref().unwrap_or("e"), &output.element, value);
        node.text = match element {
            Some(_) => statement(output.is_raw(), &node.text),
            None => format!("let mut e = {name}.read(i);\n{}{name}.write(i, e);\n", node.text),
        };
        node
    }

    /// What keeps spare threads out of the body, which stands at its `$`.
    pub fn guard(&mut self) -> String {
        let inside = match self.signature.buffers[0].kind {
            Kind::View { components: true } => "b0.contains((i, 0))",
            Kind::Owned { .. } => "t < n as usize",
            _ => "b0.contains(i)",
        };
        match self.random.below(10) {
            0 => "$".into(),
            1 | 2 => format!("if !({inside}) {{\nreturn;\n}}\n$"),
            3 if self.signature.dimensions == 1 => {
                format!("for i in thread::grid_stride(n) {{\nif {inside} {{\n$}}\n}}\n")
            }
            _ => format!("if {inside} {{\n$}}\n"),
        }
    }
}
