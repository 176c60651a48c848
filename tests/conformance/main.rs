//! Replays cases recorded from the real hosts through the built library's C interface.
//!
//! `DROPSTAT_CASES=DIR` replays the cases under `DIR` in place of those in `c-tests/cases`.

#[path = "../common/mod.rs"]
mod common;

mod firm;
mod mercury;
mod omr;
mod truffle;

use std::env;
use std::path::{self, Path, PathBuf};

/// The hosts whose cases can be replayed.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Host {
    Mercury,
    Firm,
    Omr,
    Truffle,
}

/// Which host's case a folder holds, judged by its files so that any layout of folders works.
fn host_of(folder: &Path) -> Option<Host> {
    let has = |name| folder.join(name).exists();
    if has("trace.txt") {
        Some(if has("expected.txt") { Host::Firm } else { Host::Mercury })
    } else if has("tree.txt") {
        Some(Host::Omr)
    } else {
        has("vectors.tsv").then_some(Host::Truffle)
    }
}

fn find_cases(folder: &Path) -> Vec<(Host, PathBuf)> {
    match host_of(folder) {
        Some(host) => vec![(host, folder.to_owned())],
        None => {
            let folders = common::entries(folder).into_iter().filter(|path| path.is_dir());
            folders.flat_map(|folder| find_cases(&folder)).collect()
        }
    }
}

/// The folders of one host's cases.
fn cases(host: Host) -> Vec<PathBuf> {
    let chosen = env::var_os("DROPSTAT_CASES").map(|folder| path::absolute(folder).unwrap());
    let root = chosen.clone().unwrap_or_else(|| common::source("c-tests/cases"));
    let found = find_cases(&root);
    assert!(!found.is_empty(), "{root:?} holds no cases");
    let cases: Vec<_> =
        found.into_iter().filter(|case| case.0 == host).map(|case| case.1).collect();
    assert!(chosen.is_some() || !cases.is_empty(), "{root:?} holds no {host:?} cases");
    common::announce(&format!("{host:?}: replaying {} case folders from {root:?}", cases.len()));
    cases
}
