//! Turns the frames of either format version into records.

use super::fields::{Decoded, Fields, defined};
use super::wire::{self, kind};
use super::{
    CounterId, Effort, Field, FrameId, Key, KeyKind, Measure, MeasureId, Origin, PassId, ReadError,
    Record, TextId, Timing,
};

/// What later records depend on.
#[derive(Default)]
pub struct Decoder {
    version: u32,
    has_origin: bool,
    passes: u64,
    counters: u64,
    /// These two include the empty one.
    texts: u64,
    frames: u64,
    measures: Vec<Vec<KeyKind>>,
    row: Vec<Field>,
    /// How many of `sample` are metrics, once columns have been named.
    metrics: Option<usize>,
    sample: Vec<i64>,
}

impl Decoder {
    pub fn new(version: u32) -> Self {
        Self { version, texts: 1, frames: 1, ..Self::default() }
    }

    pub fn has_origin(&self) -> bool {
        self.has_origin
    }

    pub fn decode_frame(
        &mut self,
        frame: &[u8],
        visit: &mut impl FnMut(Record),
    ) -> Result<(), ReadError> {
        let mut fields = Fields(frame);
        if self.version == 1 {
            return self.decode_version_1(fields, visit).map_err(ReadError::Corrupt);
        }
        while !fields.0.is_empty() {
            let tag = fields.number().map_err(ReadError::Corrupt)?;
            let body = fields.body().map_err(ReadError::Corrupt)?;
            match (tag / 2, tag % 2 == 1) {
                (kind @ ..=kind::ROWS, _) => {
                    self.decode_record(kind, body, visit).map_err(ReadError::Corrupt)?;
                }
                (kind, true) => return Err(ReadError::UnknownRecord(kind)),
                (_, false) => {}
            }
        }
        Ok(())
    }

    /// Version 1 has no lengths: each entry follows its own kind.
    fn decode_version_1(
        &mut self,
        mut fields: Fields,
        visit: &mut impl FnMut(Record),
    ) -> Decoded<()> {
        while !fields.0.is_empty() {
            match fields.number()? {
                kind @ ..=kind::SAMPLES => self.decode_entry(kind, &mut fields, visit)?,
                kind @ kind::FIRST_COUNT_IN_VERSION_1.. => {
                    visit(self.count(kind - kind::FIRST_COUNT_IN_VERSION_1, &mut fields)?);
                }
                _ => return Err("a record has an unknown tag"),
            }
        }
        Ok(())
    }

    #[inline]
    fn decode_record(
        &mut self,
        kind: u64,
        mut body: Fields,
        visit: &mut impl FnMut(Record),
    ) -> Decoded<()> {
        if kind == kind::COUNTS {
            while !body.0.is_empty() {
                visit(self.count(body.number()?, &mut body)?);
            }
            return Ok(());
        }
        if kind == kind::ROWS {
            while !body.0.is_empty() {
                visit(self.row(&mut body)?);
            }
            return Ok(());
        }
        if !kind::repeats(kind) {
            // What follows the fields that we know was added by a later release.
            return self.decode_entry(kind, &mut body, visit);
        }
        while !body.0.is_empty() {
            self.decode_entry(kind, &mut body, visit)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn count(&self, key: u64, fields: &mut Fields) -> Decoded<Record<'static>> {
        let counter = CounterId(defined(key / 2, self.counters)?);
        let value = if key % 2 == 1 { Some(fields.signed()?) } else { None };
        Ok(Record::Count { counter, value, count: fields.signed()? })
    }

    fn decode_entry(
        &mut self,
        kind: u64,
        fields: &mut Fields,
        visit: &mut impl FnMut(Record),
    ) -> Decoded<()> {
        if self.has_origin == (kind == kind::ORIGIN) {
            return Err("it does not have one origin, at its start");
        }
        match kind {
            kind::ORIGIN => {
                let (host, program, route) = (fields.name()?, fields.name()?, fields.name()?);
                visit(Record::Origin(Origin { host, program, route }));
                self.has_origin = true;
            }
            kind::UNIT => visit(Record::Unit(fields.name()?)),
            kind::FUNCTION => visit(Record::Function(fields.name()?)),
            kind::PASS => {
                visit(Record::Pass { name: fields.name()?, instance: fields.name()? });
                self.passes += 1;
            }
            kind::COUNTER => {
                let pass = PassId(fields.id(self.passes)?);
                visit(Record::Counter { pass, name: fields.name()? });
                self.counters += 1;
            }
            kind::TIMINGS | kind::EFFORTS => {
                let (pass, nanoseconds) = (PassId(fields.id(self.passes)?), fields.number()?);
                let (blocks, edges) = (fields.size()?, fields.size()?);
                if kind == kind::EFFORTS {
                    let (statements, allocated_bytes) = (fields.size()?, fields.number()?);
                    visit(Record::Effort(Effort { statements, allocated_bytes }));
                }
                visit(Record::Timing(pass, Timing { nanoseconds, blocks, edges }));
            }
            kind::SAMPLE_COLUMNS => {
                let (metrics, sizes) = (fields.columns()?, fields.columns()?);
                self.metrics = Some(metrics.len());
                self.sample.resize(metrics.len() + sizes.len(), 0);
                visit(Record::SampleColumns { metrics: &metrics, sizes: &sizes });
            }
            kind::SAMPLES => visit(self.sample(fields)?),
            kind::FACT => visit(Record::Fact { name: fields.word()?, value: fields.name()? }),
            kind::MEASURE => self.declare(fields, visit)?,
            kind::ABSENT => visit(Record::Absent { measure: fields.word()?, why: fields.word()? }),
            kind::TEXTS => {
                visit(Record::Text(fields.name()?));
                self.texts += 1;
            }
            kind::FRAMES => {
                let parent = FrameId(fields.id(self.frames)?);
                visit(Record::Frame { parent, name: TextId(fields.id(self.texts)?) });
                self.frames += 1;
            }
            kind::LINKS => {
                let frame = FrameId(fields.id(self.frames)?);
                visit(Record::Link { frame, parent: FrameId(fields.id(self.frames)?) });
            }
            _ => {
                unreachable!("the callers pass known kinds, and decode counts and rows themselves")
            }
        }
        Ok(())
    }

    fn sample(&mut self, fields: &mut Fields) -> Decoded<Record<'_>> {
        let metrics = self.metrics.ok_or("a sample comes before its columns")?;
        if self.version > 1 && fields.number()? != self.sample.len() as u64 {
            return Err("a sample does not match its columns");
        }
        for number in &mut self.sample {
            *number = fields.signed()?;
        }
        let (metrics, sizes) = self.sample.split_at(metrics);
        Ok(Record::Sample { metrics, sizes })
    }

    fn declare(&mut self, fields: &mut Fields, visit: &mut impl FnMut(Record)) -> Decoded<()> {
        let (name, unit) = (fields.word()?, fields.word()?);
        let (about, default_keys) = (fields.word()?, fields.word()?);
        let (combine, sampling_period) = (fields.one_of(&wire::COMBINES)?, fields.number()?);
        let count = fields.number()?;
        if count > wire::MAX_KEYS as u64 {
            return Err("a measure has more than the limit of 32 keys");
        }
        let key = |_| Ok(Key::new(fields.word()?, fields.one_of(&wire::KEY_KINDS)?));
        let keys = &(0..count).map(key).collect::<Decoded<Vec<_>>>()?;
        self.measures.push(keys.iter().map(|key| key.kind).collect());
        let measure = Measure { name, unit, about, combine, sampling_period, default_keys, keys };
        visit(Record::Measure(measure));
        Ok(())
    }

    #[inline(always)]
    fn row(&mut self, fields: &mut Fields) -> Decoded<Record<'_>> {
        let measure = fields.id(self.measures.len() as u64)?;
        let kinds = &self.measures[measure as usize];
        self.row.resize(kinds.len(), Field::Flag(false));
        for (field, kind) in self.row.iter_mut().zip(kinds) {
            *field = match kind {
                KeyKind::Text | KeyKind::Symbol | KeyKind::Identity => {
                    Field::Text(TextId(fields.id(self.texts)?))
                }
                KeyKind::Chain => Field::Chain(FrameId(fields.id(self.frames)?)),
                KeyKind::Flag => Field::Flag(fields.one_of(&[false, true])?),
                KeyKind::Number => {
                    let applies = fields.one_of(&[false, true])?;
                    Field::Number(applies.then(|| fields.signed()).transpose()?)
                }
            };
        }
        Ok(Record::Row { measure: MeasureId(measure), fields: &self.row, value: fields.signed()? })
    }
}
