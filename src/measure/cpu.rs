//! The `cpu` measure, which a compile records and a trace of clang's gives.
//!
//! In `-ftime-report` the phases are: start-up, "phase setup"; parsing, "parser ...";
//! instantiation, "template instantiation"; constant evaluation, "constant expression evaluation";
//! optimisation, "tree ..." and "ipa ..."; code generation, "expand" to "final"; debug information,
//! "symout" and "var-tracking"; collection, "garbage collection"; link-time streaming, "lto stream
//! ...".

use crate::record::{Combine, Field, FrameId, Key, KeyKind, Measure, TextId, Writer};

/// Its declaration. A sampled compile gives its own period.
pub const CPU: Measure = Measure {
    name: "cpu",
    unit: "nanoseconds",
    about: "the CPU time of compilers, assemblers and linkers",
    combine: Combine::Sum,
    sampling_period: 0,
    default_keys: "phase",
    keys: &KEYS,
};

/// Each use of a constant would have a copy, whose pointers every process must relocate.
static KEYS: [Key; 7] = [
    Key::new("phase", KeyKind::Text),
    Key::new("header", KeyKind::Chain),
    Key::new("template", KeyKind::Chain),
    Key::new("site", KeyKind::Text),
    Key::new("function", KeyKind::Symbol),
    Key::new("pass", KeyKind::Text),
    Key::new("out_of_line", KeyKind::Chain),
];

/// Writes a time of which only the phase is known. The row has every key, so that a filter on a
/// function or a header leaves it out.
pub fn write_whole(writer: &mut Writer, phase: &str, nanoseconds: u64) {
    let (cpu, phase) = (writer.measure(CPU), writer.text(phase.as_bytes()));
    let field = |key: &Key| match key.kind {
        _ if key.name == "phase" => Field::Text(phase),
        KeyKind::Chain => Field::Chain(FrameId::default()),
        _ => Field::Text(TextId::default()),
    };
    writer.row(cpu, &Vec::from_iter(CPU.keys.iter().map(field)), nanoseconds as i64);
}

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
        static NAMES: [(Phase, &str); 11] = Phase::NAMES;
        NAMES[self as usize].1
    }
}
