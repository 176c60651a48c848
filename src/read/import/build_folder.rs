//! What the names of the files in a build folder say.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;
use dropstat::unit;

use super::Format;

/// Whether a file that was found under `folder` comes of a probe, or repeats another file.
/// A recording says itself whether it is of a probe.
pub fn is_by_product(folder: &Path, path: &Path) -> bool {
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return false };
    // GCC names what it writes beside `a.out` after both that and the source.
    let source = OsStr::from_bytes(name.as_bytes().strip_prefix(b"a-").unwrap_or(name.as_bytes()));
    let is_probe =
        unit::is_probe_file(parent, source) && !unit::is_probe_file(folder, OsStr::new(""));
    // libtool compiles each file twice, for the static library and for the shared one.
    let is_second_object = parent.ends_with(".libs")
        && path.extension().is_some_and(|it| it == "o")
        && parent.with_file_name(name).exists();
    is_probe && Format::of_name(path) != Some(Format::Recording) || is_second_object
}

/// The unit of a file that the compiler wrote beside its object: `lib/a.c` for
/// `lib/CMakeFiles/target.dir/a.c.su`, as in a recording.
pub fn source_of(path: &[u8], extension: &str) -> Vec<u8> {
    let path = path.strip_suffix(extension.as_bytes()).unwrap_or(path);
    let in_cmake = path
        .split_once_str("CMakeFiles/")
        .and_then(|(folder, rest)| Some([folder, rest.split_once_str(".dir/")?.1].concat()));
    in_cmake.unwrap_or_else(|| path.into())
}

/// Without `.` and `..`. The tree may be another machine's, so there are no links to follow.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut parts = Vec::new();
    for part in path.components().filter(|&part| part != Component::CurDir) {
        let is_named = |last: &mut Component| matches!(last, Component::Normal(_));
        if part != Component::ParentDir || parts.pop_if(is_named).is_none() {
            parts.push(part);
        }
    }
    parts.into_iter().collect()
}
