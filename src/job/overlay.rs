//! Lets `dropstat try` give a compiler edited files, while the user's own stay as they are.

use std::ffi::{CStr, CString, OsStr};
use std::fs::{self, Metadata};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::sys::{process, settings};

/// It names a folder that has the edited files, and is the only one that the compiler may write in.
pub const VARIABLE: &CStr = c"DROPSTAT_OVERLAY";

pub(super) fn folder() -> Option<&'static Path> {
    let folder = settings::get(VARIABLE).filter(|_| !process::is_privileged())?;
    Some(Path::new(OsStr::from_bytes(folder)))
}

/// Where the edited form of a file lies, by whichever name the file is opened.
pub fn place_of(folder: &Path, original: &Metadata) -> PathBuf {
    let [mut device, mut inode] = [itoa::Buffer::new(); 2];
    folder.join([device.format(original.dev()), "-", inode.format(original.ino())].concat())
}

/// What to open instead, if anything.
pub(super) fn stand_in(folder: &Path, path: &CStr, is_read: bool) -> Option<CString> {
    let path = Path::new(OsStr::from_bytes(path.to_bytes()));
    if !is_read {
        return (!path.starts_with(folder) && !path.starts_with("/dev"))
            .then(|| c"/dev/null".into());
    }
    let edited = Some(place_of(folder, &fs::metadata(path).ok()?)).filter(|it| it.exists())?;
    CString::new(edited.into_os_string().into_vec()).ok()
}
