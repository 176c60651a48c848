//! A scratch source tree, and shell scripts that build it.

use std::fs;
use std::path::PathBuf;
use std::process::Output;

use tempfile::TempDir;

use crate::common::{Run, command, scratch};

pub struct Tree(TempDir);

impl Tree {
    /// A tree with these files. A file without text is C with one function.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let tree = Self(scratch());
        for (number, &(name, text)) in files.iter().enumerate() {
            let function = format!("int f{number}(int x) {{ return x * x; }}\n");
            fs::create_dir_all(tree.path(name).parent().unwrap()).unwrap();
            fs::write(tree.path(name), if text.is_empty() { &function } else { text }).unwrap();
        }
        tree
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs a script in which `run` is `dropstat run`, and returns the folder of a new recording.
    #[track_caller]
    pub fn record(&self, script: &str) -> PathBuf {
        let recording = self.path("recording");
        if recording.exists() {
            fs::remove_dir_all(&recording).unwrap();
        }
        self.shell(&format!(
            "run() {{ \"$DROPSTAT\" run -o \"$TOP/recording\" \"$@\"; }}\n{script}"
        ));
        recording
    }

    /// Runs a script in the tree, whose path is `$TOP`.
    #[track_caller]
    pub fn shell(&self, script: &str) -> Output {
        let mut shell = command("sh");
        shell.current_dir(&self.0).args(["-ec", script]).env("TOP", self.0.path());
        shell.env("DROPSTAT", env!("CARGO_BIN_EXE_dropstat"));
        shell.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")).succeed()
    }
}
