//! Follows the preprocessor: names each file that it reads, and notes each `#include` that it
//! skips because the file was read before. This allocates, so no signal handler runs it.

use foldhash::{HashMap, HashSet};

use super::compiler::Directive;
use super::headers::{self, Headers};
use super::lines::{LineTable, Map};
use super::profile::{Activity, Profile};
use crate::job::sources::header_name;
use crate::measure::cpu::Phase;
use crate::record::{FrameId, TextId};
use crate::unit::Place;

#[derive(Default)]
pub struct Includes {
    /// The line table, and how many of its maps have been seen.
    seen: (usize, Map),
    /// The latest `#include`, until a file is entered for it.
    pending: Option<Pending>,
    /// Where each file was first read, by its recorded name.
    first_read: HashMap<Vec<u8>, FrameId>,
    /// The files that each name between quotes or angles has led to, in that order.
    found_for: HashMap<Vec<u8>, Vec<FrameId>>,
    /// The folders that files were found in, as GCC spells them.
    search_path: Vec<Vec<u8>>,
    /// The addresses of the file names that have been seen.
    spellings: HashSet<Option<usize>>,
    place: Option<Place>,
    folder_names: HashMap<Vec<u8>, Vec<u8>>,
    /// A file where it was first read, and another that includes it.
    pub links: Vec<(FrameId, FrameId)>,
}

struct Pending {
    name: Vec<u8>,
    /// The includer's folder, if that is searched first.
    beside: Option<Vec<u8>>,
    is_next: bool,
    includer: FrameId,
}

impl Includes {
    pub fn note(
        &mut self,
        lines: LineTable,
        headers: &mut Headers,
        to: &mut Profile,
        it: Directive,
    ) {
        self.settle(lines, headers, to);
        self.pending = lines.latest().and_then(|map| {
            let includer = headers.frame(lines, to, map)?;
            let spelling = headers::spelling(lines, to, map);
            let beside =
                (!it.has_angles && !it.is_next).then(|| split(to.bytes(spelling)).0.into());
            Some(Pending { name: it.name.into(), beside, is_next: it.is_next, includer })
        });
    }

    /// Catches up, at a moment when the latest `#include` has been either followed or skipped.
    pub fn settle(&mut self, lines: LineTable, headers: &mut Headers, profile: &mut Profile) {
        self.catch_up(lines, headers, profile);
        if let Some(skipped) = self.pending.take()
            && let Some(first) = self.resolve(&skipped, profile)
        {
            self.link(first, skipped.includer, profile);
        }
    }

    /// Takes in the files that have been entered since the last call.
    pub fn catch_up(&mut self, lines: LineTable, headers: &mut Headers, profile: &mut Profile) {
        let (table, seen) = std::mem::replace(&mut self.seen, (lines.address, lines.count()));
        if table != lines.address {
            self.pending = None;
        }
        for map in if table == lines.address { seen } else { 0 }..lines.count() {
            // Most maps go on with, or go back to, a file that has been named.
            if !self.spellings.insert(lines.file(map)) && !lines.starts_file(map) {
                continue;
            }
            let spelling = headers::spelling(lines, profile, map);
            if profile.file_name(spelling).is_none() {
                let name = self.name(profile.bytes(spelling));
                let name = profile.text(&name);
                profile.name_file(spelling, name);
            }
            if lines.starts_file(map)
                && let Some(frame) = headers.frame(lines, profile, map)
            {
                self.enter(frame, spelling, profile);
            }
        }
    }

    fn enter(&mut self, frame: FrameId, spelling: TextId, profile: &mut Profile) -> Option<()> {
        profile.add(Activity { header: frame, ..Activity::of(Phase::Preprocessing) }, 0);
        let (includer, name) = profile.frame_parts(frame)?;
        let first = *self.first_read.entry(profile.bytes(name).into()).or_insert(frame);
        // A guard empties a file that is entered again under another spelling.
        self.link(first, includer, profile);

        let directive = self.pending.take()?;
        let folder = profile.bytes(spelling).strip_suffix(&directive.name[..]);
        if folder != directive.beside.as_deref() || folder.is_none() {
            if let Some(folder) = folder.filter(|it| !self.search_path.iter().any(|old| old == it))
            {
                self.search_path.push(folder.into());
            }
            let found = self.found_for.entry(directive.name).or_default();
            if !found.contains(&first) {
                found.push(first);
            }
        }
        Some(())
    }

    fn link(&mut self, first: FrameId, includer: FrameId, profile: &Profile) {
        let is_new = profile.frame_parts(first).is_some_and(|(parent, _)| parent != includer);
        if is_new && first != includer && includer.0 != 0 {
            self.links.push((first, includer));
        }
    }

    /// The file that a skipped `#include` meant. It has been read, so it is among those we know.
    fn resolve(&mut self, skipped: &Pending, profile: &Profile) -> Option<FrameId> {
        let name = &skipped.name[..];
        if let Some(file) = skipped.beside.as_ref().and_then(|folder| self.read_in(folder, name)) {
            return Some(file);
        }
        if let Some(found) = self.found_for.get(name) {
            let name_of = |frame| profile.frame_parts(frame).map(|(_, name)| name);
            let own = found.iter().position(|&file| name_of(file) == name_of(skipped.includer));
            let index =
                if skipped.is_next { own.map_or(found.len() - 1, |own| own + 1) } else { 0 };
            return found.get(index).copied();
        }
        let search_path = std::mem::take(&mut self.search_path);
        let file = search_path.iter().find_map(|folder| self.read_in(folder, name));
        self.search_path = search_path;
        self.found_for.insert(name.into(), vec![file?]);
        file
    }

    fn read_in(&mut self, folder: &[u8], name: &[u8]) -> Option<FrameId> {
        let folder = if name.starts_with(b"/") { b"" } else { folder };
        let name = self.name(&[folder, name].concat());
        self.first_read.get(&name).copied()
    }

    /// The name that a file has in every unit and build, however it was reached.
    fn name(&mut self, spelling: &[u8]) -> Vec<u8> {
        let (folder, file) = split(spelling);
        if spelling.starts_with(b"<") {
            return spelling.into();
        }
        let name = self.folder_names.entry(folder.into()).or_insert_with(|| {
            let any_file = [folder, b"_"].concat();
            let name = header_name(self.place.get_or_insert_with(Place::current), &any_file);
            split(&name).0.into()
        });
        [name, file].concat()
    }
}

/// A path's folder with its final slash, and its file.
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.split_at(memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1))
}
