//! Prints the rows that differ.

use anstyle::AnsiColor;

use crate::cli::amounts::{self, Amounts, key_cells, key_columns};
use crate::cli::options::Options;
use crate::document::table::{self, Cell, Column, Format};
use crate::document::text::{self, counted};
use crate::names::key::{self, Key};
use crate::query::counters::{self, counter_of, is_bookkeeping};
use crate::query::diff::{Change, Comparison, pairing};
use crate::query::totals::{Sum, Totals};
use crate::read::declaration::{COUNT, TIME};
use crate::read::filter::Filter;

/// How many of the counters that only one compiler has are listed.
const ONE_SIDED_SHOWN: usize = 10;

struct Listing<'a> {
    sides: [&'a Totals; 2],
    amounts: Amounts,
    format: Format,
    limit: usize,
}

pub fn print(
    mut sides: [Totals; 2],
    measure: &'static str,
    filter: &Filter,
    options: &Options,
    compilers_differ: bool,
) -> anyhow::Result<()> {
    let format = options.format;
    let mut notes = Vec::new();
    // Programs rely on the rows of counts and times being as they were recorded.
    if (format.is_for_people() || ![COUNT, TIME].contains(&measure))
        && let Some((aligned, renames)) = pairing::align(sides.each_ref().map(|side| &side.table))
    {
        sides[0].table = aligned;
        notes.extend(
            renames
                .iter()
                .map(|[old, new]| format!("The counter \"{old}\" is now called \"{new}\".")),
        );
    }
    let is_curated = measure == COUNT && format.is_for_people();
    let keys =
        if is_curated { counters::keys_apart(&sides.each_ref()) } else { sides[0].by.clone() };
    for side in sides.iter_mut().filter(|side| side.table.keys() != keys) {
        side.table = side.table.regrouped(&keys);
    }
    let sides = sides.each_ref();
    let listing = Listing {
        sides,
        amounts: Amounts::new(measure, &sides),
        format,
        limit: format.row_limit(options.top),
    };
    match format.is_for_people() {
        true if is_curated => listing.print_counts(filter, compilers_differ, notes),
        true => listing.print_measure(),
        false => listing.print_for_programs(),
    }
}

impl<'a> Listing<'a> {
    fn comparison(&self) -> Comparison<'a> {
        Comparison(self.sides.map(|side| &side.table))
    }

    fn key_columns(&self) -> Vec<Column> {
        key_columns(&self.sides[0].table, &self.sides)
    }

    fn print_for_programs(&self) -> anyhow::Result<()> {
        let Amounts { measure, unit, .. } = self.amounts;
        let value =
            |side| if measure == COUNT { side } else { key::word(&format!("{side}_{unit}")) };
        let mut columns = self.key_columns();
        columns.extend(["old", "new"].map(value).map(Column::number));
        columns.extend(
            ["old_", "new_"].into_iter().flat_map(|side| self.amounts.machine_columns(side)),
        );
        let cells = |change: Change| {
            let mut cells = key_cells(change.labels(), &columns);
            cells.extend(change.sums().map(Cell::Integer));
            cells.extend(
                change.details().into_iter().flat_map(|side| self.amounts.machine_cells(side)),
            );
            cells
        };
        let changes = self.comparison().largest(|change| change.differs());
        table::print(self.format, &columns, changes.take(self.limit).map(cells))
    }

    fn print_counts(
        &self,
        filter: &Filter,
        compilers_differ: bool,
        mut notes: Vec<String>,
    ) -> anyhow::Result<()> {
        let (comparison, width) = (self.comparison(), self.sides[0].by.len());
        let [old, new] = comparison.0.map(counters::counters_in);
        let one_sided = if compilers_differ { &old ^ &new } else { Default::default() };
        let is_hidden =
            |change: Change| !filter.selects(Key::COUNTER) && is_bookkeeping(change.row());
        let is_apart = |change: Change| one_sided.contains(&counter_of(change.row()));
        let (mut unchanged, mut set_aside, mut apart, mut changed) = (0, 0, Vec::new(), Vec::new());
        for group in comparison.all() {
            match comparison.change(group) {
                change if !change.differs() => unchanged += 1,
                change if is_hidden(change) => set_aside += 1,
                change if is_apart(change) => apart.push(group),
                _ => changed.push(group),
            }
        }

        let changes = comparison.in_order(changed);
        let tally = Tally::of(changes.clone(), unchanged);
        let keys = comparison.0[0].keys();
        let (shown, rows) = if keys.len() == width {
            (changes.clone().take(self.limit).map(|change| (change, 0)).collect(), changes.len())
        } else {
            let mut leaders = counters::leaders(changes, width, Change::labels);
            let rows = leaders.len();
            leaders.truncate(self.limit);
            (leaders, rows)
        };
        let apart: Vec<_> = comparison.in_order(apart).collect();
        notes.extend(amounts::counter_notes(
            &self.sides,
            keys,
            set_aside,
            "the one that changed most",
        ));
        if rows == 0 {
            let other = if set_aside + apart.len() > 0 { " other" } else { "" };
            let lines = [
                vec![format!(
                    "No{other} differences in {}.",
                    counted(unchanged + set_aside + apart.len(), "row", "rows")
                )],
                notes,
            ]
            .concat();
            table::print_lines(self.format, &lines)?;
        } else {
            self.print_changes(&shown, 1)?;
            table::print_footer(
                self.format,
                &[vec![tally.line(shown.len(), rows)], notes].concat().join("\n"),
            )?;
        }
        if !apart.is_empty() {
            let limit = if self.limit == usize::MAX { self.limit } else { ONE_SIDED_SHOWN };
            let listed: Vec<_> = apart.iter().take(limit).map(|&change| (change, 0)).collect();
            table::print_footer(
                self.format,
                "Only one of the compilers counted these. The other may have no such counter:\n",
            )?;
            self.print_changes(&listed, 1)?;
            table::print_footer(
                self.format,
                &format!("{}.", amounts::rows_shown(listed.len(), apart.len())),
            )?;
        }
        Ok(())
    }

    fn print_measure(&self) -> anyhow::Result<()> {
        let (comparison, amounts) = (self.comparison(), &self.amounts);
        let all = comparison.all().count();
        let changes: Vec<_> = comparison.largest(|change| change.is_certain(all)).collect();
        let shown: Vec<_> = changes.iter().take(self.limit).map(|&change| (change, 0)).collect();
        let mut notes = vec![self.whole()];
        notes.extend(
            amounts::about(&self.sides).into_iter().map(|about| format!("These are {about}.")),
        );
        let beyond = if amounts.is_sampled { " beyond the sampling error" } else { "" };
        if shown.is_empty() {
            notes.insert(0, format!("No differences{beyond} in {}.", counted(all, "row", "rows")));
            return table::print_lines(self.format, &notes);
        }
        self.print_changes(&shown, all)?;
        notes.insert(
            0,
            Tally::of(changes.iter().copied(), all - changes.len())
                .line(shown.len(), changes.len()),
        );
        notes.extend(
            amounts
                .is_sampled
                .then(|| "A change within the sampling error (±) counts as none.".into()),
        );
        table::print_footer(self.format, &notes.join("\n"))
    }

    /// `In all: 100 → 110 bytes (+10.0%).`
    fn whole(&self) -> String {
        let wholes = self.comparison().0.map(|table| table.regrouped(&[]));
        let comparison = Comparison(wholes.each_ref());
        let change = comparison.all().next().map(|group| comparison.change(group));
        let [old, new] = change.map(Change::sums).unwrap_or_default();
        let verdict = match change {
            Some(change) if change.is_certain(1) && old != new => percent([old, new]),
            _ if old == new => "unchanged".into(),
            _ => "within the sampling error".into(),
        };
        let subject = if self.amounts.is_maximum { "The largest" } else { "In all" };
        format!("{subject}: {} → {} ({verdict}).", self.amounts.text(old), self.amounts.phrase(new))
    }

    /// Each change comes with the number of others that it stands for, and is one of `among`.
    fn print_changes(&self, changes: &[(Change, usize)], among: usize) -> anyhow::Result<()> {
        let amounts = &self.amounts;
        let has_others = changes.iter().any(|&(_, others)| others > 0);
        let mut columns = self.key_columns();
        columns.extend(["old", "new", "change", "percent"].map(Column::number));
        columns.extend(amounts.is_sampled.then_some(Column::number("±")));
        columns.extend(amounts.is_inclusive.then_some(Column::number("with all inside")));
        columns.extend(has_others.then_some(Column::text("")));
        let cells = |&(change, others): &(Change, usize)| {
            let mut cells = key_cells(change.labels(), &columns);
            if amounts.measure != COUNT && change.labels().iter().all(|label| label.is_empty()) {
                cells.iter_mut().take(1).for_each(|cell| *cell = Cell::label("(none)"));
            }
            let sides = change.sums().into_iter().zip(change.details());
            cells.extend(sides.map(|(sum, detail)| Cell::label(amounts.qualified(sum, &detail))));
            let colour = direction(change.delta()).1.on_default();
            cells.extend([
                moved(change.delta(), amounts),
                Cell::Label(percent(change.sums()), colour),
            ]);
            cells.extend(
                amounts
                    .is_sampled
                    .then(|| Cell::label(format!("±{}", amounts.text(change.noise(among))))),
            );
            cells.extend(amounts.is_inclusive.then(|| moved(change.total_delta(), amounts)));
            cells.extend(has_others.then(|| amounts::others(others)));
            cells
        };
        table::print(self.format, &columns, changes.iter().map(cells))
    }
}

/// How many rows went up, down and nowhere.
struct Tally([usize; 3]);

impl Tally {
    fn of<'a>(changes: impl ExactSizeIterator<Item = Change<'a>>, unchanged: usize) -> Self {
        let all = changes.len();
        let up = changes.filter(|change| (change.delta(), change.total_delta()) > (0, 0)).count();
        Self([up, all - up, unchanged])
    }

    fn line(&self, shown: usize, rows: usize) -> String {
        let [up, down, same] = self.0.map(|rows| text::grouped(rows as Sum));
        format!("{up} up, {down} down, {same} unchanged. {}.", amounts::rows_shown(shown, rows))
    }
}

/// Neither colour says good or bad: more of a counter can be either.
pub fn direction(delta: Sum) -> (&'static str, AnsiColor) {
    if delta > 0 { ("up", AnsiColor::Cyan) } else { ("down", AnsiColor::Magenta) }
}

/// `up 23`.
pub fn moved(delta: Sum, amounts: &Amounts) -> Cell<'static> {
    let (word, colour) = direction(delta);
    if delta == 0 {
        Cell::Null
    } else {
        Cell::Label(format!("{word} {}", amounts.text(delta.abs())), colour.on_default())
    }
}

pub fn percent([old, new]: [Sum; 2]) -> String {
    match (old, new) {
        (0, 0) => String::new(),
        (0, _) => "new".into(),
        (_, 0) => "gone".into(),
        _ => format!("{:+.1}%", (new - old) as f64 * 100.0 / old.abs() as f64),
    }
}
