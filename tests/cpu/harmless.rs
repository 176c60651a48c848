//! The compiler does with the sampler exactly what it does without.

use std::fs;
use std::process::Command;

use crate::common::{Run, command, source, statistically};
use crate::project::{Project, SUM, TREE, cplusplus_compilers, declarations, tangle};

const LIBRARY_USER: &str = "#include <map>\n#include <string>
int count(const char *s) { std::map<std::string, int> m; return [&] { return ++m[s]; }(); }\n";

/// Runs the script both ways, compares what it prints and the file `made`, and returns the first.
/// The witness shows that samples were taken meanwhile, and that they broke no rule of a handler.
#[track_caller]
fn assert_same(project: &Project, script: &str) -> String {
    const FEWEST_SAMPLES: u32 = 3;
    let mut gcc = command("gcc");
    gcc.args(["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-o"]);
    gcc.args([project.path("witness.so"), source("tests/cpu/witness.c")]).succeed();
    let script = format!("export LD_PRELOAD=$LD_PRELOAD:$PWD/witness.so; ({script}) >printed 2>&1");
    let run = |mut build: Command| {
        fs::write(project.path("witnessed"), "").unwrap();
        let status = build.output().unwrap().status;
        let printed = fs::read_to_string(project.path("printed")).unwrap();
        assert!(status.success(), "{printed}");
        let made = fs::read(project.path("made")).unwrap();
        fs::remove_file(project.path("made")).unwrap();
        (printed, made)
    };
    let plain = run(project.plain(&script));
    // On a busy machine a short compile may meet no tick. Only that is tried again.
    let is_sampled = (0..4).any(|_| {
        let recorded = run(project.recorded(&script));
        assert_eq!(plain.0, recorded.0);
        assert!(plain.1 == recorded.1, "the output differs");
        let witnessed = fs::read_to_string(project.path("witnessed")).unwrap();
        let compiles: Vec<_> = witnessed.lines().filter_map(|it| it.split_once(' ')).collect();
        for (_, faults) in &compiles {
            assert_eq!(*faults, "0 0 0", "allocations, changes of errno, uses of the host's stack");
        }
        compiles.iter().any(|(samples, _)| samples.parse::<u32>().unwrap() >= FEWEST_SAMPLES)
    });
    assert!(is_sampled, "the sampler did not run");
    plain.0
}

#[test]
fn objects_are_the_same_under_forced_collection() {
    for compiler in cplusplus_compilers() {
        let project = Project::new(compiler, &[("main.cc", LIBRARY_USER)]);
        let often = "--param ggc-min-heapsize=0 --param ggc-min-expand=20";
        assert_same(&project, &format!("$CC -O2 -g {often} -c main.cc -o made"));
        statistically(|| {
            project.record(&format!("-O2 -g {often} main.cc"));
            assert!(project.by("phase").seconds("collection") > 0.0);
            assert!(project.by("family").0.iter().any(|(name, _)| name.starts_with("std::map")));
        });
    }
}

#[test]
fn the_handler_never_allocates_as_its_tables_grow_and_checkpoints_are_written() {
    let name = "x".repeat(20_000);
    let main =
        format!("{LIBRARY_USER}{SUM}constexpr long n = slow::sum(200);{}", tangle(&name, 100));
    let project = Project::new(cplusplus_compilers().next().unwrap(), &[("main.cc", &main)]);
    assert_same(&project, "$CC -std=c++14 -O2 -g -S main.cc -o made");
    assert!(project.by("function").0.iter().any(|(function, _)| function.contains(&name)));
}

#[test]
fn a_plugin_sleeps_undisturbed_and_its_child_has_the_same_signals() {
    for compiler in cplusplus_compilers() {
        let project = Project::new(compiler, &[("main.c", "int x;")]);
        let printed = assert_same(&project, "$CC -fplugin=./witness.so -S main.c -o made");
        assert!(printed.starts_with("SigPnd") && printed.lines().count() == 3, "{printed}");
    }
}

#[test]
fn messages_about_a_constant_keep_their_notes() {
    let main = format!(
        "{SUM}constexpr long bad(long n) {{ return slow::sum(n) / (n - n); }}\nconstexpr long x = bad(150);"
    );
    for compiler in cplusplus_compilers() {
        let project = Project::new(compiler, &[("main.cc", &main)]);
        let printed = assert_same(&project, "! $CC -std=c++14 -S main.cc; touch made");
        assert!(printed.contains("expansion of"), "{printed}");
    }
}

#[test]
fn a_precompiled_header_is_made_and_used() {
    let early = "#include \"tree.h\"\ntemplate <int N> int size() { return sizeof(Tree<N, 1>); }\n";
    let files = [
        ("tree.h", TREE),
        ("early.h", early),
        ("late.h", &declarations("l", 10_000)),
        ("main.cc", "#include \"early.h\"\n#include \"late.h\"\nint n = size<11>();\n"),
    ];
    for compiler in cplusplus_compilers() {
        let project = Project::new(compiler, &files);
        project.recorded("$CC -g -x c++-header early.h; echo '#error unused' >early.h").succeed();
        assert_same(&project, "$CC -g -c main.cc -o made");
        statistically(|| {
            project.record("-g main.cc");
            project.by("site").assert_first("main.cc:3");
            let headers = project.by("header");
            assert!(
                headers.seconds("late.h") > 0.0
                    && headers.seconds("main.cc") > headers.seconds("late.h")
            );
        });
    }
}

#[test]
fn a_module_is_made_and_used() {
    let module = format!("export module trees;\nexport {{\n{TREE}}}\n");
    let main = "import trees;\nint n = sizeof(Tree<11, 1>);\n";
    for compiler in cplusplus_compilers().filter(|compiler| compiler.major >= 11) {
        let project = Project::new(compiler, &[("trees.cc", &module), ("main.cc", main)]);
        assert_same(&project, "$CC -std=c++20 -fmodules-ts -c trees.cc main.cc; cat *.o >made");
        project.by("template").assert_first("Tree<11, 1>");
        project.by("site").assert_first("main.cc:2");
    }
}

#[test]
fn deep_recursion_keeps_the_ends_of_its_chain() {
    let main = format!(
        "{TREE}template <int N, bool = N == 0> struct Down {{ Down<N - 1> next; }};
        template <int N> struct Down<N, true> {{ Tree<11 + N, 1> tree; }};
        int n = sizeof(Down<500, false>);"
    );
    for compiler in cplusplus_compilers() {
        let project = Project::new(compiler, &[("main.cc", &main)]);
        assert_same(&project, "$CC -S main.cc -o made");
        statistically(|| {
            project.record("main.cc");
            let templates = project.by("template");
            assert!(templates.seconds("Down<500, false>") >= project.by("family").seconds("Tree"));
            // A sample may fall on the way down, but the tree's time is not the middle's.
            let middle = templates.0.iter().find(|(name, _)| name.starts_with("Down<250,"));
            let middle = middle.map_or(0.0, |(name, _)| templates.seconds(name));
            assert!(middle < templates.seconds("Down<500, false>") / 2.0, "{templates:?}");
        });
    }
}
