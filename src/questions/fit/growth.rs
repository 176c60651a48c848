//! Fits one cost against one size.

use std::f64::consts::LN_2;

use statrs::statistics::Statistics;

use super::curve::{Class, Curve, Shape};
use super::exponent::{self, Exponent};
use super::numeric::{log_ratio, robust_deviation};
use super::points;
use super::ranking::{Doubt, Ranking};

pub const SIZES_FOR_EXPONENT: usize = 4;
pub const SIZES_FOR_CLASS: usize = 5;
/// The largest size over the smallest.
pub const RANGE_FOR_EXPONENT: f64 = 2.0;
pub const RANGE_FOR_CLASS: f64 = 4.0;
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
    /// `None` if the exponent or the largest samples contradict it.
    pub curve: Option<Curve>,
    /// The size from which the curve and the exponent hold.
    pub from: f64,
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

        let mut ranking = Ranking::of(&points);
        let curve = ranking.winner().clone();
        let is_exact = ranking.is_exact();
        let exponent = exponent::estimate(&mut ranking.problem, &curve, is_exact);
        // One very large input can lift a steep term that the other sizes do not bear out.
        let falls_short = |exponent: f64| exponent <= curve.leading().steepness() - 0.5;
        let class = match ranking.verdict() {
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
        let top = points[points.len() - 1];
        let is_borne_out = class.is_ok()
            || log_ratio(top.cost, curve.at(top.size)).abs() <= LN_2
                && match curve.leading() {
                    Shape::Exponential(_) => is_steep,
                    Shape::Log => true,
                    shape => {
                        (exponent.low - 0.25..=exponent.high + 0.25).contains(&shape.steepness())
                    }
                };
        let samples = used.iter().map(|&i| (sizes[i], costs[i]));
        let mut trend = Trend::new(curve, range.0, exponent, samples);
        trend.curve.take_if(|_| !is_borne_out);
        Self { class, trend: Some(trend), range: Some(range) }
    }

    pub fn curve(&self) -> Option<&Curve> {
        self.trend.as_ref()?.curve.as_ref()
    }

    /// The trend, if it rests on enough samples to have an interval and a scatter.
    pub fn spread(&self) -> Option<&Trend> {
        self.trend.as_ref().filter(|_| self.class != Err(Doubt::OneFunction))
    }

    /// Whether the cost surely grows faster than `n^limit`.
    pub fn exceeds(&self, limit: f64) -> bool {
        // One interval in forty lies wholly above the truth, which the class then gives.
        let degree = match self.class {
            Ok(Class::Exponential) => return true,
            Ok(Class::Constant) => 0.0,
            Ok(Class::Linear) => 1.0,
            Ok(Class::Quadratic) => 2.0,
            Ok(Class::Cubic) => 3.0,
            _ => f64::INFINITY,
        };
        self.trend.as_ref().is_some_and(|trend| trend.exponent.low.min(degree) > limit)
    }
}

impl Trend {
    /// Judges a curve by the sizes and costs of the samples.
    pub fn new(
        curve: Curve,
        from: f64,
        exponent: Exponent,
        samples: impl Iterator<Item = (f64, f64)>,
    ) -> Self {
        let (logs, errors): (Vec<_>, Vec<_>) =
            samples.map(|(size, cost)| (cost.ln_1p(), log_ratio(cost, curve.at(size)))).unzip();
        let unexplained = (&errors).quadratic_mean().powi(2);
        let r_squared = if unexplained < 1e-14 {
            1.0
        } else {
            (1.0 - unexplained / logs.population_variance()).max(0.0)
        };
        let scatter = robust_deviation(errors.into_iter());
        Self { curve: Some(curve), from, exponent, scatter, r_squared }
    }
}
