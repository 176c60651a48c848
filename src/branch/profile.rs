//! What a profile does.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::Profile;
use super::layout::{DROPSTAT_BRANCH_MAX_COUNT, DROPSTAT_BRANCH_UNCACHED_COUNT};

/// What kind of code met the condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Counts every outcome.
    Interpreted,
    /// Counts only an outcome that is new.
    Compiled,
}

/// What the host should do after [`Profile::observe`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Advice {
    /// Carry on.
    Continue,
    /// Carry on. The condition is true with this probability, as a hint for the compiler.
    Hint(f64),
    /// This outcome is new, and has been counted. Leave and invalidate the node's compiled code.
    Deoptimize,
}

/// One reading of both counters, false first.
pub(super) type Counts = [u32; 2];

pub(super) const UNCACHED: Counts = [DROPSTAT_BRANCH_UNCACHED_COUNT; 2];

/// The share of true outcomes, where there is one.
pub(super) fn probability(counts: Counts) -> Option<f64> {
    let [falses, trues] = counts.map(f64::from);
    (counts != [0, 0] && counts != UNCACHED).then(|| trues / (trues + falses))
}

impl Profile {
    /// Where each counter stops. The other one goes on, so the probability then drifts.
    pub const MAX_COUNT: u32 = DROPSTAT_BRANCH_MAX_COUNT;

    /// A profile that has seen nothing.
    pub const fn new() -> Self {
        Self::holding([0, 0])
    }

    /// A profile that never counts or deoptimises, and claims to have seen both outcomes.
    pub const fn uncached() -> Self {
        Self::holding(UNCACHED)
    }

    /// [`new`](Self::new), or [`uncached`](Self::uncached) where profiling is switched off.
    pub const fn with_profiling(enabled: bool) -> Self {
        if enabled { Self::new() } else { Self::uncached() }
    }

    /// A profile that goes on from saved counts, each cut to [`MAX_COUNT`](Self::MAX_COUNT).
    pub fn with_counts(true_count: u32, false_count: u32) -> Self {
        Self::holding([false_count, true_count].map(|count| count.min(Self::MAX_COUNT)))
    }

    const fn holding([falses, trues]: Counts) -> Self {
        Self { counts: [AtomicU32::new(falses), AtomicU32::new(trues)] }
    }

    pub(super) fn read(&self) -> Counts {
        self.counts.each_ref().map(|count| count.load(Relaxed))
    }

    /// Returns the count as it was. A locked increment would cost more than the lost counts do.
    #[inline]
    fn count(&self, value: bool) -> u32 {
        let counter = &self.counts[usize::from(value)];
        let count = counter.load(Relaxed);
        if count < Self::MAX_COUNT {
            counter.store(count + 1, Relaxed);
        }
        count
    }

    /// The interpreter's fast path: counts `value` and returns it.
    #[inline]
    pub fn profile(&self, value: bool) -> bool {
        self.count(value);
        value
    }

    /// All that Truffle does with one outcome, in either mode.
    #[inline]
    #[must_use]
    pub fn observe(&self, value: bool, mode: Mode) -> Advice {
        if mode == Mode::Interpreted {
            return if self.count(value) == 0 { Advice::Deoptimize } else { Advice::Continue };
        }
        let counts = self.read();
        if counts[usize::from(value)] == 0 {
            self.count(value);
            return Advice::Deoptimize;
        }
        probability(counts).map_or(Advice::Continue, Advice::Hint)
    }

    /// How often the condition was true; `i32::MAX` if uncached.
    pub fn true_count(&self) -> u32 {
        self.read()[1]
    }

    /// How often the condition was false; `i32::MAX` if uncached.
    pub fn false_count(&self) -> u32 {
        self.read()[0]
    }

    /// The share of true outcomes; `None` if uninitialised or uncached.
    pub fn probability(&self) -> Option<f64> {
        probability(self.read())
    }

    /// Whether the condition was ever true.
    pub fn was_true(&self) -> bool {
        self.true_count() != 0
    }

    /// Whether the condition was ever false.
    pub fn was_false(&self) -> bool {
        self.false_count() != 0
    }

    /// Whether both outcomes were seen.
    pub fn is_generic(&self) -> bool {
        !self.read().contains(&0)
    }

    /// Whether neither outcome was seen.
    pub fn is_uninitialized(&self) -> bool {
        self.read() == [0, 0]
    }

    /// Whether this is the [`uncached`](Self::uncached) form.
    pub fn is_uncached(&self) -> bool {
        self.read() == UNCACHED
    }
}

impl Clone for Profile {
    fn clone(&self) -> Self {
        Self::holding(self.read())
    }
}
