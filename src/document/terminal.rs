//! A document as lines that fit the terminal.

use std::env;

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::blocks::{Block, Entry, Ranking};
use super::table::{Cell, Column, shorten_column};
use super::text::printable;
use crate::names::symbol;

const DEFAULT_WIDTH: usize = 100;
const GAP: &str = "  ";
/// No column is shortened to less than this, even if the line then wraps.
const NARROWEST: usize = 16;
const NARROWEST_IN_RANKING: usize = 24;
const BOLD: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();

/// The lines hold styles, which the stream that they are written to must know how to drop.
pub fn lines(blocks: Vec<Block>) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    for block in blocks {
        match block {
            Block::Title(text) | Block::Heading(text) => {
                lines.push(format!("{BOLD}{}{BOLD:#}", printable(&text)))
            }
            Block::Sentences(all) | Block::Points(all) | Block::Verbatim(all) => {
                lines.extend(all.iter().map(|line| printable(line).into()));
            }
            Block::Step { text, code } => {
                lines.push(format!("  {}", printable(&text)));
                lines.extend(code.iter().map(|line| format!("    {}", printable(line))));
            }
            Block::Table(columns, rows) => lines.extend(table(&columns, rows)),
            Block::Rankings(all) => lines.extend(rankings(&all)),
            Block::Gap if lines.last().is_some_and(|line| !line.is_empty()) => {
                lines.push(String::new())
            }
            Block::Gap | Block::Warnings(_) => {}
        }
    }
    lines.pop_if(|line| line.is_empty());
    lines
}

/// Each title with its command, and then its rows.
fn rankings(all: &[Ranking]) -> Vec<String> {
    let entries = || all.iter().flat_map(|ranking| &ranking.entries);
    let widest = |text: fn(&Entry) -> &str| entries().map(|it| text(it).width()).max().unwrap_or(0);
    let (amounts, shares) = (widest(|entry| &entry.amount), widest(|entry| &entry.share));
    let titles = all.iter().map(|ranking| ranking.title.len()).max().unwrap_or(0);
    let figures = |entry: &Entry| match shares {
        0 => format!("  {:>amounts$}  ", entry.amount),
        _ => format!("  {:>amounts$}  {:>shares$}  ", entry.amount, entry.share),
    };
    let note = |entry: &Entry| match &*entry.note {
        "" => String::new(),
        note => format!("  ({})", printable(note)),
    };
    let mut lines = Vec::new();
    for Ranking { title, command, entries, .. } in all {
        lines
            .push(format!("{BOLD}{title:titles$}{BOLD:#}  {FAINT}{}{FAINT:#}", printable(command)));
        let taken = entries.iter().map(|entry| figures(entry).width() + note(entry).width()).max();
        let room = line_width().saturating_sub(taken.unwrap_or(0)).max(NARROWEST_IN_RANKING);
        let names: Vec<_> = entries.iter().map(|entry| printable(&entry.name)).collect();
        let names = symbol::shorten_all(&names.iter().map(|it| &**it).collect::<Vec<_>>(), room);
        for (entry, name) in entries.iter().zip(names) {
            lines.push(format!("{}{name}{}", figures(entry), note(entry)));
            lines.extend(entry.reasons.iter().map(|reason| format!("      {}", printable(reason))));
        }
    }
    lines
}

fn table(columns: &[Column], mut rows: Vec<Vec<Cell>>) -> Vec<String> {
    for (column, width) in fitted(columns, &own_widths(columns, &rows)).into_iter().enumerate() {
        shorten_column(&mut rows, column, width);
    }
    let widths = own_widths(columns, &rows);
    let heading = |column: &Column| Cell::Label(column.name.into(), BOLD);
    let headings: Vec<_> = columns.iter().map(heading).collect();
    let line = |row: &Vec<Cell>| {
        let mut line = String::new();
        for ((cell, column), &width) in row.iter().zip(columns).zip(&widths) {
            let text = cell.for_people();
            let padding = " ".repeat(width.saturating_sub(text.width()));
            let (before, after) = if column.is_number { (&*padding, "") } else { ("", &*padding) };
            let style = match cell {
                Cell::Label(_, style) if !text.is_empty() => *style,
                _ => Style::new(),
            };
            line += &format!("{before}{style}{text}{style:#}{after}{GAP}");
        }
        line.trim_end().into()
    };
    [&headings].into_iter().chain(&rows).map(line).collect()
}

fn line_width() -> usize {
    let chosen = env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let actual = || console::Term::stdout().size_checked().map(|(_, columns)| columns.into());
    chosen.or_else(actual).unwrap_or(DEFAULT_WIDTH)
}

fn own_widths(columns: &[Column], rows: &[Vec<Cell>]) -> Vec<usize> {
    let mut widths: Vec<_> = columns.iter().map(|column| column.name.width()).collect();
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.for_people().width().max(*width);
        }
    }
    widths
}

/// The widths, with the widest text columns capped until the line fits.
fn fitted(columns: &[Column], widths: &[usize]) -> Vec<usize> {
    let room = line_width().saturating_sub(GAP.len() * columns.len().saturating_sub(1));
    let capped = |cap: usize| {
        let pairs = widths.iter().zip(columns);
        pairs.map(move |(&width, column)| if column.is_number { width } else { width.min(cap) })
    };
    let widest = widths.iter().copied().max().unwrap_or(0).min(room);
    let cap = (NARROWEST..=widest).rev().find(|&cap| capped(cap).sum::<usize>() <= room);
    capped(cap.unwrap_or(NARROWEST)).collect()
}
