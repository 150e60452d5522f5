//! Reading and writing tokens.

use proc_macro::{Delimiter, Group, Ident, Literal, Spacing, Span, TokenStream, TokenTree};

/// Tokens from a template. `$0`, `$1` and so on are the arguments, `$P` is `ferry::__private`, and
/// the user's code cannot see the variables whose names start with two underscores.
macro_rules! code {
    ($template:expr $(, $argument:expr)* $(,)?) => {
        $crate::tokens::fill(
            $template.parse().expect("a template is valid Rust"),
            &[$($crate::tokens::Tokens::tokens(&$argument)),*],
        )
    };
}
pub(crate) use code;

pub struct Error(Span, String);
pub type Result<T> = std::result::Result<T, Error>;

pub fn fail<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Error(span, message.into()))
}

impl Error {
    pub fn into_tokens(self) -> TokenStream {
        placed(code!("::core::compile_error! { $0 }", text(&self.1)), self.0)
    }
}

pub fn fill(template: TokenStream, arguments: &[TokenStream]) -> TokenStream {
    let mut filled = TokenStream::new();
    let mut tokens = template.into_iter();
    while let Some(token) = tokens.next() {
        filled.extend(match token {
            TokenTree::Punct(mark) if mark.as_char() == '$' => {
                match tokens.next().and_then(|key| key.to_string().parse::<usize>().ok()) {
                    Some(position) => arguments[position].clone(),
                    None => code!("::ferry::__private"),
                }
            }
            TokenTree::Group(group) => {
                TokenTree::from(Group::new(group.delimiter(), fill(group.stream(), arguments)))
                    .into()
            }
            TokenTree::Ident(name) if name.to_string().starts_with("__") => {
                hidden(&name.to_string()).tokens()
            }
            other => other.into(),
        });
    }
    filled
}

pub trait Tokens {
    fn tokens(&self) -> TokenStream;
}

impl Tokens for TokenStream {
    fn tokens(&self) -> TokenStream {
        self.clone()
    }
}

impl Tokens for Ident {
    fn tokens(&self) -> TokenStream {
        TokenTree::from(self.clone()).into()
    }
}

impl Tokens for [TokenTree] {
    fn tokens(&self) -> TokenStream {
        self.iter().cloned().collect()
    }
}

impl<T: Tokens + ?Sized> Tokens for &T {
    fn tokens(&self) -> TokenStream {
        T::tokens(self)
    }
}

/// The items, each followed by a comma.
pub fn list(items: impl IntoIterator<Item = TokenStream>) -> TokenStream {
    items.into_iter().map(|item| code!("$0,", item)).collect()
}

pub fn text(text: &str) -> TokenStream {
    TokenTree::from(Literal::string(text)).into()
}

/// The attribute of an item that the user did not write. `warnings` alone would leave out the lints
/// that a crate denies.
pub fn without_lints() -> TokenStream {
    code!(
        "#[allow(warnings, unused, deprecated, nonstandard_style, clippy::all, clippy::pedantic)]"
    )
}

pub fn hidden(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// A name without its `r#`.
pub fn plain(name: &Ident) -> String {
    name.to_string().trim_start_matches("r#").to_owned()
}

/// The same tokens, as if they were written at `span`.
pub fn placed(tokens: TokenStream, span: Span) -> TokenStream {
    let place = |mut token: TokenTree| {
        token.set_span(span);
        token
    };
    tokens.into_iter().map(place).collect()
}

/// The tokens as source text, on one line.
pub fn spell(tokens: &TokenStream) -> String {
    let words: Vec<_> = tokens.to_string().split_whitespace().map(str::to_owned).collect();
    words.join(" ").replace("& ", "&").replace("* mut", "*mut").replace("* const", "*const")
}

pub fn is(token: &TokenTree, spelling: &str) -> bool {
    !matches!(token, TokenTree::Group(_)) && token.to_string() == spelling
}

pub fn contains(tokens: TokenStream, word: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => contains(group.stream(), word),
        other => is(&other, word),
    })
}

pub struct Attribute {
    pub name: String,
    /// What is inside its parentheses.
    pub arguments: Cursor,
    pub whole: TokenStream,
}

/// A position in a list of tokens.
#[derive(Clone)]
pub struct Cursor {
    tokens: Vec<TokenTree>,
    at: usize,
    /// Where to report something that is missing at the end.
    whole: Span,
}

impl Cursor {
    pub fn new(tokens: TokenStream, whole: Span) -> Self {
        Cursor { tokens: tokens.into_iter().collect(), at: 0, whole }
    }

    pub fn rest(&self) -> &[TokenTree] {
        &self.tokens[self.at..]
    }

    pub fn is_empty(&self) -> bool {
        self.rest().is_empty()
    }

    pub fn span(&self) -> Span {
        self.rest().first().map_or(self.whole, TokenTree::span)
    }

    pub fn take(&mut self) -> Option<TokenTree> {
        let token = self.rest().first().cloned();
        self.at += usize::from(token.is_some());
        token
    }

    /// Opens the invisible group in which `macro_rules!` passes on a name, a type or a block.
    pub fn unwrap(&mut self) {
        while let Some(inner) = self.group(Delimiter::None) {
            self.tokens.splice(self.at..self.at, inner.tokens);
        }
    }

    pub fn accept(&mut self, spelling: &str) -> bool {
        let found = self.rest().first().is_some_and(|token| is(token, spelling));
        self.at += usize::from(found);
        found
    }

    pub fn expect(&mut self, spelling: &str) -> Result<()> {
        match self.accept(spelling) {
            true => Ok(()),
            false => fail(self.span(), format!("expected `{spelling}`")),
        }
    }

    pub fn name(&mut self) -> Result<Ident> {
        self.unwrap();
        let span = self.span();
        match self.take() {
            Some(TokenTree::Ident(name)) => Ok(name),
            _ => fail(span, "expected a name"),
        }
    }

    pub fn group(&mut self, delimiter: Delimiter) -> Option<Cursor> {
        let inner = match self.rest().first()? {
            TokenTree::Group(group) if group.delimiter() == delimiter => {
                Cursor::new(group.stream(), group.span())
            }
            _ => return None,
        };
        self.at += 1;
        Some(inner)
    }

    pub fn attributes(&mut self) -> Vec<Attribute> {
        let mut attributes = Vec::new();
        while self.accept("#") {
            let Some(mut inner) = self.group(Delimiter::Bracket) else { break };
            let whole = self.tokens[self.at - 2..self.at].tokens();
            let name = inner.name().map(|name| name.to_string()).unwrap_or_default();
            let arguments = inner.group(Delimiter::Parenthesis).unwrap_or(inner);
            attributes.push(Attribute { name, arguments, whole });
        }
        attributes
    }

    pub fn visibility(&mut self) -> TokenStream {
        self.unwrap();
        let start = self.at;
        if self.accept("pub") {
            let mut ahead = self.clone();
            let scoped = |mut scope: Cursor| {
                ["crate", "super", "self", "in"].iter().any(|word| scope.accept(word))
            };
            if ahead.group(Delimiter::Parenthesis).is_some_and(scoped) {
                self.at += 1;
            }
        }
        self.tokens[start..self.at].tokens()
    }

    /// The tokens before the first that is outside angle brackets and meets `stop`.
    pub fn until(&mut self, stop: impl Fn(&TokenTree) -> bool) -> Cursor {
        let (start, span) = (self.at, self.span());
        let (mut depth, mut after_minus) = (0usize, false);
        while let Some(token) = self.rest().first() {
            if depth == 0 && !after_minus && stop(token) {
                break;
            } else if is(token, "<") {
                depth += 1;
            } else if is(token, ">") && !after_minus {
                depth = depth.saturating_sub(1);
            }
            after_minus = matches!(token, TokenTree::Punct(mark) if *mark == '-' && mark.spacing() == Spacing::Joint);
            self.at += 1;
        }
        Cursor::new(self.tokens[start..self.at].tokens(), span)
    }

    /// What is inside `<...>`, if that comes next.
    pub fn angled(&mut self) -> Option<Cursor> {
        self.accept("<").then(|| {
            let inner = self.until(|token| is(token, ">"));
            self.accept(">");
            inner
        })
    }

    /// The pieces between commas.
    pub fn split(mut self) -> Vec<Cursor> {
        let mut pieces = Vec::new();
        while !self.is_empty() {
            pieces.push(self.until(|token| is(token, ",")));
            self.accept(",");
        }
        pieces
    }

    pub fn finish(&self) -> Result<()> {
        match self.rest().first() {
            Some(token) => fail(token.span(), format!("unexpected `{token}`")),
            None => Ok(()),
        }
    }
}

impl Tokens for Cursor {
    fn tokens(&self) -> TokenStream {
        self.rest().tokens()
    }
}

/// One generic parameter of an item.
pub struct Generic {
    pub name: Ident,
    /// The type of a const parameter.
    pub constant: Option<TokenStream>,
    /// As it was written, less any default.
    pub declaration: TokenStream,
}

pub fn generics(cursor: &mut Cursor) -> Result<Vec<Generic>> {
    let generic = |mut piece: Cursor| {
        let mut piece = piece.until(|token| is(token, "="));
        let declaration = piece.tokens();
        if piece.accept("'") {
            return fail(
                piece.span(),
                "nothing that is passed to a kernel can have a named lifetime",
            );
        }
        let is_constant = piece.accept("const");
        let name = piece.name()?;
        piece.accept(":");
        Ok(Generic { name, constant: is_constant.then(|| piece.tokens()), declaration })
    };
    cursor.angled().map(Cursor::split).unwrap_or_default().into_iter().map(generic).collect()
}

/// What follows `where`, if that comes next, with a comma after each bound.
pub fn bounds(cursor: &mut Cursor) -> TokenStream {
    if !cursor.accept("where") {
        return TokenStream::new();
    }
    let ends = |token: &TokenTree| match token {
        TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
        other => is(other, ";"),
    };
    list(cursor.until(ends).split().iter().map(Cursor::tokens))
}
