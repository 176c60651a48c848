//! A report's rows, for people and for programs.

use super::amounts::{self, key_cells};
use super::blocks::Block;
use super::format::Format;
use super::table::{Cell, Column};
use super::{depth, messages, pictures, text};
use crate::names::key::{self, Key};
use crate::query::totals::{Row, Sum};
use crate::questions::report::{Order, Report};
use crate::read::import::saved;
use crate::read::measures::IMAGE;

/// A column for people, with the way to fill it.
type Field<'a> = (Column, Box<dyn Fn(Row) -> Cell + 'a>);

/// JSON may be saved and read back, so it says which measure it is of, and has `marks` as flags.
pub fn print_for_programs(
    report: &Report,
    format: Format,
    limit: usize,
    marks: &[&'static str],
) -> anyhow::Result<()> {
    let Report { amounts, table, .. } = report;
    for about in amounts.about.iter().filter(|_| amounts.has_copies) {
        messages::note(format_args!("these are {about}"));
    }
    let names_measure = saved::implied_measure(amounts.unit) != Some(amounts.measure);
    let measure =
        names_measure.then(|| (Column::text(saved::MEASURE), Cell::label(amounts.measure)));
    let marks =
        measure.into_iter().chain(marks.iter().map(|mark| (Column::text(mark), Cell::Flag(true))));
    let (mark_columns, marks): (Vec<_>, Vec<_>) = marks.filter(|_| format == Format::Json).unzip();
    let has_max = report.order == Order::HighestInHistogram;
    let mut columns = amounts.key_columns(table);
    columns.push(Column::number(amounts.unit));
    columns.extend(has_max.then_some(Column::number("max")));
    columns.extend(
        report.churn.iter().flat_map(|_| ["changes", "weighted_nanoseconds"].map(Column::number)),
    );
    columns.extend(amounts.machine_columns("").into_iter().chain(mark_columns));
    let cells = |&(place, _): &(u32, usize)| {
        let row = table.row(place);
        let mut cells = key_cells(row.labels(), &columns);
        cells.push(Cell::Integer(row.sum()));
        cells.extend(has_max.then(|| report.max(row).into()));
        cells.extend(
            report
                .churn
                .iter()
                .flat_map(|_| [report.changes(row), report.weighted(row)].map(Cell::Integer)),
        );
        cells.extend(amounts.machine_cells(row.detail()).chain(marks.iter().cloned()));
        cells
    };
    format.print_rows(&columns, report.rows.iter().take(limit).map(cells))
}

pub fn for_people(report: &Report, limit: usize, extent: &str) -> Vec<Block> {
    let shown = report.rows.iter().take(limit);
    let shown: Vec<_> = shown.map(|&(place, others)| (report.table.row(place), others)).collect();
    let (fields, has_others) = (fields(report, &shown), report.stands_for_others());
    let mut columns = report.amounts.key_columns(&report.table);
    columns
        .extend(fields.iter().map(|field| field.0).chain(has_others.then_some(Column::text(""))));
    let cells = |&(row, others): &(Row, usize)| {
        let mut cells = key_cells(row.labels(), &columns);
        cells.extend(fields.iter().map(|(_, fill)| fill(row)));
        cells.extend(has_others.then(|| amounts::others(others)));
        cells
    };
    let rows = shown.iter().map(cells).collect();
    let mut notes =
        vec![format!("{extent}. {}.", amounts::rows_shown(shown.len(), report.rows.len()))];
    notes.extend(match report.amounts.is_of_counters {
        true => amounts::counter_notes(
            has_others.then_some("its largest"),
            report.lacks_counters,
            report.set_aside,
        ),
        false if report.amounts.has_overlaps => overlapping(report),
        false => whole(report),
    });
    vec![Block::Table(columns, rows), Block::Gap, Block::Sentences(notes)]
}

fn overlapping(Report { amounts, churn, set_aside, .. }: &Report) -> Vec<String> {
    let weighted = churn.as_ref().map(|churn| {
        let commits = text::counted(churn.commits, "commit", "commits");
        format!("Weighted is that time for each change in the last {commits}; --sort weighted ranks by it.")
    });
    amounts.described().chain(weighted).chain(amounts::external(*set_aside)).collect()
}

fn whole(Report { amounts, table, by, outside, .. }: &Report) -> Vec<String> {
    let all = table.whole();
    let mut whole = format!("{}: {}", amounts.whole(), amounts.phrase(all));
    if *outside != 0 && !amounts.is_maximum {
        let keys = key::list(by).replace(',', " or ");
        whole += &format!(", of which {} belongs to no {keys}", amounts.phrase(*outside));
    }
    if amounts.has_copies && table.rows().map(Row::sum).sum::<Sum>() != all {
        whole += ", counting once what several rows share";
    }
    let error = amounts.is_sampled.then(|| "± is the sampling error, 19 times in 20.".into());
    [format!("{whole}.")].into_iter().chain(amounts.described()).chain(error).collect()
}

/// What follows the keys.
fn fields<'a>(report: &'a Report, shown: &[(Row, usize)]) -> Vec<Field<'a>> {
    let Report { amounts, by, histograms, .. } = report;
    let any = |test: &dyn Fn(Row) -> bool| shown.iter().any(|&(row, _)| test(row));
    let mut fields = Vec::<Field>::new();
    let mut add =
        |heading, is_shown: bool, fill| fields.extend(is_shown.then_some((heading, fill)));
    let number = Column::number;
    let amount = move |sum| Cell::label(amounts.text(sum));
    let error = move |error| {
        if error == 0 { Cell::Null } else { Cell::label(format!("±{}", amounts.text(error))) }
    };
    let (is_sampled, is_inclusive) = (amounts.is_sampled, amounts.is_inclusive);

    let value = |row: Row| Cell::label(amounts.qualified(row.sum(), &row.detail()));
    add(number(amounts.heading()), true, Box::new(value));
    add(number("±"), is_sampled && !is_inclusive, Box::new(move |row| error(row.detail().error())));
    // Beside a region, a percentage would be read as how full it is.
    let capacity = |row: Row| report.capacities.get(&row.place).copied();
    let has_capacities = !report.capacities.is_empty();
    add(
        number("capacity"),
        has_capacities,
        Box::new(move |row| capacity(row).map_or(Cell::Null, amount)),
    );
    let used = move |row: Row| {
        capacity(row).map_or(Cell::Null, |all| Cell::label(text::share(row.sum(), all)))
    };
    add(number("used"), has_capacities, Box::new(used));
    let has_shares =
        !amounts.is_of_counters && !amounts.is_maximum && !has_capacities && !amounts.has_overlaps;
    let all = if has_shares { report.table.whole() } else { 0 };
    add(number("share"), has_shares, Box::new(move |row| Cell::label(text::share(row.sum(), all))));
    add(
        number("changes"),
        report.churn.is_some(),
        Box::new(|row| Cell::Integer(report.changes(row))),
    );
    add(
        number("weighted"),
        report.churn.is_some(),
        Box::new(move |row| amount(report.weighted(row))),
    );
    add(number("total"), is_inclusive, Box::new(move |row| amount(row.detail().total)));
    add(
        number("±"),
        is_sampled && is_inclusive,
        Box::new(move |it| error(it.detail().total_error())),
    );
    add(
        number("units"),
        is_inclusive && amounts.measure != IMAGE,
        Box::new(|row| Cell::Integer(row.detail().units.into())),
    );

    let has_copies = amounts.has_copies && any(&|row| row.detail().copies > 1);
    let copies = |row: Row| Cell::Integer(row.detail().copies.max(1).into());
    add(number("copies"), has_copies && report.table.has_functions(), Box::new(copies));
    add(number("repeated"), has_copies, Box::new(move |row| amount(row.detail().repeated)));

    let path = |row: Row| Cell::label(depth::short_path(row.detail().deepest.1));
    add(Column::text(saved::PATH), amounts.has_paths, Box::new(path));

    let full = shown.iter().map(|(row, _)| row.sum()).max().unwrap_or(0);
    let bar = move |row: Row| pictures::bar(row.sum(), full);
    add(Column::text(""), by.contains(&Key::VALUE), Box::new(bar));
    let has_histograms = any(&|row| histograms.contains_key(&row.place));
    let headings = [number("min"), number("mean"), number("max"), Column::text("distribution")];
    for (part, heading) in headings.into_iter().enumerate() {
        let histogram = |row: Row| histograms.get(&row.place).map_or(&[][..], Vec::as_slice);
        let cell = move |row: Row| pictures::distribution(histogram(row))[part].clone();
        add(heading, has_histograms, Box::new(cell));
    }
    fields
}
