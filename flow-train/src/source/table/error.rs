//! Why a table is refused, and what is wrong with one that is not.

use std::{fmt, io};

/// Why a table cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message shows what its fields are")]
pub enum TableError {
    /// Reading failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file is not text.
    #[error(
        "this is not a text table (it holds control characters); save it as CSV, in UTF-8 or with a byte-order mark"
    )]
    NotText,
    /// The file is compressed, or a workbook.
    #[error("this is {kind}, not a text table; {remedy}")]
    OtherFormat { kind: &'static str, remedy: &'static str },
    /// Each row holds one sensor's name and value.
    #[error(
        "the table is in long form, with names in {names:?} and their values in {values:?}; give each name its own column, with a pivot table or pandas' pivot"
    )]
    LongForm { names: String, values: String },
    /// Nothing near the start looks like data.
    #[error("no rows of numbers near the start of the file")]
    NoRows,
    /// A record is past the limit.
    #[error("line {line} is longer than 1 MiB, or opens a quote that is never closed")]
    LongRecord { line: u64 },
    /// A stray quote has swallowed rows.
    #[error("line {line} opens a quote that runs on over later rows")]
    OpenQuote { line: u64 },
    /// Most rows do not have the table's number of fields.
    #[error(
        "line {line} has {found} fields where the first rows have {expected}, and most rows are like it"
    )]
    WideRow { line: u64, found: usize, expected: usize },
    /// Most of a chosen column is text.
    #[error(
        "line {line}: {text:?} in column {column:?} is not a number, nor is most of that column"
    )]
    NotANumber { line: u64, column: String, text: String },
    /// Most of the label is text, so that may well mean "normal".
    #[error(
        "line {line}: the label {column:?} is mostly words, such as {text:?}, which do not show what is a fault; mark normal rows with 0, false, no or nothing"
    )]
    WordyLabel { line: u64, column: String, text: String },
    /// A comma could be either mark.
    #[error(
        "line {line}: the comma in {text:?} could mark decimals or thousands; save the file with decimal points and no thousands marks"
    )]
    Ambiguous { line: u64, text: String },
    /// Nothing shows which column the header leaves out.
    #[error(
        "the header on line {0} is one name short, and the first column could be readings or an index; add the missing name"
    )]
    ShortHeader(u64),
    /// There are more than two columns of readings, which are listed.
    #[error("more than two columns hold readings: {0}; choose two with --columns A,B")]
    ManyColumns(String),
    /// No column holds readings. All columns are listed.
    #[error("no column holds readings; the columns are {0}; choose with --columns")]
    TooFewColumns(String),
    /// Only this column holds readings.
    #[error("only one column holds readings ({0}), and a flow needs two")]
    OneColumn(String),
    /// Under this one name, a comma could be a decimal mark or a separator.
    #[error("this may be only one column with decimal commas, or two; give --columns {0:?} or 1,2")]
    OneOrTwo(String),
    /// A chosen column is not there.
    #[error("there is no column {wanted:?}; the columns are {columns}")]
    NoSuchColumn { wanted: String, columns: String },
    /// A header further down lacks a column that was being read.
    #[error("line {line} starts another table")]
    OtherTable {
        line: u64,
        #[source]
        cause: Box<TableError>,
    },
    /// Several columns have a wanted name.
    #[error("several columns are called {0:?}; give --columns by position")]
    DuplicateName(String),
    /// One column was chosen twice.
    #[error("two of the chosen columns are the same one")]
    SameColumn,
    /// A choice of columns has a gap in it.
    #[error("give names or positions, as in Light,CO2 or 2,3, and quote a name with a comma")]
    EmptyName,
    /// So many columns were chosen, which is past the limit.
    #[error("{0} columns are too many; choose at most {most}", most = super::Columns::MOST)]
    TooManyColumns(usize),
    /// The table has another number of readings than a model, and no names to tell them by.
    #[error("{wanted} columns are needed, and those with readings are {columns}; give --columns")]
    OtherColumns { wanted: usize, columns: String },
    /// Arrays differ in length.
    #[error("column {column} has {found} rows, and the first has {expected}")]
    Ragged { column: usize, found: usize, expected: usize },
}

/// Something wrong that did not stop the reading.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flaw {
    /// What is wrong.
    pub kind: FlawKind,
    /// How many lines have it.
    pub count: u64,
    /// The first of them.
    pub line: u64,
    /// What stands there.
    pub text: String,
}

/// What is wrong with some lines of a table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FlawKind {
    /// Text stands in the column of this name, and was taken for a missing value.
    Text(String),
    /// Text stands in the label of this name, and was taken for a fault.
    Label(String),
    /// A row has this many fields, which do not fit the columns. All its values are missing.
    Garbled(usize),
    /// A line is no row at all, and was skipped.
    NoRow,
    /// A line after the last row holds only separators, and was skipped.
    Padding,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, count, line, text } = self;
        let s = if *count == 1 { "" } else { "s" };
        match kind {
            FlawKind::Text(name) => write!(f, "{count} missing value{s} where {name:?} has text"),
            FlawKind::Label(column) => {
                write!(f, "{count} row{s} taken as faulty, since {column:?} has text")
            }
            FlawKind::Garbled(_) => {
                write!(f, "{count} row{s} with too many or too few fields, taken as missing")
            }
            FlawKind::NoRow => write!(f, "skipped {count} line{s} with no row"),
            FlawKind::Padding => {
                return write!(f, "skipped {count} empty row{s} at the end, from line {line}");
            }
        }?;
        write!(f, "; the first is line {line}: {text:?}")
    }
}
