//! Splits text into lines, holding a bounded amount of it.

use std::io::{ErrorKind, Read};

use super::Error;

const MAX_LINE_BYTES: usize = 1 << 20;
const BLOCK_BYTES: usize = 64 << 10;

/// Such lines would otherwise pass for one long one.
pub const BARE_CR: &str = "lines must end in LF or CRLF, not in CR alone";

/// Passes each line that is not blank to `visit`, without the white space around it.
/// The first fault that `visit` returns ends the read, and gets its line's number.
pub fn for_each<Fault: Into<String>>(
    mut input: impl Read,
    mut visit: impl FnMut(&[u8]) -> Result<(), Fault>,
) -> Result<(), Error> {
    let mut number = 0;
    let mut take = |line: &[u8]| {
        number += 1;
        if line.len() > MAX_LINE_BYTES {
            return Err(Error::Line(number, "it is longer than the limit of 1 MiB".into()));
        }
        match line.trim_ascii() {
            [] => Ok(()),
            line => visit(line).map_err(|fault| Error::Line(number, fault.into())),
        }
    };
    let mut buffer = vec![0; BLOCK_BYTES];
    let mut held = 0;
    loop {
        let end = match input.read(&mut buffer[held..]) {
            Ok(0) => return take(&buffer[..held]),
            Ok(length) => held + length,
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            Err(error) => return Err(error.into()),
        };
        let mut start = 0;
        for newline in memchr::memchr_iter(b'\n', &buffer[held..end]) {
            take(&buffer[start..held + newline])?;
            start = held + newline + 1;
        }
        buffer.copy_within(start..end, 0);
        held = end - start;
        if held > MAX_LINE_BYTES {
            return take(&buffer[..held]);
        }
        if held == buffer.len() {
            buffer.resize(2 * held, 0);
        }
    }
}
