//! Fingerprints by which a loop or call is found again after its file has been edited.

use std::fs;
use std::path::Path;

/// A larger source file gets no fingerprints.
const MAX_BYTES: u64 = 64 << 20;

/// A hash of each line's code, or `None` for a line with no more than brackets and comments.
#[derive(Default)]
pub struct Source(Vec<Option<u16>>);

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
        Self(Self::lines(bytes).map(|line| code(line, &mut is_in_comment)).collect())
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
                let next = later.iter().flatten().next().copied();
                format!("{name:04x}-{:04x}-{:04x}", own.unwrap_or(0), next.unwrap_or(0))
            }
            _ => format!("{name:04x}"),
        }
    }
}

/// Leaves out what a formatter changes: spaces, braces and comments.
fn code(line: &[u8], is_in_comment: &mut bool) -> Option<u16> {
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
    (!kept.is_empty()).then(|| hash(&kept))
}

fn hash(bytes: &[u8]) -> u16 {
    crc32fast::hash(bytes) as u16
}
