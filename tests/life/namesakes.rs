//! With the library preloaded, a stranger's function or variable of one of our names still works.

use std::path::Path;

use crate::common::{Run, command, scratch, shared_library, skip, source};

/// Without sanitizers, whose runtime walks the dynamic linker's list by itself.
fn compile(folder: &Path, file: &str, options: &[&str]) {
    let mut compiler = command("gcc");
    compiler.current_dir(folder).args(["-O2", "-Wall", "-Wextra", "-Werror", "-pthread"]);
    compiler.arg(source("c-tests/namesakes").join(file)).args(options).succeed();
}

/// Fails unless the dynamic linker gives us `name`, and the program prints what it does alone.
#[track_caller]
fn assert_unchanged(folder: &Path, arguments: &[&str], name: &str) {
    let mut program = command(folder.join("program"));
    let alone = program.args(arguments).current_dir(folder).succeed();
    assert!(!alone.stdout.is_empty());
    program.env("LD_PRELOAD", shared_library());
    assert_eq!(program.succeed(), alone, "{arguments:?}");
    let log = program.env("LD_DEBUG", "bindings").succeed().stderr;
    let bound_to_us = format!("libdropstat.so [0]: normal symbol `{name}'");
    assert!(String::from_utf8_lossy(&log).contains(&bound_to_us), "{arguments:?}");
}

#[test]
fn a_library_keeps_its_variables() {
    let folder = scratch();
    compile(folder.path(), "variables.c", &["-shared", "-fPIC", "-Wl,-z,now", "-o", "own.so"]);
    // The program leaves the variable alone, has a copy of it, or reaches it through a link.
    for options in [["-USHARES", "-fPIE"], ["-DSHARES", "-no-pie"], ["-DSHARES", "-fPIC"]] {
        compile(
            folder.path(),
            "use_variables.c",
            &[&options[..], &["./own.so", "-o", "program"]].concat(),
        );
        assert_unchanged(folder.path(), &options, "statistics_init");
    }
}

/// The options for each kind of vector register that this CPU has, the narrowest first.
#[cfg(target_arch = "x86_64")]
fn widths() -> Vec<[&'static str; 2]> {
    let avx = is_x86_feature_detected!("avx").then_some(["-DBYTES=32", "-mavx"]);
    let avx512 = is_x86_feature_detected!("avx512f").then_some(["-DBYTES=64", "-mavx512f"]);
    [["-DBYTES=16", "-msse2"]].into_iter().chain(avx).chain(avx512).collect()
}

#[cfg(target_arch = "aarch64")]
fn widths() -> Vec<[&'static str; 2]> {
    let sve = std::arch::is_aarch64_feature_detected!("sve");
    let sve = sve.then_some(["-DSCALABLE", "-march=armv8.2-a+sve"]);
    [["-DBYTES=16", "-march=armv8-a"]].into_iter().chain(sve).collect()
}

#[test]
fn a_function_keeps_its_vector_arguments() {
    let folder = scratch();
    if widths().len() == 1 {
        skip("this CPU has no wide vectors");
    }
    for width in widths() {
        for rest in [["-shared", "-fPIC", "-o", "own.so"], ["-DMAIN", "./own.so", "-o", "program"]]
        {
            compile(folder.path(), "vectors.c", &[&width[..], &rest].concat());
        }
        assert_unchanged(folder.path(), &width, "statistics_fini");
    }
}

#[test]
fn calls_in_a_plugin_never_wait_for_the_dynamic_linker() {
    let folder = scratch();
    compile(folder.path(), "use_plugin.c", &["-o", "program"]);
    for option in ["-Wl,-z,lazy", "-Wl,-z,now", "-fno-plt", "-DWAITS"] {
        compile(folder.path(), "plugin.c", &["-shared", "-fPIC", option, "-o", "own.so"]);
        assert_unchanged(folder.path(), &[option, "./own.so"], "statistics_init");
    }
}
