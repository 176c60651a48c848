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
    #[inline(always)]
    fn visit(&mut self, record: Record) {
        for accumulator in self {
            accumulator.visit(record);
        }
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
    let keep = Mutex::new(keep);
    read_concurrently(paths, start, |index, accumulator| keep.lock().unwrap()(index, accumulator))
}

/// As [`read`], but calls `keep` from several threads at once.
pub fn read_concurrently<A: Accumulator>(
    paths: &[PathBuf],
    start: impl Fn() -> A + Sync,
    keep: impl Fn(usize, A) + Sync,
) -> Outcome {
    let mut search = Search { root: common_folder(paths), ..Search::default() };
    for path in paths {
        search.add(path);
    }
    let Search { sources, seen, mut outcome, .. } = search;
    let progress = progress_bar(sources.iter().map(|source| source.bytes).sum());
    let read_one = |(index, source): (usize, &Source)| {
        let mut accumulator = start();
        let input = Watched { file: File::open(&source.path)?, progress: progress.as_ref() };
        import::read(
            &source.path,
            input,
            &source.unit(),
            #[inline(always)]
            |record| accumulator.visit(record),
        )?;
        keep(index, accumulator);
        Ok(())
    };
    let results: Vec<_> = sources.par_iter().with_max_len(1).enumerate().map(read_one).collect();
    if let Some(progress) = progress {
        progress.finish_and_clear();
    }
    for (Source { path, id, .. }, result) in sources.into_iter().zip(results) {
        match result {
            Ok(()) => outcome.files += 1,
            Err(Error::Foreign) if !seen[&id] => {}
            Err(error) => outcome.failures.push(Failure { path, error }),
        }
    }
    outcome.failures.sort_by(|a, b| a.path.cmp(&b.path));
    outcome
}

struct Source {
    path: PathBuf,
    /// Gives the unit, for the formats that do not name their own.
    below_root: PathBuf,
    bytes: u64,
    id: FileId,
}

impl Source {
    /// `src/lvm.c` for `src/lvm.c.339t.statistics`: the dump's number changes between GCC releases.
    fn unit(&self) -> Vec<u8> {
        let mut unit = self.below_root.clone();
        if Format::of_name(&self.path).is_some() {
            unit.set_extension("");
            let number = unit.extension().and_then(|number| number.to_str()?.strip_suffix('t'));
            if number.is_some_and(|number| number.parse::<u32>().is_ok()) {
                unit.set_extension("");
            }
        }
        unit.as_os_str().as_bytes().into()
    }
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
                let below_root = below_root.join(path.file_name().unwrap_or_default());
                self.add_file(path.into(), below_root, &metadata, true);
            }
            Err(error) => self.fail(path, error),
        }
    }

    fn add_folder(&mut self, folder: &Path, below_root: &Path) {
        let known_failures = self.outcome.failures.len();
        let mut paths = Vec::new();
        for entry in WalkDir::new(folder).min_depth(1) {
            match entry {
                Ok(entry) => paths.push(entry.into_path()),
                Err(error) => {
                    let path = error.path().unwrap_or(folder).to_owned();
                    self.fail(&path, error.into_io_error().expect("links are not followed"));
                }
            }
        }
        paths.par_sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        let examine = |path: PathBuf| {
            let wanted = Format::of_name(&path).is_some() || is_partial(&path);
            let metadata = wanted.then(|| fs::metadata(&path))?;
            let below_root = below_root.join(path.strip_prefix(folder).unwrap_or(&path));
            metadata
                .as_ref()
                .map_or(true, Metadata::is_file)
                .then_some((path, below_root, metadata))
        };
        let files: Vec<_> = paths.into_par_iter().filter_map(examine).collect();
        if files.is_empty() && self.outcome.failures.len() == known_failures {
            self.outcome.empty_folders.push(folder.into());
        }
        for (path, below_root, metadata) in files {
            match metadata {
                Ok(metadata) => self.add_file(path, below_root, &metadata, false),
                Err(error) => self.fail(&path, error),
            }
        }
    }

    fn add_file(&mut self, path: PathBuf, below_root: PathBuf, metadata: &Metadata, named: bool) {
        let id = (metadata.dev(), metadata.ino());
        if let Some(was_named) = self.seen.get_mut(&id) {
            *was_named |= named;
            return;
        }
        self.seen.insert(id, named);
        if is_partial(&path) {
            self.outcome.missing += 1;
        } else {
            self.sources.push(Source { path, below_root, bytes: metadata.len(), id });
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
