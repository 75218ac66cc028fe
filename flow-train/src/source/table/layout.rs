//! Works out a table's dialect, header and columns from its first lines.

use std::collections::BTreeSet;

use super::column::Column;
use super::error::TableError;
use super::header::{self, First, Header, TELLING};
use super::names::{has_any, is_failure};
use super::pairs;
use super::records::{Dialect, Records};
use super::shape::{Line, Shape, Verdict};
use super::text::{GAP, name_of};

/// The most records that are looked at.
const LOOKED_AT: usize = 2000;
/// The most names that lines of pairs can have between them.
const MOST_PAIRS: usize = 256;

pub(super) struct Layout {
    pub dialect: Dialect,
    pub shape: Shape,
    pub columns: Vec<Column>,
    /// The lines above the rows.
    pub above: Vec<Line>,
    /// How many rows were looked at.
    pub rows: usize,
    /// Whether the rows are single numbers with decimal commas, for all that the file shows.
    pub may_be_one_column: bool,
}

impl Layout {
    /// `head` is whole lines from the start of the table, of which `lines_before` come before it
    /// in the file. A line with one of the `wanted` names is likely to be the header.
    pub fn of(head: &[u8], lines_before: u64, wanted: &[String]) -> Result<Self, TableError> {
        let mut fault = None;
        let mut split = |dialect: Dialect| split(head, dialect, lines_before, &mut fault);
        let (dialect, mut lines) = choose_dialect(head, &mut split);
        lines.truncate(next_table(&lines, wanted).unwrap_or(usize::MAX));
        let shape = Shape::of(&lines, &dialect).filter(|shape| !shape.numeric.is_empty());
        let is_binary = head.iter().filter(|&&byte| byte == GAP).count() > 2 * lines.len().max(1);
        let mut shape = match shape {
            _ if is_binary => return Err(TableError::NotText),
            Some(shape) => shape,
            None if head.contains(&GAP) => return Err(TableError::NotText),
            None => return Err(fault.unwrap_or(TableError::NoRows)),
        };

        let (start, header) = if let Dialect::Named(names) = &dialect {
            shape.is_stamped = false;
            let names = names.iter().cloned().chain(["time".into()]).collect();
            (0, Some(Header { line: 0, names }))
        } else {
            let start = first_row(&lines, &shape, wanted);
            (start, Header::find(&lines[..start], &shape, wanted))
        };
        shape.named = header.as_ref().map_or(0, |header| header.names.len());
        let is_row = |line: &&Line| !line.fields.is_comment() && shape.judge(line) == Verdict::Row;
        let rows: Vec<&Line> = lines[start..].iter().filter(is_row).collect();
        let is_quoted = rows.first().is_some_and(|row| has_row_name(head, lines_before, row));
        let first = header.as_ref().map_or(Ok(First::Named), |h| h.first(&rows, is_quoted))?;

        let mut names = header.map(|header| header.names);
        if let Some(names) = names.as_mut().filter(|_| first != First::Named) {
            names.insert(0, String::new());
            shape.named += 1;
        }
        let column = |field: usize| {
            let name = names.as_ref().map(|names| names.get(field).cloned().unwrap_or_default());
            Column::new(field, name, rows.iter().filter_map(|row| row.cells.get(field).copied()))
        };
        let fields = usize::from(first == First::RowNames)..shape.width.max(shape.named);
        let mut columns: Vec<Column> = fields.map(column).collect();
        Column::share_decimal_mark(&mut columns);
        let may_be_one_column = dialect == Dialect::Separated(b',')
            && names.is_none()
            && lines[..start].last().is_some_and(is_one_name)
            && rows.iter().all(|row| is_one_number(row));
        let rows = rows.len();
        lines.truncate(start);
        Ok(Self { dialect, shape, columns, above: lines, rows, may_be_one_column })
    }
}

/// Tabs, semicolons and bars are seldom in a row by chance, so they win if they fit most rows.
/// Commas and spaces often are, and the one that leaves less text wins.
fn choose_dialect(
    head: &[u8],
    split: &mut impl FnMut(Dialect) -> Vec<Line>,
) -> (Dialect, Vec<Line>) {
    let separated = b",|;\t".iter().filter(|byte| head.contains(byte));
    let dialects = [Dialect::Spaced].into_iter().chain(separated.map(|&b| Dialect::Separated(b)));
    let mut tries: Vec<_> = dialects.map(|dialect| (dialect.clone(), split(dialect))).collect();
    let weight = |lines: &[Line]| {
        lines.iter().filter(|line| line.cells.len() > 1).map(Line::weight).sum::<f64>()
    };
    let most = tries.iter().map(|(_, lines)| weight(lines)).fold(0.0, f64::max);
    let merit = |(dialect, lines): &(Dialect, Vec<Line>)| match dialect {
        Dialect::Separated(b'|' | b';' | b'\t') if 2.0 * weight(lines) > most => f64::INFINITY,
        _ => {
            let not_text = |line: &Line| 1.0 - line.texts() as f64 / line.cells.len() as f64;
            lines.iter().map(|line| line.weight() * not_text(line)).sum()
        }
    };
    tries.sort_by(|a, b| merit(a).total_cmp(&merit(b)));
    let (dialect, lines) = tries.pop().expect("spaces are always tried");

    let whole = split(Dialect::Lines);
    let whole = whole.iter().filter(|line| !line.fields.is_comment());
    let (paired, names): (BTreeSet<u64>, Vec<Vec<String>>) =
        whole.filter_map(|line| Some((line.number, pairs::names_in(line.fields.get(0))?))).unzip();
    let others = lines.iter().filter(|line| line.numbers() >= 2 && !paired.contains(&line.number));
    if paired.len() <= others.count() {
        return (dialect, lines);
    }
    let dialect = Dialect::Named(usual_names(&names));
    (dialect.clone(), split(dialect))
}

/// In the order in which they come, and without those of the odd line of settings.
fn usual_names(lines: &[Vec<String>]) -> Vec<String> {
    let mut counts: Vec<(&String, usize)> = Vec::new();
    for name in lines.iter().flatten() {
        match counts.iter().position(|(known, _)| *known == name) {
            Some(place) => counts[place].1 += 1,
            None if counts.len() < MOST_PAIRS => counts.push((name, 1)),
            None => {}
        }
    }
    counts.retain(|&(_, count)| count > usize::from(lines.len() > 3));
    counts.into_iter().map(|(name, _)| name.clone()).collect()
}

/// The first lines. A fault that stops them is left in `fault`.
fn split(
    mut head: &[u8],
    dialect: Dialect,
    lines_before: u64,
    fault: &mut Option<TableError>,
) -> Vec<Line> {
    let (mut records, mut lines) = (Records::new(dialect, lines_before), Vec::new());
    while lines.len() < LOOKED_AT
        && records.advance(&mut head, true).map_err(|error| *fault = Some(error)) == Ok(true)
    {
        lines.push(Line::new(records.line, &records.fields));
    }
    lines
}

/// Where among `lines` another table starts, with the `wanted` names under another header.
fn next_table(lines: &[Line], wanted: &[String]) -> Option<usize> {
    let (mut header, mut has_rows) = (None, false);
    for (k, line) in lines.iter().enumerate() {
        if line.numbers() == 0 && line.texts() > 1 {
            let names: Vec<String> = line.fields.iter().map(name_of).collect();
            if wanted.iter().filter(|&name| has_any(&names, std::slice::from_ref(name))).count() > 1
            {
                if has_rows && header.as_ref() != Some(&names) {
                    return Some(k);
                }
                header = Some(names);
            }
        }
        has_rows |= header.is_some() && line.weight() == 1.0;
    }
    None
}

/// Where the rows start among `lines`.
fn first_row(lines: &[Line], shape: &Shape, wanted: &[String]) -> usize {
    let is_like_a_setting = |line: &Line| line.starts_with_letter() && !shape.starts_with_letter;
    let is_clean = |line: &Line| {
        line.weight() > 0.0
            && line.cells.len() == shape.width
            && shape.words(line) == 0
            && !is_like_a_setting(line)
            && !header::is_numbered(line)
    };
    let clean_from = |from: usize| (from..lines.len()).find(|&k| is_clean(&lines[k]));
    let has_wanted = |line: &Line| {
        line.numbers() == 0
            && Header::of(line, shape, wanted).is_some_and(|h| has_any(&h.names, wanted))
    };
    // A few rows above the wanted header are settings, or were sent before a reset.
    let mut clean = clean_from(0).unwrap_or(lines.len());
    if let Some(header) = lines.iter().take(clean + TELLING).position(has_wanted) {
        clean = clean_from(header).unwrap_or(clean);
    }

    // Rows with faults may come first.
    let may_be_row = |line: &&Line| {
        // Dashes there stand for units.
        let readings = || shape.numeric.iter().map(|&field| line.fields.get(field));
        let is_dead = line.texts() == 0 && !readings().all(|field| field == b"-")
            || readings().all(is_failure) && shape.words(line) == 1
            || shape.is_stamped && line.starts_with_digits();
        line.fields.is_comment() && line.numbers() > 0
            || shape.judge(line) != Verdict::NoRow
                && (shape.numbers(line) > 0 || is_dead)
                && line.cells.len() >= if shape.is_spaced { shape.width } else { 2 }
                && !(header::is_numbered(line) || header::is_rule(line) || line.fields.is_comment())
    };
    let start = clean - lines[..clean].iter().rev().take_while(may_be_row).count();
    let is_under_header = lines[..start]
        .last()
        .is_some_and(|line| line.numbers() == 0 && Header::of(line, shape, wanted).is_some());
    let is_doubtful =
        |line: &Line| is_like_a_setting(line) || line.fields.iter().all(<[u8]>::is_empty);
    let last_doubtful = (start..clean).rfind(|&k| is_doubtful(&lines[k]));
    last_doubtful.filter(|_| !is_under_header && start + clean > 0).map_or(start, |k| k + 1)
}

/// Whether the row starts with a number in quotes, though it has others without.
fn has_row_name(head: &[u8], lines_before: u64, row: &Line) -> bool {
    let place = (row.number - lines_before - 1) as usize;
    let line = head.split(|&byte| byte == b'\n').nth(place).unwrap_or_default();
    let quoted = line.iter().filter(|&&byte| byte == b'"').count() / 2;
    let is_count = row.fields.get(0).iter().all(u8::is_ascii_digit);
    line.starts_with(b"\"") && is_count && quoted <= row.texts() + 1
}

/// Whether the line is one word, with at most a unit after it.
fn is_one_name(line: &Line) -> bool {
    let name = name_of(line.fields.get(0));
    let word = name.split(['(', '[']).next().unwrap_or_default().trim_end();
    line.cells.len() == 1 && word.chars().all(|c| c.is_alphanumeric() || c == '_')
}

fn is_one_number(row: &Line) -> bool {
    let are_digits = |field: &[u8]| field.iter().all(u8::is_ascii_digit);
    row.cells.len() <= 2 && !row.fields.get(0).contains(&b'.') && are_digits(row.fields.raw(1))
}
