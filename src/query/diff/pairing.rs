//! Gives the old side the new side's names for what is the same thing under another name.

use foldhash::{HashMap, HashSet};

use crate::names::key::Key;
use crate::names::name::Name;
use crate::names::symbol;
use crate::query::counters;
use crate::query::totals::Table;

/// The old table with its clones and renamed counters named as in the new, and the old
/// names of those counters with their new ones. `None` if there is nothing to rename.
pub fn align(sides: [&Table; 2]) -> Option<(Table, Vec<[Name; 2]>)> {
    let functions = sides.map(|table| table.rows().map(|row| row.name(Key::FUNCTION)).collect());
    let (clones, renames) = (renamed_functions(functions), counters::renames(sides));
    if clones.is_empty() && renames.is_empty() {
        return None;
    }
    let old = sides[0];
    let [function, counter] = [Key::FUNCTION, Key::COUNTER].map(|key| old.column(key));
    let aligned = old.rewritten(old.keys(), |row, group| {
        let clone = function.zip(clones.get(&row.name(Key::FUNCTION)));
        let renamed = counter.zip(renames.get(&counters::counter_of(row)));
        for (column, &name) in clone.into_iter().chain(renamed) {
            group[column] = name.into();
        }
        true
    });
    let mut renames: Vec<_> = renames.into_iter().map(|((_, old), new)| [old, new]).collect();
    renames.sort_unstable();
    renames.dedup();
    Some((aligned, renames))
}

/// The new name of each old function that has another. That is a clone whose serial number
/// changed, or the one body of a function that each side alone has, as when `w` becomes `w.constprop.0`.
fn renamed_functions(functions: [HashSet<Name>; 2]) -> HashMap<Name, Name> {
    let mut pairs = renumbered(&functions);
    let mut bodies = HashMap::<_, [Vec<Name>; 2]>::default();
    let paired = [pairs.keys().copied().collect::<HashSet<_>>(), pairs.values().copied().collect()];
    for side in 0..2 {
        let alone = functions[side].difference(&functions[1 - side]);
        for &function in alone.filter(|function| !paired[side].contains(function)) {
            bodies.entry(symbol::source(function.as_str())).or_default()[side].push(function);
        }
    }
    for [old, new] in bodies.into_values() {
        if let ([old], [new]) = (&old[..], &new[..]) {
            pairs.insert(*old, *new);
        }
    }
    pairs
}

fn renumbered(sides: &[HashSet<Name>; 2]) -> HashMap<Name, Name> {
    let mut siblings = HashMap::<_, [Vec<Name>; 2]>::default();
    for (side, functions) in sides.iter().enumerate() {
        for &function in functions {
            let unnumbered = symbol::unnumbered(function.as_str());
            if unnumbered != function.as_str() {
                siblings.entry(unnumbered).or_default()[side].push(function);
            }
        }
    }
    let mut pairs = HashMap::default();
    for [mut old, mut new] in siblings.into_values() {
        // With as many on each side, all numbers may have shifted. Otherwise equal names stay together.
        if old.len() != new.len() {
            let shared: HashSet<_> =
                &HashSet::from_iter(old.clone()) & &HashSet::from_iter(new.clone());
            old.retain(|name| !shared.contains(name));
            new.retain(|name| !shared.contains(name));
        }
        for names in [&mut old, &mut new] {
            names.sort_unstable_by_key(|name| (name.as_str().len(), *name));
        }
        pairs.extend(old.into_iter().zip(new).filter(|(old, new)| old != new));
    }
    pairs
}
