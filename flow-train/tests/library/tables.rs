use flow_train::{Columns, Table, TableError};

const ROWS: [[f64; 2]; 3] = [[21.5, -3.0], [1234.25, 0.125], [19.0, 40.5]];

fn read(
    file: impl AsRef<[u8]>,
    columns: &Columns,
) -> Result<([String; 2], Vec<[f64; 2]>), TableError> {
    let table = Table::new(file.as_ref(), columns)?;
    Ok((table.names().map(String::from), table.collect::<Result<_, _>>()?))
}

fn rows(file: &str) -> Vec<[f64; 2]> {
    read(file, &Columns::Readings).unwrap_or_else(|error| panic!("{file:?}: {error}")).1
}

fn refusal(file: impl AsRef<[u8]>) -> String {
    read(file, &Columns::Readings).unwrap_err().to_string()
}

fn preferring(a: &str, b: &str) -> Columns {
    Columns::Preferring([a.into(), b.into()])
}

macro_rules! spellings {
    ($($name:ident: $file:expr,)*) => {$(
        #[test]
        fn $name() {
            for columns in [Columns::Readings, " TEMP , flow".parse().unwrap()] {
                assert_eq!(read($file, &columns).unwrap(), (["Temp".into(), "Flow".into()], ROWS.to_vec()));
            }
        }
    )*};
}

const CLEAN: &str = "Temp,Flow\n21.5,-3\n1234.25,0.125\n19,40.5\n";

fn utf16(to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{CLEAN}").encode_utf16().flat_map(to_bytes).collect()
}

spellings! {
    commas: CLEAN,
    no_final_newline: CLEAN.trim_end(),
    semicolons: CLEAN.replace(',', ";"),
    semicolons_and_decimal_commas: CLEAN.replace(',', ";").replace('.', ","),
    tabs: CLEAN.replace(',', "\t"),
    tabs_and_decimal_commas: CLEAN.replace(',', "\t").replace('.', ","),
    bars: CLEAN.replace(',', " | "),
    spaces: "  Temp    Flow\n  21.5 \t -3 \n1234.25  0.125\n    19   40.5\n",
    spaces_and_decimal_commas: CLEAN.replace(',', " ").replace('.', ","),
    spaces_after_commas: CLEAN.replace(',', " , "),
    utf8_with_a_bom: format!("\u{feff}{CLEAN}"),
    utf16_little_endian: utf16(u16::to_le_bytes),
    utf16_big_endian: utf16(u16::to_be_bytes),
    crlf: CLEAN.replace('\n', "\r\n"),
    bare_returns: CLEAN.replace('\n', "\r"),
    quotes: "\"Temp\",\"Flow\"\r\n\"21.5\",\"-3\"\r\n\"1234.25\", \"0.125\"\r\n\"19\",\"40.5\"\r\n",
    quoted_decimal_commas: "Temp,Flow\n\"21,5\",-3\n\"1234,25\",\"0,125\"\n19,\"40,5\"\n",
    thousands_marks: "Temp;Flow\n21,5;−3\n1.234,25;0,125\n19;+40,5\n",
    exponents: "Temp,Flow\n2.15E+01,-3e0\n1234.25,1.25e-1\n19.,40.50\n",
    a_title: format!("Boiler log, 2 February\nRate,100\n\n{CLEAN}"),
    a_padded_title: format!("Boiler log,\n,\n{CLEAN}"),
    comments: format!("# 1, 2\n% logger 7\n{}// end", CLEAN.replace("19,", "# 5,5\n19,")),
    a_commented_header: format!("# {}", CLEAN.replace(',', " ")),
    a_row_of_units: CLEAN.replacen('\n', "\n°C,l/s\n", 1),
    a_repeated_header: CLEAN.replace("19,", "Temp,Flow\n19,"),
    empty_rows: format!("\n{}", CLEAN.replace('\n', "\n\n,\n \n")),
    trailing_separators: CLEAN.replace('\n', ",\n"),
    trailing_separators_in_rows_only: "Temp,Flow\n21.5,-3,\n1234.25,0.125,\n19,40.5,\n",
    an_unnamed_index: ",Temp,Flow\n7,21.5,-3\n2,1234.25,0.125\n5,19,40.5\n",
    a_counter: "reading,Temp,Flow\n1,21.5,-3\n2,1234.25,0.125\n3,19,40.5\n",
    a_clock: "Temp,Time (ms),Flow\n21.5,100,-3\n1234.25,215,0.125\n19,290,40.5\n",
    dates: "when,Temp,Flow\n2015-02-04 17:51:00,21.5,-3\n04.02.2015,1234.25,0.125\n\"Feb 4, 2015\",19,40.5\n",
    notes: "Temp,Flow,note\n21.5,-3,\"two\nlines\"\n1234.25,0.125,\n19,40.5,ok\n",
    r_row_names: "\"date\",\"Temp\",\"Flow\"\n\"9\",\"2015-02-04\",21.5,-3\n\"4\",\"2015-02-05\",1234.25,0.125\n\"7\",\"2015-02-06\",19,40.5\n",
    r_row_names_and_an_empty_last_column: "\"Temp\",\"Flow\",\"spare\"\n\"1\",21.5,-3,\n\"2\",1234.25,0.125,\n\"3\",19,40.5,\n",
    r_row_names_between_spaces: "\"Temp\" \"Flow\"\n\"1\" 21.5 -3\n\"2\" 1234.25 0.125\n\"3\" 19 40.5\n",
}

#[test]
fn a_header_in_windows_1252() {
    let file = b"Temp \xb0C;Flow \x80\n21,5;-3\n";
    assert_eq!(read(file, &"flow €,temp °c".parse().unwrap()).unwrap().1, [[-3.0, 21.5]]);
}

#[test]
fn no_header() {
    let body = CLEAN.split_once('\n').unwrap().1;
    assert_eq!(read(body, &Columns::Readings).unwrap(), (["x".into(), "y".into()], ROWS.to_vec()));
    assert_eq!(rows(&format!("Boiler log\n{}", body.replace(',', ";").replace('.', ","))), ROWS);
    assert_eq!(rows("1,21.5,-3\n2,1234.25,0.125\n3,19,40.5\n"), ROWS);
    assert_eq!(rows(",0,1\n0,21.5,-3\n1,1234.25,0.125\n2,19,40.5\n"), ROWS);
    assert_eq!(rows("1,2\n2,3\n3,4\n"), [[1.0, 2.0], [2.0, 3.0], [3.0, 4.0]]);
}

#[test]
fn a_missing_value_keeps_its_row() {
    for header in ["", "a,b\n"] {
        let got =
            rows(&format!("{header}NA,NA\n,1\n1,2\nnan,3\n#N/A,4\n5\n6,\"1,5e999\"\n6,inf\n7,8\n"));
        let missing: Vec<bool> =
            got.iter().map(|row| row.iter().any(|value| value.is_nan())).collect();
        assert_eq!(missing, [true, true, false, true, true, true, true, true, false]);
    }
}

#[test]
fn a_models_names_fix_the_order() {
    let first = |file: &str| read(file, &preferring("Light", "CO2")).unwrap().1[0];
    assert_eq!(first("co2,other,LIGHT\n700,1,5\n"), [5.0, 700.0]);
    assert_eq!(first("CO2,lamp\n700,5\n"), [5.0, 700.0]);
    assert_eq!(first("x,y,log_prob\n5,700,-9\n"), [5.0, 700.0]);
    assert_eq!(first("a,b\n5,700\n"), [5.0, 700.0]);
    assert!(matches!(
        read("a,b,c\n1,2,3\n", &preferring("Light", "CO2")),
        Err(TableError::ManyColumns(_))
    ));
}

#[test]
fn positions_count_from_one() {
    assert_eq!(read("a,b,c\n5,6,7\n", &"3,1".parse().unwrap()).unwrap().1, [[7.0, 5.0]]);
    for (columns, cause) in
        [("0,1", "no column \"0\""), ("a,4", "no column \"4\""), ("a,1", "the same one")]
    {
        assert!(
            read("a,b,c\n5,6,7\n", &columns.parse().unwrap())
                .unwrap_err()
                .to_string()
                .contains(cause)
        );
    }
}

#[test]
fn faults_name_their_line_or_cause() {
    for (file, cause) in [
        ("a,b\r\n1,2\r\n\r\n3,ERR\r\n5,6\r\n", "line 4: \"ERR\" in column \"b\""),
        ("a,b\n1,2\n#DIV/0!,4\n5,6\n", "line 3: \"#DIV/0!\""),
        ("a,b\n1,2\n7e.718,4\n5,6\n", "line 3: \"7e.718\""),
        ("a,b\nERR,2\n3,4\n5,6\n", "line 2: \"ERR\""),
        ("a,b\n1,2\n3,4\n5,6x", "line 4: \"6x\""),
        ("a,b\n1,2\n3,5,4\n5,6\n", "line 3 has 3 fields"),
        ("a,b,note\n1,2,ok\n3,4,\"oops\n5,6,ok\n7,8,ok\n", "line 3 opens a quote"),
        ("a\tb\n1,234\t5\n", "could mark decimals or thousands"),
        ("a,b,c\n5,6,7\n4,1,2\n", "1 \"a\", 2 \"b\", 3 \"c\"; choose two with --columns"),
        ("time,a\n1,5\n2,3\n", "fewer than two columns"),
        ("a,b\n", "no rows"),
        ("", "no rows"),
        ("PK\x03\x04\0\0", "not a text table"),
    ] {
        assert!(refusal(file).contains(cause), "{file:?}: {}", refusal(file));
    }
    assert!(
        refusal(CLEAN.to_owned() + &"9".repeat(3 << 20)).contains("line 5 is longer than 1 MiB")
    );
}

#[test]
fn a_long_file_is_read_past_what_was_looked_at() {
    let got = rows(&format!("a;b\n{}3,5;4\n", "1;2\n".repeat(100_000)));
    assert_eq!((got.len(), got[100_000]), (100_001, [3.5, 4.0]));
}
