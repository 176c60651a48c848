//! A file that has been announced and not yet written.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::ticket::{self, Line};
use crate::record::{Origin, PARTIAL_EXTENSION, Writer, extension_of, fact};
use crate::sys::log::{Fate, tell_fate, warning};
use crate::sys::thread::uncancellable;
use crate::sys::{files, guard, process};

const UNFINISHED: &str = "it was killed or interrupted, or is still running";

/// A `*.partial` file that names its unit. If the process dies, or drops the draft, the file stays
/// and readers count the unit as missing.
#[derive(Clone)]
pub struct Draft {
    partial: PathBuf,
    /// A child that ran no fork handler inherits the draft, and must leave it to its owner.
    owner: u32,
    origin: Origin<'static>,
    unit: Vec<u8>,
    /// Tells two compiles of one source apart. Empty for a host that makes no file.
    output: Vec<u8>,
}

impl Draft {
    /// Returns `None` after saying why the folder cannot be written.
    pub fn begin(
        folder: &Path,
        origin: Origin<'static>,
        unit: &[u8],
        output: &[u8],
    ) -> Option<Self> {
        let name = format!("{}-{:032x}", origin.host.escape_ascii(), process::random());
        let partial = folder.join(name).with_extension(PARTIAL_EXTENSION);
        let draft = Self {
            partial,
            owner: std::process::id(),
            origin,
            unit: unit.into(),
            output: output.into(),
        };
        uncancellable(|| {
            if let Err(error) = draft.create() {
                warning!("cannot record into \"{}\": {error}", folder.display());
                tell_fate(Fate::Lost, &draft.partial, unit);
                return None;
            }
            draft.explain(UNFINISHED);
            tell_fate(Fate::Begun, &draft.partial, unit);
            ticket::add(Line::Figures, &draft.complete_path());
            Some(draft)
        })
    }

    fn create(&self) -> io::Result<()> {
        let create = || fs::File::create_new(&self.partial).map(drop);
        create().or_else(|_| {
            self.partial.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| create())
        })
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

    fn complete_path(&self) -> PathBuf {
        self.partial.with_extension(extension_of(self.origin.host))
    }

    /// What the file holds at first.
    pub fn announcement(&self) -> Writer {
        self.missing(UNFINISHED)
    }

    fn missing(&self, why: &str) -> Writer {
        let mut writer = Writer::new(self.origin);
        writer.unit(&self.unit);
        if !self.output.is_empty() {
            writer.fact(fact::OUTPUT, &self.output);
        }
        writer.fact(fact::MISSING, guard::failure().unwrap_or(why).as_bytes());
        writer
    }

    /// Says why the unit is missing, should the draft never be completed.
    pub fn explain(&self, why: &str) {
        if self.is_ours() && files::overwrite(&self.partial, &self.missing(why).finish()).is_err() {
            // An empty file still marks the loss.
            let _ = files::overwrite(&self.partial, b"");
        }
    }

    /// Writes the file and gives it its final name.
    pub fn complete(self, writer: Writer) {
        if guard::failure().is_some() || !self.is_ours() {
            return self.explain(UNFINISHED);
        }
        let bytes = writer.finish();
        let write = || {
            // The build may have removed the folder meanwhile.
            if !self.partial.exists() {
                self.create()?;
            }
            files::overwrite(&self.partial, &bytes)?;
            fs::rename(&self.partial, self.complete_path())
        };
        if let Err(error) = uncancellable(write) {
            warning!("cannot write \"{}\": {error}", self.partial.display());
            // This also gives a full disk its space back.
            self.explain(&format!("its file could not be written: {error}"));
        }
    }

    /// Takes the announcement back: there turned out to be nothing to record.
    pub fn withdraw(self) {
        if !self.is_ours() {
            return;
        }
        match fs::remove_file(&self.partial) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                warning!("cannot remove \"{}\": {error}", self.partial.display());
            }
            _ => uncancellable(|| tell_fate(Fate::Withdrawn, &self.partial, &self.unit)),
        }
    }

    fn is_ours(&self) -> bool {
        self.owner == std::process::id()
    }
}
