//! What `--max-exponent` found, in words.

use anstyle::AnsiColor;

use super::findings::{self, place};
use super::rows::interval;
use crate::document::messages;
use crate::document::text::counted;
use crate::questions::fit::curve::Class;
use crate::questions::fit::limit::Check;

pub fn announce(check: &Check) {
    let limit = check.limit;
    for fit in &check.over {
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
    }
    for [cost, growth] in check.suspects.iter().map(|fit| findings::describe(fit)) {
        messages::warning(format_args!("not surely above exponent {limit}, but {cost} {growth}"));
    }
    let mut summary = format!(
        "{} of {} above exponent {limit}",
        check.over.len(),
        counted(check.checked, "fit", "fits")
    );
    let counts = [
        (check.unsure, "may be above but too uncertain"),
        (check.slight, "left out as too small to matter"),
        (check.unfitted, "left out for lack of sizes"),
    ];
    for (count, remark) in counts.into_iter().filter(|it| it.0 > 0) {
        summary += &format!("; {count} {remark}");
    }
    if check.checked == 0 { messages::warning(summary) } else { messages::note(summary) }
}
