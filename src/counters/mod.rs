//! Counters, spans, sizes and remarks for any compiler or runtime.
//!
//! ```
//! use dropstat::counters::{self, Kind, Span, Unit};
//!
//! let unit = Unit::begin("main.x", Some("main.o".as_ref()));
//! {
//!     let _function = Span::begin(Kind::Function, "area");
//!     let _pass = Span::begin(Kind::Pass, "fold");
//!     dropstat::count!("Operations folded", 2);
//!     counters::histogram("Expression depth", 3);
//! }
//! counters::size("area", "text", 48);
//! unit.finish();
//! assert_eq!(counters::read_counter(None, "Operations folded"), 2);
//! ```
//!
//! Each thread has its own current unit, function and pass, and counts without waiting for any
//! other. When `DROPSTAT_DIR` is set, as under `dropstat run`, all counts are recorded at exit.
//! A forked child starts from zero.

mod cells;
mod compile;
mod dump;
mod ffi;
mod layout;
mod names;
mod naming;
mod process;
mod rows;
mod shard;
mod shared;
mod statistics;
mod thread;
mod unit;

use std::io;
use std::path::Path;

pub use compile::{
    Kind, Remark, Span, Unit, input_size, is_on, maximum, set_compiler, size, stack,
};
pub use dump::DumpStyle;
use process::Process;
use shard::Shard;
use thread::{with_process, with_shard};

/// False with the feature `off`, which compiles this module's functions to nothing.
const IS_BUILT_IN: bool = !cfg!(feature = "off");

/// Adds to the counter of this name, which is registered the first time that the line runs.
#[macro_export]
macro_rules! count {
    ($id:literal, $increment:expr) => {{
        static COUNTER: ::std::sync::LazyLock<$crate::counters::Counter> =
            ::std::sync::LazyLock::new(|| $crate::counters::Counter::register($id));
        COUNTER.add($increment)
    }};
}

/// A counter registered ahead of time, which makes counting about as cheap as an increment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Counter(usize);

impl Counter {
    /// Returns the one handle of `id`. It works in every thread and pass, and in forked children.
    #[inline]
    pub fn register(id: &str) -> Self {
        if IS_BUILT_IN { Self::register_bytes(id.as_bytes()) } else { Self(0) }
    }

    fn register_bytes(id: &[u8]) -> Self {
        Self(with_process(|process| process.shared.counters().intern(id).number as usize))
    }

    /// Does what [`count`] does with this counter's id.
    #[inline]
    pub fn add(self, increment: i64) {
        if IS_BUILT_IN {
            self.add_always(increment);
        }
    }

    #[inline]
    fn add_always(self, increment: i64) {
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
#[inline]
pub fn set_unit(name: &str) {
    IS_BUILT_IN.then(|| naming::set_unit(name.as_bytes()));
}

/// Names the calling thread's function. The empty name stands for none.
#[inline]
pub fn set_function(name: &str) {
    shard(|shard| shard.set_function(name.as_bytes()));
}

/// Names the calling thread's pass. Until then it is `unnamed`.
#[inline]
pub fn set_pass(name: &str) {
    shard(|shard| shard.set_pass(Some(name.as_bytes())));
}

/// Adds to the counter `id` of the calling thread's unit, function and pass.
#[inline]
pub fn count(id: &str, increment: i64) {
    shard(|shard| shard.count(id.as_bytes(), None, increment));
}

/// Adds one event to the bucket `value` of the histogram `id`.
#[inline]
pub fn histogram(id: &str, value: i32) {
    shard(|shard| shard.count(id.as_bytes(), Some(value), 1));
}

/// Ends one run of the current pass, which ends its rows in a [`DumpStyle::Functions`] dump.
/// Naming another unit, function or pass does the same.
#[inline]
pub fn finish_pass() {
    shard(Shard::end_stretch);
}

/// A counter's total over all threads, units and functions, in one pass or in all.
#[inline]
pub fn read_counter(pass: Option<&str>, id: &str) -> i64 {
    process(|process| process.read(pass.map(str::as_bytes), id.as_bytes(), None))
}

/// The number of events in one bucket of a histogram, summed like [`read_counter`].
#[inline]
pub fn read_histogram(pass: Option<&str>, id: &str, value: i32) -> i64 {
    process(|process| process.read(pass.map(str::as_bytes), id.as_bytes(), Some(value)))
}

/// Finishes any open dump, and writes what is counted from now on to `path`, in GCC's text.
///
/// # Errors
/// If the file cannot be created.
#[inline]
pub fn dump_to(path: impl AsRef<Path>, style: DumpStyle) -> io::Result<()> {
    if IS_BUILT_IN { open_dump(path.as_ref(), style) } else { Ok(()) }
}

/// Writes what all threads have counted to the recording and the dump. Totals read back stay.
#[inline]
pub fn flush() {
    process(Process::flush);
}

/// Finishes any open dump, and flushes. This also happens at exit, and counting may go on after it.
#[inline]
pub fn finish() {
    process(Process::finish);
}

fn open_dump(path: &Path, style: DumpStyle) -> io::Result<()> {
    let opened = with_process(|process| Some(process.open_dump(path, style)));
    opened.unwrap_or_else(|| Err(io::Error::from_raw_os_error(libc::EDEADLK)))
}

#[inline(always)]
fn shard(work: impl FnOnce(&mut Shard)) {
    if IS_BUILT_IN {
        with_shard(work);
    }
}

#[inline(always)]
fn process<T: Default>(work: impl FnOnce(&'static Process) -> T) -> T {
    if IS_BUILT_IN { with_process(work) } else { T::default() }
}
