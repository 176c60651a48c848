//! Finds the files under the paths that the user gave, and reads them in parallel.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use dropstat::record::{PARTIAL_EXTENSION, Record};
use foldhash::HashMap;
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use walkdir::WalkDir;

use super::import::{self, Error, Format};

/// Where `dropstat run` records, and the other commands read, unless told otherwise.
pub const DEFAULT_FOLDER: &str = "dropstat.out";

/// Less than this is read before a progress bar could be seen.
const PROGRESS_FROM_BYTES: u64 = 16 << 20;

/// Collects what one file holds.
pub trait Accumulator {
    fn visit(&mut self, record: Record);
}

impl<A: Accumulator> Accumulator for Vec<A> {
    #[inline]
    fn visit(&mut self, record: Record) {
        self.iter_mut().for_each(|accumulator| accumulator.visit(record));
    }
}

/// A file that contributes nothing, and why.
pub struct Failure {
    pub path: PathBuf,
    pub error: Error,
}

/// How a read went.
#[derive(Default)]
pub struct Outcome {
    /// Files read to their end: one for each compile.
    pub files: usize,
    /// Compiles that began a recording and never finished it.
    pub missing: usize,
    /// In order of path.
    pub failures: Vec<Failure>,
    /// The given folders that hold nothing to read.
    pub empty_folders: Vec<PathBuf>,
}

/// Reads every file under `paths`, each into its own accumulator from `start`.
///
/// `keep` gets the accumulators of the files that were sound, one at a time and in no fixed order.
/// Its first argument numbers the files in an order that is the same on every run.
pub fn read<A: Accumulator>(
    paths: &[PathBuf],
    start: impl Fn() -> A + Sync,
    keep: impl FnMut(usize, A) + Send,
) -> Outcome {
    let mut search = Search { root: common_folder(paths), ..Search::default() };
    for path in paths {
        search.add(path);
    }
    let Search { sources, seen, outcome, .. } = search;
    let progress = progress_bar(sources.iter().map(|source| source.bytes).sum());
    let shared = Mutex::new((outcome, keep));
    sources.into_par_iter().with_max_len(1).enumerate().for_each(|(index, source)| {
        let mut accumulator = start();
        let result = File::open(&source.path).map_err(Error::Io).and_then(|file| {
            let input = Watched { file, progress: progress.as_ref() };
            import::read(&source.path, input, &source.unit, |record| accumulator.visit(record))
        });
        let (outcome, keep) = &mut *shared.lock().unwrap();
        match result {
            Ok(()) => {
                outcome.files += 1;
                keep(index, accumulator);
            }
            Err(Error::Foreign) if !seen[&source.id] => {}
            Err(error) => outcome.failures.push(Failure { path: source.path, error }),
        }
    });
    if let Some(progress) = progress {
        progress.finish_and_clear();
    }
    let (mut outcome, _) = shared.into_inner().unwrap();
    outcome.failures.sort_by(|a, b| a.path.cmp(&b.path));
    outcome
}

struct Source {
    path: PathBuf,
    /// For the formats that do not name their unit.
    unit: Vec<u8>,
    bytes: u64,
    id: FileId,
}

/// Device and inode.
type FileId = (u64, u64);

#[derive(Default)]
struct Search {
    /// Units are named from here, so that two trees of the same shape hold the same units.
    root: PathBuf,
    /// Each file found, with whether the user gave the file by name.
    seen: HashMap<FileId, bool>,
    sources: Vec<Source>,
    outcome: Outcome,
}

impl Search {
    fn add(&mut self, path: &Path) {
        let folder = real_folder(path);
        let below_root = folder.strip_prefix(&self.root).unwrap_or(&folder);
        match fs::metadata(path) {
            Ok(metadata) if metadata.is_dir() => self.add_folder(path, below_root),
            Ok(metadata) => {
                let relative = below_root.join(path.file_name().unwrap_or_default());
                self.add_file(path, &relative, &metadata, true);
            }
            Err(error) => self.fail(path, error),
        }
    }

    fn add_folder(&mut self, folder: &Path, below_root: &Path) {
        let mut empty = true;
        for entry in WalkDir::new(folder).min_depth(1).sort_by_file_name() {
            match entry {
                Ok(entry) => {
                    let path = entry.path();
                    if !is_partial(path) && Format::of_name(path).is_none() {
                        continue;
                    }
                    let relative = below_root.join(path.strip_prefix(folder).unwrap_or(path));
                    match fs::metadata(path) {
                        Ok(file) if file.is_file() => self.add_file(path, &relative, &file, false),
                        Ok(_) => continue,
                        Err(error) => self.fail(path, error),
                    }
                }
                Err(error) => {
                    let path = error.path().unwrap_or(folder).to_owned();
                    self.fail(&path, error.into_io_error().expect("links are not followed"));
                }
            }
            empty = false;
        }
        if empty {
            self.outcome.empty_folders.push(folder.into());
        }
    }

    fn add_file(&mut self, path: &Path, relative: &Path, metadata: &Metadata, named: bool) {
        let id = (metadata.dev(), metadata.ino());
        if let Some(was_named) = self.seen.get_mut(&id) {
            *was_named |= named;
            return;
        }
        self.seen.insert(id, named);
        if is_partial(path) {
            self.outcome.missing += 1;
        } else {
            let unit = unit_of(relative);
            self.sources.push(Source { path: path.into(), unit, bytes: metadata.len(), id });
        }
    }

    fn fail(&mut self, path: &Path, error: io::Error) {
        self.outcome.failures.push(Failure { path: path.into(), error: Error::Io(error) });
    }
}

fn is_partial(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == PARTIAL_EXTENSION)
}

/// The folder that `path` is, or is in.
fn real_folder(path: &Path) -> PathBuf {
    let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
    Path::new(".").join(folder).canonicalize().unwrap_or_else(|_| folder.into())
}

fn common_folder(paths: &[PathBuf]) -> PathBuf {
    let shared = |a: PathBuf, b: PathBuf| {
        a.components().zip(b.components()).take_while(|(a, b)| a == b).map(|(a, _)| a).collect()
    };
    paths.iter().map(|path| real_folder(path)).reduce(shared).unwrap_or_default()
}

/// `src/lvm.c` for `src/lvm.c.339t.statistics`: the dump's number changes between GCC releases.
fn unit_of(file: &Path) -> Vec<u8> {
    let mut unit = file.to_owned();
    if Format::of_name(file).is_some() {
        unit.set_extension("");
        let number = unit.extension().and_then(|number| number.to_str()?.strip_suffix('t'));
        if number.is_some_and(|number| number.parse::<u32>().is_ok()) {
            unit.set_extension("");
        }
    }
    unit.as_os_str().as_bytes().into()
}

/// A bar on standard error, drawn only if that is a terminal.
fn progress_bar(bytes: u64) -> Option<ProgressBar> {
    let bar = (bytes >= PROGRESS_FROM_BYTES).then(|| ProgressBar::new(bytes))?;
    let style = ProgressStyle::with_template("reading {wide_bar} {bytes} of {total_bytes}");
    (!bar.is_hidden()).then(|| bar.with_style(style.expect("the template is sound")))
}

struct Watched<'a> {
    file: File,
    progress: Option<&'a ProgressBar>,
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read(buffer)?;
        if let Some(progress) = self.progress {
            progress.inc(length as u64);
        }
        Ok(length)
    }
}
