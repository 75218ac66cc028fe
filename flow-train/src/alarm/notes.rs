//! What a model remembers of its log, in sections that its density does not need.

use flow_nostd::LoadError;
use flow_nostd::file::tag;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::model::Model;
use crate::source::table::Positions;

impl Model {
    /// This model, with an alarm that takes so many successive anomalies, and at least one.
    pub fn with_persistence(&self, anomalies: u16) -> Result<Self, LoadError> {
        self.with_note(tag::PERSISTENCE, (anomalies > 1).then_some(&anomalies))
    }

    /// This model, remembering where its columns stood.
    pub fn with_positions(&self, positions: &Positions) -> Result<Self, LoadError> {
        self.with_note(tag::POSITIONS, Some(positions))
    }

    /// The values that mean "no reading": those of x, of y, and of each input. It is empty if no
    /// column has any.
    pub fn missing_values(&self) -> Vec<Vec<f64>> {
        self.note(tag::MISSING).unwrap_or_default()
    }

    pub(crate) fn with_note<T: Serialize>(
        &self,
        tag: u8,
        note: Option<&T>,
    ) -> Result<Self, LoadError> {
        let mut sections = self.sections.clone();
        match note.map(postcard::to_allocvec) {
            Some(bytes) => sections.insert(tag, bytes.map_err(|_| LoadError::Damaged)?),
            None => sections.remove(&tag),
        };
        Self::assemble(&self.header(), self.layers(), &sections)
    }

    /// A reader may skip these sections, so one that makes no sense counts as absent.
    pub(crate) fn note<T: DeserializeOwned>(&self, tag: u8) -> Option<T> {
        postcard::from_bytes(self.sections.get(&tag)?).ok()
    }
}
