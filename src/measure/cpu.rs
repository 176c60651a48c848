//! The `cpu` measure, which a compile records and a trace of clang's gives.

use crate::record::{Combine, Key, KeyKind, Measure};

/// Its declaration. A sampled compile gives its own period.
pub const CPU: Measure = Measure {
    name: "cpu",
    unit: "nanoseconds",
    about: "the CPU time of compilers, assemblers and linkers",
    combine: Combine::Sum,
    sampling_period: 0,
    default_keys: "phase",
    keys: &[
        Key::new("phase", KeyKind::Text),
        Key::new("header", KeyKind::Chain),
        Key::new("template", KeyKind::Chain),
        Key::new("site", KeyKind::Text),
        Key::new("function", KeyKind::Symbol),
        Key::new("pass", KeyKind::Text),
        Key::new("out_of_line", KeyKind::Chain),
    ],
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Phase {
    StartUp,
    Preprocessing,
    Parsing,
    Instantiation,
    ConstantEvaluation,
    Optimisation,
    CodeGeneration,
    DebugInformation,
    Collection,
    Streaming,
    #[default]
    Other,
}

use Phase::*;

impl Phase {
    /// In the order of their numbers.
    pub const NAMES: [(Self, &str); 11] = [
        (StartUp, "start-up"),
        (Preprocessing, "preprocessing"),
        (Parsing, "parsing"),
        (Instantiation, "instantiation"),
        (ConstantEvaluation, "constant evaluation"),
        (Optimisation, "optimisation"),
        (CodeGeneration, "code generation"),
        (DebugInformation, "debug information"),
        (Collection, "collection"),
        (Streaming, "link-time streaming"),
        (Other, "other"),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }
}
