//! What a gate did not see. While there is any such thing, it neither passes nor trips: it fails.

use std::collections::BTreeSet;
use std::path::PathBuf;

use dropstat::record::fact;
use foldhash::HashSet;

use super::build::Builds;
use super::meters::Meter;
use crate::names::escape;
use crate::names::name::Name;
use crate::pair::{Pair, Side};
use crate::read::inventory::{Inventory, Process, is_probe};
use crate::read::measures::{REMARKS, SIZE, STACK, TIME};
use crate::read::notice::Notice;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unseen {
    MissingCompiles,
    FailedBuild,
    /// The recording is of an earlier build than the one to judge.
    StaleRecording,
    CountedTwice,
    /// The old build has these units, and the new one left them out though their sources are there.
    NotCompiled(BTreeSet<Name>),
    /// The measure could not be taken of these units.
    Unmeasured(&'static str, BTreeSet<Name>),
    /// Only one side has the measure for these units.
    OneSided(&'static str, BTreeSet<Name>),
    /// These units leave their code to a link that is not recorded.
    NotLinked(BTreeSet<Name>),
    Incomparable(Pair<Meter>),
}

/// Of a build as a whole. One that is judged alone is the new side.
pub fn in_build(inventory: &Inventory, side: Side) -> BTreeSet<Unseen> {
    let of_notice = |notice| match notice {
        Notice::Failed(_) => Some(Unseen::FailedBuild),
        Notice::Stale if side == Side::New => Some(Unseen::StaleRecording),
        Notice::Twice(_) => Some(Unseen::CountedTwice),
        Notice::Stale | Notice::Ambiguous(_) | Notice::Other(_) => None,
    };
    let missing = inventory.missing().next().map(|_| Unseen::MissingCompiles);
    inventory.notices().into_iter().filter_map(of_notice).chain(missing).collect()
}

/// What a budget would not see.
pub fn in_one(inventory: &Inventory, measure: &'static str) -> BTreeSet<Unseen> {
    let mut unseen = in_build(inventory, Side::New);
    let unmeasured = BTreeSet::from_iter(unmeasured(inventory, measure));
    unseen.extend((!unmeasured.is_empty()).then_some(Unseen::Unmeasured(measure, unmeasured)));
    let deferred = BTreeSet::from_iter(not_linked(inventory, measure));
    unseen.extend((!deferred.is_empty()).then_some(Unseen::NotLinked(deferred)));
    unseen
}

fn unmeasured(inventory: &Inventory, measure: &'static str) -> impl Iterator<Item = Name> {
    let was_due = move |it: &&Process| {
        it.why_absent(measure).is_some()
            || it.owes(measure) && (it.fact(fact::MEASURES).is_some() || it.is_image())
    };
    inventory
        .lacking(measure)
        .into_iter()
        .filter(was_due)
        .map(Process::unit)
        .filter(|&unit| !is_probe(unit))
}

/// What a rule on any of these measures would not see.
pub fn in_comparison(builds: &Builds, measures: &[&'static str]) -> BTreeSet<Unseen> {
    let sides = builds.inventories();
    let mut unseen = &in_build(sides.old, Side::Old) | &in_build(sides.new, Side::New);
    let mut add = |units: BTreeSet<Name>, make: &dyn Fn(BTreeSet<Name>) -> Unseen| {
        unseen.extend((!units.is_empty()).then(|| make(units)));
    };
    // Whatever made that build short has been named already.
    if in_build(sides.new, Side::New).is_empty() {
        add(not_compiled(builds), &Unseen::NotCompiled);
    }
    let shared = &sides.old.units() & &sides.new.units();
    for &measure in measures {
        let lacking = sides.map(|side| side.lacking(measure));
        let units = lacking.as_ref().map(|it| HashSet::from_iter(it.iter().map(|it| it.unit())));
        // A recording in version 1 does not say whether a compile with no times was timed.
        let one_sided = (&units.old ^ &units.new).into_iter().filter(|_| measure != TIME);
        let one_sided: BTreeSet<_> = one_sided.filter(|unit| shared.contains(unit)).collect();
        let unmeasured = sides
            .into_iter()
            .flat_map(|side| unmeasured(side, measure))
            .filter(|unit| !one_sided.contains(unit));
        add(unmeasured.collect(), &|units| Unseen::Unmeasured(measure, units));
        add(one_sided, &|units| Unseen::OneSided(measure, units));
        add(
            sides.into_iter().flat_map(|side| not_linked(side, measure)).collect(),
            &Unseen::NotLinked,
        );
    }
    unseen.extend(measures.iter().filter_map(|it| builds.mismatch(it)).map(Unseen::Incomparable));
    unseen
}

/// As after an incremental build. A unit whose source is gone was deleted, which is a real change.
fn not_compiled(builds: &Builds) -> BTreeSet<Name> {
    let new = &builds.sides.new.inventory;
    let mut roots: Vec<_> = new.roots().into_iter().filter(|root| root.is_dir()).collect();
    roots.extend(roots.is_empty().then(|| PathBuf::from(".")));
    let is_recorded =
        new.compiles().any(|it| it.is_whole_compile() && it.fact(fact::MEASURES).is_some());
    let has_source =
        |unit: &Name| roots.iter().any(|it| it.join(escape::path(unit.as_str())).is_file());
    let lone = builds.pairing.lone_units().old.iter().copied();
    lone.filter(|unit| is_recorded && has_source(unit)).collect()
}

/// The units that were compiled for link-time optimisation alone, if no such link is recorded.
fn not_linked(inventory: &Inventory, measure: &str) -> impl Iterator<Item = Name> {
    let is_linked = ![SIZE, STACK, REMARKS].contains(&measure)
        || inventory.processes.iter().any(|it| it.program.as_str().ends_with("lto1"));
    let is_deferred = |process: &&Process| {
        let options = process.fact(fact::OPTIONS).unwrap_or_default().split(' ');
        let is_on = |on, off| options.clone().rfind(|it| [on, off].contains(it)) == Some(on);
        is_on("-flto", "-fno-lto") && !is_on("-ffat-lto-objects", "-fno-fat-lto-objects")
    };
    let own = inventory
        .compiles()
        .filter(move |it| !is_linked && it.is_from(b"gcc") && it.is_admitted && !it.is_probe());
    own.filter(is_deferred).map(Process::unit)
}
