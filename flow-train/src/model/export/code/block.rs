//! Writing the body of a function.

use std::ops::Range;

use super::{Cells, Expr, Statement, Table, Type, trace};

/// Statements, as they are being written.
#[derive(Default)]
pub struct Block(Vec<Statement>);

impl Block {
    pub(super) fn build(body: impl FnOnce(&mut Self)) -> Vec<Statement> {
        let mut block = Self::default();
        body(&mut block);
        block.0
    }

    pub fn push(&mut self, statement: Statement) {
        self.0.push(statement);
    }

    pub fn comment(&mut self, text: &str) {
        self.0.push(Statement::Comment(text.into()));
    }

    /// A variable. It is printed as a constant if it is never set.
    pub fn define(&mut self, name: &str, kind: Type, value: impl Into<Expr>) -> Expr {
        self.0.push(Statement::Let { name: name.into(), kind, value: value.into() });
        Expr::local(name)
    }

    pub fn declare(&mut self, name: &'static str, kind: Type) -> Expr {
        self.0.push(Statement::Declare(name, kind));
        Expr::local(name)
    }

    pub fn set(&mut self, place: Expr, value: impl Into<Expr>) {
        self.0.push(Statement::Assign(place, value.into()));
    }

    /// The numbers in a row of `table`.
    pub fn row(&mut self, table: &Table, index: Expr) -> Vec<Expr> {
        let Cells::Rows(columns, _) = &table.cells else { return vec![table.entry(index)] };
        self.0.push(Statement::Row { table: table.name.clone(), columns: columns.clone(), index });
        columns.iter().map(|name| Expr::local(name)).collect()
    }

    pub fn when(&mut self, condition: Expr, then: impl FnOnce(&mut Self)) {
        self.either(condition, then, |_| {});
    }

    pub fn either(
        &mut self,
        condition: Expr,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        self.0.push(Statement::If(condition, Self::build(then), Self::build(otherwise)));
    }

    /// A loop whose `body` is given each index below `count`.
    pub fn each(
        &mut self,
        index: &'static str,
        count: impl Into<Expr>,
        body: impl FnOnce(&mut Self, Expr),
    ) {
        self.each_way(index, [0.into(), count.into()], false, body);
    }

    pub fn range(
        &mut self,
        index: &'static str,
        range: Range<usize>,
        body: impl FnOnce(&mut Self, Expr),
    ) {
        self.each_way(index, [range.start.into(), range.end.into()], false, body);
    }

    pub fn each_way(
        &mut self,
        index: &'static str,
        ends: [Expr; 2],
        backwards: bool,
        body: impl FnOnce(&mut Self, Expr),
    ) {
        let body = Self::build(|block| body(block, Expr::local(index)));
        self.0.push(Statement::For { index, ends, backwards, body });
    }

    pub fn answer(&mut self, value: impl Into<Expr>) {
        self.0.push(Statement::Return(value.into()));
    }

    /// Returns a record with these fields, which must be all that it has.
    pub fn answer_record(&mut self, kind: Type, fields: &[(&'static str, Expr)]) {
        let record = self.declare("result", kind);
        for &(name, value) in fields {
            self.set(record.field(name), value);
        }
        self.answer(record);
    }

    /// Adds the statements that `step` makes of the library's formulas, with their branches.
    ///
    /// They all read the values from before the step. `names` are for the values that the formulas
    /// use twice, in the order in which they are first needed.
    pub fn trace(&mut self, names: &[&'static str], step: impl Fn() -> Vec<Statement>) {
        self.0.extend(trace::trace(names, &step));
    }
}
