//! Any bytes are refused, or give at most a row for each line, of finite or missing values.

#![no_main]

use flow_train::{Columns, Table};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let lines = 1 + file.iter().filter(|byte| b"\r\n".contains(byte)).count();
    let names = |a: &str, b: &str| [a.to_owned(), b.to_owned()];
    for columns in
        [Columns::Readings, Columns::Chosen(names("2", "a")), Columns::Preferring(names("a", "b"))]
    {
        if let Ok(table) = Table::new(file, &columns) {
            let rows: Vec<[f64; 2]> = table.map_while(Result::ok).collect();
            assert!(
                rows.len() <= lines && !rows.as_flattened().iter().any(|value| value.is_infinite())
            );
        }
    }
});
