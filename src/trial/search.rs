//! Takes the best lines out in rounds. Each round ends with a proof of all the edits so far.
//!
//! Most lines are needed, and the cheapest compile that shows it comes first: headers alone, then
//! the syntax of the units, and only then their code.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::sync::Mutex;

use super::edits::{Edits, Step};
use super::judge::{Demand, Judge};
use super::project::{Check, Project};
use super::repair::Repair;
use super::workshop::{Result, Stage};
use crate::names::name::Name;
use crate::pair::Pair;
use crate::questions::includes::cuts::{self, Cut};
use crate::read::includes::graph::{Graph, Line, is_own};

/// How many cuts each round tries at once, and how often before its proof. The first is small, so
/// that something is soon proved.
pub const FIRST_ROUNDS: [(usize, usize); 2] = [(4, 2), (16, 2)];
/// These gain little, so the changes to the build come before them.
pub const LAST_ROUNDS: [(usize, usize); 2] = [(32, 2); 2];
/// A cut, or a line that stays out, saves this part of the build, and this many nanoseconds.
const LEAST_SHARE: f64 = 0.001;
const LEAST_SAVING: f64 = 10e6;
/// A proof is made for no less than this part of the time of the units that it compiles.
const LEAST_GAIN: f64 = 0.01;
/// What a round costs, as a multiple of that time.
const COST: f64 = 3.5;
/// The extensions of files that are parts of another, and no headers.
const PARTS: [&str; 9] = ["c", "cc", "cpp", "def", "inc", "inl", "ipp", "tcc", "tpp"];

pub struct Search<'a> {
    pub judge: Judge<'a>,
    pub proved: Edits,
    /// Of the units that those change.
    pub times: Pair<i64>,
    pub units: usize,
    /// Theirs in the recording.
    pub recorded: f64,
    /// Each line that was tried and put back, with a file that needs it. None if it saves nothing.
    pub needed: BTreeMap<Line, Option<Name>>,
    /// What the cuts that did not fit the time might save.
    pub postponed: BTreeMap<Vec<Line>, Cut>,
    /// With what has saved too little so far to be worth a proof.
    unproved: Edits,
    tried: HashSet<Vec<Line>>,
    headers: BTreeMap<Name, Option<Check<'a>>>,
    least: f64,
}

impl<'a> Search<'a> {
    pub fn new(project: &'a Project) -> Self {
        let whole: f64 = project.includes.compiles.iter().map(|it| it.time).sum();
        let (proved, times, needed, postponed, tried, headers) = Default::default();
        let least = LEAST_SAVING.max(whole * LEAST_SHARE);
        Self {
            judge: Judge::new(project),
            proved,
            times,
            unproved: Edits::default(),
            units: 0,
            recorded: 0.0,
            needed,
            postponed,
            tried,
            headers,
            least,
        }
    }

    /// Returns whether it made a proof.
    pub fn round(&mut self, (at_once, batches): (usize, usize)) -> Result<bool> {
        let (mut edits, mut made) = (self.unproved.clone(), 0);
        while (made < batches || edits == self.proved && made < 2 * batches + 2)
            && self.take_out(&mut edits, at_once)
        {
            self.settle_headers(&mut edits, false)?;
            made += 1;
        }
        if self.is_worth_proving(&edits) {
            // What is restored for one header may leave another with more than it needs.
            (0..2).try_for_each(|_| self.settle_headers(&mut edits, true))?;
        }
        if self.is_worth_proving(&edits) {
            self.settle(&self.affected(&edits), &mut edits, Demand::Compiles, Stage::Sources)?;
            self.prune(&mut edits, true);
        }
        let is_worth_proving = self.is_worth_proving(&edits);
        if is_worth_proving {
            self.prove(&mut edits)?;
        }
        self.unproved = edits;
        Ok(is_worth_proving)
    }

    /// Returns whether there was anything left to try.
    fn take_out(&mut self, edits: &mut Edits, most: usize) -> bool {
        let project = self.judge.project;
        let graphs =
            Vec::from_iter(project.includes.compiles.iter().map(|it| edits.applied_to(&it.graph)));
        let verdicts = Mutex::new(BTreeMap::new());
        let may_go = |line| {
            *verdicts
                .lock()
                .unwrap()
                .entry(line)
                .or_insert_with(|| !self.needed.contains_key(&line) && may_go(line, project))
        };
        let mut cuts = cuts::best(&Vec::from_iter(&graphs), usize::MAX, may_go);
        cuts.retain(|cut| cut.saving as f64 >= self.least && !self.tried.contains(&cut.lines));
        let mut taken = 0;
        for cut in cuts {
            if taken == most {
                break;
            }
            let mut more = edits.clone();
            more.removed.extend(&cut.lines);
            if COST * self.affected(&more).iter().map(|it| it.time()).sum::<f64>()
                > project.workshop.capacity()
            {
                self.postponed.insert(cut.lines.clone(), cut);
                continue;
            }
            // One that those before it would make needless waits to see whether they hold.
            let users = self.graphs_with(&cut.lines);
            if 2.0 * (more.saving(&users) - edits.saving(&users)) < cut.saving as f64 {
                continue;
            }
            let uses_lines =
                |file: &Name| project.text(*file).is_some_and(|it| it.may_use_its_lines());
            more.keeping_lines.extend(cut.lines.iter().map(|it| it.file).filter(uses_lines));
            (*edits, taken) = (more, taken + 1);
            self.postponed.remove(&cut.lines);
            self.tried.insert(cut.lines);
        }
        taken > 0
    }

    fn graphs_with(&self, lines: &[Line]) -> Vec<&'a Graph> {
        let has_any = |graph: &&Graph| lines.iter().any(|line| graph.find(line.file).is_some());
        self.judge.project.includes.graphs().into_iter().filter(has_any).collect()
    }

    /// The units that read a file which has changed since the last proof.
    fn affected(&self, edits: &Edits) -> Vec<Check<'a>> {
        let files = self.changed_files(edits);
        self.judge
            .project
            .units
            .iter()
            .filter(|unit| files.iter().any(|it| unit.reads.contains(it)))
            .cloned()
            .collect()
    }

    fn changed_files(&self, edits: &Edits) -> BTreeSet<Name> {
        let removed = edits.removed.symmetric_difference(&self.proved.removed).map(|it| it.file);
        let added = edits.added.symmetric_difference(&self.proved.added).map(|it| it.file);
        let moved = edits.keeping_lines.difference(&self.proved.keeping_lines).copied();
        let edited = edits.by_file();
        removed.chain(added).chain(moved.filter(|it| edited.contains_key(it))).collect()
    }

    fn is_worth_proving(&self, edits: &Edits) -> bool {
        let (graphs, affected) = (self.judge.project.includes.graphs(), self.affected(edits));
        let gain = edits.saving(&graphs) - self.proved.saving(&graphs);
        !affected.is_empty()
            && gain >= LEAST_GAIN * affected.iter().map(|it| it.time()).sum::<f64>()
    }

    /// The edited headers, and maybe those that include them. Each waits for the ones inside it.
    fn settle_headers(&mut self, edits: &mut Edits, takes_includers: bool) -> Result<()> {
        let at_once = 4 * self.judge.project.workshop.jobs;
        let mut checks = self.headers(&self.changed_files(edits), takes_includers)?;
        checks.sort_by_key(|check| check.reads.len());
        let mut waves = Vec::<Vec<Check>>::new();
        for check in checks {
            let waits_for =
                |wave: &Vec<Check>| wave.iter().any(|it| check.reads.contains(&it.file));
            let place = waves.iter().rposition(waits_for).map_or(0, |it| it + 1);
            waves.resize_with(waves.len().max(place + 1), Vec::new);
            waves[place].push(check);
        }
        // A line that the first few headers all need back is soon seen to save nothing.
        for some in waves.iter().flat_map(|wave| wave.chunks(at_once)) {
            let added = edits.added.len();
            self.settle(some, edits, Demand::Compiles, Stage::Headers)?;
            if edits.added.len() > added {
                self.prune(edits, false);
            }
        }
        self.prune(edits, false);
        Ok(())
    }

    fn headers(
        &mut self,
        changed: &BTreeSet<Name>,
        takes_includers: bool,
    ) -> Result<Vec<Check<'a>>> {
        let (project, mut hosts) = (self.judge.project, BTreeMap::new());
        let is_wanted = |unit: &Check, file: Name| {
            let inside = |graph: &Graph| {
                Some(
                    graph
                        .reached(graph.find(file)?, |_| false)
                        .iter()
                        .any(|&it| changed.contains(&graph.files[it].name)),
                )
            };
            changed.contains(&file)
                || takes_includers && unit.recorded.and_then(|it| inside(&it.graph)).unwrap_or(true)
        };
        for unit in
            project.units.iter().filter(|unit| changed.iter().any(|it| unit.reads.contains(it)))
        {
            for &file in unit.reads.iter().filter(|&&it| it != unit.file) {
                if !hosts.contains_key(&file) && is_wanted(unit, file) {
                    hosts.insert(file, unit);
                }
            }
        }
        let unknown = Vec::from_iter(hosts.iter().filter(|it| !self.headers.contains_key(it.0)));
        let checks = project.workshop.each(Stage::Headers, &unknown, |&(&file, unit)| {
            let name =
                Path::new("alone").with_extension(unit.source.extension().unwrap_or_default());
            let text = project.include_line(file);
            let source = project.workshop.write(&name.to_string_lossy(), &text)?;
            Ok((file, project.check(file, unit.command, source, unit.recorded)?.ok()))
        })?;
        self.headers.extend(checks);
        Ok(hosts.keys().filter_map(|file| self.headers[file].clone()).collect())
    }

    /// Changes the edits until they hold for all the checks.
    fn settle(
        &mut self,
        checks: &[Check<'a>],
        edits: &mut Edits,
        demand: Demand,
        stage: Stage,
    ) -> Result<()> {
        loop {
            let (shared, Self { judge, proved, .. }) = (Mutex::new(edits.clone()), &*self);
            let steps = judge.project.workshop.each(stage, checks, |check| {
                let edits = &shared.lock().unwrap().clone();
                if demand == Demand::SameCode {
                    judge.times(check, edits)?;
                }
                let repair = Repair { judge, check, edits, proved, demand };
                let steps = match judge.objection(check, edits, demand)? {
                    Some(messages) => repair.steps(&messages)?,
                    None => match repair.needless()? {
                        steps if steps.is_empty() => return Ok(None),
                        steps => steps,
                    },
                };
                steps.iter().for_each(|step| shared.lock().unwrap().take(step));
                Ok(Some(steps))
            })?;
            let before = std::mem::replace(edits, shared.into_inner().unwrap());
            for (check, steps) in checks.iter().zip(&steps) {
                for step in steps.iter().flatten() {
                    if let Step::Restore(line) = step {
                        self.needed.entry(*line).or_insert(Some(check.file));
                    }
                }
            }
            if steps.iter().all(Option::is_none) {
                return Ok(());
            }
            // What no step mends, such as a compile that differs each time, ends the round.
            if *edits == before {
                *edits = self.proved.clone();
                return Ok(());
            }
        }
    }

    /// Puts back the lines that save too little, now that others stay or have moved.
    fn prune(&mut self, edits: &mut Edits, are_units_checked: bool) {
        let open = edits.removed.difference(&self.proved.removed).copied();
        let (open, doubtful): (Vec<_>, Vec<_>) =
            open.partition(|it| are_units_checked || self.headers.contains_key(&it.file));
        let doubtful = Vec::from_iter(doubtful.into_iter().map(Step::Restore));
        for line in open {
            let (graphs, without) = (self.graphs_with(&[line]), edits.with([&Step::Restore(line)]));
            let saving = |edits: &Edits| edits.with(&doubtful).saving(&graphs);
            // A line that is copied into many files must save more.
            let copies =
                edits.added.iter().filter(|it| it.cause == line && it.file != line.file).count();
            if saving(edits) - saving(&without) < self.least * (1.0 + copies as f64 / 4.0) / 2.0 {
                *edits = without;
                self.needed.insert(line, None);
            }
        }
    }

    fn prove(&mut self, edits: &mut Edits) -> Result<()> {
        loop {
            let before = edits.clone();
            self.settle(&self.affected(edits), edits, Demand::SameCode, Stage::Proving)?;
            self.settle_headers(edits, true)?;
            if *edits == before {
                break;
            }
        }
        let Self { judge, .. } = self;
        let times = judge
            .project
            .workshop
            .each(Stage::Proving, &judge.project.units, |it| judge.times(it, edits))?;
        let sums = times.iter().fold(Pair::default(), |sum: Pair<i64>, it| Pair {
            old: sum.old + it.old,
            new: sum.new + it.new,
        });
        if sums.old - sums.new > self.times.old - self.times.new {
            let units = self.judge.project.units.iter().zip(&times).filter(|it| it.1.old > 0);
            (self.units, self.recorded) =
                (units.clone().count(), units.map(|it| it.0.time()).sum());
            (self.proved, self.times) = (edits.clone(), sums);
        }
        *edits = self.proved.clone();
        Ok(())
    }
}

fn may_go(line: Line, project: &Project) -> bool {
    let [file, header] = [line.file, line.header].map(|it| Path::new(it.as_str()));
    let is_part = header.extension().is_some_and(|it| PARTS.iter().any(|part| it == *part));
    // A source's own header, and what an umbrella gathers, are there on purpose.
    let is_meant = |is_umbrella| {
        is_own(line.header) && (is_umbrella || file.file_stem() == header.file_stem())
    };
    let is_plain = |text: &super::text::Text| {
        text.removable(line.number, line.header.as_str()).is_some() && !is_meant(text.is_umbrella())
    };
    !is_part && project.editable(line.file).is_some_and(|text| is_plain(&text))
}
