//! A build that clears its environment is recorded, and its programs see what they asked for.

use std::fs;

use crate::common::{Run, have, source};
use crate::project::Project;

const PATH: &str = "PATH=\"$PATH\"";

#[test]
fn every_way_of_changing_the_environment_is_recorded() {
    let project = Project::new();
    project
        .source("a.c", "a")
        .write("unexport.mk", "unexport LD_PRELOAD DROPSTAT_DIR\nall:; gcc -O2 -c a.c\n");
    project.write("script", "#!/bin/sh\ngcc -O2 -c a.c\n").plain("chmod +x script").succeed();
    let total = project.own_total("-O2 a.c");
    for script in [
        format!("env -i {PATH} gcc -O2 -c a.c"),
        format!("env -i {PATH} ./script"),
        format!("env -i {PATH} sh -c 'env -i {PATH} make -sB a.o CFLAGS=-O2'"),
        "bash -c 'exec -c /usr/bin/env PATH=/usr/bin:/bin gcc -O2 -c a.c'".into(),
        "perl -e '%ENV = (PATH => $ENV{PATH}); $0 = \"x\" x 9999; system(\"gcc -O2 -c a.c; true\")'".into(),
        "make -sf unexport.mk".into(),
        "LD_PRELOAD=libm.so.6 make -sB a.o CFLAGS=-O2".into(),
        // This compiler waits for its input until `run` has had a look at it.
        "mkfifo late.h; (sleep 0.5; : >late.h) & LD_PRELOAD=libm.so.6 gcc -O2 -include late.h -c a.c".into(),
        "unset DROPSTAT_DIR DROPSTAT_MEASURES; gcc -O2 -c a.c".into(),
    ] {
        project.run(&format!("rm -f a.o; {script}")).succeed();
        assert_eq!(project.units(), [("a.c".into(), total)].into(), "{script}");
        project.assert_missing(&[], "");
        project.plain("$DROPSTAT report --measure size --format csv | grep -q ^a,").succeed();
        fs::remove_dir_all(project.recording()).unwrap();
    }
}

#[test]
fn each_exec_function_passes_on_its_arguments_and_just_its_environment() {
    let project = Project::new();
    project.source("a.c", "a");
    project
        .plain(&format!("gcc {} -o starter", source("c-tests/life/starter.c").display()))
        .succeed();
    for function in [
        "execve",
        "execv",
        "execvp",
        "execvpe",
        "execl",
        "execlp",
        "execle",
        "fexecve",
        "posix_spawn",
        "posix_spawnp",
    ] {
        let script = format!("./starter {function}");
        let seen = project.plain(&script).text();
        assert!(
            seen.contains("1 2 3 4 5 6 7 8 9\n") && seen.contains("ONLY=this"),
            "{function}: {seen}"
        );
        assert_eq!(project.run(&script).text(), seen, "{function}");
        assert_eq!(project.unit_names(), ["a.c"], "{function}");
        fs::remove_dir_all(project.recording()).unwrap();
    }
}

#[test]
fn programs_see_only_what_they_were_given() {
    let project = Project::new();
    let walker = "#include <stdio.h>
        int main(int n, char **all, char **e) {
            while (*e) puts(*e++);
            for (long *entry = (long *)e + 1; *entry; entry += 2) if (*entry == 6) printf(\"%ld\\n\", entry[1]);
        }";
    project
        .write("walk.c", walker)
        .plain("gcc walk.c -o walk && gcc -static walk.c -o static")
        .succeed();
    let many: String = (0..700).map(|n| format!("V{n}=x ")).collect();
    for script in [
        "env -i env".into(),
        "env -i A=1 ./walk; env -i A=1 B=2 CCACHE_RECACHE= ./walk".into(),
        "env -i A=1 ./static".into(),
        "env -i LD_PRELOAD=libm.so.6 A=1 env; env -i LD_PRELOAD= env".into(),
        "env -i bash -c 'env -i env; env'; env -i ./absent 2>&1; echo $?".into(),
        format!("env -i {many} ./walk"),
    ] as [String; 6]
    {
        assert_eq!(project.run(&script).text(), project.plain(&script).text(), "{script}");
    }
}

#[test]
fn scons_is_recorded_and_then_finds_everything_up_to_date() {
    if !have("scons") {
        return;
    }
    let project = Project::new();
    project
        .source("src/a.c", "a")
        .write("SConstruct", "Environment(CCFLAGS='-O2').Object('src/a.c')\n");
    project.run_with(["--", "scons", "-Q"]).succeed();
    assert_eq!(project.units(), [("src/a.c".into(), project.own_total("-O2 src/a.c"))].into());
    project.plain("scons --question").succeed();
}

#[test]
fn a_server_that_outlives_the_run_stops_recording() {
    let project = Project::new();
    project.source("a.c", "a").source("late.c", "late").plain("mkfifo go done").succeed();
    project.run(&format!("gcc -O2 -c a.c; (read x <go; env -i {PATH} gcc -O2 -c late.c; echo >done) >/dev/null 2>&1 &")).succeed();
    project.plain("echo >go; read x <done; test -f late.o").succeed();
    assert_eq!(project.unit_names(), ["a.c"]);
}

#[test]
fn a_bazel_whose_server_was_running_already_is_named() {
    let project = Project::new();
    project.source("a.c", "a").plain("cp /bin/true bazel").succeed();
    project.run("gcc -O2 -c a.c; ./bazel build //...").succeed();
    project.assert_missing(&[""], "bazel shutdown");
    project
        .run("gcc -O2 -c a.c; ./bazel build //...; bash -c \"exec -a 'bazel(tree)' true\"")
        .succeed();
    project.assert_missing(&[], "");
}
