//! What every host needs from the operating system and the dynamic linker.

#![allow(unsafe_code)]

pub mod arch;
pub mod arguments;
// The loader uses the rest of these two.
#[allow(dead_code)]
mod c_text;
pub mod clock;
pub mod detour;
#[allow(dead_code)]
mod elf;
pub mod files;
pub mod fork;
pub mod guard;
pub mod image;
pub mod interpose;
pub mod interrupted;
pub mod loaded;
pub mod log;
pub mod memory;
pub mod out_of_memory;
pub mod patch;
pub mod process;
pub mod published;
pub mod quick_exit;
pub mod restart;
// The loader uses the rest of this one.
#[allow(dead_code)]
pub mod settings;
pub mod thread;
pub mod vector;
pub mod weak;

use std::ffi::{CStr, c_char};
use std::sync::{Mutex, MutexGuard, PoisonError};

use arch::relocation;

/// Locks even after a panic, which [`guard`] has reported and which keeps the data unrecorded.
#[inline]
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// # Safety
/// `string` is null, or a C string that outlives `'a`.
#[inline]
pub unsafe fn text<'a>(string: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise.
    (!string.is_null()).then(|| unsafe { CStr::from_ptr(string) }.to_bytes())
}
