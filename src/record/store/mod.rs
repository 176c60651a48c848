//! Puts a host's file into the folder that `DROPSTAT_DIR` names.

mod draft;
mod life;

use std::env;
use std::path::{Path, PathBuf};

use once_cell::race::OnceBox;

pub use draft::Draft;
pub use life::{Exit, Forks, Life};

use crate::sys::process;

/// The recording folder, or `None` when recording is off.
pub fn folder() -> Option<PathBuf> {
    /// A relative folder stays where it was at first, wherever the host goes.
    static START: OnceBox<Option<PathBuf>> = OnceBox::new();
    let named = env::var_os("DROPSTAT_DIR").filter(|_| !process::is_privileged())?;
    match Path::new(&named) {
        _ if named.is_empty() => None,
        folder if folder.is_absolute() => Some(named.into()),
        folder => Some(START.get_or_init(|| env::current_dir().ok().into()).as_ref()?.join(folder)),
    }
}
