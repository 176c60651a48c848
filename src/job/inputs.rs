//! Hears of the files that a compiler or an assembler opens: to list those that it reads on a
//! [ticket](crate::store::ticket), and to give it those of an [overlay](super::overlay).

#![allow(unsafe_code)]

use std::env;
use std::ffi::{CStr, CString, c_char, c_int, c_uint};
use std::os::unix::ffi::OsStrExt;
use std::sync::{Mutex, Once};

use super::overlay;
use crate::store::ticket::{self, Line};
use crate::sys::process::AtExit;
use crate::sys::{guard, lock, patch};

struct Inputs(Mutex<Vec<u8>>);

static INPUTS: Inputs = Inputs(Mutex::new(Vec::new()));

/// Call it before the program starts.
pub fn watch() {
    static ONCE: Once = Once::new();
    if !ticket::is_wanted() && overlay::folder().is_none() {
        return;
    }
    ONCE.call_once(|| {
        env::current_exe().iter().for_each(|program| add(program.as_os_str().as_bytes()));
        INPUTS.hook_exit();
        let (open, open_stream) = (open as *const (), open_stream as *const ());
        // SAFETY: on a 64-bit system the two of each pair are one function, with this signature.
        unsafe {
            patch::redirect_imports(&[
                (b"open", open),
                (b"open64", open),
                (b"fopen", open_stream),
                (b"fopen64", open_stream),
            ])
        };
    });
}

/// The mode is in a register whether it was given or not.
unsafe extern "C" fn open(path: *const c_char, flags: c_int, mode: c_uint) -> c_int {
    // SAFETY: it is the program's own call, and a path that opens is a C string.
    unsafe {
        let other = stand_in(path, flags & libc::O_ACCMODE == libc::O_RDONLY);
        let file = libc::open(other.as_ref().map_or(path, |it| it.as_ptr()), flags, mode);
        if file >= 0 && flags & libc::O_ACCMODE == libc::O_RDONLY {
            add(CStr::from_ptr(path).to_bytes());
        }
        file
    }
}

unsafe extern "C" fn open_stream(path: *const c_char, mode: *const c_char) -> *mut libc::FILE {
    // SAFETY: as above.
    unsafe {
        let other = stand_in(path, mode.read() as u8 == b'r');
        let stream = libc::fopen64(other.as_ref().map_or(path, |it| it.as_ptr()), mode);
        if !stream.is_null() && mode.read() as u8 == b'r' {
            add(CStr::from_ptr(path).to_bytes());
        }
        stream
    }
}

/// # Safety
/// The path is a C string, or null.
unsafe fn stand_in(path: *const c_char, is_read: bool) -> Option<CString> {
    let folder = overlay::folder().filter(|_| !path.is_null())?;
    // SAFETY: the caller's promise.
    guard::shielded(|| overlay::stand_in(folder, unsafe { CStr::from_ptr(path) }, is_read))?
}

fn add(path: &[u8]) {
    guard::shielded(|| lock(&INPUTS.0).extend([Line::Input as u8].iter().chain(path).chain(b"\0")));
}

impl AtExit for Inputs {
    fn at_exit(&'static self, _: c_int) {
        // Without its inputs, a ticket is never kept.
        if let Some(lines) = self.0.try_lock().ok().filter(|_| guard::failure().is_none()) {
            guard::shielded(|| ticket::append(&lines));
        }
    }
}
