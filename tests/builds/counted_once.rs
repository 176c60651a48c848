//! Every compile is counted once, under a name that lasts.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::common::{Run, have, report};
use crate::project::{Project, Units, assert_says};

#[test]
fn thirty_two_parallel_compiles_give_the_totals_of_a_serial_run() {
    let project = Project::new();
    for number in 0..32 {
        project.source(format!("u{number}.c"), &format!("f{number}"));
    }
    project.write("Makefile", "CFLAGS = -O2\nall: $(patsubst %.c,%.o,$(wildcard *.c))\n");
    let [serial, parallel] = ["-j1", "-j32"].map(|jobs| {
        assert_says(
            &project.run_with(["--", "make", "-sB", jobs]).succeed(),
            "32 units and 32 functions",
        );
        report(&project.recording(), "unit,function,pass,instance,counter,value")
    });
    assert_eq!(serial, parallel);
    assert_eq!(project.units().values().sum::<i64>(), 32 * project.own_total("-O2 u0.c"));
}

#[test]
fn namesakes_are_two_units_and_two_builds_of_one_source_both_count() {
    let project = Project::new();
    project.source("d1/u.c", "one").source("d2/u.c", "two");
    project.run("gcc -O2 -shared d1/u.c d2/u.c && cd d2 && gcc -O1 -c ../d1/./u.c").succeed();
    let [at_o2, at_o1] = ["-O2 d1/u.c", "-O1 d1/u.c"].map(|options| project.own_total(options));
    assert_eq!(
        project.units(),
        [("d1/u.c".into(), at_o2 + at_o1), ("d2/u.c".into(), at_o2)].into()
    );
    assert_eq!(project.files_of("gcc").len(), 3);
    // Scripts take each such file for a compile.
    assert_eq!(project.plain("ls dropstat.out/*.dropstat").text().lines().count(), 3);
}

#[test]
fn a_tree_gives_the_same_units_wherever_it_lies() {
    let project = Project::new();
    let [first, second] = ["here", "far/away"].map(|tree| {
        project.source(format!("{tree}/src/a.c"), "a").source(format!("{tree}/b.c"), "b");
        project.write(
            format!("{tree}/Makefile"),
            "all:\n\tgcc -O2 -flto=2 -fPIC -shared $(CURDIR)/src/a.c b.c\n",
        );
        project.run_with(["--", "make", "-s", "-C", tree]).succeed();
        project.units()
    });
    assert_eq!(first, second);
    assert!(["src/a.c", "b.c"].iter().all(|unit| first.contains_key(*unit)), "{first:?}");
    assert!(
        first.keys().any(|unit| unit.starts_with("a.") && unit.ends_with(".ltrans0")),
        "{first:?}"
    );
}

#[test]
fn cmake_with_ninja_in_several_build_folders() {
    if !have("cmake") || !have("ninja") {
        return;
    }
    let project = Project::new();
    project.source("tree/src/a.c", "a");
    let generate =
        "configure_file(src/a.c generated.c COPYONLY)\nadd_library(a src/a.c generated.c)";
    project.write(
        "tree/CMakeLists.txt",
        &format!("cmake_minimum_required(VERSION 3.13)\nproject(p C)\n{generate}\n"),
    );
    let total = project.own_total("-O2 tree/src/a.c");
    project.plain("cp \"$(command -v ninja)\" ninja-build").succeed();
    let commands = [["cmake", "--build"], ["ninja", "-C"], ["./ninja-build", "-C"]];
    for (build, command) in ["one", "deep/two", "deep/three"].into_iter().zip(commands) {
        project
            .run(&format!(
                "cmake -G Ninja -S tree -B {build} -DCMAKE_C_COMPILER=gcc -DCMAKE_C_FLAGS=-O2"
            ))
            .succeed();
        let probes = project.unit_names();
        assert!(
            !probes.is_empty() && probes.iter().all(|unit| unit.starts_with("<probe>/")),
            "{probes:?}"
        );
        project.run_with(["--"]).args(command).arg(build).succeed();
        assert_eq!(
            project.units(),
            [("generated.c".into(), total), ("src/a.c".into(), total)].into()
        );
    }
}

#[test]
fn ccache_hits_and_preprocessed_copies_hide_nothing() {
    if !have("ccache") {
        return;
    }
    let project = Project::new();
    project.source("a.c", "a");
    let expected = [("a.c".into(), project.own_total("-O2 a.c"))].into();
    let ccache = "CCACHE_DIR=$PWD/cache ccache";
    let statistics = project
        .plain(&format!("for i in 1 2; do {ccache} gcc -O2 -c a.c; done; {ccache} --print-stats"))
        .text();
    assert!(statistics.lines().any(|line| line.ends_with("cache_hit\t1")), "{statistics}");
    for compiler in
        [format!("{ccache} gcc"), format!("CCACHE_NOCPP2=1 {ccache} gcc"), "gcc -save-temps".into()]
    {
        project.run(&format!("rm -r dropstat.out; {compiler} -O2 -c a.c")).succeed();
        assert_eq!(project.units(), expected, "{compiler}");
    }
}

#[test]
fn names_may_hold_anything() {
    let project = Project::new();
    let [folder, first, second] =
        [&b"out 'q\" \n\xff"[..], b"a 'b\" \n\xfe.c", b"a 'b\" \n\xfd.c"].map(OsStr::from_bytes);
    project.source(first, "a").source(second, "b");
    for options in [&["-O2"][..], &["-O2", "-save-temps"]] {
        let output = project
            .run_with([OsStr::new("-o"), folder])
            .args(["--", "gcc", "-c"])
            .args(options)
            .args([first, second])
            .succeed();
        assert_says(&output, r#"dropstat report $'out \'q\" \n\xff'"#);
        let rows = report(&project.path(folder), "unit");
        let units: Vec<_> = rows.iter().map(|row| row["unit"].as_str().unwrap()).collect();
        assert_eq!(units, ["a 'b\" \n\\xfd.c", "a 'b\" \n\\xfe.c"]);
    }
}

#[test]
fn the_code_of_a_fat_object_counts_until_a_link_makes_it_anew() {
    let project = Project::new();
    project.source("used.c", "used").source("unused.c", "unused");
    project.write("main.c", "int used(); int main(int n, char **v) { return used(v, n); }");
    let recorded = || {
        let mut report = project
            .plain("$DROPSTAT report --measure size --by unit --function '![*' --format csv");
        let rows = report.text();
        let rows = rows.lines().skip(1).map(|row| row.split(',').take(2).collect::<Vec<_>>());
        rows.map(|row| (row[0].to_owned(), row[1].parse().unwrap())).collect::<Units>()
    };
    let listed = |files: &[(&str, &str)]| {
        let bytes = |file| {
            let symbols = project.plain(&format!("nm -f sysv {file}")).text();
            let size = |line: &str| i64::from_str_radix(line.split('|').nth(4)?, 16).ok();
            symbols.lines().filter_map(size).sum()
        };
        files.iter().map(|(unit, file)| (unit.to_string(), bytes(file))).collect::<Units>()
    };
    // With one seed, the objects' sections have the same names.
    let gcc = "gcc -O2 -g -flto -ffat-lto-objects -frandom-seed=1";
    let link = "-nostdlib -e main -o prog main.o lib.a";
    let compile =
        format!("{gcc} -c *.c && objcopy -R .comment main.o && ar rc lib.a unused.o used.o");
    project.plain("gcc -O2 -c *.c").succeed();
    let objects = listed(&[("main.c", "main.o"), ("used.c", "used.o"), ("unused.c", "unused.o")]);
    project.run(&format!("{compile} && gcc -fno-lto {link}")).succeed();
    assert_eq!(recorded(), objects);

    for (option, unit) in [("", "prog.ltrans0"), ("-flto-partition=none", "prog.lto")] {
        project.run(&format!("{compile} && {gcc} {option} {link}")).succeed();
        let mut expected = listed(&[(unit, "prog")]);
        expected.insert("unused.c".into(), objects["unused.c"]);
        assert_eq!(recorded(), expected);
        let again = format!("{gcc} -c main.c && {gcc} {option} {link}");
        project.run_with(["--update", "--", "sh", "-c", &again]).succeed();
        assert_eq!(recorded(), expected);
    }
}

#[test]
fn a_source_with_a_name_from_mktemp_is_a_probe_of_one_name() {
    let project = Project::new();
    project.source("tmp.c", "real").source("tmp.1rKR7vCNjL.c", "a").source("tmp.emeAHZ7STz.c", "b");
    project.run("gcc -O2 -c *.c").succeed();
    assert_eq!(project.unit_names(), ["<probe>/tmp.c", "tmp.c"]);
}

#[test]
fn the_sources_of_config_guess_and_meson_in_temporary_folders_are_probes() {
    let project = Project::new();
    project.source("dummy.c", "real");
    let folders = "t/cgZ3x9Qa t/tmphtb2_eyb cgroupfs";
    project
        .plain(&format!("mkdir -p {folders}; for f in {folders}; do cp dummy.c $f; done"))
        .succeed();
    project.plain("mv t/tmp*/dummy.c t/tmphtb2_eyb/testfile.c").succeed();
    let probes =
        "export TMPDIR=$PWD/t; gcc -O2 -S -o /dev/null t/cg*/dummy.c; gcc -O2 -c t/tmp*/*.c";
    project.run(&format!("{probes}; gcc -O2 -c cgroupfs/dummy.c")).succeed();
    assert_eq!(project.unit_names(), ["<probe>/dummy.c", "<probe>/testfile.c", "cgroupfs/dummy.c"]);
}
