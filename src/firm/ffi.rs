//! The backend calls under libFirm's names. Each yields to a namesake that is not libFirm's.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_int};

use super::host::{is_host, is_libfirm};
use super::layout::{ir_graph, ir_node};
use super::session;
use crate::sys::interpose::yielding;

// An archive member of their own, for programs that take the other six from `libfirm.a`.
#[path = "table_ffi.rs"]
mod tables;

/// Notes the register pressure of one class in a block. A snapshot shows the first value given for
/// them, and a recording the highest.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stat_be_block_regpressure(
    irg: *mut ir_graph,
    block: *mut ir_node,
    pressure: c_int,
    class_name: *const c_char,
) {
    yielding!(c"stat_be_block_regpressure", is_host, session::pressure)
}

/// Counts one scheduling step at which `num_ready` nodes were ready.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stat_be_block_sched_ready(
    irg: *mut ir_graph,
    block: *mut ir_node,
    num_ready: c_int,
) {
    yielding!(c"stat_be_block_sched_ready", is_host, session::ready)
}

/// Describes a permutation of `size` values, `real_size` of which change register, in a class of
/// `n_regs` registers. The last description stands. `perm` is only a key.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stat_be_block_stat_perm(
    class_name: *const c_char,
    n_regs: c_int,
    perm: *mut ir_node,
    block: *mut ir_node,
    size: c_int,
    real_size: c_int,
) {
    yielding!(c"stat_be_block_stat_perm", is_host, session::perm)
}

/// Counts one part of a permutation, of length `size`: a chain that took `n_ops` copies or, if
/// `is_chain` is 0, a cycle that took `n_ops` exchanges.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stat_be_block_stat_permcycle(
    class_name: *const c_char,
    perm: *mut ir_node,
    block: *mut ir_node,
    is_chain: c_int,
    size: c_int,
    n_ops: c_int,
) {
    yielding!(c"stat_be_block_stat_permcycle", is_host, session::part)
}

/// Whether statistics are on: libFirm's answer, or 1 without libFirm. While they are off, the four
/// calls above and snapshots do nothing.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stat_is_active() -> c_int {
    yielding!(c"stat_is_active", is_libfirm, session::is_active)
}

/// Writes all that has been noted so far to `firmstat-PHASE-FILE.txt` in the folder of `name`,
/// whose last component is FILE. Nothing is cleared. NULL stands for the empty string. A failure is
/// one line on standard error.
#[unsafe(naked)]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn stat_dump_snapshot(name: *const c_char, phase: *const c_char) {
    yielding!(c"stat_dump_snapshot", is_host, session::dump_snapshot)
}
