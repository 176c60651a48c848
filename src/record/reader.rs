//! Decodes one file as a stream, trusting nothing in it.

use std::io::{self, Read};
use std::{error, fmt};

use super::wire::{self, tag, unzigzag};
use super::{CounterId, Origin, PassId, Record, Timing};

/// Why a file could not be read.
#[derive(Debug)]
#[non_exhaustive]
pub enum ReadError {
    /// It does not start with [`MAGIC`](super::MAGIC).
    Foreign,
    /// It has this format version, which is above [`VERSION`](super::VERSION).
    Newer(u32),
    /// It ends early.
    Truncated,
    /// It breaks the format in the way given.
    Corrupt(&'static str),
    /// The system could not read it.
    Io(io::Error),
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Foreign => write!(f, "not a dropstat recording"),
            Self::Newer(version) => write!(
                f,
                "format version {version} is newer than this dropstat reads ({}); upgrade dropstat",
                wire::VERSION
            ),
            Self::Truncated => write!(f, "the recording is truncated"),
            Self::Corrupt(why) => write!(f, "the recording is corrupt: {why}"),
            Self::Io(error) => error.fmt(f),
        }
    }
}

impl error::Error for ReadError {}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::Truncated,
            _ => Self::Io(error),
        }
    }
}

/// Passes each record of a file to `visit`, holding at most one frame in memory.
///
/// Every id that `visit` sees was defined before it. A fault can come to light after many good
/// records, so on an error discard all that the file gave.
pub fn read(mut input: impl Read, mut visit: impl FnMut(Record)) -> Result<(), ReadError> {
    read_preamble(&mut input)?;
    let mut decoder = Decoder::default();
    let mut checksum = crc32fast::Hasher::new();
    let mut frame = Vec::new();
    loop {
        let length = read_u32(&mut input)? as usize;
        let expected = read_u32(&mut input)?;
        if length > wire::MAX_FRAME_BYTES {
            return Err(ReadError::Corrupt("a frame is longer than the limit of 4 MiB"));
        }
        frame.resize(length, 0);
        input.read_exact(&mut frame)?;
        checksum.update(&frame);
        if checksum.clone().finalize() != expected {
            return Err(ReadError::Corrupt("a checksum does not match"));
        }
        if length == 0 {
            break;
        }
        decoder.decode_frame(Fields(&frame), &mut visit).map_err(ReadError::Corrupt)?;
    }
    if !decoder.has_origin {
        return Err(ReadError::Corrupt("it has no records"));
    }
    match input.read(&mut [0])? {
        0 => Ok(()),
        _ => Err(ReadError::Corrupt("bytes follow its end")),
    }
}

fn read_preamble(input: &mut impl Read) -> Result<(), ReadError> {
    let mut magic = Vec::new();
    input.take(wire::MAGIC.len() as u64).read_to_end(&mut magic)?;
    if !wire::MAGIC.starts_with(&magic) {
        return Err(ReadError::Foreign);
    }
    match read_u32(input)? {
        0 => Err(ReadError::Corrupt("its format version is 0")),
        1..=wire::VERSION => Ok(()),
        // Text that starts with our name, such as a log of our messages.
        0x1_0000.. => Err(ReadError::Foreign),
        version => Err(ReadError::Newer(version)),
    }
}

fn read_u32(input: &mut impl Read) -> io::Result<u32> {
    let mut bytes = [0; 4];
    input.read_exact(&mut bytes)?;
    Ok(u32::from_le_bytes(bytes))
}

type Decoded<T> = Result<T, &'static str>;

/// What later records depend on.
#[derive(Default)]
struct Decoder {
    has_origin: bool,
    passes: u64,
    counters: u64,
    /// How many of `sample` are metrics, once columns have been named.
    metrics: Option<usize>,
    sample: Vec<i64>,
}

impl Decoder {
    fn decode_frame(&mut self, mut fields: Fields, visit: &mut impl FnMut(Record)) -> Decoded<()> {
        if !self.has_origin {
            if fields.number()? != tag::ORIGIN {
                return Err("it does not start with its origin");
            }
            let (host, program, route) = (fields.name()?, fields.name()?, fields.name()?);
            visit(Record::Origin(Origin { host, program, route }));
            self.has_origin = true;
        }
        while !fields.0.is_empty() {
            let tag = fields.number()?;
            let Some(key) = tag.checked_sub(tag::FIRST_COUNT) else {
                self.decode_other(tag, &mut fields, visit)?;
                continue;
            };
            let counter = CounterId(defined(key / 2, self.counters)?);
            let value = if key % 2 == 1 { Some(fields.signed()?) } else { None };
            visit(Record::Count { counter, value, count: fields.signed()? });
        }
        Ok(())
    }

    fn decode_other(
        &mut self,
        tag: u64,
        fields: &mut Fields,
        visit: &mut impl FnMut(Record),
    ) -> Decoded<()> {
        match tag {
            tag::UNIT => visit(Record::Unit(fields.name()?)),
            tag::FUNCTION => visit(Record::Function(fields.name()?)),
            tag::PASS => {
                visit(Record::Pass { name: fields.name()?, instance: fields.name()? });
                self.passes += 1;
            }
            tag::COUNTER => {
                let pass = PassId(defined(fields.number()?, self.passes)?);
                visit(Record::Counter { pass, name: fields.name()? });
                self.counters += 1;
            }
            tag::TIMING => {
                let pass = PassId(defined(fields.number()?, self.passes)?);
                let nanoseconds = fields.number()?;
                let (blocks, edges) = (fields.size()?, fields.size()?);
                visit(Record::Timing(pass, Timing { nanoseconds, blocks, edges }));
            }
            tag::SAMPLE_COLUMNS => {
                let (metrics, sizes) = (fields.columns()?, fields.columns()?);
                self.metrics = Some(metrics.len());
                self.sample.resize(metrics.len() + sizes.len(), 0);
                visit(Record::SampleColumns { metrics: &metrics, sizes: &sizes });
            }
            tag::SAMPLE => {
                let metrics = self.metrics.ok_or("a sample comes before its columns")?;
                for number in &mut self.sample {
                    *number = fields.signed()?;
                }
                let (metrics, sizes) = self.sample.split_at(metrics);
                visit(Record::Sample { metrics, sizes });
            }
            _ => return Err("a record has an unknown tag"),
        }
        Ok(())
    }
}

#[inline]
fn defined(id: u64, definitions: u64) -> Decoded<u32> {
    u32::try_from(id).ok().filter(|_| id < definitions).ok_or("an id is used before it is defined")
}

/// The rest of a frame.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    const CUT: &'static str = "a record runs past its frame";

    #[inline(always)]
    fn number(&mut self) -> Decoded<u64> {
        let number;
        (number, self.0) = match *self.0 {
            // One byte or two, without a branch between them, which ids would often mispredict.
            [low, high, ..] if low & high < 0x80 => {
                let more = low >> 7;
                let number = u64::from(low & 0x7f) | u64::from(high * more) << 7;
                (number, &self.0[1 + usize::from(more)..])
            }
            _ => Self::split_number(self.0)?,
        };
        Ok(number)
    }

    #[inline(never)]
    fn split_number(mut bytes: &[u8]) -> Decoded<(u64, &[u8])> {
        let mut number = 0;
        let mut shift = 0;
        loop {
            let &byte = bytes.split_off_first().ok_or(Self::CUT)?;
            if shift == 63 && byte > 1 {
                return Err("a number is wider than 64 bits");
            }
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok((number, bytes));
            }
            shift += 7;
        }
    }

    #[inline(always)]
    fn signed(&mut self) -> Decoded<i64> {
        self.number().map(unzigzag)
    }

    fn size(&mut self) -> Decoded<u32> {
        self.number()?.try_into().map_err(|_| "a function's size is wider than 32 bits")
    }

    #[inline]
    fn name(&mut self) -> Decoded<&'a [u8]> {
        let length = self.number()?;
        if length > wire::MAX_NAME_BYTES as u64 {
            return Err("a name is longer than the limit of 1 MiB");
        }
        self.0.split_off(..length as usize).ok_or(Self::CUT)
    }

    fn columns(&mut self) -> Decoded<Vec<&'a [u8]>> {
        let count = self.number()?;
        if count > wire::MAX_COLUMNS as u64 {
            return Err("a sample has more than the limit of 1024 columns");
        }
        (0..count).map(|_| self.name()).collect()
    }
}
