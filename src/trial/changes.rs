//! Tries the changes that are no edit to the source, each on the build as it is.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use super::command::Command;
use super::judge::Outcome;
use super::project::{Check, Project};
use super::workshop::{Done, Result, Stage, Task};
use super::{DEBUG, EXTERN, LINKER, PRECOMPILE};
use crate::names::escape;
use crate::names::name::Name;
use crate::pair::Pair;
use crate::questions::advice::{Extern, Precompiled, Survey};

/// The order of functions may change, so each gets a section to be compared by.
const APART: [&str; 2] = ["-ffunction-sections", "-fdata-sections"];

/// Less debug information saves much the same part of any unit, so only so many are compiled.
const MOST_FOR_DEBUG: usize = 32;
const MOST_LINKS: usize = 8;
const MOST_OF_A_KIND: usize = 2;
/// What a trial costs, as a multiple of its units' time.
const COST: f64 = 2.2;
/// Each with the option that keeps all its work in the process that we wait for.
const LINKERS: [(&str, Option<&str>); 3] =
    [("mold", Some("-Wl,--no-fork")), ("lld", None), ("gold", None)];

#[derive(Clone, Copy)]
pub enum Idea<'a> {
    Precompile(&'a Precompiled),
    Extern(&'a Extern),
    LessDebugInformation,
    Linker(&'static str),
}

pub struct Change<'a> {
    pub idea: Idea<'a>,
    /// In nanoseconds: of CPU time, but for a linker on the clock.
    pub saving: i64,
    /// The whole build's, on the machine as it was then.
    pub whole: i64,
    /// Those that it holds for, or the programs.
    pub units: Vec<Name>,
    /// How many were compiled or linked, and for how many of those it did not hold.
    pub tried: usize,
    pub failed: usize,
}

/// The best first.
pub fn ideas<'a>(survey: &'a Survey, project: &Project, links: &[Command]) -> Vec<Idea<'a>> {
    let precompiled = survey
        .precompiled
        .iter()
        .filter(|it| !it.exists)
        .take(MOST_OF_A_KIND)
        .map(Idea::Precompile);
    let has_debug = project.units.iter().any(|it| it.command.has_full_debug_information());
    let others = [(has_debug, Idea::LessDebugInformation), (!links.is_empty(), Idea::Linker(""))];
    let others = others.into_iter().filter(|it| it.0).map(|it| it.1);
    precompiled
        .chain(others)
        .chain(survey.externs.iter().take(MOST_OF_A_KIND).map(Idea::Extern))
        .collect()
}

impl<'a> Idea<'a> {
    pub fn kind(self) -> &'static str {
        match self {
            Self::Precompile(_) => PRECOMPILE,
            Self::Extern(_) => EXTERN,
            Self::LessDebugInformation => DEBUG,
            Self::Linker(_) => LINKER,
        }
    }

    /// `None` if there is not the time for it.
    pub fn weigh(self, project: &Project, links: &[Command]) -> Result<Option<Change<'a>>> {
        let named = |names: &[Name]| {
            let names = BTreeSet::from_iter(names);
            Vec::from_iter(project.units.iter().filter(|it| names.contains(&it.file)))
        };
        let all = match self {
            Self::Precompile(it) => named(&it.prediction.units),
            Self::Extern(it) => named(&it.prediction.units),
            Self::LessDebugInformation => {
                project.units.iter().filter(|it| it.command.has_full_debug_information()).collect()
            }
            Self::Linker(_) => return fastest_linker(project, links).map(Some),
        };
        let step = if matches!(self, Self::LessDebugInformation) {
            all.len().div_ceil(MOST_FOR_DEBUG)
        } else {
            1
        };
        let units = Vec::from_iter(all.iter().copied().skip(step / 2).step_by(step.max(1)));
        let time = |units: &[&Check]| units.iter().map(|it| it.time()).sum::<f64>();
        if COST * time(&units) > project.workshop.capacity() {
            return Ok(None);
        }
        let (times, cost) = match self {
            Self::Precompile(it) => precompile(it, project, &units)?,
            Self::Extern(it) => (make_extern(it, project, &units)?, 0),
            _ => (with_options(self, project, &units, &["-g1"])?, 0),
        };
        let scale = if step > 1 { time(&all) / time(&units).max(1.0) } else { 1.0 };
        let failed = BTreeSet::from_iter(
            units.iter().zip(&times).filter(|it| it.1.is_none()).map(|it| it.0.file),
        );
        let held = units.iter().zip(&times).filter_map(|it| Some((it.0, (*it.1)?)));
        Ok(Some(Change {
            idea: self,
            saving: (times.iter().flatten().map(|it| it.old - it.new).sum::<i64>() as f64 * scale)
                as i64
                - cost,
            units: all.iter().map(|it| it.file).filter(|it| !failed.contains(it)).collect(),
            whole: project.whole_time(
                held.clone().map(|it| it.0.time()).sum(),
                held.map(|it| it.1.old).sum(),
            ),
            tried: units.len(),
            failed: failed.len(),
        }))
    }
}

/// Each unit's times, if its code stays the same.
fn with_options(
    idea: Idea,
    project: &Project,
    units: &[&Check],
    options: &[&str],
) -> Result<Vec<Option<Pair<i64>>>> {
    project.workshop.each(Stage::Weighing(idea.kind()), units, |unit| {
        let tasks = [&APART[..], &[&APART, options].concat()]
            .map(|options| unit.object_task(options, Vec::new()));
        let [old, new] = project.workshop.run(tasks.each_ref())?;
        Ok(Outcome::of(&new)
            .is_same_as(&Outcome::of(&old))
            .then_some(Pair { old: old.cpu, new: new.cpu }))
    })
}

/// With the time of making the header.
fn precompile(
    advice: &Precompiled,
    project: &Project,
    units: &[&Check],
) -> Result<(Vec<Option<Pair<i64>>>, i64)> {
    let Some(first) = units.iter().max_by_key(|it| it.quiet_streams.is_some()) else {
        return Ok((Vec::new(), 0));
    };
    let own = |header: &Name| match crate::names::header::as_included(header.as_str()) {
        operand if operand.starts_with('<') => escape::decode(&format!("#include {operand}\n")),
        _ => project.include_line(*header),
    };
    let header =
        project.workshop.write("pch.h", &Vec::from_iter(advice.headers.iter().flat_map(own)))?;
    let undefined = Vec::from_iter(advice.without.iter().map(|name| format!("-U{name}")));
    let language = if advice.is_cplusplus { "c++-header" } else { "c-header" };
    let options = undefined.iter().map(String::as_str).chain(APART).chain(["-x", language]);
    let maker = Check { source: header.clone(), ..(*first).clone() }
        .object_task(&Vec::from_iter(options), Vec::new());
    let made = project
        .workshop
        .each(Stage::Weighing(PRECOMPILE), &[maker], |task| project.workshop.run([task]))?;
    let [made] = &made[0];
    if !made.has_succeeded {
        return Ok((vec![None; units.len()], 0));
    }
    fs::rename(made.output(), header.with_extension("h.gch"))?;
    let options = ["-Werror=invalid-pch", "-include", &header.to_string_lossy()];
    Ok((with_options(Idea::Precompile(advice), project, units, &options)?, made.cpu))
}

/// The code moves into one unit, so it holds if that defines all that the others then lack.
fn make_extern(
    advice: &Extern,
    project: &Project,
    units: &[&Check],
) -> Result<Vec<Option<Pair<i64>>>> {
    let keeper = advice.prediction.units[0];
    let outcomes = project.workshop.each(Stage::Weighing(EXTERN), units, |unit| {
        let Some((text, after)) =
            project.text(unit.file).and_then(|it| Some((it.clone(), it.anchor(None)?)))
        else {
            return Ok(None);
        };
        let keyword = if unit.file == keeper { "" } else { "extern " };
        let lines = String::from_iter(
            advice.declarations.iter().map(|it| format!("{keyword}template {it};\n")),
        );
        let edited = [Vec::new(), vec![(project.path(unit.file), text.with_lines(after, &lines))]];
        let [old, new] =
            project.workshop.run(edited.map(|it| unit.object_task(&[], it)).each_ref())?;
        Ok(Outcome::of(&old)
            .code
            .zip(Outcome::of(&new).code)
            .map(|code| (code, Pair { old: old.cpu, new: new.cpu })))
    })?;
    let kept =
        units.iter().zip(&outcomes).find(|it| it.0.file == keeper).and_then(|it| it.1.as_ref());
    let Some(((_, kept), _)) = kept else { return Ok(vec![None; units.len()]) };
    let saving = |it: &Option<_>| {
        let ((old, new), saving): &((super::code::Code, super::code::Code), Pair<i64>) =
            it.as_ref()?;
        new.wanted.intersection(&old.defined).all(|it| kept.defined.contains(it)).then_some(*saving)
    };
    Ok(outcomes.iter().map(saving).collect())
}

/// Of the largest programs. Linkers use many cores, so one runs at a time, and the faster of two runs counts.
fn fastest_linker(project: &Project, links: &[Command]) -> Result<Change<'static>> {
    let output = |link: &Command| -> PathBuf { link.directory.join(&link.output) };
    let mut links = Vec::from_iter(links);
    links.sort_by_key(|it| std::cmp::Reverse(output(it).metadata().map_or(0, |it| it.len())));
    links.truncate(MOST_LINKS);
    let time = |options: &[String]| -> Result<Option<i64>> {
        let mut whole = 0;
        for &command in &links {
            let task = Task {
                command,
                more: options.iter().map(OsString::from).collect(),
                edited: Vec::new(),
            };
            let once = || {
                project
                    .workshop
                    .run([&task])
                    .map(|[done]: [Done; 1]| done.has_succeeded.then_some(done.elapsed))
            };
            let Some((first, second)) = once()?.zip(once()?) else { return Ok(None) };
            whole += first.min(second);
        }
        Ok(Some(whole))
    };
    let times = project.workshop.each(Stage::Weighing(LINKER), &[()], |()| {
        let options = LINKERS.map(|(name, more)| {
            Vec::from_iter([format!("-fuse-ld={name}")].into_iter().chain(more.map(Into::into)))
        });
        Ok((time(&[])?, options.iter().map(|it| time(it)).collect::<Result<Vec<_>>>()?))
    })?;
    let (before, after) = &times[0];
    let best = LINKERS
        .iter()
        .zip(after)
        .filter_map(|(linker, &time)| Some(((*before)? - time?, linker.0)))
        .max();
    let (saving, name) = best.filter(|it| 10 * it.0 > before.unwrap_or(0)).unwrap_or_default();
    let units =
        links.iter().map(|it| Name::new(it.output.as_os_str().as_encoded_bytes())).collect();
    Ok(Change {
        idea: Idea::Linker(name),
        saving,
        units,
        whole: project.whole_time(0.0, 0),
        tried: links.len(),
        failed: if best.is_some() { 0 } else { links.len() },
    })
}
