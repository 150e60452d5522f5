//! The integer expressions of `#[len]`, which the bridge and the kernel both evaluate.

use crate::tokens::{code, contains, fail, plain, spell, text, Cursor, Result, Tokens};
use proc_macro::{Delimiter, Ident, Literal, TokenStream, TokenTree};

const GRAMMAR: &str =
    "a length is made of integer parameters, their fields, constants, and + - * /\n\
                       It is evaluated in 64 bits, so it needs no casts.";

/// The by-value parameters, with their types.
pub type Values<'a> = &'a [(Ident, TokenStream)];

/// A by-value parameter, or something inside one: `n`, `grid.size[0]`.
#[derive(Clone)]
pub struct Place {
    /// One spelling for each place: `grid.size.0`.
    pub path: String,
    root: Ident,
    ty: TokenStream,
    /// What follows the root.
    steps: TokenStream,
}

#[derive(Clone)]
enum Term {
    Constant(TokenStream),
    Place(Place),
    Operator(char),
}

#[derive(Clone)]
pub struct Expression {
    pub text: String,
    /// In postfix order.
    terms: Vec<Term>,
}

impl Place {
    /// `None` if the next token is not the name of a by-value parameter.
    pub fn parse(cursor: &mut Cursor, values: Values) -> Result<Option<Place>> {
        let Some((name, ty)) =
            values.iter().find(|(name, _)| cursor.clone().accept(&name.to_string()))
        else {
            return Ok(None);
        };
        let root = cursor.name()?;
        let mut path = plain(&root);
        let mut steps = TokenStream::new();
        loop {
            if cursor.accept(".") {
                let Some(field) = cursor.take() else { return fail(cursor.span(), GRAMMAR) };
                path += &format!(".{}", field.to_string().trim_start_matches("r#"));
                steps.extend(code!(". $0", [field][..]));
            } else if let Some(index) = cursor.group(Delimiter::Bracket) {
                let Ok(position) = index.tokens().to_string().parse::<usize>() else {
                    return fail(index.span(), "this index must be a plain number");
                };
                path += &format!(".{position}");
                steps.extend(code!("[$0]", index));
            } else {
                return Ok(Some(Place { path, root: name.clone(), ty: ty.clone(), steps }));
            }
        }
    }

    pub fn value(&self) -> TokenStream {
        code!("$0 $1", self.root, self.steps)
    }

    /// Its part of a record. The compiler finds the offset, so the bridge reads the very bytes that
    /// the kernel does; `Deref` and `Index` cannot run in a constant.
    pub fn word(&self) -> TokenStream {
        code!(
            "$P::Word::Place($0, <$1 as ::ferry::DeviceCopy>::TYPE, {
                 let __whole = ::core::mem::MaybeUninit::<$1>::uninit();
                 let __at = __whole.as_ptr();
                 unsafe { (&raw const (*__at) $2).byte_offset_from(__at) }
             }),",
            text(&plain(&self.root)),
            self.ty,
            self.steps,
        )
    }
}

struct Parser<'a> {
    values: Values<'a>,
    terms: Vec<Term>,
}

impl Parser<'_> {
    fn whole(&mut self, mut cursor: Cursor) -> Result<()> {
        self.chain(&mut cursor, &[['+', '-'], ['*', '/']])?;
        match cursor.is_empty() {
            true => Ok(()),
            false => fail(cursor.span(), GRAMMAR),
        }
    }

    /// Operands joined by the operators of `levels`, the loosest first.
    fn chain(&mut self, cursor: &mut Cursor, levels: &[[char; 2]]) -> Result<()> {
        let [operators, tighter @ ..] = levels else { return self.operand(cursor) };
        self.chain(cursor, tighter)?;
        while let Some(&operator) = operators.iter().find(|mark| cursor.accept(&mark.to_string())) {
            self.chain(cursor, tighter)?;
            self.terms.push(Term::Operator(operator));
        }
        Ok(())
    }

    fn operand(&mut self, cursor: &mut Cursor) -> Result<()> {
        if let Some(inner) =
            cursor.group(Delimiter::Parenthesis).or_else(|| cursor.group(Delimiter::None))
        {
            return self.whole(inner);
        }
        if let Some(place) = Place::parse(cursor, self.values)? {
            self.terms.push(Term::Place(place));
            return Ok(());
        }
        let span = cursor.span();
        let mut constant = match cursor.take() {
            Some(token @ (TokenTree::Literal(_) | TokenTree::Ident(_))) => vec![token],
            _ => return fail(span, GRAMMAR),
        };
        while cursor.clone().accept(":") {
            constant.extend([cursor.take(), cursor.take(), cursor.take()].into_iter().flatten());
        }
        self.terms.push(Term::Constant(code!("const { $0 as $P::i64 }", constant[..])));
        Ok(())
    }
}

impl Expression {
    pub fn parse(cursor: Cursor, values: Values) -> Result<Expression> {
        let text = spell(&cursor.tokens());
        let mut parser = Parser { values, terms: Vec::new() };
        parser.whole(cursor)?;
        Ok(Expression { text, terms: parser.terms })
    }

    pub fn one() -> Expression {
        Expression { text: "1".into(), terms: vec![Term::Constant(code!("1"))] }
    }

    pub fn product(factors: &[Expression]) -> Expression {
        let mut terms = factors[0].terms.clone();
        for factor in &factors[1..] {
            terms.extend(factor.terms.iter().cloned().chain([Term::Operator('*')]));
        }
        let bracketed = |factor: &Expression| match factors.len() > 1 && factor.terms.len() > 1 {
            true => format!("({})", factor.text),
            false => factor.text.clone(),
        };
        Expression { text: factors.iter().map(bracketed).collect::<Vec<_>>().join(" * "), terms }
    }

    /// Whether the two always have one value. Their texts cannot tell: they hide the grouping of a
    /// macro's argument, and which crate `$crate` is.
    pub fn is_same(&self, other: &Expression) -> bool {
        let same = |pair| match pair {
            (&Term::Operator(a), &Term::Operator(b)) => a == b,
            (Term::Place(a), Term::Place(b)) => a.path == b.path,
            (Term::Constant(a), Term::Constant(b)) => {
                a.to_string() == b.to_string() && !contains(a.clone(), "$crate")
            }
            _ => false,
        };
        self.terms.len() == other.terms.len() && self.terms.iter().zip(&other.terms).all(same)
    }

    /// Its part of a record.
    pub fn words(&self) -> TokenStream {
        let word = |term: &Term| match term {
            Term::Constant(value) => code!("$P::Word::Integer($0),", value),
            Term::Place(place) => place.word(),
            Term::Operator(mark) => code!("$P::Word::Plain($0),", text(&mark.to_string())),
        };
        code!(
            "$P::Word::Text($0), $1",
            text(&self.text),
            self.terms.iter().map(word).collect::<TokenStream>()
        )
    }

    /// Its value in a launch that the bridge has checked.
    pub fn value(&self) -> TokenStream {
        let mut stack = Vec::new();
        for term in &self.terms {
            let value = match term {
                Term::Constant(value) => value.clone(),
                Term::Place(place) => code!("$P::operand($0)", place.value()),
                Term::Operator(mark) => {
                    let operands = stack.split_off(stack.len() - 2);
                    let mark = TokenTree::from(Literal::character(*mark));
                    code!("$P::evaluate($0, $1, $2)", operands[0], [mark][..], operands[1])
                }
            };
            stack.push(value);
        }
        stack.remove(0)
    }
}
