//! Tells steps from drift and noise, in a list of changes from one build to the next. `None` stands
//! between two builds that cannot be compared.

use std::ops::Range;

use crate::query::compare::Shift;
use crate::questions::fit::numeric::median;

/// A change stands out if it is this many times the usual one.
const OUTSTANDING: f64 = 5.0;
/// In an exact measure, one that stands out is a step from this part of the least step on.
const SMALL_STEP: f64 = 0.1;
/// Fewer changes than this do not show what is usual.
const ENOUGH: usize = 5;
/// Until they do, a measure that varies is taken to vary by this much.
const ASSUMED_NOISE: f64 = 0.03;

/// Which of them are steps.
pub fn find(changes: &[Option<Shift>], is_exact: bool, least: f64) -> Vec<bool> {
    let usual = usual(changes);
    let least = match is_exact {
        true => usual.map_or(least, |usual| (OUTSTANDING * usual).clamp(SMALL_STEP * least, least)),
        false => least.max(OUTSTANDING * usual.unwrap_or(ASSUMED_NOISE)),
    };
    let is_large = |shift: Shift| shift.is_real(changes.len()) && part(shift).abs() >= least;
    // One build on a busy machine goes up and comes straight back.
    let is_undone = |at: usize, shift: Shift| {
        let neighbours =
            [at.wrapping_sub(1), at + 1].into_iter().filter_map(|at| *changes.get(at)?);
        neighbours
            .into_iter()
            .any(|other| 2 * (shift.delta() + other.delta()).abs() < shift.delta().abs())
    };
    let is_step = |(at, change): (usize, &Option<Shift>)| {
        change.is_some_and(|shift| is_large(shift) && (is_exact || !is_undone(at, shift)))
    };
    changes.iter().enumerate().map(is_step).collect()
}

/// Whether a stretch without steps adds up to what would have been one.
pub fn is_drift(
    changes: &[Option<Shift>],
    stretch: Range<usize>,
    is_exact: bool,
    least: f64,
) -> bool {
    let noise = if is_exact { 0.0 } else { OUTSTANDING * usual(changes).unwrap_or(ASSUMED_NOISE) };
    let shifts = Vec::from_iter(changes[stretch].iter().flatten().copied());
    let values = Vec::from_iter(
        [shifts[0].sums().old].into_iter().chain(shifts.iter().map(|it| it.sums().new)),
    );
    // Where a measure varies, its level at each end is taken from three builds.
    let ends = if is_exact || values.len() < 2 * ENOUGH { 1 } else { 3 };
    let level = |values: &[i128]| median(values.iter().map(|&it| it as f64));
    let (first, last) = (level(&values[..ends]), level(&values[values.len() - ends..]));
    let ratio = |from: f64, to: f64| (to - from) / from.abs().max(1.0);
    let between_ends = ratio(values[0] as f64, values[values.len() - 1] as f64);
    [ratio(first, last), between_ends].iter().all(|it| *it != 0.0 && it.abs() >= least.max(noise))
}

fn part(shift: Shift) -> f64 {
    shift.delta() as f64 / shift.sums().old.abs().max(1) as f64
}

/// The size of the middle change.
fn usual(changes: &[Option<Shift>]) -> Option<f64> {
    let parts = Vec::from_iter(changes.iter().flatten().map(|&shift| part(shift).abs()));
    (parts.len() >= ENOUGH).then(|| median(parts.into_iter()))
}
