//! `--max-exponent`.

use anstyle::AnsiColor;
use anyhow::bail;

use super::rows::interval;
use crate::analysis::fit::Fit;
use crate::analysis::fit::curve::Class;
use crate::cli::messages;
use crate::cli::text::counted;

/// Names each cost that surely grows faster than `n^limit`, and says what could not be checked.
pub fn trips(fits: &[Fit], limit: f64) -> anyhow::Result<bool> {
    let fitted: Vec<_> = fits.iter().filter_map(|f| Some((f, f.growth.trend.as_ref()?))).collect();
    if fitted.is_empty() {
        let reason = fits.iter().find_map(|fit| fit.growth.class.err());
        bail!(
            "--max-exponent has nothing to check, because no exponent could be fitted: {}",
            reason.map(|reason| reason.explanation()).unwrap_or_default()
        );
    }
    let checked: Vec<_> = fitted.iter().filter(|(fit, _)| !fit.is_slight()).collect();
    let (mut over, mut unsure) = (0, 0);
    for (fit, trend) in &checked {
        if !fit.growth.exceeds(limit) {
            unsure += usize::from(fit.growth.class.is_err() && trend.exponent.estimate > limit);
            continue;
        }
        over += 1;
        let growth = match fit.growth.class {
            Ok(Class::Exponential) => "exponentially".into(),
            _ => format!("with exponent {}", interval(trend)),
        };
        let mut message = format!("{}: {} grows {growth}, above {limit}", fit.subject, fit.metric);
        if let Some(place) = fit.costliest {
            message += &format!("; it peaks on {} in {}", place.function, place.unit);
        }
        messages::say("failed", AnsiColor::Red, message);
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
