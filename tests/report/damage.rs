//! Input that is missing, damaged, foreign or too large.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::{Desk, recording};

fn sound() -> Vec<u8> {
    recording("a.c", &[("f", "fre1", "Eliminated", None, 5)])
}

#[test]
fn a_bad_file_is_named_and_adds_nothing() {
    let good = sound();
    let patched = |at: usize, byte| [&good[..at], &[byte], &good[at + 1..]].concat();
    let cases = [
        // Its rows are all there; only the end mark is not.
        (good[..good.len() - 8].to_vec(), "truncated"),
        (Vec::new(), "truncated"),
        (patched(30, b'!'), "corrupt"),
        (patched(15, 0xff), "limit of 4 MiB"),
        (patched(8, 99), "upgrade dropstat"),
        (b"1 fre \"Eliminated\" 5\n".to_vec(), "not a dropstat recording"),
    ];
    for (bytes, fault) in cases {
        let desk = Desk::new();
        desk.put("good.dropstat", &good).put("bad.dropstat", bytes);
        let answer = desk.run("report . --by pass --format json");
        let answer = answer.ends(2).says("bad.dropstat: ").says(fault);
        assert_eq!(answer.json(), json!([{"pass": "fre", "count": 5}]));
    }
}

#[test]
fn missing_compiles_are_counted() {
    let desk = Desk::new();
    desk.put("r/1.partial", "").put("r/2.partial", sound());
    desk.run("report r").ends(2).says("2 compiles are missing").says("nothing to read");
    desk.put("r/3.dropstat", sound());
    desk.run("report r").ends(0).says("2 compiles are missing");
    desk.run("report r --format markdown").prints("2 compiles are missing");
    assert_eq!(desk.rows("report r"), ["fre,Eliminated,5"]);
}

#[test]
fn a_folder_may_hold_other_things() {
    let desk = Desk::new();
    desk.put("tree/a.o", b"\x7fELF").put("tree/compile_commands.json", "[]");
    desk.run("report tree").ends(2).says("tree: no recordings or dumps");
    desk.put("tree/cache.stats", "hits 3\n")
        .put(OsStr::from_bytes(b"tree/\xff\n/x.dropstat"), sound());
    assert_eq!(desk.rows("report tree"), ["fre,Eliminated,5"]);
    for named in ["tree/a.o", "tree/cache.stats"] {
        desk.run(&format!("report tree {named}")).ends(2).says(named).prints("Eliminated");
    }
    desk.run("report nowhere").ends(2).says("nowhere: No such file");
    desk.run("report").ends(2).says("dropstat.out").says("dropstat run");
}

#[test]
fn a_file_reached_twice_counts_once() {
    let desk = Desk::new();
    desk.put("r/1.dropstat", sound());
    symlink("1.dropstat", desk.path("r/link.dropstat")).unwrap();
    symlink(".", desk.path("r/loop")).unwrap();
    assert_eq!(desk.rows("report r ./r r/1.dropstat r/loop"), ["fre,Eliminated,5"]);
}

#[test]
fn limits_are_stated() {
    let desk = Desk::new();
    let row = |length| format!("1 fre \"Eliminated\" \"{}\" 1\n", "f".repeat(length));
    desk.put("long.statistics", row(1_000_000)).put("longer.statistics", row(1) + &row(1 << 20));
    assert_eq!(desk.rows("report long.statistics"), ["fre,Eliminated,1"]);
    desk.run("report longer.statistics")
        .ends(2)
        .says("line 2: it is longer than the limit of 1 MiB");
    desk.put("long.stats", format!("{{\"{}", "k".repeat(9 << 20)));
    desk.run("report long.stats").ends(2).says("limit of 8 MiB");
}
