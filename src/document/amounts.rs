//! A measure's keys and values as text and as columns. Its declaration decides which there are.

use anstyle::AnsiColor;

use super::depth;
use super::table::{Cell, Column};
use super::text::{self, counted};
use crate::names::key::{self, Key};
use crate::names::label::{Content, Label};
use crate::pair::Pair;
use crate::query::amounts::Amounts;
use crate::query::compare::Shift;
use crate::query::totals::{Detail, Sum, Table};
use crate::read::import::saved;
use crate::read::measures::{BYTES, NANOSECONDS, WORK};

impl Amounts {
    /// A value, for people.
    pub fn text(&self, sum: Sum) -> String {
        text::amount(sum, self.unit)
    }

    pub fn phrase(&self, sum: Sum) -> String {
        text::phrase(sum, self.unit)
    }

    /// As a phrase, but bytes that vary are in MiB, which is as near as two runs agree.
    pub fn rounded(&self, sum: Sum) -> String {
        if self.unit == BYTES && !self.is_exact { text::mebibytes(sum) } else { self.phrase(sum) }
    }

    /// `100 → 110 bytes`.
    pub fn span(&self, shift: Shift) -> String {
        let Pair { old, new } = self.ends(shift);
        format!("{old} → {new}")
    }

    /// `100` and `110 bytes`.
    pub fn ends(&self, shift: Shift) -> Pair<String> {
        Pair { old: self.brief(shift.sums().old), new: self.phrase(shift.sums().new) }
    }

    /// For a sentence that gives the unit elsewhere.
    pub fn brief(&self, sum: Sum) -> String {
        if self.unit == WORK { self.phrase(sum) } else { self.text(sum) }
    }

    /// A value with its flags: `48 (lower bound)`.
    pub fn qualified(&self, sum: Sum, detail: &Detail) -> String {
        flagged(self.text(sum), &self.flags_of(detail))
    }

    /// What all rows together are called.
    pub fn whole(&self) -> &'static str {
        if self.is_maximum { "The largest" } else { "In all" }
    }

    pub fn described(&self) -> impl Iterator<Item = String> {
        self.about.iter().map(|about| format!("These are {about}."))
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
    pub(super) fn machine_columns(&self, side: &str) -> Vec<Column> {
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
        let word = |name: &str| key::word(&format!("{side}{name}"));
        names
            .map(|name| Column::number(word(&name)))
            .chain(self.has_paths.then(|| Column::text(word(saved::PATH))))
            .collect()
    }

    /// The cells under [`machine_columns`](Self::machine_columns).
    pub(super) fn machine_cells(&self, detail: Detail) -> impl Iterator<Item = Cell> {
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
        let flags = self.flags.iter().map(move |&flag| Cell::Flag(detail.flags.has(flag)));
        numbers
            .chain(flags)
            .chain(self.has_paths.then(|| Cell::Text(depth::path(detail.deepest.1).into())))
    }

    pub(super) fn key_columns(&self, table: &Table) -> Vec<Column> {
        let column =
            |key: &Key| Column { name: key.name(), is_number: self.number_keys.contains(key) };
        table.keys().iter().map(column).collect()
    }
}

pub fn flagged(value: String, flags: &[Key]) -> String {
    flags.iter().fold(value, |text, flag| format!("{text} ({})", flag.name().replace('_', " ")))
}

/// Neither colour says good or bad: more of a counter can be either.
pub fn direction(delta: Sum) -> (&'static str, AnsiColor) {
    if delta > 0 { ("up", AnsiColor::Cyan) } else { ("down", AnsiColor::Magenta) }
}

pub fn percent(shift: Shift) -> String {
    match shift.values {
        _ if shift.sums() == Pair::default() => String::new(),
        Pair { old: None, .. } => "new".into(),
        Pair { new: None, .. } => "gone".into(),
        Pair { old: Some(0), .. } => "from 0".into(),
        Pair { old: Some(old), .. } => {
            format!("{:+.1}%", shift.delta() as f64 * 100.0 / old.abs() as f64)
        }
    }
}

/// `columns` starts with those of the keys.
pub fn key_cells(labels: &[Label], columns: &[Column]) -> Vec<Cell> {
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
pub fn others(number: usize) -> Cell {
    if number == 0 { Cell::Null } else { Cell::label(format!("and {number} more")) }
}

pub fn external(set_aside: usize) -> Option<String> {
    let rows = counted(set_aside, "row", "rows");
    (set_aside > 0)
        .then(|| format!("Set aside: {rows} of system headers (--system-headers shows them)."))
}

/// The notes under a table of counts. `leader` says which counter stands for the others, if one does.
pub fn counter_notes(leader: Option<&str>, lacks_counters: bool, set_aside: usize) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(leader) = leader {
        notes.push(format!(
            "Counters count unlike things, so each row shows {leader}. Add counter to --by for all."
        ));
    } else if lacks_counters {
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
