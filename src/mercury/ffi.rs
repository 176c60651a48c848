//! The twelve symbols of `mercury_term_size.o`.

#![allow(unsafe_code, non_upper_case_globals)]

use std::ffi::{c_char, c_int};

use super::layout::{MR_ComplexityArgInfo, MR_ComplexityProc, MR_TypeInfo, MR_Word};
use super::slots::Counters;
use super::table::Table;
use super::{experiment, term_size};
use crate::sys::guard;
use crate::sys::process::preserving_errno;

/// Words allocated so far. The runtime adds to it, and it may wrap.
#[unsafe(no_mangle)]
pub static mut MR_complexity_word_counter: c_int = 0;

/// Cells allocated so far. The runtime adds to it, and it may wrap.
#[unsafe(no_mangle)]
pub static mut MR_complexity_cell_counter: c_int = 0;

/// Any other cost that the runtime cares to count. It may wrap.
#[unsafe(no_mangle)]
pub static mut MR_complexity_tick_counter: c_int = 0;

#[inline(always)]
fn counters() -> Counters {
    // SAFETY: one thread at a time uses the counters. An executable may hold its own copy of each,
    // so the library must reach them as exported symbols and never be linked with -Bsymbolic.
    unsafe { [MR_complexity_word_counter, MR_complexity_cell_counter, MR_complexity_tick_counter] }
}

/// Returns the size recorded in the word before a term's cell, or 0 for a term without one.
/// Allocates nothing. A type that cannot be sized ends the program through `MR_fatal_error`.
///
/// # Safety
/// `type_info` must be a valid type, never NULL, and `term` a value of that type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MR_term_size(type_info: MR_TypeInfo, term: MR_Word) -> MR_Word {
    // SAFETY: the caller's promise.
    unsafe { term_size::term_size(type_info, term) }
}

/// Prepares entry `proc_num` of `MR_complexity_procs`, which must be named `fullname`.
///
/// # Safety
/// `fullname` must be a C string. `arg_infos` must have `num_args` entries, or be NULL for none.
/// They and their names are not copied, and must last as long as the process.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MR_init_complexity_proc(
    proc_num: c_int,
    fullname: *const c_char,
    num_profiled_args: c_int,
    num_args: c_int,
    arg_infos: *const MR_ComplexityArgInfo,
) {
    // SAFETY: the caller's promise.
    preserving_errno(|| unsafe {
        experiment::initialise(
            Table::claim(),
            proc_num,
            fullname,
            num_profiled_args,
            num_args,
            arg_infos,
        );
    });
}

/// Lists the procedures that have not been prepared and exits, if there are any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MR_check_complexity_init() {
    // SAFETY: the runtime makes one call at a time.
    experiment::require_all_initialised(unsafe { Table::claim() });
}

/// Writes each finished call to `ComplexityData/` under the current directory, and to the recording
/// if `DROPSTAT_DIR` is set. A failure is reported on standard error, and the program goes on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MR_write_complexity_procs() {
    // SAFETY: the runtime makes one call at a time.
    guard::shielded(|| experiment::write(unsafe { Table::claim() }));
}

/// Returns `MR_COMPLEXITY_IS_ACTIVE` while a call of the procedure is being measured. The other
/// arguments are what the caller was compiled for, and must agree with the table.
///
/// # Safety
/// `name` must be a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MR_complexity_is_active_func(
    num_procs: c_int,
    proc_num: c_int,
    name: *const c_char,
    num_inputs: c_int,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { experiment::is_active(Table::claim(), num_procs, proc_num, name, num_inputs) }
}

/// Starts measuring a call, and returns its slot.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MR_complexity_call_func(proc_num: c_int) -> c_int {
    // SAFETY: the runtime makes one call at a time.
    experiment::call(unsafe { Table::claim() }, proc_num, counters())
}

/// Sets the size of a call's profiled input number `argnum`, counted from 0. `entry` is the address
/// of the procedure in `MR_complexity_procs`. The count of inputs is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MR_complexity_fill_size_slot(
    entry: *mut MR_ComplexityProc,
    slot: c_int,
    _num_inputs: c_int,
    argnum: c_int,
    size: c_int,
) {
    // SAFETY: the runtime makes one call at a time.
    experiment::fill(unsafe { Table::claim() }, entry, slot, argnum, size);
}

/// Stops measuring a call, which has succeeded or failed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MR_complexity_leave_func(proc_num: c_int, slot: c_int) {
    // SAFETY: the runtime makes one call at a time.
    experiment::leave(unsafe { Table::claim() }, proc_num, slot, counters());
}

/// Resumes measuring a call that is being asked for another solution.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn MR_complexity_redo_func(proc_num: c_int, slot: c_int) {
    // SAFETY: the runtime makes one call at a time.
    experiment::procedure(&mut unsafe { Table::claim() }, proc_num).redo(slot, counters());
}

// The commonest sizes take a few cycles, and one more if their code straddles a cache line. Stable
// Rust cannot align a function, but it can align the section that holds it.
std::arch::global_asm!(".pushsection .text.MR_term_size, \"ax\"", ".balign 64", ".popsection");
