//! What goes into the recording.
//!
//! It is kept apart from the snapshots' data, which has the original's faults: here functions and
//! classes go by name, a reused address inherits nothing, and no count wraps.

use std::ffi::OsStr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::{env, mem};

use foldhash::HashMap;

use super::event::{Description, Event, Names, Shape};
use crate::record::{Interner, Origin, Writer};
use crate::sys::process::program_name;
use crate::unit::Place;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Counter {
    ReadyNodes,
    Pressure,
    Perms,
    PermSize,
    RealSize,
    Copies,
    Exchanges,
    ChainLength,
    CycleLength,
}

impl Counter {
    fn pass_and_name(self) -> (&'static str, &'static str) {
        match self {
            Self::ReadyNodes => ("sched", "ready nodes"),
            Self::Pressure => ("regalloc", "register pressure"),
            Self::Perms => ("perm", "perms"),
            Self::PermSize => ("perm", "size"),
            Self::RealSize => ("perm", "real size"),
            Self::Copies => ("perm", "copies"),
            Self::Exchanges => ("perm", "exchanges"),
            Self::ChainLength => ("perm", "chain length"),
            Self::CycleLength => ("perm", "cycle length"),
        }
    }
}

/// A class within a block: the function, the class and the block's number.
type BlockClass = (u32, u32, i64);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Row {
    function: u32,
    counter: Counter,
    class: Option<u32>,
    value: Option<i32>,
}

struct Function {
    graph: usize,
    name: Box<[u8]>,
}

#[derive(Default)]
pub struct Recorder {
    functions: Vec<Function>,
    /// The function that each graph address stands for now.
    graphs: HashMap<usize, u32>,
    classes: Interner<Vec<u8>>,
    /// Each unit so far, under the name that its snapshots were given.
    units: Vec<(Box<[u8]>, Counts)>,
    /// What has happened since the latest snapshot.
    open: Counts,
}

#[derive(Default)]
struct Counts {
    rows: HashMap<Row, i64>,
    /// The highest pressure given.
    pressures: HashMap<BlockClass, i32>,
    /// The latest description, if any, by the permutation's address.
    perms: HashMap<(BlockClass, usize), Option<Description>>,
}

impl Counts {
    fn add(&mut self, row: Row, count: i64) {
        let total = self.rows.entry(row).or_default();
        *total = total.saturating_add(count);
    }

    fn raise(&mut self, within: BlockClass, pressure: i32) {
        let highest = self.pressures.entry(within).or_insert(pressure);
        *highest = pressure.max(*highest);
    }

    fn note_perm(&mut self, key: (BlockClass, usize), description: Option<Description>) {
        let latest = self.perms.entry(key).or_default();
        *latest = description.or(*latest);
    }

    fn absorb(&mut self, later: Self) {
        later.rows.into_iter().for_each(|(row, count)| self.add(row, count));
        later.pressures.into_iter().for_each(|(within, pressure)| self.raise(within, pressure));
        later.perms.into_iter().for_each(|(key, description)| self.note_perm(key, description));
    }

    /// Counts what a later call could still have changed, and sorts the rows by function.
    fn into_rows(mut self) -> Vec<(Row, i64)> {
        for (key, pressure) in mem::take(&mut self.pressures) {
            self.add(row(key, Counter::Pressure, Some(pressure)), 1);
        }
        for ((key, _), description) in mem::take(&mut self.perms) {
            self.add(row(key, Counter::Perms, None), 1);
            if let Some(Description { size, real_size, .. }) = description {
                self.add(row(key, Counter::PermSize, Some(size)), 1);
                self.add(row(key, Counter::RealSize, Some(real_size)), 1);
            }
        }
        let mut rows = Vec::from_iter(self.rows);
        rows.sort_unstable();
        rows
    }
}

impl Recorder {
    pub fn apply(&mut self, event: Event, names: impl Names) {
        let block = event.block();
        let function = self.function(block.graph, names.function().unwrap_or_default());
        let mut within = || (function, self.class(names.class()), block.number);
        match event {
            Event::Ready(_, nodes) => {
                self.open.add(
                    Row { function, counter: Counter::ReadyNodes, class: None, value: Some(nodes) },
                    1,
                );
            }
            Event::Pressure(_, pressure) => {
                let within = within();
                self.open.raise(within, pressure);
            }
            Event::Perm(key, description) => {
                let within = within();
                self.open.note_perm((within, key.perm), Some(description));
            }
            Event::Part(key, part) => {
                let within = within();
                self.open.note_perm((within, key.perm), None);
                let (operations, length) = match part.shape {
                    Shape::Chain => (Counter::Copies, Counter::ChainLength),
                    Shape::Cycle => (Counter::Exchanges, Counter::CycleLength),
                };
                self.open.add(row(within, operations, None), part.operations.into());
                self.open.add(row(within, length, Some(part.length)), 1);
            }
        }
    }

    /// The events since the previous snapshot belong to the unit that this one names.
    pub fn note_snapshot(&mut self, name: &[u8]) {
        let counts = mem::take(&mut self.open);
        match self.units.last_mut() {
            Some((unit, earlier)) if **unit == *name => earlier.absorb(counts),
            _ => self.units.push((name.into(), counts)),
        }
    }

    /// `latest_snapshot` is the unit of the events that came after it.
    pub fn finish(mut self, origin: Origin, latest_snapshot: Option<&[u8]>) -> Writer {
        self.note_snapshot(&latest_snapshot.map_or_else(source_or_program, <[u8]>::to_vec));
        let classes = self.classes.into_keys();

        let mut writer = Writer::new(origin);
        let (mut passes, mut counters) = (HashMap::default(), HashMap::default());
        for (name, counts) in self.units {
            let rows = counts.into_rows();
            if !rows.is_empty() {
                writer.unit(&unit_of(&name));
            }
            let mut open_function = None;
            for (Row { function, counter, class, value }, count) in rows {
                if open_function.replace(function) != Some(function) {
                    writer.function(&self.functions[function as usize].name);
                }
                let counter = *counters.entry((counter, class)).or_insert_with(|| {
                    let (pass, name) = counter.pass_and_name();
                    let instance = class.map_or(pass.as_bytes(), |class| &classes[class as usize]);
                    let pass = passes
                        .entry((pass, class))
                        .or_insert_with(|| writer.pass(pass.as_bytes(), instance));
                    writer.counter(*pass, name.as_bytes())
                });
                writer.count(counter, value.map(i64::from), count);
            }
        }
        writer
    }

    /// A graph whose name has changed is a new one at a freed graph's address.
    fn function(&mut self, graph: usize, name: &[u8]) -> u32 {
        let newest = (self.functions.len() as u32).wrapping_sub(1);
        let is_here = |&number: &u32| {
            let function = self.functions.get(number as usize);
            function.is_some_and(|it| it.graph == graph && *it.name == *name)
        };
        let known = Some(newest).filter(is_here);
        known.or_else(|| self.graphs.get(&graph).copied().filter(is_here)).unwrap_or_else(|| {
            self.functions.push(Function { graph, name: name.into() });
            self.graphs.insert(graph, newest.wrapping_add(1));
            newest.wrapping_add(1)
        })
    }

    fn class(&mut self, name: &[u8]) -> u32 {
        self.classes.intern(name).0
    }
}

fn row((function, class, _): BlockClass, counter: Counter, value: Option<i32>) -> Row {
    Row { function, counter, class: Some(class), value }
}

/// The unit of a process that has taken no snapshot.
pub fn first_unit() -> Vec<u8> {
    unit_of(&source_or_program())
}

fn unit_of(snapshot: &[u8]) -> Vec<u8> {
    Place::current().name(Path::new(OsStr::from_bytes(snapshot)))
}

/// libFirm does not say what it is compiling, but its front end's command line does.
fn source_or_program() -> Vec<u8> {
    let arguments: Vec<_> = env::args_os().map(OsStringExt::into_vec).collect();
    let is_source = |name: &[u8]| {
        !name.starts_with(b"-") && [&b".c"[..], b".i"].iter().any(|end| name.ends_with(end))
    };
    let source = arguments.windows(2).find(|pair| pair[0] != b"-o" && is_source(&pair[1]));
    source.map_or(program_name(), |pair| &pair[1]).to_vec()
}
