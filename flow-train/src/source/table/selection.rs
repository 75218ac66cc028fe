//! Which columns to read.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::column::Column;
use super::error::TableError;
use super::layout::Layout;
use super::names::{likeness, split_names};
use crate::model::draft::PLAIN_NAMES;
use crate::source::formula::Condition;

/// Which two columns of a table to read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Columns {
    /// The only two that hold readings.
    #[default]
    Readings,
    /// These, each by its name or by its position counted from 1.
    Chosen([String; 2]),
    /// Those with a model's names. Where the model or the table has no names, or the table is a
    /// plain one of x and y, the only two that hold readings.
    Preferring([String; 2]),
    /// All that hold readings, of which there are at least two.
    Every,
    /// Any number from two up, each by its name.
    These(Vec<String>),
}

impl FromStr for Columns {
    type Err = TableError;

    /// Two names or positions with a comma between them.
    fn from_str(text: &str) -> Result<Self, TableError> {
        let names = <[String; 2]>::try_from(split_names(text)).ok();
        let names = names.filter(|names| !names.iter().any(String::is_empty));
        names.map(Self::Chosen).ok_or(TableError::NotTwoColumns)
    }
}

/// All the columns to read. A row's numbers come in the order of these fields.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// The readings.
    pub columns: Columns,
    /// What the readings depend on.
    pub inputs: Vec<String>,
    /// The names in a [`Condition`], which may be among those above. A constant such as `pi` is
    /// missing, unless a column has its name.
    pub others: Vec<String>,
    /// A column that marks faults. It reads as 1 where it holds anything but zero or nothing, and
    /// as 0 elsewhere, or everywhere if the table [lacks it](super::Table::has_label).
    pub label: Option<String>,
    /// Columns to read as text.
    pub texts: Vec<String>,
    /// Where the readings and the inputs stood in an earlier table, for one without names.
    pub positions: Option<Positions>,
}

/// Where some columns stood in a table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Positions {
    places: Vec<usize>,
    /// How many columns held numbers, and the position of the last. Another table must agree.
    outline: [usize; 2],
}

impl Positions {
    /// These, with only the inputs whose number from 0 is to be kept.
    pub fn with_inputs(mut self, keep: impl Fn(usize) -> bool) -> Self {
        let mut numbers = (0usize..).map(|k| k.checked_sub(2));
        self.places.retain(|_| numbers.next().flatten().is_none_or(&keep));
        self
    }
}

/// A selection, found among the columns of a table.
pub(super) struct Found {
    /// The readings, the inputs and the others, each with its name.
    pub numbers: Vec<(Column, String)>,
    pub readings: usize,
    pub label: Option<(Column, String)>,
    pub texts: Vec<usize>,
    pub positions: Positions,
}

impl Found {
    pub fn names(&self, numbers: std::ops::Range<usize>) -> Vec<String> {
        self.numbers[numbers].iter().map(|(_, name)| name.clone()).collect()
    }
}

impl Selection {
    /// The names that a header is expected to have.
    pub(super) fn wanted(&self) -> Vec<String> {
        let pair = match &self.columns {
            Columns::Chosen(names) | Columns::Preferring(names) => &names[..],
            Columns::These(names) => names,
            Columns::Readings | Columns::Every => &[],
        };
        pair.iter().chain(&self.inputs).chain(&self.label).cloned().collect()
    }

    pub(super) fn find(&self, layout: &Layout) -> Result<Found, TableError> {
        let table = Finder(&layout.columns);
        let known = self.positions.as_ref().filter(|known| known.outline == table.outline());
        let remembered = |k: usize, name: &str| {
            let place = known?.places.get(k).copied().filter(|&place| place < table.0.len());
            place.filter(|&place| {
                table.is_nameless(place) || table.name(place) == name || PLAIN_NAMES.contains(&name)
            })
        };
        let input = |(k, name): (usize, &String)| match remembered(2 + k, name) {
            Some(place) if !matches!(table.named(name), Ok(Some(_))) => Ok(place),
            _ => table.chosen(name),
        };
        let inputs: Vec<usize> =
            self.inputs.iter().enumerate().map(input).collect::<Result<_, _>>()?;
        let label = match self.label.as_ref().map(|name| table.chosen(name)) {
            Some(Err(TableError::NoSuchColumn { .. })) => None,
            label => label.transpose()?,
        };
        let taken: Vec<usize> = inputs.iter().copied().chain(label).collect();
        let readings = match &self.columns {
            Columns::Chosen(names) => table.pair(names)?,
            Columns::These(names) if names.len() < 2 => return Err(TableError::NotTwoColumns),
            Columns::These(names) => {
                let named = |name: &String| table.named(name)?.ok_or_else(|| table.lacks(name));
                names.iter().map(named).collect::<Result<_, _>>()?
            }
            _ if layout.may_be_one_column && known.is_none() => {
                let hint = "with decimal commas; if they are two, give --columns 1,2";
                return Err(TableError::OneColumn(hint.into()));
            }
            Columns::Readings => table.two_readings(&taken)?,
            Columns::Every => table.readings(&taken)?,
            Columns::Preferring(names) => {
                table.preferred(names, [0, 1].map(|k| remembered(k, &names[k])), &taken)?
            }
        };
        let distinct = [&readings[..], &taken].concat();
        if (1..distinct.len()).any(|k| distinct[..k].contains(&distinct[k])) {
            return Err(TableError::SameColumn);
        }

        let places = [&readings[..], &inputs].concat();
        let is_pair = readings.len() == 2;
        let name = |place: usize| match readings.iter().position(|&reading| reading == place) {
            Some(k) if is_pair && table.is_nameless(place) => PLAIN_NAMES[k].into(),
            _ => table.name(place),
        };
        // The readings answer to x and y, and to the names that they were asked for by.
        let other = |wanted: &String| {
            table.chosen(wanted).or_else(|error| {
                let names = self.wanted();
                let alias = PLAIN_NAMES.iter().position(|plain| plain == wanted).or_else(|| {
                    let is_named = matches!(self.columns, Columns::Preferring(_));
                    names.iter().position(|name| name == wanted).filter(|_| is_named)
                });
                alias.filter(|_| is_pair).and_then(|k| places.get(k).copied()).ok_or(error)
            })
        };
        let field = |wanted| Ok(table.0[other(wanted)?].field);
        let column = |&place: &usize| (table.0[place].clone(), name(place));
        let number = |wanted: &String| match other(wanted) {
            Err(_) if Condition::constant(wanted).is_some() => {
                Ok((Column::new(usize::MAX, None, [].into_iter()), wanted.clone()))
            }
            place => place.map(|place| column(&place)),
        };
        let numbers =
            places.iter().map(|place| Ok(column(place))).chain(self.others.iter().map(number));
        Ok(Found {
            numbers: numbers.collect::<Result<_, _>>()?,
            readings: readings.len(),
            label: label.as_ref().map(column),
            texts: self.texts.iter().map(field).collect::<Result<_, TableError>>()?,
            positions: Positions { places, outline: table.outline() },
        })
    }
}

/// Finds columns, and gives their places among all.
pub(super) struct Finder<'a>(pub &'a [Column]);

impl Finder<'_> {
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
        let mut found: Vec<_> = (0..self.0.len()).filter_map(alike).collect();
        found.sort_unstable();
        match found[..] {
            [.., (a, _), (b, _)] if a == b => Err(TableError::DuplicateName(wanted.into())),
            _ => Ok(found.last().map(|&(_, place)| place)),
        }
    }

    fn at(&self, position: &str) -> Option<usize> {
        position.parse::<usize>().ok()?.checked_sub(1).filter(|&place| place < self.0.len())
    }

    fn chosen(&self, wanted: &str) -> Result<usize, TableError> {
        self.named(wanted)?.or(self.at(wanted)).ok_or_else(|| self.lacks(wanted))
    }

    /// The name of the column at this position, if it has one to itself. Anything else stays.
    pub fn by_name(&self, wanted: &str) -> String {
        let is_own = |&place: &usize| {
            !self.is_nameless(place) && self.named(&self.name(place)).ok() == Some(Some(place))
        };
        let place = self.at(wanted).filter(|_| matches!(self.named(wanted), Ok(None)));
        place.filter(is_own).map_or_else(|| wanted.into(), |place| self.name(place))
    }

    /// Two numbers are positions, unless both are names.
    fn pair(&self, [a, b]: &[String; 2]) -> Result<Vec<usize>, TableError> {
        let are_names = || Ok::<_, TableError>(self.named(a)?.and(self.named(b)?).is_some());
        match (self.at(a), self.at(b)) {
            (Some(a), Some(b)) if !are_names().unwrap_or(false) => Ok(vec![a, b]),
            _ => Ok(vec![self.chosen(a)?, self.chosen(b)?]),
        }
    }

    fn preferred(
        &self,
        names: &[String; 2],
        remembered: [Option<usize>; 2],
        taken: &[usize],
    ) -> Result<Vec<usize>, TableError> {
        let plain = [self.named("x"), self.named("y")].map(|place| place.ok().flatten());
        // What `sample` and `score` write has x and y first, whatever the model calls them.
        if plain == [Some(0), Some(1)] && self.named("log_prob")? == Some(2) {
            return Ok(vec![0, 1]);
        }
        // Of columns that share a name, the position tells which is meant.
        let name =
            |k: usize| self.named(&names[k]).or_else(|error| remembered[k].map(Some).ok_or(error));
        let named = [name(0)?, name(1)?];
        if let [Some(a), Some(b)] = [0, 1].map(|k| named[k].or(remembered[k])) {
            return Ok(vec![a, b]);
        }
        let readings = self.two_readings(taken);
        if let ([Some(x), Some(y)], Ok(readings)) = (plain, &readings)
            && readings.contains(&x)
            && readings.contains(&y)
        {
            return Ok(vec![x, y]);
        }
        let has_names = (0..self.0.len()).any(|place| !self.is_nameless(place));
        match (0..2).find(|&k| named[k].is_none()) {
            Some(k) if has_names && *names != PLAIN_NAMES => Err(self.lacks(&names[k])),
            // One name is enough to tell the order.
            _ => readings.map(|mut pair| {
                pair.sort_by_key(|&place| (Some(place) == named[1], Some(place) != named[0]));
                pair
            }),
        }
    }

    fn readings(&self, taken: &[usize]) -> Result<Vec<usize>, TableError> {
        let columns = self.0;
        let free = || {
            (0..columns.len()).filter(|k| !taken.contains(k) && !columns[*k].is_named_as_index())
        };
        let mut found: Vec<usize> = free().filter(|&k| columns[k].is_numeric()).collect();
        if found.len() > 2 {
            found.retain(|&k| !columns[k].runs_like_an_index());
        } else if found.len() < 2 {
            // A sensor may have come on only after the lines that were looked at.
            found.extend(free().filter(|&k| columns[k].is_blank && !self.is_nameless(k)));
            found.sort_unstable();
        }
        match found[..] {
            [] => Err(TableError::TooFewColumns(self.list(0..columns.len()))),
            [one] => Err(TableError::OneColumn(format!("column {}", self.list([one])))),
            _ => Ok(found),
        }
    }

    fn two_readings(&self, taken: &[usize]) -> Result<Vec<usize>, TableError> {
        let found = self.readings(taken)?;
        if found.len() == 2 { Ok(found) } else { Err(TableError::ManyColumns(self.list(found))) }
    }

    fn lacks(&self, wanted: &str) -> TableError {
        TableError::NoSuchColumn { wanted: wanted.into(), columns: self.list(0..self.0.len()) }
    }

    pub fn list(&self, places: impl IntoIterator<Item = usize>) -> String {
        let describe = |k: usize| match &self.0[k].name {
            Some(name) => format!("{} {name:?}", k + 1),
            None => (k + 1).to_string(),
        };
        places.into_iter().take(100).map(describe).collect::<Vec<_>>().join(", ")
    }
}
