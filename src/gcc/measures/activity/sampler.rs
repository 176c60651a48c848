//! The `cpu` measure. The `ticker` interrupts the compiler, and the CPU time since the last sample
//! goes to what it was doing.

use super::checkpoint::Checkpoints;
use super::profile::{Activity, Profile};
use super::ticker::{self, Ticker};
use super::{Watch, machine, phase, with_watch};
use crate::measure::cpu::{CPU, Phase};
use crate::record::Measure;
use crate::store::Draft;
use crate::sys::clock;

/// A sample that stands for more time than this was held up, and says nothing of that time.
const LONGEST_SAMPLE: u64 = 250_000_000;

pub struct Sampler {
    ticker: Ticker,
    /// The sum of the squares of the samples' times.
    squares: f64,
    /// The CPU time at the latest sample, and what the compiler was doing.
    latest: (u64, Activity),
    /// That of the children of a script that became this process.
    earlier_children: u64,
    has_started_up: bool,
    pub is_collecting: bool,
    checkpoints: Option<Checkpoints>,
}

impl Sampler {
    pub fn start(draft: &Draft) -> Result<Self, &'static str> {
        Ok(Self {
            ticker: Ticker::start::<Self>().ok_or("the system refused a timer or a signal")?,
            squares: 0.0,
            latest: (0, Activity::of(Phase::StartUp)),
            earlier_children: clock::cpu_time_of_children(),
            has_started_up: false,
            is_collecting: false,
            checkpoints: Checkpoints::new(draft, ticker::LONGEST_PERIOD),
        })
    }

    /// On a busy machine a short start-up may meet no tick, and would go to the first sample.
    pub fn end_start_up(&mut self, profile: &mut Profile) {
        let missed =
            clock::cpu_time_of_thread().saturating_sub(self.latest.0 + self.ticker.period());
        profile.add(Activity::of(Phase::StartUp), missed);
        self.latest.0 += missed;
        self.has_started_up = true;
    }

    pub fn stop(&mut self, profile: &mut Profile) {
        // Each sample takes the time before it. That favours the early ones by half a period, which
        // start-up lacks and which is left over here.
        self.charge(Activity::of(Phase::StartUp), profile);
        let children = clock::cpu_time_of_children() - self.earlier_children;
        // lto1 forks to write its partitions.
        let phase = if phase::is_link_time() { Phase::Streaming } else { Phase::Other };
        profile.add(Activity::of(phase), children);
    }

    pub fn measure(&self) -> Measure<'static> {
        // Each sample counts by its time, so this is the period of a typical nanosecond.
        let period = (self.squares / self.latest.0 as f64) as u64;
        Measure { sampling_period: period.max(1), ..CPU }
    }

    pub fn explain(self, why: &str, profile: &Profile) -> Option<()> {
        self.checkpoints?.explain(why, profile, self.latest.1)
    }

    /// Gives the activity the time since the latest sample, and returns the time now.
    fn charge(&mut self, activity: Activity, profile: &mut Profile) -> u64 {
        let now = clock::cpu_time_of_thread();
        let spent = now.saturating_sub(std::mem::replace(&mut self.latest.0, now));
        self.squares += (spent as f64).powi(2);
        let is_late = spent > LONGEST_SAMPLE && self.has_started_up;
        profile.add(if is_late { Activity::of(Phase::Other) } else { activity }, spent);
        now
    }
}

impl ticker::Handler for Sampler {
    fn tick(context: &libc::mcontext_t) {
        with_watch(|Watch { sampler, observer, profile, .. }| {
            let sampler = sampler.as_mut().ok()?;
            let activity = match observer {
                None => Activity::of(Phase::StartUp),
                Some(_) if sampler.is_collecting => Activity::of(Phase::Collection),
                Some(observer) => observer.activity(machine::registers(context), profile),
            };
            let now = sampler.charge(activity, profile);
            sampler.ticker.keep_to_schedule(now);
            if !sampler.is_collecting {
                sampler.latest.1 = activity;
            }
            sampler.checkpoints.as_mut()?.keep_up(now, profile, sampler.latest.1);
            Some(())
        });
    }
}
