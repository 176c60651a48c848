//! A unit has one name however its tree is built, and only real compiles are units.

use crate::common::{Run, command, have};
use crate::files::units;
use crate::tree::Tree;

/// Builds in each way, and expects these units besides probes.
#[track_caller]
fn assert_all_give(tree: &Tree, expected: &[&str], builds: &[&str]) {
    for build in builds {
        let mut units = units(&tree.record(build), "gcc");
        units.retain(|unit| !unit.starts_with("<probe>/"));
        assert_eq!(units, expected, "{build}");
    }
}

#[test]
fn make_however_it_is_called() {
    let tree = Tree::new(&[
        (
            "p/Makefile",
            "all:\n\t$(MAKE) -C lib/one\n\tcd two && gcc -c u.c\n\tgcc -c $(CURDIR)/m.c\n",
        ),
        ("p/lib/one/Makefile", "all:\n\tgcc -c u.c\n"),
        ("p/lib/one/u.c", ""),
        ("p/two/u.c", ""),
        ("p/m.c", ""),
        ("Makefile", "# This one does not build p.\n"),
    ]);
    let builds = [
        "cd p; run make",
        "run make -C p",
        "run env make -sC $TOP/p",
        "run sh -c 'cd p && make'",
        "cd p/two; run sh -c 'cd .. && make'",
        "cd /; run make -C $TOP/p",
    ];
    assert_all_give(&tree, &["lib/one/u.c", "m.c", "two/u.c"], &builds);
    assert_all_give(&tree, &["lib/one/u.c"], &["run make -C p/lib/one"]);
    assert_all_give(&tree, &["p/lib/one/u.c"], &["run --root . make -C p/lib/one"]);
}

#[test]
fn a_build_folder_at_any_depth_with_plain_make_or_ninja() {
    if !have("ninja") {
        return;
    }
    let makefile = "VPATH = $(dir $(MAKEFILE_LIST))\nall: src/m.c\n\tgcc -c $<\n";
    let tree = Tree::new(&[("p/Makefile", makefile), ("p/src/m.c", "")]);
    let ninja = |folder, up| {
        let rules = format!("rule cc\\n command = gcc -c {up}/src/m.c\\nbuild m.o: cc\\n");
        format!("mkdir -p {folder}; printf '{rules}' >{folder}/build.ninja; run ninja -C {folder}")
    };
    let builds = [
        "run make -C p",
        "mkdir p/b; run make -C p/b -f ../Makefile",
        "mkdir -p far/away; cd far/away; run make -f $TOP/p/Makefile",
        &ninja("p/n", ".."),
        &ninja("p/x/y/z", "../../.."),
    ];
    assert_all_give(&tree, &["src/m.c"], &builds);
}

#[test]
fn cmake_from_anywhere() {
    if !have("cmake") || !have("ninja") {
        return;
    }
    let top = "cmake_minimum_required(VERSION 3.13)\nproject(p C)\nadd_subdirectory(src)\n";
    let library = "configure_file(m.c made.c COPYONLY)\nadd_library(m m.c made.c)\n";
    let tree = Tree::new(&[
        ("p/CMakeLists.txt", top),
        ("p/src/CMakeLists.txt", library),
        ("p/src/m.c", ""),
        ("p/Makefile", "all:\n\tcmake --build x/y --clean-first\n"),
    ]);
    let builds = [
        "run sh -c 'CC=gcc cmake -S p -B b && cmake --build b'",
        "run make -B -C b/src",
        "CC=gcc cmake -G Ninja -S p -B p/x/y; run sh -c 'cd p/x/y && ninja'",
        "run make -C p",
    ];
    assert_all_give(&tree, &["src/m.c", "src/made.c"], &builds);
}

#[test]
fn meson_at_any_depth() {
    if !have("meson") {
        return;
    }
    let project = "project('p', 'c')\nmade = configure_file(input: 'src/m.c', output: 'made.c', copy: true)\n\
        static_library('m', 'src/m.c', made)\n";
    let tree = Tree::new(&[("p/meson.build", project), ("p/src/m.c", "")]);
    let builds = [
        "cd p; run sh -c 'CC=gcc meson setup b && ninja -C b'",
        "CC=gcc meson setup x/y/z p; run meson compile -C x/y/z",
    ];
    assert_all_give(&tree, &["made.c", "src/m.c"], &builds);
}

#[test]
fn autoconf_in_the_tree_and_outside() {
    if !have("autoconf") {
        return;
    }
    let tree = Tree::new(&[
        (
            "p/configure.ac",
            "AC_INIT(p, 1)\nAC_PROG_CC\nAC_CONFIG_FILES(Makefile src/Makefile)\nAC_OUTPUT\n",
        ),
        ("p/Makefile.in", "all:\n\tcd src && $(MAKE)\n"),
        ("p/src/Makefile.in", "VPATH = @srcdir@\nall: m.c\n\tcp $< made.c && gcc -c $< made.c\n"),
        ("p/src/m.c", ""),
    ]);
    let builds = [
        "(cd p; autoconf); mkdir -p x/y; cd x/y; run sh -c '../../p/configure && make'",
        "run make -C x/y/src",
        "cd p; ./configure; run make",
    ];
    assert_all_give(&tree, &["src/m.c", "src/made.c"], &builds);
    let recording = tree.record("cd p; run ./configure");
    for host in ["gcc", "as", "ld"] {
        let units = units(&recording, host);
        assert!(
            !units.is_empty() && units.iter().all(|it| it.starts_with("<probe>/")),
            "{units:?}"
        );
    }
}

#[test]
fn trials_of_options_are_probes_in_every_tool() {
    let makefile = "all:\n\techo 'int x;' | gcc -S -x c - -o -\n";
    let tree =
        Tree::new(&[("Makefile", makefile), ("CompilerIdeas/a.c", ""), (".tmp_123/keep", "")]);
    let trials = "gcc -c -x c /dev/null -o trial.o
        gcc -flto -shared -x c /dev/null -o trial.so
        gcc -c -x c - -o trial.o </dev/null
        echo \"int main() {}\" | gcc -x c - -o /dev/null
        echo \"int main() {}\" | gcc -x c - -o .tmp_123/tmp
        make -s
        echo nop | gcc -c -x assembler-with-cpp - -o trial.o";
    let real = "gcc -c CompilerIdeas/a.c -o /dev/null; echo \"int x;\" | gcc -S -x c - -o -";
    let recording = tree.record(&format!("run sh -ec '{trials}; {real}'"));
    let real = &["<stdin>", "CompilerIdeas/a.c"][..];
    for (host, least_probes, expected) in [("gcc", 6, real), ("as", 6, real), ("ld", 2, &[])] {
        let (probes, others): (Vec<_>, Vec<_>) =
            units(&recording, host).into_iter().partition(|unit| unit.starts_with("<probe>/"));
        assert!(probes.len() >= least_probes, "{host}: {probes:?}");
        assert_eq!(others, expected, "{host}");
    }
}

#[test]
fn the_value_of_an_option_is_neither_the_source_nor_an_option() {
    let tree = Tree::new(&[("u.c", ""), ("u.h", "\n"), ("words", "-include 'u.h'")]);
    let builds = [
        "run gcc -c u.c -Wp,--include,u.h",
        "run gcc -c u.c -Wp,--define-macro,X,--include-directory,.",
        "run gcc -c u.c -Wp,@words",
        "run gcc -c u.c -MD -MT -E",
        "run gcc -c u.c -MD -MQ -fsyntax-only -I --help",
    ];
    assert_all_give(&tree, &["u.c"], &builds);
}

#[test]
fn link_time_units_are_named_after_the_program() {
    let tree = Tree::new(&[("p/a.c", ""), ("p/out/keep", "")]);
    let link = |options| format!("run sh -c 'cd p && gcc -shared a.c {options}'");
    for (options, expected) in [
        ("-flto -flto-partition=none -o out/x.so", &["p/a.c", "p/out/x.so.lto"][..]),
        ("-flto -flto-partition=none", &["p/a.c", "p/a.lto"]),
        ("-flto=2 -o out/x.so", &["p/a.c", "p/out/x.so.ltrans0", "p/out/x.so.wpa"]),
    ] {
        assert_all_give(&tree, expected, &[&link(options)]);
    }
}

#[test]
fn runs_that_keep_no_code_are_no_units() {
    let tree = Tree::new(&[
        ("u.c", ""),
        ("p.adb", "procedure P is begin null; end P;\n"),
        ("m.d", "module m;\n"),
    ]);
    for (program, idle, real, unit) in [
        ("lto1", "lto-dump-12 -list u.o; gcc-12 -fsyntax-only u.c", "gcc-12 -c u.c", "u.c"),
        (
            "gnat1",
            "gcc-12 -c -gnatca p.adb; gcc-12 -c -gnats p.adb",
            "gcc-12 -c -gnatwc p.adb",
            "p.adb",
        ),
        ("d21", "gdc-12 -c -M m.d", "gdc-12 -c -MD m.d", "m.d"),
    ] {
        let path = command("gcc-12").arg(format!("-print-prog-name={program}")).text();
        if have(path.trim()) {
            let build = format!("gcc-12 -flto -c u.c; run sh -ec '{idle}; {real}'");
            assert_all_give(&tree, &[unit], &[&build]);
        }
    }
}
