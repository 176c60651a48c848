//! Walks one file's records, keeping its definitions, the current unit and function, and what the
//! filter says of each. Every analysis reads through this.

use std::cell::RefCell;
use std::mem;
use std::sync::Mutex;

use dropstat::record::{
    CounterId, Effort, Field, MeasureId, PROBE_PREFIX, PassId, Record, Timing, fact,
};
use dropstat::toolchain::options::without_secrets;
use foldhash::{HashMap, HashSet};

use super::declaration::{COUNT, Declaration, TIME};
use super::dictionary::Dictionary;
use super::filter::{Filter, Matches};
use super::import::{llvm, saved};
use super::input::Accumulator;
use super::inventory::Process;
use super::notice::Notice;
use crate::names::escape;
use crate::names::key::{self, Key};
use crate::names::name::Name;

/// The fact by which an importer says that a counter, given as `PASS\0COUNTER`, is a maximum.
const MAXIMUM: &str = "maximum";

/// What the accumulators will look at. Naming the rest would be most of the work of a read.
#[derive(Clone, Copy, Default)]
pub struct Needs<'a> {
    /// The measures whose rows are wanted.
    pub measures: &'a [&'a str],
    pub functions: bool,
    pub instances: bool,
}

/// A record that is more than a definition.
#[derive(Clone, Copy)]
pub enum Event<'a> {
    /// The unit or the function has changed.
    Scope,
    /// Its counter and scope have passed the filter.
    Count { counter: CounterId, value: Option<i64>, count: i64 },
    /// Its scope has passed the filter. Its pass may not have, as any run tells the function's size.
    Timing { pass: PassId, timing: Timing, effort: Option<Effort> },
    /// Names the columns of the samples that follow.
    SampleColumns { metrics: &'a [&'a [u8]], sizes: &'a [&'a [u8]] },
    /// Its scope has passed the filter.
    Sample { metrics: &'a [i64], sizes: &'a [i64] },
    /// Of a wanted measure. Its unit has passed the filter; its fields are yet to be tried.
    Row { measure: MeasureId, fields: &'a [Field], value: i64 },
}

#[derive(Clone, Copy)]
pub struct Pass {
    pub name: Name,
    pub instance: Name,
    pub is_admitted: bool,
}

#[derive(Clone, Copy)]
pub struct Counter {
    pub pass: PassId,
    pub name: Name,
    pub is_maximum: bool,
    is_admitted: bool,
}

pub struct Measure {
    pub declaration: Declaration,
    pub sampling_period: u64,
    is_wanted: bool,
}

pub struct Cursor<'a> {
    pub filter: &'a Filter,
    needs: Needs<'a>,
    wants_counts: bool,
    wants_dictionary: bool,
    /// What the filter said of each name that it was asked about.
    tried: RefCell<HashMap<(Key, Name), Matches>>,
    process: Process,

    pub unit: Name,
    /// Empty outside any function, and wherever functions are not needed.
    pub function: Name,
    unit_is_admitted: bool,
    scope_is_admitted: bool,
    has_times: bool,
    effort: Option<Effort>,

    /// These three are in the order of their ids.
    pub passes: Vec<Pass>,
    pub counters: Vec<Counter>,
    pub measures: Vec<Measure>,
    maxima: HashSet<Box<[u8]>>,
    pub dictionary: Dictionary,
}

impl<'a> Cursor<'a> {
    pub fn new(filter: &'a Filter, mut needs: Needs<'a>) -> Self {
        needs.functions |= filter.has(Key::FUNCTION);
        needs.instances |= filter.has(Key::PASS);
        Self {
            filter,
            needs,
            wants_counts: needs.measures.contains(&COUNT),
            wants_dictionary: needs.measures.iter().any(|name| ![COUNT, TIME].contains(name)),
            tried: RefCell::default(),
            process: Process { is_admitted: true, ..Process::default() },
            unit: Name::default(),
            function: Name::default(),
            unit_is_admitted: false,
            scope_is_admitted: false,
            has_times: false,
            effort: None,
            passes: Vec::new(),
            counters: Vec::new(),
            measures: Vec::new(),
            maxima: HashSet::default(),
            dictionary: Dictionary::default(),
        }
    }

    /// What the file has said of itself so far.
    pub fn process(&self) -> &Process {
        &self.process
    }

    /// Gives up the process, and adds to `candidates` the names that the filter was tried on.
    pub fn finish(self, candidates: &Mutex<HashSet<(Key, Name)>>) -> Process {
        candidates.lock().unwrap().extend(self.tried.into_inner().into_keys());
        self.process
    }

    /// Whether the filter lets through a thing that goes by these names.
    pub fn admits(&self, key: Key, names: &[Name]) -> bool {
        let mut tried = self.tried.borrow_mut();
        let mut matches =
            |name| *tried.entry((key, name)).or_insert_with(|| self.filter.matches(key, name));
        !self.filter.has(key) || self.filter.admits(key, names.iter().map(|&name| matches(name)))
    }

    #[inline(always)]
    pub fn step(&mut self, record: Record, accumulator: &mut impl Accumulator) {
        // Counts are most of any file, so they alone are handled in line.
        if let Record::Count { counter, value, count } = record {
            if self.wants_counts
                && self.scope_is_admitted
                && self.counters[counter.0 as usize].is_admitted
            {
                accumulator.visit(self, Event::Count { counter, value, count });
            }
        } else {
            self.step_slowly(record, accumulator);
        }
    }

    #[inline(never)]
    fn step_slowly(&mut self, record: Record, accumulator: &mut impl Accumulator) {
        if let Some(event) = self.absorb(record) {
            accumulator.visit(self, event);
        }
    }

    // The lint fails the build when the library gains a kind of record that is not listed here.
    #[deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]
    fn absorb<'r>(&mut self, record: Record<'r>) -> Option<Event<'r>> {
        match record {
            Record::Origin(origin) => {
                let process = &mut self.process;
                [process.host, process.program, process.route] =
                    [origin.host, origin.program, origin.route].map(Name::new);
                let usual_keys = Declaration::of_counts(process.host.as_str()).default_keys;
                self.needs.functions |= usual_keys.contains(&Key::FUNCTION);
                // A saved report declares even counts and times.
                self.wants_dictionary |= origin.host == saved::HOST;
                return self.enter_unit(Name::default());
            }
            Record::Unit(name) => return self.enter_unit(Name::new(name)),
            Record::Function(symbol) => {
                let is_needed = self.needs.functions && self.unit_is_admitted;
                return is_needed.then(|| self.enter_function(Name::of_function(symbol)));
            }
            Record::Pass { name, instance } => self.define_pass(name, instance),
            Record::Counter { pass, name } => self.define_counter(pass, name),
            Record::Count { .. } => unreachable!("`step` takes the counts"),
            Record::Effort(effort) => self.effort = Some(effort),
            Record::Timing(pass, timing) => {
                if !mem::replace(&mut self.has_times, true) {
                    self.process.measures.push(TIME);
                }
                let effort = self.effort.take();
                return self.scope_is_admitted.then_some(Event::Timing { pass, timing, effort });
            }
            Record::SampleColumns { metrics, sizes } => {
                self.process.has_samples = true;
                return Some(Event::SampleColumns { metrics, sizes });
            }
            Record::Sample { metrics, sizes } => {
                return self.scope_is_admitted.then_some(Event::Sample { metrics, sizes });
            }
            Record::Fact { name: MAXIMUM, value } => _ = self.maxima.insert(value.into()),
            Record::Fact { name: name @ fact::OPTIONS, value } => {
                let options = escape::encode(&without_secrets(value));
                self.process.facts.push((Name::of_text(name), options));
            }
            Record::Fact { name, value } => {
                self.process.notices.extend(Notice::of_fact(name, value));
                self.process.facts.push((Name::new(name.as_bytes()), escape::encode(value)));
            }
            Record::Absent { measure, why } => {
                self.process.absent.push((key::word(measure), Name::new(why.as_bytes())));
            }
            Record::Measure(measure) => {
                let has_units = self.process.route.as_str().as_bytes() != saved::WITHOUT_UNITS;
                let declaration = Declaration::new(measure, has_units);
                self.process.measures.push(declaration.name);
                let is_wanted = self.needs.measures.contains(&declaration.name);
                let sampling_period = measure.sampling_period;
                self.measures.push(Measure { declaration, sampling_period, is_wanted });
            }
            Record::Text(_) | Record::Frame { .. } | Record::Link { .. } | Record::Row { .. }
                if !self.wants_dictionary => {}
            Record::Text(text) => self.dictionary.define_text(text),
            Record::Frame { parent, name } => self.dictionary.define_frame(parent, name),
            Record::Link { frame, parent } => self.dictionary.link(frame, parent),
            Record::Row { measure, fields, value } => {
                let is_wanted =
                    self.unit_is_admitted && self.measures[measure.0 as usize].is_wanted;
                return is_wanted.then_some(Event::Row { measure, fields, value });
            }
            _ => unreachable!("the command is built with its own library"),
        }
        None
    }

    fn enter_unit<'r>(&mut self, unit: Name) -> Option<Event<'r>> {
        let is_left_out = self.filter.no_probes && unit.as_str().starts_with(PROBE_PREFIX);
        (self.unit, self.unit_is_admitted) =
            (unit, self.admits(Key::UNIT, &[unit]) && !is_left_out);
        if !unit.is_empty() {
            let units = &mut self.process.units;
            if self.unit_is_admitted && units.last() != Some(&unit) {
                units.push(unit);
            }
            self.process.is_admitted = !units.is_empty();
        }
        Some(self.enter_function(Name::default()))
    }

    fn enter_function<'r>(&mut self, function: Name) -> Event<'r> {
        self.function = function;
        self.scope_is_admitted = self.unit_is_admitted && self.admits(Key::FUNCTION, &[function]);
        Event::Scope
    }

    fn define_pass(&mut self, name: &[u8], instance: &[u8]) {
        let name = Name::new(name);
        let instance = if self.needs.instances { Name::new(instance) } else { Name::default() };
        let is_admitted = self.admits(Key::PASS, &[name, instance]);
        self.passes.push(Pass { name, instance, is_admitted });
    }

    fn define_counter(&mut self, pass: PassId, name: &[u8]) {
        if !self.wants_counts {
            return;
        }
        let of = self.passes[pass.0 as usize];
        let mut is_maximum = false;
        if self.process.is_from(llvm::HOST) {
            self.process.has_llvm_passes |= llvm::is_pass(of.name.as_str());
            is_maximum =
                self.maxima.contains(&*[of.name.as_str().as_bytes(), b"\0", name].concat());
        }
        let name = Name::new(name);
        let is_admitted = self.admits(Key::COUNTER, &[name]) && of.is_admitted;
        self.counters.push(Counter { pass, name, is_maximum, is_admitted });
    }
}
