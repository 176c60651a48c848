//! Streams a JSON document through a visitor, holding a bounded amount of it.

use std::io::{self, BufReader, Read};

use serde::Deserializer;
use serde::de::Visitor;

use super::Error;

/// The parser holds one string at a time. This leaves room for the longest name, fully escaped.
const MAX_STRING_BYTES: usize = 8 << 20;

pub fn read<'de>(input: impl Read, visitor: impl Visitor<'de, Value = ()>) -> Result<(), Error> {
    let input = ShortStrings { input, length: None, escaped: false };
    let mut parser = serde_json::Deserializer::from_reader(BufReader::new(input));
    parser.deserialize_any(visitor).and_then(|()| parser.end()).map_err(|error| {
        if error.is_io() {
            return Error::Io(error.into());
        }
        let message = error.to_string();
        let fault = message.rsplit_once(" at line ").map_or(&*message, |(fault, _)| fault);
        Error::Line(error.line() as u64, fault.into())
    })
}

/// Fails at a string that is over the limit, before the parser has collected it.
struct ShortStrings<R> {
    input: R,
    /// Of the string that is open, if any.
    length: Option<usize>,
    escaped: bool,
}

impl<R: Read> Read for ShortStrings<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let filled = self.input.read(buffer)?;
        for &byte in &buffer[..filled] {
            self.length = match (self.length, byte == b'"' && !self.escaped) {
                (Some(MAX_STRING_BYTES), false) => {
                    return Err(io::Error::other("a string is longer than the limit of 8 MiB"));
                }
                (length, false) => length.map(|length| length + 1),
                (None, true) => Some(0),
                (Some(_), true) => None,
            };
            self.escaped = byte == b'\\' && !self.escaped;
        }
        Ok(filled)
    }
}
