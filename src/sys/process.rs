//! The host process: its name, its exit and its forks.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// A handler that the C library calls.
pub type Handler = extern "C" fn();

/// Runs `handler` at a normal exit, in forked children too.
pub fn at_exit(handler: Handler) {
    // SAFETY: the library is never unloaded, so the handler stays valid.
    unsafe { libc::atexit(handler) };
}

/// Like [`at_exit`], and the handler is told the status.
pub fn on_exit(handler: fn(c_int)) {
    unsafe extern "C" {
        fn on_exit(call: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    }
    extern "C" fn call(status: c_int, handler: *mut c_void) {
        // SAFETY: the argument is the function pointer passed below.
        let handler = unsafe { std::mem::transmute::<*mut c_void, fn(c_int)>(handler) };
        handler(status);
    }
    // SAFETY: the library is never unloaded, so both functions stay valid.
    unsafe { on_exit(call, handler as *mut c_void) };
}

/// Runs handlers before each fork, and after it in the parent and in the child.
pub fn at_fork(before: Option<Handler>, parent: Option<Handler>, child: Option<Handler>) {
    let [before, parent, child] =
        [before, parent, child].map(|handler| handler.map(|f| f as unsafe extern "C" fn()));
    // SAFETY: the library is never unloaded, so the handlers stay valid.
    unsafe { libc::pthread_atfork(before, parent, child) };
}

/// The last component of the name that the program was started under.
pub fn program_name() -> &'static [u8] {
    unsafe extern "C" {
        static program_invocation_short_name: *const c_char;
    }
    // SAFETY: the C library points it at a string that lasts as long as the process.
    unsafe { CStr::from_ptr(program_invocation_short_name) }.to_bytes()
}

/// The path that the program was started from, which unlike its first argument cannot lie.
pub fn program_path() -> &'static Path {
    // SAFETY: the kernel gives every process this string, and it lasts as long as the process.
    let path = unsafe { CStr::from_ptr(libc::getauxval(libc::AT_EXECFN) as *const c_char) };
    Path::new(OsStr::from_bytes(path.to_bytes()))
}

/// Whether the program has privileges that its caller, who chose its environment, lacks.
pub fn is_privileged() -> bool {
    // SAFETY: no preconditions.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

/// A number that no other process, container or machine will draw.
pub fn random() -> io::Result<u128> {
    let mut bytes = [0; 16];
    // SAFETY: the pointer and length come from one array.
    match unsafe { libc::getentropy(bytes.as_mut_ptr().cast(), bytes.len()) } {
        0 => Ok(u128::from_ne_bytes(bytes)),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Runs `work` and leaves `errno` as the host had it.
pub fn preserving_errno<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the C library gives each thread a valid errno.
    let saved = unsafe { *libc::__errno_location() };
    let result = work();
    // SAFETY: as above.
    unsafe { *libc::__errno_location() = saved };
    result
}
