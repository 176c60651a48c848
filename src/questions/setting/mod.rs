//! How the compilers and options of two builds differ, which explains most other differences.

mod options;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;

use dropstat::record::fact;
use dropstat::toolchain::options::SEPARATOR;
use foldhash::{HashMap, HashSet};

use crate::names::name::Name;
use crate::pair::{Pair, Side};
use crate::read::inventory::{Inventory, Process};

/// Each side's compilers, if they are known and differ.
pub fn compilers(sides: Pair<&Inventory>) -> Option<Pair<BTreeSet<String>>> {
    let all = |describe: fn(&Process) -> Option<String>| {
        let found = sides.map(|side| side.compiles().filter_map(describe).collect::<BTreeSet<_>>());
        found.as_ref().all(|names| !names.is_empty()).then_some(found)
    };
    all(stated_compiler).or_else(|| all(installed_compiler)).filter(|it| it.old != it.new)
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

/// The options that some units have on one side alone, or in an order that gives another result.
pub struct OptionChange<'a> {
    pub removed: Vec<&'a str>,
    pub added: Vec<&'a str>,
    pub units: usize,
}

/// Among the units that both sides have. The change that most units share comes first.
pub fn options(sides: Pair<&Inventory>) -> Vec<OptionChange<'_>> {
    let Pair { old, new } = sides.map(jobs);
    let mut by_unit = BTreeMap::<Name, Pair<Vec<&str>>>::new();
    // Most units share their options with many others.
    let mut known = HashMap::default();
    for (key, old) in &old {
        for processes in same_jobs(Pair { old, new: new.get(key).unwrap_or(&Vec::new()) }) {
            // A recording that lacks the full list is compared by what it has.
            let both = |name| Some((name, processes.map(|process| process.fact(name)).both()?));
            let Some((name, texts)) = both(fact::ALL_OPTIONS).or(both(fact::OPTIONS)) else {
                continue;
            };
            let change = known
                .entry((name, texts))
                .or_insert_with(|| options::difference(texts.map(|text| split(name, text))));
            for side in Side::BOTH {
                let named = &mut by_unit.entry(key.0).or_default()[side];
                let earlier: HashSet<_> = named.iter().copied().collect();
                named.extend(change[side].iter().filter(|option| !earlier.contains(*option)));
            }
        }
    }
    let mut changes = BTreeMap::<_, usize>::new();
    for change in by_unit.into_values().filter(|change| *change != Pair::default()) {
        *changes.entry(change).or_default() += 1;
    }
    let change = |(Pair { old, new }, units)| OptionChange { removed: old, added: new, units };
    let mut changes: Vec<_> = changes.into_iter().map(change).collect();
    changes.sort_by_key(|change| Reverse(change.units));
    changes
}

/// The processes that name their options, by unit and host. A unit's compiler comes first.
fn jobs(side: &Inventory) -> BTreeMap<(Name, bool, Name), Vec<&Process>> {
    let mut jobs = BTreeMap::<_, Vec<_>>::new();
    for process in side.processes.iter().filter(|it| !it.is_missing && !it.is_probe()) {
        if let Some(&unit) = process.units.first()
            && process.fact(fact::ALL_OPTIONS).or(process.fact(fact::OPTIONS)).is_some()
        {
            jobs.entry((unit, !process.is_compile(), process.host)).or_default().push(process);
        }
    }
    for processes in jobs.values_mut() {
        processes.sort_by_key(|it| {
            [fact::OUTPUT, fact::OPTIONS, fact::ALL_OPTIONS].map(|name| it.fact(name))
        });
    }
    jobs
}

/// Pairs the compiles of one source: those with one output, then those with the same options, and
/// the rest in order.
fn same_jobs<'a>(sides: Pair<&Vec<&'a Process>>) -> Vec<Pair<&'a Process>> {
    let Pair { mut old, mut new } = sides.map(Vec::clone);
    let mut pairs = Vec::new();
    for name in [Some(fact::OUTPUT), Some(fact::ALL_OPTIONS), Some(fact::OPTIONS), None] {
        let key = |process: &'a Process| name.map_or(Some(""), |name| process.fact(name));
        let mut waiting = BTreeMap::<_, VecDeque<_>>::new();
        new.into_iter().for_each(|it| waiting.entry(key(it)).or_default().push_back(it));
        old.retain(|&old| {
            let new = key(old).and_then(|key| waiting.get_mut(&Some(key))?.pop_front());
            pairs.extend(new.map(|new| Pair { old, new }));
            new.is_none()
        });
        new = waiting.into_values().flatten().collect();
    }
    pairs
}

fn split<'a>(name: &str, text: &'a str) -> Vec<&'a str> {
    if name == fact::ALL_OPTIONS {
        return text.split_terminator(char::from(SEPARATOR)).collect();
    }
    let options = dropstat::toolchain::options::split(text.as_bytes());
    options.into_iter().filter_map(|option| str::from_utf8(option).ok()).collect()
}
