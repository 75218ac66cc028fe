//! A monitor's section of the model file, as typed values. `docs/format.md` describes it.

use flow_nostd::file::{Contents, tag};
use flow_nostd::formulas::machine::{Channel, Number, regime_length};
use flow_nostd::{LoadError, Machine, Policy};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::description::{MonitorColumn, MonitorDescription, Role};
use super::rivals::Rivals;
use crate::model::parts::joined;
use crate::options::Input;

/// All that a file holds of a monitor, but for its threshold and the notes that any model has.
#[derive(Clone, Debug)]
pub(crate) struct MonitorParts {
    pub tables: Tables,
    pub description: MonitorDescription,
    pub rivals: Option<Rivals>,
    /// What the description says of the inputs.
    pub inputs: Vec<Input>,
}

/// What a chip reads.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Tables {
    pub window: u16,
    pub smooth: u16,
    /// The rows over which the mean is taken that a change is measured from.
    pub memory: u16,
    pub inputs: u8,
    /// Each one's centre, scale, floor and patience.
    pub columns: Vec<[f32; 4]>,
    /// The levels, and the changes if they are watched.
    pub channels: Vec<ChannelTables>,
}

/// The owner of what a [`Channel`] borrows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ChannelTables {
    pub usual: f32,
    pub weight: f32,
    pub given: u16,
    pub sources: Vec<u8>,
    pub regimes: Vec<Number>,
    pub owners: Vec<u8>,
    pub depth: u8,
    pub pairs: Vec<Number>,
}

impl ChannelTables {
    /// A channel that lists these slots, and scores nothing.
    pub fn listing(sources: &[u8]) -> Self {
        let regimes = vec![Number::default(); regime_length(sources.len())];
        Self { sources: sources.to_vec(), regimes, ..Self::default() }
    }

    pub fn view(&self) -> Channel<'_> {
        let Self { usual, weight, given, ref sources, ref regimes, ref owners, depth, ref pairs } =
            *self;
        let (given, depth) = (given.into(), depth.into());
        Channel { usual, weight, given, sources, regimes, owners, depth, pairs }
    }

    pub fn regime_count(&self) -> usize {
        self.regimes.len() / regime_length(self.sources.len())
    }
}

impl MonitorParts {
    pub fn new(tables: Tables, description: MonitorDescription, rivals: Option<Rivals>) -> Self {
        let input = |MonitorColumn { name, centre, spread, .. }: &MonitorColumn| Input {
            name: name.clone(),
            range: [centre - spread, centre + spread],
        };
        let inputs = description.columns.iter().filter(|column| column.role == Role::Input);
        Self { tables, inputs: inputs.map(input).collect(), description, rivals }
    }

    /// The monitor in a file, if there is one.
    pub fn decode(contents: &Contents) -> Result<Option<Self>, LoadError> {
        let Some(section) = contents.section(tag::MONITOR) else { return Ok(None) };
        // The chip's loader has the better word for whatever is wrong.
        let machine = Machine::from_section(section, 0.0, Policy::new(1))?;
        let tables: Tables = postcard::from_bytes(section).map_err(|_| LoadError::Damaged)?;
        let description = note(contents, tag::DESCRIPTION)
            .filter(|own: &MonitorDescription| {
                (own.row().len(), own.inputs()) == (machine.width(), tables.inputs.into())
            })
            .ok_or(LoadError::Damaged)?;
        let width = machine.channels()[0].sources.len();
        let rivals = note(contents, tag::RIVALS).filter(|rivals: &Rivals| rivals.suit(width));
        Ok(Some(Self::new(tables, description, rivals)))
    }

    /// Its sections, of which one that has nothing to say is empty.
    pub fn sections(&self) -> [(u8, Vec<u8>); 4] {
        [
            (tag::MONITOR, joined([&self.tables])),
            (tag::INPUT_NAMES, joined([self.description.row()])),
            (tag::DESCRIPTION, joined([&self.description])),
            (tag::RIVALS, joined(&self.rivals)),
        ]
    }
}

fn note<T: DeserializeOwned>(contents: &Contents, tag: u8) -> Option<T> {
    postcard::from_bytes(contents.section(tag)?).ok()
}
