//! Follows the preprocessor: names each file that it reads, and notes each `#include`. This
//! allocates, so no signal handler runs it.

use foldhash::HashSet;

use super::headers::{self, Headers};
use super::lines::{LineTable, Map};
use super::profile::{Activity, Profile};
use crate::job::directives::{self, Directive, HeaderNames};
use crate::measure::cpu::Phase;
use crate::measure::directives::DIRECTIVES;
use crate::record::{TextId, Writer};

#[derive(Default)]
pub struct Includes {
    /// The line table, and how many of its maps have been seen.
    seen: (usize, Map),
    /// The addresses of the file names that have been seen.
    spellings: HashSet<Option<usize>>,
    names: HeaderNames,
    obeyed: Vec<Obeyed>,
    /// One that is being obeyed. It has no header until that is found.
    pending: Option<Obeyed>,
    /// The latest file that was found for none. The compiler may have been built so that it takes
    /// the command line's headers another way.
    stray: TextId,
    /// Whether a file was entered that no directive was heard for.
    are_short: bool,
}

struct Obeyed {
    place: Option<(TextId, u32)>,
    header: TextId,
    was_entered: bool,
}

/// What following the preprocessor needs.
pub struct Scene<'a> {
    pub lines: LineTable<'a>,
    pub headers: &'a mut Headers,
    pub profile: &'a mut Profile,
}

impl Includes {
    pub fn begin(&mut self, scene: &mut Scene, location: Option<u64>) {
        self.catch_up(scene);
        let Scene { lines, headers, profile } = scene;
        let spelling = lines.latest().map(|map| headers::spelling(*lines, profile, map));
        let is_in_file = spelling.is_some_and(|it| !profile.bytes(it).starts_with(b"<"));
        let place = location.filter(|_| is_in_file).and_then(|location| {
            let (map, line) = lines.place(location)?;
            let frame = headers.frame(*lines, profile, map)?;
            Some((profile.frame_parts(frame)?.1, line))
        });
        self.are_short |= is_in_file && place.is_none();
        self.stray = TextId::default();
        self.pending = Some(Obeyed { place, header: TextId::default(), was_entered: false });
    }

    pub fn resolve(&mut self, scene: &mut Scene, path: &[u8]) {
        self.catch_up(scene);
        match &mut self.pending {
            Some(pending) if pending.header.0 == 0 => pending.header = scene.profile.text(path),
            _ => self.stray = scene.profile.text(path),
        }
    }

    pub fn end(&mut self, was_entered: bool) {
        let found = self.pending.take().filter(|it| it.header.0 != 0);
        self.obeyed.extend(found.map(|it| Obeyed { was_entered, ..it }));
    }

    /// Takes in the files that have been entered since the last call.
    pub fn catch_up(&mut self, Scene { lines, headers, profile }: &mut Scene) {
        // With `-fchecking`, GCC forgets its table before it exits.
        if lines.address == 0 {
            return;
        }
        let (table, seen) = std::mem::replace(&mut self.seen, (lines.address, lines.count()));
        // A precompiled header brings a table of its own.
        let is_same_table = table == lines.address;
        let is_heard = self.pending.as_ref().is_some_and(|it| it.header.0 != 0);
        if !is_same_table && table != 0 && self.stray.0 != 0 && self.pending.is_none() {
            self.obeyed.push(Obeyed { place: None, header: self.stray, was_entered: false });
        }
        for map in if is_same_table { seen } else { 0 }..lines.count() {
            // Most maps go on with, or go back to, a file that has been named.
            if !self.spellings.insert(lines.file(map)) && !lines.starts_file(map) {
                continue;
            }
            let spelling = headers::spelling(*lines, profile, map);
            if profile.file_name(spelling).is_none() {
                let name = self.names.of(profile.bytes(spelling));
                let name = profile.text(&name);
                profile.name_file(spelling, name);
            }
            if lines.starts_file(map)
                && let Some(header) = headers.frame(*lines, profile, map)
            {
                profile.add(Activity { header, ..Activity::of(Phase::Preprocessing) }, 0);
                if is_same_table && header != headers.main && !is_heard {
                    let includer =
                        lines.includer(map).map(|it| headers::spelling(*lines, profile, it));
                    self.are_short |=
                        includer.is_none_or(|it| !profile.bytes(it).starts_with(b"<"));
                    self.obeyed.push(Obeyed { place: None, header: spelling, was_entered: true });
                }
            }
        }
    }

    pub fn write(&mut self, writer: &mut Writer, profile: &Profile, unit: &[u8]) {
        if self.are_short {
            let why = "the source came preprocessed, or this GCC reads headers in an unknown way";
            return writer.absent(DIRECTIVES.name, why);
        }
        let directives = self.obeyed.iter().map(|it| Directive {
            place: it.place.map(|(file, line)| (profile.bytes(file), line)),
            header: profile.bytes(it.header),
            was_entered: it.was_entered,
        });
        directives::write(writer, unit, &mut self.names, directives);
    }
}
