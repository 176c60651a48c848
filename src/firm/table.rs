//! Distribution tables: counts by integer key, or by an object of the caller's.

// The caller's hash and comparison functions are called from here.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr;

use super::index::{Hashed, Index, near_hash};
use super::layout::{counter_t, distrib_cmp_fun, distrib_entry_t, distrib_hash_fun};
use super::order::{address_hash, average, in_set_order};

enum Keys {
    Integers,
    Objects { compare: distrib_cmp_fun, hash: distrib_hash_fun },
}

impl Keys {
    /// Whether two entries with one hash have the same key.
    fn are_equal(&self, held: &distrib_entry_t, wanted: &distrib_entry_t) -> bool {
        match *self {
            Keys::Integers => true,
            Keys::Objects { compare: None, .. } => held.object == wanted.object,
            // SAFETY: promised to `Table::of_objects`.
            Keys::Objects { compare: Some(compare), .. } => unsafe {
                compare(ptr::from_ref(held).cast(), ptr::from_ref(wanted).cast()) == 0
            },
        }
    }
}

struct Row {
    hash: u32,
    /// Boxed, because callers may keep the addresses that iteration gives them.
    entry: Box<distrib_entry_t>,
}

impl Hashed for Row {
    fn hash(&self) -> u32 {
        near_hash(0, self.hash.into())
    }
}

impl Row {
    fn key(&self) -> i32 {
        self.entry.object.addr() as i32
    }

    fn count(&self) -> u32 {
        self.entry.cnt.cnt[0]
    }
}

pub struct Table {
    keys: Keys,
    rows: Index<Row>,
}

impl Table {
    pub fn of_integers() -> Self {
        Self { keys: Keys::Integers, rows: Index::default() }
    }

    /// # Safety
    /// The functions must accept every object that the table will be given.
    pub unsafe fn of_objects(compare: distrib_cmp_fun, hash: distrib_hash_fun) -> Self {
        Self { keys: Keys::Objects { compare, hash }, rows: Index::default() }
    }

    /// Adds to an object's count, which starts at 0.
    #[inline]
    pub fn add(&mut self, object: *const c_void, amount: u32) {
        let wanted = distrib_entry_t { cnt: counter_t { cnt: [0] }, object };
        let hash = match self.keys {
            Keys::Integers => object.addr() as u32,
            Keys::Objects { hash: None, .. } => address_hash(object.addr()),
            // SAFETY: promised to `of_objects`.
            Keys::Objects { hash: Some(hash), .. } => unsafe { hash(object) },
        };
        let is_wanted = |row: &Row| row.hash == hash && self.keys.are_equal(&row.entry, &wanted);
        let found = self.rows.find(|| near_hash(0, hash.into()), is_wanted).map(|(row, _)| row);
        let row = found.unwrap_or_else(|| self.rows.insert(Row { hash, entry: Box::new(wanted) }));
        let [count] = &mut self.rows[row].entry.cnt.cnt;
        *count = count.wrapping_add(amount);
    }

    /// The sum of the counts.
    pub fn total(&self) -> u64 {
        self.rows.iter().map(|row| u64::from(row.count())).sum()
    }

    /// The mean count per object, or per integer from the lowest key to the highest.
    pub fn mean(&self) -> f64 {
        let keys = self.rows.iter().map(Row::key);
        let (Some(lowest), Some(highest)) = (keys.clone().min(), keys.max()) else {
            return 0.0;
        };
        let width = match self.keys {
            Keys::Integers => f64::from(highest.abs_diff(lowest)) + 1.0,
            Keys::Objects { .. } => f64::from(self.rows.len()),
        };
        self.total() as f64 / width
    }

    /// The mean key. Objects have none, and give the mean count.
    pub fn average(&self) -> f64 {
        match self.keys {
            Keys::Integers => average(self.ordered().iter().map(|row| (row.key(), row.count()))),
            Keys::Objects { .. } => self.mean(),
        }
    }

    /// The entries in libFirm's order, as addresses so that their visitor may use the table.
    pub fn entries(&self) -> Vec<*const distrib_entry_t> {
        self.ordered().into_iter().map(|row| &raw const *row.entry).collect()
    }

    fn ordered(&self) -> Vec<&Row> {
        in_set_order(self.rows.iter(), |row| row.hash)
    }
}
