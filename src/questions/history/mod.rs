//! One measure's total over a series of builds: where it stepped, where it drifted, and why.

mod steps;

use std::convert::Infallible;
use std::ops::Range;
use std::path::PathBuf;
use std::slice;

use dropstat::record::fact;
use rayon::prelude::*;

use super::build::{Build, Builds, Plan};
use super::causes::{Cause, Causes};
use super::caveats::{self, Caveat};
use super::meters::{Meter, Meters};
use super::refusal::Refusal;
use super::unseen::{self, Unseen};
use crate::names::name::Name;
use crate::pair::{Pair, Side};
use crate::query::amounts::Amounts;
use crate::query::compare::{Comparison, Shift};
use crate::query::totals::{Query, Sum, Table};
use crate::read::collector::Collector;
use crate::read::depth::Assumptions;
use crate::read::filter::Filter;
use crate::read::input::Input;
use crate::read::inventory::Inventory;

pub struct History {
    pub amounts: Amounts,
    pub points: Vec<Point>,
    /// The stretches between steps over which the total moved by much.
    pub drifts: Vec<Drift>,
    /// All the change that no step explains.
    pub drift: Sum,
}

/// One build.
pub struct Point {
    pub commit: Option<Name>,
    pub value: Sum,
    /// Why its total is short. It is then set against no other build.
    pub gaps: Vec<Caveat>,
    /// From the last build before it that is whole.
    pub change: Option<Shift>,
    /// Instead of a change, if the two were measured in different ways.
    pub mismatch: Option<Pair<Meter>>,
    pub step: Option<Explanation>,
    whole: Table,
    meters: Meters,
}

pub struct Drift {
    /// The places of its first and last builds.
    pub builds: Pair<usize>,
    pub delta: Sum,
    pub explanation: Explanation,
}

#[derive(Default)]
pub struct Explanation {
    /// How the compilers and options differ, as the caller words that.
    pub setting: Vec<String>,
    pub causes: Vec<Cause>,
}

/// What to follow. Each path is read again if it borders on a step.
pub struct Series<'a> {
    pub paths: &'a [PathBuf],
    pub measure: &'static str,
    pub filter: &'a Filter,
    pub calls: &'a Assumptions,
    /// The least change that is always a step, as a part of the total.
    pub least_step: f64,
    pub describe_setting: fn(Pair<&Inventory>) -> Vec<String>,
}

impl History {
    /// The builds at the ends of each step and drift, the largest change first.
    pub fn turns(&self) -> Vec<Pair<usize>> {
        let Self { points, drifts, .. } = self;
        let before =
            |new| Some(Pair { old: (0..new).rfind(|&it| points[it].gaps.is_empty())?, new });
        let steps = (0..points.len()).filter(|&at| points[at].step.is_some()).filter_map(before);
        let mut turns = Vec::from_iter(steps.chain(drifts.iter().map(|it| it.builds)));
        turns.sort_by_key(|it| -(points[it.new].value - points[it.old].value).abs());
        turns
    }
}

impl Series<'_> {
    /// `check` is given each build with its place, and may refuse it.
    pub fn follow<E: From<Refusal> + Send>(
        &self,
        check: impl Fn(usize, &mut Build) -> Result<(), E> + Sync,
    ) -> Result<History, E> {
        let mut plan = Plan::new(self.calls);
        let ticket = plan.ask(Query::flat(self.measure, &[]));
        let read = |(place, path): (usize, &PathBuf)| {
            let mut build = self.read(&plan, path, None);
            check(place, &mut build)?;
            build.require(ticket, self.measure, self.filter)?;
            let amounts = (place == 0).then(|| Amounts::new(self.measure, [&build[ticket]]));
            Ok((amounts, self.point(&build, build[ticket].table.regrouped(&[]))))
        };
        let read: Vec<Result<_, E>> = self.paths.par_iter().enumerate().map(read).collect();
        let (amounts, mut points): (Vec<_>, Vec<_>) = read.into_iter().collect::<Result<_, _>>()?;
        let amounts = amounts.into_iter().flatten().next().expect("there is a first build");

        let whole = Vec::from_iter((0..points.len()).filter(|&at| points[at].gaps.is_empty()));
        let pairs = Vec::from_iter(whole.windows(2).map(|it| Pair { old: it[0], new: it[1] }));
        for &pair in &pairs {
            let mismatch = Meters::mismatch(pair.map(|at| &points[at].meters));
            let change = mismatch.is_none().then(|| shift(&points, pair));
            (points[pair.new].mismatch, points[pair.new].change) = (mismatch, change);
        }
        let changes = Vec::from_iter(pairs.iter().map(|pair| points[pair.new].change));
        let are_steps = steps::find(&changes, amounts.is_exact, self.least_step);

        let is_calm = |&at: &usize| changes[at].is_some() && !are_steps[at];
        let calm = Vec::from_iter((0..pairs.len()).filter(is_calm));
        let drift = calm.iter().flat_map(|&at| changes[at]).map(Shift::delta).sum();
        let stretches = calm.chunk_by(|a, b| a + 1 == *b).map(|it| it[0]..it[it.len() - 1] + 1);
        let ends = |stretch: &Range<usize>| Pair {
            old: pairs[stretch.start].old,
            new: pairs[stretch.end - 1].new,
        };
        let drifted = stretches
            .filter(|it| steps::is_drift(&changes, it.clone(), amounts.is_exact, self.least_step));
        let drifts = Vec::from_iter(drifted.map(|it| ends(&it))).into_par_iter().map(|builds| {
            let delta = shift(&points, builds).delta();
            Drift { builds, delta, explanation: self.explain(builds, delta) }
        });
        let drifts = drifts.collect();

        let steps = pairs.par_iter().zip(&are_steps).filter(|it| *it.1).map(|it| *it.0);
        let steps: Vec<_> =
            steps.map(|it| (it.new, self.explain(it, shift(&points, it).delta()))).collect();
        steps.into_iter().for_each(|(at, explanation)| points[at].step = Some(explanation));
        Ok(History { amounts, points, drifts, drift })
    }

    fn read(&self, plan: &Plan, path: &PathBuf, also: Option<&dyn Collector>) -> Build {
        plan.read(Input::new(slice::from_ref(path), self.filter), also.as_slice())
    }

    /// Reads two of the builds again.
    pub fn compare(
        &self,
        plan: Plan,
        places: Pair<usize>,
        also: Pair<Option<&dyn Collector>>,
    ) -> Builds {
        let paths = places.map(|at| &self.paths[at]);
        let read =
            |plan: &Plan, side| Ok::<_, Infallible>(self.read(plan, paths[side], also[side]));
        let Ok(builds) = plan.read_both(paths.map(PathBuf::as_path), read);
        builds
    }

    fn point(&self, build: &Build, whole: Table) -> Point {
        let inventory = &build.inventory;
        let is_short =
            unseen::in_build(inventory, Side::Old).iter().any(|it| *it != Unseen::StaleRecording);
        let mut gaps = if is_short { caveats::gaps(inventory) } else { Vec::new() };
        if inventory.is_short_of(self.measure) {
            gaps.extend(build.shortfalls(self.measure));
        }
        let mut commits = inventory.processes.iter().filter_map(|it| it.fact(fact::COMMIT));
        let commit = commits.next().filter(|&first| commits.all(|it| it == first));
        Point {
            commit: commit.map(Name::of_text),
            value: whole.whole(),
            gaps,
            change: None,
            mismatch: None,
            step: None,
            whole,
            meters: Meters::of(inventory, self.measure),
        }
    }

    fn explain(&self, places: Pair<usize>, delta: Sum) -> Explanation {
        let mut plan = Plan::new(self.calls);
        let causes = Causes::new(self.measure, &mut plan);
        let builds = self.compare(plan, places, Pair::default());
        Explanation {
            setting: (self.describe_setting)(builds.inventories()),
            causes: causes.find(&builds, delta),
        }
    }
}

fn shift(points: &[Point], places: Pair<usize>) -> Shift {
    Comparison(places.map(|at| &points[at].whole)).whole()
}
