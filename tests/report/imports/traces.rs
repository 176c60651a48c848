//! clang's `-ftime-trace` files, against the durations of their own events.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use crate::Desk;
use crate::common::{self, Run};

/// From clang 22, which writes each header as a pair of events. Its source is [`TREE`].
const PAIRED: &str = include_str!("../samples/clang-22-trace.json");
const TREE: [(&str, &str); 3] = [
    ("leaf.h", "struct Leaf { int sum() { return 0; } };\n"),
    (
        "tree.h",
        "#include \"leaf.h\"
        template <int N> struct Tree { Tree<N - 1> left; int sum() { return left.sum() + N; } };
        template <> struct Tree<0> : Leaf {};\n",
    ),
    ("tree.cc", "#include \"tree.h\"\nint total() { return Tree<3>().sum(); }\n"),
];

/// The nanoseconds of the trace's events of one name, by their detail.
fn durations(trace: &Value, name: &str) -> BTreeMap<String, i64> {
    let events = trace["traceEvents"].as_array().unwrap();
    let mut sums = BTreeMap::new();
    for (index, event) in
        events.iter().enumerate().filter(|(_, it)| it["name"] == name && it["ph"] != "e")
    {
        let paired = || events[index + 1]["ts"].as_i64().unwrap() - event["ts"].as_i64().unwrap();
        let detail = event["args"]["detail"].as_str().unwrap_or_default().trim_start_matches("./");
        *sums.entry(detail.into()).or_default() +=
            1000 * event["dur"].as_i64().unwrap_or_else(paired);
    }
    sums
}

fn column(desk: &Desk, key: &str, value: &str) -> BTreeMap<String, i64> {
    let rows = desk.json(&format!("report . --measure cpu --by {key}"));
    let pair = |row: &Value| (row[key].as_str().unwrap().into(), row[value].as_i64().unwrap());
    rows.as_array().unwrap().iter().map(pair).collect()
}

fn agrees_with_its_events(desk: &Desk) {
    let trace = serde_json::from_slice(&fs::read(desk.path("tree.json")).unwrap()).unwrap();
    let whole = durations(&trace, "ExecuteCompiler")[""];
    assert_eq!(column(desk, "unit", "nanoseconds"), [("tree.cc".into(), whole)].into());
    let phases = column(desk, "phase", "nanoseconds");
    assert_eq!(phases.values().sum::<i64>(), whole);
    assert!(["parsing", "instantiation", "optimisation"].iter().all(|&it| phases[it] > 0));

    let (headers, sources) =
        (column(desk, "header", "total_nanoseconds"), durations(&trace, "Source"));
    assert!(["leaf.h", "tree.h"].iter().all(|&it| headers[it] == sources[it]));
    assert_eq!(
        column(desk, "header", "nanoseconds")["tree.h"],
        sources["tree.h"] - sources["leaf.h"]
    );
    let templates = column(desk, "template", "total_nanoseconds");
    assert_eq!(templates["Tree<3>::sum"], durations(&trace, "InstantiateFunction")["Tree<3>::sum"]);
    assert_eq!(
        column(desk, "family", "total_nanoseconds")["Tree"],
        durations(&trace, "InstantiateClass")["Tree<3>"]
    );
    assert!(
        column(desk, "function", "nanoseconds")["total()"]
            >= durations(&trace, "OptFunction")["_Z5totalv"]
    );
    let (passes, runs) = (column(desk, "pass", "nanoseconds"), durations(&trace, "RunPass"));
    let (printer, time) = runs.iter().find(|(name, _)| name.ends_with("Assembly Printer")).unwrap();
    assert_eq!(passes[printer], *time);
}

#[test]
fn reads_the_real_compiler_s_trace() {
    if !common::have("clang++") {
        return;
    }
    let desk = Desk::new();
    for (name, text) in TREE {
        desk.put(name, text);
    }
    let mut clang = common::command("clang++");
    clang.args(["-O2", "-c", "tree.cc", "-ftime-trace", "-ftime-trace-granularity=0"]);
    clang.current_dir(desk.path(".")).succeed();
    agrees_with_its_events(&desk);
}

#[test]
fn reads_paired_events_and_passes_over_other_json() {
    let desk = Desk::new();
    desk.put("tree.json", PAIRED).put("compile_commands.json", r#"[{"file": "a.c"}]"#);
    desk.put("cmake.json", r#"{"a.b": 1}"#).put("broken.json", "{");
    desk.put(
        "browser.json",
        r#"{"traceEvents": [{"ph": "X", "name": "Paint", "ts": 1.5, "dur": 2}]}"#,
    );
    agrees_with_its_events(&desk);
    desk.run("report browser.json --measure cpu").ends(2).says("browser.json: not a recording");
}

#[test]
fn a_trace_may_be_reformatted_but_not_cut() {
    let desk = Desk::new();
    let report =
        "report tree.json --measure cpu --by phase,header_chain,template_chain,function,pass";
    let clean = desk.put("tree.json", PAIRED).rows(report);
    let trace: Value = serde_json::from_str(PAIRED).unwrap();
    // The spaces carry events across the reader's blocks.
    let spread = format!("\u{feff}{trace:#}").replace(",\n", &format!(",\r\n{:999}", ""));
    assert_eq!(desk.put("tree.json", spread).rows(report), clean);
    for length in [PAIRED.len() / 2, PAIRED.len() - 1] {
        desk.put("tree.json", &PAIRED[..length]);
        desk.run("report . --measure cpu").ends(2).says("tree.json: line 1: the file is cut short");
    }
}

#[test]
fn a_header_may_outlast_the_event_that_it_began_in() {
    let span = |name, ts, dur, detail| json!({"ph": "X", "name": name, "ts": ts, "dur": dur, "args": {"detail": detail}});
    let events = [
        span("InstantiateClass", 10, 20, "A<int>"),
        span("Source", 25, 40, "/usr/bin/../include/./a.h"),
        span("Frontend", 4, 90, ""),
        span("ExecuteCompiler", 1, 100, ""),
    ];
    let desk = Desk::new();
    desk.put("lib/CMakeFiles/x.dir/a.cc.json", json!({"traceEvents": events}).to_string());
    let rows = desk.json("report . --measure cpu --by phase,header");
    let row = |row: &Value| {
        format!("{} {} {}", row["phase"], row["header"], row["nanoseconds"]).replace('"', "")
    };
    let mut rows: Vec<_> =
        rows.as_array().unwrap().iter().map(row).filter(|it| !it.ends_with(" 0")).collect();
    rows.sort();
    assert_eq!(
        rows,
        [
            "instantiation  15000",
            "instantiation /usr/include/a.h 5000",
            "other  7000",
            "parsing /usr/include/a.h 35000",
            "parsing lib/a.cc 35000",
            "start-up  3000"
        ]
    );
}

#[test]
fn a_header_has_one_name_from_whichever_folder_it_was_reached() {
    if !common::have("clang") {
        return;
    }
    let desk = Desk::new();
    desk.put("inc/core.h", "struct core { int a; };\n");
    let whole = desk.path("inc").canonicalize().unwrap();
    for (folder, include, source, object) in [
        ("app", "../inc", "a.c", "a.o"),
        ("lib/deep", "../../inc", "a.c", "obj/a.o"),
        (".", "inc", "top/a.c", "top/a.o"),
        ("far", whole.to_str().unwrap(), "a.c", "a.o"),
    ] {
        let folder = desk.path(folder);
        desk.put(folder.join(source), "#include <core.h>\n#include \"own.h\"\nint f;\n");
        desk.put(folder.join(source).with_file_name("own.h"), "int own;\n");
        desk.put(folder.join(object), "");
        let mut clang = common::command("clang");
        clang.args(["-ftime-trace", "-ftime-trace-granularity=0", "-I", include]);
        clang.args(["-c", source, "-o", object]).current_dir(folder).succeed();
    }
    let mut units = column(&desk, "header", "units");
    units.retain(|header, _| header.ends_with(".h"));
    let own = ["app", "lib/deep", "top", "far"].map(|folder| (format!("{folder}/own.h"), 1));
    assert_eq!(units, own.into_iter().chain([("inc/core.h".into(), 4)]).collect());
}

#[test]
fn a_compilers_files_of_one_kind_lack_nothing_for_those_of_another() {
    let desk = Desk::new();
    desk.put("a.c", "int f(int *p) { return *p + *p; }");
    let mut gcc = common::command("gcc");
    gcc.args(["-O2", "-c", "-fstack-usage", "-fdump-statistics", "a.c"]);
    gcc.current_dir(desk.path("")).succeed();
    let answer = desk.run("report . --measure stack").ends(0).prints("1 unit in 1 file");
    assert_eq!(answer.stderr, "");
}
