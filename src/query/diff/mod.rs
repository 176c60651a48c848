//! Compares two sets of totals, and tests the changes against rules.

pub mod pairing;
pub mod rule;

use super::order;
use super::totals::{Detail, Row, Sum, Table};
use crate::names::label::Label;

/// Two tables with the same keys.
#[derive(Clone, Copy)]
pub struct Comparison<'a>(pub [&'a Table; 2]);

/// A group's place on each side. It is small, because there can be millions to sort.
#[derive(Clone, Copy)]
pub struct Places([u32; 2]);

const ABSENT: u32 = u32::MAX;

/// One group on both sides. A side that lacks it has 0.
#[derive(Clone, Copy)]
pub struct Change<'a> {
    rows: [Option<Row<'a>>; 2],
}

impl<'a> Comparison<'a> {
    /// Every group that either side has, in no fixed order.
    pub fn all(self) -> impl Iterator<Item = Places> {
        let [old, new] = self.0;
        // In a loop of their own, the searches wait for memory together.
        let partner = |row: Row| new.find(row.labels()).map_or(ABSENT, |it| it.place);
        let partners: Vec<_> = old.rows().map(partner).collect();
        let mut is_added = vec![true; new.len()];
        for &place in partners.iter().filter(|&&place| place != ABSENT) {
            is_added[place as usize] = false;
        }
        let kept = (0..).zip(partners).map(|(old, new)| Places([old, new]));
        let added = (0..).zip(is_added).filter(|&(_, is_added)| is_added);
        kept.chain(added.map(|(new, _)| Places([ABSENT, new])))
    }

    pub fn change(self, Places(places): Places) -> Change<'a> {
        Change { rows: [0, 1].map(|at| (places[at] != ABSENT).then(|| self.0[at].row(places[at]))) }
    }

    /// The changes that `wanted` accepts, largest first.
    pub fn largest(
        self,
        wanted: impl Fn(Change) -> bool,
    ) -> impl ExactSizeIterator<Item = Change<'a>> + Clone {
        self.in_order(self.all().filter(|&group| wanted(self.change(group))).collect())
    }

    /// Largest change first, whichever its direction.
    pub fn in_order(
        self,
        mut groups: Vec<Places>,
    ) -> impl ExactSizeIterator<Item = Change<'a>> + Clone {
        order::sort(&mut groups, |group| {
            let change = self.change(group);
            (change.delta().abs(), change.labels())
        });
        groups.into_iter().map(move |group| self.change(group))
    }
}

impl<'a> Change<'a> {
    /// The row of either side, for its labels.
    pub fn row(self) -> Row<'a> {
        self.rows[1].or(self.rows[0]).expect("a group is on at least one side")
    }

    pub fn labels(self) -> &'a [Label] {
        self.row().labels()
    }

    /// Old, then new.
    pub fn sums(self) -> [Sum; 2] {
        self.rows.map(|row| row.map_or(0, Row::sum))
    }

    pub fn details(self) -> [Detail; 2] {
        self.rows.map(|row| row.map(Row::detail).unwrap_or_default())
    }

    pub fn delta(self) -> Sum {
        let [old, new] = self.sums();
        new - old
    }

    /// The change in the inclusive total.
    pub fn total_delta(self) -> Sum {
        let [old, new] = self.details();
        new.total - old.total
    }

    pub fn differs(self) -> bool {
        let [old, new] = self.details();
        self.delta() != 0 || old.total != new.total || old.flags != new.flags
    }

    /// How far sampling alone may move the value, when it is one of `among` that are looked at.
    /// The more rows, the further the unluckiest strays. This holds for all, 19 times in 20.
    pub fn noise(self, among: usize) -> Sum {
        noise(self.details().map(|side| side.variance), among)
    }

    pub fn total_noise(self, among: usize) -> Sum {
        noise(self.details().map(|side| side.total_variance), among)
    }

    /// Whether sampling alone cannot explain it. Any change in an exact measure is certain.
    pub fn is_certain(self, among: usize) -> bool {
        let [old, new] = self.details();
        self.delta().abs() > self.noise(among)
            || self.total_delta().abs() > self.total_noise(among)
            || old.flags != new.flags
    }
}

fn noise([old, new]: [f64; 2], among: usize) -> Sum {
    (2.0 * (20.0 * among.max(1) as f64).ln() * (old + new)).sqrt() as Sum
}
