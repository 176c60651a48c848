//! What the records of one process have said so far, and what the filter says of it.

use std::cell::RefCell;

use dropstat::record::PassId;
use foldhash::HashMap;

use super::declaration::{Declaration, Fields};
use super::dictionary::Dictionary;
use super::filter::{Filter, Matches};
use super::inventory::Process;
use super::measures::Noise;
use crate::names::key::Key;
use crate::names::name::Name;

#[derive(Clone, Copy)]
pub struct Pass {
    pub name: Name,
    pub(super) instance: Name,
    pub is_admitted: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub(super) pass: PassId,
    pub(super) name: Name,
    pub(super) identity: Name,
    pub(super) is_admitted: bool,
}

pub struct Measure {
    pub declaration: Declaration,
    pub noise: Noise,
    /// Whether the process has it, which for an undeclared one is known only at the end.
    pub is_held: bool,
    /// The keys, besides the unit, by which its rows have passed the filter already.
    pub judged: &'static [Key],
    /// `None` if nobody wants its rows.
    pub(super) needed: Option<Fields>,
}

pub struct Cursor<'a> {
    pub filter: &'a Filter,
    /// What the filter said of each name that it was asked about.
    pub(super) tried: RefCell<HashMap<(Key, Name), Matches>>,
    pub(super) process: Process,
    pub unit: Name,
    pub is_in_probe: bool,
    /// Empty outside any function, and wherever functions are not needed.
    pub function: Name,
    /// These three are in the order of their ids.
    pub(super) passes: Vec<Pass>,
    pub(super) counters: Vec<Counter>,
    pub measures: Vec<Measure>,
    pub dictionary: Dictionary,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(process: Process, filter: &'a Filter, dictionary: Dictionary) -> Self {
        let (unit, function, is_in_probe, tried, passes, counters, measures) = Default::default();
        Self {
            filter,
            tried,
            process,
            unit,
            is_in_probe,
            function,
            passes,
            counters,
            measures,
            dictionary,
        }
    }

    pub fn process(&self) -> &Process {
        &self.process
    }

    pub fn has_counters(&self) -> bool {
        !self.counters.is_empty()
    }

    /// Whether the filter lets through a thing that goes by these names.
    pub fn admits(&self, key: Key, names: &[Name]) -> bool {
        let mut tried = self.tried.borrow_mut();
        let mut matches =
            |name| *tried.entry((key, name)).or_insert_with(|| self.filter.matches(key, name));
        !self.filter.has(key) || self.filter.admits(key, names.iter().map(|&name| matches(name)))
    }
}
