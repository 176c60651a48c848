//! Hands a command the process state that we were given, as `env` would.
//!
//! Before `main`, Rust's runtime ignores SIGPIPE and opens /dev/null on any closed standard stream.

#![allow(unsafe_code)]

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{mem, ptr};

use libc::c_int;

/// One bit for each signal number, and for each descriptor.
static IGNORED_SIGNALS: AtomicU64 = AtomicU64::new(0);
static CLOSED_STREAMS: AtomicU64 = AtomicU64::new(0);

const STANDARD_SIGNALS: std::ops::Range<c_int> = 1..32;

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_THE_RUNTIME: extern "C" fn() = remember;

extern "C" fn remember() {
    for signal in STANDARD_SIGNALS {
        // SAFETY: all zeroes is a valid action, and the call only fills it in.
        let handler = unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action);
            action.sa_sigaction
        };
        IGNORED_SIGNALS.fetch_or(u64::from(handler == libc::SIG_IGN) << signal, Relaxed);
    }
    for stream in 0..3 {
        // SAFETY: this only asks for the descriptor's flags.
        let is_closed = unsafe { libc::fcntl(stream, libc::F_GETFD) } == -1;
        CLOSED_STREAMS.fetch_or(u64::from(is_closed) << stream, Relaxed);
    }
}

pub fn was_ignored(signal: c_int) -> bool {
    IGNORED_SIGNALS.load(Relaxed) >> signal & 1 == 1
}

/// Turns a file size limit into errors of writing, which would otherwise kill us.
pub fn survive_file_size_limit() {
    // SAFETY: ignoring a signal runs no code.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// A command that starts with our original signals and streams. Such a command is also started
/// with `execvp`, which gives a script without `#!` to the shell.
pub fn command(words: &[std::ffi::OsString]) -> Command {
    let restore = || {
        for signal in [libc::SIGPIPE, libc::SIGXFSZ, libc::SIGCHLD] {
            // SAFETY: neither disposition runs code.
            unsafe {
                libc::signal(
                    signal,
                    if was_ignored(signal) { libc::SIG_IGN } else { libc::SIG_DFL },
                )
            };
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
