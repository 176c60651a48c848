//! Holds each cost against a highest exponent.

use super::Fit;
use super::samples::Kind;

#[derive(Default)]
pub struct Check<'a> {
    pub limit: f64,
    /// Those that surely grow faster.
    pub over: Vec<&'a Fit<'a>>,
    /// Those that matter, and are not surely below.
    pub suspects: Vec<&'a Fit<'a>>,
    /// How many were checked and how many of those may be above, and then how many were too small
    /// to matter or could not be fitted.
    pub checked: usize,
    pub unsure: usize,
    pub slight: usize,
    pub unfitted: usize,
}

pub fn check<'a>(fits: &'a [Fit], limit: f64) -> Check<'a> {
    let mut check = Check { limit, ..Check::default() };
    for fit in fits {
        let estimate = fit.growth.trend.as_ref().map(|trend| trend.exponent.estimate);
        *match estimate {
            None => &mut check.unfitted,
            Some(_) if fit.burden.is_slight => &mut check.slight,
            Some(_) => &mut check.checked,
        } += 1;
        if fit.burden.is_slight {
            continue;
        }
        // What a pass counts on one function says more of that function than of growth.
        let is_anecdote = fit.kind == Kind::Counter && fit.growth.spread().is_none();
        if fit.growth.exceeds(limit) && !is_anecdote {
            check.over.push(fit);
            continue;
        }
        let may_exceed = fit.growth.class.is_err() && estimate.is_some_and(|k| k > limit);
        check.unsure += usize::from(may_exceed);
        let is_unexplained =
            fit.culprit().is_some() && (fit.growth.spread().is_some() || estimate.is_none());
        if fit.burden.is_finding && fit.kind != Kind::Counter && (may_exceed || is_unexplained) {
            check.suspects.push(fit);
        }
    }
    check
}
