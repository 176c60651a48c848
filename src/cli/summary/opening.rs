//! The first few lines of a summary, which `run` ends with. Reading them is part of its cost.

use std::path::PathBuf;
use std::slice;

use super::commands::Commands;
use super::topics::{Answers, COUNTERS, PASSES, PEAKS, PHASES, SECTIONS, Topic, UNITS};
use super::{build, notes, read_build, terminal};
use crate::names::key::Key;
use crate::query::totals::Query;
use crate::read::declaration::COUNT;
use crate::read::filter::Filter;
use crate::read::inventory::Inventory;

const TOPICS: [Topic; 6] = [PHASES, UNITS, PEAKS, PASSES, SECTIONS, COUNTERS];
const SECTIONS_SHOWN: usize = 2;
const ROWS: usize = 3;

pub struct Opening {
    /// Without the probes, unless there was nothing else.
    pub inventory: Inventory,
    pub probes: usize,
    /// How many functions have counts.
    pub functions: usize,
    /// They hold styles.
    pub lines: Vec<String>,
    /// The command that tells more.
    pub next: String,
}

/// Reads the files of a recording, which is in `folder`.
pub fn read(files: &[PathBuf], folder: &PathBuf) -> Opening {
    let mut queries = Vec::from(TOPICS.map(Topic::query));
    queries.push(Query::new(COUNT, &[Key::FUNCTION]));
    let (reading, filter) = read_build(files, &Filter::default(), &queries);
    let answers = Answers { topics: &TOPICS, reading: &reading, filter: &filter };
    let commands = Commands::new(slice::from_ref(folder), &[answers]);
    let mut summary = build::summarise(answers, &Default::default(), &commands, Some(ROWS));
    summary.sections.truncate(SECTIONS_SHOWN);

    let figures = summary.headline.iter().map(|figure| terminal::plain(&figure.text));
    let functions = reading.totals[TOPICS.len()].table.rows();
    let has_samples = reading.inventory.processes.iter().any(|process| process.has_samples);
    Opening {
        probes: notes::probes(answers),
        functions: functions.filter(|row| !row.label(Key::FUNCTION).is_empty()).count(),
        lines: figures.chain(terminal::sections(&summary.sections)).collect(),
        next: commands.unfiltered().spell(if has_samples { "fit" } else { "summary" }, &[]),
        inventory: reading.inventory,
    }
}
