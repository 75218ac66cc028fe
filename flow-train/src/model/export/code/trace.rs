//! Turns a step of generic Rust into statements, by running it on [`Expr`]s.
//!
//! Where the step branches on a number, it is run again for each answer, and the runs are joined
//! in an `if`. A value that it uses more than once becomes a constant.

use std::cell::RefCell;
use std::collections::HashMap;

use super::expr::{Expr, Infix, Node, Op};
use super::{Statement, Type};

/// One run of a step.
#[derive(Default)]
struct Run {
    /// The conditions that have been given an answer.
    answers: Vec<(Expr, bool)>,
    /// The first that the step met, and that had none.
    open: Option<Expr>,
    names: HashMap<Expr, &'static str>,
}

thread_local! {
    static RUN: RefCell<Run> = RefCell::default();
}

/// The answer to `condition` on the path that is being traced, if it has one.
pub fn known(condition: Expr) -> Option<bool> {
    let answer = |&(asked, answer): &(Expr, bool)| (asked == condition).then_some(answer);
    RUN.with_borrow(|run| run.answers.iter().find_map(answer))
}

/// Which way the step is to branch on `condition`.
pub fn decide(condition: Expr) -> bool {
    known(condition).unwrap_or_else(|| {
        RUN.with_borrow_mut(|run| _ = run.open.get_or_insert(condition));
        false
    })
}

impl Expr {
    /// Gives this value a line and a name of its own, in the step that is being traced.
    pub fn named(self, name: &'static str) -> Self {
        RUN.with_borrow_mut(|run| run.names.insert(self, name));
        self
    }
}

/// All that a step can do.
enum Paths {
    Straight(Vec<Statement>),
    Fork(Expr, Box<[Paths; 2]>),
}

/// The statements of `step`. Its own all read the values from before it, as if they ran at once.
///
/// `names` are for the values that it uses twice, in the order in which they are first needed.
pub fn trace(names: &[&'static str], step: &dyn Fn() -> Vec<Statement>) -> Vec<Statement> {
    let mut writer = Writer { spare: names.iter(), asked: HashMap::new(), given: HashMap::new() };
    let paths = explore(step, &[], &mut writer.asked);
    writer.write(paths, HashMap::new())
}

fn explore(
    step: &dyn Fn() -> Vec<Statement>,
    answers: &[(Expr, bool)],
    names: &mut HashMap<Expr, &'static str>,
) -> Paths {
    RUN.set(Run { answers: answers.to_vec(), ..Run::default() });
    let (statements, run) = (step(), RUN.take());
    let Some(condition) = run.open else {
        names.extend(run.names);
        return Paths::Straight(statements);
    };
    let arm = |answer| explore(step, &[answers, &[(condition, answer)]].concat(), names);
    Paths::Fork(condition, Box::new([true, false].map(arm)))
}

/// The values that are already in variables, and those variables.
type Stored = HashMap<Expr, Expr>;

struct Writer<'a> {
    spare: std::slice::Iter<'a, &'static str>,
    /// The names from [`Expr::named`].
    asked: HashMap<Expr, &'static str>,
    /// The spare names in use, so that a value has the same one in every arm.
    given: HashMap<Expr, String>,
}

impl Writer<'_> {
    fn write(&mut self, paths: Paths, mut stored: Stored) -> Vec<Statement> {
        let (mut uses, mut lines) = (HashMap::new(), Vec::new());
        paths.count_uses(&mut uses);
        match paths {
            Paths::Fork(condition, arms) => {
                let condition = self.shorten(condition, &uses, &mut stored, &mut lines);
                let [then, otherwise] = arms.map(|arm| self.write(arm, stored.clone()));
                match then.last() {
                    None => lines.push(Statement::If(!condition, otherwise, then)),
                    Some(Statement::Return(_)) => {
                        lines.push(Statement::If(condition, then, Vec::new()));
                        lines.extend(otherwise);
                    }
                    Some(_) => lines.push(Statement::If(condition, then, otherwise)),
                }
            }
            Paths::Straight(mut statements) => {
                statements.retain(|line| !matches!(line, Statement::Assign(a, b) if a == b));
                for value in statements.iter_mut().filter_map(Statement::value) {
                    *value = self.shorten(*value, &uses, &mut stored, &mut lines);
                }
                lines.extend(at_once(statements));
            }
        }
        lines
    }

    /// `value` in terms of variables. The `lines` that define new ones are added.
    fn shorten(
        &mut self,
        value: Expr,
        uses: &HashMap<Expr, usize>,
        stored: &mut Stored,
        lines: &mut Vec<Statement>,
    ) -> Expr {
        if let Some(&variable) = stored.get(&value) {
            return variable;
        }
        let Node { op, mut operands } = value.node();
        if is_simple(&op) {
            return value;
        }
        for operand in &mut operands {
            *operand = self.shorten(*operand, uses, stored, lines);
        }
        let (is_shared, short) = (uses[&value] > 1 && is_number(&op), Expr::new(op, &operands));
        let name = match self.asked.get(&value) {
            Some(&name) => name.to_owned(),
            None if is_shared => self.spare_name(value),
            None => return short,
        };
        let variable = Expr::local(&name);
        lines.push(Statement::Let { name, kind: Type::Float, value: short });
        stored.insert(value, variable);
        variable
    }

    fn spare_name(&mut self, value: Expr) -> String {
        let count = self.given.len();
        let name = || self.spare.next().map_or(format!("unnamed_{count}"), |&name| name.into());
        self.given.entry(value).or_insert_with(name).clone()
    }
}

impl Paths {
    fn count_uses(&self, uses: &mut HashMap<Expr, usize>) {
        match self {
            Self::Fork(condition, arms) => {
                count_uses(*condition, uses);
                arms.iter().for_each(|arm| arm.count_uses(uses));
            }
            Self::Straight(statements) => {
                for value in statements.clone().iter_mut().filter_map(Statement::value) {
                    count_uses(*value, uses);
                }
            }
        }
    }
}

fn count_uses(value: Expr, uses: &mut HashMap<Expr, usize>) {
    let (count, Node { op, operands }) = (uses.entry(value).or_default(), value.node());
    *count += 1;
    // What gets no name is written out at each use, and so are its operands.
    if *count == 1 || !is_number(&op) {
        operands.into_iter().for_each(|operand| count_uses(operand, uses));
    }
}

/// Whether it reads as well as a name would.
fn is_simple(op: &Op) -> bool {
    matches!(op, Op::Float(_) | Op::Local(_) | Op::Field(_) | Op::Element | Op::Entry(_))
}

/// Whether it computes a float that is worth keeping.
fn is_number(op: &Op) -> bool {
    use Infix::{Add, Divide, Multiply, Subtract};
    matches!(op, Op::Infix(Add | Subtract | Multiply | Divide) | Op::Select | Op::Call(_))
}

/// Statements that do, one after the other, what these would do at once.
fn at_once(mut statements: Vec<Statement>) -> Vec<Statement> {
    let (mut lines, mut changed) = (Vec::new(), Vec::new());
    for statement in &mut statements {
        let place = if let Statement::Assign(place, _) = *statement { Some(place) } else { None };
        if let Some(value) = statement.value()
            && changed.iter().any(|&changed| value.mentions(changed))
        {
            let name = match place.map(|place| place.node().op) {
                Some(Op::Local(name)) => format!("next_{name}"),
                Some(Op::Field(name)) => format!("next_{name}"),
                _ => format!("unnamed_next_{}", lines.len()),
            };
            let value = std::mem::replace(value, Expr::local(&name));
            lines.push(Statement::Let { name, kind: Type::Float, value });
        }
        changed.extend(place);
    }
    lines.extend(statements);
    lines
}
