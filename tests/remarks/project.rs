//! A folder of sources that is built and recorded, edited, and built again.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

use crate::common::{Run, command, dropstat, scratch};
use crate::compiler::{Compiler, natives};

/// The compiler of the tests that depend on its limits and its wording.
pub const GCC: &str = "gcc-12";

pub struct Project(TempDir);

/// The compilers that have remarks.
pub fn compilers() -> impl Iterator<Item = &'static Compiler> {
    natives().filter(|compiler| compiler.major >= 9)
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self(scratch());
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into()
    }

    /// Runs a program in the project. The arguments have spaces between.
    pub fn run(&self, program: &str, arguments: &str) -> String {
        command(program).args(arguments.split_whitespace()).current_dir(self.0.path()).text()
    }

    /// The same under `dropstat run --remarks`, which must record remarks into the folder `into`.
    pub fn record(&self, into: &str, program: &str, arguments: &str) -> Output {
        let mut run = self.dropstat(&format!("run --remarks -o {into} --"));
        run.arg(program).args(arguments.split_whitespace()).succeed()
    }

    pub fn dropstat(&self, arguments: &str) -> Command {
        let mut dropstat = dropstat();
        dropstat.args(arguments.split_whitespace()).current_dir(self.0.path());
        dropstat
    }

    pub fn json(&self, arguments: &str) -> Vec<Value> {
        serde_json::from_str(&self.dropstat(arguments).args(["--format", "json"]).text()).unwrap()
    }

    /// Every row of a recording, those on system headers included.
    pub fn rows(&self, recording: &str) -> Vec<Value> {
        let keys = "function,file,line,column,via,pass,kind,callee,outcome,reason";
        self.json(&format!("report {recording} --measure remarks --system-headers --by {keys}"))
    }
}

pub fn text<'a>(row: &'a Value, key: &str) -> &'a str {
    row[key].as_str().unwrap_or_default()
}

/// The number of the first line that has these words.
pub fn line_of(source: &str, words: &str) -> u64 {
    source.lines().position(|line| line.contains(words)).expect(words) as u64 + 1
}

/// A function that is too large for GCC to inline of its own accord.
pub fn large_function(head: &str, statements: usize) -> String {
    let body = (0..statements).map(|index| format!(" p[{index}] = p[p[{index}] & 7] * 3;"));
    format!("{head}(volatile int *p) {{{} }}\n", body.collect::<String>())
}
