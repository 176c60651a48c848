//! Counts from GCC's dumps, read without any of the product's code, and from recordings.

use std::collections::BTreeMap;

use crate::common::report;
use crate::compiler::Compiled;

/// By pass, by counter as GCC prints it, and by function if that was asked for.
pub type Counts = BTreeMap<[String; 3], i64>;

fn sum(rows: impl Iterator<Item = ([String; 3], i64)>) -> Counts {
    let mut counts = Counts::new();
    for (key, count) in rows {
        *counts.entry(key).or_default() += count;
    }
    counts.retain(|_, count| *count != 0);
    assert!(counts.len() > 10, "too few counts to prove anything: {counts:?}");
    counts
}

/// GCC prints the clone `f.isra.0` as `f` or as `f.isra`.
fn without_clone_suffix(function: &str) -> String {
    function.split('.').next().unwrap().replace("(nofn)", "")
}

/// From a `-stats` or a `-details` dump.
pub fn dumped(dump: &str) -> Counts {
    sum(dump.lines().filter(|line| !line.starts_with("-1 ")).map(|line| {
        let (pass, rest) = line.split_once(' ').unwrap().1.split_once(" \"").unwrap();
        let (names, count) = rest.rsplit_once("\" ").unwrap();
        let (counter, function) = names.split_once("\" \"").unwrap_or((names, ""));
        ([pass.into(), counter.into(), without_clone_suffix(function)], count.parse().unwrap())
    }))
}

fn recorded(compiled: &Compiled, keys: &str) -> Counts {
    sum(report(compiled.recording.path(), keys).into_iter().map(|row| {
        let text = |key: &str| row[key].as_str().unwrap_or_default();
        let bucket = row["value"].as_i64().map(|value| format!(" == {value}")).unwrap_or_default();
        let key = [
            text("pass").into(),
            text("counter").to_owned() + &bucket,
            without_clone_suffix(text("function")),
        ];
        (key, row["count"].as_i64().unwrap())
    }))
}

pub fn totals(compiled: &Compiled) -> Counts {
    recorded(compiled, "pass,counter,value")
}

pub fn by_function(compiled: &Compiled) -> Counts {
    recorded(compiled, "pass,counter,value,function")
}

/// The distinct names under one key of a recording.
pub fn names(compiled: &Compiled, key: &str) -> Vec<String> {
    let rows = report(compiled.recording.path(), key);
    let mut names: Vec<_> = rows.iter().map(|row| row[key].as_str().unwrap().to_owned()).collect();
    names.sort();
    names
}
