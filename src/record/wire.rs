//! The constants and number encodings that the writer and the reader share.

/// The first bytes of every file.
pub const MAGIC: &[u8; 8] = b"dropstat";
/// The format version that this release writes, and the newest that it reads.
pub const VERSION: u32 = 1;
/// The longest name in a file. The writer shortens a longer one and ends it with its checksum.
pub const MAX_NAME_BYTES: usize = 1 << 20;
/// The most metrics, and the most sizes, in one sample.
pub const MAX_COLUMNS: usize = 1024;

/// The longest column name, which keeps a record of `MAX_COLUMNS` of them inside one frame.
pub const MAX_COLUMN_NAME_BYTES: usize = 1024;
/// The writer ends a frame after the record that takes it past this size.
pub const FRAME_TARGET_BYTES: usize = 64 << 10;
/// Room for a full frame and the largest record.
pub const MAX_FRAME_BYTES: usize = 4 << 20;

pub mod tag {
    pub const ORIGIN: u64 = 0;
    pub const UNIT: u64 = 1;
    pub const FUNCTION: u64 = 2;
    pub const PASS: u64 = 3;
    pub const COUNTER: u64 = 4;
    pub const TIMING: u64 = 5;
    pub const SAMPLE_COLUMNS: u64 = 6;
    pub const SAMPLE: u64 = 7;
    /// A count's tag is this, plus twice its counter, plus one if it has a value.
    pub const FIRST_COUNT: u64 = 16;
}

#[inline]
pub fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)) as u64
}

#[inline]
pub fn unzigzag(number: u64) -> i64 {
    (number >> 1) as i64 ^ -((number & 1) as i64)
}
