//! `#[cxx]` and `#[device]`: the functions by which Rust and C++ call each other. Each leaves a
//! record of its signature, and passes the address of every argument, so Rust's ABI plays no part.

use crate::tokens::{self, code, fail, hidden, list, placed, plain, text, Cursor, Result, Tokens};
use proc_macro::{Delimiter, Ident, Span, TokenStream, TokenTree};

struct Parameter {
    name: Ident,
    ty: TokenStream,
    /// `value`, `shared` or `mutable`.
    passing: &'static str,
    /// Its type, or what that refers to.
    data: TokenStream,
}

struct Signature {
    name: Ident,
    parameters: Vec<Parameter>,
    result: Option<TokenStream>,
}

fn parameter(mut piece: Cursor) -> Result<Parameter> {
    piece.attributes();
    piece.accept("mut");
    let name = piece.name()?;
    piece.expect(":")?;
    piece.unwrap();
    let ty = piece.tokens();
    let passing = match piece.accept("&") {
        false => "value",
        true if piece.accept("mut") => "mutable",
        true => "shared",
    };
    if piece.accept("'") {
        return fail(piece.span(), "C++ keeps no reference, so leave out this lifetime");
    }
    Ok(Parameter { name, ty, passing, data: piece.tokens() })
}

impl Signature {
    /// Reads from `fn` up to the body or the semicolon.
    fn parse(item: &mut Cursor) -> Result<Signature> {
        item.expect("fn")?;
        let name = item.name()?;
        let Some(parameters) = item.group(Delimiter::Parenthesis) else {
            return fail(item.span(), "a function that C++ shares cannot be generic");
        };
        let parameters = parameters.split().into_iter().map(parameter).collect::<Result<_>>()?;
        let ends = |token: &TokenTree| match token {
            TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
            other => tokens::is(other, ";"),
        };
        let result = (item.accept("-") && item.accept(">")).then(|| item.until(ends).tokens());
        Ok(Signature { name, parameters, result })
    }

    fn result_type(&self) -> TokenStream {
        self.result.clone().unwrap_or_else(|| code!("()"))
    }

    /// A static with the record, which ends in `more`.
    fn record(&self, is_safe: bool, more: TokenStream, attribute: TokenStream) -> TokenStream {
        let here = |builtin: &str| placed(code!(format!("::core::{builtin}!()")), self.name.span());
        let layout = |ty| code!("$P::Word::Type(<$0 as ::ferry::DeviceCopy>::AS_PARAMETER)", ty);
        let parameters = list(self.parameters.iter().map(|parameter| {
            let (passing, name) = (text(parameter.passing), text(&plain(&parameter.name)));
            code!(
                "$P::Word::Plain($0), $P::Word::Name($1), $2",
                passing,
                name,
                layout(&parameter.data)
            )
        }));
        let result =
            self.result.iter().map(|ty| code!(r#"$P::Word::Plain("result"), $0"#, layout(ty)));
        code!(
            r#"const __WORDS: &[$P::Word] = &[
                   $P::Word::Name($0), $P::Word::Text($1), $P::Word::Integer($2 as $P::i64),
                   $P::flag($3, "safe"), $4 $5 $6
               ];
               $7
               static __RECORD: [$P::u8; $P::Writer::<0>::of(__WORDS).length] = $P::Writer::of(__WORDS).bytes;"#,
            text(&plain(&self.name)),
            here("file"),
            here("line"),
            code!(is_safe.to_string()),
            parameters,
            list(result),
            more,
            attribute,
        )
    }
}

fn setting(key: &str, value: TokenStream) -> TokenStream {
    code!("$P::Word::Plain($0), $P::Word::Text($1),", text(key), value)
}

fn settings(options: TokenStream) -> Result<TokenStream> {
    let file = Span::call_site().local_file().and_then(|file| std::path::absolute(file).ok());
    let folder = file.as_deref().and_then(|file| file.parent()?.to_str()).unwrap_or(".");
    let mut words = setting("folder", text(folder));
    for mut option in Cursor::new(options, Span::call_site()).split() {
        let key = option.name()?;
        if !["include", "flag", "arch", "source"].contains(&key.to_string().as_str()) {
            return fail(key.span(), "#[cxx] takes `include`, `flag`, `arch` and `source`");
        }
        option.expect("=")?;
        words.extend(setting(&key.to_string(), option.tokens()));
    }
    Ok(words)
}

fn declaration(block: &mut Cursor, settings: &TokenStream) -> Result<TokenStream> {
    let (mut more, mut attributes) = (settings.clone(), TokenStream::new());
    for mut attribute in block.attributes() {
        match attribute.name == "link_name" && attribute.arguments.accept("=") {
            true => more.extend(setting("name", attribute.arguments.tokens())),
            false => attributes.extend(attribute.whole),
        }
    }
    let visibility = block.visibility();
    let is_safe = block.accept("safe");
    block.accept("unsafe");
    let signature = Signature::parse(block)?;
    block.expect(";")?;
    let parameters = &signature.parameters;
    let addresses = parameters.iter().map(|parameter| match parameter.passing {
        "value" => code!("&raw const $0", parameter.name),
        "shared" => code!("::core::ptr::from_ref($0)", parameter.name),
        _ => code!("::core::ptr::from_mut($0)", parameter.name),
    });
    Ok(code!(
        r#"$0 #[inline(always)]
           #[allow(unused_variables, non_snake_case, clippy::too_many_arguments, clippy::missing_safety_doc)]
           $1 $2 fn $3($4) -> $5 {
               #[cfg(not(target_arch = "nvptx64"))]
               { $P::needs_gpu() }
               #[cfg(target_arch = "nvptx64")]
               {
                   $6
                   let mut __result = ::core::mem::MaybeUninit::<$5>::uninit();
                   unsafe {
                       $P::call_cxx(__RECORD.as_ptr(), __result.as_mut_ptr().cast(), $7);
                       __result.assume_init()
                   }
               }
           }"#,
        attributes,
        visibility,
        if is_safe { TokenStream::new() } else { code!("unsafe") },
        signature.name,
        list(parameters.iter().map(|parameter| code!("$0: $1", parameter.name, parameter.ty))),
        signature.result_type(),
        signature.record(is_safe, more, TokenStream::new()),
        list(addresses),
    ))
}

pub fn import(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let settings = settings(options)?;
    let mut item = Cursor::new(item, Span::call_site());
    let attributes = item.attributes();
    let is_block = item.accept("unsafe") && item.accept("extern") && item.accept(r#""C++""#);
    let Some(mut block) = item.group(Delimiter::Brace).filter(|_| is_block) else {
        return fail(item.span(), r#"#[cxx] goes on an `unsafe extern "C++"` block"#);
    };
    let mut functions = TokenStream::new();
    while !block.is_empty() {
        functions.extend(attributes.iter().map(|attribute| attribute.whole.clone()));
        functions.extend(declaration(&mut block, &settings)?);
    }
    Ok(functions)
}

pub fn export(options: TokenStream, function: TokenStream) -> Result<TokenStream> {
    Cursor::new(options, Span::call_site()).finish()?;
    let mut item = Cursor::new(function.clone(), Span::call_site());
    item.attributes();
    item.visibility();
    item.accept("const");
    let is_safe = !item.accept("unsafe");
    let signature = Signature::parse(&mut item)?;
    let address = |position: usize| hidden(&format!("__at_{position}"));
    let arguments = signature.parameters.iter().enumerate().map(|(position, parameter)| {
        let template = match parameter.passing {
            "value" => "$P::value::<$1>($0)",
            "shared" => "&*$0.cast::<$1>()",
            _ => "&mut *$0.cast::<$1>()",
        };
        code!(template, address(position), parameter.data)
    });
    let export = |prefix: &str| {
        let symbol = text(&format!("ferry.{prefix}.{}", plain(&signature.name)));
        code!(r#"#[cfg_attr(target_arch = "nvptx64", unsafe(export_name = $0))]"#, symbol)
    };
    Ok(code!(
        r#"$0 $1
           const _: () = {
               $2 $3
               unsafe extern "C" fn __entry(__result: *mut $4, $5) { unsafe { __result.write($6($7)) } }
           };"#,
        function,
        tokens::without_lints(),
        signature.record(
            is_safe,
            setting("module", code!("::core::module_path!()")),
            export("signature")
        ),
        export("device"),
        signature.result_type(),
        list((0..signature.parameters.len()).map(|at| code!("$0: *mut $P::u8", address(at)))),
        signature.name,
        list(arguments),
    ))
}
