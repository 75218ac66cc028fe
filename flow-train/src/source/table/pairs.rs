//! Finds the values in a line of free text, and the words that name them.

use std::ops::Range;

use super::names::is_unit;
use super::text::{decoded, name_of};

/// No name has more words or bytes. The limits keep a line's cost in step with its length.
const MOST_WORDS: usize = 8;
const LONGEST_NAME: usize = 80;
/// Most lines have no more.
const USUAL_TOKENS: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Token {
    Word,
    Number,
    /// A time or a date.
    Time,
    /// Something in brackets that is no list: the unit in a name, or a logger's stamp.
    Aside,
    /// `:` or `=`.
    Mark,
    /// It ends a name, as a comma does.
    Separator,
    /// A tab, two spaces, or a logger's level. It parts two names, but no name from its number.
    Gap,
    /// So do dashes and arrows, which after a mark are a missing value.
    Dash,
}

/// A value and its name.
pub(super) struct Pair {
    /// The last words before the name that have no value, or that began a longer name.
    pub heading: String,
    /// Empty before the first name in the line.
    pub name: String,
    /// Where the name is in the line.
    pub words: Range<usize>,
    /// How many values with this name came before, as in `Accel: 1, 2, 3`.
    pub place: usize,
    /// With its unit.
    pub value: Range<usize>,
    pub is_number: bool,
    pub is_marked: bool,
}

/// The pairs of a line under a heading. If it `has_lists`, a comma between digits separates.
pub(super) fn pairs(line: &[u8], above: &str, has_lists: bool) -> Vec<Pair> {
    use Token::*;
    let tokens = tokens(line, has_lists);
    let (mut pairs, mut name, mut heading) = (Vec::<Pair>::new(), 0..0, 0..0);
    let (mut before, mut is_marked, mut commas) = (Separator, false, 0);
    for (k, (token, span)) in tokens.iter().cloned().enumerate() {
        let mut ahead = tokens[k + 1..].iter().take(MOST_WORDS).map(|&(token, _)| token);
        let (text, next) = (&line[span.clone()], ahead.clone().next());
        let token = match token {
            // `Sensor 1 temp: 5` and `Temp (C): 5` have these in their names.
            Number if before == Word && ahead.find(|&token| token != Word) == Some(Mark) => Word,
            Aside if before == Word && matches!(next, Some(Mark | Number)) => Word,
            Word if next == Some(Mark) => Word,
            Word if [&b"nan"[..], b"NaN", b"inf", b"ovf", b"ERR"].contains(&text) => Number,
            token => token,
        };
        // ESP-IDF and Zephyr put a tag after `(1000)` and `<inf>`, and it has no word for a value.
        let is_tag = matches!(line[..name.start], [.., b')', b' '] | [.., b'a'..=b'z', b'>', b' ']);
        let is_name = next == Some(Mark) || !is_marked || is_tag && pairs.is_empty();
        match (token, pairs.last_mut()) {
            (Word, Some(last)) if before == Number && is_unit_of(last, line, &span, next) => {
                (last.value.end, before) = (span.end, Gap);
                continue;
            }
            (Word, _) if before == Word && !name.is_empty() => name.end = span.end,
            (Word, _) if is_name => {
                heading = if name.is_empty() { heading } else { name };
                (name, is_marked) = (span, false);
            }
            (Mark, _) => is_marked = !name.is_empty(),
            (Gap, _) => {}
            (Dash, _) if !is_marked => {}
            (token, last) if token == Number || is_marked && text != b"{" => {
                let (words, place) = match last.filter(|_| name.is_empty()) {
                    Some(last) => (last.words.clone(), last.place + commas.max(1)),
                    None => (name, 0),
                };
                let mut own = name_of(&line[words.clone()]);
                if place > 0 && !own.is_empty() {
                    own += &format!(" {}", place + 1);
                }
                pairs.push(Pair {
                    heading: if heading.is_empty() {
                        above.into()
                    } else {
                        name_of(&line[heading.clone()])
                    },
                    name: own,
                    words: words.clone(),
                    place,
                    value: if token == Separator { 0..0 } else { span },
                    is_number: token == Number,
                    is_marked,
                });
                // In `Accel X: 1, Y: 2`, Accel is the heading of Y.
                let space = memchr::memrchr(b' ', &line[words.clone()]);
                heading = space.map_or(heading, |at| words.start..words.start + at);
                (name, is_marked, commas) = (0..0, false, 0);
            }
            (Aside, _) => (heading, name) = (span.start + 1..span.end - 1, 0..0),
            _ => {
                heading = if name.is_empty() { heading } else { name };
                (name, is_marked, commas) = (0..0, false, commas + usize::from(text == b","));
            }
        }
        (before, name.start) = (token, name.start.max(name.end.saturating_sub(LONGEST_NAME)));
    }
    pairs
}

/// The word after a number is its unit if it is attached or well known, and is not the next name.
fn is_unit_of(pair: &Pair, line: &[u8], word: &Range<usize>, next: Option<Token>) -> bool {
    let names_a_number = next == Some(Token::Number) && !pair.is_marked && !pair.name.is_empty();
    let is_next_name = next == Some(Token::Mark) || names_a_number && word.start > pair.value.end;
    !is_next_name && (word.start == pair.value.end || is_unit(&decoded(&line[word.clone()])))
}

fn tokens(line: &[u8], has_lists: bool) -> Vec<(Token, Range<usize>)> {
    let (mut tokens, mut at) = (Vec::with_capacity(USUAL_TOKENS), 0);
    while at < line.len() {
        let is_after_mark = matches!(tokens.last(), Some((Token::Mark, _)));
        let token = figure(&line[at..], has_lists).or_else(|| token(&line[at..], is_after_mark));
        tokens.extend(token.map(|(token, length)| (token, at..at + length)));
        at += token.map_or(1, |(_, length)| length);
    }
    tokens
}

/// Any other token at the start of `text`, and its length.
fn token(text: &[u8], is_after_mark: bool) -> Option<(Token, usize)> {
    let is_inner = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let is_link = |k: usize| b"./^-".contains(&text[k]) && text.get(k + 1).is_some_and(is_inner);
    Some(match text {
        // A word may be `PM2.5` or `m/s^2`.
        [b'A'..=b'Z' | b'a'..=b'z' | b'_' | b'%' | 0x80.., ..] | [b'*', b'C' | b'F', ..] => {
            let end = (1..text.len()).find(|&k| !is_inner(&text[k]) && !is_link(k));
            let word = &text[..end.unwrap_or(text.len())];
            let is_level = matches!(word, b"DEBUG" | b"INFO" | b"WARN" | b"WARNING");
            (if is_level { Token::Gap } else { Token::Word }, word.len())
        }
        [b':' | b'=', after @ ..] => (Token::Mark, 1 + usize::from(after.starts_with(b">"))),
        [b',' | b';' | b'|' | b'{' | b'}', ..] => (Token::Separator, 1),
        [b'-' | b'>' | b'?', ..] => (Token::Dash, 1),
        _ if is_after_mark => return None,
        [b'(' | b'[' | b'<', ..] => {
            let end = text.iter().take(LONGEST_NAME).position(|byte| b")]>,".contains(byte));
            end.filter(|&end| text[end] != b',')
                .map_or((Token::Gap, 1), |end| (Token::Aside, end + 1))
        }
        // Padding up to a mark is part of it.
        [b'\t', ..] | [b' ', b' ', ..] => match text.trim_ascii_start() {
            [b':' | b'=', after @ ..] => (Token::Mark, text.len() - after.len()),
            after => (Token::Gap, text.len() - after.len()),
        },
        _ => return None,
    })
}

/// The number, time or date at the start of `text`, and its length.
fn figure(text: &[u8], has_lists: bool) -> Option<(Token, usize)> {
    let unsigned = ["-", "+", "−"].iter().find_map(|sign| text.strip_prefix(sign.as_bytes()));
    let (mut rest, mut token) = (unsigned.unwrap_or(text), Token::Number);
    if !matches!(rest, [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]) {
        return None;
    }
    loop {
        (rest, token) = match rest {
            [b'0'..=b'9', after @ ..]
            | [b'.' | b'e' | b'E', b'0'..=b'9', after @ ..]
            | [b'e' | b'E', b'-' | b'+', b'0'..=b'9', after @ ..] => (after, token),
            [b',', b'0'..=b'9', after @ ..] if !has_lists => (after, token),
            [b':' | b'/' | b'-' | b'+', b'0'..=b'9', after @ ..] => (after, Token::Time),
            [b'T' | b'Z', after @ ..] if text.get(4) == Some(&b'-') => (after, token),
            _ => return Some((token, text.len() - rest.len())),
        };
    }
}
