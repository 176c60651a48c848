//! `dropstat export`, through the command and in the tools that read its formats.

#[path = "../common/mod.rs"]
mod common;

mod failures;
mod stacks;
mod tables;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use common::Run;
use dropstat::record::{Combine, Field, FrameId, Key, KeyKind, Measure, Origin, Writer, fact};
use serde_json::Value;
use tempfile::TempDir;

const MILLISECOND: i64 = 1_000_000;
const EPOCH: i64 = 1_700_000_000_000 * MILLISECOND;

const CPU: Measure = Measure {
    name: "cpu",
    unit: "nanoseconds",
    about: "made up",
    combine: Combine::Sum,
    sampling_period: 0,
    default_keys: "phase",
    keys: &[Key::new("phase", KeyKind::Text), Key::new("header", KeyKind::Chain)],
};

/// A folder to put files in and run the command in.
struct Site(TempDir);

impl Site {
    fn new() -> Self {
        Self(common::scratch())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn put(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn dropstat(&self, arguments: &str) -> Command {
        let mut command = common::dropstat();
        command.args(arguments.split(' ')).current_dir(self.0.path());
        command
    }

    /// Checks the exit status, and that standard error has the words.
    #[track_caller]
    fn expect(&self, arguments: &str, status: i32, words: &str) {
        let output = self.dropstat(arguments).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(status) && said.contains(words), "{output:?}");
    }

    /// What `report` makes of the whole of a measure.
    fn total(&self, arguments: &str, value: &str) -> i64 {
        let json = self.dropstat(&format!("report {arguments} --format json")).text();
        let rows: Vec<Value> = serde_json::from_str(&json).unwrap();
        rows.iter().map(|row| row[value].as_i64().unwrap()).sum()
    }

    /// Records in `dropstat.out` two compiles side by side, which share a function, and a link.
    fn build(&self) {
        let shared = "#include <vector>\n\
            [[gnu::noinline]] inline int grow(int n) { std::vector<int> v(n); return v.size(); }\n";
        self.put("shared.h", shared);
        let other = "int other(int n) { volatile char room[900]; room[n] = 1; return grow(n); }";
        self.put("a.cc", format!("#include \"shared.h\"\n{other}\n"));
        self.put("b.cc", "#include \"shared.h\"\nint main(int n, char **) { return grow(n); }\n");
        let script = "g++ -O2 -c a.cc & g++ -O2 -c b.cc && wait $! && g++ a.o b.o";
        self.dropstat("run --time --remarks -- sh -c").arg(script).succeed();
    }
}

/// A compile from one millisecond to another, with its milliseconds in each chain of headers.
fn compile(unit: &str, span: Option<[i64; 2]>, rows: &[(&[&str], i64)]) -> Writer {
    let mut writer = Writer::new(Origin { host: b"gcc", program: b"cc1", route: b"test" });
    writer.unit(unit.as_bytes());
    for (name, moment) in [fact::START, fact::END].into_iter().zip(span.into_iter().flatten()) {
        writer.fact(name, (EPOCH + moment * MILLISECOND).to_string().as_bytes());
    }
    let (cpu, phase) = (writer.measure(CPU), writer.text(b"parsing"));
    for (headers, milliseconds) in rows {
        let chain = headers.iter().fold(FrameId::default(), |outer, header| {
            let name = writer.text(header.as_bytes());
            writer.frame(outer, name)
        });
        writer.row(cpu, &[Field::Text(phase), Field::Chain(chain)], milliseconds * MILLISECOND);
    }
    writer
}

/// Every file below a folder, hidden ones too, with its contents.
fn contents(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let below = |path: PathBuf| match fs::read(&path) {
        Ok(bytes) => vec![(path, bytes)],
        Err(_) => contents(&path),
    };
    common::entries(folder).into_iter().flat_map(below).collect()
}
