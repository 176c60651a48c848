//! What a reader must know before taking a difference at face value.

use foldhash::HashSet;

use crate::cli::amounts;
use crate::cli::reading::{self, Reading};
use crate::document::text::{self, counted};
use crate::names::key::Key;
use crate::names::name::Name;
use crate::query::totals::Totals;
use crate::questions::setting::{self, OptionChange};
use crate::read::import::saved;
use crate::read::inventory::Inventory;

const NAMED: usize = 3;
const OPTIONS_NAMED: usize = 8;

/// How the compilers and their options differ.
pub fn setting(sides: [&Inventory; 2]) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some([old, new]) = setting::compilers(sides) {
        let [old, new] = [old, new].map(|names| Vec::from_iter(names).join(" and "));
        // The target is worth its room only if it is what changed.
        let (old, new) = match (old.rsplit_once(" for "), new.rsplit_once(" for ")) {
            (Some(old), Some(new)) if old.1 == new.1 => (old.0, new.0),
            _ => (&*old, &*new),
        };
        lines.push(format!("The compilers differ: {old} → {new}."));
    }
    let changes = setting::options(sides);
    for OptionChange { removed, added, units } in changes.iter().take(NAMED) {
        let list = |options: &[&str]| {
            let more = if options.len() > OPTIONS_NAMED { " …" } else { "" };
            let named = options.iter().take(OPTIONS_NAMED).map(|option| text::brief(option));
            named.collect::<Vec<_>>().join(" ") + more
        };
        let change = match (list(removed), list(added)) {
            (removed, added) if removed.is_empty() => format!("added {added}"),
            (removed, added) if added.is_empty() => format!("removed {removed}"),
            (removed, added) => format!("{removed} → {added}"),
        };
        lines
            .push(format!("The options differ in {}: {change}.", counted(*units, "unit", "units")));
    }
    let rest = changes.iter().skip(NAMED).map(|change| change.units).sum();
    lines.extend((rest > 0).then(|| {
        format!("The options differ in other ways in {}.", counted(rest, "unit", "units"))
    }));
    lines
}

/// Ways in which the two sides are not alike, and that would pass for changes. The first answer
/// of each side is the one that is shown.
pub fn mismatches(sides: [&Reading; 2], measure: &str) -> Vec<String> {
    let mut mismatches: Vec<_> =
        different_units(sides.map(|side| &side.inventory)).into_iter().collect();
    let shown = sides.map(|side| &side.totals[0]);
    if shown[0].by.contains(&Key::INSTANCE) && is_renumbered(shown) {
        let advice = "instances from GCC's dumps go by number, and numbers change between GCC \
                      versions; compare different versions by pass";
        mismatches.push(advice.into());
    }
    mismatches.extend(unlike(shown));
    mismatches.extend(sides.iter().flat_map(|side| side.shortfalls(measure)));
    mismatches
}

/// Says so if the sides measured different things under one name.
pub fn unlike(sides: [&Totals; 2]) -> Option<String> {
    let [old, new] = sides.map(|side| amounts::about(&[side]));
    let is_shared = old.iter().any(|about| new.contains(about));
    let (old, new) = old.first().zip(new.first()).filter(|_| !is_shared)?;
    Some(format!("the two sides are not alike: the old figures are {old}, and the new are {new}"))
}

pub fn different_units(sides: [&Inventory; 2]) -> Option<String> {
    let knows_units = |side: &Inventory| {
        !side.compiles().any(|it| it.route.as_str().as_bytes() == saved::WITHOUT_UNITS)
    };
    let [old, new] = sides.map(Inventory::units);
    let only_in = |side, units: &HashSet<Name>, others| {
        let only: Vec<_> = units.difference(others).copied().collect();
        (!only.is_empty())
            .then(|| format!("{} only in {side} ({})", only.len(), text::some_of(only, NAMED)))
    };
    // Two programs under different names are plainly meant to be compared.
    let are_programs = sides.iter().all(|side| side.processes.len() == 1 && side.has_host(b"elf"));
    let lists: Vec<_> =
        [only_in("old", &old, &new), only_in("new", &new, &old)].into_iter().flatten().collect();
    (!lists.is_empty() && sides.into_iter().all(knows_units) && !are_programs)
        .then(|| format!("the two sides hold different units: {}", lists.join("; ")))
}

/// What each side's totals lack.
pub fn gaps(sides: [&Inventory; 2]) -> Vec<String> {
    let of =
        |(name, side)| reading::gaps(side).into_iter().map(move |gap| format!("{name}: {gap}"));
    ["old", "new"].into_iter().zip(sides).flat_map(of).collect()
}

/// Whether instances go by number, and most are on one side only.
fn is_renumbered(sides: [&Totals; 2]) -> bool {
    let is_numbered = |name: &Name| {
        name.as_str().rsplit_once('.').is_some_and(|(_, number)| number.parse::<u32>().is_ok())
    };
    let [old, new] = sides.map(|side| -> HashSet<_> {
        side.table.rows().map(|row| row.name(Key::INSTANCE)).filter(is_numbered).collect()
    });
    old != new && 2 * old.intersection(&new).count() <= old.len().min(new.len())
}
