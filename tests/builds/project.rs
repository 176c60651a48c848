//! A scratch source tree to build with and without `dropstat run`.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use dropstat::record::{self, PARTIAL_EXTENSION, Record, extension_of, fact};
use tempfile::TempDir;

use crate::common::{self, Run, command, dropstat, entries, report, scratch};

pub struct Project(TempDir);

/// Counts by unit.
pub type Units = BTreeMap<String, i64>;

impl Project {
    pub fn new() -> Self {
        Self(scratch())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, text: &str) -> &Self {
        let file = self.path(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
        self
    }

    /// Writes a C file with one function for the optimiser to work on.
    pub fn source(&self, name: impl AsRef<Path>, function: &str) -> &Self {
        let body = "{ int s = 0; for (int i = 0; i < n; i++) s += v[i] * n + v[i]; return s; }";
        self.write(name, &format!("int {function}(int *v, int n) {body}\n"))
    }

    /// A shell script without us, in which `$DROPSTAT` is the command.
    pub fn plain(&self, script: &str) -> Command {
        let mut shell = command("sh");
        shell.current_dir(&self.0).args(["-c", script]);
        shell.env("DROPSTAT", env!("CARGO_BIN_EXE_dropstat"));
        shell.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        shell
    }

    /// `dropstat run` with these arguments.
    pub fn run_with(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut run = dropstat();
        run.current_dir(&self.0).arg("run").args(arguments);
        run.env("DROPSTAT", env!("CARGO_BIN_EXE_dropstat"));
        run
    }

    /// A shell script under `dropstat run`, in which `$DROPSTAT` is the command.
    pub fn run(&self, script: &str) -> Command {
        self.run_with(["--", "sh", "-c", script])
    }

    pub fn recording(&self) -> PathBuf {
        self.path("dropstat.out")
    }

    pub fn units(&self) -> Units {
        let rows = report(&self.recording(), "unit").into_iter();
        rows.map(|row| (row["unit"].as_str().unwrap().into(), row["count"].as_i64().unwrap()))
            .collect()
    }

    pub fn unit_names(&self) -> Vec<String> {
        self.units().into_keys().collect()
    }

    /// The units that took time, which include links and hand-written assembly.
    pub fn timed_units(&self) -> Vec<String> {
        let rows = self.plain("$DROPSTAT report --measure cpu --by unit --format csv").text();
        let mut units: Vec<_> =
            rows.lines().skip(1).map(|row| row.split(',').next().unwrap().to_owned()).collect();
        units.sort();
        units
    }

    /// The recording's complete files from this host.
    pub fn files_of(&self, host: &str) -> Vec<PathBuf> {
        let mut files = entries(&self.recording());
        files.retain(|file| {
            let name = file.file_name().unwrap().to_str().unwrap();
            name.starts_with(&format!("{host}-")) && name.ends_with(extension_of(host.as_bytes()))
        });
        files
    }

    pub fn report(&self) -> Output {
        dropstat().arg("report").arg(self.recording()).output().unwrap()
    }

    /// Checks that these units and no others are missing, each for this reason, and that `report`
    /// says so.
    #[track_caller]
    pub fn assert_missing(&self, units: &[&str], why: &str) {
        let mut marks = entries(&self.recording());
        marks.retain(|file| file.extension().is_some_and(|it| it == PARTIAL_EXTENSION));
        let mut marks: Vec<_> = marks.iter().map(|mark| unit_and_reason(mark)).collect();
        marks.sort();
        assert_eq!(marks.iter().map(|mark| &mark.0).collect::<Vec<_>>(), units);
        assert!(marks.iter().all(|mark| mark.1.contains(why)), "{marks:?}");
        let report = self.report();
        match units.len() {
            0 => assert!(!stderr(&report).contains("missing"), "{}", stderr(&report)),
            1 => assert_says(&report, " 1 compile is missing"),
            count => assert_says(&report, &format!(" {count} compiles are missing")),
        }
        units.iter().chain([&why]).for_each(|words| assert_says(&report, words));
    }

    /// The names of the notices in the recording, in order and each once.
    pub fn notices(&self) -> Vec<&'static str> {
        let mut names = BTreeSet::new();
        for file in self.files_of("run") {
            let known = [fact::AMBIGUOUS, fact::FAILED, fact::NOTICE, fact::STALE, fact::TWICE];
            let visit = |record: Record| {
                if let Record::Fact { name, .. } = record {
                    names.extend(known.into_iter().find(|known| *known == name));
                }
            };
            record::read(File::open(file).unwrap(), visit).unwrap();
        }
        names.into_iter().collect()
    }

    /// The sum of the compiler's own totals for one compile.
    pub fn own_total(&self, arguments: &str) -> i64 {
        let dump = self
            .plain(&format!("gcc -S -o /dev/null -fdump-statistics-stats=stdout {arguments}"))
            .text();
        let total =
            dump.lines().map(|line| line.rsplit(' ').next().unwrap().parse::<i64>().unwrap()).sum();
        assert!(total > 0);
        total
    }

    /// Whether a trial script works on this machine. If not, the test is reported as skipped.
    #[track_caller]
    pub fn can(&self, script: &str) -> bool {
        let works = self.plain(script).output().unwrap().status.success();
        if !works {
            common::skip(&format!("this machine cannot run `{script}`"));
        }
        works
    }
}

fn unit_and_reason(mark: &Path) -> (String, String) {
    let (mut unit, mut why) = (String::new(), String::new());
    let visit = |record: Record| match record {
        Record::Unit(name) => unit = String::from_utf8_lossy(name).into(),
        Record::Fact { name: fact::MISSING, value } => why = String::from_utf8_lossy(value).into(),
        _ => {}
    };
    record::read(File::open(mark).unwrap(), visit).unwrap();
    (unit, why)
}

pub fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

#[track_caller]
pub fn assert_says(output: &Output, words: &str) {
    assert!(stderr(output).contains(words), "no {words:?} in:\n{}", stderr(output));
}
