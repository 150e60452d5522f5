//! A kernel's records in the manifest, as a list of `Word`s for the compiler to evaluate.

use crate::expression::Expression;
use crate::kernel::Kernel;
use crate::options::{Instance, Options};
use crate::parameter::{self, Buffer, Length, Parameter};
use crate::tokens::{self, code, list, placed, plain, spell, text};
use proc_macro::{Ident, TokenStream};

fn record(keyword: &str, words: TokenStream) -> TokenStream {
    code!("$P::Word::Record($0), $1", text(keyword), words)
}

fn name(name: &Ident) -> TokenStream {
    code!("$P::Word::Name($0),", text(&plain(name)))
}

fn integers(values: &[TokenStream]) -> TokenStream {
    list(values.iter().map(|value| code!("$P::Word::Integer(($0) as $P::i64)", value)))
}

fn value_type(ty: &TokenStream) -> TokenStream {
    code!("<$0 as ::ferry::DeviceCopy>::AS_PARAMETER", ty)
}

fn track(kernel: &Kernel) -> TokenStream {
    let declared_unsafe = !kernel.safety.is_empty();
    let has_unsafe = |buffer: &Buffer| {
        buffer.view.as_ref().is_some_and(|(_, view)| tokens::contains(view.clone(), "unsafe"))
    };
    if declared_unsafe && kernel.buffers().next().is_none() {
        code!(r#"$P::Word::Plain("raw")"#)
    } else if declared_unsafe
        || tokens::contains(kernel.body.clone(), "unsafe")
        || kernel.buffers().any(|(_, buffer)| has_unsafe(buffer))
    {
        code!(r#"$P::Word::Plain("mixed")"#)
    } else {
        let values = parameter::values(&kernel.parameters);
        code!("$P::track(&[$0])", list(values.iter().map(|(_, ty)| value_type(ty))))
    }
}

/// Whether every view has a thread for each element, and an `i32` parameter for its length. No
/// launch then has a use for more threads than a 32-bit index, which is faster, can tell apart.
fn has_short_views(kernel: &Kernel) -> bool {
    let values = parameter::values(&kernel.parameters);
    let is_i32 = |extent: &Expression| {
        values.iter().any(|(name, ty)| name.to_string() == extent.text && spell(ty) == "i32")
    };
    let mut views = kernel.buffers().filter(|(_, buffer)| buffer.written).peekable();
    views.peek().is_some()
        && views.all(|(_, buffer)| match (&buffer.length, &buffer.view) {
            (Length::Extents(extents), None) => matches!(&extents[..], [only] if is_i32(only)),
            _ => false,
        })
}

fn thread_limits(kernel: &Kernel, options: &Options) -> TokenStream {
    let arguments =
        list((0..=parameter::values(&kernel.parameters).len()).map(|_| code!("$P::unused()")));
    let written = kernel.buffers().filter(|(_, buffer)| buffer.written);
    let limits = written.map(|(parameter, buffer)| match buffer.view {
        Some(_) => code!(
            "$P::threads_of(|| $0::<$1>($2))",
            kernel.view_function(parameter),
            kernel.generic_names(),
            arguments
        ),
        None => code!("<$0 as $P::Writable>::THREADS", buffer.shape()),
    });
    let short = has_short_views(kernel).then(|| code!(format!("[{}, 0, 0]", i32::MAX)));
    let flat = options
        .axes
        .map(|axes| code!(format!("{:?}", [0, 1, 2].map(|axis| u8::from(axis >= axes)))));
    let views = list(limits.chain(short).chain(flat));
    integers(&["0", "1", "2"].map(|axis| code!("$P::thread_limit(&[$0], $1)", views, code!(axis))))
}

fn options(options: &Options) -> TokenStream {
    let replaces = options
        .replaces
        .iter()
        .map(|target| record("replaces", code!("$P::Word::Text($0),", target)));
    let block = options.block.iter().map(|block| record("block", integers(block)));
    let bounds = options.launch_bounds.iter().map(|bounds| record("bounds", integers(bounds)));
    let cluster = options.cluster.iter().map(|cluster| record("cluster", integers(cluster)));
    let architecture = options
        .architecture
        .map(|number| record("architecture", integers(&[code!(number.to_string())])));
    replaces.chain(block).chain(bounds).chain(cluster).chain(architecture).collect()
}

fn declaration(parameter: &Parameter) -> TokenStream {
    let head = code!("$0 $P::Word::Text($1),", name(&parameter.name), text(&spell(&parameter.ty)));
    let Some(buffer) = &parameter.buffer else {
        let ty = value_type(&parameter.ty);
        let restrict = parameter.restrict.then(|| code!("$P::restrict($0),", ty));
        return record(
            "value",
            code!("$0 $P::Word::Type($1), $2", head, ty, restrict.unwrap_or_default()),
        );
    };
    let flags = format!(
        r#"$0 $P::Word::Type(<$1 as ::ferry::Element>::STORED),
           $P::flag({0} || <$1 as ::ferry::Element>::WRITTEN, "written"),
           $P::unordered::<$1>({0}),
           $P::flag({1}, "nullable"), $P::flag({2}, "rest"),"#,
        buffer.written,
        buffer.optional,
        matches!(buffer.length, Length::Rest),
    );
    let words = code!(flags, head, buffer.element);
    if let Some(variable) = &buffer.variable {
        let whole = code!(format!(r#"$P::flag({}, "whole"),"#, buffer.single));
        return record(
            "variable",
            code!("$P::Word::Text($0), $1 $2", text(variable), words, whole),
        );
    }
    match (&buffer.from, &buffer.length) {
        (Some(place), _) => record("inner", code!("$0 $1", place.word(), words)),
        (None, Length::Passed) => record("slice", words),
        (None, _) => record("buffer", words),
    }
}

/// The length of each buffer, and what `Layout::dense` rests on.
fn checks(kernel: &Kernel) -> TokenStream {
    let mut records = TokenStream::new();
    let mut required = Vec::new();
    for (parameter, buffer) in kernel.buffers() {
        if let Some(other) = &buffer.in_place {
            let pair = kernel.buffers().filter(|(target, _)| plain(&target.name) == plain(other));
            let target = list(pair.map(|(_, target)| target.element.clone()));
            let keyword = code!("$P::in_place_record::<$0, $1>(),", buffer.element, target);
            records.extend([keyword, name(&parameter.name), name(other)]);
        }
        let Length::Extents(extents) = &buffer.length else { continue };
        records.extend(record(
            "length",
            code!("$0 $1", name(&parameter.name), Expression::product(extents).words()),
        ));
        records.extend(axes(parameter, buffer, extents));
        let strides = (2..extents.len()).map(|axis| Expression::product(&extents[..axis]));
        for condition in extents.iter().cloned().chain(strides).filter(|_| buffer.rank().is_some())
        {
            if !required.iter().any(|earlier| condition.is_same(earlier)) {
                let range = integers(&[code!("0"), code!("::core::primitive::i32::MAX")]);
                records.extend(record("require", code!("$0 $1", range, condition.words())));
                required.push(condition);
            }
        }
    }
    records
}

/// The extents that a launcher covers with threads. A `#[view]` could call for any grid.
fn covers(kernel: &Kernel) -> TokenStream {
    let mut records = TokenStream::new();
    for (parameter, buffer) in kernel.buffers().filter(|(_, buffer)| buffer.written) {
        let extents = match &buffer.length {
            Length::Extents(extents) => extents.iter().map(Expression::words).collect(),
            _ => vec![TokenStream::new()],
        };
        if buffer.view.is_some() || extents.len() > 3 {
            return TokenStream::new();
        }
        for (axis, extent) in extents.iter().enumerate() {
            let axis = integers(&[code!(axis.to_string())]);
            records.extend(record("cover", code!("$0 $1 $2", name(&parameter.name), axis, extent)));
        }
    }
    records
}

pub fn words(kernel: &Kernel, instance: &Instance) -> TokenStream {
    let here = |builtin: &str| placed(code!(format!("::core::{builtin}!()")), kernel.name.span());
    let mut words = record(
        "kernel",
        code!(
            "$0 $P::Word::Plain($1), $2, $P::Word::Text($3), $4 $5",
            name(&instance.name),
            text(instance.options.float.unwrap_or("default")),
            track(kernel),
            here("file"),
            integers(&[here("line")]),
            thread_limits(kernel, &instance.options),
        ),
    );
    words.extend(options(&instance.options));
    // An inner buffer follows the parameter that holds it.
    let mut parameters: Vec<_> = kernel.parameters.iter().collect();
    parameters.sort_by_key(|parameter| parameter.source());
    words.extend(parameters.into_iter().map(declaration));
    words.extend(checks(kernel));
    words.extend(covers(kernel));
    words
}

/// The extents of a written buffer that has several, so that a report can give its coordinates.
fn axes(parameter: &Parameter, buffer: &Buffer, extents: &[Expression]) -> TokenStream {
    let mut records = TokenStream::new();
    let view = buffer.view.as_ref().map_or(String::new(), |(_, view)| view.to_string());
    for (axis, extent) in extents.iter().enumerate().filter(|_| buffer.written && extents.len() > 1)
    {
        let components = view.replace(' ', "").ends_with(&format!(".components({axis})"));
        let flag = code!(format!(r#"$P::flag({components}, "components"),"#));
        records.extend(record(
            "extent",
            code!("$0 $1 $2", name(&parameter.name), flag, extent.words()),
        ));
    }
    records
}
