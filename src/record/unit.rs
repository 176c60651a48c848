//! Names a unit so that it is the same in every build of a tree, wherever that lies.

use std::ffi::OsStr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::PROBE_PREFIX;

/// Folders in which CMake and Meson compile their probes.
const PROBE_FOLDERS: [&str; 4] = ["CMakeScratch", "CMakeTmp", "CompilerId", "meson-private"];

/// The unit of the file at `path`, which need not exist.
pub fn name(path: &Path) -> Vec<u8> {
    let here = env::current_dir().unwrap_or_default();
    let file = path.file_name().unwrap_or_default();
    let folder = here.join(path.parent().unwrap_or(path));
    let folder = fs::canonicalize(&folder).unwrap_or(folder);

    let is_probe_folder = |part: &OsStr| {
        PROBE_FOLDERS.iter().any(|name| part.as_bytes().starts_with(name.as_bytes()))
    };
    let stem = file.as_bytes().split(|&byte| byte == b'.').next();
    if stem == Some(b"conftest") || here.iter().chain(&folder).any(is_probe_folder) {
        return [PROBE_PREFIX.as_bytes(), file.as_bytes()].concat();
    }
    let root = |variable| fs::canonicalize(env::var_os(variable)?).ok();
    let roots: Vec<_> = [root("DROPSTAT_ROOT").or(Some(here)), root("DROPSTAT_BUILD_ROOT")]
        .into_iter()
        .flatten()
        .collect();
    from_roots(&folder, &roots, path.is_relative()).join(file).into_os_string().into_vec()
}

/// The folder as seen from the innermost root that holds it, or else from the first.
fn from_roots(folder: &Path, roots: &[PathBuf], was_relative: bool) -> PathBuf {
    let inside = roots.iter().filter_map(|root| folder.strip_prefix(root).ok());
    if let Some(shortest) = inside.min_by_key(|path| path.as_os_str().len()) {
        return shortest.to_owned();
    }
    let shared = folder.iter().zip(&roots[0]).take_while(|(a, b)| a == b).count();
    let levels_up = roots[0].iter().count() - shared;
    // A near neighbour, such as the sources beside a build folder, moves with the tree. Anything
    // else that was named in full, such as /usr/src, stays where it is.
    if was_relative || shared > 2 && levels_up <= 2 {
        std::iter::repeat_n(OsStr::new(".."), levels_up).chain(folder.iter().skip(shared)).collect()
    } else {
        folder.to_owned()
    }
}
