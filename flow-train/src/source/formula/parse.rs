//! The grammar of formulas.

use std::f64::consts::{E, PI};

use winnow::ascii::float;
use winnow::combinator::{Infix, Prefix, alt, expression, opt, preceded};
use winnow::error::ParserError;
use winnow::prelude::*;
use winnow::stream::Stateful;
use winnow::token::{one_of, take_while};

use super::algebra::{FUNCTIONS, Function, Value};
use super::program::{Builder, Program, X, Y};
use super::{Formula, FormulaError};

type Input<'a> = Stateful<&'a str, State>;
type Parsed<T> = Result<T, Stop>;

#[derive(Debug)]
struct State {
    builder: Builder,
    nesting: usize,
}

/// Why a parser stopped. With a message it is the user's mistake; without, another may try.
#[derive(Debug)]
struct Stop {
    /// The bytes left of the text.
    left: usize,
    message: Option<String>,
}

impl<'a> ParserError<Input<'a>> for Stop {
    type Inner = Self;

    fn from_input(input: &Input<'a>) -> Self {
        Self { left: input.len(), message: None }
    }

    fn is_backtrack(&self) -> bool {
        self.message.is_none()
    }

    fn into_inner(self) -> Result<Self, Self> {
        Ok(self)
    }
}

fn mistake<T>(left: usize, message: impl Into<String>) -> Parsed<T> {
    Err(Stop { left, message: Some(message.into()) })
}

pub(super) fn compile(text: &str) -> Result<Program, FormulaError> {
    let mut input = Input { input: text, state: State { builder: Builder::new(), nesting: 0 } };
    let parsed = match text.char_indices().nth(Formula::MAX_LENGTH) {
        Some((at, _)) => mistake(
            text.len() - at,
            format!("the formula is longer than {} characters", Formula::MAX_LENGTH),
        ),
        None => whole(&mut input),
    };
    parsed.map(|value| input.state.builder.finish(value.plain)).map_err(|stop| FormulaError {
        message: stop.message.unwrap_or_else(|| "this is not a formula".into()),
        position: text[..text.len() - stop.left].chars().count(),
        text: text.into(),
    })
}

fn whole(input: &mut Input) -> Parsed<Value> {
    let value = sum(input)?;
    match input.chars().next() {
        None => Ok(value),
        Some(')') => mistake(input.len(), "this bracket closes nothing"),
        Some(_) => no_operator(input),
    }
}

fn no_operator<T>(input: &Input) -> Parsed<T> {
    let hint = match input.chars().next() {
        Some(',') => " (decimals take a point, as in 0.5)",
        Some(next) if next.is_alphanumeric() || next == '(' => {
            " (a product needs its *, as in 2*x)"
        }
        _ => "",
    };
    mistake(input.len(), format!("expected one of + - * / ^{hint}"))
}

/// An expression, and the space after it.
fn sum(input: &mut Input) -> Parsed<Value> {
    descend(input)?;
    let value = expression(operand).prefix(prefix).infix(infix).parse_next(input)?;
    space(input)?;
    ascend(input);
    Ok(value)
}

/// A sign binds less tightly than a power: −x^2 is −(x^2).
fn prefix<'a>(input: &mut Input<'a>) -> Parsed<Prefix<Input<'a>, Value, Stop>> {
    let sign = preceded(space, one_of(['-', '−', '+'])).parse_next(input)?;
    descend(input)?;
    Ok(match sign {
        '+' => Prefix(5, |input, a| {
            ascend(input);
            Ok(a)
        }),
        _ => Prefix(5, |input, a| Ok(ascend(input).neg(a))),
    })
}

fn infix<'a>(input: &mut Input<'a>) -> Parsed<Infix<Input<'a>, Value, Stop>> {
    let symbols = alt(("**".value('^'), one_of(['+', '-', '−', '*', '/', '^'])));
    Ok(match preceded(space, symbols).parse_next(input)? {
        '+' => Infix::Left(1, |input, a, b| Ok(input.state.builder.add(a, b))),
        '*' => Infix::Left(3, |input, a, b| Ok(input.state.builder.mul(a, b))),
        '/' => Infix::Left(3, |input, a, b| Ok(input.state.builder.div(a, b))),
        '^' => {
            descend(input)?;
            Infix::Right(7, |input, a, b| Ok(ascend(input).pow(a, b)))
        }
        _ => Infix::Left(1, |input, a, b| Ok(input.state.builder.sub(a, b))),
    })
}

fn operand(input: &mut Input) -> Parsed<Value> {
    space(input)?;
    let left = input.len();
    match input.chars().next() {
        // Leave it to `prefix`.
        Some('-' | '−' | '+') => Err(Stop::from_input(input)),
        Some('(') => match <[Value; 1]>::try_from(arguments(input)?) {
            Ok([value]) => Ok(value),
            Err(_) => {
                mistake(left, "only a function takes commas (decimals take a point, as in 0.5)")
            }
        },
        Some('0'..='9' | '.') => match float::<_, f64, Stop>(input) {
            Ok(number) if number.is_finite() => Ok(input.state.builder.constant(number).into()),
            _ => mistake(left, "this number is malformed or too large"),
        },
        Some(first) if first.is_alphabetic() => named(input),
        _ => mistake(left, "expected a number, x, y, a function or a bracket"),
    }
}

fn named(input: &mut Input) -> Parsed<Value> {
    let left = input.len();
    let name: &str =
        take_while(1.., |c: char| c.is_alphanumeric() || c == '_').parse_next(input)?;
    let function = match name.to_lowercase().as_str() {
        "x" => return Ok(X.into()),
        "y" => return Ok(Y.into()),
        "pi" | "π" => return Ok(input.state.builder.constant(PI).into()),
        "e" => return Ok(input.state.builder.constant(E).into()),
        lower => FUNCTIONS.iter().find(|(known, _)| *known == lower),
    };
    let Some(&(_, function)) = function else {
        let known: Vec<&str> = FUNCTIONS.iter().map(|&(known, _)| known).collect();
        return mistake(
            left,
            format!("unknown name {name:?} (known: x, y, pi, e, {})", known.join(", ")),
        );
    };
    let mut values = arguments(input)?;
    let (first, builder) = (values.remove(0), &mut input.state.builder);
    match (function, values.len()) {
        (Function::One(apply), 0) => Ok(apply(builder, first)),
        (Function::Two(apply), 1) | (Function::Many(apply), 1..) => {
            Ok(values.into_iter().fold(first, |a, b| apply(builder, a, b)))
        }
        (Function::One(_), _) => mistake(left, format!("{name} takes one argument")),
        (Function::Two(_), _) => mistake(left, format!("{name} takes two arguments")),
        (Function::Many(_), _) => mistake(left, format!("{name} takes two or more arguments")),
    }
}

/// One or more expressions in brackets.
fn arguments(input: &mut Input) -> Parsed<Vec<Value>> {
    space(input)?;
    let opening = input.len();
    if opt('(').parse_next(input)?.is_none() {
        return mistake(opening, "expected ( after the function's name");
    }
    let mut values = vec![sum(input)?];
    while opt(',').parse_next(input)?.is_some() {
        values.push(sum(input)?);
    }
    match opt(')').parse_next(input)? {
        Some(_) => Ok(values),
        None if input.is_empty() => mistake(opening, "this bracket is never closed"),
        None => no_operator(input),
    }
}

fn space(input: &mut Input) -> Parsed<()> {
    take_while(0.., char::is_whitespace).void().parse_next(input)
}

/// Every recursion of the parser passes through here, which bounds its stack.
fn descend(input: &mut Input) -> Parsed<()> {
    if input.state.nesting > Formula::MAX_NESTING {
        let message = format!("the formula nests more than {} deep", Formula::MAX_NESTING);
        return mistake(input.len(), message);
    }
    input.state.nesting += 1;
    Ok(())
}

fn ascend<'a>(input: &'a mut Input) -> &'a mut Builder {
    input.state.nesting -= 1;
    &mut input.state.builder
}
