//! From raw readings to the features that are scored: levels, vibrations and changes.

use flow_nostd::Real;
use flow_nostd::formulas::machine::{accumulate, rate, smooth, standardise, summarise};

use super::channel::Channel;
use crate::model::export::code::{Block, Cells, Expr, Field, Program, Statement, Table, Type};
use crate::model::export::standalone::alarm::{Row, STATE};
use crate::model::export::standalone::steps;
use crate::monitor::parts::Tables;

pub struct Features<'a> {
    numbers: &'a Tables,
    scales: Table,
}

/// Where each of a channel's features comes from.
pub struct Sources {
    /// Its index among a row's values. With windows, each column has a level and then a vibration.
    slots: Table,
    pub columns: Table,
}

impl<'a> Features<'a> {
    /// Adds the columns' table, and `follow`.
    pub fn write(program: &mut Program, numbers: &'a Tables) -> Self {
        let doc = "For each column: its standard units, what is added to a window's variance, and \
                   the repeats that make a frozen sensor. A scale or a patience of 0 stands for none.";
        let names = ["centre", "scale", "least_variance", "patience"];
        let scales =
            program.table("scales", doc, Cells::rows(names, numbers.columns.iter().copied()));
        let features = Self { numbers, scales };
        features.write_follow(program);
        features
    }

    pub fn has_windows(&self) -> bool {
        self.numbers.window > 1
    }

    /// What the state keeps for them.
    pub fn memory(&self) -> Vec<Field> {
        let each = Type::Array(self.scales.len());
        let mut fields = vec![
            ("last", each, "Each column's last reading, and how many times it has come again."),
            ("repeats", each, ""),
        ];
        if self.has_windows() {
            fields.extend([
                (
                    "first",
                    each,
                    "The window's first value, and the sums of the others' distances from it.",
                ),
                ("sums", each, ""),
                ("squares", each, ""),
                ("filled", Type::Count, "The rows in the window so far."),
            ]);
        }
        if let Some(changes) = self.numbers.channels.get(1) {
            let doc = "The recent mean of each feature whose changes are watched.";
            fields.push(("recent", Type::Array(changes.sources.len()), doc));
        }
        fields
    }

    pub fn write_sources(&self, program: &mut Program, channel: &Channel) -> Sources {
        let slots = &channel.numbers.sources;
        let columns = Cells::Indices(slots.iter().map(|slot| slot / 2).collect());
        let columns =
            program.table(&channel.own("columns"), "The column of each feature.", columns);
        if !self.has_windows() {
            return Sources { slots: columns.clone(), columns };
        }
        let doc = "Twice that, plus one if the feature is a vibration.";
        Sources {
            slots: program.table(&channel.own("slots"), doc, Cells::Indices(slots.clone())),
            columns,
        }
    }

    /// Ends `update` if an input is outside its range.
    pub fn check_inputs(&self, block: &mut Block, row: Row) {
        let first = self.scales.len() - usize::from(self.numbers.inputs);
        for (column, &[centre, scale, ..]) in self.numbers.columns.iter().enumerate().skip(first) {
            if scale != 0.0 {
                let value = standardise(row.reading(column), centre.into(), scale.into()).single();
                block.when(Expr::from(1.0).below(value.abs()), |block| row.refuse(block, column));
            }
        }
    }

    /// Defines the values of the last row, or of the window that has just ended.
    pub fn values(&self, block: &mut Block, state: Expr) -> Expr {
        let (width, per_column) = (self.scales.len(), 1 + usize::from(self.has_windows()));
        let values = block.declare("values", Type::Array(per_column * width));
        block.each("i", width, |block, i| {
            let [centre, scale, floor] = steps::array(&block.row(&self.scales, i));
            let kept = |name| state.field(name).at(i);
            if !self.has_windows() {
                return block.set(values.at(i), standardise(kept("last"), centre, scale));
            }
            let (share, slot) = (1.0 / f32::from(self.numbers.window), Expr::from(2) * i);
            block.trace(&["mean"], || {
                let [level, vibration] =
                    summarise(kept("first"), ["sums", "squares"].map(kept), share.into(), floor);
                vec![
                    Statement::Assign(values.at(slot), level),
                    Statement::Assign(values.at(slot + 1.into()), vibration),
                ]
            });
        });
        values
    }

    pub fn levels(&self, block: &mut Block, values: Expr, sources: &Sources) -> Expr {
        let levels = block.declare("levels", Type::Array(sources.slots.len()));
        block.each("i", sources.slots.len(), |block, i| {
            block.set(levels.at(i), values.at(sources.slots.entry(i)))
        });
        levels
    }

    pub fn changes(&self, block: &mut Block, state: Expr, values: Expr, sources: &Sources) -> Expr {
        let changes = block.declare("changes", Type::Array(sources.slots.len()));
        block.each("i", sources.slots.len(), |block, i| {
            let value = block.define("value", Type::Float, values.at(sources.slots.entry(i)));
            let kept = state.field("recent").at(i);
            let recent =
                block.define("recent", Type::Float, state.field("has_score").select(kept, value));
            block.set(changes.at(i), value - recent);
            block.set(kept, smooth(recent, value, rate(self.numbers.memory).into()));
        });
        changes
    }

    fn write_follow(&self, program: &mut Program) {
        let width = self.scales.len();
        let doc = "Takes in a row. Returns the first column that is frozen, or else the number of columns.";
        let parameters = [("state", STATE), ("readings", Type::Floats(width))];
        program.function(("follow", doc), &parameters, Type::Index, |block, arguments| {
            let [state, readings] = steps::array(arguments);
            let frozen = block.define("frozen", Type::Index, width);
            block.each("i", width, |block, i| {
                let [centre, scale, _, patience] = steps::array(&block.row(&self.scales, i));
                let reading = block.define("reading", Type::Float, readings.at(i).single());
                let [last, repeats] = ["last", "repeats"].map(|name| state.field(name).at(i));
                block.set(repeats, reading.equals(last).select(repeats + 1.0.into(), 0.0.into()));
                block.set(last, reading);
                let is_frozen = Expr::from(0.0).below(patience).and(patience.at_most(repeats));
                block.when(is_frozen.and(i.below(frozen)), |block| block.set(frozen, i));
                if self.has_windows() {
                    let value =
                        block.define("value", Type::Float, standardise(reading, centre, scale));
                    add_to_window(block, state, i, value);
                }
            });
            block.answer(frozen);
        });
    }
}

fn add_to_window(block: &mut Block, state: Expr, column: Expr, value: Expr) {
    let [first, sum, squares] =
        ["first", "sums", "squares"].map(|name| state.field(name).at(column));
    let start = |block: &mut Block| {
        block.set(first, value);
        block.set(sum, 0.0);
        block.set(squares, 0.0);
    };
    block.either(state.field("filled").equals(0), start, |block| {
        block.trace(&["distance"], || {
            let [next_sum, next_squares] = accumulate(value, first, [sum, squares]);
            vec![Statement::Assign(sum, next_sum), Statement::Assign(squares, next_squares)]
        });
    });
}
