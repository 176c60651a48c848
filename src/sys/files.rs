//! Writing files without endangering the host.

use std::ffi::CStr;
use std::io::Write;
use std::os::fd::{AsRawFd, FromRawFd};
use std::path::{Path, PathBuf};
use std::{fs, io, mem, ptr};

use super::process::has_limit;
use super::thread::uncancellable;

pub const DESCRIPTORS: &str = "/proc/self/fd/";

/// Replaces the contents of a file that exists. It is never empty in between, and is not emptied
/// first, which would make ext4 send it to the disk at once.
pub fn overwrite(path: &Path, bytes: &[u8]) -> io::Result<()> {
    without_signals(|| {
        let mut file = fs::File::options().write(true).open(path)?;
        file.write_all(bytes)?;
        file.set_len(bytes.len() as u64)
    })
}

/// Opens a file that stays open while messages are printed. In a host that has closed a standard
/// stream, it would otherwise take that stream's place and get them.
pub fn open(options: &fs::OpenOptions, path: &Path) -> io::Result<fs::File> {
    uncancellable(|| {
        let file = options.open(path)?;
        // A clone's descriptor is 3 or more.
        if file.as_raw_fd() > 2 { Ok(file) } else { file.try_clone() }
    })
}

/// Runs `write` so that a closed pipe or the file size limit is an error, not a signal that kills
/// the host, and so that the thread cannot be cancelled in it.
pub fn without_signals<T>(write: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    // SAFETY: all zeroes is a valid signal set.
    let [mut signal, mut mask]: [libc::sigset_t; 2] = unsafe { mem::zeroed() };
    // SAFETY: both sets are live, and only this thread's mask changes.
    unsafe {
        libc::sigaddset(&mut signal, libc::SIGXFSZ);
        libc::sigaddset(&mut signal, libc::SIGPIPE);
        libc::pthread_sigmask(libc::SIG_BLOCK, &signal, &mut mask);
    }
    let result = uncancellable(write);
    // SAFETY: as above. The wait has no time to block, and takes the signal that we raised.
    unsafe {
        if result.is_err() {
            uncancellable(|| libc::sigtimedwait(&signal, ptr::null_mut(), &mem::zeroed()));
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &mask, ptr::null_mut());
    }
    result
}

/// A file that needs no disk, that programs we start inherit, and that is no standard stream.
pub fn in_memory(name: &CStr) -> io::Result<fs::File> {
    let own = |descriptor| match descriptor {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: the descriptor is new, and nothing else owns it.
        _ => Ok(unsafe { fs::File::from_raw_fd(descriptor) }),
    };
    // SAFETY: the name is a C string.
    let file = own(unsafe { libc::memfd_create(name.as_ptr(), 0) })?;
    // SAFETY: the descriptor is open.
    own(unsafe { libc::fcntl(file.as_raw_fd(), libc::F_DUPFD, 3) })
}

/// A file in memory that the host can open by its path, and write without risk.
pub struct Scratch {
    path: PathBuf,
    _file: fs::File,
}

impl Scratch {
    /// `None` without `/proc`, or under a limit on the size of files, which holds for this one too.
    pub fn new() -> Option<Self> {
        let file = in_memory(c"dropstat").ok().filter(|_| !has_limit(libc::RLIMIT_FSIZE))?;
        // Unlike the first descriptor, a clone's is closed on `exec`.
        let _file = file.try_clone().ok()?;
        let path = PathBuf::from(format!("{DESCRIPTORS}{}", _file.as_raw_fd()));
        fs::File::create(&path).ok().map(|_| Self { path, _file })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// One that other processes can open too. In a sandbox, `/proc` may give this one another number.
    pub fn shared_path(&self) -> Option<PathBuf> {
        Some(fs::canonicalize(DESCRIPTORS).ok()?.join(self.path.file_name()?))
    }
}

pub extern "C" fn flush_c_streams() {
    // SAFETY: null stands for every open stream.
    unsafe { libc::fflush(ptr::null_mut()) };
}
