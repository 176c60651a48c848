//! One event of a trace, as JSON.

use std::borrow::Cow;

use serde_json::Value;

#[derive(Default)]
pub struct Event<'a> {
    /// `X` for a whole event, or `b` and `e` for its two ends.
    pub ph: char,
    pub name: Cow<'a, str>,
    /// Its start and its length, in microseconds.
    pub ts: f64,
    pub dur: f64,
    pub detail: Cow<'a, str>,
}

impl<'a> Event<'a> {
    /// The event that the text starts with, and its length.
    pub fn prefix(text: &'a [u8]) -> serde_json::Result<(Self, usize)> {
        let mut compact = Compact(text);
        if let Some(event) = compact.event() {
            return Ok((event, text.len() - compact.0.len()));
        }
        let mut values = serde_json::Deserializer::from_slice(text).into_iter::<Value>();
        let mut value = values.next().unwrap_or_else(|| serde_json::from_slice(b""))?;
        let mut field = |path| value.pointer_mut(path).map(Value::take);
        let text = |field: Option<Value>| field.map_or(Ok(Cow::default()), serde_json::from_value);
        let time = |field: Option<Value>| field.map_or(Ok(0.0), serde_json::from_value);
        let event = Self {
            ph: serde_json::from_value(field("/ph").unwrap_or_default())?,
            name: text(field("/name"))?,
            ts: time(field("/ts"))?,
            dur: time(field("/dur"))?,
            detail: text(field("/args/detail"))?,
        };
        Ok((event, values.byte_offset()))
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
                event.detail = self.string()?.into();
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
