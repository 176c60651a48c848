//! Hands a command the process state that we were given, as `env` would.
//!
//! Before `main`, Rust's runtime ignores SIGPIPE and opens /dev/null on any closed standard stream.

#![allow(unsafe_code)]

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use libc::c_int;

/// One bit for each signal number, and for each descriptor.
static IGNORED_SIGNALS: AtomicU64 = AtomicU64::new(0);
static CLOSED_STREAMS: AtomicU64 = AtomicU64::new(0);

/// glibc keeps this signal for its threads, and catches it in any process that starts one.
const SIGSETXID: c_int = 33;

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_THE_RUNTIME: extern "C" fn() = remember;

extern "C" fn remember() {
    for signal in 1..=SIGSETXID {
        IGNORED_SIGNALS
            .fetch_or(u64::from(handler(signal, None) == libc::SIG_IGN) << signal, Relaxed);
    }
    for stream in 0..3 {
        // SAFETY: this only asks for the descriptor's flags.
        let is_closed = unsafe { libc::fcntl(stream, libc::F_GETFD) } == -1;
        CLOSED_STREAMS.fetch_or(u64::from(is_closed) << stream, Relaxed);
    }
}

/// Returns a signal's handler, and sets it to be ignored or not. glibc's own calls refuse SIGSETXID.
fn handler(signal: c_int, ignore: Option<bool>) -> libc::sighandler_t {
    const MASK_BYTES: usize = 8;
    // The kernel's `sigaction` starts with the handler.
    let new = ignore.map(|ignore| [if ignore { libc::SIG_IGN } else { libc::SIG_DFL }, 0, 0, 0]);
    let (new, mut old) = (new.as_ref().map_or(ptr::null(), ptr::from_ref), [0; 4]);
    // SAFETY: both actions are large enough, and neither disposition runs code.
    unsafe { libc::syscall(libc::SYS_rt_sigaction, signal, new, &raw mut old, MASK_BYTES) };
    old[0]
}

pub fn was_ignored(signal: c_int) -> bool {
    IGNORED_SIGNALS.load(Relaxed) >> signal & 1 == 1
}

/// Turns a file size limit into errors of writing, which would otherwise kill us.
pub fn survive_file_size_limit() {
    handler(libc::SIGXFSZ, Some(true));
}

/// A command that starts with our original signals and streams. Such a command is also started
/// with `execvp`, which gives a script without `#!` to the shell.
pub fn command(words: &[std::ffi::OsString]) -> Command {
    let restore = || {
        for signal in [libc::SIGPIPE, libc::SIGXFSZ, libc::SIGCHLD, SIGSETXID] {
            handler(signal, Some(was_ignored(signal)));
        }
        for stream in (0..3).filter(|stream| CLOSED_STREAMS.load(Relaxed) >> stream & 1 == 1) {
            // SAFETY: the descriptor is the runtime's /dev/null, and stays open should `exec` fail.
            unsafe { libc::fcntl(stream, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
        Ok(())
    };
    let mut command = Command::new(&words[0]);
    // SAFETY: `restore` makes only calls that are safe between `fork` and `exec`.
    unsafe { command.args(&words[1..]).pre_exec(restore) };
    command
}
