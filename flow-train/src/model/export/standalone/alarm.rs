//! The rules of [`flow_nostd::Policy`]: error codes, persistence, and the verdict.
//!
//! They have counters and no arithmetic, so there is nothing to trace. Tests hold them to the library's.

use super::steps::array;
use crate::model::Model;
use crate::model::export::code::{Block, Expr, Field, Op, Program, Record, Type};

pub const STATE: Type = Type::Record("state");
const VERDICT: Type = Type::Record("verdict");

/// What a monitor adds to the rules of a flow.
#[derive(Default)]
pub struct Rules {
    /// More fields for the state.
    pub memory: Vec<Field>,
    /// The columns that may hold anything.
    pub ignored: Vec<usize>,
    /// Whether only the last row of a window counts towards the alarm.
    pub has_windows: bool,
}

/// What the body of `update` works with.
#[derive(Clone, Copy)]
pub struct Row {
    pub state: Expr,
    pub readings: Expr,
    /// How many readings there are.
    pub columns: Expr,
    /// With windows, whether the row counts towards the alarm.
    pub counts: Option<Expr>,
}

/// Adds `update`. A row with a missing value ends before `judge`, which must end in a verdict.
pub fn write(
    program: &mut Program,
    model: &Model,
    Rules { memory, ignored, has_windows }: Rules,
    judge: impl FnOnce(&mut Block, Row),
) {
    let width = program.columns.len();
    let columns = program.constant("columns", "The values in a row of readings.", width.into());
    write_records(program, memory);
    write_is_missing(program, &model.missing_values(), &ignored);
    write_conclude(program, model.persistence(), has_windows);

    let doc = "The verdict on the next row of readings.";
    let parameters = [("state", STATE), ("readings", Type::Floats(width))];
    let update = program.function(("update", doc), &parameters, VERDICT, |block, arguments| {
        let ([state, readings], counts) = (array(arguments), has_windows.then(|| true.into()));
        let row = Row { state, readings, columns, counts };
        block.each("i", columns, |block, i| {
            let is_missing = Expr::call("is_missing", &[i, row.reading(i)]);
            block.when(is_missing, |block| row.refuse(block, i));
        });
        judge(block, row);
    });
    update.is_public = true;
}

impl Row {
    pub fn reading(self, column: impl Into<Expr>) -> Expr {
        self.readings.at(column).single()
    }

    /// Ends `update` with an anomaly that has no score.
    pub fn refuse(self, block: &mut Block, sensor: impl Into<Expr>) {
        self.conclude(block, Expr::new(Op::NoFloat, &[]), true.into(), sensor.into());
    }

    pub fn conclude(self, block: &mut Block, log_prob: Expr, anomaly: Expr, sensor: Expr) {
        let mut arguments = vec![self.state, log_prob, anomaly, sensor];
        arguments.extend(self.counts);
        block.answer(Expr::call("conclude", &arguments));
    }
}

fn write_records(program: &mut Program, mut memory: Vec<Field>) {
    memory.push(("streak", Type::Count, "The anomalies in succession, up to the persistence."));
    let doc = "What the alarm remembers from one row to the next. All zeros are a quiet state.";
    program.record(Record { name: "state", doc, is_public: true, fields: memory });

    let fields = vec![
        ("log_prob", Type::FloatOrNone, "The log-density of the readings."),
        ("anomaly", Type::Bool, "Whether they are unusual, missing or out of range."),
        ("alarm", Type::Bool, "Whether enough anomalies have come in succession."),
        ("sensor", Type::IndexOrNone, "The column to blame for an anomaly."),
    ];
    let doc = "What the model makes of a row.";
    program.record(Record { name: "verdict", doc, is_public: true, fields });
}

fn write_is_missing(program: &mut Program, codes: &[Vec<f64>], ignored: &[usize]) {
    let doc = "Whether a value is NaN, infinite, or one of its column's error codes.";
    let parameters = [("column", Type::Index), ("value", Type::Float)];
    program.function(("is_missing", doc), &parameters, Type::Bool, |block, arguments| {
        let (column, value) = (arguments[0], arguments[1]);
        for &index in ignored {
            block.when(column.equals(index), |block| block.answer(false));
        }
        for (index, codes) in codes.iter().enumerate() {
            let matches = codes.iter().map(|&code| value.equals(Expr::from(code as f32).single()));
            if let Some(is_code) = matches.reduce(Expr::or) {
                block.when(column.equals(index).and(is_code), |block| block.answer(true));
            }
        }
        block.answer(!Expr::call("is_finite", &[value]));
    });
}

fn write_conclude(program: &mut Program, persistence: u16, has_windows: bool) {
    let doc = "The successive anomalies that make an alarm.";
    let persistence = program.constant("persistence", doc, usize::from(persistence.max(1)).into());
    let mut parameters = vec![
        ("state", STATE),
        ("log_prob", Type::FloatOrNone),
        ("anomaly", Type::Bool),
        ("sensor", Type::IndexOrNone),
    ];
    parameters.extend(has_windows.then_some(("counts", Type::Bool)));
    let doc = "Counts a row towards the alarm, and gives its verdict.";
    program.function(("conclude", doc), &parameters, VERDICT, |block, arguments| {
        let [state, log_prob, anomaly, sensor] = array(arguments);
        let streak = state.field("streak");
        let has_room = streak.below(persistence);
        let grows = arguments.get(4).map_or(has_room, |counts| counts.and(has_room));
        block.either(
            !anomaly,
            |block| block.set(streak, 0),
            |block| block.when(grows, |block| block.set(streak, streak + 1.into())),
        );
        let alarm = persistence.at_most(streak);
        let fields =
            [("log_prob", log_prob), ("anomaly", anomaly), ("alarm", alarm), ("sensor", sensor)];
        block.answer_record(VERDICT, &fields);
    });
}
