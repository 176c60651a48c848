//! The ways to read GCC's objects by their addresses.

#![allow(unsafe_code)]

use std::ffi::CStr;
use std::ptr;

use crate::gcc::host::layout::Address;
use crate::gcc::host::offsets::{VEC_ELEMENTS, VEC_LENGTH};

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
        let length = read::<u32>(vector + VEC_LENGTH) as usize;
        std::slice::from_raw_parts(ptr::with_exposed_provenance(vector + VEC_ELEMENTS), length)
    }
}
