//! One event of a trace, as JSON.

use std::borrow::Cow;

use serde::Deserialize;

use super::super::json;

#[derive(Default, Deserialize)]
#[serde(expecting = "a trace event")]
pub struct Event<'a> {
    /// `X` for a whole event, or `b` and `e` for its two ends.
    pub ph: char,
    #[serde(borrow, default)]
    pub name: Cow<'a, str>,
    /// Its start and its length, in microseconds.
    #[serde(default)]
    pub ts: f64,
    #[serde(default)]
    pub dur: f64,
    #[serde(borrow, default)]
    pub args: Arguments<'a>,
}

#[derive(Default, Deserialize)]
pub struct Arguments<'a> {
    #[serde(borrow, default)]
    pub detail: Cow<'a, str>,
}

impl<'a> Event<'a> {
    /// The event that the text starts with, and its length.
    pub fn prefix(text: &'a [u8]) -> serde_json::Result<(Self, usize)> {
        let mut compact = Compact(text);
        match compact.event() {
            Some(event) => Ok((event, text.len() - compact.0.len())),
            None => json::prefix(text),
        }
    }
}

/// Reads the layout that clang writes, with no spaces or escapes, in a third of the general
/// parser's time. All else is left to that.
struct Compact<'a>(&'a [u8]);

impl<'a> Compact<'a> {
    fn event(&mut self) -> Option<Event<'a>> {
        let mut event = Event::default();
        self.take(b"{\"").then_some(())?;
        loop {
            if self.take(b"pid\":") || self.take(b"tid\":") || self.take(b"id\":") {
                self.number()?;
            } else if self.take(b"ts\":") {
                event.ts = self.number()?;
            } else if self.take(b"dur\":") {
                event.dur = self.number()?;
            } else if let [b'p', b'h', b'"', b':', b'"', kind @ b'A'..=b'z', b'"', rest @ ..] =
                self.0
            {
                (event.ph, self.0) = (char::from(*kind), rest);
            } else if self.take(b"name\":\"") {
                event.name = self.string()?.into();
            } else if self.take(b"args\":{\"detail\":\"") {
                event.args.detail = self.string()?.into();
                self.take(b"}").then_some(())?;
            } else if self.take(b"cat\":\"") {
                self.string()?;
            } else {
                return None;
            }
            if !self.take(b",\"") {
                return (self.take(b"}") && event.ph.is_alphabetic()).then_some(event);
            }
        }
    }

    fn take<const N: usize>(&mut self, expected: &[u8; N]) -> bool {
        let rest = self.0.split_first_chunk().filter(|(start, _)| *start == expected);
        rest.inspect(|(_, rest)| self.0 = rest).is_some()
    }

    fn number(&mut self) -> Option<f64> {
        const MOST_EXACT_DIGITS: usize = 15;
        let mut number = 0;
        for (length, &byte) in self.0.iter().take(MOST_EXACT_DIGITS + 1).enumerate() {
            if !byte.is_ascii_digit() {
                self.0 = &self.0[length..];
                return (length > 0).then_some(number as f64);
            }
            number = 10 * number + i64::from(byte - b'0');
        }
        None
    }

    /// The rest of a string whose opening quote has been taken.
    fn string(&mut self) -> Option<&'a str> {
        let (text, rest) = self.0.split_at(memchr::memchr3(b'"', b'\\', b'\n', self.0)?);
        self.0 = rest.strip_prefix(b"\"")?;
        str::from_utf8(text).ok()
    }
}
