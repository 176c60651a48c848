//! The suffixes that compilers give to the copies and parts of a function or variable.

use std::borrow::Cow;

use super::outline::is_word_byte;

/// How a demangler shows a suffix.
const CLONE: &str = " [clone .";

/// Suffixes that may come with a serial number or without.
const KINDS: &[&str] = &[
    "_loopfn",
    "_omp_cpyfn",
    "_omp_fn",
    "cold",
    "constprop",
    "default",
    "ifunc",
    "isra",
    "localalias",
    "lto_priv",
    "omp_outlined",
    "resolver",
    "simdclone",
    // Our own, for the strings that a function uses.
    "strings",
];
/// Everyday words, which are suffixes only before a number.
const NUMBERED_KINDS: &[&str] = &["__part", "__uniq", "clone", "llvm", "part", "specialized"];
/// How the suffixes of `target_clones` start.
const TARGETS: &[&str] =
    &["_M", "arch_", "avx", "bmi", "fma", "popcnt", "sse2", "sse3", "sse4", "ssse3"];

/// The function or variable as it was written: `w` for `w.constprop.0.isra.0`.
pub fn source(name: &str) -> &str {
    if name.ends_with(']')
        && let Some(at) = name.find(CLONE)
    {
        return &name[..at];
    }
    match name.split_once('.') {
        Some((stem, suffixes)) if is_identifier(stem) && are_suffixes(suffixes) => stem,
        _ => name,
    }
}

/// The name without its serial numbers, which change with the rest of the unit.
pub fn unnumbered(name: &str) -> Cow<'_, str> {
    let (stem, suffixes) = name.split_at(source(name).len());
    if suffixes.is_empty() {
        return name.into();
    }
    let mut kept = String::from(stem);
    for (index, part) in suffixes.split('.').enumerate() {
        let rest = part.trim_start_matches(|character: char| character.is_ascii_digit());
        if index > 0 && rest.len() == part.len() {
            kept.push('.');
        }
        kept.push_str(rest);
    }
    kept.into()
}

fn is_identifier(text: &str) -> bool {
    text.bytes().next().is_some_and(|first| !first.is_ascii_digit())
        && text.bytes().all(is_word_byte)
}

fn are_suffixes(text: &str) -> bool {
    let is_number = |part: &&str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
    let mut parts = text.split('.').peekable();
    // A static variable in a function has a number alone.
    parts.next_if(is_number);
    while let Some(kind) = parts.next() {
        let is_numbered = parts.next_if(is_number).is_some();
        let is_target = TARGETS.iter().any(|it| kind.starts_with(it)) && is_identifier(kind);
        if !(KINDS.contains(&kind) || is_numbered && NUMBERED_KINDS.contains(&kind) || is_target) {
            return false;
        }
    }
    true
}
