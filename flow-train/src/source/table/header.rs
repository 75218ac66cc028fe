//! Tells a table's header from its rows, and from its titles, settings and units.

use std::collections::BTreeSet;

use super::cell::is_failure;
use super::column::TELLING;
use super::names::{are_units, has_any, stem};
use super::shape::{Kind, Record, Shape, column};
use super::text::name_of;
use super::{Cell, Result, TableError};

/// A clock's long steps are less than this many of its short ones, even if it skips a tick.
const MOST_JITTER: f64 = 2.5;

/// Where the rows start: at the first clean one, or at the faulty ones right above it.
pub(super) fn first_row(records: &[Record], shape: &Shape) -> usize {
    let is_setting = |record: &Record| record.starts_with_name() && !shape.starts_with_name;
    let may_be_row = |record: &Record| {
        // Dashes there stand for units.
        let readings = || shape.numeric.iter().map(|&field| record.fields.get(field));
        let is_dead = record.texts() == 0 && !readings().all(|field| field == b"-")
            || readings().all(is_failure) && shape.words(record) == 1 && shape.numeric.len() > 1
            || shape.is_stamped && record.starts_with_digits();
        let may_be_cut = !shape.is_spaced && record.cells.len() > 1 && !record.starts_with_name();
        (shape.numbers(record) > 0 || is_dead)
            && shape.kind(record) != Kind::NoRow
            && (record.cells.len() == shape.fields.len() || may_be_cut)
            && !(record.is_numbering() || record.is_rule())
    };
    let is_clean = |record: &Record| {
        let is_whole = record.cells.len() == shape.fields.len() && shape.words(record) == 0;
        let is_prose = is_setting(record) || record.fields.is_comment();
        is_whole && !is_prose && shape.numbers(record) > 0 && may_be_row(record)
    };
    let clean = records.iter().position(is_clean).unwrap_or(records.len());
    let start =
        records[..clean].iter().rposition(|record| !may_be_row(record)).map_or(0, |k| k + 1);
    let last = &records[start.saturating_sub(1)..start];
    if find(last, shape, &[]).is_some_and(|header| header.numbers() == 0) {
        return start;
    }
    let is_preamble = |&k: &usize| is_setting(&records[k]) || records[k].fields.are_empty();
    (start..clean).rfind(is_preamble).map_or(start, |k| k + 1)
}

/// The nearest line above the rows that has a `wanted` name, or else the nearest that names every
/// column of numbers. A comment comes second to that, and a row of units last.
pub(super) fn find<'a>(
    above: &'a [Record],
    shape: &Shape,
    wanted: &[String],
) -> Option<&'a Record> {
    let (mut candidates, mut is_near) = (Vec::new(), [true; 2]);
    for record in above.iter().rev().filter(|record| !record.is_rule()) {
        let (names, is_comment) = (names(record, shape), record.fields.is_comment());
        let is_sentence = shape.is_spaced && names.len() > shape.fields.len();
        if !is_sentence && names.len() >= shape.span().min(2) && has_any(&names, wanted) {
            return Some(record);
        }
        let is_named =
            |&field: &usize| field == 0 || names.get(field).is_none_or(|n| !n.is_empty());
        let is_setting = record.numbers() == 1 && record.texts() == 1
            || names.iter().any(|name| name.ends_with([':', '=']))
            || shape.is_spaced && names.iter().any(|name| name.starts_with('='));
        let fits = names.len() >= (shape.span() - 1).max(shape.fields.len().min(2))
            && shape.numeric.iter().all(is_named)
            && (record.texts() > 0 && !is_setting && !is_sentence || record.is_numbering());
        // Any sentence has fields between spaces, so only one right above the rows will do.
        let is_near = &mut is_near[usize::from(is_comment)];
        *is_near &= fits || are_units(&names);
        if fits && (*is_near || !(shape.is_spaced || is_comment)) {
            candidates.push(((are_units(&names), is_comment), record));
        }
    }
    candidates.into_iter().min_by_key(|&(rank, _)| rank).map(|(_, record)| record)
}

/// Whether a line among the rows is a header: it has names whose stems are `known`, or it is one
/// word for each column.
pub(super) fn is_later(record: &Record, shape: &Shape, known: &BTreeSet<String>) -> bool {
    let names = names(record, shape);
    let stems: Vec<String> = names.iter().map(|name| stem(name)).collect();
    let count = stems.iter().filter(|stem| known.contains(*stem)).count();
    let is_stray = |(cell, stem): (&Cell, &String)| cell.is_number() && !known.contains(stem);
    if record.cells.iter().zip(&stems).any(is_stray) || record.texts() == 0 {
        return false;
    } else if shape.is_spaced || record.fields.is_comment() {
        // A sentence may well mention a column or two.
        return 2 * count > names.len() && count > record.numbers().max(1);
    }
    let is_word = |field: usize| {
        let is_first_a_letter =
            record.fields.get(field).first().is_some_and(u8::is_ascii_alphabetic);
        let is_sentence = record.fields.raw(field).starts_with(b" ") || stems[field].contains(' ');
        is_first_a_letter && !is_sentence && record.cell(field) == Cell::Text
    };
    // `Door,open` and `DOOR,OPEN` are messages, and `Light,CO2` is another table.
    let is_capital = |&field: &usize| names[field].starts_with(char::is_uppercase);
    let is_foreign = shape.named > 0
        && names.len() >= shape.span().max(2)
        && (0..names.len()).all(is_word)
        && names
            .iter()
            .any(|name| name.contains(char::is_lowercase) && !is_failure(name.as_bytes()))
        && (shape.numeric.iter().all(is_capital) || !shape.numeric.iter().any(is_capital))
        && !are_units(&names);
    is_foreign || names.len() > 1 && count > record.numbers() && (count > 1 || names.len() == 2)
}

/// Puts an empty name first, if the header is one short and that is the column which it leaves out.
/// Gives 1 if the column holds the names of rows, which have no position, and otherwise 0.
pub(super) fn complete(names: &mut Vec<String>, rows: &[&Record], line: u64) -> Result<usize> {
    let count = names.len();
    // R quotes the number of each row, and no other number.
    let is_quoted =
        |row: &Record, k| row.cell(k).is_number() && row.fields.raw(k).starts_with(b"\"");
    let is_from_r = |row: &Record| is_quoted(row, 0) && !(1..=count).any(|k| is_quoted(row, k));
    let goes_on = |row: &&&Record| {
        let are_texts = [0, 1, count].iter().all(|&field| row.cell(field) == Cell::Text);
        row.cells.len() > count && (is_from_r(row) || row.cell(count).is_number())
            || row.cells.len() == count + 1 && are_texts && row.cell(count - 1).is_number()
    };
    let fitting = rows.iter().filter(|row| row.cells.len() <= count).count();
    if count == 0 || names[0].is_empty() || rows.iter().filter(goes_on).count() <= fitting {
        return Ok(0);
    }
    let first = column(rows, 0, None);
    let mut steps: Vec<f64> = first.steps().collect();
    steps.sort_by(f64::total_cmp);
    // The odd step is a pause or a restart.
    let tenths = [steps.len() / 10, 9 * steps.len() / 10];
    let [low, high] = tenths.map(|k| steps.get(k).copied().unwrap_or(f64::NAN));
    let (are_whole, are_many) = (first.is_whole(), first.values.len() >= TELLING);
    let different: BTreeSet<u64> = first.values.iter().map(|value| value.to_bits()).collect();
    let are_row_names =
        is_from_r(rows[0]) || !first.is_numeric() || are_whole && [low, high] == [1.0; 2];
    let is_clock = are_many && low > 0.0 && (are_whole || high < MOST_JITTER * low);
    let may_be_index = steps.first().is_none_or(|&least| least >= 0.0 && high > 0.0)
        || are_many && are_whole && different.len() == first.values.len();
    if are_row_names || is_clock {
        names.insert(0, String::new());
    } else if may_be_index {
        return Err(TableError::ShortHeader(line));
    }
    Ok(usize::from(are_row_names))
}

/// A line's fields as names: without a comment mark, and without empty ones at the end.
pub(super) fn names(record: &Record, shape: &Shape) -> Vec<String> {
    let (mut names, width) = (record.names(), shape.fields.len());
    names.truncate(names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
    if names.len() > width {
        let joined = rejoined(record, names.len(), shape.is_spaced);
        names = if shape.is_spaced || joined.len() == width { joined } else { names };
    }
    if names.first().is_some_and(|first| record.fields.is_comment() || first.starts_with('#')) {
        let bare = names[0].trim_start_matches(['#', '%', '/', ' ']).to_owned();
        if !bare.is_empty() {
            names[0] = bare;
        } else if shape.is_spaced && names.len() > width {
            names.remove(0);
        }
    }
    names
}

/// The names, with `Temp (C)` or `Temp, C` joined up where a separator cut it.
fn rejoined(record: &Record, count: usize, is_spaced: bool) -> Vec<String> {
    let (mut names, mut is_open) = (Vec::<Vec<u8>>::new(), false);
    for piece in (0..count).map(|field| record.fields.raw(field)) {
        let is_unit = is_spaced && matches!(piece, [b'(' | b'[', ..]) || piece.starts_with(b" ");
        match names.last_mut() {
            Some(name) if is_open || is_unit => {
                name.push(if is_spaced { b' ' } else { b',' });
                name.extend(piece);
            }
            _ => names.push(piece.into()),
        }
        let bracket = piece.iter().rfind(|byte| b"()[]".contains(byte));
        is_open = bracket.map_or(is_open, |bracket| b"([".contains(bracket));
    }
    names.iter().map(|name| name_of(name)).collect()
}
