//! A kernel's parameters.
//!
//! Spelling only decides what is *tried* as a buffer. Whatever else there is must be `DeviceCopy`,
//! and a buffer's elements must be `Element`, so the type system has the last word on both.

use crate::expression::{Expression, Place, Values};
use crate::owned;
use crate::tokens::{code, fail, is, plain, spell, text, Attribute, Cursor, Result, Tokens};
use proc_macro::{Delimiter, Ident, TokenStream};

pub struct Parameter {
    pub name: Ident,
    pub mutable: bool,
    pub ty: TokenStream,
    /// Attributes that are not ferry's.
    pub others: TokenStream,
    pub restrict: bool,
    pub buffer: Option<Buffer>,
}

pub enum Length {
    /// Beside the pointer.
    Passed,
    Rest,
    Extents(Vec<Expression>),
}

pub struct Buffer {
    pub element: TokenStream,
    pub written: bool,
    pub optional: bool,
    /// `&T` rather than `&[T]`.
    pub single: bool,
    pub length: Length,
    /// The name that stands for the layout, and the expression.
    pub view: Option<(Ident, TokenStream)>,
    pub from: Option<Place>,
    /// The name of the original's variable that it is.
    pub variable: Option<String>,
    /// For the read-only buffer of an in-place pair, the written one.
    pub in_place: Option<Ident>,
    /// Either buffer of an in-place pair.
    pub paired: bool,
}

impl Buffer {
    /// Recognises `&[T]`, `&mut [T]` and `&T`, alone or in an `Option`.
    fn from_type(mut ty: Cursor) -> Result<Option<Buffer>> {
        ty.unwrap();
        let optional = ty.accept("Option");
        if optional {
            let Some(inner) = ty.angled() else { return Ok(None) };
            ty = inner;
            ty.unwrap();
        }
        if !ty.accept("&") {
            return Ok(None);
        }
        if ty.accept("'") {
            return fail(ty.span(), "a buffer lasts for one launch: leave its lifetime out");
        }
        let written = ty.accept("mut");
        let slice = ty
            .clone()
            .group(Delimiter::Bracket)
            .filter(|inner| !inner.rest().iter().any(|token| is(token, ";")));
        let single = slice.is_none();
        if written && single {
            let advice = "every thread would have this same `&mut`\n\
                          Use `&Atomic<T>`, or `#[len(1)] &mut [T]`, which the first thread owns.";
            return fail(ty.span(), advice);
        }
        Ok(Some(Buffer {
            element: slice.unwrap_or(ty).tokens(),
            written,
            optional,
            single,
            length: if single { Length::Extents(vec![Expression::one()]) } else { Length::Passed },
            view: None,
            from: None,
            variable: None,
            in_place: None,
            paired: false,
        }))
    }

    /// The number of axes of its `Layout`; `None` for a plain slice.
    pub fn rank(&self) -> Option<usize> {
        match &self.length {
            Length::Extents(extents) if extents.len() > 1 => Some(extents.len()),
            _ => self.view.is_some().then_some(1),
        }
    }

    /// The type that describes it before any `#[view]`.
    pub fn shape(&self) -> TokenStream {
        match self.rank() {
            Some(rank) => code!(format!("::ferry::Layout<{rank}>")),
            None => code!("::ferry::layout::Linear"),
        }
    }

    fn apply(&mut self, name: &Ident, attribute: Attribute, values: Values) -> Result<()> {
        let mut arguments = attribute.arguments;
        let span = arguments.span();
        match attribute.name.as_str() {
            "from" => match Place::parse(&mut arguments, values)? {
                Some(place) => self.from = arguments.finish().map(|()| Some(place))?,
                None => {
                    return fail(
                        span,
                        "expected a pointer in a by-value parameter, such as `state.rho`",
                    )
                }
            },
            "variable" => self.variable = Some(variable_name(name, arguments)?),
            "restrict" => {
                return fail(span, "#[restrict] is for raw pointers: buffers never overlap")
            }
            _ if self.single => return fail(span, "this attribute is for slices"),
            "len" => self.length = Length::parse(arguments, values)?,
            "view" | "owned" if self.view.is_some() => {
                return fail(span, "a parameter has one #[view] or #[owned]")
            }
            "owned" => {
                let formula = arguments.until(|token| is(token, ","));
                self.view = Some((name.clone(), owned::view(name, formula, values)?));
                if arguments.accept(",") {
                    arguments.expect("len").and_then(|()| arguments.expect("="))?;
                    self.length = Length::parse(arguments, values)?;
                }
            }
            "view" => self.view = Some((name.clone(), arguments.tokens())),
            _ => {
                self.in_place = Some(arguments.name()?);
                arguments.finish()?;
            }
        }
        Ok(())
    }
}

/// A C++ name, which is the parameter's own unless one is given.
fn variable_name(parameter: &Ident, arguments: Cursor) -> Result<String> {
    if arguments.is_empty() {
        return Ok(plain(parameter));
    }
    let literal = arguments.tokens().to_string();
    let name = literal.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or("");
    let is_identifier = |part: &str| {
        part.starts_with(|first: char| !first.is_ascii_digit())
            && part.chars().all(|letter| letter.is_ascii_alphanumeric() || "_$".contains(letter))
    };
    match name.split("::").all(is_identifier) {
        true => Ok(name.into()),
        false => {
            fail(arguments.span(), r#"expected a C++ name, as in #[variable("hydro::gamma")]"#)
        }
    }
}

impl Length {
    fn parse(arguments: Cursor, values: Values) -> Result<Length> {
        let span = arguments.span();
        if arguments.tokens().to_string() == "rest" {
            return match values.iter().any(|(name, _)| plain(name) == "rest") {
                true => fail(span, "`rest` is also a parameter: write #[len((rest))] to mean that"),
                false => Ok(Length::Rest),
            };
        }
        let extents = arguments.split();
        if !(1..=4).contains(&extents.len()) {
            return fail(span, "#[len] takes from one to four extents, x first");
        }
        let extents = extents.into_iter().map(|extent| Expression::parse(extent, values));
        Ok(Length::Extents(extents.collect::<Result<_>>()?))
    }

    fn is_same(&self, other: &Length) -> bool {
        let (Length::Extents(own), Length::Extents(other)) = (self, other) else { return false };
        own.len() == other.len() && own.iter().zip(other).all(|(a, b)| a.is_same(b))
    }
}

/// Where a parameter comes from, in the order of the manifest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Program,
    Inner,
    Variable,
}

impl Parameter {
    pub fn source(&self) -> Source {
        match self.buffer {
            Some(Buffer { from: Some(_), .. }) => Source::Inner,
            Some(Buffer { variable: Some(_), .. }) => Source::Variable,
            _ => Source::Program,
        }
    }

    /// Also returns ferry's attributes, which can be read only when all parameters are known.
    fn parse(position: usize, mut cursor: Cursor) -> Result<(Parameter, Vec<Attribute>)> {
        let ours = ["len", "view", "owned", "from", "in_place", "restrict", "variable"];
        let (attributes, others): (Vec<_>, Vec<_>) =
            cursor.attributes().into_iter().partition(|attribute| ours.contains(&&*attribute.name));
        if let Some(cfg) = others.iter().find(|other| other.name.starts_with("cfg")) {
            return fail(
                cfg.arguments.span(),
                "put #[cfg] on the whole kernel, not on a parameter",
            );
        }
        let mutable = cursor.accept("mut");
        let mut name = cursor.name()?;
        if name.to_string() == "_" {
            name = Ident::new(&format!("_{position}"), name.span());
        }
        cursor.expect(":")?;
        let parameter = Parameter {
            name,
            mutable,
            ty: cursor.tokens(),
            others: others.into_iter().map(|other| other.whole).collect(),
            restrict: false,
            buffer: Buffer::from_type(cursor)?,
        };
        Ok((parameter, attributes))
    }

    fn apply(&mut self, attributes: Vec<Attribute>, values: Values) -> Result<()> {
        let mut seen = Vec::new();
        for attribute in attributes {
            let name = attribute.name.clone();
            match &mut self.buffer {
                _ if seen.contains(&name) => {
                    return fail(
                        attribute.arguments.span(),
                        format!("a parameter has one #[{name}]"),
                    )
                }
                Some(buffer) => buffer.apply(&self.name, attribute, values)?,
                None if name == "restrict" => self.restrict = true,
                None => {
                    let (ty, forms) = (spell(&self.ty), "`&[T]` or `&mut [T]`");
                    return fail(
                        self.name.span(),
                        format!("#[{name}] needs a type written as {forms}, not `{ty}`"),
                    );
                }
            }
            seen.push(name);
        }
        match &mut self.buffer {
            Some(buffer @ Buffer { variable: Some(_), .. }) => {
                if buffer.optional || buffer.from.is_some() {
                    let advice = "a #[variable] is always there: it takes no Option or #[from]";
                    return fail(self.name.span(), advice);
                }
                if let Length::Passed = buffer.length {
                    buffer.length = Length::Rest;
                }
                Ok(())
            }
            Some(
                Buffer { length: length @ Length::Passed, from: Some(_), .. }
                | Buffer { length: length @ Length::Passed, view: Some(_), .. },
            ) => {
                *length = Length::Rest;
                Ok(())
            }
            Some(Buffer { length: Length::Passed, optional, .. })
                if *optional || !seen.is_empty() =>
            {
                fail(self.name.span(), "this buffer also needs #[len]")
            }
            _ => Ok(()),
        }
    }
}

/// Gives the read-only buffer of each in-place pair the mapping of the written one.
fn pair(parameters: &mut [Parameter], position: usize) -> Result<()> {
    let Some(source @ Buffer { in_place: Some(name), .. }) = &parameters[position].buffer else {
        return Ok(());
    };
    let fits = |other: &Parameter| {
        plain(&other.name) == plain(name)
            && other
                .buffer
                .as_ref()
                .is_some_and(|target| target.written && target.length.is_same(&source.length))
    };
    let Some(target) =
        parameters.iter().position(fits).filter(|_| !source.written && source.view.is_none())
    else {
        let advice = "#[in_place] goes on a read-only buffer with no #[view], and names a written \
                      one with the same extents in its #[len]";
        return fail(name.span(), advice);
    };
    let view = parameters[target].buffer.as_ref().and_then(|target| target.view.clone());
    for at in [position, target] {
        if let Some(buffer) = &mut parameters[at].buffer {
            (buffer.paired, buffer.view) = (true, view.clone());
        }
    }
    Ok(())
}

pub fn values(parameters: &[Parameter]) -> Vec<(Ident, TokenStream)> {
    let values = parameters.iter().filter(|parameter| parameter.buffer.is_none());
    values.map(|value| (value.name.clone(), value.ty.clone())).collect()
}

/// The parameters that `#[variables(ns::{a, b}: f64)]` stands for.
pub fn variables(mut list: Cursor) -> Result<Vec<Cursor>> {
    let mut scope = String::new();
    let names = loop {
        if let Some(names) = list.group(Delimiter::Brace) {
            break names.split();
        }
        scope += &(plain(&list.name()?) + "::");
        if !(list.accept(":") && list.accept(":")) {
            return fail(list.span(), "expected a list such as `hydro::{dt, dx}: f64`");
        }
    };
    list.expect(":")?;
    let parameter = |mut piece: Cursor| {
        let name = piece.name()?;
        piece.finish()?;
        let cpp = text(&format!("{scope}{}", plain(&name)));
        Ok(Cursor::new(code!("#[variable($0)] $1: &$2", cpp, name, list), name.span()))
    };
    names.into_iter().map(parameter).collect()
}

pub fn parse(list: Vec<Cursor>, defaults_to_rest: bool) -> Result<Vec<Parameter>> {
    let parsed = list.into_iter().enumerate().map(|(at, piece)| Parameter::parse(at, piece));
    let (mut parameters, attributes): (Vec<_>, Vec<_>) = parsed.collect::<Result<_>>()?;
    let values = values(&parameters);
    for (parameter, attributes) in parameters.iter_mut().zip(attributes) {
        if let Some(Buffer { length: length @ Length::Passed, .. }) = &mut parameter.buffer {
            *length = if defaults_to_rest { Length::Rest } else { Length::Passed };
        }
        parameter.apply(attributes, &values)?;
    }
    let mut pointers = Vec::new();
    for parameter in &parameters {
        let Some(Buffer { from: Some(place), .. }) = &parameter.buffer else { continue };
        if pointers.contains(&&place.path) {
            let advice =
                "two buffers come from one pointer: declare one, and split it with #[view]";
            return fail(parameter.name.span(), advice);
        }
        pointers.push(&place.path);
    }
    (0..parameters.len()).try_for_each(|position| pair(&mut parameters, position))?;
    Ok(parameters)
}

/// The type that a kernel's function takes for a buffer, in place of the declared one.
pub fn checked_type(buffer: &Buffer) -> TokenStream {
    let checked = code!("$P::Checked<$0, $1>", buffer.element, buffer.shape());
    if buffer.optional {
        code!("::core::option::Option<$0>", checked)
    } else {
        checked
    }
}
