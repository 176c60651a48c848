//! A compile that was asked of a wrapper, such as `ccache gcc -c a.c`, or of a driver that has no
//! loader. If its output appears and no compiler was seen to make it, then it is missing.

use std::env;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use dropstat::toolchain::invocation::{Argument, Invocation};
use dropstat::toolchain::names;
use dropstat::toolchain::syntax::Syntax;

use super::message::Command;
use super::reach::Obstacle;
use crate::run::database::Entry;

const SOURCE_EXTENSIONS: &str = "c cc cp cpp cxx c++ m mm f for ftn f77 f90 f95 f03 f08";

pub struct Launch {
    pub source: PathBuf,
    pub object: PathBuf,
    /// Whether it was asked of a program that is known to give objects, and no mere wrapper.
    pub is_known: bool,
    pub why: String,
}

/// One for each source that the command is to compile.
pub fn parse(command: &Command, obstacle: Option<Obstacle>) -> Vec<Launch> {
    let program = name(command.program.as_os_str());
    let is_launcher = names::is_launcher(program);
    let Some(driver) = driver(command, is_launcher) else { return Vec::new() };
    let shown = program.escape_ascii();
    let why = match (program, obstacle) {
        (b"distcc" | b"icecc", _) => {
            format!("{shown} had it compiled elsewhere; record with local compiles only")
        }
        _ if is_launcher => format!("{shown} took it from its cache, or had it compiled elsewhere"),
        (_, Some(obstacle)) => obstacle.why().into(),
        (_, None) => {
            format!("it went through {shown}, and no compiler that could be recorded ran for it")
        }
    };
    let launch = |source: &Path| {
        let folder = command.folder.join(source.parent()?).canonicalize().ok()?;
        Some(Launch {
            source: Some(folder.join(source.file_name()?)).filter(|source| source.is_file())?,
            object: command.folder.join(dropstat::final_output(&driver, source)),
            is_known: is_launcher || obstacle.is_some(),
            why: why.clone(),
        })
    };
    sources(&driver).filter_map(launch).collect()
}

/// What a launcher asks of the driver, and that driver's program, if it is to compile one file.
pub fn single(command: &Command) -> Option<(Invocation, PathBuf)> {
    let driver = driver(command, true)?;
    let files = driver.inputs().filter(|input| command.folder.join(input).is_file()).count();
    let name = &driver.arguments[0];
    let path = if name.as_bytes().contains(&b'/') {
        command.folder.join(name).into()
    } else {
        name.clone()
    };
    // A link to the launcher leads to the next program of its name.
    let program = on_path(&path).or_else(|| on_path(Path::new(name).file_name()?))?;
    (files == 1).then_some((driver, program))
}

/// As a compilation database has them: one for each source, or one for a link.
pub fn entries(command: &Command) -> Vec<Entry> {
    let Some(driver) = driver(command, true) else { return Vec::new() };
    let entry = |file: Option<&Path>, output: &Path| {
        Entry::new(&command.folder, driver.expanded(), file, output)
    };
    let is_assembly = |input: &&Path| input.extension().is_some_and(|it| it == "S");
    let sources = sources(&driver).chain(driver.inputs().filter(is_assembly));
    let compiles =
        Vec::from_iter(sources.map(|it| entry(Some(it), &dropstat::final_output(&driver, it))));
    let links = compiles.is_empty() && !driver.has("-c") && !driver.has("-S");
    compiles
        .into_iter()
        .chain(driver.output().filter(|_| links).map(|it| entry(None, it)))
        .flatten()
        .collect()
}

/// The part of the command that asks GCC or clang for code.
fn driver(command: &Command, is_launcher: bool) -> Option<Invocation> {
    // Our own command sees to its compiles.
    let is_ours = |word: &OsStr| name(word) == b"dropstat";
    let at = command.arguments.iter().position(|it| is_ours(it) || names::is_driver(name(it)))?;
    let program = &command.arguments[at];
    // `cc` or `x-cc` may be a link to any compiler at all.
    let is_vague = |path: &OsStr| matches!(names::tool(name(path)), b"cc" | b"c++");
    let real = if is_launcher { on_path(program) } else { Some(command.program.clone()) };
    let is_known = |real: PathBuf| {
        names::is_driver(name(real.as_os_str())) && (is_launcher || !is_vague(real.as_os_str()))
    };
    let is_gcc_or_clang = !is_ours(program) && (!is_vague(program) || real.is_some_and(is_known));
    let driver = Invocation::new(command.arguments[at..].into(), &command.folder, Syntax::Driver);
    let makes_code = !driver.is_clang_job() && driver.generates_code();
    (is_gcc_or_clang && makes_code).then_some(driver)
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
pub fn on_path(program: &OsStr) -> Option<PathBuf> {
    let folders =
        if program.as_bytes().contains(&b'/') { ".".into() } else { env::var_os("PATH")? };
    env::split_paths(&folders)
        .filter_map(|folder| folder.join(program).canonicalize().ok())
        .find(|program| !names::is_launcher(name(program.as_os_str())))
}
