//! One file's share of the totals, held apart until the file has proved sound.

use std::mem;

use dropstat::record::{Field, KeyKind, MeasureId};

use super::grouping::Grouping;
use super::table::Sum;
use super::{Query, Totals};
use crate::names::key::Key;
use crate::names::label::Label;
use crate::names::name::Name;
use crate::read::cursor::{Cursor, Event};
use crate::read::declaration::{COUNT, Declaration, TIME, place};
use crate::read::import::{llvm, saved};
use crate::read::input::Accumulator;

/// The keys whose filters the cursor applies to counts and times.
const JUDGED: [Key; 4] = [Key::UNIT, Key::FUNCTION, Key::PASS, Key::COUNTER];

/// A histogram's values below this have slots too. Nearly all of GCC's are.
const SMALL_VALUES: i64 = 256;
/// The counters of a unit of middling size.
const USUAL_SLOTS: usize = 512;

pub struct FileTotals<'a> {
    query: &'a Query,
    /// For counts or times, if the query is for one of those.
    tally: Option<Tally>,
    /// By measure id, for those that the query is for.
    declared: Vec<Option<Grouping>>,
    fields: Vec<Label>,
}

/// Counts and times far outnumber their groups, so each counter or pass first adds up in a slot.
struct Tally {
    grouping: Grouping,
    is_of_counts: bool,
    keeps_values: bool,
    /// Whether some counters may be maxima, which no slot can add up.
    has_maxima: bool,
    /// The current unit and function, as far as the grouping needs them.
    scope: [Label; 2],
    slots: Vec<Option<Sum>>,
    /// The slots that have a sum.
    touched: Vec<u32>,
    /// The same two for histograms, by slot and then by value.
    buckets: Vec<Vec<Option<Sum>>>,
    touched_buckets: Vec<(u32, u16)>,
}

impl<'a> FileTotals<'a> {
    pub fn new(query: &'a Query) -> Self {
        Self { query, tally: None, declared: Vec::new(), fields: Vec::new() }
    }

    pub fn finish(mut self, cursor: &Cursor, totals: &mut Totals) {
        self.note_declarations(cursor);
        let tallied = self.tally.filter(|_| cursor.process().has(self.query.measure));
        let tallied = tallied.map(|mut tally| {
            tally.end_scope(cursor);
            tally.grouping
        });
        for grouping in tallied.into_iter().chain(self.declared.into_iter().flatten()) {
            totals.note(&grouping.by, &grouping.declaration, cursor.process().is_from(saved::HOST));
            totals.table.merge(grouping.finish(cursor));
        }
    }

    fn enter_scope(&mut self, cursor: &Cursor) {
        if self.tally.is_none() && !cursor.process().is_from(saved::HOST) {
            self.tally = Tally::new(self.query, cursor);
        }
        let Some(tally) = &mut self.tally else { return };
        let part = |at: usize, name: Name| {
            Label::from(if tally.grouping.needed[at] { name } else { Name::default() })
        };
        let scope = [part(place::UNIT, cursor.unit), part(place::FUNCTION, cursor.function)];
        if scope != tally.scope {
            tally.end_scope(cursor);
            tally.scope = scope;
        }
    }

    fn note_declarations(&mut self, cursor: &Cursor) {
        for measure in &cursor.measures[self.declared.len()..] {
            let is_asked = measure.declaration.name == self.query.measure;
            self.declared.push(is_asked.then(|| {
                let declaration = measure.declaration.clone();
                Grouping::new(
                    declaration,
                    measure.sampling_period,
                    self.query,
                    cursor,
                    &[Key::UNIT],
                )
            }));
        }
    }

    fn add_row(&mut self, cursor: &Cursor, measure: MeasureId, fields: &[Field], value: i64) {
        self.note_declarations(cursor);
        let Some(grouping) = &mut self.declared[measure.0 as usize] else { return };
        let declared = &grouping.declaration.fields;
        self.fields.clear();
        if declared.len() > fields.len() {
            self.fields.push(cursor.unit.into());
        }
        for (at, &field) in (self.fields.len()..).zip(fields) {
            self.fields.push(match field {
                _ if !grouping.needed[at] => Label::default(),
                Field::Text(id) if declared[at].1 == KeyKind::Symbol => {
                    cursor.dictionary.symbol(id).into()
                }
                Field::Text(id) => cursor.dictionary.text(id).into(),
                Field::Number(number) => number.map(Label::from).unwrap_or_default(),
                Field::Chain(frame) => i64::from(frame.0).into(),
                Field::Flag(is_set) => is_set.into(),
                _ => unreachable!("the command is built with its own library"),
            });
        }
        grouping.add(cursor, &self.fields, Name::default(), value.into());
    }
}

impl Tally {
    fn new(query: &Query, cursor: &Cursor) -> Option<Self> {
        let declaration = match query.measure {
            COUNT => Declaration::of_counts(cursor.process().host.as_str()),
            TIME => Declaration::of_times(),
            _ => return None,
        };
        let mut grouping = Grouping::new(declaration, 0, query, cursor, &JUDGED);
        grouping.reserve(USUAL_SLOTS);
        Some(Self {
            is_of_counts: query.measure == COUNT,
            keeps_values: grouping.needed.get(place::VALUE) == Some(&true),
            grouping,
            scope: Default::default(),
            has_maxima: cursor.process().is_from(llvm::HOST),
            slots: vec![None; USUAL_SLOTS],
            touched: Vec::with_capacity(USUAL_SLOTS),
            buckets: Vec::new(),
            touched_buckets: Vec::new(),
        })
    }

    #[inline(always)]
    fn add(&mut self, slot: u32, amount: Sum) {
        match self.slots.get_mut(slot as usize) {
            Some(Some(sum)) => *sum += amount,
            _ => self.open_slot(slot, amount),
        }
    }

    #[inline(never)]
    fn open_slot(&mut self, slot: u32, amount: Sum) {
        if self.slots.len() <= slot as usize {
            self.slots.resize(slot as usize + 1, None);
        }
        self.slots[slot as usize] = Some(amount);
        self.touched.push(slot);
    }

    #[inline]
    fn add_to_bucket(&mut self, slot: u32, value: u16, events: Sum) {
        if self.buckets.len() <= slot as usize {
            self.buckets.resize(slot as usize + 1, Vec::new());
        }
        let buckets = &mut self.buckets[slot as usize];
        if buckets.len() <= value.into() {
            buckets.resize(usize::from(value) + 1, None);
        }
        *buckets[usize::from(value)].get_or_insert_with(|| {
            self.touched_buckets.push((slot, value));
            0
        }) += events;
    }

    fn end_scope(&mut self, cursor: &Cursor) {
        while let Some((slot, value)) = self.touched_buckets.pop() {
            let events = self.buckets[slot as usize][usize::from(value)].take().unwrap_or(0);
            self.add_row(cursor, slot, i64::from(value).into(), events);
        }
        let mut touched = mem::take(&mut self.touched);
        for slot in touched.drain(..) {
            let sum = self.slots[slot as usize].take().unwrap_or(0);
            self.add_row(cursor, slot, Label::default(), sum);
        }
        self.touched = touched;
    }

    fn add_row(&mut self, cursor: &Cursor, slot: u32, value: Label, amount: Sum) {
        let counter = self.is_of_counts.then(|| cursor.counters[slot as usize]);
        let pass = cursor.passes[counter.map_or(slot, |counter| counter.pass.0) as usize];
        let name = counter.map(|counter| counter.name).unwrap_or_default();
        let [unit, function] = self.scope;
        let fields = [unit, function, pass.name.into(), pass.instance.into(), name.into(), value];
        let identity = match counter {
            Some(counter) if counter.is_maximum => Name::of_text(&format!("{}.{name}", pass.name)),
            _ => Name::default(),
        };
        self.grouping.add(cursor, &fields, identity, amount);
    }
}

impl Accumulator for FileTotals<'_> {
    #[inline(always)]
    fn visit(&mut self, cursor: &Cursor, event: Event) {
        match (event, &mut self.tally) {
            (Event::Count { counter, value, count }, Some(tally)) if tally.is_of_counts => {
                match value.filter(|_| tally.keeps_values) {
                    None if !tally.has_maxima => tally.add(counter.0, count.into()),
                    Some(value @ 0..SMALL_VALUES) => {
                        tally.add_to_bucket(counter.0, value as u16, count.into())
                    }
                    value => {
                        let value = value.map(Label::from).unwrap_or_default();
                        tally.add_row(cursor, counter.0, value, count.into());
                    }
                }
            }
            (Event::Timing { pass, timing, .. }, Some(tally)) if !tally.is_of_counts => {
                if cursor.passes[pass.0 as usize].is_admitted {
                    tally.add(pass.0, timing.nanoseconds.into());
                }
            }
            (Event::Scope, _) => self.enter_scope(cursor),
            (Event::Row { measure, fields, value }, _) => {
                self.add_row(cursor, measure, fields, value)
            }
            // Of another measure, or for `fit`.
            (Event::Count { .. } | Event::Timing { .. }, _)
            | (Event::SampleColumns { .. } | Event::Sample { .. }, _) => {}
        }
    }
}
