//! Streams JSON, holding a bounded amount of it.

use std::io::{self, BufReader, Read};

use serde::de::Visitor;
use serde::{Deserialize, Deserializer};
use serde_json::de::IoRead;

use super::Error;

/// The parser holds one string at a time. This leaves room for the longest name, fully escaped.
const MAX_STRING_BYTES: usize = 8 << 20;
const BLOCK_BYTES: usize = 64 << 10;
const CUT_SHORT: &str = "the file is cut short";

/// Passes each of the documents that were appended to one file through the visitor.
pub fn read_appended<V>(input: impl Read, visitor: &mut V) -> Result<(), Error>
where
    for<'a> &'a mut V: Visitor<'static, Value = ()>,
{
    let mut parser = parser(input);
    loop {
        parser.deserialize_any(&mut *visitor).map_err(|error| located(error, 0))?;
        match parser.end() {
            Err(more) if more.is_syntax() => {}
            end => return end.map_err(|error| located(error, 0)),
        }
    }
}

fn parser(input: impl Read) -> serde_json::Deserializer<IoRead<impl Read>> {
    let input = ShortStrings { input, length: None, escaped: false };
    serde_json::Deserializer::from_reader(BufReader::new(input))
}

fn located(error: serde_json::Error, lines_before: u64) -> Error {
    if error.is_io() {
        return Error::Io(error.into());
    }
    let message = error.to_string();
    let fault = message.rsplit_once(" at line ").map_or(&*message, |(fault, _)| fault);
    Error::Line(lines_before + error.line() as u64, fault.into())
}

/// The value that the text starts with, and its length.
pub fn prefix<'a, T: Deserialize<'a>>(text: &'a [u8]) -> serde_json::Result<(T, usize)> {
    let mut values = serde_json::Deserializer::from_slice(text).into_iter();
    let value = values.next().unwrap_or_else(|| serde_json::from_slice(b""))?;
    Ok((value, values.byte_offset()))
}

/// Walks the outer levels of a large document, so that each small value in it can be parsed where
/// it lies in memory. That is several times as fast as parsing from a reader.
pub struct Stream<R> {
    input: R,
    buffer: Vec<u8>,
    /// How much of the buffer has been parsed.
    at: usize,
    lines_before_buffer: u64,
}

impl<R: Read> Stream<R> {
    pub fn new(input: R) -> Self {
        Self { input, buffer: Vec::new(), at: 0, lines_before_buffer: 0 }
    }

    /// The whole input is one object. `member` gets each key, and must take its value.
    pub fn document(
        &mut self,
        mut member: impl FnMut(&mut Self, &str) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.list(*b"{}", |stream| {
            let key: String = stream.value(|text| prefix(text))?;
            stream.expect(b':')?;
            member(stream, &key)
        })?;
        self.end()
    }

    pub fn end(&mut self) -> Result<(), Error> {
        self.peek()?.map_or(Ok(()), |_| Err(self.fault("trailing characters")))
    }

    /// Calls `item` to take each of the items between the brackets.
    pub fn list(
        &mut self,
        [open, close]: [u8; 2],
        mut item: impl FnMut(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.expect(open)?;
        if self.peek()? != Some(close) {
            item(self)?;
            while self.peek()? == Some(b',') {
                self.at += 1;
                item(self)?;
            }
        }
        self.expect(close)
    }

    /// Takes one value. `parse` works as [`prefix`] does, and is called again if it ran out of text.
    pub fn value<T>(
        &mut self,
        mut parse: impl FnMut(&[u8]) -> serde_json::Result<(T, usize)>,
    ) -> Result<T, Error> {
        self.peek()?;
        loop {
            let text = &self.buffer[self.at..];
            let parsed = parse(text);
            // Only a number does not show where it ends.
            let may_go_on = match &parsed {
                Ok((_, length)) => *length == text.len() && text[length - 1].is_ascii_digit(),
                Err(error) => error.is_eof(),
            };
            if !(may_go_on && self.fill()?) {
                let (value, length) = parsed.map_err(|error| match error.is_eof() {
                    true => self.fault(CUT_SHORT),
                    false => located(error, self.lines_before()),
                })?;
                self.at += length;
                return Ok(value);
            }
        }
    }

    pub fn fault(&self, fault: &str) -> Error {
        Error::Line(self.lines_before() + 1, fault.into())
    }

    fn lines_before(&self) -> u64 {
        self.lines_before_buffer
            + memchr::memchr_iter(b'\n', &self.buffer[..self.at]).count() as u64
    }

    fn expect(&mut self, sign: u8) -> Result<(), Error> {
        match self.peek()? {
            Some(next) if next == sign => self.at += 1,
            Some(_) => return Err(self.fault(&format!("expected `{}`", char::from(sign)))),
            None => return Err(self.fault(CUT_SHORT)),
        }
        Ok(())
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Result<Option<u8>, Error> {
        loop {
            match self.buffer.get(self.at).copied() {
                Some(byte) if byte.is_ascii_whitespace() => self.at += 1,
                Some(byte) => return Ok(Some(byte)),
                None if self.fill()? => {}
                None => return Ok(None),
            }
        }
    }

    /// At least doubles what is left to parse, unless the input ends. Returns whether more came.
    fn fill(&mut self) -> Result<bool, Error> {
        self.lines_before_buffer = self.lines_before();
        self.buffer.drain(..std::mem::take(&mut self.at));
        if self.buffer.len() >= MAX_STRING_BYTES {
            return Err(self.fault("a value is longer than the limit of 8 MiB"));
        }
        let wanted = BLOCK_BYTES.max(self.buffer.len()).min(MAX_STRING_BYTES - self.buffer.len());
        self.buffer.reserve(wanted);
        Ok(self.input.by_ref().take(wanted as u64).read_to_end(&mut self.buffer)? > 0)
    }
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
