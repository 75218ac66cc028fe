//! Running a monitor over many rows. The chip's own code takes in each row and gives each verdict;
//! only the scoring in between is done on lanes.

use flow_nostd::formulas::machine::{Intake, Room, Scored, rate};
use flow_nostd::{Machine, MachineState, Verdict};

use super::parts::MonitorParts;
use super::rivals::Rivals;
use super::table::Table;
use crate::model::Model;

/// The features of so many rows stay in the cache.
const BATCH: usize = 256;

/// A verdict, with what else `evaluate` needs to know of its row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Judgement {
    /// What the monitor says.
    pub verdict: Verdict,
    /// Whether it is an anomaly to limits on each feature, and to a single Gaussian.
    pub rivals: [bool; 2],
    /// Whether it counts towards an alarm. A row within a window does not.
    pub is_new: bool,
}

/// What a monitor remembers of the rows of one log. The default is quiet, and suits any model.
#[derive(Clone, Debug, Default)]
pub(crate) struct Watcher {
    state: MachineState,
    room: Vec<f32>,
    rival_evidence: [f32; 2],
}

impl Watcher {
    /// The verdict after each of the next rows, which lie end to end. There are none unless
    /// `model` is a monitor.
    pub fn judge(&mut self, model: &Model, rows: &[f32]) -> Vec<Verdict> {
        self.run(model, rows, None, |judgement| judgement.verdict)
    }

    /// The same, with the rivals' anomalies. They have none if the model's file does not hold them.
    pub fn judge_with_rivals(&mut self, model: &Model, rows: &[f32]) -> Vec<Judgement> {
        let rivals = model.parts().monitor.as_ref().and_then(|parts| parts.rivals.as_ref());
        self.run(model, rows, rivals, |judgement| judgement)
    }

    fn run<T>(
        &mut self,
        model: &Model,
        rows: &[f32],
        rivals: Option<&Rivals>,
        keep: impl Fn(Judgement) -> T,
    ) -> Vec<T> {
        let (Some(MonitorParts { tables, .. }), Ok(machine)) =
            (&model.parts().monitor, Machine::from_bytes(model.bytes()))
        else {
            return Vec::new();
        };
        let (Self { state, room, rival_evidence }, width) = (self, machine.width());
        room.resize(width * Machine::ROOM, 0.0);
        let Room { tracks, sums, .. } = machine.divide(room).expect("the room is ROOM wide");
        let (mut batch, rate) = (Batch::new(&machine), rate(tables.smooth));
        let mut kept = Vec::with_capacity(rows.len() / width);
        for rows in rows.chunks(BATCH * width) {
            batch.fill(&machine, rows, |row, features| machine.take(state, tracks, row, features));
            let mut scores = batch.scores(&machine).into_iter();
            let rival_scores = rivals.map(|rivals| rivals.scores(&batch.tables[0]));
            let mut rival_scores = rival_scores.into_iter().flatten();

            for (intake, features) in batch.rows() {
                if let Intake::Taken { has_features: true, .. } = intake {
                    let scores = scores.next().unwrap_or([Scored::NONE; 2]);
                    machine.weigh(state, tracks, features, scores, sums);
                    if let Some((rivals, scores)) = rivals.zip(rival_scores.next()) {
                        rivals.weigh(rival_evidence, scores, rate);
                    }
                }
                let anomalies = |rivals: &Rivals| match intake {
                    Intake::Refused { .. } => [true; 2],
                    Intake::Taken { .. } => rivals.anomalies(*rival_evidence),
                };
                kept.push(keep(Judgement {
                    verdict: machine.verdict(state, tracks, intake),
                    rivals: rivals.map_or([false; 2], anomalies),
                    is_new: intake.counts(),
                }));
            }
        }
        kept
    }
}

/// Rows that have been taken in, and wait to be scored.
struct Batch {
    intakes: Vec<Intake>,
    /// Room for the features of each row, and how many there are.
    features: Vec<f32>,
    length: usize,
    /// For each channel, the features of those rows that have any.
    tables: Vec<Table>,
}

impl Batch {
    fn new(machine: &Machine) -> Self {
        let widths = machine.channels().iter().map(|channel| channel.sources.len());
        let tables: Vec<Table> = widths.filter(|&width| width > 0).map(Table::new).collect();
        let length = tables.iter().map(Table::width).sum();
        Self { intakes: Vec::new(), features: vec![0.0; BATCH * length], length, tables }
    }

    fn fill(
        &mut self,
        machine: &Machine,
        rows: &[f32],
        mut take: impl FnMut(&[f32], &mut [f32]) -> Intake,
    ) {
        self.intakes.clear();
        self.tables.iter_mut().for_each(Table::clear);
        let rooms = self.features.chunks_exact_mut(self.length);
        for (row, features) in rows.chunks(machine.width()).zip(rooms) {
            let intake = take(row, features);
            if let Intake::Taken { has_features: true, .. } = intake {
                for (table, own) in self.tables.iter_mut().zip(machine.split(features)) {
                    table.push(own.iter().copied());
                }
            }
            self.intakes.push(intake);
        }
    }

    /// What each channel makes of each row that has features.
    fn scores(&self, machine: &Machine) -> Vec<[Scored<f32>; 2]> {
        let mut scores = vec![[Scored::NONE; 2]; self.tables[0].len()];
        for (k, (table, channel)) in self.tables.iter().zip(machine.channels()).enumerate() {
            let Scored { log_prob, regime } = table.scores(channel, None);
            for (row, own) in scores.iter_mut().enumerate() {
                own[k] = Scored { log_prob: log_prob.get(row), regime: regime.get(row) };
            }
        }
        scores
    }

    fn rows(&self) -> impl Iterator<Item = (Intake, &[f32])> {
        self.intakes.iter().copied().zip(self.features.chunks_exact(self.length))
    }
}
