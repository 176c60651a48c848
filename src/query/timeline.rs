//! When each process ran, in which job slot, and a flame chart of what it spent its time on.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::sync::Mutex;

use dropstat::record::fact;
use foldhash::HashMap;

use super::flame::{self, Flame};
use super::gather::Asker;
use super::totals::{Query, Totals};
use crate::names::key::Key;
use crate::names::name::Name;
use crate::pair::Side;
use crate::read::cursor::Cursor;
use crate::read::declaration::Declaration;
use crate::read::inventory::{Inventory, Process};

/// The facts that a step carries.
const FACTS: [&str; 5] = [fact::OUTPUT, fact::COMPILER, fact::VERSION, fact::MISSING, fact::DOING];

#[derive(Default)]
pub struct Timeline {
    pub steps: Vec<Step>,
    /// When the first step started, since 1970.
    pub zero: u64,
    pub folded_parts: Folded,
    pub folded_steps: Folded,
    /// Steps and parts together.
    spans: usize,
    /// Nothing of this rank or lower is kept.
    cut: Option<Rank>,
}

/// What was left out to keep the timeline small.
#[derive(Clone, Copy, Default)]
pub struct Folded {
    pub spans: usize,
    pub longest: u64,
}

/// Whether a span is a step, and its length. So every part goes before any step does, and a part
/// before the one that holds it.
type Rank = (bool, u64);

/// One process. All times are in nanoseconds.
pub struct Step {
    number: Option<usize>,
    pub unit: Name,
    pub host: Name,
    pub is_compile: bool,
    pub is_missing: bool,
    pub facts: Vec<(&'static str, String)>,
    /// Whether its file says when it ran. The others are put end to end, in a lane of their own.
    pub is_dated: bool,
    pub lane: usize,
    /// From the start of the first step.
    pub start: u64,
    pub length: u64,
    /// The measure's total.
    pub spent: u64,
    pub parts: Vec<Part>,
}

/// The total of one stack of frames, with all that lies inside it.
pub struct Part {
    pub key: Key,
    pub name: Name,
    pub depth: usize,
    /// From the start of its step, with the parts side by side and the largest first.
    offset: u64,
    spent: u64,
}

/// Gathers a timeline whose steps have parts. Only the longest spans are kept, while reading too.
pub struct Charts {
    query: Query,
    most_spans: usize,
    timeline: Mutex<(Timeline, Totals)>,
}

impl Charts {
    /// The parts are those of `measure` by these keys, or by those that suit it.
    pub fn new(measure: &'static str, by: &[Key], most_spans: usize) -> Self {
        let query = Query { detail: vec![Key::UNIT], ..flame::query(measure, by) };
        Self { query, most_spans, timeline: Mutex::default() }
    }

    /// With the measure's declarations.
    pub fn finish(self) -> (Timeline, Totals) {
        let (mut timeline, mut declared) = self.timeline.into_inner().unwrap();
        timeline.fold(self.most_spans);
        timeline.assign_lanes();
        declared.settle(&self.query);
        (timeline, declared)
    }
}

impl Asker for Charts {
    fn queries(&self, declared: &Declaration) -> Vec<(usize, Query)> {
        Vec::from_iter((declared.name == self.query.measure).then(|| (0, self.query.clone())))
    }

    fn take(&self, _: usize, cursor: &Cursor, mut answers: Vec<(usize, Totals)>) {
        let mut flame = Flame::default();
        for (_, totals) in &mut answers {
            let keys: Vec<_> = totals.by.iter().copied().filter(|&key| key != Key::UNIT).collect();
            let table = std::mem::take(&mut totals.table);
            table
                .rows()
                .filter(|row| row.sum() > 0)
                .for_each(|row| flame.add(Side::New, row, &keys));
        }
        let step = Step::new(cursor.process(), &flame);
        let (timeline, declared) = &mut *self.timeline.lock().unwrap();
        answers.into_iter().for_each(|(_, totals)| declared.merge(totals));
        timeline.spans += step.as_ref().map_or(0, |step| 1 + step.parts.len());
        timeline.steps.extend(step);
        if timeline.spans > self.most_spans.saturating_mul(2) {
            timeline.fold(self.most_spans);
        }
    }
}

impl Timeline {
    /// Its steps have no parts.
    pub fn of(inventory: &Inventory) -> Self {
        let (named, flame) =
            (inventory.processes.iter().filter(|it| !it.units.is_empty()), Flame::default());
        let steps = named.filter_map(|process| Step::new(process, &flame)).collect();
        let mut timeline = Self { steps, ..Self::default() };
        timeline.assign_lanes();
        timeline
    }

    /// Cuts out each pause that is longer than this, as between two runs that share a recording.
    /// Returns whether there was one.
    pub fn cut_pauses(&mut self, longest: u64) -> bool {
        let (mut cut, mut end) = (0, 0);
        for step in self.steps.iter_mut().filter(|step| step.is_dated) {
            if step.start - cut > end + longest {
                cut = step.start - end;
            }
            step.start -= cut;
            end = end.max(step.start + step.length);
        }
        cut > 0
    }

    fn fold(&mut self, most: usize) {
        let parts = self.steps.iter().flat_map(|step| &step.parts).map(|part| (false, part.spent));
        let mut ranks: Vec<_> =
            parts.chain(self.steps.iter().map(|it| (true, it.length))).collect();
        if ranks.len() > most {
            let first_lost = *ranks.select_nth_unstable_by_key(most, |&rank| Reverse(rank)).1;
            self.cut = self.cut.max(Some(first_lost));
        }
        let cut = self.cut;
        let keeps = |folded: &mut Folded, rank: Rank| {
            if Some(rank) <= cut {
                *folded = Folded { spans: folded.spans + 1, longest: folded.longest.max(rank.1) };
            }
            Some(rank) > cut
        };
        self.steps.retain_mut(|step| {
            step.parts.retain(|part| keeps(&mut self.folded_parts, (false, part.spent)));
            step.parts.shrink_to_fit();
            keeps(&mut self.folded_steps, (true, step.length))
        });
        self.spans = self.steps.iter().map(|step| 1 + step.parts.len()).sum();
    }

    /// Uses as many lanes as there were steps at once. An assembler follows its compile if it can.
    fn assign_lanes(&mut self) {
        self.steps.sort_by_key(|step| (!step.is_dated, step.start, step.unit, step.number));
        self.zero = self.steps.first().map_or(0, |step| step.start);
        let (mut busy, mut free) = (BinaryHeap::<Reverse<(u64, usize)>>::new(), BTreeSet::new());
        let (mut lane_of_unit, mut undated_end) = (HashMap::default(), 0_u64);
        for step in &mut self.steps {
            if !step.is_dated {
                step.start = undated_end;
                undated_end = undated_end.saturating_add(step.length);
                continue;
            }
            step.start -= self.zero;
            while let Some(&Reverse((_, lane))) = busy.peek().filter(|it| it.0.0 <= step.start) {
                busy.pop();
                free.insert(lane);
            }
            let own = lane_of_unit.get(&step.unit).and_then(|lane| free.take(lane));
            step.lane = own.or_else(|| free.pop_first()).unwrap_or(busy.len());
            lane_of_unit.insert(step.unit, step.lane);
            busy.push(Reverse((step.start + step.length, step.lane)));
        }
    }
}

impl Step {
    fn new(process: &Process, flame: &Flame) -> Option<Self> {
        let mut parts = lay_out(flame);
        let spent = parts.remove(0).spent;
        let span = process.span().filter(|(start, end)| start <= end);
        let (start, end) = span.unwrap_or((0, spent));
        let fact = |name| Some((name, process.fact(name)?.into()));
        (process.is_admitted && (span.is_some() || spent > 0)).then(|| Self {
            number: process.number,
            is_missing: process.is_missing,
            unit: process.units.first().copied().unwrap_or(process.program),
            host: process.host,
            is_compile: process.is_compile(),
            facts: FACTS.into_iter().filter_map(fact).collect(),
            is_dated: span.is_some(),
            lane: 0,
            start,
            length: end - start,
            spent,
            parts,
        })
    }

    /// When a part is drawn to start and end. A process uses some CPU time before its clock is
    /// first read, so the parts of a short one may have to shrink to fit.
    pub fn place(&self, part: &Part) -> [u64; 2] {
        [part.offset, part.offset.saturating_add(part.spent)].map(|offset| {
            let room = u128::from(self.length.min(self.spent));
            let fitted = u128::from(offset) * room / u128::from(self.spent);
            self.start.saturating_add(fitted as u64)
        })
    }
}

/// The frames side by side, the largest first. The first is the whole.
fn lay_out(flame: &Flame) -> Vec<Part> {
    let part = |frame: &flame::Frame| {
        let spent = u64::try_from(frame.totals.new).unwrap_or(u64::MAX);
        Part { key: frame.key, name: frame.name, depth: frame.depth, offset: 0, spent }
    };
    let mut parts: Vec<_> = flame.frames.iter().map(part).collect();
    // A part comes after the one that holds it, which so has its offset first.
    let (mut order, parent) = (Vec::from_iter(1..parts.len()), |at: usize| flame.frames[at].parent);
    order.sort_unstable_by_key(|&at| {
        (parent(at), Reverse(parts[at].spent), parts[at].key, parts[at].name)
    });
    for siblings in order.chunk_by(|&a, &b| parent(a) == parent(b)) {
        let mut offset = parts[parent(siblings[0])].offset;
        for &place in siblings {
            parts[place].offset = offset;
            offset = offset.saturating_add(parts[place].spent);
        }
    }
    parts
}
