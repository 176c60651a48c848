//! Aligned columns that fit the terminal.

use std::env;
use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::{Cell, Column, shorten_column};

const DEFAULT_WIDTH: usize = 100;
const GAP: &str = "  ";
/// No column is shortened to less than this, even if the line then wraps.
const NARROWEST: usize = 16;

pub fn write(
    output: &mut dyn Write,
    columns: &[Column],
    mut rows: Vec<Vec<Cell>>,
) -> io::Result<()> {
    let coloured = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
    for (column, width) in fitted(columns, &own_widths(columns, &rows)).into_iter().enumerate() {
        shorten_column(&mut rows, column, width);
    }
    let widths = own_widths(columns, &rows);
    let heading = |column: &Column| Cell::Label(column.name.into(), Style::new().bold());
    let headings: Vec<_> = columns.iter().map(heading).collect();
    for row in [&headings].into_iter().chain(&rows) {
        let mut line = String::new();
        for ((cell, column), &width) in row.iter().zip(columns).zip(&widths) {
            let text = cell.for_people();
            let padding = " ".repeat(width.saturating_sub(text.width()));
            let (before, after) = if column.is_number { (&*padding, "") } else { ("", &*padding) };
            let style = match cell {
                Cell::Label(_, style) if coloured => *style,
                _ => Style::new(),
            };
            line += &format!("{before}{style}{text}{style:#}{after}{GAP}");
        }
        writeln!(output, "{}", line.trim_end())?;
    }
    Ok(())
}

pub fn line_width() -> usize {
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
