//! Tells whether a file still holds what it did, and reads each as seldom as it can.

use std::ffi::OsString;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

pub type Hash = u128;

#[derive(Serialize, Deserialize)]
pub struct Input {
    path: OsString,
    stamp: Stamp,
    pub hash: Hash,
}

/// No change of a file leaves this as it was. A fresh checkout changes it too.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Stamp {
    file: (u64, u64),
    bytes: u64,
    changed_at: (i64, i64),
}

#[derive(Default)]
pub struct Contents {
    known: HashMap<PathBuf, (Stamp, Hash)>,
}

impl Input {
    pub fn is_same_file(&self, other: &Self) -> bool {
        self.stamp.file == other.stamp.file
    }
}

impl Contents {
    pub fn input(&mut self, path: &Path) -> Option<Input> {
        let stamp = stamp(path)?;
        Some(Input { path: path.into(), stamp, hash: self.hash(path, stamp)? })
    }

    pub fn still_holds(&mut self, input: &Input) -> bool {
        let path = Path::new(&input.path);
        stamp(path).is_some_and(|now| {
            now == input.stamp
                || now.bytes == input.stamp.bytes && self.hash(path, now) == Some(input.hash)
        })
    }

    fn hash(&mut self, path: &Path, stamp: Stamp) -> Option<Hash> {
        if let Some(&(_, hash)) = self.known.get(path).filter(|known| known.0 == stamp) {
            return Some(hash);
        }
        let hash = of_file(path)?;
        self.known.insert(path.into(), (stamp, hash));
        Some(hash)
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    let file = path.metadata().ok().filter(|it| it.is_file())?;
    let changed_at = (file.ctime(), file.ctime_nsec());
    Some(Stamp { file: (file.dev(), file.ino()), bytes: file.size(), changed_at })
}

pub fn of_file(path: &Path) -> Option<Hash> {
    let file = File::open(Some(path).filter(|it| it.is_file())?).ok()?;
    let (mut file, mut hasher) = (BufReader::with_capacity(64 << 10, file), XxHash3_128::new());
    loop {
        let piece = file.fill_buf().ok()?;
        let length = piece.len();
        if length == 0 {
            return Some(hasher.finish_128());
        }
        hasher.write(piece);
        file.consume(length);
    }
}

/// Of several texts, kept apart.
pub fn hash<'a>(texts: impl IntoIterator<Item = &'a [u8]>) -> Hash {
    let mut hasher = XxHash3_128::new();
    for text in texts {
        hasher.write(&text.len().to_le_bytes());
        hasher.write(text);
    }
    hasher.finish_128()
}
