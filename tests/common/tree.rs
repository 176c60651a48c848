//! A scratch folder in which scripts run.

// Each suite uses a part of it.
#![allow(dead_code)]

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use tempfile::TempDir;

use crate::common::{command, entries, have, scratch, source};

pub const ARM: &str = "arm-none-eabi-gcc";
pub const RISC_V: &str = "riscv64-unknown-elf-gcc";
pub const AARCH64: &str = "aarch64-linux-gnu-gcc-12";

pub struct Tree(TempDir);

impl Tree {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let tree = Self(scratch());
        files.iter().for_each(|(name, text)| tree.write(name, text));
        tree
    }

    /// A copy of the example.
    pub fn firmware() -> Option<Self> {
        let tree = have(ARM).then(|| Self::new(&[]))?;
        for file in entries(&source("examples/firmware")) {
            fs::copy(&file, tree.0.path().join(file.file_name().unwrap())).unwrap();
        }
        Some(tree)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).with_file_name("")).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Its status, and then its standard output and error. It has `dropstat` as a command.
    pub fn attempt(&self, script: &str) -> (i32, String) {
        let mut shell = command("sh");
        shell
            .current_dir(&self.0)
            .arg("-ec")
            .arg(format!("dropstat() {{ \"$DROPSTAT\" \"$@\"; }}\n{script}"));
        shell
            .env("DROPSTAT", env!("CARGO_BIN_EXE_dropstat"))
            .env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        let output = shell.env("COLUMNS", "200").output().unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into(),
        )
    }

    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        self.expect(script, 0, &[])
    }

    #[track_caller]
    pub fn expect(&self, script: &str, status: i32, phrases: &[&str]) -> String {
        let (actual, said) = self.attempt(script);
        let lacking = Vec::from_iter(phrases.iter().filter(|it| !said.contains(*it)));
        assert!(
            actual == status && lacking.is_empty(),
            "{script}\nended with {actual}, and lacks {lacking:?}:\n{said}"
        );
        said
    }

    #[track_caller]
    pub fn rows(&self, input: &str, measure: &str, keys: &str) -> Vec<Value> {
        self.json(&format!("report {input} --measure {measure} --by {keys}"))
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Vec<Value> {
        let (status, said) =
            self.attempt(&format!("dropstat {arguments} --format json >rows.json"));
        assert_eq!(status, 0, "{said}");
        serde_json::from_slice(&fs::read(self.path("rows.json")).unwrap()).unwrap()
    }

    /// By their labels, with slashes between.
    #[track_caller]
    pub fn bytes(&self, input: &str, measure: &str, keys: &str) -> BTreeMap<String, i64> {
        let name = |row: &Value| {
            Vec::from_iter(keys.split(',').map(|key| row[key].as_str().unwrap())).join("/")
        };
        self.rows(input, measure, keys)
            .iter()
            .map(|row| (name(row), row["bytes"].as_i64().unwrap()))
            .collect()
    }
}
