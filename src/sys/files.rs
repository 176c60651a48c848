//! Writing files without endangering the host.

use std::ffi::CStr;
use std::os::fd::FromRawFd;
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

/// Whether the process has a limit on the size of its files.
pub fn size_is_limited() -> bool {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: the pointer is to a live rlimit.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur != libc::RLIM_INFINITY
}

/// A file that needs no disk, and that programs we start inherit.
pub fn in_memory(name: &CStr) -> io::Result<fs::File> {
    // SAFETY: the name is a C string.
    match unsafe { libc::memfd_create(name.as_ptr(), 0) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: the descriptor is new, and nothing else owns it.
        descriptor => Ok(unsafe { fs::File::from_raw_fd(descriptor) }),
    }
}

pub extern "C" fn flush_c_streams() {
    // SAFETY: null stands for every open stream.
    unsafe { libc::fflush(ptr::null_mut()) };
}
