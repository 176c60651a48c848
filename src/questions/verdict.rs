//! What the rules have found: what tripped them, and what keeps them from being judged.

use std::collections::BTreeSet;

use super::breach::Breach;
use super::caveats::{Caveat, Unmatched};
use super::remarks;
use super::unknowns::{self, Unknowns};
use super::unseen::Unseen;
use crate::names::key::Key;
use crate::names::label::Label;
use crate::query::amounts::Amounts;
use crate::query::rule::Rule;
use crate::query::totals::Row;
use crate::read::inventory::Inventory;
use crate::read::measures::DEPTH;

#[derive(Default)]
pub struct Verdict<'a> {
    pub trips: Vec<Trip<'a>>,
    /// For each optimisation that must be kept, the loops or calls that lost it.
    pub losses: Vec<(&'static str, Vec<remarks::Change<'a>>)>,
    /// Why neither those nor their absence can be trusted.
    pub faults: Vec<Fault>,
    pub caveats: Vec<Caveat>,
}

/// A rule on a figure that tripped.
pub struct Trip<'a> {
    pub rule: &'a Rule,
    pub amounts: Amounts,
    /// The largest first.
    pub breaches: Vec<Breach>,
}

pub enum Fault {
    Unseen(Unseen),
    /// A rule matches no row on either side. The pattern is to blame, or else the filters.
    NoRows {
        rule: String,
        measure: &'static str,
        pattern: Option<Unmatched>,
    },
    /// The two sides measured different things.
    Unlike {
        rule: String,
    },
    /// These rows have not tripped the rule, but may be higher than they seem.
    LowerBounds {
        rule: String,
        rows: Vec<Vec<Label>>,
        unknowns: Unknowns,
    },
}

impl Fault {
    pub fn of_lower_bounds<'a>(
        rule: &Rule,
        measure: &str,
        rows: impl Iterator<Item = Row<'a>>,
        inventory: &Inventory,
    ) -> Option<Self> {
        let mut short = Vec::from_iter(rows.filter(|row| row.detail().flags.has(Key::LOWER_BOUND)));
        short.sort_by_cached_key(|row| {
            (-row.sum(), Vec::from_iter(row.labels().iter().map(Label::to_string)))
        });
        let unknowns =
            unknowns::behind(short.iter().copied().filter(|_| measure == DEPTH), inventory);
        let rows = Vec::from_iter(short.iter().map(|row| row.labels().into()));
        (!rows.is_empty()).then(|| Self::LowerBounds { rule: rule.text.clone(), rows, unknowns })
    }
}

impl Verdict<'_> {
    pub fn add_unseen(&mut self, mut unseen: BTreeSet<Unseen>) {
        unseen.retain(|new| {
            !self.faults.iter().any(|it| matches!(it, Fault::Unseen(known) if known == new))
        });
        self.faults.extend(unseen.into_iter().map(Fault::Unseen));
    }

    pub fn has_tripped(&self) -> bool {
        !self.trips.is_empty() || self.losses.iter().any(|(_, losses)| !losses.is_empty())
    }
}
