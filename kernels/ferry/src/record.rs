//! Writes a kernel's part of the manifest, at compile time.

use crate::types::{Member, Type};

/// A piece of a record.
pub enum Word {
    /// Starts a record.
    Record(&'static str),
    /// A keyword, or several; nothing if it is empty.
    Plain(&'static str),
    /// Text from the source, to be escaped.
    Name(&'static str),
    /// The same, in quotes.
    Text(&'static str),
    Integer(i64),
    Type(Type),
    /// The number or pointer at an offset in the parameter of this name and type.
    Place(&'static str, Type, isize),
}

/// Keeps the first `N` bytes, and counts them all.
pub struct Writer<const N: usize> {
    pub bytes: [u8; N],
    pub length: usize,
}

impl<const N: usize> Writer<N> {
    pub const fn of(mut words: &[Word]) -> Self {
        let mut writer = Writer { bytes: [0; N], length: 0 };
        while let [word, rest @ ..] = words {
            match *word {
                Word::Record(keyword) => {
                    writer.byte(b'\n');
                    writer.escaped(keyword);
                }
                Word::Plain(text) if text.is_empty() => {}
                Word::Plain(text) | Word::Name(text) => writer.word(text),
                Word::Text(text) => writer.quoted(text),
                Word::Integer(value) => writer.integer(value),
                Word::Type(layout) => writer.layout(&layout),
                Word::Place(name, layout, offset) => {
                    writer.word(name);
                    writer.path(&layout, offset as usize);
                }
            }
            words = rest;
        }
        writer
    }

    const fn byte(&mut self, byte: u8) {
        if self.length < N {
            self.bytes[self.length] = byte;
        }
        self.length += 1;
    }

    const fn escaped(&mut self, text: &str) {
        const HEX: &[u8] = b"0123456789ABCDEF";
        let mut bytes = text.as_bytes();
        while let [byte, ref rest @ ..] = *bytes {
            if matches!(byte, ..b' ' | b'"' | b'%' | 127..) {
                self.byte(b'%');
                self.byte(HEX[byte as usize / 16]);
                self.byte(HEX[byte as usize % 16]);
            } else {
                self.byte(byte);
            }
            bytes = rest;
        }
    }

    const fn word(&mut self, text: &str) {
        self.byte(b' ');
        self.escaped(text);
    }

    const fn quoted(&mut self, text: &str) {
        self.byte(b' ');
        self.byte(b'"');
        self.escaped(text);
        self.byte(b'"');
    }

    const fn integer(&mut self, value: i64) {
        self.word(if value < 0 { "-" } else { "" });
        self.digits(value.unsigned_abs());
    }

    const fn digits(&mut self, value: u64) {
        if value >= 10 {
            self.digits(value / 10);
        }
        self.byte(b'0' + (value % 10) as u8);
    }

    /// The steps from a value down to what lies at `offset` in it.
    const fn path(&mut self, layout: &Type, offset: usize) {
        match *layout {
            Type::Array(_, element) => {
                self.byte(b'.');
                self.digits((offset / element.size()) as u64);
                self.path(element, offset % element.size());
            }
            Type::Struct(_, _, _, mut members) => {
                while let [Member(name, start, layout), rest @ ..] = members {
                    if *start <= offset && offset - *start < layout.size() {
                        self.byte(b'.');
                        self.escaped(name);
                        self.path(layout, offset - *start);
                    }
                    members = rest;
                }
            }
            _ => {}
        }
    }

    const fn named(&mut self, keyword: &str, name: &str, size: usize, align: usize) {
        self.word(keyword);
        self.word(name);
        self.integer(size as i64);
        self.integer(align as i64);
    }

    const fn layout(&mut self, layout: &Type) {
        match *layout {
            Type::Bool => self.word("bool"),
            Type::Number(name, _) => self.word(name),
            Type::Pointer(access, target) => {
                self.word(access);
                self.layout(target);
            }
            Type::Array(count, element) => {
                self.word("array");
                self.integer(count as i64);
                self.layout(element);
            }
            Type::Opaque(name, size, align) => self.named("opaque", name, size, align),
            Type::Struct(name, size, align, mut members) => {
                self.named("struct", name, size, align);
                self.integer(members.len() as i64);
                while let [Member(name, offset, layout), rest @ ..] = members {
                    self.word(name);
                    self.integer(*offset as i64);
                    self.layout(layout);
                    members = rest;
                }
            }
        }
    }
}

/// `keyword` if `condition` holds, and otherwise nothing.
pub const fn flag(condition: bool, keyword: &'static str) -> Word {
    Word::Plain(if condition { keyword } else { "" })
}

/// The word that marks a buffer of `Unordered` elements.
pub const fn unordered<T: crate::Element>(is_mut: bool) -> Word {
    assert!(!(T::UNORDERED && is_mut), "threads share an unordered buffer: leave out its `mut`");
    flag(T::UNORDERED, "unordered")
}

/// The word that marks a `#[restrict]` parameter.
pub const fn restrict(parameter: Type) -> Word {
    assert!(matches!(parameter, Type::Pointer(..)), "#[restrict] is for raw pointers");
    Word::Plain("restrict")
}

/// The buffers of an `#[in_place]` pair can be one, so they hold one type.
#[diagnostic::on_unimplemented(message = "the buffers of an #[in_place] pair hold different types")]
pub trait Same<T> {}

impl<T> Same<T> for T {}

pub const fn in_place_record<A: Same<B>, B>() -> Word {
    Word::Record("in-place")
}

/// The track of a kernel without `unsafe`, from the types of its by-value parameters.
pub const fn track(mut values: &[Type]) -> Word {
    while let [first, rest @ ..] = values {
        if let Type::Pointer(..) = first {
            return Word::Plain("mixed");
        }
        values = rest;
    }
    Word::Plain("safe")
}

/// The strictest of some views' limits on the threads along `axis`, where 0 is none.
pub const fn thread_limit(mut views: &[[i64; 3]], axis: usize) -> i64 {
    let mut limit = 0;
    while let [first, rest @ ..] = views {
        if limit == 0 || (first[axis] != 0 && first[axis] < limit) {
            limit = first[axis];
        }
        views = rest;
    }
    limit
}
