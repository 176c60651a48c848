//! The folder in which figures are kept. Each entry is one file that appears whole, so builds may
//! share it. Any of it may be deleted at any time.

use std::cmp::Reverse;
use std::env;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::contents::{self, Hash, Input};
use crate::run::folder::{self, children};

const FOLDER: &str = "DROPSTAT_CACHE";
/// One command keeps figures for this many states of its sources, as on so many branches.
const MOST_VARIANTS: usize = 32;
const EXTENSION: &str = "figures";

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub inputs: Vec<Input>,
    pub object: Hash,
    /// Those of the recording, each with its name.
    pub files: Vec<(String, serde_bytes::ByteBuf)>,
}

pub struct Store {
    /// `None` for a user with no home.
    folder: Option<PathBuf>,
    most_bytes: u64,
    has_grown: bool,
}

impl Store {
    pub fn open(most_bytes: u64) -> io::Result<Self> {
        let chosen = env::var_os(FOLDER).filter(|value| !value.is_empty());
        let chosen = chosen.map(std::path::absolute).transpose()?;
        Ok(Self {
            folder: chosen.or_else(|| Some(folder::users_cache()?.join("figures"))),
            most_bytes,
            has_grown: false,
        })
    }

    /// The most recently used that is wanted.
    pub fn find(&self, key: Hash, mut is_wanted: impl FnMut(&Entry) -> bool) -> Option<Entry> {
        newest_first(entries_in(&self.folder_of(key)?)).into_iter().find_map(|(path, _)| {
            let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
            file.read_to_end(&mut bytes).ok()?;
            let (body, checksum) = bytes.split_last_chunk()?;
            let is_sound = contents::hash([body]).to_le_bytes() == *checksum;
            let entry =
                is_sound.then(|| postcard::from_bytes(body).ok())?.filter(&mut is_wanted)?;
            // A store that cannot be written still serves.
            let _ = file.set_modified(SystemTime::now());
            Some(entry)
        })
    }

    /// A failure only means that the next build compiles this again.
    pub fn put(&mut self, key: Hash, entry: &Entry) -> Option<()> {
        let (folder, body) = (self.folder_of(key)?, postcard::to_stdvec(entry).ok()?);
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
        self.has_grown = true;
        // One that a killed run leaves is trimmed like any other.
        let mut file =
            tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(&folder).ok()?;
        file.write_all(&[&body[..], &contents::hash([&body[..]]).to_le_bytes()].concat()).ok()?;
        let hashes = Vec::from_iter(entry.inputs.iter().flat_map(|input| input.hash.to_le_bytes()));
        file.persist(folder.join(format!("{:032x}.{EXTENSION}", contents::hash([&hashes[..]]))))
            .ok()?;
        folder::remove(
            newest_first(entries_in(&folder)).into_iter().skip(MOST_VARIANTS).map(|it| it.0),
        );
        Some(())
    }

    /// Removes what was used least recently, until the rest is within the limit.
    pub fn trim(&self) {
        let Some(top) = self.folder.as_ref().filter(|_| self.has_grown) else { return };
        let is_key = |name: &str| name.len() == 32 && name.bytes().all(|it| it.is_ascii_hexdigit());
        let keys = children(top)
            .filter(|it| it.file_name().and_then(|it| it.to_str()).is_some_and(is_key));
        let mut total = 0;
        for (path, bytes) in newest_first(keys.flat_map(|folder| entries_in(&folder))) {
            total += bytes;
            if total > self.most_bytes && fs::remove_file(&path).is_ok() {
                // It fails unless the folder is now empty.
                let _ = path.parent().map(fs::remove_dir);
            }
        }
    }

    fn folder_of(&self, key: Hash) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{key:032x}")))
    }
}

fn entries_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    children(folder).filter(|file| file.extension().is_some_and(|it| it == EXTENSION))
}

/// Each with its size.
fn newest_first(files: impl Iterator<Item = PathBuf>) -> Vec<(PathBuf, u64)> {
    let mut files = Vec::from_iter(files.filter_map(|file| Some((file.metadata().ok()?, file))));
    files.sort_by_key(|(metadata, _)| Reverse(metadata.modified().ok()));
    files.into_iter().map(|(metadata, file)| (file, metadata.len())).collect()
}
