//! Finds the least that a file needs back once some lines are gone: a forwarding header, one of the
//! headers that those brought in, the line in its own text, or the line where it was.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::edits::{Addition, Edits, Step};
use super::judge::{Demand, Judge};
use super::project::{self, Check};
use super::workshop::Result;
use crate::names::header::portable;
use crate::names::name::Name;
use crate::read::includes::graph::{Line, is_own};

/// The headers whose classes `<iosfwd>` declares.
const STREAMS: &str = "iostream istream ostream sstream fstream ios streambuf";
const FORWARDING_ENDS: [&str; 4] = ["_fwd", "fwd", "-fwd", "Fwd"];
const MOST_HINTS: usize = 3;

pub struct Repair<'a, 'b> {
    pub judge: &'b Judge<'a>,
    pub check: &'b Check<'a>,
    pub edits: &'b Edits,
    /// What is removed in these is settled.
    pub proved: &'b Edits,
    pub demand: Demand,
}

impl Repair<'_, '_> {
    /// `messages` are the compiler's objections to the edits as they are.
    pub fn steps(&self, messages: &str) -> Result<Vec<Step>> {
        let Check { file, reads, .. } = self.check;
        let edited = self
            .edits
            .by_file()
            .into_keys()
            .filter(|it| reads.contains(it) && it != file)
            .chain([*file]);
        let shifted = edited
            .filter(|it| self.demand == Demand::SameCode && !self.edits.keeping_lines.contains(it));
        let keep_lines = Vec::from_iter(shifted.map(Step::KeepLines));
        let is_open =
            |line: &&Line| reads.contains(&line.file) && !self.proved.removed.contains(line);
        let mut open = Vec::from_iter(self.edits.removed.iter().filter(is_open).copied());
        // The last are the first to be done without.
        open.sort_by_cached_key(|line| (self.cost(line.header), line.header, line.file != *file));
        let mut by_header = open.clone();
        by_header.dedup_by_key(|line| line.header);
        let give_back = |line: Line| {
            if line.file == *file { Some(Step::Restore(line)) } else { self.addition(line, line) }
        };
        let given_back = Vec::from_iter(by_header.into_iter().filter_map(give_back));
        let restored = Vec::from_iter(open.into_iter().map(Step::Restore));
        for steps in [Vec::new(), given_back, restored.clone()] {
            let all = [&keep_lines[..], &steps].concat();
            if self.holds(&all)? {
                return self.lightened(self.fewest(all)?, messages);
            }
        }
        Ok(restored)
    }

    /// Takes back what the file was given for lines that have since been restored, if it now holds without.
    pub fn needless(&self) -> Result<Vec<Step>> {
        let given =
            self.edits.added.difference(&self.proved.added).filter(|it| it.file == self.check.file);
        let mut steps = Vec::new();
        for addition in given {
            steps.push(Step::TakeBack(addition.clone()));
            if !self.holds(&steps)? {
                steps.pop();
            }
        }
        Ok(steps)
    }

    fn cost(&self, header: Name) -> u64 {
        let graph = self.check.recorded.map(|it| &it.graph);
        graph.and_then(|graph| Some(graph.inclusive_cost(graph.find(header)?) as u64)).unwrap_or(0)
    }

    fn holds(&self, steps: &[Step]) -> Result<bool> {
        Ok(self.judge.objection(self.check, &self.edits.with(steps), self.demand)?.is_none())
    }

    /// Leaves out all that it can, half by half.
    fn fewest(&self, mut steps: Vec<Step>) -> Result<Vec<Step>> {
        let mut doubted = vec![steps.clone()];
        while let Some(some) = doubted.pop() {
            let others = Vec::from_iter(steps.iter().filter(|it| !some.contains(it)).cloned());
            if self.holds(&others)? {
                steps = others;
            } else if some.len() > 1 {
                doubted.extend(some.chunks(some.len().div_ceil(2)).map(Vec::from));
            }
        }
        Ok(steps)
    }

    fn lightened(&self, mut steps: Vec<Step>, messages: &str) -> Result<Vec<Step>> {
        for step in steps.clone() {
            let line = match &step {
                Step::Restore(line) if line.file == self.check.file => *line,
                Step::Add(addition) => addition.cause,
                _ => continue,
            };
            let (forwarder, hints) =
                (Vec::from_iter(self.forwarder(line)), self.hints(line, messages));
            for lighter in [forwarder.clone(), hints.clone(), [forwarder, hints].concat()]
                .into_iter()
                .filter(|it| !it.is_empty())
            {
                let trial =
                    Vec::from_iter(steps.iter().filter(|&it| *it != step).cloned().chain(lighter));
                if self.holds(&trial)? {
                    steps = trial;
                    break;
                }
            }
        }
        Ok(steps)
    }

    fn forwarder(&self, line: Line) -> Option<Step> {
        let Step::Add(whole) = self.addition(line, line)? else { return None };
        let header = Path::new(line.header.as_str());
        let (stem, extension) =
            (header.file_stem()?.to_str()?, header.extension().and_then(|it| it.to_str()));
        let names = match extension {
            None if STREAMS.split(' ').any(|it| it == stem) && !is_own(line.header) => {
                vec!["iosfwd".into()]
            }
            _ => FORWARDING_ENDS
                .map(|end| format!("{stem}{end}.{}", extension.unwrap_or("h")))
                .into(),
        };
        let beside = |name: &String| Some(Name::of_text(header.with_file_name(name).to_str()?));
        let found = names
            .iter()
            .filter_map(|name| Some((name, beside(name)?)))
            .find(|it| self.judge.project.path(it.1).is_file())?;
        let (start, end) = whole.operand.rsplit_once(header.file_name()?.to_str()?)?;
        Some(Step::Add(Addition {
            operand: [start, found.0, end].concat(),
            header: found.1,
            ..whole
        }))
    }

    /// The headers inside a line's that the errors speak of, as `std::string` does of `<string>`.
    fn hints(&self, cause: Line, messages: &str) -> Vec<Step> {
        let telling = messages
            .lines()
            .filter_map(|line| line.split_once("error:").or(line.split_once("did you forget")));
        let words =
            telling.flat_map(|it| it.1.split(|it: char| !it.is_alphanumeric() && it != '_'));
        let words = BTreeSet::from_iter(words.map(str::to_lowercase));
        let graph = self.check.recorded.map(|it| &it.graph);
        let Some((graph, header)) =
            graph.and_then(|graph| Some((graph, graph.find(cause.header)?)))
        else {
            return Vec::new();
        };
        let is_meant = |line: &Line| {
            let (name, stem) = (
                portable(line.header),
                Path::new(line.header.as_str()).file_stem().unwrap_or_default(),
            );
            let is_public = is_own(line.header) || !name.contains('/');
            is_public
                && line.header != cause.header
                && words.contains(&stem.to_string_lossy().to_lowercase())
        };
        let inside =
            graph.reached(header, |_| false).into_iter().flat_map(|file| graph.edges_of(file));
        let meant = BTreeMap::from_iter(
            inside.map(|edge| graph.line(edge)).filter(is_meant).map(|it| (it.header, it)),
        );
        meant.into_values().take(MOST_HINTS).filter_map(|line| self.addition(line, cause)).collect()
    }

    /// A copy of `line` in the file, where what `cause` brought used to come in.
    fn addition(&self, line: Line, cause: Line) -> Option<Step> {
        let (project, file) = (self.judge.project, self.check.file);
        let way_in = self.check.recorded.and_then(|compile| {
            let (graph, removed) = (&compile.graph, compile.graph.find(cause.file)?);
            let mut own =
                graph.edges_of(graph.find(file)?).iter().filter(|it| graph.line(it).is_own());
            Some(
                own.find(|edge| graph.reached(edge.to as usize, |_| false).contains(&removed))?
                    .number,
            )
        });
        let text = project.editable(file)?;
        let after = if cause.file == file { cause.number } else { text.anchor(way_in)? };
        Some(Step::Add(Addition {
            file,
            after,
            operand: self.operand(line)?,
            header: line.header,
            cause,
        }))
    }

    /// As the line has it, if that means the same header here.
    fn operand(&self, line: Line) -> Option<String> {
        let project = self.judge.project;
        let (written, header) =
            (project.text(line.file)?.operand(line.number)?.to_owned(), project.path(line.header));
        let Some(name) = written.strip_prefix('"').and_then(|it| it.strip_suffix('"')) else {
            return Some(written);
        };
        let here = project.path(self.check.file).with_file_name("");
        let mut folders = [here.clone()].into_iter().chain(self.check.command.search_path());
        match folders.find_map(|folder| folder.join(name).canonicalize().ok()) {
            Some(found) if found == header => Some(written),
            _ if is_own(line.header) => {
                Some(format!("\"{}\"", project::relative(&here, &header).to_str()?))
            }
            _ => Some(written),
        }
    }
}
