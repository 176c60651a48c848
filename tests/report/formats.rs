//! Names stay text in every format, and the command has the habits that people expect.

use std::io;

use crate::common::{self, Run};
use crate::{AWKWARD_NAMES, Desk, named_recording, recording};

fn awkward() -> Desk {
    let desk = Desk::new();
    desk.put("dropstat.out/1.dropstat", named_recording(&AWKWARD_NAMES));
    desk
}

#[test]
fn json_keeps_names_apart_and_reads_back() {
    let desk = awkward();
    let saved = desk.run("report --by function --format json");
    let rows = saved.json();
    let mut names: Vec<_> = rows.as_array().unwrap().iter().map(|row| &row["function"]).collect();
    names.reverse();
    assert_eq!(names[8..10], ["two\nlines", r"two\x5cx0alines"]);
    assert_eq!(names[12..], ["größe 漢字", r"caf\xe9", r"caf\xe8", r"caf\x5cxe9"]);
    desk.put("saved.json", &saved.stdout);
    assert_eq!(desk.json("report saved.json"), rows);
}

#[test]
fn the_terminal_gets_no_control_characters() {
    let table =
        awkward().run("report --by function").prints(r"\x1b[31mred").prints(r"two\x0alines");
    assert!(!table.stdout.contains(['\x1b', '\u{202e}']));
    assert_eq!(table.stdout.lines().count(), AWKWARD_NAMES.len() + 3);
    assert_eq!(awkward().rows(r"report --by pass --function \x1b*"), ["fre,11"]);
    let desk = Desk::new();
    desk.put("\x1b[2J.dropstat", "").run("report .").says(r"\x1b[2J.dropstat");
}

#[test]
fn markdown_keeps_names_in_code_spans() {
    awkward()
        .run("report --by function --format markdown")
        .prints("| function | count |\n| :-- | --: |\n")
        .prints("| `@team #1 :+1: *a* [b](c)` | 4 |\n")
        .prints("| `operator\\|` | 6 |\n")
        .prints("| `` `tick` `` | 7 |\n")
        .prints("| `two\\x0alines` | 9 |\n");
}

#[test]
fn csv_holds_no_formula() {
    awkward()
        .run("report --by function --format csv")
        .prints("\n'=SUM(A1:A9),2\n")
        .prints("\n''=SUM(A1:A9),3\n")
        .prints("\n'@team")
        .prints("\n'-1,5\n")
        .prints("\n\"a,\"\"b\"\"\",8\n")
        .prints("\n\"two\nlines\",9\n");
}

#[test]
fn a_table_fits_100_columns() {
    let desk = Desk::new();
    let long = format!("start{}end", "-".repeat(300));
    desk.put("1.dropstat", recording(&long, &[(&long, "fre1", &long, Some(1), 1_000_000)]));
    for keys in ["pass,counter", "unit,function,pass,counter", "function,counter,value"] {
        let table = desk.run(&format!("report . --by {keys}")).prints("start--").prints("--end");
        assert!(table.stdout.lines().all(|line| line.chars().count() <= 100), "{}", table.stdout);
    }
    assert!(desk.command("report .").env("COLUMNS", "500").text().contains(&long));
}

#[test]
fn only_formats_for_people_stop_at_30_rows() {
    let desk = Desk::new();
    let names: Vec<_> = (0..50).map(|number| format!("f{number}")).collect();
    desk.put(
        "1.dropstat",
        named_recording(&names.iter().map(String::as_bytes).collect::<Vec<_>>()),
    );
    desk.run("report . --by function").prints("30 of 50 rows");
    desk.run("report . --by function --top 0").prints("\nf0 ");
    assert_eq!(desk.rows("report . --by function").len(), 50);
}

#[test]
fn colour_needs_a_terminal_and_honours_no_color() {
    if !common::have("script") {
        return;
    }
    let desk = awkward();
    let on_terminal = |setting: &str| {
        let mut script = common::command("script");
        let line = format!("env -i TERM=xterm {setting} \"$PROGRAM\" report");
        script.args(["-qec", &line, "/dev/null"]).env("PROGRAM", common::dropstat().get_program());
        script.env("SHELL", "/bin/sh").current_dir(desk.path("")).text()
    };
    assert!(on_terminal("").contains("\x1b[1mpass"));
    assert!(!on_terminal("NO_COLOR=1").contains('\x1b'));
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_status() {
    let desk = awkward();
    desk.put("other.dropstat", named_recording(&[b"f"]));
    let gate = "diff dropstat.out other.dropstat --fail-on *:*:down:0";
    for format in ["table", "json", "csv", "markdown"] {
        for (arguments, status) in [("report", 0), (gate, 1)] {
            let (_, writer) = io::pipe().unwrap();
            let mut command = desk.command(&format!("{arguments} --format {format}"));
            let output = command.stdout(writer).output().unwrap();
            assert_eq!(output.status.code(), Some(status));
            assert_eq!(output.stderr.is_empty(), status == 0);
        }
    }
}

#[test]
fn help_has_examples_man_pages_and_completions() {
    let desk = Desk::new();
    desk.run("report --help").ends(0).prints("Examples:");
    desk.run("diff --help").ends(0).prints("Examples:");
    desk.run("man").ends(0).prints(".TH dropstat 1").prints("dropstat\\-summary(1)");
    desk.run("man pages").ends(0);
    assert!(std::fs::read_to_string(desk.path("pages/dropstat-diff.1")).unwrap().contains("fail"));
    for shell in ["bash", "zsh", "fish"] {
        desk.run(&format!("completions {shell}")).ends(0).prints("fail-on");
    }
}
