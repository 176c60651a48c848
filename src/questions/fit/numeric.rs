//! Small numerical tools.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The middle value, or 0 if there is none.
pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    let count = values.len();
    if count == 0 {
        return 0.0;
    }
    let (lower, &mut middle, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    match count % 2 {
        0 => lower.iter().copied().fold(f64::MIN, f64::max).midpoint(middle),
        _ => middle,
    }
}

/// The standard deviation of normal errors, from the median of their magnitudes.
pub fn robust_deviation(errors: impl Iterator<Item = f64>) -> f64 {
    1.4826 * median(errors.map(f64::abs))
}

/// How far a cost is above what was expected, as a logarithm that stays finite at zero.
pub fn log_ratio(cost: f64, expected: f64) -> f64 {
    ((cost + 1.0) / (expected.max(0.0) + 1.0)).ln()
}

/// Where `function` is least between the bounds, by golden-section search.
pub fn minimise(mut low: f64, mut high: f64, mut function: impl FnMut(f64) -> f64) -> f64 {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    let mut inner = low + GOLDEN * (high - low);
    let mut least = function(inner);
    // `inner` is always the nearer to `high`, so the bounds may be in either order.
    for _ in 0..18 {
        let probe = high - GOLDEN * (high - low);
        let value = function(probe);
        if value < least {
            (high, inner, least) = (inner, probe, value);
        } else {
            (low, high) = (high, probe);
        }
    }
    inner
}

/// The 97.5th percentile of Student's t.
pub fn student_t(freedom: f64) -> f64 {
    StudentsT::new(0.0, 1.0, freedom).map_or(f64::INFINITY, |t| t.inverse_cdf(0.975))
}
