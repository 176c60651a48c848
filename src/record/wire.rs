//! The constants and number encodings that the writer and the reader share.

use super::{Combine, KeyKind};

/// The first bytes of every file.
pub const MAGIC: &[u8; 8] = b"dropstat";
/// The format version that this release writes, and the newest that it reads.
pub const VERSION: u32 = 2;
/// The longest name in a file. The writer shortens a longer one and ends it with its checksum.
pub const MAX_NAME_BYTES: usize = 1 << 20;
/// The most metrics, and the most sizes, in one sample.
pub const MAX_COLUMNS: usize = 1024;
/// The most keys that a measure declares.
pub const MAX_KEYS: usize = 32;

/// The longest name of a column or key, which keeps a record of `MAX_COLUMNS` of them inside one frame.
pub const MAX_COLUMN_NAME_BYTES: usize = 1024;
/// The writer ends a frame after the record that takes it past this size.
pub const FRAME_TARGET_BYTES: usize = 64 << 10;
/// Room for a full frame and the largest record.
pub const MAX_FRAME_BYTES: usize = 4 << 20;

/// A way of combining, and a kind of key, is written as its place here.
pub const COMBINES: [Combine; 3] = [Combine::Sum, Combine::Maximum, Combine::Once];
pub const KEY_KINDS: [KeyKind; 6] = [
    KeyKind::Text,
    KeyKind::Symbol,
    KeyKind::Number,
    KeyKind::Chain,
    KeyKind::Flag,
    KeyKind::Identity,
];

/// The kinds of record. Version 1 has the first eight.
pub mod kind {
    pub const ORIGIN: u64 = 0;
    pub const UNIT: u64 = 1;
    pub const FUNCTION: u64 = 2;
    pub const PASS: u64 = 3;
    pub const COUNTER: u64 = 4;
    pub const TIMINGS: u64 = 5;
    pub const SAMPLE_COLUMNS: u64 = 6;
    pub const SAMPLES: u64 = 7;
    pub const COUNTS: u64 = 8;
    pub const EFFORTS: u64 = 9;
    pub const FACT: u64 = 10;
    pub const MEASURE: u64 = 11;
    pub const ABSENT: u64 = 12;
    pub const TEXTS: u64 = 13;
    pub const FRAMES: u64 = 14;
    pub const LINKS: u64 = 15;
    pub const ROWS: u64 = 16;

    /// In version 1, a count's kind is this, plus twice its counter, plus one if it has a value.
    pub const FIRST_COUNT_IN_VERSION_1: u64 = 16;

    /// Whether one record holds any number of entries.
    pub fn repeats(kind: u64) -> bool {
        matches!(kind, TIMINGS | SAMPLES | COUNTS | EFFORTS | TEXTS | FRAMES | LINKS | ROWS)
    }
}

#[inline]
pub fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)) as u64
}

#[inline]
pub fn unzigzag(number: u64) -> i64 {
    (number >> 1) as i64 ^ -((number & 1) as i64)
}
