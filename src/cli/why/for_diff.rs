//! What `diff` and `summary` say about decisions. Each side is an answer to [`remarks::query`].

use super::sarif::Finding;
use super::words;
use crate::names::name::Name;
use crate::pair::Pair;
use crate::query::totals::Totals;
use crate::questions::remarks::{self, Change, INLINE, Remark, Turn};

/// A sentence for each loop or call that has lost this optimization.
pub fn losses(topic: &str, sides: [&Totals; 2]) -> Vec<String> {
    with_changes(sides, |_, changes| {
        let lost = changes.iter().filter(|change| is_loss(change, topic));
        let describe = |change: &Change| {
            let remark = change.latest();
            format!(
                "{}: {}{}",
                words::place(remark),
                words::change(change),
                words::copy(remark, None)
            )
        };
        lost.map(describe).collect()
    })
}

/// The losses and gains. A loss of one of the `gated` optimizations is an error.
pub fn findings(gated: &[&str], sides: [&Totals; 2]) -> Vec<Finding> {
    with_changes(sides, |_, changes| {
        let flips = changes.iter().filter(|change| change.turn <= Turn::Gained);
        let trips = |change| gated.iter().any(|topic| is_loss(change, topic));
        flips.filter_map(|change| Finding::of_change(change, trips(change))).collect()
    })
}

/// For each function as written, a line for each decision that changed in it or on a call to it,
/// the most telling first.
pub fn decisions_behind(functions: &[Name], sides: [&Totals; 2]) -> Vec<Vec<String>> {
    if sides.iter().any(|side| side.declaration().is_none()) {
        return vec![Vec::new(); functions.len()];
    }
    with_changes(sides, |sides, changes| {
        let describe = |(function, mut found): (&Name, Vec<Change>)| {
            found.sort_by_key(Change::rank);
            // Whether a function has a body of its own is decided where it is called.
            let calls_it = |change: &&Change| {
                let call = change.latest();
                let is_call = call.topic() == INLINE && call.target() == *function;
                is_call
                    && call.source != *function
                    && [Turn::Lost, Turn::Gained].contains(&change.turn)
            };
            found.extend(changes.iter().filter(calls_it));
            found.iter().map(|change| words::change_line(change, Some(function.as_str()))).collect()
        };
        functions.iter().zip(remarks::behind(functions, sides, changes)).map(describe).collect()
    })
}

fn is_loss(change: &Change, topic: &str) -> bool {
    change.turn == Turn::Lost && change.latest().topic() == topic
}

fn with_changes<T>(sides: [&Totals; 2], work: impl FnOnce(Pair<&[Remark]>, &[Change]) -> T) -> T {
    let [old, new] = sides.map(remarks::read);
    let sides = Pair { old: &old[..], new: &new[..] };
    work(sides, &remarks::compare(sides))
}
