//! Finds the compilers to test, and runs them with and without the library.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::LazyLock;
use std::{env, fs};

use tempfile::TempDir;

use crate::common::{self, Run, command, entries, lua_sources, scratch, shared_library, source};

/// Debian 12's ordinary build, its LTO build, and a cross compiler.
const REQUIRED_IN_CI: [&str; 3] = ["gcc-12", "gcc-11", "aarch64-linux-gnu-gcc-12"];

#[derive(Debug)]
pub struct Compiler {
    pub driver: String,
    pub major: u32,
    pub is_native: bool,
    /// Which of cc1plus, f951 and lto1 it has.
    programs: Vec<&'static str>,
}

/// The drivers in `DROPSTAT_TEST_GCCS`, separated by spaces, or else those on the PATH.
pub fn compilers() -> &'static [Compiler] {
    static FOUND: LazyLock<Vec<Compiler>> = LazyLock::new(|| {
        let found: Vec<_> = match env::var("DROPSTAT_TEST_GCCS") {
            Ok(list) => {
                list.split_whitespace().map(|driver| Compiler::new(driver).expect(driver)).collect()
            }
            Err(_) => on_path(),
        };
        assert!(!found.is_empty(), "no GCC was found");
        for compiler in &found {
            common::announce(&format!(
                "testing {}: cc1 {}",
                compiler.driver,
                compiler.programs.join(" ")
            ));
        }
        found
    });
    &FOUND
}

fn on_path() -> Vec<Compiler> {
    let mut found = Vec::new();
    for driver in REQUIRED_IN_CI {
        match Compiler::new(driver) {
            Some(compiler) if compiler.is_native && compiler.programs.len() < 3 => {
                common::skip(&format!("{driver} lacks some of cc1plus, f951 and lto1"));
                found.push(compiler);
            }
            Some(compiler) => found.push(compiler),
            None => common::skip(&format!("{driver} is not installed")),
        }
    }
    let others = (7..=16).map(|major| format!("gcc-{major}")).chain(["gcc".into()]);
    for compiler in others.filter_map(|driver| Compiler::new(&driver)) {
        if !found.iter().any(|known| known.is_native && known.major == compiler.major) {
            found.push(compiler);
        }
    }
    found
}

pub fn natives() -> impl Iterator<Item = &'static Compiler> {
    compilers().iter().filter(|compiler| compiler.is_native)
}

/// The compilers, and one for a 32-bit microcontroller.
pub fn targets() -> impl Iterator<Item = &'static Compiler> {
    const DRIVER: &str = "arm-none-eabi-gcc";
    static EMBEDDED: LazyLock<Option<Compiler>> =
        LazyLock::new(|| common::have(DRIVER).then(|| Compiler::new(DRIVER)).flatten());
    compilers().iter().chain(&*EMBEDDED)
}

/// How the library takes part in a compile.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum With {
    Nothing,
    DropIn,
    Recording,
    DumpRoute,
    /// Recording, with sizes, frames and memory too.
    Measures,
    MeasuresByDump,
}

impl Compiler {
    fn new(driver: &str) -> Option<Self> {
        let version = command(driver).arg("-dumpversion").output().ok()?.stdout;
        let major = str::from_utf8(&version).ok()?.split(['.', '-', '\n']).next()?.parse().ok()?;
        let target = command(driver).arg("-dumpmachine").text();
        let is_native = target.starts_with(env::consts::ARCH) && target.contains("linux");
        let mut compiler = Self { driver: driver.into(), major, is_native, programs: Vec::new() };
        let programs = ["cc1plus", "f951", "lto1"].into_iter();
        compiler.programs = programs.filter(|name| compiler.program(name).is_absolute()).collect();
        Some(compiler)
    }

    pub fn program(&self, name: &str) -> PathBuf {
        command(&self.driver).arg(format!("-print-prog-name={name}")).text().trim_end().into()
    }

    pub fn has(&self, program: &str) -> bool {
        self.programs.contains(&program)
    }

    /// A sizeable source for each front end that it has.
    pub fn large_sources(&self) -> Vec<PathBuf> {
        let others = [("cc1plus", "c-tests/gcc/program.cc"), ("f951", "src/cli/doctor/probe.f90")];
        let others = others.into_iter().filter(|(program, _)| self.has(program));
        let c = if self.is_native { lua_sources().join("lvm.c") } else { small_source() };
        others.map(|(_, path)| source(path)).chain([c]).collect()
    }

    pub fn compile(&self, with: With) -> Compile {
        let (folder, recording) = (scratch(), scratch());
        let mut command = command(&self.driver);
        // Without a seed, names inside LTO objects are random.
        command.current_dir(&folder).args(["-O2", "-frandom-seed=1"]);
        // Debug information names the folder, and GCC believes this name for it.
        command.env("PWD", "/proc/self/cwd");
        if with != With::Nothing {
            command.env("LD_PRELOAD", shared_library()).env("DROPSTAT_VERBOSE", "1");
        }
        if !matches!(with, With::Nothing | With::DropIn) {
            command.env("DROPSTAT_DIR", recording.path());
        }
        if matches!(with, With::Measures | With::MeasuresByDump) {
            command.env("DROPSTAT_MEASURES", "count,size,stack,memory");
        }
        if matches!(with, With::DumpRoute | With::MeasuresByDump) {
            command.env("DROPSTAT_ROUTE", "dump");
        }
        Compile { command, folder, recording }
    }

    /// Compiles one file to an object.
    pub fn object(&self, with: With, source: &Path, options: &[&str]) -> Compiled {
        let mut compile = self.compile(with);
        compile.command.arg("-c").arg(source).args(options);
        compile.succeed()
    }
}

/// C that needs no headers, so that cross compilers can take it.
pub fn small_source() -> PathBuf {
    source("src/cli/doctor/probe.c")
}

/// C with every kind of symbol and of frame, which also needs no headers.
pub fn measured_source() -> PathBuf {
    source("c-tests/gcc/measured.c")
}

/// The option that loads `c-tests/gcc/events.cc`.
pub fn events_plugin() -> &'static str {
    static OPTION: LazyLock<String> = LazyLock::new(|| {
        let plugin = Path::new(env!("CARGO_TARGET_TMPDIR")).join("events.so");
        // Renamed into place, since another test process may be loading it.
        let new = tempfile::NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        command("gcc")
            .args(["-shared", "-fPIC", "-O1", "-Wall", "-Werror", "-o"])
            .args([new.path(), &source("c-tests/gcc/events.cc")])
            .succeed();
        new.persist(&plugin).unwrap();
        format!("-fplugin={}", plugin.display())
    });
    &OPTION
}

pub struct Compile {
    pub command: std::process::Command,
    pub folder: TempDir,
    pub recording: TempDir,
}

pub struct Compiled {
    /// Every file that the compiler left, dumps included.
    pub files: BTreeMap<OsString, Vec<u8>>,
    folder: TempDir,
    pub output: Output,
    pub recording: TempDir,
}

impl Compile {
    #[track_caller]
    pub fn succeed(mut self) -> Compiled {
        let output = self.command.succeed();
        let read = |file: PathBuf| (file.file_name().unwrap().into(), fs::read(file).unwrap());
        let files = entries(self.folder.path()).into_iter().map(read).collect();
        Compiled { files, folder: self.folder, output, recording: self.recording }
    }
}

impl Compiled {
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&self.output.stderr).into()
    }

    /// The text of every statistics dump.
    pub fn dump(&self) -> String {
        let dumps =
            self.files.iter().filter(|(name, _)| name.to_str().unwrap().ends_with(".statistics"));
        let text: String = dumps.map(|(_, text)| String::from_utf8_lossy(text)).collect();
        assert!(!text.is_empty(), "no statistics among {:?}", self.files.keys());
        text
    }

    /// Fails unless each file of ours is the same in `other`.
    #[track_caller]
    pub fn assert_files_are_in(&self, other: &Self, context: impl std::fmt::Debug) {
        assert!(!self.files.is_empty(), "{context:?}: no output");
        for (name, bytes) in &self.files {
            assert!(other.files.get(name) == Some(bytes), "{context:?}: {name:?} differs");
        }
    }

    /// Fails unless the library says that it took this route, in every compiler process.
    #[track_caller]
    pub fn assert_route(&self, route: &str) {
        let stderr = self.stderr();
        let mut said = stderr.lines().filter(|line| line.starts_with("dropstat: ")).peekable();
        let expected = format!(": route {route}");
        assert!(said.peek().is_some() && said.all(|line| line.contains(&expected)), "{stderr}");
    }
}
