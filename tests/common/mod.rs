//! What the integration tests and benchmarks share.

// Each test program uses its own part of this.
#![allow(dead_code)]

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::OnceLock;
use std::{env, fs, io};

use serde_json::Value;
use tempfile::TempDir;

/// A path in the source tree.
pub fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A new folder that is deleted on drop.
pub fn scratch() -> TempDir {
    tempfile::Builder::new().prefix("dropstat").tempdir().unwrap()
}

/// The folder of the optimised libraries, with the link that the dynamic linker looks for.
pub fn libraries() -> &'static Path {
    let folder = Path::new(env!("DROPSTAT_LIBRARIES"));
    if let Err(error) = symlink("libdropstat.so", folder.join("libdropstat.so.0")) {
        assert_eq!(error.kind(), io::ErrorKind::AlreadyExists, "{error}");
    }
    folder
}

pub fn shared_library() -> PathBuf {
    libraries().join("libdropstat.so")
}

pub fn static_library() -> PathBuf {
    libraries().join("libdropstat.a")
}

/// How a test program gets the library.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    Static,
    Dynamic,
}

impl Link {
    pub const BOTH: [Self; 2] = [Self::Static, Self::Dynamic];

    /// The end of a link line.
    pub fn arguments(self) -> Vec<String> {
        let folder = libraries().display();
        match self {
            Self::Static => vec![static_library().display().to_string(), "-pthread".into()],
            Self::Dynamic => vec![
                format!("-L{folder}"),
                "-ldropstat".into(),
                // Not RUNPATH, which Cargo's LD_LIBRARY_PATH would override.
                format!("-Wl,--disable-new-dtags,-rpath,{folder}"),
                "-pthread".into(),
            ],
        }
    }
}

/// A command that inherits none of dropstat's settings.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"DROPSTAT_") {
            command.env_remove(name);
        }
    }
    command
}

/// A compiler (`gcc` or `g++`) for the programs in `c-tests`: strict, with our headers, and with
/// AddressSanitizer and UBSan when `DROPSTAT_TEST_SANITIZE` is set.
pub fn c_compiler(driver: &str) -> Command {
    let mut compiler = command(driver);
    compiler.args(["-O2", "-g", "-Wall", "-Wextra", "-Werror", "-I"]).arg(source("include"));
    if env::var_os("DROPSTAT_TEST_SANITIZE").is_some() {
        // Linked in, the runtime does not mind what is preloaded.
        compiler.args(["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]);
        compiler.args(["-static-libasan", "-static-libubsan"]);
    }
    compiler
}

/// The `dropstat` command, keeping its copy of the library out of the user's home.
pub fn dropstat() -> Command {
    let mut dropstat = command(env!("CARGO_BIN_EXE_dropstat"));
    dropstat.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    dropstat
}

/// The rows of `dropstat report PATH --by KEYS --format json`.
pub fn report(path: &Path, keys: &str) -> Vec<Value> {
    let json = dropstat().arg("report").arg(path).args(["--by", keys, "--format", "json"]).text();
    serde_json::from_str(&json).unwrap()
}

/// A measure's rows by these keys, sorted, each as `label/label value`. For a chain that is its own.
pub fn rows(path: &Path, measure: &str, keys: &str) -> Vec<String> {
    let options = ["--measure", measure, "--by", keys, "--format", "json"];
    let all: Vec<Value> =
        serde_json::from_str(&dropstat().arg("report").arg(path).args(options).text()).unwrap();
    let text = |value: &Value| {
        value.as_str().map_or_else(|| value.to_string().replace("null", ""), Into::into)
    };
    let line = |row: &Value| {
        let value =
            ["count", "bytes", "nanoseconds"].iter().find_map(|unit| row.get(unit)).unwrap();
        format!("{} {value}", Vec::from_iter(keys.split(',').map(|key| text(&row[key]))).join("/"))
    };
    let mut lines = Vec::from_iter(all.iter().map(line));
    lines.sort();
    lines
}

/// The same of `size`, without the bytes that have no symbol.
pub fn symbol_sizes(path: &Path, keys: &str) -> Vec<String> {
    rows(path, "size", keys).into_iter().filter(|row| !row.contains('[')).collect()
}

pub trait Run {
    /// Runs to the end, and fails the test unless the status is 0.
    fn succeed(&mut self) -> Output;

    /// The standard output of a successful run.
    fn text(&mut self) -> String {
        String::from_utf8(self.succeed().stdout).unwrap()
    }
}

impl Run for Command {
    #[track_caller]
    fn succeed(&mut self) -> Output {
        let output = self.output().unwrap_or_else(|error| panic!("{self:?}: {error}"));
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|s| String::from_utf8_lossy(s));
        assert!(output.status.success(), "{self:?}: {}\n{stdout}{stderr}", output.status);
        output
    }
}

/// Prints a line that the test harness does not capture.
pub fn announce(line: &str) {
    io::stderr().write_all(format!("{line}\n").as_bytes()).unwrap();
}

/// Says that a test cannot run here. In CI that is a failure.
#[track_caller]
pub fn skip(reason: &str) {
    assert!(env::var_os("CI").is_none(), "CI may not skip a test: {reason}");
    let thread = std::thread::current();
    announce(&format!("SKIPPED in {}: {reason}", thread.name().unwrap_or("a test")));
}

/// Runs a test of sampled or measured times, which must pass in one of a few tries. A busy machine
/// spoils one try now and then, and a fault spoils them all. So the bounds can stay tight.
pub fn statistically(test: impl Fn()) {
    const TRIES: usize = 4;
    if !(1..TRIES).any(|_| panic::catch_unwind(AssertUnwindSafe(&test)).is_ok()) {
        test();
    }
}

/// Whether `program` is on the PATH. If not, the test is reported as skipped.
#[track_caller]
pub fn have(program: &str) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&path).any(|folder| folder.join(program).is_file());
    if !found {
        skip(&format!("{program} is not installed"));
    }
    found
}

/// The folder of Lua's C sources, which Cargo fetches as a development dependency.
pub fn lua_sources() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| command(source("examples/lua/sources")).text().trim_end().into())
}

/// The entries of a folder, sorted.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap_or_else(|error| panic!("{folder:?}: {error}"));
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// Lua's C files.
pub fn lua_files() -> Vec<PathBuf> {
    let mut files = entries(lua_sources());
    files.retain(|path| path.extension().is_some_and(|extension| extension == "c"));
    files
}
