//! A measure's keys and values as columns. Its declaration decides which there are.

use dropstat::record::Combine;

use crate::document::table::{Cell, Column};
use crate::document::text::{self, counted};
use crate::names::key::{self, Key};
use crate::names::label::{Content, Label};
use crate::names::name::Name;
use crate::query::totals::{Detail, Sum, Table, Totals};
use crate::read::declaration::{BYTES, COUNT, NANOSECONDS, TIME};
use crate::read::import::saved;

/// From here on, a number of bytes is easier to read in MiB.
const MANY_BYTES: Sum = 10 << 20;

/// What the rows of one answer, or of both sides', have to show.
pub struct Amounts {
    pub measure: &'static str,
    pub unit: &'static str,
    pub is_sampled: bool,
    pub is_inclusive: bool,
    pub is_maximum: bool,
    pub has_copies: bool,
    pub flags: Vec<Key>,
}

impl Amounts {
    pub fn new(measure: &'static str, sides: &[&Totals]) -> Self {
        let declared = sides.iter().find_map(|side| side.declaration());
        let mut flags =
            sides.iter().fold(Vec::new(), |flags, side| key::union(&flags, &side.flags()));
        flags.retain(|&flag| flag != Key::SYSTEM);
        Self {
            measure,
            unit: declared.map_or(if measure == TIME { NANOSECONDS } else { COUNT }, |it| it.unit),
            is_sampled: sides.iter().any(|side| side.is_sampled()),
            is_inclusive: sides.iter().all(|side| side.is_inclusive()),
            is_maximum: sides.iter().any(|side| side.combines(Combine::Maximum)),
            has_copies: sides
                .iter()
                .all(|side| side.combines(Combine::Once) && side.saved.is_empty()),
            flags,
        }
    }

    /// A value, for people.
    pub fn text(&self, sum: Sum) -> String {
        match self.unit {
            NANOSECONDS => text::duration(sum),
            BYTES if sum.abs() >= MANY_BYTES => text::mebibytes(sum),
            _ => text::grouped(sum),
        }
    }

    /// The same, for a sentence, where no column's heading gives the unit.
    pub fn phrase(&self, sum: Sum) -> String {
        let is_bare = self.unit == BYTES && sum.abs() < MANY_BYTES;
        format!("{}{}", self.text(sum), if is_bare { " bytes" } else { "" })
    }

    /// A value with its flags: `48 (lower bound)`.
    pub fn qualified(&self, sum: Sum, detail: &Detail) -> String {
        let flags = self.flags.iter().filter(|&&flag| detail.flags.has(flag));
        flags.fold(self.text(sum), |text, flag| {
            format!("{text} ({})", flag.name().replace('_', " "))
        })
    }

    /// The heading of the value, for people.
    pub fn heading(&self) -> &'static str {
        match self.unit {
            _ if self.is_inclusive => "self",
            NANOSECONDS => "time",
            unit => unit,
        }
    }

    /// The columns of one side in JSON and CSV. Their names start with `side`.
    pub fn machine_columns(&self, side: &str) -> Vec<Column> {
        let unit = self.unit;
        let optional = [
            (self.is_inclusive, format!("total_{unit}")),
            (self.is_inclusive, "units".into()),
            (self.is_sampled, format!("error_{unit}")),
            (self.is_sampled && self.is_inclusive, format!("total_error_{unit}")),
            (self.has_copies, "copies".into()),
            (self.has_copies, format!("repeated_{unit}")),
        ];
        let names = optional.into_iter().filter(|column| column.0).map(|column| column.1);
        let names = names.chain(self.flags.iter().map(Key::to_string));
        names.map(|name| Column::number(key::word(&format!("{side}{name}")))).collect()
    }

    /// The cells under [`machine_columns`](Self::machine_columns).
    pub fn machine_cells(&self, detail: Detail) -> impl Iterator<Item = Cell<'static>> {
        let optional = [
            (self.is_inclusive, detail.total),
            (self.is_inclusive, detail.units.into()),
            (self.is_sampled, if self.is_sampled { detail.error() } else { 0 }),
            (
                self.is_sampled && self.is_inclusive,
                if self.is_sampled { detail.total_error() } else { 0 },
            ),
            (self.has_copies, detail.copies.max(1).into()),
            (self.has_copies, detail.repeated),
        ];
        let numbers = optional.into_iter().filter(|cell| cell.0).map(|cell| Cell::Integer(cell.1));
        numbers.chain(self.flags.iter().map(move |&flag| Cell::Flag(detail.flags.has(flag))))
    }

    /// The column that lets a saved report be read back, where the value's name is not enough.
    pub fn signature(&self) -> Option<(Column, Cell<'static>)> {
        let is_needed = ![COUNT, TIME].contains(&self.measure);
        is_needed.then(|| (Column::text(saved::MEASURE), Cell::label(self.measure)))
    }
}

/// `These are ...`, from each different thing that the files say of the measure.
pub fn about(sides: &[&Totals]) -> Vec<Name> {
    let declared = sides.iter().flat_map(|side| &side.declarations);
    let mut all: Vec<_> = declared.map(|it| it.about).filter(|about| !about.is_empty()).collect();
    all.sort_unstable();
    all.dedup();
    all
}

pub fn key_columns(table: &Table, sides: &[&Totals]) -> Vec<Column> {
    let column = |&key: &Key| match sides.iter().any(|side| side.is_number(key)) {
        true => Column::number(key.name()),
        false => Column::text(key.name()),
    };
    table.keys().iter().map(column).collect()
}

/// `columns` starts with those of the keys.
pub fn key_cells(labels: &[Label], columns: &[Column]) -> Vec<Cell<'static>> {
    let mut cells = Vec::with_capacity(columns.len());
    cells.extend(labels.iter().zip(columns).map(|(label, column)| match label.content() {
        Content::Name(_) if label.is_empty() && column.is_number => Cell::Null,
        Content::Name(name) => name.as_str().into(),
        Content::Number(number) => Cell::Integer(number.into()),
        Content::Flag(is_set) => Cell::Flag(is_set),
        Content::Chain(_) => Cell::Text(label.to_string().into()),
    }));
    cells
}

/// `30 of 212 rows (--top 0 shows all)`.
pub fn rows_shown(shown: usize, all: usize) -> String {
    let rows = counted(all, "row", "rows");
    if shown < all { format!("{shown} of {rows} (--top 0 shows all)") } else { rows }
}

/// `and 3 more`, beside the one counter that stands for a group.
pub fn others(number: usize) -> Cell<'static> {
    if number == 0 { Cell::Null } else { Cell::label(format!("and {number} more")) }
}

/// The notes under a table of counts.
pub fn counter_notes(
    sides: &[&Totals],
    shown_keys: &[Key],
    set_aside: usize,
    leader: &str,
) -> Vec<String> {
    let mut notes = Vec::new();
    if shown_keys != sides[0].by {
        notes.push(format!(
            "Counters count unlike things, so each row shows {leader}. Add counter to --by for all."
        ));
    } else if !sides.iter().all(|side| side.is_saved_by(Key::COUNTER)) {
        notes.push("A saved report has no counters, so these figures add up unlike things.".into());
    }
    if set_aside > 0 {
        let rows = counted(set_aside, "row", "rows");
        notes.push(format!(
            "Set aside: {rows} of GCC's own bookkeeping (--counter 'RPO*' shows them)."
        ));
    }
    notes
}
