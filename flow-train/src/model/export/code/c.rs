//! A program as one header, in what C99 and C++ have in common.

use super::expr::{Expr, Op};
use super::print::{self, Language, Precedence, indented};
use super::{Cells, Constant, Function, Program, Record, Statement, Table, Type};

pub struct C<'a> {
    pub program: &'a Program,
    /// What every symbol starts with.
    pub name: &'a str,
}

impl C<'_> {
    fn named(&self, text: &str) -> String {
        print::named(text, &self.symbol(""))
    }

    fn macro_name(&self, name: &str) -> String {
        self.symbol(name).to_uppercase()
    }

    fn declaration(&self, name: &str, kind: Type) -> String {
        match kind {
            Type::Float | Type::FloatOrNone => format!("float {name}"),
            Type::Bool => format!("bool {name}"),
            Type::Index | Type::IndexOrNone => format!("int {name}"),
            Type::Count => format!("uint16_t {name}"),
            Type::Word => format!("uint32_t {name}"),
            Type::Floats(_) => format!("const float *{name}"),
            Type::Array(length) => format!("float {name}[{length}]"),
            Type::Record(record) => format!("{} {name}", self.symbol(record)),
            Type::View(record) => format!("const {} *{name}", self.symbol(record)),
            Type::Tuple(_) | Type::Nothing => format!("void {name}"),
        }
    }
}

impl Language for C<'_> {
    const COMMENT: &'static str = "//";
    const GAP: &'static str = "\n";
    const LOGIC: [&'static str; 3] = ["&&", "||", "!"];

    fn program(&self) -> &Program {
        self.program
    }

    fn symbol(&self, name: &str) -> String {
        format!("{}_{name}", self.name)
    }

    fn prelude(&self) -> String {
        self.named(include_str!("prelude.h"))
    }

    fn defined_by<'a>(&self, definition: &'a str) -> &'a str {
        let head = definition.lines().find(|line| line.starts_with("static"));
        print::word_before_bracket(head.unwrap_or(definition))
    }

    fn special(&self, op: &Op, operands: &[Expr]) -> (String, Precedence) {
        let operand = |index: usize| self.operand(operands[index], Precedence::Logic);
        let text = match op {
            Op::Float(bits) => float(f32::from_bits(*bits)),
            Op::Bool(value) => value.to_string(),
            Op::NoFloat => float(f32::NAN),
            Op::NoIndex => "-1".into(),
            Op::Constant(name) => self.macro_name(name),
            Op::Tail => format!("&{}[{}]", operand(0), operand(1)),
            Op::Reference => format!("&{}", operand(0)),
            Op::Field(name) => match operands[0].node().op {
                Op::Pointer(record) => format!("{record}->{name}"),
                _ => format!("{}.{name}", operand(0)),
            },
            Op::Entry(table) => {
                let read = if self.program.has_indices(table) { "byte" } else { "float" };
                format!("{}({}[{}])", self.macro_name(read), self.symbol(table), operand(0))
            }
            Op::Single => self.operand(operands[0], Precedence::Atom),
            Op::Select => {
                let text = format!("{} ? {} : {}", operand(0), operand(1), operand(2));
                return (text, Precedence::Select);
            }
            Op::Call(name) => format!("{}({})", self.symbol(name), self.list(operands)),
            _ => self.list(operands),
        };
        (text, Precedence::Atom)
    }

    fn statement(&self, statement: &Statement, later: &[Statement]) -> String {
        let define = |name: &str, kind, value: String| {
            let changes = later.iter().any(|statement| statement.assigns(Expr::local(name)));
            let qualifier = if changes { "" } else { "const " };
            format!("{qualifier}{} = {value};\n", self.declaration(name, kind))
        };
        match statement {
            Statement::Comment(text) => self.comment(text),
            Statement::Let { name, kind, value } => define(name, *kind, self.expr(*value)),
            Statement::Declare(name, kind) => self.declaration(name, *kind) + ";\n",
            Statement::Row { table, columns, index } => {
                let row = format!("{}[{}]", self.symbol(table), self.expr(*index));
                let mut text = String::new();
                for (column, name) in columns.iter().enumerate() {
                    if later.iter().any(|statement| statement.mentions(Expr::local(name))) {
                        let value = format!("{}({row}[{column}])", self.macro_name("float"));
                        text += &define(name, Type::Float, value);
                    }
                }
                text
            }
            Statement::Assign(place, value) => self.assignment(*place, *value) + ";\n",
            Statement::If(condition, then, otherwise) => {
                let head = format!("if ({}) {{\n{}}}", self.expr(*condition), self.block(then));
                match &otherwise[..] {
                    [] => head + "\n",
                    [next @ Statement::If(..)] => head + " else " + &self.statement(next, &[]),
                    _ => format!("{head} else {{\n{}}}\n", self.block(otherwise)),
                }
            }
            Statement::For { index: i, ends: [from, to], backwards, body } => {
                let head = match (backwards, self.expr(*from)) {
                    (false, from) => format!("int {i} = {from}; {i} < {}; {i}++", self.expr(*to)),
                    (true, from) => {
                        format!("int {i} = {}; {i} >= {from}; {i}--", self.expr(*to - 1.into()))
                    }
                };
                format!("for ({head}) {{\n{}}}\n", self.block(body))
            }
            Statement::Break => "break;\n".into(),
            Statement::Do(call) => self.expr(*call) + ";\n",
            Statement::Return(value) if value.node().op == Op::Tuple => {
                let results = value.node().operands.into_iter().enumerate();
                let store = |(index, value)| format!("out[{index}] = {};\n", self.expr(value));
                results.map(store).collect::<String>() + "return;\n"
            }
            Statement::Return(value) => format!("return {};\n", self.expr(*value)),
        }
    }

    fn constant(&self, Constant { name, doc, value }: &Constant) -> String {
        let value = self.expr(*value);
        let value = if value.starts_with('-') { format!("({value})") } else { value };
        format!("{}#define {} {value}\n", self.comment(doc), self.macro_name(name))
    }

    fn columns(&self) -> String {
        let names = print::elements(self.program.columns.iter().map(|name| string(name)));
        let head = self.named(
            "// The name of the column at this index of a row.\n\
             static inline const char *name_column(int index) {\n",
        );
        let body = format!("static const char *const names[] = {{\n{names}}};\n")
            + &self.named("return index >= 0 && index < NAME_COLUMNS ? names[index] : \"\";\n");
        format!("{head}{}}}\n", indented(&body))
    }

    fn record(&self, Record { name, doc, fields, .. }: &Record) -> String {
        let mut body = String::new();
        for &(name, kind, doc) in fields {
            let otherwise = match kind {
                Type::FloatOrNone => " NaN if there is none.",
                Type::IndexOrNone => " -1 if there is none.",
                _ => "",
            };
            body += &self.comment(&format!("{doc}{otherwise}"));
            body += &format!("{};\n", self.declaration(name, kind));
        }
        let (doc, body) = (self.comment(doc), indented(&body));
        format!("{doc}typedef struct {{\n{body}}} {};\n", self.symbol(name))
    }

    fn table(&self, table: &Table) -> String {
        let (mut doc, mut shape) = (self.comment(&table.doc), format!("[{}]", table.len()));
        let (kind, cells) = match &table.cells {
            Cells::Rows(columns, rows) => {
                doc += &self.comment(&format!("Each row is {}.", columns.join(", ")));
                shape += &format!("[{}]", columns.len());
                ("float", print::rows(rows, ["{", "}"], float))
            }
            Cells::Floats(floats) => ("float", print::elements(floats.iter().copied().map(float))),
            Cells::Indices(indices) => {
                ("uint8_t", print::elements(indices.iter().map(u8::to_string)))
            }
            Cells::Words(words) => {
                ("uint32_t", print::elements(words.iter().map(|word| format!("{word:#010x}"))))
            }
        };
        let (name, place) = (self.symbol(&table.name), self.macro_name("in_flash"));
        format!("{doc}static const {kind} {name}{shape} {place} = {{\n{cells}}};\n")
    }

    fn function(&self, function: &Function) -> String {
        let parameter = |&(name, kind): &(&str, Type)| match kind {
            Type::Record(_) => self.declaration(&format!("*{name}"), kind),
            _ => self.declaration(name, kind),
        };
        let mut parameters: Vec<_> = function.parameters.iter().map(parameter).collect();
        if let Type::Tuple(length) = function.returns {
            // The inputs are the last parameter of every function that takes them.
            let inputs = function.parameters.iter().position(|p| matches!(p.1, Type::Floats(_)));
            parameters.insert(
                inputs.unwrap_or(parameters.len()),
                self.declaration("out", Type::Array(length)),
            );
        }
        let name = self.declaration(&self.symbol(&function.name), function.returns);
        let (doc, body) = (self.comment(&function.doc), self.block(&function.body));
        let body =
            body.strip_suffix("\n    return;\n").map_or(body.clone(), |rest| format!("{rest}\n"));
        let is_used = |name| function.body.iter().any(|line| line.mentions(Expr::local(name)));
        let unused = function.parameters.iter().filter(|p| p.1 == Type::Index && !is_used(p.0));
        let unused: String = unused.map(|(name, _)| format!("    (void){name};\n")).collect();
        format!("{doc}static inline {name}({}) {{\n{unused}{body}}}\n", parameters.join(", "))
    }

    fn example(&self) -> String {
        self.named(
            "    static name_state state;  // zeroed, which is quiet
    float readings[NAME_COLUMNS];  // yours, in the order above
    name_verdict verdict = name_update(&state, readings);
    if (verdict.alarm) { /* ... */ }",
        )
    }

    fn file(&self, comment: &str, definitions: &str) -> String {
        let (opening, closing) = (self.named(include_str!("opening.h")), "#endif");
        format!("{comment}\n{opening}\n{definitions}\n{closing}\n")
    }
}

fn float(value: f32) -> String {
    let sign = if value < 0.0 { "-" } else { "" };
    match value.abs() {
        f32::MAX => format!("{sign}FLT_MAX"),
        f32::MIN_POSITIVE => format!("{sign}FLT_MIN"),
        f32::INFINITY => format!("{sign}(float)INFINITY"),
        _ if value.is_nan() => "(float)NAN".into(),
        _ => format!("{value:?}f"),
    }
}

/// A literal of any text. An escaped question mark cannot start a trigraph.
fn string(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}
