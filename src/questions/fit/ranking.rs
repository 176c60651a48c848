//! Lets curves of every class, and of powers between the classes, compete for the points.
//!
//! A score is a deviance plus penalties for what a curve assumes, so the lowest wins, and a
//! difference of `d` is odds of about `exp(d / 2)`.

use super::curve::{Class, Curve, Shape};
use super::numeric::{log_ratio, minimise};
use super::points::{self, Point};
use super::problem::{Fitted, LADDER, Noise, Problem};
use super::regression::MAX_TERMS;

/// By how much a class must beat every other explanation.
const MARGIN: f64 = 4.0;
/// The same for `n` over `n log n`, which under a large intercept differ by little.
const LOG_FACTOR_MARGIN: f64 = 1.5;
const LOG_FACTOR_PENALTY: f64 = 1.5;
const INTERCEPT_PENALTY: f64 = 0.5;
const TERM_PENALTY: f64 = 8.0;
const NEGATIVE_PENALTY: f64 = 6.0;
const MINOR_LEAD_PENALTY: f64 = 6.0;
const EXPONENTIAL_PENALTY: f64 = 4.0;
/// A leading term names the class only if it is this much of the growth at the largest size.
const DOMINANT_SHARE: f64 = 0.3;

/// Why no class is claimed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt {
    NoSize,
    FewSizes,
    NarrowRange,
    /// Two shapes fit about equally well.
    Tie(Shape, Shape),
    Between,
    Emerging,
    Misfit,
    Scattered,
    /// The exponent rests on one function that is far larger than the rest, and has no interval.
    OneFunction,
}

impl Doubt {
    pub fn explanation(self) -> String {
        match self {
            Self::NoSize => "no size".into(),
            Self::FewSizes => "too few sizes".into(),
            Self::NarrowRange => "narrow range".into(),
            Self::Tie(first, second) => {
                let name = |shape: Shape| match shape.class() {
                    Some(class) => class.name().into(),
                    None => format!("n^{:.1}", shape.steepness()),
                };
                let mut shapes = [first, second];
                shapes.sort_by(|a, b| a.steepness().total_cmp(&b.steepness()));
                shapes.map(name).join(" or ")
            }
            Self::Between => "in between".into(),
            Self::Emerging => "steepens late".into(),
            Self::Misfit => "poor fit".into(),
            Self::Scattered => "too scattered".into(),
            Self::OneFunction => "one function".into(),
        }
    }
}

struct Entry {
    fitted: Fitted,
    score: f64,
}

pub struct Ranking {
    pub problem: Problem,
    noise: Noise,
    /// The best first. Never empty, since a constant always fits.
    entries: Vec<Entry>,
}

impl Ranking {
    /// Sets outliers aside, learns the noise, and ranks the curves.
    pub fn of(points: &[Point]) -> Self {
        let mut outliers = points::suspects(points);
        let without = |outliers: &[usize]| -> Vec<Point> {
            (0..points.len()).filter(|i| !outliers.contains(i)).map(|i| points[i]).collect()
        };
        let mut ranking = Self::round(without(&outliers), Noise::GUESS);
        if !outliers.is_empty() {
            let noise = ranking.residual_noise();
            outliers.retain(|&index| {
                let point = &points[index];
                (point.cost - ranking.winner().at(point.size)).powi(2)
                    > 12.0 * noise.variance(point)
            });
        }
        // At either end a bend looks like an outlier. It is a bend if some curve can follow it.
        if outliers.iter().any(|&index| index == 0 || index == points.len() - 1) {
            let strict = Self::round(without(&outliers), Noise::GUESS);
            let allowance = 16.0 * strict.misfit() / strict.problem.freedom;
            let runs: [Vec<_>; 2] = [
                (0..points.len()).rev().take_while(|index| outliers.contains(index)).collect(),
                (0..points.len()).take_while(|index| outliers.contains(index)).collect(),
            ];
            for run in runs.iter().filter(|run| !run.is_empty()) {
                let fewer: Vec<_> = outliers.iter().copied().filter(|i| !run.contains(i)).collect();
                let added = Self::round(without(&fewer), Noise::GUESS).misfit() - strict.misfit();
                if added < allowance * run.len() as f64 {
                    outliers = fewer;
                }
            }
        }
        for _ in 0..2 {
            ranking = Self::round(without(&outliers), ranking.residual_noise());
        }
        ranking
    }

    fn round(points: Vec<Point>, noise: Noise) -> Self {
        let mut ranking =
            Self { problem: Problem::new(points, &noise), noise, entries: Vec::new() };
        ranking.enter_classes();
        if !ranking.problem.is_flat() {
            ranking.enter_powers();
            ranking.enter_exponentials();
        }
        ranking.entries.sort_by(|a, b| a.score.total_cmp(&b.score));
        ranking
    }

    pub fn winner(&self) -> &Curve {
        &self.entries[0].fitted.curve
    }

    fn residual_noise(&self) -> Noise {
        Noise::about(self.winner(), &self.problem.points)
    }

    /// Whether the winner misses the points by no more than rounding.
    pub fn is_exact(&self) -> bool {
        self.entries[0].fitted.misfit < self.problem.floor
    }

    fn misfit(&self) -> f64 {
        self.entries[0].fitted.misfit + self.problem.floor
    }

    /// The winner's class, if nothing else explains the points nearly as well.
    pub fn verdict(&self) -> Result<Class, Doubt> {
        let best = &self.entries[0];
        let leading = self.winner().leading();
        let class = leading.class().ok_or(Doubt::Between)?;
        if !self.is_dominated(&best.fitted) {
            return Err(Doubt::Emerging);
        }
        // The winner with a further term always fits as well. It has lost if it has not won.
        let extends_winner = |curve: &Curve| {
            let mut shapes = self.winner().shapes().filter(|&shape| shape != Shape::One);
            shapes.all(|shape| curve.shapes().any(|other| other == shape))
        };
        let is_rival = |entry: &&Entry| {
            let other = entry.fitted.curve.leading();
            let margin = match (class, other.class()) {
                (_, Some(other)) if other == class => return false,
                (_, None) if (other.steepness() - leading.steepness()).abs() < 0.1 => return false,
                (Class::Linear, Some(Class::Linearithmic)) => LOG_FACTOR_MARGIN,
                _ => MARGIN,
            };
            entry.score < best.score + margin && !extends_winner(&entry.fitted.curve)
        };
        match self.entries.iter().find(is_rival) {
            Some(rival) => Err(Doubt::Tie(leading, rival.fitted.curve.leading())),
            None if self.strays() => Err(Doubt::Misfit),
            None => Ok(class),
        }
    }

    /// Whether the leading term is large enough to be trusted. In exact data any size will do.
    fn is_dominated(&self, fitted: &Fitted) -> bool {
        fitted.curve.leading_share(self.problem.size_from_top(0)) >= DOMINANT_SHARE
            || fitted.misfit < self.problem.floor
    }

    /// An exponential that shows only at the last few sizes would explain any outlier there.
    fn is_spike(&self, fitted: &Fitted) -> bool {
        let Some(&(coefficient, shape @ Shape::Exponential(_))) = fitted.curve.0.last() else {
            return false;
        };
        let size = self.problem.size_from_top((self.problem.points.len() / 5).max(2));
        coefficient * shape.at(size) < 0.5 * fitted.curve.at(size)
    }

    /// Whether the points stay well to one side of the winner for long stretches.
    fn strays(&self) -> bool {
        // The rounding of small costs is no straying.
        let large = self.problem.points.iter().filter(|point| point.cost >= 8.0);
        let errors = large.map(|point| log_ratio(point.cost, self.winner().at(point.size)));
        let mean_square = errors.map(|e| e * e).sum::<f64>() / self.problem.points.len() as f64;
        let correlation = self.noise.correlation();
        correlation > 0.35 && (correlation * mean_square).sqrt() > 0.1
    }

    fn enter(&mut self, leading: Shape, lower: &[impl AsRef<[usize]>], penalty: f64) {
        for fitted in self.problem.fit(leading, lower) {
            let terms = &fitted.curve.0;
            if terms.len() + 2 > self.problem.points.len() || self.is_spike(&fitted) {
                continue;
            }
            let penalty =
                penalty + if self.is_dominated(&fitted) { 0.0 } else { MINOR_LEAD_PENALTY };
            let penalties = terms.iter().map(|&(coefficient, shape)| {
                let sign = if coefficient < 0.0 { NEGATIVE_PENALTY } else { 0.0 };
                sign + match (shape, leading) {
                    (Shape::One, _) => INTERCEPT_PENALTY,
                    // This only changes the unit of size inside the logarithm.
                    (Shape::LINEAR, Shape::Linearithmic) => TERM_PENALTY * 0.75,
                    (Shape::LINEAR, _) if leading.class().is_none() => TERM_PENALTY * 1.25,
                    _ => TERM_PENALTY,
                }
            });
            let score = self.problem.deviance(fitted.misfit) + penalty + penalties.sum::<f64>();
            self.entries.push(Entry { fitted, score });
        }
    }

    fn enter_classes(&mut self) {
        for (rung, leading) in LADDER.into_iter().enumerate() {
            let subsets = (0..1_u32 << rung).filter(|set| (set.count_ones() as usize) < MAX_TERMS);
            let lower: Vec<Vec<_>> =
                subsets.map(|set| (0..rung).filter(|bit| set >> bit & 1 == 1).collect()).collect();
            let penalty = if leading == Shape::Linearithmic { LOG_FACTOR_PENALTY } else { 0.0 };
            self.enter(leading, &lower, penalty);
        }
    }

    fn enter_powers(&mut self) {
        const LOWER: [&[usize]; 4] = [&[], &[0], &[2], &[0, 2]];
        let grid: Vec<_> = (-10..40).chain([45, 50, 60]).map(|k| k as f64 / 10.0).collect();
        let mut exponents = grid.clone();
        for lower in [&LOWER[..1], &LOWER[1..2], &LOWER[3..]] {
            exponents.push(self.closest(&grid, Shape::Power, lower));
        }
        for exponent in exponents {
            if exponent != 0.0 && Shape::Power(exponent).class().is_none() {
                let lower = if exponent > 1.25 { &LOWER[..] } else { &LOWER[..2] };
                self.enter(Shape::Power(exponent), lower, power_penalty(exponent));
            }
        }
    }

    fn enter_exponentials(&mut self) {
        const LOWER: [&[usize]; 3] = [&[], &[0], &[0, 2]];
        // By the growth up to the largest size: under e^4 it would pass for a polynomial, and no
        // 64-bit count grows by more than e^44.
        let largest = self.problem.size_from_top(0);
        let grid = [4.0, 6.0, 9.0, 13.0, 18.0, 24.0, 32.0, 44.0].map(|growth| growth / largest);
        for lower in LOWER {
            let rate = self.closest(&grid, Shape::Exponential, &[lower]);
            self.enter(Shape::Exponential(rate), &[lower], EXPONENTIAL_PENALTY);
        }
    }

    /// The parameter within the span of `grid` with which `shape` fits best.
    fn closest(&mut self, grid: &[f64], shape: fn(f64) -> Shape, lower: &[&[usize]]) -> f64 {
        let mut misfit = |parameter| {
            self.problem.fit(shape(parameter), lower).first().map_or(f64::MAX, |fit| fit.misfit)
        };
        let step = grid.len().div_ceil(16);
        let misfits = (0..grid.len()).step_by(step).map(|index| (index, misfit(grid[index])));
        let best = misfits.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |best| best.0);
        minimise(grid[best.saturating_sub(step)], grid[(best + step).min(grid.len() - 1)], misfit)
    }
}

/// A power far from every class is as likely as a class. One next to a class needs strong
/// evidence, or no class could ever be claimed.
fn power_penalty(exponent: f64) -> f64 {
    let distances = LADDER.iter().map(|shape| (shape.steepness() - exponent).abs());
    let distance = distances.fold(f64::MAX, f64::min);
    let nearness = (1.0 - distance / 0.35).max(0.0);
    1.0 + 13.0 * nearness.powf(1.5)
}
