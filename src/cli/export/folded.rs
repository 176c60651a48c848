//! Folded stacks: `outer;inner 12` on each line.

use std::collections::BTreeMap;

use anyhow::ensure;
use dropstat::record::Combine;

use super::{Job, draft};
use crate::document::{messages, text};
use crate::names::escape;
use crate::names::key::Key;
use crate::names::name::Name;
use crate::query::export::stacks;
use crate::query::totals::{self, Query};

/// The stack of a row to which none of the keys applies.
const NO_FRAME: &str = "(none)";

pub fn export(job: &mut Job) -> anyhow::Result<()> {
    let (measure, mut keys) = (job.measures[0], job.stack_keys());
    if keys.is_empty() {
        keys.push(Key::UNIT);
    }
    job.require_measures()?;
    job.reading.require_no_copies(0, &keys)?;
    ensure!(
        !job.declared().combines(Combine::Maximum),
        "{measure} is a maximum, which a flame graph would add up; use --format parquet"
    );
    let answers = job.read(|input| totals::read(input, &[Query::new(measure, &keys)]))?;

    let mut sums = BTreeMap::<Vec<Name>, i128>::new();
    for row in answers[0].table.rows() {
        let names = stacks::frames(row, &keys).into_iter().map(|frame| frame.1);
        *sums.entry(names.collect()).or_default() += row.sum();
    }
    let negative = sums.values().filter(|&&sum| sum < 0).count();
    if negative > 0 {
        let stacks = text::counted(negative, "stack", "stacks");
        messages::warning(format_args!("left out {stacks} below zero, which cannot be drawn"));
    }
    draft::write(&job.arguments.output, job.may_replace(), |output| {
        for (names, sum) in sums.iter().filter(|stack| *stack.1 > 0) {
            let stack = names.iter().map(|&name| frame(name)).collect::<Vec<_>>().join(";");
            writeln!(output, "{} {sum}", if stack.is_empty() { NO_FRAME } else { &stack })?;
        }
        Ok(())
    })
}

/// Writes as `\xNN` whatever a reader would take for more than a part of the name.
fn frame(name: Name) -> String {
    let name = text::printable(name.as_str());
    // A number at the end would be read as the first value of a line that compares two profiles.
    let before_number = name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.').len();
    let mut frame = String::with_capacity(name.len());
    for (start, character) in name.char_indices() {
        let end = start + character.len_utf8();
        let is_lost_space = character.is_whitespace() && (start == 0 || end == before_number);
        if character == ';' || character == '#' && start == 0 || is_lost_space {
            escape::push_escaped(&mut frame, &name.as_bytes()[start..end]);
        } else {
            frame.push(character);
        }
    }
    frame
}
