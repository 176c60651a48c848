//! Changes to a profile that are no outcomes, and that the recording must therefore hear of.

use std::sync::atomic::Ordering::Relaxed;

use super::profile::Counts;
use super::{Profile, recording};

impl Profile {
    /// Raises each zero counter to 1, so that the profile never deoptimises again. It still counts.
    pub fn disable(&self) {
        recording::without_counting(self, || {
            for counter in self.counts.iter().filter(|counter| counter.load(Relaxed) == 0) {
                counter.store(1, Relaxed);
            }
        });
    }

    /// Forgets every outcome, and undoes [`disable`](Self::disable). An uncached profile stays so.
    pub fn reset(&self) {
        if !self.is_uncached() {
            self.overwrite([0, 0]);
        }
    }

    pub(super) fn overwrite(&self, [falses, trues]: Counts) {
        recording::without_counting(self, || {
            self.counts[0].store(falses, Relaxed);
            self.counts[1].store(trues, Relaxed);
        });
    }
}
