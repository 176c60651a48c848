//! Mercury's replacement beyond the recorded cases: mended defects, misuse and the recording.

#[path = "../common/mod.rs"]
mod common;

mod files;
mod loading;
mod program;
mod recording;
mod slots;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

use common::Run;
use program::{Program, Route};

/// Commands that set up one procedure with one profiled input.
const ONE_PROCEDURE: &str = "proc m.f/1-0; init 0 m.f/1-0 1 A:0; check";

/// Commands for one call of procedure 0, with the given size and `words cells ticks`.
fn call(size: &str, costs: &str) -> String {
    format!("call 0 0; fill 0 0 0 {size}; add {costs}; leave 0 0")
}

/// A directory in which `replay.c` runs commands, written here with `;` between them.
struct Experiment {
    program: Program,
    scripts: TempDir,
    folder: TempDir,
}

impl Experiment {
    fn new() -> Self {
        let program = Program::build("replay", Route::Dynamic { pie: true });
        Self { program, scripts: common::scratch(), folder: common::scratch() }
    }

    fn script(&self, commands: &str) -> PathBuf {
        let path = self.scripts.path().join(common::entries(self.scripts.path()).len().to_string());
        fs::write(&path, commands.replace(';', "\n")).unwrap();
        path
    }

    fn command(&self, commands: &str) -> Command {
        let mut command = self.program.command();
        command.arg(self.script(commands)).current_dir(&self.folder);
        command
    }

    /// Runs commands that must succeed, and returns what they said on standard error.
    fn run(&self, commands: &str) -> String {
        stderr(&self.command(commands).succeed())
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The rows of `ONE_PROCEDURE`.
    fn rows(&self) -> String {
        fs::read_to_string(self.path("ComplexityData/m.f:1-0")).unwrap()
    }
}

fn stderr(output: &Output) -> String {
    String::from_utf8(output.stderr.clone()).unwrap()
}

#[test]
fn sizes_follow_tags_subtypes_and_chains_without_allocating() {
    Program::build("sizes", Route::Static).command().succeed();
}

#[test]
fn an_unknown_version_is_named() {
    let program = Program::build("outcome", Route::Dynamic { pie: true });
    for version in ["0", "13", "19", "255"] {
        for (name, number) in [("INT", "8"), ("DU", "2"), ("EQUIV", "6")] {
            let output =
                program.command().args([version, name, number, "0", "-"]).output().unwrap();
            let expected = format!(
                "Mercury runtime: MR_term_size: type constructor version {version} is unknown to \
                 dropstat, which reads versions 14 to 18\n"
            );
            assert_eq!((stderr(&output), output.status.code()), (expected, Some(1)));
        }
    }
}
