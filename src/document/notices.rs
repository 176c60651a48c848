//! A recording's notices, in words.

use std::collections::BTreeSet;

use super::text;
use crate::read::notice::Notice;

const UNITS_NAMED: usize = 5;

/// One sentence for each, except that those about units share one for each kind.
pub fn sentences(notices: &BTreeSet<Notice>) -> Vec<String> {
    let (mut sentences, mut twice, mut ambiguous) = (Vec::new(), Vec::new(), Vec::new());
    for &notice in notices {
        match notice {
            Notice::Failed(status) => sentences.push(format!(
                "the build did not finish, so the recording may lack some of its units ({status})"
            )),
            Notice::Stale => sentences.push(
                "this recording is from an earlier build: the last run recorded no compile".into(),
            ),
            Notice::Twice(unit) => twice.push(unit),
            Notice::Ambiguous(unit) => ambiguous.push(unit),
            Notice::Other(words) => sentences.push(words.to_string()),
        }
    }
    let lists = [
        (
            "counted twice, since --append added to an earlier compile where --update would replace it",
            twice,
        ),
        ("files of different trees share a name, and --root DIR would tell them apart", ambiguous),
    ];
    for (words, units) in lists.into_iter().filter(|list| !list.1.is_empty()) {
        sentences.push(format!("{words}: {}", text::some_of(units, UNITS_NAMED)));
    }
    sentences
}
