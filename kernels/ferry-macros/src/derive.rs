//! `#[derive(DeviceCopy)]`.

use crate::tokens::{self, code, fail, list, plain, text, Attribute, Cursor, Result, Tokens};
use proc_macro::{Delimiter, Literal, Span, TokenStream, TokenTree};

struct Field {
    name: String,
    member: TokenStream,
    ty: TokenStream,
}

fn fields(body: Cursor, named: bool) -> Result<Vec<Field>> {
    let field = |(position, mut field): (usize, Cursor)| {
        field.attributes();
        field.visibility();
        let (name, member) = if named {
            let name = field.name()?;
            field.expect(":")?;
            (plain(&name), name.tokens())
        } else {
            (position.to_string(), TokenTree::from(Literal::usize_unsuffixed(position)).into())
        };
        Ok(Field { name, member, ty: field.tokens() })
    };
    body.split().into_iter().enumerate().map(field).collect()
}

fn has_repr(attributes: &[Attribute], repr: &str) -> bool {
    attributes.iter().any(|attribute| {
        attribute.name == "repr" && tokens::contains(attribute.arguments.tokens(), repr)
    })
}

pub fn expand(item: TokenStream) -> Result<TokenStream> {
    let mut item = Cursor::new(item, Span::call_site());
    let attributes = item.attributes();
    item.visibility();
    if !item.accept("struct") {
        let advice = "only a struct can be DeviceCopy\nC++ can store any integer in an enum, so \
                      pass one as an integer, or as a #[repr(transparent)] struct around one.";
        return fail(item.span(), advice);
    }
    let name = item.name()?;
    let transparent = has_repr(&attributes, "transparent");
    if !transparent && !has_repr(&attributes, "C") {
        return fail(
            name.span(),
            "a DeviceCopy struct needs #[repr(C)], to have the layout of C++",
        );
    }
    let generics = tokens::generics(&mut item)?;
    let tuple = item.group(Delimiter::Parenthesis);
    let bounds = tokens::bounds(&mut item);
    let fields = match (tuple, item.group(Delimiter::Brace)) {
        (Some(body), _) => fields(body, false)?,
        (_, Some(body)) => fields(body, true)?,
        _ => Vec::new(),
    };
    let type_of = |field: &Field| code!("<$0 as ::ferry::DeviceCopy>", field.ty);
    let layout = code!(
        "$0, ::core::mem::size_of::<Self>(), ::core::mem::align_of::<Self>()",
        text(&plain(&name))
    );
    let (whole, outline) = match &fields[..] {
        [] => return fail(name.span(), "an empty struct has one byte in C++: give it a u8 field"),
        [only] if transparent => {
            (code!("$0::TYPE", type_of(only)), code!("$0::OUTLINE", type_of(only)))
        }
        _ if transparent => {
            return fail(name.span(), "a transparent DeviceCopy struct has one field")
        }
        _ => {
            let members = list(fields.iter().map(|field| {
                let offset = code!("::core::mem::offset_of!(Self, $0)", field.member);
                code!("$P::Member($0, $1, $2::TYPE)", text(&field.name), offset, type_of(field))
            }));
            (
                code!("$P::Type::Struct($0, &[$1])", layout, members),
                code!("$P::Type::Opaque($0)", layout),
            )
        }
    };
    let settle =
        |field: &Field| code!("$0::settle(&raw mut (*__at).$1);", type_of(field), field.member);
    let load = |field: &Field| {
        code!(
            "$1: $0::load_unordered(&raw const (*__at).$1, __align)",
            type_of(field),
            field.member
        )
    };
    let store = |field: &Field| {
        let call = "$0::store_unordered(&raw mut (*__at).$1, __value.$1, __align);";
        code!(call, type_of(field), field.member)
    };
    let types = generics.iter().filter(|generic| generic.constant.is_none());
    Ok(code!(
        "#[automatically_derived]
         unsafe impl<$0> ::ferry::DeviceCopy for $1<$2> where $3 $4 {
             const TYPE: $P::Type = $5;
             const OUTLINE: $P::Type = $6;
             #[inline(always)]
             unsafe fn settle(__at: *mut Self) { unsafe { $7 } }
             $8
         }",
        list(generics.iter().map(|generic| generic.declaration.clone())),
        name,
        list(generics.iter().map(|generic| generic.name.tokens())),
        bounds,
        list(types.map(|generic| code!("$0: ::ferry::DeviceCopy", generic.name))),
        whole,
        outline,
        fields.iter().map(settle).collect::<TokenStream>(),
        code!(
            "#[inline(always)]
             unsafe fn load_unordered(__at: *const Self, __align: $P::usize) -> Self {
                 $0 unsafe { Self { $1 } }
             }
             #[inline(always)]
             unsafe fn store_unordered(__at: *mut Self, __value: Self, __align: $P::usize) {
                 $0 unsafe { $2 }
             }",
            code!("let __align = ::core::cmp::min(__align, ::core::mem::align_of::<Self>());"),
            list(fields.iter().map(load)),
            fields.iter().map(store).collect::<TokenStream>(),
        ),
    ))
}
