//! Any bytes are refused, or give rows of finite or missing values, and no more rows than bytes.
//! They give the same rows when they trickle in, and a condition gives a verdict on each.

#![no_main]

use std::io::{self, Read};
use std::sync::LazyLock;

use flow_train::{Columns, Condition, Rows, Selection, Table, TableError};

static CONDITION: LazyLock<Condition> =
    LazyLock::new(|| "a > pi or not y == 2".parse().expect("it is a condition"));

/// Gives a few bytes at a time.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = buffer.len().min(7 + self.0.len() / 4);
        self.0.read(&mut buffer[..count])
    }
}

// Finding a layout is slow, so the file's length picks one selection and one way to read it.
libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let selection = selection(file.len() / 3);
    let read = |table| read(table, file, &selection).map_err(|error| error.to_string());
    match file.len() % 3 {
        0 => _ = read(Table::follow(Box::new(Trickle(file)), &selection)),
        1 => _ = read(Table::select(Box::new(file), &selection)),
        _ => assert_eq!(
            read(Table::select(Box::new(Trickle(file)), &selection)),
            read(Table::select(Box::new(file), &selection))
        ),
    }
});

fn selection(choice: usize) -> Selection {
    let names = |a: &str, b: &str| [a.to_owned(), b.to_owned()];
    let plain = |columns| Selection { columns, ..Selection::default() };
    let full = |columns| Selection {
        inputs: vec!["c".into()],
        others: CONDITION.names().into(),
        label: Some("4".into()),
        texts: vec!["1".into()],
        ..plain(columns)
    };
    match choice % 5 {
        0 => plain(Columns::Readings),
        1 => plain(Columns::Chosen(names("2", "1"))),
        2 => plain(Columns::Preferring(names("a", "b").into())),
        3 => full(Columns::Preferring(names("a", "b").into())),
        _ => Selection { others: Vec::new(), ..full(Columns::Every) },
    }
}

/// The bits of all the table's numbers.
fn read<'a>(
    table: Result<Table<Box<dyn Read + 'a>>, TableError>,
    file: &[u8],
    selection: &Selection,
) -> Result<Vec<u64>, TableError> {
    let (mut table, mut rows, mut count, mut bits) = (table?, Rows::default(), 0, Vec::new());
    let first_other = table.readings().len() + selection.inputs.len();
    let width = first_other + selection.others.len() + usize::from(selection.label.is_some());
    while table.read(&mut rows)? {
        let numbers: Vec<_> = rows.numbers().collect();
        count += rows.len();
        assert!(count <= file.len() && numbers.len() == rows.len());
        assert!(numbers.iter().all(|row| row.len() == width));
        assert!(!rows.numbers().flatten().any(|value| value.is_infinite()));
        assert_eq!(rows.texts(rows.len() - 1).len(), selection.texts.len());
        if !selection.others.is_empty() {
            let verdicts = CONDITION.holds(rows.len(), |row, k| numbers[row][first_other + k]);
            for (verdict, row) in verdicts.into_iter().zip(&numbers) {
                // No column need be called pi, so that value may be missing.
                let &[a, pi, y, ..] = &row[first_other..] else { unreachable!() };
                assert_eq!(verdict == Some(true), a > pi || y != 2.0 && !y.is_nan());
            }
        }
        bits.extend(rows.numbers().flatten().map(|value| value.to_bits()));
    }
    std::hint::black_box(table.sequel());
    Ok(bits)
}
