//! A measure's rows as stacks of frames, outermost first.

use dropstat::record::{Combine, KeyKind};

use crate::names::key::{self, Key};
use crate::names::label::Content;
use crate::names::name::Name;
use crate::query::totals::{Row, Totals};

/// The keys that are known to lie inside one another, in that order.
const NESTED: [Key; 8] = [
    Key::UNIT,
    Key("phase"),
    Key::SECTION,
    Key::HEADER,
    Key::TEMPLATE,
    Key::FUNCTION,
    Key::PASS,
    Key::COUNTER,
];

/// Those of the nested keys that the measure has, and then its own default ones.
pub fn usual_keys(declared: &Totals) -> Vec<Key> {
    let own = declared
        .declaration()
        .map_or(&[][..], |it| &it.default_keys[..it.brief_keys.min(it.default_keys.len())]);
    let mut keys = key::union(&NESTED, own);
    // Under each of its units, a shared symbol would count many times.
    let counts_once = declared.combines(Combine::Once);
    keys.retain(|&key| {
        declared.has_key(key) && declared.is_saved_by(key) && !(counts_once && key == Key::UNIT)
    });
    keys
}

/// The same keys, with the whole chain for each that is a chain's innermost frame.
pub fn with_whole_chains(declared: &Totals, keys: &[Key]) -> Vec<Key> {
    let whole = |&key: &Key| {
        // A saved report has the innermost frame alone, as text.
        let fields = declared.declarations.iter().flat_map(|it| &it.fields);
        let mut kinds = fields.filter(|field| field.0 == key).map(|field| field.1).peekable();
        let is_chain = kinds.peek().is_some() && kinds.all(|kind| kind == KeyKind::Chain);
        if is_chain { Key::new(&format!("{key}_chain")) } else { key }
    };
    key::union(&keys.iter().map(whole).collect::<Vec<_>>(), &[])
}

/// A row's frames under `keys`, each with its key. A key that does not apply gives none.
pub fn frames(row: Row, keys: &[Key]) -> Vec<(Key, Name)> {
    let mut frames = Vec::new();
    for &key in keys {
        let label = row.label(key);
        match label.content() {
            Content::Chain(_) => {
                // A chain of includes starts at the main file, which the unit has already named.
                let chain = label.frames();
                let repeated = usize::from(chain[0] == row.name(Key::UNIT));
                frames.extend(chain[repeated..].iter().map(|&name| (key, name)));
            }
            Content::Flag(is_set) => {
                frames.extend(is_set.then(|| (key, Name::of_text(key.name()))))
            }
            _ if label.is_empty() => {}
            _ => frames.push((key, label.name())),
        }
    }
    frames
}
