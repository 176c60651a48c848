//! Rows whose texts have no ids yet.

use super::{Field, FrameId, MeasureId, Writer};

/// What a [`Field`] stands for.
#[derive(Clone, Copy)]
pub enum Cell<'a> {
    /// A text.
    Text(&'a [u8]),
    /// A number, or `None` where the key does not apply.
    Number(Option<i64>),
    /// The names of a chain, outermost first.
    Chain(&'a [&'a [u8]]),
    /// Whether the flag is set.
    Flag(bool),
}

impl Cell<'_> {
    /// Defines what the field refers to.
    pub fn field(self, writer: &mut Writer) -> Field {
        match self {
            Self::Text(text) => Field::Text(writer.text(text)),
            Self::Number(number) => Field::Number(number),
            Self::Flag(is_set) => Field::Flag(is_set),
            Self::Chain(names) => {
                Field::Chain(names.iter().fold(FrameId::default(), |parent, name| {
                    let name = writer.text(name);
                    writer.frame(parent, name)
                }))
            }
        }
    }

    /// Adds a row to the current unit.
    pub fn write_row(writer: &mut Writer, measure: MeasureId, cells: &[Self], value: i64) {
        let fields = Vec::from_iter(cells.iter().map(|cell| cell.field(writer)));
        writer.row(measure, &fields, value);
    }
}
