//! What serial ports print, and tables that were once misread.

use std::io::{self, Read};

use flow_train::{Columns, Rows, Selection, Table, TableError};

/// Enough rows to tell a clock by. Each has a temperature, a humidity and a pressure.
fn readings() -> Vec<[f64; 3]> {
    let row = |k: i32| [(k * 7 % 23 - 4) * 25, 4000 + k * 31 % 17 * 50, 99_000 + k * 13 % 29 * 75];
    (0..30).map(|k| row(k).map(|hundredths| f64::from(hundredths) / 100.0)).collect()
}

/// `record` for each of the readings, with `{t}`, `{h}`, `{p}` and the row's number `{k}` filled in.
fn log(top: &str, record: &str) -> String {
    let mut text = top.to_owned();
    for (k, [t, h, p]) in readings().into_iter().enumerate() {
        let record = record.replace("{t}", &format!("{t:.2}")).replace("{h}", &format!("{h:.1}"));
        text += &record.replace("{p}", &format!("{p:.2}")).replace("{k}", &format!("{:02}", k + 1));
        text += "\n";
    }
    text
}

/// Gives a line at a time.
struct Pipe<'a>(&'a [u8]);

impl Read for Pipe<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let line = self.0.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        let count = line.len().min(buffer.len());
        self.0.read(&mut buffer[..count])
    }
}

/// With `None` for a missing value.
fn rows(table: Result<Table<impl Read>, TableError>) -> Result<Vec<[Option<f64>; 2]>, TableError> {
    table?.map(|row| Ok(row?.map(|value| Some(value).filter(|value| !value.is_nan())))).collect()
}

fn choosing(columns: &str) -> Selection {
    let columns = if columns.is_empty() { Columns::Readings } else { columns.parse().unwrap() };
    Selection { columns, ..Selection::default() }
}

/// The rows that training reads. Scoring must read the same, from a file and from a pipe.
fn read(file: &str, columns: &str) -> Vec<[Option<f64>; 2]> {
    let open = |selection| Table::select(file.as_bytes(), selection);
    let selection = choosing(columns);
    let (model, trained) = (open(&selection).unwrap().sequel(), rows(open(&selection)).unwrap());
    assert_eq!(rows(open(&model)).unwrap(), trained, "scored");
    assert_eq!(rows(Table::follow(Pipe(file.as_bytes()), &model)).unwrap(), trained, "live");
    trained
}

fn refusal(file: impl AsRef<[u8]>, columns: &str) -> String {
    rows(Table::select(file.as_ref(), &choosing(columns))).unwrap_err().to_string()
}

fn expected() -> Vec<[Option<f64>; 2]> {
    readings().into_iter().map(|[t, h, _]| [Some(t), Some(h)]).collect()
}

macro_rules! forms {
    ($($name:ident: $columns:expr, $top:expr, $record:expr;)*) => {$(
        #[test]
        fn $name() {
            assert_eq!(read(&log($top, $record), $columns), expected());
        }
    )*};
}

forms! {
    a_name_in_brackets_and_a_trailing_tab: "T/C,H", "n\tdq\t(q-q0)/mAh\tT/C\tH\tP\t\n", "1\t0\t2\t{t}\t{h}\t{p}";
    axes_of_two_sensors: "Accel Y,Gyro Y", "", "Accel X: 1, Y: {t} m/s^2\nGyro X: {p}, Y: {h} rad/s\nChip: 9 degC\n";
    a_stamp_in_brackets: "", "", "[2024-03-01 09:00:{k}.123] {t},{h}";
    a_stamp_before_the_header_too: "t,h", "[09:00:00.000] t,h,p\n", "[09:00:{k}.123] {t},{h},{p}";
    a_stamp_and_an_angle: "", "", "09:00:{k}.123 > {t},{h}";
    a_stamp_between_spaces_has_a_position: "2,3", "", "[09:00:{k}] {t} {h} {p}";
    tuples: "", "", "({t}, {h})";
    lists: "2,3", "", "[{p}, {t}, {h}, 0]";
    one_pair_a_line: "Temperature,Humidity", "", "Temperature = {t} °C\nPressure = {p} hPa\nHumidity = {h} %\n";
    two_lines_of_pairs: "T,H", "", "T: {t}, P: {p}\nQ: 3, H: {h}";
    esp_idf: "temp,hum", "", "\x1b[0;32mI ({k}00) app: temp={t} hum={h}\x1b[0m";
    zephyr: "temp,hum", "*** Booting Zephyr OS ***\n", "[00:00:{k}.004,120] \x1b[0m<inf> app: temp: {t}, hum: {h}";
    pairs_that_run_together: "T,H", "", "Up: {k}:1T: {t}  Soil: 102H: {h}%\r";
    names_without_colons: "Temp,Hum", "", "01/03/2024 - 09:00:{k} - Temp. {t} - Press. {p} - Hum. {h} %";
    units_in_cells: "", "Time,T,H\n", "09:00:{k},{t} °C,{h}%";
    units_in_cells_and_no_header: "2,3", "", "03/01/2024 09:00:{k}, {t}C, {h}C, {p}hPa";
    flags_after_values: "t,h", "yyyy t h\n", "2010 {t}* {h}#";
    names_that_look_like_readings: "5V,12V", "5V,12V\n", "{t},{h}";
    settings_above_a_header: "t,h", "Log\nChannels\t2\t\n***End***\t\t\nX0\t0\t0\nX\tt\th\n", "\t{t}\t{h}";
    numbers_in_a_row_of_units: "t,h", "t,h,Start,Step,\nVolt,Volt,-1e-3,5e-6\n", "{t},{h},";
    a_list_behind_a_name: "Accel,Accel 3", "", "Accel: {t},{p},{h}\nGyro: 1.5,2,3";
    a_number_in_a_name: "Sensor 1 temp,Sensor 2 temp", "", "Sensor 1 temp: {t}\nSensor 2 temp: {h}";
    a_counter_before_the_names: "temp,hum", "", "Sample {k} temp={t} hum={h}";
    headings_on_their_own_lines: "Inside T,Outside T", "", "Inside:\n T = {t}\n P = {p}\nOutside:\n T = {h}\n P = 1";
    a_boot_log_above_the_pairs: "T,H", "rst:0x1 (POWERON_RESET),boot:0x13\nload:0x3fff0030,len:1184\n", "T:{t} H:{h}";
    a_second_unit_for_one_name: "Temperature,Humidity", "", "Humidity: {h}%  Temperature: {t}°C 71.6°F";
    nested_json: "in t,out t", "", r#"{"in":{"t":{t},"p":{p}},"out":{"t":{h},"p":{p}}}"#;
    a_date_among_pairs: "t,h", "", r#"node {"at":"2024-03-01T10:00:{k}Z","t":{t},"h":{h}}"#;
    a_python_object: "t,h", "", "Data(t={t}, h={h})";
    python_bytes: "", "", r"b'{t},{h}\r\n'";
    angle_brackets: "", "", "<{t},{h}>";
    a_time_and_a_space: "", "", "2024-03-01 10:00:{k} {t},{h}";
    the_last_word_of_a_name: "temp,hum", "", "INFO sensor temp={t} hum={h}";
}

#[test]
fn a_name_that_two_sensors_share_is_refused() {
    let error = refusal(log("", "Accel X: {t}, Y: {h}\nGyro X: {p}, Y: 1"), "Accel X,Y");
    assert!(error.contains("no column \"Y\"") && error.contains("\"Gyro Y\""), "{error}");
}

#[test]
fn what_stands_before_the_names_is_the_time() {
    let selection = Selection { texts: vec!["time".into()], ..Selection::default() };
    let (file, mut rows) = (log("", "[09:00:{k}] T: {t}\n[late] H: {h}"), Rows::default());
    Table::select(file.as_bytes(), &selection).unwrap().read(&mut rows).unwrap();
    assert_eq!(rows.texts(2), ["09:00:03"]);
}

#[test]
fn a_lost_line_leaves_later_rows_in_step() {
    let file = log("", "T: {t}\nH: {h}").replacen("T: 0.75\n", "", 1);
    let mut rows = expected();
    rows[1][0] = None;
    assert_eq!(read(&file, ""), rows);
}

#[test]
fn a_log_may_start_inside_a_row() {
    let rows = read(&log("H: 7\n\n", "T: {t}\nH: {h}\n"), "T,H");
    assert_eq!((rows[0], &rows[1..]), ([None, Some(7.0)], &expected()[..]));
}

#[test]
fn a_value_in_another_unit_is_missing() {
    for file in [log("t,h\n", "{t} V,{h}"), log("", "t: {t} V h: {h}")] {
        let mut rows = expected();
        rows[1][0] = None;
        assert_eq!(read(&file.replacen("0.75 V", "750 mV", 1), "t,h"), rows);
    }
}

#[test]
fn a_counter_is_not_taken_for_a_models_first_column() {
    let labelled = Selection { label: Some("fault".into()), ..Selection::default() };
    let model =
        Table::select(log("a,b,fault\n", "{t},{h},0").as_bytes(), &labelled).unwrap().sequel();
    let model = Selection { label: None, ..model };
    for record in ["{k},{t},{h}", "{k}50,{t},{h}", "{t},{h},0"] {
        let file = log("", record);
        assert_eq!(rows(Table::select(file.as_bytes(), &model)).unwrap(), expected());
        assert_eq!(rows(Table::follow(Pipe(file.as_bytes()), &model)).unwrap(), expected());
    }
}

#[test]
fn a_first_row_may_have_a_failed_reading() {
    for top in ["ERR,50\n", "a,b\nERR,50\n"] {
        let rows = read(&log(top, "{t},{h}"), "");
        assert_eq!((rows[0], &rows[1..]), ([None, Some(50.0)], &expected()[..]));
    }
}

#[test]
fn binary_files_are_refused_by_name() {
    let noise = (0..200_000u64).map(|k| (k.wrapping_mul(k).wrapping_mul(0x9e37_79b9) >> 20) as u8);
    let noise: Vec<u8> = noise.collect();
    for (start, cause) in [
        (&b"\x1f\x8b\x08\0"[..], "a gzip file, not a text table; unpack it with gunzip"),
        (b"PK\x03\x04", "an xlsx workbook or a zip file, not a text table; save it as CSV"),
        (b"", "not a text table"),
    ] {
        let file = [start, &noise].concat();
        let live = rows(Table::follow(Pipe(&file), &Selection::default())).unwrap_err().to_string();
        assert!(refusal(&file, "").contains(cause) && live.contains(cause), "{live}");
    }
}

#[test]
fn a_table_in_long_form_is_refused() {
    let in_turn = "9:{k},temp,{t}\n9:{k},hum,{h}";
    let in_blocks = log("time,variable,value\n", "9:{k},temp,{t}") + &log("", "9:{k},hum,{h}");
    for file in [log("time,sensor,value\n", in_turn), log("", in_turn), in_blocks] {
        for columns in ["", "all", "temp,hum"] {
            let error = refusal(&file, columns);
            assert!(error.contains("long form") && error.contains("pivot"), "{error}");
        }
    }
    // A state beside one reading is no name for it.
    let file = log("time,value,mode\n", "9:{k},{t},heat") + &log("", "10:{k},{t},idle");
    assert_eq!(Table::select(file.as_bytes(), &choosing("all")).unwrap().readings(), ["value"]);
}

#[test]
fn a_row_of_several_lines_is_answered_before_the_next_begins() {
    struct Stalled;
    impl Read for Stalled {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("it waited for more"))
        }
    }
    let port = Pipe(b"Ready\nT = 21.5 C\nP = 990 hPa\nH = 40 %\n").chain(Stalled);
    let (mut table, mut rows) = (Table::follow(port, &choosing("T,H")).unwrap(), Rows::default());
    table.read(&mut rows).unwrap();
    assert_eq!(rows.numbers().collect::<Vec<_>>(), [[21.5, 40.0]]);
}
