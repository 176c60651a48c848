//! Running again into the same folder.

use std::fs;

use crate::common::{Run, entries};
use crate::project::{Project, assert_says, stderr};

fn recorded_project() -> Project {
    let project = Project::new();
    project.source("a.c", "a").source("b.c", "b");
    project.run("gcc -O2 -c a.c").succeed();
    project
}

#[test]
fn a_new_recording_replaces_the_old_unless_asked_to_append() {
    let project = recorded_project();
    project.run("gcc -O2 -c b.c").succeed();
    assert_eq!(project.unit_names(), ["b.c"]);
    assert_eq!(project.files_of("gcc").len(), 1);
    assert_says(
        &project.run_with(["--append", "--", "gcc", "-O2", "-c", "a.c"]).succeed(),
        "1 unit",
    );
    assert_eq!(project.unit_names(), ["a.c", "b.c"]);
}

#[test]
fn a_run_that_records_nothing_keeps_the_old_recording_and_says_so() {
    let project = recorded_project();
    project.write(
        "Makefile",
        "PROBED := $(shell gcc -c conftest.c; echo 'int i;' | gcc -c -xc - -o i.o)\nall: a.o\n",
    );
    project.source("conftest.c", "probe");
    for idle in ["true", "gcc -c -xc /dev/null -o null.o", "gcc -shared a.o", "make -s"] {
        assert_says(&project.run(idle).succeed(), "still holds the previous recording");
        assert_eq!(project.unit_names(), ["a.c"], "{idle}");
        assert_eq!(stderr(&project.report()).matches("from an earlier build").count(), 1);
    }
    project.run("gcc -O2 -c b.c").succeed();
    assert_eq!(stderr(&project.report()), "");
}

#[test]
fn a_run_killed_before_its_first_compile_loses_nothing() {
    let project = recorded_project();
    for _ in 0..2 {
        project.run("kill -KILL $PPID").output().unwrap();
    }
    assert_says(&project.report(), "was killed");
    project.run("true").succeed();
    assert_eq!(project.unit_names(), ["a.c"]);
    project.assert_missing(&[], "");
}

#[test]
fn the_recording_of_a_failed_build_says_so() {
    let project = recorded_project();
    project.run("gcc -O2 -c b.c; exit 3").output().unwrap();
    assert_says(&project.report(), "the build did not finish");
}

#[test]
fn files_that_are_not_ours_survive() {
    let project = recorded_project();
    let lookalike = format!("gcc-{}.dropstat", "0".repeat(32));
    let theirs =
        ["notes.txt", "download.partial", "kept.dropstat", "old.replaced", "sub/file", &lookalike];
    for name in theirs {
        project.write(project.recording().join(name), "theirs");
    }
    assert_says(&project.run("gcc -O2 -c b.c").succeed(), "kept.dropstat is not ours");
    for name in theirs {
        assert_eq!(fs::read(project.recording().join(name)).unwrap(), b"theirs");
    }
}

#[test]
fn a_killed_run_does_not_leave_two_builds_mixed() {
    let project = recorded_project();
    project.run("gcc -O2 -c b.c && kill -KILL $PPID").output().unwrap();
    assert_eq!(project.unit_names(), ["b.c"]);
    assert_says(&project.report(), "was killed");
    let whole = entries(&recorded_project().recording()).len();
    project.run("gcc -O2 -c a.c").succeed();
    assert_eq!(
        (entries(&project.recording()).len(), stderr(&project.report())),
        (whole, "".into())
    );
}

#[test]
fn two_runs_at_once_do_not_share_a_folder() {
    let project = recorded_project();
    let output = project.run("$DROPSTAT run -- gcc -O2 -c b.c").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_says(&output, "another run is recording");
}
