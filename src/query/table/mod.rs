//! Groups and their values, laid out flat: a build can have millions.

mod detail;
mod groups;
mod sums;

use std::borrow::Cow;
use std::{io, mem};

use self::detail::Details;
pub use self::detail::{Detail, Flags};
use self::groups::Groups;
use self::sums::SumColumn;
use crate::names::key::{self, Key};
use crate::names::label::Label;
use crate::names::name::Name;
use crate::read::Sum;

#[derive(Clone, Default)]
pub struct Table {
    keys: Vec<Key>,
    groups: Groups,
    sums: SumColumn,
    details: Details,
    /// Pairs of a row's place and an identity. `once` has an entry for each.
    identities: Groups,
    once: Vec<Once>,
}

#[derive(Clone, Copy)]
struct Once {
    /// The one value that is in the row's sum.
    value: Sum,
    /// How many files had one. It is 0 for a value from the file that the table is of.
    files: u32,
    /// Whether something else takes the place of all the values, so that none counts.
    is_overridden: bool,
}

/// One group of a table.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    table: &'a Table,
    pub place: u32,
}

impl<'a> Row<'a> {
    /// In the order of the table's keys.
    #[inline]
    pub fn labels(self) -> &'a [Label] {
        self.table.groups.get(self.place, self.table.keys.len())
    }

    /// Empty if the table lacks the key.
    #[inline]
    pub fn label(self, key: Key) -> Label {
        self.table.column(key).map(|column| self.labels()[column]).unwrap_or_default()
    }

    #[inline]
    pub fn name(self, key: Key) -> Name {
        self.label(key).name()
    }

    #[inline]
    pub fn sum(self) -> Sum {
        self.table.sums.get(self.place)
    }

    /// The sum, for a file that has 64 bits for it.
    pub fn narrow_sum(self, measure: &str) -> io::Result<i64> {
        let too_large =
            |_| io::Error::other(format!("a {measure} of {} is beyond 64 bits", self.sum()));
        self.sum().try_into().map_err(too_large)
    }

    #[inline]
    pub fn detail(self) -> Detail {
        self.table.details.get(self.place).copied().unwrap_or_default()
    }
}

impl Table {
    pub fn new(keys: Vec<Key>) -> Self {
        Self { keys, ..Self::default() }
    }

    pub fn keys(&self) -> &[Key] {
        &self.keys
    }

    #[inline]
    pub fn column(&self, key: Key) -> Option<usize> {
        self.keys.iter().position(|&own| own == key)
    }

    pub fn has_functions(&self) -> bool {
        self.keys.iter().any(|key| [Key::FUNCTION, Key::SOURCE].contains(key))
    }

    /// The label that all rows have under a key, if they have one.
    pub fn only(&self, key: Key) -> Option<Label> {
        let mut labels = self.rows().map(|row| row.label(key));
        labels.next().filter(|&first| labels.all(|it| it == first))
    }

    pub fn has_several_programs(&self) -> bool {
        !self.is_empty() && self.only(Key::PROGRAM).is_none()
    }

    pub fn len(&self) -> usize {
        self.groups.len() as usize
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn row(&self, place: u32) -> Row<'_> {
        Row { table: self, place }
    }

    /// In no fixed order.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        (0..self.len() as u32).map(|place| self.row(place))
    }

    pub fn find(&self, group: &[Label]) -> Option<Row<'_>> {
        self.groups.find(group).map(|place| self.row(place))
    }

    /// The place of a group, which is added if it is new.
    #[inline]
    pub fn place(&mut self, group: &[Label]) -> u32 {
        let place = self.groups.place(group);
        self.sums.open(place);
        place
    }

    #[inline]
    pub fn add(&mut self, place: u32, amount: Sum) {
        self.sums.add(place, amount);
    }

    /// Adds a value of one file. Of all those with this identity, only the largest counts.
    pub fn add_once(&mut self, place: u32, identity: Name, amount: Sum) {
        self.add(place, amount);
        self.keep_largest(place, identity, Once { value: amount, files: 0, is_overridden: false });
    }

    /// Lets none of the values with this identity count.
    pub fn override_once(&mut self, place: u32, identity: Name) {
        self.keep_largest(place, identity, Once { value: 0, files: 0, is_overridden: true });
    }

    /// The values that count once: each with its row's place, its identity, and how many files had
    /// it. One that overrides the others has no files.
    pub fn counted_once(&self) -> impl Iterator<Item = (u32, Name, Sum, u32)> {
        let files = |it: &Once| if it.is_overridden { 0 } else { it.files };
        self.onces().map(move |(place, identity, it)| (place, identity, it.value, files(&it)))
    }

    fn onces(&self) -> impl Iterator<Item = (u32, Name, Once)> {
        (0..).zip(&self.once).map(|(at, &once)| {
            let pair = self.identities.get(at, 2);
            (pair[0].bits(), pair[1].name(), once)
        })
    }

    /// `None` if the row had no value with this identity, and now has `first`.
    fn known_once(&mut self, place: u32, identity: Name, first: Once) -> Option<&mut Once> {
        let at = self.identities.place(&[Label::from_bits(place), identity.into()]) as usize;
        if at == self.once.len() {
            self.once.push(first);
            return None;
        }
        Some(&mut self.once[at])
    }

    #[inline]
    pub fn detail_mut(&mut self, place: u32) -> &mut Detail {
        self.details.get_mut(place)
    }

    /// Takes in the rows of other files. The keys become those of both.
    pub fn merge(&mut self, mut other: Self) {
        if self.len() < other.len() || self.is_empty() && self.keys.is_empty() {
            mem::swap(self, &mut other);
        }
        if other.keys.iter().any(|key| !self.keys.contains(key)) {
            *self = self.regrouped(&key::union(&self.keys, &other.keys));
        }
        self.absorb(&other, |_, _| true);
    }

    /// The same rows by other keys. Those that the table lacks are empty.
    pub fn regrouped(&self, keys: &[Key]) -> Self {
        self.rewritten(keys, |_, _| true)
    }

    /// The same for the rows of one file, in which a group is still in one unit at most.
    pub fn of_one_file_by(&self, keys: &[Key]) -> Self {
        let mut table = self.regrouped(keys);
        table.details.iter_mut().for_each(|detail| detail.units = detail.units.min(1));
        table
    }

    /// The same, with no copy if it has those keys already.
    pub fn by(&self, keys: &[Key]) -> Cow<'_, Self> {
        if self.keys == keys { Cow::Borrowed(self) } else { Cow::Owned(self.regrouped(keys)) }
    }

    pub fn into_by(self, keys: &[Key]) -> Self {
        if self.keys == keys { self } else { self.regrouped(keys) }
    }

    /// Gives each row the identity that the whole of its twin in `other` has, if any.
    pub fn take_identities(&mut self, other: &Self) {
        for (place, identity, Once { value, .. }) in other.onces().filter(|it| !it.2.is_overridden)
        {
            let twin = Some(other.row(place)).filter(|twin| twin.sum() == value);
            if let Some(row) = twin.and_then(|twin| self.find(twin.labels())) {
                let once = Once { value: row.sum(), files: 1, is_overridden: false };
                if let Some(known) = self.known_once(row.place, identity, once) {
                    *known = once;
                }
            }
        }
    }

    /// As [`regrouped`](Self::regrouped), but `rewrite` sees each row with its new group, which it
    /// may change, and says whether to keep it.
    pub fn rewritten(&self, keys: &[Key], rewrite: impl FnMut(Row, &mut [Label]) -> bool) -> Self {
        let mut table = Self::new(keys.into());
        table.absorb(self, rewrite);
        table
    }

    /// The value of all rows as one group.
    pub fn whole(&self) -> Sum {
        self.regrouped(&[]).rows().next().map_or(0, Row::sum)
    }

    fn absorb(&mut self, other: &Self, mut rewrite: impl FnMut(Row, &mut [Label]) -> bool) {
        let columns: Vec<_> = self.keys.iter().map(|&key| other.column(key)).collect();
        let mut group = vec![Label::default(); columns.len()];
        let mut places = Vec::new();
        for row in other.rows() {
            let labels = row.labels();
            for (label, column) in group.iter_mut().zip(&columns) {
                *label = column.map(|column| labels[column]).unwrap_or_default();
            }
            let place = rewrite(row, &mut group).then(|| self.place(&group));
            if !other.once.is_empty() {
                places.push(place);
            }
            let Some(place) = place else { continue };
            self.add(place, row.sum());
            if let Some(detail) = other.details.get(row.place) {
                self.detail_mut(place).add(detail);
            }
        }
        for (row, identity, counted) in other.onces() {
            if let Some(place) = places[row as usize] {
                self.keep_largest(place, identity, counted);
            }
        }
    }

    /// Takes back the lesser of two values with one identity, both of which are in the sum.
    fn keep_largest(&mut self, place: u32, identity: Name, other: Once) {
        let first = Once { files: other.files.max(1), ..other };
        let Some(known) = self.known_once(place, identity, first) else { return };
        let is_overridden = known.is_overridden || other.is_overridden;
        let value = if is_overridden { 0 } else { known.value.max(other.value) };
        let (lesser, copies) = (known.value + other.value - value, known.files + other.files);
        *known = Once { value, files: copies, is_overridden };
        self.add(place, -lesser);
        // The rivals for a maximum have no identity, and are no copies of each other.
        if other.files > 0 && !identity.is_empty() && !is_overridden {
            let detail = self.detail_mut(place);
            detail.copies = detail.copies.max(copies);
            detail.repeated += lesser;
        }
    }
}
