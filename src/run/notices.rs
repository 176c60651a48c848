//! The warnings that a recording carries to everyone who reads it.

use std::collections::{BTreeSet, HashMap};
use std::process::ExitStatus;

use dropstat::record::fact;

use super::folder::remove;
use super::label::{Label, RUN};
use crate::document::messages;

const PREVIOUS: &str = "this recording is from an earlier build: the last run recorded no compile";
const FAILED: &str = "the build did not finish, so the recording may lack some of its units";
const TWICE: &str =
    "counted twice, since --append added to an earlier compile where --update would replace it";
const NAMESAKES: &str =
    "files of different trees share a name, and --root DIR would tell them apart";

const MAX_LISTED: usize = 5;

pub fn previous_recording() -> String {
    PREVIOUS.into()
}

pub fn failed_build(status: ExitStatus) -> Option<String> {
    (!status.success()).then(|| format!("{FAILED} ({status})"))
}

pub fn counted_twice(units: BTreeSet<&[u8]>) -> Option<String> {
    said(TWICE, units)
}

pub fn namesakes(labels: &[Label]) -> Option<String> {
    let mut roots = HashMap::new();
    let compiles = labels
        .iter()
        .filter(|it| it.is_from("gcc") && !it.unit.starts_with(b"<") && !it.unit.starts_with(b"/"));
    let differs = |label: &&Label| {
        label
            .root()
            .is_some_and(|root| *roots.entry(label.unit.clone()).or_insert(root.to_vec()) != root)
    };
    said(NAMESAKES, compiles.filter(differs).map(|label| &label.unit[..]).collect())
}

/// A notice about some units, which the user is also told at once.
fn said(notice: &str, units: BTreeSet<&[u8]>) -> Option<String> {
    list(units)
        .map(|units| format!("{notice}: {units}"))
        .inspect(|notice| messages::warning(notice))
}

/// `a.c, b.c and 3 more`, unless there are none.
pub fn list(units: BTreeSet<&[u8]>) -> Option<String> {
    let listed: Vec<_> =
        units.iter().take(MAX_LISTED).map(|unit| String::from_utf8_lossy(unit)).collect();
    match units.len() - listed.len() {
        _ if listed.is_empty() => None,
        0 => Some(listed.join(", ")),
        more => Some(format!("{} and {more} more", listed.join(", "))),
    }
}

/// Removes the notices that a later run has made untrue.
pub fn withdraw(labels: &[Label], units_are_still_twice: bool) {
    let is_outdated = |notice: &[u8]| {
        let starts = |text: &str| notice.starts_with(text.as_bytes());
        starts(PREVIOUS) || starts(FAILED) || starts(TWICE) && !units_are_still_twice
    };
    let outdated =
        labels.iter().filter(|it| it.is_from(RUN) && it.facts(fact::NOTICE).any(is_outdated));
    remove(outdated.map(|label| &label.file));
}
