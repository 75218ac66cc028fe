//! A small program that can be printed as C or as Python.
//!
//! Its loops and tables are laid out by hand, with a [`Block`]. Its arithmetic is not: that comes
//! from running the library's own formulas on [`Expr`]s, in [`Block::trace`].

mod block;
mod c;
mod expr;
mod print;
mod python;
mod trace;

pub use self::block::Block;
pub use self::c::C;
pub use self::expr::{Expr, Op, forget_all};
pub use self::print::Language;
pub use self::python::Python;

#[derive(Default)]
pub struct Program {
    /// The names of the values in a row of readings.
    pub columns: Vec<String>,
    pub constants: Vec<Constant>,
    pub records: Vec<Record>,
    pub tables: Vec<Table>,
    /// Each comes after those that it calls.
    pub functions: Vec<Function>,
}

pub struct Constant {
    pub name: &'static str,
    pub doc: &'static str,
    pub value: Expr,
}

/// A C struct, or a Python class.
pub struct Record {
    pub name: &'static str,
    pub doc: &'static str,
    pub is_public: bool,
    pub fields: Vec<Field>,
}

/// A field's name, type and meaning. One with no meaning goes with the one before.
pub type Field = (&'static str, Type, &'static str);

/// Numbers that stay in flash.
#[derive(Clone)]
pub struct Table {
    pub name: String,
    pub doc: String,
    pub cells: Cells,
}

#[derive(Clone)]
pub enum Cells {
    /// The names of the columns, and the rows.
    Rows(Vec<String>, Vec<Vec<f32>>),
    Floats(Vec<f32>),
    Indices(Vec<u8>),
    Words(Vec<u32>),
}

pub struct Function {
    pub name: String,
    pub doc: String,
    pub is_public: bool,
    pub parameters: Vec<(&'static str, Type)>,
    pub returns: Type,
    pub body: Vec<Statement>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    Float,
    Bool,
    /// An index into a table or an array.
    Index,
    /// An unsigned number of 16 bits.
    Count,
    /// An unsigned number of 32 bits.
    Word,
    FloatOrNone,
    IndexOrNone,
    /// So many floats of the caller's, which are only read.
    Floats(usize),
    Array(usize),
    /// As a parameter, a record of the caller's.
    Record(&'static str),
    /// A record of the caller's, which is only read.
    View(&'static str),
    /// So many floats, as the result of a function.
    Tuple(usize),
    /// The result of a function that has none.
    Nothing,
}

#[derive(Clone)]
pub enum Statement {
    Comment(String),
    Let {
        name: String,
        kind: Type,
        value: Expr,
    },
    /// An array or a record, whose parts must be set before they are read.
    Declare(&'static str, Type),
    /// Reads a row of a table into variables that are named as its columns are.
    Row {
        table: String,
        columns: Vec<String>,
        index: Expr,
    },
    Assign(Expr, Expr),
    If(Expr, Vec<Statement>, Vec<Statement>),
    /// Counts from the first of `ends` up to the second, which is left out, or through the same numbers backwards.
    For {
        index: &'static str,
        ends: [Expr; 2],
        backwards: bool,
        body: Vec<Statement>,
    },
    Break,
    /// A call of a function that has no result.
    Do(Expr),
    Return(Expr),
}

impl Statement {
    pub fn float(name: &str, value: Expr) -> Self {
        Self::Let { name: name.into(), kind: Type::Float, value }
    }

    /// What a statement of one line computes.
    fn value(&mut self) -> Option<&mut Expr> {
        match self {
            Self::Let { value, .. } | Self::Assign(_, value) | Self::Return(value) => Some(value),
            _ => None,
        }
    }

    /// Whether `test` holds for this statement, or for one inside it.
    fn any(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        let within = |body: &[Self]| body.iter().any(|statement| statement.any(test));
        test(self)
            || match self {
                Self::If(_, then, otherwise) => within(then) || within(otherwise),
                Self::For { body, .. } => within(body),
                _ => false,
            }
    }

    fn assigns(&self, place: Expr) -> bool {
        self.any(&|statement| matches!(*statement, Self::Assign(to, _) if to == place))
    }

    fn mentions(&self, part: Expr) -> bool {
        self.any(&|statement| match *statement {
            Self::Assign(place, value) => place.mentions(part) || value.mentions(part),
            Self::Let { value, .. }
            | Self::Row { index: value, .. }
            | Self::If(value, ..)
            | Self::For { ends: [_, value], .. }
            | Self::Do(value)
            | Self::Return(value) => value.mentions(part),
            Self::Comment(_) | Self::Declare(..) | Self::Break => false,
        })
    }
}

impl Program {
    pub fn constant(&mut self, name: &'static str, doc: &'static str, value: Expr) -> Expr {
        self.constants.push(Constant { name, doc, value });
        Expr::new(Op::Constant(name), &[])
    }

    /// Adds a record, unless it is there already.
    pub fn record(&mut self, record: Record) {
        if self.records.iter().all(|known| known.name != record.name) {
            self.records.push(record);
        }
    }

    pub fn table(&mut self, name: &str, doc: &str, cells: Cells) -> Table {
        let table = Table { name: name.into(), doc: doc.into(), cells };
        self.tables.push(table.clone());
        table
    }

    /// Adds a private function. `body` is given its parameters.
    pub fn function(
        &mut self,
        (name, doc): (&str, &str),
        parameters: &[(&'static str, Type)],
        returns: Type,
        body: impl FnOnce(&mut Block, &[Expr]),
    ) -> &mut Function {
        let argument = |&(name, kind): &(&'static str, Type)| match kind {
            Type::Record(_) | Type::View(_) => Expr::new(Op::Pointer(name), &[]),
            _ => Expr::local(name),
        };
        let arguments: Vec<_> = parameters.iter().map(argument).collect();
        let (name, doc, parameters) = (name.into(), doc.into(), parameters.to_vec());
        let body = Block::build(|block| body(block, &arguments));
        let index = self.functions.len();
        self.functions.push(Function { name, doc, is_public: false, parameters, returns, body });
        &mut self.functions[index]
    }

    fn has_indices(&self, table: &str) -> bool {
        self.tables.iter().any(|own| own.name == table && matches!(own.cells, Cells::Indices(_)))
    }

    fn is_public(&self, name: &str) -> bool {
        self.functions.iter().any(|function| function.name == name && function.is_public)
            || self.records.iter().any(|record| record.name == name && record.is_public)
    }
}

impl Cells {
    pub fn rows<const N: usize>(names: [&str; N], rows: impl Iterator<Item = [f32; N]>) -> Self {
        Self::Rows(names.map(String::from).into(), rows.map(Vec::from).collect())
    }
}

impl Table {
    pub fn len(&self) -> usize {
        match &self.cells {
            Cells::Rows(_, rows) => rows.len(),
            Cells::Floats(floats) => floats.len(),
            Cells::Indices(indices) => indices.len(),
            Cells::Words(words) => words.len(),
        }
    }

    /// The number at `index`, in a table of one column.
    pub fn entry(&self, index: Expr) -> Expr {
        Expr::new(Op::Entry(self.name.clone()), &[index])
    }
}
