//! Columns that are already in memory, such as those of a data frame.

use std::sync::Arc;

use super::error::TableError;

/// One column of [`Arrays`].
#[derive(Clone, Debug, PartialEq)]
pub enum Array {
    /// Numbers. One that is not finite is missing.
    Numbers(Vec<f64>),
    /// Texts, each read as a cell of a file is. An empty one is missing.
    Texts(Vec<String>),
}

impl Array {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Texts(texts) => texts.len(),
        }
    }
}

/// Columns of one length, to be read as a [`Table`](super::Table). Clones share their data.
#[derive(Clone, Debug, PartialEq)]
pub struct Arrays {
    names: Option<Arc<[String]>>,
    columns: Arc<[Array]>,
}

impl Arrays {
    /// Like a table with a header.
    pub fn named(columns: Vec<(String, Array)>) -> Result<Self, TableError> {
        let (names, columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        Ok(Self { names: Some(names.into()), ..Self::unnamed(columns)? })
    }

    /// Like a table without one.
    pub fn unnamed(columns: Vec<Array>) -> Result<Self, TableError> {
        let expected = columns.first().map_or(0, Array::len);
        match columns.iter().position(|column| column.len() != expected) {
            Some(k) => Err(TableError::Ragged { column: k + 1, found: columns[k].len(), expected }),
            None => Ok(Self { names: None, columns: columns.into() }),
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, Array::len)
    }

    pub(super) fn to_text(&self) -> String {
        let quoted = |text: &String| format!("\"{}\"", text.replace('"', "\"\""));
        let mut lines = Vec::new();
        lines.extend(self.names.as_ref().map(|names| names.iter().map(quoted).collect::<Vec<_>>()));
        for row in 0..self.rows() {
            let cell = |column: &Array| match column {
                Array::Numbers(numbers) => numbers[row].to_string(),
                Array::Texts(texts) => quoted(&texts[row]),
            };
            lines.push(self.columns.iter().map(cell).collect());
        }
        lines.iter().map(|cells| cells.join(",") + "\n").collect()
    }
}
