//! GitHub-flavoured Markdown.

use std::io::{self, Write};

use super::{Cell, Column, shorten_column};
use crate::document::text::{BRIEF_WIDTH, printable};

pub fn write(
    output: &mut dyn Write,
    columns: &[Column],
    mut rows: Vec<Vec<Cell>>,
) -> io::Result<()> {
    // A pull-request comment holds 65,536 characters, and one C++ name can be longer.
    (0..columns.len()).for_each(|column| shorten_column(&mut rows, column, BRIEF_WIDTH));
    let mut write_line = |cells: Vec<String>| writeln!(output, "| {} |", cells.join(" | "));
    let alignment = |column: &Column| if column.is_number { "--:" } else { ":--" };
    write_line(columns.iter().map(|column| column.name.into()).collect())?;
    write_line(columns.iter().map(|column| alignment(column).into()).collect())?;
    for row in rows {
        write_line(row.iter().map(markup).collect())?;
    }
    Ok(())
}

pub fn write_notices(output: &mut dyn Write, notices: &[String]) -> io::Result<()> {
    if notices.is_empty() {
        return Ok(());
    }
    // Each starts with words of ours and is one line, so none can close the block.
    let lines: Vec<_> = notices.iter().map(|notice| printable(notice)).collect();
    writeln!(output, "```text\n{}\n```\n", lines.join("\n"))
}

/// A sentence in which no character is markup.
pub fn escaped(sentence: &str) -> String {
    let mut text = String::new();
    for character in sentence.chars() {
        text.extend(
            r"\`*_[]<>&~|#@$".contains(character).then_some('\\').into_iter().chain([character]),
        );
    }
    text
}

fn markup(cell: &Cell) -> String {
    let text = cell.for_people();
    match cell {
        Cell::Text(_) if !text.is_empty() => code_span(&text),
        _ => text.into(),
    }
}

/// Only in a code span is a name safe from links, mentions and emoji as well as from markup.
pub fn code_span(name: &str) -> String {
    let longest_run = name.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let padding = if name.starts_with(['`', ' ']) || name.ends_with('`') { " " } else { "" };
    // Parsers disagree on whether a bar after two backslashes ends the cell.
    let name = name.replace(r"\|", r"\x5c|").replace('|', r"\|");
    format!("{fence}{padding}{name}{padding}{fence}")
}
