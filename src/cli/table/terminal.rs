//! Aligned columns that fit the terminal.

use std::borrow::Cow;
use std::env;
use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{Cell, Column};

const DEFAULT_WIDTH: usize = 100;
const GAP: &str = "  ";
/// No column is shortened to less than this, even if the line then wraps.
const NARROWEST: usize = 16;

pub fn write(output: &mut dyn Write, columns: &[Column], rows: &[Vec<Cell>]) -> io::Result<()> {
    let coloured = AutoStream::choice(&io::stdout()) != ColorChoice::Never;
    let widths = widths(columns, rows);
    let heading = |column: &Column| Cell::Label(column.name.into(), Style::new().bold());
    let headings: Vec<_> = columns.iter().map(heading).collect();
    for row in [&headings].into_iter().chain(rows) {
        let mut line = String::new();
        for ((cell, column), &width) in row.iter().zip(columns).zip(&widths) {
            let text = shortened(cell.for_people(), width);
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

fn line_width() -> usize {
    let chosen = env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let actual = || console::Term::stdout().size_checked().map(|(_, columns)| columns.into());
    chosen.or_else(actual).unwrap_or(DEFAULT_WIDTH)
}

/// Each column's own width, with the widest text columns capped until the line fits.
fn widths(columns: &[Column], rows: &[Vec<Cell>]) -> Vec<usize> {
    let mut widths: Vec<_> = columns.iter().map(|column| column.name.width()).collect();
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.for_people().width().max(*width);
        }
    }
    let room = line_width().saturating_sub(GAP.len() * columns.len().saturating_sub(1));
    let capped = |cap: usize| {
        let pairs = widths.iter().zip(columns);
        pairs.map(move |(&width, column)| if column.is_number { width } else { width.min(cap) })
    };
    let widest = widths.iter().copied().max().unwrap_or(0).min(room);
    let cap = (NARROWEST..=widest).rev().find(|&cap| capped(cap).sum::<usize>() <= room);
    capped(cap.unwrap_or(NARROWEST)).collect()
}

/// Cuts out the middle: paths and overloads tend to differ at their ends.
fn shortened(text: Cow<str>, width: usize) -> Cow<str> {
    if text.width() <= width {
        return text;
    }
    let bytes_within = |characters: &mut dyn Iterator<Item = char>, room: usize| -> usize {
        let mut used = 0;
        let fitting = characters.take_while(|character| {
            used += character.width().unwrap_or(0);
            used <= room
        });
        fitting.map(char::len_utf8).sum()
    };
    let head = bytes_within(&mut text.chars(), width / 2);
    let tail = bytes_within(&mut text[head..].chars().rev(), (width - 1) / 2);
    format!("{}…{}", &text[..head], &text[text.len() - tail..]).into()
}
