//! Why a question cannot be answered at all.

use super::build::{Build, Ticket};
use super::caveats::Unmatched;
use crate::names::key::{self, Key};
use crate::names::name::Name;
use crate::query::amounts::Amounts;
use crate::query::rule::{Rule, Subject};
use crate::query::totals::Totals;
use crate::read::filter::Filter;
use crate::read::import::{baseline, llvm, saved};
use crate::read::inventory::Process;
use crate::read::measures::*;

#[derive(Debug)]
pub enum Refusal {
    NoMeasure {
        source: String,
        measure: &'static str,
        lack: Lack,
    },
    UnknownKey {
        key: Key,
        measure: &'static str,
        keys: Vec<Key>,
    },
    /// A saved report lacks one of the keys that are wanted.
    NotSavedBy {
        source: String,
        key: Key,
        saved_by: Vec<Key>,
        wanted: Vec<Key>,
    },
    /// One that was saved by unit holds a shared symbol many times.
    SavedWithCopies {
        source: String,
    },
    /// A rule's threshold, in this unit or in none, does not suit its measure's.
    Threshold {
        unit: Option<&'static str>,
        measured_in: &'static str,
    },
    NoTotal(&'static str),
    OfRule(String, Box<Refusal>),
    /// This line of the settings names no function.
    IdleSetting {
        file: String,
        line: usize,
        pattern: Unmatched,
    },
}

impl Refusal {
    pub fn of_rule(rule: &str) -> impl FnOnce(Self) -> Self {
        move |refusal| Self::OfRule(rule.into(), refusal.into())
    }
}

impl Rule {
    /// Fails if it makes no sense for the measure.
    pub fn require_fit(&self, amounts: &Amounts) -> Result<(), Refusal> {
        if amounts.has_overlaps
            && matches!(&self.subject, Subject::Measure { keys, .. } if keys.is_empty())
        {
            return Err(Refusal::NoTotal(amounts.measure));
        }
        let refusal = Refusal::Threshold { unit: self.unit(), measured_in: amounts.unit };
        if self.suits(amounts.unit) { Ok(()) } else { Err(refusal) }
    }
}

/// Why a build has no figures of a measure.
#[derive(Clone, Debug, PartialEq)]
pub enum Lack {
    /// In a host's own words.
    Stated(Name),
    /// Nobody chose the measure, and the build has these instead.
    HasOthers(Vec<&'static str>),
    DumpRoute,
    NoClangTimers,
    Saved,
    NotExact,
    /// `run` takes it only under the option of its name.
    NeedsOption(&'static str),
    NoMachineCode,
    NoLink,
    NotRecorded,
    NoDirectives,
    /// It is of programs that only count, or of Mercury or libFirm.
    NoCompiler,
    /// No such measure is known, and the build has these.
    Unknown(Vec<&'static str>),
}

impl Build {
    pub fn lack(&self, measure: &'static str) -> Option<Lack> {
        let inventory = &self.inventory;
        let any = |test: &dyn Fn(&Process) -> bool| inventory.processes.iter().any(test);
        let held = Vec::from_iter(inventory.measures());
        let stated = inventory.processes.iter().find_map(|process| process.why_absent(measure));
        Some(match measure {
            _ if held.contains(&measure) => return None,
            _ if stated.is_some() => Lack::Stated(stated?),
            COUNT if !held.is_empty() => Lack::HasOthers(held),
            _ if VARYING.contains(&measure) && any(&|it| it.route.as_str() == baseline::ROUTE) => {
                Lack::NotExact
            }
            TIME if any(&Process::took_dump_route) => Lack::DumpRoute,
            TIME if inventory.has_host(llvm::HOST) => Lack::NoClangTimers,
            _ if inventory.has_host(saved::HOST) => Lack::Saved,
            COUNT | SIZE | STACK | MEMORY | CPU | WORK | TIME | REMARKS
                if inventory.has_only_runtimes() =>
            {
                Lack::NoCompiler
            }
            TIME | REMARKS => Lack::NeedsOption(measure),
            CALLS | DEPTH | RETAINED if held.contains(&IMAGE) => Lack::NeedsOption(IMAGE),
            _ if OF_LINKS.contains(&measure) => Lack::NoLink,
            _ if any(&|process| process.was_asked_for(measure)) => Lack::NoMachineCode,
            COUNT | SIZE | STACK | MEMORY | CPU | WORK => Lack::NotRecorded,
            DIRECTIVES | INCLUDE | REBUILD => Lack::NoDirectives,
            _ => Lack::Unknown(held),
        })
    }

    pub fn require_measure(&self, measure: &'static str) -> Result<(), Refusal> {
        let refusal = |lack| Refusal::NoMeasure { source: self.source.clone(), measure, lack };
        self.lack(measure).map(refusal).map_or(Ok(()), Err)
    }

    /// Fails unless an answer is there, grouped and filtered as was asked.
    pub fn require(
        &self,
        ticket: Ticket,
        measure: &'static str,
        filter: &Filter,
    ) -> Result<(), Refusal> {
        self.require_measure(measure)?;
        self.require_keys(&self[ticket], &self[ticket].by, filter)
    }

    /// Likewise. A filter on a key that a rule's measure lacks is there for another measure.
    pub fn require_for_rule(
        &self,
        measure: &'static str,
        totals: &Totals,
        by: &[Key],
        filter: &Filter,
    ) -> Result<(), Refusal> {
        let mut filter = filter.clone();
        filter.patterns.retain(|(key, _)| totals.is_saved() || totals.has_key(*key));
        self.require_measure(measure)?;
        self.require_keys(totals, by, &filter)
    }

    /// Fails unless the rows can be filtered, and added up by these keys.
    pub fn require_keys(
        &self,
        totals: &Totals,
        by: &[Key],
        filter: &Filter,
    ) -> Result<(), Refusal> {
        let (Some(declared), source) = (totals.declaration(), self.source.clone()) else {
            return Ok(());
        };
        if let Some(saved) = totals.saved().next() {
            let is_stood_in_for =
                |key: &Key| *key == Key::FUNCTION && totals.is_saved_by(Key::SOURCE);
            let filtered = filter.keys().into_iter().filter(|key| !is_stood_in_for(key));
            let wanted = key::union(by, &filtered.collect::<Vec<_>>());
            if let Some(&key) = wanted.iter().find(|&&key| !totals.is_saved_by(key)) {
                let saved_by = saved.default_keys.clone();
                return Err(Refusal::NotSavedBy { source, key, saved_by, wanted });
            }
        } else if let Some(&key) = by.iter().find(|&&key| !totals.has_key(key)) {
            return Err(Refusal::UnknownKey { key, measure: declared.name, keys: totals.keys() });
        }
        if totals.would_add_copies(by) { Err(Refusal::SavedWithCopies { source }) } else { Ok(()) }
    }
}

/// Fails if a filter has a key that none of the measures in use has, and so would do nothing.
pub fn require_filter_keys<'a>(
    filter: &Filter,
    answers: impl IntoIterator<Item = &'a Totals>,
) -> Result<(), Refusal> {
    let answers = Vec::from_iter(answers.into_iter().filter(|it| it.declaration().is_some()));
    let is_unknown = |key: &Key| !answers.iter().any(|it| it.has_key(*key) || it.is_saved());
    match filter.keys().into_iter().find(is_unknown).zip(answers.first()) {
        Some((key, first)) => Err(Refusal::UnknownKey {
            key,
            measure: first.declarations[0].name,
            keys: first.keys(),
        }),
        None => Ok(()),
    }
}
