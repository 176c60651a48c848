//! The questions that a summary answers, and which of them a given input can.

use foldhash::HashSet;

use crate::names::key::{self, Key};
use crate::names::name::Name;
use crate::query::counters::{self, is_bookkeeping};
use crate::query::totals::{Query, Row, Totals};
use crate::questions::build::{Build, Ticket};
use crate::read::filter::Filter;
use crate::read::measures::{
    COUNT, CPU, DEPTH, IMAGE, INCLUDE, MEMORY, REBUILD, SIZE, STACK, TIME, WORK, is_overhead,
};

#[derive(Clone, Copy, PartialEq)]
pub struct Topic {
    pub id: &'static str,
    pub measure: &'static str,
    /// None for the keys that suit the host.
    key: Option<Key>,
}

const fn topic(id: &'static str, measure: &'static str, key: Key) -> Topic {
    Topic { id, measure, key: Some(key) }
}

pub const UNFINISHED: Topic = topic("unfinished", CPU, Key::UNIT);
pub const PHASES: Topic = topic("phases", CPU, Key::PHASE);
pub const UNITS: Topic = topic("units", CPU, Key::UNIT);
pub const PEAKS: Topic = topic("memory", MEMORY, Key::UNIT);
pub const HEADERS: Topic = topic("headers", CPU, Key::HEADER);
pub const TEMPLATES: Topic = topic("templates", CPU, Key::FAMILY);
pub const FUNCTIONS: Topic = topic("functions", CPU, Key::SOURCE);
pub const PASSES: Topic = topic("passes", TIME, Key::PASS);
pub const PASS_FUNCTIONS: Topic = topic("functions", TIME, Key::SOURCE);
pub const SECTIONS: Topic = topic("sections", SIZE, Key::SECTION);
pub const SYMBOLS: Topic = topic("size", SIZE, Key::SOURCE);
pub const FRAMES: Topic = topic("stack", STACK, Key::SOURCE);
pub const COUNTERS: Topic = Topic { id: "counters", measure: COUNT, key: None };
pub const REGIONS: Topic = topic("regions", IMAGE, Key::REGION);
pub const SHIPPED: Topic = topic("image", IMAGE, Key::SOURCE);
pub const ARRIVALS: Topic = topic("linked", IMAGE, Key::FUNCTION);
pub const DEPTHS: Topic = topic("depth", DEPTH, Key::FUNCTION);
pub const ENTRIES: Topic = topic("entries", DEPTH, Key::FUNCTION);
pub const LINES: Topic = Topic { id: "includes", measure: INCLUDE, key: None };
pub const NEW_LINES: Topic = Topic { id: "new_includes", ..LINES };
pub const GONE_LINES: Topic = Topic { id: "removed_includes", ..LINES };
pub const REBUILDS: Topic = topic("rebuild", REBUILD, Key::HEADER);
pub const OF_WORK: [Topic; 5] =
    [PHASES.of(WORK), UNITS.of(WORK), HEADERS.of(WORK), TEMPLATES.of(WORK), FUNCTIONS.of(WORK)];

impl Topic {
    /// The same question, of another measure that has its key.
    pub const fn of(self, measure: &'static str) -> Self {
        Self { measure, ..self }
    }

    pub fn query(self) -> Query {
        let detail = match self.measure {
            IMAGE => vec![Key::PROGRAM, Key::REGION],
            DEPTH => vec![Key::PROGRAM],
            _ => Vec::new(),
        };
        Query { detail, ..Query::for_people(self.measure, self.key.as_slice()) }
    }

    /// The further keys that tell where one build's rows come from.
    pub fn detail(self) -> &'static [Key] {
        match self {
            // Unrelated things may share a name, as `main` or `buf` do.
            FUNCTIONS | FRAMES => &[Key::UNIT],
            SYMBOLS => &[Key::UNIT, Key::SECTION],
            _ => &[],
        }
    }

    /// Those of its rows.
    pub fn keys(self, totals: &Totals) -> Vec<Key> {
        let further: &[Key] = match self {
            COUNTERS => &counters::KEYS,
            SHIPPED => &[Key::REGION],
            _ => &[],
        };
        let is_parted =
            [IMAGE, DEPTH].contains(&self.measure) && totals.table.has_several_programs();
        key::union(&key::union(&totals.by, further), is_parted.then_some(Key::PROGRAM).as_slice())
    }

    /// Whether a row names something that a person could act on. `units` are the build's.
    pub fn is_worth_naming(self, row: Row, units: &HashSet<Name>) -> bool {
        let name = row.labels().first().map(|label| label.name()).unwrap_or_default();
        match if self.measure == WORK { self.of(CPU) } else { self } {
            COUNTERS => !is_bookkeeping(row) && row.labels().iter().any(|it| !it.is_empty()),
            _ if name.is_empty() || is_overhead(name) => false,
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

/// A build that was read with the queries of some topics.
#[derive(Clone, Copy)]
pub struct Answers<'a> {
    pub tickets: &'a [(Topic, Ticket)],
    pub build: &'a Build,
    pub filter: &'a Filter,
}

impl<'a> Answers<'a> {
    /// A measure's rows by any key, if it was recorded and the filter can narrow it.
    pub fn of_measure(self, measure: &str) -> Option<&'a Totals> {
        self.first(|topic| topic.measure == measure)
    }

    pub fn get(self, topic: Topic) -> Option<&'a Totals> {
        self.first(|own| own == topic)
            .filter(|totals| topic.key.is_none_or(|key| totals.knows(key)))
    }

    fn first(self, is_wanted: impl Fn(Topic) -> bool) -> Option<&'a Totals> {
        let totals = &self.build[self.tickets.iter().find(|it| is_wanted(it.0))?.1];
        let is_usable = totals.declaration().is_some()
            && self.filter.keys().into_iter().all(|key| totals.knows(key))
            && !totals.would_add_copies(&totals.by);
        is_usable.then_some(totals)
    }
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
