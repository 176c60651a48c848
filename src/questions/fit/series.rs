//! One metric of one pass over a build's functions, in a space that does not grow with the build.

use std::collections::BTreeMap;

use super::numeric::median;
use super::points;
use crate::names::name::Name;

/// How many functions of each band of sizes are kept by lot, and how many for their cost.
const DRAWN: usize = 8;
const COSTLIEST: usize = 3;
/// A function is named only if it costs this many times what linear growth gives it.
const LEAST_RATIO: f64 = 1.5;

/// A function of a build.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub function: Name,
    pub unit: Name,
}

/// What a pass spent on one function. The numbers are whole, so their sums ignore their order.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Sample {
    /// A hash of the place, so that every recording of a build draws the same functions.
    pub lot: u64,
    pub total: f64,
    pub runs: f64,
    /// The mean over the runs.
    pub size: f64,
    pub place: Place,
}

impl Sample {
    /// By the run, because a function that is inlined away sees only a pass's early runs.
    pub fn cost(&self) -> f64 {
        self.total / self.runs
    }
}

/// A function that costs more than linear growth gives it.
#[derive(Clone, Copy)]
pub struct Excess {
    pub sample: Sample,
    /// What all its runs would cost at the rate of the smaller functions.
    pub linear: f64,
}

impl Excess {
    pub fn amount(&self) -> f64 {
        self.sample.total - self.linear
    }
}

/// The functions of about one size.
#[derive(Default)]
struct Band {
    total: f64,
    /// The sum of the sizes of all runs.
    work: f64,
    drawn: Vec<Sample>,
    costliest: Vec<Sample>,
}

#[derive(Default)]
pub struct Series {
    pub functions: usize,
    pub total: f64,
    bands: BTreeMap<usize, Band>,
}

impl Series {
    pub fn add(&mut self, sample: Sample) {
        let band = self.bands.entry(points::band(sample.size)).or_default();
        self.functions += 1;
        self.total += sample.total;
        band.total += sample.total;
        band.work += sample.size * sample.runs;
        let keep = |kept: &mut Vec<Sample>, most, precedes: &dyn Fn(&Sample) -> bool| {
            kept.insert(kept.partition_point(precedes), sample);
            kept.truncate(most);
        };
        keep(&mut band.drawn, DRAWN, &|other| *other < sample);
        keep(&mut band.costliest, COSTLIEST, &|it| (it.total, *it) > (sample.total, sample));
    }

    /// A fair draw of the functions of each size.
    pub fn drawn(&self) -> impl Iterator<Item = &Sample> {
        self.bands.values().flat_map(|band| &band.drawn)
    }

    /// Whether the largest size is that of one function, which a build may compile several times.
    pub fn ends_in_one_function(&self) -> bool {
        let last = self.bands.values().next_back().map_or(&[][..], |band| &band.drawn);
        last.iter().all(|sample| sample.place.function == last[0].place.function)
    }

    pub fn costliest(&self) -> Option<Sample> {
        let samples = self.bands.values().map(|band| band.costliest[0]);
        samples.max_by(|a, b| a.total.total_cmp(&b.total))
    }

    /// The cost above linear growth, and the functions that have the most of it first.
    ///
    /// Within a band the cheap functions offset the dear, so scatter adds up to little.
    pub fn excess(&self) -> (f64, Vec<Excess>) {
        // Linear growth is the median rate of the bands below the last. The lowest would be that
        // of the functions which a pass skips.
        let rates = self.bands.values().map(|band| band.total / band.work);
        let usual = median(rates.take(self.bands.len().max(2) - 1));
        // A fixed cost gives small functions a higher rate, which is no growth. So the rate is
        // never below the lowest that the smaller functions reach together.
        let (mut total, mut work, mut lowest) = (0.0, 0.0, f64::INFINITY);
        let (mut excess, mut above) = (0.0, Vec::new());
        for band in self.bands.values() {
            let rate = usual.max(lowest);
            excess += (band.total - rate * band.work).max(0.0);
            let judge =
                |&sample: &Sample| Excess { sample, linear: rate * sample.size * sample.runs };
            above.extend(band.costliest.iter().map(judge));
            (total, work) = (total + band.total, work + band.work);
            lowest = lowest.min(total / work);
        }
        above.retain(|excess| excess.sample.total >= LEAST_RATIO * excess.linear);
        above.sort_by(|a, b| b.amount().total_cmp(&a.amount()));
        (excess, above)
    }
}
