//! The chain of includes that leads to each stretch of source.

use super::containers::List;
use super::lines::{LineTable, Map};
use super::profile::Profile;
use crate::record::{FrameId, TextId};

pub struct Headers {
    pub main: FrameId,
    /// The address of the line table, which a precompiled header replaces.
    table: usize,
    /// The frame of each of the table's maps so far.
    frames: List<FrameId>,
}

impl Headers {
    pub fn new(lines: LineTable, profile: &mut Profile, unit: &[u8]) -> Self {
        let unit = profile.text(unit);
        profile.name_file(unit, unit);
        // The unit's name is right even for a preprocessed copy under another.
        let spelling = spelling(lines, profile, 0);
        profile.name_file(spelling, unit);
        let main = profile.frame(FrameId::default(), unit);
        Self { main, table: lines.address, frames: List::default() }
    }

    pub fn frame(&mut self, lines: LineTable, profile: &mut Profile, map: Map) -> Option<FrameId> {
        if std::mem::replace(&mut self.table, lines.address) != lines.address {
            self.frames.truncate(0);
        }
        // The latest map may be half written, so it is not remembered until there is another.
        while self.frames.len() < map {
            self.frames.push(self.work_out(lines, profile, self.frames.len()))?;
        }
        Some(self.frames.get(map).copied().unwrap_or_else(|| self.work_out(lines, profile, map)))
    }

    fn work_out(&self, lines: LineTable, profile: &mut Profile, map: Map) -> FrameId {
        let includer = lines.includer(map).and_then(|includer| self.frames.get(includer).copied());
        let name = spelling(lines, profile, map);
        // `<built-in>` and `<command-line>` are no files.
        let is_main = profile.bytes(name).starts_with(b"<")
            || includer.is_none()
                && profile.file_name(name) == profile.frame_parts(self.main).map(|main| main.1);
        if is_main { self.main } else { profile.frame(includer.unwrap_or(self.main), name) }
    }
}

/// The file's name as GCC has it.
pub fn spelling(lines: LineTable, profile: &mut Profile, map: Map) -> TextId {
    lines.file(map).map_or(TextId::default(), |file| profile.text(lines.peek.text(file)))
}
