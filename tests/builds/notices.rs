//! A notice stays for as long as it is true, and no longer.

use crate::project::Project;

/// `b.c` does not compile until it is mended.
fn broken_project() -> Project {
    let project = Project::new();
    project.source("a.c", "a").write("b.c", "int b( {").source("c.c", "c");
    project.write("Makefile", "CFLAGS = -O2\nall: a.o b.o c.o\n");
    project
}

/// The notices after `dropstat run ARGUMENTS`.
fn after(project: &Project, arguments: &str) -> Vec<&'static str> {
    project.plain(&format!("$DROPSTAT run {arguments}")).output().unwrap();
    project.notices()
}

const NONE: [&str; 0] = [];

#[test]
fn a_failed_compile_stays_until_its_unit_is_recorded() {
    for mode in ["--append", "--update"] {
        let project = broken_project();
        assert_eq!(after(&project, &format!("{mode} -- gcc -c a.c b.c")), ["failed"]);
        assert_eq!(after(&project, &format!("{mode} -- gcc -c c.c")), ["failed"]);
        project.source("b.c", "b");
        assert_eq!(after(&project, &format!("{mode} -- gcc -c b.c")), NONE);
    }
}

#[test]
fn a_failed_build_stays_until_that_build_succeeds() {
    let project = broken_project();
    assert_eq!(after(&project, "-- make -B"), ["failed"]);
    project.source("b.c", "b");
    for other in ["true", "make b.o", "make -n"] {
        assert_eq!(after(&project, &format!("--update -- {other}")), ["failed"], "{other}");
    }
    assert_eq!(after(&project, "--update -- make -sj 2 all"), NONE);
    assert_eq!(project.unit_names(), ["a.c", "b.c", "c.c"]);
}

#[test]
fn a_success_that_skips_what_the_failure_left_out_mends_nothing() {
    let project = broken_project();
    project.plain("make c.o; touch -d yesterday c.c c.o").output().unwrap();
    assert_eq!(after(&project, "-- make -B"), ["failed"]);
    project.source("b.c", "b");
    assert_eq!(after(&project, "--update -- make"), ["failed"]);
    assert_eq!(after(&project, "--update -- make -B"), NONE);

    project.write("b.c", "int b( {").plain("rm b.o").output().unwrap();
    assert_eq!(after(&project, "--update -- make"), ["failed"]);
    project.source("b.c", "unseen").plain("make").output().unwrap();
    assert_eq!(after(&project, "--update -- make"), ["failed"]);
}

#[test]
fn a_failure_before_any_compile_is_noted() {
    let project = broken_project();
    for command in ["false", "no-such-command"] {
        assert_eq!(after(&project, "-- gcc -c a.c"), NONE);
        assert_eq!(after(&project, &format!("-- {command}")), ["failed", "stale"]);
        assert_eq!(after(&project, "-- gcc -c a.c"), NONE);
        assert_eq!(after(&project, &format!("--append -- {command}")), ["failed"]);
    }
    project.write("Makefile", "all:; test -e ready\nclean:");
    assert_eq!(after(&project, "-- gcc -c a.c"), NONE);
    for command in ["make", "make clean", "make -v", "make -t"] {
        assert_eq!(after(&project, &format!("--update -- {command}")), ["failed"]);
    }
    assert_eq!(after(&project, "-- gcc -c a.c"), NONE);
    assert_eq!(after(&project, "--append -- test -e ready"), ["failed"]);
    project.write("ready", "");
    assert_eq!(after(&project, "--append -- test -e ready"), NONE);
}

#[test]
fn a_killed_run_stays_missing_until_it_is_run_again() {
    let project = broken_project();
    let build = "-- sh -c 'gcc -c a.c; test -e ready || kill -KILL $PPID'";
    after(&project, build);
    after(&project, "--update -- gcc -c c.c");
    project.assert_missing(&[""], "was killed");
    after(project.write("ready", ""), &format!("--update {build}"));
    project.assert_missing(&[], "");
}

#[test]
fn an_earlier_build_stays_one_until_an_update_records_something() {
    let project = broken_project();
    for idle in ["true", "sh -c 'kill -KILL $PPID'"] {
        after(&project, "-- gcc -c a.c");
        after(&project, &format!("-- {idle}"));
        assert_eq!(after(&project, "--append -- gcc -c c.c"), ["stale"]);
        assert_eq!(after(&project, "--update -- true"), ["stale"]);
        assert_eq!(after(&project, "--update -- gcc -c a.c"), NONE);
    }
}

#[test]
fn assembly_and_links_can_be_there_twice() {
    let project = broken_project();
    project.write("s.s", ".byte 0\n");
    for build in ["gcc -c s.s", "gcc -shared s.o"] {
        assert_eq!(after(&project, &format!("--append -- {build}")), NONE);
        assert_eq!(after(&project, &format!("--append -- {build}")), ["twice"]);
        assert_eq!(after(&project, "--update -- gcc -c a.c"), ["twice"]);
        assert_eq!(after(&project, &format!("--update -- {build}")), NONE);
    }
}

#[test]
fn an_update_of_one_tree_leaves_its_namesake_in_another() {
    let project = Project::new();
    for tree in ["one", "two"] {
        project
            .source(format!("{tree}/a.c"), tree)
            .write(format!("{tree}/Makefile"), "CFLAGS = -O2\na.o:");
    }
    assert_eq!(after(&project, "-- sh -c 'make -C one; make -C two'"), ["ambiguous"]);
    let both = project.units();
    assert_eq!(after(&project, "--update -- make -BC one"), ["ambiguous"]);
    assert_eq!(project.units(), both);
}

#[test]
fn an_append_that_cleans_the_recording_away_says_so() {
    let project = broken_project();
    after(&project, "-- gcc -c a.c");
    after(&project, "--append -- sh -c 'rm -r dropstat.out; gcc -c c.c'");
    project.assert_missing(&[""], "removed the recording");
}
