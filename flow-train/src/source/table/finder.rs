//! Finds a selection among the columns of a table.

use super::column::Column;
use super::error::TableError;
use super::names::likeness;
use super::selection::{Columns, NoReading, Positions, Selection};
use crate::model::draft::PLAIN_NAMES;
use crate::source::formula::Condition;

/// The most columns that a message lists.
const MOST_LISTED: usize = 100;

/// A selection, found among the columns of a table.
pub(super) struct Found {
    /// The readings, the inputs and the others, each with its name.
    pub numbers: Vec<(Column, String)>,
    pub readings: usize,
    pub label: Option<(Column, String)>,
    pub texts: Vec<usize>,
    pub positions: Positions,
    pub left_out: Vec<(String, NoReading)>,
}

impl Found {
    pub fn names(&self, numbers: std::ops::Range<usize>) -> Vec<String> {
        self.numbers[numbers].iter().map(|(_, name)| name.clone()).collect()
    }
}

/// Finds columns, and gives their places among all.
pub(super) struct Finder<'a>(pub &'a [Column]);

impl Finder<'_> {
    pub fn find(&self, selection: &Selection) -> Result<Found, TableError> {
        let input = |(k, name): (usize, &String)| {
            let k = k + selection.columns.names().len();
            match self.remembered(selection, k, name) {
                Some(place) if !matches!(self.named(name), Ok(Some(_))) => Ok(place),
                _ => self.chosen(name),
            }
        };
        let inputs: Vec<usize> =
            selection.inputs.iter().enumerate().map(input).collect::<Result<_, _>>()?;
        let label = match selection.label.as_ref().map(|name| self.chosen(name)) {
            Some(Err(TableError::NoSuchColumn { .. })) => None,
            label => label.transpose()?,
        };
        let taken: Vec<usize> = inputs.iter().copied().chain(label).collect();
        let readings = match &selection.columns {
            Columns::Readings => self.only_readings(2, &taken)?,
            Columns::Every => self.readings(1, &taken)?,
            Columns::Preferring(_) => self.preferred(selection, &taken)?,
            columns => self.all_chosen(columns.names())?,
        };
        let distinct = [&readings[..], &taken].concat();
        if readings.is_empty() {
            return Err(TableError::EmptyName);
        } else if (1..distinct.len()).any(|k| distinct[..k].contains(&distinct[k])) {
            return Err(TableError::SameColumn);
        }

        let places = [&readings[..], &inputs].concat();
        let is_pair = readings.len() == 2;
        let name = |place: usize| match readings.iter().position(|&reading| reading == place) {
            Some(k) if is_pair && self.is_nameless(place) => PLAIN_NAMES[k].into(),
            _ => self.name(place),
        };
        // A pair answers to x and y, and a model's columns to its names for them.
        let alias = |wanted: &String| {
            let is_model = matches!(selection.columns, Columns::Preferring(_));
            let plain = PLAIN_NAMES.iter().position(|plain| is_pair && plain == wanted);
            let own = selection.wanted().iter().position(|name| is_model && name == wanted);
            places.get(plain.or(own)?).copied()
        };
        let other =
            |wanted: &String| self.chosen(wanted).or_else(|error| alias(wanted).ok_or(error));
        let field = |wanted| Ok(self.0[other(wanted)?].field);
        let column = |&place: &usize| (self.0[place].clone(), name(place));
        let mut numbers: Vec<_> = places.iter().map(column).collect();
        for wanted in &selection.others {
            numbers.push(match other(wanted) {
                Err(_) if Condition::constant(wanted).is_some() => {
                    (Column::new(usize::MAX, None, [].into_iter()), wanted.clone())
                }
                place => column(&place?),
            });
        }
        let left_out = (0..self.0.len())
            .filter(|place| selection.columns.names().is_empty() && !distinct.contains(place))
            .filter_map(|place| Some((self.name(place), self.0[place].no_reading()?)));
        Ok(Found {
            numbers,
            readings: readings.len(),
            label: label.as_ref().map(column),
            texts: selection.texts.iter().map(field).collect::<Result<_, TableError>>()?,
            left_out: left_out.collect(),
            positions: Positions { places, outline: self.outline() },
        })
    }

    fn is_nameless(&self, place: usize) -> bool {
        self.0[place].name.as_ref().is_none_or(String::is_empty)
    }

    fn name(&self, place: usize) -> String {
        let own = self.0[place].name.clone().filter(|name| !name.is_empty());
        own.unwrap_or_else(|| format!("column{}", place + 1))
    }

    fn outline(&self) -> [usize; 2] {
        let last = self.0.iter().rposition(Column::is_numeric).map_or(0, |last| last + 1);
        [self.0.iter().filter(|column| column.is_numeric()).count(), last]
    }

    /// The column whose name is most like `wanted`. T and t may both be there.
    pub fn named(&self, wanted: &str) -> Result<Option<usize>, TableError> {
        let alike = |place| Some((likeness(&self.name(place), wanted.trim())?, place));
        let found: Vec<_> = (0..self.0.len()).filter_map(alike).collect();
        let Some(&(best, place)) = found.iter().max() else { return Ok(None) };
        if found.iter().any(|&other| other.0 == best && other.1 != place) {
            return Err(TableError::DuplicateName(wanted.into()));
        }
        Ok(Some(place))
    }

    fn at(&self, position: &str) -> Option<usize> {
        position.parse::<usize>().ok()?.checked_sub(1).filter(|&place| place < self.0.len())
    }

    fn chosen(&self, wanted: &str) -> Result<usize, TableError> {
        self.named(wanted)?.or(self.at(wanted)).ok_or_else(|| self.lacks(wanted))
    }

    /// Numbers are positions, unless all of them are names.
    fn all_chosen(&self, wanted: &[String]) -> Result<Vec<usize>, TableError> {
        let are_names = wanted.iter().all(|name| matches!(self.named(name), Ok(Some(_))));
        match wanted.iter().map(|position| self.at(position)).collect() {
            Some(places) if !are_names => Ok(places),
            _ => wanted.iter().map(|name| self.chosen(name)).collect(),
        }
    }

    /// The name of the column at this position, if it has one to itself. Anything else stays.
    pub fn by_name(&self, wanted: &str) -> String {
        let is_own = |&place: &usize| {
            !self.is_nameless(place) && self.named(&self.name(place)).ok() == Some(Some(place))
        };
        let place = self.at(wanted).filter(|_| matches!(self.named(wanted), Ok(None)));
        place.filter(is_own).map_or_else(|| wanted.into(), |place| self.name(place))
    }

    /// Where the `k`th of a model's columns stood, if this table is like that one.
    fn remembered(&self, selection: &Selection, k: usize, name: &str) -> Option<usize> {
        let known = selection.positions.as_ref().filter(|known| known.outline == self.outline())?;
        let place = known.places.get(k).copied().filter(|&place| place < self.0.len())?;
        (self.is_nameless(place) || self.name(place) == name || is_made_up(name)).then_some(place)
    }

    fn preferred(&self, selection: &Selection, taken: &[usize]) -> Result<Vec<usize>, TableError> {
        let names = selection.columns.names();
        let plain = PLAIN_NAMES.map(|name| self.named(name).ok().flatten());
        // What `sample` and `score` write has x and y first, whatever the model calls them.
        if names.len() == 2 && plain == [Some(0), Some(1)] && self.named("log_prob")? == Some(2) {
            return Ok(vec![0, 1]);
        }
        let (mut named, mut known) = (Vec::new(), Vec::new());
        for (k, name) in names.iter().enumerate() {
            let remembered = self.remembered(selection, k, name);
            let place = match self.named(name) {
                // Of columns that share a name, the position tells which is meant.
                Err(error) => Some(remembered.ok_or(error)?),
                Ok(place) => place.filter(|&place| !self.is_nameless(place)),
            };
            named.push(place);
            known.push(place.or(remembered));
        }
        if let Some(places) = known.into_iter().collect() {
            return Ok(places);
        }
        let readings = self.only_readings(names.len(), taken);
        if let ([Some(x), Some(y)], Ok(readings)) = (plain, &readings)
            && *readings == [x.min(y), x.max(y)]
        {
            return Ok(vec![x, y]);
        }
        let has_names = (0..self.0.len()).any(|place| !self.is_nameless(place));
        let lacking = names.iter().zip(&named).find(|(_, place)| place.is_none());
        if let Some((name, _)) =
            lacking.filter(|_| has_names && !names.iter().all(|n| is_made_up(n)))
        {
            return Err(self.lacks(name));
        }
        // The readings that no name has claimed fill the gaps, in their order.
        let mut rest = readings?.into_iter().filter(|&place| !named.contains(&Some(place)));
        Ok(named.iter().filter_map(|place| place.or_else(|| rest.next())).collect())
    }

    /// The columns that hold readings. What only looks like an index counts, if fewer than `least`
    /// would be left without it.
    fn readings(&self, least: usize, taken: &[usize]) -> Result<Vec<usize>, TableError> {
        let columns = self.0;
        let is_free = |k: &usize| !taken.contains(k) && !columns[*k].is_named_as_index();
        let free = || (0..columns.len()).filter(is_free);
        let mut found: Vec<usize> = free().filter(|&k| columns[k].is_numeric()).collect();
        if found.len() > least {
            found.retain(|&k| !columns[k].runs_like_an_index());
        } else if found.len() < least {
            // A sensor may have come on only after the lines that were looked at.
            let is_silent = |k: usize| columns[k].is_blank && !self.is_nameless(k);
            found = free().filter(|&k| columns[k].is_numeric() || is_silent(k)).collect();
        }
        if found.is_empty() {
            return Err(TableError::TooFewColumns(self.list(0..columns.len())));
        }
        Ok(found)
    }

    fn only_readings(&self, count: usize, taken: &[usize]) -> Result<Vec<usize>, TableError> {
        let found = self.readings(count, taken)?;
        match (found.len(), count) {
            (length, _) if length == count => Ok(found),
            (1, 2) => Err(TableError::OneColumn(format!("column {}", self.list(found)))),
            (_, 2) => Err(TableError::ManyColumns(self.list(found))),
            _ => Err(TableError::OtherColumns { wanted: count, columns: self.list(found) }),
        }
    }

    fn lacks(&self, wanted: &str) -> TableError {
        TableError::NoSuchColumn { wanted: wanted.into(), columns: self.list(0..self.0.len()) }
    }

    pub fn list(&self, places: impl IntoIterator<Item = usize>) -> String {
        let describe = |k: usize| match &self.0[k].name {
            Some(name) => format!("{} {name:?}", k + 1),
            None => (k + 1).to_string(),
        };
        places.into_iter().take(MOST_LISTED).map(describe).collect::<Vec<_>>().join(", ")
    }
}

/// Whether this is what a column without a name gets called.
fn is_made_up(name: &str) -> bool {
    PLAIN_NAMES.contains(&name)
        || name.strip_prefix("column").is_some_and(|number| number.parse::<usize>().is_ok())
}
