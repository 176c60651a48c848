//! `--update` keeps a recording equal to that of a whole build, and `--append` says when it is not.

use std::fs;

use crate::common::{Run, report};
use crate::project::{Project, assert_says, stderr};

/// Updates the recording with `make`, and compares it with one of the whole build.
#[track_caller]
fn assert_update_is_whole(project: &Project) {
    project.run_with(["--update", "--", "make", "-s"]).succeed();
    project.run_with(["-o", "whole", "--", "make", "-sB"]).succeed();
    let [updated, whole] = [project.recording(), project.path("whole")].map(|folder| {
        let files = fs::read_dir(&folder).unwrap().count();
        (report(&folder, "unit,function"), files)
    });
    assert!(!whole.0.is_empty());
    // Only the whole build has the file that says what its command cost.
    assert_eq!((updated.0, updated.1 + 1), whole);
    assert_eq!(stderr(&project.report()), "");
}

#[test]
fn each_rebuilt_object_replaces_its_old_self_alone() {
    let project = Project::new();
    project.source("a.c", "a").source("b.c", "b").write(
        "Makefile",
        "CFLAGS = -O2\nall: a.o pic.o b.o\npic.o: a.c\n\tgcc -O1 -fPIC -c a.c -o pic.o\n",
    );
    assert_update_is_whole(&project);
    fs::remove_file(project.path("pic.o")).unwrap();
    assert_update_is_whole(&project);
    project.source("b.c", "renamed").plain("rm b.o").succeed();
    assert_update_is_whole(&project);
    assert_update_is_whole(&project);
}

#[test]
fn a_link_with_fewer_partitions_leaves_none_of_the_old() {
    let project = Project::new();
    project.source("a.c", "a").source("b.c", "b");
    for partition in ["1to1", "one", "none"] {
        let link = format!(
            "gcc -O2 -flto -flto-partition={partition} -fPIC -shared a.c b.c -o lib.so 2>&1"
        );
        project.write("Makefile", &format!("all:\n\t{link}\n"));
        assert_update_is_whole(&project);
    }
}

#[test]
fn a_deleted_source_goes_and_one_that_the_build_deletes_itself_stays() {
    let project = Project::new();
    project.source("a.c", "a").source("b.c", "b").source("made.in", "made");
    let rules =
        "%.c: %.in\n\tcp $< $@\nCFLAGS = -O2\nall: made.o $(patsubst %.c,%.o,$(wildcard ?.c))\n";
    project.write("Makefile", rules);
    assert_update_is_whole(&project);
    assert!(!project.path("made.c").exists());
    fs::remove_file(project.path("b.c")).unwrap();
    assert_update_is_whole(&project);
    assert_eq!(project.unit_names(), ["a.c", "made.c"]);
}

#[test]
fn an_update_mends_what_was_missing_doubled_or_killed() {
    let project = Project::new();
    project.source("a.c", "a").source("b.c", "b").write("Makefile", "CFLAGS = -O2\nall: a.o b.o\n");
    project.run("make -s a.o; rm -r dropstat.out; make -s b.o; exit 1").output().unwrap();
    project.assert_missing(&["a.c"], "removed");
    fs::remove_file(project.path("a.o")).unwrap();
    assert_update_is_whole(&project);

    let killed = ["--update", "--", "sh", "-c", "make -sB b.o; kill -KILL $PPID"];
    project.run_with(killed).output().unwrap();
    assert_says(&project.report(), "was killed");
    assert_update_is_whole(&project);

    let once = project.units()["a.c"];
    assert_says(&project.run_with(["--append", "--", "make", "-sB", "a.o"]).succeed(), "twice");
    assert_eq!(project.units()["a.c"], 2 * once);
    project.run_with(["--update", "--", "make", "-sB", "b.o"]).succeed();
    assert_says(&project.report(), "twice");
    fs::remove_file(project.path("a.o")).unwrap();
    assert_update_is_whole(&project);
}

#[test]
fn appending_another_object_of_one_source_is_no_repeat() {
    let project = Project::new();
    project.source("a.c", "a").run("gcc -O2 -c a.c").succeed();
    project.run_with("--append -- gcc -O2 -c a.c -o other.o".split(' ')).succeed();
    assert_eq!(project.units()["a.c"], 2 * project.own_total("-O2 a.c"));
    assert_eq!(stderr(&project.report()), "");
}

#[test]
fn a_killed_compile_is_missing_until_its_own_object_is_made() {
    let project = Project::new();
    // The compiler is killed once it has opened the pipe.
    project.source("a.c", "a").write("killer", "\"$@\" & { kill -KILL $!; wait; } 3>pipe; exit 1");
    project
        .run("mkfifo pipe; gcc -c a.c; ! gcc -c a.c -o pic.o -include pipe -wrapper sh,killer")
        .succeed();
    for (output, missing) in [("a.o", &["a.c"][..]), ("pic.o", &[])] {
        project.run_with(["--update", "--", "gcc", "-c", "a.c", "-o", output]).succeed();
        project.assert_missing(missing, if missing.is_empty() { "" } else { "killed" });
    }
}
