//! Finds the files under the paths that the user gave.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use dropstat::record::PARTIAL_EXTENSION;
use foldhash::HashMap;
use rayon::prelude::*;
use walkdir::WalkDir;

use super::import::linked::beside;
use super::import::{self, Error, Format};
use super::inventory::Failure;

pub struct Source {
    pub path: PathBuf,
    /// Gives the unit, for the formats that do not name their own.
    below_root: PathBuf,
    pub bytes: u64,
    /// Whether the user gave it by name, and so expects it to be readable.
    pub is_named: bool,
    /// The linker's map that the user gave with it.
    pub map: Option<PathBuf>,
}

impl Source {
    pub fn is_partial(&self) -> bool {
        is_partial(&self.path)
    }

    /// `src/lvm.c` for `src/lvm.c.339t.statistics`: the dump's number changes between GCC releases.
    pub fn unit(&self) -> Vec<u8> {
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
pub struct Search<'a> {
    /// What is to be read. Some formats are searched for only on behalf of their measure.
    measures: &'a [&'a str],
    /// Units are named from here, so that two trees of the same shape hold the same units.
    root: PathBuf,
    /// Each file's place in `sources`.
    seen: HashMap<FileId, usize>,
    pub sources: Vec<Source>,
    pub failures: Vec<Failure>,
    pub empty_folders: Vec<PathBuf>,
}

impl<'a> Search<'a> {
    pub fn run(paths: &[PathBuf], measures: &'a [&'a str]) -> Self {
        let mut search = Self { measures, root: common_folder(paths), ..Self::default() };
        paths.iter().for_each(|path| search.add(path));
        search.give_maps_to_programs();
        search
    }

    /// A map that is named with its program is no further program.
    fn give_maps_to_programs(&mut self) {
        let of_format = |format| {
            let is_wanted =
                |it: &&Source| it.is_named && import::format_shown(&it.path) == Some(format);
            Vec::from_iter(self.sources.iter().filter(is_wanted).map(|it| it.path.clone()))
        };
        let maps = of_format(Format::LinkMap);
        let programs = if maps.is_empty() { Vec::new() } else { of_format(Format::Objects) };
        for program in &programs {
            let is_own = |map: &&PathBuf| {
                programs.len() == 1 && maps.len() == 1
                    || beside::map_of(program).as_ref() == Some(map)
            };
            let map = maps.iter().find(is_own);
            self.sources.retain(|it| Some(&it.path) != map);
            self.sources
                .iter_mut()
                .filter(|it| it.path == *program)
                .for_each(|it| it.map = map.cloned());
        }
    }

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
        let known_failures = self.failures.len();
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
        // A recording already has what the objects beside it would say.
        let is_recorded = paths.iter().any(|path| Format::of_name(path) == Some(Format::Recording));
        let measures = self.measures.iter().filter(|&&measure| !is_recorded || measure == "cpu");
        let examine = |path: PathBuf| {
            let wanted = Format::of_name(&path).is_some()
                || is_partial(&path)
                || measures.clone().any(|measure| Format::of_name_for(&path, measure).is_some());
            let wanted = wanted && !import::is_by_product(folder, &path);
            let metadata = wanted.then(|| fs::metadata(&path))?;
            let below_root = below_root.join(path.strip_prefix(folder).unwrap_or(&path));
            metadata
                .as_ref()
                .map_or(true, Metadata::is_file)
                .then_some((path, below_root, metadata))
        };
        let files: Vec<_> = paths.into_par_iter().filter_map(examine).collect();
        if files.is_empty() && self.failures.len() == known_failures {
            self.empty_folders.push(folder.into());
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
        let place = *self.seen.entry(id).or_insert_with(|| {
            self.sources.push(Source {
                path,
                below_root,
                bytes: metadata.len(),
                is_named: false,
                map: None,
            });
            self.sources.len() - 1
        });
        self.sources[place].is_named |= named;
    }

    fn fail(&mut self, path: &Path, error: io::Error) {
        self.failures.push(Failure { path: path.into(), error: Error::Io(error) });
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
