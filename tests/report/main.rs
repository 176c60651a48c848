//! `dropstat report` and `dropstat diff`, through the command.

#[path = "../common/mod.rs"]
mod common;

mod baseline;
mod compiled;
mod counters;
mod damage;
mod diff;
mod formats;
mod history;
mod imports;
mod measures;
mod page;
mod renames;
mod settings;
mod totals;
mod unseen;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use dropstat::record::{Origin, Timing, Writer};
use serde_json::Value;
use tempfile::TempDir;

/// A folder to put files in and run the command in.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(common::scratch())
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn put(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    /// The arguments are split at spaces, and a `~` then stands for one.
    fn command(&self, arguments: &str) -> Command {
        let mut command = common::dropstat();
        command.args(arguments.split(' ').map(|argument| argument.replace('~', " ")));
        for setting in ["COLUMNS", "NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE"] {
            command.env_remove(setting);
        }
        command.current_dir(self.0.path());
        command
    }

    fn run(&self, arguments: &str) -> Answer {
        let output = self.command(arguments).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|s| String::from_utf8(s).unwrap());
        Answer { status: output.status.code().unwrap(), stdout, stderr }
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> Value {
        self.run(&format!("{arguments} --format json")).ends(0).json()
    }

    /// The CSV rows, without the heading.
    #[track_caller]
    fn rows(&self, arguments: &str) -> Vec<String> {
        let answer = self.run(&format!("{arguments} --format csv")).ends(0);
        answer.stdout.lines().skip(1).map(String::from).collect()
    }
}

#[derive(Debug)]
struct Answer {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Answer {
    #[track_caller]
    fn ends(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{self:#?}");
        self
    }

    #[track_caller]
    fn says(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "expected {words:?} in {:?}", self.stderr);
        self
    }

    #[track_caller]
    fn prints(self, words: &str) -> Self {
        assert!(self.stdout.contains(words), "expected {words:?} in\n{}", self.stdout);
        self
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// Function, instance, counter, value and count. The pass is the instance without its digits.
type Row<'a> = (&'a str, &'a str, &'a str, Option<i64>, i64);

fn writer(host: &str, unit: &str, rows: &[Row]) -> Writer {
    let mut writer = Writer::new(Origin { host: host.as_bytes(), program: b"", route: b"test" });
    writer.unit(unit.as_bytes());
    for &(function, instance, counter, value, count) in rows {
        writer.function(function.as_bytes());
        let pass = instance.trim_end_matches(|character: char| character.is_ascii_digit());
        let pass = writer.pass(pass.as_bytes(), instance.as_bytes());
        let counter = writer.counter(pass, counter.as_bytes());
        writer.count(counter, value, count);
    }
    writer
}

fn recording(unit: &str, rows: &[Row]) -> Vec<u8> {
    writer("gcc", unit, rows).finish()
}

/// A recording with one count, and with these milliseconds by function and pass.
fn timed_recording(times: &[(&str, &str, u64)]) -> Vec<u8> {
    let mut writer = writer("gcc", "a.c", &[("f", "fre1", "Eliminated", None, 7)]);
    for &(function, pass, milliseconds) in times {
        writer.function(function.as_bytes());
        let pass = writer.pass(pass.as_bytes(), pass.as_bytes());
        writer.timing(pass, Timing { nanoseconds: milliseconds * 1_000_000, blocks: 1, edges: 1 });
    }
    writer.finish()
}

/// A recording of functions with these names, counted from 1 upwards.
fn named_recording(names: &[&[u8]]) -> Vec<u8> {
    let mut writer = writer("gcc", "a.c", &[]);
    let pass = writer.pass(b"fre", b"fre1");
    let counter = writer.counter(pass, b"Eliminated");
    for (name, count) in names.iter().zip(1..) {
        writer.function(name);
        writer.count(counter, None, count);
    }
    writer.finish()
}

const AWKWARD_NAMES: [&[u8]; 16] = [
    b"</script><img src=x onerror=document.title=1><!--",
    b"=SUM(A1:A9)",
    b"'=SUM(A1:A9)",
    b"@team #1 :+1: *a* [b](c)",
    b"-1",
    b"operator|",
    b"`tick`",
    b"a,\"b\"",
    b"two\nlines",
    br"two\x0alines",
    b"\x1b[31mred",
    "right\u{202e}left".as_bytes(),
    "größe 漢字".as_bytes(),
    b"caf\xe9",
    b"caf\xe8",
    br"caf\xe9",
];
