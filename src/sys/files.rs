//! Writing files without endangering the host.

use std::path::Path;
use std::{fs, io, mem, ptr};

/// Replaces a file's contents.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    without_size_signal(|| fs::write(path, bytes))
}

/// Runs `write` so that passing the file size limit is an error, not a signal that kills the host.
pub fn without_size_signal<T>(write: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    // SAFETY: all zeroes is a valid signal set.
    let [mut signal, mut mask]: [libc::sigset_t; 2] = unsafe { mem::zeroed() };
    // SAFETY: both sets are live, and only this thread's mask changes.
    unsafe {
        libc::sigaddset(&mut signal, libc::SIGXFSZ);
        libc::pthread_sigmask(libc::SIG_BLOCK, &signal, &mut mask);
    }
    let result = write();
    // SAFETY: as above. The wait has no time to block, and takes the signal that we raised.
    unsafe {
        if result.is_err() {
            libc::sigtimedwait(&signal, ptr::null_mut(), &mem::zeroed());
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &mask, ptr::null_mut());
    }
    result
}
