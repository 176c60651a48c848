//! Turns the compiler's passes and functions into the recording's keys.

use super::host::{Function, Host, Identity, Pass, Size, Sizer};
use super::timer::{Spent, Timer};
use crate::record::{CounterId, PassId, Writer};
use crate::store::selection::Selection;
use crate::sys::clock::CpuClock;
use crate::tally::{Recorder, ScopeId};

/// The most passes that share one count of a function's statements.
const USES_OF_A_COUNT: u32 = 8;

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
    sizer: Sizer,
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
            sizer: Sizer::default(),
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
        let size = |body| self.sizer.size(self.scope.0, body, bytes, USES_OF_A_COUNT);
        let size = function.body().map_or_else(Size::default, size);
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
