//! `dropstat summary`, on real builds and on each other kind of input.

mod advice;
mod build;
mod changes;
#[path = "../common/mod.rs"]
mod common;
mod context;
mod inputs;
mod pipes;

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

use self::common::{Run, command, dropstat, scratch};

/// A folder of sources, in which the commands run.
struct Project(TempDir);

impl Project {
    fn new() -> Self {
        Self(scratch())
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) -> &Self {
        fs::write(self.path().join(name), text).unwrap();
        self
    }

    fn dropstat(&self, arguments: &[&str]) -> Command {
        let mut dropstat = dropstat();
        dropstat.current_dir(self.path()).env_remove("COLUMNS").args(arguments);
        dropstat
    }

    /// A shell that finds `dropstat`, as the user's would.
    fn shell(&self, script: &str) -> Command {
        let folder = Path::new(env!("CARGO_BIN_EXE_dropstat")).parent().unwrap();
        let path = format!("{}:{}", folder.display(), env::var("PATH").unwrap());
        let mut shell = command("bash");
        shell.current_dir(self.path()).env("PATH", path).args(["-ec", script]);
        shell
    }

    /// Returns what `run` ends with.
    fn record(&self, options: &[&str], script: &str) -> String {
        let mut run = self.dropstat(&["run"]);
        String::from_utf8(run.args(options).args(["--", "sh", "-ec", script]).succeed().stderr)
            .unwrap()
    }

    fn summary(&self, arguments: &[&str]) -> String {
        self.dropstat(&["summary"]).args(arguments).text()
    }

    fn json(&self, arguments: &[&str]) -> Objects {
        let text = self.summary(&[arguments, &["--format", "json"]].concat());
        let objects: Vec<Value> = serde_json::from_str(&text).unwrap();
        let mut fields = objects.iter().flat_map(|object| object.as_object().unwrap().values());
        assert!(fields.all(|field| !field.is_array() && !field.is_object()), "{text}");
        Objects(objects)
    }

    /// Pastes each command that the text holds, and returns what they print.
    fn paste_commands(&self, text: &str) -> Vec<String> {
        let commands = text.lines().filter_map(|line| Some(&line[line.find(" dropstat ")?..]));
        let printed: Vec<_> = commands.map(|command| self.shell(command).text()).collect();
        assert!(!printed.is_empty() && !printed.contains(&String::new()), "{text}");
        printed
    }
}

#[derive(Debug)]
struct Objects(Vec<Value>);

impl Objects {
    fn all(&self, topic: &str) -> Vec<&Value> {
        self.0.iter().filter(|object| object["topic"] == topic).collect()
    }

    #[track_caller]
    fn first(&self, topic: &str) -> &Value {
        self.all(topic).first().unwrap_or_else(|| panic!("no {topic} in {self:#?}"))
    }
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
    }
}

/// So many copies of some code, each with its number in place of `#`.
fn repeated(copies: usize, code: &str) -> String {
    (0..copies).map(|number| code.replace('#', &number.to_string())).collect()
}

/// The size of a symbol, as `nm` has it.
fn size_of(project: &Project, object: &str, symbol: &str) -> i64 {
    let listing = project.shell(&format!("nm -CS -t d {object}")).text();
    let line = listing.lines().find(|line| line.ends_with(&format!(" {symbol}"))).unwrap();
    line.split(' ').nth(1).unwrap().parse().unwrap()
}
