//! A compiler of the user's own, through the C interface: its units, spans, sizes and remarks.

mod common;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::OnceLock;

use common::{
    Link, Run, c_compiler, command, dropstat, have, rows, scratch, source, statistically,
};
use tempfile::TempDir;

fn compiler() -> &'static Path {
    static PROGRAM: OnceLock<PathBuf> = OnceLock::new();
    PROGRAM.get_or_init(|| {
        // Test processes may run side by side, so the program appears whole.
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let (draft, program) =
            (folder.join(format!("toy-{}", std::process::id())), folder.join("toy"));
        let mut gcc = c_compiler("gcc");
        gcc.arg(source("c-tests/counters/compiler.c")).arg("-o").arg(&draft);
        gcc.args(Link::Static.arguments()).arg("-Wl,--strip-debug").succeed();
        fs::rename(draft, &program).unwrap();
        program
    })
}

struct Tree(TempDir);

impl Tree {
    fn with(files: &[(&str, &str)]) -> Self {
        let tree = Self(scratch());
        files.iter().for_each(|(name, text)| tree.write(name, text));
        tree
    }

    /// One in which a scenario has been recorded.
    fn after(scenario: &str) -> Self {
        let tree = Self::with(&[]);
        tree.shell(&format!("dropstat run --time -- $TOY {scenario}")).succeed();
        tree
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
    }

    fn shell(&self, script: &str) -> Command {
        let mut shell = command("sh");
        shell
            .current_dir(&self.0)
            .arg("-c")
            .arg(format!("dropstat() {{ \"$0\" \"$@\"; }}\n{script}"));
        shell
            .arg(dropstat().get_program())
            .env("TOY", compiler())
            .env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        shell
    }

    fn rows(&self, measure: &str, keys: &str) -> Vec<String> {
        rows(&self.0.path().join("dropstat.out"), measure, keys)
    }

    /// Fails unless these are all the rows of 4 ms or more, each within a fifth.
    #[track_caller]
    fn assert_times(&self, keys: &str, expected: &[(&str, f64)]) {
        let parse = |row: &String| {
            row.rsplit_once(' ')
                .map(|(name, time)| (name.to_owned(), time.parse::<f64>().unwrap() / 1e6))
        };
        let times: Vec<_> =
            self.rows("cpu", keys).iter().filter_map(parse).filter(|it| it.1 >= 4.0).collect();
        let agree = times
            .iter()
            .zip(expected)
            .all(|(ours, it)| ours.0 == it.0 && (ours.1 / it.1 - 1.0).abs() < 0.2);
        assert!(agree && times.len() == expected.len(), "{times:?}");
    }
}

fn said(output: &Output) -> String {
    [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text)).concat()
}

#[test]
fn cpu_time_goes_to_the_innermost_span_of_each_kind_and_sleep_to_none() {
    statistically(|| {
        let tree = Tree::after("nested");
        tree.assert_times("phase", &[("optimising", 50.0), ("other", 10.0), ("parsing", 90.0)]);
        tree.assert_times("header", &[("", 60.0), ("inner.h", 40.0), ("outer.h", 50.0)]);
        tree.assert_times("template", &[("", 120.0), ("Node<int>", 30.0)]);
        tree.assert_times("function,pass", &[("/", 100.0), ("f/fold", 50.0)]);
        let chains = tree.rows("cpu", "header_chain").join("\n");
        assert!(chains.contains("main.x → outer.h → inner.h"), "{chains}");
        assert_eq!(tree.rows("count", "function,pass"), ["/unnamed 2", "f/fold 1", "f/unnamed 1"]);
    });
}

#[test]
fn a_span_ends_those_inside_it_and_a_stale_one_ends_nothing() {
    let counts = Tree::after("jumps").rows("count", "unit,function,pass");
    assert_eq!(counts, ["main.x/next/open 1", "toy//unnamed 1"]);
}

#[test]
fn threads_work_for_the_only_open_unit_or_the_one_that_they_choose() {
    statistically(|| {
        let tree = Tree::after("threads");
        let all = [
            "first.x/first.x",
            "first.x/joined",
            "main.x/ended",
            "main.x/running",
            "second.x/second.x",
        ];
        assert_eq!(tree.rows("count", "unit,function"), all.map(|row| format!("{row} 1")));
        tree.assert_times("unit,function", &all.map(|row| (row, 20.0)));
    });
}

#[test]
fn a_forked_child_adds_only_its_own_work() {
    statistically(|| {
        let tree = Tree::after("forks");
        assert_eq!(tree.rows("count", "unit,function"), ["main.x/shared 11"]);
        tree.assert_times("unit,function", &[("main.x/shared", 60.0)]);
    });
}

#[test]
fn a_unit_that_fails_is_left_out_and_one_that_never_ends_is_missing() {
    let tree = Tree::with(&[("a.x", "10"), ("bad.x", "0"), ("c.x", "30")]);
    tree.shell("dropstat run -- $TOY sources a.x bad.x c.x").succeed();
    assert_eq!(tree.rows("size", "unit"), ["a.x 10", "c.x 30"]);

    let tree = Tree::after("unended");
    assert_eq!(tree.rows("count", "unit,function"), ["inner.x/g 1"]);
    let gate = tree
        .shell("dropstat diff dropstat.out dropstat.out --fail-on cpu:up:50%")
        .output()
        .unwrap();
    assert_eq!(gate.status.code(), Some(2));
    assert!(
        said(&gate).contains("outer.x (its compiler never called dropstat_unit_end)"),
        "{}",
        said(&gate)
    );
}

#[test]
fn every_command_answers_as_it_does_for_gcc() {
    let tree = Tree::with(&[("a.x", "101"), ("b.x", "200")]);
    tree.shell("dropstat run --remarks -o old -- $TOY sources a.x b.x").succeed();
    tree.write("a.x", "601");
    tree.shell("dropstat run --remarks -- $TOY sources a.x b.x && dropstat export old --format baseline -o saved").succeed();
    assert_eq!(
        tree.rows("size", "unit,function,section"),
        ["a.x/main/text 601", "b.x/main/text 200"]
    );
    assert_eq!(tree.rows("stack", "function"), ["main 608"]);
    assert_eq!(tree.rows("count", "counter"), ["Deepest 601"]);
    assert_eq!(
        tree.rows("remarks", "file,line,function,pass,outcome"),
        ["a.x/1/main/inliner/missed 1", "b.x/1/main/inliner/done 1"]
    );
    for rule in ["size:up:2%", "stack:up:100", "inline:lost", "*:Deepest:up:50%"] {
        for (old, status) in [("old", 1), ("saved", 1), ("dropstat.out", 0)] {
            let gate = tree
                .shell(&format!("dropstat diff {old} dropstat.out --fail-on '{rule}'"))
                .output()
                .unwrap();
            assert_eq!(gate.status.code(), Some(status), "{rule} {old}: {}", said(&gate));
        }
    }
    let summary =
        said(&tree.shell("dropstat summary --html page.html && dropstat why a.x:1").succeed());
    for words in
        ["2 units, compiled by toy 1.2", "Size: 801 bytes", "helper not inlined: too large"]
    {
        assert!(summary.contains(words), "{summary}");
    }
    assert!(!summary.contains("GCC") && !summary.contains("warning"), "{summary}");
    let timeline = tree.shell("dropstat export --format trace -o t.json && cat t.json").text();
    assert!(timeline.contains("\"a.x\"") && timeline.contains("\"b.x\""), "{timeline}");
}

#[test]
fn units_are_named_updated_and_appended_one_by_one() {
    let tree = Tree::with(&[("a/util.x", "10"), ("a/more.x", "20"), ("b/util.x", "40")]);
    tree.write(
        "Makefile",
        "all:\n\tcd a && $(TOY) sources util.x $$PWD/more.x\n\tcd b && $(TOY) sources util.x\n",
    );
    tree.shell("dropstat run -- make").succeed();
    assert_eq!(tree.rows("size", "unit"), ["a/more.x 20", "a/util.x 10", "b/util.x 40"]);
    tree.write("a/util.x", "12");
    tree.shell("rm b/util.x; dropstat run --update -- $TOY sources a/util.x").succeed();
    assert_eq!(tree.rows("size", "unit"), ["a/more.x 20", "a/util.x 12"]);
    let twice = said(&tree.shell("dropstat run --append -- $TOY sources a/more.x").succeed());
    assert!(twice.contains("twice"), "{twice}");
}

#[test]
fn a_cleared_environment_hides_nothing_from_a_linked_compiler() {
    let tree = Tree::with(&[("a.x", "10")]);
    tree.shell("dropstat run -- env -i $TOY sources a.x").succeed();
    assert_eq!(tree.rows("size", "unit"), ["a.x 10"]);
}

#[test]
fn beside_gcc_a_measure_that_the_compiler_never_gives_fails_its_gate() {
    let tree = Tree::with(&[("even.x", "10"), ("a.c", "int f(void) { return 1; }")]);
    let summary = said(
        &tree
            .shell("dropstat run -- sh -c 'gcc -c a.c && $TOY sources even.x' && dropstat summary")
            .succeed(),
    );
    assert!(summary.contains("compiled by GCC") && summary.contains("and toy 1.2"), "{summary}");
    assert!(
        summary.contains("no stack for 1 compile: even.x (toy does not report any"),
        "{summary}"
    );
    for (rule, status) in [("stack:up:1%", 2), ("size:up:1%", 0)] {
        let gate = tree
            .shell(&format!("dropstat diff dropstat.out dropstat.out --fail-on {rule}"))
            .output()
            .unwrap();
        assert_eq!(gate.status.code(), Some(status), "{}", said(&gate));
    }
}

#[test]
fn an_assembler_replaces_the_compilers_sizes_and_does_not_add_to_them() {
    let tree = Tree::after("assembly");
    assert_eq!(tree.rows("size", "unit,function"), ["main.x/table 39"]);
    tree.shell("dropstat run -- sh -c '$TOY assembly && gcc -c main.s'").succeed();
    assert_eq!(tree.rows("size", "unit,function"), ["main.x/table 40"]);
}

#[test]
fn fit_finds_the_pass_that_grows_by_input_size_or_by_code() {
    for (scenario, size) in [("growth sized", "input_size"), ("growth", "bytes_of_code")] {
        statistically(|| {
            let tree = Tree::after(scenario);
            let judge = |pass| {
                tree.shell(&format!("dropstat fit --pass {pass} --metric time --max-exponent 1.5"))
                    .output()
                    .unwrap()
            };
            assert_eq!(judge("linear").status.code(), Some(0));
            let quadratic = judge("quadratic");
            assert!(
                quadratic.status.code() == Some(1) && said(&quadratic).contains(size),
                "{}",
                said(&quadratic)
            );
        });
    }
}

#[test]
fn a_jit_keeps_its_names_and_not_its_events() {
    let peak_kib = |rounds: usize| -> u64 {
        let tree = Tree::with(&[]);
        let mut jit = tree.shell(&format!("dropstat run --time --remarks -- $TOY jit {rounds}"));
        let peak = jit.env("ASAN_OPTIONS", "quarantine_size_mb=0").text().parse().unwrap();
        // Half of its compiles fail.
        assert_eq!(tree.rows("size", "unit"), [format!("trace {}", rounds / 2)]);
        assert_eq!(tree.rows("count", "unit"), [format!("trace {}", rounds / 2)]);
        assert!(common::entries(&tree.0.path().join("dropstat.out")).len() < 4);
        peak
    };
    let (short, long) = (peak_kib(2_000), peak_kib(200_000));
    assert!(long < short + 2048, "{short} KiB, then {long} KiB");
}

#[test]
fn without_a_recording_a_span_is_none_and_its_name_is_not_worked_out() {
    let folder = scratch();
    assert_eq!(command(compiler()).arg("asks").text(), "0 0");
    assert_eq!(
        command(compiler()).arg("asks").env("DROPSTAT_DIR", folder.path()).text(),
        "1 named 1"
    );
}

#[test]
fn the_guards_of_cpp_survive_exceptions() {
    let tree = Tree::with(&[]);
    let mut gcc = c_compiler("g++");
    gcc.current_dir(&tree.0).arg("-std=c++11").arg(source("c-tests/counters/guards.cc"));
    gcc.args(Link::Dynamic.arguments()).succeed();
    tree.shell("DROPSTAT_DIR=dropstat.out ./a.out").succeed();
    assert_eq!(
        tree.rows("count", "unit,function,pass"),
        ["good.x//recovery 1", "good.x/thrower/unnamed 1"]
    );
}

#[test]
fn the_switch_leaves_nothing_to_link() {
    let folder = scratch();
    let object = folder.path().join("off.o");
    for (driver, file) in [("gcc", "compiler.c"), ("g++", "guards.cc"), ("gcc", "host.c")] {
        let mut gcc = command(driver);
        gcc.args(["-O0", "-Wall", "-Werror", "-DDROPSTAT_DISABLE", "-c", "-I"])
            .arg(source("include"));
        gcc.arg(source(&format!("c-tests/counters/{file}"))).arg("-o").arg(&object).succeed();
        let needed = command("nm").arg("--undefined-only").arg(&object).text();
        assert!(!needed.contains("dropstat") && !needed.contains("statistics_"), "{needed}");
    }
}

#[test]
fn tcc_compiles_every_header_and_its_scopes_end() {
    if !have("tcc") {
        return;
    }
    let headers = ["branch", "firm", "inlining", "mercury"]
        .map(|name| format!("#include <dropstat/{name}.h>\n"));
    let body = r#"#include <stdio.h>
        #include <dropstat.h>
        int taken(dropstat_branch *profile) { return dropstat_branch_profile(profile, 1); }
        int main(void) {
            { DROPSTAT_SCOPE(DROPSTAT_PASS, "inside"); DROPSTAT_COUNT("Visits", 1); }
            DROPSTAT_COUNT("Visits", 2);
        }"#;
    let tree = Tree::with(&[("main.c", &(headers.concat() + body))]);
    command("tcc")
        .current_dir(&tree.0)
        .args(["-Wall", "-Werror", "-c", "main.c", "-I"])
        .arg(source("include"))
        .succeed();
    command("gcc")
        .current_dir(&tree.0)
        .args(["main.o", "-Wl,-z,noexecstack"])
        .args(Link::Dynamic.arguments())
        .succeed();
    tree.shell("DROPSTAT_DIR=dropstat.out ./a.out").succeed();
    assert_eq!(tree.rows("count", "pass"), ["inside 1", "unnamed 2"]);
}

#[test]
fn rust_gets_the_same_interface() {
    use dropstat::counters::{self, Kind, Remark, Span, Unit};

    // The library reads its environment once, so this test is its own host.
    if std::env::var_os("DROPSTAT_DIR").is_some() {
        for source in ["good.x", "bad.x"] {
            let unit = Unit::begin(source, Some("out.o".as_ref()));
            let _function = Span::begin(Kind::Function, "f");
            dropstat::count!("Visits", 2);
            counters::size("f", "text", 9);
            Remark { kind: "inline", is_done: true, line: 3, ..Remark::default() }.record();
            if source == "good.x" {
                unit.finish();
            }
        }
        return assert!(counters::is_on());
    }
    let tree = Tree::with(&[]);
    let mut host = command(std::env::current_exe().unwrap());
    host.current_dir(&tree.0)
        .arg("rust_gets_the_same")
        .env("DROPSTAT_DIR", "dropstat.out")
        .succeed();
    assert_eq!(tree.rows("count", "unit,function"), ["good.x/f 2"]);
    assert_eq!(tree.rows("size", "unit,function"), ["good.x/f 9"]);
    assert_eq!(tree.rows("remarks", "file,line,function"), ["good.x/3/f 1"]);
}
