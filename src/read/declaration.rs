//! What a measure is, as a file declared it, and where each of its keys comes from.

use dropstat::record::{Combine, KeyKind, Measure};

use super::import::saved;
use super::inventory::Process;
use super::measures::{COUNT, Noise};
use crate::names::derivation::Derivation;
use crate::names::key::{self, Key};
use crate::names::label::Label;
use crate::names::name::Name;

/// Ends the key that stands for a whole chain, where the plain key is its innermost frame.
const WHOLE_CHAIN: &str = "_chain";

#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    pub name: &'static str,
    pub unit: &'static str,
    pub about: Name,
    pub combine: Combine,
    /// Whether the same work always gives the same value.
    pub is_exact: bool,
    /// Whether each value is shown with its error.
    pub is_sampled: bool,
    /// Whether it is of a report saved as JSON, which has only the keys that it was saved by.
    pub is_saved: bool,
    pub default_keys: Vec<Key>,
    /// The most of those that a table for people has.
    brief_keys: usize,
    /// What each row holds. Its unit comes first, unless the file does not know it.
    pub fields: Vec<(Key, KeyKind)>,
}

/// A set of places in a row.
#[derive(Clone, Copy, Default)]
pub struct Fields(u64);

impl Fields {
    pub fn has(self, place: usize) -> bool {
        self.0 >> place & 1 == 1
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl FromIterator<usize> for Fields {
    fn from_iter<T: IntoIterator<Item = usize>>(places: T) -> Self {
        Self(places.into_iter().fold(0, |set, place| set | 1 << place))
    }
}

/// Keys that no file records. Each is worked out from the first of its bases that a row has.
const DERIVED: [(Key, &[Key], Derivation); 4] = [
    (Key::SOURCE, &[Key::FUNCTION], Derivation::Source),
    (Key::FAMILY, &[Key::TEMPLATE], Derivation::Family),
    (Key::NAMESPACE, &[Key::TEMPLATE, Key::FUNCTION], Derivation::Namespace),
    (Key::FOLDER, &[Key::HEADER, Key::FILE, Key::UNIT], Derivation::Folder),
];

pub fn derived_keys() -> impl Iterator<Item = Key> {
    DERIVED.iter().map(|derived| derived.0)
}

impl Declaration {
    pub fn new(measure: Measure, process: &Process) -> Self {
        let noise = Noise::of(&measure);
        let own = measure.keys.iter().map(|key| (Key::new(key.name), key.kind));
        let keys = |list: &str| {
            let names = list.split([',', ';']).filter(|name| !name.is_empty());
            key::union(&names.map(Key::new).collect::<Vec<_>>(), &[])
        };
        Self {
            name: key::word(measure.name),
            unit: key::word(measure.unit),
            about: Name::new(measure.about.as_bytes()),
            combine: measure.combine,
            is_exact: noise == Noise::default(),
            // An assembler's or a linker's time stands among those of sampled compiles.
            is_sampled: measure.sampling_period > 0 || noise.grain > 0.0 && !process.is_compile(),
            is_saved: process.is_from(saved::HOST),
            default_keys: keys(measure.default_keys),
            brief_keys: keys(measure.default_keys.split(';').next().unwrap_or_default()).len(),
            fields: process
                .knows_units()
                .then_some((Key::UNIT, KeyKind::Text))
                .into_iter()
                .chain(own)
                .collect(),
        }
    }

    /// The default keys of a table for people.
    pub fn brief_keys(&self) -> &[Key] {
        &self.default_keys[..self.brief_keys]
    }

    /// Whether its rows count unlike things. A saved report may have lost the key that says which.
    pub fn is_of_counters(&self) -> bool {
        self.has(Key::COUNTER) || self.name == COUNT
    }

    pub fn has(&self, key: Key) -> bool {
        self.source(key).is_some()
    }

    pub fn place_of(&self, key: Key) -> Option<usize> {
        self.fields.iter().position(|field| field.0 == key)
    }

    pub fn places_of(&self, kind: KeyKind) -> impl Iterator<Item = usize> {
        (0..self.fields.len()).filter(move |&place| self.fields[place].1 == kind)
    }

    /// How to get `key` from a row, if the measure has it.
    pub fn source(&self, key: Key) -> Option<Source> {
        if let Some(place) = self.place_of(key) {
            return Some(Source::Field(place));
        }
        if let Some(base) = key.name().strip_suffix(WHOLE_CHAIN) {
            let is_chain = |&place: &usize| self.fields[place].1 == KeyKind::Chain;
            return self.place_of(Key(base)).filter(is_chain).map(Source::WholeChain);
        }
        let (_, bases, how) = DERIVED.into_iter().find(|derived| derived.0 == key)?;
        let places: Vec<_> = bases.iter().filter_map(|&base| self.place_of(base)).collect();
        (!places.is_empty()).then_some(Source::Derived(places, how))
    }

    /// The keys that are worth offering to a user.
    pub fn keys(&self) -> Vec<Key> {
        let mut keys = Vec::new();
        for &(key, kind) in &self.fields {
            keys.extend((kind != KeyKind::Identity).then_some(key));
            keys.extend(self.whole_chain(key));
        }
        key::union(&keys, &Vec::from_iter(derived_keys().filter(|&key| self.has(key))))
    }

    /// The key of the whole chain, if `key` is a chain's innermost frame.
    pub fn whole_chain(&self, key: Key) -> Option<Key> {
        let is_chain = self.fields.contains(&(key, KeyKind::Chain));
        is_chain.then(|| Key::new(&format!("{key}{WHOLE_CHAIN}")))
    }

    /// The chain that a grouping by `keys` gives inclusive totals along, if there is one.
    pub fn inclusive_place(&self, keys: &[Key]) -> Option<usize> {
        let chain = |key: &Key| {
            let source = self.source(*key)?;
            source.places().iter().copied().find(|&place| self.fields[place].1 == KeyKind::Chain)
        };
        keys.iter().find_map(chain)
    }
}

/// Where a key's label comes from.
#[derive(Clone)]
pub enum Source {
    /// A field. Of a chain, its innermost frame.
    Field(usize),
    WholeChain(usize),
    Derived(Vec<usize>, Derivation),
}

impl Source {
    /// The fields that it reads.
    pub fn places(&self) -> &[usize] {
        match self {
            Self::Field(place) | Self::WholeChain(place) => std::slice::from_ref(place),
            Self::Derived(places, _) => places,
        }
    }

    /// The key's label in a row. Of a chain, that of its innermost frame.
    #[inline]
    pub fn label(&self, fields: &[Label]) -> Label {
        let mut labels = self.places().iter().map(|&place| fields[place]);
        match (labels.find(|label| !label.is_empty()), self) {
            (Some(base), Self::Derived(_, how)) => base.name().derived(*how).into(),
            (base, _) => base.unwrap_or_default(),
        }
    }
}
