//! Rows in each output format. A name stays text in all of them.

mod machine;
mod markdown;
mod terminal;

use std::borrow::Cow;

use anstyle::Style;
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

pub use self::markdown::{code_span, escaped};
pub use self::terminal::line_width;
use super::{messages, text};
use crate::names::symbol;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
    Csv,
    Markdown,
    /// Not rows, so a command that offers it writes it.
    #[value(skip)]
    Sarif,
}

impl Format {
    /// The parser of a command that offers SARIF too.
    pub fn with_sarif() -> impl TypedValueParser<Value = Self> {
        let names = Self::value_variants().iter().filter_map(Self::to_possible_value);
        PossibleValuesParser::new(names.chain(["sarif".into()]))
            .map(|name| Self::from_str(&name, false).unwrap_or(Self::Sarif))
    }

    pub fn is_for_people(self) -> bool {
        matches!(self, Self::Table | Self::Markdown)
    }

    /// How many rows to print, given `--top`.
    pub fn row_limit(self, top: Option<usize>) -> usize {
        match top {
            None if self.is_for_people() => 30,
            None | Some(0) => usize::MAX,
            Some(top) => top,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Column {
    name: &'static str,
    pub is_number: bool,
}

impl Column {
    /// Aligned left, and shortened when a terminal is too narrow.
    pub const fn text(name: &'static str) -> Self {
        Self { name, is_number: false }
    }

    /// Aligned right.
    pub const fn number(name: &'static str) -> Self {
        Self { name, is_number: true }
    }
}

#[derive(Clone, Debug)]
pub enum Cell<'a> {
    Null,
    /// A name, or any other text that may have come from a file.
    Text(Cow<'a, str>),
    Integer(i128),
    Flag(bool),
    /// Shown to people with two decimals. Null unless it is finite.
    Real(f64),
    /// Text of our own, which needs no escaping, and its look on a terminal.
    Label(String, Style),
}

impl Cell<'_> {
    pub fn label(text: impl Into<String>) -> Self {
        Self::Label(text.into(), Style::new())
    }

    fn for_people(&self) -> Cow<'_, str> {
        match self {
            Self::Text(name) => text::printable(name),
            Self::Integer(number) => text::grouped(*number).into(),
            Self::Flag(is_set) => if *is_set { "yes" } else { "" }.into(),
            Self::Real(number) if number.is_finite() => format!("{number:.2}").into(),
            Self::Label(label, _) => label.into(),
            Self::Null | Self::Real(_) => "".into(),
        }
    }
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<Option<i64>> for Cell<'_> {
    fn from(number: Option<i64>) -> Self {
        number.map_or(Self::Null, |number| Self::Integer(number.into()))
    }
}

/// Prints rows to standard output, each with one cell for each column.
pub fn print<'a>(
    format: Format,
    columns: &[Column],
    rows: impl IntoIterator<Item = Vec<Cell<'a>>>,
) -> anyhow::Result<()> {
    let rows = &mut rows.into_iter();
    messages::print(|output| match format {
        Format::Table => terminal::write(output, columns, rows.collect()),
        Format::Json | Format::Sarif => machine::write_json(output, columns, rows),
        Format::Csv => machine::write_csv(output, columns, rows),
        Format::Markdown => markdown::write(output, columns, rows.collect()),
    })
}

/// Repeats warnings above a Markdown table, which is read without standard error beside it.
pub fn print_notices(format: Format, notices: &[String]) -> anyhow::Result<()> {
    if format != Format::Markdown {
        return Ok(());
    }
    messages::print(|output| markdown::write_notices(output, notices))
}

/// Prints what must be known before a table is read. Beside JSON and CSV it goes to standard error.
pub fn print_preface(format: Format, lines: &[String]) -> anyhow::Result<()> {
    match format {
        Format::Table if !lines.is_empty() => {
            print_lines(format, &[lines, &[String::new()]].concat())
        }
        Format::Table | Format::Markdown => print_notices(format, lines),
        Format::Json | Format::Csv | Format::Sarif => {
            lines.iter().for_each(messages::note);
            Ok(())
        }
    }
}

/// Prints lines below a table, in the formats that are for people.
pub fn print_footer(format: Format, lines: &str) -> anyhow::Result<()> {
    print_lines(
        format,
        &[""].into_iter().chain(lines.split('\n')).map(String::from).collect::<Vec<_>>(),
    )
}

/// Prints sentences, which may hold names, in the formats that are for people.
pub fn print_lines(format: Format, lines: &[String]) -> anyhow::Result<()> {
    messages::print(|output| {
        lines.iter().map(|line| text::printable(line)).try_for_each(|line| match format {
            Format::Table => writeln!(output, "{line}"),
            Format::Markdown => writeln!(output, "{}", markdown::escaped(&line)),
            Format::Json | Format::Csv | Format::Sarif => Ok(()),
        })
    })
}

/// Shortens the names in a column to a width, so that different ones still differ.
fn shorten_column(rows: &mut [Vec<Cell>], column: usize, width: usize) {
    let cells = rows.iter_mut().filter_map(|row| row.get_mut(column));
    let cells: Vec<_> = cells.filter(|cell| matches!(cell, Cell::Text(_))).collect();
    let names: Vec<_> = cells.iter().map(|cell| cell.for_people()).collect();
    let shortened =
        symbol::shorten_all(&names.iter().map(|name| &**name).collect::<Vec<_>>(), width);
    for (cell, name) in cells.into_iter().zip(shortened) {
        *cell = Cell::Text(name.into());
    }
}
