//! One build's recording, and what becomes of the one that was in the folder before it.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use anyhow::Context;
use dropstat::measure::cpu::CPU;
use dropstat::record::fact;
use rayon::prelude::*;

use super::folder::{self, Folder, remove};
use super::label::{Label, RUN, TEMPORARY};
use super::purpose::Purpose;
use super::stopwatch::Cost;
use super::watch::Ledger;
use super::{notices, update};
use crate::names::name::Name;
use crate::read::import::Format;
use crate::read::notice::Notice;

const UNFINISHED: &str = "dropstat run was killed, or is still running";

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Replace,
    Append,
    Update,
}

pub struct Recording {
    folder: Folder,
    mode: Mode,
    purpose: Purpose,
    /// The files that were there before and keep their names.
    earlier: HashSet<PathBuf>,
    /// Makes the recording a partial one until the run ends.
    unfinished: Option<PathBuf>,
}

/// What one build left.
pub struct Recorded {
    /// Complete and partial files.
    pub files: Vec<PathBuf>,
    /// Compiles for which not even a partial file could be made.
    pub unmarked: Vec<Name>,
    /// The units that `--update` dropped, as their sources are gone.
    pub dropped: Vec<Name>,
    /// What this run found amiss with some of its units.
    pub unit_notices: BTreeSet<Notice>,
    /// Whether the folder still holds a previous recording that was to be replaced.
    pub kept_previous: bool,
}

impl Recording {
    pub fn begin(path: &Path, mode: Mode, purpose: Purpose) -> anyhow::Result<Self> {
        let folder = Folder::open(path, mode == Mode::Append)?;
        recover(&folder);
        let name = path.display();
        if mode == Mode::Replace {
            for file in folder.ours() {
                folder
                    .set_aside(&file)
                    .with_context(|| format!("cannot replace the recording in {name}"))?;
            }
        }
        let earlier = folder.entries().collect();
        let unfinished = folder::mark(path, RUN, b"", UNFINISHED).ok();
        Ok(Self { folder, mode, purpose, earlier, unfinished })
    }

    pub fn foreign_files(&self) -> Vec<PathBuf> {
        let is_read = |file: &PathBuf| {
            self.mode == Mode::Replace
                && self.earlier.contains(file)
                && Format::of_name(file).is_some()
        };
        self.folder.entries().filter(is_read).collect()
    }

    /// `status` is `None` for a command that would not start.
    pub fn end(self, ledger: Ledger, status: Option<ExitStatus>, cost: Cost) -> Recorded {
        let is_new = |file: &PathBuf| {
            folder::has_our_name(file) && !folder::is_runs(file) && !self.earlier.contains(file)
        };
        let mut new = read(self.folder.entries().filter(is_new).collect());
        let missing = ledger.close(&new);
        let kept_previous = self.mode == Mode::Replace && self.keeps_previous(&mut new);

        let mut marks = Vec::new();
        let mut unmarked = Vec::new();
        for compile in missing {
            match folder::mark(&self.folder.path, "gcc", &compile.unit, &compile.why) {
                Ok(mark) => marks.push(mark),
                Err(_) => unmarked.push(Name::new(&compile.unit)),
            }
        }
        new.extend(read(marks));
        if kept_previous {
            self.drop_repeated_marks(&new);
        }

        let mut unit_notices = notices::ambiguous(&new);
        let mut dropped = Vec::new();
        match self.mode {
            Mode::Replace => {}
            Mode::Append => unit_notices.extend(self.append(&new)),
            Mode::Update => dropped = self.update(&new),
        }
        let mut notices = unit_notices.clone();
        if kept_previous {
            notices.insert(Notice::Stale);
        } else if let Some(status) = status.filter(|it| !it.success() && !new.is_empty()) {
            notices.insert(Notice::Failed(Name::of_text(&status.to_string())));
        }
        self.post(notices);
        let temporary = self.newly_temporary(&new).into_iter();
        folder::note(&self.folder.path, temporary.map(|unit| (TEMPORARY, unit)));
        let is_timed = |label: &Label| label.is_from("gcc") && label.has_measure(CPU.name);
        if self.mode == Mode::Replace && !kept_previous && new.iter().any(is_timed) {
            folder::note(&self.folder.path, cost);
        }
        remove(&self.unfinished);
        Recorded {
            files: new.into_iter().map(|label| label.file).collect(),
            unmarked,
            dropped,
            unit_notices,
            kept_previous,
        }
    }

    /// Deletes the previous recording, unless that would leave nothing of worth in its place.
    fn keeps_previous(&self, new: &mut Vec<Label>) -> bool {
        let previous = self.folder.aside();
        let is_worth_keeping =
            || new.is_empty() || previous.iter().any(|file| is_real(&Label::peek(file)));
        if new.iter().any(|label| self.purpose.is_served_by(label)) || !is_worth_keeping() {
            remove(previous);
            return false;
        }
        remove(new.drain(..).map(|label| label.file));
        // Were we killed with the mark in place, the next run would take these files for new ones.
        remove(&self.unfinished);
        self.folder.restore()
    }

    /// A compile that gets away in one run after another is missing only once.
    fn drop_repeated_marks(&self, new: &[Label]) {
        let mut marks = self.folder.entries().collect::<Vec<_>>();
        let own: HashSet<_> = new.iter().map(|label| &label.file).collect();
        marks.retain(|file| {
            folder::has_our_name(file) && folder::is_partial(file) && !own.contains(file)
        });
        remove(files_of(update::replaced(&read(marks), &new.iter().collect::<Vec<_>>())));
    }

    fn earlier_files(&self) -> Vec<PathBuf> {
        let mut files = self.folder.ours();
        files.retain(|file| self.earlier.contains(file));
        files
    }

    /// Returns the notices of units that are now in the folder twice.
    fn append(&self, new: &[Label]) -> Vec<Notice> {
        let compiles = || new.iter().filter(|it| it.is_from("gcc") && is_real(it));
        let units: HashSet<_> = compiles().map(|label| &label.unit).collect();
        let earlier = self.earlier_files();
        let (notes, mut earlier): (Vec<_>, Vec<_>) =
            earlier.into_iter().partition(|it| folder::is_runs(it));
        notices::withdraw(&read(notes), true);
        earlier.retain(|file| units.contains(&Label::peek(file).unit));
        let earlier = read(earlier);
        let twice = update::replaced(&earlier, &compiles().collect::<Vec<_>>());
        let twice = twice.into_iter().filter(|it| it.is_from("gcc") && !it.is_missing());
        twice.map(|label| Notice::Twice(Name::new(&label.unit))).collect()
    }

    /// Returns the units whose sources are gone.
    fn update(&self, new: &[Label]) -> Vec<Name> {
        let files = self.earlier_files();
        // What a killed run made has yet to replace anything.
        let modified = |file: &PathBuf| file.metadata().and_then(|it| it.modified()).ok();
        let (killed, files): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|it| folder::is_unfinished_run(it));
        let since = killed.iter().filter_map(modified).min();
        let (late, early) =
            files.into_iter().partition(|file| since.is_some() && modified(file) >= since);
        let (late, mut earlier) = (read(late), read(early));
        let mut gone: HashSet<_> =
            files_of(update::replaced(&earlier, &late.iter().collect::<Vec<_>>()));
        earlier.extend(late);
        earlier.retain(|label| !gone.contains(&label.file));
        gone.extend(files_of(update::replaced(&earlier, &new.iter().collect::<Vec<_>>())));
        earlier.retain(|label| !gone.contains(&label.file));

        let orphans = update::orphaned(&earlier);
        let dropped = orphans.iter().map(|label| Name::new(&label.unit)).collect();
        gone.extend(files_of(orphans));
        earlier.retain(|label| !gone.contains(&label.file));
        remove(gone.into_iter().chain(killed));
        // No one command has made what the folder now holds.
        let costs = earlier.iter().filter(|it| it.facts(fact::COMMAND_CPU).next().is_some());
        remove(costs.map(|label| &label.file));

        let mut jobs = HashSet::new();
        let mut compiles =
            earlier.iter().filter(|it| it.is_from("gcc") && is_real(it) && !it.is_missing());
        notices::withdraw(
            &earlier,
            compiles.any(|label| !jobs.insert((&label.unit, label.output()))),
        );
        dropped
    }

    fn notes(&self) -> Vec<Label> {
        read(self.folder.entries().filter(|file| folder::is_runs(file)).collect())
    }

    /// Adds the notices that the folder does not have yet, each in a file that can go by itself.
    fn post(&self, notices: BTreeSet<Notice>) {
        let posted = self.notes().iter().flat_map(Label::notices).collect();
        for notice in notices.difference(&posted) {
            let (name, value) = notice.to_fact();
            folder::note(&self.folder.path, [(name, value)]);
        }
    }

    /// The units whose sources the build has deleted itself, which `--update` must not drop for that.
    fn newly_temporary<'a>(&self, new: &'a [Label]) -> HashSet<&'a [u8]> {
        let notes = self.notes();
        let noted: HashSet<_> = notes.iter().flat_map(|note| note.facts(TEMPORARY)).collect();
        let temporary = new.iter().filter(|label| update::lacks_source(label));
        temporary.map(|label| &label.unit[..]).filter(|unit| !noted.contains(unit)).collect()
    }
}

/// Settles what a killed run left: its own files if it got as far as a compile, or else those that
/// it had set aside.
fn recover(folder: &Folder) {
    let previous = folder.aside();
    if previous.is_empty() {
        return;
    }
    let files = folder.ours();
    // Without its mark, it was killed while it moved the previous recording.
    if files.iter().any(|file| folder::is_unfinished_run(file)) {
        if files.iter().any(|file| !folder::is_runs(file) && is_real(&Label::peek(file))) {
            return remove(previous);
        }
        remove(files);
    }
    folder.restore();
}

fn is_real(label: &Label) -> bool {
    label.is_compile() && !label.is_probe()
}

fn read(files: Vec<PathBuf>) -> Vec<Label> {
    files.par_iter().map(|file| Label::read(file)).collect()
}

fn files_of(labels: Vec<&Label>) -> HashSet<PathBuf> {
    labels.into_iter().map(|label| label.file.clone()).collect()
}
