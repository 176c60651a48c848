//! Branch profiles in C and Rust hosts, and what they record.

mod common;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fs, mem, thread};

use common::{Link, Run, c_compiler, command, dropstat, entries, report, scratch, source};
use dropstat::branch::{Advice, Mode, NamedProfile, Profile};

fn build(file: &str, link: Link, program: &Path) {
    c_compiler("gcc").arg(source(file)).arg("-o").arg(program).args(link.arguments()).succeed();
}

fn host(scenario: &str) -> Command {
    static PROGRAM: OnceLock<PathBuf> = OnceLock::new();
    let mut host = command(PROGRAM.get_or_init(|| {
        let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("branch-host");
        build("c-tests/branch/host.c", Link::Dynamic, &program);
        program
    }));
    host.arg(scenario);
    host
}

/// Sorted lines of the keys and the count, without the rows that count nothing.
fn rows(recording: &Path, keys: &str) -> Vec<String> {
    let rows = report(recording, keys).into_iter().filter(|row| row["count"] != 0).map(|row| {
        let names: Vec<_> = keys.split(',').map(|key| row[key].as_str().unwrap()).collect();
        format!("{} {}", names.join(" "), row["count"])
    });
    let mut rows = Vec::from_iter(rows);
    rows.sort();
    rows
}

fn extensions(recording: &Path) -> Vec<String> {
    entries(recording).iter().map(|file| file.extension().unwrap().display().to_string()).collect()
}

#[track_caller]
fn assert_records(scenario: &str, files: usize, expected: &[&str]) {
    let recording = scratch();
    let output = host(scenario).env("DROPSTAT_DIR", recording.path()).succeed();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert_eq!(extensions(recording.path()), vec!["dropstat"; files]);
    assert_eq!(rows(recording.path(), "pass,counter"), expected);
}

#[test]
fn the_example_shows_each_branch_in_a_plain_report() {
    for link in Link::BOTH {
        let folder = scratch();
        let [program, recording] = ["interpreter", "branches"].map(|name| folder.path().join(name));
        build("examples/branch/interpreter.c", link, &program);
        let printed = command(program).env("DROPSTAT_DIR", &recording).text();
        // From 27 the Collatz sequence has 111 steps, of which 41 are odd.
        assert!(printed.starts_with("111 steps\n"), "{printed}");
        assert!(printed.contains(" (trueCount=41, falseCount=70))@"), "{printed}");
        assert_eq!(
            rows(&recording, "unit,function,instance,counter"),
            ["done false 111", "done true 1", "odd false 70", "odd true 41"]
                .map(|row| format!("demo collatz {row}"))
        );
        let table = dropstat().arg("report").arg(&recording).text();
        for row in [["collatz:odd", "true", "41"], ["collatz:done", "false", "111"]] {
            let shows =
                |line: &str| row.iter().all(|cell| line.split(' ').any(|word| word == *cell));
            assert!(table.lines().any(shows), "{table}");
        }
    }
}

#[test]
fn null_uncached_and_short_buffers_are_safe_and_record_nothing() {
    let recording = scratch();
    host("interface").env("DROPSTAT_DIR", recording.path()).succeed();
    assert!(entries(recording.path()).is_empty());
}

#[test]
fn racing_c_threads_never_pass_the_limit() {
    host("race").succeed();
}

#[test]
fn freed_and_live_profiles_are_both_recorded() {
    assert_records("lifetimes", 1, &["f:freed true 200", "f:kept false 1", "f:kept true 3"]);
}

#[test]
fn reset_disable_and_renaming_neither_add_nor_lose_outcomes() {
    assert_records("changes", 1, &["f:kept false 2", "f:kept true 5", "renamed false 7"]);
}

#[test]
fn children_record_only_their_own_counts() {
    assert_records("forks", 3, &["f:freed true 5", "f:kept false 41", "f:kept true 24"]);
}

#[test]
fn a_hosts_fork_handlers_may_use_profiles() {
    assert_records("fork_handlers", 3, &["f:kept false 41", "f:kept true 24"]);
}

#[test]
fn a_child_does_not_hang_on_another_threads_lock() {
    assert_records("busy_forks", 51, &["f:freed true 50", "f:kept false 1", "f:kept true 3"]);
}

#[test]
fn a_fork_does_not_hang_on_the_hosts_own_lock() {
    assert_records("interpreter_lock", 2, &["f:kept false 21", "f:kept true 13"]);
}

#[test]
fn a_moved_profile_counts_once() {
    assert_records("moves", 1, &["f:moved false 3", "f:moved true 300"]);
}

#[test]
fn a_later_exit_handler_is_recorded() {
    assert_records("late", 2, &["f:freed true 5", "f:kept false 1", "f:kept true 3"]);
}

#[test]
fn flushes_write_each_count_once() {
    assert_records("flushes", 2, &["f:kept false 21", "f:kept true 13"]);
}

#[test]
fn a_host_that_dies_leaves_a_mark() {
    let recording = scratch();
    host("dies").env("DROPSTAT_DIR", recording.path()).succeed();
    assert_eq!(extensions(recording.path()), ["partial"]);
    host("dies_after_flush").env("DROPSTAT_DIR", recording.path()).succeed();
    assert_eq!(extensions(recording.path()).iter().filter(|&end| end == "partial").count(), 2);
}

#[test]
fn a_saturated_count_is_marked() {
    let recording = scratch();
    let output = host("saturates").env("DROPSTAT_DIR", recording.path()).succeed();
    assert!(String::from_utf8_lossy(&output.stderr).contains("may be short"));
    assert_eq!(rows(recording.path(), "counter"), ["false 2", "true (saturated) 1073741823"]);
}

#[test]
fn an_unwritable_folder_is_one_line() {
    let folder = scratch();
    let file = folder.path().join("file");
    fs::write(&file, "").unwrap();
    let output = host("keeps_errno").env("DROPSTAT_DIR", file.join("below")).succeed();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(
        errors.starts_with("dropstat: cannot record") && errors.lines().count() == 1,
        "{errors}"
    );
}

#[test]
fn without_the_variable_nothing_is_written() {
    let folder = scratch();
    let output = host("forks").current_dir(folder.path()).succeed();
    assert!(output.stderr.is_empty() && entries(folder.path()).is_empty());
    host("forks").current_dir(folder.path()).env("DROPSTAT_DIR", ".").succeed();
    assert!(!entries(folder.path()).is_empty());
}

#[test]
fn rust_profiles_are_recorded_whether_dropped_or_leaked() {
    if env::var_os("DROPSTAT_TEST_IS_HOST").is_some() {
        let [dropped, leaked] = ["dropped", "leaked"].map(|name| NamedProfile::new("u", "f", name));
        assert!(dropped.profile(true) && !leaked.profile(false));
        return mem::forget(leaked);
    }
    let recording = scratch();
    command(env::current_exe().unwrap())
        .arg("rust_profiles_are_recorded")
        .env("DROPSTAT_TEST_IS_HOST", "1")
        .env("DROPSTAT_DIR", recording.path())
        .succeed();
    assert_eq!(rows(recording.path(), "pass,counter"), ["f:dropped true 1", "f:leaked false 1"]);
}

#[test]
fn racing_rust_threads_never_pass_the_limit() {
    let profile = Profile::with_counts(Profile::MAX_COUNT - 50_000, u32::MAX);
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for value in [true, false].repeat(50_000) {
                    assert_eq!(profile.observe(value, Mode::Interpreted), Advice::Continue);
                    assert!(profile.true_count() <= Profile::MAX_COUNT);
                }
            });
        }
    });
    assert_eq!(profile.false_count(), Profile::MAX_COUNT);
}
