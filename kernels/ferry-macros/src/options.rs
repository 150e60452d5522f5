//! The arguments of `#[kernel(...)]`.

use crate::tokens::{code, fail, list, Cursor, Result, Tokens};
use proc_macro::{Delimiter, Ident, Span, TokenStream};

#[derive(Clone, Default)]
pub struct Options {
    pub replaces: Option<TokenStream>,
    pub float: Option<&'static str>,
    pub block: Option<Vec<TokenStream>>,
    pub axes: Option<usize>,
    pub launch_bounds: Option<Vec<TokenStream>>,
    pub cluster: Option<Vec<TokenStream>>,
    pub architecture: Option<u32>,
}

/// One kernel of the kernel file.
pub struct Instance {
    pub name: Ident,
    pub arguments: Vec<TokenStream>,
    pub options: Options,
}

/// A number or a tuple of numbers, filled up to `count` with `default`.
fn numbers(mut value: Cursor, count: usize, default: &str) -> Result<Vec<TokenStream>> {
    let (span, whole) = (value.span(), value.clone());
    let pieces = match value.group(Delimiter::Parenthesis) {
        Some(tuple) if value.is_empty() => tuple.split(),
        _ => vec![whole],
    };
    if pieces.is_empty() || pieces.len() > count {
        return fail(span, format!("expected from 1 to {count} numbers"));
    }
    let mut numbers: Vec<_> = pieces.iter().map(Cursor::tokens).collect();
    numbers.resize(count, code!(default));
    Ok(numbers)
}

fn float_policy(value: &Cursor) -> Result<&'static str> {
    let spelling = value.tokens().to_string();
    match ["contract", "strict", "fast"].into_iter().find(|name| spelling == format!("{name:?}")) {
        Some(name) => Ok(name),
        None => fail(value.span(), r#"the float policy is "contract", "strict" or "fast""#),
    }
}

fn architecture(value: &Cursor) -> Result<u32> {
    let spelling = value.tokens().to_string();
    match [70, 75, 80, 86, 89, 90].into_iter().find(|n| spelling == format!("\"sm_{n}\"")) {
        Some(number) => Ok(number),
        None => fail(
            value.span(),
            r#"the architecture is "sm_70", "sm_75", "sm_80", "sm_86", "sm_89" or "sm_90""#,
        ),
    }
}

fn axes(value: &Cursor) -> Result<usize> {
    match value.tokens().to_string().parse() {
        Ok(count @ 1..=3) => Ok(count),
        _ => fail(value.span(), "a launch has 1, 2 or 3 axes"),
    }
}

impl Options {
    fn set(&mut self, mut option: Cursor) -> Result<()> {
        let name = option.name()?;
        let mut value = || option.expect("=").map(|()| option.clone());
        match name.to_string().as_str() {
            "replaces" => self.replaces = Some(value()?.tokens()),
            "float" => self.float = Some(float_policy(&value()?)?),
            "block" => self.block = Some(numbers(value()?, 3, "1")?),
            "axes" => self.axes = Some(axes(&value()?)?),
            "launch_bounds" => self.launch_bounds = Some(numbers(value()?, 2, "0")?),
            "cluster" => self.cluster = Some(numbers(value()?, 3, "1")?),
            "arch" => self.architecture = Some(architecture(&value()?)?),
            _ => {
                let known =
                    "replaces, float, block, axes, launch_bounds, cluster, arch, len and instance";
                return fail(name.span(), format!("unknown option `{name}`: there are {known}"));
            }
        }
        Ok(())
    }
}

fn instance(mut inner: Cursor, mut options: Options) -> Result<Instance> {
    let name = inner.name()?;
    inner.expect("=")?;
    let Some(arguments) = inner.angled() else {
        return fail(
            inner.span(),
            "expected generic arguments, as in `instance(scale_f32 = <f32>)`",
        );
    };
    inner.accept(",");
    inner.split().into_iter().try_for_each(|option| options.set(option))?;
    Ok(Instance {
        name,
        arguments: arguments.split().iter().map(Cursor::tokens).collect(),
        options,
    })
}

/// Takes out `len = rest`, which is the function's and no instance's, and says if it was there.
pub fn take_length(arguments: TokenStream) -> Result<(TokenStream, bool)> {
    let (mut others, mut found) = (Vec::new(), false);
    for mut option in Cursor::new(arguments, Span::call_site()).split() {
        if !option.accept("len") {
            others.push(option.tokens());
        } else if option.accept("=") && option.accept("rest") && option.is_empty() {
            found = true;
        } else {
            return fail(option.span(), "expected `len = rest`: other lengths go on each buffer");
        }
    }
    Ok((list(others), found))
}

/// The kernels to make of the function `name`, which has `generics` generic parameters.
pub fn instances(arguments: TokenStream, name: &Ident, generics: usize) -> Result<Vec<Instance>> {
    let mut options = Options::default();
    let mut listed = Vec::new();
    for mut option in Cursor::new(arguments, name.span()).split() {
        if !option.accept("instance") {
            options.set(option)?;
        } else if let Some(inner) = option.group(Delimiter::Parenthesis) {
            listed.push(inner);
        } else {
            return fail(option.span(), "expected `instance(name = <...>)`");
        }
    }
    let mut instances: Vec<_> =
        listed.into_iter().map(|inner| instance(inner, options.clone())).collect::<Result<_>>()?;
    if instances.is_empty() {
        instances.push(Instance { name: name.clone(), arguments: Vec::new(), options });
    }
    for Instance { name, arguments, .. } in &instances {
        if !name.to_string().is_ascii() {
            return fail(name.span(), "PTX allows only ASCII in a kernel's name");
        }
        if arguments.len() != generics {
            let advice = "list each use, as in #[kernel(instance(scale_f32 = <f32>))]";
            return fail(
                name.span(),
                format!("this kernel has {generics} generic parameters: {advice}"),
            );
        }
    }
    Ok(instances)
}
