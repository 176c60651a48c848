//! Rows in each output format. A name stays text in all of them.

mod machine;
mod markdown;
mod terminal;

use std::borrow::Cow;

use anstyle::Style;

use super::{messages, text};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
    Csv,
    Markdown,
}

impl Format {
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
    is_number: bool,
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
        Format::Table => terminal::write(output, columns, &rows.collect::<Vec<_>>()),
        Format::Json => machine::write_json(output, columns, rows),
        Format::Csv => machine::write_csv(output, columns, rows),
        Format::Markdown => markdown::write(output, columns, rows),
    })
}

/// Repeats warnings above a Markdown table, which is read without standard error beside it.
pub fn print_notices(format: Format, notices: &[String]) -> anyhow::Result<()> {
    if format != Format::Markdown {
        return Ok(());
    }
    messages::print(|output| markdown::write_notices(output, notices))
}

/// Prints a line of our own below a table, in the formats that are for people.
pub fn print_footer(format: Format, line: &str) -> anyhow::Result<()> {
    if !format.is_for_people() {
        return Ok(());
    }
    messages::print(|output| writeln!(output, "\n{line}"))
}
