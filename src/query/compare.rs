//! Sets two tables side by side, and tells their changes from noise.

use std::borrow::Cow;

use super::order;
use super::totals::{Detail, Row, Sum, Table};
use crate::names::label::Label;
use crate::pair::Pair;

/// Two tables with the same keys.
#[derive(Clone, Copy)]
pub struct Comparison<'a>(pub Pair<&'a Table>);

/// A group's place on each side. It is small, because there can be millions to sort.
#[derive(Clone, Copy)]
pub struct Places(Pair<u32>);

const ABSENT: u32 = u32::MAX;

/// One group on both sides.
#[derive(Clone, Copy)]
pub struct Change<'a> {
    pub rows: Pair<Option<Row<'a>>>,
}

/// One figure before and after. Every command judges a change by this.
#[derive(Clone, Copy, Default)]
pub struct Shift {
    /// A side that lacks the row has none, which counts as 0.
    pub values: Pair<Option<Sum>>,
    variance: f64,
    drift: f64,
}

impl<'a> Comparison<'a> {
    pub fn of(tables: &'a Pair<Cow<Table>>) -> Self {
        Self(tables.as_ref().map(|table| &**table))
    }

    /// Every group that either side has, in no fixed order.
    pub fn all(self) -> impl Iterator<Item = Places> {
        let Pair { old, new } = self.0;
        // In a loop of their own, the searches wait for memory together.
        let partner = |row: Row| new.find(row.labels()).map_or(ABSENT, |it| it.place);
        let partners: Vec<_> = old.rows().map(partner).collect();
        let mut is_added = vec![true; new.len()];
        for &place in partners.iter().filter(|&&place| place != ABSENT) {
            is_added[place as usize] = false;
        }
        let kept = (0..).zip(partners).map(|(old, new)| Places(Pair { old, new }));
        let added = (0..).zip(is_added).filter(|&(_, is_added)| is_added);
        kept.chain(added.map(|(new, _)| Places(Pair { old: ABSENT, new })))
    }

    pub fn change(self, Places(places): Places) -> Change<'a> {
        let row = |(table, place): (&'a Table, u32)| (place != ABSENT).then(|| table.row(place));
        Change { rows: self.0.zip(places).map(row) }
    }

    pub fn changes(self) -> impl Iterator<Item = Change<'a>> {
        self.all().map(move |group| self.change(group))
    }

    pub fn find(self, group: &[Label]) -> Change<'a> {
        Change { rows: self.0.map(|table| table.find(group)) }
    }

    /// The changes that `wanted` accepts, the largest first, whichever its direction.
    pub fn largest(self, wanted: impl Fn(Change) -> bool) -> Vec<Places> {
        let mut groups: Vec<_> = self.all().filter(|&group| wanted(self.change(group))).collect();
        order::sort(&mut groups, |group| {
            let change = self.change(group);
            (change.own().delta().abs(), change.labels())
        });
        groups
    }

    /// All rows as one.
    pub fn whole(self) -> Shift {
        let wholes = self.0.map(|table| table.regrouped(&[]));
        Comparison(wholes.as_ref()).find(&[]).own()
    }
}

impl<'a> Change<'a> {
    /// The row of either side, for its labels.
    pub fn row(self) -> Row<'a> {
        self.rows.new.or(self.rows.old).expect("a group is on at least one side")
    }

    pub fn labels(self) -> &'a [Label] {
        self.row().labels()
    }

    pub fn details(self) -> Pair<Detail> {
        self.rows.map(|row| row.map(Row::detail).unwrap_or_default())
    }

    #[inline]
    pub fn own(self) -> Shift {
        self.shift(Row::sum, |detail| detail.variance)
    }

    /// With all that lies inside a header or template.
    pub fn total(self) -> Shift {
        self.shift(|row| row.detail().total, |detail| detail.total_variance)
    }

    #[inline]
    fn shift(self, value: fn(Row<'a>) -> Sum, variance: fn(&Detail) -> f64) -> Shift {
        let Pair { old, new } = self.details();
        let values = self.rows.map(|row| row.map(value));
        Shift { values, variance: variance(&old) + variance(&new), drift: old.drift.max(new.drift) }
    }

    pub fn differs(self) -> bool {
        let Pair { old, new } = self.details();
        self.own().delta() != 0 || old.total != new.total || old.flags != new.flags
    }

    /// Whether noise cannot explain it, as one of `among` rows.
    pub fn is_real(self, among: usize) -> bool {
        let Pair { old, new } = self.details();
        self.own().is_real(among) || self.total().is_real(among) || old.flags != new.flags
    }
}

impl Shift {
    pub fn exact(sums: Pair<Sum>) -> Self {
        Self { values: sums.map(Some), ..Self::default() }
    }

    pub fn sums(self) -> Pair<Sum> {
        self.values.map(Option::unwrap_or_default)
    }

    pub fn delta(self) -> Sum {
        self.sums().new - self.sums().old
    }

    /// How far two runs of one build may differ, in one of `among` rows that are looked at. The
    /// more rows, the further the unluckiest strays. This holds for all, 19 times in 20.
    pub fn noise(self, among: usize) -> Sum {
        let chance = 2.0 * (20.0 * among.max(1) as f64).ln() * self.variance;
        chance.sqrt().max(self.drift) as Sum
    }

    /// Any change in an exact measure is.
    pub fn is_real(self, among: usize) -> bool {
        self.delta() != 0 && self.delta().abs() > self.noise(among)
    }
}
