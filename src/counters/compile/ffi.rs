//! The functions of `dropstat/compile.h`.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_int, c_uint};
use std::slice;

use super::spans::Kind;
use super::{may_be_on, units};
use crate::counters::ffi::bytes;

/// A `dropstat_kind`. C may pass any number for one.
type KindNumber = c_int;

/// An open span. 0 stands for none.
pub type SpanHandle = u64;

/// By their numbers in the header.
const KINDS: [Kind; 5] = [Kind::Phase, Kind::Pass, Kind::Function, Kind::Header, Kind::Template];

/// # Safety
/// `string` is null, or a C string that outlives `'a`.
unsafe fn text<'a>(string: *const c_char) -> &'a [u8] {
    // SAFETY: the caller's promise.
    unsafe { bytes(string) }.unwrap_or_default()
}

/// # Safety
/// `start` is null, or the start of that many bytes that outlive `'a`.
unsafe fn counted<'a>(start: *const c_char, length: usize) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if start.is_null() { b"" } else { unsafe { slice::from_raw_parts(start.cast(), length) } }
}

/// Returns 1 if anything is being recorded or dumped, and otherwise 0. `DROPSTAT_IS_ON()` is quicker.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_is_on() -> c_int {
    super::is_really_on().into()
}

/// Names the compiler, so that a comparison can say that it changed. The default is the program's
/// name. `version` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_set_compiler(name: *const c_char, version: *const c_char) {
    // SAFETY: the header asks for C strings or NULL.
    unsafe { super::name_compiler(text(name), text(version)) };
}

/// Begins the compile of the file `source` into the file `output`, which may be NULL. The calling
/// thread's time counts from here. Other threads work for this unit while it is the only one open,
/// unless they have named units of their own. A unit may begin inside another.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_unit_begin(source: *const c_char, output: *const c_char) {
    if may_be_on() {
        // SAFETY: the header asks for C strings or NULL.
        unsafe { units::begin(text(source), text(output)) };
    }
}

/// Ends the unit that the calling thread last began, and the spans that it has begun since. If `ok`
/// is 0, nothing of the unit is recorded. One that never ends counts as a missing compile.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_unit_end(ok: c_int) {
    if may_be_on() {
        units::end(ok != 0);
    }
}

/// Has the calling thread work for the open unit of this source, or for no unit in particular if
/// that is NULL. It is needed only while several threads have units open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_unit_join(source: *const c_char) {
    if may_be_on() {
        // SAFETY: the header asks for a C string or NULL.
        units::join(unsafe { text(source) });
    }
}

/// Begins a span inside those that the calling thread has open. Its CPU time goes to `name`, under
/// the key that `kind` says. Returns 0 if nothing is being recorded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_span_begin(kind: KindNumber, name: *const c_char) -> SpanHandle {
    #[inline(never)]
    unsafe extern "C" fn begin(kind: KindNumber, name: *const c_char) -> SpanHandle {
        // SAFETY: the header asks for a C string or NULL.
        KINDS.get(kind as usize).map_or(0, |&kind| super::begin_span(kind, unsafe { text(name) }))
    }
    // SAFETY: as above.
    if may_be_on() { unsafe { begin(kind, name) } } else { 0 }
}

/// The same for a name of `length` bytes, which needs no NUL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_span_begin_n(
    kind: KindNumber,
    name: *const c_char,
    length: usize,
) -> SpanHandle {
    let kind = KINDS.get(kind as usize).filter(|_| may_be_on());
    // SAFETY: the header asks for that many bytes or NULL.
    kind.map_or(0, |&kind| super::begin_span(kind, unsafe { counted(name, length) }))
}

/// Ends a span and any that are still open inside it, as after `longjmp`. Does nothing for 0, for a
/// span that has ended, and for another thread's.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_span_end(span: SpanHandle) {
    if span != 0 {
        super::end_span(span);
    }
}

/// Adds to the bytes of a function or variable in the current unit. `section` is "text", "rodata",
/// "data", "bss" or a name of your own. NULL stands for "text".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_size(symbol: *const c_char, section: *const c_char, bytes: u64) {
    // SAFETY: the header asks for C strings or NULL.
    unsafe { super::add_size(text(symbol), text(section), bytes) };
}

/// The same for a symbol of `length` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_size_n(
    symbol: *const c_char,
    length: usize,
    section: *const c_char,
    bytes: u64,
) {
    // SAFETY: the header asks for that many bytes and a C string, or NULL.
    unsafe { super::add_size(counted(symbol, length), text(section), bytes) };
}

/// Gives the bytes of a function's stack frame. Of several, the largest counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_stack(symbol: *const c_char, bytes: u64) {
    // SAFETY: the header asks for a C string or NULL.
    super::add_frame(unsafe { text(symbol) }, bytes);
}

/// The same for a symbol of `length` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_stack_n(symbol: *const c_char, length: usize, bytes: u64) {
    // SAFETY: the header asks for that many bytes or NULL.
    super::add_frame(unsafe { counted(symbol, length) }, bytes);
}

/// Records a decision on one loop or call, in the current function and pass. `kind` is "inline",
/// "vectorize" or a word of your own. A NULL `file` is the unit's source. `callee` and `reason` may
/// be NULL, and `line` 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_remark(
    kind: *const c_char,
    done: c_int,
    file: *const c_char,
    line: c_uint,
    callee: *const c_char,
    reason: *const c_char,
) {
    // SAFETY: the header asks for C strings or NULL.
    let [kind, file, callee, reason] = [kind, file, callee, reason].map(|it| unsafe { text(it) });
    super::add_remark(
        if kind.is_empty() { b"other" } else { kind },
        done != 0,
        file,
        line,
        callee,
        reason,
    );
}

/// Says how large the current function is, in tokens, statements or whatever the passes work on.
/// `dropstat fit` sets their times against it. Without it, that takes the function's bytes of code.
#[unsafe(no_mangle)]
pub extern "C" fn dropstat_input_size(size: u64) {
    super::set_input_size(size);
}

/// Raises the counter `id` to `value`, in the current unit, function and pass. Reports show its
/// largest value, not a sum. It is neither dumped nor read back. Does nothing if `id` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dropstat_maximum(id: *const c_char, value: i64) {
    // SAFETY: the header asks for a C string or NULL.
    if let Some(id) = unsafe { bytes(id) } {
        super::raise_maximum(id, value);
    }
}
