//! The library's own messages: one line each, on standard error.

use std::io::{self, Write};
use std::{env, fmt};

/// Reports a failure of ours. The host goes on.
macro_rules! warning {
    ($($arguments:tt)*) => { $crate::sys::log::write_line(format_args!($($arguments)*)) };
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
