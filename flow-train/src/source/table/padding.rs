//! Lines of nothing but separators. Among the rows they are rows with every value missing. After
//! the last they are what a spreadsheet writes for cells that were once in use.

use super::body::{Body, Rows, Tally};
use super::error::{Flaw, FlawKind};

/// Such lines, held back until it is plain which they are.
#[derive(Default)]
pub(super) struct Padding {
    count: u64,
    first_line: u64,
    /// The row that came after them, if one has.
    next: Rows,
}

impl Padding {
    pub fn hold(&mut self, line: u64, tally: &mut Tally) {
        if self.count == 0 {
            self.first_line = line;
        }
        (self.count, tally.last_row) = (self.count + 1, line);
    }

    /// Where the next row goes.
    pub fn behind<'a>(&'a mut self, rows: &'a mut Rows) -> &'a mut Rows {
        if self.count > 0 { &mut self.next } else { rows }
    }

    /// Once a row has followed, adds one of the lines to `rows`, and last that row.
    pub fn release(&mut self, body: &Body, rows: &mut Rows, tally: &mut Tally) -> bool {
        if self.next.is_empty() {
            return false;
        }
        if self.count == 0 {
            rows.append(&mut self.next);
        } else {
            body.add_empty_row(rows, tally);
            self.count -= 1;
        }
        true
    }

    /// The table has ended. A sensor that died leaves the same lines, so they count as a flaw.
    pub fn skip(&mut self, tally: &mut Tally) {
        let (count, line) = (std::mem::take(&mut self.count), self.first_line);
        match tally.flaws.iter_mut().find(|flaw| flaw.kind == FlawKind::Padding) {
            _ if count == 0 => {}
            Some(flaw) => flaw.count += count,
            None => {
                tally.flaws.push(Flaw { kind: FlawKind::Padding, count, line, text: "".into() })
            }
        }
    }
}
