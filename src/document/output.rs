//! Files that take their names only when they are whole, so that a failure loses nothing.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use tempfile::TempPath;

use super::{messages, text};

pub struct Draft {
    temporary: TempPath,
    path: PathBuf,
}

impl Draft {
    pub fn begin(path: &Path, may_replace: bool) -> anyhow::Result<(Self, File)> {
        ensure!(!path.is_dir(), "cannot write {}: it is a folder", text::path(path));
        ensure!(
            may_replace || !path.exists(),
            "some input could not be read, so {} is left as it was",
            text::path(path)
        );
        let create = || -> io::Result<_> {
            // A link keeps pointing to the file.
            let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            // Readers of a folder of tables pass over a name that starts with a dot.
            let (file, temporary) = tempfile::Builder::new()
                .prefix(".dropstat-")
                .make_in(path.parent().unwrap_or(&path), |path| File::create_new(path))?
                .into_parts();
            if let Ok(earlier) = fs::metadata(&path) {
                file.set_permissions(earlier.permissions())?;
            }
            Ok((Self { temporary, path }, file))
        };
        create().with_context(|| cannot_write(path))
    }

    pub fn complete(self) -> anyhow::Result<()> {
        let renamed = self.temporary.persist(&self.path).map_err(|failure| failure.error);
        renamed.with_context(|| cannot_write(&self.path))
    }
}

pub fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", text::path(path))
}

/// Writes a file, a pipe or a device, or standard output for `-`.
pub fn write(
    path: &Path,
    may_replace: bool,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    if is_standard_output(path) {
        return messages::print(contents);
    }
    let fill = |file: &File| {
        let mut output = BufWriter::new(file);
        contents(&mut output).and_then(|()| output.flush())
    };
    if fs::metadata(path).is_ok_and(|it| !it.is_file() && !it.is_dir()) {
        return File::create(path).and_then(|file| fill(&file)).with_context(|| cannot_write(path));
    }
    let (draft, file) = Draft::begin(path, may_replace)?;
    fill(&file).and_then(|()| file.sync_data()).with_context(|| cannot_write(path))?;
    draft.complete()
}

pub fn is_standard_output(path: &Path) -> bool {
    ["-", "/dev/stdout"].map(Path::new).contains(&path)
}
