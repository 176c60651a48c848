//! What makes a depth a lower bound, and the settings that name nothing.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::caveats::Unmatched;
use super::refusal::Refusal;
use crate::names::key::Key;
use crate::names::label::Label;
use crate::names::name::Name;
use crate::query::totals::Row;
use crate::read::depth::{Assumptions, Gap};
use crate::read::inventory::Inventory;

pub type Unknowns = BTreeSet<(Gap, Name)>;

/// Those that the functions of these rows of `depth` can reach.
pub fn behind<'a>(rows: impl IntoIterator<Item = Row<'a>>, inventory: &Inventory) -> Unknowns {
    let rows = rows.into_iter().filter(|row| row.detail().flags.has(Key::LOWER_BOUND));
    let starts = HashSet::from_iter(
        rows.map(|row| [Key::PROGRAM, Key::FUNCTION, Key::SOURCE].map(|key| row.label(key))),
    );
    let gaps = inventory.depths().flat_map(|depths| {
        depths.gaps(|function| {
            let source = function.source();
            // A row has each of these labels, or lacks the key.
            let own = [depths.program, function, source].map(Label::from);
            (0..8).any(|lacking: usize| {
                starts.contains(
                    &[0, 1, 2]
                        .map(|it| if lacking >> it & 1 == 1 { Label::default() } else { own[it] }),
                )
            })
        })
    });
    gaps.collect()
}

/// Fails if depths were worked out, and a setting is about no function of any program.
pub fn require_matches(assumptions: &Assumptions, inventory: &Inventory) -> Result<(), Refusal> {
    let programs = inventory.depths().filter(|it| it.names().next().is_some());
    let is_idle = |id: &_| {
        programs.clone().next().is_some() && !programs.clone().any(|it| it.matched.contains(id))
    };
    let Some(setting) = assumptions.settings().find(|it| is_idle(&it.id())) else { return Ok(()) };
    let nearest = setting.pattern.nearest(programs.flat_map(|it| it.names()));
    let pattern = Unmatched { key: Key::FUNCTION, pattern: setting.pattern.text.clone(), nearest };
    Err(Refusal::IdleSetting { file: assumptions.file.clone(), line: setting.line, pattern })
}
