//! Every name in a page, once. All else refers to a name by its place here.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::packed::pack;
use crate::document::text::printable;
use crate::names::alphabet::Alphabet;
use crate::names::key::Key;
use crate::names::label::Label;
use crate::query::slices::Sliced;
use crate::read::inventory::Inventory;

pub struct Names {
    /// In the order of the tables, so that the page sorts by places. The empty one is first.
    labels: Vec<Label>,
    places: HashMap<Label, u32>,
    by_key: BTreeMap<Key, HashSet<Label>>,
}

impl Names {
    pub fn new(measures: &[Sliced], builds: &[&Inventory]) -> Self {
        let mut by_key = BTreeMap::<_, HashSet<Label>>::new();
        for table in measures.iter().flat_map(|it| &it.slices).flat_map(|slice| &slice.sides) {
            for (column, &key) in table.keys().iter().enumerate() {
                let labels = by_key.entry(key).or_default();
                table.rows().for_each(|row| _ = labels.insert(row.labels()[column]));
            }
        }
        for (key, flame) in measures.iter().flat_map(|it| &it.flames) {
            let names = flame.frames.iter().map(|frame| Label::from(frame.name));
            by_key.entry(*key).or_default().extend(names);
        }
        let units =
            builds.iter().flat_map(|inventory| &inventory.processes).flat_map(|it| &it.units);
        by_key.entry(Key::UNIT).or_default().extend(units.map(|&unit| Label::from(unit)));

        let all: HashSet<_> =
            by_key.values().flatten().copied().chain([Label::default()]).collect();
        let (alphabet, mut labels) = (Alphabet::of(all.iter().copied()), Vec::from_iter(all));
        labels.sort_unstable_by(|&a, &b| alphabet.compare(&[a], &[b]));
        Self { places: labels.iter().copied().zip(0..).collect(), labels, by_key }
    }

    pub fn place(&self, label: impl Into<Label>) -> u32 {
        self.places[&label.into()]
    }

    /// The names under a key, in any measure.
    pub fn under(&self, key: Key) -> impl Iterator<Item = Label> {
        self.by_key.get(&key).into_iter().flatten().copied().filter(|label| !label.is_empty())
    }

    pub fn packed(&self) -> String {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Packed {
            texts: Vec<String>,
            by_key: BTreeMap<&'static str, Vec<u32>>,
        }
        let places = |&key: &Key| {
            let mut places: Vec<_> = self.under(key).map(|label| self.place(label)).collect();
            places.sort_unstable();
            (key.name(), places)
        };
        pack(&Packed {
            texts: self.labels.iter().map(|label| printable(&label.to_string()).into()).collect(),
            by_key: self.by_key.keys().map(places).collect(),
        })
    }
}
