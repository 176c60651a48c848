//! What goes into the recording.
//!
//! It is kept apart from the snapshots' data, which has the original's faults: here functions and
//! classes go by name, a reused address inherits nothing, and no count wraps.

use std::env;
use std::os::unix::ffi::OsStringExt;

use foldhash::HashMap;

use super::statistics::{Part, Shape};
use crate::record::store::Draft;
use crate::record::{Origin, Writer};
use crate::sys::process::program_name;

const HOST: &str = "firm";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Counter {
    ReadyNodes,
    Pressure,
    Perms,
    PermSize,
    MovedRegisters,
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
            Self::MovedRegisters => ("perm", "real size"),
            Self::Copies => ("perm", "copies"),
            Self::Exchanges => ("perm", "exchanges"),
            Self::ChainLength => ("perm", "chain length"),
            Self::CycleLength => ("perm", "cycle length"),
        }
    }
}

/// Where a call was made.
pub struct Site<'a> {
    pub graph: usize,
    pub function: &'a [u8],
    pub block: i64,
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

pub struct Recorder {
    draft: Draft,
    functions: Vec<Function>,
    /// The function that each graph address stands for now.
    graphs: HashMap<usize, u32>,
    classes: HashMap<Box<[u8]>, u32>,
    /// Each snapshot's name, and how many functions had been seen by then.
    snapshots: Vec<(Box<[u8]>, u32)>,
    rows: HashMap<Row, i64>,
    /// The highest pressure given.
    pressures: HashMap<BlockClass, i32>,
    /// The latest size and real size given, if any, by the permutation's address.
    perms: HashMap<(BlockClass, usize), Option<[i32; 2]>>,
}

impl Recorder {
    /// Announces a file, if recording is on.
    pub fn begin() -> Option<Self> {
        Draft::begin(HOST).map(|draft| Self {
            draft,
            functions: Vec::new(),
            graphs: HashMap::default(),
            classes: HashMap::default(),
            snapshots: Vec::new(),
            rows: HashMap::default(),
            pressures: HashMap::default(),
            perms: HashMap::default(),
        })
    }

    pub fn ready(&mut self, site: Site, nodes: i32) {
        let function = self.function(&site);
        self.add(
            Row { function, counter: Counter::ReadyNodes, class: None, value: Some(nodes) },
            1,
        );
    }

    pub fn pressure(&mut self, site: Site, class: &[u8], pressure: i32) {
        let key = self.block_class(&site, class);
        let highest = self.pressures.entry(key).or_insert(pressure);
        *highest = pressure.max(*highest);
    }

    pub fn perm(&mut self, site: Site, class: &[u8], perm: usize, sizes: [i32; 2]) {
        let key = self.block_class(&site, class);
        self.perms.insert((key, perm), Some(sizes));
    }

    pub fn part(&mut self, site: Site, class: &[u8], perm: usize, part: Part) {
        let key = self.block_class(&site, class);
        self.perms.entry((key, perm)).or_default();
        let (operations, length) = match part.shape {
            Shape::Chain => (Counter::Copies, Counter::ChainLength),
            Shape::Cycle => (Counter::Exchanges, Counter::CycleLength),
        };
        self.add(row(key, operations, None), part.operations.into());
        self.add(row(key, length, Some(part.length)), 1);
    }

    /// The functions since the previous snapshot belong to the unit that this one names.
    pub fn note_snapshot(&mut self, name: &[u8]) {
        self.snapshots.push((name.into(), self.functions.len() as u32));
    }

    /// Writes the file. `latest_snapshot` names the unit of the functions that no snapshot followed.
    pub fn finish(mut self, route: &str, latest_snapshot: Option<&[u8]>) {
        let rows = self.take_rows();
        let last_unit = latest_snapshot.map_or_else(source_or_program, <[u8]>::to_vec);
        let mut classes = vec![&b""[..]; self.classes.len()];
        self.classes.iter().for_each(|(name, &class)| classes[class as usize] = name);

        let origin =
            Origin { host: HOST.as_bytes(), program: program_name(), route: route.as_bytes() };
        let mut writer = Writer::new(origin);
        let (mut passes, mut counters, mut open_unit) =
            (HashMap::default(), HashMap::default(), None);
        for rows in rows.chunk_by(|a, b| a.0.function == b.0.function) {
            let function = rows[0].0.function;
            let snapshot = self.snapshots.partition_point(|&(_, seen)| seen <= function);
            let unit = self.snapshots.get(snapshot).map_or(&last_unit[..], |(name, _)| name);
            if open_unit.replace(unit) != Some(unit) {
                writer.unit(unit);
            }
            writer.function(&self.functions[function as usize].name);
            for &(Row { counter, class, value, .. }, count) in rows {
                let counter = *counters.entry((counter, class)).or_insert_with(|| {
                    let (pass, name) = counter.pass_and_name();
                    let instance = class.map_or(pass.as_bytes(), |class| classes[class as usize]);
                    let pass = passes
                        .entry((pass, class))
                        .or_insert_with(|| writer.pass(pass.as_bytes(), instance));
                    writer.counter(*pass, name.as_bytes())
                });
                writer.count(counter, value.map(i64::from), count);
            }
        }
        self.draft.complete(writer);
    }

    /// Counts what a later call could still have changed, and sorts the rows by function.
    fn take_rows(&mut self) -> Vec<(Row, i64)> {
        for (key, pressure) in std::mem::take(&mut self.pressures) {
            self.add(row(key, Counter::Pressure, Some(pressure)), 1);
        }
        for ((key, _), sizes) in std::mem::take(&mut self.perms) {
            self.add(row(key, Counter::Perms, None), 1);
            if let Some([size, real_size]) = sizes {
                self.add(row(key, Counter::PermSize, Some(size)), 1);
                self.add(row(key, Counter::MovedRegisters, Some(real_size)), 1);
            }
        }
        let mut rows: Vec<_> = self.rows.drain().collect();
        rows.sort_unstable();
        rows
    }

    fn add(&mut self, row: Row, count: i64) {
        let total = self.rows.entry(row).or_default();
        *total = total.saturating_add(count);
    }

    /// A graph whose name has changed is a new one at a freed graph's address.
    fn function(&mut self, site: &Site) -> u32 {
        let newest = (self.functions.len() as u32).wrapping_sub(1);
        let is_here = |&number: &u32| {
            let function = self.functions.get(number as usize);
            function.is_some_and(|it| it.graph == site.graph && *it.name == *site.function)
        };
        let known = Some(newest).filter(is_here);
        known.or_else(|| self.graphs.get(&site.graph).copied().filter(is_here)).unwrap_or_else(
            || {
                self.functions.push(Function { graph: site.graph, name: site.function.into() });
                self.graphs.insert(site.graph, newest.wrapping_add(1));
                newest.wrapping_add(1)
            },
        )
    }

    fn block_class(&mut self, site: &Site, name: &[u8]) -> BlockClass {
        let next = self.classes.len() as u32;
        let known = self.classes.get(name).copied();
        let class = known.unwrap_or_else(|| *self.classes.entry(name.into()).or_insert(next));
        (self.function(site), class, site.block)
    }
}

fn row((function, class, _): BlockClass, counter: Counter, value: Option<i32>) -> Row {
    Row { function, counter, class: Some(class), value }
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
