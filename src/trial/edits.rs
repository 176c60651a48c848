//! The changes to a project's `#include` lines, and what its recording says that they save.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rayon::prelude::*;

use super::project::{Check, Project};
use super::text::Changes;
use crate::names::escape;
use crate::names::name::Name;
use crate::read::includes::graph::{Graph, Line};

#[derive(Clone, Default, PartialEq)]
pub struct Edits {
    pub removed: BTreeSet<Line>,
    pub added: BTreeSet<Addition>,
    /// The files whose code must stay on its lines.
    pub keeping_lines: BTreeSet<Name>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Addition {
    pub file: Name,
    pub after: u32,
    /// `<vector>` or `"a.h"`.
    pub operand: String,
    /// As the recording names it. Empty if that has no such header.
    pub header: Name,
    /// The line whose removal calls for it.
    pub cause: Line,
}

/// One way to make a file compile as it did.
#[derive(Clone, PartialEq)]
pub enum Step {
    Restore(Line),
    Add(Addition),
    TakeBack(Addition),
    KeepLines(Name),
}

impl Edits {
    pub fn take(&mut self, step: &Step) {
        match step {
            Step::Restore(line) => {
                self.removed.remove(line);
                self.added.retain(|it| it.cause != *line);
            }
            Step::Add(addition) => {
                self.added.extend(self.removed.contains(&addition.cause).then(|| addition.clone()))
            }
            Step::TakeBack(addition) => _ = self.added.remove(addition),
            Step::KeepLines(file) => _ = self.keeping_lines.insert(*file),
        }
    }

    pub fn with<'a>(&self, steps: impl IntoIterator<Item = &'a Step>) -> Self {
        let mut edits = self.clone();
        steps.into_iter().for_each(|step| edits.take(step));
        edits
    }

    pub fn by_file(&self) -> BTreeMap<Name, Changes> {
        let mut files = BTreeMap::<_, Changes>::new();
        for line in &self.removed {
            files.entry(line.file).or_default().removed.insert(line.number);
        }
        let mut seen = BTreeSet::new();
        for Addition { file, after, operand, .. } in
            self.added.iter().filter(|it| seen.insert((it.file, &it.operand)))
        {
            files.entry(*file).or_default().added.entry(*after).or_default().push(operand.clone());
        }
        files
            .iter_mut()
            .for_each(|(file, changes)| changes.keeps_lines = self.keeping_lines.contains(file));
        files
    }

    /// The files that a check reads, and that these change.
    pub fn texts(&self, project: &Project, check: &Check) -> Vec<(PathBuf, Vec<u8>)> {
        let read = self.by_file().into_iter().filter(|it| check.reads.contains(&it.0));
        read.filter_map(|(file, changes)| {
            Some((project.path(file), project.text(file)?.with(&changes)))
        })
        .collect()
    }

    /// For `patch -p1`.
    pub fn patch(&self, project: &Project) -> Vec<u8> {
        let mut patch = Vec::new();
        for (file, changes) in self.by_file() {
            for start in ["--- a/", "+++ b/"] {
                patch.extend(heading(start, &escape::decode(file.as_str())));
            }
            patch.extend(project.text(file).iter().flat_map(|text| text.hunks(&changes)));
        }
        patch
    }

    /// A recorded graph, as it would be with these.
    pub fn applied_to(&self, graph: &Graph) -> Graph {
        graph.edited(|edge| self.removed.contains(&graph.line(edge)), &self.added_edges(graph))
    }

    /// In nanoseconds.
    pub fn saving(&self, graphs: &[&Graph]) -> f64 {
        let saving = |graph: &&Graph| {
            graph.saving(|edge| self.removed.contains(&graph.line(edge)), &self.added_edges(graph))
        };
        graphs.par_iter().map(saving).map(|it| it as i64).sum::<i64>() as f64
    }

    fn added_edges(&self, graph: &Graph) -> Vec<[usize; 2]> {
        self.added
            .iter()
            .filter_map(|it| Some([graph.find(it.file)?, graph.find(it.header)?]))
            .collect()
    }
}

fn heading(start: &str, name: &[u8]) -> Vec<u8> {
    if name.iter().all(|&it| it > b' ' && !b"\"\\\x7f".contains(&it)) {
        return [start.as_bytes(), name, b"\n"].concat();
    }
    let (sign, folder) = start.split_at(4);
    let escaped = name.iter().flat_map(|&byte| match byte {
        b'"' | b'\\' | ..b' ' | 0x7f => format!("\\{byte:03o}").into_bytes(),
        _ => vec![byte],
    });
    format!("{sign}\"{folder}").bytes().chain(escaped).chain(*b"\"\n").collect()
}
