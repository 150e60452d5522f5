//! `#[kernel]`. The function stays, but takes each buffer as a value that only its entry can make,
//! and starts by turning those into views.

use crate::parameter::{self, Buffer, Parameter};
use crate::tokens::{self, code, fail, hidden, list, plain, Cursor, Generic, Result, Tokens};
use crate::{entry, options};
use proc_macro::{Delimiter, Ident, Span, TokenStream};

pub struct Kernel {
    pub attributes: TokenStream,
    pub visibility: TokenStream,
    /// The `unsafe` keyword, or nothing.
    pub safety: TokenStream,
    pub name: Ident,
    pub generics: Vec<Generic>,
    pub bounds: TokenStream,
    pub parameters: Vec<Parameter>,
    /// Without its braces. Lints take the block round it for the macro's, and leave it alone.
    pub body: TokenStream,
}

impl Kernel {
    fn parse(item: TokenStream, defaults_to_rest: bool) -> Result<Kernel> {
        let mut item = Cursor::new(item, Span::call_site());
        let (variables, attributes): (Vec<_>, Vec<_>) =
            item.attributes().into_iter().partition(|attribute| attribute.name == "variables");
        let attributes = attributes.into_iter().map(|attribute| attribute.whole).collect();
        let visibility = item.visibility();
        let safety = item.until(|token| !tokens::is(token, "unsafe")).tokens();
        if !item.accept("fn") {
            return fail(item.span(), "#[kernel] goes on a `fn` or an `unsafe fn`");
        }
        let name = item.name()?;
        let generics = tokens::generics(&mut item)?;
        let Some(parameters) = item.group(Delimiter::Parenthesis) else {
            return fail(item.span(), "expected the parameters");
        };
        if item.accept("-") {
            return fail(item.span(), "a kernel returns nothing: write its result to a buffer");
        }
        let mut parameters = parameters.split();
        for list in variables {
            parameters.extend(parameter::variables(list.arguments)?);
        }
        let parameters = parameter::parse(parameters, defaults_to_rest)?;
        if let Some(promise) =
            parameters.iter().find(|parameter| parameter.restrict && safety.is_empty())
        {
            return fail(
                promise.name.span(),
                "#[restrict] is not checked, so it needs an `unsafe fn`",
            );
        }
        let bounds = tokens::bounds(&mut item);
        item.unwrap();
        let Some(body) = item.group(Delimiter::Brace).map(|body| body.tokens()) else {
            return fail(item.span(), "expected the kernel's body");
        };
        Ok(Kernel { attributes, visibility, safety, name, generics, bounds, parameters, body })
    }

    pub fn buffers(&self) -> impl Iterator<Item = (&Parameter, &Buffer)> + Clone {
        self.parameters.iter().filter_map(|parameter| Some((parameter, parameter.buffer.as_ref()?)))
    }

    pub fn generic_declarations(&self) -> TokenStream {
        list(self.generics.iter().map(|generic| generic.declaration.clone()))
    }

    pub fn generic_names(&self) -> TokenStream {
        list(self.generics.iter().map(|generic| generic.name.tokens()))
    }

    fn function(&self) -> TokenStream {
        let declarations = list(self.parameters.iter().map(|parameter| {
            let (others, name) = (&parameter.others, &parameter.name);
            match &parameter.buffer {
                Some(buffer) => code!("$0 $1: $2", others, name, parameter::checked_type(buffer)),
                None if parameter.mutable => code!("$0 mut $1: $2", others, name, parameter.ty),
                None => code!("$0 $1: $2", others, name, parameter.ty),
            }
        }));
        let views = list(self.buffers().map(|(parameter, buffer)| self.view(parameter, buffer)));
        let names = list(self.buffers().map(|(parameter, _)| code!("mut $0", parameter.name)));
        let lengths =
            self.buffers().next().map(|_| parameter::values(&self.parameters)).unwrap_or_default();
        let prologue = code!(
            "let __launch = $P::Launch;
             #[allow(unused_mut, clippy::let_unit_value)] let ($0) = ($1); $2",
            names,
            views,
            lengths.iter().map(|(name, _)| code!("let _ = &$0;", name)).collect::<TokenStream>(),
        );
        code!(
            "$0 #[allow(clippy::too_many_arguments, clippy::missing_safety_doc)]
             $1 $2 fn $3<$4>($5) where $6 { $7 { $8 } }",
            self.attributes,
            self.visibility,
            self.safety,
            self.name,
            self.generic_declarations(),
            declarations,
            self.bounds,
            prologue,
            self.body,
        )
    }

    /// The name of the function that a `#[view]` becomes.
    pub fn view_function(&self, parameter: &Parameter) -> Ident {
        let kernel = plain(&self.name);
        hidden(&format!("__view_{}{kernel}_{}", kernel.len(), plain(&parameter.name)))
    }

    /// A `#[view]` is a `const fn` of the by-value parameters, so it gives every thread the same.
    fn define_view(&self, parameter: &Parameter, buffer: &Buffer) -> Option<TokenStream> {
        let (layout, expression) = buffer.view.as_ref()?;
        let values = parameter::values(&self.parameters);
        let access = if buffer.written || buffer.paired { "$P::Writable" } else { "$P::Readable" };
        Some(code!(
            "#[inline(always)] $8
             const fn $0<$1>($2: $3, $4) -> impl $5 + 'static where $6 { $7 }",
            self.view_function(parameter),
            self.generic_declarations(),
            layout,
            buffer.shape(),
            list(values.iter().map(|(name, ty)| code!("$0: $1", name, ty))),
            code!(access),
            self.bounds,
            expression,
            tokens::without_lints(),
        ))
    }

    /// The result of that function. A copy of the expression, which never runs, tells its type.
    fn mapping(&self, parameter: &Parameter, buffer: &Buffer) -> TokenStream {
        let Some((layout, expression)) = &buffer.view else { return code!("__shape") };
        code!(
            "$P::reveal($0::<$1>(__shape, $2), |$3: $4| { $5 })",
            self.view_function(parameter),
            self.generic_names(),
            list(parameter::values(&self.parameters).iter().map(|(name, _)| name.tokens())),
            layout,
            buffer.shape(),
            expression,
        )
    }

    /// What the body sees of a buffer. The user's expression stays outside the `unsafe` block.
    fn view(&self, parameter: &Parameter, buffer: &Buffer) -> TokenStream {
        let bind = match buffer {
            Buffer { paired: true, written, .. } => {
                code!(format!("$P::in_place::<_, _, {written}>(__mapping, __pointer, &__launch)"))
            }
            Buffer { written: true, .. } => {
                code!("$P::Writable::bind(__mapping, __pointer, &__launch)")
            }
            Buffer { single: true, .. } => {
                code!("&$P::Readable::bind(__mapping, __pointer, &__launch)[0]")
            }
            _ => code!("$P::Readable::bind(__mapping, __pointer, &__launch)"),
        };
        let view = |checked: TokenStream| {
            code!(
                "{ let (__pointer, __shape) = $0.into_parts(); let __mapping = $1; unsafe { $2 } }",
                checked,
                self.mapping(parameter, buffer),
                bind,
            )
        };
        let name = &parameter.name;
        if buffer.optional {
            code!("::core::option::Option::map($0, |__checked| $1)", name, view(code!("__checked")))
        } else {
            view(name.tokens())
        }
    }
}

pub fn expand(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let (arguments, defaults_to_rest) = options::take_length(arguments)?;
    let kernel = Kernel::parse(item, defaults_to_rest)?;
    let mut expanded = kernel.function();
    expanded.extend(
        kernel.buffers().filter_map(|(parameter, buffer)| kernel.define_view(parameter, buffer)),
    );
    for instance in options::instances(arguments, &kernel.name, kernel.generics.len())? {
        expanded.extend(entry::expand(&kernel, &instance));
    }
    Ok(expanded)
}
