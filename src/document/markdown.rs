//! A document as GitHub-flavoured Markdown, in which no name is markup, a link or a mention.

use super::blocks::{Block, Entry, Ranking};
use super::table::{Cell, Column, shorten_column};
use super::text::{BRIEF_WIDTH, first_few, printable};

/// GitHub takes 65,536 characters. Counting bytes is safe, and leaves room for a job's own words.
const COMMENT_BYTES: usize = 64_000;
const COMMENT_WARNINGS: usize = 10;
const CUT: &str = "The rest does not fit in a comment.\n";

/// One with a title is a pull-request comment, and gives up rows until it fits.
pub fn document(blocks: &[Block]) -> String {
    let is_comment = matches!(blocks.first(), Some(Block::Title(_)));
    let parts = |most| -> Vec<_> {
        blocks
            .iter()
            .flat_map(|it| parts(it, most, is_comment))
            .filter(|it| !it.is_empty())
            .collect()
    };
    let fits = |parts: &[String]| {
        !is_comment || parts.iter().map(|it| it.len() + 1).sum::<usize>() <= COMMENT_BYTES
    };
    let (mut most, mut all) = (COMMENT_BYTES / 16, parts(usize::MAX));
    while !fits(&all) && most > 1 {
        most = most * 3 / 4;
        all = parts(most);
    }
    if !fits(&all) {
        all.retain(|part| part.len() < COMMENT_BYTES / 2);
        while !fits(&all) {
            all.pop();
        }
        all.push(CUT.into());
    }
    all.join("\n")
}

/// Each ends its last line, and stands alone. A ranking has at most `most` rows.
fn parts(block: &Block, most: usize, is_comment: bool) -> Vec<String> {
    let each = |start: &str, lines: &[String]| {
        lines.iter().map(|it| format!("{start}{}\n", escaped(it))).collect()
    };
    vec![match block {
        Block::Title(title) => format!("### dropstat: {}\n", code_span(title)),
        Block::Heading(heading) => format!("#### {}\n", escaped(heading)),
        Block::Sentences(lines) => each("", lines),
        Block::Points(lines) => each("- ", lines),
        Block::Warnings(lines) if is_comment => {
            fenced("text", &first_few(lines.iter().cloned(), COMMENT_WARNINGS))
        }
        Block::Verbatim(lines) | Block::Warnings(lines) => fenced("text", lines),
        Block::Step { text, code } => return vec![escaped(text) + "\n", fenced("cpp", code)],
        Block::Table(columns, rows) => table(columns, rows.clone()),
        Block::Rankings(all) => return all.iter().map(|it| ranking(it, most)).collect(),
        Block::Gap => String::new(),
    }]
}

fn ranking(Ranking { title, command, headings, entries }: &Ranking, most: usize) -> String {
    let [names, amounts, shares] = *headings;
    let columns =
        [Column::text(names), Column::number(amounts), Column::number(shares), Column::text("")];
    let cells = |Entry { name, amount, share, note, reasons }: &Entry| {
        let remarks = Some(escaped(note)).filter(|it| !it.is_empty()).into_iter();
        let remarks =
            Vec::from_iter(remarks.chain(reasons.iter().map(|it| code_span(it)))).join("<br>");
        vec![Cell::text(name), Cell::label(amount), Cell::label(share), Cell::label(remarks)]
    };
    let mut part = format!("#### {title}\n\n")
        + &table(&columns, entries.iter().take(most).map(cells).collect());
    if entries.len() > most {
        part += &format!("\n{} more would not fit.\n", entries.len() - most);
    }
    part + "\n" + &fenced("sh", std::slice::from_ref(command))
}

fn table(columns: &[Column], mut rows: Vec<Vec<Cell>>) -> String {
    // One C++ name can be longer than a whole comment.
    (0..columns.len()).for_each(|column| shorten_column(&mut rows, column, BRIEF_WIDTH));
    let markup = |cell: &Cell| match cell {
        Cell::Text(name) if !name.is_empty() => code_span(name),
        _ => cell.for_people().into(),
    };
    let names = columns.iter().map(|column| column.name.into()).collect();
    let alignments =
        columns.iter().map(|it| if it.is_number { "--:" } else { ":--" }.into()).collect();
    let lines = [names, alignments]
        .into_iter()
        .chain(rows.iter().map(|row| row.iter().map(markup).collect()));
    lines.map(|cells: Vec<String>| format!("| {} |\n", cells.join(" | "))).collect()
}

/// A sentence in which no character is markup.
fn escaped(sentence: &str) -> String {
    let escape = |it: char| r"\`*_[]<>&~|#@$".contains(it).then_some('\\').into_iter().chain([it]);
    printable(sentence).chars().flat_map(escape).collect()
}

/// More backticks in a row than the text has, and at least so many.
fn fence(text: &str, least: usize) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest_run + 1))
}

fn code_span(name: &str) -> String {
    let (name, fence) = (printable(name), fence(name, 1));
    let padding = if name.starts_with(['`', ' ']) || name.ends_with('`') { " " } else { "" };
    // Parsers disagree on whether a bar after two backslashes ends the cell.
    let name = name.replace(r"\|", r"\x5c|").replace('|', r"\|");
    format!("{fence}{padding}{name}{padding}{fence}")
}

fn fenced(language: &str, lines: &[String]) -> String {
    let text = lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n");
    let fence = fence(&text, 3);
    if lines.is_empty() { String::new() } else { format!("{fence}{language}\n{text}\n{fence}\n") }
}
