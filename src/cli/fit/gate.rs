//! `--max-exponent`.

use anstyle::AnsiColor;
use anyhow::bail;

use super::findings::{self, place};
use super::rows::interval;
use crate::document::messages;
use crate::document::text::counted;
use crate::questions::fit::Fit;
use crate::questions::fit::curve::Class;
use crate::questions::fit::samples::Kind;

/// Names each cost that surely grows faster than `n^limit`, and says what could not be checked.
pub fn trips(fits: &[Fit], limit: f64) -> anyhow::Result<bool> {
    let fitted: Vec<_> = fits.iter().filter(|fit| fit.growth.trend.is_some()).collect();
    if fitted.is_empty() {
        let reason = fits.iter().find_map(|fit| fit.growth.class.err());
        bail!(
            "--max-exponent has nothing to check, because no exponent could be fitted: {}",
            reason.map(|reason| reason.explanation()).unwrap_or_default()
        );
    }
    let checked: Vec<_> = fitted.iter().filter(|fit| !fit.burden.is_slight).collect();
    let (mut over, mut unsure) = (0, 0);
    for fit in fits.iter().filter(|fit| !fit.burden.is_slight) {
        let estimate = fit.growth.trend.as_ref().map(|trend| trend.exponent.estimate);
        // What a pass counts on one function says more of that function than of growth.
        let is_anecdote = fit.kind == Kind::Counter && fit.growth.spread().is_none();
        if fit.growth.exceeds(limit) && !is_anecdote {
            over += 1;
            let growth = match fit.growth.class {
                Ok(Class::Exponential) => "exponentially".into(),
                _ => format!("with exponent {}", interval(fit)),
            };
            let place = match (fit.culprit(), &fit.burden.costliest) {
                (Some(it), _) => {
                    format!("; it peaks on {}, which alone carries the evidence", place(&it.sample))
                }
                (None, Some(sample)) => format!("; it peaks on {}", place(sample)),
                (None, None) => String::new(),
            };
            let message =
                format!("{}: {} grows {growth}, above {limit}{place}", fit.subject, fit.metric);
            messages::say("failed", AnsiColor::Red, message);
            continue;
        }
        let may_exceed = fit.growth.class.is_err() && estimate.is_some_and(|k| k > limit);
        unsure += usize::from(may_exceed);
        let is_unexplained =
            fit.culprit().is_some() && (fit.growth.spread().is_some() || estimate.is_none());
        if fit.burden.is_finding && fit.kind != Kind::Counter && (may_exceed || is_unexplained) {
            let [cost, growth] = findings::describe(fit);
            messages::warning(format_args!(
                "not surely above exponent {limit}, but {cost} {growth}"
            ));
        }
    }

    let mut summary =
        format!("{over} of {} above exponent {limit}", counted(checked.len(), "fit", "fits"));
    for (count, remark) in [
        (unsure, "may be above but too uncertain"),
        (fitted.len() - checked.len(), "left out as too small to matter"),
        (fits.len() - fitted.len(), "left out for lack of sizes"),
    ] {
        if count > 0 {
            summary += &format!("; {count} {remark}");
        }
    }
    if checked.is_empty() {
        messages::warning(summary)
    } else {
        messages::note(summary)
    }
    Ok(over > 0)
}
