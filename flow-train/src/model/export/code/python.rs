//! A program as one module, in what MicroPython and CPython have in common.

use super::expr::{Expr, Op};
use super::print::{self, Language, Precedence, indented};
use super::{Cells, Constant, Function, Program, Record, Statement, Table, Type};

pub struct Python<'a> {
    pub program: &'a Program,
    /// What every symbol starts with. A module needs no such thing.
    pub name: Option<&'a str>,
}

impl Python<'_> {
    fn prefix(&self) -> String {
        self.name.map_or(String::new(), |name| format!("{name}_"))
    }

    fn capitals(&self, name: &str) -> String {
        (self.prefix() + name).to_uppercase()
    }

    fn private_capitals(&self, name: &str) -> String {
        format!("_{}", self.capitals(name))
    }

    /// With a prefix, a class is named as in C, so that one rule gives every name.
    fn class(&self, name: &str) -> String {
        let (symbol, (first, rest)) = (self.symbol(name), name.split_at(1));
        if self.name.is_some() {
            symbol
        } else {
            symbol.replace(name, &(first.to_uppercase() + rest))
        }
    }

    fn annotation(&self, kind: Type) -> String {
        match kind {
            Type::Float => "float".into(),
            Type::Nothing => "None".into(),
            Type::Bool => "bool".into(),
            Type::Index | Type::Count | Type::Word => "int".into(),
            Type::FloatOrNone => "float | None".into(),
            Type::IndexOrNone => "int | None".into(),
            Type::Floats(_) | Type::Array(_) => "list[float]".into(),
            Type::Record(name) | Type::View(name) => self.class(name),
            Type::Tuple(length) => format!("tuple[{}]", vec!["float"; length].join(", ")),
        }
    }

    /// Those of a signature are evaluated, and Python 3.9 cannot do that to a union.
    fn evaluated(&self, kind: Type) -> String {
        let annotation = self.annotation(kind);
        if annotation.contains('|') { format!("\"{annotation}\"") } else { annotation }
    }

    fn zero(&self, kind: Type) -> String {
        match kind {
            Type::Float => "0.0".into(),
            Type::Bool => "False".into(),
            Type::Index | Type::Count | Type::Word => "0".into(),
            Type::FloatOrNone | Type::IndexOrNone | Type::Floats(_) | Type::Nothing => {
                "None".into()
            }
            Type::Array(length) | Type::Tuple(length) => format!("[0.0] * {length}"),
            Type::Record(name) | Type::View(name) => format!("{}()", self.class(name)),
        }
    }
}

impl Language for Python<'_> {
    const COMMENT: &'static str = "#";
    const GAP: &'static str = "\n\n";
    const LOGIC: [&'static str; 3] = ["and", "or", "not "];

    fn program(&self) -> &Program {
        self.program
    }

    fn symbol(&self, name: &str) -> String {
        let privacy = if self.program.is_public(name) { "" } else { "_" };
        format!("{privacy}{}{name}", self.prefix())
    }

    fn prelude(&self) -> String {
        // What comes before the first function is only there for the linters.
        let functions = include_str!("prelude.py").split_once("\n\n\n").unwrap_or_default().1;
        print::named(functions, &self.prefix())
    }

    fn defined_by<'a>(&self, definition: &'a str) -> &'a str {
        print::word_before_bracket(definition)
    }

    fn special(&self, op: &Op, operands: &[Expr]) -> (String, Precedence) {
        let operand = |index: usize| self.operand(operands[index], Precedence::Logic);
        let text = match op {
            Op::Float(bits) => match f32::from_bits(*bits) {
                f32::MAX => self.private_capitals("highest"),
                f32::MIN => format!("-{}", self.private_capitals("highest")),
                value => float(value),
            },
            Op::Bool(value) => if *value { "True" } else { "False" }.into(),
            Op::NoFloat | Op::NoIndex => "None".into(),
            Op::Constant(name) => self.capitals(name),
            Op::Tail => format!("{}[{}:]", operand(0), operand(1)),
            Op::Field(name) => format!("{}.{name}", operand(0)),
            Op::Entry(table) => format!("{}[{}]", self.private_capitals(table), operand(0)),
            // A limit is written as a user would write it, and rounded as a reading is. Equal
            // decimals then stay equal, however the board rounds them as it reads its source.
            Op::Single => match operands[0].float() {
                Some(value) if format!("{value:?}") == float(value) => float(value),
                Some(value) => format!("{}({value:?})", self.symbol("single")),
                None => format!("{}({})", self.symbol("single"), self.list(operands)),
            },
            Op::Select => {
                let text = format!("{} if {} else {}", operand(1), operand(0), operand(2));
                return (text, Precedence::Select);
            }
            Op::Call(name) if name == "exp" => format!("math.exp({})", self.list(operands)),
            // Python's keep their first argument if the second is NaN, and ours their second.
            Op::Call(name) if name == "min" || name == "max" => {
                format!("{name}({})", self.list(&[operands[1], operands[0]]))
            }
            Op::Call(name) if name == "abs" => format!("abs({})", self.list(operands)),
            Op::Call(name) => format!("{}({})", self.symbol(name), self.list(operands)),
            _ => self.list(operands),
        };
        (text, Precedence::Atom)
    }

    fn statement(&self, statement: &Statement, later: &[Statement]) -> String {
        match statement {
            Statement::Comment(text) => self.comment(text),
            Statement::Let { name, value, .. } => format!("{name} = {}\n", self.expr(*value)),
            Statement::Declare(name, kind) => format!("{name} = {}\n", self.zero(*kind)),
            Statement::Row { table, columns, index } => {
                let is_used = |name| later.iter().any(|line| line.mentions(Expr::local(name)));
                let names: Vec<_> =
                    columns.iter().map(|name| if is_used(name) { name } else { "_" }).collect();
                let (table, index) = (self.private_capitals(table), self.expr(*index));
                format!("{} = {table}[{index}]\n", names.join(", "))
            }
            Statement::Assign(place, value) => self.assignment(*place, *value) + "\n",
            Statement::If(condition, then, otherwise) => {
                let head = format!("if {}:\n{}", self.expr(*condition), self.block(then));
                match &otherwise[..] {
                    [] => head,
                    [next @ Statement::If(..)] => head + "el" + &self.statement(next, &[]),
                    _ => format!("{head}else:\n{}", self.block(otherwise)),
                }
            }
            Statement::For { index, ends: [from, to], backwards, body } => {
                let range = match backwards {
                    false if *from == 0.into() => self.expr(*to),
                    false => self.list(&[*from, *to]),
                    true => self.list(&[*to - 1.into(), *from - 1.into()]) + ", -1",
                };
                format!("for {index} in range({range}):\n{}", self.block(body))
            }
            Statement::Break => "break\n".into(),
            Statement::Do(call) => self.expr(*call) + "\n",
            Statement::Return(value) => format!("return {}\n", self.expr(*value)),
        }
    }

    fn constant(&self, Constant { name, doc, value }: &Constant) -> String {
        format!("{}{} = {}\n", self.comment(doc), self.capitals(name), self.expr(*value))
    }

    fn columns(&self) -> String {
        let names = print::elements(self.program.columns.iter().map(|name| string(name)));
        format!("# The name of each column of a row.\n{} = (\n{names})\n", self.capitals("names"))
    }

    fn record(&self, Record { name, doc, fields, .. }: &Record) -> String {
        let mut body = String::new();
        for &(name, kind, doc) in fields {
            body += &self.comment(doc);
            body += &format!("self.{name}: {} = {}\n", self.annotation(kind), self.zero(kind));
        }
        let body = format!("{}\ndef __init__(self) -> None:\n{}", docstring(doc), indented(&body));
        format!("class {}:\n{}", self.class(name), indented(&body))
    }

    fn table(&self, table: &Table) -> String {
        let mut doc = self.comment(&table.doc);
        let cells = match &table.cells {
            Cells::Rows(columns, rows) => {
                doc += &self.comment(&format!("Each row is {}.", columns.join(", ")));
                print::rows(rows, ["(", ")"], float)
            }
            Cells::Floats(floats) => print::elements(floats.iter().copied().map(float)),
            Cells::Indices(indices) => print::elements(indices.iter().map(u8::to_string)),
            Cells::Words(words) => {
                print::elements(words.iter().map(|word| format!("{word:#010x}")))
            }
        };
        format!("{doc}{} = (\n{cells})\n", self.private_capitals(&table.name))
    }

    fn function(&self, function: &Function) -> String {
        let (mut parameters, mut body) = (Vec::new(), docstring(&function.doc));
        for &(name, kind) in &function.parameters {
            parameters.push(format!("{name}: {}", self.evaluated(kind)));
            if let (Type::Floats(length), true) = (kind, function.is_public) {
                body += &format!("if len({name}) != {length}:\n");
                body +=
                    &format!("    raise ValueError(\"the number of {name} must be {length}\")\n");
            }
        }
        let (name, returns) = (self.symbol(&function.name), self.evaluated(function.returns));
        let body = indented(&body) + &self.block(&function.body);
        format!("def {name}({}) -> {returns}:\n{body}", parameters.join(", "))
    }

    fn example(&self) -> String {
        let (state, update) = (self.class("state"), self.symbol("update"));
        format!(
            "    state = {state}()  # once
    verdict = {update}(state, readings)  # with a list of readings in the order above
    if verdict.alarm: ..."
        )
    }

    fn file(&self, comment: &str, definitions: &str) -> String {
        let opening = print::named(include_str!("opening.py"), &self.prefix());
        format!("{comment}\nimport math\n\n{opening}\n\n{definitions}")
    }
}

fn docstring(text: &str) -> String {
    print::wrapped("    ", format!("\"\"\"{text}\"\"\"").split(' ')).replace("    ", "")
}

/// Ten digits, so that a 64-bit float is within a hundredth of a step of the 32-bit one.
fn float(value: f32) -> String {
    match format!("{value:.9e}").parse::<f64>() {
        Ok(rounded) if value.is_finite() => format!("{rounded:?}"),
        _ => format!("float(\"{value}\")"),
    }
}

/// A literal of any text.
fn string(text: &str) -> String {
    let escape = |letter: char| match letter {
        '"' | '\\' => format!("\\{letter}"),
        ' '..='~' => letter.into(),
        ..='\u{ffff}' => format!("\\u{:04x}", u32::from(letter)),
        _ => format!("\\U{:08x}", u32::from(letter)),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
