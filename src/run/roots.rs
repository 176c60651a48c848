//! What `run` can tell the compilers about the folders that units are named from.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, process};

use anyhow::Context;
use dropstat::toolchain::names::file_name;
use dropstat::unit::{Hints, build_tool};

pub fn hints(chosen: Option<&Path>, command: &[OsString]) -> anyhow::Result<Hints> {
    let resolve =
        |root: &Path| root.canonicalize().with_context(|| format!("--root {}", root.display()));
    let root = chosen.map(resolve).transpose()?;
    let here = env::current_dir().context("cannot find the current folder")?;
    // A compiler usually finds the build tool above it, but not when a server has started it.
    let start = root.clone().or_else(|| here.join(folder_changes(command)).canonicalize().ok());
    Ok(Hints { root, start: start.or(Some(here)), run: Some(process::id()) })
}

/// The folders that the command is told to change into.
fn folder_changes(command: &[OsString]) -> PathBuf {
    let options: &[&str] = match build_tool(file_name(command[0].as_bytes())) {
        b"make" => &["-C", "--directory=", "--directory"],
        b"ninja" | b"meson" => &["-C"],
        b"cmake" => &["--build"],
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
