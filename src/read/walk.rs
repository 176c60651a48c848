//! Walks the records of one process, and turns them into rows for whoever listens.

use dropstat::record::{self, CounterId, Effort, Field, KeyKind, Origin, PassId, Record, fact};
use dropstat::toolchain::options::without_secrets;
use foldhash::HashSet;

use super::Sum;
use super::collector::{Accumulator, Event, Needs};
use super::cursor::{Counter, Cursor, Measure, Pass};
use super::declaration::{Declaration, Fields};
use super::depth::{self, Calls};
use super::dictionary::Dictionary;
use super::filter::Filter;
use super::import::linked::calls::CALLS;
use super::import::{Interest, llvm};
use super::includes::{Compile, Includes};
use super::inventory::{LLVM_PASSES, Process, is_probe};
use super::measures::{self, Noise};
use super::notice::Notice;
use super::slots::Slots;
use crate::names::escape;
use crate::names::key::{self, Key};
use crate::names::label::Label;
use crate::names::name::Name;

/// The places of the [undeclared](measures::undeclared) measures, which come first, and of fields
/// in their rows.
const COUNTS: usize = 0;
const TIMES: usize = 1;
const DECLARED: usize = 2;
const FUNCTION: usize = 1;
const INSTANCE: usize = 3;
const VALUE: usize = 5;

pub struct Walk<'a> {
    cursor: Cursor<'a>,
    accumulators: Vec<Box<dyn Accumulator + 'a>>,
    needs: Needs<'a>,
    /// What anyone reads of counts, and of times.
    needed: [Fields; DECLARED],
    /// The function, while it has no name because only a time would need one.
    unnamed: Vec<u8>,
    is_named: bool,
    unit_is_admitted: bool,
    scope_is_admitted: bool,
    takes_counts: bool,
    slots: [Slots; DECLARED],
    effort: Option<Effort>,
    maxima: HashSet<Box<[u8]>>,
    fields: Vec<Label>,
    /// The place of that measure, with its rows so far, if depths are wanted.
    calls: Option<(usize, Calls)>,
}

impl<'a> Walk<'a> {
    pub fn new(
        origin: Origin,
        filter: &'a Filter,
        needs: Needs<'a>,
        accumulators: Vec<Box<dyn Accumulator + 'a>>,
    ) -> Self {
        let [host, program, route] = [origin.host, origin.program, origin.route].map(Name::new);
        let process = Process { host, program, route, is_admitted: true, ..Process::default() };
        let cursor = Cursor::new(process, filter, Dictionary::new(needs.symbols));
        let mut walk = Self {
            cursor,
            accumulators,
            needs,
            needed: Default::default(),
            unnamed: Vec::new(),
            is_named: true,
            unit_is_admitted: false,
            scope_is_admitted: false,
            takes_counts: false,
            slots: Default::default(),
            effort: None,
            maxima: HashSet::default(),
            fields: Vec::new(),
            calls: None,
        };
        walk.needed =
            measures::undeclared(origin.host).map(|it| walk.declare(it, false).unwrap_or_default());
        walk.enter_unit(Name::default());
        walk
    }

    pub fn process(&self) -> &Process {
        &self.cursor.process
    }

    /// In the rows of the measure that was last declared.
    pub fn interest(&self) -> Interest {
        if self.calls.as_ref().is_some_and(|it| it.0 + 1 == self.cursor.measures.len()) {
            return Interest::Fields;
        }
        let Some(Measure { needed: Some(needed), declaration, .. }) = self.cursor.measures.last()
        else {
            return Interest::Nothing;
        };
        let mut fields = declaration.fields.iter().enumerate().filter(|it| it.1.0 != Key::UNIT);
        match fields.any(|(place, _)| needed.has(place)) {
            _ if declaration.places_of(KeyKind::Chain).any(|place| needed.has(place)) => {
                Interest::Chains
            }
            true => Interest::Fields,
            false => Interest::Values,
        }
    }

    /// Hands each accumulator its end, and adds to `tried` the names that the filter was tried on.
    pub fn finish(mut self, number: usize, tried: &mut Vec<(Key, Name)>) -> Process {
        (0..DECLARED).for_each(|measure| self.empty_slots(measure));
        self.tell_depths();
        let Cursor { process, measures, .. } = &mut self.cursor;
        if process.fact(fact::TWIN).is_some() {
            measures.iter_mut().for_each(|it| it.is_held &= it.declaration.name != measures::SIZE);
        }
        if process.has(measures::DIRECTIVES)
            && (process.has(measures::CPU) || process.has(measures::WORK))
        {
            process.measures.extend(measures::OF_HEADERS);
        }
        process.number = Some(number);
        process.is_missing = process.fact(fact::MISSING).is_some();
        measures[COUNTS].is_held = process.implies_counts();
        let held = measures[..DECLARED].iter().filter(|measure| measure.is_held);
        process.measures.extend(held.map(|measure| measure.declaration.name));
        for accumulator in self.accumulators {
            accumulator.finish(number, &self.cursor);
        }
        tried.extend(self.cursor.tried.into_inner().into_keys());
        self.cursor.process
    }

    #[inline(always)]
    pub fn step(&mut self, record: Record) {
        // These are most of any file, so they alone are handled in line.
        match record {
            Record::Count { counter, value, count } if self.takes_counts => {
                self.count(counter, value, count.into());
            }
            Record::Count { .. } => {}
            Record::Row { measure, fields, value } => {
                self.row(DECLARED + measure.0 as usize, fields, value.into());
            }
            _ => self.step_slowly(record),
        }
    }

    #[inline(always)]
    fn count(&mut self, CounterId(slot): CounterId, value: Option<i64>, count: Sum) {
        let Counter { is_admitted, identity, .. } = self.cursor.counters[slot as usize];
        match value.filter(|_| self.needed[COUNTS].has(VALUE)) {
            _ if !is_admitted => {}
            None if identity.is_empty() => self.slots[COUNTS].add(slot, count),
            Some(value) if self.slots[COUNTS].add_to_bucket(slot, value, count) => {}
            value => {
                let row = self.cursor.undeclared_row(COUNTS, slot, value);
                tell(&mut self.accumulators, &self.cursor, COUNTS, &row, count);
            }
        }
    }

    // The lint fails the build when the library gains a kind of record that is not listed here.
    #[deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]
    #[inline(never)]
    fn step_slowly(&mut self, record: Record) {
        let Cursor { process, dictionary, filter, .. } = &mut self.cursor;
        match record {
            Record::Origin(_) | Record::Count { .. } | Record::Row { .. } => {
                unreachable!("the callers take these")
            }
            Record::Unit(name) => self.enter_unit(Name::new(name)),
            Record::Function(symbol) => {
                let is_needed = self.needed[COUNTS].has(FUNCTION)
                    || self.needs.events
                    || filter.has(Key::FUNCTION);
                if is_needed && self.unit_is_admitted {
                    let function = dictionary.function(symbol);
                    self.enter_function(function);
                } else if self.needed[TIMES].has(FUNCTION) && self.unit_is_admitted {
                    symbol.clone_into(&mut self.unnamed);
                    self.is_named = false;
                }
            }
            Record::Pass { name, instance } => {
                let is_needed =
                    self.needed.iter().any(|it| it.has(INSTANCE)) || filter.has(Key::PASS);
                let [name, instance] =
                    [name, if is_needed { instance } else { b"" }].map(Name::new);
                let is_admitted = self.cursor.admits(Key::PASS, &[name, instance]);
                self.cursor.passes.push(Pass { name, instance, is_admitted });
            }
            Record::Counter { pass, name } => self.define_counter(pass, name),
            Record::Effort(effort) => self.effort = Some(effort),
            Record::Timing(PassId(slot), timing) => {
                if !self.is_named {
                    let function = dictionary.function(&self.unnamed);
                    self.enter_function(function);
                }
                let (pass, effort) = (self.cursor.passes[slot as usize], self.effort.take());
                let times = &mut self.cursor.measures[TIMES];
                times.is_held = true;
                if self.scope_is_admitted && pass.is_admitted && times.needed.is_some() {
                    self.slots[TIMES].add(slot, timing.nanoseconds.into());
                }
                self.announce(self.scope_is_admitted, Event::Timing { pass, timing, effort });
            }
            Record::SampleColumns { metrics, sizes } => {
                process.has_samples = true;
                self.announce(true, Event::SampleColumns { metrics, sizes });
            }
            Record::Sample { metrics, sizes } => {
                self.announce(self.scope_is_admitted, Event::Sample { metrics, sizes });
            }
            Record::Fact { name: fact::MAXIMUM, value } => _ = self.maxima.insert(value.into()),
            Record::Fact { name: name @ fact::OPTIONS, value } => {
                process.facts.push((Name::of_text(name), escape::encode(&without_secrets(value))));
            }
            Record::Fact { name, value } => {
                process.notices.extend(Notice::of_fact(name, value));
                process.facts.push((Name::new(name.as_bytes()), escape::encode(value)));
            }
            Record::Absent { measure, why } => {
                process.absent.push((key::word(measure), Name::new(why.as_bytes())));
            }
            Record::Measure(measure) => {
                process.measures.push(key::word(measure.name));
                if (measure.name, measure.keys) == (CALLS.name, CALLS.keys) {
                    process.measures.push(measures::DEPTH);
                    let is_wanted = self.needs.measures.contains(&measures::DEPTH);
                    self.calls = is_wanted.then(|| (self.cursor.measures.len(), Calls::default()));
                }
                self.declare(measure, true);
            }
            Record::Text(text) => dictionary.define_text(text),
            Record::Frame { parent, name } => dictionary.define_frame(parent, name),
            Record::Link { frame, parent } => dictionary.link(frame, parent),
            _ => unreachable!("the command is built with its own library"),
        }
    }

    fn declare(&mut self, measure: record::Measure, is_held: bool) -> Option<Fields> {
        let declaration = Declaration::new(measure, &self.cursor.process);
        let judged: &[Key] = if is_held { &[] } else { &[Key::FUNCTION, Key::PASS, Key::COUNTER] };
        let mut measure =
            Measure { declaration, noise: Noise::of(&measure), is_held, judged, needed: None };
        let asked =
            self.accumulators.iter_mut().filter_map(|it| it.declare(&self.cursor, &measure));
        measure.needed = asked.reduce(Fields::union);
        let needed = measure.needed;
        self.cursor.measures.push(measure);
        needed
    }

    #[inline(never)]
    fn row(&mut self, measure: usize, fields: &[Field], value: Sum) {
        let Cursor { measures, dictionary, unit, .. } = &self.cursor;
        let Measure { declaration, needed, .. } = &measures[measure];
        if let Some((_, calls)) =
            self.calls.as_mut().filter(|it| it.0 == measure && self.unit_is_admitted)
        {
            calls.add(fields, value, dictionary);
        }
        let Some(needed) = needed.filter(|_| self.unit_is_admitted) else { return };
        if self.needs.only_symbols
            && declaration.name == measures::SIZE
            && matches!(fields.first(), Some(&Field::Text(id)) if dictionary.text(id).is_nameless())
        {
            return;
        }
        self.fields.clear();
        self.fields.extend((declaration.fields.len() > fields.len()).then(|| Label::from(*unit)));
        for (place, &field) in (self.fields.len()..).zip(fields) {
            self.fields.push(match field {
                _ if !needed.has(place) => Label::default(),
                Field::Text(id) if declaration.fields[place].1 == KeyKind::Symbol => {
                    dictionary.symbol(id).into()
                }
                Field::Text(id) => dictionary.text(id).into(),
                Field::Number(number) => number.map(Label::from).unwrap_or_default(),
                Field::Chain(frame) => i64::from(frame.0).into(),
                Field::Flag(is_set) => is_set.into(),
                _ => unreachable!("the command is built with its own library"),
            });
        }
        tell(&mut self.accumulators, &self.cursor, measure, &self.fields, value);
    }

    /// Gives these compiles' rows of a measure that is worked out from their includes.
    pub fn tell_includes(
        &mut self,
        measure: record::Measure,
        includes: &Includes,
        compiles: &[Compile],
    ) {
        let sampling_period = compiles.iter().map(|it| it.sampling_period).max().unwrap_or(0);
        let place = self.cursor.measures.len();
        self.cursor.process.measures.push(key::word(measure.name));
        if self.declare(record::Measure { sampling_period, ..measure }, true).is_none() {
            return;
        }
        for compile in compiles {
            self.enter_unit(compile.unit);
            includes.rows(measure.name, compile, |fields, value| {
                tell(&mut self.accumulators, &self.cursor, place, fields, value)
            });
        }
    }

    fn tell_depths(&mut self) {
        let Some((_, calls)) = self.calls.take() else { return };
        let (depths, place) = (calls.solve(self.needs.calls), self.cursor.measures.len());
        if self.declare(depth::DECLARATION, true).is_some() {
            depths.rows().for_each(|(fields, bytes)| {
                tell(&mut self.accumulators, &self.cursor, place, &fields, bytes)
            });
        }
        self.cursor.process.depths = Some(depths.into());
    }

    fn announce(&mut self, is_admitted: bool, event: Event) {
        if is_admitted && self.needs.events {
            self.accumulators.iter_mut().for_each(|it| it.event(&self.cursor, event));
        }
    }

    fn empty_slots(&mut self, measure: usize) {
        let Self { slots, cursor, accumulators, .. } = self;
        let width = cursor.measures[measure].declaration.fields.len();
        slots[measure].drain(|slot, value, sum| {
            let row = cursor.undeclared_row(measure, slot, value);
            tell(accumulators, cursor, measure, &row[..width], sum);
        });
    }

    fn enter_unit(&mut self, unit: Name) {
        (0..DECLARED).for_each(|measure| self.empty_slots(measure));
        let cursor = &mut self.cursor;
        (cursor.unit, cursor.is_in_probe) = (unit, is_probe(unit));
        self.unit_is_admitted =
            cursor.admits(Key::UNIT, &[unit]) && !(cursor.filter.no_probes && cursor.is_in_probe);
        if !unit.is_empty() {
            let units = &mut cursor.process.units;
            if self.unit_is_admitted && units.last() != Some(&unit) {
                units.push(unit);
            }
            cursor.process.is_admitted = !units.is_empty();
        }
        self.enter_function(Name::default());
    }

    fn enter_function(&mut self, function: Name) {
        for measure in 0..DECLARED {
            if self.needed[measure].has(FUNCTION) {
                self.empty_slots(measure);
            }
        }
        (self.cursor.function, self.is_named) = (function, true);
        self.scope_is_admitted =
            self.unit_is_admitted && self.cursor.admits(Key::FUNCTION, &[function]);
        self.takes_counts = self.scope_is_admitted && self.cursor.measures[COUNTS].needed.is_some();
    }

    fn define_counter(&mut self, pass: PassId, name: &[u8]) {
        if self.cursor.measures[COUNTS].needed.is_none() {
            return;
        }
        let (of, process) = (self.cursor.passes[pass.0 as usize], &mut self.cursor.process);
        if process.is_from(llvm::HOST)
            && llvm::is_pass(of.name.as_str())
            && process.fact(LLVM_PASSES).is_none()
        {
            process.facts.push((Name::of_text(LLVM_PASSES), String::new()));
        }
        let with = |joint: &[u8]| [of.name.as_str().as_bytes(), joint, name].concat();
        let identity = match !self.maxima.is_empty() && self.maxima.contains(&*with(b"\0")) {
            // LLVM's passes do not share their counters.
            true if process.is_from(llvm::HOST) => Name::new(&with(b".")),
            true => Name::new(name),
            false => Name::default(),
        };
        let name = Name::new(name);
        let is_admitted = self.cursor.admits(Key::COUNTER, &[name]) && of.is_admitted;
        self.cursor.counters.push(Counter { pass, name, identity, is_admitted });
    }
}

#[inline]
fn tell(
    accumulators: &mut [Box<dyn Accumulator + '_>],
    cursor: &Cursor,
    measure: usize,
    fields: &[Label],
    value: Sum,
) {
    accumulators.iter_mut().for_each(|it| it.row(cursor, measure, fields, value));
}

impl Cursor<'_> {
    /// `slot` is a counter's or a pass's.
    #[inline]
    fn undeclared_row(&self, measure: usize, slot: u32, value: Option<i64>) -> [Label; 7] {
        let counter = (measure == COUNTS).then(|| self.counters[slot as usize]);
        let pass = self.passes[counter.map_or(slot, |it| it.pass.0) as usize];
        let (name, identity) = counter.map(|it| (it.name, it.identity)).unwrap_or_default();
        let [unit, function, pass, instance, name, identity] =
            [self.unit, self.function, pass.name, pass.instance, name, identity].map(Label::from);
        [unit, function, pass, instance, name, value.map(Label::from).unwrap_or_default(), identity]
    }
}
