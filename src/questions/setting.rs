//! How the compilers and options of two builds differ, which explains most other differences.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use dropstat::record::fact;
use foldhash::HashMap;

use crate::names::name::Name;
use crate::read::inventory::{Inventory, Process};

/// Each side's compilers, if they are known and differ.
pub fn compilers(sides: [&Inventory; 2]) -> Option<[BTreeSet<String>; 2]> {
    let all = |describe: fn(&Process) -> Option<String>| {
        let found = sides.map(|side| side.compiles().filter_map(describe).collect::<BTreeSet<_>>());
        found.iter().all(|names| !names.is_empty()).then_some(found)
    };
    all(stated_compiler).or_else(|| all(installed_compiler)).filter(|[old, new]| old != new)
}

/// `GCC 12.2.0 for x86_64-linux-gnu`.
fn stated_compiler(process: &Process) -> Option<String> {
    let (name, version) = (process.fact(fact::COMPILER)?, process.fact(fact::VERSION)?);
    let target = process.fact(fact::TARGET).map(|target| format!(" for {target}"));
    Some(format!("{name} {version}{}", target.unwrap_or_default()))
}

/// Version 1 of the format has only the program, which GCC installs under `TARGET/VERSION`.
fn installed_compiler(process: &Process) -> Option<String> {
    let mut folders = Path::new(process.program.as_str()).iter().rev().skip(1);
    let (version, target) = (folders.next()?.to_str()?, folders.next()?.to_str()?);
    let is_gcc =
        process.is_from(b"gcc") && version.starts_with(|first: char| first.is_ascii_digit());
    is_gcc.then(|| format!("GCC {version} for {target}"))
}

/// The options that some units have on one side alone.
pub struct OptionChange<'a> {
    pub removed: Vec<&'a str>,
    pub added: Vec<&'a str>,
    pub units: usize,
}

/// Among the units that both sides have. The change that most units share comes first.
pub fn options(sides: [&Inventory; 2]) -> Vec<OptionChange<'_>> {
    let [old, new] = sides.map(|side| {
        let mut options = HashMap::<Name, BTreeSet<&str>>::default();
        for process in side.compiles().filter(|process| !process.is_probe()) {
            if let Some((&unit, words)) = process.units.first().zip(process.fact(fact::OPTIONS)) {
                options.entry(unit).or_default().extend(words.split_whitespace());
            }
        }
        options
    });
    let mut changes = HashMap::<[Vec<&str>; 2], usize>::default();
    for (old, new) in old.iter().filter_map(|(unit, old)| Some((old, new.get(unit)?))) {
        if old != new {
            let change = [old.difference(new), new.difference(old)].map(|it| it.copied().collect());
            *changes.entry(change).or_default() += 1;
        }
    }
    let mut changes: Vec<_> = changes.into_iter().collect();
    changes.sort_unstable_by_key(|(change, units)| (Reverse(*units), change.clone()));
    changes
        .into_iter()
        .map(|([removed, added], units)| OptionChange { removed, added, units })
        .collect()
}
