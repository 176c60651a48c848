//! The library's own messages: to the `dropstat run` above it, or else to standard error.

use std::ffi::CStr;
use std::fmt;
use std::io::{self, IoSlice};
use std::os::fd::{AsRawFd, RawFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::path::Path;
use std::time::Duration;

use super::settings;

/// Names the socket on which `run` listens. `cc` leaves it empty when there is no `run`.
const SOCKET: &CStr = c"DROPSTAT_LOSS_SOCKET";

/// Reports a failure of ours. The host goes on.
macro_rules! warning {
    ($($arguments:tt)*) => { $crate::sys::log::write_warning(format_args!($($arguments)*)) };
}

/// Says how a host was attached, or why not, when `DROPSTAT_VERBOSE` is on.
macro_rules! verbose {
    ($($arguments:tt)*) => {
        if $crate::sys::log::switch_is_on(c"DROPSTAT_VERBOSE") {
            $crate::sys::log::write_line(format_args!($($arguments)*))
        }
    };
}

pub(crate) use {verbose, warning};

/// Whether an environment variable is set to anything but nothing or `0`.
pub fn switch_is_on(variable: &CStr) -> bool {
    settings::get(variable).is_some_and(|value| !matches!(value, b"" | b"0"))
}

pub fn write_warning(message: fmt::Arguments) {
    write_text(&message.to_string());
}

/// As [`warning!`], with no allocation and no lock, so that a signal handler can call it.
pub fn write_static(message: &'static str) {
    write_text(message);
}

/// Under `run` and `cc` standard error is the build's: configure reads it and ccache replays it.
fn write_text(message: &str) {
    tell_run([b"warning\0", message.as_bytes()]);
    if settings::get(SOCKET).is_none() || switch_is_on(c"DROPSTAT_VERBOSE") {
        print(message);
    }
}

/// What has happened to a host's `.partial` file.
#[derive(Clone, Copy)]
pub enum Fate {
    /// It was created, so it or the complete file must be there when the build ends.
    Begun,
    /// It could not be created.
    Lost,
    /// There was nothing to record.
    Withdrawn,
}

/// Lets `run` name a compile whose file never reaches the folder, or is removed from it.
pub fn tell_fate(fate: Fate, partial: &Path, unit: &[u8]) {
    let word: &[u8] = match fate {
        Fate::Begun => b"begun",
        Fate::Lost => b"lost",
        Fate::Withdrawn => b"withdrawn",
    };
    tell_run([word, b"\0", partial.as_os_str().as_bytes(), b"\0", unit]);
}

/// Sends one datagram of fields with NULs between, over a socket that needs no disk.
fn tell_run<const PARTS: usize>(parts: [&[u8]; PARTS]) {
    let Some(name) = settings::get(SOCKET).filter(|name| !name.is_empty()) else { return };
    // If `run` has ended, there is nobody left to tell.
    let _ = super::thread::uncancellable(|| {
        let socket = UnixDatagram::unbound()?;
        socket.set_write_timeout(Some(Duration::from_secs(1)))?;
        socket.connect_addr(&SocketAddr::from_abstract_name(name)?)?;
        write_at_once(socket.as_raw_fd(), parts)
    });
}

/// Whether a `run` was above this process when it started.
pub fn has_run() -> bool {
    settings::get(SOCKET).is_some_and(|name| !name.is_empty())
}

/// Sends one datagram, and waits for an answer for as long as `run` lives.
pub fn wait_for_run(question: &[u8]) -> Option<()> {
    let run = SocketAddr::from_abstract_name(settings::get(SOCKET)?).ok()?;
    let own = SocketAddr::from_abstract_name(format!("dropstat-{:x}", super::process::random()));
    let socket = UnixDatagram::bind_addr(&own.ok()?).ok()?;
    socket.set_read_timeout(Some(Duration::from_secs(1))).ok()?;
    socket.connect_addr(&run).and_then(|()| socket.send(question)).ok()?;
    while socket.recv(&mut [0]).is_err() {
        socket.send(b"waiting").ok()?;
    }
    Some(())
}

pub fn write_line(message: fmt::Arguments) {
    print(&message.to_string());
}

/// Not through std, whose lock a forked child could find held.
fn print(message: &str) {
    // With standard error gone there is nobody left to tell.
    let _ = super::files::without_signals(|| {
        write_at_once(2, [b"dropstat: ", message.as_bytes(), b"\n"])
    });
}

/// One write, so that the lines of a parallel build do not interleave.
fn write_at_once<const PARTS: usize>(file: RawFd, parts: [&[u8]; PARTS]) -> io::Result<()> {
    // SAFETY: an `IoSlice` has the layout of an `iovec`.
    match unsafe { libc::writev(file, parts.map(IoSlice::new).as_ptr().cast(), PARTS as _) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
