//! `dropstat try`: makes the changes that a recording suggests on copies, and keeps those that hold.

mod changes;
mod code;
mod command;
mod edits;
mod judge;
mod project;
mod repair;
mod search;
mod system;
mod text;
mod workshop;

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

pub use self::changes::{Change, Idea};
use self::command::Command;
pub use self::edits::Addition;
use self::edits::{Edits, Step};
pub use self::project::Obstacle;
use self::project::Project;
use self::search::{FIRST_ROUNDS, LAST_ROUNDS, Search};
pub use self::system::{Build, System};
use self::workshop::Workshop;
pub use self::workshop::{Progress, Stage, Stop};
use crate::names::name::Name;
use crate::pair::Pair;
use crate::questions::advice::Survey;
use crate::questions::includes::cuts::Cut;
use crate::read::includes::Includes;
use crate::read::includes::graph::Line;
use crate::run::database::Database;

/// The kinds of change.
pub const PRECOMPILE: &str = "precompile";
pub const EXTERN: &str = "extern";
pub const DEBUG: &str = "debug";
pub const LINKER: &str = "linker";

pub struct Request<'a> {
    pub root: PathBuf,
    pub includes: &'a Includes,
    pub survey: &'a Survey,
    pub database: &'a Database,
    pub jobs: usize,
    pub budget: Duration,
}

#[derive(Default)]
pub struct Findings<'a> {
    /// The best first.
    pub edits: Vec<Edit>,
    pub files: usize,
    /// How many units the patch changes, and their CPU time in nanoseconds.
    pub units: usize,
    pub times: Pair<i64>,
    /// That of the whole build, on the machine as it was then.
    pub whole: i64,
    /// Whether the comparison of code left out the object that `<iostream>` gives a unit.
    pub ignores_streams: bool,
    /// The lines that stay, each with a file that needs it, or none if it would save too little.
    pub needed: BTreeMap<Line, Option<Name>>,
    /// These two would not have fitted the time.
    pub postponed: Vec<Cut>,
    pub untried: Vec<Idea<'a>>,
    pub changes: Vec<Change<'a>>,
    pub left_out: Vec<(Name, Obstacle)>,
    pub has_units: bool,
    pub build: Build,
    pub stop: Option<Stop>,
}

/// The lines of the patch that name one header.
pub struct Edit {
    pub removed: Vec<Line>,
    pub added: Vec<Addition>,
    /// Its part of the measured saving, going by the recording.
    pub saving: i64,
}

/// `save` gets the patch each time that more of it has been proved.
pub fn run<'a>(
    request: Request<'a>,
    progress: &dyn Progress,
    mut save: impl FnMut(&[u8]) -> io::Result<()>,
) -> anyhow::Result<Findings<'a>> {
    let workshop = Workshop::new(request.jobs, request.budget, progress)?;
    let compiles = Vec::from_iter(request.database.compiles.iter().filter_map(Command::of_compile));
    let links = Vec::from_iter(request.database.links.iter().filter_map(Command::of_link));
    let project = match Project::new(request.root, &workshop, request.includes, &compiles) {
        Ok(project) => project,
        Err(stop) => return Ok(Findings { stop: Some(stop), ..Findings::default() }),
    };
    let mut search = Search::new(&project);
    let (mut changes, mut untried) = (Vec::new(), changes::ideas(request.survey, &project, &links));
    let mut rounds = |rounds: [_; 2]| {
        rounds.into_iter().try_for_each(|round| match search.round(round)? {
            true => Ok(save(&search.proved.patch(&project))?),
            false => Ok::<_, Stop>(()),
        })
    };
    let mut weigh_ideas = || {
        let mut next = 0;
        while let Some(idea) = untried.get(next) {
            match idea.weigh(&project, &links)? {
                Some(change) => {
                    changes.push(change);
                    untried.remove(next);
                }
                None => next += 1,
            }
        }
        Ok(())
    };
    let stop =
        rounds(FIRST_ROUNDS).and_then(|()| weigh_ideas()).and_then(|()| rounds(LAST_ROUNDS)).err();
    changes.sort_by_key(|change| -change.saving);
    let Search { judge, proved, times, units, recorded, needed, postponed, .. } = search;
    let broken = judge
        .broken
        .into_inner()
        .unwrap()
        .into_iter()
        .map(|(unit, why)| (unit, Obstacle::Fails(why)));
    let files = proved.by_file();
    let is_quieted = |unit: &project::Check| {
        unit.quiet_streams.is_some() && files.keys().any(|it| unit.reads.contains(it))
    };
    let may_lose_streams = |line: &Line| {
        let brings = |graph: &crate::read::includes::graph::Graph| {
            Some(
                graph
                    .reached(graph.find(line.header)?, |_| false)
                    .iter()
                    .any(|&it| graph.files[it].name.as_str().ends_with("/iostream")),
            )
        };
        request.includes.compiles.iter().find_map(|it| brings(&it.graph)).unwrap_or(false)
    };
    Ok(Findings {
        edits: apportion(&proved, times.old - times.new, request.includes),
        files: files.len(),
        units,
        times,
        whole: project.whole_time(recorded, times.old),
        ignores_streams: project.units.iter().any(is_quieted)
            && proved.removed.iter().any(may_lose_streams),
        needed,
        postponed: postponed.into_values().collect(),
        untried,
        changes,
        left_out: project.left_out.iter().cloned().chain(broken).collect(),
        has_units: !project.units.is_empty(),
        build: Build::of(&project),
        stop,
    })
}

fn apportion(edits: &Edits, measured: i64, includes: &Includes) -> Vec<Edit> {
    let (graphs, mut by_header) = (includes.graphs(), BTreeMap::<_, Vec<_>>::new());
    edits.removed.iter().for_each(|&line| by_header.entry(line.header).or_default().push(line));
    let whole = edits.saving(&graphs);
    let edit = |removed: Vec<Line>| Edit {
        saving: (whole
            - edits
                .with(&Vec::from_iter(removed.iter().map(|&it| Step::Restore(it))))
                .saving(&graphs)) as i64,
        added: edits.added.iter().filter(|it| removed.contains(&it.cause)).cloned().collect(),
        removed,
    };
    let mut all = Vec::from_iter(by_header.into_values().map(edit));
    let scale = measured as f64 / all.iter().map(|it| it.saving).sum::<i64>().max(1) as f64;
    all.iter_mut().for_each(|edit| edit.saving = (edit.saving as f64 * scale) as i64);
    all.sort_by_key(|edit| -edit.saving);
    all
}
