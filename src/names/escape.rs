//! Names as text. A name is any bytes, and two different names never give the same text.

use std::ffi::OsString;
use std::fmt::Write;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

/// Writes each byte that is not UTF-8 as `\xNN`, and so too a backslash that would read as one.
pub fn encode(name: &[u8]) -> String {
    let mut text = String::with_capacity(name.len());
    for chunk in name.utf8_chunks() {
        let mut rest = chunk.valid();
        while let Some(at) = rest.find('\\') {
            text += &rest[..at];
            text += if escaped_byte(&rest.as_bytes()[at..]).is_some() { r"\x5c" } else { r"\" };
            rest = &rest[at + 1..];
        }
        text += rest;
        push_escaped(&mut text, chunk.invalid());
    }
    text
}

/// Undoes [`encode`].
pub fn decode(text: &str) -> Vec<u8> {
    let mut name = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    while let [first, ..] = *rest {
        let (byte, length) = escaped_byte(rest).map_or((first, 1), |byte| (byte, 4));
        name.push(byte);
        rest = &rest[length..];
    }
    name
}

/// The path that is shown as `text`.
pub fn path(text: &str) -> PathBuf {
    OsString::from_vec(decode(text)).into()
}

pub fn push_escaped(text: &mut String, bytes: &[u8]) {
    for byte in bytes {
        write!(text, r"\x{byte:02x}").expect("a string takes any text");
    }
}

fn escaped_byte(text: &[u8]) -> Option<u8> {
    let [b'\\', b'x', high, low, ..] = *text else { return None };
    let digit = |byte| char::from(byte).to_digit(16);
    Some((digit(high)? * 16 + digit(low)?) as u8)
}
