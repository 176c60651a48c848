//! Columns and cells. A name stays text in every format.

use std::borrow::Cow;

use anstyle::Style;

use super::text;
use crate::names::symbol;

#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub name: &'static str,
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
pub enum Cell {
    Null,
    /// A name, or any other text that may have come from a file.
    Text(Cow<'static, str>),
    Integer(i128),
    Flag(bool),
    /// Shown to people with two decimals. Null unless it is finite.
    Real(f64),
    /// Text of our own, which needs no escaping, and its look on a terminal.
    Label(String, Style),
}

impl Cell {
    pub fn label(text: impl Into<String>) -> Self {
        Self::Label(text.into(), Style::new())
    }

    pub fn text(text: &str) -> Self {
        Self::Text(text.to_owned().into())
    }

    pub fn for_people(&self) -> Cow<'_, str> {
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

impl From<&'static str> for Cell {
    fn from(text: &'static str) -> Self {
        Self::Text(text.into())
    }
}

impl From<Option<i64>> for Cell {
    fn from(number: Option<i64>) -> Self {
        number.map_or(Self::Null, |number| Self::Integer(number.into()))
    }
}

/// Shortens the names in a column to a width, so that different ones still differ.
pub fn shorten_column(rows: &mut [Vec<Cell>], column: usize, width: usize) {
    let cells = rows.iter_mut().filter_map(|row| row.get_mut(column));
    let cells: Vec<_> = cells.filter(|cell| matches!(cell, Cell::Text(_))).collect();
    let names: Vec<_> = cells.iter().map(|cell| cell.for_people()).collect();
    let shortened =
        symbol::shorten_all(&names.iter().map(|name| &**name).collect::<Vec<_>>(), width);
    for (cell, name) in cells.into_iter().zip(shortened) {
        *cell = Cell::Text(name.into());
    }
}
