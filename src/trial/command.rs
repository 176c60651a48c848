//! A build's command, without all that would make it write anywhere but where it is told to.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use dropstat::toolchain::invocation::{Argument, Invocation};
use dropstat::toolchain::names;
use dropstat::toolchain::options::starts_with_any;
use dropstat::toolchain::syntax::Syntax;

use crate::run::database::Entry;

/// How the options start that name other files to write, or that put an output's name into the code.
const WRITING: &str = "-M -Wp,-M -Wa,-a -Wa,--MD -save-temps --save-temps -save-stats -aux-info -dump \
    -fdump- -fopt-info -ftime-trace -fsave-optimization-record -foptimization-record-file -fstack-usage \
    -fcallgraph-info -fdeps- -fproc-stat-report -fcrash-diagnostics -gen-cdb-fragment-path -time \
    -serialize-diagnostics --serialize-diagnostics -gsplit-dwarf -fdiagnostics-format -fdiagnostics-add-output";
const NOT_FOR_COMPILING: &str = "--coverage -coverage -ftest-coverage -fprofile-arcs -fprofile-generate \
    -flto -ffat-lto-objects -fwhole-program-vtables -Winvalid-pch -Wl, -Xlinker -l -L";
/// What a linker's options have in them if they name another file to write.
const LINKER_WRITING: [&str; 6] =
    ["-Map", "dependency-file", "out-implib", "cache-dir", "--reproduce", "save-temps"];

pub struct Command {
    pub directory: PathBuf,
    pub program: OsString,
    pub options: Vec<OsString>,
    /// As the command spells it. Empty for a link.
    pub source: PathBuf,
    pub output: PathBuf,
    pub has_launcher: bool,
}

impl Command {
    pub fn of_compile(entry: &Entry) -> Option<Self> {
        let file = entry.directory.join(entry.file.as_ref()?).canonicalize().ok()?;
        let is_kept = |it: Argument| {
            matches!(it.text, [b'-', _, ..])
                && ![&b"-c"[..], b"-S"].contains(&it.text)
                && !starts_with_any(it.text, NOT_FOR_COMPILING)
        };
        let (mut command, driver) = Self::new(entry, is_kept)?;
        let is_source =
            |input: &&Path| entry.directory.join(input).canonicalize().is_ok_and(|it| it == file);
        command.source = driver.inputs().find(is_source).unwrap_or(&file).into();
        Some(command)
    }

    pub fn of_link(entry: &Entry) -> Option<Self> {
        let writes = |text: &[u8]| {
            LINKER_WRITING.iter().any(|it| memchr::memmem::find(text, it.as_bytes()).is_some())
        };
        // Such an option's file may be the next word, so all that could be it goes too.
        let mut has_value = false;
        let is_kept = |it: Argument| {
            let text = it.value.map_or(it.text, OsStr::as_bytes);
            let is_bare = writes(text)
                && !text.strip_prefix(b"-Wl,").unwrap_or(text).iter().any(|it| b"=,".contains(it));
            !std::mem::replace(&mut has_value, is_bare) && !writes(text)
        };
        Self::new(entry, is_kept).map(|it| it.0)
    }

    fn new(entry: &Entry, mut is_kept: impl FnMut(Argument) -> bool) -> Option<(Self, Invocation)> {
        let is_launcher = |word: &&String| names::is_launcher(names::file_name(word.as_bytes()));
        let words =
            Vec::from_iter(entry.arguments.iter().skip_while(is_launcher).map(OsString::from));
        let (program, has_launcher) = (words.first()?.clone(), words.len() < entry.arguments.len());
        let driver = Invocation::new(words, &entry.directory, Syntax::Driver);
        let is_output = |it: &Argument| Syntax::Driver.joined_output(it.text).is_some();
        let kept = driver
            .parsed()
            .filter(|&it| !is_output(&it) && !starts_with_any(it.text, WRITING) && is_kept(it));
        let options = kept
            .flat_map(|it| [Some(OsStr::from_bytes(it.text)), it.value])
            .flatten()
            .map(OsString::from)
            .collect();
        let output = driver.output().map(PathBuf::from).unwrap_or_default();
        let directory = entry.directory.clone();
        Some((
            Self { directory, program, options, source: PathBuf::new(), output, has_launcher },
            driver,
        ))
    }

    /// The last option that starts so.
    pub fn option(&self, start: &str) -> Option<&[u8]> {
        self.options.iter().map(|it| it.as_bytes()).rfind(|it| it.starts_with(start.as_bytes()))
    }

    pub fn is_optimised(&self) -> bool {
        self.option("-O").is_some_and(|level| level != b"-O0")
    }

    pub fn has_full_debug_information(&self) -> bool {
        let is_level = |it: &&[u8]| {
            matches!(
                it.trim_ascii().strip_prefix(b"-ggdb").or(it.strip_prefix(b"-g")),
                Some([] | [b'0'..=b'3'])
            )
        };
        self.options
            .iter()
            .map(|it| it.as_bytes())
            .rfind(is_level)
            .is_some_and(|it| !it.ends_with(b"0") && !it.ends_with(b"1"))
    }

    pub fn precompiles(&self) -> bool {
        self.options.iter().any(|it| it.as_bytes().ends_with(b"-header") || it == "-emit-pch")
            || self.output.extension().is_some_and(|it| it == "gch" || it == "pch")
    }

    /// A compiler keeps modules in a cache of its own, which an edit would spoil.
    pub fn uses_modules(&self) -> bool {
        self.option("-fmodule").is_some()
    }

    /// The folders that it searches for `#include "…"`, beside the includer's.
    pub fn search_path(&self) -> Vec<PathBuf> {
        let values = self.options.iter().zip(self.options.iter().skip(1).map(Some).chain([None]));
        let folders = values.filter_map(|(option, next)| match option.as_bytes() {
            b"-I" | b"-iquote" | b"-isystem" => next.map(OsString::as_os_str),
            text => text.strip_prefix(b"-I").map(OsStr::from_bytes),
        });
        folders.filter_map(|folder| self.directory.join(folder).canonicalize().ok()).collect()
    }
}
