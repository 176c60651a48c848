//! What a command sets out to build, so that a later run can be known for another try at it.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use dropstat::toolchain::invocation::Invocation;
use dropstat::toolchain::names::{self, file_name};
use dropstat::toolchain::options::check_number;
use dropstat::toolchain::syntax::Syntax;
use dropstat::unit::{Hints, Place, Process, build_tool};
use memchr::memmem;

use super::purpose::{Purpose, words};

/// With these a build tool makes the same as without.
#[rustfmt::skip]
const NEUTRAL: &[&str] = &[
    "all", "compile", "--always-make", "--clean-first", "--keep-going", "--no-print-directory",
    "--quiet", "--silent", "--target", "--verbose", "--",
];
#[rustfmt::skip]
const NEUTRAL_PREFIXES: &[&str] = &[
    "--jobs", "--load-average", "--output-sync", "--parallel", "--directory=", "-C", "-O", "V=", "VERBOSE=",
];
/// Their value is the folder, which is counted apart.
const TAKE_FOLDER: [&str; 3] = ["-C", "--directory", "--build"];

pub struct Goal {
    /// Where the build starts.
    pub folder: PathBuf,
    /// The same for commands that build the same things in that folder.
    pub id: String,
    /// The id of a build tool that is asked for nothing in particular there.
    pub whole_build: String,
    pub kind: Kind,
    /// Whether make is told to build even what is up to date.
    pub is_forced: bool,
}

pub enum Kind {
    /// `gcc -c` itself, for these units.
    Compiles(Vec<Vec<u8>>),
    BuildTool,
    /// Another program, such as a shell, with a build tool among its words.
    AroundBuildTool,
    Other,
}

impl Goal {
    pub fn of(command: &[OsString], hints: &Hints) -> Self {
        let folder = hints.start.clone().unwrap_or_default();
        let program = build_tool(file_name(command[0].as_bytes()));
        let is_tool = matches!(program, b"make" | b"ninja" | b"scons" | b"cmake" | b"meson");
        let kind = match Purpose::of(command) {
            Purpose::Build if is_tool => Kind::BuildTool,
            Purpose::Build => Kind::AroundBuildTool,
            _ if names::is_driver(program) => {
                compiles(command, hints).map_or(Kind::Other, Kind::Compiles)
            }
            _ => Kind::Other,
        };
        let id = |words: &[&[u8]]| id(folder.as_os_str().as_bytes(), words);
        let all: Vec<_> = command.iter().map(|word| word.as_bytes()).collect();
        let forces = |word: &[u8]| {
            word == b"--always-make" || is_neutral_flags(word) && word.contains(&b'B')
        };
        Self {
            id: if matches!(kind, Kind::BuildTool) {
                id(&telling(program, &all[1..]))
            } else {
                id(&all)
            },
            whole_build: id(&[]),
            is_forced: matches!(kind, Kind::BuildTool | Kind::AroundBuildTool)
                && words(command).any(forces),
            kind,
            folder,
        }
    }
}

fn compiles(command: &[OsString], hints: &Hints) -> Option<Vec<Vec<u8>>> {
    let place = Place::new(Process(std::process::id()), std::env::current_dir().ok()?, hints);
    let driver = Invocation::new(command.into(), place.here(), Syntax::Driver);
    driver.has("-c").then(|| driver.inputs().map(|input| place.name(input)).collect())
}

/// The arguments of a build tool that choose what it builds.
fn telling<'a>(tool: &[u8], arguments: &[&'a [u8]]) -> Vec<&'a [u8]> {
    let is_among = |names: &[&str], word: &[u8]| names.iter().any(|name| name.as_bytes() == word);
    let is_neutral = |word: &[u8], previous: &[u8]| {
        let is_count = previous.starts_with(b"-") && word.iter().all(u8::is_ascii_digit);
        is_count
            || word == b"clean" && arguments.contains(&&b"all"[..])
            || word == b"-v" && matches!(tool, b"ninja" | b"cmake" | b"meson")
            || is_neutral_flags(word)
            || is_among(NEUTRAL, word)
            || [word, previous].iter().any(|it| is_among(&TAKE_FOLDER, it))
            || NEUTRAL_PREFIXES.iter().any(|prefix| word.starts_with(prefix.as_bytes()))
    };
    let before = [&b""[..]].into_iter().chain(arguments.iter().copied());
    let words = arguments.iter().copied().zip(before);
    words.filter(|&(word, previous)| !is_neutral(word, previous)).map(|pair| pair.0).collect()
}

/// Such as `-sBj8`.
fn is_neutral_flags(word: &[u8]) -> bool {
    let is_neutral = |letter: &u8| letter.is_ascii_digit() || b"BQjklsw".contains(letter);
    word.strip_prefix(b"-").is_some_and(|letters| letters.iter().all(is_neutral))
}

/// What follows `=`, `-D` or `-A` may be a secret, so all of that together gives only one check number.
fn id(folder: &[u8], words: &[&[u8]]) -> String {
    let (mut names, mut values) = (crc32fast::Hasher::new(), Vec::new());
    names.update(folder);
    for word in words {
        let starts = ["=", "-D", "-A"].iter().filter_map(|it| memmem::find(word, it.as_bytes()));
        let (name, value) = word.split_at(starts.min().unwrap_or(word.len()));
        names.update(&[b"\0", name].concat());
        values.extend(value);
    }
    format!("{:08x}{:02x}", names.finalize(), check_number(&values))
}
