//! Fingerprints by which a loop or call is found again after its file has been edited.

use std::fs;
use std::path::Path;

/// A larger source file gets no fingerprints.
const MAX_BYTES: u64 = 64 << 20;

/// No more of a loop's code than this goes into its hash.
const MAX_LOOP_BYTES: usize = 400;

/// A source file, by line.
#[derive(Default)]
pub struct Source(Vec<Line>);

struct Line {
    text: Vec<u8>,
    starts_in_comment: bool,
    /// Of its code, if it has more than braces and comments.
    hash: Option<u16>,
}

impl Source {
    /// The content of a source file, unless it cannot be read twice, like a pipe.
    pub fn bytes(path: &Path) -> Option<Vec<u8>> {
        fs::metadata(path).ok().filter(|it| it.is_file() && it.len() <= MAX_BYTES)?;
        fs::read(path).ok()
    }

    /// The lines as GCC numbers them.
    pub fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
        let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
        let lines = bytes.split(|&byte| byte == b'\n');
        lines.flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split(|&it| it == b'\r'))
    }

    /// Hashes each line.
    pub fn new(bytes: &[u8]) -> Self {
        let mut is_in_comment = false;
        let line = |text: &[u8]| {
            let starts_in_comment = is_in_comment;
            let code = Some(code(text, &mut is_in_comment)).filter(|code| !code.is_empty());
            Line { text: text.into(), starts_in_comment, hash: code.as_deref().map(hash) }
        };
        Self(Self::lines(bytes).map(line).collect())
    }

    /// Whether the line could be the one that an anchor was made from.
    pub fn fits(&self, anchor: &str, line: u32) -> bool {
        let own = self.anchor(b"", line);
        anchor.split('-').nth(1).is_none_or(|text| own.split('-').nth(1) == Some(text))
    }

    /// Hashes of the function's name, the line and the next line of code, with `-` between.
    /// Without the source there is only the first.
    pub fn anchor(&self, function: &[u8], line: u32) -> String {
        // Leaves out a clone's suffix, and which of a constructor's or destructor's forms it is.
        let name = function.split(|&byte| byte == b'.').next().unwrap_or_default();
        let is_special = name.starts_with(b"__ct") || name.starts_with(b"__dt");
        let name = hash(if is_special { &name[..4] } else { name });
        match self.0.get((line as usize).wrapping_sub(1)..) {
            Some([own, later @ ..]) => {
                let next = later.iter().find_map(|line| line.hash);
                format!("{name:04x}-{:04x}-{:04x}", own.hash.unwrap_or(0), next.unwrap_or(0))
            }
            _ => format!("{name:04x}"),
        }
    }

    /// The hash that a loop's anchor ends with, which does not depend on where lines break.
    /// It covers the loop's head from this column on, and the first statement after that.
    pub fn loop_start(&self, line: u32, column: u32) -> Option<u16> {
        let [first, later @ ..] = self.0.get(line.checked_sub(1)? as usize..)? else { return None };
        let rest = first.text.get(column.checked_sub(1)? as usize..)?;
        let rest = code(&rest[..rest.len().min(MAX_LOOP_BYTES)], &mut false);
        let later = later.iter().flat_map(|it| code(&it.text, &mut { it.starts_in_comment }));
        let (mut start, mut depth) = (Vec::new(), 0);
        // In a macro, a line ends with a backslash.
        for byte in rest.into_iter().chain(later).filter(|&it| it != b'\\').take(MAX_LOOP_BYTES) {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            if byte == b';' && depth < 0 {
                return Some(hash(&start));
            }
            start.push(byte);
        }
        None
    }
}

/// Leaves out what a formatter changes: spaces, braces and comments.
fn code(line: &[u8], is_in_comment: &mut bool) -> Vec<u8> {
    let (mut kept, mut rest, mut is_in_string) = (Vec::new(), line, false);
    while let [byte, after @ ..] = rest {
        rest = after;
        match (*byte, after.first()) {
            (b'*', Some(b'/')) if *is_in_comment => (*is_in_comment, rest) = (false, &after[1..]),
            _ if *is_in_comment => {}
            (b'\\', Some(_)) => rest = &after[1..],
            (b'"', _) => is_in_string = !is_in_string,
            (b'/', Some(b'*')) if !is_in_string => (*is_in_comment, rest) = (true, &after[1..]),
            (b'/', Some(b'/')) if !is_in_string => break,
            (b'{' | b'}', _) => {}
            _ if byte.is_ascii_whitespace() => {}
            _ => kept.push(*byte),
        }
    }
    kept
}

fn hash(bytes: &[u8]) -> u16 {
    crc32fast::hash(bytes) as u16
}
