//! One thread's nested spans, and the CPU time that it has spent inside each nest of them.

use std::hash::Hash;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use foldhash::HashMap;

use crate::counters::naming::is_file;
use crate::counters::rows::{self, Rows};
use crate::counters::shard::{Spanning, UNNAMED_PASS};
use crate::counters::shared::Shared;
use crate::job::directives::HeaderNames;
use crate::job::sources::Sources;
use crate::measure::cpu::Phase;
use crate::record::{Cell, Interner};
use crate::sys::clock::{CpuClock, ThreadClock};

/// In a longer chain of headers or templates, the innermost takes the last place.
const LONGEST_CHAIN: u8 = 32;
/// A program that leaves spans by `longjmp`, and ends none around them, must not grow for ever.
const MOST_OPEN: usize = 1 << 16;
/// A handle is its thread's number and then this many bits of its own.
const SERIAL_BITS: u32 = 44;

/// What a span is of. Each is a key of the `cpu` measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A stage of the compiler, such as parsing.
    Phase,
    /// A pass. Counts and remarks inside it belong to it.
    Pass,
    /// A function, by its symbol. Counts and remarks inside it belong to it.
    Function,
    /// An included file, by its path. Headers nest into chains.
    Header,
    /// An instantiation of a template, a generic or a macro. They nest into chains.
    Template,
}

/// The numbers of names and of chains. 0 is none.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Activity {
    phase: u32,
    pass: u32,
    function: u32,
    header: u32,
    template: u32,
}

/// Numbers distinct things from 0, and gives them back.
#[derive(Default)]
struct Numbered<T> {
    numbers: Interner<T>,
    things: Vec<T>,
}

impl<T: Clone + Eq + Hash> Numbered<T> {
    fn number(&mut self, thing: T) -> u32 {
        let (number, is_new) = self.numbers.intern(&thing);
        self.things.extend(is_new.then_some(thing));
        number
    }
}

/// What the spans so far have named, and the time of each activity.
#[derive(Default)]
struct Tables {
    names: Numbered<Vec<u8>>,
    /// The chain outside each, its name, and its length.
    chains: Numbered<(u32, u32, u8)>,
    activities: Numbered<Activity>,
    /// For each activity, its nanoseconds and how often a function or a pass began in it.
    spent: Vec<(u64, u64)>,
    /// The activity that a span of some kind and name makes of another.
    steps: HashMap<(u32, Kind, u32), u32>,
}

#[derive(Clone, Copy)]
struct Open {
    handle: u64,
    kind: Kind,
    name: u32,
    activity: u32,
}

pub struct Spans {
    tables: Tables,
    /// Outermost first.
    open: Vec<Open>,
    current: u32,
    pub next_handle: u64,
    clock: CpuClock,
    /// That of the owner, once it has come. A forked child has another than its parent.
    thread: Option<ThreadClock>,
    /// The CPU time up to which the activities have had their shares.
    charged: u64,
    /// Whether the time outside all spans counts too.
    pub is_in_unit: bool,
    /// The files that remarks have named.
    pub sources: Sources,
}

impl Spans {
    pub fn new() -> Self {
        static THREADS: AtomicU64 = AtomicU64::new(0);
        let mut spans = Self::starting_at(THREADS.fetch_add(1, Relaxed) << SERIAL_BITS | 1);
        (spans.charged, spans.thread) = (spans.clock.now(), Some(ThreadClock::current()));
        spans
    }

    fn starting_at(next_handle: u64) -> Self {
        let (open, clock, sources) = Default::default();
        Self {
            tables: Tables::new(),
            open,
            current: 0,
            next_handle,
            clock,
            thread: None,
            charged: 0,
            is_in_unit: false,
            sources,
        }
    }

    #[inline]
    pub fn begin(&mut self, kind: Kind, name: &[u8]) -> u64 {
        self.charge();
        if self.open.len() >= MOST_OPEN {
            self.open.drain(MOST_OPEN / 4..MOST_OPEN / 4 * 3);
        }
        let handle = self.next_handle;
        self.next_handle += 1;
        self.push(handle, kind, name);
        self.tables.spent[self.current as usize].1 +=
            u64::from(matches!(kind, Kind::Function | Kind::Pass));
        handle
    }

    /// How many spans lie outside this one, unless it has ended or is another thread's.
    #[inline]
    pub fn depth_of(&self, handle: u64) -> Option<usize> {
        let depth = self.depth_from(handle);
        self.open.get(depth).filter(|open| open.handle == handle).map(|_| depth)
    }

    /// How many of the open spans began before this handle was given.
    #[inline]
    pub fn depth_from(&self, handle: u64) -> usize {
        match self.open.last() {
            Some(last) if last.handle == handle => self.open.len() - 1,
            _ => self.open.partition_point(|open| open.handle < handle),
        }
    }

    /// Whether a function or a pass is among the spans from this depth on.
    pub fn names_counts_from(&self, depth: usize) -> bool {
        self.open[depth..].iter().any(|open| matches!(open.kind, Kind::Function | Kind::Pass))
    }

    #[inline]
    pub fn end_from(&mut self, depth: usize) {
        self.charge();
        self.open.truncate(depth);
        self.current = self.open.last().map_or(0, |open| open.activity);
    }

    /// For the owner only.
    #[inline]
    fn charge(&mut self) {
        self.thread.get_or_insert_with(ThreadClock::current);
        let now = self.clock.now();
        self.charge_until(now);
    }

    #[inline]
    fn charge_until(&mut self, now: u64) {
        self.tables.spent[self.current as usize].0 +=
            now - std::mem::replace(&mut self.charged, now);
    }

    #[inline]
    fn push(&mut self, handle: u64, kind: Kind, name: &[u8]) {
        let name = self
            .tables
            .names
            .numbers
            .find(name)
            .unwrap_or_else(|| self.tables.names.number(name.into()));
        let known = self.tables.steps.get(&(self.current, kind, name)).copied();
        self.current = known.unwrap_or_else(|| self.tables.step(self.current, kind, name));
        self.open.push(Open { handle, kind, name, activity: self.current });
    }

    fn reopen(&mut self, open: &[Open], tables: &Tables) {
        self.current = 0;
        open.iter().for_each(|it| self.push(it.handle, it.kind, tables.name(it.name)));
    }

    fn innermost(&self, name: fn(&Activity) -> u32) -> Option<&[u8]> {
        Some(self.tables.name(name(&self.tables.activities.things[self.current as usize])))
            .filter(|it| !it.is_empty())
    }
}

impl Spanning for Spans {
    fn function(&self) -> Option<&[u8]> {
        self.innermost(|activity| activity.function)
    }

    fn pass(&self) -> Option<&[u8]> {
        self.innermost(|activity| activity.pass)
    }

    fn drain(&mut self, unit: &[u8], shared: &Shared, rows: &mut Rows) {
        // A forked child that has begun or ended no span is on the thread that forked.
        let now = self.clock.read_from(*self.thread.get_or_insert_with(ThreadClock::current));
        self.charge_until(now);
        let mut tables = std::mem::replace(&mut self.tables, Tables::new());
        let open = std::mem::take(&mut self.open);
        self.reopen(&open, &tables);
        self.sources = Sources::default();
        if !self.is_in_unit {
            tables.spent[0].0 = 0;
        }
        if shared.is_recording {
            tables.add_rows(unit, shared, rows);
        }
    }

    fn inherited(&self) -> Box<dyn Spanning> {
        let mut spans = Self { is_in_unit: self.is_in_unit, ..Self::starting_at(self.next_handle) };
        spans.reopen(&self.open, &self.tables);
        Box::new(spans)
    }
}

impl Tables {
    fn new() -> Self {
        let mut tables = Self { spent: vec![(0, 0)], ..Self::default() };
        tables.names.number(Vec::new());
        tables.chains.number((0, 0, 0));
        tables.activities.number(Activity::default());
        tables
    }

    fn name(&self, number: u32) -> &[u8] {
        &self.names.things[number as usize]
    }

    #[cold]
    fn step(&mut self, from: u32, kind: Kind, name: u32) -> u32 {
        let mut activity = self.activities.things[from as usize];
        match kind {
            Kind::Phase => activity.phase = name,
            Kind::Pass => activity.pass = name,
            Kind::Function => activity.function = name,
            Kind::Header => activity.header = self.longer(activity.header, name),
            Kind::Template => activity.template = self.longer(activity.template, name),
        }
        let to = self.activities.number(activity);
        self.spent.resize(self.activities.things.len(), (0, 0));
        self.steps.insert((from, kind, name), to);
        to
    }

    fn longer(&mut self, chain: u32, name: u32) -> u32 {
        match self.chains.things[chain as usize] {
            _ if name == 0 => chain,
            (outer, _, LONGEST_CHAIN) => self.chains.number((outer, name, LONGEST_CHAIN)),
            (_, _, length) => self.chains.number((chain, name, length + 1)),
        }
    }

    /// Its names, innermost first.
    fn chain(&self, chain: u32) -> impl Iterator<Item = u32> {
        let links = std::iter::successors(Some(self.chains.things[chain as usize]), |link| {
            Some(self.chains.things[link.0 as usize])
        });
        links.take_while(|link| link.2 > 0).map(|link| link.1)
    }

    fn add_rows(&self, unit: &[u8], shared: &Shared, rows: &mut Rows) {
        let (mut headers, mut files) =
            (vec![None; self.names.things.len()], HeaderNames::default());
        for (activity, &(nanoseconds, runs)) in
            self.activities.things.iter().zip(&self.spent).filter(|it| it.1.0 > 0)
        {
            let [phase, pass, function] =
                [activity.phase, activity.pass, activity.function].map(|it| self.name(it));
            if shared.takes(rows::Kind::Time) && !(pass.is_empty() && function.is_empty()) {
                // Outside any pass, the phase is the nearest thing to one.
                let pass =
                    [pass, phase].into_iter().find(|it| !it.is_empty()).unwrap_or(UNNAMED_PASS);
                rows.add_runs(
                    rows::Kind::Time,
                    &[Cell::Text(function), Cell::Text(pass)],
                    nanoseconds as i64,
                    runs,
                );
            }
            if !shared.takes(rows::Kind::Cpu) {
                continue;
            }
            for name in self.chain(activity.header) {
                headers[name as usize].get_or_insert_with(|| match self.name(name) {
                    file if is_file(file) => files.of(file),
                    other => other.into(),
                });
            }
            let header =
                self.chain(activity.header).filter_map(|name| headers[name as usize].as_deref());
            // The source file starts every chain of headers.
            let mut header = Vec::from_iter(
                header.filter(|&name| name != unit).chain((activity.header != 0).then_some(unit)),
            );
            let mut template =
                Vec::from_iter(self.chain(activity.template).map(|name| self.name(name)));
            [&mut header, &mut template].into_iter().for_each(|chain| chain.reverse());
            let cells = [
                Cell::Text(if phase.is_empty() { Phase::Other.name().as_bytes() } else { phase }),
                Cell::Chain(&header),
                Cell::Chain(&template),
                Cell::Text(b""),
                Cell::Text(function),
                Cell::Text(pass),
                Cell::Chain(&[]),
            ];
            rows.add(rows::Kind::Cpu, &cells, nanoseconds as i64);
        }
    }
}
