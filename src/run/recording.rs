//! One build's recording, and what becomes of the one that was in the folder before it.

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use anyhow::Context;
use dropstat::measure::cpu::CPU;
use dropstat::record::fact;

use super::entry::Entry;
use super::folder::{self, Facts, Folder, RUN, remove};
use super::goal::Goal;
use super::mode::Mode;
use super::outer::Outer;
use super::purpose::Purpose;
use super::unfinished::{self, Failure, Success};
use super::watch::{Account, Ledger, Missing};
use super::{libtool, namesakes, notes, update};
use crate::names::name::Name;
use crate::read::import::Format;
use crate::read::notice::Notice;

const UNFINISHED: &str = "dropstat run was killed, or is still running";
const CLEANED_AWAY: &str = "the build removed the recording that --append was to add to";

pub struct Recording {
    folder: Folder,
    mode: Mode,
    purpose: Purpose,
    goal: Goal,
    /// The files that were there before and keep their names.
    earlier: HashSet<PathBuf>,
    /// What to note of this run if it does not finish.
    attempt: Facts,
    /// Makes the recording a partial one until the run ends.
    mark: Option<PathBuf>,
    /// On the mark, to tell other runs that we have not been killed.
    _lock: Option<File>,
    outer: Option<Outer>,
}

/// What one build left.
#[derive(Default)]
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
    pub fn begin(path: &Path, mode: Mode, purpose: Purpose, goal: Goal) -> anyhow::Result<Self> {
        let folder = Folder::open(&std::path::absolute(path)?, mode == Mode::Append, recover)?;
        if mode == Mode::Replace {
            (folder.ours().iter().try_for_each(|file| folder.set_aside(file)))
                .inspect_err(|_| _ = folder.restore())
                .with_context(|| format!("cannot replace the recording in {}", path.display()))?;
        }
        let earlier = folder.paths().collect();
        let attempt = unfinished::at_start(&goal, mode);
        let facts = attempt.iter().cloned().chain([(fact::MISSING, UNFINISHED.into())]);
        let mark = folder::mark(path, RUN, b"", facts.collect()).ok();
        let _lock = mark.iter().flat_map(File::open).find(|mark| mark.lock().is_ok());
        let outer = Outer::find(path);
        Ok(Self { folder, mode, purpose, goal, earlier, attempt, mark, _lock, outer })
    }

    pub fn foreign_files(&self) -> Vec<PathBuf> {
        let files = self.earlier.iter().filter(|_| self.mode == Mode::Replace);
        let foreign: BTreeSet<_> = files.filter(|file| Format::of_name(file).is_some()).collect();
        foreign.into_iter().cloned().collect()
    }

    pub fn end(mut self, ledger: Ledger, status: &io::Result<ExitStatus>, cost: Facts) -> Recorded {
        let mut recorded = Recorded::default();
        let is_new = |file: &PathBuf| !folder::is_runs(file) && !self.earlier.contains(file);
        let mut new = Entry::read_all(self.folder.ours_among(is_new));
        let Account { mut missing, rejected, announced } = ledger.close(&new);
        if self.mode == Mode::Append {
            leave_unfinished_work_of_others(&mut new, &announced);
            missing.extend(self.cleaned_away());
        }
        let marks = self.mark_missing(missing, &mut recorded.unmarked);
        if let Some(outer) = self.outer.take() {
            outer.hand_over(new.iter().chain(&marks));
        }
        recorded.kept_previous = self.mode == Mode::Replace && self.keeps_previous(&mut new);
        new.extend(marks);

        recorded.unit_notices = namesakes::ambiguous(new.iter());
        match self.mode {
            Mode::Replace if recorded.kept_previous => self.clear_marks(&new),
            Mode::Replace if new.iter().any(|it| it.has_measure(CPU.name)) => self.note(cost),
            Mode::Replace => {}
            Mode::Append => recorded.unit_notices.extend(self.append(&new, &announced)),
            Mode::Update => recorded.dropped = self.update(&new),
        }
        libtool::mark_twins(&new);
        match Failure::of(status) {
            None => self.withdraw_notes(&new, &rejected),
            Some(failure) => {
                let end = failure.facts(&self.goal, self.mode, rejected, &new);
                self.note([self.attempt.clone(), end].concat());
            }
        }
        let stale = recorded.kept_previous.then_some(Notice::Stale);
        notes::post(&self.folder, recorded.unit_notices.iter().copied().chain(stale).collect());
        notes::post_temporary(&self.folder, &new);
        notes::post_commit(&self.folder, &new);
        remove(&self.mark);
        recorded.files = new.into_iter().map(|entry| entry.file).collect();
        recorded
    }

    fn mark_missing(&self, missing: Vec<Missing>, unmarked: &mut Vec<Name>) -> Vec<Entry> {
        let mark = |Missing { unit, output, why }| {
            let output = Option::map(output, |output| (fact::OUTPUT, output));
            let facts = output.into_iter().chain([(fact::MISSING, String::into_bytes(why))]);
            let mark = folder::mark(&self.folder.path, "gcc", &unit, facts.collect());
            mark.inspect_err(|_| unmarked.push(Name::new(&unit))).ok()
        };
        Entry::read_all(missing.into_iter().filter_map(mark).collect())
    }

    /// The loss of the earlier recording, if the build has removed it.
    fn cleaned_away(&self) -> Option<Missing> {
        let is_complete = |file: &&PathBuf| folder::has_our_name(file) && !folder::is_partial(file);
        let mut complete = self.earlier.iter().filter(is_complete).peekable();
        let is_gone = complete.peek().is_some() && !complete.any(|file| file.exists());
        (is_gone && self.mark.as_ref().is_some_and(|mark| !mark.exists())).then(|| Missing {
            unit: Vec::new(),
            output: None,
            why: CLEANED_AWAY.into(),
        })
    }

    /// Deletes the previous recording, unless that would leave nothing of worth in its place.
    fn keeps_previous(&self, new: &mut Vec<Entry>) -> bool {
        let previous = self.folder.aside();
        let is_worth_keeping = || {
            let is_work = |entry: Entry| entry.is_real() || new.is_empty() && !entry.is_from(RUN);
            previous.iter().any(|file| is_work(Entry::peek(file)))
        };
        if self.purpose.is_served_by(new) || !is_worth_keeping() {
            remove(previous);
            return false;
        }
        remove(new.drain(..).map(|entry| entry.file));
        // Were we killed with the mark in place, the next run would take these files for new ones.
        remove(&self.mark);
        self.folder.restore()
    }

    /// Removes the marks of compiles that are now recorded, or are marked anew.
    fn clear_marks(&self, new: &[Entry]) {
        let own: HashSet<_> = new.iter().map(|entry| &entry.file).collect();
        let is_older_mark = |file: &PathBuf| {
            let is_older = self.mode == Mode::Replace || self.earlier.contains(file);
            is_older && folder::is_partial(file) && !folder::is_runs(file) && !own.contains(file)
        };
        let marks = Entry::read_all(self.folder.ours_among(is_older_mark));
        let cleared = update::replaced(&Vec::from_iter(&marks), &Vec::from_iter(new));
        remove(cleared.iter().map(|entry| &entry.file));
    }

    /// Returns the notices of units that other runs have recorded too, before this one or beside it.
    fn append(&self, new: &[Entry], announced: &HashSet<PathBuf>) -> BTreeSet<Notice> {
        self.clear_marks(new);
        let units: HashSet<_> = new.iter().map(|entry| &entry.unit[..]).collect();
        let earlier = self.files_of_units(&units, |file| self.earlier.contains(file));
        let (own, unannounced): (Vec<_>, Vec<_>) =
            new.iter().partition(|it| announced.contains(&it.file));
        let mut notices = namesakes::twice(&Vec::from_iter(new), &Vec::from_iter(&earlier));
        notices.extend(namesakes::twice(&own, &unannounced));
        notices.extend(namesakes::ambiguous(new.iter().chain(&earlier)));
        notices
    }

    fn files_of_units(
        &self,
        units: &HashSet<&[u8]>,
        is_wanted: impl Fn(&PathBuf) -> bool,
    ) -> Vec<Entry> {
        let has_unit =
            |file: &PathBuf| !units.is_empty() && is_wanted(file) && !folder::is_runs(file);
        let mut files = self.folder.ours_among(has_unit);
        files.retain(|file| units.contains(&Entry::peek(file).unit[..]));
        Entry::read_all(files)
    }

    /// Returns the units whose sources are gone.
    fn update(&self, new: &[Entry]) -> Vec<Name> {
        let earlier = Entry::read_all(self.folder.ours_among(|file| self.earlier.contains(file)));
        let update::Outdated { files, orphans } = update::outdated(&earlier, new);
        remove(files);
        orphans
    }

    fn withdraw_notes(&self, new: &[Entry], rejected: &[Vec<u8>]) {
        let mut notes = notes::read(&self.folder);
        // A run beside this one may have failed where this one did not.
        notes.retain(|note| self.mode == Mode::Replace || self.earlier.contains(&note.file));
        let unbuilt = notes.iter().flat_map(unfinished::unbuilt).collect();
        let earlier = self.files_of_units(&unbuilt, |_| true);
        let files: Vec<_> = earlier.iter().chain(new).collect();
        notes::withdraw(
            &notes,
            &Success { goal: &self.goal, mode: self.mode, files: &files, rejected },
            new,
        );
    }

    fn note(&self, facts: Facts) {
        folder::note(&self.folder.path, facts);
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
        if files.iter().any(|file| !folder::is_runs(file) && Entry::peek(file).is_real()) {
            return remove(previous);
        }
        remove(files);
    }
    folder.restore();
    notes::post(folder, [Notice::Stale].into());
}

/// Takes out what a run beside this one has under way, and will itself finish or report.
fn leave_unfinished_work_of_others(new: &mut Vec<Entry>, announced: &HashSet<PathBuf>) {
    let own = new.iter().filter(|entry| announced.contains(&entry.file));
    let units: HashSet<_> = own.map(|entry| entry.unit.clone()).collect();
    new.retain(|entry| {
        let is_unfinished =
            entry.is_missing() || entry.is_about_an_object() && !units.contains(&entry.unit);
        !is_unfinished || announced.contains(&entry.file)
    });
}
