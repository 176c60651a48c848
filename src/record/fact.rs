//! The names of the [facts](super::Record::Fact) that the command understands.

/// The compiler: `GCC`.
pub const COMPILER: &str = "compiler";
/// Its version: `12.2.0`.
pub const VERSION: &str = "version";
/// The machine that it builds for: `x86_64-linux-gnu`.
pub const TARGET: &str = "target";
/// The options that choose the code, with a space between. Like compiles share them.
pub const OPTIONS: &str = "options";
/// Every option that can change the result or its cost, one on each line.
pub const ALL_OPTIONS: &str = "all_options";
/// When the process started, in decimal nanoseconds since 1970.
pub const START: &str = "start";
/// When it ended, likewise.
pub const END: &str = "end";
/// Present if the process left a child running, whose time is then no part of [`COMMAND_CPU`].
pub const DETACHED: &str = "detached";
/// Present if the file is that of an earlier compile, whose object a cache has given again.
pub const CACHED: &str = "cached";
/// Present if the compile went through ccache or sccache.
pub const LAUNCHER: &str = "launcher";
/// The absolute folder that the unit's name starts from.
pub const ROOT: &str = "root";
/// What the process made. It tells two compiles of one source apart.
pub const OUTPUT: &str = "output";
/// The measures that were on, with commas between. A file that does not say has counts.
pub const MEASURES: &str = "measures";
/// Why the unit is missing. A file with this fact is named `*.partial`.
pub const MISSING: &str = "missing";
/// What a missing compile was last doing.
pub const DOING: &str = "doing";
/// When the command that `dropstat run` was given started, like [`START`].
pub const COMMAND_START: &str = "command_start";
/// When it ended.
pub const COMMAND_END: &str = "command_end";
/// Its CPU time with that of all its children, in decimal nanoseconds.
pub const COMMAND_CPU: &str = "command_cpu";
/// How many cores it could run on.
pub const CORES: &str = "cores";
/// The Git commit that was built, with `-dirty` after it if tracked files had been changed.
pub const COMMIT: &str = "commit";
/// A warning for whoever reads the recording, where none of the next four fits.
pub const NOTICE: &str = "notice";
/// How a build ended that did not succeed: `exit status: 2`.
pub const FAILED: &str = "failed";
/// Present if the last run recorded nothing, and so kept the recording of an earlier build.
pub const STALE: &str = "stale";
/// A unit whose compile is in the recording twice.
pub const TWICE: &str = "twice";
/// A unit that stands for files of different trees.
pub const AMBIGUOUS: &str = "ambiguous";
/// A pass and one of its counters, with a NUL between, of which only the largest value counts.
pub const MAXIMUM: &str = "maximum";
/// The version of the weights behind `work`. Figures from two models are not comparable.
pub const WORK_MODEL: &str = "work_model";
/// What the sizes of functions in timings count, if that is not statements.
pub const SIZE_NAME: &str = "size_name";
/// Present if the file's `size` has the bytes which belong to no symbol.
pub const ALL_BYTES: &str = "all_bytes";
/// Present if another file has the same object, built for a static library. This one's sizes do not count.
pub const TWIN: &str = "twin";
/// A program, one of its memory regions and the bytes that fit there, with tabs between.
pub const REGION: &str = "region";
