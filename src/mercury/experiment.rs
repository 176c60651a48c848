//! Checks each use of the runtime's table, and writes it out.

#![allow(unsafe_code)]
// The slow paths have the C convention only so that they cannot unwind. The fast paths then reach
// them by a jump, and need no frame.
#![allow(improper_ctypes_definitions)]

use std::ffi::{c_char, c_int};
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::Relaxed};

use super::host::{self, complain, misuse};
use super::layout::{MR_ComplexityArgInfo, MR_ComplexityProc};
use super::slots::{Counters, Procedure};
use super::table::Table;
use super::{files, recording};
use crate::store::{Exit, Forks, Life};
use crate::sys::guard;
use crate::sys::log::{verbose, warning};

static LIFE: Life =
    Life::new(Exit::Finish(explain_loss), Forks { in_child: disown_calls, ..Forks::NOTHING });

/// # Safety
/// `name` is a C string. `arguments` is null or `argument_count` entries that last.
pub unsafe fn initialise(
    mut table: Table,
    number: c_int,
    name: *const c_char,
    size_count: c_int,
    argument_count: c_int,
    arguments: *const MR_ComplexityArgInfo,
) {
    host::attach(name.cast());
    let Some(entry) = table.entry(number) else { no_such_procedure(number) };
    // SAFETY: the caller's promise.
    unsafe { require_name(entry, number, name) };
    if entry.MR_clp_num_profiled_args >= 0 {
        misuse!("proc_num ", number, ": duplicate initialization");
    }
    if size_count < 0 {
        misuse!("proc_num ", number, ": bad num_profiled_args");
    }
    entry.MR_clp_num_profiled_args = size_count;
    entry.MR_clp_num_args = argument_count;
    entry.MR_clp_arg_infos = arguments;
    // SAFETY: the name and the count were checked, and the caller vouches for the arguments.
    unsafe { Procedure::initialise(entry) };

    static HAS_STARTED: AtomicBool = AtomicBool::new(false);
    if !HAS_STARTED.swap(true, Relaxed) {
        guard::shielded(|| {
            verbose!("mercury: measuring procedures in place of mercury_term_size.o");
            LIFE.watch();
            LIFE.announce(recording::origin(), recording::origin().program);
        });
    }
}

/// The draft stays open, since one of the runtime's own exit handlers may yet write.
fn explain_loss() {
    LIFE.with_draft(|draft| draft.explain("it exited before it wrote its measurements"));
}

fn disown_calls() {
    // SAFETY: the child has one thread, which is in `fork`.
    unsafe { Table::claim() }.procedures().for_each(|mut procedure| procedure.disown_calls());
}

pub fn require_all_initialised(mut table: Table) {
    host::attach(ptr::null());
    let mut missing =
        table.entries().iter().filter(|entry| entry.MR_clp_num_profiled_args < 0).peekable();
    if missing.peek().is_some() {
        let heading = ": the following procedures are not available for complexity experiment:";
        complain!(host::program(), heading);
        missing.for_each(|entry| complain!(name_of(entry)));
        std::process::exit(1);
    }
}

/// # Safety
/// `name` is a C string.
#[inline(always)]
pub unsafe fn is_active(
    mut table: Table,
    expected_count: c_int,
    number: c_int,
    name: *const c_char,
    size_count: c_int,
) -> c_int {
    if table.entries().len() == expected_count as usize
        && let Some(mut procedure) = table.procedure(number)
        && procedure.size_count() == size_count as usize
        && procedure.is_known_as(name.addr())
    {
        return procedure.activity();
    }
    // SAFETY: the caller's promise.
    unsafe { is_active_with_diagnosis(expected_count, number, name, size_count, table) }
}

/// Makes the same checks in Mercury's order, which decides the message.
#[inline(never)]
unsafe extern "C" fn is_active_with_diagnosis(
    expected_count: c_int,
    number: c_int,
    name: *const c_char,
    size_count: c_int,
    mut table: Table,
) -> c_int {
    if table.entries().is_empty() {
        host::attach(name.cast());
    }
    if host::table().1 != expected_count {
        unprepared();
    }
    let Some(entry) = table.entry(number) else { no_such_procedure(number) };
    // SAFETY: the caller's promise.
    unsafe { require_name(entry, number, name) };
    if entry.MR_clp_num_profiled_args != size_count {
        misuse!("proc_num ", number, ": bad num_profiled_inputs");
    }
    let activity = entry.MR_clp_is_active;
    if let Some(mut procedure) = table.procedure(number) {
        procedure.note_name(name.addr());
    }
    activity
}

#[inline(always)]
pub fn procedure(table: &mut Table, number: c_int) -> Procedure<'_> {
    table.procedure(number).unwrap_or_else(|| no_such_procedure(number))
}

/// The entry that began a call last. It need not be checked again for that call's next steps.
static LAST_CALLED: AtomicPtr<MR_ComplexityProc> = AtomicPtr::new(NEVER_AN_ENTRY);
const NEVER_AN_ENTRY: *mut MR_ComplexityProc = ptr::dangling_mut();

#[inline(always)]
pub fn call(mut table: Table, number: c_int, now: Counters) -> c_int {
    let mut procedure = procedure(&mut table, number);
    LAST_CALLED.store(procedure.address(), Relaxed);
    procedure.call(now)
}

#[inline(always)]
pub fn fill(
    mut table: Table,
    address: *mut MR_ComplexityProc,
    slot: c_int,
    argument: c_int,
    size: c_int,
) {
    if address != LAST_CALLED.load(Relaxed) {
        return check_and_fill(table, address, slot, argument, size);
    }
    // SAFETY: `call` found the procedure there.
    unsafe { table.known_procedure(address) }.fill(slot, argument, size);
}

#[inline(always)]
pub fn leave(mut table: Table, number: c_int, slot: c_int, now: Counters) {
    let address = host::first_entry().wrapping_add(number as u32 as usize);
    if address != LAST_CALLED.load(Relaxed) {
        return check_and_leave(table, number, slot, now[0], now[1], now[2]);
    }
    // SAFETY: `call` found the procedure there.
    unsafe { table.known_procedure(address) }.leave(slot, now);
}

#[cold]
#[inline(never)]
extern "C" fn check_and_leave(
    mut table: Table,
    number: c_int,
    slot: c_int,
    words: c_int,
    cells: c_int,
    ticks: c_int,
) {
    procedure(&mut table, number).leave(slot, [words, cells, ticks]);
}

#[cold]
#[inline(never)]
extern "C" fn check_and_fill(
    mut table: Table,
    address: *mut MR_ComplexityProc,
    slot: c_int,
    argument: c_int,
    size: c_int,
) {
    let entries = table.entries();
    // Rotating turns an address between two entries into a huge number.
    let offset = address.addr().wrapping_sub(entries.as_ptr().addr());
    let number = offset.rotate_right(size_of::<MR_ComplexityProc>().ilog2());
    if number >= entries.len() {
        not_in_table();
    }
    procedure(&mut table, number as c_int).fill(slot, argument, size);
}

pub fn write(mut table: Table) {
    let mut procedures: Vec<_> = table.procedures().collect();
    if procedures.is_empty() {
        return;
    }
    for procedure in &mut procedures {
        let unfinished = procedure.unfinished_calls();
        if unfinished > 0 {
            warning!(
                "{}: no row for {unfinished} unfinished call{}; after an exception, later calls \
                 go unmeasured",
                procedure.name().escape_ascii(),
                if unfinished == 1 { "" } else { "s" }
            );
        }
    }
    files::write(&mut procedures);
    if let Some(draft) = LIFE.take_or_begin(recording::origin(), recording::origin().program) {
        draft.complete(recording::encode(&mut procedures));
    }
}

fn name_of(entry: &MR_ComplexityProc) -> &[u8] {
    // SAFETY: the runtime's names are C strings that last.
    unsafe { host::text(entry.MR_clp_full_proc_name) }.unwrap_or_default()
}

#[inline(always)]
unsafe fn require_name(entry: &MR_ComplexityProc, number: c_int, name: *const c_char) {
    let listed = entry.MR_clp_full_proc_name;
    // The linker often merges the two strings.
    // SAFETY: both are C strings.
    if name != listed && unsafe { libc::strcmp(name, listed) } != 0 {
        // SAFETY: the caller's promise.
        unsafe { wrong_name(entry, number, name) };
    }
}

#[cold]
#[inline(never)]
unsafe fn wrong_name(entry: &MR_ComplexityProc, number: c_int, name: *const c_char) -> ! {
    // SAFETY: the caller's promise.
    let name = unsafe { host::text(name) }.unwrap_or_default();
    misuse!("proc_num ", number, " is ", name_of(entry), ": expected ", name)
}

#[cold]
#[inline(never)]
fn no_such_procedure(number: c_int) -> ! {
    host::attach(ptr::null());
    match host::table() {
        (table, _) if table.is_null() => unprepared(),
        (_, count) if number >= count => misuse!("proc_num ", number, " >= num_procs ", count),
        _ if number < 0 => misuse!("proc_num ", number, " < 0"),
        _ => misuse!("proc_num ", number, ": not initialized"),
    }
}

#[cold]
#[inline(never)]
fn not_in_table() -> ! {
    host::attach(ptr::null());
    misuse!("a size was given for a procedure that is not an initialized part of the experiment")
}

fn unprepared() -> ! {
    misuse!("executable wasn't fully prepared for complexity experiment")
}
