//! The recording format, specified in `docs/format.md`: one [`Writer`], one [`read`]er.

mod appendix;
mod cell;
mod decoder;
pub mod fact;
mod fields;
mod interner;
mod measure;
mod reader;
mod wire;
mod writer;

#[doc(hidden)]
pub use appendix::Appendix;
#[doc(hidden)]
pub use cell::Cell;
#[doc(hidden)]
pub use interner::{Ids, Interner};
pub use measure::{Combine, Field, FrameId, Key, KeyKind, Measure, MeasureId, TextId};
pub use reader::{ReadError, read};
pub use wire::{MAGIC, MAX_COLUMNS, MAX_KEYS, MAX_NAME_BYTES, VERSION};
pub use writer::Writer;

/// The extension of a complete file, unless it is a [step's](STEP_EXTENSION). A compile has one.
pub const EXTENSION: &str = "dropstat";
/// The extension of a complete file from a host that serves a compile or the whole build.
pub const STEP_EXTENSION: &str = "dropstep";
/// The extension of a file whose process has not finished it. Each one is a missing compile.
pub const PARTIAL_EXTENSION: &str = "partial";
/// What the unit of a probe, such as one of configure's, starts with.
pub const PROBE_PREFIX: &str = "<probe>/";

/// What the unit starts with that stands for all that one program compiles in memory.
pub const JIT_PREFIX: &str = "<jit>/";

/// Whether the host serves a compile or the whole build: the assembler, the linker, its output or `run`.
pub fn is_step(host: &[u8]) -> bool {
    matches!(host, b"as" | b"ld" | b"image" | b"run")
}

/// Whether a file of this host is that of one compile. A program that uses the C interface is a
/// compiler if it names a unit or does more than count, and its file then names the compiler.
pub fn is_compiler(host: &[u8], names_compiler: bool) -> bool {
    matches!(host, b"gcc" | b"clang") || host == b"counters" && names_compiler
}

/// The extension of this host's complete files.
pub fn extension_of(host: &[u8]) -> &'static str {
    if is_step(host) { STEP_EXTENSION } else { EXTENSION }
}

/// A pass, numbered from 0 in the order of a file's [`Record::Pass`] records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PassId(pub u32);

/// A counter, numbered from 0 in the order of a file's [`Record::Counter`] records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CounterId(pub u32);

/// What made a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin<'a> {
    /// The kind of host: `gcc`, `clang`, `mercury`, `firm`, `counters` or `branch`.
    pub host: &'a [u8],
    /// The compiler or program.
    pub program: &'a [u8],
    /// How the library got into it.
    pub route: &'a [u8],
}

/// One run of a pass on one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// CPU time, less that of the passes nested in it.
    pub nanoseconds: u64,
    /// The function's basic blocks when the pass began; 0 without a function or a flow graph.
    pub blocks: u32,
    /// The function's control-flow edges at the same moment.
    pub edges: u32,
}

/// What a run of a pass worked on and took, besides its [`Timing`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effort {
    /// The function's statements or instructions when the pass began; 0 if unknown.
    pub statements: u32,
    /// The bytes that the host allocated during the run, less those of the passes nested in it.
    pub allocated_bytes: u64,
}

/// One step through a file. Rows belong to the latest unit and function, both empty at first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Record<'a> {
    /// Always the first record, and never repeated.
    Origin(Origin<'a>),
    /// Enters a unit and leaves the current function.
    Unit(&'a [u8]),
    /// Enters a function, by its symbol where the host has one. Empty means outside any function.
    Function(&'a [u8]),
    /// Defines the next [`PassId`].
    Pass {
        /// The name as the host prints it: `fre`.
        name: &'a [u8],
        /// Which run of it: `tree-fre3`.
        instance: &'a [u8],
    },
    /// Defines the next [`CounterId`].
    Counter {
        /// A pass defined earlier.
        pass: PassId,
        /// The counter's id: `Eliminated`.
        name: &'a [u8],
    },
    /// A row. Rows with equal keys add up.
    Count {
        /// A counter defined earlier.
        counter: CounterId,
        /// A histogram's bucket, or `None` for a plain counter.
        value: Option<i64>,
        /// The sum of the increments, or the number of events in the bucket.
        count: i64,
    },
    /// A row of `dropstat run --time`.
    Timing(PassId, Timing),
    /// Names the columns of the samples that follow.
    SampleColumns {
        /// What a call cost.
        metrics: &'a [&'a [u8]],
        /// How large its inputs were.
        sizes: &'a [&'a [u8]],
    },
    /// One call of the current function, with as many numbers as there are columns.
    Sample {
        /// What the call cost.
        metrics: &'a [i64],
        /// How large its inputs were.
        sizes: &'a [i64],
    },
    /// More about the [`Timing`](Self::Timing) that comes next.
    Effort(Effort),
    /// Something about the whole file.
    Fact {
        /// One of the names in [`fact`], or another.
        name: &'a str,
        /// Its value.
        value: &'a [u8],
    },
    /// Defines the next [`MeasureId`].
    Measure(Measure<'a>),
    /// A measure that was asked for and could not be taken.
    Absent {
        /// Its name.
        measure: &'a str,
        /// The reason, in words for the user.
        why: &'a str,
    },
    /// Defines the next [`TextId`].
    Text(&'a [u8]),
    /// Defines the next [`FrameId`].
    Frame {
        /// The frame outside it, or the empty chain.
        parent: FrameId,
        /// Its name.
        name: TextId,
    },
    /// Gives a frame one more parent, as when a second file includes a header that was read before.
    Link {
        /// A frame defined earlier.
        frame: FrameId,
        /// Another, whose inclusive total takes in the first. Links may form a circle.
        parent: FrameId,
    },
    /// A row of a declared measure. It belongs to the latest unit, and to no function.
    Row {
        /// A measure defined earlier.
        measure: MeasureId,
        /// One for each of its keys.
        fields: &'a [Field],
        /// In the measure's unit.
        value: i64,
    },
}
