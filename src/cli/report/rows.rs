//! Puts a report's rows in order, and prints them.

use foldhash::HashMap;

use super::{Order, pictures};
use crate::cli::amounts::{self, Amounts, key_cells, key_columns};
use crate::cli::options::Options;
use crate::document::table::{self, Cell, Column, Format};
use crate::document::{messages, text};
use crate::names::key::{self, Key};
use crate::names::label::Alphabet;
use crate::query::counters::{self, is_bookkeeping};
use crate::query::totals::{self, Row, Sum, Table, Totals};
use crate::read::declaration::COUNT;
use crate::read::filter::Filter;

pub struct Listing {
    /// Its table has the keys that are shown.
    totals: Totals,
    amounts: Amounts,
    format: Format,
    limit: usize,
    order: Order,
    hides_bookkeeping: bool,
    /// By row.
    histograms: HashMap<u32, Vec<(i64, Sum)>>,
}

/// A column for people, with the way to fill it.
type Field<'a> = (Column, Box<dyn Fn(Row) -> Cell<'static> + 'a>);

impl Listing {
    pub fn new(
        mut totals: Totals,
        amounts: Amounts,
        filter: &Filter,
        options: &Options,
        order: Order,
    ) -> Self {
        let format = options.format;
        let curates = amounts.measure == COUNT && format.is_for_people();
        let keys = if curates { counters::keys_apart(&[&totals]) } else { totals.by.clone() };
        let mut histograms = HashMap::default();
        if totals.table.keys() != keys {
            let coarse = totals.table.regrouped(&keys);
            if totals.table.column(Key::VALUE).is_some() && !keys.contains(&Key::VALUE) {
                let fine = totals.table.regrouped(&key::union(&keys, &[Key::VALUE]));
                histograms = totals::histograms(&fine, &coarse);
            }
            totals.table = coarse;
        }
        let hides_bookkeeping = curates && !filter.selects(Key::COUNTER);
        let limit = format.row_limit(options.top);
        Self { totals, amounts, format, limit, order, hides_bookkeeping, histograms }
    }

    fn table(&self) -> &Table {
        &self.totals.table
    }

    /// The highest histogram value.
    fn max(&self, row: Row) -> Option<i64> {
        row.label(Key::VALUE).number().or_else(|| Some(self.histograms.get(&row.place)?.last()?.0))
    }

    fn ranked(&self) -> Vec<u32> {
        match self.order {
            Order::Count => totals::ranked(self.table(), |row| row.sum()),
            Order::Total => totals::ranked(self.table(), |row| row.detail().total),
            Order::Max => totals::ranked_before_sum(self.table(), |row| self.max(row)),
            Order::Key => totals::ranked(self.table(), |_| 0),
        }
    }

    pub fn print(&self, extent: &str) -> anyhow::Result<()> {
        if self.format.is_for_people() {
            self.print_for_people(extent)
        } else {
            self.print_for_programs()
        }
    }

    fn print_for_programs(&self) -> anyhow::Result<()> {
        for about in amounts::about(&[&self.totals]).into_iter().filter(|_| self.amounts.has_copies)
        {
            messages::note(format_args!("these are {about}"));
        }
        let (signature_column, signature) =
            self.amounts.signature().filter(|_| self.format == Format::Json).unzip();
        let mut columns = key_columns(self.table(), &[&self.totals]);
        columns.push(Column::number(self.amounts.unit));
        columns.extend((self.order == Order::Max).then_some(Column::number("max")));
        columns.extend(self.amounts.machine_columns("").into_iter().chain(signature_column));
        let cells = |place| {
            let row = self.table().row(place);
            let mut cells = key_cells(row.labels(), &columns);
            cells.push(Cell::Integer(row.sum()));
            cells.extend((self.order == Order::Max).then(|| self.max(row).into()));
            cells.extend(self.amounts.machine_cells(row.detail()).chain(signature.clone()));
            cells
        };
        table::print(self.format, &columns, self.ranked().into_iter().take(self.limit).map(cells))
    }

    fn print_for_people(&self, extent: &str) -> anyhow::Result<()> {
        let (rows, notes) = self.choose();
        let shown = &rows[..rows.len().min(self.limit)];
        let fields = self.fields(shown);
        let has_others = self.table().keys() != self.totals.by;
        let mut columns = key_columns(self.table(), &[&self.totals]);
        columns.extend(
            fields.iter().map(|field| field.0).chain(has_others.then_some(Column::text(""))),
        );
        let cells = |&(row, others): &(Row, usize)| {
            let mut cells = key_cells(row.labels(), &columns);
            cells.extend(fields.iter().map(|(_, fill)| fill(row)));
            cells.extend(has_others.then(|| amounts::others(others)));
            cells
        };
        table::print(self.format, &columns, shown.iter().map(cells))?;
        let count = format!("{extent}. {}.", amounts::rows_shown(shown.len(), rows.len()));
        table::print_footer(self.format, &[vec![count], notes].concat().join("\n"))
    }

    /// The rows worth a person's time, each with the number of others that it stands for, and
    /// notes on the rest.
    fn choose(&self) -> (Vec<(Row<'_>, usize)>, Vec<String>) {
        let (table, by) = (self.table(), &self.totals.by);
        let in_order = |places: Vec<u32>| places.into_iter().map(|place| table.row(place));
        if self.amounts.measure != COUNT {
            let is_outside =
                |row: &Row| !by.is_empty() && row.labels().iter().all(|label| label.is_empty());
            let (outside, rows): (Vec<_>, Vec<_>) = in_order(self.ranked()).partition(is_outside);
            return (rows.into_iter().map(|row| (row, 0)).collect(), self.notes(outside.first()));
        }
        let is_hidden = |row: &Row| self.hides_bookkeeping && is_bookkeeping(*row);
        let stands_for_others = table.keys() != by;
        let ranked = match self.order {
            Order::Key if stands_for_others => totals::ranked(table, |row| row.sum()),
            _ => self.ranked(),
        };
        let (hidden, rows): (Vec<_>, Vec<_>) = in_order(ranked).partition(is_hidden);
        // A group that has nothing but bookkeeping keeps its row.
        let last_resort = hidden.iter().filter(|_| stands_for_others || rows.is_empty());
        let mut chosen =
            counters::leaders(rows.iter().chain(last_resort).copied(), by.len(), Row::labels);
        if self.order == Order::Key {
            let alphabet = Alphabet::new();
            chosen.sort_by(|a, b| alphabet.compare(a.0.labels(), b.0.labels()));
        }
        let set_aside = if stands_for_others || rows.is_empty() { 0 } else { hidden.len() };
        (chosen, amounts::counter_notes(&[&self.totals], table.keys(), set_aside, "its largest"))
    }

    fn notes(&self, outside: Option<&Row>) -> Vec<String> {
        let (amounts, (all, _)) = (&self.amounts, self.table().whole());
        let mut whole = format!(
            "{}: {}",
            if amounts.is_maximum { "The largest" } else { "In all" },
            amounts.phrase(all)
        );
        if let Some(row) = outside.filter(|row| row.sum() != 0 && !amounts.is_maximum) {
            let keys = key::list(&self.totals.by).replace(',', " or ");
            whole += &format!(", of which {} belongs to no {keys}", amounts.phrase(row.sum()));
        }
        if amounts.has_copies && self.table().rows().map(Row::sum).sum::<Sum>() != all {
            whole += ", counting once what several rows share";
        }
        let about =
            amounts::about(&[&self.totals]).into_iter().map(|about| format!("These are {about}."));
        let error = amounts.is_sampled.then(|| "± is the sampling error, 19 times in 20.".into());
        [format!("{whole}.")].into_iter().chain(about).chain(error).collect()
    }

    /// What follows the keys.
    fn fields(&self, shown: &[(Row, usize)]) -> Vec<Field<'_>> {
        let amounts = &self.amounts;
        let any = |test: &dyn Fn(Row) -> bool| shown.iter().any(|&(row, _)| test(row));
        let mut fields = Vec::<Field>::new();
        let mut add =
            |heading, is_shown: bool, fill| fields.extend(is_shown.then_some((heading, fill)));
        let number = Column::number;
        let amount = move |sum| Cell::label(amounts.text(sum));
        let error = move |error| {
            if error == 0 { Cell::Null } else { Cell::label(format!("±{}", amounts.text(error))) }
        };

        add(
            number(amounts.heading()),
            true,
            Box::new(|row| Cell::label(amounts.qualified(row.sum(), &row.detail()))),
        );
        add(
            number("±"),
            amounts.is_sampled && !amounts.is_inclusive,
            Box::new(move |row| error(row.detail().error())),
        );
        let has_shares = amounts.measure != COUNT && !amounts.is_maximum;
        let all = if has_shares { self.table().whole().0 } else { 0 };
        add(
            number("share"),
            has_shares,
            Box::new(move |row| Cell::label(text::share(row.sum(), all))),
        );
        add(number("total"), amounts.is_inclusive, Box::new(move |row| amount(row.detail().total)));
        add(
            number("±"),
            amounts.is_sampled && amounts.is_inclusive,
            Box::new(move |row| error(row.detail().total_error())),
        );
        add(
            number("units"),
            amounts.is_inclusive,
            Box::new(|row| Cell::Integer(row.detail().units.into())),
        );

        let by_symbol = self.totals.by.iter().any(|key| [Key::FUNCTION, Key::SOURCE].contains(key));
        let has_copies = amounts.has_copies && any(&|row| row.detail().copies > 1);
        add(
            number("copies"),
            has_copies && by_symbol,
            Box::new(|row| Cell::Integer(row.detail().copies.max(1).into())),
        );
        add(number("repeated"), has_copies, Box::new(move |row| amount(row.detail().repeated)));

        let full = shown.iter().map(|(row, _)| row.sum()).max().unwrap_or(0);
        add(
            Column::text(""),
            self.totals.by.contains(&Key::VALUE),
            Box::new(move |row| pictures::bar(row.sum(), full)),
        );
        let has_histograms = any(&|row| self.histograms.contains_key(&row.place));
        let headings = [number("min"), number("mean"), number("max"), Column::text("distribution")];
        for (part, heading) in headings.into_iter().enumerate() {
            let histogram =
                |row: Row| self.histograms.get(&row.place).map_or(&[][..], Vec::as_slice);
            add(
                heading,
                has_histograms,
                Box::new(move |row| pictures::distribution(histogram(row))[part].clone()),
            );
        }
        fields
    }
}
