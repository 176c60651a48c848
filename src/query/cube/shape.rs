//! Which tables a measure needs, from what the files declare of it.

use dropstat::record::KeyKind;

use crate::names::key::{self, Key};
use crate::names::name::Name;
use crate::query::counters;
use crate::query::totals::{self, Query, Totals};
use crate::read::declaration::{COUNT, Declaration, Source, TIME};
use crate::read::input::Input;

/// The keys that have more names the larger a build is.
const PLACES: [Key; 2] = [Key::UNIT, Key::FUNCTION];

pub struct Shape {
    pub measure: &'static str,
    /// Each build's answer by unit, which has its declarations.
    pub sides: Vec<Totals>,
    /// The keys that rows hold, and that no saved report lacks.
    pub recorded: Vec<Key>,
    pub derived: Vec<Derived>,
    /// Each recorded key that is a chain's innermost frame, with the key of the whole chain.
    pub chains: Vec<(Key, Key)>,
}

pub struct Derived {
    pub key: Key,
    /// It follows from the first of these that is not empty.
    pub bases: Vec<Key>,
    pub derive: fn(&str) -> Name,
}

impl Shape {
    pub(super) fn survey(builds: &[Input], measures: &[&'static str]) -> Vec<Self> {
        let queries: Vec<_> = measures.iter().map(|it| Query::new(it, &[Key::UNIT])).collect();
        let read = |&input| totals::read(input, &queries).0.into_iter();
        let mut answers: Vec<_> = builds.iter().map(read).collect();
        let shape =
            |&measure| Self::new(measure, answers.iter_mut().flat_map(Iterator::next).collect());
        measures.iter().filter_map(shape).collect()
    }

    fn new(measure: &'static str, sides: Vec<Totals>) -> Option<Self> {
        if sides.iter().any(|side| side.declaration().is_none()) {
            return None;
        }
        let (mut recorded, mut derived, mut chains) = (vec![], Vec::<Derived>::new(), vec![]);
        for declared in sides.iter().flat_map(|side| &side.declarations) {
            for key in declared.keys() {
                let is_new = !recorded.contains(&key) && derived.iter().all(|it| it.key != key);
                if !is_new || !sides.iter().all(|side| side.is_saved_by(key)) {
                    continue;
                }
                let field = |place: usize| declared.fields[place];
                match declared.source(key) {
                    // Values would make several rows of each count.
                    Some(Source::Field(_)) if measure == COUNT && key == Key::VALUE => {}
                    Some(Source::Field(place)) if field(place).1 == KeyKind::Flag => {}
                    Some(Source::WholeChain(place)) => chains.push((field(place).0, key)),
                    Some(Source::Derived(places, derive))
                        if places.iter().all(|&place| recorded.contains(&field(place).0)) =>
                    {
                        let bases = places.iter().map(|&place| field(place).0).collect();
                        derived.push(Derived { key, bases, derive });
                    }
                    _ => recorded.push(key),
                }
            }
        }
        chains.sort_unstable();
        chains.dedup();
        Some(Self { measure, sides, recorded, derived, chains })
    }

    pub fn declaration(&self) -> &Declaration {
        self.sides[0].declaration().expect("a shape is made only of a declared measure")
    }

    /// The keys that a table for people has unless told otherwise.
    pub fn brief_keys(&self) -> Vec<Key> {
        let declared = self.declaration();
        self.known(&declared.default_keys[..declared.brief_keys.min(declared.default_keys.len())])
    }

    /// The keys that keep unlike things from being added up.
    pub fn counter_keys(&self) -> Vec<Key> {
        let has_counters = self.measure == COUNT && self.recorded.contains(&Key::COUNTER);
        if has_counters { self.known(&counters::KEYS) } else { Vec::new() }
    }

    fn known(&self, keys: &[Key]) -> Vec<Key> {
        keys.iter().copied().filter(|key| self.recorded.contains(key)).collect()
    }

    /// Whole chains stand in for their innermost frames, which would bring inclusive totals.
    pub(super) fn keys_to_read(&self) -> Vec<Key> {
        let whole = |key| self.chains.iter().find(|chain| chain.0 == key).map_or(key, |it| it.1);
        self.recorded.iter().copied().map(whole).collect()
    }

    pub(super) fn histograms(&self) -> Option<Vec<Key>> {
        let has_values = self.sides.iter().all(|side| side.is_saved_by(Key::VALUE));
        let keys = self.counter_keys();
        (has_values && !keys.is_empty()).then(|| key::union(&keys, &[Key::VALUE]))
    }

    /// The groupings with inclusive totals: by a chain's frames, by those in each unit, and by
    /// what follows from them.
    pub(super) fn inclusive(&self) -> Vec<Vec<Key>> {
        let mut all = Vec::new();
        for &(chain, _) in &self.chains {
            all.extend([vec![chain], self.known(&[chain, Key::UNIT])]);
            for Derived { key, bases, .. } in self.derived.iter().filter(|it| it.bases[0] == chain)
            {
                all.push(vec![*key]);
                all.extend((bases.len() == 1).then(|| vec![*key, chain]));
            }
        }
        all.dedup();
        all
    }

    /// Whether there is a row for nearly every function under every other key.
    fn is_dense(&self) -> bool {
        [COUNT, TIME].contains(&self.measure)
    }

    /// What stands in for the table by every key, in a large build.
    pub(super) fn parts(&self) -> Vec<Vec<Key>> {
        let others = self.recorded.iter().copied().filter(|key| !PLACES.contains(key));
        let places = self.known(&PLACES);
        match self.measure {
            COUNT => vec![others.collect()],
            TIME => vec![others.collect(), places],
            _ => {
                let usual = self.known(&self.declaration().default_keys);
                let places = key::union(&places, &self.brief_keys());
                let alone = others.filter(|key| !usual.contains(key)).map(|key| vec![key]);
                let mut parts: Vec<_> = alone.collect();
                parts.extend(usual.iter().any(|key| !places.contains(key)).then(|| usual.clone()));
                parts.push(places);
                parts
            }
        }
    }

    /// Each key with those that it is crossed with, in a large build.
    pub(super) fn crossings(&self) -> impl Iterator<Item = (Key, Vec<Key>)> {
        let outer = if self.is_dense() { self.known(&PLACES) } else { Vec::new() };
        outer.into_iter().map(|key| (key, self.known(&counters::KEYS)))
    }
}
