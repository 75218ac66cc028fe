//! What C and Python have in common: infix notation, indented lines, and a prelude.

use super::expr::{Expr, Infix, Node, Op};
use super::{Constant, Function, Program, Record, Statement, Table};

/// The width that comments and lists of numbers are wrapped to.
const WIDTH: usize = 100;

/// How tightly an expression holds together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Precedence {
    Select,
    Logic,
    Not,
    Comparison,
    Sum,
    Product,
    Sign,
    Atom,
}

/// A language that a [`Program`] can be printed in.
pub trait Language {
    /// What starts a comment.
    const COMMENT: &str;
    /// What stands between two definitions.
    const GAP: &str;
    /// The words for [`Infix::And`], [`Infix::Or`] and [`Op::Not`].
    const LOGIC: [&str; 3];

    fn program(&self) -> &Program;

    /// The whole name of a function or a record.
    fn symbol(&self, name: &str) -> String;

    /// The definitions that a program may call on, with a [`GAP`](Self::GAP) between them. Each
    /// uses only those before it, and the program's tables.
    fn prelude(&self) -> String;

    /// The name that a definition of the prelude gives.
    fn defined_by<'a>(&self, definition: &'a str) -> &'a str;

    /// An expression that the languages write differently.
    fn special(&self, op: &Op, operands: &[Expr]) -> (String, Precedence);

    /// `later` are the rest of the statement's block.
    fn statement(&self, statement: &Statement, later: &[Statement]) -> String;

    fn constant(&self, constant: &Constant) -> String;
    fn record(&self, record: &Record) -> String;
    fn table(&self, table: &Table) -> String;
    fn function(&self, function: &Function) -> String;
    /// The definition of the columns' names.
    fn columns(&self) -> String;

    /// The lines that show a user how to call the program.
    fn example(&self) -> String;

    /// The file, from its opening comment and its definitions.
    fn file(&self, comment: &str, definitions: &str) -> String;

    /// The whole program, under a comment of these lines.
    fn print(&self, introduction: &str) -> String {
        let program = self.program();
        let mut parts: Vec<_> = program.constants.iter().map(|part| self.constant(part)).collect();
        parts.push(self.columns());
        parts.extend(program.records.iter().map(|part| self.record(part)));
        parts.extend(program.tables.iter().map(|part| self.table(part)));

        let mut functions: Vec<_> = program.functions.iter().map(|f| self.function(f)).collect();
        for definition in self.prelude().rsplit(&format!("\n{}", Self::GAP)) {
            let call = format!("{}(", self.defined_by(definition));
            if functions.iter().any(|function| function.contains(&call)) {
                functions.insert(0, format!("{}\n", definition.trim_end()));
            }
        }
        parts.extend(functions);

        let public = program.functions.iter().filter(|function| function.is_public);
        let public: Vec<_> = public.map(|function| self.symbol(&function.name)).collect();
        let (example, public) = (self.example(), public.join(", "));
        let mut comment = String::new();
        for line in
            format!("{introduction}\n{example}\n\nAt the end, for your use: {public}.").lines()
        {
            comment += format!("{} {line}", Self::COMMENT).trim_end();
            comment += "\n";
        }
        self.file(&comment, &parts.join(Self::GAP))
    }

    fn block(&self, statements: &[Statement]) -> String {
        let mut text = String::new();
        for (index, statement) in statements.iter().enumerate() {
            if index > 0 && matches!(statement, Statement::Comment(_)) {
                text += "\n";
            }
            text += &self.statement(statement, &statements[index + 1..]);
        }
        indented(&text)
    }

    fn expr(&self, value: Expr) -> String {
        self.operand(value, Precedence::Select)
    }

    /// `value`, in brackets if it holds together less tightly than `least`.
    fn operand(&self, value: Expr, least: Precedence) -> String {
        let Node { op, operands } = value.node();
        let (text, precedence) = match op {
            Op::Integer(number) => (number.to_string(), Precedence::Atom),
            Op::Local(name) => (name, Precedence::Atom),
            Op::Pointer(name) => (name.into(), Precedence::Atom),
            Op::Element => {
                let [array, index] = [operands[0], operands[1]].map(|part| self.expr(part));
                (format!("{array}[{index}]"), Precedence::Atom)
            }
            Op::Negate => (
                format!("-{}", self.operand(operands[0], Precedence::Product)),
                Precedence::Product,
            ),
            Op::Not => {
                let operand = self.operand(operands[0], Precedence::Atom);
                (format!("{}{operand}", Self::LOGIC[2]), Precedence::Not)
            }
            Op::Infix(infix) => self.infix(infix, operands[0], operands[1]),
            _ => self.special(&op, &operands),
        };
        if precedence < least { format!("({text})") } else { text }
    }

    fn infix(&self, infix: Infix, mut left: Expr, mut right: Expr) -> (String, Precedence) {
        use Precedence::{Comparison, Logic, Not, Product, Sign, Sum};
        // A limit reads best on the right of what it limits.
        let is_turned = matches!(infix, Infix::Below | Infix::AtMost) && is_limit(left);
        if is_turned {
            (left, right) = (right, left);
        }
        // Floats do not associate, so an operand on the right keeps its brackets.
        let (sign, precedence, on_the_right) = match infix {
            Infix::Add => ("+", Sum, Product),
            Infix::Subtract => ("-", Sum, Product),
            Infix::Multiply => ("*", Product, Sign),
            Infix::Divide => ("/", Product, Sign),
            Infix::Remainder => ("%", Product, Sign),
            Infix::Below => (if is_turned { ">" } else { "<" }, Comparison, Sum),
            Infix::AtMost => (if is_turned { ">=" } else { "<=" }, Comparison, Sum),
            Infix::Equal => ("==", Comparison, Sum),
            Infix::And => (Self::LOGIC[0], Logic, Not),
            Infix::Or => (Self::LOGIC[1], Logic, Not),
        };
        // C's compilers ask for brackets where `and` meets `or`.
        let is_mixed = precedence == Logic && left.node().op != Op::Infix(infix);
        let left = self.operand(left, if is_mixed { Not } else { precedence });
        (format!("{left} {sign} {}", self.operand(right, on_the_right)), precedence)
    }

    fn list(&self, values: &[Expr]) -> String {
        values.iter().map(|&value| self.expr(value)).collect::<Vec<_>>().join(", ")
    }

    /// `place = value`, with an operator such as `+=` if that says the same.
    fn assignment(&self, place: Expr, value: Expr) -> String {
        let Node { op, operands } = value.node();
        let (sign, value) = match (op, &operands[..]) {
            (Op::Infix(Infix::Add), &[a, b] | &[b, a]) if a == place => ("+=", b),
            (Op::Infix(Infix::Multiply), &[a, b] | &[b, a]) if a == place => ("*=", b),
            (Op::Infix(Infix::Subtract), &[a, b]) if a == place => ("-=", b),
            _ => ("=", value),
        };
        format!("{} {sign} {}", self.expr(place), self.expr(value))
    }

    /// `text` as a comment of one line or more.
    fn comment(&self, text: &str) -> String {
        wrapped(&format!("{} ", Self::COMMENT), text.split_whitespace())
    }
}

fn is_limit(value: Expr) -> bool {
    let Node { op, operands } = value.node();
    match op {
        Op::Float(_) | Op::Integer(_) | Op::Constant(_) => true,
        Op::Single => is_limit(operands[0]),
        _ => false,
    }
}

/// A text of our own, with `prefix` for each `name_`, and in capitals for each `NAME_`.
pub fn named(text: &str, prefix: &str) -> String {
    let capitals = prefix.to_uppercase();
    text.split("name_")
        .map(|part| part.replace("NAME_", &capitals))
        .collect::<Vec<_>>()
        .join(prefix)
}

/// Lines that start with `margin`, and hold as many of `words` as fit.
pub fn wrapped(margin: &str, words: impl Iterator<Item = impl AsRef<str>>) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        let word = word.as_ref();
        match lines.last_mut() {
            Some(line) if line.len() + 1 + word.len() <= WIDTH => *line += &format!(" {word}"),
            _ => lines.push(format!("{margin}{word}")),
        }
    }
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}

/// The elements of a list, each with its comma, on indented lines.
pub fn elements(items: impl Iterator<Item = String>) -> String {
    wrapped("    ", items.map(|item| item + ","))
}

/// The rows of a table. Each starts a line, and stands between `brackets`.
pub fn rows(rows: &[Vec<f32>], brackets: [&str; 2], number: impl Fn(f32) -> String) -> String {
    let mut text = String::new();
    for row in rows {
        let numbers: Vec<_> = row.iter().map(|&value| number(value)).collect();
        let row = format!("{}{}{},", brackets[0], numbers.join(", "), brackets[1]);
        // Later lines of a row stand inside its bracket.
        text += &wrapped("     ", row.split(' '))[1..];
    }
    text
}

pub fn indented(text: &str) -> String {
    text.lines()
        .map(|line| if line.is_empty() { "\n".into() } else { format!("    {line}\n") })
        .collect()
}

/// The word that stands before the first bracket of `line`.
pub fn word_before_bracket(line: &str) -> &str {
    let head = line.split('(').next().unwrap_or(line);
    head.rsplit(' ').next().unwrap_or(head)
}
