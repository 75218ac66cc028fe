//! The columns of a table of scores.

use flow_nostd::Verdict;

use crate::model::Model;

/// A column of what `score` gives for each row.
#[derive(Clone, Copy, Debug)]
pub struct Field(&'static str, fn(&[f64], &Verdict) -> Value);

/// What a [`Field`] holds in one row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// A reading as it was read, or NaN.
    Reading(f64),
    /// A log-density, or NaN if there is none.
    Nats(f32),
    /// Yes or no.
    Flag(bool),
    /// The index in [the model's row](Model::row) of the column to blame, if there is one.
    Sensor(Option<usize>),
}

impl Field {
    const X: Self = Self("x", |row, _| Value::Reading(row[0]));
    const Y: Self = Self("y", |row, _| Value::Reading(row[1]));
    const LOG_PROB: Self = Self("log_prob", |_, verdict| nats(verdict.log_prob));
    const ANOMALY: Self = Self("anomaly", |_, verdict| Value::Flag(verdict.anomaly));
    const ALARM: Self = Self("alarm", |_, verdict| Value::Flag(verdict.alarm));
    const THRESHOLD: Self = Self("threshold", |_, verdict| nats(verdict.threshold));
    const SENSOR: Self = Self("sensor", |_, verdict| Value::Sensor(verdict.sensor));

    /// Its name in a header.
    pub fn name(&self) -> &'static str {
        self.0
    }

    /// Its value for a row that [`Monitor::score`](crate::Monitor::score) hands over.
    pub fn value(&self, row: &[f64], verdict: &Verdict) -> Value {
        self.1(row, verdict)
    }
}

fn nats(value: Option<f32>) -> Value {
    Value::Nats(value.unwrap_or(f32::NAN))
}

impl Model {
    /// The columns of this model's scores, and names for the `kept` ones that follow them.
    pub fn score_fields(&self, kept: &[String]) -> (Vec<Field>, Vec<String>) {
        let fields = if self.monitor().is_some() {
            vec![Field::LOG_PROB, Field::ANOMALY, Field::ALARM, Field::SENSOR]
        } else {
            let mut fields = vec![Field::X, Field::Y, Field::LOG_PROB, Field::ANOMALY];
            fields.extend((self.persistence() > 1).then_some(Field::ALARM));
            fields.extend((!self.inputs().is_empty()).then_some(Field::THRESHOLD));
            fields
        };
        let apart = |name: &String| {
            let is_taken = fields.iter().any(|field| field.0 == name.to_lowercase());
            if is_taken { format!("kept_{name}") } else { name.clone() }
        };
        let kept = kept.iter().map(apart).collect();
        (fields, kept)
    }
}
