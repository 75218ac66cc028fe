//! Lines of `name:value` or `name=value`, as a serial plotter takes them.

use std::ops::Range;

use super::names::is_unit;
use super::number::Cell;
use super::text::name_of;

/// What can end a value, and come before a name.
const SEPARATORS: &[u8] = b",;|\t>{}";

/// Where each name and its value lie in `line`.
fn pairs(line: &[u8]) -> impl Iterator<Item = [Range<usize>; 2]> {
    let mut from = 0;
    (0..line.len()).filter(|&at| b":=".contains(&line[at])).filter_map(move |mark| {
        let pair = [name(line, from.min(mark)..mark)?, value(line, mark + 1)];
        from = pair[1].end;
        Some(pair)
    })
}

/// The name at the end of `before`: from the first word after the last separator that starts with
/// a letter. So the colons of a time of day have none.
fn name(line: &[u8], before: Range<usize>) -> Option<Range<usize>> {
    /// No name is longer, and looking no further back keeps a line's cost in step with its length.
    const LONGEST: usize = 80;
    let end = before.start + line[before.clone()].trim_ascii_end().len();
    let least = before.start.max(end.saturating_sub(LONGEST));
    let is_break = |&at: &usize| SEPARATORS.contains(&line[at]) || line[at..].starts_with(b"  ");
    let start = (least..end).rfind(is_break).map_or(least, |at| at + 1);
    let starts_word = |at: usize| at == 0 || b" \"".contains(&line[at - 1]) || is_break(&(at - 1));
    let mut words = (start..end).filter(|&at| line[at].is_ascii_alphabetic() && starts_word(at));
    let first = words.next()?;
    // A word right after the last value may be its unit.
    let is_its_unit =
        |&next: &usize| start == before.start && start > 0 && is_unit(&name_of(&line[first..next]));
    Some(words.next().filter(is_its_unit).unwrap_or(first)..end)
}

/// The value that starts at or after `from`, without any unit.
fn value(line: &[u8], from: usize) -> Range<usize> {
    let start = from + line[from..].iter().take_while(|byte| b" \t\"".contains(byte)).count();
    let is_decimal_comma =
        |at: usize| matches!(line[at - 1..], [b'0'..=b'9', b',', b'0'..=b'9', ..]);
    let is_end =
        |&at: &usize| line[at] == b' ' || SEPARATORS.contains(&line[at]) && !is_decimal_comma(at);
    let end = (start..line.len()).find(is_end).unwrap_or(line.len());
    let number = (start..end).rfind(|&at| line[at].is_ascii_digit()).map(|last| start..last + 1);
    number.filter(|number| Cell::read(&line[number.clone()]).is_number()).unwrap_or(start..end)
}

/// The names in a line that is made of pairs, two or more of them with numbers.
pub(super) fn names_in(line: &[u8]) -> Option<Vec<String>> {
    let pairs: Vec<_> = pairs(line).collect();
    let is_number = |text: &&[u8]| Cell::read(text).is_number();
    let before = line[..pairs.first()?[0].start].split(|byte| b",;|\t ".contains(byte));
    let values = pairs.iter().map(|[_, value]| &line[value.clone()]);
    (values.filter(is_number).count() >= 2 && before.filter(is_number).count() < 2)
        .then(|| pairs.iter().map(|[name, _]| name_of(&line[name.clone()])).collect())
}

/// Sets `spans` to the value of each of `names`, and then the text before the first. A line with
/// none of them is left as it is.
pub(super) fn arrange(line: &[u8], names: &[String], spans: &mut Vec<Range<usize>>) {
    let mut is_first = true;
    for [name, value] in pairs(line) {
        let text = name_of(&line[name.clone()]);
        let Some(field) = names.iter().position(|known| *known == text) else { continue };
        if std::mem::take(&mut is_first) {
            let stamp = line[..name.start].iter().rposition(u8::is_ascii_alphanumeric);
            spans.clear();
            spans.resize(names.len(), 0..0);
            spans.push(0..stamp.map_or(0, |last| last + 1));
        }
        // Two lines that ran together do not show which value belongs with which.
        spans[field] = if spans[field].is_empty() { value } else { name };
    }
}
