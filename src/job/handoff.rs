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

use super::facts;
use crate::measure::size::SIZE;
use crate::record::{self, Record, Writer, fact};
use crate::store::selection::Selection;
use crate::store::step;
use crate::store::ticket::{self, Line};
use crate::sys::log::warning;
use crate::sys::process;
use crate::toolchain::invocation::Invocation;
use crate::unit::{Process, Unit};

const NOT_ASSEMBLED: &str = "the compile stopped at assembly, as with -S, or its assembler failed \
    or is one that the library cannot be loaded into";

/// The pipe that this compile writes its assembly to.
static PIPE: OnceLock<Name> = OnceLock::new();

/// Stands for the way from one compile to its assembler.
#[derive(Clone, Copy)]
pub struct Name(u64);

pub fn is_wanted(selection: &Selection) -> bool {
    selection.has("size") || selection.has("cpu")
}

/// Call in a compiler that has not yet written its assembly.
pub fn start(assembly: Option<&Path>) {
    if assembly == Some(Path::new("-"))
        && let Some((name, pipe)) = Name::of_pipe(io::stdout().as_fd())
    {
        PIPE.get_or_init(|| name);
        // While we hold the pipe the assembler waits for more, so it cannot end before we do.
        let _ = pipe.into_raw_fd();
    }
}

/// Call in a compiler that has succeeded.
pub fn leave_for_assembler(assembly: Option<&Path>, unit: &Unit) {
    let name = PIPE.get().copied().or_else(|| Name::of_file(assembly?));
    name.unwrap_or_else(|| Name(process::random() as u64)).leave(unassembled(unit));
}

/// A file which says that the unit's sizes are absent.
pub fn unassembled(unit: &Unit) -> Writer {
    let mut writer = facts::object_writer(unit);
    if Selection::current().has(SIZE.name) {
        writer.absent(SIZE.name, NOT_ASSEMBLED);
    }
    writer
}

impl Name {
    pub fn of_input(assembler: &Invocation) -> Option<Self> {
        match assembler.source() {
            Some(file) => Self::of_file(file),
            None => Some(Self::of_pipe(io::stdin().as_fd())?.0),
        }
    }

    pub fn of_file(path: &Path) -> Option<Self> {
        path.is_file().then(|| fs::canonicalize(path))?.ok().map(Self::of)
    }

    /// For a compiler that starts the assembler and the linker itself, on files that we do not know.
    pub fn of_process(process: Process) -> Self {
        Self::of(("process", process.0))
    }

    /// Writes the file that the assembler will replace.
    pub fn leave(self, writer: Writer) {
        let Some(path) = self.path() else { return };
        ticket::add(Line::Provisional, &path);
        // With no `*.partial` file first, since the compile has its own to mark a loss.
        if let Err(error) = step::write(&path, writer) {
            warning!("cannot write \"{}\": {error}", path.display());
            // Half a file would make the whole recording unreadable.
            self.remove();
        }
    }

    /// The unit of the compile that left word under this name.
    pub fn read(self) -> Option<Unit> {
        let mut unit = Unit::default();
        record::read(File::open(self.path()?).ok()?, |record| match record {
            Record::Unit(name) => unit.name = name.into(),
            Record::Fact { name: fact::ROOT, value } => unit.root = OsStr::from_bytes(value).into(),
            Record::Fact { name: fact::OUTPUT, value } => unit.output = value.into(),
            _ => {}
        })
        .ok()?;
        Some(unit)
    }

    /// Returns whether the file was there.
    pub fn remove(self) -> bool {
        self.path().is_some_and(|path| fs::remove_file(path).is_ok())
    }

    fn path(self) -> Option<PathBuf> {
        step::path(b"as", self.0.into())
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
