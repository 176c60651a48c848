//! Turns the compiler's passes and functions into the recording's keys.

use super::host::{Function, Host, Identity, Pass};
use super::timer::Timer;
use crate::record::selection::Selection;
use crate::record::{CounterId, PassId, Writer};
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
}

impl Recording {
    pub fn new(host: Host, mut recorder: Recorder, unit: Vec<u8>, selection: &Selection) -> Self {
        let scope = recorder.scope(&unit, b"");
        let (function, timer) = (Identity::NO_FUNCTION, selection.has("time").then(Timer::default));
        let counts = selection.has("count");
        Self { host, recorder, unit, passes: Vec::new(), function, scope, counts, timer }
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
            self.scope = self.recorder.scope(&self.unit, function.symbol());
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
        if self.timer.is_none() {
            return;
        }
        let function = self.host.current_function();
        self.enter(function);
        let timer = self.timer.as_mut();
        let timing =
            timer.and_then(|timer| timer.cross(pass.address(), self.scope, function.size()));
        if let Some(timing) = timing {
            let pass = self.pass(pass);
            self.recorder.timing(self.scope, pass, timing);
        }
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
