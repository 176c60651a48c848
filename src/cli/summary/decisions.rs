//! The optimizer's decisions behind the largest changes in size.

use super::commands::Commands;
use super::model::Summary;
use super::topics::SYMBOLS;
use crate::cli::why::for_diff;
use crate::query::totals::Totals;

/// How many functions are explained unless the user asks for more rows, and by how many lines.
const FUNCTIONS: usize = 3;
const DECISIONS: usize = 2;

/// `remarks` are each side's answer to the query for remarks.
pub fn add(summary: &mut Summary, remarks: [&Totals; 2], commands: &Commands, top: Option<usize>) {
    let Some(section) = summary.sections.iter_mut().find(|it| it.id == SYMBOLS.id) else { return };
    if remarks.iter().any(|side| side.declaration().is_none()) {
        let hint = "For the decisions behind a change in size, record both builds with \
                    `dropstat run --remarks`.";
        return summary.notes.push(hint.into());
    }
    let explained = if top.is_some() { usize::MAX } else { FUNCTIONS };
    let functions: Vec<_> = section.rows.iter().take(explained).map(|row| row.labels[0]).collect();
    let found = for_diff::decisions_behind(&functions, remarks);
    for (row, mut decisions) in section.rows.iter_mut().zip(found) {
        if decisions.len() > DECISIONS + 1 {
            let more = decisions.split_off(DECISIONS).len();
            decisions.push(format!("and {more} more: {}", commands.why(row.labels[0])));
        }
        row.reasons = decisions;
    }
}
