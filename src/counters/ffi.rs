//! The `dropstat_*` functions of `dropstat.h`.

#![allow(unsafe_code)]

use std::ffi::{OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::ptr;

use super::layout::{
    CounterHandle, DROPSTAT_DUMP_EVENTS, DROPSTAT_DUMP_FUNCTIONS, DROPSTAT_DUMP_TOTALS,
};
use super::{Counter, DumpStyle, with_process, with_shard};
pub(super) use crate::sys::text as bytes;

/// Names the calling thread's unit, such as a source file, and leaves the current function. NULL
/// restores the default, which is the program's name. `dropstat_unit_begin` also times the unit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_set_unit(name: *const c_char) {
    // SAFETY: the header asks for a C string or NULL.
    super::naming::set_unit(unsafe { bytes(name) }.unwrap_or_default());
}

/// Names the calling thread's function. NULL or "" means outside any, which is the default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_set_function(name: *const c_char) {
    // SAFETY: the header asks for a C string or NULL.
    with_shard(|shard| shard.set_function(unsafe { bytes(name) }.unwrap_or_default()));
}

/// Names the calling thread's pass. NULL restores the default, which is "unnamed".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_set_pass(name: *const c_char) {
    // SAFETY: the header asks for a C string or NULL.
    with_shard(|shard| shard.set_pass(unsafe { bytes(name) }));
}

/// Returns the one handle of the counter `id`, or NULL if `id` is NULL. It works in every thread
/// and pass, and in forked children, and is never freed. This takes a shared lock: call it once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_counter_register(id: *const c_char) -> *mut CounterHandle {
    // SAFETY: the header asks for a C string or NULL.
    let number = unsafe { bytes(id) }.map_or(0, |id| Counter::register_bytes(id).0);
    ptr::without_provenance_mut(number)
}

/// Adds to a counter in the calling thread's unit, function and pass, like
/// `statistics_counter_event` but about as cheaply as an increment. Does nothing for NULL.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_counter_add(counter: *mut CounterHandle, increment: i64) {
    Counter(counter.addr()).add_always(increment);
}

/// Returns the total of the counter `id` over all threads, units and functions, in `pass` or, if
/// that is NULL, in all passes. Returns 0 if `id` is NULL or has not been counted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_read_counter(pass: *const c_char, id: *const c_char) -> i64 {
    // SAFETY: the header asks for C strings or NULL.
    let (pass, id) = unsafe { (bytes(pass), bytes(id)) };
    id.map_or(0, |id| with_process(|process| process.read(pass, id, None)))
}

/// Returns the number of events in the bucket `value` of the histogram `id`, summed like
/// `dropstat_read_counter`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_read_histogram(
    pass: *const c_char,
    id: *const c_char,
    value: c_int,
) -> i64 {
    // SAFETY: the header asks for C strings or NULL.
    let (pass, id) = unsafe { (bytes(pass), bytes(id)) };
    id.map_or(0, |id| with_process(|process| process.read(pass, id, Some(value))))
}

/// Finishes any open dump, and writes what is counted from now on to the file `path`, in GCC's
/// text. `style` is a `DROPSTAT_DUMP_` constant. A NULL `path` only finishes the open dump, as
/// `statistics_fini` and exit do. A forked child has no dump open.
///
/// Returns 0, or -1 with `errno` set: to EINVAL for an unknown style, or as by `open`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_dump_to(path: *const c_char, style: c_int) -> c_int {
    let fail = |errno| {
        // SAFETY: the C library gives each thread a valid errno.
        unsafe { *libc::__errno_location() = errno };
        -1
    };
    // SAFETY: the header asks for a C string or NULL.
    let Some(path) = (unsafe { bytes(path) }) else {
        with_process(|process| process.replace_dump(None));
        return 0;
    };
    let style = match style {
        DROPSTAT_DUMP_FUNCTIONS => DumpStyle::Functions,
        DROPSTAT_DUMP_TOTALS => DumpStyle::Totals,
        DROPSTAT_DUMP_EVENTS => DumpStyle::Events,
        _ => return fail(libc::EINVAL),
    };
    match super::open_dump(OsStr::from_bytes(path).as_ref(), style) {
        Ok(()) => 0,
        Err(error) => fail(error.raw_os_error().unwrap_or(libc::EIO)),
    }
}

/// Writes what all threads have counted to the recording and the dump. Totals read back stay as
/// they are. A normal exit does this too, so it is needed only before `_exit`, `exec` or a kill.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_flush() {
    with_process(|process| process.flush());
}
