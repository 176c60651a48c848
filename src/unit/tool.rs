//! Finds the build tool that a compile runs under.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::Process;

pub const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

pub struct Tool {
    /// Where it runs.
    pub folder: PathBuf,
    /// Where its file of rules really lies, which `-f` or a link may put elsewhere.
    pub rules: PathBuf,
}

impl Tool {
    /// The first that `run` led to on the way down to `process`.
    pub fn outermost(process: Process, run: Process) -> Option<Self> {
        let build: Vec<_> = process.lineage().take_while(|&(process, _)| process != run).collect();
        // It runs a make of its own.
        let mut downwards = build.iter().rev().take_while(|(_, name)| name != b"lto-wrapper");
        downwards.find_map(|(process, name)| match build_tool(name) {
            b"make" => Self::new(*process, &MAKEFILES),
            b"ninja" => Self::new(*process, &["build.ninja"]),
            b"scons" => Self::new(*process, &["SConstruct"]),
            _ => None,
        })
    }

    /// A make that has only its built-in rules says nothing about the tree.
    fn new(process: Process, usual_files: &[&str]) -> Option<Self> {
        let (folder, arguments) = (process.folder()?, process.arguments());
        let files = chosen_file(&arguments).into_iter().chain(usual_files.iter().map(OsStr::new));
        let file = files.map(|file| folder.join(file)).find(|file| file.is_file())?;
        Some(Self { rules: fs::canonicalize(file).ok()?.parent()?.into(), folder })
    }
}

fn chosen_file(arguments: &[OsString]) -> Option<&OsStr> {
    let mut words = arguments.iter().map(|word| word.as_bytes());
    while let Some(word) = words.next() {
        let ends_with_f = |letters: &[u8]| {
            letters.strip_suffix(b"f").is_some_and(|it| it.iter().all(|it| b"Bkrs".contains(it)))
        };
        let file = match word {
            b"--file" | b"--makefile" => words.next(),
            [b'-', letters @ ..] if ends_with_f(letters) => words.next(),
            _ => word.strip_prefix(b"--file=").or(word.strip_prefix(b"-f")),
        };
        if file.is_some() {
            return file.map(OsStr::from_bytes);
        }
    }
    None
}

/// `make` or `ninja` for a program that stands in for one, and any other name as it is.
pub fn build_tool(name: &[u8]) -> &[u8] {
    match name {
        b"gmake" | b"bmake" | b"remake" => b"make",
        b"ninja-build" | b"samu" => b"ninja",
        other => other,
    }
}
