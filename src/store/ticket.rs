//! The list that `run` asks for of a compile under ccache or sccache: which files it read, and which
//! it added to the recording. With that, `run` can bring its figures back on a later hit.

use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::sys::{files, settings};

const VARIABLE: &CStr = c"DROPSTAT_TICKET";

/// Each line is one of these letters, a path and a NUL.
#[derive(Clone, Copy)]
pub enum Line {
    /// A file that the compiler or the assembler read.
    Input = b'i' as isize,
    /// A file of the recording, without which the figures are not whole.
    Figures = b'f' as isize,
    /// One that a later step may replace.
    Provisional = b'p' as isize,
}

pub(crate) fn is_wanted() -> bool {
    settings::get(VARIABLE).is_some()
}

pub(crate) fn add(kind: Line, path: &Path) {
    if is_wanted() {
        append(&[&[kind as u8], path.as_os_str().as_bytes(), b"\0"].concat());
    }
}

/// A list that lacks a line is removed, and then nothing more goes into it.
pub(crate) fn append(lines: &[u8]) {
    let Some(list) = settings::get(VARIABLE).map(OsStr::from_bytes) else { return };
    if files::without_signals(|| File::options().append(true).open(list)?.write_all(lines)).is_err()
    {
        let _ = std::fs::remove_file(list);
    }
}
