//! Replays the vectors of Truffle's counting condition profile.

use std::collections::BTreeMap;
use std::fs;

use crate::common::{Link, Run, c_compiler, command, scratch, source};
use crate::{Host, cases};

/// Removes what may differ: an identity hash, and the spelling of a hint.
fn comparable(column: &str, text: &str) -> String {
    let is_hash =
        |hash: &str| i32::from_str_radix(hash, 16).is_ok_and(|n| format!("{n:x}") == hash);
    match (column, text.rsplit_once('@')) {
        ("to_string", Some((state, hash))) if is_hash(hash) => format!("{state}@HASH"),
        ("last_injected", _) if text != "-" => text.parse::<f64>().unwrap().to_string(),
        _ => text.to_owned(),
    }
}

#[test]
fn vectors() {
    let folder = scratch();
    let replay = folder.path().join("replay");
    c_compiler("gcc")
        .arg(source("c-tests/branch/replay.c"))
        .arg("-o")
        .arg(&replay)
        .args(Link::Dynamic.arguments())
        .succeed();

    for case in cases(Host::Truffle) {
        let table = fs::read_to_string(case.join("vectors.tsv")).unwrap();
        let mut lines = table.lines().filter(|line| !line.is_empty());
        let header = lines.next().unwrap();
        assert!(lines.clone().next().is_some(), "{case:?} holds no vectors");
        for line in lines {
            let mut row: BTreeMap<_, _> = header.split('\t').zip(line.split('\t')).collect();
            let [id, kind, ops] = ["id", "kind", "ops"].map(|column| row.remove(column).unwrap());
            let printed = command(&replay).arg(kind).args(ops.split_whitespace()).text();
            let ours = printed.lines().map(|line| line.split_once(' ').unwrap()).collect();
            let [ours, expected] = [ours, row].map(|row: BTreeMap<_, _>| {
                Vec::from_iter(row.into_iter().map(|(key, text)| (key, comparable(key, text))))
            });
            assert_eq!(ours, expected, "{id} in {case:?}");
        }
    }
}
