//! Files that have one unit's name and should not: compiles counted twice, and files of other trees.

use std::collections::{BTreeSet, HashMap, HashSet};

use dropstat::record::JIT_PREFIX;

use super::entry::Entry;
use crate::names::name::Name;
use crate::read::notice::Notice;

pub fn ambiguous<'a>(entries: impl Iterator<Item = &'a Entry>) -> BTreeSet<Notice> {
    let mut roots = HashMap::new();
    let compiles = entries.filter(|it| {
        it.is_from_compiler() && !it.unit.starts_with(b"<") && !it.unit.starts_with(b"/")
    });
    let differs = |entry: &&'a Entry| {
        entry.root().is_some_and(|root| *roots.entry(&entry.unit).or_insert(root) != root)
    };
    compiles.filter(differs).map(|entry| Notice::Ambiguous(Name::new(&entry.unit))).collect()
}

/// The units for which one run has repeated what another did. Within a run, a build may well
/// compile a source twice.
pub fn twice(own: &[&Entry], others: &[&Entry]) -> BTreeSet<Notice> {
    let done: HashSet<_> = others.iter().filter_map(|entry| job(entry)).collect();
    // A program is linked anew from whatever has been added to it.
    let has_compiled = own.iter().any(|entry| entry.is_real() && !entry.is_link());
    let repeated = own.iter().filter(|entry| !(has_compiled && entry.is_from("ld")));
    let repeated = repeated.filter(|entry| job(entry).is_some_and(|job| done.contains(&job)));
    repeated.map(|entry| Notice::Twice(Name::new(&entry.unit))).collect()
}

/// The notices that these files could bear out, whichever runs made them.
pub fn possible(entries: &[&Entry]) -> BTreeSet<Notice> {
    let mut done = HashSet::new();
    let repeated = entries.iter().filter(|entry| job(entry).is_some_and(|job| !done.insert(job)));
    let twice = repeated.map(|entry| Notice::Twice(Name::new(&entry.unit)));
    twice.chain(ambiguous(entries.iter().copied())).collect()
}

/// The host, unit and output of a finished compile, assembly or link.
fn job(entry: &Entry) -> Option<[&[u8]; 3]> {
    let is_tool = entry.is_from_compiler() || entry.is_from("as") || entry.is_from("ld");
    // What a program compiles in memory adds up over its runs.
    let is_tool = is_tool
        && (entry.root().is_some()
            || entry.is_from("gcc") && !entry.unit.starts_with(JIT_PREFIX.as_bytes()));
    (is_tool && entry.is_real() && !entry.is_missing() && !entry.is_about_an_object())
        .then(|| [&entry.host, &entry.unit, entry.output().unwrap_or_default()])
}
