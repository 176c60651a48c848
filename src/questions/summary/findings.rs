//! What a summary finds.

use std::collections::BTreeSet;

use super::topics::Topic;
use crate::names::key::Key;
use crate::names::label::Label;
use crate::names::name::Name;
use crate::pair::Pair;
use crate::query::amounts::Amounts;
use crate::query::compare::Shift;
use crate::query::totals::{Sum, Totals};
use crate::questions::keepers::Hold;
use crate::questions::meters::Meter;
use crate::questions::refusal::Lack;
use crate::questions::remarks;
use crate::questions::schedule::Schedule;
use crate::read::includes::graph::Line;

#[derive(Default)]
pub struct Summary<'a> {
    /// Of the only build, or of the new one.
    pub extent: Extent,
    /// Those that most need a look come first.
    pub programs: Vec<Program>,
    pub figures: Vec<Figure>,
    /// What those totals leave out or hide.
    pub context: Vec<Context>,
    pub schedule: Option<Schedule>,
    pub sections: Vec<Section<'a>>,
    pub notes: Vec<Note>,
}

#[derive(Default)]
pub struct Extent {
    pub units: usize,
    pub files: usize,
    /// Each with its version.
    pub compilers: BTreeSet<[Name; 2]>,
    /// How many compiles GCC made, if it made some unit more than once, as under libtool.
    pub repeated_compiles: Option<usize>,
    pub missing: usize,
}

/// How a linked program fills its memory.
pub struct Program {
    pub name: Name,
    pub amounts: Amounts,
    pub regions: Vec<Region>,
}

pub struct Region {
    pub name: Name,
    pub value: Value,
    pub capacity: Option<Sum>,
}

impl Region {
    pub fn overflow(&self) -> Option<Sum> {
        Some(self.value.sum - self.capacity?).filter(|&bytes| bytes > 0)
    }
}

/// One measure of the whole build.
pub struct Figure {
    pub amounts: Amounts,
    pub value: Value,
    /// Whether it is a time that stands beside work, which tells more truly what changed.
    pub is_outranked: bool,
    /// How many compiles' times in it are from earlier runs.
    pub cached: usize,
}

pub enum Context {
    /// Its time on the clock and of CPU, and the parts of the second that no figure holds.
    WholeCommand {
        elapsed: Sum,
        cpu: Sum,
        probes: Sum,
        others: Sum,
    },
    ZeroedData(Amounts, Sum),
}

pub struct Section<'a> {
    pub topic: Topic,
    pub amounts: Amounts,
    /// What the rows are grouped by, and the first of those, by which a command lists them all.
    pub keys: Vec<Key>,
    pub by: Vec<Key>,
    pub has_usual_keys: bool,
    pub rows: Vec<Row<'a>>,
}

#[derive(Default)]
pub struct Row<'a> {
    /// One for each of the section's keys.
    pub labels: Vec<Name>,
    pub value: Value,
    /// What the value is a share of.
    pub whole: Option<Sum>,
    /// Whether its error could change what a reader makes of it.
    pub is_in_doubt: bool,
    pub asides: Vec<Aside>,
    /// What an unfinished compile was doing.
    pub last_seen: Option<Name>,
    /// Those behind a change in size.
    pub decisions: Vec<remarks::Change<'a>>,
    /// Of a depth, from its end.
    pub path: Label,
    /// The `#include` lines that it stands for.
    pub lines: Vec<Line>,
}

/// What a row's name does not tell.
pub enum Aside {
    Link,
    /// It is data, in these sections.
    Sections(BTreeSet<&'static str>),
    SumOverUnits(usize),
    /// Other units have something of its name too, which is smaller.
    LargestIn(Name),
    /// How often it, or else its unit, was compiled.
    Compiled {
        times: usize,
        is_unit: bool,
    },
    /// How many units repeat the work. They are compiles, if some unit has several.
    Repeated {
        times: usize,
        in_compiles: bool,
    },
    HadMemory(Sum),
    /// In so many of the last commits.
    Changed {
        times: usize,
        commits: usize,
    },
    /// What keeps it linked, and how many other new symbols it keeps.
    Arrived(Hold, usize),
    /// An entry point's stack, and what is left of that at its deepest.
    Headroom {
        stack: Sum,
        left: Sum,
    },
}

#[derive(Default)]
pub struct Value {
    /// The only build's, or the new one's.
    pub sum: Sum,
    /// With whether it is beyond the noise, where two builds are compared.
    pub shift: Option<(Shift, bool)>,
    /// How far noise alone may move the value, or the change.
    pub error: Option<Sum>,
    /// Whether it takes in all that lies inside a header or template, and then in how many units.
    pub inclusive_units: Option<u32>,
    /// What qualifies the value, such as `lower_bound`.
    pub flags: Vec<Key>,
}

pub enum Note {
    NothingDiffers,
    /// A total differs, but no one row by more than its own noise.
    SpreadOut,
    Renamed(BTreeSet<Pair<Name>>),
    Incomparable(Pair<Meter>),
    Probes(usize),
    HasSamples,
    /// Each of these builds lacks each of these measures.
    Lacks {
        lack: Lack,
        measures: Vec<&'static str>,
        sources: Vec<String>,
    },
    NoRemarks,
}

impl<'a> Section<'a> {
    pub(super) fn new(topic: Topic, totals: &Totals, amounts: Amounts, rows: Vec<Row<'a>>) -> Self {
        let has_usual_keys = totals.declarations.iter().all(|it| it.default_keys == totals.by);
        Self {
            topic,
            amounts,
            keys: topic.keys(totals),
            by: totals.by.clone(),
            has_usual_keys,
            rows,
        }
    }
}
