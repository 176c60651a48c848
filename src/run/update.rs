//! Which files of an earlier recording a later build has made again, or made obsolete.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use dropstat::record::fact;

use super::entry::{Entry, TEMPORARY};
use super::{folder, namesakes};
use crate::names::name::Name;
use crate::read::inventory::optimised_program;
use crate::read::notice::Notice;

pub struct Outdated<'a> {
    pub files: HashSet<&'a Path>,
    /// The units among them whose sources are gone.
    pub orphans: Vec<Name>,
}

/// The earlier files that an update does away with.
pub fn outdated<'a>(earlier: &'a [Entry], new: &[Entry]) -> Outdated<'a> {
    let (notes, mut kept): (Vec<_>, Vec<_>) =
        earlier.iter().partition(|it| folder::is_runs(&it.file));
    let mut files = HashSet::new();
    let mut drop_from = |kept: &mut Vec<&'a Entry>, gone: Vec<&'a Entry>| {
        files.extend(gone.iter().map(|entry| &*entry.file));
        kept.retain(|entry| !files.contains(&*entry.file));
    };
    // What a killed run made has yet to replace anything.
    let modified = |entry: &&Entry| entry.file.metadata().and_then(|it| it.modified()).ok();
    if let Some(since) = notes.iter().filter(|it| it.is_missing()).filter_map(modified).min() {
        let (late, early): (Vec<_>, Vec<_>) =
            kept.iter().partition(|it| modified(it) >= Some(since));
        drop_from(&mut kept, replaced(&early, &late));
    }
    let remade = replaced(&kept, &Vec::from_iter(new));
    drop_from(&mut kept, remade);

    let temporary: HashSet<_> = notes.iter().flat_map(|note| note.facts(TEMPORARY)).collect();
    let is_orphan = |entry: &&Entry| !temporary.contains(&entry.unit[..]) && lacks_source(entry);
    let orphans: Vec<_> = kept.iter().copied().filter(is_orphan).collect();
    let names = orphans.iter().map(|entry| Name::new(&entry.unit)).collect();
    drop_from(&mut kept, orphans);

    let all: Vec<_> = kept.iter().copied().chain(new).collect();
    let possible = namesakes::possible(&all);
    let is_untrue = |note: &&Entry| match note.notices().next() {
        // A notice in words lists several units.
        Some(Notice::Twice(_) | Notice::Ambiguous(_)) if note.facts(fact::NOTICE).count() > 0 => {
            possible.is_empty()
        }
        Some(notice @ (Notice::Twice(_) | Notice::Ambiguous(_))) => !possible.contains(&notice),
        // No one command has made what the folder now holds.
        _ if note.facts(fact::COMMAND_CPU).count() > 0 => true,
        _ => note.facts(fact::COMMIT).count() > 0 && new.iter().any(Entry::is_real),
    };
    files.extend(notes.into_iter().filter(is_untrue).map(|note| &*note.file));
    Outdated { files, orphans: names }
}

/// The earlier files that the new ones replace.
pub fn replaced<'a>(earlier: &[&'a Entry], new: &[&Entry]) -> Vec<&'a Entry> {
    let mut by_unit = HashMap::<_, Vec<&Entry>>::new();
    new.iter().for_each(|&entry| by_unit.entry(&entry.unit).or_default().push(entry));
    let relinked: HashSet<_> =
        new.iter().filter(|it| !it.is_missing()).filter_map(|it| linked_program(it)).collect();
    // A tree that has moved replaces its old self, but not another tree that is recorded beside it.
    let sources: HashSet<_> = earlier.iter().map(|entry| (&entry.unit, entry.root())).collect();
    let is_same_tree = |old: &Entry, new: &Entry| {
        old.root() == new.root()
            || old.root().is_none()
            || !sources.contains(&(&new.unit, new.root()))
    };
    // If a mark does not say which compile of its source is missing, each new one clears one mark.
    let mut cleared = HashMap::<_, usize>::new();
    let is_replaced = |old: &&'a Entry| {
        let namesakes = by_unit.get(&old.unit).map_or(&[][..], Vec::as_slice);
        if linked_program(old).is_some_and(|program| relinked.contains(program)) {
            true
        } else if old.is_missing() && old.output().is_some() && !old.is_probe() {
            namesakes.iter().any(|new| new.is_compile() && new.output() == old.output())
        } else if old.is_missing() {
            let cleared = cleared.entry(&old.unit).or_default();
            *cleared += 1;
            *cleared <= namesakes.iter().filter(|new| new.host == old.host).count()
        } else {
            namesakes.iter().any(|new| is_remake(old, new) && is_same_tree(old, new))
        }
    };
    earlier.iter().copied().filter(is_replaced).collect()
}

/// Whether `new` holds what `old` does, made again. They have one unit.
fn is_remake(old: &Entry, new: &Entry) -> bool {
    let is_same_host = old.host == new.host
        || (old.is_from("as") || old.is_from_compiler()) && new.is_from_compiler();
    let is_same_job = match (old.output(), new.output()) {
        // A probe's output has a new name each time.
        _ if old.is_probe() => true,
        (Some(old), Some(new)) => old == new,
        _ => old.is_from("gcc") || old.is_about_an_object() || old.program == new.program,
    };
    is_same_host && is_same_job && !new.is_missing()
}

/// `prog`, for the files of its link: the linker's, `prog.wpa`, `prog.ltrans0` and `prog.lto`.
fn linked_program(entry: &Entry) -> Option<&[u8]> {
    if entry.is_link() {
        return Some(entry.output().unwrap_or(&entry.unit));
    }
    optimised_program(&entry.unit).map(|program| entry.output().unwrap_or(program))
}

/// Whether the unit is named after a source that is not there, in a tree that is.
pub fn lacks_source(entry: &Entry) -> bool {
    let path = |bytes| Path::new(OsStr::from_bytes(bytes));
    let is_source = (entry.is_from_compiler() || entry.is_from("as"))
        && !entry.unit.starts_with(b"<")
        && linked_program(entry).is_none();
    is_source
        && entry
            .root()
            .map(path)
            .is_some_and(|root| root.exists() && !root.join(path(&entry.unit)).exists())
}
