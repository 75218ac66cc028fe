//! Reads two columns from a table, however it was saved.

mod columns;
mod layout;
mod number;
mod records;

use std::io::{self, Cursor, Read};

use columns::Column;
pub use columns::Columns;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use layout::Layout;
use number::{Cell, parse_plain};
use records::{Records, is_comment};

use crate::model::draft::PLAIN_NAMES;

/// The header and the first rows must lie within this many bytes.
const HEAD: usize = 1 << 17;
/// The most bytes in a record.
const MAX_RECORD: usize = 1 << 20;
/// Longer names are cut to this many characters.
const MAX_NAME: usize = 80;

/// Why a table cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TableError {
    /// Reading failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file is not text.
    #[error(
        "this is not a text table (it holds NUL bytes); save it as CSV, in UTF-8 or with a byte-order mark"
    )]
    NotText,
    /// Nothing near the start looks like data.
    #[error("no rows with two columns of numbers near the start of the file")]
    NoRows,
    /// A record is past the limit.
    #[error("line {line} is longer than 1 MiB, or opens a quote that is never closed")]
    LongRecord {
        /// Where it starts.
        line: u64,
    },
    /// A stray quote has swallowed rows.
    #[error("line {line} opens a quote that runs on over later rows")]
    OpenQuote {
        /// Where it starts.
        line: u64,
    },
    /// A row has more fields than the table.
    #[error("line {line} has {found} fields where other rows have {expected}")]
    WideRow {
        /// The line.
        line: u64,
        /// Its fields.
        found: usize,
        /// The table's.
        expected: usize,
    },
    /// A chosen column holds text.
    #[error("line {line}: {text:?} in column {column:?} is not a number")]
    NotANumber {
        /// The line.
        line: u64,
        /// The column's name.
        column: String,
        /// The cell.
        text: String,
    },
    /// A comma could be either mark.
    #[error(
        "line {line}: the comma in {text:?} could mark decimals or thousands; save the file with decimal points and no thousands marks"
    )]
    Ambiguous {
        /// The line.
        line: u64,
        /// The cell.
        text: String,
    },
    /// There are more than two columns of readings, which are listed.
    #[error("more than two columns hold readings: {0}; choose two with --columns A,B")]
    ManyColumns(String),
    /// There are fewer than two columns of readings. All columns are listed.
    #[error(
        "fewer than two columns hold readings; the columns are {0}; choose two with --columns A,B"
    )]
    TooFewColumns(String),
    /// A chosen column is not there.
    #[error("there is no column {wanted:?}; the columns are {columns}")]
    NoSuchColumn {
        /// What was asked for.
        wanted: String,
        /// What there is.
        columns: String,
    },
    /// Several columns have a wanted name.
    #[error("several columns are called {0:?}; give --columns by position")]
    DuplicateName(String),
    /// One column was chosen twice.
    #[error("both columns are the same one")]
    SameColumn,
    /// A choice of columns does not name two.
    #[error("give two names or positions, as in Light,CO2 or 2,3")]
    NotTwoColumns,
}

type Text<R> = io::Chain<Cursor<Vec<u8>>, DecodeReaderBytes<R, Vec<u8>>>;

/// The rows of two columns of a table, as a stream. A missing value is NaN.
///
/// ```
/// use flow_train::{Columns, Table};
///
/// let text = "Boiler 3\n\ntime;Flow;Temp\n08:00;1,5;60\n08:01;1,75;61\n";
/// let table = Table::new(text.as_bytes(), &Columns::Readings)?;
/// assert_eq!(table.names(), ["Flow", "Temp"]);
/// assert_eq!(table.collect::<Result<Vec<_>, _>>()?, [[1.5, 60.0], [1.75, 61.0]]);
/// # Ok::<(), flow_train::TableError>(())
/// ```
pub struct Table<R> {
    records: Records<Text<R>>,
    columns: [Column; 2],
    top: u64,
    width: usize,
}

impl<R: Read> Table<R> {
    /// Looks at the start of the table, and finds the columns.
    pub fn new(source: R, columns: &Columns) -> Result<Self, TableError> {
        let mut text =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
        let mut head = Vec::new();
        text.by_ref().take(HEAD as u64).read_to_end(&mut head)?;
        if head.iter().take(1024).any(|&byte| byte == 0) {
            return Err(TableError::NotText);
        }
        let whole_lines = match head.len() {
            HEAD => head.iter().rposition(|byte| b"\r\n".contains(byte)).unwrap_or(0),
            all => all,
        };
        let layout = Layout::of(&head[..whole_lines])?;
        let records = Records::new(Cursor::new(head).chain(text), layout.dialect);
        Ok(Self {
            records,
            columns: columns.choose(&layout.columns)?,
            top: layout.top,
            width: layout.width,
        })
    }

    /// The names of the two columns, or x and y if the table gives none.
    pub fn names(&self) -> [&str; 2] {
        [0, 1].map(|k| {
            self.columns[k]
                .name
                .as_deref()
                .filter(|name| !name.is_empty())
                .unwrap_or(PLAIN_NAMES[k])
        })
    }

    fn next_row(&mut self) -> Result<Option<[f64; 2]>, TableError> {
        while self.records.advance()? {
            let (fields, line) = (&self.records.fields, self.records.line);
            if line <= self.top || is_comment(&fields[0]) {
                continue;
            }
            if fields.len() > self.width
                && fields.iter().skip(self.width).any(|f| !f.trim_ascii().is_empty())
            {
                return Err(TableError::WideRow {
                    line,
                    found: fields.len(),
                    expected: self.width,
                });
            }
            match (self.value(0), self.value(1)) {
                // Between spaces, nothing shows which field a short row lacks.
                (Ok(_), Ok(_))
                    if fields.len() < self.width && self.records.dialect().separator == b' ' =>
                {
                    return Ok(Some([f64::NAN; 2]));
                }
                (Ok(x), Ok(y)) => return Ok(Some([x, y])),
                // A logger that restarts writes its header again.
                _ if self
                    .names()
                    .iter()
                    .all(|name| fields.iter().any(|field| text_of(field) == *name)) => {}
                (Err(error), _) | (_, Err(error)) => return Err(error),
            }
        }
        Ok(None)
    }

    fn value(&self, k: usize) -> Result<f64, TableError> {
        let Column { field, decimal, .. } = self.columns[k];
        let (bytes, line) = (self.records.fields.get(field).unwrap_or_default(), self.records.line);
        if let Some(value) = parse_plain(bytes, decimal).filter(|value| value.is_finite()) {
            return Ok(value);
        }
        // Semicolons are there to leave commas free for decimals.
        let decimal = decimal.or((self.records.dialect().separator == b';').then_some(','));
        match (Cell::read(bytes), decimal) {
            (Cell::Number { value, .. }, _) => Ok(value),
            (Cell::Ambiguous { value, mark }, Some(decimal)) if mark == decimal => Ok(value),
            (Cell::Ambiguous { value, .. }, Some(_)) => Ok((1000.0 * value).round()),
            (Cell::Ambiguous { .. }, None) => {
                Err(TableError::Ambiguous { line, text: text_of(bytes) })
            }
            (Cell::Missing, _) => Ok(f64::NAN),
            (Cell::Text, _) => Err(TableError::NotANumber {
                line,
                column: self.names()[k].into(),
                text: text_of(bytes),
            }),
        }
    }
}

impl<R: Read> Iterator for Table<R> {
    type Item = Result<[f64; 2], TableError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_row().transpose()
    }
}

/// A field as a name. Spreadsheets on Windows write names in Windows-1252.
fn text_of(bytes: &[u8]) -> String {
    let text = str::from_utf8(bytes)
        .map_or_else(|_| encoding_rs::WINDOWS_1252.decode(bytes).0, Into::into);
    text.trim().trim_matches(['"', '\u{feff}']).trim().chars().take(MAX_NAME).collect()
}
