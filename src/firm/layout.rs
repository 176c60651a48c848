//! The types that cross the C interface, as libFirm lays them out.

#![allow(non_camel_case_types)]

use std::ffi::{c_int, c_uint, c_void};
use std::mem::offset_of;

/// One function's graph. The library never looks inside.
pub enum ir_graph {}

/// A block or a permutation node. The library never looks inside.
pub enum ir_node {}

/// A count, which wraps at 2^32.
#[repr(C)]
pub struct counter_t {
    pub cnt: [c_uint; 1],
}

/// One key of a distribution table. It belongs to the table, and stays where it is until the table
/// is deleted.
#[repr(C)]
pub struct distrib_entry_t {
    pub cnt: counter_t,
    /// The object, or an integer key with its sign extended.
    pub object: *const c_void,
}

/// Receives two `distrib_entry_t`, and returns 0 if their objects are equal.
pub type distrib_cmp_fun =
    Option<unsafe extern "C" fn(elt: *const c_void, key: *const c_void) -> c_int>;

/// Returns the same number for equal objects.
pub type distrib_hash_fun = Option<unsafe extern "C" fn(object: *const c_void) -> c_uint>;

/// Visits one entry of a table.
pub type eval_distrib_entry_fun =
    Option<unsafe extern "C" fn(entry: *const distrib_entry_t, env: *mut c_void)>;

const _: () = {
    assert!(size_of::<counter_t>() == 4);
    assert!(size_of::<distrib_entry_t>() == 16);
    assert!(offset_of!(distrib_entry_t, object) == 8);
};
