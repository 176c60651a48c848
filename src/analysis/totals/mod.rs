//! Adds up the rows of many files. Memory follows the number of groups, not of rows.

mod file;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Mutex;
use std::{array, mem};

use foldhash::{HashMap, HashSet};

use self::file::FileTotals;
use super::filter::Filter;
use super::group::{self, Group, Key};
use super::input::{self, Outcome};
use super::name::Name;

/// More shards mean less waiting between threads, and more copies of the commonest groups.
const SHARDS: usize = 4;

/// Wide enough that no number of 64-bit rows can overflow it.
pub type Sum = i128;

/// What is added up. The two never mix.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Measure {
    #[default]
    Count,
    Nanoseconds,
}

#[derive(Clone, Default)]
pub struct Query {
    /// The keys to group by, or none for those that suit the input.
    pub by: Vec<Key>,
    /// Further keys to keep apart, where the input has them.
    pub detail: Vec<Key>,
    pub filter: Filter,
    pub measure: Measure,
    /// Whether to fill [`Census::functions`], which takes memory for each.
    pub list_functions: bool,
}

/// What the files held besides their sums.
#[derive(Default)]
pub struct Census {
    /// The units that passed the filter.
    pub units: HashSet<Name>,
    /// The symbols of their functions, if the query asked for them.
    pub functions: HashSet<Name>,
    /// Each kind of host, with the route taken into it.
    pub origins: BTreeSet<(Name, Name)>,
    pub has_counts: bool,
    pub has_times: bool,
    pub has_samples: bool,
    /// Files without a single time.
    pub untimed_files: usize,
    /// Whether an LLVM file counted anything beyond what a release build of clang does.
    pub has_llvm_passes: bool,
    /// The keys that a saved report among the files was not saved by.
    pub absent_keys: BTreeSet<Key>,
    /// Every name met under a key that has a filter, whether it passed or not.
    pub candidates: HashSet<(Key, Name)>,
}

impl Census {
    fn merge(&mut self, other: Self) {
        self.units.extend(other.units);
        self.functions.extend(other.functions);
        self.origins.extend(other.origins);
        self.has_counts |= other.has_counts;
        self.has_times |= other.has_times;
        self.has_samples |= other.has_samples;
        self.untimed_files += other.untimed_files;
        self.has_llvm_passes |= other.has_llvm_passes;
        self.absent_keys.extend(other.absent_keys);
        self.candidates.extend(other.candidates);
    }
}

/// The totals of some of the files.
#[derive(Default)]
struct Shard {
    /// The keys that each file was grouped by.
    choices: BTreeSet<Vec<Key>>,
    sums: HashMap<Group, Sum>,
    census: Census,
}

impl Shard {
    fn merge(&mut self, mut other: Self) {
        self.choices.extend(other.choices);
        self.census.merge(other.census);
        if self.sums.len() < other.sums.len() {
            mem::swap(&mut self.sums, &mut other.sums);
        }
        for (group, sum) in other.sums {
            *self.sums.entry(group).or_default() += sum;
        }
    }
}

pub struct Totals {
    /// The keys asked for, or those that suit the input.
    pub by: Vec<Key>,
    /// Grouped by those and by the query's detail.
    pub sums: HashMap<Group, Sum>,
    pub census: Census,
    pub outcome: Outcome,
}

/// One group's total.
pub struct Row {
    pub group: Group,
    pub sum: Sum,
    /// Values with their events, in order of value, if values were read and are not grouped by.
    pub histogram: Vec<(i64, Sum)>,
}

impl Totals {
    pub fn read(paths: &[PathBuf], query: &Query) -> Self {
        let [totals] = Self::read_each(paths, [Some(query)]);
        totals
    }

    /// Answers several queries in one pass. The first answer has the outcome of the read, and an
    /// absent query has an empty answer.
    pub fn read_each<const N: usize>(paths: &[PathBuf], queries: [Option<&Query>; N]) -> [Self; N] {
        let asked: Vec<_> = (0..N).filter(|&index| queries[index].is_some()).collect();
        let shards = [(); SHARDS].map(|()| Mutex::new(queries.map(|_| Shard::default())));
        let start = || queries.into_iter().flatten().map(FileTotals::new).collect::<Vec<_>>();
        let outcome = input::read_concurrently(paths, start, |_, files| {
            let thread = rayon::current_thread_index().unwrap_or(0);
            let mut shard = shards[thread % SHARDS].lock().unwrap();
            for (file, &index) in files.into_iter().zip(&asked) {
                file.finish(&mut shard[index]);
            }
        });
        let mut shards = shards.map(|shard| shard.into_inner().unwrap());
        let mut answers = array::from_fn(|index| {
            let mut whole = Shard::default();
            shards.iter_mut().for_each(|shard| whole.merge(mem::take(&mut shard[index])));
            let by = whole.choices.iter().fold(Vec::new(), |by, more| group::union(&by, more));
            Self { by, sums: whole.sums, census: whole.census, outcome: Outcome::default() }
        });
        answers[0].outcome = outcome;
        answers
    }

    /// The sums on up to two sides, by `keys`, of the groups that `wanted` accepts.
    pub fn join(
        sides: &[&Self],
        keys: &[Key],
        wanted: impl Fn(&Group) -> bool,
    ) -> HashMap<Group, [Sum; 2]> {
        let mut joined = HashMap::<Group, [Sum; 2]>::default();
        for (index, side) in sides.iter().enumerate() {
            for (group, sum) in side.sums.iter().filter(|(group, _)| wanted(group)) {
                joined.entry(group.only(keys)).or_default()[index] += sum;
            }
        }
        joined
    }

    /// The totals by `keys`, which must be among those read, largest first.
    pub fn rows(&self, keys: &[Key]) -> Vec<Row> {
        let mut places = HashMap::default();
        let mut rows = Vec::new();
        for (detail, &sum) in &self.sums {
            let group = detail.only(keys);
            let place = *places.entry(group).or_insert_with(|| {
                rows.push(Row { group, sum: 0, histogram: Vec::new() });
                rows.len() - 1
            });
            rows[place].sum += sum;
            if let (Some(value), None) = (detail.value, group.value) {
                rows[place].histogram.push((value, sum));
            }
        }
        for Row { histogram, .. } in &mut rows {
            histogram.sort_unstable();
            let buckets = histogram.chunk_by(|a, b| a.0 == b.0);
            *histogram = buckets.map(|same| (same[0].0, same.iter().map(|b| b.1).sum())).collect();
            histogram.retain(|&(_, events)| events != 0);
        }
        rows.sort_unstable_by(|a, b| {
            b.sum.cmp(&a.sum).then_with(|| a.group.compare(&b.group, keys))
        });
        rows
    }
}

impl Row {
    /// The highest histogram value.
    pub fn max(&self) -> Option<i64> {
        self.group.value.or(self.histogram.last().map(|&(value, _)| value))
    }
}
