//! Gathers rows by unit and function, so that a file names each function once.

use foldhash::HashMap;

use crate::record::{CounterId, Effort, Origin, PassId, Timing, Writer};

/// A function of a unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScopeId(pub u32);

/// What GCC counts for a small function.
const TYPICAL_ROWS: usize = 32;
/// A scope's rows are first merged when there are this many.
const MERGE_THRESHOLD: usize = 4096;

struct Scope {
    counts: Vec<Row>,
    merge_at: usize,
    timings: Vec<(PassId, Timing, Effort)>,
}

struct Row {
    counter: CounterId,
    bucket: Option<i32>,
    count: i64,
}

type ByName<T> = HashMap<Box<[u8]>, T>;

/// The rows of one file. Its memory follows the number of distinct keys, not of events.
pub struct Recorder {
    writer: Writer,
    /// By name, then instance.
    passes: ByName<ByName<PassId>>,
    /// By pass, then id.
    counters: Vec<ByName<CounterId>>,
    /// By unit, then function.
    scope_ids: ByName<ByName<ScopeId>>,
    scopes: Vec<Scope>,
}

impl Recorder {
    pub fn new(origin: Origin) -> Self {
        Self {
            writer: Writer::new(origin),
            passes: ByName::default(),
            counters: Vec::new(),
            scope_ids: ByName::default(),
            scopes: Vec::new(),
        }
    }

    pub fn pass(&mut self, name: &[u8], instance: &[u8]) -> PassId {
        find_or_define(group(&mut self.passes, name), instance, || {
            self.counters.push(ByName::default());
            self.writer.pass(name, instance)
        })
    }

    pub fn counter(&mut self, pass: PassId, id: &[u8]) -> CounterId {
        find_or_define(&mut self.counters[pass.0 as usize], id, || self.writer.counter(pass, id))
    }

    /// An empty `function` is the part of the unit outside any.
    pub fn scope(&mut self, unit: &[u8], function: &[u8]) -> ScopeId {
        find_or_define(group(&mut self.scope_ids, unit), function, || {
            let counts = Vec::with_capacity(TYPICAL_ROWS);
            self.scopes.push(Scope { counts, merge_at: MERGE_THRESHOLD, timings: Vec::new() });
            ScopeId(self.scopes.len() as u32 - 1)
        })
    }

    #[inline]
    pub fn count(&mut self, scope: ScopeId, counter: CounterId, bucket: Option<i32>, count: i64) {
        let scope = &mut self.scopes[scope.0 as usize];
        scope.counts.push(Row { counter, bucket, count });
        if scope.counts.len() >= scope.merge_at {
            scope.merge_rows();
        }
    }

    pub fn timing(&mut self, scope: ScopeId, pass: PassId, timing: Timing, effort: Effort) {
        self.scopes[scope.0 as usize].timings.push((pass, timing, effort));
    }

    /// Writes every scope, in an order that does not vary from run to run.
    pub fn finish(mut self) -> Writer {
        for (unit, functions) in sorted(self.scope_ids) {
            self.writer.unit(&unit);
            for (function, scope) in sorted(functions) {
                let scope = &self.scopes[scope.0 as usize];
                self.writer.function(&function);
                for &(pass, timing, effort) in &scope.timings {
                    self.writer.timing_with(pass, timing, effort);
                }
                for row in &scope.counts {
                    self.writer.count(row.counter, row.bucket.map(i64::from), row.count);
                }
            }
        }
        self.writer
    }
}

impl Scope {
    #[cold]
    fn merge_rows(&mut self) {
        self.counts.sort_unstable_by_key(|row| (row.counter.0, row.bucket));
        self.counts.dedup_by(|row, kept| {
            let same = (row.counter, row.bucket) == (kept.counter, kept.bucket);
            if same {
                kept.count = kept.count.wrapping_add(row.count);
            }
            same
        });
        self.merge_at = MERGE_THRESHOLD.max(2 * self.counts.len());
    }
}

fn find_or_define<T: Copy>(known: &mut ByName<T>, name: &[u8], define: impl FnOnce() -> T) -> T {
    known.get(name).copied().unwrap_or_else(|| *known.entry(name.into()).or_insert(define()))
}

fn group<'a, T>(groups: &'a mut ByName<ByName<T>>, name: &[u8]) -> &'a mut ByName<T> {
    groups.entry(name.into()).or_default()
}

fn sorted<T>(by_name: ByName<T>) -> Vec<(Box<[u8]>, T)> {
    let mut entries: Vec<_> = by_name.into_iter().collect();
    entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    entries
}
