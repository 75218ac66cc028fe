//! Finds the names of the columns among the lines above the rows.

use super::error::TableError;
use super::names::{are_units, has_any};
use super::number::Cell;
use super::shape::{Line, Shape};
use super::text::name_of;

/// So many rows tell a clock from readings that happen to rise.
pub(super) const TELLING: usize = 10;

pub(super) struct Header {
    pub line: u64,
    pub names: Vec<String>,
}

/// What the first column is, in a table whose header is one name short.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum First {
    /// It has the first name.
    Named,
    /// A clock that the header leaves out.
    Clock,
    /// Names of rows, as R writes them. They have no position.
    RowNames,
}

impl Header {
    /// The nearest line that has a `wanted` name, or else the nearest that is not of units.
    pub fn find(above: &[Line], shape: &Shape, wanted: &[String]) -> Option<Self> {
        let upwards = || above.iter().rev().filter(|line| !is_rule(line));
        let named = upwards().filter_map(|line| Self::of(line, shape, wanted));
        if let Some(header) = named.into_iter().find(|header| has_any(&header.names, wanted)) {
            return Some(header);
        }
        let nearest = |is_comment: bool| {
            let lines = upwards().filter(|line| line.fields.is_comment() == is_comment);
            // Any sentence has fields between spaces, so only one right above the rows will do.
            let is_near = |line: &&Line| {
                !(shape.is_spaced || is_comment)
                    || Self::of(line, shape, &[]).is_some()
                    || are_units(&names(line, shape))
            };
            lines.take_while(is_near).filter_map(|line| Self::of(line, shape, &[])).collect()
        };
        let [plain, comments]: [Vec<Self>; 2] = [false, true].map(nearest);
        plain.into_iter().chain(comments).min_by_key(|header| are_units(&header.names))
    }

    /// The line as a header, if it names the columns of numbers.
    pub fn of(line: &Line, shape: &Shape, wanted: &[String]) -> Option<Self> {
        let names = names(line, shape);
        let is_named =
            |&field: &usize| field == 0 || names.get(field).is_none_or(|n| !n.is_empty());
        let is_setting = line.numbers() == 1 && line.texts() == 1
            || names.iter().any(|name| name.starts_with('=') || name.ends_with([':', '=']));
        let covers = names.len() + 1 >= shape.span()
            && names.len() >= shape.width.min(2)
            && shape.numeric.iter().all(is_named)
            && (line.texts() > 0 || is_numbered(line));
        let fits = covers && !is_setting || names.len() >= 2 && has_any(&names, wanted);
        (fits && !(shape.is_spaced && names.len() > shape.width))
            .then_some(Self { line: line.number, names })
    }

    /// `is_quoted` is whether the first field of a row is a number in quotes, and no other is.
    pub fn first(&self, rows: &[&Line], is_quoted: bool) -> Result<First, TableError> {
        let count = self.names.len();
        let goes_on = |row: &&&Line| {
            row.cells.len() > count && (is_quoted || row.cell(count).is_number())
                || row.cells.len() == count + 1
                    && row.cell(count) == Cell::Text
                    && row.cell(count - 1).is_number()
                    && row.cell(0) == Cell::Text
                    && row.cell(1) == Cell::Text
        };
        let is_short = rows.iter().filter(goes_on).count()
            > rows.iter().filter(|row| row.cells.len() <= count).count();
        if !is_short || self.names[0].is_empty() {
            return Ok(First::Named);
        }
        let mut values: Vec<f64> = rows.iter().filter_map(|row| row.cell(0).value()).collect();
        let mut steps: Vec<f64> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
        steps.sort_by(f64::total_cmp);
        values.sort_by(f64::total_cmp);
        // The odd step is a pause or a restart.
        let step = |share: f64| steps.get((share * steps.len() as f64) as usize).copied();
        let [low, high] = [0.1, 0.9].map(|share| step(share).unwrap_or(f64::NAN));
        let are_whole = values.iter().all(|value| value.fract() == 0.0);
        let are_many = values.len() >= TELLING;
        if is_quoted || 2 * values.len() < rows.len() || are_whole && [low, high] == [1.0; 2] {
            Ok(First::RowNames)
        } else if are_many && low > 0.0 && (are_whole || high < 2.5 * low) {
            Ok(First::Clock)
        } else if steps.is_empty()
            || steps[0] >= 0.0 && high > 0.0
            || are_many && are_whole && values.is_sorted_by(|a, b| a < b)
        {
            Err(TableError::ShortHeader(self.line))
        } else {
            Ok(First::Named)
        }
    }
}

/// A line's fields as names: without a comment mark, and without empty ones at the end.
pub(super) fn names(line: &Line, shape: &Shape) -> Vec<String> {
    let mut names: Vec<String> = line.fields.iter().map(name_of).collect();
    if names.len() > shape.width {
        names = rejoined(line, shape).unwrap_or(names);
    }
    if line.fields.is_comment() || names[0].starts_with('#') {
        let bare = names[0].trim_start_matches(['#', '%', '/', ' ']).to_owned();
        if !bare.is_empty() {
            names[0] = bare;
        } else if shape.is_spaced && names.len() > shape.width {
            names.remove(0);
        }
    }
    names.truncate(names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
    names
}

/// The names, if joining up `Temp (C)` or `Temp, C` where a separator cut it makes them fit.
fn rejoined(line: &Line, shape: &Shape) -> Option<Vec<String>> {
    let mut names: Vec<Vec<u8>> = Vec::new();
    let mut is_open = false;
    for piece in (0..line.cells.len()).map(|field| line.fields.raw(field)) {
        match names.last_mut() {
            Some(name) if is_open || matches!(piece, [b' ' | b'(' | b'[', ..]) => {
                name.push(if shape.is_spaced { b' ' } else { b',' });
                name.extend(piece);
            }
            _ => names.push(piece.into()),
        }
        let bracket = piece.iter().rfind(|byte| b"()[]".contains(byte));
        is_open = bracket.map_or(is_open, |bracket| b"([".contains(bracket));
    }
    (shape.is_spaced || names.len() == shape.width)
        .then(|| names.iter().map(|name| name_of(name)).collect())
}

/// pandas numbers the columns that have no names, after an empty name for its index.
pub(super) fn is_numbered(line: &Line) -> bool {
    let is_own_number = |(field, k): (&[u8], u32)| field == k.to_string().as_bytes();
    line.cells.len() > 2
        && line.fields.get(0).is_empty()
        && line.fields.iter().skip(1).zip(0..).all(is_own_number)
}

/// Whether the line is drawn under or over a header.
pub(super) fn is_rule(line: &Line) -> bool {
    let bytes = || line.fields.iter().flatten();
    bytes().all(|byte| b"-=_+*:|# ".contains(byte)) && bytes().count() > 2 * line.cells.len()
}
