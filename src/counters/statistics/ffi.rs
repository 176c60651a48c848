//! The functions of `dropstat/statistics.h`.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_int, c_void};

use crate::counters::ffi::bytes;
use crate::counters::{with_process, with_shard};
use crate::sys::interpose::yielding;

/// Whatever the host calls a function.
type HostFunction = c_void;

/// Does nothing: the library starts on first use.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn statistics_early_init() {
    yielding!(c"statistics_early_init", |_| false, init)
}

/// Does nothing: the library starts on first use.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn statistics_init() {
    yielding!(c"statistics_init", |_| false, init)
}

/// Adds to the counter `id` in the calling thread's unit, function and pass. Does nothing if `id`
/// is NULL. `function` is never read, and may be NULL: `dropstat_set_function` gives the name.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn statistics_counter_event(
    function: *mut HostFunction,
    id: *const c_char,
    increment: c_int,
) {
    yielding!(c"statistics_counter_event", |_| false, count)
}

/// Adds one event to the bucket `value` of the histogram `id`. The other arguments are as for
/// `statistics_counter_event`.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn statistics_histogram_event(
    function: *mut HostFunction,
    id: *const c_char,
    value: c_int,
) {
    yielding!(c"statistics_histogram_event", |_| false, histogram)
}

/// Ends one run of the calling thread's pass, which ends its rows in a per-function dump. Naming
/// another unit, function or pass does the same.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn statistics_fini_pass() {
    yielding!(c"statistics_fini_pass", |_| false, finish_pass)
}

/// Finishes any open dump, and does what `dropstat_flush` does. Counting may go on afterwards.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn statistics_fini() {
    yielding!(c"statistics_fini", |_| false, finish)
}

extern "C" fn init() {}

unsafe extern "C" fn count(_: *mut HostFunction, id: *const c_char, increment: c_int) {
    // SAFETY: the header asks for a C string or NULL.
    if let Some(id) = unsafe { bytes(id) } {
        with_shard(|shard| shard.count(id, None, increment.into()));
    }
}

unsafe extern "C" fn histogram(_: *mut HostFunction, id: *const c_char, value: c_int) {
    // SAFETY: the header asks for a C string or NULL.
    if let Some(id) = unsafe { bytes(id) } {
        with_shard(|shard| shard.count(id, Some(value), 1));
    }
}

extern "C" fn finish_pass() {
    with_shard(|shard| shard.end_stretch());
}

extern "C" fn finish() {
    with_process(|process| process.finish());
}
