//! Encodes one file in memory.

use crc::{CRC_32_ISO_HDLC, Crc, Digest};

use super::wire::{self, kind, zigzag};
use super::{
    CounterId, Effort, Field, FrameId, Ids, KeyKind, Measure, MeasureId, Origin, PassId, TextId,
    Timing,
};

/// The reader's is faster, but its tables would add 20 KB to every program that links us.
static CRC: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);

/// Builds one file. Each method writes the [`Record`](super::Record) of the same name.
pub struct Writer {
    file: Vec<u8>,
    frame: Vec<u8>,
    /// The kind and the body of the record that is still open to more entries.
    kind: u64,
    body: Vec<u8>,
    checksum: Digest<'static, u32>,
    passes: u32,
    counters: u32,
    columns: Option<(usize, usize)>,
    measures: Vec<Vec<KeyKind>>,
    ids: Ids,
}

impl Writer {
    /// Starts a file.
    pub fn new(origin: Origin) -> Self {
        let mut writer = Self {
            file: [&wire::MAGIC[..], &wire::VERSION.to_le_bytes()].concat(),
            frame: Vec::new(),
            kind: kind::ORIGIN,
            body: Vec::new(),
            checksum: CRC.digest(),
            passes: 0,
            counters: 0,
            columns: None,
            measures: Vec::new(),
            ids: Ids::default(),
        };
        writer.named(kind::ORIGIN, &[origin.host, origin.program, origin.route]);
        writer
    }

    /// Enters a unit and leaves the current function.
    pub fn unit(&mut self, name: &[u8]) {
        self.named(kind::UNIT, &[name]);
    }

    /// Enters a function.
    pub fn function(&mut self, name: &[u8]) {
        self.named(kind::FUNCTION, &[name]);
    }

    /// Defines a pass, for use in every later unit and function.
    pub fn pass(&mut self, name: &[u8], instance: &[u8]) -> PassId {
        self.named(kind::PASS, &[name, instance]);
        self.passes += 1;
        PassId(self.passes - 1)
    }

    /// Defines a counter or histogram, for use in every later unit and function.
    pub fn counter(&mut self, pass: PassId, name: &[u8]) -> CounterId {
        self.begin(kind::COUNTER);
        self.number(pass.0.into());
        self.name(name, wire::MAX_NAME_BYTES);
        self.counters += 1;
        CounterId(self.counters - 1)
    }

    /// Adds to a counter, or to the bucket `value` of a histogram.
    #[inline]
    pub fn count(&mut self, counter: CounterId, value: Option<i64>, count: i64) {
        self.begin(kind::COUNTS);
        self.number(2 * u64::from(counter.0) + u64::from(value.is_some()));
        if let Some(value) = value {
            self.number(zigzag(value));
        }
        self.number(zigzag(count));
    }

    /// Adds one run of a pass on the current function.
    pub fn timing(&mut self, pass: PassId, timing: Timing) {
        self.timed(kind::TIMINGS, pass, timing);
    }

    /// As [`timing`](Self::timing), with what else is known of the run.
    pub fn timing_with(&mut self, pass: PassId, timing: Timing, effort: Effort) {
        self.timed(kind::EFFORTS, pass, timing);
        self.number(effort.statements.into());
        self.number(effort.allocated_bytes);
    }

    /// Names the columns of the samples that follow.
    ///
    /// # Panics
    /// If either list is longer than [`MAX_COLUMNS`](super::MAX_COLUMNS).
    pub fn sample_columns(&mut self, metrics: &[&[u8]], sizes: &[&[u8]]) {
        self.begin(kind::SAMPLE_COLUMNS);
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
        self.begin(kind::SAMPLES);
        // Keeps a sample without columns from taking no room.
        self.number((metrics.len() + sizes.len()) as u64);
        for &number in metrics.iter().chain(sizes) {
            self.number(zigzag(number));
        }
    }

    /// Says something about the whole file.
    pub fn fact(&mut self, name: &str, value: &[u8]) {
        self.begin(kind::FACT);
        self.word(name);
        self.name(value, wire::MAX_NAME_BYTES);
    }

    /// Declares a measure, for use in every later unit.
    ///
    /// # Panics
    /// If it has more than [`MAX_KEYS`](super::MAX_KEYS) keys.
    pub fn measure(&mut self, measure: Measure) -> MeasureId {
        fn place<T: PartialEq>(choices: &[T], chosen: T) -> u64 {
            choices.iter().take_while(|&choice| *choice != chosen).count() as u64
        }
        assert!(measure.keys.len() <= wire::MAX_KEYS, "too many keys");
        self.begin(kind::MEASURE);
        for word in [measure.name, measure.unit, measure.about, measure.default_keys] {
            self.word(word);
        }
        self.number(place(&wire::COMBINES, measure.combine));
        self.number(measure.sampling_period);
        self.number(measure.keys.len() as u64);
        for key in measure.keys {
            self.word(key.name);
            self.number(place(&wire::KEY_KINDS, key.kind));
        }
        self.measures.push(measure.keys.iter().map(|key| key.kind).collect());
        MeasureId(self.measures.len() as u32 - 1)
    }

    /// Says why a measure that was asked for could not be taken.
    pub fn absent(&mut self, measure: &str, why: &str) {
        self.begin(kind::ABSENT);
        self.word(measure);
        self.word(why);
    }

    /// The id of a text, which is defined the first time.
    pub fn text(&mut self, text: &[u8]) -> TextId {
        let (id, is_new) = self.ids.text(text);
        if is_new {
            self.named(kind::TEXTS, &[text]);
        }
        id
    }

    /// The id of the chain that is `parent` and then `name`, which is defined the first time.
    pub fn frame(&mut self, parent: FrameId, name: TextId) -> FrameId {
        let (id, is_new) = self.ids.frame(parent, name);
        if is_new {
            self.begin(kind::FRAMES);
            self.number(parent.0.into());
            self.number(name.0.into());
        }
        id
    }

    /// Gives a frame one more parent.
    pub fn link(&mut self, frame: FrameId, parent: FrameId) {
        self.begin(kind::LINKS);
        self.number(frame.0.into());
        self.number(parent.0.into());
    }

    /// Adds a row to the current unit.
    ///
    /// # Panics
    /// If the fields do not match the measure's keys.
    pub fn row(&mut self, measure: MeasureId, fields: &[Field], value: i64) {
        let kinds = &self.measures[measure.0 as usize];
        let suit = fields.iter().zip(kinds).all(|(field, &kind)| field.suits(kind));
        assert!(suit && fields.len() == kinds.len(), "wrong row shape");
        self.begin(kind::ROWS);
        self.number(measure.0.into());
        for field in fields {
            match *field {
                Field::Text(TextId(id)) | Field::Chain(FrameId(id)) => self.number(id.into()),
                Field::Flag(is_set) => self.number(is_set.into()),
                Field::Number(None) => self.number(0),
                Field::Number(Some(number)) => {
                    self.number(1);
                    self.number(zigzag(number));
                }
            }
        }
        self.number(zigzag(value));
    }

    /// Returns the bytes of the complete file.
    pub fn finish(mut self) -> Vec<u8> {
        self.end_record();
        if !self.frame.is_empty() {
            self.end_frame();
        }
        // An empty frame ends the file.
        self.end_frame();
        self.file
    }

    fn named(&mut self, kind: u64, names: &[&[u8]]) {
        self.begin(kind);
        for name in names {
            self.name(name, wire::MAX_NAME_BYTES);
        }
    }

    #[inline]
    fn timed(&mut self, kind: u64, pass: PassId, timing: Timing) {
        self.begin(kind);
        self.number(pass.0.into());
        self.number(timing.nanoseconds);
        self.number(timing.blocks.into());
        self.number(timing.edges.into());
    }

    /// Starts an entry, in the open record if that has room for another of its kind.
    #[inline]
    fn begin(&mut self, kind: u64) {
        if kind != self.kind || !kind::repeats(kind) || self.body.len() >= wire::FRAME_TARGET_BYTES
        {
            self.end_record();
            self.kind = kind;
        }
    }

    fn end_record(&mut self) {
        if self.body.is_empty() {
            return;
        }
        // The low bit would mark the record as essential, but every reader knows these kinds.
        push_number(&mut self.frame, 2 * self.kind);
        push_number(&mut self.frame, self.body.len() as u64);
        self.frame.append(&mut self.body);
        if self.frame.len() >= wire::FRAME_TARGET_BYTES {
            self.end_frame();
        }
    }

    #[cold]
    fn end_frame(&mut self) {
        self.checksum.update(&self.frame);
        self.file.extend((self.frame.len() as u32).to_le_bytes());
        self.file.extend(self.checksum.clone().finalize().to_le_bytes());
        self.file.append(&mut self.frame);
    }

    #[inline]
    fn number(&mut self, number: u64) {
        push_number(&mut self.body, number);
    }

    fn word(&mut self, word: &str) {
        let end = word.floor_char_boundary(wire::MAX_COLUMN_NAME_BYTES);
        self.name(&word.as_bytes()[..end], wire::MAX_COLUMN_NAME_BYTES);
    }

    fn name(&mut self, name: &[u8], limit: usize) {
        self.number(name.len().min(limit) as u64);
        if name.len() <= limit {
            self.body.extend_from_slice(name);
        } else {
            let ending = format!("...{:08x}", CRC.checksum(name));
            self.body.extend_from_slice(&name[..limit - ending.len()]);
            self.body.extend_from_slice(ending.as_bytes());
        }
    }
}

#[inline]
fn push_number(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}
