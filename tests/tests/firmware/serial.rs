//! Serial ports as they really are: bytes get damaged, and a new port is set up wrongly.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixListener;
use std::process::Command;
use std::time::Duration;

use flow_tests::firmware::{Board, Workshop, cargo};
use flow_tests::process::{Process, output};
use serial2::{KeepSettings, SerialPort};

use crate::boards::{boot, image, started};
use crate::{PUMP, RING, damaged};

const GOOD_LINE: &str = "1010,0.003\n";

#[test]
fn the_pico_gives_no_verdict_on_a_damaged_line() {
    let mut serial = boot(Board::PICO, "alarm", &PUMP, "ready");
    for fault in ['f', 'p', 'b', 'o'] {
        assert_eq!(serial.ask(&format!("10\x01{fault}10,0.003\n")), "ALARM unreadable");
        assert!(serial.ask(GOOD_LINE).starts_with("ok "));
    }
    // Digits were lost just before the line's end.
    assert_eq!(serial.ask("1010,0.003\x01o\r\n"), "ALARM unreadable");
}

#[test]
fn the_microbit_gives_no_verdict_on_a_damaged_line() {
    let board = Board::MICROBIT;
    let mut serial = started(&mut board.qemu(&image(board, "alarm", &PUMP), "mon:stdio"), "ready");
    // Ctrl-A B is QEMU's break, which it flags as an overrun and a parity error. The board then
    // drops all that is waiting, which with no baud rate to slow it may be the line's end too.
    serial.send("10\x01b10,0.003");
    let answer = (0..600).find_map(|_| {
        serial.send("\n");
        serial.line_within(Duration::from_millis(100)).ok()
    });
    assert_eq!(answer.as_deref(), Some("ALARM unreadable"));
    assert!(serial.ask(GOOD_LINE).starts_with("ok "));
}

/// QEMU neither raises nor clears this UART's flags, so the test does, through its qtest socket.
#[test]
fn the_stm32_gives_no_verdict_on_a_damaged_line() {
    const STATUS: &str = "0x40011000";
    const IDLE: u32 = 0xc0;
    const BYTE_WAITING: u32 = 0x20;
    let (board, workshop) = (Board::STM32, Workshop::new(&[]));
    let socket = workshop.folder().join("qtest");
    let listener = UnixListener::bind(&socket).unwrap();
    let mut qemu = board.qemu(&image(board, "alarm", &PUMP), "stdio");
    qemu.args(["-qtest-log", "none", "-qtest", &format!("unix:{}", socket.display())]);
    let mut serial = started(&mut qemu, "ready");
    let (bus, _) = listener.accept().unwrap();
    let mut replies = BufReader::new(&bus).lines();
    let mut ask_bus = |command: String| {
        writeln!(&bus, "{command}").unwrap();
        let reply = replies.next().unwrap().unwrap();
        u32::from_str_radix(reply.strip_prefix("OK 0x").unwrap_or("0"), 16).unwrap()
    };

    for (fault, flag) in [("framing", 2), ("noise", 4), ("overrun", 8)] {
        ask_bus(format!("writel {STATUS} {}", IDLE | BYTE_WAITING | flag));
        assert!((0..1_000_000).any(|_| ask_bus(format!("readl {STATUS}")) & BYTE_WAITING == 0));
        ask_bus(format!("writel {STATUS} {IDLE}"));
        assert_eq!(serial.ask(GOOD_LINE), "ALARM unreadable", "after a {fault} error");
        assert!(serial.ask(GOOD_LINE).starts_with("ok "));
    }
}

#[test]
fn cargo_send_updates_a_freshly_plugged_board() {
    let board = Board::MICROBIT;
    let mut qemu = Process::start(&mut board.qemu(&image(board, "update", &RING), "pty"));
    let notice = qemu.line().unwrap();
    let port = notice.split(' ').find(|word| word.starts_with("/dev/")).unwrap();
    let stty = |settings: &[&str]| output(Command::new("stty").args(["-F", port]).args(settings));
    // As Linux opens a new port.
    stty(&["sane", "9600"]);

    let workshop = Workshop::new(PUMP.bytes());
    let mut send = cargo(board.core, "examples/microbit");
    send.args(["send", port]).arg(workshop.model());
    assert_eq!(output(&mut send), ["loaded"]);
    assert!(stty(&[]).join(" ").split(' ').any(|setting| setting == "-echo"));
    let settings = SerialPort::open(port, KeepSettings).unwrap().get_configuration().unwrap();
    assert_eq!(settings.get_baud_rate().unwrap(), 115_200);

    fs::write(workshop.model(), damaged(&PUMP)).unwrap();
    let refusal = send.output().unwrap();
    let reason = String::from_utf8(refusal.stderr).unwrap();
    assert!(
        !refusal.status.success() && reason.contains("kept the old model: the model is damaged")
    );
}
