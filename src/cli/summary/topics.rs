//! The questions that a summary answers, and which of them a given input can.

use foldhash::HashSet;

use crate::cli::reading::Reading;
use crate::names::key::Key;
use crate::names::name::Name;
use crate::query::counters::{self, is_bookkeeping};
use crate::query::totals::{Query, Row, Totals};
pub use crate::questions::advice::CPU;
use crate::read::declaration::{COUNT, TIME};
use crate::read::filter::Filter;

pub const MEMORY: &str = "memory";
pub const SIZE: &str = "size";
pub const STACK: &str = "stack";

#[derive(Clone, Copy, PartialEq)]
pub struct Topic {
    pub id: &'static str,
    /// For one build, and for a comparison.
    pub titles: [&'static str; 2],
    pub measure: &'static str,
    /// None for the keys that suit the host.
    key: Option<Key>,
}

const fn topic(
    id: &'static str,
    titles: [&'static str; 2],
    measure: &'static str,
    key: Key,
) -> Topic {
    Topic { id, titles, measure, key: Some(key) }
}

pub const PHASES: Topic =
    topic("phases", ["Where the time went", "Time by phase"], CPU, Key("phase"));
pub const UNITS: Topic = topic("units", ["Slowest units", "Time by unit"], CPU, Key::UNIT);
pub const PEAKS: Topic = topic("memory", ["Hungriest units", "Memory by unit"], MEMORY, Key::UNIT);
pub const HEADERS: Topic =
    topic("headers", ["Costliest headers", "Time by header"], CPU, Key::HEADER);
pub const TEMPLATES: Topic =
    topic("templates", ["Costliest templates", "Time by template"], CPU, Key::FAMILY);
pub const FUNCTIONS: Topic =
    topic("functions", ["Costliest functions", "Time by function"], CPU, Key::SOURCE);
pub const PASSES: Topic = topic("passes", ["Slowest passes", "Time by pass"], TIME, Key::PASS);
pub const PASS_FUNCTIONS: Topic = Topic { measure: TIME, ..FUNCTIONS };
pub const SECTIONS: Topic =
    topic("sections", ["Size by section", "Size by section"], SIZE, Key::SECTION);
pub const SYMBOLS: Topic =
    topic("size", ["Largest functions and data", "Size by function"], SIZE, Key::SOURCE);
pub const FRAMES: Topic =
    topic("stack", ["Largest stack frames", "Stack by function"], STACK, Key::SOURCE);
pub const COUNTERS: Topic =
    Topic { id: "counters", titles: ["Highest counters", "Counters"], measure: COUNT, key: None };

impl Topic {
    pub fn query(self) -> Query {
        let detail = if self.measure == COUNT { counters::KEYS.into() } else { Vec::new() };
        Query { detail, is_for_people: true, ..Query::new(self.measure, self.key.as_slice()) }
    }

    /// Whether a row names something that a person could act on. `units` are the build's.
    pub fn is_worth_naming(self, row: Row, units: &HashSet<Name>) -> bool {
        let name = row.labels().first().map(|label| label.name()).unwrap_or_default();
        match self {
            COUNTERS => !is_bookkeeping(row) && row.labels().iter().any(|it| !it.is_empty()),
            _ if name.is_empty() => false,
            HEADERS => !units.contains(&name) && !is_internal_header(name.as_str()),
            TEMPLATES => !is_internal_template(name.as_str()),
            _ => true,
        }
    }
}

/// A part of the C or C++ library, whose time is in the total of the header that people include.
fn is_internal_header(path: &str) -> bool {
    let is_part = path.contains("/bits/") || path.contains("/c++/v1/__");
    path.starts_with('/') && is_part && !path.ends_with("/stdc++.h")
}

/// Likewise: some part of its name is reserved for the C++ library.
fn is_internal_template(family: &str) -> bool {
    const INLINE_NAMESPACES: [&str; 3] = ["__cxx11", "__1", "_V2"];
    let mut parts = family.split("::");
    match parts.next() {
        Some("std") => parts.any(|it| it.starts_with('_') && !INLINE_NAMESPACES.contains(&it)),
        first => first == Some("__gnu_cxx"),
    }
}

/// A build that was read with the queries of some topics, in their order.
#[derive(Clone, Copy)]
pub struct Answers<'a> {
    pub topics: &'a [Topic],
    pub reading: &'a Reading,
    pub filter: &'a Filter,
}

impl<'a> Answers<'a> {
    /// A measure's rows by any key, if it was recorded and the filter can narrow it.
    pub fn of_measure(self, measure: &str) -> Option<&'a Totals> {
        self.usable(self.topics.iter().position(|topic| topic.measure == measure)?)
    }

    pub fn get(self, topic: Topic) -> Option<&'a Totals> {
        let totals = self.usable(self.topics.iter().position(|&own| own == topic)?)?;
        topic.key.is_none_or(|key| has_key(totals, key)).then_some(totals)
    }

    fn usable(self, place: usize) -> Option<&'a Totals> {
        let totals = &self.reading.totals[place];
        let is_usable = totals.declaration().is_some()
            && self.filter.keys().into_iter().all(|key| has_key(totals, key))
            && self.reading.require_no_copies(place, &totals.by).is_ok();
        is_usable.then_some(totals)
    }
}

fn has_key(totals: &Totals, key: Key) -> bool {
    totals.has_key(key) && totals.is_saved_by(key)
}

/// How many rows each of so many sections has, given `--top`. Together they fill one screen.
pub fn rows_each(top: Option<usize>, sections: usize) -> usize {
    const ROWS_IN_ALL: usize = 24;
    match top {
        Some(0) => usize::MAX,
        Some(top) => top,
        None => (ROWS_IN_ALL / sections.max(1)).clamp(3, 12),
    }
}
