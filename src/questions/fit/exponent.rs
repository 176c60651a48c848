//! The `k` of `a + b n^k`, with its interval.

use super::curve::{Curve, Shape};
use super::numeric::{minimise, student_t};
use super::problem::{LADDER, Problem};

const STEP: f64 = 0.25;
const LEAST: f64 = -3.0;
const GREATEST: f64 = 40.0;

/// An estimate and its 95% interval, to two decimals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exponent {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

impl Exponent {
    fn new(estimate: f64, low: f64, high: f64) -> Self {
        // Adding 0 turns -0 into 0.
        let [estimate, low, high] =
            [estimate, low, high].map(|k| (k * 100.0).round() / 100.0 + 0.0);
        Self { estimate, low, high }
    }

    pub fn around(estimate: f64, margin: f64) -> Self {
        Self::new(estimate, estimate - margin, estimate + margin)
    }
}

/// Frees the exponent of the winning curve's leading term, and profiles the misfit along it.
pub fn estimate(problem: &mut Problem, winner: &Curve, is_exact: bool) -> Exponent {
    if problem.is_flat() {
        return Exponent { estimate: 0.0, low: 0.0, high: 0.0 };
    }
    let rungs = lower_terms(problem, winner, is_exact);
    let subsets: Vec<Vec<_>> = (0..1_u32 << rungs.len())
        .map(|set| (0..rungs.len()).filter(|bit| set >> bit & 1 == 1).map(|i| rungs[i]).collect())
        .collect();
    let may_subtract = |shape| winner.0.iter().any(|term| term.1 == shape && term.0 < 0.0);
    let least = rungs.iter().map(|&rung| LADDER[rung].steepness()).fold(LEAST, f64::max);
    let (floor, freedom) = (problem.floor, (problem.freedom - rungs.len() as f64).max(2.0));
    let mut misfit = |exponent: f64| {
        let fits = problem.fit(Shape::Power(exponent), &subsets).into_iter();
        fits.filter(|fit| fit.curve.0.iter().all(|term| term.0 >= 0.0 || may_subtract(term.1)))
            .fold(f64::MAX, |least, fit| least.min(fit.misfit))
    };

    // Steps widen with the exponent: nobody needs to tell 20 from 20.25.
    let grid = std::iter::successors(Some(least), |&k| Some(k + STEP.max(k / 8.0)));
    let profile: Vec<_> = grid.take_while(|&k| k <= GREATEST).map(|k| (k, misfit(k))).collect();
    let last = profile.len() - 1;
    let best = (0..=last).min_by(|&a, &b| profile[a].1.total_cmp(&profile[b].1)).unwrap_or(0);
    let (before, after) = (profile[best.saturating_sub(1)].0, profile[last.min(best + 1)].0);
    let estimate = minimise(before, after, &mut misfit);
    let closest = misfit(estimate);
    let limit = closest + student_t(freedom).powi(2) * (closest + floor / 2.0) / freedom;

    let accepted = || profile.iter().filter(|step| step.1 <= limit).map(|step| step.0);
    let (low, high) = (accepted().fold(estimate, f64::min), accepted().fold(estimate, f64::max));
    let below = profile.iter().rfind(|step| step.0 < low).map_or(low, |step| step.0);
    let above = profile.iter().find(|step| step.0 > high).map_or(high, |step| step.0);
    let mut edge = |mut inside: f64, mut outside: f64| {
        for _ in 0..9 {
            let middle = inside.midpoint(outside);
            *(if misfit(middle) <= limit { &mut inside } else { &mut outside }) = middle;
        }
        inside
    };
    Exponent::new(estimate, edge(low, below), edge(high, above))
}

/// The rungs of the [`LADDER`] that stay in the curve beside `b n^k`.
fn lower_terms(problem: &Problem, winner: &Curve, is_exact: bool) -> Vec<usize> {
    let leading = winner.leading();
    // Beside an intercept, any exponent would fit a flat cost.
    if leading.steepness() <= Shape::Log.steepness() {
        return Vec::new();
    }
    // In noisy data, only a leading term that shows at several sizes has an exponent of its own.
    let established = leading.steepness().is_finite()
        && (is_exact || winner.leading_share(problem.size_from_top(1)) >= 0.4);
    let stays = |shape: Shape| {
        established
            && shape.steepness() + 0.4 < leading.steepness()
            && winner.shapes().any(|other| other == shape)
    };
    let others = (1..LADDER.len()).rev().filter(|&rung| stays(LADDER[rung])).take(2);
    [0].into_iter().chain(others).collect()
}
