//! Answers queries while the input is read. Memory follows the number of groups, not of rows.

use std::mem;
use std::sync::Mutex;

use super::grouping::Grouping;
use super::totals::{Query, Sum, Totals};
use crate::names::key::Key;
use crate::names::label::Label;
use crate::read::collector::{Accumulator, Collector};
use crate::read::cursor::{Cursor, Measure};
use crate::read::declaration::{Declaration, Fields};

/// A thread adds its files up alone until it has this many groups, so that few are held twice.
const GROUPS_A_THREAD: usize = 1 << 15;

/// Puts queries to each process in turn.
pub trait Asker: Sync {
    /// What to ask of a measure that a process declares. Each query has a tag of the asker's own.
    fn queries(&self, declared: &Declaration) -> Vec<(usize, Query)>;

    /// Takes one process's answers. `number` tells it from the others.
    fn take(&self, number: usize, cursor: &Cursor, answers: Vec<(usize, Totals)>);
}

impl<T: Asker> Collector for T {
    fn start(&self) -> Box<dyn Accumulator + '_> {
        Box::new(Share { asker: self, groupings: Vec::new() })
    }
}

/// One process's share, held apart until its file has proved sound.
struct Share<'a> {
    asker: &'a dyn Asker,
    /// By measure, each with its tag.
    groupings: Vec<Vec<(usize, Grouping)>>,
}

impl Accumulator for Share<'_> {
    fn declare(&mut self, cursor: &Cursor, measure: &Measure) -> Option<Fields> {
        let queries = self.asker.queries(&measure.declaration).into_iter();
        let queries =
            queries.filter(|it| it.1.unless.is_none_or(|other| !cursor.process().has(other)));
        let groupings = queries.map(|(tag, query)| (tag, Grouping::new(measure, &query, cursor)));
        self.groupings.push(groupings.collect());
        self.groupings.last()?.iter().map(|(_, grouping)| grouping.needed).reduce(Fields::union)
    }

    fn row(&mut self, cursor: &Cursor, measure: usize, fields: &[Label], value: Sum) {
        for (_, grouping) in &mut self.groupings[measure] {
            grouping.add(cursor, fields, value);
        }
    }

    fn finish(self: Box<Self>, number: usize, cursor: &Cursor) {
        let held = self.groupings.into_iter().zip(&cursor.measures).filter(|it| it.1.is_held);
        let answers = held.flat_map(|it| it.0).map(|(tag, it)| (tag, it.finish(cursor)));
        self.asker.take(number, cursor, answers.collect());
    }
}

/// Adds each query's answers up across all processes.
pub struct Sums<'a> {
    queries: &'a [Query],
    /// One for each thread, and then one for all.
    shares: Vec<Mutex<Vec<Totals>>>,
}

impl<'a> Sums<'a> {
    pub fn new(queries: &'a [Query]) -> Self {
        let empty = |_| Mutex::new(queries.iter().map(|_| Totals::default()).collect());
        Self { queries, shares: (0..=rayon::current_num_threads()).map(empty).collect() }
    }

    /// In the order of the queries.
    pub fn finish(self) -> Vec<Totals> {
        let mut shares = self.shares.into_iter().map(|share| share.into_inner().unwrap());
        let mut answers = shares.next_back().unwrap_or_default();
        for share in shares {
            answers.iter_mut().zip(share).for_each(|(to, from)| to.merge(from));
        }
        answers.iter_mut().zip(self.queries).for_each(|(totals, query)| totals.settle(query));
        answers
    }
}

impl Asker for Sums<'_> {
    fn queries(&self, declared: &Declaration) -> Vec<(usize, Query)> {
        let asked = self.queries.iter().enumerate().filter(|it| it.1.measure == declared.name);
        asked.map(|(place, query)| (place, query.clone())).collect()
    }

    fn take(&self, _: usize, _: &Cursor, answers: Vec<(usize, Totals)>) {
        let mut share = self.shares[rayon::current_thread_index().unwrap_or(0)].lock().unwrap();
        for (place, totals) in answers {
            // Other files seldom add to the rows of a unit.
            let is_final = totals.table.column(Key::UNIT).is_some();
            share[place].merge(totals);
            if is_final || share[place].table.len() > GROUPS_A_THREAD {
                let mut whole = self.shares[self.shares.len() - 1].lock().unwrap();
                whole[place].merge(mem::take(&mut share[place]));
            }
        }
    }
}
