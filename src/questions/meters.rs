//! Whether two builds' work can be compared. It is estimated from what a compiler counts, and
//! another compiler, or another model of ours, makes something else of the same source.

use std::collections::{BTreeMap, BTreeSet};

use dropstat::record::fact;

use crate::names::name::Name;
use crate::pair::Pair;
use crate::read::inventory::{Inventory, Process};
use crate::read::measures::WORK;

/// A compiler's name, version and target, and the model.
pub type Meter = [Name; 4];

/// Those of each unit.
#[derive(Default)]
pub struct Meters(BTreeMap<Name, BTreeSet<Meter>>);

impl Meters {
    /// Any other measure has none.
    pub fn of(inventory: &Inventory, measure: &str) -> Self {
        let mut meters = Self::default();
        let is_metered = |it: &&Process| {
            measure == WORK && it.is_admitted && it.fact(fact::WORK_MODEL).is_some()
        };
        for process in inventory.compiles().filter(is_metered) {
            let facts = [fact::COMPILER, fact::VERSION, fact::TARGET, fact::WORK_MODEL];
            let meter = facts.map(|name| Name::of_text(process.fact(name).unwrap_or_default()));
            meters.0.entry(process.unit()).or_default().insert(meter);
        }
        meters
    }

    /// One of each side that differ, if any unit's do, or if the sides have none in common.
    pub fn mismatch(sides: Pair<&Self>) -> Option<Pair<Meter>> {
        let Pair { old, new } = sides.map(|side| &side.0);
        let shared = old.iter().filter_map(|(unit, old)| Some(Pair { old, new: new.get(unit)? }));
        // A source that is compiled once more or once less, as for another target, has changed in truth.
        let are_apart =
            |it: &Pair<&BTreeSet<Meter>>| !it.old.is_subset(it.new) && !it.new.is_subset(it.old);
        let all = sides.map(|side| BTreeSet::from_iter(side.0.values().flatten().copied()));
        let whole = Some(all.as_ref()).filter(|all| all.old.is_disjoint(all.new));
        let Pair { old, new } = shared.chain(whole).find(are_apart)?;
        Pair { old: old.difference(new).next().copied(), new: new.difference(old).next().copied() }
            .both()
    }
}
