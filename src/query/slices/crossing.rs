//! Every function's every counter, which is too many rows for a table.
//!
//! Which of them are largest, or changed most, is known only once every file is read. Until then
//! each takes a few bytes. The same serves for units in place of functions, and passes of counters.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use foldhash::HashMap;

use crate::names::key::Key;
use crate::names::label::Label;
use crate::names::name::Name;
use crate::query::counters::is_bookkeeping;
use crate::query::order;
use crate::query::totals::{Row, Sum, Table};

/// Each counter keeps this many functions.
const LEADERS: usize = 100;
/// For their own largest counters, the functions share one part in this many of the most rows. But
/// each gets one.
const SHARED_PART: usize = 4;
/// Lets a row keep its number while pairing renames it.
const NUMBER: Key = Key("#");

#[derive(Default)]
pub struct Crossing {
    /// Only its labels are used. A counter goes by its place here.
    counters: Table,
    /// One file's counters of one function, each followed by its sum.
    blocks: Vec<(Name, Box<[u8]>)>,
}

/// Gives the old side's rows the new one's names.
type Rename<'a> = &'a dyn Fn(Vec<Table>) -> Vec<Table>;

impl Crossing {
    /// The table's first key is the function, and the others the counter.
    pub fn add(&mut self, table: &Table) {
        if self.counters.is_empty() {
            self.counters = Table::new(table.keys()[1..].into());
        }
        let mut blocks = HashMap::<_, Vec<u8>>::default();
        for row in table.rows().filter(|row| !row.labels()[0].is_empty()) {
            let block = blocks.entry(row.labels()[0].name()).or_default();
            push_number(block, self.counters.place(&row.labels()[1..]).into());
            push_number(block, row.sum());
        }
        self.blocks.extend(blocks.iter().map(|(&name, block)| (name, block[..].into())));
    }
}

/// The rows worth keeping, as one table for each side.
pub fn largest(
    keys: &[Key],
    sides: &[Crossing],
    most_rows: usize,
    rename: impl Fn(Vec<Table>) -> Vec<Table>,
) -> Vec<Table> {
    let (counters, places) = joint_counters(sides, &rename);
    let functions = joint_functions(keys[0], sides, &rename);
    let own_rows = (most_rows / SHARED_PART / functions.len().max(1)).max(1);

    let mut tables: Vec<_> = sides.iter().map(|_| Table::new(keys.into())).collect();
    let mut keep = |function: Name, counter: u32, sums: [Sum; 2]| {
        let group = [&[function.into()], counters.row(counter).labels()].concat();
        for (table, sum) in tables.iter_mut().zip(sums) {
            if table.find(&group).is_none() {
                let place = table.place(&group);
                table.add(place, sum);
            }
        }
    };
    // One build has 0 for its second side, so this ranks its sums as it does changes.
    let weight = |[first, second]: [Sum; 2]| (second - first).abs();
    let is_set_aside: Vec<_> = counters.rows().map(is_bookkeeping).collect();
    let mut leaders = vec![BinaryHeap::new(); counters.len()];
    let mut sums = vec![None; counters.len()];
    let mut held = Vec::new();
    for (rank, (&function, blocks)) in functions.iter().enumerate() {
        for &(side, mut block) in blocks {
            while !block.is_empty() {
                let counter = places[side][pop_number(&mut block) as usize];
                let slot = &mut sums[counter as usize];
                held.extend(slot.is_none().then_some(counter));
                slot.get_or_insert([0; 2])[side] += pop_number(&mut block);
            }
        }
        let row = |counter: u32| Some((counter, sums[counter as usize].take()?));
        let mut rows: Vec<_> = held.drain(..).filter_map(row).collect();
        for &(counter, sums) in &rows {
            let heap = &mut leaders[counter as usize];
            let entry = (Reverse(weight(sums)), rank, function, sums);
            if heap.len() < LEADERS {
                heap.push(entry);
            } else if let Some(mut least) = heap.peek_mut().filter(|least| entry < **least) {
                *least = entry;
            }
        }
        if rows.len() > own_rows {
            rows.select_nth_unstable_by_key(own_rows, |&(counter, sums)| {
                (is_set_aside[counter as usize], Reverse(weight(sums)), counter)
            });
        }
        rows.iter().take(own_rows).for_each(|&(counter, sums)| keep(function, counter, sums));
    }
    for (counter, heap) in (0..).zip(leaders) {
        heap.into_iter().for_each(|(.., function, sums)| keep(function, counter, sums));
    }
    tables
}

/// The counters of all sides in order of name, and for each side, the places there of its own.
fn joint_counters(stores: &[Crossing], rename: Rename) -> (Table, Vec<Vec<u32>>) {
    let keys = stores[0].counters.keys();
    let own =
        |store: &Crossing| numbered(keys, store.counters.rows().map(|row| row.labels().into()));
    let sides = rename(stores.iter().map(own).collect());
    let mut all = Table::new(keys.into());
    sides.iter().for_each(|side| all.merge(side.regrouped(keys)));
    let mut sorted = Table::new(keys.into());
    for place in order::ranked(&all, |_| 0) {
        sorted.place(all.row(place).labels());
    }
    let mut places = |side: &Table| {
        side.rows().map(|row| sorted.place(&row.labels()[..keys.len()])).collect::<Vec<_>>()
    };
    let places = sides.iter().map(&mut places).collect();
    (sorted, places)
}

/// Each function's blocks, with the side that they are of.
fn joint_functions<'a>(
    key: Key,
    stores: &'a [Crossing],
    rename: Rename,
) -> BTreeMap<Name, Vec<(usize, &'a [u8])>> {
    let own = |store: &Crossing| numbered(&[key], store.blocks.iter().map(|it| vec![it.0.into()]));
    let mut functions = BTreeMap::<_, Vec<_>>::new();
    for (side, names) in rename(stores.iter().map(own).collect()).iter().enumerate() {
        let name = |row: Row| row.name(key);
        for (name, (_, block)) in names.rows().map(name).zip(&stores[side].blocks) {
            functions.entry(name).or_default().push((side, &**block));
        }
    }
    functions
}

/// A table whose rows stay apart, and in this order, whatever they are renamed to.
fn numbered(keys: &[Key], groups: impl Iterator<Item = Vec<Label>>) -> Table {
    let mut table = Table::new([keys, &[NUMBER]].concat());
    for (number, mut group) in (0_i64..).zip(groups) {
        group.push(number.into());
        table.place(&group);
    }
    table
}

/// Seven bits a byte, lowest first, with the sign in the lowest bit.
fn push_number(bytes: &mut Vec<u8>, number: Sum) {
    let mut bits = (number << 1 ^ number >> (Sum::BITS - 1)) as u128;
    while bits >= 0x80 {
        bytes.push(bits as u8 | 0x80);
        bits >>= 7;
    }
    bytes.push(bits as u8);
}

fn pop_number(bytes: &mut &[u8]) -> Sum {
    let length = 1 + bytes.iter().take_while(|&&byte| byte >= 0x80).count();
    let number;
    (number, *bytes) = bytes.split_at(length);
    let bits = number.iter().rev().fold(0, |bits, byte| bits << 7 | u128::from(byte & 0x7f));
    (bits >> 1) as Sum ^ -((bits & 1) as Sum)
}
