//! The reader of free text. The numbers are the cells, and the words before one are its name. A
//! name that comes again starts the next row. All else is decoration.

use std::collections::BTreeMap;

use super::column::{TELLING, counted};
use super::names::{has_any, take_turns};
use super::pairs::{Pair, pairs};
use super::text::name_of;
use super::{Cell, Collector, Column, Fields, FlawKind, Found, Layout, Line, Reader, Result};

/// The most names that become columns.
const MOST_NAMES: usize = 256;

struct Value<'a> {
    heading: String,
    name: String,
    text: &'a [u8],
}

#[derive(Default)]
pub(super) struct Free {
    has_lists: bool,
    /// The last line of only words and a colon, which heads the lines below it.
    heading: String,
    /// The field of each name. One more holds what stands before a row's first name.
    fields: BTreeMap<String, usize>,
    /// The field with which a row of several lines begins, or `None` if a row is one line.
    leader: Option<usize>,
    /// The row so far, the fields that it has, its last line, and whether it has been passed on.
    row: Fields,
    is_filled: Vec<bool>,
    line: u64,
    is_sent: bool,
}

/// What the first `lines` show, if there are more rows of named numbers than lines of bare ones.
pub(super) fn layout(lines: &[Line], wanted: &[String]) -> Option<Layout> {
    let mut reader = Free { has_lists: has_lists(lines), ..Free::default() };
    let (mut named, mut bare, mut marked) = (Vec::new(), 0, 0);
    for &(line, text) in lines {
        let (pairs, values) = reader.values(text);
        let numbers: Vec<&Pair> = pairs.iter().filter(|pair| pair.is_number).collect();
        let names = numbers.iter().filter(|pair| !pair.name.is_empty() && pair.place == 0).count();
        let marks = numbers.iter().filter(|pair| pair.is_marked).count();
        // One number before the names may be a clock.
        let starts_bare = numbers.get(1).is_some_and(|second| second.name.is_empty());
        let is_list = numbers.first().is_some_and(|first| first.is_marked);
        if !starts_bare && (2 * names > numbers.len() || marks >= 2 || is_list) {
            marked += usize::from(marks >= 2 || marks == numbers.len());
            named.push((line, values));
        } else if !numbers.is_empty() {
            bare += 1;
        } else if !values.is_empty() {
            named.push((line, values));
        }
    }

    let columns = columns(named.iter().flat_map(|(_, values)| values));
    let is_numeric = |texts: &[&[u8]]| texts.iter().any(|text| Cell::read_any(text).is_number());
    let rows = columns.iter().filter(|(_, texts)| is_numeric(texts)).map(|c| c.1.len()).max()?;
    if rows < bare || rows == bare && rows < TELLING {
        return None;
    }
    // A setting or a status line has names too, but not in most rows.
    let is_kept = |(name, texts): &(String, Vec<&[u8]>)| {
        2 * texts.len() > rows || has_any(std::slice::from_ref(name), wanted)
    };
    let mut kept = Vec::new();
    for (field, (name, texts)) in columns.into_iter().filter(is_kept).take(MOST_NAMES).enumerate() {
        reader.fields.insert(name.clone(), field);
        kept.push(Column { has_loose_name: true, ..Column::new(field, Some(name), &texts) });
    }
    reader.leader = reader.find_leader(&named, rows);
    let names: Vec<String> = reader.fields.keys().cloned().collect();
    if !has_any(&names, &["time".into()]) {
        kept.push(Column { field: kept.len(), name: Some("time".into()), ..Column::default() });
    }
    let is_likely = rows > 2 || has_any(&names, wanted) && reader.leader.unwrap_or(0) == 0;
    let is_firm = 2 * marked > named.len();
    Some(Layout { reader: Reader::Free(reader), columns: kept, rows, is_likely, is_firm })
}

/// Whether most runs of digits and commas are no number, as `1,2,3` is not.
fn has_lists(lines: &[Line]) -> bool {
    let runs = lines.iter().flat_map(|(_, line)| line.split(|b| !b"0123456789.,-".contains(b)));
    let has_comma = |run: &&[u8]| run.windows(3).any(|w| w[1] == b',' && w[0].is_ascii_digit());
    let is_number =
        |run: &[u8]| Cell::read(run.strip_suffix(b",").unwrap_or(run), None).is_number();
    let counts = counted(runs.filter(has_comma).map(is_number));
    counts.get(&false) >= counts.get(&true)
}

/// Each name with its values, in the order in which they first come.
fn columns<'a, 'b: 'a>(
    values: impl Iterator<Item = &'a Value<'b>> + Clone,
) -> Vec<(String, Vec<&'b [u8]>)> {
    let mut headings: BTreeMap<&str, Vec<&[u8]>> = BTreeMap::new();
    for value in values.clone() {
        headings.entry(&value.name).or_default().push(value.heading.as_bytes());
    }
    let kinds: BTreeMap<_, _> =
        headings.iter().map(|(name, all)| (*name, (take_turns(all), all.len()))).collect();
    let (mut columns, mut places) = (Vec::new(), BTreeMap::new());
    for value in values {
        let name = match kinds[&*value.name] {
            (true, _) => format!("{} {}", value.heading, value.name),
            (_, 1) => without_counter(&value.name).into(),
            _ => value.name.clone(),
        };
        let place = *places.entry(name.clone()).or_insert(columns.len());
        if place == columns.len() {
            columns.push((name, Vec::new()));
        }
        columns[place].1.push(value.text);
    }
    columns
}

/// The `temp` of `Sample 17 temp`.
fn without_counter(name: &str) -> &str {
    let is_after_number = |&at: &usize| name[..at].ends_with(|c: char| c.is_ascii_digit());
    let space = name.rmatch_indices(' ').map(|(at, _)| at).find(is_after_number);
    space.map_or(name, |at| &name[at + 1..])
}

impl Free {
    fn values<'a>(&mut self, line: &'a [u8]) -> (Vec<Pair>, Vec<Value<'a>>) {
        let is_comment = matches!(line, [b'#' | b'%', b' ', ..] | [b'/', b'/', ..]);
        let pairs = if is_comment { Vec::new() } else { pairs(line, self.has_lists) };
        if let (Some(words), []) = (line.trim_ascii_end().strip_suffix(b":"), &pairs[..]) {
            self.heading =
                name_of(words.rsplit(|byte| b"]>".contains(byte)).next().unwrap_or(words));
        }
        let value = |pair: &Pair| {
            let (name, heading) =
                (name_of(&line[pair.name.clone()]), name_of(&line[pair.heading.clone()]));
            Value {
                heading: if heading.is_empty() { self.heading.clone() } else { heading },
                name: if pair.place == 0 { name } else { format!("{name} {}", pair.place + 1) },
                text: &line[pair.value.clone()],
            }
        };
        let values = pairs.iter().filter(|pair| !pair.name.is_empty()).map(value).collect();
        (pairs, values)
    }

    fn field(&self, Value { heading, name, .. }: &Value) -> Option<usize> {
        let headed = || self.fields.get(&format!("{heading} {name}"));
        self.fields
            .get(name)
            .or_else(headed)
            .or_else(|| self.fields.get(without_counter(name)))
            .copied()
    }

    /// The first name, unless the log starts inside a row, and empty lines show where rows begin.
    fn find_leader(&self, lines: &[(u64, Vec<Value>)], rows: usize) -> Option<usize> {
        let known = |values: &[Value]| values.iter().filter_map(|value| self.field(value)).count();
        if lines.iter().any(|(_, values)| known(values) >= self.fields.len()) {
            return None;
        }
        let after_gaps = lines.windows(2).filter(|pair| pair[1].0 > pair[0].0 + 1);
        let mut openers = counted(after_gaps.filter_map(|pair| self.field(pair[1].1.first()?)));
        openers.retain(|_, count| 2 * *count >= rows);
        Some(openers.keys().next().copied().filter(|_| openers.len() == 1).unwrap_or(0))
    }

    pub fn take(&mut self, (line, text): Line, out: &mut Collector) -> Result<()> {
        let (pairs, values) = self.values(text);
        let known: Vec<_> = values.iter().filter_map(|v| Some((self.field(v)?, v.text))).collect();
        let Some(&(first, _)) = known.first() else {
            if self.line > 0 && text.iter().any(u8::is_ascii_alphanumeric) && !text.ends_with(b":")
            {
                out.note(FlawKind::NoRow, line, text);
            }
            return Ok(());
        };
        let is_next = self.leader.is_none_or(|leader| leader == first)
            || known.iter().any(|&(field, _)| self.is_filled.get(field) != Some(&false));
        for (k, &(field, value)) in known.iter().enumerate() {
            if k == 0 && is_next || self.is_filled[field] {
                self.send(out)?;
                let first_name = pairs.iter().find(|pair| !pair.name.is_empty());
                self.start_row(&text[..first_name.map_or(0, |pair| pair.name.start)]);
            }
            self.row.set(field, value);
            (self.is_filled[field], self.line) = (true, line);
        }
        // A live source gets its answer as soon as there is nothing more to wait for.
        let Found { numbers, label, texts, .. } = &out.found;
        let mut wanted = numbers.iter().chain(label).map(|c| c.field).chain(texts.iter().copied());
        let is_whole = wanted.all(|field| self.is_filled.get(field) != Some(&false));
        if is_whole || self.leader.is_none() { self.send(out) } else { Ok(()) }
    }

    fn start_row(&mut self, prefix: &[u8]) {
        let time = self.fields.len();
        self.row = Fields { bytes: Vec::new(), spans: vec![0..0; time + 1] };
        (self.is_filled, self.is_sent) = (vec![false; time], false);
        let end = prefix.iter().rposition(u8::is_ascii_alphanumeric).map_or(0, |last| last + 1);
        self.row.set(time, prefix[..end].strip_prefix(b"[").unwrap_or(&prefix[..end]));
    }

    /// Passes on the row so far, once, if it has any of the readings.
    pub fn send(&mut self, out: &mut Collector) -> Result<()> {
        let has = |column: &Column| self.is_filled.get(column.field) == Some(&true);
        if self.is_sent || !out.found.numbers[..out.found.readings.len()].iter().any(has) {
            return Ok(());
        }
        self.is_sent = true;
        out.push(&self.row, self.line)
    }
}
