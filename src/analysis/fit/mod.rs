//! How cost grows with the size of the input. `docs/fit.md` describes the method.

mod contest;
pub mod curve;
mod drivers;
mod exponent;
mod growth;
mod numeric;
mod points;
mod problem;
mod regression;
pub mod samples;
#[cfg(test)]
mod suite;
mod terms;

use std::borrow::Cow;
use std::cmp::Ordering;

use rayon::prelude::*;

pub use self::contest::Doubt;
use self::curve::Class;
pub use self::growth::{Growth, Trend};
use self::samples::{Heading, Kind, Place, Samples, Table};
use super::name::Name;

/// A time that stays under this many nanoseconds is mostly the effects of caches.
const LEAST_TIME: f64 = 1e6;
/// A counter that stays under this says more about the functions than about the pass.
const LEAST_COUNT: f64 = 100.0;
/// How many functions above the curve are kept for each fit.
const MAX_EXCESSES: usize = 10;

/// One metric of one subject.
pub struct Fit<'a> {
    pub kind: Kind,
    pub subject: Name,
    pub metric: Name,
    pub samples: usize,
    /// Whether every cost is 0.
    pub is_zero: bool,
    /// What `n` is, if any size was measured.
    pub size: Option<String>,
    /// The size arguments, or terms in them, on which the cost depends.
    pub drivers: Option<String>,
    /// Whether the other arguments' part has been taken out of `costs`.
    pub is_partial: bool,
    /// What `growth` was fitted to.
    pub sizes: Cow<'a, [f64]>,
    pub costs: Cow<'a, [f64]>,
    pub growth: Growth,
    /// The functions that cost the most beyond what the curve expects, the farthest first.
    pub above: Vec<Excess>,
    /// The function that costs the most, which may well be on the curve.
    pub costliest: Option<Place>,
}

#[derive(Clone, Copy)]
pub struct Excess {
    pub place: Place,
    pub size: f64,
    pub cost: f64,
    pub expected: f64,
}

/// Fits each metric that is `wanted`, and ranks the fits with the steepest growth first.
pub fn fit_all(samples: &Samples, wanted: impl Fn(Name) -> bool) -> Vec<Fit<'_>> {
    let mut series = Vec::new();
    for (heading, table) in &samples.tables {
        let metrics = (0..heading.metrics.len()).filter(|&metric| wanted(heading.metrics[metric]));
        series.extend(metrics.map(|metric| (heading, table, metric)));
    }
    // Equal ranks stay in this order: by name, with a procedure's metrics as it gave them.
    series.sort_by_key(|&(heading, _, metric)| {
        (heading.subject, heading.kind, &heading.sizes, &heading.metrics, metric)
    });
    let fit = |(heading, table, metric)| Fit::new(heading, table, metric);
    let mut fits: Vec<_> = series.into_par_iter().map(fit).collect();
    fits.sort_by(|a, b| b.rank().partial_cmp(&a.rank()).unwrap_or(Ordering::Equal));
    fits
}

impl<'a> Fit<'a> {
    fn new(heading: &Heading, table: &'a Table, metric: usize) -> Self {
        let costs = &table.costs[metric];
        let costliest = table.places.iter().zip(costs).max_by(|a, b| a.1.total_cmp(b.1));
        let mut fit = Self {
            kind: heading.kind,
            subject: heading.subject,
            metric: heading.metrics[metric],
            samples: costs.len(),
            is_zero: costs.iter().all(|&cost| cost == 0.0),
            size: None,
            drivers: None,
            is_partial: false,
            sizes: Cow::default(),
            costs: Cow::default(),
            growth: Growth::unknown(Doubt::NoSize, None),
            above: Vec::new(),
            costliest: costliest.map(|(&place, _)| place),
        };
        if heading.sizes.is_empty() {
            return fit;
        }
        let names = argument_names(&heading.sizes);
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        let projection = drivers::project(&names, &table.sizes, costs);
        fit.growth = Growth::fit(&projection.sizes, &projection.costs);
        let grows = fit.growth.trend.as_ref().is_some_and(|trend| trend.exponent.low > 0.0)
            && fit.growth.class != Ok(Class::Constant);
        fit.drivers = projection.drivers.or_else(|| grows.then(|| projection.size.clone()));
        fit.size = Some(projection.size);
        (fit.is_partial, fit.sizes, fit.costs) =
            (projection.is_partial, projection.sizes, projection.costs);
        fit.above = fit.excesses(&table.places);
        fit
    }

    /// The curve's cost at the largest size.
    pub fn peak(&self) -> Option<f64> {
        Some(self.growth.trend.as_ref()?.curve.at(self.growth.range?.1))
    }

    /// Whether a pass's time or count stays too small for its growth to mean anything.
    pub fn is_slight(&self) -> bool {
        self.peak().is_some_and(|peak| peak < self.least_cost())
    }

    fn least_cost(&self) -> f64 {
        match self.kind {
            Kind::Calls => f64::MIN,
            Kind::Time => LEAST_TIME,
            Kind::Counter => LEAST_COUNT,
        }
    }

    /// By the low end of the interval, so that a wild estimate does not lead.
    fn rank(&self) -> Option<(bool, bool, f64, f64)> {
        let exponent = self.growth.trend.as_ref()?.exponent;
        let is_exponential = self.growth.class == Ok(Class::Exponential);
        Some((!self.is_slight(), is_exponential, exponent.low, exponent.estimate))
    }

    fn excesses(&self, places: &[Place]) -> Vec<Excess> {
        let Some(trend) = &self.growth.trend else { return Vec::new() };
        let least_ratio = (2.0 * trend.scatter).exp().max(1.5);
        let samples = places.iter().zip(self.sizes.iter().zip(self.costs.iter()));
        let mut above: Vec<_> = samples
            .map(|(&place, (&size, &cost))| Excess {
                place,
                size,
                cost,
                expected: trend.curve.at(size).max(1.0),
            })
            .filter(|sample| sample.cost >= least_ratio * sample.expected)
            .collect();
        above.sort_by(|a, b| b.amount().total_cmp(&a.amount()).then(a.place.cmp(&b.place)));
        above.truncate(MAX_EXCESSES);
        above
    }
}

impl Excess {
    pub fn amount(&self) -> f64 {
        self.cost - self.expected
    }

    pub fn ratio(&self) -> f64 {
        self.cost / self.expected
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
