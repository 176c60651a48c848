//! When each process ran, in which job slot, and a flame chart of what it spent its time on.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::sync::Mutex;

use dropstat::record::fact;
use foldhash::HashMap;

use super::stacks;
use crate::names::key::{self, Key};
use crate::names::name::Name;
use crate::query::totals::{self, Query, Table};
use crate::read::input::Input;
use crate::read::inventory::{Inventory, Process};

/// The facts that a step carries.
const FACTS: [&str; 5] = [fact::OUTPUT, fact::COMPILER, fact::VERSION, fact::MISSING, fact::DOING];

#[derive(Default)]
pub struct Timeline {
    pub steps: Vec<Step>,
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
    file: usize,
    pub unit: Name,
    pub host: Name,
    pub is_compile: bool,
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

impl Timeline {
    /// The parts are those of `measure` by `keys`. Only the `most` longest spans are kept, while
    /// reading too.
    pub fn read(
        input: Input,
        measure: &'static str,
        keys: &[Key],
        most: usize,
    ) -> (Self, Inventory) {
        let timeline = Mutex::new(Self::default());
        let query = Query::new(measure, &key::union(keys, &[Key::UNIT]));
        let inventory = totals::read_apart(input, &[query], |file, process, tables| {
            if let Some(step) = Step::new(file, process, &tables[0], keys) {
                let mut timeline = timeline.lock().unwrap();
                timeline.spans += 1 + step.parts.len();
                timeline.steps.push(step);
                if timeline.spans > most.saturating_mul(2) {
                    timeline.fold(most);
                }
            }
        });
        let mut timeline = timeline.into_inner().unwrap();
        timeline.fold(most);
        timeline.assign_lanes();
        (timeline, inventory)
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
        self.steps.sort_by_key(|step| (!step.is_dated, step.start, step.unit, step.file));
        let first = self.steps.first().map_or(0, |step| step.start);
        let (mut busy, mut free) = (BinaryHeap::<Reverse<(u64, usize)>>::new(), BTreeSet::new());
        let (mut lane_of_unit, mut undated_end) = (HashMap::default(), 0_u64);
        for step in &mut self.steps {
            if !step.is_dated {
                step.start = undated_end;
                undated_end = undated_end.saturating_add(step.length);
                continue;
            }
            step.start -= first;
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
    fn new(file: usize, process: &Process, rows: &Table, keys: &[Key]) -> Option<Self> {
        let mut parts = flame_chart(rows, keys);
        let spent = parts.remove(0).spent;
        let span = process.span().filter(|(start, end)| start <= end);
        let (start, end) = span.unwrap_or((0, spent));
        let fact = |name| Some((name, process.fact(name)?.into()));
        (process.is_admitted && (span.is_some() || spent > 0)).then(|| Self {
            file,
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

/// The first part is the whole.
fn flame_chart(rows: &Table, keys: &[Key]) -> Vec<Part> {
    let part = |(key, name), depth| Part { key, name, depth, offset: 0, spent: 0 };
    let mut parts = vec![part((Key::UNIT, Name::default()), 0)];
    let mut places = HashMap::default();
    for row in rows.rows().filter(|row| row.sum() > 0) {
        let spent = u64::try_from(row.sum()).unwrap_or(u64::MAX);
        let mut place = 0;
        for frame in stacks::frames(row, keys) {
            parts[place].spent = parts[place].spent.saturating_add(spent);
            let depth = parts[place].depth + 1;
            place = *places.entry((place, frame)).or_insert_with(|| {
                parts.push(part(frame, depth));
                parts.len() - 1
            });
        }
        parts[place].spent = parts[place].spent.saturating_add(spent);
    }
    // A part comes after the one that holds it, which so has its offset first.
    let mut order: Vec<_> = places.into_iter().collect();
    order.sort_unstable_by_key(|&((outer, frame), at)| (outer, Reverse(parts[at].spent), frame));
    for siblings in order.chunk_by(|a, b| a.0.0 == b.0.0) {
        let mut offset = parts[siblings[0].0.0].offset;
        for &(_, place) in siblings {
            parts[place].offset = offset;
            offset = offset.saturating_add(parts[place].spent);
        }
    }
    parts
}
