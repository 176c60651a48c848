//! Fits one cost against one size.

use super::contest::{Contest, Doubt};
use super::curve::{Class, Curve};
use super::exponent::{self, Exponent};
use super::numeric::{log_ratio, robust_deviation};
use super::points;

const SIZES_FOR_EXPONENT: usize = 4;
const SIZES_FOR_CLASS: usize = 5;
/// The largest size over the smallest.
const RANGE_FOR_EXPONENT: f64 = 2.0;
const RANGE_FOR_CLASS: f64 = 4.0;
/// A cost that rises this many times over may be exponential, which shows in a narrow range.
const STEEP_RISE: f64 = 30.0;

#[derive(Clone, Debug)]
pub struct Growth {
    pub class: Result<Class, Doubt>,
    /// `None` if the sizes are too few or too close for any estimate.
    pub trend: Option<Trend>,
    /// The smallest and the largest size that is at least 1.
    pub range: Option<(f64, f64)>,
}

#[derive(Clone, Debug)]
pub struct Trend {
    pub curve: Curve,
    pub exponent: Exponent,
    /// The standard deviation of the samples about the curve, as a natural logarithm.
    pub scatter: f64,
    /// The share of the variance of the cost's logarithm that the curve explains.
    pub r_squared: f64,
}

impl Growth {
    pub fn unknown(doubt: Doubt, range: Option<(f64, f64)>) -> Self {
        Self { class: Err(doubt), trend: None, range }
    }

    /// Takes a size and a cost for each sample. No cost may be negative.
    pub fn fit(sizes: &[f64], costs: &[f64]) -> Self {
        let (mut points, used) = points::reduce(sizes, costs);
        let (Some(first), Some(last)) = (points.first(), points.last()) else {
            return Self::unknown(Doubt::FewSizes, None);
        };
        let range = sizes.iter().fold((first.size, last.size), |(low, high), &size| {
            (
                if size < low && size >= 1.0 { size } else { low },
                if size > high { size } else { high },
            )
        });
        let spread = range.1 / range.0;
        let is_steep = last.cost >= STEEP_RISE * first.cost.max(1.0);
        if spread > 1.0 && spread < RANGE_FOR_EXPONENT && !is_steep {
            return Self::unknown(Doubt::NarrowRange, Some(range));
        }
        if points.len() < SIZES_FOR_EXPONENT {
            return Self::unknown(Doubt::FewSizes, Some(range));
        }

        // Before a cost reaches 1, its zeros are rounding and tell nothing of its growth.
        let zeros = points.iter().take_while(|point| point.cost == 0.0).count();
        if points.len() - zeros > SIZES_FOR_CLASS {
            points.drain(..zeros);
        }

        let mut contest = Contest::hold(&points);
        let curve = contest.winner().clone();
        let is_exact = contest.is_exact();
        let exponent = exponent::estimate(&mut contest.problem, &curve, is_exact);
        // One very large input can lift a steep term that the other sizes do not bear out.
        let falls_short = |exponent: f64| exponent <= curve.leading().steepness() - 0.5;
        let class = match contest.verdict() {
            _ if points.len() < SIZES_FOR_CLASS => Err(Doubt::FewSizes),
            Ok(Class::Exponential) if is_steep => Ok(Class::Exponential),
            _ if spread < RANGE_FOR_CLASS => Err(Doubt::NarrowRange),
            Ok(Class::Quadratic | Class::Cubic) if falls_short(exponent.low) => {
                Err(Doubt::Emerging)
            }
            Ok(Class::Constant) if exponent.low > 0.05 => Err(Doubt::Between),
            Err(Doubt::Tie(..)) if falls_short(exponent.high) => Err(Doubt::Emerging),
            verdict => verdict,
        };
        let errors: Vec<_> =
            used.iter().map(|&i| log_ratio(costs[i], curve.at(sizes[i]))).collect();
        let r_squared =
            r_squared(&used.iter().map(|&i| costs[i].ln_1p()).collect::<Vec<_>>(), &errors);
        let scatter = robust_deviation(errors.into_iter());
        Self {
            class,
            trend: Some(Trend { curve, exponent, scatter, r_squared }),
            range: Some(range),
        }
    }

    /// Whether the cost surely grows faster than `n^limit`.
    pub fn exceeds(&self, limit: f64) -> bool {
        match (self.class, &self.trend) {
            (_, None) => false,
            (Ok(Class::Exponential), _) => true,
            // One interval in forty lies wholly above the truth, which the class then gives.
            (
                Ok(Class::Constant | Class::Linear | Class::Quadratic | Class::Cubic),
                Some(trend),
            ) if trend.curve.leading().steepness() <= limit => false,
            (_, Some(trend)) => trend.exponent.low > limit,
        }
    }
}

fn r_squared(values: &[f64], errors: &[f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let total: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    let unexplained: f64 = errors.iter().map(|error| error * error).sum();
    if unexplained < 1e-12 { 1.0 } else { (1.0 - unexplained / total).max(0.0) }
}
