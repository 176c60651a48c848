//! Encodes one file in memory.

use super::wire::{self, tag, zigzag};
use super::{CounterId, Origin, PassId, Timing};

/// Builds one file. Each method writes the [`Record`](super::Record) of the same name.
pub struct Writer {
    file: Vec<u8>,
    frame: Vec<u8>,
    checksum: crc32fast::Hasher,
    passes: u32,
    counters: u32,
    columns: Option<(usize, usize)>,
}

impl Writer {
    /// Starts a file.
    pub fn new(origin: Origin) -> Self {
        let mut writer = Self {
            file: [&wire::MAGIC[..], &wire::VERSION.to_le_bytes()].concat(),
            frame: Vec::new(),
            checksum: crc32fast::Hasher::new(),
            passes: 0,
            counters: 0,
            columns: None,
        };
        writer.named(tag::ORIGIN, &[origin.host, origin.program, origin.route]);
        writer
    }

    /// Enters a unit and leaves the current function.
    pub fn unit(&mut self, name: &[u8]) {
        self.named(tag::UNIT, &[name]);
    }

    /// Enters a function.
    pub fn function(&mut self, name: &[u8]) {
        self.named(tag::FUNCTION, &[name]);
    }

    /// Defines a pass, for use in every later unit and function.
    pub fn pass(&mut self, name: &[u8], instance: &[u8]) -> PassId {
        self.named(tag::PASS, &[name, instance]);
        self.passes += 1;
        PassId(self.passes - 1)
    }

    /// Defines a counter or histogram, for use in every later unit and function.
    pub fn counter(&mut self, pass: PassId, name: &[u8]) -> CounterId {
        self.begin(tag::COUNTER);
        self.number(pass.0.into());
        self.name(name, wire::MAX_NAME_BYTES);
        self.counters += 1;
        CounterId(self.counters - 1)
    }

    /// Adds to a counter, or to the bucket `value` of a histogram.
    #[inline]
    pub fn count(&mut self, counter: CounterId, value: Option<i64>, count: i64) {
        self.begin(tag::FIRST_COUNT + 2 * u64::from(counter.0) + u64::from(value.is_some()));
        if let Some(value) = value {
            self.number(zigzag(value));
        }
        self.number(zigzag(count));
    }

    /// Adds one run of a pass on the current function.
    pub fn timing(&mut self, pass: PassId, timing: Timing) {
        self.begin(tag::TIMING);
        self.number(pass.0.into());
        self.number(timing.nanoseconds);
        self.number(timing.blocks.into());
        self.number(timing.edges.into());
    }

    /// Names the columns of the samples that follow.
    ///
    /// # Panics
    /// If either list is longer than [`MAX_COLUMNS`](super::MAX_COLUMNS).
    pub fn sample_columns(&mut self, metrics: &[&[u8]], sizes: &[&[u8]]) {
        self.begin(tag::SAMPLE_COLUMNS);
        for names in [metrics, sizes] {
            assert!(names.len() <= wire::MAX_COLUMNS, "too many sample columns");
            self.number(names.len() as u64);
            for name in names {
                self.name(name, wire::MAX_COLUMN_NAME_BYTES);
            }
        }
        self.columns = Some((metrics.len(), sizes.len()));
    }

    /// Adds one call of the current function.
    ///
    /// # Panics
    /// If the numbers do not match the latest [`sample_columns`](Self::sample_columns).
    pub fn sample(&mut self, metrics: &[i64], sizes: &[i64]) {
        assert_eq!(self.columns, Some((metrics.len(), sizes.len())), "wrong sample shape");
        self.begin(tag::SAMPLE);
        for &number in metrics.iter().chain(sizes) {
            self.number(zigzag(number));
        }
    }

    /// Returns the bytes of the complete file.
    pub fn finish(mut self) -> Vec<u8> {
        self.end_frame();
        // An empty frame ends the file.
        self.end_frame();
        self.file
    }

    fn named(&mut self, tag: u64, names: &[&[u8]]) {
        self.begin(tag);
        for name in names {
            self.name(name, wire::MAX_NAME_BYTES);
        }
    }

    #[inline]
    fn begin(&mut self, tag: u64) {
        if self.frame.len() >= wire::FRAME_TARGET_BYTES {
            self.end_frame();
        }
        self.number(tag);
    }

    #[cold]
    fn end_frame(&mut self) {
        self.checksum.update(&self.frame);
        self.file.extend((self.frame.len() as u32).to_le_bytes());
        self.file.extend(self.checksum.clone().finalize().to_le_bytes());
        self.file.append(&mut self.frame);
    }

    #[inline]
    fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.frame.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.frame.push(number as u8);
    }

    fn name(&mut self, name: &[u8], limit: usize) {
        self.number(name.len().min(limit) as u64);
        if name.len() <= limit {
            self.frame.extend_from_slice(name);
        } else {
            let ending = format!("...{:08x}", crc32fast::hash(name));
            self.frame.extend_from_slice(&name[..limit - ending.len()]);
            self.frame.extend_from_slice(ending.as_bytes());
        }
    }
}
