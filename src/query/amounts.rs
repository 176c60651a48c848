//! What the rows of an answer have to show, by its measure's declaration.

use dropstat::record::{Combine, KeyKind};

use super::totals::{Detail, Totals};
use crate::names::key::{self, Key};
use crate::names::name::Name;
use crate::read::declaration::Declaration;
use crate::read::measures::{DEPTH, OF_HEADERS};

#[derive(Clone)]
pub struct Amounts {
    pub measure: &'static str,
    pub unit: &'static str,
    /// Each different thing that the files say was measured.
    pub about: Vec<Name>,
    pub is_exact: bool,
    pub is_sampled: bool,
    pub is_inclusive: bool,
    pub is_maximum: bool,
    pub has_copies: bool,
    pub has_paths: bool,
    /// Whether different rows count the same thing, so that they have no total.
    pub has_overlaps: bool,
    /// Whether rows count unlike things, so that their sum means little.
    pub is_of_counters: bool,
    /// The flags that qualify a value, less those that are grouped by.
    pub flags: Vec<Key>,
    pub number_keys: Vec<Key>,
}

impl Amounts {
    /// Of one answer, or of both sides'.
    pub fn new<'a>(measure: &'static str, sides: impl IntoIterator<Item = &'a Totals>) -> Self {
        let sides = Vec::from_iter(sides);
        let declared = || sides.iter().flat_map(|side| &side.declarations);
        let keys =
            |kind| key::union(&Vec::from_iter(sides.iter().flat_map(|it| it.fields(kind))), &[]);
        let mut flags = keys(KeyKind::Flag);
        flags.retain(|flag| *flag != Key::SYSTEM && !sides[0].by.contains(flag));
        let mut about = Vec::from_iter(declared().map(|it| it.about).filter(|it| !it.is_empty()));
        about.sort_unstable();
        about.dedup();
        let has_totals = |side: &&Totals| {
            side.declarations.iter().any(|it| it.inclusive_place(&side.by).is_some())
        };
        Self {
            measure,
            unit: declared().next().map_or(measure, |it| it.unit),
            about,
            is_exact: declared().all(|it| it.is_exact),
            is_sampled: declared().any(|it| it.is_sampled),
            is_inclusive: sides.iter().all(has_totals),
            is_maximum: sides.iter().any(|side| side.combines(Combine::Maximum)),
            has_copies: sides.iter().all(|side| side.combines(Combine::Once) && !side.is_saved()),
            has_paths: declared().any(|it| it.name == DEPTH && !it.is_saved),
            has_overlaps: OF_HEADERS.contains(&measure),
            is_of_counters: declared().any(Declaration::is_of_counters),
            flags,
            number_keys: keys(KeyKind::Number),
        }
    }

    /// Those of the flags that a row has.
    pub fn flags_of(&self, detail: &Detail) -> Vec<Key> {
        self.flags.iter().copied().filter(|&flag| detail.flags.has(flag)).collect()
    }
}
