//! Tells an assembler which compile fed it.
//!
//! The compile writes the assembler's file in advance, saying that sizes are absent, under a name
//! that both work out from the file or pipe between them. The assembler reads it and replaces it.
//! If none ever does, what the file says is true.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::fd::{AsFd, BorrowedFd, IntoRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::gcc::invocation::Invocation;
use crate::gcc::unit::Unit;
use crate::measure::size::SIZE;
use crate::record::{self, Record, fact};
use crate::store::selection::Selection;
use crate::sys::log::warning;
use crate::sys::process;

const NOT_ASSEMBLED: &str = "the compile stopped at assembly, as with -S, or its assembler failed \
    or is one that the library cannot be loaded into";

/// The pipe that this compile writes its assembly to.
static PIPE: OnceLock<Name> = OnceLock::new();

/// Stands for the way from one compile to its assembler.
#[derive(Clone, Copy)]
pub struct Name(u64);

/// Call in a compiler that has not yet written anything.
pub fn start(invocation: &Invocation) {
    if invocation.output() == Some(Path::new("-"))
        && let Some((name, pipe)) = Name::of_pipe(io::stdout().as_fd())
    {
        PIPE.get_or_init(|| name);
        // While we hold the pipe the assembler waits for more, so it cannot end before we do.
        let _ = pipe.into_raw_fd();
    }
}

/// Call in a compiler that has succeeded.
pub fn leave(invocation: &Invocation, unit: &Unit) {
    let name = PIPE.get().copied().or_else(|| Name::of_file(invocation.output()?));
    let mut writer = super::object_writer(unit);
    if Selection::current().has(SIZE.name) {
        writer.absent(SIZE.name, NOT_ASSEMBLED);
    }
    let id = name.map_or_else(process::random, |name| name.0.into());
    let Some(path) = super::file_path(b"as", id) else { return };
    // With no `*.partial` file first, since the compile has its own to mark a loss.
    if let Err(error) = super::write(&path, writer) {
        warning!("cannot write {path:?}: {error}");
        // Half a file would make the whole recording unreadable.
        let _ = fs::remove_file(&path);
    }
}

impl Name {
    pub(super) fn of_input(assembler: &Invocation) -> Option<Self> {
        match assembler.source() {
            Some(file) => Self::of_file(file),
            None => Some(Self::of_pipe(io::stdin().as_fd())?.0),
        }
    }

    /// The unit of the compile that left word under this name. Its file is removed.
    pub(super) fn take(self) -> Option<Unit> {
        let path = super::file_path(b"as", self.0.into())?;
        let mut unit = Unit { name: Vec::new(), root: PathBuf::new(), output: Vec::new() };
        record::read(File::open(&path).ok()?, |record| match record {
            Record::Unit(name) => unit.name = name.into(),
            Record::Fact { name: fact::ROOT, value } => unit.root = OsStr::from_bytes(value).into(),
            Record::Fact { name: fact::OUTPUT, value } => unit.output = value.into(),
            _ => {}
        })
        .ok()?;
        fs::remove_file(path).ok().map(|()| unit)
    }

    fn of_file(path: &Path) -> Option<Self> {
        path.is_file().then(|| fs::canonicalize(path))?.ok().map(Self::of)
    }

    /// With a new descriptor for it.
    fn of_pipe(stream: BorrowedFd) -> Option<(Self, File)> {
        let pipe = File::from(stream.try_clone_to_owned().ok()?);
        let metadata = pipe.metadata().ok().filter(|metadata| metadata.file_type().is_fifo())?;
        Some((Self::of(metadata.ino()), pipe))
    }

    fn of(key: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        Self(hasher.finish())
    }
}
