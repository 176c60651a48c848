//! The lines on linked programs that a summary opens with.

use super::commands::Commands;
use crate::document::amounts::percent;
use crate::document::text::{self, counted};
use crate::document::why::linked;
use crate::questions::summary::{Program, Region};
use crate::read::measures::IMAGE;

const SHOWN: usize = 3;

/// One for each of the first few, and then one for the rest.
pub fn sentences(programs: &[Program], commands: &Commands) -> Vec<String> {
    let mut lines = Vec::from_iter(programs.iter().take(SHOWN).map(sentence));
    if programs.len() > SHOWN {
        let command = commands.spell(
            if commands.paths.len() == 1 { "report" } else { "diff" },
            &["--measure", IMAGE],
        );
        lines.push(format!(
            "And {}: {command}",
            counted(programs.len() - SHOWN, "more program", "more programs")
        ));
    }
    lines
}

pub fn sentence(Program { name, amounts, regions }: &Program) -> String {
    let describe = |region: &Region| {
        let Region { name, value, capacity } = region;
        let bytes = match value.shift {
            Some((shift, true)) => format!("{} ({})", amounts.span(shift), percent(shift)),
            Some(_) => format!("{}, as before", amounts.phrase(value.sum)),
            None => amounts.phrase(value.sum),
        };
        match (*capacity, region.overflow()) {
            (Some(capacity), Some(excess)) => format!(
                "{name} {bytes}, which overflows its {} by {}",
                amounts.text(capacity),
                amounts.text(excess)
            ),
            (Some(capacity), _) => format!(
                "{name} {bytes}, {} of {}",
                text::share(value.sum, capacity),
                amounts.text(capacity)
            ),
            _ => format!("{} {bytes}", linked::place(*name)),
        }
    };
    format!(
        "Image of {}: {}.",
        text::brief(name.as_str()),
        Vec::from_iter(regions.iter().map(describe)).join("; ")
    )
}
