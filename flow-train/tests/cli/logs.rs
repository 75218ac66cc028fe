use crate::{Folder, colours, json, log};

#[test]
fn a_log_becomes_an_alarm() {
    let folder = Folder::new();
    folder.write("log.csv", log() + "NA,3\n");
    let report = json(&folder.succeed("train --data log.csv --steps 300 --json"));
    let [flow, gaussian] =
        ["held_out_nll", "gaussian_nll"].map(|key| report[key].as_f64().unwrap());
    assert!(flow < gaussian - 0.5 && report["skipped_rows"] == 1, "{report}");
    assert!(colours(&folder.read("flow.png")) > 200);
    folder.write("today.csv", "flow;spare;temp\n0,5;1;20\n5;1;20\n;1;20\n1e300;1;20\n");
    let scores = folder.succeed("score flow.bin today.csv");
    let rows: Vec<Vec<&str>> = scores.lines().skip(1).map(|row| row.split(',').collect()).collect();
    assert_eq!(rows.iter().map(|row| row[3]).collect::<Vec<_>>(), ["0", "1", "1", "1"]);
    assert_eq!((&rows[0][..2], &rows[2][..3]), (&["20.0", "0.5"][..], &["20.0", "", ""][..]));
}

#[test]
fn another_spelling_of_a_log_gives_the_same_samples() {
    let folder = Folder::new();
    let respelt = format!(
        "\u{feff}Boiler 3\n\n{}",
        log().replace(',', ";").replace('.', ",").replace('\n', "\r\n")
    );
    let samples = [log(), respelt].map(|table| {
        folder.write("log.csv", table);
        folder.succeed("train --data log.csv --steps 50 --no-plot");
        folder.succeed("sample flow.bin")
    });
    assert_eq!(samples[0], samples[1]);
}
