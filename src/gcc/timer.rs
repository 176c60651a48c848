//! Times passes from the calls that bracket them.

use crate::record::Timing;
use crate::sys::clock::CpuClock;
use crate::tally::ScopeId;

/// A pass that has started.
struct Run {
    pass: usize,
    scope: ScopeId,
    size: (u32, u32),
    start: u64,
    /// The time of the passes that ran inside this one.
    nested: u64,
}

#[derive(Default)]
pub struct Timer {
    clock: CpuClock,
    running: Vec<Run>,
}

impl Timer {
    /// Takes the start or the end of a pass, which look alike. Returns its timing at the end.
    pub fn cross(&mut self, pass: usize, scope: ScopeId, size: (u32, u32)) -> Option<Timing> {
        let now = self.clock.now();
        self.cross_at(now, pass, scope, size)
    }

    fn cross_at(
        &mut self,
        now: u64,
        pass: usize,
        scope: ScopeId,
        size: (u32, u32),
    ) -> Option<Timing> {
        // A pass that discards its function never ends, so the run that we find may be stale, and
        // stale runs may lie above it. No pass runs inside itself.
        let earlier = self.running.iter().rposition(|run| run.pass == pass);
        let Some(run) =
            earlier.and_then(|at| self.running.drain(at..).next()).filter(|run| run.scope == scope)
        else {
            self.running.push(Run { pass, scope, size, start: now, nested: 0 });
            return None;
        };
        let elapsed = now - run.start;
        if let Some(outer) = self.running.last_mut() {
            outer.nested += elapsed;
        }
        Some(Timing { nanoseconds: elapsed - run.nested, blocks: run.size.0, edges: run.size.1 })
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
        let finished = calls.iter().filter_map(|&(now, pass, function)| {
            let timing =
                timer.cross_at(now, pass, scopes.scope(b"", function.as_bytes()), (0, 0))?;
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
