//! The `remarks` measure, and the kinds and reasons in it that the command acts on.

use crate::record::{Cell, Combine, Key, KeyKind, Measure};

/// Its declaration.
pub const REMARKS: Measure = Measure {
    name: "remarks",
    unit: "count",
    about: "the optimizer's decisions on loops and calls",
    combine: Combine::Sum,
    sampling_period: 0,
    // A report saved by all of these keys is a whole baseline for the rules on loops and calls.
    default_keys: "function,kind,outcome;file,line,column,via,callee,reason,anchor,unit",
    keys: &[
        Key::new("function", KeyKind::Symbol),
        Key::new("file", KeyKind::Text),
        Key::new("line", KeyKind::Number),
        Key::new("column", KeyKind::Number),
        Key::new("pass", KeyKind::Text),
        Key::new("kind", KeyKind::Text),
        Key::new("callee", KeyKind::Symbol),
        Key::new("outcome", KeyKind::Text),
        Key::new("reason", KeyKind::Text),
        Key::new("cause", KeyKind::Number),
        Key::new("written_in", KeyKind::Symbol),
        Key::new("via", KeyKind::Number),
        Key::new("anchor", KeyKind::Text),
        Key::new("system", KeyKind::Flag),
    ],
};

/// The kind of a loop that the vectoriser did not look at.
pub const UNTRIED: &str = "loop";
/// Why most calls into other files and libraries are not inlined.
pub const NO_BODY: &str = "function body not available";
/// GCC's words for a loop inside one that it has vectorised.
pub const INSIDE_VECTORIZED: &str = "outer-loop already vectorized";
/// Why a loop that the loop vectoriser did not take counts as vectorised.
pub const UNROLLED_INTO_VECTORS: &str = "as straight-line code, after it was unrolled completely";
/// Ends the reason why a loop was not vectorised, if some of its statements use vectors all the same.
pub const VECTORS_IN_BODY: &str = "; some of its statements use vectors";

/// A row, with a field for each key. A number that is not known is 0.
#[allow(missing_docs)]
#[derive(Default)]
pub struct Remark<'a> {
    pub function: &'a [u8],
    pub file: &'a [u8],
    pub line: u32,
    pub column: u32,
    pub pass: &'a [u8],
    pub kind: &'a [u8],
    pub callee: &'a [u8],
    pub is_done: bool,
    pub reason: &'a [u8],
    pub cause: u32,
    pub written_in: &'a [u8],
    pub via: u32,
    pub anchor: &'a str,
    pub is_system: bool,
}

impl Remark<'_> {
    /// In the order of the keys.
    pub fn cells(&self) -> [Cell<'_>; REMARKS.keys.len()] {
        let number = |number: u32| Cell::Number((number != 0).then_some(number.into()));
        [
            Cell::Text(self.function),
            Cell::Text(self.file),
            number(self.line),
            number(self.column),
            Cell::Text(self.pass),
            Cell::Text(self.kind),
            Cell::Text(self.callee),
            Cell::Text(if self.is_done { b"done" } else { b"missed" }),
            Cell::Text(self.reason),
            number(self.cause),
            Cell::Text(self.written_in),
            number(self.via),
            Cell::Text(self.anchor.as_bytes()),
            Cell::Flag(self.is_system),
        ]
    }
}
