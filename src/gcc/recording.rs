//! Turns the compiler's passes and functions into the recording's keys.

use super::host::{Function, Host, Identity, Pass};
use super::timer::{Size, Spent, Timer};
use crate::record::{CounterId, PassId, Writer};
use crate::store::selection::Selection;
use crate::sys::clock::CpuClock;
use crate::tally::{Recorder, ScopeId};

pub struct Recording {
    host: Host,
    recorder: Recorder,
    unit: Vec<u8>,
    /// By pass number.
    passes: Vec<Option<PassId>>,
    /// The function last entered, and its scope.
    function: Identity,
    scope: ScopeId,
    counts: bool,
    timer: Option<Timer>,
    clock: CpuClock,
    counted: Option<StatementCount>,
}

/// A count of a function's statements. It visits each one, so later passes share it for as long
/// as the function cannot have grown by much.
struct StatementCount {
    scope: ScopeId,
    size: Size,
    allocated_bytes: u64,
    uses: u32,
}

impl StatementCount {
    /// Deleting statements leaves no other trace.
    const MAX_USES: u32 = 8;
    /// A new statement takes about 100 bytes with its operands.
    const BYTES_FOR_EACH_STATEMENT: u64 = 16;

    fn holds(&self, scope: ScopeId, blocks: u32, allocated_bytes: u64) -> bool {
        self.scope == scope
            && self.uses < Self::MAX_USES
            && self.size.blocks.abs_diff(blocks) <= blocks / 8
            && allocated_bytes - self.allocated_bytes
                <= Self::BYTES_FOR_EACH_STATEMENT * u64::from(self.size.statements)
    }
}

impl Recording {
    pub fn new(host: Host, mut recorder: Recorder, unit: Vec<u8>, selection: &Selection) -> Self {
        let scope = recorder.scope(&unit, b"");
        let (function, timer) = (Identity::NO_FUNCTION, selection.has("time").then(Timer::default));
        let counts = selection.has("count");
        Self {
            host,
            recorder,
            unit,
            passes: Vec::new(),
            function,
            scope,
            counts,
            timer,
            clock: CpuClock::default(),
            counted: None,
        }
    }

    pub fn takes_counts(&self) -> bool {
        self.counts
    }

    pub fn is_timed(&self) -> bool {
        self.timer.is_some()
    }

    /// Makes `function` the one that counts go to.
    #[inline]
    pub fn enter(&mut self, function: Function) {
        if function.identity() != self.function {
            self.scope = self.recorder.scope(&self.unit, &function.symbol());
            // Taken again, because the first name that is read shows how to tell functions apart.
            self.function = function.identity();
        }
    }

    pub fn counter(&mut self, pass: Pass, id: &[u8]) -> CounterId {
        let pass = self.pass(pass);
        self.recorder.counter(pass, id)
    }

    #[inline]
    pub fn count(&mut self, counter: CounterId, bucket: Option<i32>, count: i64) {
        self.recorder.count(self.scope, counter, bucket, count);
    }

    /// Notes the start or the end of a pass. No count may be pending.
    #[inline]
    pub fn cross_pass_boundary(&mut self, pass: Pass) {
        if self.timer.is_some() {
            self.host.with_current_function(|function| self.time(pass, function));
        }
    }

    #[inline]
    fn time(&mut self, pass: Pass, function: Function) {
        self.enter(function);
        let Some(timer) = &mut self.timer else { return };
        let bytes = self.host.allocated_bytes();
        let mut now = || Spent { nanoseconds: self.clock.now(), bytes };
        if let Some((timing, effort)) = timer.try_end(pass.address(), self.scope, &mut now) {
            let pass = self.pass(pass);
            return self.recorder.timing(self.scope, pass, timing, effort);
        }
        let size = function.body().map_or_else(Size::default, |body| {
            let (scope, blocks, edges) = (self.scope, body.blocks(), body.edges());
            self.counted.take_if(|counted| !counted.holds(scope, blocks, bytes));
            let counted = self.counted.get_or_insert_with(|| {
                let size = Size { blocks, edges, statements: body.statements() };
                StatementCount { scope, size, allocated_bytes: bytes, uses: 0 }
            });
            counted.uses += 1;
            Size { blocks, edges, ..counted.size }
        });
        timer.start(pass.address(), self.scope, size, now());
    }

    pub fn finish(self) -> Writer {
        self.recorder.finish()
    }

    fn pass(&mut self, pass: Pass) -> PassId {
        let Ok(number) = usize::try_from(pass.number()) else {
            return self.recorder.pass(pass.name(), pass.name());
        };
        if self.passes.len() <= number {
            self.passes.resize(number + 1, None);
        }
        *self.passes[number].get_or_insert_with(|| {
            self.recorder.pass(pass.name(), self.host.instance(pass).unwrap_or(pass.name()))
        })
    }
}
