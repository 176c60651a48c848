//! Linked programs: the limits of their regions and stacks, and each function's deepest calls.

use std::cmp::Reverse;

use foldhash::HashSet;
use serde_json::{Value, json};

use super::Findings;
use super::packed::pack;
use crate::document::depth;
use crate::document::text::printable;
use crate::names::key::Key;
use crate::names::name::Name;
use crate::query::slices::Sliced;
use crate::questions::budget;
use crate::read::depth::{Depths, Entry, Gap};
use crate::read::inventory::Inventory;
use crate::read::measures::{DEPTH, IMAGE};

/// So many of the functions that may be tasks or handlers stand in for entry points that are not given.
const ROOTS: usize = 12;
const UNKNOWNS_NAMED: usize = 20;

fn text(name: Name) -> String {
    printable(name.as_str()).into()
}

pub fn regions(measures: &[Sliced], build: &Inventory, findings: &Findings) -> Vec<Value> {
    let keys = [Key::PROGRAM, Key::REGION];
    let image = measures.iter().filter(|it| it.measure == IMAGE).flat_map(|it| &it.slices);
    let mut tables = image.filter_map(|slice| slice.sides.last());
    let Some(table) = tables.find(|it| keys.iter().all(|&key| it.column(key).is_some())) else {
        return Vec::new();
    };
    let table = table.regrouped(&keys);
    let mut regions = Vec::from_iter(table.rows().map(|row| keys.map(|key| row.name(key))));
    regions.sort_unstable();
    let describe = |[program, region]: [Name; 2]| {
        json!({
            "program": text(program),
            "region": text(region),
            "capacity": build.capacity(program, region).map(|it| it as f64),
            "budget": budget::tightest(findings.rules, IMAGE, program, (Key::REGION, region)).map(|it| it as f64),
        })
    };
    regions.into_iter().map(describe).collect()
}

pub fn stacks(depths: &Depths, findings: &Findings) -> Value {
    let mut functions = Vec::from_iter(depths.functions());
    functions.sort_by_key(|it| (Reverse(it.way.bytes), it.name));
    // The deepest of its namesakes stands for a name.
    let mut seen = HashSet::default();
    functions.retain(|it| seen.insert(it.name));

    let limit = |function: Name| {
        let entry = Entry::tightest(findings.entries, function).map(|it| (it.stack, it.context));
        let budget =
            || budget::tightest(findings.rules, DEPTH, depths.program, (Key::FUNCTION, function));
        entry.or_else(|| Some((budget()?, 0)))
    };
    let mut entries =
        Vec::from_iter(functions.iter().filter_map(|it| Some((it.name, Some(limit(it.name)?)))));
    if entries.is_empty() {
        let roots = HashSet::from_iter(depths.roots());
        let roots = functions.iter().filter(|it| it.way.bytes > 0 && roots.contains(&it.name));
        entries.extend(roots.map(|it| (it.name, None)));
    }
    entries.truncate(ROOTS.max(findings.entries.len() * ROOTS));
    let entry = |(function, limit): (Name, Option<_>)| {
        let unknowns = depths.gaps(|it| it == function);
        let describe = |&(gap, function): &(Gap, Name)| (text(function), depth::trouble(gap));
        json!({
            "function": text(function),
            "limit": limit.map(|(stack, context)| [stack as f64, context as f64]),
            "unknowns": Vec::from_iter(unknowns.iter().take(UNKNOWNS_NAMED).map(describe)),
            "moreUnknowns": unknowns.len().saturating_sub(UNKNOWNS_NAMED),
            "settings": Vec::from_iter(depth::settings(&unknowns, UNKNOWNS_NAMED).iter().map(|it| printable(it))),
        })
    };
    let steps = depths
        .steps()
        .iter()
        .map(|it| (text(it.function), it.bytes as f64, it.times as f64, it.next));
    let functions = functions.iter().map(|it| {
        let troubles = Vec::from_iter(it.gaps.iter().map(|&gap| depth::trouble(gap)));
        (text(it.name), (it.way.first, it.way.is_short, troubles))
    });
    json!({
        "program": text(depths.program),
        "entries": Vec::from_iter(entries.into_iter().map(entry)),
        "calls": pack(&(Vec::from_iter(steps), Vec::from_iter(functions))),
    })
}
