//! A file that has been announced and not yet written.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use crate::record::{EXTENSION, Origin, PARTIAL_EXTENSION, Writer, fact};
use crate::sys::guard::{self, uncancellable};
use crate::sys::log::warning;
use crate::sys::{files, process};

const UNFINISHED: &str = "it was killed or interrupted, or is still running";
const PANICKED: &str = "dropstat had an internal error in it";

/// A `*.partial` file that names its unit. If the process dies, or drops the draft, the file stays
/// and readers count the unit as missing.
pub struct Draft {
    partial: PathBuf,
    /// A child that ran no fork handler inherits the draft, and must leave it to its owner.
    owner: u32,
    origin: Origin<'static>,
    unit: Vec<u8>,
}

impl Draft {
    /// Returns `None` after saying why the folder cannot be written.
    pub(super) fn begin(folder: &Path, origin: Origin<'static>, unit: &[u8]) -> Option<Self> {
        let announce = || -> io::Result<Self> {
            let host = origin.host.escape_ascii();
            let name = format!("{host}-{:032x}.{PARTIAL_EXTENSION}", process::random()?);
            let (partial, owner) = (folder.join(name), std::process::id());
            fs::File::create_new(&partial).or_else(|_| {
                fs::create_dir_all(folder)?;
                fs::File::create_new(&partial)
            })?;
            Ok(Self { partial, owner, origin, unit: unit.into() })
        };
        let announced = uncancellable(announce).inspect_err(|error| {
            warning!("cannot record into {folder:?}: {error}");
            report_loss();
        });
        announced.ok().inspect(|draft| draft.explain(UNFINISHED))
    }

    pub fn origin(&self) -> Origin<'static> {
        self.origin
    }

    pub fn unit(&self) -> &[u8] {
        &self.unit
    }

    pub fn path(&self) -> &Path {
        &self.partial
    }

    /// What the file holds at first.
    pub fn announcement(&self) -> Writer {
        self.missing(UNFINISHED)
    }

    fn missing(&self, why: &str) -> Writer {
        let mut writer = Writer::new(self.origin);
        writer.unit(&self.unit);
        writer.fact(fact::MISSING, if guard::has_panicked() { PANICKED } else { why }.as_bytes());
        writer
    }

    /// Says why the unit is missing, should the draft never be completed.
    pub fn explain(&self, why: &str) {
        if self.is_ours() && files::overwrite(&self.partial, &self.missing(why).finish()).is_err() {
            // An empty file still marks the loss. If the file is gone, `complete` will say so.
            let _ = files::overwrite(&self.partial, b"");
        }
    }

    /// Writes the file and gives it its final name.
    pub fn complete(self, writer: Writer) {
        if guard::has_panicked() || !self.is_ours() {
            return self.explain(PANICKED);
        }
        let written = files::overwrite(&self.partial, &writer.finish())
            .and_then(|()| fs::rename(&self.partial, self.partial.with_extension(EXTENSION)));
        if let Err(error) = written {
            warning!("cannot write {:?}: {error}", self.partial);
            // This also gives a full disk its space back.
            self.explain(&format!("its file could not be written: {error}"));
            if !self.partial.exists() {
                report_loss();
            }
        }
    }

    /// Takes the announcement back: there turned out to be nothing to record.
    pub fn withdraw(self) {
        if self.is_ours()
            && let Err(error) = fs::remove_file(&self.partial)
            && error.kind() != io::ErrorKind::NotFound
        {
            warning!("cannot remove {:?}: {error}", self.partial);
        }
    }

    fn is_ours(&self) -> bool {
        self.owner == std::process::id()
    }
}

/// Tells `dropstat run` of a loss that the folder cannot show, over a socket that needs no disk.
fn report_loss() {
    let send = || {
        let name = env::var_os("DROPSTAT_LOSS_SOCKET").ok_or(io::ErrorKind::NotFound)?;
        let socket = UnixDatagram::unbound()?;
        socket.set_write_timeout(Some(Duration::from_secs(1)))?;
        socket.send_to_addr(b"lost", &SocketAddr::from_abstract_name(name.as_bytes())?)
    };
    // Without `dropstat run` nobody listens, and the warning is all there is.
    let _ = uncancellable(send);
}
