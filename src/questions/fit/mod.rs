//! How cost grows with the size of the input. `docs/fit.md` describes the method.

pub mod curve;
mod drivers;
mod exponent;
mod growth;
pub mod limit;
pub mod numeric;
mod points;
mod problem;
mod ranking;
mod regression;
pub mod samples;
mod series;
mod slope;
#[cfg(test)]
mod suite;
mod terms;

use std::cmp::Ordering;

use rayon::prelude::*;

use self::curve::Class;
use self::drivers::Projection;
pub use self::growth::{Growth, Trend};
pub use self::ranking::Doubt;
use self::samples::{Heading, Kind, Samples, Subject, Table};
pub use self::series::{Excess, Sample};
use crate::names::name::Name;

/// A cost matters from this share of the whole build's.
const LEAST_SHARE: f64 = 0.01;
/// Up to this exponent, growth may be no more than a logarithm or the processor's caches.
const NEARLY_LINEAR: f64 = 1.15;
/// A function that costs this many times what linear growth gives it needs no trend behind it.
const GLARING_RATIO: f64 = 3.0;

/// One metric of one pass or procedure.
pub struct Fit<'a> {
    pub kind: Kind,
    pub subject: Name,
    pub metric: Name,
    pub samples: usize,
    /// Whether every cost is 0.
    pub is_zero: bool,
    /// What `growth` was fitted to.
    pub data: Projection<'a>,
    pub growth: Growth,
    /// All zero for a procedure.
    pub burden: Burden,
}

/// What a pass costs its build.
#[derive(Default)]
pub struct Burden {
    pub total: f64,
    /// How much of `total` lies above linear growth.
    pub excess: f64,
    /// What all passes cost together, or 0 for a counter.
    pub whole: f64,
    /// The functions above linear growth, the farthest first.
    pub above: Vec<Excess>,
    pub costliest: Option<Sample>,
    /// Whether the cost is too small for its growth to mean anything.
    pub is_slight: bool,
    /// Whether the excess both matters and is more than scatter.
    pub is_finding: bool,
}

/// Fits each metric that is `wanted`. Procedures come first, by their growth; then passes, by
/// their cost above linear growth.
pub fn fit_all(samples: &Samples, wanted: impl Fn(Name) -> bool + Sync) -> Vec<Fit<'_>> {
    let calls = samples.calls.par_iter().flat_map(|(heading, table)| {
        let metrics = heading.metrics.par_iter().enumerate().filter(|metric| wanted(*metric.1));
        metrics.map(move |(metric, _)| Fit::of_procedure(heading, table, metric))
    });
    let mut subjects: Vec<_> = samples.passes.keys().filter(|it| wanted(it.metric)).collect();
    subjects.sort();
    let passes = subjects.into_par_iter().map(|subject| Fit::of_pass(*subject, samples));
    let mut fits: Vec<_> = calls.chain(passes).collect();
    fits.sort_by(|a, b| b.rank().partial_cmp(&a.rank()).unwrap_or(Ordering::Equal));
    fits
}

impl<'a> Fit<'a> {
    fn of_procedure(heading: &Heading, table: &'a Table, metric: usize) -> Self {
        let costs = &table.costs[metric];
        let (mut data, mut growth) = (Projection::default(), Growth::unknown(Doubt::NoSize, None));
        if !heading.sizes.is_empty() {
            let names = argument_names(&heading.sizes);
            let names: Vec<_> = names.iter().map(String::as_str).collect();
            data = drivers::project(&names, &table.sizes, costs);
            growth = Growth::fit(&data.sizes, &data.costs);
        }
        let (subject, metric) = (heading.procedure, heading.metrics[metric]);
        let (samples, is_zero) = (costs.len(), costs.iter().all(|&cost| cost == 0.0));
        let (kind, burden) = (Kind::Calls, Burden::default());
        Self { kind, subject, metric, samples, is_zero, data, growth, burden }
    }

    fn of_pass(subject: Subject, all: &Samples) -> Self {
        let (Subject { pass, kind, metric, size }, series) = (subject, &all.passes[&subject]);
        let (sizes, costs): (Vec<_>, Vec<_>) =
            series.drawn().map(|it| (it.size, it.cost())).unzip();
        let growth = slope::fit(&sizes, &costs, series.ends_in_one_function());
        let (sizes, costs) = (sizes.into(), costs.into());
        let data = Projection { size: size.into(), sizes, costs, ..Projection::default() };

        // The build's cost, the least that matters in any build, and what always does on one function.
        let (whole, least, alone) = match kind {
            Kind::Time => (all.nanoseconds, 2e7, 1e9),
            Kind::Bytes => (all.bytes, 2e7, 2.5e8),
            Kind::Counter | Kind::Calls => (0.0, 100.0, f64::INFINITY),
        };
        let time = all.passes.get(&Subject::time(pass, size)).map_or(0.0, |time| time.total);
        let takes_time = time >= LEAST_SHARE * all.nanoseconds;
        let matters = |sum: f64, most: f64| {
            most >= alone || takes_time && sum >= f64::max(least, LEAST_SHARE * whole)
        };
        let ((excess, above), costliest) = (series.excess(), series.costliest());
        let glaring = above.iter().filter(|it| it.sample.total >= GLARING_RATIO * it.linear);
        let most = above.first().map_or(0.0, Excess::amount);
        let is_clear = growth.exceeds(NEARLY_LINEAR) || excess > series.total / 2.0;
        let shown = if is_clear { excess } else { glaring.map(Excess::amount).sum() };
        let is_slight = !matters(series.total, costliest.map_or(0.0, |sample| sample.total));
        let is_finding = matters(shown.min(excess), most.min(shown));
        let (total, samples) = (series.total, series.functions);
        let burden = Burden { total, excess, whole, above, costliest, is_slight, is_finding };
        Self { kind, subject: pass, metric, samples, is_zero: false, data, growth, burden }
    }

    /// The size arguments, or terms in them, on which the cost depends.
    pub fn drivers(&self) -> Option<&str> {
        let grows = self.growth.exceeds(0.0).then_some(&*self.data.size);
        self.data.drivers.as_deref().or(grows)
    }

    pub fn is_superlinear(&self) -> bool {
        self.growth.exceeds(NEARLY_LINEAR)
    }

    /// The function that has most of the excess, if no trend among the others bears it out.
    pub fn culprit(&self) -> Option<&Excess> {
        let has_trend = self.growth.curve().is_some() && self.is_superlinear();
        let is_alone = self.growth.class == Err(Doubt::OneFunction) || !has_trend;
        let Burden { above, excess, .. } = &self.burden;
        let first = above.first().filter(|_| is_alone)?;
        let copies =
            above.iter().filter(|it| it.sample.place.function == first.sample.place.function);
        (copies.map(Excess::amount).sum::<f64>() > excess / 2.0).then_some(first)
    }

    /// Higher comes first. A procedure goes by the low end of its interval, so that a wild
    /// estimate does not lead.
    fn rank(&self) -> impl PartialOrd {
        let Burden { excess, total, is_slight, is_finding, .. } = self.burden;
        let is_exponential = self.growth.class == Ok(Class::Exponential);
        let trend = self.growth.trend.as_ref();
        let growth = trend.map(|it| (is_exponential, it.exponent.low, it.exponent.estimate));
        let leads = is_finding && self.kind != Kind::Counter;
        let tier = (self.kind == Kind::Calls, leads, !is_slight, std::cmp::Reverse(self.kind));
        (tier, excess, total, growth)
    }
}

/// An argument without a name of its own goes by its position among the sizes.
fn argument_names(names: &[Name]) -> Vec<String> {
    let name = |(index, name): (usize, &Name)| {
        let is_unique = names.iter().filter(|other| *other == name).count() == 1;
        match name.as_str() {
            text if is_unique && !matches!(text, "" | "_") => text.into(),
            _ => format!("input{}", index + 1),
        }
    };
    names.iter().enumerate().map(name).collect()
}
