//! One file's share of the totals, held apart until the file has proved sound.

use dropstat::record::{Origin, Record};
use foldhash::HashMap;

use super::{Census, Measure, Query, Sum};
use crate::analysis::group::{self, Group, Key};
use crate::analysis::import::{llvm, saved};
use crate::analysis::input::Accumulator;
use crate::analysis::name::Name;

/// The counter that times go under, so that a rule can name them.
const TIME_COUNTER: &[u8] = b"time";
/// The only statistics that clang keeps when it is built for release.
const RELEASE_CLANG_GROUPS: [&str; 2] = ["file-search", "source-manager"];

pub struct FileTotals<'a> {
    query: &'a Query,
    by: Vec<Key>,
    /// `by` and the query's detail.
    keys: Vec<Key>,
    keeps_values: bool,
    needs_functions: bool,
    is_llvm: bool,
    census: Census,

    /// The current unit and function, as far as they are keys.
    scope: Group,
    unit_admitted: bool,
    scope_admitted: bool,

    /// By id: the names, and whether they pass the filter.
    passes: Vec<(Group, bool)>,
    /// One for each counter or, when adding up times, for each pass.
    slots: Vec<Slot>,
    /// The slots that have a sum in the current scope.
    touched: Vec<u32>,
    /// The current scope's sums by slot and histogram value.
    buckets: HashMap<(u32, i64), Sum>,
    /// The scopes that have ended.
    sums: HashMap<Group, Sum>,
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
            keeps_values: false,
            needs_functions: false,
            is_llvm: false,
            census: Census::default(),
            scope: Group::default(),
            unit_admitted: false,
            scope_admitted: false,
            passes: Vec::new(),
            slots: Vec::new(),
            touched: Vec::new(),
            buckets: HashMap::default(),
            sums: HashMap::default(),
        }
    }

    /// Adds the file to `totals`, and returns the keys that it was grouped by.
    pub fn finish(mut self, totals: &mut HashMap<Group, Sum>) -> (Vec<Key>, Census) {
        std::mem::swap(&mut self.sums, totals);
        self.end_scope();
        for (group, sum) in std::mem::replace(totals, self.sums) {
            *totals.entry(group).or_default() += sum;
        }
        (self.by, self.census)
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
        self.keeps_values = self.keys.contains(&Key::Value);
        self.needs_functions =
            self.keys.contains(&Key::Function) || !query.filter.patterns(Key::Function).is_empty();
        self.is_llvm = origin.host == llvm::HOST;
        self.census.origins.insert((Name::new(origin.host), Name::new(origin.route)));
        self.enter_unit(Name::default());
    }

    fn admits(&mut self, key: Key, name: Name) -> bool {
        if !self.query.filter.patterns(key).is_empty() {
            self.census.candidates.insert((key, name));
        }
        self.query.filter.admits(key, name)
    }

    fn enter_unit(&mut self, unit: Name) {
        self.unit_admitted = self.admits(Key::Unit, unit);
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
        self.scope_admitted = self.unit_admitted && self.admits(Key::Function, scope.function);
        let scope = scope.only(&self.keys);
        if scope != self.scope {
            self.end_scope();
            self.scope = scope;
        }
    }

    fn end_scope(&mut self) {
        let Group { unit, function, .. } = self.scope;
        for index in self.touched.drain(..) {
            let slot = &mut self.slots[index as usize];
            *self.sums.entry(Group { unit, function, ..slot.group }).or_default() += slot.sum;
            (slot.touched, slot.sum) = (false, 0);
        }
        // Taken rather than drained, or every later scope would pay for the largest one's table.
        for ((index, value), sum) in std::mem::take(&mut self.buckets) {
            let group = self.slots[index as usize].group;
            let group = Group { unit, function, value: Some(value), ..group };
            *self.sums.entry(group).or_default() += sum;
        }
    }

    fn define_pass(&mut self, pass: Name, instance: Name) {
        let admitted = self.admits(Key::Pass, pass) | self.admits(Key::Pass, instance);
        self.passes.push((Group { pass, instance, ..Group::default() }, admitted));
        if self.query.measure == Measure::Nanoseconds {
            self.define_slot(self.passes.len() - 1, TIME_COUNTER);
        }
    }

    fn define_slot(&mut self, pass: usize, counter: &[u8]) {
        let (pass, pass_admitted) = self.passes[pass];
        let counter = Name::new(counter);
        let admitted = self.admits(Key::Counter, counter) && pass_admitted;
        let group = Group { counter, ..pass }.only(&self.keys);
        self.slots.push(Slot { group, admitted, touched: false, sum: 0 });
    }

    #[inline]
    fn add(&mut self, index: u32, value: Option<i64>, amount: Sum) {
        let slot = &mut self.slots[index as usize];
        if !(slot.admitted && self.scope_admitted) {
            return;
        }
        if self.keeps_values
            && let Some(value) = value
        {
            *self.buckets.entry((index, value)).or_default() += amount;
            return;
        }
        slot.sum += amount;
        if !slot.touched {
            slot.touched = true;
            self.touched.push(index);
        }
    }

    fn visit_names(&mut self, record: Record) {
        match record {
            Record::Origin(origin) => self.begin(origin),
            Record::Unit(name) => self.enter_unit(Name::new(name)),
            Record::Function(symbol) => self.enter_function(symbol),
            Record::Pass { name, instance } => {
                self.define_pass(Name::new(name), Name::new(instance));
            }
            Record::Counter { pass, name } if self.query.measure == Measure::Count => {
                let pass = pass.0 as usize;
                self.census.has_llvm_passes |= self.is_llvm
                    && !RELEASE_CLANG_GROUPS.contains(&self.passes[pass].0.pass.as_str());
                self.define_slot(pass, name);
            }
            _ => {}
        }
    }
}

impl Accumulator for FileTotals<'_> {
    #[inline]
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
            _ => self.visit_names(record),
        }
    }
}
