//! What `ferry build` finds of a kernel: its records, and a function that takes the address of each
//! PTX parameter. From those it writes the PTX entry, so that Rust's ABI plays no part.

use crate::expression::Expression;
use crate::kernel::Kernel;
use crate::options::Instance;
use crate::parameter::{Buffer, Length, Parameter, Source};
use crate::record;
use crate::tokens::{code, hidden, list, plain, text, without_lints};
use proc_macro::{Ident, TokenStream};

fn address(parameter: &Parameter) -> Ident {
    hidden(&format!("__at_{}", plain(&parameter.name)))
}

fn length_address(parameter: &Parameter) -> Ident {
    hidden(&format!("__length_{}", plain(&parameter.name)))
}

fn checked(parameter: &Parameter, buffer: &Buffer) -> TokenStream {
    let (element, at) = (&buffer.element, address(parameter));
    let pointer = match &buffer.from {
        Some(place) if buffer.written => {
            code!("$P::inner::<$0, _>($P::mutable($1))", element, place.value())
        }
        Some(place) => code!("$P::inner::<$0, _>($1)", element, place.value()),
        None => code!("*$0.cast::<*mut $1>()", at, element),
    };
    let extents = match (&buffer.length, buffer.rank()) {
        (Length::Passed, _) => code!("(*$0.cast::<$P::Slice<$1>>()).length", at, element),
        (Length::Rest, None) => code!("*$0.cast()", length_address(parameter)),
        (Length::Rest, Some(_)) => code!("$P::capped(*$0.cast())", length_address(parameter)),
        (Length::Extents(extents), _) => list(extents.iter().map(Expression::value)),
    };
    let checked = match buffer.rank() {
        Some(_) => code!("$P::Checked::new(__pointer, $P::dense([$0]))", extents),
        None => code!("$P::Checked::new(__pointer, $P::linear($0))", extents),
    };
    match buffer.optional {
        true => {
            code!("{ let __pointer = $0; (!__pointer.is_null()).then(|| $1) }", pointer, checked)
        }
        false => code!("{ let __pointer = $0; $1 }", pointer, checked),
    }
}

fn function(kernel: &Kernel, symbol: &str) -> TokenStream {
    let from =
        |source| kernel.parameters.iter().filter(move |parameter| parameter.source() == source);
    let lengths = [Source::Program, Source::Inner, Source::Variable]
        .into_iter()
        .flat_map(from)
        .filter(|parameter| matches!(parameter.buffer, Some(Buffer { length: Length::Rest, .. })));
    let addresses = from(Source::Program)
        .map(address)
        .chain(lengths.map(length_address))
        .chain(from(Source::Variable).map(address));
    let values = from(Source::Program).filter(|parameter| parameter.buffer.is_none());
    let arguments = kernel.parameters.iter().map(|parameter| match &parameter.buffer {
        Some(buffer) => checked(parameter, buffer),
        None => code!("$0", parameter.name),
    });
    code!(
        r#"#[cfg_attr(target_arch = "nvptx64", unsafe(export_name = $0))]
           unsafe extern "C" fn __entry($1) {
               let __kernel = $3::<$4>;
               unsafe { $2 __kernel($5) }
           }"#,
        text(symbol),
        list(addresses.map(|address| code!("$0: *const $P::u8", address))),
        values
            .map(|value| code!(
                "let $0 = $P::value::<$2>($1);",
                value.name,
                address(value),
                value.ty
            ))
            .collect::<TokenStream>(),
        kernel.name,
        kernel.generic_names(),
        list(arguments),
    )
}

pub fn expand(kernel: &Kernel, instance: &Instance) -> TokenStream {
    let name = plain(&instance.name);
    let aliases = kernel.generics.iter().zip(&instance.arguments).map(|(generic, argument)| {
        match &generic.constant {
            Some(ty) => code!("const $0: $1 = $2;", generic.name, ty, argument),
            None => code!("type $0 = $1;", generic.name, argument),
        }
    });
    code!(
        r#"$4
           const _: () = {
               $0 $1
               const __WORDS: &[$P::Word] = &[$2];
               #[cfg_attr(target_arch = "nvptx64", unsafe(export_name = $3))]
               static __RECORDS: [$P::u8; $P::Writer::<0>::of(__WORDS).length] = $P::Writer::of(__WORDS).bytes;
           };"#,
        aliases.collect::<TokenStream>(),
        function(kernel, &format!("ferry.kernel.{name}")),
        record::words(kernel, instance),
        text(&format!("ferry.records.{name}")),
        without_lints(),
    )
}
