//! Groups and their values, laid out flat: a build can have millions.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hasher};
use std::sync::Mutex;
use std::{io, mem};

use foldhash::HashMap;
use foldhash::fast::FixedState;
use hashbrown::HashTable;

use crate::names::key::{self, Key};
use crate::names::label::Label;
use crate::names::name::Name;
use crate::read::Sum;

/// The half-width of a 95% interval, in standard deviations.
const CONFIDENCE: f64 = 1.96;
/// Every file makes small tables, so below this their index grows faster.
const FEW_ROWS: usize = 1000;

#[derive(Clone, Default)]
pub struct Table {
    keys: Vec<Key>,
    /// For each row in turn, one for each key.
    labels: Vec<Label>,
    sums: Vec<Sum>,
    /// Ends at the last row that has any, so counts take no room here.
    details: Vec<Detail>,
    /// For each row and identity.
    once: HashMap<(u32, Name), Once>,
    index: HashTable<u32>,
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

/// What some measures know of a group besides its value.
#[derive(Clone, Copy, Default)]
pub struct Detail {
    /// The value with that of all that lies inside, when grouped by a chain's frames.
    pub total: Sum,
    /// In how many files the group appears, likewise.
    pub units: u32,
    /// Of the value and of the total, unless they are exact.
    pub variance: f64,
    pub total_variance: f64,
    /// How far its largest single row may differ in another run of the same work.
    pub drift: f64,
    /// The most files that hold one symbol of the group. 0 if none is shared.
    pub copies: u32,
    /// What the copies add up to, beyond the one that counts.
    pub repeated: Sum,
    pub flags: Flags,
    /// The largest value that has a path, with that path from its end.
    pub deepest: (u64, Label),
}

impl Detail {
    /// How far the true value may lie from the sampled one, 19 times in 20.
    pub fn error(&self) -> Sum {
        (CONFIDENCE * self.variance.sqrt()) as Sum
    }

    pub fn total_error(&self) -> Sum {
        (CONFIDENCE * self.total_variance.sqrt()) as Sum
    }

    fn add(&mut self, other: &Self) {
        self.total += other.total;
        self.units += other.units;
        self.variance += other.variance;
        self.total_variance += other.total_variance;
        self.drift = self.drift.max(other.drift);
        self.copies = self.copies.max(other.copies);
        self.repeated += other.repeated;
        self.flags.add(other.flags);
        self.add_path(other.deepest);
    }

    pub fn add_path(&mut self, other: (u64, Label)) {
        let is_first =
            || self.deepest.1.is_empty() || other.1.to_string() < self.deepest.1.to_string();
        if !other.1.is_empty()
            && (other.0 > self.deepest.0 || other.0 == self.deepest.0 && is_first())
        {
            self.deepest = other;
        }
    }
}

/// A set of flag keys.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Flags(u32);

impl Flags {
    /// The set of this one. Past 32 different flags in all the input, it is empty.
    pub fn of(flag: Key) -> Self {
        static KNOWN: Mutex<Vec<Key>> = Mutex::new(Vec::new());
        let mut known = KNOWN.lock().unwrap();
        let place = known.iter().position(|&key| key == flag).unwrap_or_else(|| {
            known.push(flag);
            known.len() - 1
        });
        Self(1_u32.checked_shl(place as u32).unwrap_or(0))
    }

    pub fn add(&mut self, other: Self) {
        self.0 |= other.0;
    }

    pub fn has(self, flag: Key) -> bool {
        self.0 & Self::of(flag).0 != 0
    }
}

/// One group of a table.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    table: &'a Table,
    pub place: u32,
}

impl<'a> Row<'a> {
    /// In the order of the table's keys.
    pub fn labels(self) -> &'a [Label] {
        labels_at(&self.table.labels, self.table.keys.len(), self.place)
    }

    /// Empty if the table lacks the key.
    pub fn label(self, key: Key) -> Label {
        self.table.column(key).map(|column| self.labels()[column]).unwrap_or_default()
    }

    pub fn name(self, key: Key) -> Name {
        self.label(key).name()
    }

    pub fn sum(self) -> Sum {
        self.table.sums[self.place as usize]
    }

    /// The sum, for a file that has 64 bits for it.
    pub fn narrow_sum(self, measure: &str) -> io::Result<i64> {
        let too_large =
            |_| io::Error::other(format!("a {measure} of {} is beyond 64 bits", self.sum()));
        self.sum().try_into().map_err(too_large)
    }

    #[inline]
    pub fn detail(self) -> Detail {
        self.table.details.get(self.place as usize).copied().unwrap_or_default()
    }
}

impl Table {
    pub fn new(keys: Vec<Key>) -> Self {
        Self { keys, ..Self::default() }
    }

    pub fn keys(&self) -> &[Key] {
        &self.keys
    }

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
        self.sums.len()
    }

    pub fn is_empty(&self) -> bool {
        self.sums.is_empty()
    }

    pub fn row(&self, place: u32) -> Row<'_> {
        Row { table: self, place }
    }

    /// In no fixed order.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        (0..self.len() as u32).map(|place| self.row(place))
    }

    pub fn find(&self, group: &[Label]) -> Option<Row<'_>> {
        let found = self.index.find(hash(group), |&place| self.row(place).labels() == group);
        found.map(|&place| self.row(place))
    }

    /// The place of a group, which is added if it is new.
    #[inline]
    pub fn place(&mut self, group: &[Label]) -> u32 {
        let hashed = hash(group);
        let is_it = |place: &u32| labels_at(&self.labels, group.len(), *place) == group;
        self.index.find(hashed, is_it).copied().unwrap_or_else(|| self.push(hashed, group))
    }

    #[inline]
    fn push(&mut self, hashed: u64, group: &[Label]) -> u32 {
        if self.index.len() == self.index.capacity() {
            self.make_room();
        }
        let place = u32::try_from(self.len()).expect("memory runs out before 4 billion groups");
        self.index.insert_unique(hashed, place, |_| unreachable!("there is room"));
        self.labels.extend_from_slice(group);
        self.sums.push(0);
        place
    }

    /// The index could grow by itself, but would then visit the rows out of order, and miss the
    /// cache at each.
    #[cold]
    fn make_room(&mut self) {
        let factor = if self.len() < FEW_ROWS { 4 } else { 2 };
        let mut index = HashTable::with_capacity((factor * self.len()).max(14));
        self.index = HashTable::new();
        for row in self.rows() {
            index.insert_unique(hash(row.labels()), row.place, |_| unreachable!("there is room"));
        }
        self.index = index;
    }

    #[inline]
    pub fn add(&mut self, place: u32, amount: Sum) {
        self.sums[place as usize] += amount;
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
        self.once.iter().map(move |(&(place, identity), it)| (place, identity, it.value, files(it)))
    }

    pub fn detail_mut(&mut self, place: u32) -> &mut Detail {
        if self.details.len() <= place as usize {
            self.details.resize(place as usize + 1, Detail::default());
        }
        &mut self.details[place as usize]
    }

    /// Takes in the rows of other files. The keys become those of both.
    pub fn merge(&mut self, mut other: Self) {
        if self.len() < other.len() || self.is_empty() && self.keys.is_empty() {
            mem::swap(self, &mut other);
        }
        if other.keys.iter().any(|key| !self.keys.contains(key)) {
            *self = self.regrouped(&key::union(&self.keys, &other.keys));
        }
        other.index = HashTable::new();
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
        for (&(place, identity), &Once { value, .. }) in
            other.once.iter().filter(|it| !it.1.is_overridden)
        {
            let twin = Some(other.row(place)).filter(|twin| twin.sum() == value);
            if let Some(row) = twin.and_then(|twin| self.find(twin.labels())) {
                let (place, sum) = (row.place, row.sum());
                self.once
                    .insert((place, identity), Once { value: sum, files: 1, is_overridden: false });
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
            if let Some(detail) = other.details.get(row.place as usize) {
                self.detail_mut(place).add(detail);
            }
        }
        for (&(row, identity), &counted) in &other.once {
            if let Some(place) = places[row as usize] {
                self.keep_largest(place, identity, counted);
            }
        }
    }

    /// Takes back the lesser of two values with one identity, both of which are in the sum.
    fn keep_largest(&mut self, place: u32, identity: Name, other: Once) {
        let Some(known) = self.once.get_mut(&(place, identity)) else {
            self.once.insert((place, identity), Once { files: other.files.max(1), ..other });
            return;
        };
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

#[inline]
fn labels_at(labels: &[Label], width: usize, place: u32) -> &[Label] {
    &labels[place as usize * width..][..width]
}

#[inline]
fn hash(group: &[Label]) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    // All of a table's groups have one length, and the hasher takes a word at a time.
    let (pairs, rest) = group.as_chunks();
    let word = |label: Label| u64::from(label.bits());
    pairs.iter().for_each(|&[a, b]| hasher.write_u64(word(a) << 32 | word(b)));
    rest.iter().for_each(|&label| hasher.write_u64(word(label)));
    hasher.finish()
}
