//! Columns that are already in memory, such as those of a data frame.

use std::borrow::Cow;
use std::sync::Arc;

use super::rows::{BATCH, Cells};
use super::text::name_of;
use super::{Collector, Column, Result, TableError};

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

    /// What the first `rows` rows show of each column.
    pub(super) fn columns(&self, rows: usize) -> Vec<Column> {
        let mut columns = Vec::new();
        for (field, array) in self.columns.iter().enumerate() {
            let name = self.names.as_ref().map(|names| name_of(names[field].as_bytes()));
            columns.push(match array {
                Array::Numbers(all) => {
                    let first = all.iter().take(rows).copied();
                    let values: Vec<f64> = first.filter(|value| value.is_finite()).collect();
                    Column { field, name, is_blank: values.is_empty(), values, ..Column::default() }
                }
                Array::Texts(all) => {
                    let first = all.iter().take(rows).map(|text| text.trim().as_bytes());
                    Column::new(field, name, &first.collect::<Vec<_>>())
                }
            });
        }
        columns
    }

    /// Adds a batch of the rows after those `done` to `out`, and tells whether they were the last.
    pub(super) fn fill(&self, done: &mut usize, out: &mut Collector) -> Result<bool> {
        for row in *done..self.rows().min(*done + BATCH) {
            *done += 1;
            out.push(&(self, row), *done as u64)?;
        }
        Ok(*done == self.rows())
    }
}

/// The row with this number from 0.
impl Cells for (&Arrays, usize) {
    fn plain(&self, column: &Column) -> Option<f64> {
        let Array::Numbers(numbers) = self.0.columns.get(column.field)? else { return None };
        Some(if numbers[self.1].is_finite() { numbers[self.1] } else { f64::NAN })
    }

    fn text(&self, field: usize) -> Cow<'_, [u8]> {
        match self.0.columns.get(field) {
            Some(Array::Texts(texts)) => texts[self.1].trim().as_bytes().into(),
            Some(Array::Numbers(numbers)) if !numbers[self.1].is_nan() => {
                numbers[self.1].to_string().into_bytes().into()
            }
            _ => Cow::default(),
        }
    }
}
