//! Words that are safe to paste into a shell.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::text::printable;

/// The bytes as one argument.
pub fn quoted(bytes: impl AsRef<[u8]>) -> String {
    match str::from_utf8(bytes.as_ref()).ok().filter(|text| printable(text) == *text) {
        Some(text) => format!("'{}'", text.replace('\'', r"'\''")),
        None => format!("$'{}'", bytes.as_ref().escape_ascii()),
    }
}

/// The same, but bare if it needs no quotes.
pub fn word(bytes: &[u8]) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-+".contains(byte);
    let is_bare = !bytes.is_empty() && bytes.iter().all(is_plain);
    if is_bare { String::from_utf8_lossy(bytes).into() } else { quoted(bytes) }
}

/// The path as one argument that is no option.
pub fn path(path: &Path) -> String {
    let bytes = path.as_os_str().as_bytes();
    word(&[if bytes.starts_with(b"-") { &b"./"[..] } else { b"" }, bytes].concat())
}
