//! Finds work that many compiles repeat, and predicts what doing it once would save.

mod compile;
mod declaration;
mod externs;
mod includes;
mod macros;
mod precompile;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Mutex;

use self::compile::{Samples, Setting};
pub use self::externs::Extern;
use self::includes::Headers;
pub use self::includes::Nesting;
use self::macros::Tree;
use self::precompile::Choice;
pub use self::precompile::Precompiled;
use crate::names::name::Name;
use crate::query::totals::{Detail, Sum};
use crate::read::collector::{Accumulator, Collector};
use crate::read::inventory::Inventory;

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

#[derive(Default)]
struct Heard {
    nesting: Nesting,
    /// These two are by what compiles must have in common to share the work.
    headers: BTreeMap<Setting, Vec<Headers>>,
    instances: BTreeMap<Setting, externs::Instances>,
    /// The longest. Each compile works out its own.
    sampling_period: u64,
}

/// Listens to a build's samples.
#[derive(Default)]
pub struct Surveyor(Mutex<Heard>);

impl Collector for Surveyor {
    fn start(&self) -> Box<dyn Accumulator + '_> {
        Box::new(Samples::new(|compile| {
            let (mut headers, work) = (Headers::of(&compile), externs::Work::of(&compile));
            let (setting, mut heard) = (compile.setting_for_headers(), self.0.lock().unwrap());
            heard.nesting.add(&mut headers);
            heard.headers.entry(setting).or_default().push(headers);
            heard.instances.entry(compile.setting).or_default().add(work);
            heard.sampling_period = heard.sampling_period.max(compile.sampling_period);
        }))
    }
}

impl Surveyor {
    pub fn finish(self, build_time: Sum, inventory: &Inventory) -> Survey {
        let Heard { nesting, headers, instances, sampling_period } = self.0.into_inner().unwrap();
        let least = LEAST_SAVING.max(build_time as f64 * LEAST_SHARE);
        let (bar, tree) = (
            Bar { least, sampling_period: sampling_period as f64 },
            Tree(Vec::from_iter(inventory.roots())),
        );
        let mut precompiled = Vec::new();
        for (setting, compiles) in &headers {
            let (makers, mut users): (Vec<_>, Vec<_>) =
                compiles.iter().partition(|it| it.precompiles);
            users.sort_by_key(|it| it.unit);
            let (existing, is_cplusplus) =
                (makers.iter().map(|it| it.unit).max(), setting.is_cplusplus());
            precompiled.extend(
                Choice { nesting: &nesting, tree: &tree, is_cplusplus, existing, bar }.best(&users),
            );
        }
        precompiled.sort_by_key(|it| Reverse(it.prediction.saving));
        // A header of the same name anywhere might be found in its place.
        let read = headers.values().flatten().flat_map(|it| &it.read).map(|it| it.name);
        let read = foldhash::HashSet::from_iter(read.filter(|_| !precompiled.is_empty()));
        let is_free = |file: &String| {
            !tree.has(file) && read.iter().all(|it| it.as_str().rsplit('/').next() != Some(file))
        };
        let names =
            (1..).map(|number| if number == 1 { "pch.h".into() } else { format!("pch{number}.h") });
        for (it, file) in precompiled.iter_mut().filter(|it| !it.exists).zip(names.filter(is_free))
        {
            it.file = Name::of_text(&file);
        }
        let mut externs = Vec::from_iter(instances.into_values().flat_map(|it| it.best(bar)));
        externs.sort_by_key(|it| Reverse(it.prediction.saving));
        Survey { build_time, nesting, precompiled, externs }
    }
}
