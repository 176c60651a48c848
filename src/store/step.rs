//! A file that is known in full when it is written. Announcing it, as a compile does, would only
//! wake `run`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::ticket::{self, Line};
use crate::record::{PARTIAL_EXTENSION, STEP_EXTENSION, Writer};
use crate::sys::files;
use crate::sys::log::warning;

pub fn path(host: &[u8], id: u128) -> Option<PathBuf> {
    Some(super::folder()?.join(format!("{}-{id:032x}.{STEP_EXTENSION}", host.escape_ascii())))
}

/// Gives the file its name only once it is whole.
pub fn put(host: &[u8], id: u128, writer: Writer) {
    let Some(path) = path(host, id) else { return };
    ticket::add(Line::Figures, &path);
    let partial = path.with_extension(PARTIAL_EXTENSION);
    if let Err(error) = write(&partial, writer).and_then(|()| fs::rename(&partial, &path)) {
        warning!("cannot write \"{}\": {error}", path.display());
        // Empty, it marks the loss and gives a full disk its space back.
        let _ = fs::File::create(partial);
    }
}

pub fn write(path: &Path, writer: Writer) -> io::Result<()> {
    let bytes = writer.finish();
    let write = || files::without_signals(|| fs::write(path, &bytes));
    // The build may have removed the folder.
    write().or_else(|_| path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| write()))
}
