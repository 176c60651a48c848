//! The note of a build that failed or was killed, and whether a later run has made up for it.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::ExitStatus;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use dropstat::record::fact;
use walkdir::WalkDir;

use super::entry::Entry;
use super::folder::{self, Facts};
use super::goal::{Goal, Kind};
use super::mode::Mode;
use super::stopwatch;

/// The id of a goal whose success finishes this build, or [`ANY_GOAL`].
const FINISHED_BY: &str = "finished_by";
const ANY_GOAL: &str = "any";
/// A unit that the build is known not to have compiled.
const UNBUILT: &str = "unbuilt";
/// When the build gave up.
const FAILED_AT: &str = "failed_at";
/// When a build began that was to compile even what is up to date.
const FORCED_AT: &str = "forced_at";

/// What a run's note says while nothing is known of its end.
pub fn at_start(goal: &Goal, mode: Mode) -> Facts {
    let mut facts = vec![(FINISHED_BY, goal.id.clone().into())];
    if matches!(goal.kind, Kind::AroundBuildTool) {
        facts.push((FINISHED_BY, goal.whole_build.clone().into()));
    }
    // An update still has the earlier compiles of whatever it does not reach.
    if goal.is_forced && mode != Mode::Update {
        facts.push((FORCED_AT, stopwatch::now().into()));
    }
    facts
}

/// How a build ended that did not succeed.
pub struct Failure {
    status: String,
    has_started: bool,
}

impl Failure {
    pub fn of(status: &io::Result<ExitStatus>) -> Option<Self> {
        match status {
            Ok(status) if status.success() => None,
            Ok(status) => Some(Self { status: status.to_string(), has_started: true }),
            Err(error) => {
                Some(Self { status: format!("not started: {}", error.kind()), has_started: false })
            }
        }
    }

    /// What it adds to the facts of [`at_start`].
    pub fn facts(self, goal: &Goal, mode: Mode, rejected: Vec<Vec<u8>>, new: &[Entry]) -> Facts {
        let mut unbuilt = BTreeSet::from_iter(rejected);
        if let Kind::Compiles(units) = &goal.kind {
            let built: HashSet<_> = new.iter().map(|entry| &entry.unit).collect();
            unbuilt.extend(units.iter().filter(|unit| !built.contains(unit)).cloned());
        }
        let other_goal = match goal.kind {
            Kind::Compiles(_) if !unbuilt.is_empty() => Some(ANY_GOAL),
            // That the whole build takes in this target shows when it compiles the same units.
            Kind::BuildTool if !unbuilt.is_empty() => Some(&*goal.whole_build),
            // A mistyped command has left the one build that the folder follows as it was.
            _ => (!self.has_started && mode != Mode::Append).then_some(&*goal.whole_build),
        };
        let mut facts =
            vec![(fact::FAILED, self.status.into()), (FAILED_AT, stopwatch::now().into())];
        facts.extend(other_goal.map(|goal| (FINISHED_BY, goal.into())));
        facts.extend(unbuilt.into_iter().map(|unit| (UNBUILT, unit)));
        facts
    }
}

pub fn unbuilt(note: &Entry) -> impl Iterator<Item = &[u8]> {
    note.facts(UNBUILT)
}

/// A run that has succeeded.
pub struct Success<'a> {
    pub goal: &'a Goal,
    pub mode: Mode,
    /// The folder's files, of which those of the [`unbuilt`] units are enough.
    pub files: &'a [&'a Entry],
    /// The units that it tried and could do without.
    pub rejected: &'a [Vec<u8>],
}

impl Success<'_> {
    pub fn finishes(&self, note: &Entry) -> bool {
        let names = |id: &str| note.facts(FINISHED_BY).any(|it| it == id.as_bytes());
        let is_built = |unit: &[u8]| {
            let is_later = |it: &Entry| moment(it, fact::START) > moment(note, FAILED_AT);
            self.files.iter().any(|it| it.unit == unit && is_later(it))
        };
        let is_needless =
            |unit: &[u8]| self.rejected.iter().any(|it| it == unit) || !self.has_source(unit);
        if is_still_running(note) {
            false
        } else if note.facts(FINISHED_BY).next().is_none() {
            // A full disk or an earlier release has left no more to go by.
            self.mode == Mode::Update
        } else if names(&self.goal.id) {
            unbuilt(note).all(|unit| is_built(unit) || is_needless(unit))
                && !self.may_have_skipped(note)
        } else {
            names(ANY_GOAL) && unbuilt(note).all(is_built)
        }
    }

    fn has_source(&self, unit: &[u8]) -> bool {
        let roots: HashSet<_> = self.files.iter().filter_map(|entry| entry.root()).collect();
        let roots = roots.into_iter().map(|root| Path::new(OsStr::from_bytes(root)));
        roots.chain([&*self.goal.folder]).any(|root| root.join(OsStr::from_bytes(unit)).exists())
    }

    /// Whether objects from before `make -B` are left, which a plain `make` takes for done.
    fn may_have_skipped(&self, note: &Entry) -> bool {
        let Some(forced) = moment(note, FORCED_AT).filter(|_| !self.goal.is_forced) else {
            return false;
        };
        let files = WalkDir::new(&self.goal.folder).into_iter().flatten();
        let objects =
            files.filter(|it| it.path().extension().is_some_and(|it| it == "o" || it == "obj"));
        objects.filter_map(|it| it.metadata().ok()?.modified().ok()).any(|made| made < forced)
    }
}

/// A run holds a lock on its mark.
fn is_still_running(note: &Entry) -> bool {
    folder::is_partial(&note.file)
        && File::open(&note.file).is_ok_and(|it| it.try_lock_shared().is_err())
}

fn moment(entry: &Entry, name: &str) -> Option<SystemTime> {
    let nanoseconds = str::from_utf8(entry.facts(name).next()?).ok()?.parse().ok()?;
    Some(UNIX_EPOCH + Duration::from_nanos(nanoseconds))
}
