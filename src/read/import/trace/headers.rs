//! Gives a header one name in all traces. clang names it from the folder that it ran in, and does
//! not say which that was.

use std::cmp::Reverse;
use std::path::{Component, Path, PathBuf};

use super::super::build_folder::without_dots;

/// The names of the `headers` of the trace at `path`, from the folder that its `unit` starts from.
/// Where the headers are not at hand, they keep the names that clang gave them.
pub fn names(headers: &[String], path: Option<&Path>, unit: &[u8], source: &str) -> Vec<PathBuf> {
    let folder = path.and_then(|path| Path::new(".").join(path.parent()?).canonicalize().ok());
    let depth = unit.iter().filter(|&&byte| byte == b'/').count();
    let root = folder.as_deref().and_then(|folder| folder.ancestors().nth(depth));
    let files = headers.iter().map(String::as_str).chain([source]).map(Path::new);
    let relative: Vec<_> =
        files.filter(|it| it.is_relative() && it.file_name().is_some()).collect();
    let start = folder.as_deref().and_then(|folder| working_folder(folder, &relative));
    let name = |header: &String| match (root, start) {
        (Some(root), Some(start)) if Path::new(header).is_relative() => {
            seen_from(root, &without_dots(&start.join(header)))
        }
        _ => {
            let header = without_dots(header.as_ref());
            let root = root.filter(|root| root.parent().is_some());
            root.and_then(|root| header.strip_prefix(root).ok()).unwrap_or(&header).into()
        }
    };
    headers.iter().map(name).collect()
}

/// The trace's folder or the nearest above it, whichever leads to most of the files.
fn working_folder<'a>(folder: &'a Path, files: &[&Path]) -> Option<&'a Path> {
    let found = |start: &Path| files.iter().filter(|file| start.join(file).is_file()).count();
    let starts = folder.ancestors().map(|start| (found(start), start));
    starts.filter(|&(found, _)| found > 0).min_by_key(|&(found, _)| Reverse(found)).map(|it| it.1)
}

fn seen_from(root: &Path, path: &Path) -> PathBuf {
    let shared = root.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let up = root.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(path.components().skip(shared)).collect()
}
