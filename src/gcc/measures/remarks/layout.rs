//! Where GCC 9 to 16 keep the fields that we read, and the ways to read them.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;

use crate::gcc::measures::events::variable;

/// The address of one of GCC's objects.
pub type Address = usize;

/// Byte offsets that are the same in every release.
pub mod at {
    pub const EDGE_CALLER: usize = 8;
    pub const EDGE_CALLEE: usize = 16;
    pub const EDGE_NEXT_CALLEE: usize = 48;
    pub const EDGE_STATEMENT: usize = 56;
    pub const EDGE_INLINE_FAILED: usize = 80;
    pub const DECL_LOCATION: usize = 24;
    pub const IDENTIFIER_TEXT: usize = 24;
    pub const PASS_NAME: usize = 16;
    pub const FUNCTION_LOOPS: usize = 32;
    pub const LOOPS_ARRAY: usize = 8;
    /// One of these is a node's declaration. It moved in GCC 16.
    pub const NODE_DECL: [usize; 2] = [16, 40];
}

/// Byte offsets that moved when locations grew to 64 bits, in GCC 15.
pub struct Layout {
    pub is_wide: bool,
    pub statement_location: usize,
    pub statement_block: usize,
    pub block_call_site: usize,
    pub block_parent: usize,
    pub block_origin: usize,
    pub decl_name: usize,
    pub decl_symbol: usize,
    pub decl_node: usize,
    pub node_calls: usize,
    pub node_indirect_calls: usize,
    pub item_text: usize,
}

pub const NARROW: Layout = Layout {
    is_wide: false,
    statement_location: 8,
    statement_block: 16,
    block_call_site: 20,
    block_parent: 56,
    block_origin: 64,
    decl_name: 32,
    decl_symbol: 120,
    decl_node: 128,
    node_calls: 120,
    node_indirect_calls: 136,
    item_text: 8,
};

pub const WIDE: Layout = Layout {
    is_wide: true,
    statement_location: 16,
    statement_block: 24,
    block_call_site: 24,
    block_parent: 64,
    block_origin: 72,
    decl_name: 40,
    decl_symbol: 128,
    decl_node: 136,
    node_calls: 128,
    node_indirect_calls: 144,
    item_text: 16,
};

/// The tree code of a scope.
pub const BLOCK: u16 = 4;

/// `expanded_location`
#[repr(C)]
pub struct Expanded {
    pub file: *const c_char,
    pub line: c_int,
    pub column: c_int,
    pub block: Address,
    pub is_system: bool,
}

/// `dump_user_location_t`
#[repr(C)]
pub struct UserLocation {
    _count: u64,
    pub location: u64,
}

pub fn address(variable_name: &CStr) -> Option<Address> {
    variable::<c_void>(variable_name).map(|found| found.as_ptr().expose_provenance())
}

/// # Safety
/// A `T` is at the address.
pub unsafe fn read<T>(address: Address) -> T {
    // SAFETY: the caller's promise.
    unsafe { ptr::with_exposed_provenance::<T>(address).read() }
}

/// The pointer at an offset in an object, or null for no object.
///
/// # Safety
/// The object is null, or live and that long.
pub unsafe fn follow(object: Address, offset: usize) -> Address {
    // SAFETY: the caller's promise.
    if object == 0 { 0 } else { unsafe { read(object + offset) } }
}

/// # Safety
/// The address is null or that of a C string which outlives the result.
pub unsafe fn text<'a>(address: Address) -> &'a [u8] {
    let start = ptr::with_exposed_provenance(address);
    // SAFETY: the caller's promise.
    if address == 0 { b"" } else { unsafe { CStr::from_ptr(start) }.to_bytes() }
}

/// # Safety
/// The address is null or that of one of GCC's vectors of pointers, which outlives the result.
pub unsafe fn elements<'a>(vector: Address) -> &'a [Address] {
    if vector == 0 {
        return &[];
    }
    // SAFETY: the caller's promise. The capacity and the length come before the elements.
    unsafe {
        let length = read::<u32>(vector + 4) as usize;
        std::slice::from_raw_parts(ptr::with_exposed_provenance(vector + 8), length)
    }
}
