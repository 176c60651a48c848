//! A build in the shapes that other tools read: stacks, a timeline, and flat tables.

pub mod columns;
pub mod stacks;
pub mod timeline;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Mutex;

use super::totals::Totals;
use crate::read::cursor::{Cursor, Event, Needs};
use crate::read::declaration::{COUNT, Declaration, TIME};
use crate::read::import::saved;
use crate::read::input::{Accumulator, Input};
use crate::read::inventory::Inventory;

struct NoRows;

impl Accumulator for NoRows {
    fn visit(&mut self, _: &Cursor, _: Event) {}
}

/// The declarations of every measure in the input, with no rows. Compilers' own files, such as
/// objects, are looked for only on behalf of `sought`.
pub fn survey(input: Input, sought: &[&str]) -> (BTreeMap<&'static str, Totals>, Inventory) {
    let found = Mutex::new(BTreeMap::<_, Totals>::new());
    let note = |_, cursor: &Cursor, NoRows| {
        let process = cursor.process();
        let is_saved = process.is_from(saved::HOST);
        let implied = [
            (COUNT, Declaration::of_counts(process.host.as_str())),
            (TIME, Declaration::of_times()),
        ];
        let implied = implied.iter().filter(|it| !is_saved && process.has(it.0)).map(|it| &it.1);
        let mut found = found.lock().unwrap();
        for declared in cursor.measures.iter().map(|measure| &measure.declaration).chain(implied) {
            let totals = found.entry(declared.name).or_default();
            if !totals.declarations.contains(declared) {
                totals.declarations.push(declared.clone());
            }
            if is_saved && !totals.saved.contains(declared) {
                totals.saved.push(declared.clone());
            }
        }
    };
    let inventory = input.read(Needs { measures: sought, ..Needs::default() }, || NoRows, note);
    let mut found = found.into_inner().unwrap();
    for Totals { declarations, saved, .. } in found.values_mut() {
        declarations.sort_by_key(|it| {
            (saved.contains(it), Reverse(it.fields.len()), it.about, it.default_keys.clone())
        });
    }
    (found, inventory)
}
