use std::io::{self, Read};

use flow_train::{Array, Arrays, Columns, FlawKind, NoReading, Rows, Selection, Table, TableError};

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
    Columns::Preferring(vec![a.into(), b.into()])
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
    empty_rows: format!("\n{}", CLEAN.replace('\n', "\n\n \n")),
    padding_at_the_end: format!("{CLEAN},\n, \n"),
    padding_above_a_footer: format!("{CLEAN},\nEnd of export\n,\n"),
    padding_between_joined_files: "Temp,Flow\n21.5,-3\n,\nFlow,Temp\n0.125,1234.25\n40.5,19\n,\n",
    a_negative_in_brackets: CLEAN.replace("-3", "(3.00)"),
    a_trailing_minus: CLEAN.replace("-3", "3-"),
    trailing_separators: CLEAN.replace('\n', ",\n"),
    trailing_separators_in_rows_only: "Temp,Flow\n21.5,-3,\n1234.25,0.125,\n19,40.5,\n",
    an_unnamed_index: ",Temp,Flow\n7,21.5,-3\n2,1234.25,0.125\n5,19,40.5\n",
    a_counter: "reading,Temp,Flow\n1,21.5,-3\n2,1234.25,0.125\n3,19,40.5\n",
    a_clock: "Temp,Time (ms),Flow\n21.5,100,-3\n1234.25,215,0.125\n19,290,40.5\n",
    dates: "when,Temp,Flow\n2015-02-04 17:51:00,21.5,-3\n04.02.2015,1234.25,0.125\n\"Feb 4, 2015\",19,40.5\n",
    notes: "Temp,Flow,note\n21.5,-3,\"two\nlines\"\n1234.25,0.125,\n19,40.5,ok\n",
    dashes_for_units: CLEAN.replacen('\n', "\n-,-\n", 1),
    dashes_and_a_blank_for_units: "when,Temp,Flow\n,-,-\n8:00,21.5,-3\n8:01,1234.25,0.125\n8:02,19,40.5\n",
    units_in_words: CLEAN.replacen('\n', "\nVolt,Volt\n", 1),
    units_and_remarks: format!("TOA5,rig 4\n{}", CLEAN.replacen('\n', "\ndeg C,l/min\nAvg,Avg\n", 1)),
    units_in_a_comment: "#Temp Flow\n#degC l/s\n21.5 -3\n1234.25 0.125\n19 40.5\n",
    units_with_numbers: "Temp,Flow,Start,Step,\nVolt,Volt,-1e-3,5e-6\n21.5,-3,\n1234.25,0.125,\n19,40.5,\n",
    settings_as_wide_as_the_rows: "Samples\t3\t3\nStep\t0.1\t0.1\nGain\t2\t4\nX0\t0\t0\nX\tTemp\tFlow\n\t21.5\t-3\n\t1234.25\t0.125\n\t19\t40.5\n",
    more_settings_than_rows: format!("{}{CLEAN}", "gain,2,offset,0.5\n".repeat(12)),
    a_ruled_header: "Temp    Flow\n------- -----\n21.5 -3\n1234.25 0.125\n19 40.5\n",
    markdown: "| Temp | Flow |\n|---|---|\n| 21.5 | -3 |\n| 1234.25 | 0.125 |\n| 19 | 40.5 |\n",
    a_banner_under_the_header: CLEAN.replacen('\n', "\nCalibrating...\n", 1),
    status_lines: CLEAN.replace("19,", "DOOR OPEN\nDoor,open\nSensor reset, restarting\nbattery 3.1 V\n19,"),
    status_lines_between_spaces: "Temp Flow\n21.5 -3\nDOOR OPEN\n1234.25 0.125\nTemp is above 100\n19 40.5\n",
    a_footer_of_totals: "time,Temp,Flow\n8:00,21.5,-3\n8:01,1234.25,0.125\n8:02,19,40.5\nMean,424.9,12.5\nEnd of export\n",
    nul_bytes: CLEAN.replace("19,", "\0\0\0\x0019,") + &"\0".repeat(3 << 20),
    ids_with_a_hash: "id,Temp,Flow\n#1,21.5,-3\n#2,1234.25,0.125\n#3,19,40.5\n",
    a_header_in_another_order: "Temp,Flow\n21.5,-3\n\u{feff}FLOW,Temp\nl/s,°C\n0.125,1234.25\n40.5,19\n",
    a_header_at_the_end: format!("{CLEAN}Flow,Temp\n"),
    a_repeated_preamble: format!("Rate,100\n{}", CLEAN.replace("19,", "Rate,100\nTemp,Flow\n19,")),
    pairs: "Temp:21.5,Flow:-3\nTemp:1234.25,Flow:0.125\nTemp:19,Flow:40.5\n",
    pairs_with_units_in_any_order: "Ready\nTemp = 21.5°C  Flow = -3 %\nFlow = 0.125 %  Temp = 1234.25°C\nTemp = 19°C  Flow = 40.5 %\n",
    pairs_behind_a_timestamp: "10:00:01.123 -> Temp:21.5\tFlow:-3\n10:00:02.123 -> Temp:1234.25\tFlow:0.125\n10:00:03.123 -> Temp:19\tFlow:40.5\n",
    pairs_with_decimal_commas: "Temp: 21,5 Flow: -3\nTemp: 1234,25 Flow: 0,125\nTemp: 19 Flow: 40,5\n",
    pairs_with_units_after_a_space: "[8:00] Temp=21.5 C Flow=-3 V\n[8:01] Temp=1234.25 C Flow=0.125 V\n[8:02] Temp=19 C Flow=40.5 V\n",
    rows_behind_a_timestamp: CLEAN.lines().map(|line| format!("10:00:01.123 -> {line}\n")).collect::<String>(),
    json_lines: "{\"Temp\":21.5,\"Flow\":-3}\n{\"Temp\":1234.25,\"Flow\":0.125}\n{\"Temp\": 19, \"Flow\": 40.5}\n",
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
fn numbers_are_rounded_as_the_standard_library_does() {
    let text = |k: u64| {
        let digits = (k.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (k % 50)).to_string();
        let (whole, fraction) = digits.split_at(k as usize / 50 % digits.len());
        format!("{}{whole}.{fraction}", ["", "-"][k as usize % 2])
    };
    let file: String = (0..5000).map(|k| format!("0.5,{}\n", text(k))).collect();
    let expected: Vec<_> = (0..5000).map(|k| [0.5, text(k).parse().unwrap()]).collect();
    assert_eq!(rows(&file), expected);
    assert_eq!(rows(&file.replace(',', ";").replace('.', ",")), expected);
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
fn a_models_names_find_its_columns_or_refuse() {
    let first = |file: &str| read(file, &preferring("Temp", "Humidity")).map(|(_, rows)| rows[0]);
    for file in [
        "humidity,other,TEMP\n66,1,21\n",
        "Humidity (%),Temp [C]\n66,21\n",
        "Humidity (%) Temp (deg C)\n66 21\n",
        "Humidity,Temp\nrel,abs\n66,21\n",
        "x,y,log_prob\n21,66,-9\n",
        "y,x\n66,21\n",
        "21,66\n",
        "5,5\n6,6\nHumidity,Temp\n66,21\n",
        "Temp,Humidity\n21,66,3.3\n20.5,67,3.3\n",
    ] {
        assert_eq!(first(file).unwrap_or_else(|error| panic!("{file:?}: {error}")), [21.0, 66.0]);
    }
    for (file, cause) in [
        ("time,Temp,CO2\n1,21,700\n", "no column \"Humidity\"; the columns are 1 \"time\", 2"),
        ("x,y,Temp_C,Humidity_pct\n1,2,21,66\n", "no column \"Temp\""),
        ("a,b\n21,66\n", "no column \"Temp\""),
        ("Temp,Humidity\n21,66\nTemp,CO2\n21,700\n", "line 3 starts another table"),
        ("Temp,Humidity\n21,66\nLight,CO2\n450,700\n", "line 3 starts another table"),
        ("Temp,Humidity\n21.1,66,3.3\n21.2,67,3.3\n", "one name short"),
        ("1,2,3\n", "more than two columns"),
    ] {
        let error = first(file).unwrap_err().to_string();
        assert!(error.contains(cause), "{file:?}: {error}");
    }
    assert_eq!(read("lat,lon\n1,2\n", &preferring("x", "y")).unwrap().1, [[1.0, 2.0]]);
    assert!(read("T (°F),H\n70,2\n", &preferring("T (°C)", "H")).is_err());
    assert!(read("T [degC],H\n21,2\n", &preferring("T (°C)", "H")).is_ok());
}

#[test]
fn positions_are_remembered_for_a_table_like_the_first() {
    let first = |earlier: &str, columns: &str, later: &str| {
        let earlier = Table::new(earlier.as_bytes(), &columns.parse().unwrap()).unwrap();
        let selection = Selection {
            columns: Columns::Preferring(earlier.readings()),
            positions: Some(earlier.positions().clone()),
            ..Selection::default()
        };
        Table::select(later.as_bytes(), &selection).ok()?.next()?.ok()
    };
    assert_eq!(first("7,8\n", "2,1", "5,6\n"), Some([6.0, 5.0]));
    assert_eq!(first("7,8\n", "2,1", "x,y\n5,6\n"), Some([5.0, 6.0]));
    assert_eq!(first("a,b,c\n7,8,9\n", "c,a", "4,5,6\n"), Some([6.0, 4.0]));
    assert_eq!(first("V,V,V\n7,8,9\n", "3,1", "V,V,V\n4,5,6\n"), Some([6.0, 4.0]));
    assert_eq!(first("7,8,9\n", "3,1", "5,6\n"), Some([5.0, 6.0]));
    assert_eq!(first("7,8,9\n", "3,1", "3,4,5,6\n"), None);
}

#[test]
fn names_may_hold_commas_or_be_numbers() {
    let columns = "\"Damp, %\", \"Warmth, C\"".parse().unwrap();
    for header in ["\"Warmth, C\",\"Damp, %\"", "Warmth, C,Damp, %"] {
        assert_eq!(read(format!("{header}\n21,66\n"), &columns).unwrap().1, [[66.0, 21.0]]);
    }
    for header in ["axis,1,2", "axis,1,2\nsecond,Volt,Volt"] {
        let file = format!("{header}\n0.1,21,66\n");
        let expected = (["1".into(), "2".into()], vec![[21.0, 66.0]]);
        assert_eq!(read(file, &"2,3".parse().unwrap()).unwrap(), expected);
    }
}

#[test]
fn a_clock_that_the_header_leaves_out_has_a_position() {
    let rows = (0..20).map(|k| format!("{},{},5\n", 0.125 * f64::from(k), k % 3));
    let file = "Temp,Flow\n".to_owned() + &rows.collect::<String>();
    for columns in [Columns::Readings, "2,3".parse().unwrap(), preferring("Temp", "Flow")] {
        assert_eq!(read(&file, &columns).unwrap().1[2], [2.0, 5.0]);
    }
}

#[test]
fn files_that_were_joined_may_differ_in_width() {
    let file = format!("Temp,Flow\n21.5,-3\nFlow,spare,Temp\n{}", "0.125,7,1234.25\n".repeat(9));
    let (_, rows) = read(file, &preferring("Temp", "Flow")).unwrap();
    assert_eq!((rows.len(), &rows[..2]), (10, &ROWS[..2]));
}

#[test]
fn a_short_table_of_whole_numbers_may_come_before_a_long_one() {
    let file = format!("Temp,Flow\n21,3\nFlow,Temp\n{}", "4,19\n".repeat(500));
    let (_, rows) = read(file, &preferring("Temp", "Flow")).unwrap();
    assert_eq!((rows.len(), rows[0], rows[500]), (501, [21.0, 3.0], [19.0, 4.0]));
}

#[test]
fn flaws_are_counted_with_their_first_line() {
    let file = "a,b\r\nERR,2\r\n1,2\r\n\r\n3,MM\r\n,\r\nDOOR OPEN\r\n#DIV/0!,4\r\n3,5,4\r\n5,6\r\n5,6\r\n7,∞";
    let mut table = Table::new(file.as_bytes(), &Columns::Readings).unwrap();
    let missing = table.by_ref().map(|row| row.unwrap().map(|value| u8::from(value.is_nan())));
    let expected = [[1, 0], [0, 0], [0, 1], [1, 1], [1, 0], [1, 1], [0, 0], [0, 0], [0, 1]];
    assert_eq!(missing.collect::<Vec<_>>(), expected);
    let flaws = table.flaws().iter().map(|flaw| (flaw.kind.clone(), flaw.count, flaw.line));
    let text = |column: &str| FlawKind::Text(column.into());
    let expected = [
        (text("a"), 2, 2),
        (text("b"), 2, 5),
        (FlawKind::NoRow, 1, 7),
        (FlawKind::Garbled(3), 1, 9),
    ];
    assert_eq!(flaws.collect::<Vec<_>>(), expected);
}

#[test]
fn empty_rows_keep_their_place_unless_they_end_the_table() {
    let gap = ",\n".repeat(5000);
    let file = format!("a,b\n1,2\n{gap}3,4\n,\n,\n");
    let mut table = Table::new(file.as_bytes(), &Columns::Readings).unwrap();
    let got: Vec<_> = table.by_ref().map(Result::unwrap).collect();
    assert_eq!((got.len(), got[0], got[5001]), (5002, [1.0, 2.0], [3.0, 4.0]));
    assert!(got[1..5001].as_flattened().iter().all(|value| value.is_nan()));
    let flaws: Vec<_> = table.flaws().iter().map(ToString::to_string).collect();
    assert_eq!(flaws, ["skipped 2 empty rows at the end, from line 5004"]);
}

#[test]
fn a_later_header_is_read_once_however_its_three_lines_are_filled() {
    for header in ["\n\"b\n(V)\",a", "\"\"\n\"\"\nb,a", " \r\n\r\nb,a\r"] {
        let first = format!("a,b\n1.5,2\n3.5,7\n{header}\n");
        assert_eq!(rows(&first), [[1.5, 2.0], [3.5, 7.0]]);

        let file = format!("{first}4,5.5\nERR,6\n9,1\n");
        let mut table = Table::new(file.as_bytes(), &Columns::Readings).unwrap();
        let a: Vec<_> = table.by_ref().map(|row| row.unwrap()[0]).collect();
        assert_eq!(a, [1.5, 3.5, 5.5, 6.0, 1.0]);
        assert_eq!(table.flaws().iter().map(|flaw| flaw.line).collect::<Vec<_>>(), [8]);
    }
}

#[test]
fn columns_chosen_by_position_are_followed_by_name_into_later_tables() {
    let selection = Selection {
        columns: "1,2".parse().unwrap(),
        inputs: vec!["3".into()],
        others: vec!["4".into()],
        label: Some("5".into()),
        texts: vec!["6".into()],
        ..Selection::default()
    };
    let (first, second) = ("a,b,c,d,bad,id\n1,2,3,4,0,9\n", "id,bad,d,c,b,a\n9,0,4,3,2,1\n");
    let sequel = Table::select(first.as_bytes(), &selection).unwrap().sequel();
    for (file, selection, count) in
        [(second.into(), &sequel, 1), ([first, second, first].concat(), &selection, 3)]
    {
        let (file, mut rows): (String, _) = (file, Rows::default());
        Table::select(file.as_bytes(), selection).unwrap().read(&mut rows).unwrap();
        assert_eq!(rows.numbers().collect::<Vec<_>>(), vec![[1.0, 2.0, 3.0, 4.0, 0.0]; count]);
        assert!((0..count).all(|row| rows.texts(row) == ["9"]));
    }
}

#[test]
fn a_row_of_failures_is_a_row_and_an_id_may_be_a_word() {
    assert_eq!(rows("a,b\nERR,ERR\n1,2\nERR,ERR\n3,4\n5,6\n").len(), 5);
    assert_eq!(rows(&format!("id,a,b\n{}AAF,5,6\n", "0R7,1,2\n".repeat(20))).len(), 21);
    assert_eq!(rows("id,a,b\n007,1,2\n=1,3,4\nspare,5,6\n").len(), 3);
    assert_eq!(rows(&format!("id,a,b\n{}spare,5,6\n", "p7,1,2\n".repeat(20))).len(), 21);
}

#[test]
fn a_selection_gives_inputs_a_label_and_text() {
    let selection = Selection {
        inputs: vec!["load".into()],
        others: vec!["on".into(), "y".into()],
        label: Some("fault".into()),
        texts: vec!["when".into()],
        ..Selection::default()
    };
    let file =
        "when;a;load;b;on;fault\n8:00;1;2;3;TRUE;\n8:01;4;5;6;false;leak\n8:02;4;5;6;false;0,0\n";
    let (mut table, mut rows) =
        (Table::select(file.as_bytes(), &selection).unwrap(), Rows::default());
    table.read(&mut rows).unwrap();
    let expected = [[1, 3, 2, 1, 3, 0], [4, 6, 5, 0, 6, 1], [4, 6, 5, 0, 6, 0]];
    assert_eq!(rows.numbers().collect::<Vec<_>>(), expected.map(|row| row.map(f64::from)));
    assert_eq!(rows.texts(1), ["8:01"]);
}

#[test]
fn a_label_of_words_is_understood_or_refused() {
    let read = |labels: [&str; 4]| {
        let rows = labels.map(|label| format!("1.5,2,{label}\n"));
        let file = format!("a,b,fault\n{}", rows.concat());
        let selection = Selection { label: Some("fault".into()), ..Selection::default() };
        let (mut table, mut rows) = (Table::select(file.as_bytes(), &selection)?, Rows::default());
        table.read(&mut rows)?;
        let faults: Vec<_> = rows.numbers().map(|row| row[2]).collect();
        Ok::<_, TableError>((faults, table.flaws().iter().map(ToString::to_string).collect()))
    };
    let warning = "1 row taken as faulty, since \"fault\" has text; the first is line 5: \"leak\"";
    let expected = (vec![0.0, 0.0, 1.0, 1.0], vec![warning.to_owned()]);
    assert_eq!(read(["no", "No", "YES", "leak"]).unwrap(), expected);
    let refusal = read(["good", "good", "good", "leak"]).unwrap_err();
    assert!(matches!(refusal, TableError::WordyLabel { line: 2, .. }), "{refusal}");
}

/// Gives a line at a time, and counts them.
struct Pipe<'a>(std::str::SplitInclusive<'a, char>, &'a std::cell::Cell<usize>, &'a [u8]);

impl Read for Pipe<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.2.is_empty() {
            self.2 = self.0.next().unwrap_or_default().as_bytes();
            self.1.set(self.1.get() + 1);
        }
        self.2.read(buffer)
    }
}

#[test]
fn a_live_source_is_not_read_ahead() {
    for (file, lines) in [
        (
            "Sensor 3 of 4\nFlow,Temp\n-3,21.5\nDOOR OPEN\n0.125,1234.25\nTemp,Flow\n19,40.5\n",
            [3, 5, 7],
        ),
        ("21.5,-3\n1234.25,0.125\n19,40.5\n", [1, 2, 3]),
        ("Temp:21.5 Flow:-3\nTemp:1234.25 Flow:0.125\nTemp:19 Flow:40.5\n", [1, 2, 3]),
    ] {
        let given = std::cell::Cell::new(0);
        let selection = Selection { columns: preferring("Temp", "Flow"), ..Selection::default() };
        let pipe = Pipe(file.split_inclusive('\n'), &given, &[]);
        let (mut table, mut rows) = (Table::follow(pipe, &selection).unwrap(), Rows::default());
        for (row, line) in ROWS.iter().zip(lines) {
            table.read(&mut rows).unwrap();
            assert_eq!((rows.numbers().collect(), given.get()), (vec![&row[..]], line), "{file:?}");
        }
    }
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
        ("a,b,note\n1,2,ok\n3,4,\"oops\n5,6,ok\n7,8,ok\n", "line 3 opens a quote"),
        ("a\tb\n1,234\t5\n", "could mark decimals or thousands"),
        ("a,b,c\n5,6,7\n4,1,2\n", "1 \"a\", 2 \"b\", 3 \"c\"; choose two with --columns"),
        ("a,b\n\"1,234\",5\n", "could mark decimals or thousands"),
        ("time,a\n1,5\n2,3\n", "only one column holds readings (column 2 \"a\")"),
        ("when,a\n8:00,5.5\n8:01,3.5\n", "only one column"),
        ("when;a\n8:00;5,5\n8:01;3,5\n", "only one column"),
        ("Temp\n21.5\n22\n", "only one column"),
        ("Temp\n21,5\n22,25\n", "only one column"),
        ("21.5\n22\n", "only one column"),
        ("1\0.\x005\0,\x002\0.\x005\0\n\0", "not a text table"),
        ("a,b\n", "no rows"),
        ("", "no rows"),
        ("PK\x03\x04\0\0", "not a text table"),
    ] {
        assert!(refusal(file).contains(cause), "{file:?}: {}", refusal(file));
    }
    // A no-break space from Windows is text, but no name.
    assert!(refusal(b"\xa0\n21.5\n22\n").contains("only one column"));
    let error = read("a,b\n1,2\n3,ERR\n5,ERR\n", &"a,b".parse().unwrap()).unwrap_err();
    assert!(error.to_string().contains("line 3: \"ERR\" in column \"b\""), "{error}");
    assert!(
        refusal(CLEAN.to_owned() + &"9".repeat(3 << 20)).contains("line 5 is longer than 1 MiB")
    );
}

#[test]
fn a_long_file_is_read_past_what_was_looked_at() {
    let got = rows(&format!("a;b\n{}3,5;4\n", "1;2\n".repeat(100_000)));
    assert_eq!((got.len(), got[100_000]), (100_001, [3.5, 4.0]));
}

/// Every row's numbers, with `None` for a missing one.
fn numbers(table: &mut Table<impl Read>) -> Result<Vec<Vec<Option<f64>>>, TableError> {
    let (mut rows, mut all) = (Rows::default(), Vec::new());
    let known = |value: &f64| Some(*value).filter(|value| !value.is_nan());
    while table.read(&mut rows)? {
        all.extend(rows.numbers().map(|row| row.iter().map(known).collect()));
    }
    Ok(all)
}

fn choosing(columns: &str) -> Selection {
    Selection { columns: columns.parse().unwrap(), ..Selection::default() }
}

#[test]
fn any_number_of_columns_is_chosen() {
    let file = "id,time,a,b,c\n1,10,5,6,7\n2,25,4,9,1\n3,31,8,2,3\n";
    for (columns, names) in [("b", "b"), ("4", "b"), ("c,3,b", "cab"), ("all", "abc")] {
        let table = Table::select(file.as_bytes(), &choosing(columns)).unwrap();
        assert_eq!(table.readings().concat(), names);
    }
    let table = Table::select(file.as_bytes(), &choosing("all")).unwrap();
    let left_out = [("id".into(), NoReading::Index), ("time".into(), NoReading::Clock)];
    assert_eq!(table.left_out(), left_out);
    let one = Table::select(&b"time,a\n1,5\n2,3\n"[..], &choosing("all")).unwrap();
    assert_eq!(one.readings(), ["a"]);
    for (step, count) in [(0.25, 2), (250.0, 1)] {
        let file: String =
            (0..20).map(|k| format!("{},{}\n", step * f64::from(k), k % 3)).collect();
        assert_eq!(
            Table::select(file.as_bytes(), &choosing("all")).unwrap().readings().len(),
            count
        );
    }
    let mut one = Table::select(&b"Temp\n21,5\n22\n"[..], &choosing("temp")).unwrap();
    assert_eq!(numbers(&mut one).unwrap(), [[Some(21.5)], [Some(22.0)]]);
    for (columns, cause) in [("a,,b".into(), "give names"), (["a"; 65].join(","), "at most 64")] {
        assert!(columns.parse::<Columns>().unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn a_model_of_three_columns_finds_them_by_name_or_position() {
    let first = |earlier: &str, later: &str| {
        let sequel = Table::select(earlier.as_bytes(), &choosing("4,1,2")).unwrap().sequel();
        let rows = numbers(&mut Table::select(later.as_bytes(), &sequel).ok()?).ok()?;
        rows[0].iter().copied().collect::<Option<Vec<f64>>>()
    };
    let (named, nameless) = ("a,b,c,d\n9,9,9,9\n", "9,9,9,9\n");
    for (earlier, later) in [
        (named, "b,d,a\n3,1,2\n"),
        (named, "2,3,0,1\n"),
        (named, "1,2,3\n"),
        (nameless, "p,q,r,s\n2,3,0,1\n"),
    ] {
        assert_eq!(first(earlier, later), Some(vec![1.0, 2.0, 3.0]), "{later:?}");
    }
    assert_eq!(first(named, "a,b,c\n1,2,3\n"), None);
    assert_eq!(first(nameless, "5,1,2,3,4\n"), None);
}

#[test]
fn arrays_are_read_as_a_file_is() {
    let texts = |texts: [&str; 4]| Array::Texts(texts.map(String::from).into());
    let columns = vec![
        ("index".into(), Array::Numbers(vec![0.0, 1.0, 2.0, 3.0])),
        ("when".into(), texts(["8:00", "8:01", "8:02", "8:03"])),
        ("a".into(), Array::Numbers(vec![1.5, f64::NAN, f64::INFINITY, 1.234])),
        ("b".into(), texts(["7", "ERR", "", "2.5"])),
        ("fault".into(), texts(["no", "yes", "", "leak"])),
    ];
    let file = "index,when,a,b,fault\n0,8:00,1.5,7,no\n1,8:01,,ERR,yes\n2,8:02,inf,,\n3,8:03,1.234,2.5,leak\n";
    let selection = Selection { label: Some("fault".into()), ..choosing("all") };
    let arrays = Arrays::named(columns).unwrap();
    let tables =
        [Table::of_arrays(&arrays, &selection), Table::select(file.as_bytes(), &selection)];
    let [from_arrays, from_file] = tables.map(|table| {
        let mut table = table.unwrap();
        let rows = numbers(&mut table).unwrap();
        let flaws: Vec<_> = table.flaws().iter().map(|flaw| flaw.kind.clone()).collect();
        (rows, flaws, table.left_out().to_vec(), table.sequel())
    });
    assert_eq!(from_arrays, from_file);
    assert_eq!(from_arrays.0[3], [1.234, 2.5, 1.0].map(Some));

    let ragged = Arrays::unnamed(vec![Array::Numbers(vec![1.0]), Array::Numbers(vec![])]);
    assert_eq!(ragged.unwrap_err().to_string(), "column 2 has 0 rows, and the first has 1");
}
