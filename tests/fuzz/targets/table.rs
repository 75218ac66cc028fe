//! Any bytes are refused, or give at most a row for each line, of finite or missing values. That
//! holds too when they trickle in.

#![no_main]

use std::io::{self, Read};

use flow_train::{Columns, Rows, Selection, Table};

/// Gives a few bytes at a time.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = buffer.len().min(7 + self.0.len() / 4);
        self.0.read(&mut buffer[..count])
    }
}

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let lines = 1 + file.iter().filter(|byte| b"\r\n".contains(byte)).count();
    let names = |a: &str, b: &str| [a.to_owned(), b.to_owned()];
    let plain = |columns| Selection { columns, ..Selection::default() };
    let full = Selection {
        inputs: vec!["c".into()],
        others: names("a", "pi").into(),
        label: Some("d".into()),
        texts: vec!["1".into()],
        ..plain(Columns::Every)
    };
    let pairs =
        [Columns::Readings, Columns::Chosen(names("2", "a")), Columns::Preferring(names("a", "b"))];
    for selection in pairs.map(plain).into_iter().chain([full]) {
        for open in [Table::select, Table::follow] {
            let Ok(mut table) = open(Trickle(file), &selection) else { continue };
            let (mut rows, mut count) = (Rows::default(), 0);
            while table.read(&mut rows).unwrap_or(false) {
                count += rows.len();
                assert!(count <= lines && rows.numbers().len() == rows.len());
                assert!(!rows.numbers().flatten().any(|value| value.is_infinite()));
                assert_eq!(rows.texts(0).len(), selection.texts.len());
            }
        }
    }
});
