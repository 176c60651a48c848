//! Adds to a finished file without allocating, as a signal handler must.

use super::wire::{self, kind, zigzag};
use super::{FrameId, MeasureId, TextId};

/// A frame's length and checksum. With a length of 0 they end the file.
const FRAME_HEAD_BYTES: usize = 8;
const MAX_NUMBER_BYTES: usize = 10;

/// One more frame of a file at a time. Texts and frames are numbered on from the file's own, and
/// nothing is looked up: each call defines a new one. Each method gives `None` if there is no room.
pub struct Appendix {
    /// The next frame's head, its records, and in [`Self::seal`] the file's new end.
    bytes: Vec<u8>,
    /// Where the file's end marker lies, and the checksum up to there.
    end: u64,
    checksum: crc32fast::Hasher,
}

impl Appendix {
    /// Continues what [`Writer::finish`](super::Writer::finish) returned.
    pub fn new(file: &[u8]) -> Option<Self> {
        let checksum = crc32fast::Hasher::new_with_initial(u32::from_le_bytes(*file.last_chunk()?));
        let mut bytes = Vec::with_capacity(wire::MAX_FRAME_BYTES);
        bytes.resize(FRAME_HEAD_BYTES, 0);
        Some(Self { bytes, end: (file.len() - FRAME_HEAD_BYTES) as u64, checksum })
    }

    /// As the writer has it.
    pub fn fact(&mut self, name: &str, value: &[u8]) -> Option<()> {
        self.record(kind::FACT, named(name.as_bytes()).chain(named(value)))
    }

    pub(crate) fn text(&mut self, text: &[u8]) -> Option<()> {
        self.record(kind::TEXTS, named(text))
    }

    pub(crate) fn frame(&mut self, parent: FrameId, name: TextId) -> Option<()> {
        self.record(kind::FRAMES, number(parent.0.into()).chain(number(name.0.into())))
    }

    /// A row of a measure whose keys are all texts and chains, given by their numbers.
    pub(crate) fn row(&mut self, measure: MeasureId, fields: &[u32], value: i64) -> Option<()> {
        let ids = std::iter::once(&measure.0).chain(fields).map(|&id| id.into());
        self.record(kind::ROWS, ids.chain([zigzag(value)]).flat_map(number))
    }

    /// Ends the frame, and gives `write` the bytes that make the file whole again and their place.
    pub fn seal<T>(&mut self, write: impl FnOnce(&[u8], u64) -> T) -> T {
        let length = self.bytes.len() - FRAME_HEAD_BYTES;
        self.checksum.update(&self.bytes[FRAME_HEAD_BYTES..]);
        let checksum = self.checksum.clone().finalize().to_le_bytes();
        self.bytes[..4].copy_from_slice(&(length as u32).to_le_bytes());
        self.bytes[4..FRAME_HEAD_BYTES].copy_from_slice(&checksum);
        self.bytes.extend([0; 4].into_iter().chain(checksum));
        let result = write(&self.bytes, self.end);
        self.end += (FRAME_HEAD_BYTES + length) as u64;
        self.bytes.truncate(FRAME_HEAD_BYTES);
        result
    }

    fn record(&mut self, kind: u64, body: impl Iterator<Item = u8> + Clone) -> Option<()> {
        let length = body.clone().count();
        let needed = 2 * MAX_NUMBER_BYTES + length + FRAME_HEAD_BYTES;
        (needed <= self.bytes.capacity() - self.bytes.len()).then(|| {
            let record = number(2 * kind).chain(number(length as u64)).chain(body);
            record.for_each(|byte| self.bytes.push(byte));
        })
    }
}

fn named(name: &[u8]) -> impl Iterator<Item = u8> + Clone {
    let name = &name[..name.len().min(wire::MAX_NAME_BYTES)];
    number(name.len() as u64).chain(name.iter().copied())
}

fn number(number: u64) -> impl Iterator<Item = u8> + Clone {
    std::iter::successors(Some(number), |rest| Some(rest >> 7).filter(|&rest| rest != 0))
        .map(|rest| if rest >= 0x80 { rest as u8 | 0x80 } else { rest as u8 })
}
