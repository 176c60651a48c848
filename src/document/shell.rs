//! Words that are safe to paste into a shell.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::text::printable;
use crate::names::key::Key;
use crate::read::filter::{Filter, Pattern};

/// The filters that have options of their own.
pub const NAMED_FILTERS: [Key; 4] = [Key::UNIT, Key::FUNCTION, Key::PASS, Key::COUNTER];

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

/// The options that make a filter, for output that is read far from its command.
pub fn filter_options(filter: &Filter) -> Vec<String> {
    let option = |(key, pattern): &(Key, Pattern)| {
        let text = format!("{}{}", if pattern.excludes { "!" } else { "" }, pattern.text);
        match NAMED_FILTERS.contains(key) {
            true if text.starts_with('-') => format!("--{key}={}", quoted(&text)),
            true => format!("--{key} {}", quoted(&text)),
            false => format!("--where {}", quoted(format!("{key}={text}"))),
        }
    };
    let switches = [(filter.no_probes, "--no-probes"), (filter.system_headers, "--system-headers")];
    let switches = switches.into_iter().filter(|switch| switch.0).map(|switch| switch.1.into());
    filter.patterns.iter().map(option).chain(switches).collect()
}
