//! Finds work that many compiles repeat, and predicts what doing it once would save.

mod compile;
mod declaration;
mod externs;
mod includes;
mod precompile;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Mutex;

use self::compile::{Samples, Setting};
pub use self::externs::Extern;
use self::includes::{Headers, Includes};
pub use self::includes::{Nesting, is_own};
pub use self::precompile::Precompiled;
use crate::names::name::Name;
use crate::query::totals::{Detail, Sum};
use crate::read::collector::{Accumulator, Collector};

/// Less than this part of the build's time, or than this many nanoseconds, is not worth an edit.
const LEAST_SHARE: f64 = 0.01;
const LEAST_SAVING: f64 = 100e6;

/// What the compiles of a build have in common.
#[derive(Default)]
pub struct Survey {
    pub build_time: Sum,
    pub nesting: Nesting,
    /// These two are the changes that would pay, the best first. Their savings add up.
    pub precompiled: Vec<Precompiled>,
    pub externs: Vec<Extern>,
}

/// What one change does to a full build, in nanoseconds of CPU time.
#[derive(Clone)]
pub struct Prediction {
    /// The work that is no longer done, less what the change adds.
    pub saving: Sum,
    /// What it adds.
    cost: Sum,
    /// The sampling error of the saving, 19 times in 20.
    pub error: Sum,
    /// The units to change, the one that spends most on this work first.
    pub units: Vec<Name>,
}

/// What a saving is held against, in nanoseconds.
#[derive(Clone, Copy)]
struct Bar {
    least: f64,
    sampling_period: f64,
}

impl Prediction {
    /// `spent` has each unit with the time that it will not spend again.
    fn new(mut spent: Vec<(Name, f64)>, cost: f64, bar: Bar) -> Self {
        spent.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let gross: f64 = spent.iter().map(|unit| unit.1).sum();
        let mut seen = foldhash::HashSet::default();
        Self {
            saving: (gross - cost) as Sum,
            cost: cost as Sum,
            error: Detail { variance: gross * bar.sampling_period, ..Detail::default() }.error(),
            units: spent.into_iter().map(|unit| unit.0).filter(|&it| seen.insert(it)).collect(),
        }
    }

    /// Whether it would still pay if the samples and the guess at its cost were both unlucky.
    fn pays(&self, bar: Bar) -> bool {
        self.saving as f64 >= bar.least && self.saving > self.error + self.cost / 3
    }
}

/// The compiles that share a compiler and its options, and so could share their work.
#[derive(Default)]
struct Group {
    includes: Includes,
    instances: externs::Instances,
    /// The longest. Each compile works out its own.
    sampling_period: u64,
}

/// Listens to a build's samples.
#[derive(Default)]
pub struct Surveyor(Mutex<BTreeMap<Setting, Group>>);

impl Collector for Surveyor {
    fn start(&self) -> Box<dyn Accumulator + '_> {
        Box::new(Samples::new(|compile| {
            let (headers, work) = (Headers::of(&compile), externs::Work::of(&compile));
            let mut groups = self.0.lock().unwrap();
            let group = groups.entry(compile.setting).or_default();
            group.includes.add(headers);
            group.instances.add(work);
            group.sampling_period = group.sampling_period.max(compile.sampling_period);
        }))
    }
}

impl Surveyor {
    pub fn finish(self, build_time: Sum) -> Survey {
        let least = LEAST_SAVING.max(build_time as f64 * LEAST_SHARE);
        let mut survey = Survey { build_time, ..Survey::default() };
        for (setting, Group { includes, instances, sampling_period }) in
            self.0.into_inner().unwrap()
        {
            let bar = Bar { least, sampling_period: sampling_period as f64 };
            survey.precompiled.extend(precompile::best(&includes, setting, bar));
            survey.externs.extend(instances.best(bar));
            survey.nesting.merge(includes.nesting);
        }
        survey.precompiled.sort_by_key(|it| Reverse(it.prediction.saving));
        survey.externs.sort_by_key(|it| Reverse(it.prediction.saving));
        survey
    }
}
