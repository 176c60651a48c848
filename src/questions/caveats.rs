//! What a reader must know before taking an answer at face value.

use std::collections::BTreeSet;

use dropstat::record::fact;
use foldhash::HashSet;

use super::build::{Build, Builds};
use super::meters::Meter;
use crate::names::key::Key;
use crate::names::name::Name;
use crate::pair::{Pair, Side};
use crate::query::amounts::Amounts;
use crate::query::rule::Rule;
use crate::query::totals::{Sum, Table, Totals};
use crate::read::filter::{Filter, Pattern};
use crate::read::import::llvm;
use crate::read::inventory::{Inventory, LLVM_PASSES, Process};
use crate::read::measures::{COUNT, CPU, SIZE, TIME};
use crate::read::notice::Notice;

#[derive(Clone, PartialEq)]
pub enum Caveat {
    Missing(Vec<Shortfall>),
    /// This many files could not be read.
    Unread(usize),
    Notices(BTreeSet<Notice>),
    Lacking {
        source: String,
        measure: &'static str,
        compiles: Vec<Shortfall>,
    },
    NoLlvmPasses {
        source: String,
    },
    /// The units that each side alone has.
    DifferentUnits(Pair<Vec<Name>>),
    /// What each side measured, under one name.
    Unlike(Pair<Name>),
    Incomparable(Pair<Meter>),
    /// A cache gave the objects of this many compiles, whose times are those of earlier runs.
    Cached {
        source: String,
        compiles: usize,
    },
    RenumberedInstances,
    /// One side's sizes are of symbols alone, so the other's further bytes are left out.
    OnlySymbols,
    /// This many of the rows that a rule passed are lower bounds.
    LowerBounds {
        rule: String,
        rows: usize,
    },
    /// Units hold different functions of these names, which a saved report cannot tell apart.
    MergedNamesakes(Vec<Name>),
    /// This many rows are past a rule's threshold, but within their noise, of which this is the most.
    WithinNoise {
        rule: String,
        rows: usize,
        noise: Sum,
        unit: &'static str,
    },
    Unmatched(Unmatched),
    OfSide(Side, Box<Caveat>),
}

/// A compile that left less than it should have.
#[derive(Clone, Copy, PartialEq)]
pub struct Shortfall {
    pub unit: Name,
    /// In its host's words, if it gave any.
    pub why: Option<Name>,
    pub last_seen: Option<Name>,
    /// Whether it is the run of a program that compiles nothing.
    pub is_runtime: bool,
}

/// A pattern that matches no name.
#[derive(Clone, Debug, PartialEq)]
pub struct Unmatched {
    pub key: Key,
    pub pattern: String,
    pub nearest: Option<Name>,
}

impl Unmatched {
    /// The first part of a rule's selection that matches no row.
    pub fn in_selection(rule: &Rule, tables: &[&Table]) -> Option<Self> {
        let rows = tables.iter().flat_map(|table| table.rows());
        rule.selection.iter().find_map(|(key, pattern)| {
            Self::find(pattern, *key, rows.clone().map(|row| row.name(*key)))
        })
    }

    pub fn find(
        pattern: &Pattern,
        key: Key,
        names: impl Iterator<Item = Name> + Clone,
    ) -> Option<Self> {
        let is_matched = names.clone().any(|name| pattern.matches(key, name));
        (!is_matched).then(|| Self {
            key,
            pattern: pattern.text.clone(),
            nearest: pattern.nearest(names),
        })
    }
}

pub fn missing(inventory: &Inventory) -> Option<Caveat> {
    let shortfall = |process: &Process| {
        let [why, last_seen] =
            [fact::MISSING, fact::DOING].map(|it| process.fact(it).map(Name::of_text));
        let is_runtime = process.is_from(b"mercury") || process.is_from(b"branch");
        Shortfall { unit: process.unit(), why, last_seen, is_runtime }
    };
    let compiles: Vec<_> = inventory.missing().map(shortfall).collect();
    (!compiles.is_empty()).then_some(Caveat::Missing(compiles))
}

/// What all of a build's totals lack.
pub fn gaps(inventory: &Inventory) -> Vec<Caveat> {
    let unread =
        (!inventory.failures.is_empty()).then_some(Caveat::Unread(inventory.failures.len()));
    let notices = Some(inventory.notices()).filter(|it| !it.is_empty()).map(Caveat::Notices);
    [missing(inventory), unread, notices].into_iter().flatten().collect()
}

pub fn unmatched<'a>(
    filter: &Filter,
    sides: impl IntoIterator<Item = &'a Inventory>,
) -> Vec<Caveat> {
    let sides = Vec::from_iter(sides);
    let unmatched = filter.patterns.iter().filter_map(|(key, pattern)| {
        let candidates = sides.iter().flat_map(|side| &side.candidates);
        Unmatched::find(pattern, *key, candidates.filter(|it| it.0 == *key).map(|it| it.1))
    });
    unmatched.map(Caveat::Unmatched).collect()
}

impl Build {
    /// Ways in which a measure that the build has tells less than the whole.
    pub fn shortfalls(&self, measure: &'static str) -> Vec<Caveat> {
        let Self { source, inventory, .. } = self;
        let shortfall = |it: &Process| Shortfall {
            is_runtime: false,
            unit: it.unit(),
            why: it.why_lacking(measure),
            last_seen: None,
        };
        let compiles: Vec<_> = inventory.lacking(measure).into_iter().map(shortfall).collect();
        let has_no_passes = measure == COUNT
            && inventory.has_host(llvm::HOST)
            && inventory.processes.iter().all(|process| process.fact(LLVM_PASSES).is_none());
        let cached = if [CPU, TIME].contains(&measure) { inventory.cached() } else { 0 };
        let caveats = [
            (cached > 0).then(|| Caveat::Cached { source: source.clone(), compiles: cached }),
            (!compiles.is_empty()).then(|| Caveat::Lacking {
                source: source.clone(),
                measure,
                compiles,
            }),
            has_no_passes.then(|| Caveat::NoLlvmPasses { source: source.clone() }),
        ];
        caveats.into_iter().flatten().collect()
    }
}

impl Builds {
    pub fn gaps(&self) -> Vec<Caveat> {
        let of = |side| {
            gaps(&self.sides[side].inventory)
                .into_iter()
                .map(move |it| Caveat::OfSide(side, it.into()))
        };
        Side::BOTH.into_iter().flat_map(of).collect()
    }

    /// Says so if the sides measured different things under one name.
    pub fn unlike(&self, sides: Pair<&Totals>) -> Option<Caveat> {
        let about = sides.map(|side| Amounts::new("", [side]).about);
        let is_shared = about.old.iter().any(|it| about.new.contains(it));
        let unlike =
            about.map(|it| it.first().copied()).both().filter(|_| !is_shared).map(Caveat::Unlike);
        let Pair { old, new } = self.inventories().map(Inventory::counts_all_bytes);
        let differ =
            old != new && sides.all(|it| it.declaration().is_some_and(|it| it.name == SIZE));
        let kind = |has_all| {
            Name::of_text(if has_all {
                "all the bytes of objects"
            } else {
                "only those of symbols"
            })
        };
        unlike.or(differ.then(|| {
            if self.only_symbols {
                Caveat::OnlySymbols
            } else {
                Caveat::Unlike(Pair { old, new }.map(kind))
            }
        }))
    }

    pub fn different_units(&self) -> Option<Caveat> {
        let sides = self.inventories();
        let mut lone = self.pairing.lone_units().map(|units| Vec::from_iter(units.iter().copied()));
        // Pairing has nothing to say where a side has no unit at all.
        if sides.any(|side| side.units().is_empty()) {
            lone = sides.map(|side| side.units().into_iter().collect());
        }
        // Two programs under different names are plainly meant to be compared.
        let are_programs = sides.all(|side| side.compiles().count() == 1 && side.has_host(b"elf"));
        let knows_units = sides.all(|side| side.compiles().all(Process::knows_units));
        let differ = knows_units && !are_programs && !lone.as_ref().all(Vec::is_empty);
        differ.then_some(Caveat::DifferentUnits(lone))
    }
}

/// Says so if the instances shown go by number, and most are on one side only.
pub fn renumbered_instances(sides: Pair<&Totals>) -> Option<Caveat> {
    let is_numbered = |name: &Name| {
        name.as_str().rsplit_once('.').is_some_and(|(_, number)| number.parse::<u32>().is_ok())
    };
    let sides = Some(sides).filter(|sides| sides.old.by.contains(&Key::INSTANCE))?;
    let Pair { old, new } = sides.map(|side| -> HashSet<_> {
        side.table.rows().map(|row| row.name(Key::INSTANCE)).filter(is_numbered).collect()
    });
    let differ = old != new && 2 * old.intersection(&new).count() <= old.len().min(new.len());
    differ.then_some(Caveat::RenumberedInstances)
}
