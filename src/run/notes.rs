//! The files in which `run` says something of the whole recording.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use dropstat::record::fact;

use super::entry::{Entry, TEMPORARY};
use super::folder::{self, Folder};
use super::mode::Mode;
use super::unfinished::Success;
use super::update;
use crate::read::checkout;
use crate::read::notice::Notice;

pub fn read(folder: &Folder) -> Vec<Entry> {
    Entry::read_all(folder.ours_among(|file| folder::is_runs(file)))
}

/// Adds the notices that the folder does not have yet, each in a file that can go by itself.
pub fn post(folder: &Folder, notices: BTreeSet<Notice>) {
    let posted = read(folder).iter().flat_map(Entry::notices).collect();
    for notice in notices.difference(&posted) {
        folder::note(&folder.path, vec![notice.to_fact()]);
    }
}

/// Notes the units whose sources the build has deleted itself, which `--update` must not drop.
pub fn post_temporary(folder: &Folder, new: &[Entry]) {
    let notes = read(folder);
    let noted: HashSet<_> = notes.iter().flat_map(|note| note.facts(TEMPORARY)).collect();
    let temporary = new.iter().filter(|entry| update::lacks_source(entry));
    let units: HashSet<_> = temporary.map(|entry| &entry.unit[..]).collect();
    folder::note(
        &folder.path,
        units.difference(&noted).map(|&unit| (TEMPORARY, unit.into())).collect(),
    );
}

/// Notes the commit of the tree that was compiled.
pub fn post_commit(folder: &Folder, new: &[Entry]) {
    let roots = new.iter().filter(|it| it.is_real() && !it.is_missing()).filter_map(Entry::root);
    let roots =
        BTreeSet::from_iter(roots).into_iter().map(|root| Path::new(OsStr::from_bytes(root)));
    let commit =
        roots.into_iter().find(|root| checkout::is_in_checkout(root)).and_then(checkout::commit);
    folder::note(&folder.path, Vec::from_iter(commit.map(|id| (fact::COMMIT, id.into()))));
}

/// Removes the notes of failed, killed and stale builds that a run's success has made untrue.
pub fn withdraw(notes: &[Entry], success: &Success, new: &[Entry]) {
    let is_untrue = |note: &&Entry| match note.notices().next() {
        Some(Notice::Failed(_)) => success.finishes(note),
        Some(Notice::Stale) => success.mode == Mode::Update && new.iter().any(Entry::is_real),
        _ => note.is_missing() && success.finishes(note),
    };
    folder::remove(notes.iter().filter(is_untrue).map(|note| &note.file));
}
