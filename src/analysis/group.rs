//! The keys that rows are grouped by.

use std::cmp::Ordering;

use super::name::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, clap::ValueEnum)]
pub enum Key {
    /// The source file or link-time unit
    Unit,
    /// The function, procedure or graph
    Function,
    /// The pass: fre
    Pass,
    /// Which run of the pass: tree-fre3
    Instance,
    /// The counter or histogram: Eliminated
    Counter,
    /// A histogram's bucket
    Value,
}

impl Key {
    pub const ALL: [Self; 6] =
        [Self::Unit, Self::Function, Self::Pass, Self::Instance, Self::Counter, Self::Value];

    pub fn name(self) -> &'static str {
        ["unit", "function", "pass", "instance", "counter", "value"][self as usize]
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

/// What the rows of one total have in common. The keys that are not grouped by stay empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Group {
    pub unit: Name,
    pub function: Name,
    pub pass: Name,
    pub instance: Name,
    pub counter: Name,
    pub value: Option<i64>,
}

impl Group {
    /// The name under `key`, or `None` for [`Key::Value`].
    pub fn name(&self, key: Key) -> Option<Name> {
        [self.unit, self.function, self.pass, self.instance, self.counter]
            .get(key as usize)
            .copied()
    }

    /// The wider group that shares only `keys`.
    pub fn only(&self, keys: &[Key]) -> Self {
        let keep = |key, name| if keys.contains(&key) { name } else { Name::default() };
        Self {
            unit: keep(Key::Unit, self.unit),
            function: keep(Key::Function, self.function),
            pass: keep(Key::Pass, self.pass),
            instance: keep(Key::Instance, self.instance),
            counter: keep(Key::Counter, self.counter),
            value: self.value.filter(|_| keys.contains(&Key::Value)),
        }
    }

    pub fn compare(&self, other: &Self, keys: &[Key]) -> Ordering {
        let mut orders = keys.iter().map(|&key| match key {
            Key::Value => self.value.cmp(&other.value),
            _ => self.name(key).cmp(&other.name(key)),
        });
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }
}
