//! The library's own messages: to the `dropstat run` above it, or else to standard error.

use std::io::{self, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::path::Path;
use std::time::Duration;
use std::{env, fmt};

/// Names the socket on which `run` listens. `cc` leaves it empty when there is no `run`.
const SOCKET: &str = "DROPSTAT_LOSS_SOCKET";

/// Reports a failure of ours. The host goes on.
macro_rules! warning {
    ($($arguments:tt)*) => { $crate::sys::log::write_warning(format_args!($($arguments)*)) };
}

/// Says how a host was attached, or why not, when `DROPSTAT_VERBOSE` is on.
macro_rules! verbose {
    ($($arguments:tt)*) => {
        if $crate::sys::log::switch_is_on("DROPSTAT_VERBOSE") {
            $crate::sys::log::write_line(format_args!($($arguments)*))
        }
    };
}

pub(crate) use {verbose, warning};

/// Whether an environment variable is set to anything but nothing or `0`.
pub fn switch_is_on(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|value| !value.is_empty() && value != "0")
}

/// Under `run` and `cc` standard error is the build's: configure reads it and ccache replays it.
pub fn write_warning(message: fmt::Arguments) {
    let _ = tell_run(&[b"warning", message.to_string().as_bytes()]);
    if env::var_os(SOCKET).is_none() || switch_is_on("DROPSTAT_VERBOSE") {
        write_line(message);
    }
}

/// What has happened to a host's `.partial` file.
#[derive(Clone, Copy)]
#[allow(dead_code)]
pub enum Fate {
    /// It was created, so it or the complete file must be there when the build ends.
    Begun,
    /// It could not be created.
    Lost,
    /// There was nothing to record.
    Withdrawn,
}

/// Lets `run` name a compile whose file never reaches the folder, or is removed from it.
#[allow(dead_code)]
pub fn tell_fate(fate: Fate, partial: &Path, unit: &[u8]) {
    let word: &[u8] = match fate {
        Fate::Begun => b"begun",
        Fate::Lost => b"lost",
        Fate::Withdrawn => b"withdrawn",
    };
    // Without `run` nobody listens.
    let _ = tell_run(&[word, partial.as_os_str().as_bytes(), unit]);
}

/// Sends one datagram of fields with NULs between, over a socket that needs no disk.
fn tell_run(fields: &[&[u8]]) -> io::Result<()> {
    let name = env::var_os(SOCKET).filter(|name| !name.is_empty());
    let address = SocketAddr::from_abstract_name(name.ok_or(io::ErrorKind::NotFound)?.as_bytes())?;
    let socket = UnixDatagram::unbound()?;
    socket.set_write_timeout(Some(Duration::from_secs(1)))?;
    socket.send_to_addr(&fields.join(&0), &address).map(drop)
}

pub fn write_line(message: fmt::Arguments) {
    // One write, so that the lines of a parallel build do not interleave.
    let line = format!("dropstat: {message}\n");
    // With standard error gone there is nobody left to tell.
    let _ = super::files::without_signals(|| RawStderr.write_all(line.as_bytes()));
}

/// Standard error without std's lock, which a forked child could find held.
struct RawStderr;

impl Write for RawStderr {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // SAFETY: the pointer and length come from one slice.
        let written = unsafe { libc::write(2, bytes.as_ptr().cast(), bytes.len()) };
        usize::try_from(written).map_err(|_| io::Error::last_os_error())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
