//! The types and constants of `dropstat.h`.

use std::ffi::c_int;

/// A registered counter. The library owns it, and it lasts as long as the process.
pub struct CounterHandle {
    _opaque: [u8; 0],
}

/// The counts of each run of a pass on a function, like GCC's `-fdump-statistics`.
pub const DROPSTAT_DUMP_FUNCTIONS: c_int = 0;
/// Each pass's totals, when the dump is finished, like `-fdump-statistics-stats`.
pub const DROPSTAT_DUMP_TOTALS: c_int = 1;
/// Each event, like `-fdump-statistics-details`.
pub const DROPSTAT_DUMP_EVENTS: c_int = 2;
