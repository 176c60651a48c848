//! A compile that was asked of a wrapper, such as `ccache gcc -c a.c`. If its object appears and no
//! compiler was seen to make it, then it came from a cache or from another machine.

use std::env;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use dropstat::toolchain::invocation::{Argument, Invocation};
use dropstat::toolchain::names;
use dropstat::toolchain::syntax::Syntax;

use super::message::Command;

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
    let Some(driver) = driver(command, known.is_some()) else { return Vec::new() };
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
            object: command.folder.join(driver.output().unwrap_or(&default)),
            launcher: known.map(|(launcher, _)| *launcher),
            why: why.clone(),
        })
    };
    sources(&driver).filter_map(launch).collect()
}

/// The part of the command that asks GCC for objects.
fn driver(command: &Command, is_known: bool) -> Option<Invocation> {
    // Our own command sees to its compiles.
    let is_ours = |word: &OsStr| name(word) == b"dropstat";
    let at = command.arguments.iter().position(|it| is_ours(it) || names::is_driver(name(it)))?;
    let program = &command.arguments[at];
    // `zig cc` is no GCC, and `cc` or `x-cc` may be a link to clang, or anything at all.
    let is_gcc = match names::tool(name(program)) {
        b"cc" | b"c++" => {
            is_known && on_path(program).is_some_and(|it| names::is_driver(name(it.as_os_str())))
        }
        _ => !is_ours(program) && !name(command.program.as_os_str()).starts_with(b"clang"),
    };
    let driver = Invocation::new(command.arguments[at..].into(), &command.folder, Syntax::Driver);
    let makes_code = driver.has("-c") && !MAKES_NO_CODE.iter().any(|option| driver.has(option));
    (is_gcc && makes_code).then_some(driver)
}

/// The inputs that a compiler proper turns into code, by their names or by the `-x` before them.
fn sources(driver: &Invocation) -> impl Iterator<Item = &Path> {
    let mut language = &b"none"[..];
    driver.parsed().filter_map(move |Argument { text, value }| {
        if let Some(joined) = text.strip_prefix(b"-x") {
            language = value.map_or(joined, OsStr::as_bytes);
        }
        let path = Path::new(OsStr::from_bytes(text));
        let extension = path.extension().unwrap_or_default();
        let is_source = match language {
            _ if text.starts_with(b"-") => false,
            b"none" => SOURCE_EXTENSIONS.split(' ').any(|it| extension.eq_ignore_ascii_case(it)),
            _ => !language.starts_with(b"assembler") && !language.ends_with(b"-header"),
        };
        is_source.then_some(path)
    })
}

fn name(path: &OsStr) -> &[u8] {
    names::file_name(path.as_bytes())
}

/// The first program of this name that is not a wrapper standing in for it.
fn on_path(program: &OsStr) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?)
        .filter_map(|folder| folder.join(program).canonicalize().ok())
        .find(|program| !LAUNCHERS.iter().any(|(name, _)| program.ends_with(name)))
}
