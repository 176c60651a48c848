//! Puts a host's file into the folder that `DROPSTAT_DIR` names.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::path::{self, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use super::{EXTENSION, PARTIAL_EXTENSION, Writer};
use crate::sys::log::warning;
use crate::sys::{files, process};

/// The recording folder, or `None` when recording is off.
pub fn folder() -> Option<PathBuf> {
    // Absolute, because the host may change directory before it finishes. An empty path fails.
    path::absolute(env::var_os("DROPSTAT_DIR").filter(|_| !process::is_privileged())?).ok()
}

/// Writes a whole file at once, if recording is on.
pub fn save(host: &str, writer: Writer) {
    if let Some(draft) = Draft::begin(host) {
        draft.complete(writer);
    }
}

/// A file that has been announced and not yet written. If the process dies, or drops the draft,
/// the announcement stays and readers count it as missing.
pub struct Draft {
    partial: PathBuf,
    /// Forked children inherit the draft, and must leave it to its owner.
    owner: u32,
}

impl Draft {
    /// Returns `None` when recording is off, or after saying why the folder cannot be written.
    pub fn begin(host: &str) -> Option<Self> {
        let folder = folder()?;
        let announce = || -> io::Result<PathBuf> {
            let name = format!("{host}-{:032x}.{PARTIAL_EXTENSION}", process::random()?);
            let partial = folder.join(name);
            fs::create_dir_all(&folder)?;
            fs::File::create_new(&partial)?;
            Ok(partial)
        };
        match announce() {
            Ok(partial) => Some(Self { partial, owner: std::process::id() }),
            Err(error) => {
                warning!("cannot record into {folder:?}: {error}");
                // Without `dropstat run` nobody listens, and the warning is all there is.
                let _ = report_loss();
                None
            }
        }
    }

    /// Whether this process began the draft.
    pub fn is_ours(&self) -> bool {
        self.owner == std::process::id()
    }

    /// Writes the file and gives it its final name.
    pub fn complete(self, writer: Writer) {
        if !self.is_ours() {
            return;
        }
        let written = files::write(&self.partial, &writer.finish())
            .and_then(|()| fs::rename(&self.partial, self.partial.with_extension(EXTENSION)));
        if let Err(error) = written {
            warning!("cannot write {:?}: {error}", self.partial);
            // Gives a full disk its space back; the empty file still marks the loss.
            let _ = files::write(&self.partial, b"");
        }
    }

    /// Takes the announcement back: there turned out to be nothing to record.
    pub fn withdraw(self) {
        if self.is_ours()
            && let Err(error) = fs::remove_file(&self.partial)
        {
            warning!("cannot remove {:?}: {error}", self.partial);
        }
    }
}

/// Tells `dropstat run` of a loss that the folder cannot show, over a socket that needs no disk.
fn report_loss() -> io::Result<()> {
    let name = env::var_os("DROPSTAT_LOSS_SOCKET").ok_or(io::ErrorKind::NotFound)?;
    let socket = UnixDatagram::unbound()?;
    socket.set_write_timeout(Some(Duration::from_secs(1)))?;
    socket.send_to_addr(b"lost", &SocketAddr::from_abstract_name(name.as_bytes())?).map(drop)
}
