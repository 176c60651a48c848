//! The folders that units are named from, so that a tree gives the same names wherever it lies.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Context;

use crate::cli::text;

pub struct Roots {
    pub sources: PathBuf,
    /// For generated sources and link-time units.
    pub build: PathBuf,
}

pub fn find(chosen: Option<&Path>, command: &[OsString]) -> anyhow::Result<Roots> {
    if let Some(root) = chosen {
        let root = root.canonicalize().with_context(|| format!("--root {}", text::path(root)))?;
        return Ok(Roots { sources: root.clone(), build: root });
    }
    let mut build = env::current_dir().context("cannot find the current folder")?;
    build.extend(folder_changes(command));
    Ok(Roots { sources: cmake_sources(&build).unwrap_or_else(|| build.clone()), build })
}

/// The folders that the command is told to change into.
fn folder_changes(command: &[OsString]) -> Vec<&OsStr> {
    let options: &[&str] = match Path::new(&command[0]).file_name().and_then(OsStr::to_str) {
        Some("make" | "gmake") => &["-C", "--directory=", "--directory"],
        Some("ninja" | "meson") => &["-C"],
        Some("cmake") => &["--build"],
        _ => &[],
    };
    let mut arguments = command[1..].iter().map(|argument| argument.as_bytes());
    let mut folders = Vec::new();
    while let Some(argument) = arguments.next() {
        match options.iter().find_map(|option| argument.strip_prefix(option.as_bytes())) {
            Some(b"") => folders.extend(arguments.next()),
            joined => folders.extend(joined),
        }
    }
    folders.into_iter().map(OsStr::from_bytes).collect()
}

fn cmake_sources(build: &Path) -> Option<PathBuf> {
    let cache = fs::read(build.join("CMakeCache.txt")).ok()?;
    let mut lines = cache.split(|&byte| byte == b'\n');
    let folder = lines.find_map(|line| line.strip_prefix(b"CMAKE_HOME_DIRECTORY:INTERNAL="))?;
    Some(OsStr::from_bytes(folder).into())
}
