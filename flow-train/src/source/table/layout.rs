//! Works out a table's separator, header and columns from its first lines.

use std::collections::BTreeMap;

use super::TableError;
use super::columns::Column;
use super::number::Cell;
use super::records::{Dialect, Records, is_comment};

/// The most records that are looked at.
const LOOKED_AT: usize = 2000;

pub(super) struct Layout {
    pub dialect: Dialect,
    /// The last line above the data.
    pub top: u64,
    /// The fields in a row.
    pub width: usize,
    pub columns: Vec<Column>,
}

struct Row {
    line: u64,
    texts: Vec<String>,
    cells: Vec<Cell>,
    is_comment: bool,
}

impl Row {
    fn cell(&self, field: usize) -> Cell {
        self.cells.get(field).copied().unwrap_or(Cell::Missing)
    }

    fn not_text(&self) -> usize {
        self.cells.iter().filter(|&&cell| cell != Cell::Text).count()
    }

    fn could_be_data(&self) -> bool {
        !self.is_comment
            && self.not_text() >= 2
            && self.cells.iter().any(|cell| cell.value().is_some())
    }

    /// The texts as column names: without a comment mark, and without empty ones at the end.
    fn names(&self) -> Vec<String> {
        let mut names = self.texts.clone();
        if self.is_comment && names[0] != "#" {
            names[0] = names[0].trim_start_matches(['#', '%', '/', ' ']).into();
        }
        names.truncate(names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
        names
    }
}

impl Layout {
    /// `head` is the start of the file, in whole lines.
    pub fn of(head: &[u8]) -> Result<Self, TableError> {
        let (dialect, rows) = choose_dialect(head)?;
        let width = commonest_width(&rows).ok_or(TableError::NoRows)?;
        let typical: Vec<&Row> =
            rows.iter().filter(|row| row.could_be_data() && row.cells.len() == width).collect();
        let is_numeric = |&field: &usize| {
            let numbers = typical.iter().filter(|row| row.cell(field).value().is_some()).count();
            numbers > 0
                && 2 * numbers
                    >= typical.iter().filter(|row| row.cell(field) != Cell::Missing).count()
        };
        let numeric: Vec<usize> = (0..width).filter(is_numeric).collect();

        let (above, data) = rows.split_at(first_data_row(&rows, &numeric, width));
        let data: Vec<&Row> = data.iter().filter(|row| !row.is_comment).collect();
        let is_used = |&field: &usize| typical.iter().any(|row| !row.texts[field].is_empty());
        // Empty fields at the end are taken for stray separators, unless the rows look like R's.
        let is_from_r = data.first().is_some_and(|row| has_row_name(head, row));
        let used =
            if is_from_r { width } else { (0..width).rfind(is_used).map_or(0, |last| last + 1) };
        let header = header(above, &numeric, used, width, dialect);
        let width = width.max(header.as_ref().map_or(0, |(names, skipped)| names.len() + skipped));

        let (names, skipped) = header.map_or((None, 0), |(names, skipped)| (Some(names), skipped));
        let mut columns: Vec<Column> = (skipped..width)
            .map(|field| {
                let name = names
                    .as_ref()
                    .map(|names| names.get(field - skipped).cloned().unwrap_or_default());
                let cells: Vec<Cell> =
                    data.iter().filter_map(|row| row.cells.get(field).copied()).collect();
                Column::new(field, name, &cells)
            })
            .collect();
        Column::share_decimal_mark(&mut columns, dialect.separator);
        Ok(Self { dialect, top: above.last().map_or(0, |row| row.line), width, columns })
    }
}

/// Tabs, semicolons and bars are seldom in a row by chance, so they win if they fit most rows.
/// Commas and spaces often are, and the one that leaves less text wins.
fn choose_dialect(head: &[u8]) -> Result<(Dialect, Vec<Row>), TableError> {
    let returns_only = !head.contains(&b'\n');
    let mut fault = None;
    let readings = b"\t;|, ".map(|separator| {
        let dialect = Dialect { separator, returns_only };
        (dialect, split(head, dialect, &mut fault))
    });
    let fitting = |rows: &[Row]| rows.iter().filter(|row| row.could_be_data()).count();
    let most = readings.iter().map(|(_, rows)| fitting(rows)).max().unwrap_or(0);
    let merit = |(dialect, rows): &(Dialect, Vec<Row>)| {
        if b"\t;|".contains(&dialect.separator) && 2 * fitting(rows) > most {
            return f64::INFINITY;
        }
        let data = rows.iter().filter(|row| row.could_be_data());
        data.map(|row| row.not_text() as f64 / row.cells.len() as f64).sum()
    };
    let best = readings.into_iter().rev().max_by(|a, b| merit(a).total_cmp(&merit(b)));
    best.filter(|_| most > 0).ok_or(fault.unwrap_or(TableError::NoRows))
}

/// The first rows. If a fault stops them short, it is left in `fault`.
fn split(head: &[u8], dialect: Dialect, fault: &mut Option<TableError>) -> Vec<Row> {
    let (mut records, mut rows) = (Records::new(head, dialect), Vec::new());
    while rows.len() < LOOKED_AT
        && records.advance().map_err(|error| *fault = Some(error)) == Ok(true)
    {
        rows.push(Row {
            line: records.line,
            texts: records.fields.iter().map(super::text_of).collect(),
            cells: records.fields.iter().map(Cell::read).collect(),
            is_comment: is_comment(&records.fields[0]),
        });
    }
    rows
}

/// Whether the row starts with a number in quotes, though it has others without.
fn has_row_name(head: &[u8], row: &Row) -> bool {
    let line = head.split(|&byte| byte == b'\n').nth(row.line as usize - 1).unwrap_or_default();
    let quoted = line.iter().filter(|&&byte| byte == b'"').count() / 2;
    let texts = row.cells.iter().filter(|&&cell| cell == Cell::Text).count();
    line.starts_with(b"\"") && row.cell(0).value().is_some() && quoted <= texts + 1
}

fn commonest_width(rows: &[Row]) -> Option<usize> {
    let mut counts = BTreeMap::new();
    for row in rows.iter().filter(|row| row.could_be_data()) {
        *counts.entry(row.cells.len()).or_insert(0) += 1;
    }
    counts.into_iter().max_by_key(|&(_, count)| count).map(|(width, _)| width)
}

fn first_data_row(rows: &[Row], numeric: &[usize], width: usize) -> usize {
    let has_number = |row: &Row| numeric.iter().any(|&field| row.cell(field).value().is_some());
    let has_text = |row: &Row| numeric.iter().any(|&field| row.cell(field) == Cell::Text);
    let is_full = |row: &Row| !row.is_comment && row.cells.len() >= width;
    // pandas numbers the columns that have no names, after an empty name for its index.
    let is_numbered_header = |row: &Row| {
        width > 2
            && row.texts[0].is_empty()
            && row.texts[1..].iter().zip(0..).all(|(text, k)| *text == k.to_string())
    };
    let is_clean =
        |row: &Row| is_full(row) && has_number(row) && !has_text(row) && !is_numbered_header(row);
    let first_clean = rows.iter().position(is_clean).unwrap_or(rows.len());
    // Faulty rows just above it are data too, to be counted or reported rather than taken for titles.
    let is_faulty = |row: &&Row| match (row.is_comment, is_full(row)) {
        (true, _) => false,
        (false, true) => {
            !is_numbered_header(row)
                && (has_number(row) || row.not_text() >= numeric.len() && !has_text(row))
        }
        (false, false) => has_number(row) && !has_text(row),
    };
    first_clean - rows[..first_clean].iter().rev().take_while(is_faulty).count()
}

/// The column names, and how many fields come before the first named one.
fn header(
    above: &[Row],
    numeric: &[usize],
    used: usize,
    width: usize,
    dialect: Dialect,
) -> Option<(Vec<String>, usize)> {
    let as_header = |row: &Row| {
        let mut names = row.names();
        if row.is_comment && dialect.separator == b' ' && names.len() > used {
            names.remove(0);
        }
        // R leaves out the name of its column of row names.
        let skipped = usize::from(names.len() + 1 == used && row.texts.len() < width && used > 2);
        let is_named = |&field: &usize| {
            field == 0 || names.get(field - skipped).is_some_and(|name| !name.is_empty())
        };
        let fits = names.len() >= 2 && (names.len() <= width || dialect.separator != b' ');
        (fits && numeric.iter().all(is_named)).then_some((names, skipped))
    };
    let (comments, plain): (Vec<&Row>, Vec<&Row>) =
        above.iter().rev().partition(|row| row.is_comment);
    let mut candidates = plain.into_iter().take(4).filter_map(as_header);
    match (candidates.next(), candidates.next()) {
        (Some((lower, _)), Some(upper)) if lower.iter().any(|name| is_unit(name)) => Some(upper),
        (Some(lower), _) => Some(lower),
        (None, _) => comments.first().and_then(|row| as_header(row)),
    }
}

/// Whether a cell under a header is a unit rather than a name.
fn is_unit(text: &str) -> bool {
    const UNITS: &[&str] = &[
        "ppm", "lux", "lx", "degC", "Pa", "hPa", "kPa", "bar", "mV", "mA", "mm", "kg", "Hz", "rpm",
    ];
    text.starts_with(['(', '[', '°', '%', 'µ']) || UNITS.contains(&text)
}
