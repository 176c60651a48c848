//! The keys that rows are grouped and filtered by.

use std::fmt;

use super::name::Name;

/// Any word may be a key, since files declare their own. The constants are those that the
/// analysis itself knows something about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key(pub &'static str);

impl Key {
    pub const UNIT: Self = Self("unit");
    pub const FUNCTION: Self = Self("function");
    pub const PASS: Self = Self("pass");
    pub const INSTANCE: Self = Self("instance");
    pub const COUNTER: Self = Self("counter");
    pub const VALUE: Self = Self("value");
    pub const PHASE: Self = Self("phase");
    pub const FILE: Self = Self("file");
    pub const LINE: Self = Self("line");
    pub const SECTION: Self = Self("section");
    pub const HEADER: Self = Self("header");
    pub const TEMPLATE: Self = Self("template");
    /// `FILE:LINE`.
    pub const SITE: Self = Self("site");
    pub const PROGRAM: Self = Self("program");
    pub const REGION: Self = Self("region");
    pub const LIBRARY: Self = Self("library");
    pub const OBJECT: Self = Self("object");
    /// The flag of values that may be short.
    pub const LOWER_BOUND: Self = Self("lower_bound");
    /// The flag of rows that come from system headers.
    pub const SYSTEM: Self = Self("system");

    pub const SOURCE: Self = Self("source");
    pub const FAMILY: Self = Self("family");
    pub const NAMESPACE: Self = Self("namespace");
    pub const FOLDER: Self = Self("folder");

    pub fn new(name: &str) -> Self {
        Self(word(name))
    }

    pub fn name(self) -> &'static str {
        self.0
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A file's word for a key, measure or unit. It heads columns, so it is kept to plain characters.
pub fn word(text: &str) -> &'static str {
    let is_odd = |character: char| !character.is_ascii_alphanumeric() && character != '_';
    match text.contains(is_odd) {
        true => Name::new(text.replace(is_odd, "_").as_bytes()).as_str(),
        false => Name::new(text.as_bytes()).as_str(),
    }
}

/// Keys as `--by` takes them.
pub fn list(keys: &[Key]) -> String {
    keys.iter().map(|key| key.name()).collect::<Vec<_>>().join(",")
}

/// `keys` and then those of `more` that it lacks.
pub fn union(keys: &[Key], more: &[Key]) -> Vec<Key> {
    let mut union = Vec::new();
    for &key in keys.iter().chain(more) {
        if !union.contains(&key) {
            union.push(key);
        }
    }
    union
}
