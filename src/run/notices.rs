//! The notices that a recording carries to everyone who reads it.

use std::collections::{BTreeSet, HashMap};

use super::folder::remove;
use super::label::{Label, RUN};
use crate::names::name::Name;
use crate::read::notice::Notice;

pub fn ambiguous(labels: &[Label]) -> BTreeSet<Notice> {
    let mut roots = HashMap::new();
    let compiles = labels
        .iter()
        .filter(|it| it.is_from("gcc") && !it.unit.starts_with(b"<") && !it.unit.starts_with(b"/"));
    let differs = |label: &&Label| {
        label
            .root()
            .is_some_and(|root| *roots.entry(label.unit.clone()).or_insert(root.to_vec()) != root)
    };
    compiles.filter(differs).map(|label| Notice::Ambiguous(Name::new(&label.unit))).collect()
}

/// Removes the notices that a later run has made untrue.
pub fn withdraw(labels: &[Label], units_are_still_twice: bool) {
    let is_outdated = |notice| match notice {
        Notice::Stale | Notice::Failed(_) => true,
        Notice::Twice(_) => !units_are_still_twice,
        _ => false,
    };
    let outdated = labels.iter().filter(|it| it.is_from(RUN) && it.notices().any(is_outdated));
    remove(outdated.map(|label| &label.file));
}
