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
        "PROBED := $(shell gcc -c conftest.c; echo 'int i;' | gcc -shared -xc - -o i.so)\nall: a.o\n",
    );
    project.source("conftest.c", "probe");
    for idle in ["true", "gcc -c -xc /dev/null -o null.o", "make -s"] {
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

#[test]
fn a_run_that_only_links_or_assembles_replaces_the_recording() {
    let project = recorded_project();
    project.write("s.s", ".byte 0\n");
    for (build, unit) in [("gcc -shared a.o -o a.so", "a.so"), ("make -s s.o", "s.s")] {
        project.run(build).succeed();
        assert_eq!((project.timed_units(), project.notices()), (vec![unit.into()], vec![]));
        project.run("true").succeed();
        assert_eq!((project.timed_units(), project.notices()), (vec![unit.into()], vec!["stale"]));
    }
}

#[test]
fn the_builds_own_files_in_the_folder_survive_and_git_sees_them() {
    let project = recorded_project();
    let download = format!("dropstat.out/package-{}.partial", "a".repeat(32));
    project.plain("git init -q . && mkfifo dropstat.out/run-tests").succeed();
    project.run(&format!("echo theirs | tee {download} dropstat.out/x.partial")).succeed();
    assert_eq!(fs::read(project.path(download)).unwrap(), b"theirs\n");
    let seen = project.plain("git ls-files -o --exclude-standard dropstat.out").text();
    assert_eq!(seen, "dropstat.out/x.partial\n");
}

#[test]
fn a_user_namespace_has_a_place_for_the_library() {
    let project = Project::new();
    let user = "$([ $(id -u) = 0 ] && echo setpriv --reuid=54321 --regid=54321 --clear-groups)";
    if !project.can(&format!("{user} unshare -Ur true")) {
        return;
    }
    let home = tempfile::tempdir().unwrap();
    project.source("a.c", "a");
    let script = format!(
        "cp a.c $DROPSTAT $HOME && cd && chmod 1777 . && export XDG_CACHE_HOME=$PWD/cache TMPDIR=$PWD
        {user} unshare -Ur ./dropstat run -- gcc -O2 -c a.c && cp -r dropstat.out $OLDPWD"
    );
    project.plain(&script).env("HOME", home.path()).succeed();
    assert_eq!(project.unit_names(), ["a.c"]);
}
