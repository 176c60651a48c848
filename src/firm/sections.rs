//! The text of a graph's three sections, byte for byte as the original prints it.
//!
//! Where libFirm's releases differ we follow 1.21: counts print unsigned, and the total behind a
//! table's average does not wrap.

use std::collections::hash_map::Entry;
use std::io::{self, Write};

use foldhash::HashMap;

use super::event::{BlockKey, Description, Shape};
use super::index::{Hashed, Index};
use super::order::{address_hash, average, in_set_order};
use super::statistics::{Distribution, Moment, Perm, Pressure, Statistics, USUAL_KEYS, Unusual};
use crate::sys::log::warning;

/// The original prints a column per register, however many it is told there are.
const MAX_REGISTERS: i32 = 65536;

/// What the four calls said of one block. Any of them puts it into all three sections.
struct Block<'a> {
    key: BlockKey,
    made: Moment,
    ready: Option<u32>,
    pressures: Vec<&'a Pressure>,
    perms: Vec<(u32, &'a Perm)>,
}

impl Hashed for Block<'_> {
    fn hash(&self) -> u32 {
        self.key.hash()
    }
}

impl Block<'_> {
    /// The block of a record that was made at `made`.
    fn within(blocks: &mut Index<Self>, key: BlockKey, made: Moment) -> &mut Self {
        let found = blocks.find(|| key.hash(), |block| block.key == key).map(|(number, _)| number);
        let number = found.unwrap_or_else(|| {
            blocks.insert(Self { key, made, ready: None, pressures: Vec::new(), perms: Vec::new() })
        });
        let block = &mut blocks[number];
        block.made = block.made.min(made);
        block
    }
}

/// The statistics, nested as the text has them.
pub struct Sections<'a> {
    statistics: &'a Statistics,
    graphs: Groups<usize, Block<'a>>,
    unusual: Groups<Distribution, &'a Unusual>,
}

impl<'a> Sections<'a> {
    pub fn new(statistics: &'a Statistics) -> Self {
        let mut blocks = Index::default();
        for (number, ready) in (0..).zip(statistics.ready.iter()) {
            Block::within(&mut blocks, ready.key, ready.made).ready = Some(number);
        }
        for pressure in statistics.pressures.iter() {
            Block::within(&mut blocks, pressure.key.block, pressure.made).pressures.push(pressure);
        }
        for (number, perm) in (0..).zip(statistics.perms.iter()) {
            Block::within(&mut blocks, perm.key.within.block, perm.made).perms.push((number, perm));
        }
        let mut blocks: Vec<_> = blocks.into_items().collect();
        blocks.sort_unstable_by_key(|block| block.made);
        Self {
            statistics,
            graphs: Groups::of(blocks.into_iter(), |block| block.key.graph),
            unusual: Groups::of(statistics.unusual.iter(), |unusual| unusual.of),
        }
    }

    /// The addresses of the graphs that have data.
    pub fn graphs(&self) -> Vec<usize> {
        in_set_order(self.graphs.keys.iter().copied(), |&graph| address_hash(graph))
    }

    /// Writes nothing for a graph without data.
    pub fn write(&self, graph: usize, out: &mut impl Write) -> io::Result<()> {
        let blocks = in_set_order(self.graphs.get(graph), |block| block.key.number as u32);
        if !blocks.is_empty() {
            self.write_pressures(&blocks, out)?;
            self.write_ready_nodes(&blocks, out)?;
            self.write_permutations(&blocks, out)?;
        }
        Ok(())
    }

    fn write_pressures(&self, blocks: &[&Block<'a>], out: &mut impl Write) -> io::Result<()> {
        let pressures = |block: &Block<'a>| {
            in_set_order(block.pressures.iter().copied(), |it| address_hash(it.key.class))
        };
        write!(out, "\nREG PRESSURE:\n{:>12}", "Block Nr")?;
        // The first block's classes head the columns, whichever classes the others have.
        for pressure in pressures(blocks[0]) {
            let name = self.class_name(pressure.key.class);
            write!(out, "{:1$}", "", 15_usize.saturating_sub(name.len()))?;
            out.write_all(name)?;
        }
        for block in blocks {
            write!(out, "\nBLK   {:6}", block.key.number)?;
            pressures(block)
                .iter()
                .try_for_each(|pressure| write!(out, "{:15}", pressure.value))?;
        }
        writeln!(out)
    }

    fn write_ready_nodes(&self, blocks: &[&Block<'a>], out: &mut impl Write) -> io::Result<()> {
        out.write_all(b"\nSCHEDULING: NUMBER OF READY NODES\n")?;
        let titles =
            ["Block Nr", "1 node", "2 nodes", "3 nodes", "4 nodes", "5 or more", "AVERAGE"];
        write_row(&titles, out)?;
        for block in blocks {
            let counts = match block.ready {
                Some(ready) => self.counts(Distribution::Ready(ready), Some(block.made)),
                None => USUAL_KEYS.map(|key| (key, 0)).collect(),
            };
            write!(out, "BLK   {:6}", block.key.number)?;
            write_counts(&counts, out)?;
            writeln!(out, "{:12.2}", average(counts.into_iter()))?;
        }
        Ok(())
    }

    fn write_permutations(&self, blocks: &[&Block<'a>], out: &mut impl Write) -> io::Result<()> {
        out.write_all(b"\nPERMUTATION STATISTICS BEGIN:\n")?;
        for block in blocks {
            writeln!(out, "BLOCK {}:", block.key.number)?;
            let classes = Groups::of(block.perms.iter().copied(), |it| it.1.key.within.class);
            for &class in in_set_order(&classes.keys, |&&class| address_hash(class)) {
                out.write_all(&[b"register class ", self.class_name(class), b":\n"].concat())?;
                self.write_class(classes.get(class), out)?;
            }
        }
        out.write_all(b"PERMUTATION STATISTICS END\n")
    }

    /// The permutations of one block and class.
    fn write_class(&self, perms: &[(u32, &Perm)], out: &mut impl Write) -> io::Result<()> {
        write_row(&["size", "real size", "# chains", "# cycles", "# copies", "# exchanges"], out)?;
        let mut lengths = [Vec::new(), Vec::new()];
        for &(number, perm) in in_set_order(perms, |(_, perm)| address_hash(perm.key.perm)) {
            let [cycles, chains] = [Shape::Cycle, Shape::Chain].map(|shape| {
                let counts = self.counts(Distribution::Lengths(number, shape), None);
                lengths[shape as usize].extend_from_slice(&counts);
                wrapping_total(&counts) as i32
            });
            let [exchanges, copies] = perm.operations;
            let Description { size, real_size, .. } = perm.description;
            write_row(&[size, real_size, chains, cycles, copies, exchanges], out)?;
        }

        let latest =
            perms.iter().map(|(_, perm)| (perm.described_at, perm.description.registers)).max();
        let registers = latest.map_or(0, |(_, registers)| registers);
        if registers > MAX_REGISTERS {
            warning!("firm: a class has {registers} registers; labelling {MAX_REGISTERS} lengths");
        }
        let labelled = 1..=registers.min(MAX_REGISTERS);
        let [cycles, chains] = lengths;
        for (shape, lengths) in [("chain", chains), ("cycle", cycles)] {
            writeln!(out, "{shape} distribution:")?;
            labelled.clone().try_for_each(|n| write!(out, "{:>12}", format!("length {n}")))?;
            writeln!(out)?;
            write_counts(
                &summed(lengths.into_iter().chain(labelled.clone().map(|n| (n, 0)))),
                out,
            )?;
            writeln!(out)?;
        }
        Ok(())
    }

    /// A distribution's keys and counts, in the original's order. A block's, for which
    /// `block_made` is given, gains all of the usual keys in the first snapshot that shows it.
    fn counts(&self, of: Distribution, block_made: Option<Moment>) -> Vec<(i32, u32)> {
        let usual = self.statistics.usual_counts(of);
        let mut arrivals = Vec::with_capacity(usual.len());
        let mut has_arrived = [false; 5];
        let mut admit = |arrivals: &mut Vec<_>, is_present: [bool; 5]| {
            for (place, key) in USUAL_KEYS.enumerate() {
                if is_present[place] && !std::mem::replace(&mut has_arrived[place], true) {
                    arrivals.push((key, usual[place]));
                }
            }
        };
        for unusual in self.unusual.get(of) {
            let was_shown = block_made.is_some_and(|made| made < unusual.snapshot);
            admit(&mut arrivals, unusual.is_after.map(|is_after| is_after || was_shown));
            arrivals.push((unusual.key, unusual.count));
        }
        admit(&mut arrivals, usual.map(|count| block_made.is_some() || count != 0));
        in_set_order(arrivals, |&(key, _)| key as u32)
    }

    fn class_name(&self, class: usize) -> &[u8] {
        self.statistics.classes.get(class).unwrap_or_default()
    }
}

/// Adds up the counts of equal keys.
fn summed(counts: impl Iterator<Item = (i32, u32)>) -> Vec<(i32, u32)> {
    let groups = Groups::of(counts, |&(key, _)| key);
    let sums = groups.keys.iter().map(|&key| (key, wrapping_total(groups.get(key))));
    in_set_order(sums, |&(key, _)| key as u32)
}

fn wrapping_total(counts: &[(i32, u32)]) -> u32 {
    counts.iter().fold(0, |total, &(_, count)| total.wrapping_add(count))
}

fn write_counts(counts: &[(i32, u32)], out: &mut impl Write) -> io::Result<()> {
    counts.iter().try_for_each(|(_, count)| write!(out, "{count:12}"))
}

fn write_row(cells: &[impl std::fmt::Display], out: &mut impl Write) -> io::Result<()> {
    for (place, cell) in cells.iter().enumerate() {
        write!(out, "{}{cell:>12}", if place == 0 { "" } else { " " })?;
    }
    writeln!(out)
}

/// Items by key. Keys, and the items of each, keep the order they came in.
struct Groups<K, T> {
    keys: Vec<K>,
    items: HashMap<K, Vec<T>>,
}

impl<K: Copy + Eq + std::hash::Hash, T> Groups<K, T> {
    fn of(items: impl Iterator<Item = T>, key_of: impl Fn(&T) -> K) -> Self {
        let mut groups = Self { keys: Vec::new(), items: HashMap::default() };
        for item in items {
            match groups.items.entry(key_of(&item)) {
                Entry::Occupied(group) => group.into_mut().push(item),
                Entry::Vacant(group) => {
                    groups.keys.push(*group.key());
                    group.insert(vec![item]);
                }
            }
        }
        groups
    }

    fn get(&self, key: K) -> &[T] {
        self.items.get(&key).map_or(&[], Vec::as_slice)
    }
}
