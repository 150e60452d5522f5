//! `#[owned(first + 5 * X + n * Y)]`, which is short for
//! `#[view(a.owned(first, [Owner::X.step(5), Owner::Y.step(n)]))]`.

use crate::expression::Values;
use crate::tokens::{code, fail, is, list, plain, spell, Cursor, Result, Tokens};
use proc_macro::{Delimiter, Group, Ident, TokenStream, TokenTree};

const OWNERS: &str = "X Y Z ThreadX ThreadY ThreadZ BlockX BlockY BlockZ AlongY Any";
const FORMS: &str = "expected a term such as `X`, `n * Y`, `X % w`, `n * (X / w)` or `Y.next()`";

fn is_owner(token: &TokenTree) -> bool {
    OWNERS.split(' ').any(|owner| is(token, owner))
}

fn has_owner(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => has_owner(group.stream()),
        other => is_owner(&other),
    })
}

/// The tokens, with each parameter, or field or element of one, cast to `i32`.
fn with_casts(tokens: &[TokenTree], values: Values) -> TokenStream {
    let (mut cast, mut rest) = (TokenStream::new(), tokens);
    while let [first, ..] = rest {
        let mut length = 1;
        cast.extend(match first {
            TokenTree::Ident(name) if values.iter().any(|(own, _)| plain(own) == plain(name)) => {
                loop {
                    length += match &rest[length..] {
                        [dot, _, ..] if is(dot, ".") => 2,
                        [TokenTree::Group(_), ..] => 1,
                        _ => break code!("($0 as i32)", rest[..length]),
                    };
                }
            }
            TokenTree::Group(group) => {
                let inner: Vec<_> = group.stream().into_iter().collect();
                TokenTree::from(Group::new(group.delimiter(), with_casts(&inner, values))).into()
            }
            other => other.clone().into(),
        });
        rest = &rest[length..];
    }
    cast
}

/// Takes `.name()`, if that comes next.
fn accept_call(cursor: &mut Cursor, name: &str) -> bool {
    let mut ahead = cursor.clone();
    let found = ahead.accept(".")
        && ahead.accept(name)
        && ahead.group(Delimiter::Parenthesis).is_some_and(|arguments| arguments.is_empty());
    if found {
        *cursor = ahead;
    }
    found
}

/// One term that has an owner.
struct Step {
    owner: Ident,
    /// `None` for `next()`.
    size: Option<TokenStream>,
    modulus: Option<TokenStream>,
    divisor: Option<TokenStream>,
    cyclic: bool,
}

impl Step {
    fn parse(mut term: Cursor, values: Values) -> Result<Step> {
        let factors = term.until(|token| has_owner(token.clone().into()));
        if factors.rest().iter().any(|token| is(token, "-")) {
            return fail(factors.span(), "a step cannot be subtracted, and `a - b` needs brackets");
        }
        let size = match factors.rest() {
            [] => code!("1"),
            [size @ .., times] if is(times, "*") => with_casts(size, values),
            _ => return fail(term.span(), FORMS),
        };
        let bracketed = term.group(Delimiter::Parenthesis);
        let is_alone = bracketed.is_some() || factors.is_empty();
        let mut digit = match bracketed {
            Some(inner) => term.finish().map(|()| inner)?,
            None => term,
        };
        let owner = digit.name()?;
        let size = (!(factors.is_empty() && accept_call(&mut digit, "next"))).then_some(size);
        let cyclic = accept_call(&mut digit, "cyclic");
        let mut step = Step { owner, size, modulus: None, divisor: None, cyclic };
        let is_factor = |tokens: &[TokenTree]| {
            !tokens.is_empty() && !tokens.iter().any(|token| "*/%+-".contains(&token.to_string()))
        };
        match digit.rest() {
            [] => {}
            [sign, by @ ..] if is_alone && is_factor(by) && is(sign, "%") => {
                step.modulus = Some(with_casts(by, values));
            }
            [sign, by @ ..] if is_alone && is_factor(by) && is(sign, "/") => {
                step.divisor = Some(with_casts(by, values));
            }
            _ => return fail(digit.span(), FORMS),
        }
        Ok(step)
    }

    /// A remainder is the digit below a quotient, so the view needs only the quotient.
    fn check(&self, all: &[Step]) -> Result<()> {
        let Some(modulus) = &self.modulus else { return Ok(()) };
        let mut divisors = all
            .iter()
            .filter(|other| plain(&other.owner) == plain(&self.owner))
            .filter_map(|other| other.divisor.as_ref());
        match divisors.any(|divisor| spell(divisor) == spell(modulus)) {
            true => Ok(()),
            false => fail(self.owner.span(), "`X % w` needs a term with `X / w`"),
        }
    }
}

impl Tokens for Step {
    fn tokens(&self) -> TokenStream {
        let weight = self.divisor.iter().map(|divisor| code!(".weight($0)", divisor));
        code!(
            "::ferry::Owner::$0 . $1 $2 $3",
            self.owner,
            self.size.as_ref().map_or(code!("next()"), |size| code!("step($0)", size)),
            weight.collect::<TokenStream>(),
            code!(if self.cyclic { ".cyclic()" } else { "" }),
        )
    }
}

/// The expression of the `#[view]` that a formula stands for.
pub fn view(buffer: &Ident, mut formula: Cursor, values: Values) -> Result<TokenStream> {
    let (mut first, mut steps) = (TokenStream::new(), Vec::new());
    while !formula.is_empty() {
        let term = formula.until(|token| is(token, "+"));
        formula.accept("+");
        if has_owner(term.tokens()) {
            steps.push(Step::parse(term, values)?);
        } else {
            first.extend(code!("$0 +", with_casts(term.rest(), values)));
        }
    }
    steps.iter().try_for_each(|step| step.check(&steps))?;
    Ok(code!("$0.owned($1 0, [$2])", buffer, first, list(steps.iter().map(Step::tokens))))
}
