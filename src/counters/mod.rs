//! Counters and histograms for any compiler or runtime, with GCC's dump text and recording.
//!
//! ```
//! use dropstat::counters::{self, Counter};
//!
//! let folded = Counter::register("Operations folded");
//! counters::set_unit("main.x");
//! counters::set_function("area");
//! counters::set_pass("fold");
//! folded.add(2);
//! counters::histogram("Expression depth", 3);
//! assert_eq!(counters::read_counter(Some("fold"), "Operations folded"), 2);
//! ```
//!
//! Each thread has its own current unit, function and pass, and counts without waiting for any
//! other. When `DROPSTAT_DIR` is set, as under `dropstat run`, all counts are recorded at exit.
//! A forked child starts from zero.

mod cells;
mod dump;
mod ffi;
mod layout;
mod names;
mod process;
mod shard;
mod shared;
mod statistics;
mod thread;

use std::io;
use std::path::Path;

pub use dump::DumpStyle;
use process::Process;
use shard::Shard;
use thread::{with_process, with_shard};

/// A counter registered ahead of time, which makes counting about as cheap as an increment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Counter(usize);

impl Counter {
    /// Returns the one handle of `id`. It works in every thread and pass, and in forked children.
    pub fn register(id: &str) -> Self {
        Self::register_bytes(id.as_bytes())
    }

    fn register_bytes(id: &[u8]) -> Self {
        Self(with_process(|process| process.shared.counters().intern(id).number as usize))
    }

    /// Does what [`count`] does with this counter's id.
    #[inline]
    pub fn add(self, increment: i64) {
        if !cells::add(self.0, increment) {
            self.add_first(increment);
        }
    }

    // With the C convention it cannot unwind, so the export reaches it by a jump and needs no frame.
    #[cold]
    #[inline(never)]
    extern "C" fn add_first(self, increment: i64) {
        if self.0 != 0 && increment != 0 {
            with_shard(|shard| shard.count_by_handle(self.0, increment));
        }
    }
}

/// Names the calling thread's unit, such as a source file, and leaves the current function.
/// Until then the unit is the program's name.
pub fn set_unit(name: &str) {
    with_shard(|shard| shard.set_unit(Some(name.as_bytes())));
}

/// Names the calling thread's function. The empty name stands for none.
pub fn set_function(name: &str) {
    with_shard(|shard| shard.set_function(name.as_bytes()));
}

/// Names the calling thread's pass. Until then it is `unnamed`.
pub fn set_pass(name: &str) {
    with_shard(|shard| shard.set_pass(Some(name.as_bytes())));
}

/// Adds to the counter `id` of the calling thread's unit, function and pass.
pub fn count(id: &str, increment: i64) {
    with_shard(|shard| shard.count(id.as_bytes(), None, increment));
}

/// Adds one event to the bucket `value` of the histogram `id`.
pub fn histogram(id: &str, value: i32) {
    with_shard(|shard| shard.count(id.as_bytes(), Some(value), 1));
}

/// Ends one run of the current pass, which ends its rows in a [`DumpStyle::Functions`] dump.
/// Naming another unit, function or pass does the same.
pub fn finish_pass() {
    with_shard(Shard::end_stretch);
}

/// A counter's total over all threads, units and functions, in one pass or in all.
pub fn read_counter(pass: Option<&str>, id: &str) -> i64 {
    with_process(|process| process.read(pass.map(str::as_bytes), id.as_bytes(), None))
}

/// The number of events in one bucket of a histogram, summed like [`read_counter`].
pub fn read_histogram(pass: Option<&str>, id: &str, value: i32) -> i64 {
    with_process(|process| process.read(pass.map(str::as_bytes), id.as_bytes(), Some(value)))
}

/// Finishes any open dump, and writes what is counted from now on to `path`, in GCC's text.
///
/// # Errors
/// If the file cannot be created.
pub fn dump_to(path: impl AsRef<Path>, style: DumpStyle) -> io::Result<()> {
    let opened = with_process(|process| Some(process.open_dump(path.as_ref(), style)));
    opened.unwrap_or_else(|| Err(io::Error::from_raw_os_error(libc::EDEADLK)))
}

/// Writes what all threads have counted to the recording and the dump. Totals read back stay.
pub fn flush() {
    with_process(Process::flush);
}

/// Finishes any open dump, and flushes. This also happens at exit, and counting may go on after it.
pub fn finish() {
    with_process(Process::finish);
}
