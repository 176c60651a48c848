//! A clock that makes LLVM's time profiler sample CPU time.
//!
//! It stands still between ticks. So an event has a length only if a tick falls in it, and the
//! profiler drops all others. Unlike a threshold, that is fair to work that comes in small pieces.
//!
//! Under the user's own `-ftime-trace`, or `-fmodules`, the clock stays the real one, and the times
//! are scaled down to the compile's CPU time.

use std::cell::RefCell;

use crate::sys::clock::{self, CpuClock};

/// In nanoseconds. The period grows with the compile, so that its trace stays small.
const SHORTEST_PERIOD: u64 = 1_000_000;
const LONGEST_PERIOD: u64 = 16_000_000;
const TICKS_PER_DOUBLING: u64 = 128;

thread_local!(static TICKS: RefCell<Option<Ticks>> = const { RefCell::new(None) });

struct Ticks {
    clock: CpuClock,
    start: u64,
    /// The time from the start to the latest tick, and to the next.
    latest: u64,
    next: u64,
    /// The sum of the squares of the periods.
    squares: f64,
}

pub fn start() {
    let mut clock = CpuClock::default();
    let start = clock.now();
    TICKS.set(Some(Ticks { clock, start, latest: 0, next: SHORTEST_PERIOD, squares: 0.0 }));
}

/// Returns the period of a typical nanosecond, if the clock was running.
pub fn stop() -> Option<u64> {
    TICKS.take().map(|ticks| ((ticks.squares / ticks.latest as f64) as u64).max(SHORTEST_PERIOD))
}

/// Other threads, and this one at other times, get the usual clock.
pub extern "C" fn now() -> u64 {
    TICKS.with_borrow_mut(|ticks| ticks.as_mut().map_or_else(clock::steady_time, Ticks::read))
}

impl Ticks {
    fn read(&mut self) -> u64 {
        let passed = self.clock.now() - self.start;
        while passed >= self.next {
            self.squares += ((self.next - self.latest) as f64).powi(2);
            self.latest = self.next;
            let doublings = (self.latest / (TICKS_PER_DOUBLING * SHORTEST_PERIOD)).max(1).ilog2();
            self.next += (SHORTEST_PERIOD << doublings).min(LONGEST_PERIOD);
        }
        self.latest
    }
}
