//! What the library asks of the program and its libraries, beyond what the loader does.

use std::ops::Range;

use libc::{PF_R, PF_X, PT_LOAD, PT_NOTE};

pub use super::elf::Image;
use super::elf::{array, gnu_hash};
use super::loaded;

const DT_VERDEF: usize = 0x6fff_fffc;
const STT_OBJECT: u8 = 1;
const STT_FUNC: u8 = 2;

/// What an image has under a name, as far as can be told without the dynamic linker.
pub enum Lookup {
    Absent,
    At(usize),
    /// The symbol has versions, or is no plain function or variable.
    Unknown,
}

/// The first answer that a loaded file gives.
fn find_map<T>(ask: impl Fn(&Image) -> Option<T>) -> Option<T> {
    let mut answer = None;
    loaded::visit(|image| answer = answer.take().or_else(|| ask(image)));
    answer
}

/// Where the first file that exports the name has it.
pub fn address_of(name: &[u8]) -> Option<usize> {
    let hash = gnu_hash(name);
    find_map(|image| Some(image.extent(image.definition(name, hash)?).start))
}

pub fn with_file_at<T>(address: usize, work: impl Fn(&Image) -> T) -> Option<T> {
    find_map(|image| image.holds(address).then(|| work(image)))
}

impl<'a> Image<'a> {
    /// Whether this code is in it.
    pub fn is_ours(&self) -> bool {
        self.holds(gnu_hash as *const () as usize)
    }

    /// Whether the first file that has this note is the one that this code is in.
    pub fn is_first_with_note(text: &[u8]) -> bool {
        find_map(|image| image.has_note(text).then(|| image.is_ours())) == Some(true)
    }

    /// Whether `address` lies in a library that has this SONAME.
    pub fn is_in_library(address: usize, soname: &[u8]) -> bool {
        find_map(|image| image.holds(address).then(|| image.has_soname(soname))) == Some(true)
    }

    /// The readable segment with these flags that holds `address`, and where it starts.
    pub fn segment_around(&self, address: usize, flags: u32) -> Option<(usize, &'a [u8])> {
        let range = self.segments(PT_LOAD, PF_R | flags).find(|range| range.contains(&address))?;
        // SAFETY: the segment is mapped and readable.
        Some((range.start, unsafe { array(range.start, range.len()) }))
    }

    pub fn code_around(&self, address: usize) -> Option<(usize, &'a [u8])> {
        self.segment_around(address, PF_X)
    }

    /// Whether the bytes appear among the ELF notes.
    pub fn has_note(&self, text: &[u8]) -> bool {
        self.segments(PT_NOTE, 0).filter(|notes| self.holds(notes.start)).any(|notes| {
            // SAFETY: the notes lie in a mapped segment.
            unsafe { array::<u8>(notes.start, notes.len()) }
                .windows(text.len())
                .any(|it| it == text)
        })
    }

    pub(super) fn variable(&self, name: &[u8]) -> Option<Range<usize>> {
        let symbol = self.definition(name, gnu_hash(name))?;
        (symbol.info & 0xf == STT_OBJECT).then(|| self.extent(symbol))
    }

    pub(super) fn look_up(&self, name: &[u8]) -> Lookup {
        let Some(symbol) = self.definition(name, gnu_hash(name)) else { return Lookup::Absent };
        match (symbol.info & 0xf, self.dynamic(DT_VERDEF).next()) {
            (STT_OBJECT | STT_FUNC, None) => Lookup::At(self.extent(symbol).start),
            _ => Lookup::Unknown,
        }
    }
}

/// The read-only segments of the program and its libraries, where string literals live.
#[derive(Default)]
pub struct Constants(Vec<Range<usize>>);

impl Constants {
    pub fn loaded() -> Self {
        let mut ranges = Vec::new();
        loaded::visit(|image| {
            ranges.extend(image.segments(PT_LOAD, 0).filter(|it| !image.is_writable(it.start)));
        });
        ranges.sort_unstable_by_key(|range| range.start);
        Self(ranges)
    }

    #[inline]
    pub fn contain(&self, address: usize) -> bool {
        let first_possible = self.0.partition_point(|range| range.end <= address);
        self.0.get(first_possible).is_some_and(|range| range.start <= address)
    }
}
