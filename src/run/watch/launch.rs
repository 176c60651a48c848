//! A compile that was asked of a wrapper, such as `ccache gcc -c a.c`. If its object appears and no
//! compiler was seen to make it, then it came from a cache or from another machine.

use std::env;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::message::Command;
use crate::run::preload::names;

const CACHED: &str = "took it from its cache, or had it compiled elsewhere";
const DISTRIBUTED: &str = "had it compiled elsewhere; record with local compiles only";

/// The wrappers that are known by name, and what each is likely to have done.
pub const LAUNCHERS: [(&str, &str); 5] = [
    ("ccache", CACHED),
    ("sccache", CACHED),
    ("buildcache", CACHED),
    ("distcc", DISTRIBUTED),
    ("icecc", DISTRIBUTED),
];

const SOURCE_EXTENSIONS: &str = "c cc cp cpp cxx c++ m mm f for ftn f77 f90 f95 f03 f08";
const MAKES_NO_CODE: [&str; 6] = ["-E", "-M", "-MM", "-fsyntax-only", "-###", "--version"];
/// The options whose value could pass for a source.
const TAKES_A_FILE: [&str; 7] = ["-o", "-include", "-imacros", "-MF", "-MT", "-MQ", "-dumpbase"];

pub struct Launch {
    pub source: PathBuf,
    pub object: PathBuf,
    /// The wrapper, if it is one of [`LAUNCHERS`].
    pub launcher: Option<&'static str>,
    pub why: String,
}

/// One for each source that the command is to compile with GCC.
pub fn parse(command: &Command) -> Vec<Launch> {
    let program = name(command.program.as_os_str());
    let known = LAUNCHERS.iter().find(|(launcher, _)| launcher.as_bytes() == program);
    let Some((sources, object)) = request(command, known.is_some()) else { return Vec::new() };
    let why = match known {
        Some((launcher, deed)) => format!("{launcher} {deed}"),
        None => format!(
            "it went through {}, and no compiler that could be recorded ran for it",
            program.escape_ascii()
        ),
    };
    let launch = |source: &Path| {
        let folder = command.folder.join(source.parent()?).canonicalize().ok()?;
        let default = Path::new(source.file_name()?).with_extension("o");
        Some(Launch {
            source: Some(folder.join(source.file_name()?)).filter(|source| source.is_file())?,
            object: command.folder.join(object.unwrap_or(&default)),
            launcher: known.map(|(launcher, _)| *launcher),
            why: why.clone(),
        })
    };
    sources.into_iter().filter_map(launch).collect()
}

/// The sources, and the object if it is named.
fn request(command: &Command, is_known: bool) -> Option<(Vec<&Path>, Option<&Path>)> {
    let mut words = command.arguments.iter();
    // Our own command sees to its compiles.
    let is_ours = |word: &OsStr| name(word) == b"dropstat";
    let driver = words.find(|word| is_ours(word) || names::is_driver(name(word)))?;
    // `zig cc` is no GCC, and `cc` may be a link to clang.
    let is_gcc = match name(driver) {
        b"cc" | b"c++" => {
            is_known && on_path(driver).is_some_and(|it| names::is_driver(name(it.as_os_str())))
        }
        _ => !is_ours(driver) && !name(command.program.as_os_str()).starts_with(b"clang"),
    };
    let (mut sources, mut object, mut compiles) = (Vec::new(), None, false);
    while let Some(word) = words.next().filter(|_| is_gcc) {
        if MAKES_NO_CODE.iter().any(|option| word == option) || is_other_language(word) {
            return None;
        } else if TAKES_A_FILE.iter().any(|option| word == option) {
            let value = words.next().map(Path::new);
            object = value.filter(|_| word == "-o").or(object);
        } else if let Some(joined) = word.as_bytes().strip_prefix(b"-o") {
            object = Some(Path::new(OsStr::from_bytes(joined)));
        } else if word == "-c" {
            compiles = true;
        } else if is_source(Path::new(word)) {
            sources.push(Path::new(word));
        }
    }
    compiles.then_some((sources, object))
}

fn name(path: &OsStr) -> &[u8] {
    names::file_name(path.as_bytes())
}

/// Whether it is the value of a `-x` with which a source gives a precompiled header, or is assembly.
fn is_other_language(word: &OsStr) -> bool {
    let language = word.as_bytes().strip_prefix(b"-x").unwrap_or(word.as_bytes());
    language.starts_with(b"assembler") && !language.contains(&b'.')
        || language.ends_with(b"-header")
}

fn is_source(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    SOURCE_EXTENSIONS.split(' ').any(|known| extension.eq_ignore_ascii_case(known))
}

/// The first program of this name that is not a wrapper standing in for it.
fn on_path(program: &OsStr) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?)
        .filter_map(|folder| folder.join(program).canonicalize().ok())
        .find(|program| !LAUNCHERS.iter().any(|(name, _)| program.ends_with(name)))
}
