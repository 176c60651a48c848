//! Running again into the same folder.

use std::fs;

use crate::common::Run;
use crate::project::{Project, assert_says};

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
    assert_eq!(fs::read_dir(project.recording()).unwrap().count(), 1);
    assert_says(
        &project.run_with(["--append", "--", "gcc", "-O2", "-c", "a.c"]).succeed(),
        "1 unit",
    );
    assert_eq!(project.unit_names(), ["a.c", "b.c"]);
}

#[test]
fn a_run_that_records_nothing_keeps_the_old_recording_and_says_so() {
    let project = recorded_project();
    assert_says(&project.run("true").succeed(), "still holds the previous recording");
    assert_eq!(project.unit_names(), ["a.c"]);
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
    project.run("gcc -O2 -c a.c").succeed();
    assert_eq!(fs::read_dir(project.recording()).unwrap().count(), 1);
}

#[test]
fn two_runs_at_once_do_not_share_a_folder() {
    let project = recorded_project();
    let output = project.run("$DROPSTAT run -- gcc -O2 -c b.c").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_says(&output, "another run is recording");
}
