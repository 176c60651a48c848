//! Lines and headers in words.

use super::blocks::Block;
use super::format::Format;
use super::table::{Cell, Column};
use super::text::{self, counted, duration};
use crate::names::header::as_included;
use crate::names::name::Name;
use crate::query::amounts::Amounts;
use crate::questions::includes::cuts::Cut;
use crate::questions::includes::header::{Header, Way};
use crate::read::checkout::Churn;
use crate::read::includes::graph::{COMMAND_LINE, Line};

const LINES_NAMED: usize = 3;
const WAYS_SHOWN: usize = 20;

/// `a.h:12`.
pub fn place(line: Line) -> String {
    match line.number {
        COMMAND_LINE => format!("the command line of {}", line.file),
        number => format!("{}:{number}", line.file),
    }
}

/// `a.h:12 <vector>`.
pub fn line(line: Line) -> String {
    let (header, short) = (line.header.as_str(), short_name(line.header));
    let is_namesake = line.file.as_str().rsplit('/').next() == header.rsplit('/').next();
    match is_namesake && short.starts_with('"') {
        true => format!("{} \"{header}\"", place(line)),
        false => format!("{} {short}", place(line)),
    }
}

/// `<sys/stat.h>`, or `"a.h"` without its folders.
pub fn short_name(header: Name) -> String {
    let path = header.as_str();
    match as_included(path) {
        operand if operand.starts_with('<') => operand,
        _ => format!("\"{}\"", path.rsplit('/').next().unwrap_or(path)),
    }
}

/// `a.h:12 <vector>, b.h:3 <vector> and 5 more`.
pub fn lines(lines: &[Line]) -> String {
    let named = Vec::from_iter(lines.iter().take(LINES_NAMED).map(|&it| line(it))).join(", ");
    match lines.len().saturating_sub(LINES_NAMED) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

/// Of the lines that came with a change, or went with it.
pub fn arrivals(cuts: &[Cut], amounts: &Amounts) -> Vec<String> {
    let describe = |Cut { lines: all, saving, compiles }: &Cut| {
        let (state, verb) = if *saving > 0 { ("New", "adds") } else { ("Removed", "saves") };
        let (amount, compiles) =
            (amounts.phrase(saving.abs()), counted(*compiles, "compile", "compiles"));
        format!("{state} #include: {} {verb} {amount} in {compiles}.", lines(all))
    };
    cuts.iter().map(describe).collect()
}

pub fn groups(cuts: &[Cut]) -> Vec<Block> {
    let step = |cut: &Cut| Block::Step {
        text: format!(
            "{} in {}:",
            duration(cut.saving),
            counted(cut.compiles, "compile", "compiles")
        ),
        code: cut.lines.iter().map(|&it| line(it)).collect(),
    };
    let heading = [Block::Gap, Block::Heading("Lines that save only together".into())];
    heading.into_iter().filter(|_| !cuts.is_empty()).chain(cuts.iter().map(step)).collect()
}

/// `changed in 12 of the last 1,000 commits`.
pub fn changes(changes: usize, commits: usize) -> String {
    format!(
        "changed in {} of the last {}",
        text::grouped(changes as _),
        counted(commits, "commit", "commits")
    )
}

pub fn header(it: &Header, churn: Option<&Churn>) -> Vec<Block> {
    let compiles = counted(it.compiles, "compile", "compiles");
    let changed = churn.map(|churn| (churn.changes(it.name), churn.commits)).filter(|it| it.0 > 0);
    let changed = changed.map(|it| format!(" It {}.", changes(it.0, it.1))).unwrap_or_default();
    let mut points = vec![
        format!(
            "Reading it takes {} in {compiles}, with all that it includes.",
            duration(it.inclusive)
        ),
        format!("Touching it rebuilds {}.{changed}", duration(it.rebuild)),
    ];
    let direct =
        it.ways.iter().filter(|way| way.line.header == it.name && way.line.is_own()).count();
    points.extend((direct > 1).then(|| {
        format!("Removing all {direct} lines that name it saves {}.", duration(it.together))
    }));
    let has_indirect = it.ways.iter().take(WAYS_SHOWN).any(|way| way.line.header != it.name);
    let mut columns = vec![Column::text("included at")];
    columns.extend(["compiles", "inclusive", "saved without it"].map(Column::number));
    columns.extend(has_indirect.then_some(Column::text("through")));
    let cells = |way: &Way| {
        let through = Some(way.line.header).filter(|&header| header != it.name);
        let mut cells = vec![Cell::text(&place(way.line)), Cell::Integer(way.compiles as _)];
        cells.extend([way.inclusive, way.saving].map(|time| Cell::label(duration(time))));
        cells.extend(
            has_indirect
                .then(|| through.map_or(Cell::Null, |it| Cell::text(&as_included(it.as_str())))),
        );
        cells
    };
    let more = it.ways.len().checked_sub(WAYS_SHOWN).filter(|&more| more > 0);
    let more = more.map(|more| format!("And {more} more, which --format csv lists."));
    let table = Block::Table(columns, it.ways.iter().take(WAYS_SHOWN).map(cells).collect());
    let title = Block::Title(it.name.to_string());
    vec![
        title,
        Block::Points(points),
        Block::Gap,
        table,
        Block::Sentences(Vec::from_iter(more)),
        Block::Gap,
    ]
}

pub fn print_rows(format: Format, headers: &[Header]) -> anyhow::Result<()> {
    let (text, number) = (Column::text, Column::number);
    let mut columns = vec![text("header"), text("file"), number("line"), text("through")];
    columns.extend(
        ["compiles", "total_nanoseconds", "nanoseconds", "rebuild_nanoseconds"].map(number),
    );
    let cells = |header: &Header, &Way { line, compiles, inclusive, saving }: &Way| {
        let number = (line.number != COMMAND_LINE).then_some(line.number.into());
        let through = if line.header == header.name { "" } else { line.header.as_str() };
        let names = [
            header.name.as_str().into(),
            line.file.as_str().into(),
            Cell::from(number),
            through.into(),
        ];
        names
            .into_iter()
            .chain([compiles as _, inclusive, saving, header.rebuild].map(Cell::Integer))
            .collect()
    };
    format.print_rows(
        &columns,
        headers.iter().flat_map(|it| it.ways.iter().map(move |way| cells(it, way))),
    )
}
