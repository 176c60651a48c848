//! Puts a host's file into the folder that `DROPSTAT_DIR` names.

mod draft;
mod life;
pub mod selection;
pub mod step;
pub mod ticket;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub use draft::Draft;
pub use life::{Exit, Forks, Life};

use crate::sys::{process, settings};

/// The recording folder, or `None` when recording is off. A relative one stays where it was at
/// first, wherever the host goes.
pub fn folder() -> Option<PathBuf> {
    let named =
        OsStr::from_bytes(settings::get(c"DROPSTAT_DIR").filter(|_| !process::is_privileged())?);
    match Path::new(&named) {
        _ if named.is_empty() => None,
        folder if folder.is_absolute() => Some(named.into()),
        folder => Some(process::starting_folder()?.join(folder)),
    }
}
