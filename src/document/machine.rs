//! JSON and CSV.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};

use super::table::{Cell, Column};
use super::text::printable;

/// One object a line, so that a committed report changes line by line.
pub fn write_json(
    output: &mut dyn Write,
    rows: impl IntoIterator<Item: IntoIterator<Item = (&'static str, Cell)>>,
) -> io::Result<()> {
    let exact = exact_unless_on_terminal();
    let mut line = Vec::new();
    let mut opening = "[\n";
    for row in rows {
        line.clear();
        write!(line, "{opening}  {{")?;
        for (index, (key, cell)) in row.into_iter().enumerate() {
            write!(line, "{}\"{}\": ", if index > 0 { ", " } else { "" }, key)?;
            match &cell {
                Cell::Null => serde_json::to_writer(&mut line, &()),
                Cell::Text(name) => serde_json::to_writer(&mut line, &exact(name)),
                Cell::Integer(number) => serde_json::to_writer(&mut line, number),
                Cell::Flag(is_set) => serde_json::to_writer(&mut line, is_set),
                Cell::Real(number) => serde_json::to_writer(&mut line, number),
                Cell::Label(label, _) => serde_json::to_writer(&mut line, label),
            }?;
        }
        line.push(b'}');
        output.write_all(&line)?;
        opening = ",\n";
    }
    output.write_all(if line.is_empty() { b"[]\n" } else { b"\n]\n" })
}

pub fn write_csv(
    output: &mut dyn Write,
    columns: &[Column],
    rows: &mut dyn Iterator<Item = Vec<Cell>>,
) -> io::Result<()> {
    let exact = exact_unless_on_terminal();
    let mut csv = csv::Writer::from_writer(output);
    // The crate's own conversion would hide a closed pipe.
    let unwrap = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        kind => io::Error::other(format!("{kind:?}")),
    };
    csv.write_record(columns.iter().map(|column| column.name)).map_err(unwrap)?;
    for row in rows {
        for cell in row {
            match cell {
                Cell::Text(name) => csv.write_field(&*without_formula(exact(&name))),
                Cell::Integer(number) => csv.write_field(itoa::Buffer::new().format(number)),
                Cell::Flag(is_set) => csv.write_field(is_set.to_string()),
                Cell::Real(number) if number.is_finite() => csv.write_field(number.to_string()),
                Cell::Label(label, _) => csv.write_field(label),
                Cell::Null | Cell::Real(_) => csv.write_field(""),
            }
            .map_err(unwrap)?;
        }
        csv.write_record(None::<&[u8]>).map_err(unwrap)?;
    }
    csv.flush()
}

fn exact_unless_on_terminal() -> fn(&str) -> Cow<str> {
    if io::stdout().is_terminal() { printable } else { |name| name.into() }
}

/// Puts an apostrophe before what a spreadsheet would run as a formula. A name that starts with
/// an apostrophe gets one too, so that dropping one always gives the name back.
fn without_formula(name: Cow<str>) -> Cow<str> {
    let marked =
        name.starts_with(['\'', '\t', '\r']) || name.trim_start().starts_with(['=', '+', '-', '@']);
    if marked { format!("'{name}").into() } else { name }
}
