//! Which tables a measure needs, from its declaration.

use dropstat::record::KeyKind;

use crate::names::key::{self, Key};
use crate::query::counters;
use crate::read::declaration::{self, Declaration, Source};

/// The keys that have more names the larger a build is.
const PLACES: [Key; 2] = [Key::UNIT, Key::FUNCTION];

pub fn all(declared: &Declaration) -> Vec<Key> {
    let is_grouped = |&key: &Key| match declared.source(key) {
        Some(Source::Field(place)) => declared.fields[place].1 != KeyKind::Flag,
        source => matches!(source, Some(Source::Derived(..))),
    };
    // A histogram's values would make several rows of each count.
    let is_value = |key: &Key| *key == Key::VALUE && declared.is_of_counters();
    declared.keys().into_iter().filter(|key| is_grouped(key) && !is_value(key)).collect()
}

pub fn of_histograms(declared: &Declaration) -> Option<Vec<Key>> {
    let has_values = declared.has(Key::COUNTER) && declared.has(Key::VALUE);
    has_values.then(|| known(declared, &[Key::PASS, Key::COUNTER, Key::VALUE]))
}

/// Each key that is a chain's innermost frame, with the key of the whole chain.
pub fn chains(declared: &Declaration) -> impl Iterator<Item = (Key, Key)> {
    declared.fields.iter().filter_map(|&(key, _)| Some((key, declared.whole_chain(key)?)))
}

/// For each chain, the keys that name its frames. Each follows from the one before it.
pub fn of_frames(declared: &Declaration) -> Vec<Vec<Key>> {
    let with_derived = |place: usize| {
        let chain = declared.fields[place].0;
        let derived = derived(declared).filter(|(_, bases)| bases[0] == chain);
        [chain].into_iter().chain(derived.map(|it| it.0)).collect()
    };
    declared.places_of(KeyKind::Chain).map(with_derived).collect()
}

/// The keys that a table with totals along one of those has first: it, and those that follow from it.
pub fn leading(declared: &Declaration, along: Key) -> Vec<Key> {
    let chain = of_frames(declared).into_iter().find(|keys| keys.contains(&along));
    chain.into_iter().flatten().skip_while(|&key| key != along).collect()
}

/// Every key that such a table can have. A finer one of its own chain would count rows again.
pub fn all_along(declared: &Declaration, along: Key) -> Vec<Key> {
    let (frames, mut others) = (of_frames(declared), all(declared));
    others.retain(|key| !frames.iter().any(|it| it.contains(key) && it.contains(&along)));
    key::union(&leading(declared, along), &others)
}

/// What stands in for that table, in a large build.
pub fn parts_along(declared: &Declaration, along: Key) -> Vec<Vec<Key>> {
    let leading = leading(declared, along);
    let further: &[Key] = match along {
        Key::HEADER | Key::FOLDER => &[Key::UNIT, Key::PHASE],
        _ => &[Key::UNIT, Key::PHASE, Key::SITE],
    };
    known(declared, further).into_iter().map(|key| key::union(&leading, &[key])).collect()
}

/// Every key but those of chains, if it has any. In a large build, this may still fit.
pub fn beside_chains(declared: &Declaration) -> Option<Vec<Key>> {
    let (frames, mut keys) = (of_frames(declared).concat(), all(declared));
    keys.retain(|key| !frames.contains(key));
    (!frames.is_empty()).then_some(keys)
}

/// What stands in for the table by every key, in a large build.
pub fn parts(declared: &Declaration) -> Vec<Vec<Key>> {
    let is_other = |key: &Key| !PLACES.contains(key) && declared.place_of(*key).is_some();
    let (others, places) = (all(declared).into_iter().filter(is_other), known(declared, &PLACES));
    let mut parts = Vec::new();
    if is_dense(declared) {
        parts.push(others.collect());
        parts.extend((!declared.is_of_counters()).then_some(places));
    } else {
        let usual = known(declared, &declared.default_keys);
        // A function has few sections or phases, but a unit has hundreds of lines and headers.
        let brief = if declared.has(Key::FUNCTION) { declared.brief_keys() } else { &[] };
        let places = key::union(&places, &known(declared, brief));
        parts.extend(others.filter(|key| !usual.contains(key)).map(|key| vec![key]));
        parts.extend(usual.iter().any(|key| !places.contains(key)).then_some(usual));
        parts.push(places);
    }
    for part in &mut parts {
        let follows =
            derived(declared).filter(|(_, bases)| bases.iter().all(|it| part.contains(it)));
        *part = key::union(part, &follows.map(|derived| derived.0).collect::<Vec<_>>());
    }
    parts
}

/// Each place with the keys that it is crossed with, in a large build.
pub fn crossed(declared: &Declaration) -> Vec<Vec<Key>> {
    let places = known(declared, &PLACES).into_iter().filter(|_| is_dense(declared));
    places.map(|place| key::union(&[place], &known(declared, &counters::KEYS))).collect()
}

/// Whether there is a row for nearly every function under every run of a pass.
fn is_dense(declared: &Declaration) -> bool {
    declared.has(Key::INSTANCE) || declared.has(Key::COUNTER)
}

/// Each key that is worked out from others, with those.
fn derived(declared: &Declaration) -> impl Iterator<Item = (Key, Vec<Key>)> {
    declaration::derived_keys().filter_map(|key| match declared.source(key)? {
        Source::Derived(places, _) => {
            Some((key, places.iter().map(|&at| declared.fields[at].0).collect()))
        }
        _ => None,
    })
}

fn known(declared: &Declaration, keys: &[Key]) -> Vec<Key> {
    keys.iter().copied().filter(|&key| declared.has(key)).collect()
}
