//! What a measure is, as a file declared it, and where each of its keys comes from.

use dropstat::record::{Combine, KeyKind, Measure};

use crate::names::key::{self, Key};
use crate::names::label::Label;
use crate::names::name::Name;
use crate::names::symbol;

/// The two measures that have records of their own, and so need no declaration.
pub const COUNT: &str = "count";
pub const TIME: &str = "time";

pub const NANOSECONDS: &str = "nanoseconds";
pub const BYTES: &str = "bytes";

/// Ends the key that stands for a whole chain, where the plain key is its innermost frame.
const WHOLE_CHAIN: &str = "_chain";

#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    pub name: &'static str,
    pub unit: &'static str,
    pub about: Name,
    pub combine: Combine,
    pub is_sampled: bool,
    pub default_keys: Vec<Key>,
    /// The most of those that a table for people has.
    pub brief_keys: usize,
    /// What each row holds. Its unit comes first, unless the file does not know it.
    pub fields: Vec<(Key, KeyKind)>,
}

/// The places of the fields in a row of [`COUNT`]. A row of [`TIME`] ends before the counter.
pub mod place {
    pub const UNIT: usize = 0;
    pub const FUNCTION: usize = 1;
    pub const INSTANCE: usize = 3;
    pub const COUNTER: usize = 4;
    pub const VALUE: usize = 5;
}

const COUNT_FIELDS: [(Key, KeyKind); 6] = [
    (Key::UNIT, KeyKind::Text),
    (Key::FUNCTION, KeyKind::Symbol),
    (Key::PASS, KeyKind::Text),
    (Key::INSTANCE, KeyKind::Text),
    (Key::COUNTER, KeyKind::Text),
    (Key::VALUE, KeyKind::Number),
];

type Derive = fn(&str) -> Name;

/// Keys that no file records. Each is worked out from the first of its bases that a row has.
const DERIVED: [(Key, &[Key], Derive); 4] = [
    (Key::SOURCE, &[Key::FUNCTION], |name| Name::of_text(symbol::source(name))),
    (Key::FAMILY, &[Key::TEMPLATE], |name| Name::of_text(&symbol::family(name))),
    (Key::NAMESPACE, &[Key::TEMPLATE, Key::FUNCTION], |name| {
        Name::of_text(symbol::namespace(name))
    }),
    (Key::FOLDER, &[Key::HEADER, Key::FILE, Key::UNIT], |path| {
        Name::of_text(path.rfind('/').map_or(".", |end| &path[..end.max(1)]))
    }),
];

impl Declaration {
    pub fn new(measure: Measure, has_units: bool) -> Self {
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
            is_sampled: measure.sampling_period > 0,
            default_keys: keys(measure.default_keys),
            brief_keys: keys(measure.default_keys.split(';').next().unwrap_or_default()).len(),
            fields: has_units.then_some(COUNT_FIELDS[place::UNIT]).into_iter().chain(own).collect(),
        }
    }

    pub fn of_counts(host: &str) -> Self {
        // These hosts have few counters, and it is the procedure or the branch that matters.
        let by_function = matches!(host, "mercury" | "branch");
        let keys = [Key::FUNCTION, Key::PASS, Key::COUNTER];
        Self {
            name: COUNT,
            unit: COUNT,
            about: Name::default(),
            combine: Combine::Sum,
            is_sampled: false,
            default_keys: keys[usize::from(!by_function)..].into(),
            brief_keys: keys.len(),
            fields: COUNT_FIELDS.into(),
        }
    }

    pub fn of_times() -> Self {
        Self {
            name: TIME,
            unit: NANOSECONDS,
            default_keys: vec![Key::PASS],
            fields: COUNT_FIELDS[..place::COUNTER].into(),
            ..Self::of_counts("")
        }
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
        let (_, bases, derive) = DERIVED.into_iter().find(|derived| derived.0 == key)?;
        let places: Vec<_> = bases.iter().filter_map(|&base| self.place_of(base)).collect();
        (!places.is_empty()).then_some(Source::Derived(places, derive))
    }

    /// The keys that are worth offering to a user.
    pub fn keys(&self) -> Vec<Key> {
        let mut keys = Vec::new();
        for &(key, kind) in &self.fields {
            keys.extend((kind != KeyKind::Identity).then_some(key));
            keys.extend((kind == KeyKind::Chain).then(|| Key::new(&format!("{key}{WHOLE_CHAIN}"))));
        }
        let derived = DERIVED.map(|derived| derived.0);
        key::union(&keys, &derived).into_iter().filter(|&key| self.source(key).is_some()).collect()
    }

    /// The chain that a grouping by `keys` gives inclusive totals along, if there is one.
    pub fn inclusive_place(&self, keys: &[Key]) -> Option<usize> {
        let chain = |key: &Key| {
            let source = self.source(*key).filter(|it| !matches!(it, Source::WholeChain(_)))?;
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
    Derived(Vec<usize>, Derive),
}

impl Source {
    /// The fields that it reads.
    pub fn places(&self) -> &[usize] {
        match self {
            Self::Field(place) | Self::WholeChain(place) => std::slice::from_ref(place),
            Self::Derived(places, _) => places,
        }
    }

    /// The label of the first of its fields that is not empty.
    #[inline]
    pub fn base(&self, fields: &[Label]) -> Label {
        let mut labels = self.places().iter().map(|&place| fields[place]);
        labels.find(|label| !label.is_empty()).unwrap_or_default()
    }
}
