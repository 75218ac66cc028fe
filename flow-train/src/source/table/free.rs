//! The reader of free text. The numbers are the cells, and the words before one are its name. A
//! name that comes again starts the next row. All else is decoration.

use std::collections::BTreeMap;

use super::column::{TELLING, counted};
use super::names::{is_among, take_turns};
use super::pairs::{Pair, pairs};
use super::text::name_of;
use super::{Cell, Collector, Column, Fields, FlawKind, Found, Layout, Line, Reader, Result};

/// The most names that become columns.
const MOST_NAMES: usize = 256;
/// The most bytes that are kept of what stands before a row's first name.
const LONGEST_PREFIX: usize = 256;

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
    for &line in lines {
        let mut pairs = reader.pairs(line.1);
        let numbers: Vec<&Pair> = pairs.iter().filter(|pair| pair.is_number).collect();
        let names = numbers.iter().filter(|pair| !pair.name.is_empty() && pair.place == 0).count();
        let marks = numbers.iter().filter(|pair| pair.is_marked).count();
        let is_list = numbers.first().is_none_or(|first| first.is_marked);
        // One number before the names may be a clock.
        let starts_bare = numbers.get(1).is_some_and(|second| second.name.is_empty());
        if starts_bare || !(2 * names > numbers.len() || marks >= 2 || is_list) {
            bare += 1;
        } else if !pairs.is_empty() {
            marked += usize::from(marks >= numbers.len().clamp(1, 2));
            pairs.retain(|pair| !pair.name.is_empty());
            named.push((line, pairs));
        }
    }

    let mut all = columns(&named);
    let is_numeric = |texts: &&Vec<&[u8]>| texts.iter().any(|t| Cell::read_any(t).is_number());
    let rows = all.iter().map(|(_, texts)| texts).filter(is_numeric).map(Vec::len).max()?;
    if rows < bare || rows == bare && rows < TELLING {
        return None;
    }
    // A setting or a status line has names too, but not in most rows.
    all.retain(|(name, texts)| 2 * texts.len() > rows || is_among(wanted, name));
    let mut columns = Vec::new();
    for (field, (name, texts)) in all.into_iter().take(MOST_NAMES).enumerate() {
        reader.fields.insert(name.clone(), field);
        columns.push(Column { has_loose_name: true, ..Column::new(field, Some(name), &texts) });
    }
    if !reader.fields.keys().any(|name| name.eq_ignore_ascii_case("time")) {
        columns.push(Column::new(columns.len(), Some("time".into()), &[]));
    }
    reader.leader = reader.find_leader(&named, rows);
    let is_wanted = reader.fields.keys().any(|name| is_among(wanted, name));
    let is_likely = rows > 2 || is_wanted && reader.leader.unwrap_or(0) == 0;
    let is_firm = 2 * marked > named.len();
    Some(Layout { reader: Reader::Free(reader), columns, rows, is_likely, is_firm })
}

/// Whether most runs of digits and commas are no number, as `1,2,3` is not.
fn has_lists(lines: &[Line]) -> bool {
    let runs = lines.iter().flat_map(|(_, line)| line.split(|b| !b"0123456789.,-".contains(b)));
    let runs = runs.map(|run| run.strip_suffix(b",").unwrap_or(run));
    let with_commas = runs.filter(|run| run.iter().skip(1).any(|&byte| byte == b','));
    let counts = counted(with_commas.map(|run| Cell::read(run, None).is_number()));
    counts.get(&false) >= counts.get(&true)
}

/// Each name with its values, in the order in which they first come.
fn columns<'a>(lines: &[(Line<'a>, Vec<Pair>)]) -> Vec<(String, Vec<&'a [u8]>)> {
    let mut headings: BTreeMap<&str, Vec<&[u8]>> = BTreeMap::new();
    for pair in lines.iter().flat_map(|(_, pairs)| pairs) {
        headings.entry(&pair.name).or_default().push(pair.heading.as_bytes());
    }
    let mut is_shared = BTreeMap::new();
    let (mut columns, mut places) = (Vec::new(), BTreeMap::new());
    for ((_, line), pairs) in lines {
        for Pair { heading, name, value, .. } in pairs {
            let name = match &headings[&name[..]][..] {
                [_] => without_counter(name).into(),
                all if *is_shared.entry(name).or_insert_with(|| take_turns(all)) => {
                    format!("{heading} {name}")
                }
                _ => name.clone(),
            };
            let place = *places.entry(name.clone()).or_insert(columns.len());
            columns.extend((place == columns.len()).then_some((name, Vec::new())));
            columns[place].1.push(&line[value.clone()]);
        }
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
    fn pairs(&mut self, line: &[u8]) -> Vec<Pair> {
        if matches!(line, [b'#' | b'%', b' ', ..] | [b'/', b'/', ..]) {
            return Vec::new();
        }
        let pairs = pairs(line, &self.heading, self.has_lists);
        if let (Some(words), []) = (line.trim_ascii_end().strip_suffix(b":"), &pairs[..]) {
            let stamp = memchr::memrchr2(b']', b'>', words).map_or(0, |end| end + 1);
            self.heading = name_of(&words[stamp..]);
        }
        pairs
    }

    fn field(&self, Pair { heading, name, .. }: &Pair) -> Option<usize> {
        let field = |name: &str| self.fields.get(name).copied();
        field(name).or_else(|| field(&format!("{heading} {name}")).or(field(without_counter(name))))
    }

    /// The first name, unless the log starts inside a row, and empty lines show where rows begin.
    fn find_leader(&self, lines: &[(Line, Vec<Pair>)], rows: usize) -> Option<usize> {
        let known = |pairs: &[Pair]| pairs.iter().filter_map(|pair| self.field(pair)).count();
        if lines.iter().any(|(_, pairs)| known(pairs) >= self.fields.len()) {
            return None;
        }
        let after_gaps = lines.windows(2).filter(|two| two[1].0.0 > two[0].0.0 + 1);
        let mut usual = counted(after_gaps.filter_map(|two| self.field(two[1].1.first()?)));
        usual.retain(|_, count| 2 * *count >= rows);
        Some(usual.keys().next().copied().filter(|_| usual.len() == 1).unwrap_or(0))
    }

    pub fn take(&mut self, (line, text): Line, out: &mut Collector) -> Result<()> {
        let pairs = self.pairs(text);
        let known: Vec<_> = pairs.iter().filter_map(|p| Some((self.field(p)?, p))).collect();
        let Some(&(first, Pair { words, .. })) = known.first() else {
            let is_message = text.iter().any(u8::is_ascii_alphabetic) && !text.ends_with(b":");
            if self.line > 0 && (is_message || !pairs.is_empty()) {
                out.note(FlawKind::NoRow, line, text);
            }
            return Ok(());
        };
        let is_next = self.leader.is_none_or(|leader| leader == first)
            || known.iter().any(|&(field, _)| !self.lacks(field));
        for (k, &(field, pair)) in known.iter().enumerate() {
            if k == 0 && is_next || !self.lacks(field) {
                self.send(out)?;
                self.start_row(&text[..words.start.min(LONGEST_PREFIX)]);
            }
            self.row.set(field, &text[pair.value.clone()]);
            (self.is_filled[field], self.line) = (true, line);
        }
        // A live source gets its answer as soon as there is nothing more to wait for.
        let Found { numbers, label, texts, .. } = &out.found;
        let mut wanted = numbers.iter().chain(label).map(|c| c.field).chain(texts.iter().copied());
        let is_whole = !wanted.any(|field| self.lacks(field));
        if is_whole || self.leader.is_none() { self.send(out) } else { Ok(()) }
    }

    fn lacks(&self, field: usize) -> bool {
        self.is_filled.get(field) == Some(&false)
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
        let readings = &out.found.numbers[..out.found.readings.len()];
        if self.line == 0 || self.is_sent || readings.iter().all(|column| self.lacks(column.field))
        {
            return Ok(());
        }
        self.is_sent = true;
        out.push(&self.row, self.line)
    }
}
