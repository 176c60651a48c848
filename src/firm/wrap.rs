//! The six calls under the names that the linker's `--wrap` gives them, for `libfirm.a`.
//!
//! Nothing here may refer to `ffi`: its archive member would clash with libFirm's own definitions.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_int};

use super::layout::{ir_graph, ir_node};
use super::session;

macro_rules! wrappers {
    ($($name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? = $call:ident;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) $(-> $result)? {
            // SAFETY: the caller meets the obligations of the function that this wraps.
            unsafe { session::$call($($argument),*) }
        }
    )*};
}

wrappers! {
    __wrap_stat_be_block_regpressure(
        irg: *mut ir_graph, block: *mut ir_node, pressure: c_int, class: *const c_char
    ) = pressure;
    __wrap_stat_be_block_sched_ready(irg: *mut ir_graph, block: *mut ir_node, nodes: c_int) = ready;
    __wrap_stat_be_block_stat_perm(
        class: *const c_char, registers: c_int, perm: *mut ir_node, block: *mut ir_node,
        size: c_int, real_size: c_int
    ) = perm;
    __wrap_stat_be_block_stat_permcycle(
        class: *const c_char, perm: *mut ir_node, block: *mut ir_node, is_chain: c_int,
        length: c_int, operations: c_int
    ) = part;
    __wrap_stat_is_active() -> c_int = is_active;
    __wrap_stat_dump_snapshot(name: *const c_char, phase: *const c_char) = dump_snapshot;
}
