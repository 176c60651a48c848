//! Measures passes from the calls that bracket them.
//!
//! GCC calls `statistics_fini_pass` just before and just after a pass. A very brief wait is charged
//! to the pass that it fell in, and the next reading of the CPU clock takes it off a later one.

use super::host::Size;
use crate::record::{Effort, Timing};
use crate::tally::ScopeId;

/// What the compiler has spent, in all or in one run of a pass.
#[derive(Clone, Copy, Default)]
pub struct Spent {
    pub nanoseconds: u64,
    pub bytes: u64,
}

impl Spent {
    fn less(self, other: Self) -> Self {
        Self {
            nanoseconds: self.nanoseconds.saturating_sub(other.nanoseconds),
            bytes: self.bytes.saturating_sub(other.bytes),
        }
    }
}

/// A pass that has started.
struct Run {
    pass: usize,
    scope: ScopeId,
    size: Size,
    start: Spent,
    /// By the passes that ran inside this one.
    nested: Spent,
}

#[derive(Default)]
pub struct Timer {
    running: Vec<Run>,
}

impl Timer {
    /// A pass's start and end look alike. If this is an end, returns what the run took.
    #[inline]
    pub fn try_end(
        &mut self,
        pass: usize,
        scope: ScopeId,
        now: impl FnOnce() -> Spent,
    ) -> Option<(Timing, Effort)> {
        // A pass that discards its function never ends, so the run that we find may be stale, and
        // stale runs may lie above it. No pass runs inside itself.
        let at = self.running.iter().rposition(|run| run.pass == pass)?;
        self.running.truncate(at + 1);
        let run = self.running.pop().filter(|run| run.scope == scope)?;
        let whole = now().less(run.start);
        if let Some(outer) = self.running.last_mut() {
            outer.nested.nanoseconds += whole.nanoseconds;
            outer.nested.bytes += whole.bytes;
        }
        let Spent { nanoseconds, bytes } = whole.less(run.nested);
        let Size { blocks, edges, statements } = run.size;
        Some((Timing { nanoseconds, blocks, edges }, Effort { statements, allocated_bytes: bytes }))
    }

    #[inline]
    pub fn start(&mut self, pass: usize, scope: ScopeId, size: Size, now: Spent) {
        self.running.push(Run { pass, scope, size, start: now, nested: Spent::default() });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::Origin;
    use crate::tally::Recorder;

    /// Replays (time, pass, function) and returns (pass, nanoseconds) for each finished run.
    fn replay(calls: &[(u64, usize, &str)]) -> Vec<(usize, u64)> {
        let mut scopes = Recorder::new(Origin { host: b"", program: b"", route: b"" });
        let mut timer = Timer::default();
        let finished = calls.iter().filter_map(|&(time, pass, function)| {
            let scope = scopes.scope(b"", function.as_bytes());
            let now = Spent { nanoseconds: time, bytes: 8 * time };
            let Some((timing, effort)) = timer.try_end(pass, scope, || now) else {
                timer.start(pass, scope, Size::default(), now);
                return None;
            };
            assert_eq!(effort.allocated_bytes, 8 * timing.nanoseconds);
            Some((pass, timing.nanoseconds))
        });
        finished.collect()
    }

    #[test]
    fn nested_passes_are_not_counted_twice() {
        let calls =
            [(0, 1, ""), (10, 2, "f"), (40, 2, "f"), (50, 2, "g"), (55, 2, "g"), (100, 1, "")];
        assert_eq!(replay(&calls), [(2, 30), (2, 5), (1, 65)]);
    }

    #[test]
    fn a_pass_that_never_ends_does_not_shift_later_ones() {
        let calls = [(0, 1, "f"), (10, 2, "g"), (12, 2, "g"), (20, 1, "g"), (27, 1, "g")];
        assert_eq!(replay(&calls), [(2, 2), (1, 7)]);
    }
}
