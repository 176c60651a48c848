//! The size, stack and compile time that stand beside a function's name.

use crate::cli::amounts::Amounts;
use crate::document::text;
use crate::names::key::Key;
use crate::names::name::Name;
use crate::query::totals::{Query, Row, Sum, Totals};

const MEASURES: [&str; 3] = ["size", "stack", "cpu"];

/// One build's answers to [`queries`].
#[derive(Clone, Copy)]
pub struct Figures<'a>(pub &'a [Totals]);

pub fn queries() -> [Query; 3] {
    MEASURES.map(|measure| Query::new(measure, &[Key::SOURCE]))
}

impl<'a> Figures<'a> {
    pub fn functions(self) -> impl Iterator<Item = Name> {
        self.0.iter().flat_map(|totals| totals.table.rows()).map(|row| row.name(Key::SOURCE))
    }

    /// `None` if the build has no sizes. A function without code of its own has 0.
    pub fn bytes(self, function: Name) -> Option<Sum> {
        self.0[0].declaration().map(|_| self.row(0, function).map_or(0, Row::sum))
    }

    /// `913 bytes, 48 bytes of stack, about 3.10 ms to compile`.
    pub fn describe(self, function: Name) -> String {
        let size = self.bytes(function).map(|bytes| match bytes {
            0 => "no code of its own".into(),
            bytes => format!("{} bytes", text::grouped(bytes)),
        });
        let stack = self.stack(function).map(|stack| format!("{stack} bytes of stack"));
        let time = self.row(2, function).map(|row| text::duration(row.sum()));
        let time = time.map(|time| format!("about {time} to compile"));
        Vec::from_iter([size, stack, time].into_iter().flatten()).join(", ")
    }

    /// `563 -> 913 bytes`, and the stack if that changed.
    pub fn describe_change(sides: [Self; 2], function: Name) -> String {
        let [old, new] = sides.map(|side| side.bytes(function).map(text::grouped));
        let size = old.zip(new).map(|(old, new)| format!("{old} -> {new} bytes"));
        let [old, new] = sides.map(|side| side.stack(function));
        let stack = old.zip(new).filter(|(old, new)| old != new);
        let stack = stack.map(|(old, new)| format!("stack {old} -> {new} bytes"));
        Vec::from_iter(size.into_iter().chain(stack)).join(", ")
    }

    fn stack(self, function: Name) -> Option<String> {
        let row = self.row(1, function)?;
        Some(Amounts::new(MEASURES[1], &[&self.0[1]]).qualified(row.sum(), &row.detail()))
    }

    fn row(self, measure: usize, function: Name) -> Option<Row<'a>> {
        self.0[measure].table.find(&[function.into()])
    }
}
