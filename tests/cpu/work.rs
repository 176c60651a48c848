//! The `work` measure: that it repeats, follows instructions, and names its causes.

use std::process::Output;

use serde_json::Value;

use crate::common::{Run, dropstat, have};
use crate::compiler::{self, Compiler};
use crate::project::{Project, SUM, TREE, cplusplus_compilers, declarations, tangle};

const LIBRARY: &str = "#include <map>\n#include <string>\n\
    int count(std::map<std::string, int> &m) { return m[\"a\"]++; }\n";

fn usual() -> &'static Compiler {
    cplusplus_compilers().next().unwrap()
}

/// Runs a script in which `record NAME ARGUMENTS...` records one compile.
fn script(project: &Project, script: &str) -> Output {
    let record = "record() { name=$1; shift; \"$DROPSTAT\" run -o $name -- $CC \"$@\"; }";
    let mut shell = project.plain(&format!("{record}\n{script}"));
    shell.env("DROPSTAT", env!("CARGO_BIN_EXE_dropstat"));
    shell.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")).succeed()
}

fn ask(project: &Project, arguments: &str) -> (i32, String) {
    let output =
        dropstat().current_dir(project.path("")).args(arguments.split(' ')).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

fn rows(project: &Project, recording: &str, keys: &str) -> Vec<Value> {
    let options = ["--measure", "work", "--by", keys, "--format", "json"];
    let json = dropstat().arg("report").arg(project.path(recording)).args(options).text();
    serde_json::from_str(&json).unwrap()
}

fn total(project: &Project, recording: &str) -> f64 {
    rows(project, recording, "phase").iter().map(|row| row["work"].as_f64().unwrap()).sum()
}

#[test]
fn the_same_compile_gives_the_same_rows_whatever_runs_beside_it() {
    for compiler in cplusplus_compilers() {
        let project = Project::new(compiler, &[("a.cc", LIBRARY)]);
        script(
            &project,
            "record alone -O2 -g -c a.cc
            for name in first second; do record $name -O2 -g -c a.cc -o $name.o & done; wait",
        );
        let keys = "phase,header,template,function,pass";
        let alone = rows(&project, "alone", keys);
        assert!(alone.len() > 100, "{}", compiler.driver);
        assert!(["first", "second"].iter().all(|name| rows(&project, name, keys) == alone));
    }
}

#[test]
fn the_folder_the_memory_and_the_other_measures_hardly_move_it() {
    let deep = "a/much/longer/name/of/the/folder/that/the/tree/was/checked/out/in";
    for compiler in cplusplus_compilers() {
        let project =
            Project::new(compiler, &[("a.cc", LIBRARY), (&format!("{deep}/a.cc"), LIBRARY)]);
        // GCC derives the two parameters from the machine's memory.
        script(
            &project,
            &format!(
                "set -- -O2 -g -c; record plain $@ $PWD/a.cc; record deep $@ $PWD/{deep}/a.cc
                record small $@ $PWD/a.cc --param ggc-min-expand=30 --param ggc-min-heapsize=4096
                $DROPSTAT run --only work -o only -- $CC $@ $PWD/a.cc
                $DROPSTAT run --remarks --time -o all -- $CC $@ $PWD/a.cc"
            ),
        );
        for other in ["deep", "small", "only", "all"] {
            let ratio = total(&project, other) / total(&project, "plain");
            assert!((ratio - 1.0).abs() < 0.003, "{}, {other}: {ratio}", compiler.driver);
        }
    }
}

#[test]
fn a_change_in_it_is_within_a_factor_of_two_of_cachegrinds() {
    if !have("valgrind") {
        return;
    }
    let start = format!("#include <vector>\n{TREE}{SUM}int first(int n) {{ return n / 3; }}\n");
    let changes = [
        String::new(),
        "#include <map>".into(),
        "int n = sizeof(Tree<8, 1>);".into(),
        "constexpr long sum = slow::sum(30);".into(),
        tangle("tangled", 40),
    ];
    let project = Project::new(usual(), &[]);
    let measured = changes.each_ref().map(|change| {
        std::fs::write(project.path("a.cc"), format!("{start}{change}\n")).unwrap();
        let tool = "valgrind,--tool=cachegrind,--cache-sim=no,--cachegrind-out-file=counts";
        let output = script(
            &project,
            &format!("record it -O2 -S a.cc; $CC -O2 -S a.cc -wrapper {tool}; sed -n 's/^summary: //p' counts"),
        );
        let instructions: f64 = String::from_utf8(output.stdout).unwrap().trim().parse().unwrap();
        (total(&project, "it"), instructions)
    });
    let (work, instructions) = measured[0];
    for (change, new) in changes.iter().zip(measured).skip(1) {
        let ratio = (new.0 / work - 1.0) / (new.1 / instructions - 1.0);
        assert!((0.5..=2.0).contains(&ratio), "{ratio} for {change}");
    }
}

#[test]
fn a_tripped_rule_names_the_header_template_or_function() {
    let changes = [
        ("#include \"costly.h\"".into(), "costly.h"),
        ("int n = sizeof(Tree<9, 1>);".into(), "Tree"),
        ("constexpr long sum = slow::sum(60);".into(), "slow::sum()"),
        (tangle("tangled", 60), "tangled"),
    ];
    for compiler in cplusplus_compilers() {
        let start = format!("{LIBRARY}{TREE}{SUM}");
        let files = [("a.cc", &*start), ("costly.h", &declarations("s", 2000))];
        let project = Project::new(compiler, &files);
        script(&project, "record old -O2 -S a.cc; record again -O2 -S a.cc");
        assert_eq!(ask(&project, "diff old again --fail-on work:any:0").0, 0);
        for (change, cause) in &changes {
            std::fs::write(project.path("a.cc"), format!("{start}{change}\n")).unwrap();
            script(&project, "record new -O2 -S a.cc");
            let (status, said) = ask(&project, "diff old new --fail-on work:up:2%");
            let trip = said.lines().find(|line| line.contains("tripped"));
            assert!(status == 1 && trip.is_some_and(|it| it.contains(cause)), "{said}");
        }
    }
}

#[test]
fn what_follows_an_include_belongs_to_the_includer() {
    for compiler in compiler::natives() {
        let outer = format!("#include \"tiny.h\"\n{}", declarations("s", 2000));
        let source = "#include \"outer.h\"\n";
        let files = [("a.c", source), ("outer.h", &outer), ("tiny.h", "extern int tiny;\n")];
        let project = Project::new(compiler, &files);
        script(&project, "record it -S a.c");
        let headers = rows(&project, "it", "header");
        let [outer, tiny] = ["outer.h", "tiny.h"].map(|name| {
            let row = headers.iter().find(|row| row["header"] == name);
            row.map_or(0.0, |row| row["work"].as_f64().unwrap())
        });
        assert!(outer > 100.0 * tiny, "{outer} against {tiny}");
    }
}

#[test]
fn a_header_of_a_millisecond_shows_in_one_unit() {
    for compiler in compiler::natives() {
        let files = [("a.c", "#include \"small.h\"\n"), ("small.h", &declarations("s", 60))];
        let project = Project::new(compiler, &files);
        script(&project, "record it -S a.c");
        let headers = rows(&project, "it", "header");
        let small = headers.iter().find(|row| row["header"] == "small.h").unwrap();
        // Cachegrind counts 2.5 million for GCC 12.
        assert!((1e6..6e6).contains(&small["work"].as_f64().unwrap()), "{small}");
    }
}

#[test]
fn the_link_time_compiler_has_it_too() {
    for compiler in compiler::natives() {
        let source = |branches| tangle("tangled", branches) + "int main() {}\n";
        let project = Project::new(compiler, &[("small.c", &source(10)), ("large.c", &source(80))]);
        script(
            &project,
            "for it in small again:small large; do
                cp ${it#*:}.c a.c; record ${it%:*} -O2 -flto -frandom-seed=1 -rdynamic a.c
            done",
        );
        assert_eq!(total(&project, "small"), total(&project, "again"), "{}", compiler.driver);
        let (status, said) =
            ask(&project, "diff small large --where phase=code?generation --fail-on work:up:50%");
        assert!(status == 1 && said.contains("tangled"), "{said}");
    }
}

#[test]
fn two_compilers_are_never_judged_against_each_other() {
    if !have("gcc-11") || !have("gcc-12") || !have("clang") {
        return;
    }
    let project = Project::new(usual(), &[("a.c", "int a;\n"), ("b.c", "int b;\n")]);
    script(
        &project,
        "for it in gcc-11 gcc-12; do CC=$it record $it -c a.c; done
        $DROPSTAT run -o mixed -- sh -c 'gcc-12 -c a.c; clang -c b.c'",
    );
    let (status, said) = ask(&project, "diff gcc-11 gcc-12 --fail-on work:up:1000%");
    assert!(status == 2 && said.contains("cannot be compared"), "{said}");
    let (status, said) = ask(&project, "summary gcc-11 gcc-12");
    assert!(status == 0 && said.contains("This goes by time") && !said.contains("Work"), "{said}");
    let (status, said) = ask(&project, "diff mixed mixed --fail-on work:up:1000%");
    assert!(status == 2 && said.contains("b.c"), "{said}");
}

#[test]
fn a_busier_machine_is_not_a_slower_build() {
    let project = Project::new(usual(), &[("a.cc", LIBRARY)]);
    // Poisoning each block that is allocated or freed takes time, and changes nothing else.
    script(
        &project,
        "record idle -O2 -S a.cc
        export MALLOC_PERTURB_=1 MALLOC_MMAP_THRESHOLD_=0 MALLOC_TRIM_THRESHOLD_=0; record busy -O2 -S a.cc",
    );
    let (_, said) = ask(&project, "summary idle busy");
    let line = |start| said.lines().position(|line| line.starts_with(start)).expect(&said);
    assert!(line("Work: ") < line("Time: ") && !said.contains("Time by"), "{said}");
    assert!(said.contains(", as before.") && said.contains("go by work"), "{said}");
}
