//! Finds a selection among the columns of a table.

use super::column::counted;
use super::names::{likeness, stem};
use super::{Column, Columns, NoReading, Positions, Result, Selection, TableError};
use crate::model::draft::PLAIN_NAMES;
use crate::source::formula::Condition;

/// The most columns that a message lists.
const MOST_LISTED: usize = 100;

/// A word is read as this number, or as a fraction of it if a condition has it. No reading is near.
pub(super) const WORD: f64 = f64::MAX;

/// The columns of a table, and a selection among them.
#[derive(Clone, Default)]
pub(super) struct Found {
    pub columns: Vec<Column>,
    pub selection: Selection,
    /// The readings, the inputs and the others.
    pub numbers: Vec<Column>,
    pub readings: Vec<String>,
    pub inputs: Vec<String>,
    /// For each of the others that is no column, its value.
    pub constants: Vec<Option<f64>>,
    pub label: Option<Column>,
    pub texts: Vec<usize>,
    pub positions: Positions,
    pub left_out: Vec<(String, NoReading)>,
}

impl Found {
    pub fn new(mut columns: Vec<Column>, selection: &Selection) -> Result<Self> {
        Column::share_decimal_mark(&mut columns);
        for (position, column) in (1..).zip(&mut columns) {
            let own = column.name.clone().filter(|name| !name.is_empty());
            column.title = own.unwrap_or_else(|| format!("column{position}"));
        }
        let mut found = Self { columns, selection: selection.clone(), ..Self::default() };
        found.find_readings()?;
        found.find_others()?;
        for wanted in &selection.texts {
            found.texts.push(found.other(wanted)?.field);
        }
        Ok(found)
    }

    /// Finds the inputs and the label too, since they are no readings.
    fn find_readings(&mut self) -> Result<()> {
        let Selection { columns, inputs, label, .. } = &self.selection;
        let mut taken = Vec::new();
        for (k, name) in (columns.names().len()..).zip(inputs) {
            let remembered = self.remembered(k, name).filter(|_| !self.has(name));
            taken.push(remembered.map_or_else(|| self.chosen(name), Ok)?);
        }
        match label.as_ref().map(|name| self.chosen(name)) {
            Some(Err(TableError::NoSuchColumn { .. })) => self.label = Some(Column::absent()),
            Some(place) => taken.push(place?),
            None => {}
        }
        self.check_form(&taken)?;
        let readings = match columns {
            Columns::Readings => self.only_readings(2, &taken)?,
            Columns::Every => self.all_readings(1, &taken)?,
            _ if columns.names().is_empty() => return Err(TableError::EmptyName),
            Columns::Preferring(names) => self.preferred(names, &taken)?,
            _ => self.all_chosen(columns.names())?,
        };
        let (count, mut places) = (readings.len(), [readings, taken].concat());
        if counted(places.iter()).len() < places.len() {
            return Err(TableError::SameColumn);
        }
        for (place, column) in self.columns.iter().enumerate() {
            let why = column
                .no_reading()
                .filter(|_| columns.names().is_empty() && !places.contains(&place));
            self.left_out.extend(why.map(|why| (column.title.clone(), why)));
        }
        if let [label] = places.split_off(count + inputs.len())[..] {
            self.label = Some(self.columns[label].clone());
        }
        self.numbers = places.iter().map(|&place| self.columns[place].clone()).collect();
        for (column, plain) in self.numbers.iter_mut().zip(PLAIN_NAMES) {
            if count == 2 && column.is_nameless() {
                column.title = plain.into();
            }
        }
        self.readings = self.numbers.iter().map(|column| column.title.clone()).collect();
        self.inputs = self.readings.split_off(count);
        self.positions = Positions { places, outline: self.outline() };
        Ok(())
    }

    fn find_others(&mut self) -> Result<()> {
        let Selection { others, words, .. } = &self.selection;
        let is_word = |[column, word]: &&[usize; 2]| {
            let names = others.get(*column).zip(others.get(*word));
            names.is_some_and(|(column, word)| self.other(column).is_ok() && !self.has(word))
        };
        let words: Vec<[usize; 2]> = words.iter().filter(is_word).copied().collect();
        let value = |k: usize| others[k].parse().unwrap_or(WORD / (k + 2) as f64);
        for (k, wanted) in others.iter().enumerate() {
            let word = words.iter().any(|pair| pair[1] == k).then(|| value(k));
            let constant = word.or(Condition::constant(wanted).filter(|_| !self.has(wanted)));
            let mut column =
                if constant.is_some() { Column::absent() } else { self.other(wanted)? };
            let own = words.iter().filter(|pair| pair[0] == k);
            column.compared = own.map(|&[_, word]| (others[word].clone(), value(word))).collect();
            self.numbers.push(column);
            self.constants.push(constant);
        }
        Ok(())
    }

    /// Any column. A pair also answers to x and y, and a model's columns to its names for them.
    fn other(&self, wanted: &str) -> Result<Column> {
        let is_model = matches!(self.selection.columns, Columns::Preferring(_));
        let plain =
            PLAIN_NAMES.iter().position(|plain| self.readings.len() == 2 && *plain == wanted);
        let own = self.selection.wanted().iter().position(|name| is_model && name == wanted);
        let alias = plain.or(own).and_then(|k| self.positions.places.get(k).copied());
        let place = self.chosen(wanted).or_else(|error| alias.ok_or(error))?;
        Ok(self.columns[place].clone())
    }

    /// What finds the same columns in a later table: each by its name, if it has one to itself.
    pub fn sequel(&self) -> Selection {
        let mut selection = self.selection.clone();
        if !matches!(selection.columns, Columns::Preferring(_)) {
            selection.columns = Columns::Preferring(self.readings.clone());
            selection.inputs.clone_from(&self.inputs);
            selection.positions = Some(self.positions.clone());
        }
        let Selection { inputs, others, label, texts, .. } = &mut selection;
        let others = others.iter_mut().zip(&self.constants).filter(|(_, value)| value.is_none());
        for wanted in inputs.iter_mut().chain(others.map(|other| other.0)).chain(label).chain(texts)
        {
            let name = self.at(wanted).and_then(|place| self.columns[place].name.as_ref());
            if let Some(name) = name.filter(|name| self.has(name) && !self.has(wanted)) {
                wanted.clone_from(name);
            }
        }
        selection
    }

    /// Refuses a column of names beside one of their values, unless a condition chooses among them.
    fn check_form(&self, taken: &[usize]) -> Result<()> {
        let readings = self.all_readings(1, taken).unwrap_or_default();
        let places = |names: &[String]| names.iter().flat_map(|name| self.chosen(name)).collect();
        let [chosen, others]: [Vec<usize>; 2] =
            [self.selection.columns.names(), &self.selection.others].map(places);
        let is_free = |k: &usize| !taken.contains(k) && !others.contains(k);
        let is_value = |&k: &usize| stem(&self.columns[k].title).trim_matches('_') == "value";
        let values = readings.iter().copied().find(is_value);
        for names in (0..self.columns.len()).filter(|&k| self.columns[k].has_words).filter(is_free)
        {
            let takes_turns = self.columns[names].takes_turns;
            let values = match (values, &readings[..]) {
                (Some(k), all) if takes_turns || all.len() == 1 && names < k => k,
                (None, &[k]) if takes_turns && !chosen.contains(&k) => k,
                _ => continue,
            };
            let [names, values] = [names, values].map(|k| self.columns[k].title.clone());
            return Err(TableError::LongForm { names, values });
        }
        Ok(())
    }

    fn outline(&self) -> [usize; 2] {
        let last = self.columns.iter().rposition(Column::is_numeric).map_or(0, |last| last + 1);
        [self.columns.iter().filter(|column| column.is_numeric()).count(), last]
    }

    /// Whether one column and no other has this name.
    pub fn has(&self, name: &str) -> bool {
        matches!(self.named(name), Ok(Some(_)))
    }

    /// The column whose name is most like `wanted`. T and t may both be there.
    fn named(&self, wanted: &str) -> Result<Option<usize>> {
        let alike: Vec<_> =
            self.columns.iter().map(|c| likeness(&c.title, wanted.trim())).collect();
        let Some(best) = alike.iter().max().filter(|best| best.is_some()) else { return Ok(None) };
        match alike.iter().filter(|&other| other == best).count() {
            1 => Ok(alike.iter().position(|other| other == best)),
            _ => Err(TableError::DuplicateName(wanted.into())),
        }
    }

    fn at(&self, position: &str) -> Option<usize> {
        position.parse::<usize>().ok()?.checked_sub(1).filter(|&place| place < self.columns.len())
    }

    fn chosen(&self, wanted: &str) -> Result<usize> {
        let end = format!(" {}", stem(wanted));
        let ends_so =
            |column: &Column| column.has_loose_name && stem(&column.title).ends_with(&end);
        let [first, last] =
            [self.columns.iter().position(ends_so), self.columns.iter().rposition(ends_so)];
        let loose = first.filter(|_| first == last);
        self.named(wanted)?.or(self.at(wanted)).or(loose).ok_or_else(|| self.lacks(wanted))
    }

    /// Numbers are positions, unless all of them are names.
    fn all_chosen(&self, wanted: &[String]) -> Result<Vec<usize>> {
        match wanted.iter().map(|position| self.at(position)).collect() {
            Some(places) if !wanted.iter().all(|name| self.has(name)) => Ok(places),
            _ => wanted.iter().map(|name| self.chosen(name)).collect(),
        }
    }

    /// Where the `k`th of a model's columns stood, if this table is like that one. It is not, if a
    /// counter stands in the place of a reading.
    fn remembered(&self, k: usize, name: &str) -> Option<usize> {
        let Positions { places, outline } = self.selection.positions.as_ref()?;
        let column = self.columns.get(*places.get(k)?).filter(|_| *outline == self.outline())?;
        let is_shifted = self.hangs_on_a_clock() && self.columns[0].runs_like_an_index();
        let fits = column.is_nameless() || column.title == name || is_made_up(name);
        (fits && !is_shifted).then_some(places[k])
    }

    /// Whether a few rows will do to go on with. They must have a reading, as a row of units has
    /// not, and without names they must have one wherever the model did.
    pub fn is_likely(&self) -> bool {
        let has_failed = |column: &Column| column.name.is_none() && !column.is_numeric();
        self.numbers[..self.readings.len()].iter().any(Column::is_numeric)
            && !self.known_places().iter().filter_map(|&k| self.columns.get(k)).any(has_failed)
            && !self.hangs_on_a_clock()
    }

    fn known_places(&self) -> &[usize] {
        self.selection.positions.as_ref().map_or(&[], |known| &known.places)
    }

    /// Whether the first column may be a clock or a counter, where the model had a named reading.
    fn hangs_on_a_clock(&self) -> bool {
        let places = self.known_places();
        let mut model =
            places.iter().zip(self.selection.wanted()).filter(|(place, _)| **place == 0);
        let Some(first) = self.columns.first() else { return false };
        model.any(|(_, name)| !is_made_up(&name) && !first.is_index_called(&name))
            && first.may_be_a_clock()
            && first.is_whole()
            && self.outline()[0] > places.len()
    }

    fn preferred(&self, names: &[String], taken: &[usize]) -> Result<Vec<usize>> {
        let plain: Vec<_> = PLAIN_NAMES.iter().filter_map(|name| self.named(name).ok()?).collect();
        // What `sample` and `score` write has x and y first, whatever the model calls them.
        if names.len() == 2 && plain == [0, 1] && self.named("log_prob")? == Some(2) {
            return Ok(plain);
        }
        let mut named = Vec::new();
        for (k, name) in names.iter().enumerate() {
            // Of columns that share a name, the position tells which is meant.
            let place = self
                .named(name)
                .or_else(|error| self.remembered(k, name).map(Some).ok_or(error))?;
            named.push(place.filter(|&place| !self.columns[place].is_nameless()));
        }
        let known = (0..names.len()).map(|k| named[k].or(self.remembered(k, &names[k])));
        if let Some(places) = known.collect() {
            return Ok(places);
        }
        let readings = self.only_readings(names.len(), taken);
        if readings
            .as_ref()
            .is_ok_and(|all| all.len() == 2 && all.iter().all(|k| plain.contains(k)))
        {
            return Ok(plain);
        }
        let has_names =
            !self.columns.iter().all(Column::is_nameless) && !names.iter().all(|n| is_made_up(n));
        if let Some(k) = named.iter().position(Option::is_none).filter(|_| has_names) {
            return Err(self.lacks(&names[k]));
        }
        // The readings that no name has claimed fill the gaps, in their order.
        let mut rest = readings?.into_iter().filter(|&place| !named.contains(&Some(place)));
        Ok(named.iter().filter_map(|place| place.or_else(|| rest.next())).collect())
    }

    /// The columns that hold readings. What only looks like an index counts, if fewer than `least`
    /// would be left without it.
    fn all_readings(&self, least: usize, taken: &[usize]) -> Result<Vec<usize>> {
        let columns = &self.columns;
        let free =
            (0..columns.len()).filter(|k| !taken.contains(k) && !columns[*k].is_named_as_index());
        let mut found: Vec<usize> = free.clone().filter(|&k| columns[k].is_numeric()).collect();
        // Of two columns, one that rises by fractions may well be the x of a curve.
        let is_curve =
            found.len() == 2 && columns[found[0]].steps().any(|step| step.fract() != 0.0);
        if found.len() > least && !is_curve {
            found.retain(|&k| !columns[k].runs_like_an_index());
        } else if found.len() < least {
            // A sensor may have come on only after the lines that were looked at.
            let is_silent = |k: usize| columns[k].is_blank && !columns[k].is_nameless();
            found = free.filter(|&k| columns[k].is_numeric() || is_silent(k)).collect();
        }
        if found.is_empty() { Err(TableError::TooFewColumns(self.list_all())) } else { Ok(found) }
    }

    fn only_readings(&self, count: usize, taken: &[usize]) -> Result<Vec<usize>> {
        let found = self.all_readings(count, taken)?;
        match (found.len(), count) {
            (length, _) if length == count => Ok(found),
            (1, 2) => Err(TableError::OneColumn(format!("column {}", self.list(found)))),
            (_, 2) => Err(TableError::ManyColumns(self.list(found))),
            _ => Err(TableError::OtherColumns { wanted: count, columns: self.list(found) }),
        }
    }

    fn lacks(&self, wanted: &str) -> TableError {
        TableError::NoSuchColumn { wanted: wanted.into(), columns: self.list_all() }
    }

    pub fn list_all(&self) -> String {
        self.list(0..self.columns.len())
    }

    fn list(&self, places: impl IntoIterator<Item = usize>) -> String {
        let describe = |k: usize| match &self.columns[k].name {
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
