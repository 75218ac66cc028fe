//! The grammar of formulas and conditions.

use winnow::ascii::float;
use winnow::combinator::{Infix, Prefix, alt, expression, opt, preceded, repeat};
use winnow::error::ParserError;
use winnow::prelude::*;
use winnow::stream::Stateful;
use winnow::token::{any, one_of, take_till, take_while};

use super::algebra::{Function, Value};
use super::names::{self, Names};
use super::program::{Builder, Op, Program, Slot};
use super::{Formula, FormulaError};

type Input<'a> = Stateful<&'a str, State>;
type Parsed<T> = Result<T, Stop>;
type Test = fn(&mut Builder, Slot, Slot) -> Slot;

// How tightly the operators bind. A sign is looser than a power: −x^2 is −(x^2).
const OR: i64 = 1;
const AND: i64 = 3;
const NOT: i64 = 5;
const COMPARISON: i64 = 7;
const SUM: i64 = 9;
const PRODUCT: i64 = 11;
const SIGN: i64 = 13;
const POWER: i64 = 15;

#[derive(Debug)]
struct State {
    builder: Builder,
    names: Names,
    nesting: usize,
    /// The names in quotes, and what `==` and `!=` compare.
    quoted: Vec<Slot>,
    compared: Vec<[Slot; 2]>,
}

/// What a part of the text stands for.
enum Part {
    Number(Value),
    Truth(Slot),
    /// A truth and its last operand, which a further comparison takes up, as in 0 < x < 1.
    Comparison(Slot, Slot),
}

impl Part {
    fn number(self, input: &Input) -> Parsed<Value> {
        match self {
            Self::Number(value) => Ok(value),
            _ => {
                mistake(input.len(), "a comparison is not a number; join comparisons with and, or")
            }
        }
    }

    fn truth(self, input: &Input) -> Parsed<Slot> {
        match self {
            Self::Truth(truth) | Self::Comparison(truth, _) => Ok(truth),
            Self::Number(_) => mistake(input.len(), "expected a comparison, as in x > 0"),
        }
    }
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

pub(super) struct Compiled {
    pub program: Program,
    /// The names of its inputs.
    pub names: Vec<String>,
    /// Each two of those that `==` or `!=` compares, the second being in quotes.
    pub words: Vec<[usize; 2]>,
}

/// A formula or, if `names` are a condition's, a condition.
pub(super) fn compile(text: &str, names: Names) -> Result<Compiled, FormulaError> {
    let (quoted, compared) = Default::default();
    let state = State { builder: Builder::default(), names, nesting: 0, quoted, compared };
    let mut input = Input { input: text, state };
    let parsed = match text.char_indices().nth(Formula::MAX_LENGTH) {
        Some((at, _)) => mistake(
            text.len() - at,
            format!("the formula is longer than {} characters", Formula::MAX_LENGTH),
        ),
        None => whole(&mut input),
    };
    let result = parsed.map_err(|stop| FormulaError {
        message: stop.message.unwrap_or_else(|| "this is not a formula".into()),
        position: text[..text.len() - stop.left].chars().count(),
        text: text.into(),
    })?;
    let State { mut builder, names, quoted, compared, .. } = input.state;
    let names = names.into_list();
    let inputs: Vec<Slot> = (0..names.len()).map(|index| builder.input(index)).collect();
    let place = |slot| inputs.iter().position(|&input| input == slot);
    let both_ways = compared.iter().flat_map(|&[a, b]| [[a, b], [b, a]]);
    let words = both_ways.filter(|[_, word]| quoted.contains(word));
    let words = words.filter_map(|[column, word]| Some([place(column)?, place(word)?])).collect();
    Ok(Compiled { program: builder.finish(result), names, words })
}

fn whole(input: &mut Input) -> Parsed<Slot> {
    let part = part(input)?;
    match input.chars().next() {
        None if is_condition(input) => part.truth(input),
        None => Ok(part.number(input)?.plain),
        Some(')') => mistake(input.len(), "this bracket closes nothing"),
        Some(_) => no_operator(input),
    }
}

fn is_condition(input: &Input) -> bool {
    matches!(input.state.names, Names::Any(_))
}

fn no_operator<T>(input: &Input) -> Parsed<T> {
    let hint = match input.chars().next() {
        Some(',') => " (decimals take a point, as in 0.5)",
        Some(_) if is_condition(input) => {
            " < <= > >= == != and or (a name with spaces or signs needs quotes, as in \"wind speed\")"
        }
        Some('<' | '>') => " (a comparison belongs in --where)",
        Some('=') => " (give only what stands after the =)",
        Some(';') => " (leave out the ;)",
        Some('²' | '³') => " (write a power as in x^2)",
        Some(next) if next.is_alphanumeric() || next == '(' => {
            " (a product needs its *, as in 2*x)"
        }
        _ => "",
    };
    mistake(input.len(), format!("expected one of + - * / ^{hint}"))
}

/// An expression, and the space after it.
fn part(input: &mut Input) -> Parsed<Part> {
    descend(input)?;
    let operator = preceded(space, alt((arithmetic, logic)));
    let part = expression(operand).prefix(prefix).infix(operator).parse_next(input)?;
    space(input)?;
    ascend(input);
    Ok(part)
}

fn prefix<'a>(input: &mut Input<'a>) -> Parsed<Prefix<Input<'a>, Part, Stop>> {
    let sign = preceded(space, alt((one_of(['-', '−', '+']), keyword("not").value('¬'))))
        .parse_next(input)?;
    descend(input)?;
    Ok(match sign {
        '+' => Prefix(SIGN, |input, a| {
            ascend(input);
            a.number(input).map(Part::Number)
        }),
        '¬' => Prefix(NOT, |input, a| {
            let truth = a.truth(input)?;
            Ok(Part::Truth(ascend(input).unary(Op::Neg, truth)))
        }),
        _ => Prefix(SIGN, |input, a| {
            let value = a.number(input)?;
            Ok(Part::Number(ascend(input).neg(value)))
        }),
    })
}

fn arithmetic<'a>(input: &mut Input<'a>) -> Parsed<Infix<Input<'a>, Part, Stop>> {
    // MATLAB puts a point before an operator that works element by element.
    let elementwise = preceded(opt('.'), one_of(['*', '/', '^']));
    Ok(match alt(("**".value('^'), one_of(['+', '-', '−']), elementwise)).parse_next(input)? {
        '+' => Infix::Left(SUM, |input, a, b| calculate(input, a, b, Builder::add)),
        '*' => Infix::Left(PRODUCT, |input, a, b| calculate(input, a, b, Builder::mul)),
        '/' => Infix::Left(PRODUCT, |input, a, b| calculate(input, a, b, Builder::div)),
        '^' => {
            descend(input)?;
            Infix::Right(POWER, |input, a, b| {
                ascend(input);
                calculate(input, a, b, Builder::pow)
            })
        }
        _ => Infix::Left(SUM, |input, a, b| calculate(input, a, b, Builder::sub)),
    })
}

fn calculate(
    input: &mut Input,
    a: Part,
    b: Part,
    apply: fn(&mut Builder, Value, Value) -> Value,
) -> Parsed<Part> {
    let (a, b) = (a.number(input)?, b.number(input)?);
    Ok(Part::Number(apply(&mut input.state.builder, a, b)))
}

fn logic<'a>(input: &mut Input<'a>) -> Parsed<Infix<Input<'a>, Part, Stop>> {
    if !is_condition(input) {
        return Err(Stop::from_input(input));
    }
    let mut symbol = alt((
        alt((keyword("or"), "||", "|")).value('∨'),
        alt((keyword("and"), "&&", "&")).value('∧'),
        alt((
            "<=".value('≤'),
            ">=".value('≥'),
            "==".value('='),
            alt(("!=", "~=", "<>")).value('≠'),
        )),
        one_of(['<', '>', '=', '≤', '≥', '≠']),
    ));
    Ok(match symbol.parse_next(input)? {
        '∨' => Infix::Left(OR, |input, a, b| join(input, a, b, Op::Max)),
        '∧' => Infix::Left(AND, |input, a, b| join(input, a, b, Op::Min)),
        '<' => Infix::Left(COMPARISON, |input, a, b| compare(input, a, b, Builder::less)),
        '>' => Infix::Left(COMPARISON, |input, a, b| compare(input, a, b, |f, a, b| f.less(b, a))),
        '≤' => Infix::Left(COMPARISON, |input, a, b| compare(input, a, b, Builder::at_most)),
        '≥' => {
            Infix::Left(COMPARISON, |input, a, b| compare(input, a, b, |f, a, b| f.at_most(b, a)))
        }
        '=' => Infix::Left(COMPARISON, |input, a, b| equate(input, a, b, Builder::equal)),
        _ => Infix::Left(COMPARISON, |input, a, b| equate(input, a, b, Builder::unequal)),
    })
}

fn join(input: &mut Input, a: Part, b: Part, op: Op) -> Parsed<Part> {
    let (a, b) = (a.truth(input)?, b.truth(input)?);
    Ok(Part::Truth(input.state.builder.binary(op, a, b)))
}

/// A comparison that words can take part in.
fn equate(input: &mut Input, a: Part, b: Part, test: Test) -> Parsed<Part> {
    if let (Part::Number(a), Part::Number(b)) = (&a, &b) {
        input.state.compared.push([a.plain, b.plain]);
    }
    compare(input, a, b, test)
}

fn compare(input: &mut Input, a: Part, b: Part, test: Test) -> Parsed<Part> {
    let (so_far, a) = match a {
        Part::Comparison(truth, last) => (Some(truth), last),
        other => (None, other.number(input)?.plain),
    };
    let (b, builder) = (b.number(input)?.plain, &mut input.state.builder);
    let truth = test(builder, a, b);
    Ok(Part::Comparison(so_far.map_or(truth, |so_far| builder.binary(Op::Min, so_far, truth)), b))
}

fn operand(input: &mut Input) -> Parsed<Part> {
    space(input)?;
    let left = input.len();
    let value = match input.chars().next() {
        // Leave it to `prefix`.
        Some('-' | '−' | '+') => return Err(Stop::from_input(input)),
        Some('(') => {
            return match <[Part; 1]>::try_from(arguments(input)?) {
                Ok([Part::Comparison(truth, _)]) => Ok(Part::Truth(truth)),
                Ok([part]) => Ok(part),
                Err(_) => {
                    mistake(left, "only a function takes commas (decimals take a point, as in 0.5)")
                }
            };
        }
        Some('0'..='9' | '.') => match float::<_, f64, Stop>(input) {
            Ok(number) if number.is_finite() => Ok(input.state.builder.constant(number).into()),
            _ => mistake(left, "this number is malformed or too large"),
        },
        Some('"' | '\'' | '`') => {
            let value = quoted(input).and_then(|name| variable(input, name, left));
            value.inspect(|value| input.state.quoted.push(value.plain))
        }
        Some(first) if first.is_alphabetic() || first == '_' => named(input),
        Some('!' | '~') if is_condition(input) => mistake(left, "write not, as in not x > 0"),
        Some('@') => mistake(left, "leave out the @(x, y), and give only the formula"),
        Some('[' | '{') => mistake(left, "only round brackets group"),
        _ => mistake(left, "expected a number, a name, a function or a bracket"),
    };
    value.map(Part::Number)
}

fn quoted<'a>(input: &mut Input<'a>) -> Parsed<&'a str> {
    let (left, quote) = (input.len(), any(input)?);
    let name = take_till(0.., quote).parse_next(input)?;
    opt(quote).parse_next(input)?.map_or(mistake(left, "this quote is never closed"), |_| Ok(name))
}

/// A name, which may have points inside, as `np.exp` and `accel.x` do.
fn word<'a>(input: &mut Input<'a>) -> Parsed<&'a str> {
    let is_letter = |c: char| c.is_alphanumeric() && !matches!(c, '²' | '³') || c == '_';
    let letters = || take_while(1.., is_letter);
    (letters(), repeat::<_, _, (), _, _>(0.., ('.', letters()))).take().parse_next(input)
}

fn keyword<'a>(keyword: &'static str) -> impl Parser<Input<'a>, &'a str, Stop> {
    word.verify(move |word: &str| word.eq_ignore_ascii_case(keyword))
}

fn variable(input: &mut Input, name: &str, left: usize) -> Parsed<Value> {
    let State { builder, names, .. } = &mut input.state;
    names.look_up(name, builder).map(Value::from).or_else(|message| mistake(left, message))
}

fn named(input: &mut Input) -> Parsed<Value> {
    let (left, name) = (input.len(), word(input)?);
    if is_condition(input) && name.eq_ignore_ascii_case("not") {
        // Leave it to `prefix`.
        return Err(Stop::from_input(input));
    }
    space(input)?;
    let is_call = input.starts_with('(');
    let function = match names::function(name) {
        Some(function) if is_call => function,
        Some(_) if !input.state.names.admit(name) => {
            return mistake(input.len(), "expected ( after the function's name");
        }
        None if is_call && (is_condition(input) || !input.state.names.admit(name)) => {
            return mistake(left, input.state.names.no_function(name));
        }
        _ => return variable(input, name, left),
    };
    let values = arguments(input)?.into_iter().map(|part| part.number(input));
    let mut values = values.collect::<Parsed<Vec<_>>>()?;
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
fn arguments(input: &mut Input) -> Parsed<Vec<Part>> {
    let opening = input.len();
    let mut parts = vec![preceded('(', part).parse_next(input)?];
    while opt(',').parse_next(input)?.is_some() {
        parts.push(part(input)?);
    }
    match opt(')').parse_next(input)? {
        Some(_) => Ok(parts),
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
