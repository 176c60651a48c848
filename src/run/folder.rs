//! The files of the recording folder: which are ours, and how they are written and set aside.

use std::fs::{self, File, TryLockError};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::ensure;
use dropstat::record::{EXTENSION, MAGIC, Origin, PARTIAL_EXTENSION, STEP_EXTENSION, Writer};

use super::ignore;

/// The host of the files that `run` writes about the recording as a whole.
pub const RUN: &str = "run";
/// Added to the names of the previous recording while a build runs, so that no reader mixes the
/// two even if we are killed.
const SET_ASIDE: &str = "replaced";

/// How long a run that may share the folder gives another to clear up after a killed one.
const PATIENCE: Duration = Duration::from_secs(2);

pub type Facts = Vec<(&'static str, Vec<u8>)>;

pub struct Folder {
    pub path: PathBuf,
    lock: Option<File>,
}

impl Folder {
    /// Locks the folder. If a killed run has left files aside, `recover` has it to itself first.
    pub fn open(path: &Path, may_share: bool, recover: fn(&Self)) -> anyhow::Result<Self> {
        // A folder that cannot be written must not stop the build. Each compile will say so.
        let lock = fs::create_dir_all(path).and_then(|()| File::open(path)).ok();
        let folder = Self { path: path.into(), lock };
        let start = Instant::now();
        loop {
            let is_alone = !may_share || !folder.aside().is_empty();
            if folder.try_lock(is_alone) {
                if is_alone {
                    recover(&folder);
                }
                if !may_share || folder.try_lock(false) {
                    ignore::recording(path);
                    return Ok(folder);
                }
            }
            ensure!(
                may_share && start.elapsed() < PATIENCE,
                "another run is recording into {}; choose a folder with -o, or give both --append",
                path.display()
            );
            thread::sleep(PATIENCE / 100);
        }
    }

    /// A file system that has no locks refuses nobody.
    fn try_lock(&self, is_alone: bool) -> bool {
        let lock = |it: &File| if is_alone { it.try_lock() } else { it.try_lock_shared() };
        !matches!(self.lock.as_ref().map(lock), Some(Err(TryLockError::WouldBlock)))
    }

    pub fn paths(&self) -> impl Iterator<Item = PathBuf> + use<> {
        children(&self.path)
    }

    /// The files of the recording that we wrote, and so may delete.
    pub fn ours(&self) -> Vec<PathBuf> {
        self.ours_among(|_| true)
    }

    /// The same, without opening those that are not wanted.
    pub fn ours_among(&self, is_wanted: impl Fn(&PathBuf) -> bool) -> Vec<PathBuf> {
        self.paths().filter(|file| is_wanted(file) && is_ours(file, file)).collect()
    }

    /// The files that have been set aside.
    pub fn aside(&self) -> Vec<PathBuf> {
        let is_aside = |file: &PathBuf| file.extension().is_some_and(|it| it == SET_ASIDE);
        self.paths()
            .filter(|file| is_aside(file) && is_ours(&file.with_extension(""), file))
            .collect()
    }

    pub fn set_aside(&self, file: &Path) -> io::Result<()> {
        fs::rename(file, file.with_added_extension(SET_ASIDE))
    }

    /// Brings back what was set aside, and returns whether there was any.
    pub fn restore(&self) -> bool {
        self.aside().iter().filter(|file| fs::rename(file, file.with_extension("")).is_ok()).count()
            > 0
    }
}

/// Writes the mark of a missing compile. Even empty, as on a full disk, it counts as one.
pub fn mark(folder: &Path, host: &str, unit: &[u8], facts: Facts) -> io::Result<PathBuf> {
    let mut writer = writer(host);
    if !unit.is_empty() {
        writer.unit(unit);
    }
    facts.iter().for_each(|(name, value)| writer.fact(name, value));
    let (path, mut file) = create(folder, format!("{host}-{:032x}", random()))?;
    file.write_all(&writer.finish()).or_else(|_| file.set_len(0))?;
    Ok(path)
}

/// Writes a file of facts about the whole recording, if there are any. One that cannot be written
/// stays as a mark, since it may have been a warning.
pub fn note(folder: &Path, facts: Facts) {
    if !facts.is_empty()
        && let Ok(path) = mark(folder, RUN, b"", facts)
        && path.metadata().is_ok_and(|it| it.len() > 0)
    {
        let _ = fs::rename(&path, path.with_extension(STEP_EXTENSION));
    }
}

/// Turns a mark into a whole file.
pub fn complete(mark: &Path, bytes: &[u8]) -> io::Result<PathBuf> {
    let whole = mark.with_extension(STEP_EXTENSION);
    fs::write(mark, bytes).and_then(|()| fs::rename(mark, &whole)).map(|()| whole)
}

/// Adds a copy of a file of another recording. It gets a name of its own, but for the first half of
/// its id, by which a link knows the sizes of a fat object.
pub fn copy(folder: &Path, name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
    let parts =
        name.rsplit_once('.').filter(|_| has_our_name(name.as_ref()) && !name.contains('/'));
    let (stem, extension) = parts.ok_or(io::ErrorKind::InvalidFilename)?;
    let (partial, mut file) =
        create(folder, format!("{}{:016x}", &stem[..stem.len() - 16], random() as u64))?;
    let whole = partial.with_extension(extension);
    let written = file.write_all(bytes).and_then(|()| fs::rename(&partial, &whole));
    written.map(|()| whole).inspect_err(|_| remove([partial]))
}

fn create(folder: &Path, stem: String) -> io::Result<(PathBuf, File)> {
    let path = folder.join(format!("{stem}.{PARTIAL_EXTENSION}"));
    let file = File::create_new(&path).or_else(|_| {
        // The build may have cleaned the folder away.
        fs::create_dir_all(folder)?;
        ignore::recording(folder);
        File::create_new(&path)
    });
    Ok((path, file?))
}

fn writer(host: &str) -> Writer {
    Writer::new(Origin { host: host.as_bytes(), program: b"dropstat", route: b"none" })
}

pub fn remove(files: impl IntoIterator<Item: AsRef<Path>>) {
    // The build may have been there first.
    files.into_iter().for_each(|file| drop(fs::remove_file(file)));
}

/// `<host>-<32 hex digits>.dropstat`, `.dropstep` or `.partial`.
pub fn has_our_name(file: &Path) -> bool {
    let id = file.file_stem().and_then(|stem| stem.to_str()?.rsplit_once('-'));
    id.is_some_and(|(_, id)| id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
        && file
            .extension()
            .is_some_and(|it| it == EXTENSION || it == STEP_EXTENSION || it == PARTIAL_EXTENSION)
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

/// Whether `run` wrote the file about the whole recording.
pub fn is_runs(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"run-"))
}

/// Whether it is the mark of a run that has not ended.
pub fn is_unfinished_run(file: &Path) -> bool {
    is_runs(file) && is_partial(file)
}

pub fn is_partial(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == PARTIAL_EXTENSION)
}

/// Our folder among the user's caches.
pub fn users_cache() -> Option<PathBuf> {
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    Some(chosen.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("dropstat"))
}

pub fn random() -> u128 {
    let keys = RandomState::new();
    u128::from(keys.hash_one(0)) << 64 | u128::from(keys.hash_one(1))
}

/// None if the folder cannot be read.
pub fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
