//! Chooses rows by their names.

use std::convert::Infallible;

use dropstat::record::PROBE_PREFIX;
use wildmatch::WildMatch;

use super::group::Key;
use super::import::escape;
use super::name::Name;

/// A row passes if, for each key, it matches no excluding pattern, and one of any others.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(
    next_help_heading = "Filters (* and ? are wildcards; !PATTERN leaves out; repeat for more)"
)]
pub struct Filter {
    /// Only this pass, or this instance of a pass
    #[arg(long, value_name = "PATTERN", value_parser = Pattern::of_filter)]
    pass: Vec<Pattern>,
    /// Only this counter or histogram
    #[arg(long, value_name = "PATTERN", value_parser = Pattern::of_filter)]
    counter: Vec<Pattern>,
    /// Only this function, with or without its parameter list
    #[arg(long, value_name = "PATTERN", value_parser = Pattern::of_filter)]
    function: Vec<Pattern>,
    /// Only this unit
    #[arg(long, value_name = "PATTERN", value_parser = Pattern::of_filter)]
    unit: Vec<Pattern>,
    /// Leave out the test compiles of configure scripts and CMake
    #[arg(long)]
    no_probes: bool,
}

impl Filter {
    pub fn patterns(&self, key: Key) -> &[Pattern] {
        match key {
            Key::Unit => &self.unit,
            Key::Function => &self.function,
            Key::Pass => &self.pass,
            Key::Counter => &self.counter,
            Key::Instance | Key::Value => &[],
        }
    }

    /// The keys that have patterns.
    pub fn keys(&self) -> Vec<Key> {
        Key::ALL.into_iter().filter(|&key| !self.patterns(key).is_empty()).collect()
    }

    /// The options that make this filter.
    pub fn options(&self) -> Vec<String> {
        let of_key = |key: Key| {
            self.patterns(key).iter().map(move |pattern| {
                let mark = if pattern.excludes { "!" } else { "" };
                format!("--{} '{mark}{}'", key.name(), pattern.text)
            })
        };
        let probes = self.no_probes.then(|| "--no-probes".into());
        Key::ALL.into_iter().flat_map(of_key).chain(probes).collect()
    }

    /// Whether a name must match a pattern to pass.
    pub fn selects(&self, key: Key) -> bool {
        self.patterns(key).iter().any(|pattern| !pattern.excludes)
    }

    /// `names` are all that one thing goes by: a pass has its own and its instance's.
    pub fn admits(&self, key: Key, names: &[Name]) -> bool {
        let is_probe = |name: &Name| name.as_str().starts_with(PROBE_PREFIX);
        if key == Key::Unit && self.no_probes && names.iter().any(is_probe) {
            return false;
        }
        let any_matches = |excludes| {
            let mut patterns = self.patterns(key).iter().filter(|it| it.excludes == excludes);
            patterns.any(|pattern| names.iter().any(|&name| pattern.matches(key, name)))
        };
        !any_matches(true) && (!self.selects(key) || any_matches(false))
    }
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub text: String,
    wildcards: WildMatch,
    excludes: bool,
}

impl Pattern {
    fn of_filter(text: &str) -> Result<Self, Infallible> {
        let excluded = text.strip_prefix('!');
        Ok(Self { excludes: excluded.is_some(), ..excluded.unwrap_or(text).into() })
    }

    pub fn matches(&self, key: Key, name: Name) -> bool {
        let name = name.as_str();
        let without_parameters = || name.match_indices('(').map(|(at, _)| &name[..at]);
        self.wildcards.matches(name)
            || key == Key::Function && without_parameters().any(|name| self.wildcards.matches(name))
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
