//! Decodes one file as a stream, trusting nothing in it.

use std::io::{self, Read};
use std::{error, fmt};

use super::decoder::Decoder;
use super::{Record, wire};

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
    /// It holds a record of this kind, which a later release added and marked as essential.
    UnknownRecord(u64),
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
            Self::UnknownRecord(kind) => write!(
                f,
                "it cannot be read without records of kind {kind}, which are newer than this \
                 dropstat; upgrade dropstat"
            ),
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
    let mut decoder = Decoder::new(read_version(&mut input)?);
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
        decoder.decode_frame(&frame, &mut visit)?;
    }
    if !decoder.has_origin() {
        return Err(ReadError::Corrupt("it has no records"));
    }
    match input.read(&mut [0])? {
        0 => Ok(()),
        _ => Err(ReadError::Corrupt("bytes follow its end")),
    }
}

fn read_version(input: &mut impl Read) -> Result<u32, ReadError> {
    let mut magic = Vec::new();
    input.take(wire::MAGIC.len() as u64).read_to_end(&mut magic)?;
    if !wire::MAGIC.starts_with(&magic) {
        return Err(ReadError::Foreign);
    }
    match read_u32(input)? {
        0 => Err(ReadError::Corrupt("its format version is 0")),
        version @ 1..=wire::VERSION => Ok(version),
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
