//! A monitor, with the same parts as a [`flow_nostd::Machine`].

mod blame;
mod channel;
mod features;

use flow_nostd::Real;
use flow_nostd::formulas::machine::{SUSPICIOUS, rate, smooth, surprise};

use self::channel::Channel;
use self::features::{Features, Sources};
use super::alarm::{self, Row, Rules, STATE};
use crate::model::Model;
use crate::model::export::code::{Block, Expr, Field, Op, Program, Statement, Type};
use crate::monitor::parts::Tables;

/// Each channel's name, and the field that has its evidence.
const CHANNELS: [(&str, &str); 2] =
    [("levels", "levels_evidence"), ("changes", "changes_evidence")];

struct Writer<'a> {
    numbers: &'a Tables,
    features: Features<'a>,
    channels: Vec<(Channel<'a>, Sources)>,
    sensors: usize,
    threshold: Expr,
    /// The levels' usual log-density.
    usual: Expr,
    /// The rows in a window, if there are windows.
    window: Option<Expr>,
}

pub fn write(program: &mut Program, model: &Model, numbers: &Tables) {
    // No `..`: a new part of a monitor must not be left out in silence.
    let Tables { window, smooth: _, memory: _, inputs, columns, channels: tables } = numbers;
    let doc = "A smoothed log-density below this is an anomaly.";
    let threshold = program.constant("threshold", doc, model.parts().threshold.into());
    let doc = "The log-density of an ordinary row. The evidence of a fault is taken off it.";
    let usual = program.constant("usual", doc, tables[0].usual.into());
    let features = Features::write(program, numbers);
    let doc = "The rows in a window. Each of them has the verdict on the last full one.";
    let window =
        (*window > 1).then(|| program.constant("window", doc, usize::from(*window).into()));

    let (sensors, mut channels) = (columns.len() - usize::from(*inputs), Vec::new());
    for (own, (name, _)) in tables.iter().zip(CHANNELS) {
        let channel = Channel::write(program, name, own);
        let sources = features.write_sources(program, &channel);
        blame::write(program, &channel, &sources.columns, sensors);
        channels.push((channel, sources));
    }
    blame::write_culprit(program, sensors);
    let writer = Writer { numbers, features, channels, sensors, threshold, usual, window };
    writer.write_weigh(program);

    let ignored = (0..columns.len()).filter(|&column| columns[column][1] == 0.0).collect();
    let rules = Rules { memory: writer.memory(), ignored, has_windows: window.is_some() };
    alarm::write(program, model, rules, |block, row| writer.judge(block, row));
}

impl Writer<'_> {
    fn memory(&self) -> Vec<Field> {
        let mut fields = self.features.memory();
        let docs = ["The mean surprise of the latest rows.", ""];
        let evidence = CHANNELS.into_iter().zip(docs).take(self.channels.len());
        fields.extend(evidence.map(|((_, field), doc)| (field, Type::Float, doc)));
        fields.extend([
            ("has_score", Type::Bool, "Whether any features have been scored."),
            (
                "is_suspicious",
                Type::Bool,
                "Whether the evidence is high enough to look for a culprit.",
            ),
            ("blame", Type::Array(self.sensors), "How much of it each sensor has caused."),
        ]);
        fields
    }

    /// The greater of the channels' evidence.
    fn evidence(&self, state: Expr) -> Expr {
        let [levels, changes] = CHANNELS.map(|(_, field)| state.field(field));
        if self.channels.len() > 1 { changes.max(levels) } else { levels }
    }

    fn write_weigh(&self, program: &mut Program) {
        let doc = "Scores the latest features, and adds them to the evidence and the blame.";
        program.function(("weigh", doc), &[("state", STATE)], Type::Nothing, |block, arguments| {
            let (state, rate) = (arguments[0], rate(self.numbers.smooth));
            let (values, mut scored) = (self.features.values(block, state), Vec::new());
            for (index, (channel, sources)) in self.channels.iter().enumerate() {
                block.comment(&format!("The {}.", channel.name));
                let features = match index {
                    0 => self.features.levels(block, values, sources),
                    _ => self.features.changes(block, state, values, sources),
                };
                let (fit, own) = (channel.score(block, features), channel.numbers);
                let surprise = surprise(fit.field("log_prob"), own.usual.into(), own.weight.into());
                let surprise = block.define(&channel.own("surprise"), Type::Float, surprise);
                let evidence = state.field(CHANNELS[index].1);
                block.set(evidence, smooth(evidence, surprise, rate.into()));
                scored.push((channel, features, fit.field("regime"), surprise));
            }
            block.set(state.field("has_score"), true);

            block.comment("Blame is only worked out as the evidence nears what makes an anomaly.");
            let margin = block.define("margin", Type::Float, self.usual - self.threshold);
            let is_suspicious = state.field("is_suspicious");
            let kept = is_suspicious.select((1.0 - rate).into(), 0.0.into());
            let kept = block.define("kept", Type::Float, kept);
            block.set(
                is_suspicious,
                (margin * SUSPICIOUS.into()).min(margin).below(self.evidence(state)),
            );
            block.when(is_suspicious, |block| {
                block.each("i", self.sensors, |block, i| {
                    block.set(state.field("blame").at(i), state.field("blame").at(i) * kept);
                });
                for (channel, features, regime, surprise) in scored {
                    let call = Expr::call(
                        &channel.own("blame"),
                        &[state, features, regime, surprise - margin],
                    );
                    block.when(margin.below(surprise), |block| block.push(Statement::Do(call)));
                }
            });
        });
    }

    /// The end of `update`.
    fn judge(&self, block: &mut Block, row: Row) {
        let (state, nobody) = (row.state, Expr::new(Op::NoIndex, &[]));
        self.features.check_inputs(block, row);
        let frozen =
            block.define("frozen", Type::Index, Expr::call("follow", &[state, row.readings]));
        let is_frozen = frozen.below(row.columns);
        let weigh = Statement::Do(Expr::call("weigh", &[state]));
        let mut row = row;
        if let Some(window) = self.window {
            let filled = state.field("filled");
            block.set(filled, filled + 1.into());
            let is_full = block.define("is_full", Type::Bool, filled.equals(window));
            block.when(is_full, |block| {
                block.set(filled, 0);
                block.push(weigh);
            });
            row.counts = Some(is_full);
            block.when(!state.field("has_score"), |block| {
                let no_score = Expr::new(Op::NoFloat, &[]);
                row.conclude(block, no_score, is_frozen, is_frozen.select(frozen, nobody));
            });
        } else {
            block.push(weigh);
        }
        let log_prob = block.define("log_prob", Type::Float, self.usual - self.evidence(state));
        block.when(is_frozen, |block| row.conclude(block, log_prob, true.into(), frozen));
        block.when(log_prob.below(self.threshold), |block| {
            row.conclude(block, log_prob, true.into(), Expr::call("culprit", &[state]));
        });
        row.conclude(block, log_prob, false.into(), nobody);
    }
}
