//! Cancellation, signals, forks and a change of folder neither harm a host nor lose its counts.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use dropstat::record::{self, Record, fact};
use serde_json::json;
use tempfile::TempDir;

use crate::common::{Link, Run, command, entries, report, scratch, source};
use crate::compiler::{With, compilers, small_source};

/// A folder that holds `c-tests/life/host.c`, built.
struct Host(TempDir);

impl Host {
    /// Without sanitizers, which bring an allocator and exit handlers of their own.
    fn build(link: Link) -> Self {
        let folder = scratch();
        let mut compiler = command("gcc");
        compiler.args(["-O2", "-Wall", "-Wextra", "-Werror", "-Wl,--strip-debug", "-I"]);
        compiler.args(["include", "c-tests/life/host.c"].map(source)).args(link.arguments());
        compiler.current_dir(&folder).succeed();
        Self(folder)
    }

    /// Starts a new recording. A hang ends as a failure.
    fn command(&self, scenario: &str) -> Command {
        let _ = fs::remove_dir_all(self.recording());
        let mut host = command("timeout");
        host.args(["-s", "KILL", "30", "./a.out", scenario]).current_dir(&self.0);
        host.env("DROPSTAT_DIR", "recording");
        host
    }

    fn recording(&self) -> PathBuf {
        self.0.path().join("recording")
    }

    #[track_caller]
    fn assert_total(&self, count: i64) {
        assert!(missing(self.recording()).is_empty());
        assert_eq!(report(&self.recording(), "unit"), [json!({"unit": "unit.x", "count": count})]);
    }
}

/// The unit and the reason of each partial file.
fn missing(recording: PathBuf) -> Vec<[String; 2]> {
    let mut files = entries(&recording);
    files.retain(|file| file.extension().unwrap() == record::PARTIAL_EXTENSION);
    let describe = |file| {
        let mut found = [String::new(), String::new()];
        let visit = |record: Record| match record {
            Record::Unit(unit) => found[0] = String::from_utf8_lossy(unit).into(),
            Record::Fact { name: fact::MISSING, value } => {
                found[1] = String::from_utf8_lossy(value).into()
            }
            _ => {}
        };
        record::read(File::open(file).unwrap(), visit).unwrap();
        found
    };
    files.into_iter().map(describe).collect()
}

#[test]
fn a_cancelled_thread_finishes_its_calls_first() {
    for host in Link::BOTH.map(Host::build) {
        host.command("cancelled").succeed();
        host.assert_total(2);
        assert_eq!(fs::read(host.0.path().join("dump")).unwrap(), b"1 unnamed \"events\" 1\n");
    }
}

#[test]
fn an_exit_from_a_signal_handler_is_recorded_or_named() {
    for host in Link::BOTH.map(Host::build) {
        for scenario in ["exit_during_reset", "exit_during_malloc"] {
            let mut interruptions = 0;
            for _ in 0..20 {
                let warning = host.command(scenario).succeed().stderr;
                if warning.is_empty() {
                    host.assert_total(1);
                } else {
                    assert!(String::from_utf8_lossy(&warning).contains("a signal handler"));
                    assert_eq!(missing(host.recording())[0][0], "unit.x");
                    interruptions += 1;
                }
            }
            assert!(interruptions > 0, "{scenario} spends nearly all its time in there");
        }
        host.command("exit_while_waiting").succeed();
        host.assert_total(1);
    }
}

#[test]
fn a_hosts_own_fork_handler_counts_for_the_child() {
    let host = Host::build(Link::Dynamic);
    host.command("counts_in_its_own_fork_handler").succeed();
    host.assert_total(2);
}

#[test]
fn a_relative_folder_stays_where_the_host_started() {
    for host in Link::BOTH.map(Host::build) {
        for folder in ["first", "second"] {
            fs::create_dir(host.0.path().join(folder)).unwrap();
        }
        host.command("changes_folder").succeed();
        host.assert_total(2);
    }
}

#[test]
fn a_killed_host_is_named() {
    let host = Host::build(Link::Dynamic);
    assert!(!host.command("killed").status().unwrap().success());
    let [[unit, why]] = &missing(host.recording())[..] else { panic!("not one partial file") };
    assert!(unit == "unit.x" && why.contains("killed"), "{unit}: {why}");
}

#[test]
fn a_host_goes_on_when_the_library_runs_out_of_memory() {
    for host in Link::BOTH.map(Host::build) {
        let warning = host.command("runs_out_of_memory").succeed().stderr;
        assert_eq!(warning, b"dropstat: ran out of memory; the program goes on, unrecorded\n");
        let [[unit, why]] = &missing(host.recording())[..] else { panic!("not one partial file") };
        assert!(unit == "unit.x" && why.contains("out of memory"), "{unit}: {why}");
    }
}

#[test]
fn a_compile_that_crashes_is_named_with_its_reason() {
    let folder = scratch();
    let [plugin, recording] = ["crash.so", "recording"].map(|name| folder.path().join(name));
    let mut compiler = command("gcc");
    compiler
        .args(["-shared", "-fPIC", "-o"])
        .args([&plugin, &source("c-tests/life/crash.c")])
        .succeed();
    let mut compile = compilers()[0].compile(With::Recording).command;
    compile.current_dir(&folder).env("DROPSTAT_DIR", &recording).arg("-S").arg(small_source());
    assert!(
        !compile.arg(format!("-fplugin={}", plugin.display())).output().unwrap().status.success()
    );
    let [[unit, why]] = &missing(recording)[..] else { panic!("not one partial file") };
    assert!(unit.ends_with("probe.c") && why.contains("internal error"), "{unit}: {why}");
}
