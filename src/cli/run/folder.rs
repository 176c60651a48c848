//! The recording folder before and after a build.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use dropstat::record::{EXTENSION, MAGIC, PARTIAL_EXTENSION};

use crate::analysis::import::Format;
use crate::cli::{messages, text};

/// Added to the names of the previous recording while a build runs, so that no reader mixes the
/// two even if we are killed. They are deleted once there is something to replace them.
const SET_ASIDE: &str = "replaced";

pub struct Folder {
    path: PathBuf,
    /// The files that were there before and keep their names.
    earlier: HashSet<PathBuf>,
    set_aside: Vec<PathBuf>,
    _lock: Option<File>,
}

/// What one build left.
pub struct Recorded {
    /// Complete and partial files.
    pub files: Vec<PathBuf>,
    /// Compiles for which not even a partial file could be made.
    pub unmarked: usize,
    /// Whether the folder still holds a previous recording that was to be replaced.
    pub kept_previous: bool,
}

impl Folder {
    pub fn open(path: &Path, append: bool) -> anyhow::Result<Self> {
        let name = text::path(path);
        // A folder that cannot be written must not stop the build. Each compile will say so.
        let lock = fs::create_dir_all(path).and_then(|()| File::open(path)).ok();
        if let Some(lock) = &lock
            && let Err(TryLockError::WouldBlock) =
                if append { lock.try_lock_shared() } else { lock.try_lock() }
        {
            bail!(
                "another run is recording into {name}; choose a folder with -o, or give both --append"
            );
        }
        let mut folder =
            Self { path: path.into(), earlier: HashSet::new(), set_aside: Vec::new(), _lock: lock };
        for file in entries(path) {
            let was_set_aside = file.extension().is_some_and(|extension| extension == SET_ASIDE);
            if was_set_aside && !append && is_ours(&file.with_extension(""), &file) {
                // An earlier run was killed; its own files now count as the previous recording.
                let _ = fs::remove_file(file);
            } else if !append && is_ours(&file, &file) {
                let aside = file.with_added_extension(SET_ASIDE);
                fs::rename(&file, &aside)
                    .with_context(|| format!("cannot replace the recording in {name}"))?;
                folder.set_aside.push(aside);
            } else {
                if !append && Format::of_name(&file).is_some() {
                    messages::warning(format_args!(
                        "{} is not ours to replace, and reports on {name} will include it",
                        text::path(&file)
                    ));
                }
                folder.earlier.insert(file);
            }
        }
        Ok(folder)
    }

    /// Marks the compiles that were `lost`, and settles the fate of the previous recording.
    pub fn close(self, lost: usize) -> Recorded {
        let mark = || {
            File::create_new(self.path.join(format!("lost-{:032x}.{PARTIAL_EXTENSION}", random())))
        };
        let unmarked = (0..lost).filter(|_| mark().is_err()).count();
        let mut files = entries(&self.path);
        files.retain(|file| has_our_name(file) && !self.earlier.contains(file));
        let is_empty = files.is_empty() && unmarked == 0;
        let mut kept_previous = false;
        for file in &self.set_aside {
            // The build may have cleaned the folder away.
            if is_empty {
                kept_previous |= fs::rename(file, file.with_extension("")).is_ok();
            } else {
                let _ = fs::remove_file(file);
            }
        }
        Recorded { files, unmarked, kept_previous }
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// `<host>-<32 hex digits>.dropstat` or `.partial`.
fn has_our_name(file: &Path) -> bool {
    let id = file.file_stem().and_then(|stem| stem.to_str()?.rsplit_once('-'));
    id.is_some_and(|(_, id)| id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
        && file
            .extension()
            .is_some_and(|extension| extension == EXTENSION || extension == PARTIAL_EXTENSION)
}

/// Whether we gave the name, and the file starts as ours do, as far as it goes.
fn is_ours(name: &Path, file: &Path) -> bool {
    let start = || -> io::Result<Vec<u8>> {
        let mut start = Vec::new();
        File::open(file)?.take(MAGIC.len() as u64).read_to_end(&mut start)?;
        Ok(start)
    };
    has_our_name(name)
        && file.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
        && start().is_ok_and(|start| MAGIC.starts_with(&start))
}

pub fn random() -> u128 {
    let keys = RandomState::new();
    u128::from(keys.hash_one(0)) << 64 | u128::from(keys.hash_one(1))
}
