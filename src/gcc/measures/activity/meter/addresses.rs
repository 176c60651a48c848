//! Puts the pages of GCC's collector at the same addresses in every run. Many of its tables are
//! keyed by address, and when one is rebuilt depends on which keys have collided.

#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::sys::image::Image;
use crate::sys::{patch, restart};

/// Far from the program, its libraries and its precompiled header, and within 39 bits.
static NEXT: AtomicUsize = AtomicUsize::new(0x30_0000_0000);
/// That of the largest pages.
const ALIGNMENT: usize = 64 << 10;

/// Call it before the program starts.
pub fn make_repeatable(program: &Image) {
    // SAFETY: on a 64-bit system the two are one function, with this signature.
    unsafe { patch::redirect_imports_of(program, &[(b"mmap", map as _), (b"mmap64", map as _)]) }
}

unsafe extern "C" fn map(
    mut place: *mut c_void,
    bytes: usize,
    protection: c_int,
    flags: c_int,
    file: c_int,
    offset: libc::off_t,
) -> *mut c_void {
    if place.is_null() && flags == libc::MAP_PRIVATE | libc::MAP_ANONYMOUS {
        let room = bytes.checked_next_multiple_of(ALIGNMENT).unwrap_or(0);
        place = ptr::without_provenance_mut(NEXT.fetch_add(room, Relaxed));
    }
    // This has taken the place of the function that watches for a memory limit, so it calls that.
    // SAFETY: it is the program's own call. The place is a hint, which the kernel ignores if it is taken.
    unsafe { restart::mmap(place, bytes, protection, flags, file, offset) }
}
