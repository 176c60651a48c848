//! What cannot be recorded is said.

use std::fs;

use crate::common::{Run, dropstat, have};
use crate::project::{Project, assert_says, stderr};

fn first_cause(project: &Project, command: &[&str]) -> String {
    let output = project.run_with(["--"]).args(command).succeed();
    assert_says(&output, "nothing was recorded");
    stderr(&output).lines().find(|line| line.starts_with("  - ")).unwrap().into()
}

#[test]
fn an_empty_recording_is_explained_with_the_likeliest_cause_first() {
    let project = Project::new();
    project.source("a.c", "a").plain("make a.o").succeed();
    assert!(first_cause(&project, &["make", "a.o"]).contains("up to date"));
    assert!(first_cause(&project, &["true", "docker"]).contains("dropstat cc"));
    assert!(first_cause(&project, &["make", "a.o", "CC=tcc"]).contains("neither GCC nor clang"));
}

#[test]
fn the_launcher_records_through_a_cleared_environment() {
    let project = Project::new();
    project.source("a.c", "a").source("sub/b.c", "b");
    let cleared = "env -i PATH=\"$PATH\" CFLAGS=-O2 CC=\"$DROPSTAT cc gcc\" make -s -C sub b.o";
    project.run(&format!("{cleared} && $DROPSTAT cc gcc -O2 -c a.c")).succeed();
    let total = project.own_total("-O2 a.c");
    assert_eq!(project.units(), [("a.c".into(), total), ("sub/b.c".into(), total)].into());

    let launch = |options: &[&str]| {
        let output = dropstat()
            .current_dir(project.path(""))
            .arg("cc")
            .args(options)
            .args(["gcc", "-O2", "-c", "a.c", "-o", "a.o"])
            .succeed();
        assert_eq!(stderr(&output), "");
        project.units()["a.c"]
    };
    assert_eq!(launch(&[]), total, "outside a run it only compiles");
    assert_eq!(launch(&["-o", "dropstat.out"]), 2 * total);
}

#[test]
fn the_launcher_serves_cmake() {
    if !have("cmake") {
        return;
    }
    let project = Project::new();
    project.source("a.c", "a").write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.13)\nproject(p C)\nadd_library(a a.c)\n",
    );
    let configure = "cmake -B build -DCMAKE_C_COMPILER=gcc -DCMAKE_C_FLAGS=-O2 -DCMAKE_C_COMPILER_LAUNCHER=\"$DROPSTAT;cc\"";
    project
        .run(&format!(
            "env -i PATH=\"$PATH\" {configure} && env -i PATH=\"$PATH\" cmake --build build"
        ))
        .succeed();
    assert_eq!(project.units()["a.c"], project.own_total("-O2 a.c"));
}

#[test]
fn a_compiler_killed_at_any_step_is_missing_and_never_complete() {
    if !have("strace") {
        return;
    }
    let project = Project::new();
    project.source("a.c", "a").source("b.c", "b");
    // While it reads the source, writes its output, writes the recording, and names that.
    for inject in [
        "-P,b.c,-e,inject=openat:signal=KILL",
        "-e,inject=write:signal=KILL:when=1",
        "-e,inject=write:signal=KILL:when=2",
        "-e,inject=rename:signal=KILL",
    ] {
        let script =
            format!("gcc -O2 -c a.c; gcc -O2 -S b.c -wrapper strace,-o,/dev/null,{inject}");
        let output = project.run(&script).output().unwrap();
        assert!(!output.status.success(), "{inject}");
        assert_says(&output, "1 compile is missing");
        assert_says(
            &dropstat().arg("report").arg(project.recording()).succeed(),
            "1 compile is missing",
        );
        assert_eq!(project.unit_names(), ["a.c"], "{inject}");
    }
}

#[test]
fn a_full_disk_fails_no_compile() {
    let project = Project::new();
    project.source("a.c", "a");
    // A file size limit is a full disk that needs no privilege, and it raises a signal too.
    for route in ["", "dump"] {
        let script = format!("ulimit -f 0; DROPSTAT_ROUTE={route} gcc -O2 -S -o - a.c");
        let output = project.run(&script).succeed();
        assert_eq!(output.stdout, project.plain("gcc -O2 -S -o - a.c").succeed().stdout);
        assert_says(&output, "1 compile is missing");
        assert_says(&project.report(), "1 compile is missing");
        assert!(project.files_of("gcc").is_empty());
    }
}

#[test]
fn a_warning_to_a_closed_pipe_fails_no_compile() {
    let project = Project::new();
    project.source("a.c", "a").write("file", "");
    let mut run = project.run("DROPSTAT_VERBOSE=1 DROPSTAT_DIR=$PWD/file/out gcc -O2 -c a.c");
    run.stderr(std::io::pipe().unwrap().1).succeed();
    assert!(project.path("a.o").exists());
    project.assert_missing(&["a.c"], "could not write");
}

#[test]
fn the_dump_route_takes_none_of_the_compilers_streams() {
    let project = Project::new();
    project.source("a.c", "a").write("v.c", "int v(void) { return V; }");
    project.run("DROPSTAT_ROUTE=dump gcc -O2 -ftime-report -c a.c 2>&-").succeed();
    assert_eq!(project.units()["a.c"], project.own_total("-O2 a.c"));

    let compile = "echo '#define V 42' | gcc -O2 -fverbose-asm -S -o - -include /dev/fd/3 v.c 3<&0";
    let output = project.run(&format!("export DROPSTAT_ROUTE=dump; {compile}")).succeed();
    assert_eq!(output.stdout, project.plain(compile).succeed().stdout);
    assert_says(&output, "1 compile is missing");
}

#[test]
fn an_unwritable_folder_fails_no_compile() {
    let project = Project::new();
    // Even root cannot make a folder inside a file.
    project.source("a.c", "a").source("b.c", "b").write("file", "");
    let output =
        project.run_with(["-o", "file/out", "--", "gcc", "-O2", "-c", "a.c", "b.c"]).succeed();
    assert_says(&output, "2 compiles are missing");
    assert_says(&output, "cannot record into");
    assert_says(&output, "a.c, b.c");

    let out_of_reach = "DROPSTAT_DIR=$PWD/file/out gcc -O2 -c b.c";
    assert_says(
        &project.run(&format!("gcc -O2 -c a.c && {out_of_reach}")).succeed(),
        "1 compile is missing",
    );
    assert_says(
        &dropstat().arg("report").arg(project.recording()).succeed(),
        "1 compile is missing",
    );
}

#[test]
fn a_damaged_file_is_named_and_the_others_are_reported() {
    let project = Project::new();
    project.source("a.c", "a").run("gcc -O2 -c a.c").succeed();
    let sound = fs::read(&project.files_of("gcc")[0]).unwrap();
    let with = |at: usize, byte: u8| [&sound[..at], &[byte], &sound[at + 1..]].concat();
    let damaged = [
        ("truncated", sound[..sound.len() - 1].to_vec()),
        ("corrupt", with(99, !sound[99])),
        ("newer", with(8, 200)),
        ("not a dropstat recording", b"PK\x03\x04 and so on".to_vec()),
    ];
    for (fault, bytes) in damaged {
        fs::write(project.recording().join("damaged.dropstat"), bytes).unwrap();
        let output = dropstat()
            .arg("report")
            .arg(project.recording())
            .args(["--by", "unit", "--format", "csv"])
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert_says(&output, "damaged.dropstat");
        assert_says(&output, fault);
        let row = format!("a.c,{}", project.own_total("-O2 a.c"));
        assert!(String::from_utf8(output.stdout).unwrap().replace('"', "").contains(&row));
    }
}
