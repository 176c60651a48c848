//! A build behaves as it does without us.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use crate::common::{Run, have};
use crate::project::{Project, stderr};

const PRINT_MAPS: &str = r#"
    #include <stdio.h>
    int main(void) {
        FILE *maps = fopen("/proc/self/maps", "r");
        for (int c; (c = getc(maps)) > 0;) putchar(c);
        fclose(maps);
    }"#;

/// Runs a script both ways, and compares the status, the streams and the files in `outputs`.
#[track_caller]
fn assert_unchanged(project: &Project, script: &str, outputs: &[&str]) {
    let [plain, recorded] = [project.plain(script), project.run(script)].map(|mut command| {
        let output = command.output().unwrap();
        let take = |name: &&str| {
            let bytes = fs::read(project.path(name)).unwrap();
            fs::remove_file(project.path(name)).unwrap();
            bytes
        };
        (output, outputs.iter().map(take).collect::<Vec<_>>())
    });
    assert_eq!(plain.0.status, recorded.0.status, "{script}: {}", stderr(&recorded.0));
    assert!(plain.0.stdout == recorded.0.stdout && plain.1 == recorded.1, "{script}");
    let ours = stderr(&recorded.0).strip_prefix(&stderr(&plain.0)).map(String::from);
    let is_summary = |ours: &String| {
        ours.starts_with("dropstat: recorded") || ours.contains("nothing was recorded")
    };
    assert!(
        ours.is_some_and(|ours| is_summary(&ours) && ours.starts_with("dropstat: ")),
        "{}",
        stderr(&recorded.0)
    );
}

#[test]
fn parallel_and_recursive_make() {
    let project = Project::new();
    project.source("a.c", "a").source("sub/a.c", "b");
    project.write("Makefile", "all: a.o sub\n.PHONY: sub\nsub:\n\t@$(MAKE) -s -C sub a.o\n");
    assert_unchanged(&project, "CFLAGS=-O2 make -s -j4", &["a.o", "sub/a.o"]);
    let total = project.own_total("-O2 a.c");
    assert_eq!(project.units(), [("a.c".into(), total), ("sub/a.c".into(), total)].into());
}

#[test]
fn a_configure_script() {
    if !have("autoconf") {
        return;
    }
    let project = Project::new();
    project.source("a.c", "a").write("result.in", "@CC@ @CFLAGS@ @DEFS@\n");
    let checks = "AC_PROG_CC\nAC_CHECK_FUNCS([strdup no_such_function])\nAC_CONFIG_FILES([result])";
    project.write("configure.ac", &format!("AC_INIT([p], [1])\n{checks}\nAC_OUTPUT\n"));
    project.plain("autoconf").succeed();
    assert_unchanged(&project, "./configure && gcc -O2 -c a.c", &["result", "a.o"]);
    assert_eq!(project.unit_names(), ["<probe>/conftest.c", "a.c"]);
    let report = project.run("$DROPSTAT report kept --by unit --no-probes --format csv");
    fs::rename(project.recording(), project.path("kept")).unwrap();
    let csv = { report }.text();
    assert!(csv.contains("a.c") && !csv.contains("conftest"), "{csv}");
}

#[test]
fn a_compile_from_standard_input() {
    let project = Project::new();
    project.source("a.c", "a");
    assert_unchanged(&project, "gcc -O2 -S -o - -x c - < a.c", &[]);
    assert_eq!(project.units(), [("<stdin>".into(), project.own_total("-O2 a.c"))].into());
}

#[test]
fn runs_that_make_no_code_are_neither_recorded_nor_missing() {
    let project = Project::new();
    project
        .source("a.c", "a")
        .write("bad.c", "int f( {\n")
        .write("fatal.c", "#include <absent.h>\n");
    for route in ["", "dump"] {
        for options in [
            "-E a.c",
            "-MM a.c",
            "-fsyntax-only a.c",
            "-c bad.c",
            "-c fatal.c",
            "-c -fno-such a.c",
            "-Q --help=optimizers",
            "--version",
        ] {
            // Only the first compile may leave a file, which shows that we were there for both.
            let script =
                format!("export DROPSTAT_ROUTE={route}; gcc -O2 -S a.c; gcc -O2 {options}");
            assert_unchanged(&project, &script, &["a.s"]);
            assert_eq!(project.files_of("gcc").len(), 1, "{route} {options}");
            assert_eq!(project.unit_names(), ["a.c"]);
            project.assert_missing(&[], "");
        }
    }
}

#[test]
fn a_sanitised_program_runs_whatever_its_options() {
    let project = Project::new();
    project.write("main.c", PRINT_MAPS);
    if project.can("gcc -fsanitize=address main.c -o dynamic && ./dynamic") {
        project.plain("gcc -fsanitize=address -static-libasan main.c -o static").succeed();
        assert_unchanged(
            &project,
            "for it in ./dynamic 'env ASAN_OPTIONS=detect_leaks=0 ./dynamic' ./static; do $it > maps || exit; done",
            &[],
        );
        for program in ["./dynamic", "./static"] {
            assert!(project.run(program).text().contains("libdropstat-loader.so"));
        }
    }
}

#[test]
fn a_32_bit_program_prints_no_loader_error() {
    let project = Project::new();
    project.write("main.c", PRINT_MAPS);
    if project.can("gcc -m32 main.c -o small && ./small") {
        assert_unchanged(&project, "./small | grep stack | cut -d ' ' -f 2", &[]);
        assert!(project.run("./small").text().contains("libdropstat-loader.so"));
    }
}

#[test]
fn the_users_own_preload_stays_in_force() {
    let project = Project::new();
    project.source("a.c", "a").write("fake.c", "int geteuid(void) { return 4242; }\n");
    project.plain("gcc -shared -fPIC fake.c -o fake.so").succeed();
    project.write("who.c", "int geteuid(void), printf(const char *, ...); int main(void) { printf(\"%d\", geteuid()); }");
    let mut run = project.run("gcc -O2 who.c -o who && ./who");
    assert_eq!(run.env("LD_PRELOAD", project.path("fake.so")).text(), "4242");
    assert_eq!(project.unit_names(), ["who.c"]);
}

#[test]
fn streams_and_statuses_pass_through() {
    let project = Project::new();
    project.source("a.c", "a").write("input", "text\n");
    let output = project
        .run("cat; gcc -O2 -c a.c; echo warning >&2; exit 7")
        .stdin(fs::File::open(project.path("input")).unwrap())
        .output()
        .unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(7), &b"text\n"[..]));
    assert!(stderr(&output).starts_with("warning\n"));
    assert_eq!(project.unit_names(), ["a.c"]);
    for (program, status) in [("./absent", 127), ("./input", 126)] {
        assert_eq!(project.run_with(["--", program]).output().unwrap().status.code(), Some(status));
    }
}

#[test]
fn the_library_is_unpacked_only_where_nobody_else_can_swap_it() {
    let project = Project::new();
    // Root would pass over a place that others cannot enter.
    fs::set_permissions(project.path(""), fs::Permissions::from_mode(0o755)).unwrap();
    let library = |cache: &Path| {
        let mut run = project.run("grep -m 1 -o '/.*libdropstat-loader.so' /proc/self/maps");
        run.env("XDG_CACHE_HOME", cache)
            .env("TMPDIR", project.path(""))
            .text()
            .trim_end()
            .to_owned()
    };
    let in_cache = library(&project.path("cache"));
    assert!(Path::new(&in_cache).starts_with(project.path("cache").canonicalize().unwrap()));
    let genuine = fs::read(&in_cache).unwrap();
    fs::write(&in_cache, "swapped").unwrap();
    assert!(fs::read(library(&project.path("cache"))).unwrap() == genuine);
    assert_eq!(fs::metadata(&in_cache).unwrap().mode() & 0o022, 0);

    fs::set_permissions(project.path("cache"), fs::Permissions::from_mode(0o777)).unwrap();
    for unfit in ["cache", "with space", "with:colon"] {
        let elsewhere = library(&project.path(unfit));
        assert!(elsewhere.contains("/dropstat-") && !elsewhere.contains(unfit), "{elsewhere}");
    }
}
