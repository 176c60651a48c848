//! The `directives` measure: each `#include` that the preprocessor obeyed, and the file that it meant.

use crate::record::{Combine, Key, KeyKind, Measure};

/// A header that the command line names has the unit for its file, and no line.
pub const DIRECTIVES: Measure = Measure {
    name: "directives",
    unit: "count",
    about: "the #include directives that were obeyed",
    combine: Combine::Sum,
    sampling_period: 0,
    default_keys: "file,line,header",
    keys: &KEYS,
};

static KEYS: [Key; 4] = [
    Key::new("file", KeyKind::Text),
    Key::new("line", KeyKind::Number),
    Key::new("header", KeyKind::Text),
    Key::new("outcome", KeyKind::Text),
];

/// The header was read for the first time.
pub const READ: &str = "read";
/// Its guard left nothing to read.
pub const SKIPPED: &str = "skipped";
/// It has no guard, and was read again.
pub const REREAD: &str = "reread";
/// A precompiled header has it.
pub const PRECOMPILED: &str = "precompiled";
