//! Chooses rows by their names.

use wildmatch::WildMatch;

use crate::names::key::{self, Key};
use crate::names::name::Name;
use crate::names::{escape, symbol};

/// A row passes if, for each key, it matches no excluding pattern, and one of any others.
/// A key that a measure lacks has no say in its rows.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub patterns: Vec<(Key, Pattern)>,
    /// Leaves out the test compiles of configure scripts and CMake.
    pub no_probes: bool,
    /// Keeps the rows that have the flag [`Key::SYSTEM`].
    pub system_headers: bool,
}

/// Which kinds of pattern a name matches.
#[derive(Clone, Copy, Default)]
pub struct Matches {
    pub selecting: bool,
    pub excluding: bool,
}

impl Filter {
    pub fn patterns(&self, key: Key) -> impl Iterator<Item = &Pattern> {
        self.patterns.iter().filter(move |(of, _)| *of == key).map(|(_, pattern)| pattern)
    }

    pub fn has(&self, key: Key) -> bool {
        self.patterns(key).next().is_some()
    }

    /// The keys that have patterns.
    pub fn keys(&self) -> Vec<Key> {
        key::union(&self.patterns.iter().map(|&(key, _)| key).collect::<Vec<_>>(), &[])
    }

    /// Whether it has patterns for no other keys than these.
    pub fn is_only_by(&self, keys: &[Key]) -> bool {
        self.patterns.iter().all(|(key, _)| keys.contains(key))
    }

    /// Probes are no part of what a build makes, so they are left out unless the user chose the units.
    pub fn without_probes(&self) -> Self {
        Self { no_probes: self.no_probes || !self.selects(Key::UNIT), ..self.clone() }
    }

    /// Whether a name must match a pattern to pass.
    pub fn selects(&self, key: Key) -> bool {
        self.patterns(key).any(|pattern| !pattern.excludes)
    }

    pub fn matches(&self, key: Key, name: Name) -> Matches {
        let any = |excludes| {
            self.patterns(key).any(|it| it.excludes == excludes && it.matches(key, name))
        };
        Matches { selecting: any(false), excluding: any(true) }
    }

    /// Judges one thing by all that it goes by: a pass has its own name and its instance's.
    pub fn admits(&self, key: Key, matches: impl IntoIterator<Item = Matches>) -> bool {
        let (mut is_selected, mut is_excluded) = (!self.selects(key), false);
        for Matches { selecting, excluding } in matches {
            is_selected |= selecting;
            is_excluded |= excluding;
        }
        is_selected && !is_excluded
    }
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub text: String,
    wildcards: WildMatch,
    pub excludes: bool,
}

impl Pattern {
    /// A leading `!` makes it exclude.
    pub fn of_filter(text: &str) -> Self {
        let excluded = text.strip_prefix('!');
        Self { excludes: excluded.is_some(), ..excluded.unwrap_or(text).into() }
    }

    pub fn matches(&self, key: Key, name: Name) -> bool {
        const SPELT_AS_CODE: [Key; 5] =
            [Key::FUNCTION, Key::SOURCE, Key::TEMPLATE, Key::FAMILY, Key("callee")];
        self.wildcards.matches(name.as_str())
            || SPELT_AS_CODE.contains(&key)
                && symbol::spellings(name.as_str()).any(|name| self.wildcards.matches(&name))
    }

    /// The name that was most likely meant by a pattern that matches none.
    pub fn nearest(&self, names: impl IntoIterator<Item = Name>) -> Option<Name> {
        const LEAST_LIKENESS: f64 = 0.5;
        let typed = self.text.replace('*', "").to_lowercase();
        let likeness = |name: Name| {
            let name = name.as_str().to_lowercase();
            let share = typed.len() as f64 / name.len() as f64;
            if name.contains(&typed) {
                LEAST_LIKENESS + share * (1.0 - LEAST_LIKENESS)
            } else if share >= LEAST_LIKENESS {
                strsim::normalized_damerau_levenshtein(&typed, &name)
            } else {
                0.0
            }
        };
        let rated = names.into_iter().map(|name| (likeness(name), name));
        let (likeness, name) = rated.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)))?;
        (likeness >= LEAST_LIKENESS).then_some(name)
    }
}

impl From<&str> for Pattern {
    fn from(text: &str) -> Self {
        // A control character may be typed as a table shows it.
        let wildcards = WildMatch::new(&escape::encode(&escape::decode(text)));
        Self { text: text.into(), wildcards, excludes: false }
    }
}
