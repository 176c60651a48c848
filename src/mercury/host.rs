//! What the rest of the Mercury runtime provides: its table, its name and its way of failing.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::io;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use super::layout::MR_ComplexityProc;
use crate::sys::interpose::Definition;
pub use crate::sys::text;
use crate::sys::weak::weak_symbols;
use crate::sys::{files, process};

weak_symbols! {
    static PROCS: *mut *mut MR_ComplexityProc = "MR_complexity_procs";
    static PROC_COUNT: *mut c_int = "MR_num_complexity_procs";
    static PROGRAM: *mut *const c_char = "MR_progname";
    static FATAL_ERROR: Option<unsafe extern "C" fn(*const c_char, ...)> = "MR_fatal_error";
}

/// Stand-ins for the table's variables, so that the hot paths need not ask whether they exist.
static mut NO_PROCS: *mut MR_ComplexityProc = ptr::null_mut();
static mut NO_PROC_COUNT: c_int = 0;

static PROCS_FOUND: AtomicPtr<*mut MR_ComplexityProc> = AtomicPtr::new(&raw mut NO_PROCS);
static PROC_COUNT_FOUND: AtomicPtr<c_int> = AtomicPtr::new(&raw mut NO_PROC_COUNT);
static PROGRAM_FOUND: AtomicPtr<*const c_char> = AtomicPtr::new(ptr::null_mut());

/// Finds the runtime's variables. A runtime that came in through `dlopen` is too late for weak
/// references, and is found from `caller`: any address in a library that depends on it.
pub fn attach(caller: *const c_void) {
    fn find<T>(found: &AtomicPtr<T>, linked: *mut T, name: &CStr, caller: *const c_void) {
        // Pinned, with the caller's table, because a later fork reads them.
        let loaded = || Definition(NonNull::new(caller.cast_mut())?).pinned().sibling(name);
        let address = NonNull::new(linked).or_else(|| Some(loaded()?.pinned().0.cast()));
        if let Some(address) = address {
            found.store(address.as_ptr(), Relaxed);
        }
    }
    find(&PROCS_FOUND, PROCS, c"MR_complexity_procs", caller);
    find(&PROC_COUNT_FOUND, PROC_COUNT, c"MR_num_complexity_procs", caller);
    find(&PROGRAM_FOUND, PROGRAM, c"MR_progname", caller);
}

/// The runtime's table, which may be null, and its length. Empty until [`attach`].
#[inline(always)]
pub fn table() -> (*mut MR_ComplexityProc, c_int) {
    // SAFETY: it points to the runtime's variable or to its stand-in.
    (first_entry(), unsafe { PROC_COUNT_FOUND.load(Relaxed).read() })
}

#[inline(always)]
pub fn first_entry() -> *mut MR_ComplexityProc {
    // SAFETY: as above.
    unsafe { PROCS_FOUND.load(Relaxed).read() }
}

/// The name that the runtime gives the program in messages.
pub fn program() -> &'static [u8] {
    // SAFETY: the variable, where there is one, is null or a string that lasts.
    let name = unsafe { PROGRAM_FOUND.load(Relaxed).as_ref().and_then(|&name| text(name)) };
    name.unwrap_or_else(process::program_name)
}

/// A part of a message. Names are bytes, and reach standard error as they are.
pub trait Part {
    fn append_to(&self, line: &mut Vec<u8>);
}

impl Part for [u8] {
    fn append_to(&self, line: &mut Vec<u8>) {
        line.extend_from_slice(self);
    }
}

impl Part for str {
    fn append_to(&self, line: &mut Vec<u8>) {
        self.as_bytes().append_to(line);
    }
}

impl Part for c_int {
    fn append_to(&self, line: &mut Vec<u8>) {
        itoa::Buffer::new().format(*self).append_to(line);
    }
}

impl Part for io::Error {
    fn append_to(&self, line: &mut Vec<u8>) {
        // SAFETY: strerror returns a C string, which is copied at once.
        match self.raw_os_error().and_then(|code| unsafe { text(libc::strerror(code)) }) {
            Some(reason) => reason.append_to(line),
            None => self.to_string().append_to(line),
        }
    }
}

/// Prints its parts as one line on standard error.
macro_rules! complain {
    ($($part:expr),+) => {{
        use $crate::mercury::host::Part;
        let mut line = Vec::new();
        $($part.append_to(&mut line);)+
        $crate::mercury::host::print_line(line)
    }};
}

/// Complains under the program's name, and exits as Mercury does.
macro_rules! misuse {
    ($($part:expr),+) => {{
        $crate::mercury::host::complain!($crate::mercury::host::program(), ": ", $($part),+);
        std::process::exit(1)
    }};
}

pub(super) use {complain, misuse};

pub fn print_line(mut line: Vec<u8>) {
    line.push(b'\n');
    let write = || {
        // SAFETY: the pointer and length come from one vector.
        let written = unsafe { libc::write(2, line.as_ptr().cast(), line.len()) };
        usize::try_from(written).map_err(|_| io::Error::last_os_error())
    };
    // With standard error gone there is nobody left to tell.
    let _ = process::preserving_errno(|| files::without_signals(write));
}

/// Ends the program through the runtime, whose wording differs from release to release.
#[cold]
#[inline(never)]
pub fn fatal(message: &str) -> ! {
    if let (Some(fatal_error), Ok(message)) = (FATAL_ERROR, CString::new(message)) {
        // SAFETY: it takes a printf format and its arguments.
        unsafe { fatal_error(c"%s".as_ptr(), message.as_ptr()) };
    }
    files::flush_c_streams();
    complain!("Mercury runtime: ", message);
    std::process::exit(1)
}
