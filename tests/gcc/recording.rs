//! A recording holds exactly what the compiler counted.

use std::{env, fs};

use crate::common::{Link, Run, command, dropstat, lua_sources, scratch, shared_library, source};
use crate::compiler::{With, compilers, events_plugin, natives, small_source};
use crate::counts::{by_function, dumped, names, totals};
use crate::files::files;

#[test]
fn totals_are_the_compilers_own_and_the_object_is_unchanged() {
    for compiler in compilers() {
        for source in compiler.large_sources() {
            let own = compiler.object(With::Nothing, &source, &["-g", "-fdump-statistics-stats"]);
            let ours = compiler.object(With::Recording, &source, &["-g"]);
            ours.assert_route("patch");
            ours.assert_files_are_in(&own, (&compiler.driver, &source));
            assert_eq!(totals(&ours), dumped(&own.dump()), "{} {source:?}", compiler.driver);
        }
    }
}

#[test]
fn a_compile_counts_once_whatever_else_runs_or_is_loaded() {
    let folder = scratch();
    let copy = folder.path().join("copy.so");
    fs::copy(shared_library(), &copy).unwrap();
    let two_copies = env::join_paths([copy, shared_library()]).unwrap();
    for compiler in compilers() {
        let own = compiler.object(With::Nothing, &small_source(), &["-fdump-statistics-stats"]);
        for with in [With::Recording, With::DumpRoute] {
            let mut compile = compiler.compile(with);
            compile.command.env("LD_PRELOAD", &two_copies).arg("-c").arg(small_source());
            compile.command.arg("-Wp,-M,-MF,/dev/null");
            assert_eq!(totals(&compile.succeed()), dumped(&own.dump()), "{}", compiler.driver);

            let twice = compiler.object(with, &small_source(), &["-fcompare-debug"]);
            assert_eq!(files(twice.recording.path(), "gcc").len(), 1, "{}", compiler.driver);
        }
    }
}

#[test]
fn a_plugin_that_links_the_library_changes_nothing() {
    for link in Link::BOTH {
        let folder = scratch();
        let plugin = folder.path().join("linked.so");
        command("g++")
            .args(["-shared", "-fPIC", "-Wl,--no-as-needed,-S,-u,_Z21statistics_early_initv", "-o"])
            .args([&plugin, &source("c-tests/gcc/events.cc")])
            .args(link.arguments())
            .succeed();
        let holds = command("readelf").arg("-dn").arg(&plugin).text();
        assert!(holds.contains("dropstat"), "the plugin lacks the library: {holds}");
        let option = format!("-fplugin={}", plugin.display());
        for compiler in natives() {
            let dump = "-fdump-statistics-stats";
            let own = compiler.object(With::Nothing, &small_source(), &[events_plugin(), dump]);
            let linked = compiler.object(With::Nothing, &small_source(), &[&option, dump]);
            assert_eq!(linked.dump(), own.dump(), "{} {link:?}", compiler.driver);
            let ours = compiler.object(With::Recording, &small_source(), &[&option]);
            assert_eq!(totals(&ours), dumped(&own.dump()), "{} {link:?}", compiler.driver);
        }
    }
}

#[test]
fn each_function_gets_its_own_events_even_from_a_reused_buffer() {
    let source = lua_sources().join("lstring.c");
    for compiler in natives() {
        let own = compiler.object(
            With::Nothing,
            &source,
            &[events_plugin(), "-fdump-statistics-details"],
        );
        let expected = dumped(&own.dump());
        assert!(expected.keys().any(|[_, counter, _]| counter == "plugin reused 7"));
        for with in [With::Recording, With::DumpRoute] {
            let ours = compiler.object(with, &source, &[events_plugin()]);
            assert!(by_function(&ours) == expected, "{} {with:?}", compiler.driver);
        }
    }
}

#[test]
fn overloads_and_instances_stay_apart() {
    for compiler in natives().filter(|compiler| compiler.has("cc1plus")) {
        let ours = compiler.object(With::Recording, &source("c-tests/gcc/program.cc"), &["-O1"]);
        let functions = names(&ours, "function");
        for name in ["total(int const*, int)", "total(double const*, int)", "another_name"] {
            assert!(functions.iter().any(|found| found == name), "{name} in {functions:?}");
        }
        // The compiler names each pass's dump after its instance.
        let own = compiler.object(With::Nothing, &small_source(), &["-fdump-tree-fre"]);
        let dumps = own.files.keys().filter_map(|file| file.to_str()?.rsplit_once("t.fre"));
        let expected: Vec<_> = dumps.map(|(_, number)| format!("tree-fre{number}")).collect();
        for with in [With::Recording, With::DumpRoute] {
            let mut instances = names(&compiler.object(with, &small_source(), &[]), "instance");
            instances.retain(|instance| instance.contains("fre"));
            assert!(instances.iter().all(|instance| expected.contains(instance)), "{instances:?}");
            assert!(instances.len() > usize::from(compiler.major > 8), "{instances:?}");
        }
    }
}

#[test]
fn link_time_passes_count_once_under_lasting_names() {
    let sources = ["lcorolib.c", "lmathlib.c", "lutf8lib.c"].map(|name| lua_sources().join(name));
    for compiler in natives().filter(|compiler| compiler.has("lto1")) {
        let build = |with, options: &[&str]| {
            let mut compile = compiler.compile(with);
            let command =
                compile.command.args(["-flto=2", "-flto-partition=1to1", "-fPIC", "-shared"]);
            command.args(&sources).args(options).env("DROPSTAT_ROOT", lua_sources());
            compile.succeed()
        };
        let plain = build(With::Nothing, &["-o", "lua.so"]);
        let own = build(With::Nothing, &["-o", "lua.so", "-fdump-statistics-stats"]);
        // Old releases name the stages after temporary files when the output has no name.
        let unnamed = names(&build(With::Recording, &[]), "unit");
        assert!(unnamed.iter().any(|unit| unit.ends_with("/a.ltrans2")), "{unnamed:?}");
        for (with, route) in [(With::Recording, "patch"), (With::DumpRoute, "dump")] {
            let ours = build(with, &["-o", "lua.so"]);
            ours.assert_route(route);
            ours.assert_files_are_in(&plain, (&compiler.driver, with));
            assert_eq!(totals(&ours), dumped(&own.dump()), "{} {with:?}", compiler.driver);
            assert_eq!(files(ours.recording.path(), "gcc").len(), 3 + 1 + 3);
            let units = names(&ours, "unit");
            for unit in ["lua.so.ltrans0", "lua.so.ltrans2", "lmathlib.c"] {
                assert!(units.iter().any(|found| found.ends_with(unit)), "{unit} in {units:?}");
            }
        }
    }
}

#[test]
fn doctor_compares_counts_and_names_the_route() {
    for compiler in compilers() {
        let said = dropstat().args(["doctor", &compiler.driver]).text();
        assert!(said.contains("route     patch") && said.contains("counts    same"), "{said}");
        let said =
            dropstat().args(["doctor", &compiler.driver]).env("DROPSTAT_ROUTE", "dump").text();
        assert!(said.contains("route     dump") && said.contains("counts    same"), "{said}");
    }
}

#[test]
fn doctor_fails_a_compiler_that_counts_differently_or_is_out_of_reach() {
    let driver = &compilers()[0].driver;
    for (script, finding) in [
        (r#"exec "$0" "$@" ${DROPSTAT_DIR:+-O1}"#, "counts    DIFFERENT"),
        (r#"DROPSTAT_DIR= LD_PRELOAD= exec "$0" "$@""#, "route     none"),
    ] {
        let output = dropstat().args(["doctor", "sh", "-c", script, driver]).output().unwrap();
        let said = String::from_utf8(output.stdout).unwrap();
        assert!(output.status.code() == Some(1) && said.contains(finding), "{said}");
    }
}
