//! Caveats, and how two builds' settings differ, in words.

use std::collections::BTreeMap;

use super::text::{self, counted};
use super::{messages, notices};
use crate::names::name::Name;
use crate::pair::{Pair, Side};
use crate::questions::caveats::{Caveat, Shortfall, Unmatched};
use crate::questions::meters::Meter;
use crate::questions::setting::{self, OptionChange};
use crate::read::inventory::Inventory;

/// For a missing compile that left no word.
pub const NO_REASON: &str = "killed, still running, or unable to write";
/// How many reasons a warning gives, and how many units for each.
const NAMED: usize = 3;
const OPTIONS_NAMED: usize = 8;

pub fn warn(caveats: &[Caveat]) {
    sentences(caveats).iter().for_each(messages::warning);
}

pub fn sentences(caveats: &[Caveat]) -> Vec<String> {
    let is_new = |&(at, caveat): &(usize, &Caveat)| !caveats[..at].contains(caveat);
    caveats.iter().enumerate().filter(is_new).flat_map(|it| describe(it.1)).collect()
}

fn describe(caveat: &Caveat) -> Vec<String> {
    let side = |side| if side == Side::Old { "old" } else { "new" };
    vec![match caveat {
        Caveat::Missing(compiles) => {
            let are = match compiles.iter().all(|it| it.is_runtime) {
                true => counted(compiles.len(), "process is", "processes are"),
                false => counted(compiles.len(), "compile is", "compiles are"),
            };
            let which = by_reason(compiles, NO_REASON);
            format!("{are} missing, so totals are short{which}")
        }
        Caveat::Unread(files) => {
            counted(*files, "file could not be read", "files could not be read")
        }
        Caveat::Notices(all) => return notices::sentences(all),
        Caveat::Lacking { source, measure, compiles } => {
            let count = counted(compiles.len(), "compile", "compiles");
            format!(
                "{source} has no {} for {count}{}",
                text::plural(measure),
                by_reason(compiles, "")
            )
        }
        Caveat::NoLlvmPasses { source } => format!(
            "no LLVM pass counters in {source}: a release build of clang keeps none. Use one built \
             with assertions or with -DLLVM_FORCE_ENABLE_STATS=ON"
        ),
        Caveat::DifferentUnits(lone) => {
            let list = |(of, units): (Side, &Vec<Name>)| {
                let named = text::some_of(units.clone(), NAMED);
                (!units.is_empty())
                    .then(|| format!("{} only in {} ({named})", units.len(), side(of)))
            };
            let lists = Vec::from_iter(Side::BOTH.zip(lone.as_ref()).into_iter().filter_map(list));
            format!("the two sides hold different units: {}", lists.join("; "))
        }
        Caveat::Unlike(Pair { old, new }) => {
            format!("the two sides are not alike: the old figures are {old}, and the new are {new}")
        }
        Caveat::Incomparable(meters) => mismatch(*meters),
        Caveat::Cached { source, compiles } => format!("in {source}, {}", cached(*compiles)),
        Caveat::RenumberedInstances => {
            "instances from GCC's dumps go by number, and numbers change \
                                        between GCC versions; compare different versions by pass"
                .into()
        }
        Caveat::MergedNamesakes(names) => format!(
            "a report saved without units holds only the largest of the functions called {}; \
             `dropstat export --format baseline` keeps each",
            text::some_of(names.clone(), NAMED)
        ),
        Caveat::WithinNoise { rule, rows, noise, unit } => format!(
            "rule '{rule}' is finer than the noise: {} past its threshold, but two runs of one \
             build can differ by {}",
            counted(*rows, "change is", "changes are"),
            text::phrase(*noise, unit)
        ),
        Caveat::OnlySymbols => "one side's sizes count only symbols, so strings and tables are left out of both; record or save it again".into(),
        Caveat::LowerBounds { rule, rows } => {
            format!("rule '{rule}' sees only a part of {}", counted(*rows, "row, which is a lower bound", "rows, which are lower bounds"))
        }
        Caveat::Unmatched(pattern) => unmatched(pattern),
        Caveat::OfSide(of, inner) => {
            return describe(inner).iter().map(|it| format!("{}: {it}", side(*of))).collect();
        }
    }]
}

pub fn cached(compiles: usize) -> String {
    format!(
        "the times of {} are from an earlier run, as a cache had the objects",
        counted(compiles, "compile", "compiles")
    )
}

pub fn mismatch(meters: Pair<Meter>) -> String {
    let Pair { old, new } = meters.map(|[name, version, target, model]| match meters {
        Pair { old, new } if old[..2] != new[..2] => format!("{name} {version}"),
        Pair { old, new } if old[2] != new[2] => format!("{name} for {target}"),
        _ => format!("dropstat's model {model}"),
    });
    format!("work from {old} and from {new} cannot be compared; record both builds alike")
}

pub fn unmatched(Unmatched { key, pattern, nearest }: &Unmatched) -> String {
    let suggestion = nearest.map(|name| format!("; did you mean '{name}'?"));
    format!("no {key} matches '{pattern}'{}", suggestion.unwrap_or_default())
}

/// `: a.c, b.c (one reason); c.c (another)`.
fn by_reason(compiles: &[Shortfall], usual_reason: &str) -> String {
    let mut units = BTreeMap::<_, Vec<_>>::new();
    for &Shortfall { unit, why, last_seen, .. } in compiles {
        let doing = last_seen.map(|doing| format!("; last seen: {doing}")).unwrap_or_default();
        let reason = format!("{}{doing}", why.map_or(usual_reason, |why| why.as_str()));
        units.entry(reason).or_default().extend((!unit.is_empty()).then_some(unit));
    }
    let describe = |(reason, units): (String, Vec<Name>)| match text::some_of(units, NAMED) {
        units if units.is_empty() || reason.is_empty() => units + &reason,
        units => format!("{units} ({reason})"),
    };
    let more = (units.len() > NAMED).then(|| "and more".into());
    let parts = units.into_iter().take(NAMED).map(describe).chain(more);
    let parts = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; ");
    if parts.is_empty() { parts } else { format!(": {parts}") }
}

/// How the compilers and their options differ.
pub fn setting(sides: Pair<&Inventory>) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(compilers) = setting::compilers(sides) {
        let Pair { old, new } = compilers.map(|names| Vec::from_iter(names).join(" and "));
        // The target is worth its room only if it is what changed.
        let (old, new) = match (old.rsplit_once(" for "), new.rsplit_once(" for ")) {
            (Some(old), Some(new)) if old.1 == new.1 => (old.0, new.0),
            _ => (&*old, &*new),
        };
        lines.push(format!("The compilers differ: {old} → {new}."));
    }
    let changes = setting::options(sides);
    for OptionChange { removed, added, units } in changes.iter().take(NAMED) {
        let [removed, added] = [removed, added].map(|options| {
            let more = if options.len() > OPTIONS_NAMED { " …" } else { "" };
            let named = options.iter().take(OPTIONS_NAMED).map(|option| text::brief(option));
            named.collect::<Vec<_>>().join(" ") + more
        });
        let change = match (&*removed, &*added) {
            ("", _) => format!("added {added}"),
            (_, "") => format!("removed {removed}"),
            _ => format!("{removed} → {added}"),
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
