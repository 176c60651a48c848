//! One measure of two builds: which rows changed, the largest change first.

use std::borrow::Cow;

use super::report::is_external;
use crate::names::key::Key;
use crate::pair::Pair;
use crate::query::amounts::Amounts;
use crate::query::compare::{Change, Comparison, Places};
use crate::query::counters::{self, counter_of, is_bookkeeping};
use crate::query::pairing::Paired;
use crate::query::totals::{Table, Totals};
use crate::read::filter::Filter;

pub struct Diff<'a> {
    pub amounts: Amounts,
    pub paired: &'a Paired<'a>,
    /// By the keys asked for, and for people also by any that keep unlike counters or namesakes apart.
    tables: Pair<Cow<'a, Table>>,
    /// Each with the number of other counters that it stands for.
    pub rows: Vec<(Places, usize)>,
    /// The counters that only one of two different compilers counted.
    pub one_sided: Vec<Places>,
    pub stands_for_others: bool,
    /// How many rows there are, and how many of them went up, went down and are bookkeeping.
    pub among: usize,
    pub up: usize,
    pub down: usize,
    pub set_aside: usize,
    /// Whether a side is a report that was saved without its counters.
    pub lacks_counters: bool,
}

/// What people are shown, and programs are not.
pub struct ForPeople<'a> {
    pub filter: &'a Filter,
    pub compilers_differ: bool,
    pub has_chosen_keys: bool,
}

impl<'a> Diff<'a> {
    /// Programs get every row that differs. People get those that noise cannot explain.
    pub fn new(
        measure: &'static str,
        sides: Pair<&Totals>,
        paired: &'a Paired,
        people: Option<ForPeople>,
    ) -> Self {
        let amounts = Amounts::new(measure, sides);
        let mut by = sides.new.by.clone();
        if people.as_ref().is_some_and(|people| !people.has_chosen_keys) {
            // A saved report has the keys that a measure keeps for JSON, such as the line of a
            // remark. By those, one added line would show as a change in every row below it.
            let declared = sides.into_iter().flat_map(|side| &side.declarations);
            let hidden: Vec<_> =
                declared.flat_map(|it| &it.default_keys[it.brief_keys().len()..]).collect();
            let brief: Vec<_> = by.iter().copied().filter(|key| !hidden.contains(&key)).collect();
            by = if brief.is_empty() { by } else { brief };
        }
        let parts_counters = amounts.is_of_counters && people.is_some();
        let keys = if parts_counters { counters::keys_apart(sides) } else { by.clone() };
        let tables = if people.is_some() && !parts_counters {
            paired.telling_rows(&keys)
        } else {
            paired.by(&keys)
        };
        let comparison = Comparison::of(&tables);
        let among = comparison.all().count();
        let changed = comparison
            .largest(|it| if people.is_some() { it.is_real(among) } else { it.differs() });

        let (mut rows, mut one_sided, mut set_aside, mut up) = (Vec::new(), Vec::new(), 0, 0);
        let filter = people.as_ref().map(|people| people.filter);
        let curator = people.filter(|_| parts_counters);
        let hides_bookkeeping = curator.as_ref().is_some_and(|it| !it.filter.selects(Key::COUNTER));
        let lone =
            curator.filter(|it| it.compilers_differ).map(|_| counters::one_sided(comparison.0));
        for places in changed {
            match comparison.change(places) {
                change if filter.is_some_and(|it| is_external(change.row(), &amounts, it)) => {
                    set_aside += 1
                }
                change if hides_bookkeeping && is_bookkeeping(change.row()) => set_aside += 1,
                change
                    if lone.as_ref().is_some_and(|it| it.contains(&counter_of(change.row()))) =>
                {
                    one_sided.push(places);
                }
                change => {
                    up += usize::from((change.own().delta(), change.total().delta()) > (0, 0));
                    rows.push(places);
                }
            }
        }
        let (down, stands_for_others) = (rows.len() - up, keys.len() > by.len());
        let rows = match stands_for_others {
            true => counters::leaders(rows, by.len(), |places| comparison.change(places).labels()),
            false => rows.into_iter().map(|places| (places, 0)).collect(),
        };
        let lacks_counters = !sides.all(|side| side.is_saved_by(Key::COUNTER));
        Self {
            amounts,
            paired,
            tables,
            rows,
            one_sided,
            stands_for_others,
            among,
            up,
            down,
            set_aside,
            lacks_counters,
        }
    }

    pub fn comparison(&self) -> Comparison<'_> {
        Comparison::of(&self.tables)
    }

    pub fn change(&self, places: Places) -> Change<'_> {
        self.comparison().change(places)
    }
}
