//! One build, with a cost planted for each section.

use std::fs;
use std::sync::LazyLock;

use crate::common::Run;
use crate::{Project, assert_says, repeated, size_of};

/// A name that a shell would split, unquote and expand, and a command take for an option.
const RECORDING: &str = "./-it's $here";

/// The project, and what `run` ended with.
static PLANTED: LazyLock<(Project, String)> = LazyLock::new(|| {
    let project = Project::new();
    let structs = "struct S# { int a, b; int sum() const { return a * # + b; } };\n";
    let tree =
        "template <int D, int N> struct Tree : Tree<D - 1, 2 * N>, Tree<D - 1, 2 * N + 1> {};
                template <int N> struct Tree<0, N> {};
                unsigned long leaves = sizeof(Tree<10, 1>);";
    let branches = repeated(400, "if (p[#] > x) x = x * 3 + p[# + 1]; else p[#] = x;\n");
    project
        .write("heavy.h", repeated(3000, structs))
        .write(
            "a.cc",
            "#include \"heavy.h\"\nint deep(int i) { volatile char b[5000]; return b[i]; }",
        )
        .write(
            "b.cc",
            format!("#include \"heavy.h\"\n{}", repeated(8000, &structs.replace('S', "T"))),
        )
        .write("tree.cc", tree)
        .write("hog.cc", format!("int hog(int *p, int x) {{ {branches} return x; }}"))
        .write("conftest.c", "int probe(int i) { volatile char b[9000]; return b[i]; }");
    let script = "gcc -c conftest.c; g++ -O2 -fstack-usage -c a.cc b.cc tree.cc hog.cc";
    let ending = project.record(&["-o", RECORDING], script);
    (project, ending)
});

#[test]
fn each_planted_cost_comes_first_in_its_section() {
    let project = &PLANTED.0;
    let summary = project.json(&[RECORDING]);
    // b.cc takes longer to parse than any header, but it is none.
    assert_eq!(summary.first("headers")["header"], "heavy.h");
    assert_eq!(summary.first("headers")["units"], 2);
    assert_eq!(summary.first("templates")["family"], "Tree");
    assert_eq!(summary.first("functions")["source"], "hog(int*, int)");
    assert_eq!(summary.first("size")["bytes"], size_of(project, "hog.o", "hog(int*, int)"));

    let usage = fs::read_to_string(project.path().join("a.su")).unwrap();
    assert_eq!(summary.first("stack")["source"], "deep(int)");
    let red_zone = if cfg!(target_arch = "x86_64") { 120 } else { 0 };
    assert_eq!(
        summary.first("stack")["bytes"],
        usage.split('\t').nth(1).unwrap().parse::<i64>().unwrap() + red_zone
    );
}

#[test]
fn it_fits_a_screen_and_every_command_on_it_works() {
    let project = &PLANTED.0;
    let text = project.summary(&[RECORDING]);
    assert!(text.lines().count() <= 50, "{text}");
    assert_says(&text, &["4 units, compiled by GCC", "Slowest units", "Hungriest units"]);
    assert!(project.paste_commands(&text).len() > 8, "{text}");

    let summary = project.json(&[RECORDING]);
    let keys = ["unit", "header", "family", "source", "phase"];
    for row in ["phases", "memory", "headers", "templates", "stack"].map(|it| summary.first(it)) {
        let name = keys.iter().find_map(|&key| row[key].as_str()).unwrap();
        assert_says(&project.shell(row["command"].as_str().unwrap()).text(), &[name]);
    }
}

#[test]
fn commands_keep_the_filter_and_sections_that_it_cannot_narrow_go() {
    let project = &PLANTED.0;
    let text = project.summary(&[RECORDING, "--function", "hog", "--unit", "!it's"]);
    assert!(!text.contains("Hungriest") && !text.contains("deep"), "{text}");
    assert!(project.paste_commands(&text).iter().all(|printed| !printed.contains("deep")));
}

#[test]
fn probes_are_left_out_unless_there_is_nothing_else() {
    let project = &PLANTED.0;
    let text = project.summary(&[RECORDING, "--top", "0"]);
    assert!(!text.contains("conftest"), "{text}");
    let note = text.lines().find(|line| line.starts_with("Left out: 1 probe")).unwrap();
    assert_says(&project.paste_commands(note)[0], &["<probe>/conftest.c"]);

    assert_says(&project.record(&["-o", "probes"], "gcc -c conftest.c"), &["recorded: 1 unit "]);
    assert_eq!(project.json(&["probes"]).first("stack")["source"], "probe");
}

#[test]
fn a_run_ends_with_the_first_lines_of_its_summary() {
    let (project, ending) = &*PLANTED;
    assert_says(ending, &["recorded: 4 units", "besides 1 probe", "Where the time went"]);
    assert!(ending.lines().count() <= 12, "{ending}");
    let text = project.summary(&[RECORDING]);
    let time = text.lines().find(|line| line.starts_with("Time: ")).unwrap();
    assert_says(ending, &[time]);
    assert_eq!(project.paste_commands(ending).last(), Some(&text));
}

#[test]
fn a_measure_that_is_lacking_says_how_to_record_it() {
    let project = Project::new();
    project.write("a.c", "int f(int a) { return (a + 1) * (a + 1); }");
    assert_says(&project.record(&["--only", "count"], "gcc -O2 -c a.c"), &["Highest counters"]);
    let hint = "No cpu, memory, size or stack in dropstat.out: record the build with `dropstat run";
    assert_says(&project.summary(&[]), &[hint]);
}

#[test]
fn a_compile_that_is_killed_says_where_it_was_and_what_it_had_spent() {
    let project = Project::new();
    let endless =
        "constexpr long spin() { long n = 0; while (n >= 0) for (int i = 0; i < 9; i++) n ^= i;
                   return n; }\nconstexpr long never = spin();";
    project.write("endless.cc", endless);
    let limits = "-fconstexpr-loop-limit=2000000000 -fconstexpr-ops-limit=1000000000000";
    let script = format!("ulimit -t 1; ! g++ {limits} -c endless.cc");
    let ending = project.record(&[], &script);
    assert_says(&ending, &["Compiles that did not finish", "constant evaluation"]);

    let summary = project.json(&[]);
    let killed = summary.first("unfinished");
    assert_eq!(killed["unit"], "endless.cc");
    assert_says(killed["reasons"].as_str().unwrap(), &["constant evaluation of spin()"]);
    // The kernel ends it after a second, and it leaves word every tenth of one.
    assert!((5e8..12e8).contains(&killed["nanoseconds"].as_f64().unwrap()), "{killed}");
    assert_says(&project.shell(killed["command"].as_str().unwrap()).text(), &["spin()"]);
    assert_says(summary.first("warning")["text"].as_str().unwrap(), &["1 compile is missing"]);
}
