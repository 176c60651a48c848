//! A folder of sources, built with and without `dropstat run`, and costly things to put in it.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

use crate::common::{Run, command, dropstat, scratch};
use crate::compiler::{self, Compiler};

/// `Tree<N, 1>` takes twice as long for each N more, and about 0.1 s at 11.
pub const TREE: &str = "\
template <int N, int K, class Tag = void> struct Tree { Tree<N - 1, 2 * K, Tag> a; Tree<N - 1, 2 * K + 1, Tag> b; };
template <int K, class Tag> struct Tree<0, K, Tag> {};
";

/// `slow::sum(N)` takes about 0.1 s for each 100 of N.
pub const SUM: &str = "namespace slow { constexpr long sum(long n) { long s = 0; \
for (long i = 0; i < n; i++) for (int j = 0; j < 700; j++) s += j % 7; return s; } }\n";

/// Declarations that take the parser a while and make no code.
pub fn declarations(prefix: &str, count: usize) -> String {
    let one = |n| {
        format!(
            "struct {prefix}{n} {{ int a, b; char *c; }}; int {prefix}f{n}(struct {prefix}{n} *, int);\n"
        )
    };
    (0..count).map(one).collect()
}

/// A function that takes the optimiser a while.
pub fn tangle(name: &str, branches: usize) -> String {
    let one =
        |n| format!("if (v[{}] > x) x = x * {n} + v[x & 63]; else v[{}] ^= x;\n", n % 61, n % 59);
    format!(
        "int {name}(int *v, int x) {{\n{}return x; }}\n",
        (0..branches).map(one).collect::<String>()
    )
}

pub fn cplusplus_compilers() -> impl Iterator<Item = &'static Compiler> {
    compiler::natives().filter(|compiler| compiler.has("cc1plus"))
}

pub struct Project {
    folder: TempDir,
    driver: String,
}

impl Project {
    pub fn new(compiler: &Compiler, files: &[(&str, &str)]) -> Self {
        let project = Self { folder: scratch(), driver: compiler.driver.clone() };
        for (name, text) in files {
            fs::create_dir_all(project.path(name).parent().unwrap()).unwrap();
            fs::write(project.path(name), text).unwrap();
        }
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Runs a shell script in which `$CC` is the compiler.
    pub fn plain(&self, script: &str) -> Command {
        self.with_script(command("env"), script)
    }

    pub fn recorded(&self, script: &str) -> Command {
        let mut run = dropstat();
        run.args(["run", "-o", "recording", "--"]);
        self.with_script(run, script)
    }

    fn with_script(&self, mut command: Command, script: &str) -> Command {
        command.current_dir(&self.folder).env("CC", &self.driver).args(["sh", "-ec", script]);
        command
    }

    /// Records one compile, and returns the seconds of CPU time that the system counted for it.
    pub fn record(&self, arguments: &str) -> f64 {
        self.record_any(&format!("-S {arguments}"))
    }

    /// The same for any one step of the driver's.
    pub fn record_any(&self, arguments: &str) -> f64 {
        seconds(self.recorded(&format!("$CC -time=/dev/stdout {arguments}")).succeed())
    }

    /// The seconds that it takes without dropstat.
    pub fn time(&self, arguments: &str) -> f64 {
        seconds(self.plain(&format!("$CC -S -time=/dev/stdout {arguments}")).succeed())
    }

    pub fn report(&self, options: &[&str]) -> Output {
        dropstat().arg("report").arg(self.path("recording")).args(options).output().unwrap()
    }

    /// The groups that have a name, the costliest first. A chain's time is inclusive.
    pub fn by(&self, key: &str) -> Groups {
        self.within("phase=*", key)
    }

    /// The same, of the rows that pass a filter.
    pub fn within(&self, filter: &str, key: &str) -> Groups {
        let report =
            self.report(&["--measure", "cpu", "--where", filter, "--by", key, "--format", "json"]);
        let rows: Vec<Value> = serde_json::from_slice(&report.stdout).expect(&self.driver);
        let group = |row: &Value| {
            let time = row.get("total_nanoseconds").unwrap_or(&row["nanoseconds"]);
            let name = row[key].as_str().filter(|name| !name.is_empty())?;
            Some((name.to_owned(), time.as_f64().unwrap() / 1e9))
        };
        let mut groups: Vec<_> = rows.iter().filter_map(group).collect();
        groups.sort_by(|a, b| b.1.total_cmp(&a.1));
        Groups(groups, self.driver.clone())
    }
}

fn seconds(output: Output) -> f64 {
    let line = String::from_utf8(output.stdout).unwrap();
    line.split(' ').take(2).map(|user_or_system| user_or_system.parse::<f64>().unwrap()).sum()
}

/// Names with their seconds, and the compiler.
#[derive(Debug)]
pub struct Groups(pub Vec<(String, f64)>, pub String);

impl Groups {
    #[track_caller]
    pub fn seconds(&self, name: &str) -> f64 {
        let group = self.0.iter().find(|group| group.0 == name);
        group.unwrap_or_else(|| panic!("no {name} in {self:?}")).1
    }

    /// 0 for a name that has no time.
    pub fn share(&self, name: &str) -> f64 {
        self.0.iter().find(|group| group.0 == name).map_or(0.0, |group| group.1 / self.total())
    }

    pub fn total(&self) -> f64 {
        self.0.iter().map(|group| group.1).sum()
    }

    #[track_caller]
    pub fn assert_first(&self, name: &str) {
        assert_eq!(self.0[0].0, name, "{}: {:?}", self.1, &self.0[..self.0.len().min(5)]);
    }
}
