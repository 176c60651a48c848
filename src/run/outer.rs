//! A run inside another run, whose recording must have these compiles too.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use dropstat::record::{PARTIAL_EXTENSION, fact};

use super::entry::Entry;
use super::folder;
use super::preload::handover;

const UNFINISHED: &str =
    "a dropstat run inside this one was killed, or could not hand its files over";

pub struct Outer {
    folder: PathBuf,
    /// Makes the outer recording a partial one until it has our files.
    mark: Option<PathBuf>,
}

impl Outer {
    /// `None` if there is no run above this one, or it shares our folder.
    pub fn find(own_folder: &Path) -> Option<Self> {
        // A server that the build started has left the process tree, and kept the environment.
        let inherited = || {
            env::var_os("DROPSTAT_LOSS_SOCKET").filter(|socket| !socket.is_empty())?;
            env::var_os("DROPSTAT_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from)
        };
        let folder = handover::find().and_then(|settings| settings.folder()).or_else(inherited)?;
        if folder
            .canonicalize()
            .is_ok_and(|it| own_folder.canonicalize().is_ok_and(|own| own == it))
        {
            return None;
        }
        let mark =
            folder::mark(&folder, "inner", b"", vec![(fact::MISSING, UNFINISHED.into())]).ok();
        Some(Self { folder, mark })
    }

    pub fn hand_over<'a>(self, files: impl Iterator<Item = &'a Entry>) {
        // The build may have cleaned the folder away.
        let _ = fs::create_dir_all(&self.folder);
        if files.filter(|entry| self.copy(&entry.file).is_err()).count() == 0 {
            folder::remove(&self.mark);
        }
    }

    /// Under the same name, so that a file which two runs hand over is there once.
    fn copy(&self, file: &Path) -> io::Result<()> {
        let copy = self.folder.join(file.file_name().unwrap_or_default());
        if copy.exists() {
            return Ok(());
        }
        let partial = format!("inner-{:032x}.{PARTIAL_EXTENSION}", folder::random());
        let partial = self.folder.join(partial);
        fs::copy(file, &partial).and_then(|_| fs::rename(&partial, copy))
    }
}
