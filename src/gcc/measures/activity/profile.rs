//! What the samples have added up to. Adding to it never uses the allocator.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::quality::FixedState;

use super::containers::{List, Table};
use crate::measure::cpu::{CPU, Phase};
use crate::record::{Field, FrameId, KeyKind, Measure, TextId, Writer};

/// What the compiler was doing. The numbers are the profile's own.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Activity {
    pub phase: Phase,
    pub header: FrameId,
    pub template: FrameId,
    pub site: TextId,
    pub function: TextId,
    pub pass: TextId,
    /// The frames of `template` that are functions and not `inline`.
    pub out_of_line: FrameId,
}

impl Activity {
    pub fn of(phase: Phase) -> Self {
        Self { phase, ..Self::default() }
    }

    /// One number for each key of [`CPU`].
    pub fn fields(self) -> [u32; CPU.keys.len()] {
        let Self { phase, header, template, site, function, pass, out_of_line } = self;
        [phase as u32 + 1, header.0, template.0, site.0, function.0, pass.0, out_of_line.0]
    }
}

#[derive(Default)]
pub struct Profile {
    bytes: List<u8>,
    /// By a 64-bit hash of the bytes. The names of the phases come first.
    texts: Table<u64, Range<u32>>,
    /// The name to record for each file that GCC has its own spelling of.
    file_names: Table<TextId, TextId>,
    frames: Table<(FrameId, TextId), ()>,
    /// Nanoseconds.
    rows: Table<Activity, u64>,
}

impl Profile {
    pub fn new() -> Self {
        let mut profile = Self::default();
        for (_, name) in Phase::NAMES {
            profile.text(name.as_bytes());
        }
        profile
    }

    pub fn text(&mut self, text: &[u8]) -> TextId {
        let hash = FixedState::default().hash_one(text);
        let known = if text.is_empty() { Some(0) } else { self.texts.find(&hash) };
        let add = || {
            let start = self.bytes.len() as u32;
            self.bytes.append(text)?;
            self.texts.intern(hash, start..self.bytes.len() as u32)
        };
        TextId(known.or_else(add).unwrap_or(0))
    }

    pub fn bytes(&self, text: TextId) -> &[u8] {
        let range = self.texts.get(text.0).map_or(0..0, |entry| entry.value.clone());
        &self.bytes[range.start as usize..range.end as usize]
    }

    pub fn name_file(&mut self, spelling: TextId, name: TextId) {
        self.file_names.intern(spelling, name);
    }

    pub fn file_name(&self, spelling: TextId) -> Option<TextId> {
        self.file_names.value(&spelling).copied()
    }

    /// The parent itself if there is no name.
    pub fn frame(&mut self, parent: FrameId, name: TextId) -> FrameId {
        let number = (name.0 != 0).then(|| self.frames.intern((parent, name), ())).flatten();
        number.map_or(parent, FrameId)
    }

    /// A frame's parent, and its name as it is recorded.
    pub fn frame_parts(&self, frame: FrameId) -> Option<(FrameId, TextId)> {
        let (parent, name) = self.frames.get(frame.0)?.key;
        Some((parent, self.file_name(name).unwrap_or(name)))
    }

    pub fn add(&mut self, activity: Activity, nanoseconds: u64) {
        self.rows.add(activity, nanoseconds);
    }

    /// How many texts and frames there are.
    pub fn counts(&self) -> (u32, u32) {
        (self.texts.entries().len() as u32, self.frames.entries().len() as u32)
    }

    pub fn rows(&self) -> impl Iterator<Item = (Activity, u64)> {
        self.rows.entries().iter().map(|row| (row.key, row.value))
    }

    pub fn copier<'a>(&'a self, writer: &'a mut Writer) -> Copier<'a> {
        let (texts, frames) = self.counts();
        let (texts, frames) = (vec![None; texts as usize + 1], vec![None; frames as usize + 1]);
        Copier { from: self, writer, texts, frames }
    }
}

/// Gives the profile's texts and frames their numbers in a file.
pub struct Copier<'a> {
    from: &'a Profile,
    writer: &'a mut Writer,
    texts: Vec<Option<TextId>>,
    frames: Vec<Option<FrameId>>,
}

impl Copier<'_> {
    /// Declares the measure, and writes the rows with the texts and frames that they need.
    pub fn write(&mut self, measure: Measure, rows: impl Iterator<Item = (Activity, u64)>) {
        let measure = self.writer.measure(measure);
        let rows = rows.filter(|&(activity, value)| value > 0 || activity.header.0 != 0);
        for (fields, value) in Vec::from_iter(rows.map(|(it, value)| (self.fields(it), value))) {
            self.writer.row(measure, &fields, value as i64);
        }
    }

    fn fields(&mut self, activity: Activity) -> [Field; CPU.keys.len()] {
        let numbers = activity.fields();
        std::array::from_fn(|key| match CPU.keys[key].kind {
            KeyKind::Chain => Field::Chain(self.frame(FrameId(numbers[key]))),
            _ => Field::Text(self.text(TextId(numbers[key]))),
        })
    }

    fn text(&mut self, text: TextId) -> TextId {
        *self.texts[text.0 as usize].get_or_insert_with(|| self.writer.text(self.from.bytes(text)))
    }

    fn frame(&mut self, frame: FrameId) -> FrameId {
        self.frames[frame.0 as usize].unwrap_or_else(|| {
            let Some((parent, name)) = self.from.frame_parts(frame) else { return frame };
            let (parent, name) = (self.frame(parent), self.text(name));
            *self.frames[frame.0 as usize].insert(self.writer.frame(parent, name))
        })
    }
}
