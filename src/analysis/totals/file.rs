//! One file's share of the totals, held apart until the file has proved sound.

use std::mem;

use dropstat::record::{Origin, Record};
use foldhash::HashMap;

use super::{Census, Measure, Query, Shard, Sum};
use crate::analysis::group::{self, Group, Key};
use crate::analysis::import::{llvm, saved};
use crate::analysis::input::Accumulator;
use crate::analysis::name::Name;

/// The counter that times go under, so that a rule can name them.
const TIME_COUNTER: &[u8] = b"time";

/// Tables start with room for a unit of middling size.
const USUAL_SLOTS: usize = 400;
/// Up to this many histogram rows wait in a list, which spares most files a table of their own.
const MAX_BUCKETS: usize = 2048;

pub struct FileTotals<'a> {
    query: &'a Query,
    by: Vec<Key>,
    /// `by` and the query's detail.
    keys: Vec<Key>,
    keeps_counters: bool,
    keeps_values: bool,
    needs_functions: bool,
    needs_instances: bool,
    is_llvm: bool,
    census: Census,

    /// The current unit and function, as far as they are keys.
    scope: Group,
    unit_admitted: bool,
    scope_admitted: bool,

    passes: Vec<Pass>,
    /// One for each counter or, when adding up times, for each pass.
    slots: Vec<Slot>,
    /// Starts with the slots that have a sum in the current scope, and has room for all and one.
    touched: Vec<u32>,
    touched_count: usize,
    /// The current scope's latest histogram rows: slot, value and events.
    buckets: Vec<(u32, i64, i64)>,
    /// The scopes that have ended.
    sums: HashMap<Group, Sum>,
}

struct Pass {
    group: Group,
    admitted: bool,
    is_of_llvm: bool,
}

struct Slot {
    group: Group,
    admitted: bool,
    touched: bool,
    sum: Sum,
}

impl<'a> FileTotals<'a> {
    pub fn new(query: &'a Query) -> Self {
        Self {
            query,
            by: Vec::new(),
            keys: Vec::new(),
            keeps_counters: false,
            keeps_values: false,
            needs_functions: false,
            needs_instances: false,
            is_llvm: false,
            census: Census::default(),
            scope: Group::default(),
            unit_admitted: false,
            scope_admitted: false,
            passes: Vec::new(),
            slots: Vec::with_capacity(USUAL_SLOTS),
            touched: vec![0],
            touched_count: 0,
            buckets: Vec::new(),
            sums: HashMap::default(),
        }
    }

    /// Adds the file to `shard`.
    pub fn finish(mut self, shard: &mut Shard) {
        // The last scope, which is often the only one, goes straight into the shard's sums.
        let earlier = mem::replace(&mut self.sums, mem::take(&mut shard.sums));
        self.end_scope();
        shard.sums = self.sums;
        self.census.untimed_files = usize::from(!self.census.has_times);
        shard.merge(Shard { choices: [self.by].into(), sums: earlier, census: self.census });
    }

    fn begin(&mut self, origin: Origin) {
        let query = self.query;
        self.by = match (origin.host, query.measure) {
            (saved::HOST, _) if !origin.route.is_empty() => {
                let saved = |key: &Key| {
                    origin.route.split(|&byte| byte == b',').any(|k| k == key.name().as_bytes())
                };
                let (present, absent): (Vec<_>, _) = Key::ALL.into_iter().partition(saved);
                self.census.absent_keys.extend(absent);
                present
            }
            (_, Measure::Nanoseconds) => vec![Key::Pass],
            (b"mercury" | b"branch", _) => vec![Key::Function, Key::Pass, Key::Counter],
            _ => vec![Key::Pass, Key::Counter],
        };
        if !query.by.is_empty() {
            self.by.clone_from(&query.by);
        }
        self.keys = group::union(&self.by, &query.detail);
        self.keeps_counters = self.keys.contains(&Key::Counter);
        self.keeps_values = self.keys.contains(&Key::Value);
        if self.keeps_values {
            self.buckets.reserve(MAX_BUCKETS);
        }
        let is_filtered = |key| !query.filter.patterns(key).is_empty();
        self.needs_functions = self.keys.contains(&Key::Function) || is_filtered(Key::Function);
        self.needs_instances = self.keys.contains(&Key::Instance) || is_filtered(Key::Pass);
        self.is_llvm = origin.host == llvm::HOST;
        self.census.origins.insert((Name::new(origin.host), Name::new(origin.route)));
        self.enter_unit(Name::default());
    }

    fn admits(&mut self, key: Key, names: &[Name]) -> bool {
        if !self.query.filter.patterns(key).is_empty() {
            self.census.candidates.extend(names.iter().map(|&name| (key, name)));
        }
        self.query.filter.admits(key, names)
    }

    fn enter_unit(&mut self, unit: Name) {
        self.unit_admitted = self.admits(Key::Unit, &[unit]);
        if self.unit_admitted && !unit.is_empty() {
            self.census.units.insert(unit);
        }
        self.enter(Group { unit, ..Group::default() });
    }

    fn enter_function(&mut self, symbol: &[u8]) {
        if self.query.list_functions && self.unit_admitted && !symbol.is_empty() {
            self.census.functions.insert(Name::new(symbol));
        }
        if self.needs_functions && self.unit_admitted {
            self.enter(Group { function: Name::of_function(symbol), ..self.scope });
        }
    }

    fn enter(&mut self, scope: Group) {
        self.scope_admitted = self.unit_admitted && self.admits(Key::Function, &[scope.function]);
        let scope = scope.only(&self.keys);
        if scope != self.scope {
            self.end_scope();
            self.scope = scope;
        }
    }

    fn end_scope(&mut self) {
        let Group { unit, function, .. } = self.scope;
        for &index in &self.touched[..mem::take(&mut self.touched_count)] {
            let slot = &mut self.slots[index as usize];
            add_to(&mut self.sums, Group { unit, function, ..slot.group }, slot.sum);
            (slot.touched, slot.sum) = (false, 0);
        }
        self.add_buckets();
    }

    fn add_buckets(&mut self) {
        let Group { unit, function, .. } = self.scope;
        for (index, value, events) in self.buckets.drain(..) {
            let group = self.slots[index as usize].group;
            let group = Group { unit, function, value: Some(value), ..group };
            add_to(&mut self.sums, group, events.into());
        }
    }

    fn define_pass(&mut self, pass: &[u8], instance: &[u8]) {
        let pass = Name::new(pass);
        let instance = if self.needs_instances { Name::new(instance) } else { Name::default() };
        let admitted = self.admits(Key::Pass, &[pass, instance]);
        let group = Group { pass, instance, ..Group::default() }.only(&self.keys);
        let is_of_llvm = self.is_llvm && llvm::is_pass(pass.as_str());
        self.passes.push(Pass { group, admitted, is_of_llvm });
        if self.query.measure == Measure::Nanoseconds {
            self.define_slot(self.passes.len() - 1, TIME_COUNTER);
        }
    }

    fn define_slot(&mut self, pass: usize, counter: &[u8]) {
        let Pass { group: pass, admitted: pass_admitted, is_of_llvm } = self.passes[pass];
        self.census.has_llvm_passes |= is_of_llvm;
        let counter = Name::new(counter);
        let admitted = self.admits(Key::Counter, &[counter]) && pass_admitted;
        let group = if self.keeps_counters { Group { counter, ..pass } } else { pass };
        self.touched.push(0);
        self.slots.push(Slot { group, admitted, touched: false, sum: 0 });
    }

    #[inline(always)]
    fn add(&mut self, index: u32, value: Option<i64>, amount: Sum) {
        let slot = &mut self.slots[index as usize];
        if !(slot.admitted && self.scope_admitted) {
            return;
        }
        if self.keeps_values
            && let Some(value) = value
        {
            // Only counts have values, and they came as 64 bits.
            self.buckets.push((index, value, amount as i64));
            if self.buckets.len() == MAX_BUCKETS {
                self.add_buckets();
            }
            return;
        }
        slot.sum += amount;
        // Without a branch, which a slot's first row would mispredict.
        self.touched[self.touched_count] = index;
        self.touched_count += usize::from(!slot.touched);
        slot.touched = true;
    }

    #[inline(never)]
    fn visit_names(&mut self, record: Record) {
        match record {
            Record::Origin(origin) => self.begin(origin),
            Record::Unit(name) => self.enter_unit(Name::new(name)),
            Record::Function(symbol) => self.enter_function(symbol),
            Record::Pass { name, instance } => self.define_pass(name, instance),
            Record::SampleColumns { .. } => self.census.has_samples = true,
            Record::Counter { pass, name } if self.query.measure == Measure::Count => {
                self.define_slot(pass.0 as usize, name);
            }
            _ => {}
        }
    }
}

/// Most groups are known, and a plain lookup is quicker for those than an entry.
#[inline(always)]
fn add_to(sums: &mut HashMap<Group, Sum>, group: Group, amount: Sum) {
    match sums.get_mut(&group) {
        Some(sum) => *sum += amount,
        None => _ = sums.insert(group, amount),
    }
}

impl Accumulator for FileTotals<'_> {
    #[inline(always)]
    fn visit(&mut self, record: Record) {
        match record {
            Record::Count { counter, value, count } => {
                self.census.has_counts = true;
                if self.query.measure == Measure::Count {
                    self.add(counter.0, value, count.into());
                }
            }
            Record::Timing(pass, timing) => {
                self.census.has_times = true;
                if self.query.measure == Measure::Nanoseconds {
                    self.add(pass.0, None, timing.nanoseconds.into());
                }
            }
            Record::Function(_) if !self.needs_functions && !self.query.list_functions => {}
            _ => self.visit_names(record),
        }
    }
}
